//! A candidate runs on the baseline's bytes and bindings. What its host would have to change is a
//! finding.

use shader_bench_record::{Case, FindingKind, Status};

use crate::support::{Outcome, Project, WORKLOAD, kernel, shader};

#[derive(Clone, Copy, Debug)]
enum Expected {
    Right,
    /// Right and timed, with a finding that says this.
    Interface(&'static str),
    Wrong,
}
use Expected::{Interface, Right, Wrong};

#[track_caller]
fn assert_is(case: &Case, expected: Expected) {
    let shown = format!("{}: {:?} {:?} {:?}", case.id, case.status, case.message, case.findings);
    match expected {
        Right => assert!(case.status == Status::Ok && case.findings.is_empty(), "{shown}"),
        Wrong => assert_eq!(case.status, Status::WrongOutput, "{shown}"),
        Interface(wanted) => {
            let [finding] = &case.findings[..] else { panic!("{shown}") };
            assert!(case.status == Status::Ok && case.verdict.is_some(), "{shown}");
            assert!(finding.kind == FindingKind::Interface, "{shown}");
            assert!(finding.message.contains(wanted), "`{wanted}` is not in {shown}");
        }
    }
}

/// A file's name, its text in the baseline, the candidate's edits to that, and what must come of it.
type Change<'a> = (&'a str, &'a str, &'a [(&'a str, &'a str)], Expected);

