//! Resolves cases, and decides whose fault it is when a build has no plan.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use shader_bench_builds::Build;
use shader_bench_builds::document::InputError;
use shader_bench_record::Finding;

use super::interface::Attempt;
use super::plans::{Attempts, plans};
use super::programs::Reflector;
use super::unrolled::Obstacle;
use crate::build_id::BuildId;
use crate::captured::{self, fingerprint};
use crate::case::CaseSpec;
use crate::case_plan::{CasePlan, Effort, Fallback};
use crate::checks::CheckSpec;
use crate::no_verdict::{Cause, NoVerdict};
use crate::plan::Plan;
use crate::variation;

/// Resolves cases for one list of builds, the baseline first. It reflects each program once.
pub struct Planner<'a> {
    builds: Vec<Reflector<'a>>,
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
        Self { builds, sweeps: RefCell::default() }
    }

    /// A user's workload that fits no build at any point is misspelt, which is an error. Where it
    /// fits one, the fault is another build's or the point's, and this case's alone.
    pub fn resolve(&self, case: &CaseSpec) -> Result<CasePlan, InputError> {
        let mut planned = self.at_both_sizes(case)?;
        planned.findings.extend(case.workload.findings.iter().cloned());
        if case.workload.runs_too_long {
            let cause = "it loops too long on the guessed inputs, and might hang a GPU";
            let fault = NoVerdict::new(Cause::TimedOut, cause).of_build(BuildId::BASELINE);
            let plans = planned.builds.iter_mut().filter(|plan| plan.is_ok());
            plans.for_each(|plan| *plan = Err(fault.clone()));
            planned.small = None;
        }
        if planned.builds.iter().any(Result::is_ok) {
            for (name, varied) in case.variations() {
                let varied = self.at_one_size(&varied).map_err(variation::within(name))?;
                planned.variations.push((name.to_owned(), varied));
            }
        }
        Ok(planned)
    }

    fn at_both_sizes(&self, case: &CaseSpec) -> Result<CasePlan, InputError> {
        let Some([timed, small]) = case.split() else { return self.at_one_size(case) };
        let small = CasePlan { id: case.id.clone(), ..self.at_one_size(&small)? };
        Ok(CasePlan { small: Some(Box::new(small)), ..self.at_one_size(&timed)? })
    }

    fn at_one_size(&self, case: &CaseSpec) -> Result<CasePlan, InputError> {
        let plans = plans(case, &self.builds)?;
        if let Some(obstacle) = self.reason_to_skip(case, &plans) {
            let skipped =
                |build| Err(NoVerdict::new(Cause::Skipped, obstacle).of_build(BuildId::at(build)));
            let builds = (0..plans.len()).map(skipped).collect();
            let untried = (0..plans.len()).filter(|&build| plans[build].is_ok());
            let finding = Finding::unchecked(
                "it can run this point of the sweep, and the baseline cannot",
                "leave the point out with `where`, until the baseline can run it",
            );
            let findings = untried.map(|build| (BuildId::at(build), finding.clone())).collect();
            return Ok(CasePlan { findings, ..case_plan(case, &self.builds, builds)? });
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
    fn reason_to_skip<'p>(&self, case: &CaseSpec, plans: &'p [Attempts]) -> Option<&'p Obstacle> {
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

fn explained(plans: Vec<Attempts>) -> Vec<Result<Vec<Attempt>, NoVerdict>> {
    let explain = |obstacle: Obstacle| match &obstacle {
        Obstacle::Missing(_) => NoVerdict::new(Cause::Missing, obstacle),
        Obstacle::Broken(error) => {
            NoVerdict { detail: error.detail.clone(), ..NoVerdict::failed(error) }
        }
        Obstacle::Unfit(error) => NoVerdict::failed(error),
    };
    let plans = plans.into_iter().enumerate();
    plans
        .map(|(build, plan)| plan.map_err(|fault| explain(fault).of_build(BuildId::at(build))))
        .collect()
}

fn case_plan(
    case: &CaseSpec,
    sources: &[Reflector<'_>],
    attempts: Vec<Result<Vec<Attempt>, NoVerdict>>,
) -> Result<CasePlan, InputError> {
    let mut builds = Vec::new();
    let mut findings = Vec::new();
    let mut fallbacks = Vec::new();
    for (build, attempts) in attempts.into_iter().enumerate() {
        let id = BuildId::at(build);
        builds.push(attempts.map(|mut attempts| {
            let first = attempts.remove(0);
            let files = first.plan.programs.iter().map(|program| &program.artifact.file);
            let unvalidated = BTreeSet::from_iter(files)
                .into_iter()
                .filter_map(|file| sources[build].build.unvalidated(file).cloned());
            findings.extend(first.finding.into_iter().chain(unvalidated).map(|own| (id, own)));
            fallbacks.extend(attempts.into_iter().map(|Attempt { plan, finding }| Fallback {
                build: id,
                plan: Arc::new(plan),
                finding,
            }));
            Arc::new(first.plan)
        }));
    }
    let (workload, plans) =
        (&case.workload, Vec::from_iter(builds.iter().flatten().map(|plan| &**plan)));
    let root = workload.source.document.root();
    let pixels =
        plans.first().and_then(|plan| plan.pixels()).filter(|_| workload.file.elements.is_none());
    let effort = |(source, plan): (&Reflector<'_>, &Result<Arc<Plan>, _>)| {
        plan.as_ref().map(|plan| Effort::new(source.build, plan)).unwrap_or_default()
    };
    let left_out = captured::left_out(&workload.file);
    let subjects = (usize::from(builds.len() > 1)..builds.len()).map(BuildId::at);
    findings.extend(subjects.filter_map(|build| Some((build, left_out.clone()?))));
    let mut checks =
        CheckSpec::new(&workload.file, &root, &plans, case.scope.0.clone(), workload.folder())?;
    if let (Some(captured), Some(Ok(baseline))) = (&workload.file.captured_with, builds.first()) {
        let programs = baseline.programs.iter().map(|program| &**program);
        checks.is_baseline_unedited = fingerprint(programs) == *captured;
    }
    Ok(CasePlan {
        efforts: sources.iter().zip(&builds).map(effort).collect(),
        small: None,
        variations: Vec::new(),
        applications: None,
        findings,
        fallbacks,
        need_no_check: Vec::new(),
        standing: None,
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
        checks,
        builds: builds.into_iter().collect(),
    })
}
