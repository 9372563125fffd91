//! Makes the checker's calls on the devices.

use std::collections::HashMap;
use std::ops::Range;
use std::time::Instant;

use rand::RngExt;
use shader_bench_check::{Call, Host, Memory};
use shader_bench_record::Measured;
use shader_bench_workload::{NoVerdict, Role};

use super::arena::{Arena, Load};
use super::call::{Caller, submissions};
use super::contestant::Contestant;
use super::device::Gpu;
use super::devices::Context;
use super::memory::Allocator;
use super::pipelines::Bound;
use super::trace;
use super::transfer::to_vec_in_parallel;
use crate::job::Phase;

/// Where a build's last call ran.
struct Placed {
    device: usize,
    bound: Bound,
    is_own: bool,
}

/// A build is first checked on resources of its own, and after timing in the other device's arena.
pub(crate) struct CheckHost<'a, 'run> {
    context: &'a mut Context<'run>,
    contestants: &'a [Option<Contestant>],
    measured: &'a mut [Measured],
    phase: Phase,
    /// With the calls in a timed batch.
    arenas: Option<(&'a mut [Arena; 2], u32)>,
    placed: HashMap<usize, Placed>,
}

impl<'a, 'run> CheckHost<'a, 'run> {
    pub fn new(
        context: &'a mut Context<'run>,
        contestants: &'a [Option<Contestant>],
        measured: &'a mut [Measured],
        phase: Phase,
    ) -> Self {
        Self { context, contestants, measured, phase, arenas: None, placed: HashMap::new() }
    }

    pub fn in_arenas(self, arenas: &'a mut [Arena; 2], calls: u32) -> Self {
        Self { arenas: Some((arenas, calls)), ..self }
    }

    fn contestant(&self, build: usize) -> &'a Contestant {
        self.contestants[build].as_ref().expect("a build is compiled before it is checked")
    }

    /// Takes a build's probes, if its last call ran in the arena.
    pub fn probe(&mut self, build: usize) -> Result<(), NoVerdict> {
        let contestant = self.contestant(build);
        let (Some(Placed { device, bound, .. }), Some((arenas, _))) =
            (self.placed.get(&build), &mut self.arenas)
        else {
            return Ok(());
        };
        let mut caller = Caller {
            gpu: &self.context.gpus()[*device],
            arena: &mut arenas[*device % 2],
            contestant,
            bound,
        };
        self.measured[build].probes.extend(caller.probes().map_err(|fault| fault.of_build(build))?);
        Ok(())
    }

    fn place_on_own(&mut self, contestant: &Contestant) -> Result<(), NoVerdict> {
        let (build, device, start) = (contestant.build, contestant.build % 2, Instant::now());
        let gpu = &self.context.gpus()[device];
        if !self.placed.get(&build).is_some_and(|placed| placed.is_own) {
            let mut allocator = Allocator::default();
            let bound = contestant.compiled[device]
                .bind(gpu, allocator.allocate(gpu, contestant.plan()))?;
            self.placed.insert(build, Placed { device, bound, is_own: true });
            let measured = &mut self.measured[build];
            measured.peak_buffer_bytes = Some(allocator.buffer_bytes);
            measured.texture_bytes = Some(allocator.texture_bytes);
            measured.allocations = Some(allocator.allocations);
            measured.submissions =
                Some(submissions(contestant.mode.kind, contestant.plan().steps.len()));
            measured
                .setup_ns
                .get_or_insert((contestant.compile_time + start.elapsed()).as_nanos() as u64);
        }
        let mut encoder = gpu.encoder();
        let scratch = self.placed[&build].bound.places_where(|it| it.role == Role::Scratch);
        scratch.for_each(|place| gpu.clear(place, &mut encoder));
        gpu.submit(encoder);
        Ok(())
    }

