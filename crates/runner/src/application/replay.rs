//! One workload of a capture on the device, with the application's own inputs.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use shader_bench_check::{Call, Checker, Draws, EarlierPasses, Host, Memory};
use shader_bench_inspect::{Inspector, Obstacle, StepWork};
use shader_bench_record::FIXED_SEED;
use shader_bench_workload::{BuildId, Data, NoVerdict, Replay, ResourceId};

use crate::backend::{CallMode, CheckedCall, ContestantSpec, FirstCall, Venue};
use crate::contestant::Contestant;
use crate::context::Context;
use crate::ids::DeviceId;
use crate::job::Phase;

/// A capture's workload is resolved for one build, so that is its place in the workload's data.
pub(super) const OWN: BuildId = BuildId::BASELINE;

/// The work of each step, or the file that kept it from being counted and why.
pub(super) type Counted = Vec<Result<StepWork, (String, Obstacle)>>;

/// Compiles a workload for the build of a case.
pub(super) fn contestant(
    case: &str,
    build: BuildId,
    replay: &Replay,
    mode: &CallMode,
    context: &mut Context<'_>,
) -> Result<Contestant, NoVerdict> {
    context.announce(case, Some(build), Phase::Replay);
    let plan = replay.plan.clone()?;
    context.backend.admit(&plan)?;
    let checks = &replay.checks;
    // The application's own inputs are those for which its results hold.
    let own_set = checks.expect_inputs.as_deref();
    let data = Data::new(&[Some(plan.clone())], &checks.folder, FIXED_SEED, own_set)
        .map_err(NoVerdict::failed)?;
    let spec = ContestantSpec::new(plan, mode.clone(), checks, &data, OWN);
    Contestant::compile(case, build, spec, data, context)
}

/// Makes a contestant's calls that are not timed, and frees their resources when it is dropped.
pub(super) struct Player<'a, 'run> {
    contestant: &'a Contestant,
    context: &'a mut Context<'run>,
    pub first_call: Option<FirstCall>,
}

impl<'a, 'run> Player<'a, 'run> {
    pub fn new(contestant: &'a Contestant, context: &'a mut Context<'run>) -> Self {
        Self { contestant, context, first_call: None }
    }

    fn own_call(&self, reads: &[ResourceId]) -> Call {
        let Contestant { plan, data, .. } = self.contestant;
        let writes =
            plan.resources.ids().filter_map(|id| Some((id, data.contents(OWN, id)?.clone())));
        let reads = reads.to_vec();
        Call {
            build: OWN,
            memory: Memory::Fresh,
            writes: writes.collect(),
            wipes: Vec::new(),
            reads,
        }
    }

    /// What `reads` hold after a call.
    pub fn play(&mut self, reads: &[ResourceId]) -> Result<Vec<Vec<u8>>, NoVerdict> {
        self.call(&self.own_call(reads))
    }

    /// The same where the contestant is timed. The arena must be open.
    pub fn play_as_timed(&mut self, reads: &[ResourceId]) -> Result<Vec<Vec<u8>>, NoVerdict> {
        let device = DeviceId::home_of(self.contestant.build).other();
        let venue = Venue::Arena { device, placement: self.context.settings.order_seed, calls: 1 };
        let steps = 0..self.contestant.plan.steps.len();
        self.send(&CheckedCall { venue, writes: &[], wipes: &[], steps, reads })
    }

    /// Holds a call against the results that the application itself had.
    pub fn check(&mut self, replay: &Replay) -> Result<(), NoVerdict> {
        if replay.checks.outputs.iter().all(|output| output.expect.is_none()) {
            return Ok(());
        }
        let settings = self.context.settings;
        let plans = vec![Some(self.contestant.plan.clone())];
        let draws = Draws::new(&replay.checks, plans, settings.seed)?;
        let timeout = Duration::from_nanos(settings.profile.timeout_ns);
        Checker::new(&replay.checks, draws, timeout)?.check_files(OWN, self)
    }

    pub fn count(&mut self) -> Counted {
        let Contestant { case, plan, .. } = self.contestant;
        self.context.announce(case, None, Phase::Reference);
        let mut plan = plan.clone();
        if self.context.capabilities.is_remote {
            Arc::make_mut(&mut plan).runtime_checks.loop_bounds = false;
        }
        let call = &self.own_call(&[]);
        Inspector::new(&plan).count_steps(&call.writes, &mut EarlierPasses { host: self, call })
    }

    fn send(&mut self, call: &CheckedCall<'_>) -> Result<Vec<Vec<u8>>, NoVerdict> {
        let Contestant { id, case, build, .. } = self.contestant;
        self.context.announce(case, Some(*build), Phase::Replay);
        let returned = self.context.backend.call(*id, call)?;
        self.first_call = self.first_call.take().or(returned.first_call);
        Ok(returned.contents)
    }

    fn own_venue(&self) -> Venue {
        Venue::Own(DeviceId::home_of(self.contestant.build))
    }
}

impl Host for Player<'_, '_> {
    fn call(&mut self, call: &Call) -> Result<Vec<Vec<u8>>, NoVerdict> {
        let Call { memory, writes, wipes, reads, .. } = call;
        let venue = if *memory == Memory::Kept { Venue::Kept } else { self.own_venue() };
        let steps = 0..self.contestant.plan.steps.len();
        self.send(&CheckedCall { venue, writes, wipes, steps, reads })
    }

    fn run_steps(
        &mut self,
        call: &Call,
        steps: Range<usize>,
        reads: &[ResourceId],
    ) -> Result<Vec<Vec<u8>>, NoVerdict> {
        let (venue, writes) = match steps.start {
            0 => (self.own_venue(), &call.writes[..]),
            _ => (Venue::Kept, &[][..]),
        };
        self.send(&CheckedCall { venue, writes, wipes: &[], steps, reads })
    }
}

impl Drop for Player<'_, '_> {
    fn drop(&mut self) {
        self.context.backend.end_check(self.contestant.id);
    }
}
