// An exclusive prefix sum within each block, and each block's total.
@group(0) @binding(0) var<storage, read> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> output: array<u32>;
@group(0) @binding(2) var<storage, read_write> totals: array<u32>;

var<workgroup> sums: array<u32, 128>;

@compute @workgroup_size(128)
fn main(@builtin(global_invocation_id) gid: vec3u, @builtin(local_invocation_id) lid: vec3u, @builtin(workgroup_id) wid: vec3u) {
    let own = input[gid.x];
    sums[lid.x] = own;
    for (var reach = 1u; reach < 128u; reach *= 2u) {
        workgroupBarrier();
        var before = 0u;
        if lid.x >= reach {
            before = sums[lid.x - reach];
        }
        workgroupBarrier();
        sums[lid.x] += before;
    }
    output[gid.x] = sums[lid.x] - own;
    if lid.x == 127u {
        totals[wid.x] = sums[lid.x];
    }
}
