use std::path::Path;
use std::process::Command;

use shader_bench_record::Record;
use tempfile::TempDir;

use crate::browser::dom;
use crate::process::{Process, command};
use crate::support::*;

#[test]
fn a_real_run_goes_to_a_real_collector_and_shows_in_chromium() {
    let folder = TempDir::new().unwrap();
    bench(&folder, &["--filter", "memory/copy", "--out", "run.json"], 0);
    let record = Record::read(&folder.path().join("run.json")).unwrap();
    let collector = Process::start(&mut command(&database(&folder)));
    let aggregates = || get(&format!("{}/aggregates.json", collector.url)).json();

    let submit = ["submit", "run.json", "--to", &collector.url];
    let dry_run = bench(&folder, &[&submit[..], &["--dry-run"]].concat(), 0);
    assert_eq!(aggregates()["records"], 0);
    assert!(bench(&folder, &submit, 0).contains("stored the record"));
    assert!(bench(&folder, &submit, 0).contains("already has this record"));
    assert_eq!(post(&collector.url, &[], &dry_run).unwrap().json()["duplicate"], true);

    let (grid, heading) = match record.software_renderer {
        true => ("software", "Software renderers"),
        false => ("hardware", "Physical GPUs"),
    };
    let comparison = &aggregates()["comparisons"][0];
    let (case, row) = (&record.cases[0], &comparison[grid]["rows"][0]);
    assert_eq!(row["cells"][0]["median_change"], case.change.unwrap().estimate);
    assert_eq!(row["cells"][0]["verdict"], case.verdict.unwrap().to_string());

    let dom = dom(&collector.url);
    let adapter = &record.devices[0].adapter.name;
    for text in ["voluntary and unverified", heading, adapter, &case.id, "1 record on 1 adapter"] {
        assert!(dom.contains(text), "{text}\n{dom}");
    }

    // The command on the page must measure the same builds on the same data: the same cell.
    let shown = dom.split_once("class=\"command\">bench ").unwrap().1.split_once('<').unwrap().0;
    let again = format!("{shown} --filter memory/copy --out again.json");
    bench(&folder, &Vec::from_iter(again.split(' ')), 0);
    bench(&folder, &["submit", "again.json", "--to", &collector.url], 0);
    assert_eq!(aggregates()["comparisons"][0][grid]["rows"][0]["cells"][0]["records"], 2);
}

#[test]
fn the_guide_works_step_by_step() {
    let guide = include_str!("../../../../docs/guides/collector.md");
    let blocks = guide.split("```sh\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    let [_install, send, _host, look_after] = Vec::from_iter(blocks)[..] else { panic!("{guide}") };
    let folder = TempDir::new().unwrap();
    let collector = Process::start(&mut command(&folder.path().join("results.db")));
    let programs = Path::new(env!("CARGO_BIN_EXE_bench-collector")).parent().unwrap();
    let run = |script: &str| {
        let path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap());
        let mut shell = Command::new("bash");
        let output =
            shell.args(["-ec", script]).env("PATH", path).current_dir(&folder).output().unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };

    let send = send.replace("http://127.0.0.1:8080", &collector.url);
    let sent = run(&send.replace("bench --out", "bench --filter memory/copy --out"));
    assert!(sent.contains("stored the record"), "{sent}");
    let list = look_after.lines().next().unwrap();
    let listed = run(list);
    let id = listed.split_whitespace().find(|word| word.len() > 8 && sent.contains(word)).unwrap();
    let exported = run(&look_after.replace("[ID...]", id).replace("ID...", id));
    assert!(exported.contains("memory/copy"), "{exported}");
    assert!(!run(list).contains(id) && folder.path().join("copy.db").is_file());
}
