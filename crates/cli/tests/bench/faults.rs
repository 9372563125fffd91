//! Signals, hangs, full disks and runs that get in each other's way.

use std::os::unix::process::CommandExt;
use std::process::Child;

use shader_bench_record::{RunStatus, Status};

use crate::support::{BENCH, BRIEF, Project, WORKLOAD, kernel, wait_until};

pub fn send(child: &Child, signal: i32) {
    // SAFETY: the process is this test's own child, and has not been reaped.
    assert_eq!(unsafe { libc::kill(child.id() as i32, signal) }, 0);
}

/// Three workloads. The reference of the second waits for a file called `go`.
fn gated() -> Project {
    let project = Project::copying();
    project
        .write("first.toml", WORKLOAD)
        .write("second.toml", format!("reference = 'sh gate.sh'\n{WORKLOAD}"));
    project.write(
        "gate.sh",
        r#"touch waiting; echo at the gate; while [ ! -e go ]; do sleep 0.05; done
           cp "$1/src.npy" "$1/expected/dst.npy""#,
    );
    project
}

/// Returns once the first case is on the disk and the second is under way.
fn start(project: &Project) -> Child {
    let child = project.comparison("").process_group(0).spawn().unwrap();
    wait_until("the first case was saved", || {
        project.path("waiting").exists()
            && project.record("out.json").is_some_and(|record| record.cases.len() == 1)
    });
    child
}

#[test]
fn a_signal_keeps_and_prints_the_finished_cases() {
    for (signal, code) in [(libc::SIGINT, 130), (libc::SIGTERM, 143)] {
        let project = gated();
        let child = start(&project);
        // SAFETY: the group is the child's own. A terminal sends Ctrl-C to all of it.
        assert_eq!(unsafe { libc::killpg(child.id() as i32, signal) }, 0);
        let outcome = project.finish(child).exits(code).says("first/256").says("nterrupted");
        assert_eq!(
            (outcome.record().status, outcome.statuses()),
            (RunStatus::Interrupted, vec![Status::Ok])
        );
        project.assert_nothing_is_left();
    }
}

fn killed() -> Project {
    let project = gated();
    let child = start(&project);
    send(&child, libc::SIGKILL);
    let outcome = project.finish(child);
    assert_eq!(
        (outcome.record().status, outcome.ids()),
        (RunStatus::Interrupted, vec!["first/256"])
    );
    project.assert_nothing_is_left();
    project.write("go", "");
    project
}

#[test]
fn a_killed_run_leaves_its_record_and_resumes_from_it() {
    let project = killed();
    let first = project.record("out.json").unwrap().cases[0].clone();
    let outcome = project.run("--resume out.json --workloads .").passes();
    assert_eq!(outcome.ids(), ["first/256", "second/256", "w/256"]);
    assert_eq!((outcome.record().status, outcome.case()), (RunStatus::Complete, &first));
}

#[test]
fn resume_refuses_other_builds_another_profile_or_another_adapter() {
    let project = killed();
    let record = project.read("out.json");
    project.run("--resume out.json --workloads . --profile quick").refuses("profile changed");
    project.run("--resume out.json --workloads . --candidate a").refuses("builds changed");
    assert_eq!(project.read("out.json"), record);
    project.replace("out.json", "\"driver_info\": \"", "\"driver_info\": \"older ");
    project.run("--resume out.json --workloads .").refuses("adapter or driver changed");
}

#[test]
fn a_kill_at_any_moment_leaves_a_record_that_parses() {
    for delay_ms in [0, 130, 500, 610, 1020] {
        let project = Project::copying();
        project.replace("w.toml", "[256]", &format!("{:?}", Vec::from_iter(1..2000)));
        let child = project.comparison("").spawn().unwrap();
        wait_until("the record appeared", || project.path("out.json").exists());
        std::thread::sleep(std::time::Duration::from_millis(delay_ms));
        send(&child, libc::SIGKILL);
        assert_eq!(project.finish(child).record().status, RunStatus::Interrupted);
        project.assert_nothing_is_left();
    }
}

