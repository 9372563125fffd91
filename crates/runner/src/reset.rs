//! What is put back before each timed call, so that it gains nothing from the calls before it.
//!
//! Whatever a call can both write and read is put back as the check's first call found it. A kernel
//! can then tell a timed call neither from a checked one nor from its first. Where no leftover can decide
//! a branch or an address there is nothing to gain, so the calls of most kernels still follow each other directly.

use std::collections::BTreeSet;
use std::sync::Arc;

use shader_bench_inspect::Inspector;
use shader_bench_workload::{
    BuildId, Bytes, CasePlan, CheckSpec, Data, PerResource, Plan, Resource, ResourceId, Role,
};

/// One reset serves all builds whose times are compared, so that they meet the caches in one state.
#[derive(Clone, Debug, Default)]
pub struct Reset {
    /// Whether a workload asks for a resource to be restored.
    has_restored: bool,
    /// The names of the other resources in which some build may read what an earlier call wrote.
    leftovers: BTreeSet<String>,
    /// The sizes of the workgroup memory that some build does not zero.
    pub workgroup_bytes: BTreeSet<u64>,
}

/// The leftovers for which the workload asks neither that they be restored nor that they be carried.
fn unasked_leftovers(plan: &Plan) -> Vec<ResourceId> {
    let mut leftovers = plan.leftovers();
    leftovers.retain(|&id| {
        let role = plan.resources[id].role;
        !role.is_restored() && !role.is_carried()
    });
    leftovers
}

/// Whether a call could do less work on what an earlier one left. One that takes the same branches
/// and addresses whatever it finds does just the work of the first call, which was checked.
fn could_gain(plan: &Arc<Plan>) -> bool {
    let is_unzeroed = plan.unzeroed_workgroup_bytes().next().is_some();
    if unasked_leftovers(plan).is_empty() && !is_unzeroed {
        return false;
    }
    Inspector::new(plan).deciding_memory().is_none_or(|deciding| {
        // Restored resources count too, since a leftover may be copied to one before it decides.
        plan.leftovers().iter().any(|id| deciding.resources.contains(id))
            || (is_unzeroed && deciding.has_workgroup_memory)
    })
}

impl Reset {
    pub fn of_plans(plans: &[&Arc<Plan>]) -> Self {
        let mut resources = plans.iter().flat_map(|plan| &plan.resources);
        let has_restored = resources.any(|resource| resource.role.is_restored());
        if !plans.iter().any(|plan| could_gain(plan)) {
            return Self { has_restored, ..Self::default() };
        }
        let leftovers = plans.iter().flat_map(|plan| {
            unasked_leftovers(plan).into_iter().map(|id| plan.resources[id].name.clone())
        });
        let workgroup_bytes = plans.iter().flat_map(|plan| plan.unzeroed_workgroup_bytes());
        Self {
            has_restored,
            leftovers: leftovers.collect(),
            workgroup_bytes: workgroup_bytes.collect(),
        }
    }

    pub fn of_cases(cases: &[CasePlan]) -> Self {
        let plans = cases.iter().flat_map(|case| {
            let fallbacks = case.fallbacks.iter().map(|fallback| &fallback.plan);
            case.builds.iter().flatten().chain(fallbacks)
        });
        Self::of_plans(&Vec::from_iter(plans))
    }

    pub fn is_empty(&self) -> bool {
        !self.has_restored && !self.has_leftovers()
    }

    /// Whether it does more than restore what the workload asks for.
    pub fn has_leftovers(&self) -> bool {
        !self.leftovers.is_empty() || !self.workgroup_bytes.is_empty()
    }

    pub fn covers(&self, resource: &Resource) -> bool {
        resource.role.is_restored()
            || (self.leftovers.contains(&resource.name) && !resource.role.is_carried())
    }

    /// What each resource of a build holds when its timed calls begin, where that is not zeros.
    pub(crate) fn contents(
        &self,
        checks: &CheckSpec,
        data: &Data,
        build: BuildId,
    ) -> PerResource<Option<Bytes>> {
        let resources = data.plan(build).into_iter().flat_map(|plan| plan.resources.with_ids());
        let contents = |(id, resource): (_, &Resource)| match resource.role {
            Role::Output if self.covers(resource) => {
                shader_bench_check::first_poison(checks, data, resource)
            }
            // Only a copy can zero a texture between the calls of one submission.
            Role::Scratch if self.covers(resource) && resource.shape.texture().is_some() => {
                Some(Arc::new(vec![0; resource.shape.bytes() as usize]))
            }
            _ => data.contents(build, id).cloned(),
        };
        resources.map(contents).collect()
    }
}
