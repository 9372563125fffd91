//! Takes the checker's calls to the backend.

use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Rc;

use rand::RngExt;
use shader_bench_check::{Call, Host, Memory};
use shader_bench_record::Measured;
use shader_bench_workload::{NoVerdict, ResourceId};

use crate::backend::{Backend, CheckedCall, FirstCall, Venue};
use crate::contestant::Contestant;
use crate::context::Context;
use crate::ids::{ContestantId, DeviceId};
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
    contestants: &'a [Option<Contestant>],
    measured: &'a mut [Measured],
    phase: Phase,
    calls_in_a_batch: u32,
    called: Called,
}

fn home_device(build: usize) -> DeviceId {
    DeviceId::alternating().nth(build).expect("the devices alternate without end")
}

fn note_first_call(first: FirstCall, measured: &mut Measured) {
    measured.peak_buffer_bytes = Some(first.peak_buffer_bytes);
    measured.texture_bytes = Some(first.texture_bytes);
    measured.allocations = Some(first.allocations);
    measured.submissions = Some(first.submissions);
    measured.uploaded_bytes = Some(first.uploaded_bytes);
    measured.setup_ns = Some(first.setup_ns);
    measured.first_call_ns = Some(first.call_ns);
    measured.timeline = first.timeline;
}

impl<'a, 'run> CheckHost<'a, 'run> {
    pub fn new(
        context: &'a mut Context<'run>,
        contestants: &'a [Option<Contestant>],
        measured: &'a mut [Measured],
        phase: Phase,
    ) -> Self {
        let called = Called { backend: context.backend.clone(), contestants: BTreeSet::new() };
        Self { context, contestants, measured, phase, calls_in_a_batch: 1, called }
    }

    pub fn after_batches_of(self, calls_in_a_batch: u32) -> Self {
        Self { calls_in_a_batch, ..self }
    }

    fn contestant(&self, build: usize) -> &'a Contestant {
        self.contestants[build].as_ref().expect("a build is compiled before it is checked")
    }

    /// Takes a build's probes, if its last call ran in the arena.
    pub fn probe(&mut self, build: usize) -> Result<(), NoVerdict> {
        let probes = self.context.backend.probes(self.contestant(build).id);
        self.measured[build].probes.extend(probes.map_err(|fault| fault.of_build(build))?);
        Ok(())
    }

    /// Runs some of a call's steps on the build's own resources: afresh if they begin with the first,
    /// and otherwise after those of the last request.
    pub fn run_steps(
        &mut self,
        call: &Call,
        steps: Range<usize>,
        reads: &[ResourceId],
    ) -> Result<Vec<Vec<u8>>, NoVerdict> {
        let (venue, writes) = match steps.start {
            0 => (Venue::Own(home_device(call.build)), &call.writes[..]),
            _ => (Venue::Kept, &[][..]),
        };
        self.send(call.build, &CheckedCall { venue, writes, wipes: &[], steps, reads })
    }

    fn send(&mut self, build: usize, call: &CheckedCall<'_>) -> Result<Vec<Vec<u8>>, NoVerdict> {
        let id = self.contestant(build).id;
        self.called.contestants.insert(id);
        let returned = self.context.backend.call(id, call)?;
        if let Some(first) = returned.first_call {
            note_first_call(first, &mut self.measured[build]);
        }
        Ok(returned.contents)
    }

    /// As many calls as a build gets in a row in a visit: two batches, each with its untimed call.
    fn arena_venue(&mut self, build: usize) -> Venue {
        Venue::Arena {
            device: home_device(build).other(),
            placement: self.context.fork_rng().random(),
            calls: if self.calls_in_a_batch > 1 { 2 * self.calls_in_a_batch + 2 } else { 1 },
        }
    }
}

impl Host for CheckHost<'_, '_> {
    fn call(&mut self, call: &Call) -> Result<Vec<Vec<u8>>, NoVerdict> {
        let Call { build, memory, writes, wipes, reads } = call;
        let contestant = self.contestant(*build);
        self.context.announce(&contestant.case, Some(*build), self.phase);
        let venue = match memory {
            Memory::Fresh => Venue::Own(home_device(*build)),
            Memory::Kept => Venue::Kept,
            Memory::Timed => self.arena_venue(*build),
        };
        let steps = 0..contestant.plan.steps.len();
        self.send(*build, &CheckedCall { venue, writes, wipes, steps, reads })
    }

    fn before_reference(&mut self) {
        let Some(contestant) = self.contestants.iter().flatten().next() else { return };
        let phase = if self.phase == Phase::Witness { Phase::Witness } else { Phase::Reference };
        self.context.announce(&contestant.case, None, phase);
    }
}
