//! Each build runs the file that is meant, wherever it lies, or the run says why not.

use std::os::unix::process::CommandExt;

use shader_bench_record::Status;

use crate::support::{Outcome, Project, WORKLOAD, kernel};

const GIT: &str = "git() { command git -c protocol.file.allow=always \"$@\"; }\n";

/// With `w.toml` and these shaders committed.
fn repository(files: &[&str]) -> Project {
    let project = Project::empty();
    project.write("w.toml", WORKLOAD).write(".gitignore", "out.json\n");
    for file in files {
        project.write(file, kernel("src[i]"));
    }
    project.shell("git init -q && git add . && git commit -qm first");
    project
}

fn against_head(project: &Project, more: &str) -> Outcome {
    project.run(&format!("--workloads w.toml --baseline git:HEAD --candidate . {more}"))
}

/// The kernel is in `lib/deep`, a submodule of a submodule, and `other.wgsl` is at the top.
fn with_submodules() -> Project {
    let project = repository(&["other.wgsl"]);
    project.write("../deep/k.wgsl", kernel("src[i]")).shell(&format!(
        "{GIT}(cd ../deep; git init -q; git add .; git commit -qm first)
         git init -q ../lib
         (cd ../lib; git submodule -q add \"$PWD/../deep\" deep; git commit -qm first)
         git submodule -q add \"$PWD/../lib\" lib; git submodule -q update --init --recursive
         git commit -qm second"
    ));
    project
}

#[test]
fn nested_submodules_are_read_at_their_recorded_commits() {
    let project = with_submodules();
    assert!(!against_head(&project, "").passes().record().to_json().contains("\"dirty\": true"));
    project
        .write("lib/deep/k.wgsl", kernel("src[i] + 1u"))
        .shell("git -C lib/deep commit -qam wrong");
    against_head(&project, "").fails(Status::WrongOutput, "candidate");

    project.shell(
        "git -C lib commit -qam wrong; git commit -qam wrong; git submodule -q deinit -f lib",
    );
    let revisions = "--workloads w.toml git:HEAD~1:lib/deep git:HEAD";
    project.run(revisions).fails(Status::WrongOutput, "candidate");
    let mut command = project.command("--workloads w.toml git:HEAD~1 git:HEAD");
    command.args(["--build-command", r#"cp lib/deep/k.wgsl "$BENCH_OUT""#]);
    project.outcome(&mut command).fails(Status::WrongOutput, "candidate");
}

#[test]
fn a_submodule_that_was_never_fetched_is_an_error_only_where_it_could_hide_a_kernel() {
    let project = with_submodules();
    project.shell("rm -rf lib .git/modules; mkdir lib");
    project.write("../new/k.wgsl", kernel("src[i]"));
    for baseline in ["git:HEAD", "git:HEAD:lib/deep", "."] {
        let outcome = project.run(&format!("--workloads w.toml {baseline} ../new"));
        outcome.refuses("submodule lib").says("git submodule update");
    }
    project.replace("w.toml", "\"k\"", "'other'");
    against_head(&project, "").passes();
}

/// The workloads `other` and `w`, so that a build without `k` still has a kernel.
fn with_two_workloads() -> Project {
    let project = Project::copying();
    project.write("other.toml", WORKLOAD.replace("\"k\"", "'other'"));
    project.write("a/other.wgsl", kernel("src[i]")).write("b/other.wgsl", kernel("src[i]"));
    project
}

#[test]
fn a_folder_that_cannot_be_read_or_reached_is_an_error() {
    let project = with_two_workloads();
    project.shell("mkdir -m 0 a/closed");
    let mut command = project.command("--workloads w.toml a b");
    // SAFETY: `prctl` is a plain system call. It takes away root's right to read anything.
    unsafe {
        command.pre_exec(|| {
            libc::prctl(libc::PR_CAPBSET_DROP, 1);
            libc::prctl(libc::PR_CAPBSET_DROP, 2);
            Ok(())
        })
    };
    project.outcome(&mut command).passes();
    project.shell("chmod 700 a/closed; mv a/k.wgsl a/closed; chmod 0 a/closed");
    project.outcome(&mut command).refuses("a/closed").says("Permission denied");

    project.shell("chmod 700 a/closed; mv a/closed elsewhere; ln -s ../elsewhere a/lib");
    project.compare().passes();
    project.shell("rm -r elsewhere");
    project.run("--workloads w.toml a b").refuses("the link lib leads nowhere");
    project.shell("rm a/lib; ln -s gone.wgsl a/k.wgsl");
    project.run("--workloads w.toml a b").refuses("a/k.wgsl");
}

#[test]
fn a_renamed_shader_is_followed_through_edits_and_otherwise_reported() {
    let project = with_two_workloads();
    project.shell("mv a/k.wgsl a/before.wgsl");
    project.write("b/k.wgsl", kernel("src[i] + 1u"));
    let outcome = project.compare().exits(3).says("before.wgsl was renamed to k.wgsl");
    assert_eq!(outcome.statuses(), [Status::Ok, Status::WrongOutput]);

    project
        .write("a/before.wgsl", "@fragment fn paint() -> @location(0) vec4f { return vec4f(1); }");
    let outcome = project.compare().exits(5).says("only the baseline has before.wgsl");
    assert_eq!(outcome.statuses(), [Status::Ok, Status::New]);

    // A file that the candidate still has was copied, and not renamed.
    project.write("a/before.wgsl", kernel("src[i]")).write("b/before.wgsl", kernel("src[i]"));
    assert_eq!(project.compare().exits(5).statuses(), [Status::Ok, Status::New]);
}

#[test]
fn no_file_stands_in_for_a_deleted_shader_and_a_move_is_noted() {
    let project = with_two_workloads();
    project.shell("mkdir b/legacy; mv b/k.wgsl b/legacy");
    project.compare().passes().says("legacy/k.wgsl for k.wgsl");
    project.write("a/legacy/k.wgsl", kernel("src[i]"));
    let outcome = project.compare().exits(3).says("legacy/k.wgsl does not stand in");
    assert_eq!(outcome.statuses(), [Status::Ok, Status::Failed]);
}

#[test]
fn a_shader_of_a_longer_name_is_not_taken_for_a_shorter_one() {
    let project = Project::copying();
    project.write("other.toml", WORKLOAD.replace("\"k\"", "'x/k'"));
    project.write("a/x/k.wgsl", kernel("src[i]")).shell("mkdir b/x; mv b/k.wgsl b/x");
    assert_eq!(project.compare().exits(3).statuses(), [Status::Ok, Status::Failed]);
}

#[test]
fn a_plan_applies_to_the_workload_of_its_path_only() {
    let project = Project::copying();
    project
        .write("x/w.toml", WORKLOAD)
        .write("b/x/w.plan.toml", "[[passes]]\nshader = 'k'\ngroups = [5]");
    let planned = |outcome: Outcome| -> Vec<_> {
        outcome.passes().cases().iter().map(|case| case.candidate.plan_sha256.is_some()).collect()
    };
    assert_eq!(planned(project.compare()), [false, true]);
    let alone = "--workloads w.toml a b";
    assert_eq!(planned(project.run(alone).says("x/w.plan.toml is not taken")), [false]);
    project.shell("mv b/k.wgsl b/x");
    assert_eq!(planned(project.run(alone)), [true]);
}

#[test]
fn a_build_toml_beside_the_shaders_is_applied_or_refused() {
    let project = repository(&["shaders/k.wgsl"]);
    project.write("shaders/build.toml", "[checks]\nbounds = false");
    against_head(&project, "--only-changed").passes().says("runtime checks");
    project
        .run("--workloads w.toml git:HEAD:shaders/k.wgsl shaders/k.wgsl --only-changed")
        .passes();
    project.write("build.toml", "name = 'cc'");
    against_head(&project, "").refuses("both build.toml and shaders/build.toml");

    let project = with_two_workloads();
    project.write("b/sub/build.toml", "[checks]\nbounds = false").shell("mv b/k.wgsl b/sub");
    project.compare().refuses("b/sub/build.toml").says("other.wgsl lies outside");
}

#[test]
fn a_changed_shader_without_a_workload_is_named() {
    let project = repository(&["k.wgsl", "fx/edited.wgsl", "fx/kept.wgsl"]);
    project.write("fx/edited.wgsl", kernel("1u")).write("added.wgsl", kernel("2u"));
    let cause = "no workload runs it";
    against_head(&project, "--only-changed")
        .leaves_unchecked(&[("added.wgsl", cause), ("fx/edited.wgsl", cause)]);
}

#[test]
fn a_revisions_links_work_inside_it_and_never_lead_to_the_working_tree() {
    let project = repository(&["src/gpu/k.txt"]);
    project.shell(
        "ln -s k.txt src/gpu/k.wgsl; ln -s src/gpu shaders; git add .; git commit -qm links",
    );
    project.write("src/gpu/k.txt", kernel("src[i] + 1u"));
    for baseline in ["git:HEAD", "git:HEAD:shaders", "git:HEAD:shaders/k.wgsl"] {
        project
            .run(&format!("--workloads w.toml {baseline} shaders"))
            .fails(Status::WrongOutput, "");
    }
    project.shell(
        r#"ln -sf "$PWD/src/gpu/k.txt" src/gpu/k.wgsl; ln -sfn "$PWD/src/gpu" shaders
           git commit -qam absolute"#,
    );
    for baseline in ["git:HEAD", "git:HEAD:src", "git:HEAD:shaders", "git:HEAD:src/gpu/k.wgsl"] {
        let outcome = project.run(&format!("--workloads w.toml {baseline} . --only-changed"));
        outcome.refuses("leads out of the revision");
    }
    let mut command = project.command("--workloads w.toml git:HEAD .");
    command.args(["--build-command", r#"cp shaders/k.wgsl "$BENCH_OUT""#]);
    project.outcome(&mut command).refuses("leads out of the revision");
}

#[test]
fn line_ends_that_git_converts_are_no_change() {
    let project = repository(&["k.wgsl"]);
    project.write("w.plan.toml", "[[passes]]\nshader = 'k'\ngroups = [5]\n");
    project.shell("git add .; git commit -qm plan; git config core.autocrlf true");
    for step in ["true", "rm k.wgsl w.plan.toml; git checkout -q .; grep -q $'\\r' k.wgsl"] {
        project.shell(step);
        against_head(&project, "--only-changed").exits(0).says("No change: 1 case left out");
    }
}
