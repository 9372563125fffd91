//! SPIR-V that was written for Vulkan, and guessed workloads for every kind of resource and stage.

use shader_bench_record::Status;

use crate::planted::Planted;
use crate::support::Project;

/// Writes `NAME.spv` into the builds `a` and `b`, the second with `wrong` for `right`.
fn compile(project: &Project, file: &str, source: &str, [right, wrong]: [&str; 2]) {
    assert!(source.contains(right));
    let name = file.split('.').next().unwrap();
    for (build, source) in [("a", source.to_owned()), ("b", source.replace(right, wrong))] {
        project.write(file, format!("#version 450\n{source}"));
        project.shell(&format!(
            "mkdir -p {build} && glslangValidator -V --quiet {file} -o {build}/{name}.spv"
        ));
    }
}

#[test]
fn an_unused_array_of_textures_may_be_optimised_away() {
    let project = Project::empty();
    let source = "#extension GL_EXT_nonuniform_qualifier : require
        layout(local_size_x = 64) in;
        layout(binding = 0) uniform sampler2D t[];
        layout(binding = 1) buffer B { float b[]; };
        vec4 unused(int at) { return texelFetch(t[at], ivec2(0), 0); }
        void main() {
            uint i = gl_GlobalInvocationID.x;
            if (i < b.length()) b[i] = 2 * b[i] + 1;
            if (false) unused(int(i));
        }";
    compile(&project, "k.comp", source, ["+ 1", "+ 1"]);
    project.shell("spirv-opt -O a/k.spv -o b/k.spv");
    project.shell("spirv-dis b/k.spv | grep -q RuntimeDescriptorArray");
    project.bench("a/k.spv b/k.spv --accept unchecked").exits(0);
}

