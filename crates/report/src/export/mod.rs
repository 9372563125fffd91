//! One module for each format of a record, but for the HTML page.

pub mod bencher;
pub mod csv;
pub mod github_benchmark;
pub mod markdown;
pub mod text;
pub mod trace;

use shader_bench_record::{Case, Metric, Record, Series, Side, Status};

use crate::plain::acts_on_display;

pub fn json(value: &impl serde::Serialize) -> String {
    let text = serde_json::to_string_pretty(value).expect("every key is a string");
    // serde_json leaves the C1 and bidirectional controls as they are, and JSON gets printed.
    let mut safe = String::with_capacity(text.len());
    for character in text.chars().chain(['\n']) {
        match acts_on_display(character) {
            true => safe += &format!("\\u{:04x}", u32::from(character)),
            false => safe.push(character),
        }
    }
    safe
}

/// What a history keeps of one case on one clock.
struct Tracked<'a> {
    times: &'a Series,
    /// Candidate over baseline in percent, which is positive as trackers need: estimate, low, high.
    relative: Option<[f64; 3]>,
}

/// The cases that belong in a history, which a wrong kernel's do not. Each has its whole call, and
/// its passes where those are timed apart. Which clock decides can change from run to run, so it
/// has no say in what a series holds.
fn tracked(record: &Record) -> impl Iterator<Item = (&Case, Tracked<'_>, Option<Tracked<'_>>)> {
    let correct = |case: &&Case| matches!(case.status, Status::Ok | Status::New | Status::Fixed);
    record.cases.iter().filter(correct).filter_map(|case| {
        let on = |metric| {
            let percent = |change: f64| (100.0 * (1.0 + change)).clamp(0.0, f64::MAX);
            let estimate = crate::content::change(case).and(case.estimate_on(metric));
            let change = estimate.map(|estimate| record.rule(metric).change(&estimate));
            let relative =
                change.map(|change| [change.estimate, change.low, change.high].map(percent));
            Some(Tracked { times: case.times_on(metric, Side::Candidate)?, relative })
        };
        let whole = case.kind.metric().max(case.metric);
        Some((case, on(whole)?, on(Metric::GpuNs).filter(|_| whole == Metric::HostNs)))
    })
}
