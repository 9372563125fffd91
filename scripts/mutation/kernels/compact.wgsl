struct Band { count: u32, low: f32, high: f32 }
struct Kept { index: u32, value: f32 }

@group(0) @binding(0) var<uniform> band: Band;
@group(0) @binding(1) var<storage, read> values: array<f32>;
@group(0) @binding(2) var<storage, read_write> total: atomic<u32>;
@group(0) @binding(3) var<storage, read_write> kept: array<Kept>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) gid: vec3u) {
    if gid.x >= band.count { return; }
    let size = abs(values[gid.x]);
    if size >= band.low && size < band.high {
        let slot = atomicAdd(&total, 1u);
        kept[slot].index = gid.x;
        kept[slot].value = values[gid.x];
    }
}
