//! Vertex and fragment shaders from sources, which are compiled apart.

use shader_bench_record::Status;

use crate::support::Project;

const DRAW: &str = "sizes = [1]
textures.picture = { size = [32, 32], output = true }
passes = [{ vertex = 'v', fragment = 'f', vertices = 3, target = 'picture' }]
";

const CORNER: &str = "vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1);
gl_Position = vec4(corner * 2.0 - 1.0, 0.0, 1.0);";

fn opengl(declarations: &str, body: &str) -> String {
    format!("#version 330 core\n{declarations}\nvoid main() {{ {body} }}\n")
}

#[test]
fn varyings_without_a_location_are_matched_by_name() {
    let project = Project::empty();
    let vertex = opengl(
        "out vec2 uv; out mat2 turn; out float unread; out vec2 shade;",
        &format!("{CORNER} uv = corner; turn = mat2(0.5); unread = 0.0; shade = corner.yx / 4.0;"),
    );
    let fragment = |inputs| opengl(&format!("{inputs} out vec4 c;"), "c = vec4(turn * uv, shade);");
    project.write("w.toml", DRAW).write("a/v.vert", &vertex).write("b/v.vert", &vertex);
    project
        .write("a/f.frag", fragment("in vec2 uv; in mat2 turn; in float unread; in vec2 shade;"));
    project
        .write("b/f.frag", fragment("in vec2 shade; in vec3 unwritten; in mat2 turn; in vec2 uv;"));
    project.compare().passes();
    project.replace("b/f.frag", "turn * uv, shade", "turn * shade, uv");
    project.compare().fails(Status::WrongOutput, "`picture[");
    project.replace("b/f.frag", "shade", "shadow").compare().exits(3).says("reads `shadow`");
}

#[test]
fn the_resources_of_two_stages_keep_apart() {
    let project = Project::empty();
    let noise = "{ size = [8, 8], fill = { random = [0.0, 1.0] } }";
    let resources = format!(
        "buffers.shift = {{ binding = [0, 1], value = {{ shift = 0.25 }} }}\n\
         buffers.tint = {{ binding = [0, 3], value = {{ tint = 0.5 }} }}\n\
         textures.heights = {noise}\ntextures.image = {noise}\n"
    );
    let vertex = opengl(
        "uniform sampler2D heights; uniform float shift; out vec2 uv;",
        &format!("{CORNER} uv = corner * shift + textureLod(heights, corner, 0.0).xy;"),
    );
    let fragment = opengl(
        "uniform sampler2D image; uniform float tint; in vec2 uv; out vec4 c;",
        "c = tint * texture(image, uv);",
    );
    project.write("w.toml", format!("{DRAW}{resources}"));
    for build in ["a", "b"] {
        project
            .write(&format!("{build}/v.vert"), &vertex)
            .write(&format!("{build}/f.frag"), &fragment);
    }
    project.compare().passes();
    project.replace("b/f.frag", "image", "heights").compare().exits(3);
}

#[test]
fn hlsl_has_y_up_and_registers_for_each_stage() {
    let project = Project::empty();
    let buffers = "buffers.size = { binding = [0, 0], value = { size = 2 } }
        buffers.tint = { binding = [0, 1], value = { tint = 0.5 } }";
    project.write("w.toml", format!("{DRAW}{buffers}")).write(
        "a/v.wgsl",
        "struct Size { size: f32 } @group(0) @binding(0) var<uniform> size: Size;
        struct Out { @builtin(position) at: vec4f, @location(0) uv: vec2f }
        @vertex fn main(@builtin(vertex_index) i: u32) -> Out {
            let uv = vec2f(f32(i & 1), f32(i >> 1));
            return Out(vec4f(uv * size.size - 1, 0, 1), uv);
        }",
    );
    project.write(
        "a/f.wgsl",
        "struct Tint { tint: f32 } @group(0) @binding(1) var<uniform> tint: Tint;
        @fragment fn main(@location(0) uv: vec2f) -> @location(0) vec4f {
            return vec4f(uv, tint.tint, 1);
        }",
    );
    project.write(
        "b/v.hlsl",
        "cbuffer Sizes : register(b0) { float size; };
        struct Out { float4 at : SV_Position; float2 uv : TEXCOORD0; };
        Out vs(uint i : SV_VertexID) {
            Out o; o.uv = float2(i & 1, i >> 1); o.at = float4(o.uv * size - 1, 0, 1); return o;
        }",
    );
    project.write(
        "b/f.hlsl",
        "cbuffer Tints : register(b0) { float tint; };
        float4 ps(float2 uv : TEXCOORD0) : SV_Target { return float4(uv, tint, 1); }",
    );
    for compiler in ["glslc", "glslangValidator"] {
        project
            .write("b/build.toml", format!("[compile]\nwith = '{compiler}'\n"))
            .compare()
            .passes();
    }
    project.write("b/build.toml", project.read("b/build.toml") + "hlsl_y = 'down'");
    project.compare().fails(Status::WrongOutput, "`picture[");
}

#[test]
fn in_shadertoy_the_built_in_position_is_the_argument() {
    let project = Project::empty();
    let toy = |value| format!("void mainImage(out vec4 c, vec2 at) {{ c = vec4({value}, 0); }}");
    project.write("old.glsl", toy("at / iResolution.xy, 0.75"));
    project.write("new.glsl", toy("gl_FragCoord.xy / iResolution.xy, 0.5 + dFdy(at.y) / 4.0"));
    project.run("old.glsl new.glsl").passes();
}
