//! Takes blocks of samples of any number of contestants.

use std::collections::BTreeMap;
use std::time::Duration;

use rand::seq::SliceRandom;
use rand::{Rng, RngExt};
use shader_bench_record::{Metric, Profile};
use shader_bench_workload::NoVerdict;

use crate::calibration::{Calibration, LONG_CALL_NS, Pace};
use crate::executor::{Batch, Executor, Timing, Visit, Work};
use crate::samples::Samples;
use crate::schedule::Schedule;

/// A visit with invalid timestamps is taken this many times before host time takes over.
const ATTEMPTS: u32 = 3;
/// The first batch after a pause is slow by a few microseconds, and unevenly so. Where that is a
/// share of it worth minding, one more batch goes first and is not counted.
const LEAD_IN_BELOW_NS: f64 = 1e6;
/// Calls of one contestant in a block of short calls, the untimed ones among them.
const CALLS_IN_A_BLOCK: f64 = 7.0;
/// The block counts at which a case of long calls may stop, before the profile's own.
const EARLY_STOPS: [u32; 2] = [3, 5];
/// A case of long calls may take this long, if it would have taken longer in the usual blocks.
const LONG_SAMPLING_NS: f64 = 6e9;

/// What is timed in each turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Workset {
    pub has_passes: bool,
    pub has_whole_call: bool,
    /// Whether calls follow each other with nothing restored or evicted between them.
    pub is_back_to_back: bool,
}

pub(crate) struct Sampler {
    workset: Workset,
    batch_ns: u64,
    /// The passes' pace, the whole call's, or both in that order.
    paces: Vec<Pace>,
    /// The contestants whose calls are long, and so need no untimed one before them.
    long: Vec<usize>,
    schedule: Schedule,
    pub samples: Samples,
    pub blocks: u32,
    /// For each contestant, the batches that were taken again.
    pub dropped: BTreeMap<usize, u32>,
    /// Why GPU times were given up.
    pub timer_failure: Option<String>,
    pub calibration_time: Duration,
    pub sampling_time: Duration,
}

impl Sampler {
    pub fn new(
        executor: &mut impl Executor,
        contestants: &[usize],
        workset: Workset,
        batch_ns: u64,
    ) -> Result<Self, NoVerdict> {
        let mut sampler = Self {
            workset,
            batch_ns,
            paces: Vec::new(),
            long: Vec::new(),
            schedule: Schedule::default(),
            samples: Samples::default(),
            blocks: 0,
            dropped: BTreeMap::new(),
            timer_failure: None,
            calibration_time: Duration::ZERO,
            sampling_time: Duration::ZERO,
        };
        sampler.calibrate(executor, contestants).map(|()| sampler)
    }

    fn calibrate(
        &mut self,
        executor: &mut impl Executor,
        contestants: &[usize],
    ) -> Result<(), NoVerdict> {
        let Workset { has_passes, has_whole_call, is_back_to_back } = self.workset;
        let has_timer = executor.timer_step_ns().is_some() && self.timer_failure.is_none();
        let works = [
            (has_passes && has_timer).then_some(Work::Passes),
            (!has_whole_call && !has_timer).then_some(Work::UnstampedPasses),
            has_whole_call.then_some(Work::WholeCall),
        ];
        let batch_ns = self.batch_ns;
        let mut calibration = Calibration {
            executor,
            contestants,
            batch_ns,
            is_back_to_back,
            elapsed: Duration::ZERO,
        };
        self.paces = works
            .into_iter()
            .flatten()
            .map(|work| calibration.pace(work))
            .collect::<Result<_, _>>()?;
        self.calibration_time += calibration.elapsed;
        let costs = contestants.iter().zip(&self.paces[0].costs_ns);
        self.long = costs.filter(|(_, cost)| **cost >= LONG_CALL_NS).map(|(&it, _)| it).collect();
        Ok(())
    }

    pub fn has_gpu_times(&self) -> bool {
        self.paces[0].work == Work::Passes
    }

    /// Calls in each batch that `metric` times.
    pub fn calls(&self, metric: Metric) -> u32 {
        let pace = if metric == Metric::GpuNs { self.paces.first() } else { self.paces.last() };
        pace.map_or(1, |pace| pace.calls)
    }

