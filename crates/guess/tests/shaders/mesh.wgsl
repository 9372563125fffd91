struct Camera { projection: mat4x4f, view: mat4x4f }
@group(0) @binding(0) var<uniform> camera: Camera;
@group(0) @binding(1) var<storage> models: array<mat4x4f>;
@group(1) @binding(0) var shadow: texture_depth_2d;
@group(1) @binding(1) var nearer: sampler_comparison;

struct Corner {
    @builtin(position) at: vec4f,
    @location(0) normal: vec3f,
    @location(1) uv: vec2f,
}
struct Colours { @location(0) lit: vec4f, @location(2) uv: vec2f }

@vertex
fn corner(
    @builtin(instance_index) instance: u32,
    @location(0) position: vec4f,
    @location(1) normal: vec3f,
    @location(2) cell: vec2u,
) -> Corner {
    let at = camera.projection * camera.view * models[instance] * position;
    return Corner(at, normal, vec2f(cell) / 4.0);
}

@fragment
fn shade(corner: Corner) -> Colours {
    let light = textureSampleCompare(shadow, nearer, corner.uv, corner.at.z);
    return Colours(vec4f(corner.normal * light, 1.0), corner.uv);
}
