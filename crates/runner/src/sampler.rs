//! Takes blocks of samples of any number of contestants.

use std::collections::BTreeMap;
use std::time::Duration;

use rand::seq::SliceRandom;
use rand::{Rng, RngExt};
use shader_bench_record::{Estimate, Metric, Profile, Rule, Verdict};
use shader_bench_workload::NoVerdict;

use crate::backend::{Batch, Capabilities, Timing, Visit, Visited, Work};
use crate::calibration::{Calibration, LONG_CALL_NS, Pace};
use crate::executor::Executor;
use crate::ids::{ContestantId, DeviceId};
use crate::samples::Samples;
use crate::schedule::Schedule;

/// A visit with invalid timestamps is taken this many times before host time takes over.
const ATTEMPTS: u32 = 3;
/// The first batch after a pause is slow by a few microseconds, and unevenly so. Where that is a
/// share of it worth minding, one more batch goes first and is not counted.
const LEAD_IN_BELOW_NS: f64 = 1e6;
/// On a processor a switch costs next to nothing, and a new pipeline as much as a whole visit. Its
/// speed changes within milliseconds, so time is better spent on more blocks.
const SOFTWARE_BLOCKS_TO_A_PIPELINE: u32 = 5;
/// Calls of one contestant in a block of short calls, the untimed ones among them.
const CALLS_IN_A_BLOCK: f64 = 8.0;
/// The block counts at which a case of long calls may stop, before the profile's own.
const EARLY_STOPS: [u32; 2] = [3, 5];
/// A case of long calls may take this long, if it would have taken longer in the usual blocks.
const LONG_SAMPLING_NS: f64 = 6e9;
/// From this length on, what a switch costs is small enough for a figure that decides nothing.
const GLANCED_CALL_NS: f64 = 400e3;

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
    /// Of the passes on the GPU's clock, if they are timed there.
    stamped: Option<Pace>,
    /// Of the whole call, or else of the passes, on the host's clock. None where the stamped
    /// batches have host times of their own.
    hosted: Option<Pace>,
    /// Once this is false, no more host times are taken. They cost many times as much.
    pub wants_host_times: bool,
    /// The contestants whose calls are long, and so need no untimed one before them.
    long: Vec<ContestantId>,
    /// Those that have not retired.
    running: Vec<ContestantId>,
    schedule: Schedule,
    pub samples: Samples,
    pub blocks: u32,
    /// For each contestant, the batches that were taken again.
    pub dropped: BTreeMap<ContestantId, u32>,
    /// Why GPU times were given up.
    pub timer_failure: Option<String>,
    pub calibration_time: Duration,
    pub sampling_time: Duration,
}

impl Sampler {
    pub fn new(
        executor: &mut Executor<'_, '_>,
        workset: Workset,
        batch_ns: u64,
    ) -> Result<Self, NoVerdict> {
        let mut sampler = Self {
            workset,
            batch_ns,
            stamped: None,
            hosted: None,
            wants_host_times: true,
            long: Vec::new(),
            running: Vec::new(),
            schedule: Schedule::default(),
            samples: Samples::default(),
            blocks: 0,
            dropped: BTreeMap::new(),
            timer_failure: None,
            calibration_time: Duration::ZERO,
            sampling_time: Duration::ZERO,
        };
        sampler.calibrate(executor).map(|()| sampler)
    }

