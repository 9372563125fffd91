//! From a case and its builds to a plan for each build. No data is made here.
//!
//! `merged` joins the workload with a build's own plan. `unroll` walks the passes, and `supply`
//! matches each shader's variables to items. `layouts` then needs all builds, since one lends the
//! others its names, and `assemble` makes the plans.

mod agreement;
mod align;
mod assemble;
mod differences;
mod dispatch;
mod immediates;
mod layouts;
mod members;
mod merged;
mod positions;
mod programs;
mod regroup;
mod spelling;
mod stages;
mod stems;
mod supply;
mod textures;
mod unroll;
mod unrolled;
mod variables;

use shader_bench_builds::Build;
use shader_bench_builds::document::InputError;
use shader_bench_record::Pair;

use self::merged::MergedSpec;
use self::programs::Reflector;
pub use self::unroll::MAX_STEPS;
pub use self::unrolled::Unbuilt;
use self::unrolled::UnrolledPlan;
use crate::case::Case;
use crate::plan::Plan;

pub type Plans = Pair<Result<Plan, Unbuilt>>;

/// Each build's steps. One that fits the workload by itself guides the others: the first, unless
/// a later one knows more of the overrides by the workload's names.
fn unroll_all<'a>(
    case: &'a Case,
    specs: &'a [MergedSpec<'a>],
    builds: &[Reflector<'_>],
) -> Vec<Result<UnrolledPlan<'a>, Unbuilt>> {
    let unroll = |at: usize, guide: Option<&UnrolledPlan<'a>>| {
        unroll::unroll(case, &specs[at], &builds[at], guide)
    };
    let alone: Vec<_> = (0..builds.len()).map(|at| unroll(at, None)).collect();
    let authority = |at: &usize| {
        let plan = alone[*at].as_ref().ok()?;
        Some((matches!(plan.spec.passes, std::borrow::Cow::Borrowed(_)), plan.overridden.len()))
    };
    let first = (0..builds.len()).rev().max_by_key(authority).unwrap_or_default();
    let Some(Ok(guide)) = alone.get(first) else { return alone };
    let guided = (0..builds.len()).map(|at| (at != first).then(|| unroll(at, Some(guide))));
    let guided: Vec<_> = guided.collect();
    guided.into_iter().zip(alone).map(|(guided, alone)| guided.unwrap_or(alone)).collect()
}

/// A plan for each build, or what stops it. Fails if a file names what no build has.
fn plans(case: &Case, builds: &[Reflector<'_>]) -> Result<Vec<Result<Plan, Unbuilt>>, InputError> {
    let own_plans = builds.iter().map(|it| it.build.plans.get(case.workload.name()));
    let specs = own_plans.map(|plan| MergedSpec::new(case, plan)).collect::<Result<Vec<_>, _>>()?;
    let unrolled = unroll_all(case, &specs, builds);
    let walked: Vec<_> = unrolled.iter().flatten().collect();
    // A built-in workload cannot be misspelt, and a build that is stopped may know any name.
    let is_users = case.workload.source.folder.is_some();
    if is_users && walked.len() == builds.len() {
        spelling::names_are_used(case, &walked)?;
    }
    let mut assembled = assemble::assemble(case, &walked).into_iter();
    let next = |unrolled: &Result<_, Unbuilt>| {
        unrolled.as_ref().map_err(Clone::clone)?;
        Ok(assembled.next().expect("each build that was walked is assembled")?)
    };
    let mut plans: Vec<Result<Plan, Unbuilt>> = unrolled.iter().map(next).collect();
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

impl Case {
    /// A user's workload that fits none of the builds is an error. One that fits some build is
    /// not misspelt, so there the fault is the build's, and the case's alone.
    pub fn resolve(&self, builds: &Pair<Build>) -> Result<Plans, InputError> {
        let plans = plans(self, &[&builds.baseline, &builds.candidate].map(Reflector::new))?;
        if self.workload.source.folder.is_some() && plans.iter().all(Result::is_err) {
            for plan in &plans {
                if let Err(Unbuilt::Unfit(error)) = plan {
                    return Err(error.clone());
                }
            }
        }
        let mut plans = plans.into_iter();
        Ok(Pair::from_fn(|_| plans.next().expect("there is one for each build")))
    }

    /// Whether the two builds differ in anything that this case uses.
    pub fn is_changed(&self, builds: &Pair<Build>, plans: &Plans) -> bool {
        let Some(plans) = plans.as_ref().map(|plan| plan.as_ref().ok()).both() else { return true };
        let essence = Pair::from_fn(|side| {
            let hashes: Vec<_> =
                plans[side].programs.iter().map(|it| &it.artifact.sha256).collect();
            let plan = builds[side].plans.get(self.workload.name()).map(|plan| &plan.text);
            (hashes, plan, builds[side].info.checks)
        });
        essence.baseline != essence.candidate
    }
}
