struct Problem { points: u32, clusters: u32, dims: u32 }

@group(0) @binding(0) var<uniform> problem: Problem;
@group(0) @binding(1) var<storage, read> points: array<f32>;
@group(0) @binding(2) var<storage, read> centres: array<f32>;
@group(0) @binding(3) var<storage, read_write> nearest: array<u32>;
@group(0) @binding(4) var<storage, read_write> members: array<atomic<u32>>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) gid: vec3u) {
    if gid.x >= problem.points { return; }
    var least = 3.0e38;
    var best = 0u;
    for (var c = 0u; c < problem.clusters; c++) {
        var squared = 0.0;
        for (var d = 0u; d < problem.dims; d++) {
            let apart = points[gid.x * problem.dims + d] - centres[c * problem.dims + d];
            squared += apart * apart;
        }
        if squared < least {
            least = squared;
            best = c;
        }
    }
    nearest[gid.x] = best;
    atomicAdd(&members[best], 1u);
}
