//! Builds from commits and from commands.

use shader_bench_record::Status;

use crate::support::{Project, WORKLOAD, kernel, wait_until};

const STATE: &str = "git status --porcelain; git stash list; git worktree list; git for-each-ref
                     find . -type f ! -name out.json -print0 | sort -z | xargs -0 sha256sum";

/// Two commits with `shaders/k.wgsl`, of which the first is wrong.
fn repository() -> Project {
    let project = Project::empty();
    project.write("w.toml", WORKLOAD).write(".gitignore", "out.json\n");
    project.write("shaders/k.wgsl", kernel("src[i] + 1u"));
    project.shell("git init -q && git add . && git commit -qm first");
    project.write("shaders/k.wgsl", kernel("src[i]")).shell("git commit -qam second");
    project
}

#[test]
fn a_revision_is_read_without_touching_the_repository() {
    let project = repository();
    project.write("shaders/k.wgsl", kernel("src[i] + 2u")).shell("git stash -q");
    project.write("shaders/k.wgsl", kernel("src[i] + 3u")).shell("git add .");
    project.write("shaders/k.wgsl", kernel("src[i] * 1u")).shell(STATE);
    let before = project.shell(STATE);

    let outcome = project.run("--workloads w.toml --baseline git:HEAD --candidate .").passes();
    let revisions = outcome.record().builds.as_ref().map(|build| build.revision.clone().unwrap());
    let head = project.shell("git rev-parse HEAD");
    assert_eq!((&*revisions.baseline.commit, revisions.baseline.dirty), (head.trim(), false));
    assert_eq!((&*revisions.candidate.commit, revisions.candidate.dirty), (head.trim(), true));
    assert_eq!(project.shell(STATE), before);
    project.assert_nothing_is_left();
}

#[test]
fn a_revisions_folder_starts_from_the_current_one() {
    let project = repository();
    let arguments =
        "--workloads w.toml --baseline git:HEAD:shaders --candidate git:HEAD~1:shaders/k.wgsl";
    project.run(arguments).fails(Status::WrongOutput, "candidate: `dst[0]`");
    let mut inside = project
        .command("--workloads ../w.toml --baseline git:HEAD --candidate . --out ../out.json");
    project.outcome(inside.current_dir(project.path("shaders"))).passes();
    project.run("--workloads w.toml --baseline git:HEAD:nowhere --candidate .").refuses("nowhere");
}

#[test]
fn an_unknown_revision_and_a_shallow_clone_say_what_to_fetch() {
    let project = repository();
    let outcome = project.run("--workloads w.toml --baseline git:origin/next --candidate .");
    outcome.refuses("git fetch origin next");
    project.shell(r#"git clone -q --depth 1 "file://$PWD" shallow"#);
    let mut command = project.command("--workloads w.toml --baseline git:HEAD~1 --candidate .");
    project.outcome(command.current_dir(project.path("shallow"))).refuses("git fetch --unshallow");
}

#[test]
fn a_build_command_runs_in_each_checkout() {
    let project = repository();
    project.write("build.sh", r#"sed "s/+ 1u//" shaders/k.wgsl > "$BENCH_OUT/k.wgsl"; echo "name = '$BENCH_SIDE'" > "$BENCH_OUT/build.toml""#);
    project.shell("git checkout -q HEAD~1 shaders && git add . && git commit -qm third");
    project.write("shaders/k.wgsl", kernel("src[i] * 1u"));
    let mut command = project.command("--workloads w.toml --baseline git:HEAD --candidate .");
    let outcome = project.outcome(command.args(["--build-command", "sh build.sh"])).passes();
    let names =
        outcome.record().builds.as_ref().map(|build| build.compiler.clone().unwrap().name.unwrap());
    assert_eq!((&*names.baseline, &*names.candidate), ("baseline", "candidate"));
    assert!(!outcome.record().to_json().contains("build.sh"));
}

#[test]
fn a_build_command_that_fails_or_hangs_shows_its_output_and_is_ended() {
    let project = repository();
    for (line, ending) in [("exit 7", "exit status: 7"), ("sleep 1000", "did not end within 3 s")] {
        let mut command = project
            .command("--workloads w.toml --baseline git:HEAD --candidate . --build-timeout 3");
        command.args(["--build-command", &format!("echo no such target >&2; sleep 1000 & {line}")]);
        project.outcome(&mut command).refuses("no such target").says(ending);
        project.assert_nothing_is_left();
    }
}

#[test]
fn a_run_that_is_killed_during_a_build_leaves_nothing_behind() {
    for signal in [libc::SIGINT, libc::SIGKILL] {
        let project = repository();
        let (before, mark) = (project.shell(STATE), project.path("../building"));
        let mut command = project.command("--workloads w.toml --baseline git:HEAD --candidate .");
        command.args(["--build-command", r#"touch "$MARK"; sleep 1000"#]).env("MARK", &mark);
        let child = command.spawn().unwrap();
        wait_until("the build began", || mark.exists());
        crate::faults::send(&child, signal);
        assert_eq!(project.finish(child).code, (signal == libc::SIGINT).then_some(130));
        project.assert_nothing_is_left();
        assert_eq!(project.shell(STATE), before);
    }
}

#[test]
fn a_git_that_hangs_is_ended_and_named() {
    let project = Project::copying();
    project.write("bin/git", "#!/bin/sh\nexec /bin/sleep 1000").shell("chmod +x bin/git");
    for builds in ["a b", "git:HEAD:a b", "git:HEAD~1..HEAD"] {
        let mut command =
            project.command(&format!("--workloads w.toml --build-timeout 0.2 {builds}"));
        project
            .outcome(command.env("PATH", project.path("bin")))
            .refuses("git did not end within 0.2 s");
    }
    project.assert_nothing_is_left();
}