    /// Enters all of the executor's contestants.
    fn calibrate(&mut self, executor: &mut Executor<'_, '_>) -> Result<(), NoVerdict> {
        self.running = executor.ids();
        let Workset { has_passes, has_whole_call, is_back_to_back } = self.workset;
        let has_timer =
            executor.context.capabilities.timer_step_ns.is_some() && self.timer_failure.is_none();
        let is_remote = executor.context.capabilities.is_remote;
        let batch_ns = self.batch_ns;
        let mut calibration = Calibration {
            executor,
            contestants: &self.running,
            batch_ns,
            is_back_to_back,
            elapsed: Duration::ZERO,
        };
        self.stamped =
            (has_passes && has_timer).then(|| calibration.pace(Work::Passes)).transpose()?;
        self.hosted = match &self.stamped {
            _ if has_whole_call => Some(calibration.pace(Work::WholeCall)?),
            None => Some(calibration.pace(Work::UnstampedPasses)?),
            Some(pace) if pace.slowest_ns() >= LONG_CALL_NS => None,
            Some(pace) if is_back_to_back => {
                is_remote.then(|| Pace { work: Work::UnstampedPasses, ..pace.clone() })
            }
            Some(pace) => Some(Pace { work: Work::UnstampedPasses, calls: 1, ..pace.clone() }),
        };
        self.calibration_time += calibration.elapsed;
        self.long = self.slower_than(LONG_CALL_NS);
        Ok(())
    }

    /// For times that are only shown: fewer calls then count as short, and get a full block.
    pub fn only_glances(&mut self) {
        self.long = self.slower_than(GLANCED_CALL_NS);
    }

    /// For before any contestant has retired.
    fn slower_than(&self, call_ns: f64) -> Vec<ContestantId> {
        let costs = self.running.iter().zip(&self.pace().costs_ns);
        costs.filter(|(_, cost)| **cost >= call_ns).map(|(&id, _)| id).collect()
    }

    /// The pace of the batches that are taken in every block.
    fn pace(&self) -> &Pace {
        self.stamped.as_ref().or(self.hosted.as_ref()).expect("one clock or the other times a case")
    }

    pub fn has_gpu_times(&self) -> bool {
        self.stamped.is_some()
    }

