//! Writes what was seen inside two builds into their entry: counts, findings and notes.

use shader_bench_inspect::{Inspection, Judgement};
use shader_bench_record::{self as record, Finding, FindingKind};
use shader_bench_workload::{BuildId, NoVerdict, PerBuild};

use super::builds::Inside;
use super::seen::Seen;
use crate::timed_work::is_flattering;

impl Inside {
    /// Why the adapter's output may not be the shader's, in the baseline or in this build.
    pub fn cut_loop(&self, build: BuildId) -> Option<Finding> {
        let mut both =
            [BuildId::BASELINE, build].into_iter().filter_map(|build| self.builds[build].as_ref());
        let message = if both.clone().any(|seen| seen.turns() > seen.most_turns) {
            "an invocation loops more than 65,535 times, and this renderer ends its loops there"
        } else if self.most_loop_turns.is_some() && both.any(|seen| seen.is_too_long()) {
            "it runs too long to tell whether this renderer ends its loops, as it does after 65,535 turns"
        } else {
            return None;
        };
        Some(Finding::unchecked(message, "run it on a GPU, or on inputs that make it loop less"))
    }

    /// What the candidate's own code kept from being checked.
    fn findings(&self, build: BuildId) -> Vec<Finding> {
        let mut findings = Vec::from_iter(self.cut_loop(build));
        let (Some(baseline), Some(candidate)) =
            (&self.builds[BuildId::BASELINE], &self.builds[build])
        else {
            return findings;
        };
        let ran_in_baseline = |set: &String| baseline.left_out.iter().all(|(name, _)| name != set);
        for (set, why) in candidate.left_out.iter().filter(|(set, _)| ran_in_baseline(set)) {
            findings.push(Finding::unchecked(
                format!("the baseline ran on the inputs `{set}`, and it did not: on them {why}"),
                "bound that loop, or write a workload without such inputs",
            ));
        }
        let obstacle = candidate.inspection.obstacle.as_ref().filter(|_| !candidate.is_too_long());
        if let Some((file, why)) = obstacle.filter(|_| baseline.inspection.obstacle.is_none()) {
            findings.push(Finding::unchecked(
                format!("stray accesses and unreached lines cannot be looked for in {file}, as they can in the baseline: {why}"),
                "read the change for those; its outputs are right",
            ));
        }
        findings
    }

    /// What a build's reader must know, but for its faults.
    fn remarks(&self, build: BuildId) -> Vec<String> {
        let Some(Seen { inspection, left_out, .. }) = &self.builds[build] else {
            return Vec::new();
        };
        let uncounted = inspection.obstacle.iter().map(|(file, why)| {
            format!("its work is not counted, and faults inside it may go unseen: {file}: {why}")
        });
        let left_out = left_out
            .iter()
            .map(|(set, why)| format!("the inputs `{set}` were left out, since on them {why}"));
        uncounted.chain(left_out).collect()
    }

    /// Gives an entry the counts of the timed draw, if those of the fixed one flatter its candidate.
    /// Then gives the baseline's and the candidate's inspection that they come from.
    fn correct_work(
        &self,
        build: BuildId,
        entry: &mut record::Case,
    ) -> Option<(&Inspection, &Inspection)> {
        let counted = |build: BuildId| {
            let seen = self.builds[build].as_ref()?;
            let inspection = seen.on_timed_draw.as_ref().unwrap_or(&seen.inspection);
            Some((inspection, inspection.work(None)?))
        };
        let (old, new) = entry.baseline.work.as_mut().zip(entry.candidate.work.as_mut())?;
        let Some((candidate, timed_new)) = counted(build) else {
            entry.candidate.work = None;
            entry.notes.push("the candidate's work on the timed draw cannot be counted".to_owned());
            return None;
        };
        let (baseline, timed_old) =
            counted(BuildId::BASELINE).or_else(|| Some((self.baseline_of(build)?, old.clone())))?;
        let fixed = record::Pair { baseline: old.cost, candidate: new.cost };
        let timed = record::Pair { baseline: timed_old.cost, candidate: timed_new.cost };
        if !is_flattering(fixed, timed) {
            return None;
        }
        for (work, timed) in [(old, timed_old), (new, timed_new)] {
            *work = record::Work { unreached: std::mem::take(&mut work.unreached), ..timed };
        }
        let note = "the candidate does far less work on the fixed draw of the inputs than on \
                    the timed one, so the counts are those of the timed one";
        entry.notes.push(note.to_owned());
        Some((baseline, candidate))
    }

    /// `fault` is why the candidate has no verdict, which no note repeats.
    pub fn write_into(
        &self,
        build: BuildId,
        entry: &mut record::Case,
        fault: Option<&NoVerdict>,
        labels: &PerBuild<String>,
    ) {
        let (baseline, candidate) =
            (self.baseline_of(build), self.builds[build].as_ref().map(|seen| &seen.inspection));
        entry.baseline.work = baseline.and_then(|inspection| inspection.work(candidate));
        entry.candidate.work = candidate.and_then(|inspection| inspection.work(baseline));
        let counted = self.correct_work(build, entry).or(baseline.zip(candidate));
        let own = self.builds.ids().filter(|id| [BuildId::BASELINE, build].contains(id));
        let times =
            own.filter_map(|id| Some(self.builds[id].as_ref()?.elapsed.get().as_nanos() as u64));
        entry.inside_ns = times.reduce(|a, b| a + b);
        let both = entry.baseline.work.as_ref().zip(entry.candidate.work.as_ref());
        entry.work_change =
            both.and_then(|(old, new)| old.change_to(new)).filter(|_| fault.is_none());
        entry.work_range =
            entry.work_change.and(counted).map(|(old, new)| new.range_of_change(old));

        entry.baseline.changed_lines = self.changed_lines(BuildId::BASELINE, build);
        entry.candidate.changed_lines = self.changed_lines(build, BuildId::BASELINE);

        let judgement = self.judge(build);
        let is_accepted = fault.is_none() && self.is_accepted(build, &judgement);
        let Judgement {
            mut failures,
            unexcused,
            subgroup_needs,
            mut own,
            mut shared,
            mut mended,
            ..
        } = judgement;
        let undefined = |remedy| move |fault| Finding::new(FindingKind::Undefined, fault, remedy);
        if is_accepted {
            entry.findings.extend(failures.drain(..).map(undefined("mend it")));
        }
        if entry.is_changed() {
            entry.findings.extend(self.findings(build));
            let remedy = "mend it; no baseline shows that it is old";
            entry.findings.extend(unexcused.into_iter().map(undefined(remedy)));
            let remedy = "make it right for every size from 4 to 128";
            entry.findings.extend(subgroup_needs.into_iter().map(undefined(remedy)));
        } else {
            own.extend(unexcused.into_iter().chain(subgroup_needs));
            entry.notes.extend(self.cut_loop(build).map(|finding| finding.message));
        }
        failures.retain(|failure| fault.is_none_or(|fault| fault.message != *failure));
        let (old, new) = (
            baseline.map(|_| self.remarks(BuildId::BASELINE)).unwrap_or_default(),
            self.remarks(build),
        );
        mended.extend(old.iter().filter(|remark| !new.contains(remark)).cloned());
        for remark in new {
            if old.contains(&remark) { shared.push(remark) } else { own.push(remark) }
        }
        for (whose, notes) in [
            (&*labels[build], failures),
            (&labels[build], own),
            ("both builds", shared),
            (labels.baseline(), mended),
        ] {
            entry.notes.extend(notes.into_iter().map(|note| format!("{whose}: {note}")));
        }
    }
}
