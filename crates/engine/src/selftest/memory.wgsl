// In thousandths of the real work. The workload dispatches that many more threads.
const EXTRA = 0u;

@group(0) @binding(0) var<storage, read> bulk_src: array<vec4u>;
@group(0) @binding(1) var<storage, read_write> bulk_dst: array<vec4u>;
@group(0) @binding(2) var<storage, read> src: array<u32>;
@group(0) @binding(3) var<storage, read_write> dst: array<u32>;

// The bulk is scratch, so that it can be far larger than any cache and cost the host nothing.
@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let value = bulk_src[id.x];
    bulk_dst[id.x] = value;
    if id.x < arrayLength(&dst) {
        dst[id.x] = src[id.x] + value.x;
    }
}
