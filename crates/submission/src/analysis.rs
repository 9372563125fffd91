//! Statistics from the raw samples. A submission carries none of its own.

use shader_bench_record::{
    Change, Estimate, Metric, Rule, Series, Status, Verdict, block_differences,
};

use crate::{Case, Judging, Measured};

/// What the samples of an `ok` case show.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Finding {
    pub change: Change,
    pub verdict: Verdict,
}

impl Case {
    /// The same figures as the record has, or nothing unless the case is `ok`.
    ///
    /// `judging` must come from a validated submission.
    pub fn analyse(&self, judging: &Judging) -> Option<Finding> {
        if self.status != Status::Ok {
            return None;
        }
        let sides = self.sides().map(numbered);
        let sides = sides.as_ref().map(|(blocks, times)| (&blocks[..], &times[..]));
        let call_ns = Series::new(sides.baseline.1.to_vec())?.median;
        let estimate = Estimate::of(&block_differences(sides))?;
        let threshold = match self.metric {
            Metric::GpuNs => judging.threshold,
            Metric::HostNs => judging.host_threshold,
        };
        let rule = Rule { threshold, risk: judging.risk };
        let change = rule.change(&estimate);
        Some(Finding {
            change,
            verdict: rule.verdict(&change).beyond_launch(self.launch_ns, call_ns),
        })
    }
}

fn numbered(measured: &Measured) -> (Vec<u32>, Vec<f64>) {
    let blocks = (0..).zip(&measured.blocks_ns);
    blocks.flat_map(|(number, times)| times.iter().map(move |&time| (number, time))).unzip()
}
