//! Wrong outputs that could slip through, and checks that would prove nothing.

use shader_bench_record::{Reference, Status};

use crate::support::{Outcome, Project, WORKLOAD, kernel};

fn floats(value: &str) -> String {
    kernel(value).replace("array<u32>", "array<f32>")
}

fn float_workload() -> String {
    WORKLOAD.replace(r#""bits""#, "{ random = [1.0, 2.0] }")
}

#[test]
fn without_a_reference_the_report_says_that_the_baseline_is_one() {
    let outcome = Project::copying().compare().passes().says("against the baseline");
    assert_eq!(outcome.case().candidate.check.as_ref().unwrap().reference, Reference::Baseline);
}

/// Gives the workload's output the tolerance that the failure printed.
pub fn adopt_tolerance<'a>(project: &'a Project, outcome: &Outcome) -> &'a Project {
    let message = outcome.case().message.as_ref().unwrap();
    let setting = &message[message.find("tolerance = ").unwrap()..=message.rfind('}').unwrap()];
    project.replace("w.toml", "output = true", &format!("output = true\n{setting}"))
}

#[test]
fn the_tolerance_that_a_failure_prints_does_pass() {
    let project = Project::new(&float_workload(), &floats("src[i]"), &floats("src[i] * 1.001"));
    let outcome = project.compare().fails(Status::WrongOutput, "256 of 256 values differ");
    adopt_tolerance(&project, &outcome).compare().passes();
}

#[test]
fn bytes_that_equal_the_poison_by_chance_do_not_count_as_unwritten() {
    let workload =
        WORKLOAD.replace("length = \"n\"\noutput", "type = 'u8'\nlength = '4 * n'\noutput");
    let outcome =
        Project::new(&workload, &kernel("i"), &kernel("i + src[i] * 0u")).compare().passes();
    assert!(
        outcome.case().sides().iter().all(|(_, side)| side.check.as_ref().unwrap().unwritten == 0)
    );
}

#[test]
fn outputs_of_all_zeros_prove_nothing() {
    let zeros = kernel("src[i] * 0u");
    Project::new(WORKLOAD, &zeros, &zeros).compare().fails(Status::Failed, "all zeros would pass");
}

#[test]
fn a_tolerance_that_zeros_would_meet_proves_nothing() {
    let workload =
        float_workload().replace("output = true", "output = true\ntolerance = { abs = 5 }");
    let project = Project::new(&workload, &floats("src[i]"), &floats("src[i]"));
    project.compare().fails(Status::Failed, "change the fill or the tolerance");
}

#[test]
fn an_output_that_neither_build_writes_fails() {
    let silent = kernel("src[i]").replace("i < arrayLength(&dst)", "i > arrayLength(&dst)");
    Project::new(WORKLOAD, &silent, &silent).compare().fails(Status::Failed, "neither build wrote");
}

#[test]
fn values_that_both_builds_leave_unwritten_are_counted() {
    let half = kernel("src[i]").replace("arrayLength(&dst)", "100u");
    let outcome = Project::new(WORKLOAD, &half, &half).compare().passes().says("156");
    assert_eq!(outcome.case().candidate.check.as_ref().unwrap().unwritten, 156);
}

#[test]
fn a_kernel_that_goes_wrong_after_its_first_calls_is_caught() {
    let source = |value: &str| {
        let calls = "@group(0) @binding(2) var<storage, read_write> calls: array<u32>;\n";
        calls.to_owned() + &kernel(&format!("{value}; calls[i] += 1u"))
    };
    let workload = format!("{WORKLOAD}\n[buffers.calls]\nlength = 'n'\n");
    let project = Project::new(&workload, &source("src[i]"), &source("src[i] + calls[i]"));
    project.compare().fails(Status::WrongOutput, "candidate: in a later call");
}

#[test]
fn a_candidate_that_alone_exceeds_a_limit_has_failed() {
    let huge = kernel("src[i]").replace("workgroup_size(64)", "workgroup_size(64, 64)");
    let outcome = Project::new(WORKLOAD, &kernel("src[i]"), &huge).compare();
    outcome.fails(Status::Failed, "max_compute_invocations_per_workgroup");
}

#[test]
fn a_wrong_baseline_that_nothing_else_vouches_for_fixes_nothing() {
    let outcome = Project::new(WORKLOAD, "not a shader", &kernel("src[i]")).compare();
    outcome.fails(Status::Failed, "baseline/k.wgsl:1");
}
