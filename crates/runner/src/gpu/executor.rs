//! Carries the sampler's visits out on the devices.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use shader_bench_timer::{Error, Span};
use shader_bench_workload::NoVerdict;

use super::arena::{Arena, Load};
use super::call::{Caller, Taken, per_call};
use super::contestant::Contestant;
use super::device::Gpu;
use super::devices::Context;
use super::pipelines::Bound;
use super::stopwatch::MAX_LAPS;
use crate::executor::{Executor, Timing, Visit};
use crate::job::Phase;

/// Bounds the commands in one submission.
const MAX_STEPS_IN_A_VISIT: usize = 65_536;

pub(crate) struct GpuExecutor<'a, 'run> {
    pub context: &'a mut Context<'run>,
    pub arenas: &'a mut [Arena; 2],
    /// Only those that are there are asked for.
    pub contestants: Vec<Option<&'a Contestant>>,
    pub phase: Phase,
}

impl<'a, 'run> GpuExecutor<'a, 'run> {
    fn gpu(&self, visit: &Visit) -> &'run Gpu {
        &self.context.gpus()[self.arenas[visit.device].device]
    }

    fn contestant(&self, index: usize) -> &'a Contestant {
        self.contestants[index].expect("the sampler was given only contestants that are there")
    }

    fn batches(&mut self, visit: &Visit) -> Result<Vec<Taken>, NoVerdict> {
        let gpu = self.gpu(visit);
        if let Some(seed) = visit.placement {
            self.arenas[visit.device].shuffle(seed);
            gpu.move_commands(seed);
        }
        let mut bounds = HashMap::new();
        for index in
            visit.rebuilt.iter().copied().chain(visit.batches.iter().map(|it| it.contestant))
        {
            if bounds.contains_key(&index) {
                continue;
            }
            let contestant = self.contestant(index);
            self.context.announce(&contestant.case, Some(contestant.build), self.phase);
            let compiled = &contestant.compiled[self.arenas[visit.device].device];
            if visit.rebuilt.contains(&index) {
                compiled.forget_pipelines();
            }
            let bound = compiled.bind(gpu, self.arenas[visit.device].places(contestant.plan()));
            bounds.insert(index, bound.map_err(|fault| fault.of_build(index))?);
        }
        if visit.is_joined { self.joined(visit, &bounds) } else { self.apart(visit, &bounds) }
    }

    fn joined(
        &mut self,
        visit: &Visit,
        bounds: &HashMap<usize, Bound>,
    ) -> Result<Vec<Taken>, NoVerdict> {
        let (gpu, start) = (self.gpu(visit), Instant::now());
        // If this submission hangs, any of its builds may be the cause.
        self.context.announce(&self.contestant(visit.batches[0].contestant).case, None, self.phase);
        let (mut encoder, mut laps) = (gpu.encoder(), Vec::new());
        for batches in visit.batches.chunk_by(|a, b| a.contestant == b.contestant) {
            let index = batches[0].contestant;
            let contestant = self.contestant(index);
            let arena = &mut self.arenas[visit.device];
            let mut caller = Caller { gpu, arena, contestant, bound: &bounds[&index] };
            if !laps.is_empty() {
                gpu.stopwatch.borrow().drain(&mut encoder);
            }
            caller.load(Load::Everything, &mut encoder);
            caller.bound.encode(&caller.bound.calls(1), None, &mut encoder);
            laps.extend(batches.iter().map(|batch| caller.passes(batch.calls, true, &mut encoder)));
        }
        gpu.finish(encoder);
        gpu.stopwatch.borrow_mut().bound_last(laps.iter().sum(), start.elapsed());
        let spent = start.elapsed() / laps.len() as u32;
        gpu.validated().map(|()| {
            laps.into_iter().map(|laps| Taken { laps, spent, ..Taken::default() }).collect()
        })
    }

    fn apart(
        &mut self,
        visit: &Visit,
        bounds: &HashMap<usize, Bound>,
    ) -> Result<Vec<Taken>, NoVerdict> {
        let (gpu, mut taken) = (self.gpu(visit), Vec::new());
        for batches in visit.batches.chunk_by(|a, b| a.contestant == b.contestant) {
            let index = batches[0].contestant;
            let contestant = self.contestant(index);
            self.context.announce(&contestant.case, Some(contestant.build), self.phase);
            let arena = &mut self.arenas[visit.device];
            let mut caller = Caller { gpu, arena, contestant, bound: &bounds[&index] };
            caller.take_over(batches[0].warms_up);
            for batch in batches {
                taken.push(
                    caller.batch(batch.work, batch.calls).map_err(|fault| fault.of_build(index))?,
                );
            }
        }
        Ok(taken)
    }
}

fn gpu_ns(laps: impl Iterator<Item = Result<Span, Error>>, calls: u32) -> Result<f64, String> {
    let laps: Vec<_> = laps.map(|lap| lap.map(|span| span.duration())).collect();
    let total = laps.into_iter().sum::<Result<Duration, _>>().map_err(|error| error.to_string())?;
    Some(per_call(total, calls))
        .filter(|&time| time > 0.0)
        .ok_or_else(|| "a batch took no time".to_owned())
}

impl Executor for GpuExecutor<'_, '_> {
    fn timer_step_ns(&self) -> Option<f64> {
        self.context.timer().map(|timer| timer.step_ns)
    }

    fn is_software(&self) -> bool {
        self.context.gpus()[0].is_software()
    }

    /// Calls that are prepared one by one each take a lap, and a visit's laps are read together.
    fn most_calls(&self, contestant: usize, batches: usize) -> u32 {
        let contestant = self.contestant(contestant);
        let for_steps =
            (MAX_STEPS_IN_A_VISIT / batches / contestant.plan().steps.len().max(1)) as u32;
        if contestant.mode.prepares() {
            for_steps.min(MAX_LAPS / batches as u32)
        } else {
            for_steps
        }
    }

    fn visit(&mut self, visit: &Visit) -> Result<(Vec<Timing>, Duration), NoVerdict> {
        self.context.hold_clocks();
        let start = Instant::now();
        let taken = self.batches(visit);
        // Also after a fault: laps left unread would be taken for the next visit's.
        let mut laps = self.gpu(visit).stopwatch.borrow_mut().read().into_iter();
        let timings = taken?.into_iter().zip(&visit.batches).map(|(taken, batch)| Timing {
            host_ns: (!visit.is_joined).then(|| per_call(taken.host, batch.calls)),
            gpu_ns: gpu_ns(laps.by_ref().take(taken.laps), batch.calls),
            spent_ns: per_call(taken.spent, batch.calls),
        });
        Ok((timings.collect(), start.elapsed()))
    }
}
