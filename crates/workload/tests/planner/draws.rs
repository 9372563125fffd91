//! Draws and textures that cannot be, and the SPIR-V that is rewritten for wgpu.

use std::process::Command;

use shader_bench_shader::Module;

use crate::support::*;

const DRAW: &str = "sizes = [8]
[buffers.mesh]
length = 6
attributes = { at = 'float32x2', id = 'uint32' }
fill = 1
[textures.t]
size = [8, 4]
levels = 2
fill = 1
[samplers.s]
filter = 'nearest'
[textures.o]
size = [16, 16]
output = true
[textures.z]
size = ['2 * n', 16]
[[passes]]
vertex = 'k'
fragment = 'k'
target = 'o'
depth = 'z'
";

const SOURCE: &str = "@group(0) @binding(0) var t: texture_2d<f32>;
    @group(0) @binding(1) var s: sampler;
    @vertex fn place(@location(0) at: vec2f, @location(1) id: u32) -> @builtin(position) vec4f {
        return vec4f(at, f32(id), 1);
    }
    @fragment fn shade() -> @location(0) vec4f { return textureSample(t, s, vec2f()); }";

#[test]
fn a_draw_that_wgpu_would_refuse_is_answered_with_its_line_and_cause() {
    let (builds, last) = (builds(&[&Shader::wgsl(SOURCE)]), "depth = 'z'");
    assert!(resolve(DRAW, &builds).unwrap()[0].is_ok());
    let more = |lines| (last, format!("{last}\n{lines}"));
    let with = |right, wrong: &str| (right, wrong.to_owned());
    for ((right, wrong), cause) in [
        (with("levels = 2", "levels = 5"), "w.toml:8: texture `t` can have no more than 4 levels"),
        (with("levels = 2", "samples = 4"), "w.toml:8: texture `t` is multisampled, but"),
        (with("levels = 2", "format = 'r8uint'"), "w.toml:8: texture `t` is r8uint, but"),
        (with("levels = 2", "format = 'rg11b10float'"), "`rg11b10ufloat`"),
        (with("filter = 'nearest'", "compare = 'less'"), "`s` has `compare`, but"),
        (with("filter = 'nearest'", "anisotropy = 4"), "w.toml:11: `anisotropy` needs `filter`"),
        (with("'2 * n'", "'n'"), "the target `z` is 8 by 16, but the first target is 16 by 16"),
        (
            with("'2 * n', 16]", "16, 16]\nsamples = 4"),
            "`z` has 4 samples, but the first target has 1",
        ),
        (
            with("'2 * n', 16]", "16, 16]\nformat = 'r32float'"),
            "`z` is r32float, which has no depth",
        ),
        (
            with("output", "format = 'rgba8uint'\noutput"),
            "writes another kind of number at location 0",
        ),
        (with("target = 'o'", "target = { name = 'o', level = 40 }"), "`o` has no level 40"),
        (with("target = 'o'", "target = { name = 'o', layer = 1 }"), "`o` has no layer 1"),
        (with("target = 'o'", "target = { name = 'o', claer = 1 }"), "`clear`"),
        (with("target = 'o'", "target = ['o', 'o']"), "cannot both write `o`"),
        (with(last, "depth = { name = 'z', clear = 2 }"), "a depth from 0 to 1"),
        (with("'uint32'", "'float32'"), "w.toml:4: `mesh.id` is float32, but"),
        (with("'uint32'", "'uint8x3'"), "w.toml:4: there is no vertex format uint8x3"),
        (with(", id = 'uint32'", ""), "reads a vertex buffer at location 1, and none has it"),
        (with("length = 6", "length = 6\nstride = 14"), "must be a multiple of 4, and at least 12"),
        (
            more("first = 2\nvertices = 5"),
            "w.toml:23: the draw needs 7 elements of `mesh`, which has 6",
        ),
        (more("indices = 'mesh'"), "`mesh` must hold u16 or u32"),
        (
            more("indirect = 'mesh'\nindirect_offset = 60"),
            "holds no four aligned counts at offset 60",
        ),
        (
            more("blend = ['add', 'add']"),
            "w.toml:22: `blend` takes one entry for each of the 1 targets",
        ),
        (more("stencil = { pass = 'zero' }"), "`z` is depth32float, which has no stencil"),
        (more("bind.t = { name = 't', level = 1, levels = 2 }"), "`t` has no level 2"),
        (more("bind.t = { name = 't', offset = 256 }"), "`offset` and `bytes` are for buffers"),
    ] {
        assert!(DRAW.contains(right));
        let error = resolve(&DRAW.replace(right, &wrong), &builds).unwrap_err();
        assert!(error.contains(cause), "{wrong}: {error}");
    }
}