#[test]
fn a_kernel_that_never_ends_times_out_and_the_others_run() {
    let endless = kernel("x").replace(
        "if i <",
        "var x = src[i % 256u]; loop { x = x * 3u + 1u; if x == i && x != i + src[0] * 0u { break; } } if i <",
    );
    let project = Project::copying();
    let workload =
        WORKLOAD.replace("\"k\"", "'stuck'").replace("threads = [\"n\"]", "groups = [65535, 4]");
    project
        .write("stuck.toml", workload)
        .write("a/stuck.wgsl", kernel("src[i]"))
        .write("b/stuck.wgsl", endless);
    let outcome = project.outcome(&mut project.comparison("--timeout 15"));
    assert_eq!(
        outcome.fails(Status::TimedOut, "candidate").statuses(),
        [Status::TimedOut, Status::Ok]
    );
    project.assert_nothing_is_left();
}

#[test]
fn a_reference_that_hangs_shows_its_output_and_is_ended() {
    let project = gated();
    let outcome =
        project.outcome(&mut project.comparison("--timeout 10")).exits(3).says("at the gate");
    assert_eq!(outcome.statuses(), [Status::Ok, Status::TimedOut, Status::Ok]);
    project.assert_nothing_is_left();
}

#[test]
fn a_reference_that_fails_shows_its_output_which_stays_out_of_the_record() {
    let project = gated();
    project.write("gate.sh", "sleep 1000 & echo no module named numpy >&2; exit 9");
    let outcome = project.compare().exits(3).says("no module named numpy").says("exit status: 9");
    assert_eq!(outcome.statuses(), [Status::Ok, Status::Failed, Status::Ok]);
    assert!(!project.read("out.json").contains("numpy"));
    project.assert_nothing_is_left();
}

#[test]
fn an_unwritable_record_is_found_before_measuring_and_a_missing_folder_is_made() {
    let project = gated();
    for out in ["/proc/record.json", "w.toml/record.json", "a"] {
        project.outcome(&mut project.comparison(&format!("--out {out}"))).refuses("cannot write");
    }
    assert!(!project.path("waiting").exists());
    project.outcome(&mut project.comparison("--filter first --out new/deep/r.json")).exits(0);
    assert_eq!(project.record("new/deep/r.json").unwrap().cases.len(), 1);
}

#[test]
fn when_the_disk_fills_the_last_record_survives_and_the_results_are_printed() {
    let project = gated();
    let child = start(&project);
    let room = project.path("out.json").metadata().unwrap().len() + 100;
    let limit = libc::rlimit { rlim_cur: room, rlim_max: room };
    // SAFETY: `limit` outlives the call, and the process is this test's own child.
    let result = unsafe {
        libc::prlimit(child.id() as i32, libc::RLIMIT_FSIZE, &limit, std::ptr::null_mut())
    };
    assert_eq!(result, 0);
    project.write("go", "");
    let outcome = project.finish(child).exits(4).says("cannot write out.json").says("w/256");
    assert_eq!(
        (outcome.record().status, outcome.ids()),
        (RunStatus::Interrupted, vec!["first/256"])
    );
    assert_eq!(project.shell("find . -name '.bench-*'"), "");
}

#[test]
fn two_runs_at_once_in_one_folder_write_two_records() {
    let project = Project::copying();
    let run = || {
        let mut command = project.program(BENCH);
        command.args([
            "--profile",
            BRIEF,
            "--workloads",
            ".",
            "--baseline",
            "a",
            "--candidate",
            "b",
        ]);
        command.spawn().unwrap()
    };
    let paths = [run(), run()].map(|child| {
        let outcome = project.finish(child).exits(0);
        outcome.stdout.trim_end().rsplit(' ').next().unwrap().to_owned()
    });
    assert_ne!(paths[0], paths[1]);
    assert!(paths.iter().all(|path| project.record(path).unwrap().status == RunStatus::Complete));
}

#[test]
fn a_second_run_is_refused_the_file_that_the_first_is_writing() {
    let project = gated();
    let child = start(&project);
    project.compare().refuses("another run is writing it");
    project.write("go", "").finish(child).passes();
}