#[test]
fn glsl_draws_as_vulkan_would_with_combined_samplers_and_formatless_images() {
    let mut all = Planted::new();
    // In Vulkan, y = -1 is the top, and these corners then wind counter-clockwise.
    let vertex = "layout(binding = 2) uniform Args { float bottom; } args;
        layout(location = 0) out vec2 uv;
        void main() {
            uv = vec2(gl_VertexIndex >> 1, gl_VertexIndex & 1);
            gl_Position = vec4(2 * uv.x - 1, mix(-1, args.bottom, uv.y), 0, 1);
        }";
    compile(&all.project, "corner.vert", vertex, ["", ""]);
    let fragment = "layout(binding = 0) uniform sampler2D t;
        layout(binding = 1) uniform sampler2DShadow shadow;
        layout(location = 0) in vec2 uv;
        layout(location = 0) out vec3 colour;
        vec2 tap(sampler2D from) { return texture(from, uv + vec2(1, 0)).xy; }
        void main() { colour = vec3(tap(t), texture(shadow, vec3(uv, 0.5))); }";
    compile(&all.project, "combined.frag", fragment, [".xy", ".yx"]);
    let workload = "[buffers.args]\nvalue = { bottom = 0.5 }
        [textures.t]\nsize = [8, 3]\nformat = 'rgba32float'\nfill = { random = [0, 1] }
        [textures.shadow]\nsize = [8, 3]\nfill = { random = [0, 1] }
        [samplers.t_sampler]\nwrap = 'repeat'
        [textures.o]\nsize = [8, 4]\nformat = 'rgba32float'\noutput = true
        [[passes]]\nvertex = 'corner'\nfragment = 'k'\ntarget = 'o'
        vertices = 4\ntopology = 'triangle-strip'\ncull = 'back'";
    let numpy = "o = np.zeros((4, 8, 4))
o[:3, :, :3] = np.dstack([load('t')[..., :2], 0.5 <= load('shadow')])\nsave('o', o)";
    all.workload("combined", workload, numpy, "o[");

    let formatless = "layout(local_size_x = 8, local_size_y = 4) in;
        layout(binding = 0) uniform writeonly image2D o;
        void main() { imageStore(o, ivec2(gl_LocalInvocationID), gl_LocalInvocationID.xyxy); }";
    compile(&all.project, "formatless.comp", formatless, ["xyxy", "xyyx"]);
    let workload = "[textures.o]\nsize = [8, 4]\nformat = 'rgba16float'\noutput = true
        [[passes]]\nshader = 'k'\ngroups = [1]";
    all.workload(
        "formatless",
        workload,
        "y, x = np.indices((4, 8))\nsave('o', np.dstack([x, y, x, y]))",
        "o[",
    );

    let attachment = "layout(input_attachment_index = 0, binding = 0) uniform subpassInput lit;
        layout(binding = 1) uniform texture2D tint;
        layout(binding = 2) uniform sampler nearest;
        layout(location = 0) out vec4 colour;
        void main() { colour = subpassLoad(lit).bgra * texelFetch(sampler2D(tint, nearest), ivec2(0), 0); }";
    compile(&all.project, "attachment.frag", attachment, ["bgra", "brga"]);
    let workload =
        "[textures.lit]\nsize = [8, 4]\nformat = 'rgba32float'\nfill = { random = [0, 1] }
        [textures.tint]\nsize = [1, 1]\nformat = 'rgba32float'\nfill = 2\n[samplers.nearest]
        [textures.o]\nsize = [8, 4]\nformat = 'rgba32float'\noutput = true
        [[passes]]\nfragment = 'k'\ntarget = 'o'";
    all.workload("attachment", workload, "save('o', 2 * load('lit')[..., [2, 1, 0, 3]])", "o[");

    let arrays = "#extension GL_EXT_nonuniform_qualifier : require
        layout(local_size_x = 8, local_size_y = 4) in;
        layout(binding = 0) uniform sampler2D t[];
        layout(binding = 0) uniform sampler3D unused[];
        layout(binding = 1, rgba32f) uniform writeonly image2D o[2];
        void main() {
            ivec2 at = ivec2(gl_LocalInvocationID);
            vec2 uv = (at + 0.5) / textureSize(t[0], 0);
            imageStore(o[0], at, textureLod(t[nonuniformEXT(at.x % 3)], uv, 0));
            imageStore(o[1], at, texelFetch(t[2], at, 0) * imageSize(o[1]).y);
        }";
    compile(&all.project, "arrays.comp", arrays, ["% 3", "% 2"]);
    let workload =
        "[textures.t]\nsize = [8, 4, 3]\nformat = 'rgba32float'\nfill = { random = [0, 1] }
        [samplers.t_sampler]
        [textures.o]\nsize = [8, 4, 2]\nformat = 'rgba32float'\noutput = true
        [[passes]]\nshader = 'k'\ngroups = [1]";
    let numpy =
        "t = load('t')\ny, x = np.indices((4, 8))\nsave('o', np.stack([t[x % 3, y, x], 4 * t[2]]))";
    all.workload("arrays", workload, numpy, "o[");

    let halves = "layout(local_size_x = 64) in;
        layout(binding = 0) readonly buffer A { uint a[]; };
        layout(binding = 1) writeonly buffer B { uint b[]; };
        void main() { b[gl_LocalInvocationIndex] = ~a[gl_LocalInvocationIndex]; }";
    compile(&all.project, "heap.comp", halves, ["~", "-"]);
    let workload = "[buffers.heap]\ntype = 'u32'\nlength = 128\nfill = 'bits'\noutput = true
        [[passes]]\nshader = 'k'\ngroups = [1]
        bind = { a = { name = 'heap', bytes = 256 }, b = { name = 'heap', offset = 256 } }";
    all.workload(
        "heap",
        workload,
        "h = load('heap')\nh[64:] = ~h[:64]\nsave('heap', h)",
        "heap[64]",
    );
    all.run().says("combined image sampler was split");
}

/// Guesses a workload for each file of the build `a`, and expects every one of `b` to be caught.
#[track_caller]
fn guesses_catch(project: &Project, count: usize) {
    project.shell("for file in a/*; do bench init $file; done");
    let outcome = project.compare().exits(3);
    assert_eq!(outcome.cases().len(), count);
    for case in outcome.cases() {
        let is_caught = case.status == Status::WrongOutput
            && case.baseline.check.as_ref().is_some_and(|check| check.passed);
        assert!(is_caught, "{}: {:?} {:?}", case.id, case.status, case.message);
    }
    project.run("a --workloads .").passes();
}

