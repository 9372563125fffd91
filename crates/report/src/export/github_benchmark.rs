//! github-action-benchmark's `customSmallerIsBetter` format.

use serde::Serialize;
use shader_bench_record::Record;

use super::{Tracked, tracked};
use crate::content::outcome::Outcome;
use crate::content::{findings, notes, runtimes, setup};
use crate::plain::one_line;

pub const UNCHECKED_SERIES: &str = "unchecked changes";

#[derive(Serialize)]
struct Entry {
    name: String,
    unit: &'static str,
    value: f64,
    range: String,
    /// Shown in the chart's tooltip.
    extra: String,
}

pub fn render(record: &Record) -> String {
    super::json(&Vec::from_iter(record.by_runtime().iter().flat_map(|own| entries(own))))
}

fn entries(record: &Record) -> Vec<Entry> {
    let notices = setup::notices(record);
    let mut entries = Vec::new();
    for (case, whole, passes) in tracked(record) {
        let mut lines = notices.clone();
        lines.push(format!("{}, by {}", Outcome::of(case).word(), case.metric));
        lines.extend(record.devices.first().map(|device| setup::adapter(&device.adapter)));
        lines.push(record.runtime.to_string());
        lines.extend(
            notes::lacks_reference(case).then(|| "checked only against the baseline".into()),
        );
        lines.extend(case.notes.iter().cloned());
        let extra = lines.iter().map(|line| one_line(line)).collect::<Vec<_>>().join("\n");
        for (suffix, tracked) in [("", Some(whole)), (" (passes)", passes)] {
            let Some(Tracked { times, relative }) = tracked else { continue };
            let name = one_line(&runtimes::series_name(record, &case.id)) + suffix;
            let relative = relative.map(|[value, low, high]| Entry {
                name: format!("{name} (relative time)"),
                unit: "% of baseline",
                value,
                range: format!("{low:.2} to {high:.2}"),
                extra: extra.clone(),
            });
            let range = format!("p10 {:.0}, p90 {:.0}", times.p10, times.p90);
            let extra = extra.clone();
            entries.push(Entry { name, unit: "ns", value: times.median, range, extra });
            entries.extend(relative);
        }
    }
    let lines: Vec<_> = findings::lines(record).iter().map(|line| one_line(line)).collect();
    if !lines.is_empty() {
        entries.push(Entry {
            name: runtimes::series_name(record, UNCHECKED_SERIES),
            unit: "changes",
            value: findings::unchecked_subjects(record).len() as f64,
            range: String::new(),
            extra: lines.join("\n"),
        });
    }
    entries
}
