//! `--plan`, which gives a build a plan that it does not hold.

use shader_bench_record::Status;

use crate::support::{Project, WORKLOAD, kernel};

const OLD_PLAN: &str = "passes = [{ shader = 'k', threads = ['n'] }]";

/// The last commit has each thread take two elements, and the workload halves its threads to match.
fn project() -> Project {
    let project = Project::empty();
    project.write("shaders/k.wgsl", kernel("src[i]")).write("plans/old.toml", OLD_PLAN);
    project.shell("git init -q . && git add shaders && git commit -qm first");
    let pairs = "src[i]; dst[i + 128u] = src[i + 128u]";
    project.write("shaders/k.wgsl", kernel(pairs));
    project.write("w.toml", WORKLOAD.replace(r#"threads = ["n"]"#, r#"threads = ["n / 2"]"#));
    project
}

#[test]
fn an_old_revision_runs_by_a_plan_from_outside() {
    let project = project();
    let run =
        |flags| project.run(&format!("--workloads w.toml old=git:HEAD:shaders shaders {flags}"));
    assert_ne!(run("").exits(3).case().status, Status::Ok);
    for flags in ["--plan old=plans/old.toml", "--plan baseline=plans/old.toml"] {
        let outcome = run(flags).passes();
        let has_plan = outcome.case().sides().map(|side| side.plan_sha256.is_some());
        assert!(has_plan.baseline && !has_plan.candidate);
    }

    // Among a corpus's workloads, the file's name says which one it is for.
    project.shell("mkdir old && git show HEAD:shaders/k.wgsl >old/k.wgsl && cp w.toml old && cp w.toml shaders");
    project.write("plans/w.plan.toml", OLD_PLAN);
    project.run("old shaders --plan old=plans/w.plan.toml").passes();
}

#[test]
fn a_plan_that_fits_no_build_or_no_workload_is_refused() {
    let project = project();
    project.write("both/w.toml", WORKLOAD).write("both/v.toml", WORKLOAD);
    for (flags, error) in [
        ("--workloads w.toml --plan older=plans/old.toml", "no build is called `older`"),
        ("--workloads w.toml --plan plans/old.toml", "write NAME=FILE"),
        ("--workloads w.toml --plan baseline=lost.toml", "lost.toml"),
        (
            "--workloads both --plan baseline=plans/old.toml",
            "call it WORKLOAD.plan.toml, for one of: v, w",
        ),
    ] {
        project.run(&format!("git:HEAD:shaders shaders {flags}")).refuses(error);
    }
}
