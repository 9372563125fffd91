//! The creation of pipelines is timed where builds differ, and the compilers' effort is recorded.

use crate::sources::glsl;
use crate::support::{BRIEF, Outcome, Project, kernel};

fn compare(project: &Project, keys: &str) -> Outcome {
    project.write("p/own.toml", std::fs::read_to_string(BRIEF).unwrap() + keys);
    project.run("--workloads w.toml a b --profile p/own.toml")
}

#[test]
fn changed_pipelines_get_a_sample_from_each_block_and_equal_ones_none() {
    let project = Project::copying();
    let outcome = compare(&project, "compile_blocks = 3").passes().says("compile");
    let case = outcome.case();
    for (_, side) in case.sides().iter() {
        assert_eq!(side.pipeline_ns.as_ref().unwrap().samples.len(), 3);
    }
    assert!(case.compile_verdict.is_some() && case.compile_change.is_some());
    assert_eq!(case.candidate.module_bytes, Some(project.read("b/k.wgsl").len() as u64));
    assert!(case.launch_ns.is_some());
    project.assert_nothing_is_left();

    project.write("b/k.wgsl", project.read("a/k.wgsl"));
    let outcome = compare(&project, "compile_blocks = 3").passes();
    assert_eq!(
        (outcome.case().compile_verdict, &outcome.case().baseline.pipeline_ns),
        (None, &None)
    );
    compare(&project, "compile_blocks = 1").refuses("from 2 to 256");
}

#[test]
fn a_draws_pipeline_is_timed_too() {
    let source =
        "@fragment fn main(@location(0) uv: vec2f) -> @location(0) vec4f { return uv.xyxy; }";
    let project = Project::empty();
    project.write("a.wgsl", source).write("b.wgsl", source.replace("uv.xyxy", "vec4f(uv, uv)"));
    project.write("own.toml", std::fs::read_to_string(BRIEF).unwrap() + "compile_blocks = 2");
    let outcome = project.run("a.wgsl b.wgsl --profile own.toml").passes();
    assert!(outcome.case().compile_verdict.is_some(), "{}", outcome.stdout);
    assert!(outcome.case().launch_ns.is_some());
}

#[test]
fn far_more_code_is_a_suspect() {
    let project = Project::copying();
    project.write(
        "b/k.wgsl",
        kernel("src[i]").replace(
            "let i = id.x;",
            &format!("var i = id.x; {}", "i = i ^ src[0] ^ src[0];".repeat(200)),
        ),
    );
    let outcome = compare(&project, "compile_blocks = 2\ncompile_suspects_only = true").passes();
    assert!(outcome.case().compile_verdict.is_some(), "{}", outcome.stdout);
}

#[test]
fn a_compilers_time_and_a_commands_are_recorded() {
    let project = Project::copying();
    std::fs::remove_file(project.path("b/k.wgsl")).unwrap();
    project.write("b/k.comp", glsl("", "src[i]"));
    let mut command = project.comparison("");
    let outcome =
        project.outcome(command.args(["--build-command", "cp k.* \"$BENCH_OUT\""])).passes();
    let sides = outcome.case().sides();
    assert!(sides.baseline.compiler_ns.is_none() && sides.candidate.compiler_ns.is_some());
    assert!(
        sides
            .iter()
            .all(|(_, measured)| measured.command_ns.is_some() && measured.module_bytes.is_some())
    );
}
