use serde_json::{Value, json};
use shader_bench_record::{Cache, Metric, Status};
use shader_bench_submission::Submission;

use crate::records::hash;
use crate::support::*;

fn collector_of(count: usize, cases: usize, edit: impl Fn(usize, &mut Submission)) -> Collector {
    let collector = Collector::start();
    for number in 0..count {
        let mut submission = submission(number as u64, cases, 0.0);
        edit(number, &mut submission);
        collector.add(&submission);
    }
    collector
}

fn each(array: &Value, key: &str) -> Value {
    array.as_array().unwrap().iter().map(|element| element[key].clone()).collect()
}

#[test]
fn a_cell_has_the_median_the_spread_and_the_counts() {
    let collector = Collector::start();
    for (seed, change) in (0..).zip([0.3, -0.1, 4.0, 0.1, 0.2]) {
        collector.add(&submission(seed, 1, change));
    }
    let others = [Status::WrongOutput, Status::WrongOutput, Status::TimedOut, Status::Unsupported];
    for (seed, status) in (10..).zip(others) {
        let mut submission = submission(seed, 1, -0.9);
        submission.cases[0].status = status;
        collector.add(&submission);
    }
    let cell = &collector.aggregates()["comparisons"][0]["hardware"]["rows"][0]["cells"][0];
    for (pointer, expected) in
        [("/median_change", 0.2), ("/spread/p10", -0.02), ("/spread/p90", 2.52)]
    {
        assert!(
            (cell.pointer(pointer).unwrap().as_f64().unwrap() - expected).abs() < 1e-3,
            "{cell}"
        );
    }
    let counts = ["records", "timed", "wrong_outputs", "failed"].map(|key| cell[key].clone());
    assert_eq!(counts, [9, 5, 2, 1]);

    let page = collector.get("/").body;
    for text in
        ["<b>+20.0%</b> slower", "−2.00% to +252.0%", "9 records, 1 failed", "2 wrong outputs"]
    {
        assert!(page.contains(text), "{text}\n{page}");
    }
}

#[test]
fn records_that_disagree_get_no_verdict() {
    let collector = Collector::start();
    collector.add(&submission(1, 1, 0.3));
    collector.add(&submission(2, 1, -0.1));
    let grid = &collector.aggregates()["comparisons"][0]["hardware"];
    assert_eq!(grid["rows"][0]["cells"][0]["verdict"], "unclear");
}

#[test]
fn each_adapter_has_a_column_and_software_renderers_stand_apart() {
    let collector = collector_of(6, 2, |number, submission| match number {
        0 => submission.software_renderer = true,
        1 => {
            (submission.adapter.name, submission.adapter.device_type) =
                ("llvmpipe".into(), "cpu".into())
        }
        2 => (submission.adapter.backend, _) = ("gl".into(), submission.cases.remove(0)),
        3 => submission.adapter.driver_info = "2.0".into(),
        _ => {}
    });
    let comparison = &collector.aggregates()["comparisons"][0];
    let hardware = &comparison["hardware"];
    assert_eq!(each(&comparison["software"]["adapters"], "name"), json!(["Test GPU", "llvmpipe"]));
    assert_eq!(each(&hardware["adapters"], "backend"), json!(["vulkan", "gl"]));
    assert_eq!(hardware["adapters"][0]["drivers"], json!(["Test driver 1.0", "Test driver 2.0"]));
    assert_eq!(each(&hardware["rows"][0]["cells"], "records"), json!([3, null]));
    assert_eq!(each(&hardware["rows"][1]["cells"], "records"), json!([3, 1]));
}

#[test]
fn only_like_is_pooled_with_like() {
    let collector = collector_of(7, 1, |number, submission| match number {
        0 => submission.builds.candidate.sha256 = hash('f'),
        1 => std::mem::swap(&mut submission.builds.baseline, &mut submission.builds.candidate),
        2 => submission.cache = Cache::Cold,
        3 => submission.cases[0].workload_sha256 = Some(hash('f')),
        4 => submission.cases[0].metric = Metric::HostNs,
        _ => {}
    });
    let comparisons = &collector.aggregates()["comparisons"];
    assert_eq!(each(comparisons, "records"), json!([4, 1, 1, 1]));
    assert_eq!(
        each(&comparisons[0]["hardware"]["rows"], "has_variants"),
        json!([true, true, true])
    );
}

#[test]
fn one_record_cannot_rename_a_build_that_others_agree_on() {
    let collector = collector_of(3, 1, |number, submission| {
        if number == 0 {
            submission.builds.candidate.builtin = None;
        }
    });
    let builds = &collector.aggregates()["comparisons"][0]["builds"];
    assert_eq!(builds["candidate"]["builtin"], "builtin:unchecked");
}

#[test]
fn built_in_suites_alone_get_a_command() {
    let command = |edit: fn(&mut Submission)| {
        collector_of(1, 1, |_, submission| edit(submission)).aggregates()["comparisons"][0]["reproduce"].clone()
    };
    assert_eq!(
        command(|_| {}),
        "bench --profile quick --baseline builtin --candidate builtin:unchecked --seed 7"
    );
    assert_eq!(
        command(|submission| (
            submission.profile,
            submission.builds.candidate.builtin,
            submission.cache
        ) = (None, None, Cache::Cold)),
        "bench --profile PROFILE --baseline builtin --candidate CANDIDATE --seed 7 --cache cold"
    );
    assert_eq!(command(|submission| submission.builtin_workloads = false), Value::Null);
}

#[test]
fn comparisons_come_ten_to_a_page() {
    let collector = collector_of(11, 1, |number, submission| {
        submission.builds.candidate.sha256 = format!("{number:064}")
    });
    assert_eq!(collector.aggregates()["comparisons"].as_array().unwrap().len(), 10);
    assert!(collector.get("/").body.contains(r#"href="?page=2" rel="next""#));
    let last = collector.get("/aggregates.json?page=2").json();
    assert_eq!(last["comparisons"][0]["builds"]["candidate"]["sha256"], hash('0'));
    for (query, status) in [("3", 404), ("18446744073709551615", 404), ("0", 400), ("x", 400)] {
        assert_eq!(collector.get(&format!("/?page={query}")).status, status, "{query}");
    }
}

#[test]
fn a_large_grid_is_shortened_keeps_wrong_outputs_and_leads_to_the_rest() {
    let collector = collector_of(25, 160, |number, submission| {
        submission.adapter.name = format!("GPU {number}");
        submission.cases[159].status = Status::WrongOutput;
    });
    let comparison = &collector.aggregates()["comparisons"][0];
    assert_eq!(comparison["wrong_outputs"], 25);
    assert_eq!(comparison["hardware"]["rows_left_out"], 10);
    assert_eq!(comparison["hardware"]["rows"][149]["id"], "memory/case-159/1024");
    assert!(collector.get("/").body.contains("This shows 24 of 25 adapters"));

    let id = comparison["id"].as_str().unwrap();
    let rest = collector.get(&format!("/aggregates.json?comparison={id}&page=2")).json();
    let grid = &rest["comparisons"][0]["hardware"];
    assert_eq!(each(&grid["adapters"], "name"), json!(["GPU 24"]));
    assert_eq!(grid["rows"].as_array().unwrap().len(), 160);
}
