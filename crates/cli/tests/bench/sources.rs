//! Builds that hold GLSL, HLSL or Slang.

use shader_bench_record::Status;

use crate::support::{Project, WORKLOAD, kernel};

/// A GLSL kernel from `src` to `dst`.
pub fn glsl(head: &str, value: &str) -> String {
    format!(
        "#version 450\n{head}
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Src {{ uint src[]; }};
layout(binding = 1) writeonly buffer Dst {{ uint dst[]; }};
void main() {{ uint i = gl_GlobalInvocationID.x; dst[i] = {value}; }}
"
    )
}

const HLSL: &str = "StructuredBuffer<uint> src : register(t0);
RWStructuredBuffer<uint> dst : register(u0);
[numthreads(64, 1, 1)] void triple(uint3 id : SV_DispatchThreadID) { dst[id.x] = src[id.x] * 3; }
[numthreads(64, 1, 1)] void same(uint3 id : SV_DispatchThreadID) { dst[id.x] = src[id.x]; }";

/// The baseline `a` triples, in WGSL, and `b` is still empty.
pub fn tripling() -> Project {
    let project = Project::empty();
    project.write("w.toml", WORKLOAD).write("a/k.wgsl", kernel("src[i] * 3u"));
    project
}

/// Compares with nothing on the path but the folder `bin`.
fn compare_with_own_tools(project: &Project) -> crate::support::Outcome {
    project.outcome(project.comparison("").env("PATH", project.path("bin")))
}

#[test]
fn glsl_with_an_include_runs_through_either_compiler_which_the_record_names() {
    let project = tripling();
    let source = glsl("#include \"lib/gain.glsl\"", "src[i] * GAIN");
    project.write("b/k.comp", format!("\u{feff}// first\r\n{}", source.replace('\n', "\r\n")));
    project.write("b/lib/gain.glsl", "#define GAIN 3u");
    for name in ["glslangValidator", "glslc"] {
        let outcome = project.compare().passes();
        let compiler = outcome.record().builds.candidate.compiler.clone().unwrap();
        assert_eq!(compiler.name.unwrap(), name);
        assert!(compiler.version.unwrap().contains('.'));
        project.write("b/build.toml", "compile.with = 'glslc'");
    }
    project.write("b/lib/gain.glsl", "#define GAIN 4u");
    project.compare().fails(Status::WrongOutput, "`dst[");
}

#[test]
fn glsl_that_needs_a_later_vulkan_is_compiled_for_that() {
    let project = tripling();
    let head = "#extension GL_KHR_shader_subgroup_ballot : require";
    project.write("b/k.comp", glsl(head, "src[i] * subgroupBroadcast(3u, src[0] % 2u)"));
    project.compare().passes();
}

#[test]
fn a_source_that_does_not_compile_fails_its_case_with_its_own_line() {
    let project = tripling();
    project.write("b/k.comp", glsl("", "src[i] * gain"));
    project.compare().fails(Status::Failed, "k.comp:6: 'gain'");
    assert!(!project.read("out.json").contains("projét"));
    project.assert_nothing_is_left();
}

#[test]
fn an_include_is_read_at_its_revision_and_counts_as_a_change() {
    let project = Project::empty();
    project.write("w.toml", WORKLOAD).write("common/gain.txt", "uint gain() { return 3u; }");
    project.write("s/k.comp", glsl("#include \"../common/gain.txt\"", "src[i] * gain()"));
    project.shell("git init -q; git add .; git commit -qm first");
    let run = || project.run("--workloads w.toml --only-changed git:HEAD:s s");
    project.write("common/gain.txt", "// The same.\nuint gain() { return 3u; }");
    assert_eq!(run().exits(0).record().selection.left_out, ["w/256"]);
    project.write("common/gain.txt", "uint gain() { return 5u; }");
    run().fails(Status::WrongOutput, "`dst[");
}

#[test]
fn a_module_beside_its_source_is_what_runs() {
    let project = tripling();
    project.write("b/k.comp", glsl("", "src[i] * 3u"));
    project.shell("glslangValidator -V b/k.comp -o b/k.spv");
    project.write("b/k.comp", "not GLSL").shell("mkdir bin; ln -s \"$(command -v spirv-val)\" bin");
    let outcome = compare_with_own_tools(&project).passes().says("k.spv and not k.comp");
    assert_eq!(outcome.record().builds.candidate.compiler, None);
}

#[test]
fn a_missing_compiler_is_named_with_the_way_to_get_it() {
    for (file, text, words) in [
        ("k.comp", &*glsl("", "0u"), "apt-get install glslang-tools"),
        ("k.hlsl", HLSL, "needs dxc"),
        ("k.slang", HLSL, "shader-slang/slang/releases"),
    ] {
        let project = tripling();
        project.write(&format!("b/{file}"), text);
        compare_with_own_tools(&project).refuses(words).says(file);
    }
}

#[test]
fn hlsl_is_compiled_for_each_entry_point_with_its_registers_apart() {
    let project = tripling();
    project.write("b/k.hlsl", HLSL).write("b/build.toml", "compile.with = 'glslangValidator'");
    project.write("a/k.wgsl", kernel("src[i] * 3u").replace("main", "triple"));
    project.write("w.toml", format!("{WORKLOAD}entry = 'triple'"));
    project.compare().leaves_unchecked(&[("k.hlsl", "entry point `same`")]);
    project.replace("b/k.hlsl", "* 3", "* 4").compare().fails(Status::WrongOutput, "`dst[");

    project.bench("init b/k.hlsl").refuses("one of: triple, same");
    project.bench("init b/k.hlsl --entry same").exits(0);
    project.run("--workloads b/k.toml b b").passes();
}

