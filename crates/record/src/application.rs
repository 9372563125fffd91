//! What a record says of two versions of an application: their passes, and their results.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::pair::Pair;
use crate::words::words;

/// A smaller change of a pass's bytes or estimated work does not make it a changed pass.
const LEAST_CHANGE: f64 = 0.05;

/// The part of a case in which each build is an application, with its own passes and data.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Applications {
    /// In the candidate's order. A removed pass follows the one that it followed in the baseline.
    pub passes: Vec<PairedPass>,
    /// What both builds show or read back.
    pub results: Vec<ComparedResult>,
}

/// A pass of each build that does the same job, or a pass that has no partner.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PairedPass {
    pub status: PassStatus,
    pub baseline: Option<Pass>,
    pub candidate: Option<Pass>,
}

words! {
    PassStatus {
        /// Equal but for names, the order of its draws, and the values of its data.
        Same = "same",
        Changed = "changed",
        Added = "added",
        Removed = "removed",
        /// The run has one build.
        Alone = "alone",
    }
}

/// A render pass, a dispatch or a copy. Each figure is the sum over all the times that it runs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Pass {
    /// Its place among its build's passes, from 1.
    pub position: u32,
    /// The application's label for it, or else the name of its shader.
    pub label: String,
    /// How often the application runs it.
    pub count: u64,
    /// A median. It has no interval, and decides nothing.
    pub time_ns: Option<f64>,
    pub draws: u64,
    pub dispatches: u64,
    /// Of its direct draws, in all their instances.
    pub vertices: u64,
    /// Of its direct dispatches.
    pub workgroups: u64,
    /// The size of the buffer ranges and textures that it uses, each counted once in a run.
    pub bytes: u64,
    /// The size and format of each texture that it draws to.
    pub targets: Vec<String>,
    /// Covers the code of its shaders, but no name in them.
    pub code_sha256: String,
    /// Its estimated work, in the unit of `work.cost`. Null if that could not be counted.
    pub cost: Option<f64>,
}

/// One picture or buffer of the candidate, held against the baseline's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ComparedResult {
    /// Such as `the picture` or `read-back 2`.
    pub name: String,
    pub passed: bool,
    /// For two pictures of one size.
    pub flip: Option<Flip>,
    /// The SHA-256 of each PNG file that was saved beside the record, by its name.
    pub pictures: BTreeMap<String, String>,
}

/// FLIP errors, from 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Flip {
    pub mean: f64,
    /// The largest error of a pixel, without the lone pixels that an edge has moved across.
    pub peak: f64,
    /// The column and row of that pixel.
    pub peak_at: [u32; 2],
    /// The mean up to which `--max-flip` lets a visible difference pass.
    pub max_mean: Option<f64>,
}

impl PairedPass {
    /// For a run of two builds. At least one of the passes is there.
    pub fn new(baseline: Option<Pass>, candidate: Option<Pass>) -> Self {
        let status = match (&baseline, &candidate) {
            (Some(old), Some(new)) if old.is_like(new) => PassStatus::Same,
            (Some(_), Some(_)) => PassStatus::Changed,
            (Some(_), None) => PassStatus::Removed,
            (None, _) => PassStatus::Added,
        };
        Self { status, baseline, candidate }
    }

    pub fn sides(&self) -> Pair<Option<&Pass>> {
        Pair { baseline: self.baseline.as_ref(), candidate: self.candidate.as_ref() }
    }
}

impl Pass {
    /// Whether two amounts of bytes or of estimated work count as equal.
    pub fn are_near(first: f64, second: f64) -> bool {
        (first - second).abs() <= LEAST_CHANGE * first.min(second)
    }

    fn is_like(&self, other: &Self) -> bool {
        let counts =
            |pass: &Self| [pass.count, pass.draws, pass.dispatches, pass.vertices, pass.workgroups];
        counts(self) == counts(other)
            && self.targets == other.targets
            && self.code_sha256 == other.code_sha256
            && Self::are_near(self.bytes as f64, other.bytes as f64)
            && self.cost.zip(other.cost).is_none_or(|(old, new)| Self::are_near(old, new))
    }
}
