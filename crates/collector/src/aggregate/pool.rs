//! One change and one verdict from the records of a case, each counting by its precision.
//!
//! A record's weight is the inverse of its interval's squared half-width, as in a fixed-effect
//! meta-analysis. The weights go to a vote and a median, and not to a mean, since reports are
//! unverified and machines with one GPU still differ.

use serde::Serialize;
use shader_bench_record::Verdict;

use crate::outcome::Timed;

/// No record counts as more precise than this, as a log ratio. It is the profiles' threshold, and it
/// keeps one record that claims a tiny interval from outweighing all others.
const LEAST_MARGIN: f64 = 0.005;

/// A verdict needs this many times the weight of the records that contradict it.
const MAJORITY: f64 = 2.0;

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Pooled {
    /// Candidate over baseline, minus one: the weighted median.
    pub median_change: Option<f64>,
    /// Null for fewer than two timed records.
    pub spread: Option<Spread>,
    pub verdict: Option<Verdict>,
    /// How many records have each verdict of their own.
    pub verdicts: Tally,
    /// Whether one record contradicts another's verdict.
    pub disputed: bool,
}

/// Percentiles of the records' changes, each counting equally, widened to hold the median.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Spread {
    pub p10: f64,
    pub p90: f64,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Tally {
    pub slower: usize,
    pub faster: usize,
    pub same: usize,
    pub unclear: usize,
}

/// How the records stand to one verdict.
struct Vote {
    verdict: Verdict,
    /// Those that have the verdict or contradict it, in order of change.
    voters: Vec<Timed>,
    is_carried: bool,
    is_opposed: bool,
}

impl Pooled {
    pub fn of(mut records: Vec<Timed>) -> Self {
        if records.is_empty() {
            return Self::default();
        }
        records.sort_unstable_by(|first, second| first.change.total_cmp(&second.change));
        let decided = [Verdict::Slower, Verdict::Faster, Verdict::Same];
        let votes =
            Vec::from_iter(decided.iter().filter_map(|&verdict| Vote::on(verdict, &records)));
        let carried = votes.iter().find(|vote| vote.is_carried);
        let count = |verdict| records.iter().filter(|record| record.verdict == verdict).count();
        let median_change = weighted_median(carried.map_or(&records, |vote| &vote.voters));
        let spread = |median: f64| Spread {
            p10: percentile(&records, 0.1).min(median),
            p90: percentile(&records, 0.9).max(median),
        };
        Self {
            median_change,
            spread: median_change.filter(|_| records.len() > 1).map(spread),
            verdict: Some(carried.map_or(Verdict::Unclear, |vote| vote.verdict)),
            verdicts: Tally {
                slower: count(Verdict::Slower),
                faster: count(Verdict::Faster),
                same: count(Verdict::Same),
                unclear: count(Verdict::Unclear),
            },
            disputed: votes.iter().any(|vote| vote.is_opposed),
        }
    }
}

impl Vote {
    /// Nothing, if no record has this verdict. An `unclear` record whose interval allows the change
    /// that the verdict's records found has no vote, so no amount of noise takes a verdict away.
    fn on(verdict: Verdict, sorted: &[Timed]) -> Option<Self> {
        let supporters =
            Vec::from_iter(sorted.iter().copied().filter(|own| own.verdict == verdict));
        let found = weighted_median(&supporters)?.ln_1p();
        let has_a_vote = |record: &Timed| {
            record.verdict != Verdict::Unclear
                || (record.change.ln_1p() - found).abs() > record.margin.max(LEAST_MARGIN)
        };
        let voters = Vec::from_iter(sorted.iter().copied().filter(has_a_vote));
        let opponents = voters.iter().filter(|record| record.verdict != verdict);
        let opposition: f64 = opponents.map(weight).sum();
        Some(Self {
            verdict,
            is_carried: supporters.iter().map(weight).sum::<f64>() >= MAJORITY * opposition,
            is_opposed: voters.len() > supporters.len(),
            voters,
        })
    }
}

/// 1 for a precise record, and above zero for any other.
fn weight(record: &Timed) -> f64 {
    (LEAST_MARGIN / record.margin.clamp(LEAST_MARGIN, 1e3)).powi(2)
}

/// Each record stands at the middle of its weight, and the median is interpolated between two. With
/// equal weights, that is the usual median.
fn weighted_median(sorted: &[Timed]) -> Option<f64> {
    let mut left = sorted.iter().map(weight).sum::<f64>() / 2.0 - weight(sorted.first()?) / 2.0;
    for (below, above) in sorted.iter().zip(&sorted[1..]) {
        let step = (weight(below) + weight(above)) / 2.0;
        if left < step {
            return Some(below.change + (above.change - below.change) * left / step);
        }
        left -= step;
    }
    Some(sorted.last()?.change)
}

/// Interpolates as a record's percentiles do. Those take only positive values, and two or more.
fn percentile(sorted: &[Timed], fraction: f64) -> f64 {
    let rank = fraction * (sorted.len() - 1) as f64;
    let below = sorted[rank.floor() as usize].change;
    let above = sorted[rank.ceil() as usize].change;
    below + (above - below) * rank.fract()
}
