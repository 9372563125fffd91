@group(0) @binding(0) var<uniform> count: u32;
@group(0) @binding(1) var<storage, read> values: array<f32>;
@group(0) @binding(2) var<storage, read_write> partial: array<f32>;

var<workgroup> best: array<f32, 64>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) gid: vec3u, @builtin(local_invocation_id) lid: vec3u, @builtin(workgroup_id) wid: vec3u) {
    var own = -3.0e38;
    if gid.x < count {
        own = values[gid.x];
    }
    best[lid.x] = own;
    workgroupBarrier();
    for (var reach = 32u; reach > 0u; reach >>= 1u) {
        if lid.x < reach {
            best[lid.x] = max(best[lid.x], best[lid.x + reach]);
        }
        workgroupBarrier();
    }
    if lid.x == 0u {
        partial[wid.x] = best[0];
    }
}
