//! Two versions of an application: the passes that differ, and how alike their results are.

use shader_bench_record::{
    Applications, Case, ComparedResult, Flip, Pair, PairedPass, Pass, PassStatus, Record, Side,
};

use crate::document::Fact;
use crate::plain::one_line;
use crate::units;

/// The passes that the cause of a change names.
const MOST_CAUSES: usize = 3;

/// Each case whose builds are applications.
pub fn each(record: &Record) -> impl Iterator<Item = (&Case, &Applications)> {
    record.cases.iter().filter_map(|case| Some((case, case.applications.as_ref()?)))
}

pub(super) fn label(paired: &PairedPass) -> String {
    one_line(paired.candidate.as_ref().or(paired.baseline.as_ref()).map_or("", |pass| &pass.label))
}

/// What passes are ranked by. The other one stands in where this is not known.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ranking {
    Time,
    Work,
}

/// How far a pass has changed, or how large it is if it has no partner.
pub(super) fn weight(paired: &PairedPass, ranking: Ranking) -> f64 {
    let gap = |amount: fn(&Pass) -> Option<f64>| {
        let amounts = paired.sides().map(|pass| pass.map_or(Some(0.0), amount)).both()?;
        Some((amounts.candidate - amounts.baseline).abs())
    };
    let time = gap(|pass| pass.time_ns);
    let work = gap(|pass| pass.cost);
    if ranking == Ranking::Time { time.or(work) } else { work.or(time) }.unwrap_or(0.0)
}

/// The passes that are not the same, those that weigh most first.
pub(super) fn notable(applications: &Applications, ranking: Ranking) -> Vec<&PairedPass> {
    let mut passes = Vec::from_iter(&applications.passes);
    passes.retain(|paired| paired.status != PassStatus::Same);
    passes.sort_by(|first, second| weight(second, ranking).total_cmp(&weight(first, ranking)));
    passes
}

fn from_to(amounts: Pair<u64>, noun: &str) -> Option<String> {
    let Pair { baseline, candidate } = amounts;
    (baseline != candidate).then(|| format!("{baseline} → {candidate} {noun}"))
}

fn counts(both: Pair<&Pass>) -> Vec<String> {
    let draws = from_to(both.map(|pass| pass.draws), "draws");
    draws.into_iter().chain(from_to(both.map(|pass| pass.dispatches), "dispatches")).collect()
}

/// The others mostly follow it in their size and their samples.
fn first_other_target(both: Pair<&Pass>) -> Option<String> {
    let only_in = |side: Side| {
        let mut own = both[side].targets.iter();
        own.find(|target| !both[side.other()].targets.contains(target))
    };
    match (only_in(Side::Baseline), only_in(Side::Candidate)) {
        (Some(old), Some(new)) => Some(format!("{old} → {new}")),
        (Some(old), None) => Some(format!("no {old}")),
        (None, Some(new)) => Some(format!("also {new}")),
        (None, None) => from_to(both.map(|pass| pass.targets.len() as u64), "targets"),
    }
}

/// What differs between two partners, besides their counts of draws and dispatches.
fn differences(both: Pair<&Pass>) -> Vec<String> {
    let Pair { baseline: old, candidate: new } = both;
    let has_equal_counts = counts(both).is_empty();
    let mut found = vec![
        first_other_target(both),
        (old.code_sha256 != new.code_sha256).then(|| "other shaders".to_owned()),
        from_to(both.map(|pass| pass.vertices), "vertices").filter(|_| has_equal_counts),
        from_to(both.map(|pass| pass.workgroups), "workgroups").filter(|_| has_equal_counts),
    ];
    if has_equal_counts && found.iter().all(Option::is_none) {
        let has_equal_bytes = Pass::are_near(old.bytes as f64, new.bytes as f64);
        let what = if has_equal_bytes { "other data" } else { "data of another size" };
        found.push(Some(what.to_owned()));
    }
    found.into_iter().flatten().collect()
}

/// What the columns of a pass's row do not show.
pub(super) fn remark(paired: &PairedPass) -> String {
    match (paired.status, paired.sides().both()) {
        (PassStatus::Changed, Some(both)) => differences(both).join(", "),
        (PassStatus::Same | PassStatus::Alone, _) => String::new(),
        _ => {
            let own = paired.candidate.as_ref().or(paired.baseline.as_ref());
            own.and_then(|pass| pass.targets.first().cloned()).unwrap_or_default()
        }
    }
}

/// The passes that changed most, in a line.
pub fn cause(applications: &Applications, ranking: Ranking) -> Option<String> {
    let mut passes = notable(applications, ranking);
    passes.retain(|paired| paired.status != PassStatus::Alone);
    let named = passes.iter().take(MOST_CAUSES).map(|paired| match paired.sides().both() {
        Some(both) => {
            format!("{}: {}", label(paired), [counts(both), differences(both)].concat().join(", "))
        }
        None => format!("{} is {}", label(paired), paired.status),
    });
    let rest = passes.len().checked_sub(MOST_CAUSES).filter(|&rest| rest > 0);
    let all = Vec::from_iter(named.chain(rest.map(|rest| format!("and {rest} more"))));
    (!all.is_empty()).then(|| one_line(&all.join("; ")))
}

/// How alike the two builds are in one result.
pub fn likeness(result: &ComparedResult) -> String {
    let word = if result.passed { "is the same" } else { "differs" };
    match result.flip {
        Some(Flip { mean, peak, max_mean: Some(most), .. })
            if result.passed && 0.0 < mean && mean <= most =>
        {
            format!(
                "{} passes --max-flip {most}: its mean FLIP error is {mean:.4}, with a peak of {peak:.2}",
                result.name
            )
        }
        Some(Flip { mean, peak, .. }) if mean > 0.0 => {
            let word = if result.passed { "looks the same" } else { word };
            format!(
                "{} {word}: its mean FLIP error is {mean:.4}, with a peak of {peak:.2}",
                result.name
            )
        }
        _ => format!("{} {word}", result.name),
    }
}

/// The results that passed, and the times and work of a case whose results did not.
pub fn facts(record: &Record) -> Vec<Fact> {
    let mut facts = Vec::new();
    for (case, applications) in each(record) {
        let passed = applications.results.iter().filter(|result| result.passed);
        let passed = Vec::from_iter(passed.map(likeness));
        if !passed.is_empty() {
            let text = format!("{}: {}", one_line(&case.id), one_line(&passed.join("; ")));
            facts.push(Fact::new("checked", text));
        }
        let times = Pair::from_fn(|side| case.times(side).map(|times| units::time(times.median)));
        if let Some((times, change)) =
            times.both().zip(case.change).filter(|_| case.has_other_results())
        {
            let work = case
                .work_change
                .map(|work| format!(", and {} estimated work", units::percent(work)));
            let text = format!(
                "{}: {} → {}, {}{}",
                one_line(&case.id),
                times.baseline,
                times.candidate,
                units::change(&change),
                work.unwrap_or_default()
            );
            let lines =
                Vec::from_iter([text].into_iter().chain(cause(applications, Ranking::Time)));
            facts.push(Fact::new("no verdict", lines.join("\n")));
        }
    }
    facts
}
