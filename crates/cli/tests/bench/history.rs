//! Ranges of revisions.

use shader_bench_record::Status;

use crate::support::{Project, WORKLOAD, kernel};

const SLOW: &str = "src[i] + (src[i * 33u % arrayLength(&src)] & (arrayLength(&src) >> 30u))";

/// One commit for each subject, with that value in `shaders/k.wgsl`.
fn repository(commits: &[(&str, &str)]) -> Project {
    let project = Project::empty();
    project.write("shaders/other.wgsl", kernel("i")).shell("git init -q");
    for (subject, value) in commits {
        project.write("shaders/k.wgsl", kernel(value));
        project.shell(&format!("git add . && git commit -q --allow-empty -m '{subject}'"));
    }
    project
}

#[test]
fn a_range_names_the_commits_that_broke_mended_and_slowed_a_case() {
    let project = repository(&[
        ("Begin", "src[i]"),
        ("Rest", "src[i]"),
        ("Break", "src[i] + 1u"),
        ("Idle", "src[i] + 1u"),
        ("Mend", "src[i] + 0u"),
        ("Scatter", SLOW),
    ]);
    project.write("w.toml", WORKLOAD);
    let short = |revision: &str| {
        project.shell(&format!("git rev-parse --short {revision}")).trim().to_owned()
    };
    for arguments in ["git:HEAD~5..HEAD:shaders", "--workloads w.toml --baseline git:HEAD~5.."] {
        let outcome = project.run(&format!("{arguments} --size 65536")).exits(3);
        let (ok, wrong) = (Status::Ok, Status::WrongOutput);
        assert_eq!(outcome.statuses(), [ok, wrong, wrong, ok, ok]);
        let id = outcome.case().shared_id().to_owned();
        let outcome = outcome.says(&format!("became wrong {id} at {} (Break)", short("HEAD~3")));
        let outcome = outcome.says(&format!("was mended {id} at {} (Mend)", short("HEAD~1")));
        let outcome = outcome.says(&format!("more work {id} at {} (Scatter)", short("HEAD")));
        assert!(!outcome.stdout.contains("(Idle)"), "{}", outcome.stdout);
    }
    project
        .run("git:HEAD~1..HEAD:shaders/k.wgsl --size 65536 --fail-if-more-work 5")
        .exits(1)
        .says("(Scatter)");
    project.assert_nothing_is_left();
}

#[test]
fn a_commit_that_does_not_build_fails_alone() {
    let project = repository(&[("Begin", "src[i]"), ("Break", "BROKEN"), ("Mend", "src[i] + 0u")]);
    project.write("w.toml", WORKLOAD);
    for arguments in ["--filter ^k", "--workloads w.toml"] {
        let mut command = project.command(&format!("git:HEAD~2..HEAD:shaders {arguments}"));
        command.args(["--build-command", r#"! grep BROKEN k.wgsl && cp *.wgsl "$BENCH_OUT""#]);
        let outcome = project.outcome(&mut command).exits(3).says("began to fail").says("(Break)");
        assert_eq!(outcome.statuses(), [Status::Failed, Status::Ok]);
    }
}

#[test]
fn a_branch_is_held_against_the_commit_where_it_began() {
    let project = repository(&[("Begin", "src[i]"), ("Elsewhere", "src[i] + 1u")]);
    project.shell("git tag ahead && git checkout -q HEAD~1");
    project.write("shaders/k.wgsl", kernel("src[i] + 0u")).shell("git commit -qam Branch");
    let outcome = project.run("git:ahead..HEAD").passes();
    assert_eq!(outcome.record().builds.baseline.subject.as_deref(), Some("Begin"));
}

#[test]
fn a_range_that_is_empty_unknown_or_misplaced_is_refused() {
    let project = repository(&[("Begin", "src[i]"), ("Next", "src[i] + 0u")]);
    project.run("git:HEAD..HEAD~1").refuses("has no commit that");
    project.run("git:nowhere..HEAD").refuses("`nowhere` is no revision");
    project.run(". git:HEAD~1..HEAD").refuses("name it first");
}
