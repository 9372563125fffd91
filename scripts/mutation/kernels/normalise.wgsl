// Three steps: the length of each row, its inverse, and the scaled rows.
struct Table { rows: u32, cols: u32, least: f32 }

@group(0) @binding(0) var<uniform> table: Table;
@group(0) @binding(1) var<storage, read> cells: array<f32>;
@group(0) @binding(2) var<storage, read_write> factors: array<f32>;
@group(0) @binding(3) var<storage, read_write> scaled: array<f32>;

@compute @workgroup_size(64)
fn measure(@builtin(global_invocation_id) gid: vec3u) {
    if gid.x >= table.rows { return; }
    var sum = 0.0;
    for (var j = 0u; j < table.cols; j++) {
        sum += abs(cells[gid.x * table.cols + j]);
    }
    factors[gid.x] = sum;
}

@compute @workgroup_size(64)
fn invert(@builtin(global_invocation_id) gid: vec3u) {
    if gid.x >= table.rows { return; }
    factors[gid.x] = 1.0 / max(factors[gid.x], table.least);
}

@compute @workgroup_size(64)
fn apply(@builtin(global_invocation_id) gid: vec3u) {
    if gid.x >= table.rows * table.cols { return; }
    scaled[gid.x] = cells[gid.x] * factors[gid.x / table.cols];
}
