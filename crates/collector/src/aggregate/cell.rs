//! One case on one adapter, over all records.

use serde::Serialize;
use shader_bench_record::Verdict;

use super::pool::Pooled;
use crate::outcome::{Accepted, CaseResult, Outcome};

/// Bounds the size of a cell and of a column's heading, whatever has been submitted.
pub const MOST_DRIVERS: usize = 64;

#[derive(Clone, Debug, Serialize)]
pub struct Cell {
    /// Over all drivers. The verdict is `slower` if any driver's is, and else `faster` likewise.
    #[serde(flatten)]
    pub pooled: Figures,
    /// The drivers' own figures, those with that verdict first. Empty unless they disagree.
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
    /// The sender accepted a finding.
    pub accepted: usize,
    #[serde(skip)]
    pub accepted_kinds: Accepted,
    /// The adapter could not run it, and that was no finding.
    pub not_run: usize,
    /// Those that were `ok`, which alone give the figures below.
    pub timed: usize,
    #[serde(flatten)]
    pub times: Pooled,
}

/// The outcomes of one case on one driver of an adapter.
pub struct Results<'a> {
    pub driver: &'a str,
    pub each: Vec<CaseResult>,
    pub figures: Figures,
}

impl Cell {
    pub fn of(results: &[Results<'_>]) -> Self {
        if let [only] = results {
            return Self { pooled: only.figures, drivers: Vec::new() };
        }
        let mut pooled = Figures::of(results.iter().flat_map(|driver| &driver.each));
        let mut timed = Vec::from_iter(results.iter().filter(|results| results.figures.timed > 0));
        let has = |results: &Results<'_>, verdict| results.figures.times.verdict == Some(verdict);
        let mut changes = [Verdict::Slower, Verdict::Faster].into_iter();
        let found = changes.find(|&verdict| timed.iter().any(|results| has(results, verdict)));
        pooled.times.verdict = found.or(pooled.times.verdict);
        if found.is_none_or(|verdict| timed.iter().all(|results| has(results, verdict))) {
            timed.clear();
        }
        timed.sort_by_key(|results| results.figures.times.verdict != found);
        let own = |results: &Results<'_>| OnDriver {
            driver: results.driver.to_owned(),
            figures: results.figures,
        };
        Self { pooled, drivers: timed.into_iter().take(MOST_DRIVERS).map(own).collect() }
    }
}

impl Figures {
    pub fn of<'a>(results: impl IntoIterator<Item = &'a CaseResult>) -> Self {
        let mut figures = Self::default();
        let mut timed = Vec::new();
        for &CaseResult { outcome, accepted } in results {
            figures.records += 1;
            figures.accepted += usize::from(!accepted.is_empty());
            figures.accepted_kinds = figures.accepted_kinds.union(accepted);
            match outcome {
                Outcome::Timed(own) => timed.push(own),
                Outcome::WrongOutput => figures.wrong_outputs += 1,
                Outcome::Failed => figures.failed += 1,
                Outcome::Unchecked => figures.unchecked += 1,
                Outcome::Fixed => figures.fixed += 1,
                Outcome::NotRun if accepted.is_empty() => figures.not_run += 1,
                Outcome::NotRun | Outcome::New => {}
            }
        }
        Self { timed: timed.len(), times: Pooled::of(timed), ..figures }
    }

    /// Zero where nothing was timed.
    pub fn change(&self) -> f64 {
        self.times.median_change.unwrap_or(0.0)
    }
}