    /// Runs some of a call's steps on the build's own resources: afresh if they begin with the first,
    /// and otherwise after those of the last request.
    pub fn run_steps(
        &mut self,
        call: &Call,
        steps: Range<usize>,
        reads: &[usize],
    ) -> Result<Vec<Vec<u8>>, NoVerdict> {
        let writes = if steps.start == 0 { &call.writes[..] } else { &[] };
        if steps.start == 0 {
            self.place_on_own(self.contestant(call.build))?;
        }
        let Placed { device, bound, .. } = &self.placed[&call.build];
        let gpu = &self.context.gpus()[*device];
        writes.iter().for_each(|(id, bytes)| gpu.write(&bound.places[*id], bytes));
        let mut encoder = gpu.encoder();
        bound.encode(&Vec::from_iter(steps), None, &mut encoder);
        read(gpu, bound, reads, encoder)
    }

    /// Runs as many calls as a visit does, each on the outputs and the scratch that the last left.
    fn call_as_timed(&mut self, contestant: &Contestant, call: &Call) -> Result<(), NoVerdict> {
        let (arenas, calls) =
            self.arenas.as_mut().expect("only a build that was timed is checked as timed");
        let arena = &mut arenas[1 - contestant.build % 2];
        let (device, gpu) = (arena.device, &self.context.gpus()[arena.device]);
        arena.shuffle(self.context.fork_rng().random());
        let bound = contestant.compiled[device].bind(gpu, arena.places(contestant.plan()))?;
        let (mut caller, mut encoder) =
            (Caller { gpu, arena, contestant, bound: &bound }, gpu.encoder());
        caller.load(Load::Everything, &mut encoder);
        gpu.submit(encoder);
        let poisons =
            call.writes.iter().filter(|(id, _)| bound.plan.resources[*id].role == Role::Output);
        poisons.for_each(|(id, bytes)| gpu.write_in_parallel(&bound.places[*id], bytes));
        let mut encoder = gpu.encoder();
        let count = if *calls > 1 { 2 * *calls + 2 } else { 1 };
        if bound.plan.resources.iter().any(|resource| resource.role.is_restored()) {
            for _ in 0..count {
                caller.load(Load::Restored, &mut encoder);
                bound.encode(&bound.calls(1), None, &mut encoder);
            }
        } else {
            bound.encode(&bound.calls(count), None, &mut encoder);
        }
        gpu.finish(encoder);
        // The checker goes on to write other inputs here.
        arena.forget_contents();
        self.placed.insert(contestant.build, Placed { device, bound, is_own: false });
        gpu.validated()
    }
}

fn read(
    gpu: &Gpu,
    bound: &Bound,
    reads: &[usize],
    mut encoder: wgpu::CommandEncoder,
) -> Result<Vec<Vec<u8>>, NoVerdict> {
    let download = gpu.download(reads.iter().map(|&id| &bound.places[id]), &mut encoder);
    gpu.finish(encoder);
    download.read(gpu, |contents| contents.iter().map(|bytes| to_vec_in_parallel(bytes)).collect())
}

impl Host for CheckHost<'_, '_> {
    fn call(&mut self, call: &Call) -> Result<Vec<Vec<u8>>, NoVerdict> {
        let contestant = self.contestant(call.build);
        self.context.announce(&contestant.case, Some(call.build), self.phase);
        match call.memory {
            Memory::Timed => return self.call_as_timed(contestant, call).map(|()| Vec::new()),
            Memory::Fresh => self.place_on_own(contestant)?,
            Memory::Kept => {}
        }
        let Placed { device, bound, .. } = &self.placed[&call.build];
        let (gpu, measured) = (&self.context.gpus()[*device], &mut self.measured[call.build]);
        let mut encoder = gpu.encoder();
        if measured.first_call_ns.is_none() {
            trace::first_call(gpu, bound, contestant.mode.kind, &call.writes, measured)?;
        } else {
            call.writes
                .iter()
                .for_each(|(id, bytes)| gpu.write_in_parallel(&bound.places[*id], bytes));
            call.wipes.iter().for_each(|(id, range)| {
                gpu.clear(&bound.places[*id].part(range.clone()), &mut encoder)
            });
            bound.encode_checked(gpu, &bound.calls(1), None, &mut encoder)?;
        }
        read(gpu, bound, &call.reads, encoder)
    }

    fn before_reference(&mut self) {
        let Some(contestant) = self.contestants.iter().flatten().next() else { return };
        let phase = if self.phase == Phase::Witness { Phase::Witness } else { Phase::Reference };
        self.context.announce(&contestant.case, None, phase);
    }
}
