//! The stages from a case to a plan for each build.

use std::borrow::Cow;

use shader_bench_builds::document::InputError;

use super::merged::MergedSpec;
use super::programs::Reflector;
use super::unrolled::{Obstacle, UnrolledPlan};
use super::{agreement, assemble, spelling, unroll};
use crate::case::CaseSpec;
use crate::plan::Plan;

/// Each build's steps. One that fits the workload by itself guides the others: the first, unless
/// a later one knows more of the overrides by the workload's names.
fn unroll_all<'a>(
    case: &'a CaseSpec,
    specs: &'a [MergedSpec<'a>],
    builds: &[Reflector<'_>],
) -> Vec<Result<UnrolledPlan<'a>, Obstacle>> {
    let unroll = |at: usize, guide: Option<&UnrolledPlan<'a>>| {
        unroll::unroll(case, &specs[at], &builds[at], guide)
    };
    let alone: Vec<_> = (0..builds.len()).map(|at| unroll(at, None)).collect();
    let authority = |at: &usize| {
        let plan = alone[*at].as_ref().ok()?;
        Some((matches!(plan.spec.passes, Cow::Borrowed(_)), plan.overridden.len()))
    };
    let first = (0..builds.len()).rev().max_by_key(authority).unwrap_or_default();
    let Some(Ok(guide)) = alone.get(first) else { return alone };
    let guided = (0..builds.len()).map(|at| (at != first).then(|| unroll(at, Some(guide))));
    let guided: Vec<_> = guided.collect();
    guided.into_iter().zip(alone).map(|(guided, alone)| guided.unwrap_or(alone)).collect()
}

/// A plan for each build, or what stops it. Fails if a file names what no build has.
pub(super) fn plans(
    case: &CaseSpec,
    builds: &[Reflector<'_>],
) -> Result<Vec<Result<Plan, Obstacle>>, InputError> {
    if let Some(fault) = &case.fault {
        return Ok(vec![Err(fault.clone().into()); builds.len()]);
    }
    let sources = builds.iter().map(|it| it.build);
    let specs = sources.map(|build| MergedSpec::new(case, build)).collect::<Result<Vec<_>, _>>()?;
    let unrolled = unroll_all(case, &specs, builds);
    let walked: Vec<_> = unrolled.iter().flatten().collect();
    // A built-in workload cannot be misspelt, and a build that is stopped may know any name.
    let is_users = case.workload.source.folder.is_some();
    if is_users && walked.len() == builds.len() {
        spelling::names_are_used(case, &walked)?;
    }
    let mut assembled = assemble::assemble(case, &walked).into_iter();
    let next = |unrolled: &Result<_, Obstacle>| {
        unrolled.as_ref().map_err(Clone::clone)?;
        Ok(assembled.next().expect("each build that was walked is assembled")?)
    };
    let mut plans: Vec<Result<Plan, Obstacle>> = unrolled.iter().map(next).collect();
    let made: Vec<_> = plans.iter().flatten().collect();
    if is_users && made.len() == builds.len() {
        spelling::members_exist(case, &made)?;
    }
    if let ([Ok(baseline), candidates @ ..], [Ok(first), others @ ..]) =
        (&mut plans[..], &unrolled[..])
    {
        for (candidate, unrolled) in candidates.iter_mut().zip(others) {
            let (Ok(plan), Ok(unrolled)) = (&mut *candidate, unrolled) else { continue };
            match agreement::buffers(case, plan, baseline) {
                Ok(notes) => plan
                    .notes
                    .extend(notes.into_iter().chain(agreement::immediates(unrolled, first))),
                Err(error) => *candidate = Err(error.into()),
            }
        }
    }
    Ok(plans)
}
