//! One case on one adapter, over all records.

use serde::Serialize;
use shader_bench_record::Verdict;

use crate::entry::Outcome;

/// Bounds a cell's size, whatever has been submitted.
const DRIVERS_IN_A_CELL: usize = 4;

#[derive(Clone, Debug, Serialize)]
pub struct Cell {
    /// Over all drivers. The verdict is `slower` if any driver's is, and else `faster` likewise.
    #[serde(flatten)]
    pub pooled: Figures,
    /// A few drivers' own figures, those with that verdict first. Empty unless they disagree.
    pub drivers: Vec<OnDriver>,
}

#[derive(Clone, Debug, Serialize)]
pub struct OnDriver {
    pub driver: String,
    #[serde(flatten)]
    pub figures: Figures,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Figures {
    /// The records that have this case, whatever came of it.
    pub records: usize,
    pub wrong_outputs: usize,
    /// Failed or timed out.
    pub failed: usize,
    /// Part of the change was not checked.
    pub unchecked: usize,
    /// The baseline failed, and the candidate was right.
    pub fixed: usize,
    /// Those that were `ok`, which alone give the figures below.
    pub timed: usize,
    /// Candidate over baseline, minus one.
    pub median_change: Option<f64>,
    /// Null for fewer than two timed records.
    pub spread: Option<Spread>,
    /// The verdict of more than half of the timed records, or else `unclear`.
    pub verdict: Option<Verdict>,
}

/// Percentiles of the records' changes.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Spread {
    pub p10: f64,
    pub p90: f64,
}

/// The outcomes of one case on one driver of an adapter.
pub struct Results<'a> {
    pub driver: &'a str,
    pub outcomes: Vec<Outcome>,
    pub figures: Figures,
}

impl Cell {
    pub fn of(results: &[Results<'_>]) -> Self {
        if let [only] = results {
            return Self { pooled: only.figures, drivers: Vec::new() };
        }
        let mut pooled = Figures::of(results.iter().flat_map(|driver| &driver.outcomes));
        let mut timed = Vec::from_iter(results.iter().filter(|results| results.figures.timed > 0));
        let has = |results: &Results<'_>, verdict| results.figures.verdict == Some(verdict);
        let mut changes = [Verdict::Slower, Verdict::Faster].into_iter();
        let found = changes.find(|&verdict| timed.iter().any(|results| has(results, verdict)));
        pooled.verdict = found.or(pooled.verdict);
        if found.is_none_or(|verdict| timed.iter().all(|results| has(results, verdict))) {
            timed.clear();
        }
        timed.sort_by_key(|results| results.figures.verdict != found);
        let own = |results: &Results<'_>| OnDriver {
            driver: results.driver.to_owned(),
            figures: results.figures,
        };
        Self { pooled, drivers: timed.into_iter().take(DRIVERS_IN_A_CELL).map(own).collect() }
    }
}

impl Figures {
    pub fn of<'a>(outcomes: impl IntoIterator<Item = &'a Outcome>) -> Self {
        let mut figures = Self::default();
        let (mut changes, mut verdicts) = (Vec::new(), Vec::new());
        for &outcome in outcomes {
            figures.records += 1;
            match outcome {
                Outcome::Timed { change, verdict } => {
                    changes.push(change);
                    verdicts.push(verdict);
                }
                Outcome::WrongOutput => figures.wrong_outputs += 1,
                Outcome::Failed => figures.failed += 1,
                Outcome::Unchecked => figures.unchecked += 1,
                Outcome::Fixed => figures.fixed += 1,
                Outcome::Untimed => {}
            }
        }
        let timed = changes.len();
        if timed > 0 {
            changes.sort_unstable_by(f64::total_cmp);
            let at = |fraction| percentile(&changes, fraction);
            figures.median_change = Some(at(0.5));
            figures.spread = (timed > 1).then(|| Spread { p10: at(0.1), p90: at(0.9) });
            let prevails =
                |one: &&Verdict| 2 * verdicts.iter().filter(|other| other == one).count() > timed;
            figures.verdict =
                Some(*Verdict::ALL.iter().find(prevails).unwrap_or(&Verdict::Unclear));
        }
        Self { timed, ..figures }
    }

    /// Zero where nothing was timed.
    pub fn change(&self) -> f64 {
        self.median_change.unwrap_or(0.0)
    }
}

/// Interpolates as a record's percentiles do. Those take only positive values, and two or more.
fn percentile(sorted: &[f64], fraction: f64) -> f64 {
    let rank = fraction * (sorted.len() - 1) as f64;
    let (below, above) = (sorted[rank.floor() as usize], sorted[rank.ceil() as usize]);
    below + (above - below) * rank.fract()
}
