//! The two draws of a case's fills.

use std::sync::Arc;

use shader_bench_workload::{CheckSpec, Data, NoVerdict, Plan, Stream};

#[derive(Clone)]
pub struct Draws {
    /// None for a build that cannot run.
    pub(crate) plans: Vec<Option<Arc<Plan>>>,
    pub(crate) timed: Data,
    /// None if no fill is random.
    pub(crate) redrawn: Option<Data>,
}

impl Draws {
    pub fn new(
        spec: &CheckSpec,
        plans: Vec<Option<Arc<Plan>>>,
        seed: u64,
    ) -> Result<Self, NoVerdict> {
        let timed = Data::new(&plans, &spec.folder, seed, None).map_err(NoVerdict::failed)?;
        let redrawn =
            timed.redrawn(Stream::new(seed, "redrawn").bits(0)).map_err(NoVerdict::failed)?;
        Ok(Self { plans, timed, redrawn })
    }

    /// The same draws for another case of the same workload, if its plans have the same resources.
    pub fn for_plans(&self, plans: &[Option<Arc<Plan>>]) -> Option<Self> {
        let redrawn = self.redrawn.as_ref().and_then(|data| data.for_plans(plans));
        Some(Self { plans: plans.to_vec(), timed: self.timed.for_plans(plans)?, redrawn })
    }
}
