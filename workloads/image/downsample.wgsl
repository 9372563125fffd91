@group(0) @binding(0) var source: texture_2d<f32>;

fn texel(at: vec2u) -> f32 {
    return textureLoad(source, min(at, textureDimensions(source) - 1u), 0).x;
}

@fragment
fn main(@builtin(position) position: vec4f) -> @location(0) f32 {
    let at = 2u * vec2u(position.xy);
    let above = texel(at) + texel(at + vec2u(1u, 0u));
    let below = texel(at + vec2u(0u, 1u)) + texel(at + vec2u(1u, 1u));
    return 0.25 * (above + below);
}
