//! One buffer, binding or constant that shaders declare more than once.

use shader_bench_record::Status;

use crate::support::{Project, WORKLOAD, kernel};

/// Compiles each GLSL file into both builds, in place of their WGSL.
fn compile(project: &Project, files: &[(&str, &str)]) {
    for (file, source) in files {
        let name = file.split('.').next().unwrap();
        project.write(file, format!("#version 450\n{source}"));
        project.shell(&format!(
            "rm -f ?/k.wgsl; glslangValidator -V {file} -o a/{name}.spv; cp a/{name}.spv b"
        ));
    }
}

fn with_args(members: &str, value: &str) -> String {
    format!(
        "struct Args {{ {members} }} @group(0) @binding(2) var<uniform> args: Args;\n{}",
        kernel(value)
    )
}

fn two_passes(first: &str, second: &str) -> Project {
    let workload = format!(
        "{WORKLOAD}[[passes]]\nshader = 'later'\nthreads = ['n']\n[buffers.args]\nvalue = {{ bias = 5, gain = 3 }}"
    );
    let project = Project::against_numpy(
        &workload,
        first,
        "save('dst', load('src') * np.uint32(3) + np.uint32(5))",
    );
    project.write("a/later.wgsl", second).write("b/later.wgsl", second);
    project
}

#[test]
fn a_pass_may_declare_only_the_first_members_of_a_buffer() {
    let (all, some) = ("bias: u32, gain: u32", "bias: u32");
    two_passes(&with_args(all, "src[i] * args.gain"), &with_args(some, "dst[i] + args.bias"))
        .compare()
        .passes();
    two_passes(&with_args(some, "args.bias"), &with_args(all, "dst[i] + src[i] * args.gain"))
        .compare()
        .passes();
}

#[test]
fn variables_at_one_binding_are_views_of_one_buffer() {
    let workload = WORKLOAD.replace("[buffers.src]", "[buffers.src]\ntype = 'u32'");
    let project =
        Project::against_numpy(&workload, "", "s = load('src')\nsave('dst', s + s[::4].repeat(4))");
    let source = "layout(local_size_x = 64) in;
        layout(binding = 0) readonly buffer A { uint src[]; };
        layout(binding = 0) readonly buffer A4 { uvec4 fours[]; };
        layout(binding = 1) buffer B { uint dst[]; };
        void main() { uint i = gl_GlobalInvocationID.x; dst[i] = src[i] + fours[i / 4].x; }";
    compile(&project, &[("k.comp", source)]);
    project.compare().passes();
    project.write("w.toml", project.read("w.toml") + "[buffers.fours]\nlength = 64\nfill = 1");
    project.compare().refuses("would both be at group 0, binding 0");
}

#[test]
fn a_constant_given_by_name_also_sets_the_workgroup_size_that_shares_its_id() {
    let workload = format!("{WORKLOAD}[overrides]\nBLOCK = 32");
    let project = Project::against_numpy(&workload, "", "save('dst', load('src') + np.uint32(64))");
    let source = "layout(constant_id = 0) const uint BLOCK = 1;
        layout(local_size_x_id = 0) in;
        layout(binding = 0) readonly buffer A { uint src[]; };
        layout(binding = 1) buffer B { uint dst[]; };
        void main() { uint i = gl_GlobalInvocationID.x; dst[i] = src[i] + BLOCK + gl_WorkGroupSize.x; }";
    compile(&project, &[("k.comp", source)]);
    assert_eq!(project.compare().passes().case().candidate.groups, [[8, 1, 1]]);
    project.write("w.toml", project.read("w.toml") + "\n0 = 16");
    project.compare().refuses("`0` and `BLOCK` are one override");
}

fn drawing(fragment: &str) -> Project {
    let workload = "sizes = [8]
        [textures.canvas]\nsize = ['n', 'n']\nformat = 'rg32float'\noutput = true
        [[passes]]\nvertex = 'v'\nfragment = 'f'\ntarget = 'canvas'\nimmediates = { red = 2, green = 3 }";
    let project =
        Project::against_numpy(workload, "", "save('canvas', np.tile([2.0, 3.0], (n, n, 1)))");
    let vertex = "layout(push_constant) uniform P { float red; };
        layout(location = 0) flat out float shade;
        void main() { shade = red; gl_Position = vec4(vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 4 - 1, 0, 1); }";
    compile(&project, &[("v.vert", vertex), ("f.frag", fragment)]);
    project
}

const FRAGMENT: &str = "layout(push_constant) uniform P { layout(offset = 4) float green; };
    layout(location = 0) flat in float shade;
    layout(location = 0) out vec4 colour;
    void main() { colour = vec4(shade, green, 0, 1); }";

#[test]
fn each_stage_of_a_draw_may_declare_its_own_part_of_the_immediates() {
    drawing(FRAGMENT).compare().passes();
    drawing(&FRAGMENT.replace("offset = 4", "offset = 0"))
        .compare()
        .refuses("different values in the same bytes");
}

#[test]
fn the_tolerance_printed_for_a_struct_passes_all_of_its_members() {
    let source = |error: &str| {
        let value = format!(
            "Pair(f32(src[i] >> 8u) * (1.0 + {error}), f32(src[i] & 255u) * (1.0 + 9.0 * {error}))"
        );
        "struct Pair { near: f32, far: f32 }\n".to_owned()
            + &kernel(&value).replace("dst: array<u32>", "dst: array<Pair>")
    };
    let project = Project::new(WORKLOAD, &source("0.0"), &source("0.0001"));
    let outcome = project.compare().fails(Status::WrongOutput, "`dst[0].near`");
    crate::checks::adopt_tolerance(&project, &outcome).compare().passes();
}