#[test]
fn dxc_and_slangc_get_the_entry_point_the_stage_and_the_defines() {
    for (file, tool, expected) in [
        (
            "k.hlsl",
            "dxc",
            "cs_6_6 -fspv-debug=line -E triple -fvk-t-shift 0 all -fvk-u-shift 1 all",
        ),
        ("k.slang", "slangc", "./k.slang -entry triple -stage compute -o"),
    ] {
        let project = tripling();
        project.write("made.comp", glsl("", "src[i] * 3u"));
        project.write("w.toml", format!("defines.FAST = true\n{WORKLOAD}"));
        project.write(&format!("b/{file}"), HLSL.rsplit_once('\n').unwrap().0);
        // It stands in for the real one. Its preprocessor copies the source, and the module is ready.
        let script = r#"#!/bin/sh
            for last; do :; done
            case "$*" in
                --version | -v) echo 9.9 ;;
                *" -P "*) /bin/cat k.* >"$last" ;;
                "-target spirv -E "*) /bin/cat k.* ;;
                -output-includes*) ;;
                *) echo "$@" >../arguments; /bin/cp ../made.spv "$last" ;;
            esac"#;
        project.write(&format!("bin/{tool}"), script);
        project.shell(
            "chmod +x bin/*; glslangValidator -V made.comp -e triple --sep main -o made.spv",
        );
        compare_with_own_tools(&project).passes().says(&format!("{tool} 9.9"));
        let arguments = project.read("arguments");
        assert!(arguments.contains(expected) && arguments.contains("-DFAST=1"), "{arguments}");
    }
}

#[test]
fn sets_of_flags_reach_the_compiler_without_a_command() {
    let project = tripling();
    project.write("b/k.comp", glsl("", "src[i] * GAIN"));
    let run =
        |flags| project.run(&format!("--workloads w.toml b --flags x=-DGAIN=2 --flags {flags}"));
    run("y=-DGAIN=(1+1)").passes();
    run("y=-DGAIN=3").fails(Status::WrongOutput, "`dst[");
}

#[test]
fn the_stages_of_a_glsl_shader_share_its_name() {
    let project = Project::empty();
    let workload = "sizes = [32]\ntextures.picture = { size = ['n', 'n'], output = true }\n\
                    passes = [{ vertex = 'k', fragment = 'k', target = 'picture' }]";
    let vertex = "#version 450\nlayout(location = 0) out vec2 uv;\nvoid main() {\n\
                  uv = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 2; gl_Position = vec4(uv * 2 - 1, 0, 1); }";
    let fragment = "#version 450\nlayout(location = 0) in vec2 uv; layout(location = 0) out vec4 c;\n\
                    void main() { c = vec4(uv, 0.5, 1); }";
    for build in ["a", "b"] {
        project
            .write(&format!("{build}/k.vert"), vertex)
            .write(&format!("{build}/k.frag"), fragment);
    }
    project.write("w.toml", workload).compare().passes();
    project.replace("b/k.vert", "uv * 2 - 1", "uv * 3 - 1");
    project.compare().fails(Status::WrongOutput, "`picture[");
}

#[test]
fn a_shadertoy_image_runs_as_it_is_with_rows_from_the_bottom() {
    let project = Project::empty();
    let toy = "void mainImage(out vec4 colour, in vec2 at) {
        vec2 uv = at / iResolution.xy;
        colour = vec4(uv, 0.5 + 0.4 * sin(iTime + 9.0 * texture(iChannel0, uv).x), 0.0);
    }";
    project.write("old.glsl", toy).write("new.glsl", toy).run("old.glsl new.glsl").passes();
    project.replace("new.glsl", "vec4(uv,", "vec4(uv.yx,");
    project.run("old.glsl new.glsl").fails(Status::WrongOutput, "");

    let workload = "sizes = [32]\ntextures.picture = { size = ['n', 'n'], output = true }\n\
                    buffers.shadertoy.value = { iResolution = ['n', 'n', 1], '*' = 0 }\n\
                    passes = [{ fragment = 'k', target = 'picture' }]";
    let wgsl = "@fragment fn main(@location(0) uv: vec2f) -> @location(0) vec4f {
        return vec4f(uv.x, 1 - uv.y, 0, 1); }";
    let toy = "void mainImage(out vec4 c, vec2 at) { c = vec4(at / iResolution.xy, 0, 0); }";
    project.write("w.toml", workload).write("a/k.wgsl", wgsl).write("b/k.glsl", toy);
    project.compare().passes();
}

#[test]
fn init_keeps_its_defines_and_takes_one_entry_point() {
    let project = Project::empty();
    project.write("k.comp", glsl("", "src[i] * GAIN"));
    project.bench("init k.comp").refuses("'GAIN'");
    project.bench("init k.comp -DGAIN=3u").exits(0);
    project.run("--workloads k.toml . .").passes();

    let second = "@compute @workgroup_size(1) fn other() { dst[0] = 1u; }";
    project.write("j.wgsl", kernel("src[i]") + second);
    project.bench("init j.wgsl --entry mian").refuses("`main`");
    project.bench("init j.wgsl --entry main").exits(0);
    assert_eq!(project.read("j.toml").matches("[[passes]]").count(), 1);
    project.run("--workloads j.toml . .").passes();
}
