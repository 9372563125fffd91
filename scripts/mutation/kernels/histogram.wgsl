struct Range { count: u32, bins: u32, low: f32, high: f32 }

@group(0) @binding(0) var<uniform> range: Range;
@group(0) @binding(1) var<storage, read> samples: array<f32>;
@group(0) @binding(2) var<storage, read_write> counts: array<atomic<u32>>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) gid: vec3u, @builtin(num_workgroups) groups: vec3u) {
    for (var i = gid.x; i < range.count; i += groups.x * 64u) {
        let unit = (samples[i] - range.low) / (range.high - range.low);
        let bin = min(u32(max(unit, 0.0) * f32(range.bins)), range.bins - 1u);
        atomicAdd(&counts[bin], 1u);
    }
}
