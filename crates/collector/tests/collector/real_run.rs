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
