//! How long each build's pipelines take to create.

use shader_bench_record::{COMPILE_THRESHOLD, Case, Change, Pair, Record, Status, Verdict};

use super::outcome::Outcome;
use super::{grouped, some_of};
use crate::document::Fact;
use crate::units;

/// A case that is not `ok` gets none, whatever an edited record says.
pub fn judged(case: &Case) -> Option<(Verdict, Change)> {
    case.compile_verdict.zip(case.compile_change).filter(|_| case.status == Status::Ok)
}

fn both<T>(values: Pair<Option<T>>, show: impl Fn(T) -> String) -> Option<String> {
    values.both().map(|pair| format!("{} → {}", show(pair.baseline), show(pair.candidate)))
}

/// The change of the pipelines' time, with what was seen of the modules on a line of its own.
pub fn detail(case: &Case) -> Option<String> {
    let sides = case.sides();
    let change = units::change(&judged(case)?.1);
    let times =
        both(sides.map(|side| side.pipeline_ns.as_ref()), |times| units::time(times.median))?;
    let once = |ns: u64| units::time(ns as f64);
    let seen = [
        ("modules", both(sides.map(|side| side.module_bytes), units::bytes)),
        ("compiler", both(sides.map(|side| side.compiler_ns), once)),
        ("build command", both(sides.map(|side| side.command_ns), once)),
    ];
    let seen = seen.into_iter().filter_map(|(name, text)| Some(format!("{name} {}", text?)));
    Some(format!("{change}, {times}\n{}", Vec::from_iter(seen).join(", ")).trim_end().to_owned())
}

fn with(record: &Record, verdict: Verdict) -> Vec<&Case> {
    let is_so = |case: &&Case| judged(case).is_some_and(|(own, _)| own == verdict);
    record.cases.iter().filter(is_so).collect()
}

/// For a headline, such as `2 compile slower`.
pub fn tally(record: &Record) -> Vec<String> {
    let count = |verdict| match with(record, verdict).len() {
        0 => None,
        1 => Some(format!("1 compiles {verdict}")),
        count => Some(format!("{count} compile {verdict}")),
    };
    [Verdict::Slower, Verdict::Faster].into_iter().filter_map(count).collect()
}

/// Up to `most` changes each way, the largest first, and a count of the other verdicts.
pub fn facts(record: &Record, most: usize) -> Vec<Fact> {
    let mut facts = Vec::new();
    for verdict in [Verdict::Slower, Verdict::Faster] {
        let size = |case: &Case| judged(case).map_or(0.0, |(_, change)| change.estimate.abs());
        let mut cases = with(record, verdict);
        cases.sort_by(|a, b| size(b).total_cmp(&size(a)));
        // The sizes of one workload have the same pipelines.
        let lines = grouped(cases.iter().filter_map(|case| Some((detail(case)?, &case.id))));
        let rest: usize = lines.iter().skip(most).map(|(_, ids)| ids.len()).sum();
        let texts =
            lines.iter().take(most).map(|(text, ids)| format!("{}: {text}", some_of(ids, 3)));
        let texts = texts.chain((rest > 0).then(|| format!("and {rest} more")));
        let fact = |text| Fact::new(format!("compiles {verdict}"), text).toned(verdict.into());
        facts.extend(texts.map(fact));
    }
    let count = |verdict| {
        let count = with(record, verdict).len();
        (count > 0).then(|| format!("{count} {}", Outcome::from(verdict).word()))
    };
    let others: Vec<_> = [Verdict::Same, Verdict::Unclear].into_iter().filter_map(count).collect();
    facts.extend((!others.is_empty()).then(|| {
        let threshold = units::setting(COMPILE_THRESHOLD);
        Fact::new("compile time", format!("{}, with a threshold of {threshold}", others.join(", ")))
    }));
    facts
}
