struct Grid { width: u32, height: u32, rate_x: f32, rate_y: f32 }

@group(0) @binding(0) var<uniform> grid: Grid;
@group(0) @binding(1) var<storage, read> before: array<f32>;
@group(0) @binding(2) var<storage, read_write> after: array<f32>;

fn at(x: i32, y: i32) -> f32 {
    let column = clamp(x, 0, i32(grid.width) - 1);
    let row = clamp(y, 0, i32(grid.height) - 1);
    return before[row * i32(grid.width) + column];
}

@compute @workgroup_size(16, 16)
fn main(@builtin(global_invocation_id) gid: vec3u) {
    if gid.x >= grid.width || gid.y >= grid.height { return; }
    let x = i32(gid.x);
    let y = i32(gid.y);
    let centre = at(x, y);
    let across = at(x - 1, y) + at(x + 1, y) - 2.0 * centre;
    let down = at(x, y - 1) + at(x, y + 1) - 2.0 * centre;
    after[gid.y * grid.width + gid.x] = centre + grid.rate_x * across + grid.rate_y * down;
}
