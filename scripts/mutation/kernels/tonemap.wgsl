struct Grade { tint: vec3f, exposure: f32, vignette: f32, saturation: f32 }

@group(0) @binding(0) var<uniform> grade: Grade;
@group(0) @binding(1) var scene: texture_2d<f32>;
@group(0) @binding(2) var bilinear: sampler;

@fragment
fn main(@location(0) uv: vec2f) -> @location(0) vec4f {
    let texel = textureSample(scene, bilinear, uv);
    var colour = texel.rgb * grade.tint * grade.exposure;
    let luma = dot(colour, vec3f(0.2126, 0.7152, 0.0722));
    colour = max(mix(vec3f(luma), colour, grade.saturation), vec3f(0.0));
    colour = colour / (colour + 1.0);
    let away = uv - vec2f(0.5, 0.45);
    colour *= saturate(1.0 - grade.vignette * dot(away, away));
    return vec4f(pow(colour, vec3f(1.0 / 2.2)), texel.a);
}
