//! Takes the checker's calls to the backend.

use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Rc;

use rand::RngExt;
use shader_bench_check::{Call, Host, Memory};
use shader_bench_record::Measured;
use shader_bench_workload::{BuildId, NoVerdict, PerBuild, ResourceId};

use crate::backend::{Backend, CheckedCall, FirstCall, Venue};
use crate::build_state::BuildState;
use crate::contestant::Contestant;
use crate::context::Context;
use crate::ids::ContestantId;
use crate::ids::DeviceId;
use crate::job::Phase;

/// The contestants that have been called. Their resources are freed when this is dropped.
struct Called {
    backend: Rc<dyn Backend>,
    contestants: BTreeSet<ContestantId>,
}

impl Drop for Called {
    fn drop(&mut self) {
        self.contestants.iter().for_each(|&id| self.backend.end_check(id));
    }
}

/// A build is first checked on resources of its own, and after timing in the other device's arena.
pub(crate) struct CheckHost<'a, 'run> {
    context: &'a mut Context<'run>,
    builds: &'a mut PerBuild<BuildState>,
    phase: Phase,
    calls_in_a_batch: u32,
    called: Called,
}

pub(crate) fn note_first_call(first: FirstCall, measured: &mut Measured) {
    measured.peak_buffer_bytes = Some(first.peak_buffer_bytes);
    measured.texture_bytes = Some(first.texture_bytes);
    measured.allocations = Some(first.allocations);
    measured.submissions = Some(first.submissions);
    measured.uploaded_bytes = Some(first.uploaded_bytes);
    measured.setup_ns = Some(first.setup_ns);
    measured.first_pipeline_ns = Some(first.pipeline_ns);
    measured.first_call_ns = Some(first.call_ns);
    measured.timeline = first.timeline;
}

impl<'a, 'run> CheckHost<'a, 'run> {
    pub fn new(
        context: &'a mut Context<'run>,
        builds: &'a mut PerBuild<BuildState>,
        phase: Phase,
    ) -> Self {
        let called = Called { backend: context.backend.clone(), contestants: BTreeSet::new() };
        Self { context, builds, phase, calls_in_a_batch: 1, called }
    }

    pub fn after_batches_of(self, calls_in_a_batch: u32) -> Self {
        Self { calls_in_a_batch, ..self }
    }

    fn contestant(&self, build: BuildId) -> &Contestant {
        self.builds[build].contestant.as_ref().expect("a build is compiled before it is checked")
    }

    /// Traces a call as it was timed. The arena must be open.
    pub fn trace(&mut self, build: BuildId) -> Result<(), NoVerdict> {
        let case = self.contestant(build).case.clone();
        self.context.announce(&case, Some(build), self.phase);
        let spans = self.context.backend.trace(self.contestant(build).id, DeviceId::home_of(build));
        self.builds[build].measured.warm_timeline = spans.map_err(|fault| fault.of_build(build))?;
        Ok(())
    }

    /// Takes a build's probes, if its last call ran in the arena.
    pub fn probe(&mut self, build: BuildId) -> Result<(), NoVerdict> {
        let probes = self.context.backend.probes(self.contestant(build).id);
        self.builds[build].measured.probes.extend(probes.map_err(|fault| fault.of_build(build))?);
        Ok(())
    }

    fn send(&mut self, build: BuildId, call: &CheckedCall<'_>) -> Result<Vec<Vec<u8>>, NoVerdict> {
        let id = self.contestant(build).id;
        self.called.contestants.insert(id);
        let returned = self.context.backend.call(id, call)?;
        if let Some(first) = returned.first_call {
            note_first_call(first, &mut self.builds[build].measured);
        }
        Ok(returned.contents)
    }

    /// As many calls as a build gets in a row in a visit: two batches, each with its untimed call.
    fn arena_venue(&mut self, build: BuildId) -> Venue {
        Venue::Arena {
            device: DeviceId::home_of(build).other(),
            placement: self.context.fork_rng().random(),
            calls: if self.calls_in_a_batch > 1 { 2 * self.calls_in_a_batch + 2 } else { 1 },
        }
    }
}

impl Host for CheckHost<'_, '_> {
    fn call(&mut self, call: &Call) -> Result<Vec<Vec<u8>>, NoVerdict> {
        let Call { build, memory, writes, wipes, reads } = call;
        let build = *build;
        let case = self.contestant(build).case.clone();
        self.context.announce(&case, Some(build), self.phase);
        let venue = match memory {
            Memory::Fresh => Venue::Own(DeviceId::home_of(build)),
            Memory::Kept => Venue::Kept,
            Memory::Timed => self.arena_venue(build),
        };
        let steps = 0..self.contestant(build).plan.steps.len();
        self.send(build, &CheckedCall { venue, writes, wipes, steps, reads })
    }

    fn run_steps(
        &mut self,
        call: &Call,
        steps: Range<usize>,
        reads: &[ResourceId],
    ) -> Result<Vec<Vec<u8>>, NoVerdict> {
        let build = call.build;
        let (venue, writes) = match steps.start {
            0 => (Venue::Own(DeviceId::home_of(build)), &call.writes[..]),
            _ => (Venue::Kept, &[][..]),
        };
        self.send(build, &CheckedCall { venue, writes, wipes: &[], steps, reads })
    }

    fn before_reference(&mut self) {
        let mut compiled = self.builds.iter().flat_map(|state| &state.contestant);
        let Some(contestant) = compiled.next() else { return };
        let phase = if self.phase == Phase::Witness { Phase::Witness } else { Phase::Reference };
        self.context.announce(&contestant.case, None, phase);
    }
}
