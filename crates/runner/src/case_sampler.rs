//! Samples the builds of one case until each candidate has had enough.

use std::sync::Arc;

use rand::Rng;
use shader_bench_record::{self as record, Comparison, Kind, Metric, Stopping};
use shader_bench_workload::{NoVerdict, Plan};

use crate::clocks;
use crate::executor::Executor;
use crate::job::Settings;
use crate::sampler::Sampler;

/// A build that passed its checks, and its index among the executor's contestants.
#[derive(Clone, Debug)]
pub(crate) struct Entered {
    pub build: usize,
    pub contestant: usize,
    pub plan: Arc<Plan>,
}

pub(crate) struct CaseSampler {
    kind: Kind,
    /// The baseline comes first.
    entered: Vec<Entered>,
    /// Whether a race will follow, so that one build alone needs only a first look here.
    is_sweep: bool,
    sampler: Sampler,
}

impl CaseSampler {
    pub fn new(
        executor: &mut impl Executor,
        (kind, is_sweep): (Kind, bool),
        entered: Vec<Entered>,
        settings: &Settings,
    ) -> Result<Self, NoVerdict> {
        let workset = clocks::workset(
            kind,
            settings.cache,
            clocks::restores(entered.iter().map(|it| &*it.plan)),
        );
        let contestants: Vec<_> = entered.iter().map(|it| it.contestant).collect();
        let sampler = Sampler::new(executor, &contestants, workset, settings.profile.batch_ns)?;
        Ok(Self { kind, entered, is_sweep, sampler })
    }

    /// Takes one more block, and says whether the case has now been sampled enough.
    pub fn block(
        &mut self,
        executor: &mut impl Executor,
        settings: &Settings,
        rng: &mut impl Rng,
    ) -> Result<bool, NoVerdict> {
        let contestants: Vec<_> = self.entered.iter().map(|it| it.contestant).collect();
        self.sampler.block(executor, &contestants, rng)?;
        let limits = self.sampler.limits(&settings.profile);
        let [baseline, candidates @ ..] = &self.entered[..] else { return Ok(true) };
        if candidates.is_empty() {
            return Ok(self.is_sweep || self.sampler.blocks >= limits.blocks[0]);
        }
        if !limits.blocks.contains(&self.sampler.blocks) {
            return Ok(false);
        }
        // The profile's time is that of two builds.
        let spent_ns = self.sampler.sampling_time.as_nanos() as u64 * 2 / contestants.len() as u64;
        let is_enough = |candidate: &Entered, metric| {
            let differences =
                self.sampler.samples.differences(baseline.contestant, candidate.contestant, metric);
            Stopping::new(&limits, metric, settings.intervals, settings.fail_if_slower)
                .is_enough(&differences, spent_ns)
        };
        Ok(candidates.iter().all(|candidate| match self.comparison(candidate) {
            (_, Comparison::SameWork) => true,
            (_, Comparison::BothClocks) => Metric::ALL.iter().all(|&it| is_enough(candidate, it)),
            (metric, _) => is_enough(candidate, metric),
        }))
    }

    fn comparison(&self, subject: &Entered) -> (Metric, Comparison) {
        let has_gpu_times = self.sampler.has_gpu_times();
        match &self.entered[..] {
            [_] if has_gpu_times => (self.kind.metric(), Comparison::Alone),
            [_] => (Metric::HostNs, Comparison::Alone),
            all => clocks::comparison(self.kind, [&all[0].plan, &subject.plan], has_gpu_times),
        }
    }

    /// Calls of the passes in one timed batch.
    pub fn calls(&self) -> u32 {
        self.sampler.calls(Metric::GpuNs)
    }

    /// Gives the entry of a build its samples and the baseline's, and says how they are judged.
    pub fn write_into(&self, build: usize, entry: &mut record::Case, settings: &Settings) {
        let Some(subject) = self.entered.iter().find(|it| it.build == build) else { return };
        let sampler = &self.sampler;
        (entry.metric, entry.comparison) = self.comparison(subject);
        entry.calls_per_batch = Some(sampler.calls(entry.metric));
        entry.first_stop = Some(sampler.limits(&settings.profile).blocks[0]);
        entry.sampling_ns =
            Some((sampler.calibration_time + sampler.sampling_time).as_nanos() as u64);
        entry.notes.extend(
            sampler.timer_failure.iter().map(|cause| format!("host time decides, because {cause}")),
        );
        let baseline = (self.entered.len() > 1).then_some((&self.entered[0], &mut entry.baseline));
        for (entered, measured) in baseline.into_iter().chain([(subject, &mut entry.candidate)]) {
            sampler.samples.write_into(entered.contestant, measured);
            measured.dropped_samples =
                sampler.dropped.get(&entered.contestant).copied().unwrap_or(0);
        }
    }
}
