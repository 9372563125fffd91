//! A corpus on the page: it counts once, and its files can be found but not read off.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use serde_json::json;
use sha2::{Digest, Sha256};
use shader_bench_collector::Settings;
use tempfile::TempDir;

use crate::support::*;

fn kernel(factor: &str) -> String {
    format!(
        "@group(0) @binding(0) var<storage, read> src: array<f32>;
        @group(0) @binding(1) var<storage, read_write> dst: array<f32>;
        @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {{
            if id.x < arrayLength(&dst) {{ dst[id.x] = src[id.x] * {factor}; }}
        }}"
    )
}

/// Two shaders are right and are copies of each other, one is wrong, and two have no output.
fn corpus() -> TempDir {
    let idle = |value| format!("@compute @workgroup_size(1) fn main() {{ var x = {value}; }}");
    let folder = TempDir::new().unwrap();
    for (name, old, new) in [
        ("secret-a", kernel("2.0"), kernel("2.0 * 1.0")),
        ("secret-b", kernel("2.0"), kernel("2.0 * 1.0")),
        ("secret-c", idle(1), idle(2)),
        ("secret-d", kernel("4.0"), kernel("5.0")),
        ("secret-e", idle(3), idle(4)),
    ] {
        for (build, text) in [("old", old), ("new", new)] {
            fs::create_dir_all(folder.path().join(build)).unwrap();
            fs::write(folder.path().join(format!("{build}/{name}.wgsl")), text).unwrap();
        }
    }
    let profile = Path::new(env!("CARGO_MANIFEST_DIR")).join("../cli/tests/support/brief.toml");
    fs::copy(profile, folder.path().join("brief.toml")).unwrap();
    folder
}

#[test]
fn shards_and_their_merge_show_one_wrong_shader_by_the_hash_of_its_file() {
    let folder = corpus();
    for index in 1..=2 {
        let arguments =
            format!("old new --profile brief.toml --shard {index}/2 --out {index}.json");
        bench_command(&folder).args(arguments.split(' ')).output().unwrap();
    }
    bench(&folder, &["merge", "1.json", "2.json", "--out", "whole.json"], 3);
    let collector = Collector::start();
    for record in ["1.json", "2.json", "whole.json"] {
        assert!(!bench(&folder, &["submit", record, "--dry-run"], 0).contains("secret"));
        bench(&folder, &["submit", record, "--to", &collector.url], 0);
    }

    let comparison = &collector.aggregates()["comparisons"][0];
    assert_eq!((&comparison["records"], &comparison["wrong_outputs"]), (&json!(1), &json!(1)));
    let counts = finding_counts(comparison);
    assert_eq!((&counts[0], &counts[1]), (&json!(["wrong", 1]), &json!(["unchecked", 2])));
    let rows = |grid: &str| comparison[grid]["rows"].as_array().unwrap().len();
    assert_eq!(rows("software") + rows("hardware"), 5);

    let page = collector.get("/").body;
    let digits = between(&page, "sha256sum {} + | grep ^", "<");
    assert!(format!("{:x}", Sha256::digest(kernel("4.0"))).starts_with(digits), "{digits}");
    let wrong = comparison["findings"][0]["named"][0]["id"].as_str().unwrap();
    assert!(wrong.starts_with(&format!("guessed-{digits}-")), "{wrong}");
}

#[test]
fn a_database_of_the_second_release_opens_whole_and_counts_its_corpus_once() {
    let folder = Arc::new(TempDir::new().unwrap());
    let released = rusqlite::Connection::open(database(&folder)).unwrap();
    released.execute_batch(include_str!("../fixtures/database-2.sql")).unwrap();
    let stored = |connection: &rusqlite::Connection| {
        let sql = "SELECT id, received_at, json FROM records JOIN submissions USING (number)";
        let mut statement = connection.prepare(sql).unwrap();
        let rows = statement.query_map([], |row| row.try_into()).unwrap();
        rows.collect::<Result<Vec<(String, i64, String)>, _>>().unwrap()
    };
    let before = stored(&released);
    let collector = Collector::open(folder, START, Settings::default());
    assert_eq!((before.len(), &before), (3, &stored(&released)));

    let comparison = &collector.aggregates()["comparisons"][0];
    let counts = ["records", "wrong_outputs", "timed"].map(|key| comparison[key].clone());
    assert_eq!(counts, [1, 1, 2]);
    assert_eq!(finding_counts(comparison), json!([["wrong", 1], ["unchecked", 3]]));
    for (_, _, submission) in &before {
        assert_eq!(collector.post(submission).json()["duplicate"], true);
    }
}
