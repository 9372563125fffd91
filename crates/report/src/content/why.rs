//! The few facts that changed most in a case, in plain words.

use shader_bench_record::{
    Case, Clock, Count, Measured, Pair, Record, Side, Span, Statistic, Stream, Work,
};

use super::applications::{self, Ranking};
use super::outcome::Outcome;
use super::{builds, machine};
use crate::plain::one_line;
use crate::units;

const MOST_FACTS: usize = 3;
/// A smaller change of a count explains nothing.
const LEAST_CHANGE: f64 = 0.02;

/// For a case that is slower or faster. The facts go with the change; they do not prove its cause.
pub fn of_time(record: &Record, case: &Case) -> Option<String> {
    let outcome = Outcome::of(case);
    let change = match outcome {
        Outcome::Mixed => case.gpu_change?.estimate,
        Outcome::Slower => 1.0,
        Outcome::Faster => -1.0,
        _ => return None,
    };
    let more = if change > 0.0 { Side::Candidate } else { Side::Baseline };
    if let Some(own) = &case.applications {
        return applications::cause(own, Ranking::Time);
    }
    let mut facts = Vec::from_iter(pass(case, more));
    facts.extend(largest([counts(case, more), machine_code(case, more)].concat()));
    facts.extend(launch(case));
    facts.extend(transfers(case, more));
    if facts.is_empty() {
        facts.extend(what_is_left(record, case));
    }
    joined(facts)
}

/// For a case whose estimated work changed. No clock enters it.
pub fn of_work(case: &Case) -> Option<String> {
    if let Some(own) = &case.applications {
        return applications::cause(own, Ranking::Work);
    }
    let more = if case.work_change? > 0.0 { Side::Candidate } else { Side::Baseline };
    joined(largest(counts(case, more)).chain(launch(case)).collect())
}

fn joined(mut facts: Vec<String>) -> Option<String> {
    facts.truncate(MOST_FACTS);
    (!facts.is_empty()).then(|| one_line(&facts.join("; ")))
}

fn largest(mut scored: Vec<(f64, String)>) -> impl Iterator<Item = String> {
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.into_iter().map(|(_, words)| words)
}

/// How much `more` has over the other build, as a log ratio. `floor` damps small numbers.
fn excess(values: Pair<u64>, more: Side, floor: f64) -> Option<f64> {
    let ratio = (values[more] as f64 + floor) / (values[more.other()] as f64 + floor);
    (ratio > 1.0 + LEAST_CHANGE).then(|| ratio.ln())
}

/// The candidate's amount, against the baseline's.
fn compared(Pair { baseline, candidate }: Pair<u64>, noun: &str) -> String {
    let ratio = candidate as f64 / baseline as f64;
    match (baseline, candidate) {
        (0, _) => format!("{} {noun}, where there were none", units::amount(candidate)),
        (_, 0) => format!("no {noun}, where there were {}", units::amount(baseline)),
        _ if ratio >= 1.995 => format!("{} times the {noun}", units::factor(ratio)),
        _ if ratio > 1.0 => format!("{:.0}% more {noun}", (ratio - 1.0) * 100.0),
        _ => format!("{:.0}% fewer {noun}", ((1.0 - ratio) * 100.0).min(99.0)),
    }
}

/// The count that rose most in the build that has `more`.
pub fn leading_count(case: &Case, more: Side) -> Option<Count> {
    scored_counts(case, more)
        .into_iter()
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, count, _)| count)
}

fn counts(case: &Case, more: Side) -> Vec<(f64, String)> {
    scored_counts(case, more).into_iter().map(|(score, _, words)| (score, words)).collect()
}

fn scored_counts(case: &Case, more: Side) -> Vec<(f64, Count, String)> {
    let Some(work) = case.sides().map(|side| side.work.as_ref()).both() else { return Vec::new() };
    // One event for each group of 32 lanes is the least that can matter.
    let floor = 1.0 + work.baseline.counts.invocations as f64 / 32.0;
    let fact = |&count: &Count| {
        let values = work.map(|work| work.counts[count]);
        // A lane that sits out a few of many operations wastes nothing to speak of.
        let floor = match count {
            Count::IdleLanes | Count::SlowArithmetic => {
                floor.max(work.baseline.counts.arithmetic as f64 / 8.0)
            }
            _ => floor,
        };
        let score = excess(values, more, floor)?;
        let place = line(work, count, more).unwrap_or_default();
        Some((score, count, compared(values, count.words()) + &place))
    };
    Count::ALL.iter().filter_map(fact).collect()
}

