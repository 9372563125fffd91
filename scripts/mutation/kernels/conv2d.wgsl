struct Conv { in_size: vec2u, out_size: vec2u, channels: u32, ksize: u32, stride: u32, pad: u32, leak: f32 }

@group(0) @binding(0) var<uniform> conv: Conv;
@group(0) @binding(1) var<storage, read> image: array<f32>;
@group(0) @binding(2) var<storage, read> kernel: array<f32>;
@group(0) @binding(3) var<storage, read> bias: array<f32>;
@group(0) @binding(4) var<storage, read_write> features: array<f32>;

@compute @workgroup_size(8, 8, 1)
fn main(@builtin(global_invocation_id) gid: vec3u) {
    if any(gid.xy >= conv.out_size) { return; }
    var acc = bias[gid.z];
    for (var c = 0u; c < conv.channels; c++) {
        for (var ky = 0u; ky < conv.ksize; ky++) {
            for (var kx = 0u; kx < conv.ksize; kx++) {
                let x = i32(gid.x * conv.stride + kx) - i32(conv.pad);
                let y = i32(gid.y * conv.stride + ky) - i32(conv.pad);
                if x < 0 || y < 0 || x >= i32(conv.in_size.x) || y >= i32(conv.in_size.y) { continue; }
                let tap = kernel[((gid.z * conv.channels + c) * conv.ksize + ky) * conv.ksize + kx];
                acc += tap * image[(c * conv.in_size.y + u32(y)) * conv.in_size.x + u32(x)];
            }
        }
    }
    features[(gid.z * conv.out_size.y + gid.y) * conv.out_size.x + gid.x] = max(acc, conv.leak * acc);
}
