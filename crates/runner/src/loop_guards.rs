//! Where wgpu's answer may not be a browser's.
//!
//! wgpu guards every loop of WGSL with a counter, and drivers then unroll none. Tint leaves the loops
//! alone that it can show to end. So a change to a loop can gain under one and lose under the other.

use std::collections::BTreeSet;

use shader_bench_record::RuntimeChecks;
use shader_bench_workload::Plan;

/// Whether two builds are WGSL with all checks, and differ in their loops.
pub(crate) fn may_mislead(baseline: &Plan, candidate: &Plan) -> bool {
    let is_guarded = |plan: &Plan| {
        plan.runtime_checks == RuntimeChecks::ALL
            && plan.programs.iter().all(|program| !program.is_spirv())
    };
    let loops = |plan: &Plan| {
        BTreeSet::from_iter(plan.programs.iter().filter_map(|program| program.loops_sha256()))
    };
    is_guarded(baseline) && is_guarded(candidate) && loops(baseline) != loops(candidate)
}
