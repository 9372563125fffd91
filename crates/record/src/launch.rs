//! Times that are mostly what it costs to start any work at all.

use crate::case::{Case, Metric, Verdict};
use crate::pair::Side;

/// Past this share of a call, the launch hides what the kernels do.
const DOMINANT: f64 = 0.6;

impl Verdict {
    /// Two launches take equally long whatever they launch, so `same` needs a call with more in it.
    /// A change is a change all the same.
    pub fn beyond_launch(self, launch_ns: Option<f64>, call_ns: f64) -> Self {
        if self == Self::Same && dominates(launch_ns, call_ns) { Self::Unclear } else { self }
    }
}

fn dominates(launch_ns: Option<f64>, call_ns: f64) -> bool {
    launch_ns.is_some_and(|launch_ns| launch_ns > DOMINANT * call_ns)
}

impl Case {
    /// The baseline's median call, where the GPU's clock decides.
    pub(crate) fn launched_ns(&self) -> f64 {
        let times = self.times(Side::Baseline).filter(|_| self.metric == Metric::GpuNs);
        times.map_or(f64::INFINITY, |times| times.median)
    }

    /// Whether it is `unclear`, and more samples could never make it `same`.
    pub fn is_mostly_launch(&self) -> bool {
        self.verdict == Some(Verdict::Unclear) && dominates(self.launch_ns, self.launched_ns())
    }
}
