//! What is stored of a submission: the submission itself, and a small summary for the page.
//!
//! These types are part of the database's schema. A change to them needs a migration.

use serde::{Deserialize, Serialize};
use shader_bench_record::{Cache, Metric, Pair, Status, Verdict};
use shader_bench_submission::{Build, Case, Judging, Profile, Submission};

use crate::digest::{json, sha256};
use crate::lineage::Origin;

pub struct Entry {
    /// The hash of `json`, so that a retry has the same id however it was formatted.
    pub id: String,
    pub json: String,
    /// The hash of both builds and the cache mode. Records are pooled only if they share it.
    pub comparison: String,
    /// A hash of what all records of one run have in common, and all that can move a verdict.
    pub settings: String,
    pub origin: Origin,
    pub subject: Subject,
    pub adapter: AdapterKey,
    pub driver: String,
    /// Null unless the workloads are the built-in suites.
    pub recipe: Option<Recipe>,
    pub cases: Vec<CaseKey>,
    /// Parallel to `cases`.
    pub outcomes: Vec<Outcome>,
}

/// What was compared.
#[derive(Debug, Serialize, Deserialize)]
pub struct Subject {
    pub builds: Pair<Build>,
    pub cache: Cache,
}

/// A column of the grid.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct AdapterKey {
    pub software: bool,
    pub name: String,
    pub backend: String,
}

/// A row of the grid. Cases with one id but other data or another clock are not pooled.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CaseKey {
    pub id: String,
    pub workload_sha256: Option<String>,
    pub metric: Metric,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Recipe {
    pub profile: Option<Profile>,
    pub seed: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Timed {
        change: f64,
        verdict: Verdict,
    },
    WrongOutput,
    /// Failed or timed out.
    Failed,
    /// Part of its change was not checked, so its time counts for nothing.
    Unchecked,
    Fixed,
    /// Unsupported or new.
    Untimed,
}

impl Entry {
    /// Computes the statistics of a validated submission.
    pub fn of(submission: Submission) -> Self {
        let (text, origin) = (submission.to_json(), Origin::of(&submission));
        let Submission { adapter, builds, cache, cases, judging, profile, seed, .. } = submission;
        let mode = if cache == Cache::Cold { "cold" } else { "warm" };
        let key = |case: Case| CaseKey {
            id: case.id,
            workload_sha256: case.workload_sha256,
            metric: case.metric,
        };
        let comparison =
            sha256(&format!("{} {} {mode}", builds.baseline.sha256, builds.candidate.sha256));
        let device = (&adapter, submission.software_renderer);
        Self {
            id: sha256(&text),
            json: text,
            settings: sha256(&json(&(&comparison, device, judging, profile, seed))),
            origin,
            comparison,
            subject: Subject { builds, cache },
            driver: format!("{} {}", adapter.driver, adapter.driver_info).trim().to_owned(),
            adapter: AdapterKey {
                software: submission.software_renderer || adapter.device_type == "cpu",
                name: adapter.name,
                backend: adapter.backend,
            },
            recipe: submission.builtin_workloads.then_some(Recipe { profile, seed }),
            outcomes: cases.iter().map(|case| Outcome::of(case, &judging)).collect(),
            cases: cases.into_iter().map(key).collect(),
        }
    }

    pub fn packed_outcomes(&self) -> Vec<u8> {
        self.outcomes.iter().flat_map(|outcome| outcome.pack()).collect()
    }
}

impl Outcome {
    /// A tag, then the change as a little-endian `f64`.
    pub const BYTES: usize = 9;

    fn of(case: &Case, judging: &Judging) -> Self {
        match (case.analyse(judging), case.status) {
            (_, status) if case.unchecked && !status.is_fault() => Self::Unchecked,
            (Some(found), _) => {
                Self::Timed { change: found.change.estimate, verdict: found.verdict }
            }
            (None, Status::WrongOutput) => Self::WrongOutput,
            (None, Status::Fixed) => Self::Fixed,
            (None, status) if status.is_fault() => Self::Failed,
            (None, _) => Self::Untimed,
        }
    }

    fn pack(self) -> [u8; Self::BYTES] {
        let (tag, change) = match self {
            Self::Timed { change, verdict: Verdict::Faster } => (b'-', change),
            Self::Timed { change, verdict: Verdict::Slower } => (b'+', change),
            Self::Timed { change, verdict: Verdict::Same } => (b'=', change),
            Self::Timed { change, verdict: Verdict::Unclear } => (b'?', change),
            Self::WrongOutput => (b'w', 0.0),
            Self::Failed => (b'f', 0.0),
            Self::Unchecked => (b'c', 0.0),
            Self::Fixed => (b'x', 0.0),
            Self::Untimed => (b'u', 0.0),
        };
        let mut bytes = [tag; Self::BYTES];
        bytes[1..].copy_from_slice(&change.to_le_bytes());
        bytes
    }

    pub fn unpack(&[tag, change @ ..]: &[u8; Self::BYTES]) -> Option<Self> {
        let timed = |verdict| Self::Timed { change: f64::from_le_bytes(change), verdict };
        Some(match tag {
            b'-' => timed(Verdict::Faster),
            b'+' => timed(Verdict::Slower),
            b'=' => timed(Verdict::Same),
            b'?' => timed(Verdict::Unclear),
            b'w' => Self::WrongOutput,
            b'f' => Self::Failed,
            b'c' => Self::Unchecked,
            b'x' => Self::Fixed,
            b'u' => Self::Untimed,
            _ => return None,
        })
    }
}
