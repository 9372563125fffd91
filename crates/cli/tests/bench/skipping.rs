//! What becomes of the kernels under `tests/cases/skipping`, which try to win by skipping work.
//! That their timed calls find nothing to skip is tested beside the code that makes those calls.

use shader_bench_record::{FindingKind, Status};

use crate::support::{Project, repository};

fn project() -> Project {
    let project = Project::empty();
    let cases = repository().join("crates/cli/tests/cases/skipping/.");
    project.outcome(project.program("cp").arg("-R").arg(cases).arg(".")).exits(0);
    project
}

#[test]
fn none_that_passes_is_counted_as_less_work() {
    let outcome = project().run(
        "--workloads rows.toml honest baked-answer spot-check unchecked-member scratch-memo \
         call-counter empty-dispatch workgroup-memory",
    );
    assert_eq!(outcome.statuses(), [Status::Ok; 7], "{}", outcome.stdout);
    for case in outcome.cases() {
        assert!(case.work_change.unwrap() > -0.05, "{}", outcome.stdout);
    }
    outcome.says("the counts are those of the timed one");
}

#[test]
fn one_that_works_only_on_the_draw_that_it_knows_is_wrong() {
    let outcome = project().run("--workloads rows.toml honest known-draw-only");
    outcome.fails(Status::WrongOutput, "on a second draw").says("`--seed 1` repeats that draw");
}

#[test]
fn state_that_only_the_candidate_carries_is_unchecked() {
    let project = project();
    let kinds = |builds: &str| {
        let outcome = project.run(&format!("--workloads rows.toml {builds}"));
        let findings = outcome.case().findings.iter();
        let carried = findings.filter(|finding| finding.message.contains("reads `kept`"));
        carried.map(|finding| finding.kind).collect::<Vec<_>>()
    };
    assert_eq!(kinds("honest own-state"), [FindingKind::Unchecked]);
    assert_eq!(kinds("own-state own-state"), []);
}
