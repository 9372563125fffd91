//! The files under `tests/release` are as 0.1.0 read or wrote them. They are never edited.

use crate::support::{Project, repository};

fn project() -> Project {
    let project = Project::empty();
    let files = repository().join("crates/cli/tests/release/.");
    project.outcome(project.program("cp").arg("-r").arg(files).arg(".")).exits(0);
    project
}

#[test]
fn its_bench_toml_profile_workload_and_plan_give_the_run_that_they_gave() {
    let project = project();
    let (outcome, then) = (project.bench("").passes(), project.record("record.json").unwrap());
    let now = outcome.record();
    assert_eq!(
        (&now.profile, now.seed, now.fail_if_slower),
        (&then.profile, 3, then.fail_if_slower)
    );
    assert_eq!((&now.builds, &now.selection.shard), (&then.builds, &then.selection.shard));
    for (now, then) in now.cases.iter().zip(&then.cases) {
        assert_eq!((&now.id, &now.workload_sha256), (&then.id, &then.workload_sha256));
        assert_eq!(now.candidate.plan_sha256, then.candidate.plan_sha256);
        assert_eq!(
            (&now.baseline.groups, &now.candidate.groups),
            (&then.baseline.groups, &then.candidate.groups)
        );
    }
    assert!(project.read("report.html").contains("affine/"));
}

#[test]
fn its_record_is_shown_diffed_merged_submitted_and_replaced() {
    let project = project();
    for format in ["text", "markdown", "html", "csv", "trace", "bencher", "github-benchmark"] {
        project.bench(&format!("report record.json --format {format}")).exits(0).says("affine/");
    }
    project.bench("submit record.json --dry-run").exits(0).says("affine/");
    project.bench("merge record.json --out out.json").passes();

    // The record is of one machine's lavapipe, and a diff across drivers compares nothing.
    let mut then = project.record("record.json").unwrap();
    then.devices = project.bench("").passes().record.unwrap().devices;
    project.write("here.json", then.to_json());
    project.bench("diff here.json out.json --fail-if-slower 1e12").exits(0).says("gate");
    project.bench("--out record.json").exits(0);
}
