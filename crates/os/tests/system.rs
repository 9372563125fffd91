//! What both halves promise. `scripts/ports/wine.sh` runs these for Windows.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use shader_bench_os::{self as os, FileId, Guard, ProcessTree};

/// It has no `%NAME%`, since Wine's `cmd.exe` expands a variable's value once more.
const AWKWARD: &str = "a b&c 5% $PATH é";

/// This program again, playing a part in [`play`].
fn actor(part: &str, folder: &Path) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["play", "--exact", "--ignored", "--nocapture"]);
    command.env("PART", part).env("FOLDER", folder).stdin(Stdio::null());
    command
}

#[test]
#[ignore = "the other tests start it"]
fn play() {
    let (Ok(part), Ok(folder)) = (std::env::var("PART"), std::env::var("FOLDER")) else { return };
    let folder = Path::new(&folder);
    let _held: Box<dyn std::any::Any> = match &*part {
        "owner" => Box::new((
            Guard::of_file(&folder.join("file")).unwrap(),
            Guard::of_folder(&folder.join(AWKWARD)).unwrap(),
            ProcessTree::spawn(&mut actor("parent", folder)).unwrap(),
        )),
        "parent" => Box::new(actor("child", folder).spawn()),
        _ => {
            println!("\nready");
            Box::new(())
        }
    };
    std::thread::sleep(Duration::from_secs(120));
    println!("survived");
}

/// Waits for the last actor to start. All hold the pipe, so it ends when they all have.
fn when_ready(child: &mut Child) -> impl FnOnce() -> String + use<> {
    let mut pipe = BufReader::new(child.stdout.take().unwrap());
    assert!(pipe.by_ref().lines().any(|line| line.unwrap() == "ready"));
    move || std::io::read_to_string(pipe).unwrap()
}

#[test]
fn a_dropped_tree_takes_its_grandchildren_along() {
    let mut command = actor("parent", Path::new("."));
    let (mut child, tree) = ProcessTree::spawn(command.stdout(Stdio::piped())).unwrap();
    let rest = when_ready(&mut child);
    drop(tree);
    assert!(!rest().contains("survived"));
    child.wait().unwrap();
}

#[test]
fn a_killed_process_leaves_no_process_file_or_folder() {
    let top = tempfile::tempdir().unwrap();
    fs::create_dir_all(top.path().join(AWKWARD).join("inner")).unwrap();
    for file in ["file", "a", &format!("{AWKWARD}/inner/file")] {
        fs::write(top.path().join(file), "").unwrap();
    }
    let mut owner = actor("owner", top.path()).stdout(Stdio::piped()).spawn().unwrap();
    let rest = when_ready(&mut owner);
    assert!(top.path().join(AWKWARD).join("inner/file").exists());
    owner.kill().unwrap();
    owner.wait().unwrap();
    assert!(!rest().contains("survived"));
    let start = Instant::now();
    while top.path().join("file").exists() || top.path().join(AWKWARD).exists() {
        assert!(start.elapsed() < Duration::from_secs(60), "they are still there");
        std::thread::sleep(Duration::from_millis(10));
    }
    assert!(top.path().join("a").exists());
}

#[test]
fn a_shell_runs_every_line_and_gives_the_last_ones_status() {
    let lines = "echo one\n\necho two\nexit 7\n";
    let output = os::shell(lines, &[]).output().unwrap();
    assert_eq!(Vec::from_iter(str::from_utf8(&output.stdout).unwrap().lines()), ["one", "two"]);
    assert_eq!(output.status.code(), Some(7));
}

#[test]
fn a_path_reaches_a_command_as_one_word() {
    let top = tempfile::tempdir().unwrap();
    assert!(os::shell_on("mkdir\n", &top.path().join(AWKWARD)).status().unwrap().success());
    let names = fs::read_dir(&top).unwrap().map(|entry| entry.unwrap().file_name());
    assert_eq!(Vec::from_iter(names), [AWKWARD]);
}

#[test]
fn a_file_is_known_by_any_name_or_handle() {
    let top = tempfile::tempdir().unwrap();
    let [first, link, other] = ["first", "link", "other"].map(|name| top.path().join(name));
    let file = File::create(&first).unwrap();
    fs::hard_link(&first, &link).unwrap();
    assert_eq!(FileId::at(&other), None);
    File::create(&other).unwrap();
    assert_eq!(FileId::at(&link).unwrap(), FileId::behind(&file).unwrap());
    assert_ne!(FileId::at(&other).unwrap(), FileId::behind(&file).unwrap());
}

#[test]
fn nowhere_is_a_stream_and_a_sink_and_a_file_is_neither() {
    let file = tempfile::NamedTempFile::new().unwrap();
    assert!(os::is_stream(os::NOWHERE.as_ref()) && os::is_sink(os::NOWHERE.as_ref()));
    assert!(!os::is_stream(file.path()) && !os::is_sink(file.path()));
}

/// Runs in a process of its own, where no other test reads the environment.
#[test]
fn a_digit_variable_is_set_only_for_a_while() {
    const NAME: &str = "SHADER_BENCH_DIGIT";
    const IS_ALONE: &str = "SHADER_BENCH_IS_ALONE";
    if std::env::var_os(IS_ALONE).is_none() {
        let mut alone = std::process::Command::new(std::env::current_exe().unwrap());
        alone.args(["--exact", "a_digit_variable_is_set_only_for_a_while", "--test-threads=1"]);
        let output = alone.env(IS_ALONE, "1").output().unwrap();
        assert!(String::from_utf8_lossy(&output.stdout).contains("1 passed"), "{output:?}");
        return;
    }
    // SAFETY: this is the only test of the process, and the harness only waits for it.
    let [variable, taken] =
        [NAME, IS_ALONE].map(|name| unsafe { shader_bench_os::DigitVariable::reserve(name) });
    assert!(taken.is_none());
    let value = || std::env::var(NAME).unwrap_or_default();
    assert_eq!(variable.unwrap().while_set_to(b'0', value), "0");
    assert_eq!(value(), "");
}
