//! `--watch`.

use std::fs::File;
use std::process::{Child, Command};

use crate::sources::glsl;
use crate::support::{Project, kernel, wait_until};

/// Its output goes to a file in the folder that it watches.
struct Watching<'a> {
    project: &'a Project,
    child: Child,
    runs: usize,
}

impl<'a> Watching<'a> {
    fn start(project: &'a Project, arguments: &[&str]) -> Self {
        let mut command = project.comparison("--watch --out b/out.json --html b/page.html");
        command.args(arguments);
        Self::run(project, command)
    }

    fn run(project: &'a Project, mut command: Command) -> Self {
        let log = File::create(project.path("b/log.txt")).unwrap();
        command.stdout(log.try_clone().unwrap()).stderr(log);
        Self { project, child: command.spawn().unwrap(), runs: 0 }
    }

    /// Waits for the watcher to fall idle, and returns what it printed since the last time.
    #[track_caller]
    fn next(&mut self) -> String {
        let parts = || -> Vec<_> {
            self.project
                .read("b/log.txt")
                .split("Watching for changes")
                .map(str::to_owned)
                .collect()
        };
        wait_until("a run ended", || parts().len() > self.runs + 1);
        self.runs += 1;
        parts().swap_remove(self.runs - 1)
    }
}

impl Drop for Watching<'_> {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[test]
fn each_save_runs_the_comparison_again_whatever_came_of_the_last() {
    let project = Project::copying();
    let mut watching = Watching::start(&project, &[]);
    assert!(watching.next().contains("w/256"));
    project.write("b/k.wgsl", "fn main( {");
    assert!(watching.next().contains("1 failed"));
    project.write("b/.k.swp", kernel("src[i] + 1u")).shell("mv b/.k.swp b/k.wgsl");
    assert!(watching.next().contains("1 wrong-output"));
    project.replace("w.toml", "\"bits\"", "{ file = 'data/x.npy' }");
    assert!(watching.next().contains("error: w.toml"));
    project.shell(
        "mkdir .new; python3 -c \"import numpy; numpy.save('.new/x', range(256))\"; mv .new data",
    );
    assert!(watching.next().contains("is 1, expected 0"));
    project.shell("python3 -c \"import numpy; numpy.save('data/x', range(7, 263))\"");
    assert!(watching.next().contains("is 8, expected 7"));

    crate::faults::send(&watching.child, libc::SIGINT);
    assert_eq!(watching.child.wait().unwrap().code(), Some(130));
    project.assert_nothing_is_left();
}

#[test]
fn an_include_is_followed_and_what_a_run_writes_is_not() {
    let project = Project::copying();
    for build in ["a", "b"] {
        project.write(&format!("{build}/k.wgsl"), kernel("src[i] + BIAS"));
        project.write(&format!("{build}/lib/bias.part"), "const BIAS = 0u;");
    }
    let build =
        r#"echo >> runs; cat lib/bias.part k.wgsl > whole.wgsl; cp whole.wgsl "$BENCH_OUT/k.wgsl""#;
    let mut watching = Watching::start(&project, &["--build-command", build]);
    assert!(watching.next().contains("w/256"));
    project.write("b/lib/bias.part", "const BIAS = 0u; // saved");
    assert!(watching.next().contains("b/lib/bias.part changed"));
    let runs = project.read("b/runs").len();
    project.write("b/k.wgsl~", "a backup");
    std::thread::sleep(std::time::Duration::from_secs(1));
    assert_eq!(project.read("b/runs").len(), runs);
    project.write("b/lib/bias.part", "const BIAS = 1u;");
    assert!(watching.next().contains("1 wrong-output"));
}

#[test]
fn every_file_that_the_compiler_read_is_followed_in_a_corpus() {
    let project = Project::empty();
    for build in ["a", "b"] {
        project.write(&format!("{build}/k.comp"), glsl("#include \"gain.txt\"", "src[i] * GAIN"));
        project
            .write(&format!("{build}/build.toml"), format!("compile.flags = ['-I../for-{build}']"));
        project.write(&format!("for-{build}/gain.txt"), "#define GAIN 3u");
    }
    let mut watching = Watching::run(&project, project.command("a b --watch"));
    assert!(!watching.next().contains("wrong-output"));
    project.write("for-b/gain.txt", "#define GAIN 4u");
    assert!(watching.next().contains("1 wrong-output"));
}