#[test]
fn a_guess_supplies_every_kind_of_texture() {
    let project = Project::empty();
    let cases = [
        ("texture_1d<f32>", "textureSample(t, s, uv.x)", "uv.x", "uv.y"),
        ("texture_2d<f32>", "textureSampleLevel(t, s, uv, 2.25)", "2.25", "2.0"),
        ("texture_2d<f32>", "textureLoad(t, vec2u(uv * 9), pick)", "pick)", "0)"),
        ("texture_2d<u32>", "textureGather(1, t, s, uv)", "(1,", "(2,"),
        ("texture_2d_array<f32>", "textureSample(t, s, uv, pick)", "pick)", "pick + 1)"),
        ("texture_3d<f32>", "textureLoad(t, vec3i(0), 0)", "vec3i(0)", "vec3i(0, 0, 1)"),
        ("texture_cube<f32>", "textureSample(t, s, vec3f(uv, 1))", "uv, 1", "uv, -1"),
        ("texture_cube_array<f32>", "textureSample(t, s, vec3f(uv, 1), 1)", "1), 1", "1), 2"),
        ("texture_depth_2d", "textureSample(t, s, uv)", "s, uv", "s, uv.yx"),
        (
            "texture_depth_cube",
            "textureSampleCompare(t, c, vec3f(uv, 1), uv.x)",
            "uv.x",
            "uv.x - 0.02",
        ),
        ("texture_multisampled_2d<f32>", "textureLoad(t, vec2u(uv * 9), 3)", "9), 3", "9), 2"),
    ];
    for (at, (texture, value, right, wrong)) in cases.into_iter().enumerate() {
        for (build, value) in [("a", value.to_owned()), ("b", value.replace(right, wrong))] {
            let source = format!(
                "@group(0) @binding(0) var t: {texture};
                @group(0) @binding(1) var s: sampler;
                @group(0) @binding(2) var c: sampler_comparison;
                @group(0) @binding(3) var<uniform> pick: u32;
                @fragment fn main(@location(0) uv: vec2f) -> @location(0) vec4f {{ return vec4f({value}); }}"
            );
            project.write(&format!("{build}/k{at}.wgsl"), source);
        }
    }
    guesses_catch(&project, cases.len());
}

#[test]
fn a_guess_draws_meshes_and_checks_every_stage_and_target() {
    let project = Project::empty();
    let mesh = "struct Camera { projection: mat4x4f, view: mat4x4f }
        @group(0) @binding(0) var<uniform> camera: Camera;
        @group(0) @binding(1) var<storage> models: array<mat4x4f>;
        struct Corner { @builtin(position) at: vec4f, @location(0) normal: vec3f, @location(1) uv: vec2f }
        struct Out { @location(0) normal: vec4f, @location(1) uv: vec2f }
        @vertex fn corner(
            @builtin(instance_index) i: u32, @location(0) position: vec4f, @location(1) normal: vec3f, @location(2) uv: vec2f,
        ) -> Corner {
            return Corner(camera.projection * camera.view * models[i] * position, normal, uv);
        }
        @fragment fn shade(corner: Corner) -> Out { return Out(vec4f(max(corner.normal, vec3f()), 1), corner.uv); }";
    let bugs = [
        ("order", "camera.projection * camera.view", "camera.view * camera.projection"),
        ("instance", "models[i]", "models[0]"),
        ("depth", "position, normal, uv)", "position * vec4f(1, 1, 0.99, 1), normal, uv)"),
        ("clamp", "max(corner.normal, vec3f())", "corner.normal"),
        ("second", "corner.uv)", "corner.uv.yx)"),
    ];
    for (name, right, wrong) in bugs {
        project
            .write(&format!("a/{name}.wgsl"), mesh)
            .write(&format!("b/{name}.wgsl"), mesh.replace(right, wrong));
    }
    let vertex = "layout(location = 0) in vec3 inPos; layout(location = 1) in ivec2 ids;
        layout(push_constant) uniform Push { mat4 mvp; };
        layout(location = 0) out Block { mat3 frame; flat int id; } block;
        void main() { gl_Position = mvp * vec4(inPos, 1); block.frame = mat3(mvp) * inPos.x; block.id = ids.y; }";
    compile(&project, "alone.vert", vertex, ["ids.y", "ids.x"]);
    let fragment = "layout(binding = 0) uniform sampler2DArray t; layout(binding = 1) uniform usampler2D ids;
        layout(location = 0) in Block { mat3 frame; flat int id; } block;
        layout(location = 0) out vec3 colour;
        void main() { colour = block.frame * texture(t, vec3(block.frame[1].xy, block.id)).rgb + texture(ids, block.frame[0].xy).x / 99.0; }";
    compile(&project, "varyings.frag", fragment, ["block.frame *", "transpose(block.frame) *"]);
    guesses_catch(&project, bugs.len() + 2);
}
