struct Args {
    width: f32,
    height: f32,
}

struct Sprite {
    @location(1) origin: vec2u,
    @location(2) extent: vec2u,
    @location(3) depth: f32,
    @location(4) colour: vec4f,
}

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) across: f32,
    @location(1) @interpolate(flat) colour: vec4f,
}

@group(0) @binding(0) var<uniform> args: Args;

@vertex
fn main(@location(0) corner: vec2f, sprite: Sprite) -> Corner {
    let pixel = vec2f(sprite.origin) + corner * vec2f(sprite.extent);
    let at = 2.0 * pixel / vec2f(args.width, args.height) - 1.0;
    return Corner(vec4f(at.x, -at.y, sprite.depth, 1.0), corner.x, sprite.colour);
}