fn corpus(changes: &[Change<'_>]) -> Project {
    let project = Project::empty();
    for (file, source, edits, _) in changes {
        project.write(&format!("old/{file}"), source).write(&format!("new/{file}"), source);
        for (old, new) in *edits {
            project.replace(&format!("new/{file}"), old, new);
        }
    }
    project
}

#[track_caller]
fn assert_all(outcome: &Outcome, changes: &[Change<'_>]) {
    for (file, .., expected) in changes {
        let own = outcome.cases().iter().find(|case| case.baseline.artifacts[0].file == *file);
        assert_is(own.unwrap_or_else(|| panic!("{file}: {}", outcome.stdout)), *expected);
    }
}

#[track_caller]
fn compare_all(changes: &[Change<'_>]) {
    assert_all(&corpus(changes).run("old new"), changes);
}

fn with_args(members: &str, value: &str) -> String {
    format!("struct Args {{ {members} }} @group(0) @binding(2) var<uniform> args: Args;\n")
        + &kernel(value)
}

const SWAP_BINDINGS: &[(&str, &str)] =
    &[("binding(0)", "binding(9)"), ("binding(1)", "binding(0)"), ("binding(9)", "binding(1)")];
const SWAP_MEMBERS: &[(&str, &str)] = &[("gain: f32, bias: f32", "bias: f32, gain: f32")];

fn scaling() -> String {
    with_args("unread: f32, gain: f32, bias: f32", "u32(f32(src[i]) * args.gain + 64 * args.bias)")
}

#[test]
fn a_guess_tells_a_renamed_a_moved_and_a_miscompiled_member_apart() {
    let source = &*scaling();
    let confuse = ("args.gain + 64 * args.bias", "args.bias + 64 * args.gain");
    let triple = ("f32(src[i])", "f32(src[i] * 3u)");
    let pushed = source.replace("@group(0) @binding(2) var<uniform>", "var<immediate>");
    compare_all(&[
        ("bindings.wgsl", source, SWAP_BINDINGS, Interface("`src` is at binding 1, not binding 0")),
        ("moved.wgsl", source, SWAP_MEMBERS, Interface("`bias` of `args` has offset 4, not 8")),
        ("pushed.wgsl", &pushed, SWAP_MEMBERS, Interface("`bias` of the immediates has offset 4")),
        ("names_traded.wgsl", source, &[SWAP_MEMBERS[0], confuse], Right),
        ("confused.wgsl", source, &[confuse], Wrong),
        ("moved_and_wrong.wgsl", source, &[SWAP_MEMBERS[0], triple], Wrong),
        ("dropped.wgsl", source, &[("unread: f32, ", "")], Right),
        ("padded.wgsl", source, &[("bias: f32", "bias: f32, _pad: u32")], Right),
        ("grown.wgsl", source, &[("bias: f32", "bias: f32, _pad: vec4u")], Interface("32 bytes")),
        ("storage.wgsl", source, &[("<uniform>", "<storage>")], Interface("not a uniform buffer")),
    ]);
}

const TURNING: &str = "#version 450
    layout(local_size_x = 64) in;
    layout(binding = 0) readonly buffer Src { vec4 src[]; };
    layout(binding = 1) buffer Dst { vec4 dst[]; };
    layout(binding = 2, row_major) uniform U { mat4 turn; } u;
    layout(constant_id = 0) const float GAIN = 2;
    layout(constant_id = 1) const float BIAS = 3;
    void main() {
        uint i = gl_GlobalInvocationID.x;
        if (i < dst.length()) dst[i] = (u.turn * src[i]) * GAIN + BIAS;
    }";

#[test]
fn a_lost_row_major_is_a_finding_unless_the_code_makes_up_for_it() {
    let lose = (", row_major", "");
    let renumber = &[("constant_id = 0", "constant_id = 7")];
    let changes: &[Change<'_>] = &[
        ("dropped.comp", TURNING, &[lose], Interface("`turn` of `u` is column-major")),
        ("lowered.comp", TURNING, &[lose, ("u.turn", "transpose(u.turn)")], Right),
        ("ids.comp", TURNING, renumber, Interface("the override `GAIN` has id 7")),
    ];
    let project = corpus(changes);
    let declarations = "struct U { turn: mat4x4f }
        @group(0) @binding(5) var<storage> src: array<vec4f>;
        @group(0) @binding(4) var<storage, read_write> dst: array<vec4f>;
        @group(0) @binding(3) var<uniform> u: U;";
    let body = "if i < arrayLength(&dst) { dst[i] = (transpose(u.turn) * src[i]) * 2 + 3; }";
    project.write("translated.wgsl", shader(declarations, body));
    project.run("old/lowered.comp translated.wgsl").passes();
    assert_all(&project.run("old new").exits(5), changes);
    project.run("old new --filter dropped --accept interface").passes();
}

#[test]
fn what_a_stage_declares_to_the_pipeline_is_compared() {
    let fragment = "#version 450
        layout(location = 0) in vec2 uv;
        layout(location = 1) noperspective in vec2 tint;
        layout(location = 0) out vec4 colour;
        layout(location = 1) out vec4 glow;
        void main() { colour = vec4(tint * uv.x, uv); glow = vec4(uv, tint); }";
    let vertex = "#version 450
        layout(location = 0) in vec4 position;
        layout(location = 1) in vec4 normal;
        layout(location = 0) out vec4 shade;
        invariant gl_Position;
        void main() { gl_Position = position; shade = normal; }";
    let sampled = "@group(0) @binding(0) var t: texture_2d<f32>;
        @group(0) @binding(1) var s: sampler;
        @fragment fn main(@location(0) uv: vec2f) -> @location(0) vec4f {
            return textureSample(t, s, uv);
        }";
    let varyings = &[("0) in", "2) in")];
    let colours =
        &[("0) out vec4 colour", "1) out vec4 colour"), ("1) out vec4 glow", "0) out vec4 glow")];
    let attributes = &[
        ("0) in vec4 position", "1) in vec4 position"),
        ("1) in vec4 normal", "0) in vec4 normal"),
    ];
    let early = &[("void main", "layout(early_fragment_tests) in; void main")];
    let centroid = &[("@location(0) uv", "@location(0) @interpolate(perspective, centroid) uv")];
    let spelt_out = &[("@location(0) uv", "@location(0) @interpolate(perspective, center) uv")];
    compare_all(&[
        (
            "linear.frag",
            fragment,
            &[("noperspective ", "")],
            Interface("`perspective`, not `linear`"),
        ),
        ("varyings.frag", fragment, varyings, Interface("`uv` is at location 2, not 0")),
        ("colours.frag", fragment, colours, Interface("`glow` is at location 0, not 1")),
        ("depth.frag", fragment, &[("glow =", "gl_FragDepth = 0; glow =")], Interface("a depth")),
        ("early.frag", fragment, early, Interface("early fragment tests")),
        ("attributes.vert", vertex, attributes, Interface("`normal` is at location 0, not 1")),
        ("invariant.vert", vertex, &[("invariant gl_Position;", "")], Interface("invariant")),
        ("sampler.wgsl", sampled, SWAP_BINDINGS, Interface("`t` is at binding 1, not binding 0")),
        ("centroid.wgsl", sampled, centroid, Interface("`perspective, centroid`")),
        ("spelt_out.wgsl", sampled, spelt_out, Right),
    ]);
}

#[test]
fn what_opengl_finds_by_name_may_be_declared_in_any_order() {
    let source = "#version 330
        uniform float gain; uniform float bias;
        uniform sampler2D first; uniform sampler2D second;
        layout(std140) uniform Light { float near; float far; };
        in vec2 uv; in vec2 tint;
        out vec4 colour;
        void main() {
            colour = texture(first, uv) * gain + texture(second, tint) * near + bias * bias + far;
        }";
    let uniforms = ("float gain; uniform float bias", "float bias; uniform float gain");
    let samplers = ("first; uniform sampler2D second", "second; uniform sampler2D first");
    let confuse = (
        "texture(first, uv) * gain + texture(second,",
        "texture(second, uv) * gain + texture(first,",
    );
    let members = &[("near; float far", "far; float near")];
    compare_all(&[
        ("uniforms.frag", source, &[uniforms], Right),
        ("samplers.frag", source, &[samplers], Right),
        ("varyings.frag", source, &[("uv; in vec2 tint", "tint; in vec2 uv")], Right),
        ("confused.frag", source, &[samplers, confuse], Wrong),
        ("block.frag", source, members, Interface("`far` of ")),
    ]);
}

#[test]
fn each_candidate_of_a_written_workload_is_judged_by_itself() {
    let value = "src[i] * args.gain + args.bias";
    let source = with_args("gain: u32, bias: u32", value);
    let workload = format!("{WORKLOAD}[buffers.args]\nvalue = {{ gain = 3, bias = 7, more = 0 }}");
    let project = Project::new(&workload, &source, &with_args("bias: u32, gain: u32", value));
    let words = with_args("words: vec4u", "src[i] * args.words.x + args.words.y");
    let added = with_args("gain: u32, bias: u32, more: u32", &format!("{value} + args.more"));
    let retyped = with_args("gain: f32, bias: u32", "src[i] * u32(args.gain) + args.bias");
    project.write("words/k.wgsl", words).write("added/k.wgsl", added);
    project.write("retyped/k.wgsl", retyped).write("planned/k.wgsl", project.read("b/k.wgsl"));
    project.write("planned/w.plan.toml", "[[passes]]\nshader = 'k'\nthreads = ['n']");
    let outcome = project.run("--workloads w.toml a b words added retyped planned").exits(5);
    let expected = [
        Interface("`bias` of `args` has offset 0, not 4"),
        Right,
        Interface("`more` of `args` is not in the baseline"),
        Interface("`gain` of `args` holds f32, not u32"),
        Right,
    ];
    assert_eq!(outcome.cases().len(), expected.len());
    outcome.cases().iter().zip(expected).for_each(|(case, expected)| assert_is(case, expected));
}

#[test]
fn each_point_of_a_sweep_has_the_finding_and_the_points_still_race() {
    let swept = |source: String| source.replace("size(64)", "size(GROUP)") + "override GROUP = 64;";
    let source = swept(kernel("src[i]"));
    let project = Project::new(&format!("{WORKLOAD}[sweep]\nGROUP = [32, 64]"), &source, &source);
    for (old, new) in SWAP_BINDINGS {
        project.replace("b/k.wgsl", old, new);
    }
    let outcome = project.compare().exits(5);
    outcome.cases().iter().for_each(|case| assert_is(case, Interface("`src` is at binding 1")));
    assert_eq!(outcome.record().races.len(), 1);
}

#[test]
fn a_candidate_that_would_never_end_on_the_baselines_bytes_is_not_run_on_them() {
    let looping = |members: &str| {
        let spin = "fn spin(start: u32) -> u32 {
            var x = start;
            for (var k = 0u; k < args.turns; k++) { x = x * args.gain + k; }
            return x;
        }";
        with_args(members, "spin(src[i])") + spin
    };
    let workload = format!("{WORKLOAD}[buffers.args]\nvalue = {{ turns = 3, gain = 4000000001 }}")
        .replace("[256]", "[65536]");
    let project = Project::new(
        &workload,
        &looping("turns: u32, gain: u32"),
        &looping("gain: u32, turns: u32"),
    );
    assert_is(project.compare().exits(5).case(), Interface("`turns` of `args` has offset 4"));
}

/// Both builds have a fragment shader as SPIR-V. Those that are `invalid` have a flat output,
/// which lavapipe runs all the same.
fn flat_outputs(invalid: &str) -> Project {
    let project = Project::empty();
    let source = "#version 450
        layout(location = 0) in vec2 uv;
        layout(location = 0) out vec4 colour;
        void main() { colour = vec4(uv, uv.yx); }";
    project.write("k.frag", source).shell(&format!(
        "mkdir old new; glslangValidator -V k.frag -o old/k.spv; spirv-opt -O old/k.spv -o new/k.spv
         for build in {invalid}; do
           spirv-dis $build/k.spv | sed 's/OpDecorate %colour Location 0/&\\nOpDecorate %colour Flat/' >k.txt
           spirv-as --target-env vulkan1.0 k.txt -o $build/k.spv
         done"
    ));
    project
}

#[test]
fn a_module_that_spirv_val_rejects_fails_unless_the_baseline_is_invalid_too() {
    let project = flat_outputs("new");
    for builds in ["old new", "old/k.spv new/k.spv", "k.frag new/k.spv"] {
        project.run(builds).fails(Status::Failed, "k.spv: spirv-val rejects it: ");
    }
    flat_outputs("old new").run("old new").passes();
}

#[test]
fn a_changed_module_is_unchecked_where_spirv_val_is_missing_or_too_old() {
    let project = flat_outputs("");
    project.shell("mkdir bin; ln -s $(command -v sh rm git) bin");
    let run =
        |builds: &str| project.outcome(project.command(builds).env("PATH", project.path("bin")));
    let missing = run("old new").exits(5).case().findings.clone().remove(0);
    assert_eq!(missing.kind, FindingKind::Unchecked);
    assert!(missing.remedy.contains("apt-get install spirv-tools"), "{missing:?}");
    run("old old").passes();
    project.write("bin/spirv-val", "#!/bin/sh\necho 'error: Unrecognized target env'; exit 1\n");
    project.shell("chmod +x bin/spirv-val");
    assert!(run("old new").exits(5).case().findings[0].message.contains("spirv-val is too old"));
}
