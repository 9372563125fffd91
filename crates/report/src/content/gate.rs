//! What `--fail-if-slower` made of a set of intervals.

use shader_bench_record::{Case, Change, FindingKind, Gate, Record};

use super::{findings, some_of};
use crate::document::{Fact, Tone};
use crate::units;

const MOST_NAMED: usize = 10;

pub fn of_record(record: &Record) -> Vec<Fact> {
    let Some(limit) = record.fail_if_slower else { return Vec::new() };
    let accepted = findings::accepted_ids(record, FindingKind::Slower);
    let judged = record.cases.iter().filter(|case| !accepted.contains(&case.id));
    let changes = judged.filter_map(|case| Some((&*case.id, deciding(case, limit)?)));
    let mut facts = facts(&Vec::from_iter(changes), limit);
    // With an accepted case above the limit, only a warning or a failure is still true.
    facts.retain(|fact| accepted.is_empty() || matches!(fact.tone, Tone::Bad | Tone::Warning));
    facts
}

/// Of a case's changes, the one that fares worst against the limit.
pub fn deciding(case: &Case, limit: f64) -> Option<Change> {
    super::judged_changes(case).max_by_key(|change| Gate::of(change, limit) as u8)
}

pub fn facts(changes: &[(&str, Change)], limit: f64) -> Vec<Fact> {
    let ids = |wanted: Gate| {
        let matching = changes.iter().filter(|(_, change)| Gate::of(change, limit) == wanted);
        let ids: Vec<_> = matching.map(|(id, _)| id).collect();
        (!ids.is_empty()).then(|| some_of(&ids, MOST_NAMED))
    };
    let limit = units::setting(limit);
    let tripped = ids(Gate::Tripped).map(|ids| {
        Fact::new("gate tripped", format!("Shown to be more than {limit} slower: {ids}"))
            .toned(Tone::Bad)
    });
    let undecided = ids(Gate::Undecided).map(|ids| {
        let text = format!(
            "Noise leaves the limit of {limit} inside the interval, which does not trip the \
             gate: {ids}"
        );
        Fact::new("gate undecided", text).toned(Tone::Warning)
    });
    match (tripped, undecided) {
        (None, None) if changes.is_empty() => {
            vec![Fact::new("gate", format!("There is no interval to hold against {limit}."))]
        }
        (None, None) => {
            let text = format!("Every interval lies below the limit of {limit}.");
            vec![Fact::new("gate passed", text).toned(Tone::Good)]
        }
        (tripped, undecided) => tripped.into_iter().chain(undecided).collect(),
    }
}
