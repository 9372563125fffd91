struct Blur { direction: vec2i, radius: i32, sigma: f32 }

@group(0) @binding(0) var<uniform> blur: Blur;
@group(0) @binding(1) var source: texture_2d<f32>;
@group(0) @binding(2) var blurred: texture_storage_2d<rgba16float, write>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) gid: vec3u) {
    let size = vec2i(textureDimensions(source));
    let pixel = vec2i(gid.xy);
    if pixel.x >= size.x || pixel.y >= size.y { return; }
    var colour = vec4f();
    var weights = 0.0;
    for (var tap = -blur.radius; tap <= blur.radius; tap++) {
        let weight = exp(-f32(tap * tap) / (2.0 * blur.sigma * blur.sigma));
        let place = clamp(pixel + tap * blur.direction, vec2i(), size - 1);
        colour += weight * textureLoad(source, place, 0);
        weights += weight;
    }
    textureStore(blurred, pixel, colour / weights);
}
