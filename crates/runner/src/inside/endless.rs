//! Keeps a candidate off the device if it may never end on inputs that nobody chose for it.

use std::sync::Arc;

use shader_bench_check::Checker;
use shader_bench_inspect::{Budget, Inspection, Obstacle, Purpose};
use shader_bench_workload::{BuildId, Cause, NoVerdict, Plan};

use super::ahead::Ahead;
use super::builds::Inside;
use crate::check_host::CheckHost;

/// An invocation may loop this often, or 16 times as often as one of the baseline does.
const MOST_TURNS: u32 = 65_535;

fn ends(build: BuildId, seen: Option<Inspection>, cause: Cause) -> Result<(), NoVerdict> {
    match seen.and_then(|seen| seen.obstacle) {
        Some((_, why @ (Obstacle::TooManyTurns(_) | Obstacle::TooLong))) => {
            Err(NoVerdict::new(cause, why).of_build(build))
        }
        _ => Ok(()),
    }
}

impl Inside {
    /// None if a build has no loops, or no baseline to measure them by.
    fn budget_for_loops(&self, build: BuildId, plan: &Plan) -> Option<Budget> {
        let baseline = self.baseline_of(build).filter(|seen| seen.obstacle.is_none())?;
        let turns = MOST_TURNS.max(baseline.turns.saturating_mul(16));
        let budget = Budget { turns, purpose: Purpose::WorkAndStrays, ..Budget::FAULTS };
        plan.programs.iter().any(|program| program.has_loops).then_some(budget)
    }

    /// For a plan on which a candidate may take bytes for other members than they are.
    pub fn ends_on_this_plan(
        &self,
        build: BuildId,
        plan: &Arc<Plan>,
        checker: &Checker,
        host: &mut CheckHost<'_, '_>,
    ) -> Result<(), NoVerdict> {
        let call = checker.first_call(build);
        let seen = self.budget_for_loops(build, plan);
        let seen = seen.map(|budget| self.start(plan, checker).inspect(&call, budget, host));
        ends(build, seen, Cause::WrongOutput)
    }

    /// The device is not asked for what earlier passes write, since a build's first call is timed.
    pub fn ends_if_guessed(
        &self,
        build: BuildId,
        plan: &Arc<Plan>,
        checker: &Checker,
    ) -> Result<(), NoVerdict> {
        let seen =
            self.budget_for_loops(build, plan).filter(|_| self.is_guessed).and_then(|budget| {
                Ahead::start(
                    self.start(plan, checker).inspector,
                    &checker.first_call(build),
                    budget,
                )
            });
        ends(build, seen.and_then(Ahead::finish), Cause::Withheld)
    }
}
