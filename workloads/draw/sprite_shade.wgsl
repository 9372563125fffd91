@fragment
fn main(
    @location(0) across: f32,
    @location(1) @interpolate(flat) colour: vec4f,
) -> @location(0) vec4f {
    return vec4f(colour.rgb * (0.5 + 0.5 * across), 0.4 + 0.5 * colour.a);
}
