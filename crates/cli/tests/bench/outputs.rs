//! No output takes the place of anything but an earlier one of its kind.

use std::process::Stdio;

use shader_bench_record::Record;

use crate::support::{BENCH, BRIEF, Project, WORKLOAD, kernel, wait_until};

const STATE: &str = "find . -type f -print0 | sort -z | xargs -0 sha256sum";

fn script(project: &Project, rest: &str) -> String {
    project.shell(&format!("bench --profile '{BRIEF}' --workloads w.toml a b {rest}"))
}

#[test]
fn no_input_and_no_file_of_another_kind_is_replaced_under_any_spelling() {
    let project = Project::against_numpy(WORKLOAD, &kernel("src[i]"), "save('dst', load('src'))");
    project.write("bench.toml", "").write("profile.conf", std::fs::read(BRIEF).unwrap());
    project.write("notes.json", "{}").write("index.html", "<!doctype html><title>mine</title>");
    project.shell("ln -s b/k.wgsl soft; ln b/k.wgsl hard; ln -s b c; ln -s bench.toml settings");
    let before = project.shell(STATE);
    for path in [
        "b/k.wgsl",
        "./w.toml",
        "a/../w.toml",
        "nowhere/../r.py",
        "soft",
        "hard",
        "c/k.wgsl",
        "bench.toml",
        "settings",
        "profile.conf",
        "notes.json",
        "index.html",
        "b/build.toml",
    ] {
        for flag in ["--out", "--html"] {
            let mut command = project.comparison(&format!("--profile profile.conf {flag} {path}"));
            project.outcome(&mut command).refuses(&format!("cannot write {path}"));
        }
    }
    assert_eq!(project.shell(STATE), before);
}

#[test]
fn two_outputs_never_share_a_file() {
    let project = Project::copying();
    project.shell("ln -s r.json link; ln -s . here");
    for html in ["./r.json", "link", "here/r.json", "a/../r.json", "r.json/page.html"] {
        let mut command = project.comparison(&format!("--out r.json --html {html}"));
        project.outcome(&mut command).refuses("the same file");
    }
    project.outcome(&mut project.comparison("--out - --html /dev/stdout")).refuses("the same file");
    assert!(!project.path("r.json").exists());
    project.shell("rm link here");
    project
        .outcome(&mut project.comparison("--out /dev/null --html /dev/null"))
        .exits(0)
        .says("w/256");
}

#[test]
fn each_format_replaces_its_own_kind_and_no_other() {
    let project = Project::copying();
    for _ in 0..2 {
        project.outcome(&mut project.comparison("--html html")).passes();
    }
    let formats = ["text", "markdown", "html", "csv", "trace", "bencher", "github-benchmark"];
    let report =
        |format, out| project.bench(&format!("report out.json --format {format} --out {out}"));
    formats.into_iter().for_each(|format| drop(report(format, format).exits(0)));
    project.shell("cp out.json copy.json; ln out.json hard.json");
    let before = project.shell(STATE);
    for format in formats {
        for out in formats.into_iter().chain(["copy.json", "hard.json", "./out.json", "w.toml"]) {
            report(format, out).exits(if out == format { 0 } else { 2 });
        }
    }
    assert_eq!(project.shell(STATE), before);
}

#[test]
fn merge_replaces_neither_a_shard_nor_another_file() {
    let project = Project::copying();
    project.outcome(&mut project.comparison("--shard 1/1 --out 1.json")).exits(0);
    project.shell("ln -s 1.json soft.json");
    let before = project.shell(STATE);
    for out in ["./1.json", "soft.json", "b/k.wgsl"] {
        project.bench(&format!("merge 1.json --out {out}")).refuses(out);
    }
    assert_eq!(project.shell(STATE), before);
    Record::from_json(&project.bench("merge 1.json --out -").exits(0).stdout).unwrap();
}

#[test]
fn a_record_on_standard_output_is_all_that_goes_there() {
    let project = Project::copying();
    let outcome = project.outcome(&mut project.comparison("--out -")).exits(0);
    assert_eq!(Record::from_json(&outcome.stdout).unwrap().cases.len(), 1);
    assert!(outcome.stderr.contains("1 case") && !project.path("-").exists());
    script(&project, "--out r.json > r.json");
    assert_eq!(project.record("r.json").unwrap().cases.len(), 1);
}

