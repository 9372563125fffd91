//! A build has no say in its own check.

use shader_bench_record::Status;

use crate::support::{Project, shader};

const STRICT: &str = "sizes = [256]
buffers.x = { length = 'n', fill = { random = [-1, 1] } }
buffers.y = { length = 'n', output = true }
passes = [{ shader = 'k', threads = ['n'] }]
";

fn loose() -> String {
    STRICT.replace("output = true", "output = true, tolerance = { rel = 0.2 }")
}

fn scaling(value: &str) -> String {
    shader(
        "@group(0) @binding(0) var<storage, read> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> y: array<f32>;",
        &format!("if i < arrayLength(&y) {{ y[i] = {value}; }}"),
    )
}

#[test]
fn in_a_corpus_a_workload_that_the_candidate_brings_or_loosens_excuses_nothing() {
    let project = Project::empty();
    project.write("a/k.wgsl", scaling("x[i] * 2.0")).write("b/k.wgsl", scaling("x[i] * 2.2"));
    project.write("b/k.toml", loose());
    assert_eq!(project.run("a b").exits(3).statuses(), [Status::Ok, Status::WrongOutput]);

    project.write("a/k.toml", STRICT);
    assert_eq!(project.run("a b").exits(3).statuses(), [Status::WrongOutput]);
    let named = project.run("a b --workloads b/k.toml").exits(3);
    assert_eq!(named.ids(), ["k/256", "k:baseline/256"]);

    // Renaming the shader does not shake off its workload.
    project.shell("mv b/k.wgsl b/k2.wgsl");
    assert_eq!(project.run("a b").exits(3).ids(), ["k/256"]);
}

#[test]
fn the_commit_of_a_named_workload_runs_too_where_it_differs() {
    let project = Project::empty();
    project.write("k.wgsl", scaling("x[i] * 2.0")).write("workloads/k.toml", STRICT);
    project.shell("git init -q && git add . && git commit -qm first");
    let comparison = "--workloads workloads git:HEAD .";

    // A change of the workload alone lands by itself.
    project.write("workloads/k.toml", loose());
    assert_eq!(project.run(comparison).passes().ids(), ["k/256"]);
    project.write("k.wgsl", scaling("x[i] + x[i]"));
    assert_eq!(project.run(comparison).passes().ids(), ["k/256", "k:baseline/256"]);
    project.write("k.wgsl", scaling("x[i] * 2.2"));
    assert_eq!(project.run(comparison).exits(3).statuses(), [Status::Ok, Status::WrongOutput]);

    // Other inputs may be meant, so a person must look.
    project.write("workloads/k.toml", STRICT.replace("[-1, 1]", "[0, 1]"));
    project.write("k.wgsl", scaling("abs(x[i]) * 2.0"));
    project
        .run(comparison)
        .leaves_unchecked(&[("k:baseline/256", "only as its workload was edited")]);
}

#[test]
fn a_failure_of_git_is_not_taken_to_mean_that_the_workload_is_unchanged() {
    let project = Project::empty();
    project.write("s/k.wgsl", scaling("x[i] * 2.0")).write("workloads/k.toml", STRICT);
    project.shell("git init -q && git add . && git commit -qm first");
    project.write("s/k.wgsl", scaling("x[i] * 2.2")).write("workloads/k.toml", loose());
    // Only the working tree's index is damaged, so the revision itself can still be read.
    project.write(".git/index", "damaged");
    project.run("--workloads workloads git:HEAD:s s").refuses("index");
}