/// Where the build that has more has most, of the lines that have no like in the other build.
fn line(work: Pair<&Work>, count: Count, more: Side) -> Option<String> {
    let amounts = |side: Side| {
        work[side].lines.iter().filter_map(move |line| Some((*line.counts.get(&count)?, line)))
    };
    let mut others: Vec<_> = amounts(more.other()).map(|(amount, _)| amount).collect();
    let is_new = |(amount, _): &(u64, _)| {
        others.iter().position(|other| other == amount).map(|at| others.swap_remove(at)).is_none()
    };
    let (_, line) = amounts(more).filter(is_new).reduce(|a, b| if b.0 > a.0 { b } else { a })?;
    let whose = if more == Side::Baseline { "the baseline's " } else { "" };
    Some(format!(", at {whose}{}:{}", line.file, line.line))
}

/// Only the adapter's own code has a part in its times.
fn machine_code(case: &Case, more: Side) -> Vec<(f64, String)> {
    let telling = [
        (Statistic::Spills, more, 1.0),
        (Statistic::ScratchBytes, more, 16.0),
        (Statistic::Registers, more, 32.0),
        (Statistic::Occupancy, more.other(), 1.0),
    ];
    let own = machine::matched(case).into_iter().filter(|code| code.target().is_none());
    let codes: Vec<_> = own.filter_map(|code| code.0.both()).collect();
    let fact = |(statistic, more, floor): (Statistic, Side, f64)| {
        let scored = codes.iter().filter_map(|code| {
            let values = code.map(|code| code.statistics.get(&statistic).copied()).both()?;
            Some((excess(values, more, floor)?, values))
        });
        let (score, Pair { baseline, candidate }) = scored.max_by(|a, b| a.0.total_cmp(&b.0))?;
        Some((score, format!("{} {baseline} → {candidate}", statistic.words())))
    };
    telling.into_iter().filter_map(fact).collect()
}

/// The one pass of several that holds most of the change, if the traced call bears the change out.
fn pass(case: &Case, more: Side) -> Option<String> {
    fn passes(side: &Measured) -> Vec<&Span> {
        let is_pass = |span: &&Span| (span.stream, span.clock) == (Stream::Compute, Clock::Gpu);
        let traced =
            if side.warm_timeline.is_empty() { &side.timeline } else { &side.warm_timeline };
        traced.iter().filter(is_pass).collect()
    }
    let spans = case.sides().map(passes);
    let medians = case.sides().map(|side| Some(side.gpu_ns.as_ref()?.median)).both()?;
    let total = medians[more] - medians[more.other()];
    if spans.baseline.len() != spans.candidate.len() || spans.baseline.len() < 2 || total <= 0.0 {
        return None;
    }
    let ns = |side: Side, at: usize| spans[side][at].duration_ns as f64;
    let gap = |at: usize| ns(more, at) - ns(more.other(), at);
    let at = (0..spans.baseline.len()).max_by(|&a, &b| gap(a).total_cmp(&gap(b)))?;
    // One call is one observation, so it must agree with the samples and be no outlier.
    let agrees = (0.5..=1.5).contains(&(gap(at) / total)) && total > 0.1 * medians.baseline;
    let change = ns(Side::Candidate, at) / ns(Side::Baseline, at) - 1.0;
    let word = if more == Side::Candidate { "slower" } else { "faster" };
    let label = &spans.candidate[at].label;
    // In a long call, a span stands for several passes.
    let is_one_pass = case.candidate.artifacts.iter().any(|artifact| {
        artifact.file == *label || format!("{}:{}", artifact.file, artifact.entry) == *label
    });
    (agrees && is_one_pass && change.is_finite())
        .then(|| format!("pass {} ({label}) is {:.0}% {word}", at + 1, change.abs() * 100.0))
}

fn launch(case: &Case) -> Option<String> {
    let mut pairs = case.baseline.artifacts.iter().zip(&case.candidate.artifacts);
    let [before, after] = pairs.find_map(|(old, new)| {
        let sizes = [old.code.workgroup_size?, new.code.workgroup_size?];
        (sizes[0] != sizes[1]).then(|| sizes.map(super::code::workgroup_size))
    })?;
    Some(format!("workgroup size {before} → {after}"))
}

fn transfers(case: &Case, more: Side) -> Option<String> {
    let bytes = case.sides().map(|side| side.uploaded_bytes).both()?;
    let is_timed = case.kind.metric() == shader_bench_record::Metric::HostNs;
    excess(bytes, more, 1.0).filter(|_| is_timed).map(|_| compared(bytes, "bytes uploaded"))
}

fn what_is_left(record: &Record, case: &Case) -> Option<String> {
    let own = machine::matched(case).into_iter().filter(|code| code.target().is_none());
    let own: Vec<_> = own.collect();
    let checks = builds::of_case(record, case).map(|build| builds::checks(build.checks));
    if !own.is_empty() && own.iter().all(|code| code.is_equal()) {
        Some("the machine code is the same".into())
    } else if checks.baseline != checks.candidate {
        Some(format!("runtime checks {} → {}", checks.baseline, checks.candidate))
    } else {
        case.work_change.map(|_| "no count of work explains it".into())
    }
}
