//! Samples the builds of one case until each candidate has had enough.

use std::sync::Arc;

use rand::Rng;
use shader_bench_record::{self as record, Comparison, Kind, Metric, Rule, Stopping, Verdict};
use shader_bench_workload::{BuildId, CasePlan, NoVerdict, Plan};

use crate::clocks;
use crate::contestant::Contestant;
use crate::executor::Executor;
use crate::ids::ContestantId;
use crate::job::Settings;
use crate::reset::Reset;
use crate::sampler::Sampler;

/// A build that passed its checks.
struct Entered {
    build: BuildId,
    contestant: ContestantId,
    plan: Arc<Plan>,
}

/// What the sampling of a case depends on, besides its builds.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Traits {
    pub kind: Kind,
    /// Whether a race will follow, so that one build alone needs only a first look here.
    pub is_sweep: bool,
    /// Whether it is ranked among alternatives.
    pub has_family: bool,
    /// Whether something is put back before each call.
    pub resets: bool,
    /// The limit of `--fail-if-slower`, if it judges these samples.
    pub gate: Option<f64>,
}

impl Traits {
    pub fn of(case: &CasePlan, reset: &Reset, gate: Option<f64>) -> Self {
        Self {
            kind: case.kind,
            is_sweep: case.is_sweep(),
            has_family: case.family.is_some(),
            resets: !reset.is_empty(),
            gate,
        }
    }
}

pub(crate) struct CaseSampler {
    traits: Traits,
    /// The baseline comes first.
    entered: Vec<Entered>,
    sampler: Sampler,
}

impl CaseSampler {
    pub fn new(executor: &mut Executor<'_, '_>, traits: Traits) -> Result<Self, NoVerdict> {
        let settings = executor.context.settings;
        let workset = clocks::workset(traits.kind, settings.cache, traits.resets);
        let enter = |contestant: &&Contestant| Entered {
            build: contestant.build,
            contestant: contestant.id,
            plan: contestant.plan.clone(),
        };
        let entered = executor.contestants.iter().map(enter).collect();
        let mut sampler = Sampler::new(executor, workset, settings.profile.batch_ns)?;
        if traits.is_sweep && executor.contestants.len() == 1 {
            sampler.only_glances();
        }
        Ok(Self { traits, entered, sampler })
    }

    /// Takes blocks until they are enough.
    pub fn to_the_end(executor: &mut Executor<'_, '_>, traits: Traits) -> Result<Self, NoVerdict> {
        let mut rng = executor.context.fork_rng();
        let mut sampler = Self::new(executor, traits)?;
        while !sampler.block(executor, &mut rng)? {}
        Ok(sampler)
    }

    pub fn has_gpu_times(&self) -> bool {
        self.sampler.has_gpu_times()
    }

    /// Takes one more block, and says whether the case has now been sampled enough.
    pub fn block(
        &mut self,
        executor: &mut Executor<'_, '_>,
        rng: &mut impl Rng,
    ) -> Result<bool, NoVerdict> {
        let settings = executor.context.settings;
        self.sampler.block(executor, rng)?;
        let limits = self.sampler.limits(&settings.profile);
        let blocks = self.sampler.blocks;
        let baseline = &self.entered[0];
        let candidates = &self.entered[1..];
        // The profile's time is that of two builds.
        let spent_ns = self.sampler.sampling_time.as_nanos() as u64 * 2 / self.entered.len() as u64;
        let needs_more = |candidate: &Entered, metric| {
            let is_judged = match self.comparison(candidate) {
                (_, Comparison::SameWork) => false,
                (deciding, comparison) => {
                    deciding == metric || comparison == Comparison::BothClocks
                }
            };
            let stopping = Stopping::new(&limits, metric, settings.intervals, self.traits.gate);
            let differences = || {
                self.sampler.samples.differences(baseline.contestant, candidate.contestant, metric)
            };
            is_judged
                && self.sampler.is_running(candidate.contestant)
                && (!limits.blocks.contains(&blocks)
                    || !stopping.is_enough(&differences(), spent_ns))
        };
        let is_open = |metric| candidates.iter().any(|candidate| needs_more(candidate, metric));

        let Traits { kind, is_sweep, has_family, .. } = self.traits;
        let least = if is_sweep && candidates.is_empty() { 1 } else { limits.blocks[0] };
        // Host times that decide nothing are still shown, and whole calls are ranked by them.
        let is_ranked_on_host =
            kind.metric() == Metric::HostNs && (has_family || candidates.len() != 1);
        let wants_host_times = (self.sampler.wants_host_times || !self.sampler.has_gpu_times())
            && (is_open(Metric::HostNs) || (is_ranked_on_host && blocks < least));
        let is_enough = blocks >= least && !wants_host_times && !is_open(Metric::GpuNs);
        if !is_enough && candidates.len() > 1 && limits.blocks.contains(&blocks) {
            let is_done = |contestant: &ContestantId| {
                let candidate = candidates.iter().find(|own| own.contestant == *contestant);
                let metrics = [Metric::GpuNs, Metric::HostNs];
                candidate.is_some_and(|own| !metrics.iter().any(|&metric| needs_more(own, metric)))
            };
            let done = Vec::from_iter(self.beaten(settings).into_iter().filter(is_done));
            self.sampler.retire(&done);
        }
        self.sampler.wants_host_times = wants_host_times;
        Ok(is_enough)
    }

    /// Those that the ranking of builds already shows to be slower than its first.
    fn beaten(&self, settings: &Settings) -> Vec<ContestantId> {
        let metrics = self.entered[1..].iter().map(|candidate| self.comparison(candidate).0);
        let metric = metrics.max().unwrap_or_default();
        let rule = Rule::new(&settings.profile, metric, settings.intervals)
            .for_pairs_among(self.entered.len());
        self.sampler.found(Verdict::Slower, metric, rule)
    }

    fn comparison(&self, subject: &Entered) -> (Metric, Comparison) {
        let has_gpu_times = self.sampler.has_gpu_times();
        match &self.entered[..] {
            [_] if has_gpu_times => (self.traits.kind.metric(), Comparison::Alone),
            [_] => (Metric::HostNs, Comparison::Alone),
            all => {
                clocks::comparison(self.traits.kind, [&all[0].plan, &subject.plan], has_gpu_times)
            }
        }
    }

    /// Calls of the passes in one timed batch.
    pub fn calls(&self) -> u32 {
        self.sampler.calls(Metric::GpuNs)
    }

    /// Gives the entry of a build its samples and the baseline's, and says how they are judged.
    pub fn write_into(&self, build: BuildId, entry: &mut record::Case, settings: &Settings) {
        let Some(subject) = self.entered.iter().find(|entered| entered.build == build) else {
            return;
        };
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
        let turns = sampler.samples.turns(subject.contestant);
        for (entered, measured) in baseline.into_iter().chain([(subject, &mut entry.candidate)]) {
            sampler.samples.write_into(entered.contestant, turns, measured);
            measured.dropped_samples =
                sampler.dropped.get(&entered.contestant).copied().unwrap_or(0);
        }
    }
}
