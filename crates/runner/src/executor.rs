//! Takes the sampler's visits to the backend.

use shader_bench_workload::NoVerdict;

use crate::backend::{Visit, VisitFault, Visited};
use crate::contestant::Contestant;
use crate::context::Context;
use crate::ids::ContestantId;
use crate::job::Phase;

/// Some contestants of the open arena.
pub(crate) struct Executor<'a, 'run> {
    pub context: &'a mut Context<'run>,
    pub contestants: Vec<&'a Contestant>,
    pub phase: Phase,
}

impl Executor<'_, '_> {
    pub fn ids(&self) -> Vec<ContestantId> {
        self.contestants.iter().map(|contestant| contestant.id).collect()
    }

    /// Tells the observer whose turn it is, and blames a fault on its build.
    pub fn visit(&mut self, visit: &Visit) -> Result<Visited, NoVerdict> {
        let find = |id: ContestantId| {
            let found = self.contestants.iter().find(|contestant| contestant.id == id);
            found.expect("a visit has only the executor's contestants")
        };
        let backend = self.context.backend.clone();
        let mut announce = |id: Option<ContestantId>| {
            let case = &find(id.unwrap_or(visit.batches[0].contestant)).case;
            self.context.announce(case, id.map(|id| find(id).build), self.phase);
        };
        backend.visit(visit, &mut announce).map_err(|VisitFault { contestant, fault }| {
            match contestant {
                Some(id) => fault.of_build(find(id).build),
                None => fault,
            }
        })
    }
}
