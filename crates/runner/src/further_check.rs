//! The checks of a case on problems that are not timed: at its workload's `small_size`, where further
//! inputs cost little and every invocation can be interpreted, and in each variation.

use shader_bench_record::{self as record, Finding, Unreached};
use shader_bench_workload::{CasePlan, Cause, NoVerdict, PerBuild};

use crate::build_state::BuildState;

/// A problem that is checked and not timed.
pub(crate) struct Further {
    pub case: CasePlan,
    /// None for the small size.
    variation: Option<String>,
}

pub(crate) struct FurtherCheck {
    /// Names the problem in a message, as in "at n = 67".
    place: String,
    /// What it showed of each subject.
    entries: Vec<record::Case>,
    note: Option<String>,
    /// Why it could not be held against the baseline.
    left_out: Option<String>,
}

pub(crate) fn is_vacuous(fault: &NoVerdict) -> bool {
    fault.cause == Cause::ProvesNothing
}

fn overlaps(a: &Unreached, b: &Unreached) -> bool {
    a.file == b.file && a.first <= b.last && b.first <= a.last
}

impl Further {
    pub fn all(timed: &CasePlan) -> Vec<Self> {
        let small = timed.small.iter().map(|small| Self { case: *small.clone(), variation: None });
        let varied = timed
            .variations
            .iter()
            .map(|(name, case)| Self { case: case.clone(), variation: Some(name.clone()) });
        small.chain(varied).collect()
    }

    /// Leaves out the builds that have a fault already.
    pub fn without_faulty(mut self, builds: &PerBuild<BuildState>) -> Self {
        for (plan, state) in self.case.builds.iter_mut().zip(builds.iter()) {
            state.fault.iter().for_each(|fault| *plan = Err(fault.clone()));
        }
        self
    }

    /// `own` are the builds after their checks on this problem, and `entries` those of the subjects.
    pub fn checked(&self, own: &PerBuild<BuildState>, entries: Vec<record::Case>) -> FurtherCheck {
        let place = match &self.variation {
            Some(name) => format!("in the variation `{name}`"),
            None => format!("at n = {}", self.case.size),
        };
        // Without a reference, a variation on which the baseline fails says nothing of a candidate.
        let needs_baseline = self.variation.is_some() && !self.case.checks.is_independent();
        let fault =
            own.baseline().fault.as_ref().filter(|fault| {
                needs_baseline && !is_vacuous(fault) && fault.cause != Cause::Missing
            });
        let left_out = fault.map(|fault| {
            let cause = fault.message.lines().next().unwrap_or_default();
            format!("nothing could be checked {place}, since the baseline fails there: {cause}")
        });
        FurtherCheck { place, entries, note: None, left_out }
    }
}

impl FurtherCheck {
    /// Adds its `own` faults to those on the timed problem, and says what is left of that problem's
    /// result. A check proves something if it does on any problem.
    pub fn weigh(
        &mut self,
        own: &PerBuild<BuildState>,
        timed: &mut PerBuild<BuildState>,
        checked: Result<(), NoVerdict>,
    ) -> Result<(), NoVerdict> {
        if self.left_out.is_some() {
            return checked;
        }
        let place = &self.place;
        let own = || own.iter().map(|state| &state.fault);
        let faults = timed.iter_mut().map(|state| &mut state.fault);
        for (fault, own) in faults.zip(own()).filter(|(fault, _)| fault.is_none()) {
            *fault = own
                .clone()
                .filter(|fault| !is_vacuous(fault))
                .map(|own| NoVerdict { message: format!("{place}, {}", own.message), ..own });
        }
        if checked.is_ok() || own().flatten().any(is_vacuous) {
            return checked;
        }
        self.note = Some(format!(
            "its outputs are telling only {place}, so what is timed may not be its usual work"
        ));
        Ok(())
    }

    pub fn write_into(&self, entry: &mut record::Case) {
        if let Some(cause) = &self.left_out {
            if entry.is_changed() {
                let remedy = "mend or delete it in the workload; `bench init` writes a workload";
                entry.findings.push(Finding::unchecked(cause, remedy));
            } else {
                entry.notes.push(cause.clone());
            }
            return;
        }
        let Some(further) = self.entries.iter().find(|own| own.id == entry.id) else { return };
        let is_new = |note: &&String| !entry.notes.iter().any(|known| known.ends_with(*note));
        let notes =
            further.notes.iter().filter(is_new).map(|note| format!("{}, {note}", self.place));
        let notes: Vec<_> = notes.chain(self.note.clone()).collect();
        entry.notes.extend(notes);
        let findings = further.findings.iter().filter(|finding| !entry.findings.contains(finding));
        entry.findings.extend(Vec::from_iter(findings.cloned()));
        for (side, own) in further.sides().iter() {
            let timed = entry.side_mut(side);
            timed.changed_lines.extend(own.changed_lines.iter().cloned());
            if own.check.as_ref().is_some_and(|check| !check.passed) {
                timed.check.clone_from(&own.check);
            }
            if let (Some(timed), Some(own)) = (&mut timed.work, &own.work) {
                let is_never =
                    |range: &&Unreached| timed.unreached.iter().any(|at| overlaps(range, at));
                timed.unreached = own.unreached.iter().filter(is_never).cloned().collect();
            }
        }
    }
}
