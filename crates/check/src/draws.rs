//! The two draws of a case's random fills.
//!
//! The fixed draw is the same in every run, so that messages, counts of work and the strength of a
//! check are too. A kernel can therefore know it, and it is never timed. The timed draw follows the
//! run's seed.

use std::sync::Arc;

use shader_bench_record::FIXED_SEED;
use shader_bench_workload::{CheckSpec, Data, NoVerdict, Plan, Stream};

#[derive(Clone)]
pub struct Draws {
    /// None for a build that cannot run.
    pub(crate) plans: Vec<Option<Arc<Plan>>>,
    pub(crate) fixed: Data,
    /// None if no fill is random.
    pub(crate) timed: Option<Data>,
    pub(crate) run_seed: u64,
}

/// Differs from [`FIXED_SEED`], even for a run with that seed.
fn timed_seed(run_seed: u64) -> u64 {
    Stream::new(run_seed, "redrawn").bits(0)
}

/// The timed draw alone, for builds that have been checked on it.
pub fn timed_data(
    spec: &CheckSpec,
    plans: &[Option<Arc<Plan>>],
    run_seed: u64,
) -> Result<Data, NoVerdict> {
    Data::new(plans, &spec.folder, timed_seed(run_seed), None).map_err(NoVerdict::failed)
}

impl Draws {
    pub fn new(
        spec: &CheckSpec,
        plans: Vec<Option<Arc<Plan>>>,
        run_seed: u64,
    ) -> Result<Self, NoVerdict> {
        let fixed = Data::new(&plans, &spec.folder, FIXED_SEED, None).map_err(NoVerdict::failed)?;
        let timed = fixed.redrawn(timed_seed(run_seed)).map_err(NoVerdict::failed)?;
        Ok(Self { plans, fixed, timed, run_seed })
    }

    /// The same draws for another case of the same workload, if its plans have the same resources.
    pub fn for_plans(&self, plans: &[Option<Arc<Plan>>]) -> Option<Self> {
        let timed = self.timed.as_ref().and_then(|data| data.for_plans(plans));
        Some(Self {
            plans: plans.to_vec(),
            fixed: self.fixed.for_plans(plans)?,
            timed,
            run_seed: self.run_seed,
        })
    }
}
