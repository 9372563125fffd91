//! Carries a visit out on one device.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use shader_bench_runner::{
    Batch, ContestantId, ContestantSpec, Timing, Visit, VisitFault, Visited,
};
use shader_bench_timer::{Error, Span};
use shader_bench_workload::NoVerdict;

use crate::arena::{Arena, Load};
use crate::call::{Caller, Taken, per_call};
use crate::contestant::Contestant;
use crate::device::Gpu;
use crate::encode::passes;
use crate::pipelines::Bound;
use crate::platform::Platform;
use crate::stopwatch::MAX_LAPS;

/// Bounds the commands in one submission.
const MAX_STEPS_IN_A_VISIT: usize = 65_536;

/// Calls that are prepared one by one each take a lap, and a visit's laps are read together.
pub(crate) fn most_calls(spec: &ContestantSpec, batches: usize, platform: Platform) -> u32 {
    let steps = &spec.plan.steps;
    let for_steps = (MAX_STEPS_IN_A_VISIT / batches / steps.len().max(1)) as u32;
    if spec.mode.prepares() {
        return for_steps.min(MAX_LAPS / batches as u32);
    }
    // A lap that spans two submissions could have a gap between them.
    let passes =
        |calls: usize| passes(&spec.plan, &Vec::from_iter(0..steps.len()).repeat(calls)).len();
    let passes_of_a_call = (passes(2) - passes(1)) as u32;
    for_steps
        .min(platform.most_unsubmitted_passes.checked_div(passes_of_a_call).unwrap_or(u32::MAX))
}

fn fault_of(id: ContestantId) -> impl Fn(NoVerdict) -> VisitFault {
    move |fault| VisitFault { contestant: Some(id), fault }
}

/// The runs of batches that one contestant has in a row.
fn turns(visit: &Visit) -> impl Iterator<Item = &[Batch]> {
    visit.batches.chunk_by(|earlier, later| earlier.contestant == later.contestant)
}

fn gpu_ns(laps: impl Iterator<Item = Result<Span, Error>>, calls: u32) -> Result<f64, String> {
    let laps: Vec<_> = laps.map(|lap| lap.map(|span| span.duration())).collect();
    let total = laps.into_iter().sum::<Result<Duration, _>>().map_err(|error| error.to_string())?;
    Some(per_call(total, calls))
        .filter(|&time| time > 0.0)
        .ok_or_else(|| "a batch took no time".to_owned())
}

pub(crate) struct Visitor<'a, 'all> {
    pub gpu: &'a Gpu,
    pub arena: &'a mut Arena,
    pub contestant: &'a dyn Fn(ContestantId) -> &'all Contestant,
    pub announce: &'a mut dyn FnMut(Option<ContestantId>),
}

type Bounds = HashMap<ContestantId, Bound>;

impl Visitor<'_, '_> {
    pub fn run(mut self, visit: &Visit) -> Result<Visited, VisitFault> {
        let start = Instant::now();
        let taken = self.bind(visit).and_then(|bounds| match visit.is_joined {
            true => self.joined(visit, &bounds),
            false => self.apart(visit, &bounds),
        });
        // Also after a fault: laps left unread would be taken for the next visit's.
        let mut laps = self.gpu.stopwatch.borrow_mut().read().into_iter();
        let timings = taken?.into_iter().zip(&visit.batches).map(|(taken, batch)| Timing {
            host_ns: (!visit.is_joined).then(|| per_call(taken.host, batch.calls)),
            gpu_ns: gpu_ns(laps.by_ref().take(taken.laps), batch.calls),
            spent_ns: per_call(taken.spent, batch.calls),
        });
        Ok(Visited { timings: timings.collect(), elapsed: start.elapsed() })
    }

    /// Moves the buffers and the commands, and makes the pipelines and bind groups.
    fn bind(&mut self, visit: &Visit) -> Result<Bounds, VisitFault> {
        if let Some(seed) = visit.placement {
            self.arena.shuffle(seed);
            self.gpu.move_commands(seed);
        }
        let mut bounds = Bounds::new();
        let timed = visit.batches.iter().map(|batch| batch.contestant);
        for id in visit.rebuilt.iter().copied().chain(timed) {
            if bounds.contains_key(&id) {
                continue;
            }
            (self.announce)(Some(id));
            let contestant = (self.contestant)(id);
            let compiled = &contestant.compiled[&self.arena.gpu];
            if visit.rebuilt.contains(&id) && !self.gpu.shares_equal_pipelines() {
                compiled.forget_pipelines();
            }
            let bound = compiled.bind(self.gpu, self.arena.places(&contestant.spec.plan));
            bounds.insert(id, bound.map_err(fault_of(id))?);
        }
        Ok(bounds)
    }

    fn caller<'a>(&'a mut self, id: ContestantId, bounds: &'a Bounds) -> Caller<'a> {
        let spec = &(self.contestant)(id).spec;
        Caller { gpu: self.gpu, arena: self.arena, spec, bound: &bounds[&id] }
    }

    fn joined(&mut self, visit: &Visit, bounds: &Bounds) -> Result<Vec<Taken>, VisitFault> {
        let start = Instant::now();
        let gpu = self.gpu;
        // A GPU works on one batch while the next is encoded. A processor would be slowed by that.
        let is_streamed = !gpu.is_software() && gpu.remote.is_none();
        // If this visit hangs, any of its builds may be the cause.
        (self.announce)(None);
        let mut encoder = gpu.encoder();
        let mut laps = Vec::new();
        for batches in turns(visit) {
            let mut caller = self.caller(batches[0].contestant, bounds);
            if !laps.is_empty() {
                gpu.stopwatch.borrow().drain(&mut encoder);
            }
            caller.load(Load::Everything, &mut encoder);
            caller.bound.encode(gpu, &caller.bound.calls(1), None, &mut encoder);
            for batch in batches {
                laps.push(caller.passes_among_other_work(batch.work, batch.calls, &mut encoder));
                if is_streamed {
                    gpu.submit(std::mem::replace(&mut encoder, gpu.encoder()));
                }
            }
        }
        gpu.finish_laps(encoder);
        gpu.stopwatch.borrow_mut().bound_last(laps.iter().sum(), start.elapsed());
        let spent = start.elapsed() / laps.len() as u32;
        gpu.validated().map_err(|fault| VisitFault { contestant: None, fault })?;
        Ok(laps.into_iter().map(|laps| Taken { laps, spent, ..Taken::default() }).collect())
    }

    fn apart(&mut self, visit: &Visit, bounds: &Bounds) -> Result<Vec<Taken>, VisitFault> {
        let mut taken = Vec::new();
        for batches in turns(visit) {
            let id = batches[0].contestant;
            (self.announce)(Some(id));
            let mut caller = self.caller(id, bounds);
            caller.take_over(batches[0].warms_up.into());
            for batch in batches {
                taken.push(caller.batch(batch.work, batch.calls).map_err(fault_of(id))?);
            }
        }
        Ok(taken)
    }
}
