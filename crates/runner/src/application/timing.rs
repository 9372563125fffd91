//! Samples the versions as wholes, and then times their passes.

use std::rc::Rc;
use std::time::{Duration, Instant};

use shader_bench_record::Metric;
use shader_bench_workload::{CasePlan, NoVerdict, PerBuild};

use super::version::{Part, Version};
use super::weighted::{Member, Weighted, median};
use crate::backend::CallMode;
use crate::case_sampler::{CaseSampler, Traits};
use crate::context::Context;
use crate::executor::Executor;
use crate::ids::DeviceId;
use crate::job::Phase;

/// The passes of a frame are timed in this many calls, or until those have taken this long.
const MOST_TIMED_CALLS: usize = 15;
const TIMED_CALLS_TIME: Duration = Duration::from_millis(300);
const LEAST_TIMED_CALLS: usize = 3;

pub(super) type Versions<'a> = PerBuild<Result<Version<'a>, NoVerdict>>;

/// None unless the baseline and a subject run. If a version fails, the others begin anew without it.
pub(super) fn sample(
    case: &CasePlan,
    mode: &CallMode,
    versions: &mut Versions<'_>,
    context: &mut Context<'_>,
) -> Option<CaseSampler> {
    let settings = context.settings;
    while versions.baseline().is_ok() && settings.subjects().any(|build| versions[build].is_ok()) {
        context.announce(&case.id, None, Phase::Timing);
        let parts = versions.iter().flatten().flat_map(|version| &version.parts);
        context.backend.open_arena(&Vec::from_iter(parts.map(|part| (part.contestant.id, None))));
        let sampled = sample_in_arena(case, mode, versions, context);
        context.backend.close_arena();
        let fault = match sampled {
            Ok(sampler) => return Some(sampler),
            Err(fault) => fault,
        };
        for build in versions.ids().filter(|&build| fault.build.is_none_or(|own| own == build)) {
            versions[build] = Err(fault.clone());
        }
    }
    None
}

fn sample_in_arena(
    case: &CasePlan,
    mode: &CallMode,
    versions: &mut Versions<'_>,
    context: &mut Context<'_>,
) -> Result<CaseSampler, NoVerdict> {
    let members = |version: &Version<'_>| {
        let member = |part: &Part<'_>| Member { id: part.contestant.id, count: part.timed.count };
        version.parts.iter().map(member).collect()
    };
    let applications = versions.iter().flatten().map(members).collect();
    let weighted = Rc::new(Weighted::new(context.backend.clone(), applications));
    let backend = std::mem::replace(&mut context.backend, weighted.clone());
    let traits = Traits::of(case, &mode.reset, context.settings.fail_if_slower);
    let contestants = versions.iter().flatten().map(|version| &version.parts[0].contestant);
    let mut executor =
        Executor { context, contestants: contestants.collect(), phase: Phase::Timing };
    let sampler = CaseSampler::to_the_end(&mut executor, traits);
    context.backend = backend;
    let sampler = sampler?;

    let metric = if sampler.has_gpu_times() { Metric::GpuNs } else { Metric::HostNs };
    for version in versions.iter_mut().flatten() {
        let build = version.parts[0].contestant.build;
        let mut parts = version.parts.iter_mut();
        parts
            .try_for_each(|part| {
                time_passes(part, weighted.part_ns(part.contestant.id, metric), context)
            })
            .and_then(|()| version.replay_as_timed(context))
            .map_err(|fault| fault.of_build(build))?;
    }
    Ok(sampler)
}

/// `part_ns` is what one call of the whole part takes.
fn time_passes(
    part: &mut Part<'_>,
    part_ns: Option<f64>,
    context: &mut Context<'_>,
) -> Result<(), NoVerdict> {
    let times = match &part.passes[..] {
        [_] => vec![part_ns],
        _ => pass_times(part, context)?,
    };
    for (described, time_ns) in part.passes.iter_mut().zip(times) {
        described.pass.time_ns = time_ns.map(|time| (time * part.timed.count as f64).round());
    }
    Ok(())
}

/// The median time of each pass, within calls of them all.
fn pass_times(part: &Part<'_>, context: &mut Context<'_>) -> Result<Vec<Option<f64>>, NoVerdict> {
    let contestant = &part.contestant;
    let ranges: Vec<_> = part.passes.iter().map(|pass| pass.steps.clone()).collect();
    let mut times = vec![Vec::new(); ranges.len()];
    let start = Instant::now();
    let is_due = |&(call, _): &(usize, DeviceId)| {
        call < LEAST_TIMED_CALLS || (call < MOST_TIMED_CALLS && start.elapsed() < TIMED_CALLS_TIME)
    };
    for (_, device) in DeviceId::alternating().enumerate().take_while(is_due) {
        context.announce(&contestant.case, Some(contestant.build), Phase::Replay);
        let taken = context.backend.time_steps(contestant.id, device, &ranges)?;
        times.iter_mut().zip(taken).for_each(|(all, time)| all.extend(time));
    }
    Ok(times.into_iter().map(median).collect())
}
