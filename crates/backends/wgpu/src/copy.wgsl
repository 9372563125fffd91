@group(0) @binding(0) var<storage, read> src: array<vec4u>;
@group(0) @binding(1) var<storage, read_write> dst: array<vec4u>;

@compute @workgroup_size(256)
fn copy(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    let i = id.y * groups.x * 256u + id.x;
    dst[i] = src[i];
}

// Only reads, since dirty cache lines would be written back during the timed call.
// The source is zeros, which no compiler can know.
@compute @workgroup_size(256)
fn evict(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    let value = src[id.y * groups.x * 256u + id.x];
    if any(value != vec4u()) {
        dst[0] = value;
    }
}
