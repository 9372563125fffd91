//! The estimated work, its gate, and the lines that no input reached.

use shader_bench_record::{Case, FindingKind, Gate, Record, Side, Unreached, Work};

use super::outcome::Outcome;
use super::{builds, distinct, findings, grouped, some_of, why};
use crate::document::{Fact, Tone};
use crate::units;

/// A smaller change of estimated work is named only if it trips the gate.
pub const NOTABLE: f64 = 0.05;
const MOST_NAMED: usize = 10;

/// Whether the estimated work comes before the times, which then say nothing of a GPU.
pub fn leads(record: &Record) -> bool {
    record.software_renderer && record.cases.iter().any(|case| case.gated_work().is_some())
}

/// Whether the summary speaks of estimated work.
pub fn is_asked_for(record: &Record) -> bool {
    record.software_renderer || record.fail_if_more_work.is_some()
}

/// A case's change of estimated work, where the report speaks of that and it is worth a line.
pub fn notable(record: &Record, case: &Case) -> Option<f64> {
    let trips =
        record.fail_if_more_work.and_then(|limit| case.work_gate(limit)) == Some(Gate::Tripped);
    let has_a_sign = case.work_range.is_none_or(|[low, high]| low > 0.0 || high < 0.0);
    case.gated_work()
        .filter(|&change| is_asked_for(record) && (change.abs() > NOTABLE && has_a_sign || trips))
}

