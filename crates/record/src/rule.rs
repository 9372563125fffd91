//! The decision rule: intervals, verdicts, when to stop sampling, and the gate.

use crate::case::{Case, Metric, Verdict};
use crate::change::{Change, Estimate};
use crate::run::{Profile, Record};

/// The probability that all of a run's intervals hold together.
pub const RUN_CONFIDENCE: f64 = 0.99;

/// A case without a verdict is a suspect if its interval at this risk excludes zero.
const SUSPICION: f64 = 0.02;
/// A suspect may take this many times the usual time, since it is what the user came to learn of.
const SUSPECT_BUDGETS: f64 = 4.0;

/// How one case is judged.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rule {
    /// The smallest change worth a verdict, as a fraction.
    pub threshold: f64,
    /// The probability that one interval misses the truth.
    pub risk: f64,
}

impl Rule {
    /// Shares the run's risk equally among its `cases` and every block count at which one may stop.
    pub fn new(profile: &Profile, metric: Metric, cases: usize) -> Self {
        let intervals = cases.max(1) * profile.blocks.len().max(1);
        let threshold = match metric {
            Metric::GpuNs => profile.threshold,
            Metric::HostNs => profile.host_threshold,
        };
        Self { threshold, risk: (1.0 - RUN_CONFIDENCE) / intervals as f64 }
    }

    pub fn change(&self, estimate: &Estimate) -> Change {
        estimate.change(self.risk)
    }

    pub fn verdict(&self, change: &Change) -> Verdict {
        if change.low > 0.0 && change.estimate > self.threshold {
            Verdict::Slower
        } else if change.high < 0.0 && change.estimate < -self.threshold {
            Verdict::Faster
        } else if change.low >= -self.threshold && change.high <= self.threshold {
            Verdict::Same
        } else {
            Verdict::Unclear
        }
    }

    /// Whether more blocks would add nothing: there is a verdict, and a narrow interval around it.
    /// A large change needs fewer digits than a small one.
    /// A change that only just clears zero is worth more blocks, since that is how a false one looks.
    pub fn is_settled(&self, change: &Change) -> bool {
        let is_clear = match self.verdict(change) {
            Verdict::Slower => change.low > self.threshold / 2.0,
            Verdict::Faster => change.high < -self.threshold / 2.0,
            verdict => verdict == Verdict::Same,
        };
        let reach = (change.estimate.abs() / 3.0).clamp(self.threshold, 4.0 * self.threshold);
        is_clear && change.half_width() < reach
    }
}

/// Decides after each block whether a case has been sampled enough.
#[derive(Clone, Copy, Debug)]
pub struct Stopping<'a> {
    profile: &'a Profile,
    rule: Rule,
    budget_ns: u64,
    gate: Option<f64>,
}

impl<'a> Stopping<'a> {
    /// `gate` is the limit of `--fail-if-slower`, as a fraction.
    pub fn new(profile: &'a Profile, metric: Metric, cases: usize, gate: Option<f64>) -> Self {
        let budget_ns = match metric {
            Metric::GpuNs => profile.sampling_ns,
            Metric::HostNs => profile.host_sampling_ns,
        };
        Self { profile, rule: Rule::new(profile, metric, cases), budget_ns, gate }
    }

    /// Sampling stops only at the profile's block counts, since the rule's risk covers just those.
    pub fn is_enough(&self, differences: &[f64], spent_ns: u64) -> bool {
        let blocks = differences.len() as u32;
        let Some(&next) = self.profile.blocks.iter().find(|&&count| count > blocks) else {
            return true;
        };
        let Some(estimate) =
            Estimate::of(differences).filter(|_| self.profile.blocks.contains(&blocks))
        else {
            return false;
        };
        let change = self.rule.change(&estimate);
        let projected_ns = spent_ns as f64 * f64::from(next) / f64::from(blocks);
        if projected_ns > self.profile.timeout_ns as f64 / 2.0 {
            return true;
        }
        let is_suspect = self.rule.verdict(&change) == Verdict::Unclear
            && change.estimate.abs() > self.rule.threshold
            && !estimate.change(SUSPICION).contains(0.0);
        let budget_ns = self.budget_ns as f64 * if is_suspect { SUSPECT_BUDGETS } else { 1.0 };
        let is_gate_open = self.gate.is_some_and(|limit| change.contains(limit));
        !is_gate_open && (self.rule.is_settled(&change) || projected_ns > budget_ns)
    }
}

/// Where an interval lies against the limit of a gate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gate {
    Passed,
    /// The interval contains the limit. This does not trip the gate.
    Undecided,
    Tripped,
}

impl Gate {
    pub fn of(change: &Change, limit: f64) -> Self {
        Self::between([change.low, change.high], limit)
    }

    fn between([low, high]: [f64; 2], limit: f64) -> Self {
        if low > limit {
            Self::Tripped
        } else if high <= limit {
            Self::Passed
        } else {
            Self::Undecided
        }
    }
}

impl Case {
    /// What `--fail-if-more-work` makes of it, with the doubts of the estimate allowed for.
    pub fn work_gate(&self, limit: f64) -> Option<Gate> {
        let change = self.gated_work()?;
        Some(Gate::between(self.work_range.unwrap_or([change; 2]), limit))
    }
}

impl Record {
    /// The rule for this run's cases that `metric` decides.
    pub fn rule(&self, metric: Metric) -> Rule {
        Rule::new(&self.profile, metric, self.intervals())
    }

    /// How many cases, rankings and second clocks share the run's risk.
    pub fn intervals(&self) -> usize {
        let cases =
            if self.is_alone() { 0 } else { self.selection.cases.len().max(self.cases.len()) };
        cases + self.selection.further_intervals as usize
    }
}
