//! Fragment shaders.

use crate::support::{Shader, assert_says};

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
