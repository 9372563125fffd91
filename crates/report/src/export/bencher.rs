//! Bencher Metric Format, version 0: benchmark, then measure, then a value with its bounds.

use serde_json::{Map, Value, json};
use shader_bench_record::{Record, Side};

use super::{Tracked, tracked};
use crate::content::{findings, rates, runtimes};
use crate::plain::one_line;

/// Bencher refuses a whole report that has a longer name.
const MAX_NAME_BYTES: usize = 1024;

pub fn render(record: &Record) -> String {
    let each = record.by_runtime();
    super::json(&Map::from_iter(each.iter().flat_map(|own| benchmarks(own))))
}

fn benchmarks(record: &Record) -> Map<String, Value> {
    let name = |id: &str| name(&runtimes::series_name(record, id));
    let mut benchmarks = Map::new();
    for (case, whole, passes) in tracked(record) {
        let mut measures = json!({});
        for (prefix, tracked) in [("", Some(whole)), ("gpu-", passes)] {
            let Some(Tracked { times, relative }) = tracked else { continue };
            measures[format!("{prefix}latency")] = bounded([times.median, times.p10, times.p90]);
            if let Some(relative) = relative {
                measures[format!("{prefix}relative-time")] = bounded(relative);
            }
        }
        if let Some(rate) = rates::elements_per_second(case, Side::Candidate) {
            measures["throughput"] = json!({ "value": rate });
        }
        if let Some(bytes) = case.candidate.peak_buffer_bytes {
            measures["peak-buffer-bytes"] = json!({ "value": bytes });
        }
        if let Some(change) = case.gated_work() {
            measures["relative-work"] =
                json!({ "value": (100.0 * (1.0 + change)).clamp(0.0, f64::MAX) });
        }
        benchmarks.insert(name(&case.id), measures);
    }
    for subject in findings::unchecked_subjects(record) {
        benchmarks.entry(name(&subject)).or_insert(json!({}))["unchecked"] =
            json!({ "value": 1.0 });
    }
    benchmarks
}

fn bounded([value, lower, upper]: [f64; 3]) -> Value {
    json!({ "value": value, "lower_value": lower, "upper_value": upper })
}

/// Keeps the end of a long id, where sizes and sweep points differ.
fn name(id: &str) -> String {
    let id = one_line(id);
    let mut starts = id.char_indices().map(|(start, _)| start);
    let start = starts.find(|start| id.len() - start <= MAX_NAME_BYTES);
    id[start.unwrap_or(0)..].to_owned()
}
