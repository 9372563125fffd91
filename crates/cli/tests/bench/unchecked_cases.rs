//! Cases that run, or should, and still leave part of a change unchecked.

use shader_bench_record::Status;

use crate::support::{Project, WORKLOAD, kernel, shader};

const BUFFERS: &str = "@group(0) @binding(0) var<storage, read> src: array<u32>;
@group(0) @binding(1) var<storage, read_write> dst: array<u32>;";

/// Its rare branch is on line 8.
fn branching(declarations: &str, usual: &str, rare: &str) -> String {
    let body = format!("dst[i] = {usual};\nif src[i] == 123456789u {{\ndst[i] = {rare};\n}}");
    shader(&format!("{BUFFERS} {declarations}"), &body)
}

#[test]
fn a_changed_line_must_be_reached_in_some_case() {
    let project =
        Project::new(WORKLOAD, &branching("", "src[i]", "1u"), &branching("", "src[i] + 0u", "1u"));
    project.compare().passes();
    project.write("b/k.wgsl", branching("", "src[i]", "2u"));
    project
        .compare()
        .leaves_unchecked(&[("w/256", "the candidate's k.wgsl:8, the baseline's k.wgsl:8")]);

    // The candidate drops the branch.
    project.write("b/k.wgsl", kernel("src[i]"));
    project.compare().leaves_unchecked(&[("w/256", "the baseline's k.wgsl:8")]);

    // Another workload takes it.
    project.write("b/k.wgsl", branching("", "src[i]", "0u + 1u"));
    project.write("rare.toml", WORKLOAD.replace("\"bits\"", "'i == 7 ? 123456789 : i'"));
    project.compare().passes();
}

#[test]
fn a_changed_constant_must_be_used_by_a_line_that_is_reached() {
    let constants = |gain: u32| format!("\nconst GAIN =\n{gain}u;\nconst TWICE = 2u * GAIN;");
    let build = |gain, usual| branching(&constants(gain), usual, "TWICE");
    let project = Project::new(WORKLOAD, &build(2, "src[i]"), &build(3, "src[i]"));
    project.compare().leaves_unchecked(&[("w/256", "the candidate's k.wgsl:11")]);
    let usual = "src[i] + GAIN / 4u";
    project
        .write("a/k.wgsl", build(2, usual))
        .write("b/k.wgsl", build(3, usual))
        .compare()
        .passes();
}

#[test]
fn a_loop_that_the_adapter_cuts_short_neither_passes_nor_blames_a_build() {
    let looping = |turns: u32| {
        let body = format!(
            "var s = 0u; for (var t = 0u; t < {turns}u; t++) {{ s += src[i]; }} dst[i] = s;"
        );
        shader(BUFFERS, &body)
    };
    let workload = WORKLOAD.replace("256", "64");
    let project = Project::new(&workload, &looping(70_000), &looping(66_000));
    project.compare().leaves_unchecked(&[("w/64", "more than 65,535 times")]);
    project.write("b/k.wgsl", kernel("src[i] * 70000u"));
    let outcome = project.compare().leaves_unchecked(&[("w/64", "more than 65,535 times")]);
    assert_eq!(outcome.statuses(), [Status::Unsupported]);
    project.write("b/k.wgsl", looping(70_000)).compare().passes();
}

#[test]
fn a_shader_that_the_adapter_cannot_run_is_unchecked_if_it_changed_and_ran_at_no_size() {
    let large = |gain: u32| {
        let declarations = format!("{BUFFERS} var<workgroup> w: array<u32, 12000>;");
        shader(&declarations, &format!("w[i] = src[i]; dst[i] = w[i] * {gain}u;"))
    };
    let project = Project::copying();
    project.write("w.toml", WORKLOAD.replace("[256]", "[256, 4_000_000_000]"));
    project.write("large.toml", WORKLOAD.replace("\"k\"", "\"large\""));
    project.write("a/large.wgsl", large(2)).write("b/large.wgsl", large(2));
    let outcome = project.compare().exits(0);
    assert_eq!(outcome.statuses(), [Status::Unsupported, Status::Ok, Status::Unsupported]);
    project.write("b/large.wgsl", large(3));
    project.compare().leaves_unchecked(&[("large/256", "this adapter cannot run it")]);
}

#[test]
fn a_corpus_names_what_it_could_not_compare_unless_that_is_equal() {
    let project = Project::copying();
    let zeros = "@compute @workgroup_size(64) fn zeros(@builtin(global_invocation_id) id: vec3u) { dst[id.x] = 0u; }";
    project
        .write("a/two.wgsl", kernel("src[i]") + zeros)
        .write("b/two.wgsl", kernel("0u + src[i]") + zeros);
    project.write("a/equal.wgsl", "fn (").write("b/equal.wgsl", "fn (");
    project.run("a b --only-changed=false").exits(0);

    project.write("b/equal.wgsl", "fn ((").write("b/added.wgsl", kernel("~src[i]"));
    project.write("a/lost.wgsl", "fn lost() {}");
    project.run("a b").leaves_unchecked(&[
        ("added", "it is new"),
        ("equal", "it could not be run"),
        ("lost", "the candidate lacks it"),
    ]);
}

#[test]
fn the_gate_on_work_does_not_pass_what_it_cannot_see() {
    let gated = "--workloads w.toml a b --fail-if-more-work 5";
    let project =
        Project::new(&WORKLOAD.replace("256", "64"), &kernel("src[i]"), &kernel("0u + src[i]"));
    project.run(gated).passes();
    project.write("b/k.wgsl", kernel("src[i] / (i + 1u) * (i + 1u) + src[i] % (i + 1u)"));
    project.run(gated).leaves_unchecked(&[("w/64", "the cost of its launch hides that")]);

    let points = |depth: &str| {
        format!(
            "@vertex fn v(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {{
                 return vec4f((vec2f(vec2u(i % 16u, i / 16u)) + 0.5) / 8.0 - 1.0, {depth}, 1.0);
             }}
             @fragment fn f(@builtin(position) p: vec4f) -> @location(0) vec4f {{ return p / 16.0; }}"
        )
    };
    let workload = "sizes = [16]
        textures.canvas = { size = ['n', 'n'], format = 'rgba8unorm', output = true }
        passes = [{ vertex = 'k', fragment = 'k', vertices = 256, topology = 'point-list', target = 'canvas' }]";
    let project = Project::new(workload, &points("0.5"), &points("1.0 / 2.0"));
    project.compare().passes();
    project.run(gated).leaves_unchecked(&[("w/16", "its work could not be counted")]);
}
