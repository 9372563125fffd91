//! Takes a record of several candidates apart.

use crate::case::Case;
use crate::finding::FileFinding;
use crate::pair::Pair;
use crate::run::{Build, Record, Selection, Shard};

impl Record {
    /// One record for each candidate, as if it had run against the baseline with no other. The
    /// intervals stay those of the whole run. With one candidate or none, this is the record itself.
    pub fn by_candidate(&self) -> Vec<Self> {
        match self.candidates.as_deref() {
            None | Some([]) => vec![self.clone()],
            Some(candidates) => candidates
                .iter()
                .map(|candidate| self.of_candidate(candidate, candidates))
                .collect(),
        }
    }

    fn of_candidate(&self, candidate: &Build, all: &[Build]) -> Self {
        let name = Some(&*candidate.name);
        // A name may hold `@` itself, so the longest that fits is the one that is meant.
        let shared = |id: &String| {
            let rests = all.iter().filter_map(|candidate| {
                Some((id.strip_suffix(&Case::qualified("", Some(&candidate.name)))?, candidate))
            });
            let (rest, owner) = rests.min_by_key(|(rest, _)| rest.len())?;
            (owner.name == candidate.name).then(|| rest.to_owned())
        };
        let own = |ids: &[String]| -> Vec<_> { ids.iter().filter_map(shared).collect() };
        let ids = own(&self.selection.cases);
        let selection = Selection {
            further_intervals: self.intervals().saturating_sub(ids.len()) as u32,
            cases: ids,
            left_out: own(&self.selection.left_out),
            shard: self
                .selection
                .shard
                .as_ref()
                .map(|shard| Shard { cases: own(&shard.cases), ..*shard }),
            ..self.selection.clone()
        };
        let cases = self.cases.iter().filter(|case| case.candidate_name.as_deref() == name);
        let cases = cases.map(|case| Case {
            id: case.shared_id().to_owned(),
            candidate_name: None,
            family: case.family.as_ref().and_then(shared),
            ..case.clone()
        });
        let own_files = (self.file_findings.iter())
            .filter(|found| found.candidate_name.as_deref() == name)
            .map(|found| FileFinding { candidate_name: None, ..found.clone() });
        let mut record = Self {
            builds: Pair { baseline: self.builds.baseline.clone(), candidate: candidate.clone() },
            candidates: None,
            selection,
            cases: cases.collect(),
            races: Vec::new(),
            file_findings: own_files.collect(),
            further_runtimes: self
                .further_runtimes
                .iter()
                .map(|further| further.of_candidate(candidate, all))
                .collect(),
            ..self.clone()
        };
        record.update_means();
        record.findings = record.rulings();
        record
    }
}
