//! Runtimes stand side by side, and no cell mixes them.

use serde_json::{Value, json};
use shader_bench_record::{Record, Runtime, RuntimeName};
use shader_bench_submission::Submission;

use crate::records::record;
use crate::support::*;

fn on(name: RuntimeName, version: &str, change: f64) -> Record {
    let mut run = record(1, 1, 32, change);
    run.runtime = Runtime { name, version: Some(version.to_owned()) };
    run.cases[0].runtime = name;
    run
}

#[test]
fn each_runtime_of_a_run_has_a_column_beside_the_others_of_its_adapter() {
    let further =
        [on(RuntimeName::Dawn, "Dawn 1", -0.3), on(RuntimeName::Chrome, "Chromium 2", 0.0)];
    let run = on(RuntimeName::Wgpu, "wgpu 3", 0.5).with_further_runtimes(further);
    assert!(Submission::from_record(&run).unwrap_err().to_string().contains("one runtime"));
    let mut all = Submission::all_from_record(&run).unwrap();
    let mut elsewhere = submission(2, 1, 0.0);
    elsewhere.adapter.name = "Other GPU".to_owned();
    all.insert(1, elsewhere);

    let (comparison, page) = comparison_of(&all);
    let grid = &comparison["hardware"];
    let columns = grid["adapters"].as_array().unwrap().iter();
    let cells = grid["rows"][0]["cells"].as_array().unwrap();
    let shown =
        columns.zip(cells).map(|(column, cell)| json!([column["runtime"], cell["verdict"]]));
    let expected =
        json!([["wgpu", "slower"], ["dawn", "faster"], ["chrome", "same"], ["wgpu", "same"]]);
    assert_eq!(Value::from_iter(shown), expected);
    assert!(between(&page, "1 faster", "</dd>").contains("dawn, vulkan, Dawn 1"), "{page}");
    assert!(comparison["reproduce"].as_str().unwrap().ends_with(" --on wgpu,chrome,dawn"));
}

#[test]
fn two_browsers_share_no_cell() {
    let runs = ["Firefox 1", "Safari 2"].map(|version| on(RuntimeName::Browser, version, 0.1));
    let (comparison, _) = comparison_of(&runs.map(|run| Submission::from_record(&run).unwrap()));
    let columns = comparison["hardware"]["adapters"].as_array().unwrap().iter();
    let runtimes = Value::from_iter(columns.map(|column| column["runtime"].clone()));
    assert_eq!(runtimes, json!(["browser (Firefox 1)", "browser (Safari 2)"]));
}