/// A word, its tone, and the cases that it stands for, each with its change.
type Changed<'a> = (&'static str, Tone, Vec<(&'a Case, f64)>);

/// The cases with more work and those with less, largest change first.
fn changed(record: &Record) -> [Changed<'_>; 2] {
    let mut all: Vec<_> =
        record.cases.iter().filter_map(|case| Some((case, notable(record, case)?))).collect();
    all.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
    let (more, less) = all.into_iter().partition(|(_, change)| *change > 0.0);
    [("more work", Tone::Bad, more), ("less work", Tone::Good, less)]
}

/// Such as `1 more work, 3 about the same work`.
pub fn tally(record: &Record) -> String {
    let [more, less] = changed(record).map(|(word, _, cases)| (cases.len(), word));
    let others = record.cases.iter().filter(|case| notable(record, case).is_none());
    let (doubtful, alike): (Vec<_>, Vec<_>) =
        others.filter_map(Case::gated_work).partition(|change| change.abs() > NOTABLE);
    let all =
        [more, less, (alike.len(), "about as much work"), (doubtful.len(), "more or less work")];
    let parts =
        all.iter().filter(|(count, _)| *count > 0).map(|(count, word)| format!("{count} {word}"));
    parts.collect::<Vec<_>>().join(", ")
}

pub fn facts(record: &Record, most: usize) -> Vec<Fact> {
    let mut facts = Vec::new();
    for (word, tone, cases) in changed(record) {
        let line = |&(case, change): &(&Case, f64)| {
            let why = why::of_work(case).map(|why| format!("\n{why}")).unwrap_or_default();
            format!("{}: {} estimated{why}", some_of(&[&case.id], 1), units::percent(change))
        };
        let rest = cases.len().saturating_sub(most);
        let lines = cases.iter().take(most).map(line);
        let lines = lines.chain((rest > 0).then(|| format!("and {rest} more")));
        facts.extend(lines.map(|text| Fact::new(word, text).toned(tone)));
    }
    facts
}

/// What `--fail-if-more-work` made of the run.
pub fn gate(record: &Record) -> Vec<Fact> {
    let Some(limit) = record.fail_if_more_work else { return Vec::new() };
    let ids = |test: &dyn Fn(&Case) -> bool| {
        let ids: Vec<_> =
            record.cases.iter().filter(|case| test(case)).map(|case| &case.id).collect();
        (!ids.is_empty()).then(|| some_of(&ids, MOST_NAMED))
    };
    let shown = units::setting(limit);
    let accepted = findings::accepted_ids(record, FindingKind::MoreWork);
    let is_over = |case: &Case| case.work_gate(limit) == Some(Gate::Tripped);
    let tripped = ids(&|case| is_over(case) && !accepted.contains(&case.id)).map(|ids| {
        let text = format!("The estimated work rose by more than {shown}: {ids}");
        Fact::new("work gate tripped", text).toned(Tone::Bad)
    });
    // The findings say more than "passed" would.
    if tripped.is_some() || !accepted.is_empty() || record.has_unchecked_change() {
        return Vec::from_iter(tripped);
    }
    vec![match record.cases.iter().any(|case| case.gated_work().is_some()) {
        true => {
            let text = format!("No case's estimated work rose by more than {shown}.");
            Fact::new("work gate passed", text).toned(Tone::Good)
        }
        false => Fact::new("work gate", format!("There is no estimate to hold against {shown}.")),
    }]
}

/// What a reader must know of a case's counts.
pub fn caveats(case: &Case) -> Vec<String> {
    let any =
        |test: fn(&Work) -> bool| case.sides().iter().any(|(_, side)| side.work.iter().any(test));
    let varies = any(|work| work.depends_on_order).then(|| {
        "The work depends on the order of threads, so a GPU's counts vary from call to call".into()
    });
    Vec::from_iter(varies)
}

/// A run of lines that no case with the same shaders reached.
struct Missed {
    place: String,
    is_sampled: bool,
}

fn missed(record: &Record) -> Vec<Missed> {
    let cases = record.cases.iter().filter(|case| !matches!(Outcome::of(case), Outcome::Fault(_)));
    let runs = cases.flat_map(|case| {
        Side::BOTH.into_iter().filter_map(move |side| {
            let measured = case.sides()[side];
            let key = (&case.candidate_name, side, measured.identities());
            Some((key, (case, measured.work.as_ref()?)))
        })
    });
    let mut missed = Vec::new();
    for ((_, side, _), runs) in grouped(runs) {
        let everywhere = runs.iter().map(|(_, work)| work.unreached.clone()).reduce(in_both);
        let name = &builds::names(record, runs[0].0)[side];
        let has_findings = !runs[0].0.sides()[side].changed_lines.is_empty();
        let is_listed = |lines: &Unreached| match lines.is_changed {
            true => !has_findings,
            false => side == Side::Candidate && !record.selection.builtin_workloads,
        };
        missed.extend(everywhere.into_iter().flatten().filter(is_listed).map(|range| {
            let last =
                if range.last > range.first { format!("–{}", range.last) } else { String::new() };
            let whose = if record.is_alone() { String::new() } else { format!(" of {name}") };
            let whose = whose.replace(&format!(" of {side}"), &format!(" of the {side}"));
            Missed {
                place: format!("{}:{}{last}{whose}", range.file, range.first),
                is_sampled: runs.iter().any(|(_, work)| work.is_sampled),
            }
        }));
    }
    missed
}

fn in_both(ours: Vec<Unreached>, theirs: Vec<Unreached>) -> Vec<Unreached> {
    let overlaps = ours.iter().flat_map(|own| {
        theirs.iter().filter(|other| other.file == own.file).map(|other| Unreached {
            first: own.first.max(other.first),
            last: own.last.min(other.last),
            ..own.clone()
        })
    });
    overlaps.filter(|lines| lines.first <= lines.last).take(ours.len() + theirs.len()).collect()
}

/// The lines that no input reached, but for those that a finding names.
pub fn unreached(record: &Record) -> Option<Fact> {
    let missed = missed(record);
    let who = if missed.iter().any(|run| run.is_sampled) { "sampled invocation" } else { "input" };
    let places: Vec<_> = distinct(missed.iter().map(|run| &run.place)).collect();
    let text = format!("No {who} reached {}.", some_of(&places, 6));
    (!places.is_empty()).then(|| Fact::new("unreached", text))
}
