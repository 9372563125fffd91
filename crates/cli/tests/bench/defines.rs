//! `-D`, `[defines]`, and sweeps over them.

use shader_bench_record::Status;

use crate::sources::glsl;
use crate::support::{Project, WORKLOAD, kernel};

/// The baseline `a` triples, and `b` is this GLSL.
fn against_tripling(settings: &str, source: &str) -> Project {
    let project = Project::empty();
    project.write("w.toml", format!("{WORKLOAD}{settings}"));
    project.write("a/k.wgsl", kernel("src[i] * 3u")).write("b/k.comp", source);
    project
}

#[test]
fn the_command_line_outranks_the_workload() {
    let settings = "[params]\nhalf = 1.5\n[defines]\nTYPE = 'uint'\nGAIN = 'half * 2'\nOFF = false";
    let source = glsl("#ifdef OFF\n#error\n#endif", "TYPE(src[i]) * GAIN");
    let project = against_tripling(settings, &source);
    project.compare().passes();
    let run = |arguments| project.outcome(&mut project.comparison(arguments));
    run("-D GAIN=4").fails(Status::WrongOutput, "`dst[").says("-DGAIN=4");
    run("--set GAIN=4").fails(Status::WrongOutput, "`dst[");
    run("-D 1x").refuses("no name for a define");
    project.run("--workloads w.toml a a -DX").refuses("-D reaches no compiler");
}

#[test]
fn a_sweep_varies_numbers_words_and_flags() {
    let gain = "#ifdef WRONG\n#define GAIN 4u\n#else\n#define GAIN 3u\n#endif";
    let settings =
        "[defines]\nTYPE = 'uint'\n[sweep]\nTYPE = ['uint', 'bool']\nWRONG = [false, true]";
    let project = against_tripling(settings, &glsl(gain, "uint(TYPE(src[i])) * GAIN"));
    let outcome = project.compare().exits(3);
    let passed = outcome.cases().iter().filter(|case| case.status == Status::Ok);
    assert_eq!(Vec::from_iter(passed.map(|case| &case.id)), ["w/256/TYPE=uint,WRONG=0"]);
    assert_eq!(outcome.cases().len(), 4);
}

#[test]
fn a_swept_specialisation_constant_is_no_define_and_each_variant_is_compiled_once() {
    let head = "layout(constant_id = 0) const uint ZERO = 0;";
    let source = glsl(head, "src[i] * 3u + ZERO * 0u").replace("= 64", "= GROUP");
    let project = against_tripling("[sweep]\nGROUP = [32, 64]\nZERO = [1, 2]", &source);
    project.replace("w.toml", "[256]", "[256, 512]");
    let real = project.shell("command -v glslangValidator");
    let script = format!("#!/bin/sh\necho \"$@\" >>../calls\nexec {} \"$@\"", real.trim());
    project.write("bin/glslangValidator", script).shell("chmod +x bin/*");
    let outcome = project.outcome(project.comparison("").env("PATH", project.path("bin"))).passes();
    let sizes = outcome.cases().iter().map(|case| case.candidate.artifacts[0].code.workgroup_size);
    assert_eq!(Vec::from_iter(sizes.take(4).map(|size| size.unwrap()[0])), [32, 32, 64, 64]);
    let calls = project.read("calls");
    let calls: String = calls.lines().filter(|call| call.starts_with("-V ")).collect();
    assert_eq!(
        ["-DGROUP=32", "-DGROUP=64", "ZERO"].map(|define| calls.matches(define).count()),
        [1, 1, 0]
    );
}

#[test]
fn a_swept_define_that_no_source_uses_is_refused() {
    let project =
        against_tripling("[defines]\nTIEL = 1\n[sweep]\nTIEL = [1, 2]", &glsl("", "src[i] * 3u"));
    project.compare().refuses("uses the define `TIEL`");
}

#[test]
fn a_build_command_runs_for_each_set_of_defines_and_may_fail_for_some() {
    let source =
        glsl("#if GROUP == 16\n#error\n#endif", "src[i] * GAIN").replace("= 64", "= GROUP");
    let project = against_tripling("[defines]\nGROUP = 64\n[sweep]\nGROUP = [16, 32, 64]", &source);
    let line = r#"echo "$BENCH_SIDE $BENCH_DEFINES" >>../calls; glslangValidator -V "$@" k.comp -o "$BENCH_OUT/k.spv""#;
    let mut command = project.command("--workloads w.toml b b -DGAIN=3u");
    let outcome = project.outcome(command.args(["--build-command", line])).exits(0);
    assert_eq!(outcome.statuses(), [Status::Skipped, Status::Ok, Status::Ok]);
    assert_eq!(outcome.cases()[1].candidate.artifacts[0].code.workgroup_size, Some([32, 1, 1]));
    let calls = project.read("calls");
    assert!(
        calls.lines().count() == 6 && calls.contains("baseline -DGAIN=3u -DGROUP=32"),
        "{calls}"
    );
}
