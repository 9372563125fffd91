//! How many calls make a batch.

use std::time::Duration;

use shader_bench_record::Cache;
use shader_bench_workload::NoVerdict;

use crate::backend::{Batch, Timing, Visit, Visited, Work};
use crate::context::Context;
use crate::executor::Executor;
use crate::ids::{ContestantId, DeviceId};

/// A batch lasts at least this many steps of the timer.
const TIMER_STEPS: f64 = 1000.0;
/// From this length on, a call dwarfs what a switch of pipeline or device costs.
pub(crate) const LONG_CALL_NS: f64 = 10e6;
/// From this length on, it also dwarfs a driver's lazy preparation of a pipeline.
const VERY_LONG_CALL_NS: f64 = 250e6;

/// Calls that are restored or evicted one by one vary more than their visits do, so a batch of them
/// takes at least this long.
const LEAST_PREPARED_BATCH_NS: u64 = 400_000;

/// A remote visit costs much whatever its length, and its timestamps vary by a microsecond or so.
/// So fewer and longer batches give the same precision sooner.
const LEAST_REMOTE_BATCH_NS: u64 = 200_000;

/// How one kind of work is batched. All contestants have the same number of calls.
#[derive(Clone, Debug)]
pub(crate) struct Pace {
    pub work: Work,
    pub calls: u32,
    /// What one call of each contestant takes, in the order in which they were given.
    pub costs_ns: Vec<f64>,
}

impl Pace {
    pub fn slowest_ns(&self) -> f64 {
        self.costs_ns.iter().copied().fold(0.0, f64::max)
    }
}

/// What the profile's batch length is spent on.
fn cost_ns(timing: &Timing, is_back_to_back: bool) -> f64 {
    timing.gpu_ns.as_ref().ok().filter(|_| is_back_to_back).map_or(timing.spent_ns, |&time| time)
}

/// The slowest contestant sets the length, so that it takes no longer than it must; the fastest
/// must still outlast the timer's coarseness.
fn calls(costs_ns: &[f64], gpu_ns: &[f64], batch_ns: u64, timer_step_ns: f64, most: u32) -> u32 {
    let for_length = (batch_ns as f64 / costs_ns.iter().copied().fold(0.0, f64::max)).round();
    let for_timer = gpu_ns.iter().map(|time| (TIMER_STEPS * timer_step_ns / time).ceil());
    (for_timer.fold(for_length, f64::max) as u32).clamp(1, most.max(1))
}

pub(crate) struct Calibration<'a, 'field, 'run> {
    pub executor: &'a mut Executor<'field, 'run>,
    pub contestants: &'a [ContestantId],
    pub batch_ns: u64,
    /// Whether calls follow each other with nothing restored or evicted between them.
    pub is_back_to_back: bool,
    pub elapsed: Duration,
}

impl Calibration<'_, '_, '_> {
    fn time(&mut self, device: DeviceId, batch: Batch) -> Result<Timing, NoVerdict> {
        let is_joined = batch.warms_up && batch.work == Work::Passes && !self.is_back_to_back;
        let visit =
            Visit { device, placement: None, rebuilt: Vec::new(), batches: vec![batch], is_joined };
        let Visited { mut timings, elapsed } = self.executor.visit(&visit)?;
        self.elapsed += elapsed;
        Ok(timings.remove(0))
    }

    /// One call on each device, which also prepares its pipelines there. The quicker one counts.
    fn first_calls(
        &mut self,
        contestant: ContestantId,
        device: DeviceId,
        work: Work,
    ) -> Result<Timing, NoVerdict> {
        let batch = Batch { contestant, work, calls: 1, warms_up: false };
        let first = self.time(device, batch)?;
        if first.spent_ns >= VERY_LONG_CALL_NS {
            return Ok(first);
        }
        let mut second = self.time(device.other(), batch)?;
        // A device's first call also makes what evicts or scrubs, which can take many times as long.
        if !self.is_back_to_back && second.gpu_ns.as_ref().is_ok_and(|&ns| ns < LONG_CALL_NS) {
            second = self.time(device.other(), batch)?;
        }
        Ok(if second.spent_ns < first.spent_ns { second } else { first })
    }

    /// Twice: a lone call's time is mostly its launch, which a batch of about the right length dilutes.
    pub fn pace(&mut self, work: Work) -> Result<Pace, NoVerdict> {
        let contestants = self.contestants;
        let Context { backend, capabilities, settings, .. } = &*self.executor.context;
        let batches = 2 * contestants.len() + 1;
        let most = contestants.iter().map(|&id| backend.most_calls(id, batches)).min().unwrap_or(1);
        let step_ns = capabilities.timer_step_ns.unwrap_or(0.0);
        let is_back_to_back = self.is_back_to_back;
        let is_prepared = !is_back_to_back && work == Work::Passes;
        let least_ns = match (is_prepared, capabilities.is_remote && work == Work::Passes) {
            (false, false) => 0,
            (false, true) => LEAST_REMOTE_BATCH_NS,
            (true, false) if settings.cache == Cache::Warm => LEAST_PREPARED_BATCH_NS,
            // Most of such a batch goes on evicting, or on reaching the device.
            (true, _) => 3 * LEAST_PREPARED_BATCH_NS,
        };
        let batch_ns = self.batch_ns.max(least_ns);
        let pace = |timings: Vec<Timing>| {
            let costs_ns: Vec<_> =
                timings.iter().map(|timing| cost_ns(timing, is_back_to_back)).collect();
            let gpu_ns: Vec<_> =
                timings.into_iter().filter_map(|timing| timing.gpu_ns.ok()).collect();
            Pace { work, calls: calls(&costs_ns, &gpu_ns, batch_ns, step_ns, most), costs_ns }
        };
        let turns = contestants.iter().zip(DeviceId::alternating());
        let first_calls = turns.map(|(&id, device)| self.first_calls(id, device, work));
        let first = pace(first_calls.collect::<Result<_, _>>()?);
        if first.slowest_ns() >= (4 * batch_ns) as f64 {
            return Ok(first);
        }
        let batch = |contestant| Batch { contestant, work, calls: first.calls, warms_up: true };
        let timings = contestants.iter().map(|&id| self.time(DeviceId::Second, batch(id)));
        Ok(pace(timings.collect::<Result<_, _>>()?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_batch_fills_the_profiles_length() {
        assert_eq!(calls(&[5e3, 4e3], &[5e3, 4e3], 200_000, 32.0, 1000), 40);
        assert_eq!(calls(&[5e6, 4e6], &[5e6, 4e6], 200_000, 32.0, 1000), 1);
    }

    #[test]
    fn the_fastest_builds_batch_lasts_a_thousand_steps_of_a_coarse_timer() {
        assert_eq!(calls(&[50e3, 10e3], &[50e3, 10e3], 200_000, 1000.0, 1000), 100);
    }
}
