//! Records of one build, of several, of sweeps, and of cases with two clocks or none to judge.

mod support;

use std::collections::HashMap;

use serde_json::Value;
use shader_bench_record::*;
use shader_bench_report::{Format, brief, render};
use support::{alone, both_clocks, case, host_timed, record, several, sweep, untimed, words};

fn text(record: &Record) -> String {
    words(&render(record, Format::Text, false))
}

/// In the terminal, and in Markdown and HTML where no character of the phrase needs an escape.
#[track_caller]
fn assert_all_say(record: &Record, phrase: &str) {
    for format in [Format::Text, Format::Markdown, Format::Html] {
        let report = render(record, format, false).replace("&#8203;", "").replace('\\', "");
        assert!(words(&report).contains(phrase), "no `{phrase}` in:\n{report}");
    }
}

fn csv_rows(record: &Record) -> Vec<HashMap<String, String>> {
    let text = render(record, Format::Csv, false);
    csv::Reader::from_reader(text.as_bytes()).deserialize().map(Result::unwrap).collect()
}

fn bencher(record: &Record) -> Value {
    serde_json::from_str(&render(record, Format::Bencher, false)).unwrap()
}

#[test]
fn several_builds_read_as_they_did() {
    let record = several(&[("x/1", &[-0.2, 0.1, f64::NAN]), ("y/1", &[0.0, 0.1, -0.9])]);
    insta::assert_snapshot!(render(&record, Format::Text, false));
}

#[test]
fn a_build_that_is_wrong_anywhere_has_no_place_overall_however_fast() {
    let record = several(&[("x/1", &[-0.2, 0.1, f64::NAN]), ("y/1", &[0.0, 0.1, -0.9])]);
    assert_all_say(&record, "a wins, by the geometric mean of 2 cases");
    assert_all_say(&record, "c is wrong or fails in 1 case");
    assert_all_say(&record, "2 cases, 3 candidates: 1 wrong-output, 2 slower, 2 faster, 1 same");
}

#[test]
fn equal_builds_have_no_winner_and_the_baseline_can_win() {
    assert!(!text(&several(&[("x/1", &[-0.2, -0.2]), ("y/1", &[-0.1, -0.1])])).contains(" wins"));
    assert_all_say(&several(&[("x/1", &[0.2, 0.1])]), "before wins");
}

#[test]
fn exports_name_each_build() {
    let record = several(&[("x/1", &[0.1, -0.2])]);
    let columns = ["id", "case", "baseline_name", "candidate_name", "place_among_builds"];
    let rows = csv_rows(&record).into_iter().map(|row| columns.map(|name| &*row[name]).join(" "));
    assert!(rows.eq(["x/1@a x/1 before a 3", "x/1@b x/1 before b 1"]));
    assert_eq!(bencher(&record)["x/1@b"]["relative-time"]["value"].as_f64().unwrap().round(), 80.0);
    assert!(render(&record, Format::Trace, false).contains("\"b compute\""));
}

#[test]
fn one_build_has_times_and_no_baseline() {
    let mut record = alone(vec![case("a/1", 0.5)]);
    record.cases[0].candidate.check.as_mut().unwrap().reference = Reference::Baseline;
    assert_all_say(&record, "1 case: 1 ok");
    assert_all_say(&record, "150.0 µs");
    assert_all_say(&record, "a wrong value passes");
    assert!(!text(&record).contains("baseline") && !text(&record).contains("candidate"));
    assert!(!render(&record, Format::Html, false).contains(">baseline<"));
    assert!(bencher(&record)["a/1"]["relative-time"].is_null());
}

#[test]
fn either_clock_of_a_whole_call_shows_and_trips_the_gate() {
    let gated = |case| Record { fail_if_slower: Some(0.02), ..record(vec![case]) };
    let hidden = gated(both_clocks("a/1", 0.0, 0.4));
    assert_all_say(&hidden, "1 case: 1 slower");
    assert_all_say(&hidden, "passes slower +40.0%");
    assert_all_say(&hidden, "gate tripped");
    let row = &csv_rows(&hidden)[0];
    assert_eq!([&row["verdict"], &row["gpu_verdict"], &row["gate"]], ["same", "slower", "tripped"]);
    assert_all_say(&gated(both_clocks("a/1", -0.3, 0.4)), "1 case: 1 mixed");
}

#[test]
fn a_whole_call_judged_by_its_passes_keeps_its_own_time() {
    let record = record(vec![Case { kind: Kind::Application, ..case("a/1", 0.5) }]);
    assert!(text(&record).contains("whole call, host-timed 120.0 µs 170.0 µs"));
    let measures = &bencher(&record)["a/1"];
    let micros = |name: &str| (measures[name]["value"].as_f64().unwrap() / 1e3).round();
    assert_eq!([micros("latency"), micros("gpu-latency")], [170.0, 150.0]);
}

#[test]
fn work_that_no_build_changes_gets_no_verdict_whatever_its_samples() {
    let same = |case| Case { comparison: Comparison::SameWork, ..host_timed(case) };
    let cases = vec![same(case("up/1", 0.5)), same(support::noisy_case("down/1", 0.0, 0.4, 1))];
    let record = Record { fail_if_slower: Some(0.02), ..record(cases) };
    assert_all_say(&record, "2 cases: 2 same work");
    for word in ["slower", "unclear", "noisy", "tripped", "undecided"] {
        assert!(!text(&record).contains(word), "{word}");
    }
    assert_eq!(csv_rows(&record)[0]["verdict"], "");
}

#[test]
fn a_sweep_ends_with_its_winner_or_with_its_ties() {
    let mut record = sweep(&[0.5, 0.1, 0.0, 0.2, 0.9]);
    record.cases.push(untimed("mm/1/TILE=3", Status::Skipped, "3 does not divide 64"));
    insta::assert_snapshot!(brief(&record, false));
    assert_all_say(&record, "TILE=16 wins");
    let tied = sweep(&[0.0, 0.0, 0.2]);
    assert_all_say(&tied, "These cannot be told from it: TILE=");
    assert!(!text(&tied).contains(" wins"));
}

#[test]
fn a_run_folds_what_is_the_same_and_names_what_is_faster() {
    let mut cases: Vec<_> = (0..5).map(|n| case(&format!("still-{n}/1"), 0.0)).collect();
    cases.iter_mut().for_each(|case| case.candidate.artifacts.clear());
    cases.push(case("quick/1", -0.3));
    let record = record(cases);
    let short = words(&brief(&record, false));
    assert!(!short.contains("still-") && short.contains("leave out 5 cases"), "{short}");
    assert!(short.contains("Summary faster quick/1: -30.0%"), "{short}");
    assert!(text(&record).contains("still-4/1"));
}
