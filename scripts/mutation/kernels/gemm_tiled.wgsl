// The sides must be multiples of the tile.
const TILE = 8u;

struct Gemm { m: u32, n: u32, k: u32, alpha: f32, beta: f32 }

@group(0) @binding(0) var<uniform> gemm: Gemm;
@group(0) @binding(1) var<storage, read> a: array<f32>;
@group(0) @binding(2) var<storage, read> b: array<f32>;
@group(0) @binding(3) var<storage, read_write> c: array<f32>;

var<workgroup> tile_a: array<array<f32, TILE>, TILE>;
var<workgroup> tile_b: array<array<f32, TILE>, TILE>;

@compute @workgroup_size(TILE, TILE)
fn main(@builtin(local_invocation_id) lid: vec3u, @builtin(workgroup_id) wid: vec3u) {
    let row = wid.y * TILE + lid.y;
    let col = wid.x * TILE + lid.x;
    var acc = 0.0;
    for (var t = 0u; t < gemm.k / TILE; t++) {
        tile_a[lid.y][lid.x] = a[row * gemm.k + t * TILE + lid.x];
        tile_b[lid.y][lid.x] = b[(t * TILE + lid.y) * gemm.n + col];
        workgroupBarrier();
        for (var j = 0u; j < TILE; j++) {
            acc += tile_a[lid.y][j] * tile_b[j][lid.x];
        }
        workgroupBarrier();
    }
    c[row * gemm.n + col] = gemm.alpha * acc + gemm.beta * c[row * gemm.n + col];
}
