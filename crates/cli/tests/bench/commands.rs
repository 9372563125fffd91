//! The terminal, the record as a file, and the smaller commands.

use std::process::Stdio;

use crate::support::{BENCH, BRIEF, Project, kernel};

/// The output of a comparison whose standard output and standard error are a terminal.
fn on_a_terminal(variables: &str) -> String {
    let line = format!("bench --profile '{BRIEF}' --workloads . --baseline a --candidate b");
    let project = Project::copying();
    project.write("run.sh", line);
    project
        .shell(&format!("env -u NO_COLOR TERM=xterm {variables} script -qec 'sh run.sh' /dev/null"))
}

#[test]
fn progress_advice_and_colour_are_for_terminals_only() {
    let has_colour = |output: &str| output.contains("\x1b[0m");
    let shown = on_a_terminal("");
    assert!(
        shown.contains("Close other programs") && shown.contains(" left") && has_colour(&shown)
    );
    assert!(!has_colour(&on_a_terminal("NO_COLOR=1")));

    let piped = Project::copying().compare().passes();
    assert!(piped.stderr.is_empty() && !piped.stdout.contains('\x1b'));
}

#[test]
fn the_workers_wgpu_logs_to_standard_error_on_request() {
    let project = Project::copying();
    let outcome =
        project.outcome(project.comparison("").env("RUST_LOG", "wgpu_hal=debug")).passes();
    assert!(outcome.stderr.contains("wgpu_hal::") && !outcome.stdout.contains("wgpu_hal::"));
}

#[test]
fn a_closed_pipe_costs_neither_the_record_nor_the_exit_code() {
    let project = Project::copying();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    project.outcome(project.comparison("").stdout(Stdio::from(writer))).passes();
}

#[test]
fn control_characters_in_a_name_do_not_reach_the_terminal() {
    let project = Project::copying();
    std::fs::rename(project.path("w.toml"), project.path("w\x1b[2J.toml")).unwrap();
    assert!(!project.compare().passes().stdout.contains('\x1b'));
}

#[test]
fn the_record_holds_no_absolute_path() {
    let project = Project::copying();
    project.write("b/k.wgsl", kernel("secret_name"));
    let mut command = project.command("");
    for (flag, name) in
        [("--workloads", "w.toml"), ("--baseline", "a"), ("--candidate", "b/k.wgsl")]
    {
        command.arg(flag).arg(project.path(name));
    }
    project.outcome(&mut command).exits(3);
    assert!(
        !project.read("out.json").contains("projét") && !project.read("out.json").contains("\"/")
    );
}

#[test]
fn build_toml_sets_the_checks_and_keeps_the_compiler_out_of_the_hash() {
    let project = Project::copying();
    let build = || project.compare().passes().record.unwrap().builds.candidate;
    let plain = build();
    project.write("b/build.toml", "name = 'cc'\nversion = '2'");
    assert_eq!(build().sha256, plain.sha256);
    project.write("b/build.toml", "[checks]\nbounds = false");
    let unchecked = build();
    assert!(plain.checks.bounds && !unchecked.checks.bounds && unchecked.sha256 != plain.sha256);
    project.write("b/build.toml", "[checks]\nbonds = false");
    project.compare().refuses("b/build.toml:2").says("`bounds`");
}

#[test]
fn a_record_is_shown_in_every_format_and_diffed_without_an_adapter() {
    let project = Project::copying();
    let run = project.outcome(&mut project.comparison("--html page.html")).passes();
    let without_adapter = |arguments: &str| {
        project
            .outcome(project.program(BENCH).env("WGPU_BACKEND", "metal").args(arguments.split(' ')))
            .exits(0)
    };
    assert!(run.stdout.starts_with(&without_adapter("report out.json").stdout));
    assert_eq!(without_adapter("report out.json --format html").stdout, project.read("page.html"));
    for format in ["markdown", "csv", "trace", "bencher", "github-benchmark"] {
        without_adapter(&format!("report out.json --format {format}")).says("w/256");
    }
    without_adapter("diff out.json out.json").says("w/256");
}

#[test]
fn a_record_from_a_newer_schema_gets_a_clear_message() {
    let project = Project::empty();
    project
        .write("r.json", r#"{ "schema": 2 }"#)
        .bench("report r.json")
        .refuses("r.json")
        .says("newer");
}

#[test]
fn adapters_lists_the_back_end_and_timer_support() {
    Project::empty().bench("adapters").exits(0).says("vulkan, software renderer, GPU timestamps");
}

#[test]
fn export_overwrites_no_edited_kernel() {
    let project = Project::empty();
    project.write("out/mix.wgsl", "// mine").bench("export out").refuses("mix.wgsl exists");
    assert_eq!(project.shell("cat out/*"), "// mine");
}

#[test]
fn a_self_test_that_cannot_find_a_planted_30_percent_calls_the_machine_unfit() {
    let project = Project::empty();
    project.write("blind.toml", std::fs::read(BRIEF).unwrap());
    project.replace("blind.toml", "threshold_percent = 0.5", "threshold_percent = 5000");
    let outcome =
        project.bench("selftest --profile blind.toml --filter size-64 --plant 30").exits(1);
    outcome.says("False verdicts 0 of 2").says("Timer step").says("a planted 30% was missed");
    project.assert_nothing_is_left();
}
