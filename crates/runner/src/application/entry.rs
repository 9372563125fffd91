//! The entry of one version: its samples, its passes beside the baseline's, and its status.

use shader_bench_record::{
    self as record, Check, Pair, PairedPass, Pass, PassStatus, Reference, Side, Status,
};
use shader_bench_workload::{Applications, BuildId, CasePlan, Cause, NoVerdict};

use super::comparison::{Both, Comparison};
use super::pairing;
use super::timing::Versions;
use super::version::Version;
use crate::case_sampler::CaseSampler;
use crate::job::{Finished, Settings};
use crate::outcome::without_verdict;
use crate::prepare::judged;

/// All that is known when the case ends.
pub(super) struct Run<'a> {
    pub case: &'a CasePlan,
    pub applications: &'a Applications,
    pub versions: &'a Versions<'a>,
    pub sampler: Option<CaseSampler>,
    pub settings: &'a Settings,
}

/// Each with its position.
fn passes(version: &Version<'_>) -> Vec<Pass> {
    let numbered = version.passes().zip(1..);
    numbered.map(|(described, position)| Pass { position, ..described.pass.clone() }).collect()
}

impl Run<'_> {
    pub fn entry(&self, build: BuildId) -> Finished {
        let mut entry = self.settings.entry(self.case, build);
        let (Ok(baseline), Ok(candidate), Some(sampler)) =
            (self.versions.baseline(), &self.versions[build], &self.sampler)
        else {
            let faults = [BuildId::BASELINE, build].map(|own| self.versions[own].as_ref().err());
            return without_verdict(entry, faults, false, self.settings);
        };
        self.describe(build, candidate, Side::Candidate, &mut entry);
        if build != BuildId::BASELINE {
            self.describe(BuildId::BASELINE, baseline, Side::Baseline, &mut entry);
        }
        sampler.write_into(build, &mut entry, self.settings);
        if build != BuildId::BASELINE {
            return self.compared(build, Pair { baseline, candidate }, entry);
        }
        let alone =
            |pass| PairedPass { status: PassStatus::Alone, baseline: None, candidate: Some(pass) };
        let passes = passes(candidate).into_iter().map(alone).collect();
        entry.applications = Some(record::Applications { passes, results: Vec::new() });
        // A program's capture nearly always leaves something out, and no change is judged here.
        if candidate.misses.is_empty() && candidate.results().next().is_none() {
            entry.notes.extend(entry.findings.drain(..).map(|finding| finding.message));
        }
        judged(entry, self.settings)
    }

    fn describe(
        &self,
        build: BuildId,
        version: &Version<'_>,
        side: Side,
        entry: &mut record::Case,
    ) {
        let whose = &self.settings.labels[build];
        *entry.side_mut(side) = version.measured();
        entry.findings.extend(version.findings(whose));
        let uncounted =
            version.obstacle().map(|why| format!("{whose}: its work is not counted: {why}"));
        entry.notes.extend(uncounted);
    }

    fn compared(&self, build: BuildId, both: Both<'_>, mut entry: record::Case) -> Finished {
        let described = both.map(|version| Vec::from_iter(version.passes()));
        let indexes = pairing::pair(&described.baseline, &described.candidate);
        let own = both.map(passes);
        let paired = |pair: &Pair<Option<usize>>| {
            let sides = Pair::from_fn(|side| pair[side].map(|index| own[side][index].clone()));
            PairedPass::new(sides.baseline, sides.candidate)
        };
        let passes: Vec<_> = indexes.iter().map(paired).collect();
        let Comparison { results, images, differences, doubts, open, values, .. } =
            Comparison::new(both, &indexes, &passes, self.applications.max_flip);
        entry.findings.extend(doubts);
        if entry.is_changed() {
            entry.findings.extend(open);
        }
        let check = |passed| Check {
            passed,
            reference: Reference::Baseline,
            values,
            unwritten: 0,
            corruption_detected: false,
        };
        entry.baseline.check = Some(check(true));
        entry.candidate.check = Some(check(differences.is_empty()));
        entry.applications = Some(record::Applications { passes, results });
        let work = entry.baseline.work.as_ref().zip(entry.candidate.work.as_ref());
        entry.work_change = work.and_then(|(old, new)| old.change_to(new));

        let mut finished = judged(entry, self.settings);
        if !differences.is_empty() && finished.case.status == Status::Ok {
            let fault = NoVerdict::new(Cause::WrongOutput, differences.join("\n")).of_build(build);
            finished = without_verdict(finished.case, [None, Some(&fault)], false, self.settings);
            let analysed = finished.case.analyse(&self.settings.profile, self.settings.intervals);
            analysed.expect("the same samples have just been analysed");
        }
        Finished { images, ..finished }
    }
}
