//! Records come from other people, so whatever parses must render.

mod support;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use shader_bench_record::{
    Applications, Case, ComparedResult, Flip, PairedPass, Pass, PassStatus, Record, Status,
};
use shader_bench_report::{Diff, DiffFormat, Format, render};
use textwrap::core::display_width;

fn extremes() -> Vec<Value> {
    let numbers = [0.0, -1.0, f64::MAX, f64::MIN, f64::MIN_POSITIVE].map(Value::from);
    let whole = [0, 255, u32::MAX.into(), u64::MAX].map(Value::from);
    let texts = ["", " ", "ok", support::HOSTILE, &"核/".repeat(80)].map(Value::from);
    numbers.into_iter().chain(whole).chain(texts).chain([json!(null), json!([])]).collect()
}

/// Every place in `value`, with only the first of a long array of numbers.
fn pointers(value: &Value, at: String, found: &mut Vec<String>) {
    match value {
        Value::Object(map) => {
            map.iter().for_each(|(key, v)| pointers(v, format!("{at}/{key}"), found))
        }
        Value::Array(items) => {
            let count = if items.first().is_some_and(Value::is_number) { 1 } else { items.len() };
            (0..count).for_each(|index| pointers(&items[index], format!("{at}/{index}"), found));
        }
        _ => {}
    }
    found.push(at);
}

/// Whether a value of the same JSON type, or null, is likely to parse in place of `old`.
fn suits(old: &Value, new: &Value) -> bool {
    old.is_null() || new.is_null() || std::mem::discriminant(old) == std::mem::discriminant(new)
}

fn edited(original: &Record, edits: &[(Index, Index)]) -> Record {
    let mut record = original.clone();
    let mut value = serde_json::to_value(original).unwrap();
    let mut places = Vec::new();
    pointers(&value, String::new(), &mut places);
    for (place, choice) in edits {
        let place = place.get(&places);
        let Some(slot) = value.pointer_mut(place) else { continue };
        let options: Vec<_> = extremes().into_iter().filter(|new| suits(slot, new)).collect();
        let old = std::mem::replace(slot, choice.get(&options).clone());
        match serde::Deserialize::deserialize(&value) {
            Ok(parsed) => record = parsed,
            Err(_) => *value.pointer_mut(place).unwrap() = old,
        }
    }
    record
}

/// Two versions of a page whose pictures differ, with a pass of each status.
fn applications() -> Case {
    let pass = |draws| {
        let label = support::HOSTILE.to_owned();
        let targets = vec![format!("{label}{draws}")];
        Some(Pass { label, targets, draws, time_ns: Some(1e3), cost: Some(1e3), ..Pass::default() })
    };
    let pairs = [(pass(1), pass(1)), (pass(1), pass(2)), (pass(1), None), (None, pass(1))];
    let mut passes = Vec::from(pairs.map(|(old, new)| PairedPass::new(old, new)));
    passes.push(PairedPass { status: PassStatus::Alone, baseline: None, candidate: pass(1) });
    let result = ComparedResult {
        name: support::HOSTILE.to_owned(),
        passed: true,
        flip: Some(Flip { mean: 0.1, ..Flip::default() }),
        ..ComparedResult::default()
    };
    let applications = Some(Applications { passes, results: vec![result] });
    Case { status: Status::WrongOutput, applications, ..support::counted("frame", 0.4, 8) }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_record_with_extreme_values_renders_in_every_format(
        edits in prop::collection::vec(any::<(Index, Index)>(), 1..150),
    ) {
        let mut original = support::varied();
        original.cases.truncate(3);
        original.cases.push(support::counted("counted/1", 0.4, 8));
        original.cases.push(applications());
        let record = edited(&original, &edits);
        let diffs = [Diff::new(&original, &record, Some(0.0)), Diff::new(&record, &record, None)];
        let reports = Format::NAMED.map(|(name, format)| (name, render(&record, format, false)));
        let diffs = diffs.iter().flat_map(|diff| {
            DiffFormat::NAMED.map(|(name, format)| (name, diff.render(format, false)))
        });
        for (name, report) in reports.into_iter().chain(diffs) {
            prop_assert!(report.ends_with('\n') && !report.contains(['\x1b', '\u{9b}', '\u{202e}']), "{name}");
            match name {
                "text" => prop_assert!(report.lines().all(|line| display_width(line) <= 100), "{report}"),
                "bencher" | "github-benchmark" => prop_assert!(!report.contains("value\": null")),
                "html" => prop_assert!(!report.contains("<img")),
                _ => {}
            }
        }
    }
}
