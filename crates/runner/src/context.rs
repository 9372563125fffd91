//! What all of a worker's jobs share.

use std::rc::Rc;
use std::sync::Arc;

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use shader_bench_check::Draws;
use shader_bench_workload::{BuildId, Plan};

use crate::backend::{Backend, Capabilities};
use crate::checker_ahead::CheckerAhead;
use crate::host_memory::{self, DeviceMemory};
use crate::ids::ContestantId;
use crate::job::{Activity, Observer, Phase, Settings};

pub(crate) struct Context<'a> {
    pub backend: Rc<dyn Backend>,
    pub capabilities: Capabilities,
    pub settings: &'a Settings,
    pub observer: &'a mut dyn Observer,
    /// Those of the last case, with its workload, if it was a point of a sweep.
    pub last_draws: Option<(String, Draws)>,
    pub checker_ahead: Option<CheckerAhead>,
    rng: ChaCha8Rng,
    contestants_so_far: u64,
}

impl<'a> Context<'a> {
    pub fn new(
        backend: Rc<dyn Backend>,
        settings: &'a Settings,
        observer: &'a mut dyn Observer,
    ) -> Self {
        Self {
            capabilities: backend.capabilities(),
            backend,
            settings,
            observer,
            last_draws: None,
            checker_ahead: None,
            rng: ChaCha8Rng::seed_from_u64(settings.order_seed),
            contestants_so_far: 0,
        }
    }

    pub fn new_contestant_id(&mut self) -> ContestantId {
        self.contestants_so_far += 1;
        ContestantId(self.contestants_so_far)
    }

    /// About how much host memory the builds of a case take, when they have these plans.
    pub fn host_bytes<'plan>(&self, plans: impl Iterator<Item = &'plan Arc<Plan>>) -> u64 {
        let device_memory = match self.capabilities.is_software {
            true => DeviceMemory::OnTheHost,
            false => DeviceMemory::Apart,
        };
        plans.map(|plan| host_memory::needed_bytes(plan, device_memory)).max().unwrap_or(0)
    }

    /// A generator of its own for one piece of work, drawn from the run's.
    pub fn fork_rng(&mut self) -> ChaCha8Rng {
        ChaCha8Rng::from_rng(&mut self.rng)
    }

    pub fn announce(&mut self, case: &str, build: Option<BuildId>, phase: Phase) {
        self.observer.activity(Activity { case: case.to_owned(), build, phase });
    }
}