    /// The profile as it applies here. Long calls are precise and costly, so they may stop after
    /// fewer blocks. There are as many stops as before, which the run's risk is shared among.
    pub fn limits(&self, profile: &Profile) -> Profile {
        let mut limits = profile.clone();
        let stops = profile.blocks.len();
        if !self.long.is_empty() && stops > EARLY_STOPS.len() && profile.blocks[0] > EARLY_STOPS[1]
        {
            limits.blocks =
                EARLY_STOPS.iter().chain(&profile.blocks).copied().take(stops).collect();
            let usual_ns =
                2.0 * CALLS_IN_A_BLOCK * self.paces[0].slowest_ns() * f64::from(profile.blocks[0]);
            let allowed_ns = usual_ns.min(LONG_SAMPLING_NS) as u64;
            limits.sampling_ns = limits.sampling_ns.max(allowed_ns);
            limits.host_sampling_ns = limits.host_sampling_ns.max(allowed_ns);
        }
        limits
    }

    /// Takes one more block. If timestamps keep failing, sampling begins anew on the host's clock.
    pub fn block(
        &mut self,
        executor: &mut impl Executor,
        contestants: &[usize],
        rng: &mut impl Rng,
    ) -> Result<(), NoVerdict> {
        let mut timed = Vec::new();
        for (device, turns) in
            self.schedule.block(contestants, !self.long.is_empty(), rng).into_iter().enumerate()
        {
            match self.visit(executor, device, &turns, rng)? {
                Ok(timings) => timed.push((device, turns, timings)),
                Err(cause) => {
                    (self.timer_failure, self.samples, self.blocks) =
                        (Some(cause), Samples::default(), 0);
                    self.calibrate(executor, contestants)?;
                    return self.block(executor, contestants, rng);
                }
            }
        }
        for (device, turns, timings) in timed {
            for (contestant, (host_ns, gpu_ns)) in turns.into_iter().zip(timings) {
                self.samples.add(contestant, (self.blocks, device), host_ns, gpu_ns);
            }
        }
        self.blocks += 1;
        Ok(())
    }

    /// A visit's batches, each with the turn that it counts for.
    fn batches(&self, turns: &[usize]) -> Vec<(Batch, Option<usize>)> {
        let mut batches = Vec::new();
        let numbered: Vec<_> = turns.iter().copied().enumerate().collect();
        for run in numbered.chunk_by(|a, b| a.1 == b.1) {
            let (first, contestant) = run[0];
            for pace in &self.paces {
                let warms_up = !self.long.contains(&contestant);
                let batch = Batch { contestant, work: pace.work, calls: pace.calls, warms_up };
                if first == 0 && f64::from(pace.calls) * pace.slowest_ns() < LEAD_IN_BELOW_NS {
                    let is_one_pass = self.workset.is_back_to_back && pace.work != Work::WholeCall;
                    batches.push((
                        Batch { calls: if is_one_pass { pace.calls } else { 1 }, ..batch },
                        None,
                    ));
                }
                batches.extend(run.iter().map(|&(turn, _)| (batch, Some(turn))));
            }
        }
        batches
    }

    /// The host's and the GPU's time of each turn, or why timestamps are of no use. A visit with an
    /// invalid one is taken again whole, so that its block stays balanced.
    fn visit(
        &mut self,
        executor: &mut impl Executor,
        device: usize,
        turns: &[usize],
        rng: &mut impl Rng,
    ) -> Result<Result<Vec<TurnTimes>, String>, NoVerdict> {
        let (batches, counted): (Vec<_>, Vec<_>) = self.batches(turns).into_iter().unzip();
        let mut rebuilt: Vec<_> =
            turns.iter().copied().filter(|it| !self.long.contains(it)).collect();
        rebuilt.sort_unstable();
        rebuilt.dedup();
        let mut visit = Visit { device, placement: None, rebuilt, batches };
        let mut failure = String::new();
        for _ in 0..ATTEMPTS {
            visit.placement = Some(rng.random());
            visit.rebuilt.shuffle(rng);
            let (timings, elapsed) = executor.visit(&visit)?;
            self.sampling_time += elapsed;
            let (mut times, mut is_valid) = (vec![(0.0, None); turns.len()], true);
            for ((batch, turn), Timing { host_ns, gpu_ns, .. }) in
                visit.batches.iter().zip(&counted).zip(timings)
            {
                let Some(turn) = *turn else { continue };
                times[turn].0 = host_ns;
                match gpu_ns {
                    _ if batch.work != Work::Passes => {}
                    Ok(time) => times[turn].1 = Some(time),
                    Err(cause) => {
                        *self.dropped.entry(batch.contestant).or_default() += 1;
                        (failure, is_valid) = (cause, false);
                    }
                }
            }
            if is_valid {
                return Ok(Ok(times));
            }
        }
        Ok(Err(failure))
    }
}

/// The host's time for one call, which is the whole call's where there is one, and the GPU's.
type TurnTimes = (f64, Option<f64>);
