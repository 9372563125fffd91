struct Edges { gain: f32, threshold: f32, invert: u32 }

@group(0) @binding(0) var<uniform> edges: Edges;
@group(0) @binding(1) var photo: texture_2d<f32>;
@group(0) @binding(2) var outline: texture_storage_2d<r32float, write>;

fn luma(pixel: vec2i) -> f32 {
    let last = vec2i(textureDimensions(photo)) - 1;
    let texel = textureLoad(photo, clamp(pixel, vec2i(0), last), 0);
    return 0.299 * texel.r + 0.587 * texel.g + 0.114 * texel.b;
}

@compute @workgroup_size(16, 8)
fn main(@builtin(global_invocation_id) gid: vec3u) {
    let p = vec2i(gid.xy);
    var gradient = vec2f();
    for (var d = -1; d <= 1; d++) {
        let weight = f32(2 - abs(d));
        gradient.x += weight * (luma(p + vec2i(1, d)) - luma(p + vec2i(-1, d)));
        gradient.y += weight * (luma(p + vec2i(d, 1)) - luma(p + vec2i(d, -1)));
    }
    var strength = saturate(edges.gain * length(gradient) - edges.threshold);
    if edges.invert != 0u {
        strength = 1.0 - strength;
    }
    textureStore(outline, p, vec4f(strength));
}
