//! Resolves cases, and decides whose fault it is when a build has no plan.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use shader_bench_builds::Build;
use shader_bench_builds::document::InputError;

use super::plans::plans;
use super::programs::Reflector;
use super::unrolled::Obstacle;
use crate::case::CaseSpec;
use crate::case_plan::{CasePlan, Effort};
use crate::checks::CheckSpec;
use crate::no_verdict::{Cause, NoVerdict};
use crate::plan::Plan;

/// Resolves cases for one list of builds, the baseline first. It reflects each program once.
pub struct Planner<'a> {
    builds: Vec<Reflector<'a>>,
    /// The same builds with the baseline's types, for a candidate that does not fit with its own.
    retyped: Option<Vec<Reflector<'a>>>,
    /// By workload and size: for each build, whether it can run any point of the sweep.
    sweeps: RefCell<HashMap<(String, u64), Vec<bool>>>,
}

impl CaseSpec {
    /// For many cases, one [`Planner`] is quicker.
    pub fn resolve(&self, builds: &[Build]) -> Result<CasePlan, InputError> {
        Planner::new(builds).resolve(self)
    }
}

impl<'a> Planner<'a> {
    pub fn new(builds: &'a [Build]) -> Self {
        let builds = builds.iter().map(Reflector::new).collect();
        Self { builds, retyped: None, sweeps: RefCell::default() }
    }

    /// A guess has only the baseline's types. A compiler may read the same bytes through others,
    /// such as an array of words, and then gets just the baseline's bytes.
    pub fn for_guesses(builds: &'a [Build]) -> Self {
        let retyped = builds.iter().map(|build| Reflector::typed_like(build, &builds[0]));
        Self { retyped: Some(retyped.collect()), ..Self::new(builds) }
    }

    fn plans(&self, case: &CaseSpec) -> Result<Vec<Result<Plan, Obstacle>>, InputError> {
        let is_unfit = |plan: &Result<_, _>| matches!(plan, Err(Obstacle::Unfit(_)));
        let mut all = plans(case, &self.builds)?;
        let retyped = self.retyped.as_ref().filter(|_| all[0].is_ok() && all.iter().any(is_unfit));
        let others = retyped.and_then(|builds| plans(case, builds).ok()).unwrap_or_default();
        for (own, other) in all.iter_mut().zip(others).filter(|(own, _)| is_unfit(own)) {
            let Ok(mut plan) = other else { continue };
            plan.notes.push("it declares other types, and got the baseline's bytes".to_owned());
            *own = Ok(plan);
        }
        Ok(all)
    }

    /// A user's workload that fits no build at any point is misspelt, which is an error. Where it
    /// fits one, the fault is another build's or the point's, and this case's alone.
    pub fn resolve(&self, case: &CaseSpec) -> Result<CasePlan, InputError> {
        let Some([timed, small]) = case.split() else { return self.at_one_size(case) };
        let small = CasePlan { id: case.id.clone(), ..self.at_one_size(&small)? };
        Ok(CasePlan { small: Some(Box::new(small)), ..self.at_one_size(&timed)? })
    }

    fn at_one_size(&self, case: &CaseSpec) -> Result<CasePlan, InputError> {
        let plans = self.plans(case)?;
        if let Some(obstacle) = self.reason_to_skip(case, &plans) {
            let skipped = |build| Err(NoVerdict::new(Cause::Skipped, obstacle).of_build(build));
            return case_plan(case, &self.builds, (0..plans.len()).map(skipped).collect());
        }
        if case.workload.source.folder.is_some() && plans.iter().all(Result::is_err) {
            for plan in &plans {
                if let Err(Obstacle::Unfit(error)) = plan {
                    return Err(error.clone());
                }
            }
        }
        case_plan(case, &self.builds, explained(plans))
    }

    /// A sweep's case with no swept value set, if the baseline can run so.
    pub fn at_defaults(&self, case: &CaseSpec) -> Option<CasePlan> {
        let case = case.at_defaults();
        let plans = plans(&case, &self.builds).ok().filter(|plans| plans[0].is_ok())?;
        case_plan(&case, &self.builds, explained(plans)).ok()
    }

    /// A point is at fault when it stops a build that can run another point, and that build is the
    /// baseline or all are stopped. So no candidate is excused from what the baseline can run.
    fn reason_to_skip<'p>(
        &self,
        case: &CaseSpec,
        plans: &'p [Result<Plan, Obstacle>],
    ) -> Option<&'p Obstacle> {
        if case.point.is_empty() || plans.first()?.is_ok() {
            return None;
        }
        let mut sweeps = self.sweeps.borrow_mut();
        let key = (case.workload.name().to_owned(), case.size);
        let can_run = sweeps.entry(key).or_insert_with(|| self.runs_some_point(case));
        let witnesses = if plans.iter().all(Result::is_err) { plans.len() } else { 1 };
        plans[(0..witnesses).find(|&build| can_run[build])?].as_ref().err()
    }

    fn runs_some_point(&self, case: &CaseSpec) -> Vec<bool> {
        let mut can_run = vec![false; self.builds.len()];
        for plans in case.sweep().filter_map(|point| plans(&point, &self.builds).ok()) {
            can_run.iter_mut().zip(plans).for_each(|(can, plan)| *can |= plan.is_ok());
            if can_run[0] {
                break;
            }
        }
        can_run
    }
}

fn explained(plans: Vec<Result<Plan, Obstacle>>) -> Vec<Result<Arc<Plan>, NoVerdict>> {
    let explain = |obstacle: Obstacle| match &obstacle {
        Obstacle::Missing(_) => NoVerdict::new(Cause::Missing, obstacle),
        Obstacle::Broken(error) => {
            NoVerdict { detail: error.detail.clone(), ..NoVerdict::failed(error) }
        }
        Obstacle::Unfit(error) => NoVerdict::failed(error),
    };
    let plans = plans.into_iter().enumerate();
    plans
        .map(|(build, plan)| plan.map(Arc::new).map_err(|it| explain(it).of_build(build)))
        .collect()
}

fn case_plan(
    case: &CaseSpec,
    sources: &[Reflector<'_>],
    builds: Vec<Result<Arc<Plan>, NoVerdict>>,
) -> Result<CasePlan, InputError> {
    let (workload, plans) =
        (&case.workload, Vec::from_iter(builds.iter().flatten().map(|it| &**it)));
    let root = workload.source.document.root();
    let pixels =
        plans.first().and_then(|it| it.pixels()).filter(|_| workload.file.elements.is_none());
    let effort = |(source, plan): (&Reflector<'_>, &Result<Arc<Plan>, _>)| {
        plan.as_ref().map(|plan| Effort::new(source.build, plan)).unwrap_or_default()
    };
    Ok(CasePlan {
        efforts: sources.iter().zip(&builds).map(effort).collect(),
        small: None,
        findings: Vec::new(),
        id: case.id.clone(),
        workload: workload.name().to_owned(),
        shader: None,
        section: workload.file.section,
        kind: workload.file.kind,
        size: case.size,
        point: case.point.clone().into_iter().collect(),
        family: case.family(),
        workload_sha256: workload.sha256.clone(),
        timed_sha256: workload.timed_sha256.clone(),
        elements: pixels.unwrap_or(case.elements),
        counts_pixels: pixels.is_some(),
        bytes_moved: case.bytes_moved,
        checks: CheckSpec::new(
            &workload.file,
            &root,
            &plans,
            case.scope.0.clone(),
            workload.folder(),
        )?,
        builds,
    })
}
