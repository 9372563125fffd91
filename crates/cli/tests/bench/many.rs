//! Any number of builds, from the command line to every command that reads their record.

use serde_json::Value;
use shader_bench_record::{Record, RunStatus, Status};
use shader_bench_submission::Submission;

use crate::support::{Project, kernel};

/// Two cases, and the right builds `a`, `b` and `c`.
fn three() -> Project {
    let project = Project::copying();
    project.replace("w.toml", "[256]", "[128, 256]").write("c/k.wgsl", kernel("src[i] * 1u"));
    project
}

fn names(record: &Record) -> Vec<&str> {
    record.all_builds().iter().map(|build| &*build.name).collect()
}

#[test]
fn builds_are_named_as_arguments_as_options_or_in_bench_toml() {
    let project = three();
    let list = |builds: &str| {
        project.bench(&format!("list --workloads w.toml --filter 128 {builds}")).exits(0).stdout
    };
    for builds in [
        "a b c",
        "--baseline a --candidate b --candidate c",
        "--baseline a b c",
        "a b --candidate c",
    ] {
        assert_eq!(list(builds), "w/128@b\nw/128@c\n");
    }
    assert_eq!(list("a fast=b a"), "w/128@fast\nw/128@a#2\n");
    project.write("bench.toml", "baseline = 'a'\ncandidate = ['c', 'b']");
    assert_eq!(list(""), "w/128@c\nw/128@b\n");
    assert_eq!(list("--candidate b"), "w/128\n");
    project.bench("reprot out.json").refuses("the nearest valid name is `report`");
    project.bench("a x=b x=c").refuses("two builds are called `x`");
}

#[test]
fn a_wrong_candidate_costs_the_others_nothing() {
    let project = three();
    project
        .write("b/k.wgsl", kernel("src[i] + 1u"))
        .shell("git init -q; git add .; git commit -qm first");
    let outcome = project.run("--workloads w.toml --filter 128 git:HEAD:a b c/k.wgsl").exits(3);
    assert_eq!(names(outcome.record()), ["git:HEAD:a", "b", "c/k.wgsl"]);
    assert_eq!(outcome.statuses(), [Status::WrongOutput, Status::Ok]);
    assert!(outcome.cases()[1].verdict.is_some());
}

#[test]
fn one_source_is_built_under_each_set_of_flags() {
    let project = three();
    project.write("k.in", kernel("src[i] FLAGS"));
    let build =
        r#"sed "s/FLAGS/$BENCH_FLAGS/" k.in > "$BENCH_OUT/k.wgsl"; echo "$BENCH_NAME" >> built"#;
    let run = |more: &str| {
        let mut command = project.command(&format!("--workloads w.toml --filter 128 {more}"));
        command.args(["--flags", "plain=", "--flags", "zero=+ 0u", "--flags", "one=+ 1u"]);
        project.outcome(command.args(["--build-command", build])).exits(3)
    };
    let outcome = run("");
    assert_eq!(names(outcome.record()), ["plain", "zero", "one"]);
    assert_eq!(project.read("built"), "plain\nzero\none\n");
    assert_eq!(outcome.statuses(), [Status::Ok, Status::WrongOutput]);
    assert_eq!(run("--resume out.json").cases(), outcome.cases());
    project.run("--workloads w.toml --flags x=-O a b").refuses("--flags reach no compiler");
}

#[test]
fn one_build_alone_is_measured_resumed_diffed_and_submitted_but_passes_no_gate() {
    let project = three();
    project.write("bench.toml", "baseline = 'b'\ncandidate = 'c'\nfail-if-slower = 2");
    let outcome = project.run("--workloads w.toml a").passes();
    assert!(outcome.case().verdict.is_none() && outcome.case().candidate.gpu_ns.is_some());
    assert_eq!(
        project.run("--workloads w.toml --resume out.json").passes().cases(),
        outcome.cases()
    );
    project.bench("diff out.json out.json").exits(0).says("one build alone");
    project.bench("diff out.json out.json --fail-if-slower 2").exits(2);
    let sent = project.bench("submit out.json --dry-run").exits(0).stdout;
    assert_eq!(Submission::from_json(sent.as_bytes()).unwrap().cases.len(), 2);
    project
        .run("--workloads w.toml a --fail-if-slower 2")
        .refuses("needs a baseline and a candidate");
}

#[test]
fn a_record_of_several_candidates_resumes_and_merges() {
    let project = three();
    let mut record = project.run("--workloads w.toml old=a b new=c").passes().record.unwrap();
    record.cases.truncate(2);
    record.status = RunStatus::Interrupted;
    project.write("out.json", record.to_json());
    let resumed = project.run("--workloads w.toml --resume out.json").passes();
    assert_eq!(resumed.ids(), ["w/128@b", "w/128@new", "w/256@b", "w/256@new"]);
    assert_eq!(resumed.cases()[..2], record.cases);

    let shard = |rest: &str| project.run(&format!("--workloads w.toml old=a b {rest}")).exits(0);
    shard("new=c --shard 1/2 --out 1.json");
    shard("new=c --shard 2/2 --out 2.json");
    assert_eq!(project.bench("merge 2.json 1.json --out out.json").passes().ids(), resumed.ids());
    shard("new=a --shard 2/2 --out 2.json");
    project.bench("merge 2.json 1.json --out out.json").refuses("their builds");
}

#[test]
fn diff_follows_each_candidate_by_its_name() {
    let project = three();
    project.run("--workloads w.toml --filter 128 a b c --out old.json").exits(0);
    project.run("--workloads w.toml --filter 128 a c --out two.json").exits(0);
    let mut record = project.run("--workloads w.toml --filter 128 a c b").passes().record.unwrap();
    record.cases[1].status = Status::WrongOutput;
    project.write("out.json", record.to_json());
    let diff = |records: &str, code| -> Value {
        let outcome = project.bench(&format!("diff {records} --format json --fail-if-slower 1e12"));
        serde_json::from_str(&outcome.exits(code).stdout).unwrap()
    };
    let found = diff("old.json out.json", 3);
    assert_eq!(found["newly_wrong"][0]["id"], "w/128@b");
    let old = project.record("old.json").unwrap();
    assert_eq!(found["cases"][0]["id"], "w/128@c");
    assert_eq!(found["cases"][0]["old_change"]["estimate"], old.cases[1].change.unwrap().estimate);
    assert_eq!(diff("old.json two.json", 5)["gone"][0], "w/128@b");
    assert_eq!(diff("two.json old.json", 0)["cases"].as_array().unwrap().len(), 2);
}

#[test]
fn each_candidate_is_submitted_as_its_own_pair_without_its_name() {
    let project = three();
    let outcome = project.run("--workloads w.toml a secret=b private=c").passes();
    let sent = project.bench("submit out.json --dry-run").exits(0).stdout;
    assert!(!sent.contains("secret") && !sent.contains("private"), "{sent}");
    let sent: Vec<Submission> = serde_json::from_str(&sent).unwrap();
    assert_eq!(sent.len(), 2);
    for (index, submission) in sent.iter().enumerate() {
        assert_eq!(
            submission.builds.candidate.sha256,
            outcome.record().all_builds()[index + 1].sha256
        );
        let found =
            submission.cases[0].analyse(&submission.judging).map(|analysed| analysed.change);
        assert_eq!((&*submission.cases[0].id, found), ("w/128", outcome.cases()[index].change));
    }
}