    /// Calls in each batch that `metric` times.
    pub fn calls(&self, metric: Metric) -> u32 {
        self.hosted.as_ref().filter(|_| metric == Metric::HostNs).unwrap_or(self.pace()).calls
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
                2.0 * CALLS_IN_A_BLOCK * self.pace().slowest_ns() * f64::from(profile.blocks[0]);
            let allowed_ns = usual_ns.min(LONG_SAMPLING_NS) as u64;
            limits.sampling_ns = limits.sampling_ns.max(allowed_ns);
            limits.host_sampling_ns = limits.host_sampling_ns.max(allowed_ns);
        }
        limits
    }

    pub fn is_running(&self, contestant: ContestantId) -> bool {
        self.running.contains(&contestant)
    }

    /// Later blocks leave these out.
    pub fn retire(&mut self, contestants: &[ContestantId]) {
        self.running.retain(|id| !contestants.contains(id));
    }

    /// Those that are running, the fastest first.
    pub fn standings(&self, metric: Metric) -> Vec<ContestantId> {
        let level = |&id: &ContestantId| {
            self.samples.times(id, metric).iter().map(|time| time.ln()).sum::<f64>()
        };
        let mut standings = self.running.clone();
        standings.sort_by(|a, b| level(a).total_cmp(&level(b)));
        standings
    }

    /// Those that are running, and that get this verdict against the fastest of them.
    pub fn found(&self, verdict: Verdict, metric: Metric, rule: Rule) -> Vec<ContestantId> {
        let standings = self.standings(metric);
        let has_it = |&id: &ContestantId| {
            let behind = Estimate::of(&self.samples.differences(standings[0], id, metric));
            behind.is_some_and(|behind| rule.verdict(&rule.change(&behind)) == verdict)
        };
        standings[1..].iter().copied().filter(has_it).collect()
    }

    /// Takes one more block. If timestamps keep failing, sampling begins anew on the host's clock,
    /// and with those that had retired.
    pub fn block(
        &mut self,
        executor: &mut Executor<'_, '_>,
        rng: &mut impl Rng,
    ) -> Result<(), NoVerdict> {
        let mut timed = Vec::new();
        let orders = self.schedule.block(&self.running, !self.long.is_empty(), rng);
        for (device, turns) in DeviceId::BOTH.into_iter().zip(orders) {
            match self.visit(executor, device, &turns, rng)? {
                Ok(timings) => timed.push((device, turns, timings)),
                Err(cause) => {
                    (self.timer_failure, self.samples, self.blocks) =
                        (Some(cause), Samples::default(), 0);
                    self.calibrate(executor)?;
                    return self.block(executor, rng);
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

    /// Moves the buffers, makes new pipelines, and times each turn.
    fn run(
        &mut self,
        executor: &mut Executor<'_, '_>,
        pace: &Pace,
        (device, turns): (DeviceId, &[ContestantId]),
        rng: &mut impl Rng,
    ) -> Result<Vec<Timing>, NoVerdict> {
        let Capabilities { is_software, is_remote, .. } = executor.context.capabilities;
        let is_due = !is_software || self.blocks.is_multiple_of(SOFTWARE_BLOCKS_TO_A_PIPELINE);
        let is_renewed = |contestant: &ContestantId| is_due && !self.long.contains(contestant);
        let mut rebuilt: Vec<_> = turns.iter().copied().filter(is_renewed).collect();
        rebuilt.sort_unstable();
        rebuilt.dedup();
        rebuilt.shuffle(rng);
        let batch = |contestant: &ContestantId| Batch {
            contestant: *contestant,
            work: pace.work,
            calls: pace.calls,
            warms_up: is_renewed(contestant),
        };
        let leads_in = !is_software && f64::from(pace.calls) * pace.slowest_ns() < LEAD_IN_BELOW_NS;
        let is_one_pass = self.workset.is_back_to_back && pace.work != Work::WholeCall;
        // On a remote device, a submission and its wait cost more than a batch.
        let is_joined =
            pace.work == Work::Passes && (is_remote || !is_one_pass) && self.long.is_empty();
        let lead_in = Batch {
            calls: if is_one_pass && !is_joined { pace.calls } else { 1 },
            ..batch(&turns[0])
        };
        let batches =
            leads_in.then_some(lead_in).into_iter().chain(turns.iter().map(batch)).collect();
        let visit = Visit { device, placement: Some(rng.random()), rebuilt, batches, is_joined };
        let Visited { mut timings, elapsed } = executor.visit(&visit)?;
        self.sampling_time += elapsed;
        Ok(timings.split_off(leads_in.into()))
    }

    /// The host's and the GPU's time of each turn, or why timestamps are of no use.
    fn visit(
        &mut self,
        executor: &mut Executor<'_, '_>,
        device: DeviceId,
        turns: &[ContestantId],
        rng: &mut impl Rng,
    ) -> Result<Result<Vec<TurnTimes>, String>, NoVerdict> {
        let mut times = vec![(None, None); turns.len()];
        // These go first: each has a submission of its own, so a hang in one is blamed on its build.
        if let Some(pace) =
            self.hosted.clone().filter(|_| self.wants_host_times || self.stamped.is_none())
        {
            let timings = self.run(executor, &pace, (device, turns), rng)?;
            times.iter_mut().zip(timings).for_each(|(time, timing)| time.0 = timing.host_ns);
        }
        let Some(pace) = self.stamped.clone() else { return Ok(Ok(times)) };
        // A visit with an invalid timestamp is taken again whole, so that its block stays balanced.
        let mut failure = String::new();
        for _ in 0..ATTEMPTS {
            let timings = self.run(executor, &pace, (device, turns), rng)?;
            for ((time, timing), contestant) in times.iter_mut().zip(timings).zip(turns) {
                if let Err(cause) = &timing.gpu_ns {
                    *self.dropped.entry(*contestant).or_default() += 1;
                    failure.clone_from(cause);
                }
                *time = (
                    if self.hosted.is_none() { timing.host_ns } else { time.0 },
                    timing.gpu_ns.ok(),
                );
            }
            if times.iter().all(|(_, gpu_ns)| gpu_ns.is_some()) {
                return Ok(Ok(times));
            }
        }
        Ok(Err(failure))
    }
}

/// The host's time for one call, which is the whole call's where there is one, and the GPU's.
type TurnTimes = (Option<f64>, Option<f64>);