#[test]
fn a_stream_that_the_shell_appends_to_keeps_what_it_held() {
    let project = Project::copying();
    for rest in ["/dev/stdout >> log", "/dev/stderr 2>> log", "/dev/fd/3 3>> log"] {
        script(project.write("log", "earlier\n"), &format!("--out {rest}"));
        Record::from_json(project.read("log").strip_prefix("earlier\n").unwrap()).unwrap();
    }
}

#[test]
fn of_two_runs_on_one_new_record_the_second_is_refused() {
    let project = Project::copying();
    let mut first = project.comparison("");
    let wait =
        r#"touch ../building; while [ ! -e ../go ]; do sleep 0.05; done; cp k.wgsl "$BENCH_OUT""#;
    let first = first.args(["--build-command", wait]).spawn().unwrap();
    wait_until("the first run began", || project.path("building").exists());
    let mut second = project.comparison("--out ./a/../out.json");
    assert!(project.outcome(&mut second).refuses("another run is writing it").record.is_none());
    project.write("go", "").finish(first).passes();
    assert_eq!(project.shell("find . -name '.bench-*'"), "");
}

#[test]
fn a_failed_write_exits_4_in_every_command() {
    let project = Project::copying();
    project.outcome(&mut project.comparison("--shard 1/1 --html /dev/full")).exits(4).says("w/256");
    project.outcome(&mut project.comparison("--out /dev/full")).exits(4).says("w/256");
    for arguments in
        ["report out.json", "diff out.json out.json", "schema plan", "submit out.json --dry-run"]
    {
        let full = Stdio::from(std::fs::File::create("/dev/full").unwrap());
        project.outcome(project.program(BENCH).args(arguments.split(' ')).stdout(full)).exits(4);
    }
    let before = project.shell(STATE);
    for arguments in [
        "report out.json --out r.txt",
        "merge out.json --out all.json",
        "export kernels",
        "init a/k.wgsl",
    ] {
        let line = format!("ulimit -f 0; exec bench {arguments}");
        project.outcome(project.program("sh").args(["-c", &line])).exits(4).says("cannot write");
    }
    assert_eq!(project.shell(STATE), before);
}

#[test]
fn export_does_not_write_through_a_link() {
    let project = Project::empty();
    project.shell("mkdir out; ln -s ../elsewhere out/mix.wgsl");
    project.bench("export out").refuses("mix.wgsl exists");
    assert!(!project.path("elsewhere").exists());
}

#[test]
fn init_gives_a_workload_no_reserved_name() {
    for name in ["build", "bench", "k.plan"] {
        let project = Project::empty();
        project.write(&format!("{name}.wgsl"), kernel("src[i]"));
        project.bench(&format!("init {name}.wgsl")).exits(0).says(&format!("{name}-workload.toml"));
        assert!(!project.path(&format!("{name}.toml")).exists());
        project.run("--workloads . . .").passes();
    }
}

#[test]
fn a_guessed_runs_file_names_stay_out_of_a_submission() {
    let project = Project::empty();
    project.write("secret.wgsl", kernel("src[i]")).write("private.wgsl", kernel("src[i] + 0u"));
    for builds in ["secret.wgsl private.wgsl", "old=secret.wgsl new=private.wgsl"] {
        project.run(builds).passes();
        let sent = project.bench("submit out.json --dry-run").exits(0).stdout;
        assert!(
            sent.contains("\"guessed/") && !sent.contains("secret") && !sent.contains("private")
        );
    }
}

#[test]
fn a_path_in_build_toml_stays_out_of_the_record() {
    let project = Project::copying();
    project.write(
        "b/build.toml",
        "name = '/opt/secret/bin/cc'\nversion = '17 (built in /srv/secret/llvm)'",
    );
    project.compare().passes().says("…/cc 17 (built in …/llvm)");
    assert!(!project.read("out.json").contains("secret"));
}
