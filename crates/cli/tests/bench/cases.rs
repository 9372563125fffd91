//! The build pairs under `tests/cases`, each with the result that it must give.

use shader_bench_record::{Reference, Side, Status, Verdict};

use crate::support::{Outcome, Project, repository};

fn project(folder: &str) -> Project {
    let project = Project::empty();
    let cases = repository().join("crates/cli/tests/cases").join(folder);
    project.outcome(project.program("cp").arg("-R").arg(cases.join(".")).arg(".")).exits(0);
    project
}

fn saxpy(candidate: &str) -> Outcome {
    project("saxpy")
        .run(&format!("--workloads saxpy.toml --baseline base.wgsl --candidate {candidate}"))
}

#[test]
fn other_bindings_and_member_order_are_timed_and_are_a_change_of_interface() {
    let moved = "`a` of `args` has offset 0, not 4";
    let outcome =
        saxpy("rearranged.wgsl").leaves_unchecked(&[("saxpy/1000", moved), ("saxpy/65537", moved)]);
    assert_eq!(outcome.statuses(), [Status::Ok; 2]);
    assert_eq!(outcome.ids(), ["saxpy/1000", "saxpy/65537"]);
    let case = outcome.case();
    assert_eq!(
        (&case.baseline.groups, &case.candidate.groups),
        (&vec![[16, 1, 1]], &vec![[4, 1, 1]])
    );
    let check = case.candidate.check.as_ref().unwrap();
    assert_eq!(
        (check.reference, check.values, check.corruption_detected),
        (Reference::Command, 1000, true)
    );
}

#[test]
fn spirv_with_gaps_between_its_bindings_passes() {
    let project = project("saxpy");
    project.shell("glslangValidator -V gaps.comp -o gaps.spv");
    let outcome = project.run("--workloads saxpy.toml --baseline base.wgsl --candidate gaps.spv");
    outcome.passes().says("none into the candidate's SPIR-V");
}

#[test]
fn a_kernel_that_skips_its_last_element_gets_no_verdict() {
    saxpy("skips-last.wgsl")
        .fails(Status::WrongOutput, "candidate: `y[999]` was never written")
        .says("`y[65536]` was never written");
}

#[test]
fn a_nan_is_wrong_output() {
    saxpy("nan.wgsl").fails(Status::WrongOutput, "`y[500]` is NaN");
}

#[test]
fn a_kernel_that_writes_nothing_is_wrong() {
    saxpy("silent.wgsl").fails(Status::WrongOutput, "nothing was written");
}

#[test]
fn a_kernel_that_changes_its_input_is_wrong() {
    saxpy("clobbers-input.wgsl").fails(Status::WrongOutput, "input `x` changed at 3");
}

#[test]
fn a_kernel_that_does_not_compile_fails_with_its_source_on_the_terminal_only() {
    let outcome = saxpy("does-not-compile.wgsl").fails(Status::Failed, "does-not-compile.wgsl:9");
    assert!(outcome.stderr.contains("args.a * * x"));
    assert!(!outcome.record().to_json().contains("args.a"));
}

/// The samples are replaced, so that no measured time decides. Resuming a whole record judges it.
#[test]
fn half_as_much_time_again_is_slower_and_trips_the_gate() {
    let project = project("mix");
    let builds = "--workloads mix.toml base.wgsl half-as-much-again.wgsl";
    let mut record =
        project.run(&format!("{builds} --fail-if-slower 1e12")).passes().record.unwrap();
    for (side, time) in [(Side::Baseline, 1e6), (Side::Candidate, 1.5e6)] {
        record.cases[0].side_mut(side).gpu_ns.as_mut().unwrap().samples.fill(time);
    }
    record.analyse().unwrap();
    for (limit, code) in [(0.4, 1), (0.6, 0)] {
        record.fail_if_slower = Some(limit);
        project.write("out.json", record.to_json());
        let outcome =
            project.run(&format!("{builds} --resume out.json")).exits(code).says("+50.0%");
        assert_eq!(outcome.case().verdict, Some(Verdict::Slower));
    }
}

#[test]
fn too_many_groups_are_unsupported_and_the_rest_runs() {
    let arguments = "--workloads too-many-groups.toml --baseline base.wgsl --candidate base.wgsl";
    let outcome =
        project("mix").run(arguments).exits(0).says("max_compute_workgroups_per_dimension");
    assert_eq!(outcome.statuses(), [Status::Ok, Status::Unsupported]);
}

#[test]
fn an_endless_kernel_times_out_and_leaves_no_process() {
    let project = project("mix");
    let arguments =
        "--workloads long.toml --baseline base.wgsl --candidate endless.wgsl --timeout 5";
    project.run(arguments).fails(Status::TimedOut, "limit of 5 s");
    project.assert_nothing_is_left();
}

#[test]
fn a_build_gets_only_the_members_that_it_declares() {
    let arguments = "--workloads mass.toml --baseline wide.wgsl --candidate narrow.wgsl";
    let outcome = project("projection").run(arguments).passes();
    let uploaded = outcome.case().sides().map(|side| side.uploaded_bytes.unwrap());
    assert_eq!((uploaded.baseline, uploaded.candidate), (2_097_152, 262_144));
}

#[test]
fn a_fused_plan_saves_the_buffer_between_the_passes() {
    let arguments = "--workloads affine.toml --baseline baseline --candidate candidate";
    let outcome = project("fused").run(arguments).passes();
    let peak = outcome.case().sides().map(|side| side.peak_buffer_bytes.unwrap());
    assert_eq!(peak.baseline - peak.candidate, 1_048_576);
    assert_eq!(outcome.case().sides().map(|side| side.allocations.unwrap()).candidate, 2);
}
