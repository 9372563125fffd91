// Each block of 32 floats becomes a scale and eight words of signed bytes.
@group(0) @binding(0) var<uniform> blocks: u32;
@group(0) @binding(1) var<storage, read> floats: array<vec4f>;
@group(0) @binding(2) var<storage, read_write> scales: array<f32>;
@group(0) @binding(3) var<storage, read_write> packed: array<u32>;

@compute @workgroup_size(32)
fn main(@builtin(global_invocation_id) gid: vec3u) {
    if gid.x >= blocks { return; }
    var peak = vec4f();
    for (var j = 0u; j < 8u; j++) {
        peak = max(peak, abs(floats[gid.x * 8u + j]));
    }
    let largest = max(max(peak.x, peak.y), max(peak.z, peak.w));
    let scale = max(largest, 0.01) / 127.0;
    scales[gid.x] = scale;
    for (var j = 0u; j < 8u; j++) {
        let bytes = vec4u(vec4i(round(floats[gid.x * 8u + j] / scale)) & vec4i(255));
        packed[gid.x * 8u + j] = bytes.x | (bytes.y << 8u) | (bytes.z << 16u) | (bytes.w << 24u);
    }
}
