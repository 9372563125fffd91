//! The check of a case at its workload's `small_size`, where further inputs cost little and every
//! invocation can be interpreted.

use shader_bench_record::{self as record, Unreached};
use shader_bench_workload::{CasePlan, Cause, NoVerdict, PerBuild};

use crate::build_state::BuildState;

pub(crate) struct SmallCheck {
    size: u64,
    /// What it showed of each subject.
    entries: Vec<record::Case>,
    note: Option<String>,
}

fn is_vacuous(fault: &NoVerdict) -> bool {
    fault.cause == Cause::ProvesNothing
}

fn overlaps(a: &Unreached, b: &Unreached) -> bool {
    a.file == b.file && a.first <= b.last && b.first <= a.last
}

impl SmallCheck {
    /// The small case, for the builds that have no fault at the timed size.
    pub fn case(
        timed: &CasePlan,
        builds: &PerBuild<BuildState>,
        checked: &Result<(), NoVerdict>,
    ) -> Option<CasePlan> {
        let small =
            timed.small.as_deref().filter(|_| checked.as_ref().err().is_none_or(is_vacuous));
        let mut small = small?.clone();
        for (plan, state) in small.builds.iter_mut().zip(builds.iter()) {
            state.fault.iter().for_each(|fault| *plan = Err(fault.clone()));
        }
        Some(small)
    }

    pub fn new(size: u64, entries: Vec<record::Case>) -> Self {
        Self { size, entries, note: None }
    }

    /// Adds its `own` faults to those at the timed size, and says what is left of that size's result.
    /// A check proves something if it does at either size.
    pub fn weigh(
        &mut self,
        own: &PerBuild<BuildState>,
        timed: &mut PerBuild<BuildState>,
        checked: Result<(), NoVerdict>,
    ) -> Result<(), NoVerdict> {
        let size = self.size;
        let own = || own.iter().map(|state| &state.fault);
        let faults = timed.iter_mut().map(|state| &mut state.fault);
        for (fault, own) in faults.zip(own()).filter(|(fault, _)| fault.is_none()) {
            *fault = own
                .clone()
                .filter(|fault| !is_vacuous(fault))
                .map(|own| NoVerdict { message: format!("at n = {size}, {}", own.message), ..own });
        }
        if checked.is_ok() || own().flatten().any(is_vacuous) {
            return checked;
        }
        self.note = Some(format!(
            "its outputs are telling only at n = {size}, so what is timed may not be its usual work"
        ));
        Ok(())
    }

    pub fn write_into(&self, entry: &mut record::Case) {
        let Some(small) = self.entries.iter().find(|own| own.id == entry.id) else { return };
        let is_new = |note: &&String| !entry.notes.contains(note);
        let notes =
            small.notes.iter().filter(is_new).map(|note| format!("at n = {}, {note}", self.size));
        let notes: Vec<_> = notes.chain(self.note.clone()).collect();
        entry.notes.extend(notes);
        let findings = small.findings.iter().filter(|finding| !entry.findings.contains(finding));
        entry.findings.extend(Vec::from_iter(findings.cloned()));
        for (side, own) in small.sides().iter() {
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
