//! Fragment shaders.

use crate::support::{Shader, assert_says, through};

const WORKLOAD: &str = "[buffers.src]
length = 40
fill = { random = [0.0, 1.0] }
[textures.picture]
size = [40, 20]
format = 'rgba8unorm'
fill = 'bits'
[textures.target]
size = [40, 20]
format = 'rgba8unorm'
output = true
[[passes]]
fragment = 'k'
target = 'target'
";

fn fragment(body: &str) -> Shader {
    Shader::wgsl(&format!(
        "@group(0) @binding(0) var<storage, read> src: array<f32>;
        @group(0) @binding(1) var picture: texture_2d<f32>;
        struct Corner {{ @builtin(position) at: vec4f, @location(0) uv: vec2f }}
        @vertex fn corner(@builtin(vertex_index) index: u32) -> Corner {{
            let uv = array(vec2f(0, 0), vec2f(1, 0), vec2f(0, 1), vec2f(1, 0), vec2f(1, 1), vec2f(0, 1))[index];
            return Corner(vec4f(uv.x - 1.0, 1.0 - uv.y, 0.0, 1.0), uv);
        }}
        @fragment fn main(in: Corner) -> @location(0) vec4f {{
            let pixel = vec2u(in.at.xy);
            {body}
        }}"
    ))
}

#[test]
fn each_pixel_is_an_invocation() {
    let body = "if pixel.y >= 5u { discard; } return textureLoad(picture, pixel, 0) + textureLoad(picture, pixel / 2u, 0) * src[pixel.x];";
    let counts = fragment(body).work_on(WORKLOAD).counts;
    assert_eq!((counts.invocations, counts.texture_accesses, counts.bytes_loaded), (800, 400, 800));
}

#[test]
fn a_stray_access_names_its_fragment() {
    let faults = |index| {
        fragment(&format!("return textureLoad(picture, pixel, 0) * src[{index}];"))
            .faults_on(WORKLOAD)
    };
    assert_says(
        &faults("pixel.x + 1u"),
        "the fragment at (39, 0) loads out of bounds at k.wgsl:10: index 40",
    );
    assert_says(&faults("u32(in.uv.y * 42.0)"), "the fragment at (0, 19)");
    assert_eq!(faults("u32(in.uv.x * 40.0)"), [""; 0]);
}

#[test]
fn two_triangles_cover_each_of_their_pixels_once() {
    let workload = WORKLOAD.to_owned() + "vertex = 'k'\nvertices = 6\n";
    let shader = fragment("return textureLoad(picture, pixel, 0) * src[u32(in.uv.x * 40.0)];");
    assert_eq!(shader.work_on(&workload).counts.invocations, 6 + 20 * 10);
    assert_eq!(shader.faults_on(&workload), [""; 0]);
    assert_says(&shader.replace("* 40.0", "* 42.0").faults_on(&workload), "the fragment at (19, ");
}

#[test]
fn an_approximate_varying_excuses_only_the_accesses_that_it_decides() {
    let workload = WORKLOAD.to_owned() + "vertex = 'k'\nvertices = 6\n";
    let faults = |index, old, new| {
        let body = format!("return textureLoad(picture, pixel, 0) * in.uv.x * src[{index}];");
        fragment(&body).replace(old, new).faults_on(&workload)
    };
    let curved = "1.0), vec2f(pow(uv.x + 1.0, 1.5) - 1.0, uv.y));";
    assert_says(&faults("pixel.x + 21u", "1.0), uv);", curved), "index 40 of `src`");
    assert_says(&faults("u32(in.uv.y * 43.0)", "1.0), uv);", curved), "of `src`");
    assert_eq!(faults("u32(in.uv.x * 23.0)", "1.0), uv);", curved), [""; 0]);
    assert_eq!(faults("pixel.x + 21u", "uv.x - 1.0", "pow(uv.x + 1.0, 1.001) - 2.0"), [""; 0]);
}

#[test]
fn no_fragment_runs_past_the_near_or_the_far_plane() {
    let workload = WORKLOAD.to_owned() + "vertex = 'k'\nvertices = 6\n";
    let shader =
        fragment("return textureLoad(picture, pixel, 0) * src[i32(floor(in.at.z * 40.0))];");
    for (depth, rows) in [("uv.y * 2.0", 5), ("uv.y * 2.5 - 0.5", 4), ("1.5", 0)] {
        let shader = shader.replace("1.0 - uv.y, 0.0", &format!("1.0 - uv.y, {depth}"));
        assert_eq!(shader.faults_on(&workload), [""; 0]);
        assert_eq!(shader.work_on(&workload).counts.invocations, 6 + 20 * rows);
    }
}

#[test]
fn a_derivative_is_a_fault_only_where_a_quad_parts_and_the_result_is_used() {
    let faults = |body| {
        let start = "let x = textureLoad(picture, pixel, 0) * src[pixel.x]; var y = x;";
        fragment(&format!("{start}\n{body}\n return y;")).faults_on(WORKLOAD)
    };
    assert_says(
        &faults("if x.r > 0.2 { y = dpdx(x); }"),
        "takes a derivative or an implicit level of detail at k.wgsl:11",
    );
    assert_says(&faults("if pixel.y == 3u { return x; } y = fwidth(x);"), "the fragment at (0, 2)");
    for body in [
        "let d = dpdx(x); if x.r > 0.2 { y = d; }",
        "if pixel.x >= 6u { y = dpdx(x); }",
        "if src[0] > 0.0 { y = dpdx(x); }",
        "if x.r > 0.2 { discard; } y = dpdx(x);",
        "if x.r > 0.2 { y = select(x, dpdx(x), x.g > 2.0); }",
    ] {
        assert_eq!(faults(body), [""; 0], "{body}");
    }
}

#[test]
fn a_discard_in_glsl_ends_a_neighbour_that_a_sample_needs() {
    let faults = |body| {
        let source = format!(
            "#version 450
            #extension GL_EXT_demote_to_helper_invocation : enable
            layout(binding = 0) readonly buffer B {{ float src[]; }};
            layout(binding = 1) uniform sampler2D picture;
            layout(location = 0) in vec2 uv; layout(location = 0) out vec4 colour;
            void main() {{ bool is_cut = texture(picture, uv).r > src[0]; {body} }}"
        );
        through("glslangValidator", "-V -S frag", source.as_bytes()).faults_on(WORKLOAD)
    };
    assert_says(&faults("if (is_cut) discard; colour = texture(picture, uv.yx);"), "a neighbour");
    for body in [
        "colour = texture(picture, uv.yx); if (is_cut) discard;",
        "if (is_cut) discard; colour = textureLod(picture, uv.yx, 0.0);",
        "if (is_cut) demote; colour = texture(picture, uv.yx);",
        "if (!helperInvocationEXT()) colour = texture(picture, interpolateAtCentroid(uv));",
    ] {
        assert_eq!(faults(body), [""; 0], "{body}");
    }
}
