//! Which clock decides a comparison of two builds.

use std::sync::Arc;

use shader_bench_record::{Cache, Comparison, Kind, Metric};
use shader_bench_workload::{CasePlan, Plan, Role, Step};

use crate::loop_guards;
use crate::sampler::Workset;

/// Whether a call of this kind writes its inputs to the GPU, and thereby puts them back.
pub fn uploads(kind: Kind) -> bool {
    matches!(kind, Kind::Application | Kind::FieldReads | Kind::Upload)
}

fn has_passes(kind: Kind) -> bool {
    !matches!(kind, Kind::Upload | Kind::Readback)
}

pub(crate) fn workset(kind: Kind, cache: Cache, restores: bool) -> Workset {
    Workset {
        has_passes: has_passes(kind),
        has_whole_call: kind.metric() == Metric::HostNs,
        is_back_to_back: !restores && cache == Cache::Warm,
    }
}

/// Whether two builds have the host move the same bytes and record the same commands.
fn is_host_work_equal(kind: Kind, plans: [&Plan; 2]) -> bool {
    let is_moved = |role: Role| match kind {
        Kind::Upload => role.is_filled(),
        Kind::Readback => role.is_checked(),
        Kind::Application | Kind::FieldReads => role != Role::Scratch,
        _ => false,
    };
    let [ours, theirs] = plans.map(|plan| {
        let mut moved: Vec<_> =
            plan.resources.iter().filter(|resource| is_moved(resource.role)).collect();
        moved.sort_by_key(|resource| &resource.name);
        let command = |step: &Step| (std::mem::discriminant(step), step.bindings().len());
        let commands: Vec<_> =
            plan.steps.iter().filter(|_| has_passes(kind)).map(command).collect();
        (
            moved
                .into_iter()
                .map(|resource| (&resource.name, &resource.layout))
                .collect::<Vec<_>>(),
            commands,
        )
    });
    ours == theirs
}

/// The clock that decides, and what else is judged. A kernel can be a hundredth of a whole call,
/// where the host's noise would hide any change of it. So it is always judged on its own clock.
pub(crate) fn comparison(
    kind: Kind,
    plans: [&Plan; 2],
    has_gpu_times: bool,
) -> (Metric, Comparison) {
    match (kind.metric(), is_host_work_equal(kind, plans)) {
        (_, true) if !has_passes(kind) => (Metric::HostNs, Comparison::SameWork),
        _ if !has_gpu_times || !has_passes(kind) => (Metric::HostNs, Comparison::OneClock),
        (Metric::HostNs, false) => (Metric::HostNs, Comparison::BothClocks),
        _ => (Metric::GpuNs, Comparison::OneClock),
    }
}

/// The intervals of a case besides one for each candidate: its ranking of builds, second clocks,
/// and timings without checks.
pub fn further_intervals(case: &CasePlan) -> usize {
    let rankings = usize::from(case.builds.count() > 2);
    let (Ok(baseline), None) = (case.builds.baseline(), &case.applications) else {
        return rankings;
    };
    let has_both_clocks = |candidate: &&Arc<Plan>| {
        comparison(case.kind, [baseline, candidate], true).1 == Comparison::BothClocks
    };
    let candidates = || case.builds.candidates().iter().flatten();
    let second_timings =
        candidates().filter(|candidate| loop_guards::may_mislead(baseline, candidate));
    rankings + candidates().filter(has_both_clocks).count() + second_timings.count()
}
