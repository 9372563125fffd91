use std::fs::{self, File};
use std::path::Path;
use std::sync::mpsc;
use std::thread;

use shader_bench_submission::{Submission, send};
use tempfile::TempDir;

use crate::process::{Process, command};
use crate::support::*;

fn output(database: &Path, arguments: &[&str]) -> String {
    let output = command(database).args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn error(database: &Path, arguments: &[&str]) -> String {
    let output = command(database).args(arguments).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn every_acknowledged_record_survives_a_kill_amid_writes() {
    let folder = TempDir::new().unwrap();
    let process = Process::start(command(&database(&folder)).args(["--hourly-limit", "1000"]));
    let (receipts, acknowledged) = mpsc::channel();
    for sender in 0..4 {
        let (receipts, url) = (receipts.clone(), process.url.clone());
        thread::spawn(move || {
            let seeds = (0..200).map(|number| number * 4 + sender);
            let sent = seeds.map(|seed| send(&submission(seed, 10, 0.0), &url, PATIENCE));
            sent.map_while(Result::ok).for_each(|receipt| receipts.send(receipt.id).unwrap());
        });
    }
    drop(receipts);
    let mut ids = Vec::from_iter(acknowledged.iter().take(40));
    drop(process);
    ids.extend(acknowledged);
    assert!(ids.len() >= 40);

    let restarted = Process::start(&mut command(&database(&folder)));
    let shown = get(&format!("{}/aggregates.json", restarted.url)).json()["records"].clone();
    assert!(shown.as_u64().unwrap() >= ids.len() as u64);
    let arguments = Vec::from_iter(["export"].into_iter().chain(ids.iter().map(String::as_str)));
    let exported = output(&database(&folder), &arguments);
    let whole = exported.lines().filter(|line| Submission::from_json(line.as_bytes()).is_ok());
    assert_eq!(whole.count(), ids.len());
}

#[test]
fn the_operator_lists_exports_and_deletes_while_the_server_runs() {
    let folder = TempDir::new().unwrap();
    let database = database(&folder);
    let process = Process::start(&mut command(&database));
    let mut sent = [submission(1, 2, 0.0), submission(2, 3, 0.0)];
    sent[0].adapter.name = "  Regretted GPU".to_owned();
    let ids =
        sent.each_ref().map(|submission| send(submission, &process.url, PATIENCE).unwrap().id);

    let list = output(&database, &["list"]);
    let second = list.lines().nth(1).unwrap();
    assert!(second.starts_with(&ids[1]) && second.ends_with("\t3\tTest GPU"), "{list}");
    let all = output(&database, &["export"]);
    let read = all.lines().map(|line| Submission::from_json(line.as_bytes()).unwrap());
    assert_eq!(Vec::from_iter(read), sent);

    output(&database, &["delete", &ids[0]]);
    let page = get(&process.url).body;
    assert!(page.contains("Test GPU") && !page.contains("Regretted"));
    assert!(!on_disk(folder.path(), b"Regretted"));
    assert!(error(&database, &["export", &ids[0]]).contains("no record has the id"));
}

#[test]
fn no_address_reaches_the_log_or_the_disk() {
    let folder = TempDir::new().unwrap();
    let process = Process::start(
        command(&database(&folder))
            .args(["--trusted-proxy", "127.0.0.1", "--hourly-limit", "3", "--max-db-mib", "1"])
            .stderr(File::create(folder.path().join("log")).unwrap()),
    );
    let (small, large) = (submission(1, 1, 0.0).to_json(), submission(2, 1000, 0.0).to_json());
    let forwarded = [("x-forwarded-for", "198.51.100.77")];
    let statuses = [&*small, "{", &large, &small]
        .map(|body| post(&process.url, &forwarded, body).unwrap().status);
    assert_eq!(statuses, [201, 400, 507, 429]);
    drop(process);

    assert!(on_disk(folder.path(), b"--max-db-mib"), "the log is among the files searched");
    for address in [&b"198.51.100"[..], b"127.0.0.1", &[198, 51, 100, 77]] {
        assert!(!on_disk(folder.path(), address));
    }
}

#[test]
fn a_file_that_is_not_a_collectors_is_named_and_left_alone() {
    let folder = TempDir::new().unwrap();
    let [text, other, absent] =
        ["notes.txt", "other.db", "absent.db"].map(|file| folder.path().join(file));
    fs::write(&text, "Something else altogether. ".repeat(20)).unwrap();
    rusqlite::Connection::open(&other).unwrap().execute_batch("CREATE TABLE mine (x)").unwrap();
    for path in [&text, &other] {
        let before = fs::read(path).unwrap();
        let message = error(path, &["--listen", "127.0.0.1:0"]);
        assert!(message.contains(&format!("{}: not a bench-collector database", path.display())));
        assert_eq!(fs::read(path).unwrap(), before);
    }
    assert!(error(&absent, &["list"]).contains("absent.db"));
    assert!(!absent.exists());
}

#[test]
fn bad_options_and_a_taken_port_are_explained() {
    let folder = TempDir::new().unwrap();
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap().to_string();
    let refusals = [
        (["--listen", &address], "cannot listen on"),
        (["--hourly-limit", "0"], "--hourly-limit"),
        (["--trusted-proxy", "nginx"], "give an address or a range"),
    ];
    for (arguments, expected) in refusals {
        assert!(error(&database(&folder), &arguments).contains(expected), "{expected}");
    }
    assert!(output(&database(&folder), &["--help"]).contains("[default: 127.0.0.1:8080]"));
}

#[cfg(unix)]
#[test]
fn only_the_owner_can_read_the_files_and_sigterm_stops_the_server_cleanly() {
    use std::os::unix::fs::PermissionsExt;

    let folder = TempDir::new().unwrap();
    let mut process = Process::start(&mut command(&database(&folder)));
    send(&submission(1, 1, 0.0), &process.url, PATIENCE).unwrap();
    let files = folder.path().read_dir().unwrap();
    let modes = files.map(|file| file.unwrap().metadata().unwrap().permissions().mode() & 0o777);
    assert_eq!(Vec::from_iter(modes), [0o600; 3]);

    let kill = format!("kill -TERM {}", process.child.id());
    std::process::Command::new("sh").args(["-c", &kill]).status().unwrap();
    assert!(process.child.wait().unwrap().success());
    assert_eq!(folder.path().read_dir().unwrap().count(), 1, "one file holds everything");
}
