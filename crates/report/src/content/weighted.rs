//! What an edit does to the time of a captured program's dispatches.

use shader_bench_record::{Record, Total};

use super::outcome::Outcome;
use crate::document::Fact;
use crate::units;

pub fn totals(record: &Record) -> Vec<Fact> {
    let captured =
        record.selection.counts.values().fold(0, |all: u64, &own| all.saturating_add(own));
    let fact = |total: &Total| {
        let candidate = total.candidate_name.as_ref().map(|name| format!("{name}: "));
        let text = format!(
            "{}{} {}, from {} to {}, over {} of the {captured} captured dispatches",
            candidate.unwrap_or_default(),
            Outcome::from(total.verdict).word(),
            units::change(&total.change),
            units::time(total.time_ns.baseline),
            units::time(total.time_ns.candidate),
            total.dispatches,
        );
        Fact::new("weighted by count", text).toned(total.verdict.into())
    };
    record.totals.iter().map(fact).collect()
}
