//! What the runner is asked to do, and what it says meanwhile. All of it is plain data.

use serde::{Deserialize, Serialize};
use shader_bench_record::{self as record, Cache, Profile, Race};
use shader_bench_workload::{Applications, BuildId, CasePlan, PerBuild};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Settings {
    /// What messages call each build.
    pub labels: PerBuild<String>,
    pub profile: Profile,
    pub cache: Cache,
    /// Of the timed data.
    pub seed: u64,
    /// As [`record::Record::stated_seed`] gives it.
    pub stated_seed: u64,
    pub order_seed: u64,
    pub fail_if_slower: Option<f64>,
    pub fail_if_more_work: Option<f64>,
    /// Whether the run is of one shader, on a guessed workload.
    pub is_guessed: bool,
    pub accept: Vec<record::Acceptance>,
    /// How many intervals share the run's risk, in all shards together.
    pub intervals: usize,
    /// Whether builds that differ in their loops are timed a second time, without wgpu's checks.
    pub times_without_checks: bool,
    /// Whether the pipelines of all builds are made at once. A crash then names none of them.
    pub compiles_together: bool,
}

impl Settings {
    /// The builds that get an entry in the record: each candidate, or the one build alone.
    pub fn subjects(&self) -> impl Iterator<Item = BuildId> + use<> {
        self.labels.ids().skip(self.labels.has_candidates().into())
    }

    /// The name that tells a candidate's entries from those of the others, if there are others.
    pub fn candidate_name(&self, build: BuildId) -> Option<&str> {
        (self.labels.count() > 2).then(|| &*self.labels[build])
    }

    /// For each build, whether undefined behaviour that leaves its output right is accepted in a case.
    pub(crate) fn accepts_undefined(&self, case: &CasePlan) -> PerBuild<bool> {
        let is_accepted = |build: BuildId| {
            let name = self.candidate_name(build);
            self.accept
                .iter()
                .any(|entry| entry.covers(record::FindingKind::Undefined, &case.id, name))
        };
        case.builds.ids().map(is_accepted).collect()
    }

    /// A subject's entry for a case, before anything is measured.
    pub fn entry(&self, case: &CasePlan, build: BuildId) -> record::Case {
        let entry = case.entry(self.stated_seed);
        let name = self.candidate_name(build);
        let own_findings = case.findings.iter().filter(|(concerned, _)| *concerned == build);
        record::Case {
            findings: own_findings.map(|(_, finding)| finding.clone()).collect(),
            needs_no_check: case.need_no_check.contains(&build),
            id: record::Case::qualified(&entry.id, name),
            family: entry.family.as_deref().map(|family| record::Case::qualified(family, name)),
            candidate_name: name.map(str::to_owned),
            comparison: match self.labels.count() {
                1 => record::Comparison::Alone,
                _ => record::Comparison::OneClock,
            },
            ..entry
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Job {
    Family(Family),
    /// Families that are all checked before any is timed, as far as their data allows.
    Batch(Vec<Family>),
    Race(RacePlan),
}

/// One case, or the alternatives of a group or a sweep at one size.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Family {
    #[serde(with = "shader_bench_workload::pooled")]
    pub cases: Vec<CasePlan>,
    /// Whether the outputs of the cases are held against each other.
    pub is_cross_checked: bool,
    /// Whether cases must have inputs of one length, and not just outputs, to be ranked together.
    pub compares_input_shapes: bool,
    pub witnesses: Vec<Witness>,
}

impl Family {
    /// Its one case, if that compares versions of an application.
    pub(crate) fn application(&self) -> Option<(&CasePlan, &Applications)> {
        match &self.cases[..] {
            [case] => Some((case, case.applications.as_ref()?)),
            _ => None,
        }
    }
}

/// A case that runs only so that others can be held against its output: the shader's own defaults,
/// a member with a reference, or one that finished before the run was resumed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Witness {
    pub case: CasePlan,
    pub is_trusted: bool,
}

/// The points of a sweep that one build runs correctly, and that agree with each other.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RacePlan {
    pub family: String,
    pub build: BuildId,
    #[serde(with = "shader_bench_workload::pooled")]
    pub cases: Vec<CasePlan>,
}

impl RacePlan {
    /// The id of its first entry, which tells it from the other races of its family.
    pub fn first_entrant(&self, settings: &Settings) -> String {
        record::Case::qualified(&self.cases[0].id, settings.candidate_name(self.build))
    }
}

/// What the runner is about to do, so that a crash or a hang can be attributed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Activity {
    /// The id of the case's plan.
    pub case: String,
    pub build: Option<BuildId>,
    pub phase: Phase,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Phase {
    Data,
    Reference,
    Witness,
    /// The pipelines of several builds are made at once.
    Pipelines,
    FirstCheck,
    /// One workload of an application runs. Each has the time limit to itself, since there may be hundreds.
    Replay,
    Timing,
    LastCheck,
    /// The second timing, and its check.
    WithoutChecks,
    Race,
}

/// A finished case, with what is for the terminal and the disk but not for the record.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finished {
    pub case: record::Case,
    /// Compilers' and commands' full messages.
    pub details: Vec<String>,
    /// PNG files of a wrong texture, by name.
    pub images: Vec<(String, Vec<u8>)>,
}

pub trait Observer {
    /// Never called while a sample is being timed.
    fn activity(&mut self, activity: Activity);
    /// The entries of one case, one for each subject.
    fn finished(&mut self, entries: Vec<Finished>);
    /// A race has ended, or says why it could not.
    fn raced(&mut self, race: Result<Race, String>);
}
