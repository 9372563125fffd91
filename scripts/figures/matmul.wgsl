// c = a × b, for square matrices. Each workgroup makes a tile of c, and each thread a block of that.

override THREADS_X = 16u;
override THREADS_Y = 16u;
override PER_X = 2u;
override PER_Y = 2u;
override DEPTH = 16u;

override COLUMNS = THREADS_X * PER_X;
override ROWS = THREADS_Y * PER_Y;

@group(0) @binding(0) var<uniform> side: u32;
@group(0) @binding(1) var<storage, read> a: array<f32>;
@group(0) @binding(2) var<storage, read> b: array<f32>;
@group(0) @binding(3) var<storage, read_write> c: array<f32>;

var<workgroup> of_a: array<f32, ROWS * DEPTH>;
var<workgroup> of_b: array<f32, DEPTH * COLUMNS>;

@compute @workgroup_size(THREADS_X, THREADS_Y)
fn main(
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_id) local: vec3u,
    @builtin(local_invocation_index) thread: u32,
) {
    let corner = group.xy * vec2u(COLUMNS, ROWS);
    var sums: array<f32, 64>;
    for (var start = 0u; start < side; start += DEPTH) {
        for (var at = thread; at < ROWS * DEPTH; at += THREADS_X * THREADS_Y) {
            of_a[at] = a[(corner.y + at / DEPTH) * side + start + at % DEPTH];
        }
        for (var at = thread; at < DEPTH * COLUMNS; at += THREADS_X * THREADS_Y) {
            of_b[at] = b[(start + at / COLUMNS) * side + corner.x + at % COLUMNS];
        }
        workgroupBarrier();
        for (var k = 0u; k < DEPTH; k++) {
            for (var y = 0u; y < PER_Y; y++) {
                let left = of_a[(y * THREADS_Y + local.y) * DEPTH + k];
                for (var x = 0u; x < PER_X; x++) {
                    sums[y * PER_X + x] += left * of_b[k * COLUMNS + x * THREADS_X + local.x];
                }
            }
        }
        workgroupBarrier();
    }
    for (var y = 0u; y < PER_Y; y++) {
        for (var x = 0u; x < PER_X; x++) {
            let at = corner + vec2u(x * THREADS_X, y * THREADS_Y) + local.xy;
            c[at.y * side + at.x] = sums[y * PER_X + x];
        }
    }
}
