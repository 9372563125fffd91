//! The plans that a candidate is tried on, in order, and what each would ask of its host program.
//!
//! A candidate first gets the baseline's bytes at the baseline's bindings. If it is wrong there, it
//! gets data packed and bound as it declares, and the difference is then a finding.

use shader_bench_record::{Finding, FindingKind};

use super::differences::Sorted;
use super::hosted::{Host, Matching, share_a_language};
use super::programs::Reflector;
use super::supply::Models;
use super::unrolled::{Obstacle, Resolved, UnrolledPlan};
use super::{assemble, declarations, differences, unroll};
use crate::case::CaseSpec;
use crate::plan::Plan;

const REMEDY: &str = "declare it as the baseline does, or change the host program to match";

/// One way to run a build.
#[derive(Clone)]
pub(super) struct Attempt {
    pub plan: Plan,
    /// What a host program must change to run it so.
    pub finding: Option<Finding>,
}

pub(super) struct Comparison<'r, 'a> {
    pub case: &'a CaseSpec,
    pub baseline: Resolved<'r, 'a>,
    /// Every build whose passes fit the workload.
    pub all: &'r [&'r UnrolledPlan<'a>],
}

/// For a candidate whose layout is its own affair, so that a difference is only noted.
pub(super) fn with_own_layout(case: &CaseSpec, mut plan: Plan, baseline: &Plan) -> Attempt {
    let Sorted { changes, dropped, .. } = differences::of_resources(case, &plan, baseline).into();
    let changed = differences::listed(changes);
    plan.notes.extend(dropped);
    plan.notes
        .extend(changed.map(|changes| format!("its data is packed as it declares: {changes}")));
    Attempt { plan, finding: None }
}

/// Whether two builds declare all that a host supplies in the same words.
fn declare_alike(own: &UnrolledPlan<'_>, baseline: &UnrolledPlan<'_>) -> bool {
    own.fittings.values().zip(baseline.fittings.values()).all(|(own, other)| {
        let [own, other] = [&own.program, &other.program];
        own.variables == other.variables
            && own.immediates == other.immediates
            && own.inputs == other.inputs
            && own.outputs == other.outputs
    })
}

impl Comparison<'_, '_> {
    /// `own` is the plan that follows the candidate's declarations. The list is never empty.
    pub fn attempts(
        &self,
        candidate: &Reflector<'_>,
        own: Result<Resolved<'_, '_>, Obstacle>,
    ) -> Result<Vec<Attempt>, Obstacle> {
        let own = match own {
            Ok(own) => own,
            Err(Obstacle::Unfit(error)) => {
                let mut attempts = self.hosted(candidate).or(Err(error.clone()))?;
                let cause = Vec::from_iter(error.0.lines().map(str::trim)).join("; ");
                let note = format!("it can run only on the baseline's bytes: {cause}");
                attempts.iter_mut().for_each(|attempt| attempt.plan.notes.push(note.clone()));
                return Ok(attempts);
            }
            Err(obstacle) => return Err(obstacle),
        };
        if declare_alike(own.unrolled, self.baseline.unrolled) {
            return Ok(vec![self.attempt(own, Vec::new())]);
        }
        let Sorted { changes, dropped, is_any_found_by_name } =
            differences::all(self.case, own, self.baseline).into();
        let with_notes = |changes| {
            let mut attempt = self.attempt(own, changes);
            attempt.plan.notes.extend(dropped.iter().cloned());
            attempt
        };
        // A host that finds something by its name gives no build the baseline's bytes for it.
        if is_any_found_by_name {
            return Ok(vec![with_notes(changes)]);
        }
        Ok(match (self.hosted(candidate), changes.is_empty(), dropped.is_empty()) {
            (Ok(hosted), false, _) => [hosted, vec![with_notes(changes)]].concat(),
            (Ok(hosted), true, false) => [vec![with_notes(changes)], hosted].concat(),
            (Ok(hosted), true, true) => hosted,
            (Err(obstacle), true, true) => {
                let cause = obstacle.to_string();
                vec![with_notes(cause.lines().take(1).map(str::to_owned).collect())]
            }
            (Err(_), ..) => vec![with_notes(changes)],
        })
    }

    /// `changes` are how its data is packed and bound otherwise than the baseline's.
    fn attempt(&self, own: Resolved<'_, '_>, mut changes: Vec<String>) -> Attempt {
        changes.extend(declarations::changes(own, self.baseline));
        let finding = differences::listed(changes).map(|changes| {
            let message = format!("its interface is not the baseline's: {changes}");
            Finding::new(FindingKind::Interface, message, REMEDY)
        });
        Attempt { plan: own.plan.clone(), finding }
    }

    /// The candidate on the baseline's bytes. In another language, it may be bound in two ways.
    fn hosted(&self, candidate: &Reflector<'_>) -> Result<Vec<Attempt>, Obstacle> {
        let first = self.hosted_by(candidate, Matching::ByNameIfRenumbered);
        let is_one_language = first.as_ref().is_ok_and(|attempt| {
            let mut pairs = attempt.plan.programs.iter().zip(&self.baseline.plan.programs);
            pairs.all(|(own, baseline)| share_a_language(own, baseline))
        });
        let second = (!is_one_language).then(|| self.hosted_by(candidate, Matching::ByBinding));
        match (first, second.and_then(Result::ok)) {
            (Ok(first), Some(second)) if first.plan.steps != second.plan.steps => {
                Ok(vec![first, second])
            }
            (Ok(only), _) | (Err(_), Some(only)) => Ok(vec![only]),
            (Err(obstacle), None) => Err(obstacle),
        }
    }

    fn hosted_by(
        &self,
        candidate: &Reflector<'_>,
        matching: Matching,
    ) -> Result<Attempt, Obstacle> {
        let baseline = self.baseline.unrolled;
        let host = Some(Host { baseline, matching });
        let models = Models { guide: Some(baseline), host, locations: None };
        let unrolled = unroll::unroll(self.case, baseline.spec, candidate, models)?;
        let mut plan = assemble::hosted(self.case, &unrolled, self.baseline, self.all)?;
        plan.runtime_checks = candidate.build.info.checks;
        Ok(self.attempt(Resolved { unrolled: &unrolled, plan: &plan }, Vec::new()))
    }
}
