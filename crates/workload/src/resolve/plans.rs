//! The stages from a case to a plan for each build.

use std::borrow::Cow;

use shader_bench_builds::document::InputError;

use super::interface::{self, Attempt, Comparison};
use super::merged::MergedSpec;
use super::programs::Reflector;
use super::supply::Models;
use super::unrolled::{Obstacle, Resolved, UnrolledPlan};
use super::{agreement, assemble, spelling, unroll};
use crate::case::CaseSpec;
use crate::plan::Plan;

/// At least one way to run a build, or why there is none.
pub(super) type Attempts = Result<Vec<Attempt>, Obstacle>;

/// Whether a build is a candidate that the baseline's host program should be able to run. Under the
/// built-in suites, or with a plan of its own, a build's layout is its own affair.
fn shares_the_host(case: &CaseSpec, specs: &[MergedSpec<'_>], build: usize) -> bool {
    build > 0
        && case.workload.source.folder.is_some()
        && specs[build].plan_sha256 == specs[0].plan_sha256
}

/// Each build's steps. One that fits the workload by itself guides the others: the first, unless
/// a later one knows more of the overrides by the workload's names.
fn unroll_all<'a>(
    case: &'a CaseSpec,
    specs: &'a [MergedSpec<'a>],
    builds: &[Reflector<'_>],
) -> Vec<Result<UnrolledPlan<'a>, Obstacle>> {
    let unroll = |at: usize, guide: Option<&UnrolledPlan<'a>>| {
        let locations = builds.first().filter(|_| shares_the_host(case, specs, at));
        unroll::unroll(case, &specs[at], &builds[at], Models { guide, host: None, locations })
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

/// For each build, the plans to try in order, or what stops it. Fails if a file names what no build has.
pub(super) fn plans(
    case: &CaseSpec,
    builds: &[Reflector<'_>],
) -> Result<Vec<Attempts>, InputError> {
    if let Some(fault) = &case.fault {
        return Ok(vec![Err(fault.clone().into()); builds.len()]);
    }
    let sources = builds.iter().map(|build| build.build);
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
    let plans: Vec<Result<Plan, Obstacle>> = unrolled.iter().map(next).collect();
    let made: Vec<_> = plans.iter().flatten().collect();
    if is_users && made.len() == builds.len() {
        spelling::members_exist(case, &made)?;
    }
    let alone = |plan| vec![Attempt { plan, finding: None }];
    let (Some(Ok(first)), Some(Ok(baseline))) = (unrolled.first(), plans.first()) else {
        return Ok(plans.into_iter().map(|plan| plan.map(alone)).collect());
    };
    let comparison =
        Comparison { case, baseline: Resolved { unrolled: first, plan: baseline }, all: &walked };
    let attempts = |build: usize| {
        let own = plans[build].as_ref().map_err(Clone::clone).and_then(|plan| {
            agreement::same_types(case, plan, baseline)?;
            Ok(Resolved { unrolled: unrolled[build].as_ref().map_err(Clone::clone)?, plan })
        });
        match shares_the_host(case, &specs, build) {
            true => comparison.attempts(&builds[build], own),
            false => Ok(vec![interface::with_own_layout(case, own?.plan.clone(), baseline)]),
        }
    };
    let candidates = (1..builds.len()).map(attempts);
    Ok([Ok(alone(baseline.clone()))].into_iter().chain(candidates).collect())
}
