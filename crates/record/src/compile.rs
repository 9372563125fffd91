//! The verdict on how long a case's pipelines take to create.

use crate::case::{Case, Status};
use crate::change::Estimate;
use crate::pair::Pair;
use crate::rule::{RUN_CONFIDENCE, Rule};

/// The smallest change of a pipeline's creation time that is worth a verdict.
pub const COMPILE_THRESHOLD: f64 = 0.1;

impl Case {
    /// Each process gave one sample of each build, and so one independent log ratio.
    fn compile_estimate(&self) -> Option<Estimate> {
        let Pair { baseline, candidate } =
            self.sides().map(|side| side.pipeline_ns.as_ref()).both()?;
        let ratios = baseline.samples.iter().zip(&candidate.samples).map(|(a, b)| (b / a).ln());
        let is_paired = baseline.samples.len() == candidate.samples.len();
        Estimate::of(&Vec::from_iter(ratios)).filter(|_| is_paired && self.status == Status::Ok)
    }

    /// The number of samples is fixed beforehand, so the risk is shared among the cases alone.
    pub fn analyse_compiling(&mut self, intervals: usize) {
        let risk = (1.0 - RUN_CONFIDENCE) / intervals.max(1) as f64;
        let rule = Rule { threshold: COMPILE_THRESHOLD, risk };
        self.compile_change = self.compile_estimate().map(|estimate| rule.change(&estimate));
        self.compile_verdict = self.compile_change.map(|change| rule.verdict(&change));
    }
}