fn stages() -> [Shader; 2] {
    let vertex = "layout(binding = 1) uniform sampler2D heights;
        layout(location = 0) out vec2 uv;
        void main() {
            uv = vec2(gl_VertexIndex);
            gl_Position = textureLod(heights, uv, 0);
            if (uv.x > 1) return;
            gl_Position.y += 1;
        }";
    let fragment = "layout(binding = 0) uniform sampler2D a;
        layout(binding = 2) uniform texture2D b;
        layout(binding = 3) uniform sampler apart;
        layout(set = 1, binding = 0) uniform samplerCubeShadow c;
        layout(location = 0) in vec2 uv;
        layout(location = 0) out vec4 colour;
        vec4 tap(float by, sampler2D from) { return texture(from, uv.x > by ? uv : uv.yx / by); }
        void main() {
            colour = tap(2, a) + texelFetch(a, textureSize(a, 1), 0) + textureGather(a, uv, 1)
                + texture(sampler2D(b, apart), uv) + texture(c, uv.xyxy);
        }";
    [Shader::glsl("vert", vertex), Shader::glsl("frag", fragment)]
}

const SAMPLED: &str = "sizes = [8]
    textures.heights = { size = [4, 4], fill = 1, binding = 1 }
    textures.a = { size = [4, 4], fill = 1, binding = 0 }
    textures.b = { size = [4, 4], fill = 1, binding = 2 }
    textures.c = { size = [4, 4], fill = 1, binding = [1, 0] }
    textures.o = { size = [4, 4], output = true }
    samplers.apart = { filter = 'linear', binding = 3 }
    passes = [{ vertex = 'v', fragment = 'f', target = 'o' }]";

#[test]
fn rewritten_spirv_is_valid_and_its_samplers_get_free_bindings() {
    let folder = tempfile::tempdir().unwrap();
    for [vertex, fragment] in [stages(), stages().map(|stage| stage.stripped())] {
        let case =
            resolve(SAMPLED, &[build("baseline", &[("v", &vertex), ("f", &fragment)])]).unwrap();
        let plan = case[0].as_ref().unwrap();
        let bound = plan.steps[0]
            .bindings()
            .iter()
            .map(|bound| (bound.group, bound.binding, &*plan.resources[bound.resource].name));
        assert_eq!(
            bound.collect::<Vec<_>>(),
            [
                (0, 0, "a"),
                (0, 1, "heights"),
                (0, 2, "b"),
                (0, 3, "apart"),
                (0, 4, "apart"),
                (0, 5, "apart"),
                (1, 0, "c"),
                (1, 1, "default comparison sampler"),
            ]
        );
        for program in &plan.programs {
            let (Module::Spirv(words), file) = (&program.module, folder.path().join("k.spv"))
            else {
                panic!()
            };
            std::fs::write(&file, Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes())))
                .unwrap();
            let said = Command::new("spirv-val")
                .args(["--target-env", "vulkan1.0"])
                .arg(file)
                .output()
                .unwrap();
            assert!(said.status.success(), "{said:?}");
        }
    }
}

#[test]
fn a_damaged_stage_is_rewritten_or_refused_without_a_panic() {
    let whole = stages();
    let mut refused = 0;
    for stage in 0..2 {
        for word in 1..whole[stage].1.len() / 4 {
            let mut damaged = whole.clone();
            damaged[stage].1[4 * word + 2 * (word % 2)] ^= 1 << (word % 5);
            let [vertex, fragment] = &damaged;
            let case = resolve(SAMPLED, &[build("baseline", &[("v", vertex), ("f", fragment)])]);
            refused += usize::from(!case.is_ok_and(|plans| plans[0].is_ok()));
        }
    }
    assert!(refused > 20);
}
