enable dual_source_blending;

struct Tint { colour: vec4f, mode: u32 }
var<immediate> tint: Tint;

struct Sources {
    @location(0) @blend_src(0) first: vec4f,
    @location(0) @blend_src(1) second: vec4f,
}

@vertex
fn corner(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    var corners = array(vec2f(-1, -1), vec2f(1, -1), vec2f(-1, 1), vec2f(1, 1));
    return vec4f(corners[index], 0.0, 1.0);
}

@fragment
fn blended(@builtin(position) at: vec4f) -> Sources {
    return Sources(tint.colour * at.x, vec4f(select(0.5, at.y, tint.mode == 2u)));
}

@fragment
fn plain() -> @location(0) vec4f {
    return vec4f(0.25);
}
