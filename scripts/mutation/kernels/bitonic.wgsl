struct Stage { block: u32, distance: u32 }

@group(0) @binding(0) var<uniform> stage: Stage;
@group(0) @binding(1) var<storage, read_write> keys: array<f32>;
@group(0) @binding(2) var<storage, read_write> payloads: array<u32>;

@compute @workgroup_size(128)
fn main(@builtin(global_invocation_id) gid: vec3u) {
    let low = gid.x;
    let high = low ^ stage.distance;
    if high <= low { return; }
    let a = keys[low];
    let b = keys[high];
    let rising = (low & stage.block) == 0u;
    if select((a < b), (a > b), rising) {
        let carried = payloads[low];
        keys[low] = b;
        keys[high] = a;
        payloads[low] = payloads[high];
        payloads[high] = carried;
    }
}
