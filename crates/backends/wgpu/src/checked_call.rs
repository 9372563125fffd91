//! Makes the calls that are checked, and not timed.

use std::time::Instant;

use shader_bench_record::Series;
use shader_bench_runner::{
    CheckedCall, ContestantSpec, DeviceId, FirstCall, PerDevice, Returned, Venue,
};
use shader_bench_workload::{NoVerdict, ResourceId, Role};

use crate::arena::{Arena, Load};
use crate::call::{Caller, submissions};
use crate::contestant::Contestant;
use crate::device::Gpu;
use crate::devices::{Devices, GpuId};
use crate::memory::Allocator;
use crate::pipelines::Bound;
use crate::trace;

/// Where a contestant's last checked call ran.
struct Placed {
    gpu: GpuId,
    bound: Bound,
    is_own: bool,
}

/// What one contestant's checked calls keep for the next.
#[derive(Default)]
pub(crate) struct Checks {
    placed: Option<Placed>,
    was_called: bool,
}

impl Checks {
    pub fn free(&mut self) {
        self.placed = None;
    }

    pub fn call(
        &mut self,
        devices: &Devices,
        arenas: Option<&mut PerDevice<Arena>>,
        contestant: &Contestant,
        call: &CheckedCall<'_>,
    ) -> Result<Returned, NoVerdict> {
        let setup = match call.venue {
            Venue::Own(device) => self.place_on_own(devices, device, contestant)?,
            Venue::Kept => None,
            Venue::Arena { device, placement, calls } => {
                let arena =
                    &mut arenas.expect("only a timed build is checked in the arena")[device];
                arena.shuffle(placement);
                return self.call_in_arena(&devices[arena.gpu], arena, contestant, call, calls);
            }
        };
        let Placed { gpu, bound, .. } = self.placed.as_ref().expect("a first call is placed");
        let gpu = &devices[*gpu];
        let mut encoder = gpu.encoder();
        let mut first_call = setup.filter(|_| !self.was_called);
        self.was_called = true;
        if let Some(first) = &mut first_call {
            trace::first_call(gpu, bound, contestant.spec.mode.kind, call.writes, first)?;
        } else {
            for (id, bytes) in call.writes {
                gpu.write_in_pieces(&bound.places[*id], bytes);
            }
            for (id, range) in call.wipes {
                gpu.clear(&bound.places[*id].part(range.clone()), &mut encoder);
            }
            bound.encode_checked(gpu, &Vec::from_iter(call.steps.clone()), None, &mut encoder)?;
        }
        Ok(Returned { contents: read(gpu, bound, call.reads, encoder)?, first_call })
    }

    /// Clears the scratch of the contestant's own resources. If they had to be allocated, this says
    /// what that took.
    fn place_on_own(
        &mut self,
        devices: &Devices,
        device: DeviceId,
        contestant: &Contestant,
    ) -> Result<Option<FirstCall>, NoVerdict> {
        let start = Instant::now();
        let id = GpuId::usual(device);
        let gpu = &devices[id];
        let ContestantSpec { plan, mode, .. } = &contestant.spec;
        let mut setup = None;
        let bound = match self.placed.take().filter(|placed| placed.is_own && placed.gpu == id) {
            Some(placed) => placed.bound,
            None => {
                let compiled = &contestant.compiled[&id];
                compiled.pipelines(gpu);
                let pipeline_time = contestant.compile_time + start.elapsed();
                let mut allocator = Allocator::default();
                let bound = compiled.bind(gpu, allocator.allocate(gpu, plan))?;
                setup = Some(FirstCall {
                    peak_buffer_bytes: allocator.buffer_bytes,
                    texture_bytes: allocator.texture_bytes,
                    allocations: allocator.allocations,
                    submissions: submissions(mode.kind, plan.steps.len()),
                    setup_ns: (contestant.compile_time + start.elapsed()).as_nanos() as u64,
                    pipeline_ns: pipeline_time.as_nanos() as u64,
                    ..FirstCall::default()
                });
                bound
            }
        };
        let mut encoder = gpu.encoder();
        for scratch in bound.places_where(|resource| resource.role == Role::Scratch) {
            gpu.clear(scratch, &mut encoder);
        }
        gpu.submit(encoder);
        self.placed = Some(Placed { gpu: id, bound, is_own: true });
        Ok(setup)
    }

    fn call_in_arena(
        &mut self,
        gpu: &Gpu,
        arena: &mut Arena,
        contestant: &Contestant,
        call: &CheckedCall<'_>,
        calls: u32,
    ) -> Result<Returned, NoVerdict> {
        let spec = &contestant.spec;
        let bound = contestant.compiled[&arena.gpu].bind(gpu, arena.places(&spec.plan))?;
        let mut encoder = gpu.encoder();
        arena.load(gpu, spec, Load::Everything, &mut encoder);
        gpu.submit(encoder);
        // The arena has the timed inputs already, and lacks only the poison.
        for (id, bytes) in call.writes {
            if spec.plan.resources[*id].role == Role::Output {
                gpu.write_in_pieces(&bound.places[*id], bytes);
            }
        }
        let mut encoder = gpu.encoder();
        if spec.plan.resources.iter().any(|resource| resource.role.is_restored()) {
            for _ in 0..calls {
                arena.load(gpu, spec, Load::Restored, &mut encoder);
                bound.encode(gpu, &bound.calls(1), None, &mut encoder);
            }
        } else {
            bound.encode(gpu, &bound.calls(calls), None, &mut encoder);
        }
        let contents = read(gpu, &bound, call.reads, encoder);
        // The checker goes on to write other inputs here.
        arena.forget_contents();
        self.placed = Some(Placed { gpu: arena.gpu, bound, is_own: false });
        Ok(Returned { contents: contents?, first_call: None })
    }

    pub fn probes(
        &self,
        devices: &Devices,
        arenas: &mut PerDevice<Arena>,
        spec: &ContestantSpec,
    ) -> Result<Vec<(String, Series)>, NoVerdict> {
        let Some(Placed { gpu, bound, .. }) = &self.placed else { return Ok(Vec::new()) };
        Caller { gpu: &devices[*gpu], arena: &mut arenas[gpu.device], spec, bound }.probes()
    }
}

fn read(
    gpu: &Gpu,
    bound: &Bound,
    reads: &[ResourceId],
    encoder: wgpu::CommandEncoder,
) -> Result<Vec<Vec<u8>>, NoVerdict> {
    gpu.read_in_pieces(&Vec::from_iter(reads.iter().map(|&id| &bound.places[id])), encoder)
}
