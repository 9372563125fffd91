//! From samples to every derived figure of a record.

use std::collections::BTreeMap;

use crate::case::{Case, Comparison, Metric, Ranges, Section, Status};
use crate::change::Estimate;
use crate::means::Mean;
use crate::pair::{Pair, Side};
use crate::rule::{RUN_CONFIDENCE, Rule};
use crate::run::{Profile, Record};
use crate::series::Series;
use crate::totals::Total;

/// The mean log time of each block, by its number.
pub(crate) type Levels = BTreeMap<u32, f64>;

/// A case whose samples cannot have come from a run.
#[derive(Debug, thiserror::Error)]
#[error("case `{id}`: {cause}")]
pub struct AnalysisError {
    pub id: String,
    pub cause: &'static str,
}

fn block_levels(blocks: &[u32], samples: &[f64]) -> Levels {
    let mut sums = BTreeMap::<u32, (f64, f64)>::new();
    for (&block, time) in blocks.iter().zip(samples) {
        let (sum, count) = sums.entry(block).or_default();
        *sum += time.ln();
        *count += 1.0;
    }
    sums.into_iter().map(|(block, (sum, count))| (block, sum / count)).collect()
}

/// For each block that both sides have, the second's log time minus the first's.
pub(crate) fn paired(first: &Levels, second: &Levels) -> Vec<f64> {
    first.iter().filter_map(|(block, level)| Some(second.get(block)? - level)).collect()
}

/// The independent observations of a case, from each side's block numbers and times.
pub fn block_differences(sides: Pair<(&[u32], &[f64])>) -> Vec<f64> {
    let levels = sides.map(|(blocks, samples)| block_levels(blocks, samples));
    paired(&levels.baseline, &levels.candidate)
}

impl Case {
    pub(crate) fn levels(&self, metric: Metric, side: Side) -> Option<Levels> {
        Some(block_levels(&self.sides()[side].turns.block, &self.times_on(metric, side)?.samples))
    }

    fn differences(&self, metric: Metric) -> Option<Vec<f64>> {
        self.timed_differences(metric).filter(|_| self.status == Status::Ok)
    }

    fn timed_differences(&self, metric: Metric) -> Option<Vec<f64>> {
        let levels = Pair::from_fn(|side| self.levels(metric, side)).both()?;
        Some(paired(&levels.baseline, &levels.candidate))
    }

    /// The log ratio of candidate to baseline, if the case is `ok`.
    pub fn estimate(&self) -> Option<Estimate> {
        self.estimate_on(self.metric)
    }

    pub fn estimate_on(&self, metric: Metric) -> Option<Estimate> {
        Estimate::of(&self.differences(metric)?)
    }

    /// Where a case stops depends on its estimate, which biases that a little. Each case's own
    /// interval allows for this, but in a mean of many the errors shrink and the bias does not.
    fn unbiased_estimate(&self) -> Option<Estimate> {
        let mut differences = self.differences(self.metric)?;
        differences.truncate(self.first_stop.map_or(usize::MAX, |blocks| blocks as usize));
        Estimate::of(&differences).filter(|_| self.comparison != Comparison::SameWork)
    }

    /// Computes the summaries, change, verdict, ranges and drift from the raw samples alone.
    /// `intervals` is the count of those that share the run's risk.
    pub fn analyse(&mut self, profile: &Profile, intervals: usize) -> Result<(), AnalysisError> {
        self.summarise().map_err(|cause| AnalysisError { id: self.id.clone(), cause })?;
        let estimate = self.estimate();
        if self.status == Status::Ok && self.comparison != Comparison::Alone && estimate.is_none() {
            let cause = "it is `ok` without two blocks of samples from both builds";
            return Err(AnalysisError { id: self.id.clone(), cause });
        }
        let judge = |metric, estimate: Estimate| {
            let rule = Rule::new(profile, metric, intervals);
            let change = rule.change(&estimate);
            (rule.verdict(&change), change)
        };
        let of_passes =
            self.estimate_on(Metric::GpuNs).filter(|_| self.comparison == Comparison::BothClocks);
        (self.verdict, self.change) = estimate.map(|estimate| judge(self.metric, estimate)).unzip();
        (self.gpu_verdict, self.gpu_change) =
            of_passes.map(|estimate| judge(Metric::GpuNs, estimate)).unzip();
        self.verdict =
            self.verdict.map(|verdict| verdict.beyond_launch(self.launch_ns, self.launched_ns()));
        if self.has_other_results() {
            let timed = self.timed_differences(self.metric).and_then(|own| Estimate::of(&own));
            self.change = timed.map(|estimate| judge(self.metric, estimate).1);
        }
        self.analyse_compiling(intervals);
        self.change_95 = estimate.map(|estimate| estimate.change(0.05));
        self.ranges = estimate.and(self.compare_ranges());
        self.drift = estimate.and(self.measure_drift());
        self.without_checks.iter_mut().try_for_each(|other| other.analyse(profile, intervals))
    }

