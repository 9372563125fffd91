//! Puts the points of a race on the devices, a few at a time.

use std::collections::HashMap;

use shader_bench_check::timed_data;
use shader_bench_workload::NoVerdict;

use crate::backend::CallMode;
use crate::contestant::Contestant;
use crate::context::Context;
use crate::executor::Executor;
use crate::job::{Phase, RacePlan};

pub(crate) struct Track<'a, 'run> {
    plan: &'a RacePlan,
    context: &'a mut Context<'run>,
    mode: CallMode,
    /// Those of the current field, by point.
    contestants: HashMap<usize, Contestant>,
}

impl<'a, 'run> Track<'a, 'run> {
    pub fn new(plan: &'a RacePlan, mode: CallMode, context: &'a mut Context<'run>) -> Self {
        Self { plan, context, mode, contestants: HashMap::new() }
    }

    fn contestant(&mut self, point: usize) -> Result<Contestant, NoVerdict> {
        let case = &self.plan.cases[point];
        let build = self.plan.build;
        self.context.announce(&case.id, Some(build), Phase::Race);
        let own = case.builds[build].clone()?;
        // Points mostly differ in code alone, and then share their data.
        let twin = self.contestants.values().find(|other| other.plan.resources == own.resources);
        let data = match twin {
            Some(twin) => twin.data.clone(),
            None => {
                let mut plans = vec![None; case.builds.count()];
                plans[build.index()] = Some(own);
                timed_data(&case.checks, &plans, self.context.settings.seed)?
            }
        };
        Contestant::new(case, build, &data, self.mode.clone(), self.context)
    }

    /// An executor whose contestants are these points, in this order.
    pub fn field(&mut self, points: &[usize]) -> Result<Executor<'_, 'run>, NoVerdict> {
        self.context.backend.close_arena();
        self.contestants.retain(|point, _| points.contains(point));
        for &point in points {
            if !self.contestants.contains_key(&point) {
                let contestant = self.contestant(point)?;
                self.contestants.insert(point, contestant);
            }
        }
        let contestants: Vec<_> = points.iter().map(|point| &self.contestants[point]).collect();
        let uncounted: Vec<_> =
            contestants.iter().map(|contestant| (contestant.id, None)).collect();
        self.context.backend.open_arena(&uncounted);
        Ok(Executor { context: self.context, contestants, phase: Phase::Race })
    }
}

impl Drop for Track<'_, '_> {
    fn drop(&mut self) {
        self.context.backend.close_arena();
    }
}
