//! A case's checker, made before its turn.

use std::sync::Arc;
use std::time::Duration;

use shader_bench_check::{Checker, Draws};
use shader_bench_workload::{CasePlan, Plan};

/// A checker that has called no build yet, and the plans that it is for.
pub(crate) struct CheckerAhead {
    case: String,
    plans: Vec<Option<Arc<Plan>>>,
    checker: Checker,
}

impl CheckerAhead {
    /// None if it is for another case, or if a build has since got another plan or lost its own.
    pub fn take_for(self, case: &CasePlan, plans: &[Option<Arc<Plan>>]) -> Option<Checker> {
        let addresses = |plans: &[Option<Arc<Plan>>]| {
            Vec::from_iter(plans.iter().map(|plan| plan.as_ref().map(Arc::as_ptr)))
        };
        (self.case == case.id && addresses(&self.plans) == addresses(plans)).then_some(self.checker)
    }

    /// A case that fails here fails again in its turn, and is reported then.
    pub fn new(case: &CasePlan, seed: u64, timeout: Duration) -> Option<Self> {
        let plans = Vec::from_iter(case.builds.iter().map(|plan| plan.clone().ok()));
        let draws = Draws::new(&case.checks, plans.clone(), seed).ok()?;
        let mut checker = Checker::new(&case.checks, draws, timeout).ok()?;
        checker.run_builtin_reference().ok()?;
        Some(Self { case: case.id.clone(), plans, checker })
    }
}