    fn summarise(&mut self) -> Result<(), &'static str> {
        for side in Side::BOTH {
            let measured = self.side_mut(side);
            let turns = &measured.turns;
            let lengths = [turns.block.len(), turns.device.len(), turns.order.len()];
            let timed = measured.gpu_ns.iter().chain(&measured.host_ns);
            if timed
                .map(|series| series.samples.len())
                .max()
                .is_some_and(|most| lengths != [most; 3])
            {
                return Err("its samples and their turns differ in number");
            }
            let timed = measured.gpu_ns.iter_mut().chain(&mut measured.host_ns);
            for series in timed.chain(measured.probes.values_mut()).chain(&mut measured.pipeline_ns)
            {
                *series = Series::new(series.samples.clone())
                    .ok_or("a series needs two or more samples, all positive")?;
            }
        }
        Ok(())
    }

    fn compare_ranges(&self) -> Option<Ranges> {
        let Pair { baseline, candidate } = Pair::from_fn(|side| self.times(side)).both()?;
        Some(if candidate.p90 < baseline.p10 {
            Ranges::Lower
        } else if candidate.p10 > baseline.p90 {
            Ranges::Higher
        } else {
            Ranges::Overlap
        })
    }

    fn measure_drift(&self) -> Option<f64> {
        let levels = Pair::from_fn(|side| self.levels(self.metric, side)).both()?;
        let means =
            levels.baseline.values().zip(levels.candidate.values()).map(|(a, b)| (a + b) / 2.0);
        let (fastest, slowest) = means
            .fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), x| (low.min(x), high.max(x)));
        Some((slowest - fastest).exp_m1().min(f64::MAX))
    }
}

impl Record {
    /// Computes every derived figure again from the raw samples.
    pub fn analyse(&mut self) -> Result<(), AnalysisError> {
        let intervals = self.intervals();
        self.cases.iter_mut().try_for_each(|case| case.analyse(&self.profile, intervals))?;
        self.update_means();
        self.further_runtimes.iter_mut().try_for_each(Self::analyse)
    }

    /// None if the candidate fails a case, or has none that is timed and counted.
    fn total(&self, name: &Option<String>, risk: f64) -> Option<Total> {
        let cases = self.cases.iter().filter(|case| case.candidate_name == *name);
        if cases.clone().any(|case| case.status.is_fault()) {
            return None;
        }
        // The points of a sweep are alternatives, and no parts of one sum.
        let counted = cases.filter(|case| case.point.is_empty()).filter_map(|case| {
            let count = *self.selection.counts.get(&case.workload)?;
            let time = count as f64 * case.times(Side::Baseline)?.median;
            Some((count, (time, case.unbiased_estimate()?)))
        });
        let (counts, terms): (Vec<_>, Vec<_>) = counted.unzip();
        let baseline = Some(terms.iter().map(|(time, _)| time).sum::<f64>());
        let baseline = baseline.filter(|time| time.is_normal())?;
        let estimate = Estimate::of_sums(&terms);
        let rule = Rule { threshold: self.profile.threshold, risk };
        let change = rule.change(&estimate);
        Some(Total {
            candidate_name: name.clone(),
            cases: counts.len() as u32,
            dispatches: counts.into_iter().fold(0, u64::saturating_add),
            time_ns: Pair { baseline, candidate: baseline * estimate.ratio() },
            change,
            verdict: rule.verdict(&change),
        })
    }

    /// Computes `means` and `totals` from the cases as they stand.
    pub fn update_means(&mut self) {
        let estimates: Vec<_> =
            self.cases.iter().filter_map(|case| Some((case, case.unbiased_estimate()?))).collect();
        let names = match &self.candidates {
            Some(candidates) => candidates.iter().map(|build| Some(build.name.clone())).collect(),
            None => vec![None],
        };
        let scopes: Vec<_> = Section::ALL.iter().copied().map(Some).chain([None]).collect();
        let risk = (1.0 - RUN_CONFIDENCE) / (scopes.len() * names.len()) as f64;
        let mean = |name: &Option<String>, section: Option<Section>| {
            let members = estimates.iter().filter(|(case, _)| {
                case.candidate_name == *name && section.is_none_or(|wanted| wanted == case.section)
            });
            let cases = members.clone().count() as u32;
            let terms = members.map(|&(_, estimate)| (1.0 / f64::from(cases), estimate));
            (cases > 0).then(|| Mean {
                candidate_name: name.clone(),
                section,
                cases,
                change: Estimate::weighted_sum(terms).change(risk),
            })
        };
        let means =
            names.iter().flat_map(|name| scopes.iter().filter_map(|&scope| mean(name, scope)));
        self.means = means.collect();
        let risk = (1.0 - RUN_CONFIDENCE) / names.len() as f64;
        self.totals = names.iter().filter_map(|name| self.total(name, risk)).collect();
    }
}
