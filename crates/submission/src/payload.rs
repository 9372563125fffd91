//! Every field that leaves the machine.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use shader_bench_record::{
    Cache, FindingKind, Metric, Pair, Reference, RunStatus, RuntimeName, Status,
};

/// The version of the submission's format that this release writes.
pub const FORMAT: u32 = 1;

/// The part of a record that may be sent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Submission {
    /// The format's version. The key differs from a record's `schema`, which tells the two apart.
    #[serde(rename = "submission")]
    pub format: u32,
    /// The version of shader-bench that measured.
    pub version: String,
    /// A hash of the start time and order seed. Without it, two runs in which every case failed
    /// would be equal, and the second would pass for a retry.
    pub run: String,
    pub status: RunStatus,
    /// Lets a collector count the shards of a run as one, before their merge arrives.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    /// The seed that the run was given, or 7 if it drew its own.
    pub seed: u64,
    /// Null for a profile of the user's own.
    pub profile: Option<Profile>,
    pub cache: Cache,
    pub judging: Judging,
    /// Absent for wgpu.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub runtime: Option<Runtime>,
    pub software_renderer: bool,
    pub adapter: Adapter,
    pub builds: Pair<Build>,
    pub builtin_workloads: bool,
    pub cases: Vec<Case>,
}

/// What compiled and ran the shaders.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Runtime {
    pub name: RuntimeName,
    /// The library or browser, and its version.
    pub version: Option<String>,
}

/// Part `index` of `count`, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    pub index: u32,
    pub count: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Profile {
    Quick,
    Standard,
    Extended,
}

impl Profile {
    pub const ALL: [Self; 3] = [Self::Quick, Self::Standard, Self::Extended];

    /// The value of `--profile`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Quick => "quick",
            Self::Standard => "standard",
            Self::Extended => "extended",
        }
    }
}

/// What turns samples into a verdict.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Judging {
    /// The smallest change worth a verdict in a GPU-timed case, as a fraction.
    pub threshold: f64,
    /// The same for a host-timed case.
    pub host_threshold: f64,
    /// The probability that one interval misses the truth.
    pub risk: f64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Adapter {
    pub name: String,
    pub vendor: u32,
    pub device: u32,
    pub device_type: String,
    pub backend: String,
    pub driver: String,
    pub driver_info: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Build {
    /// Null for any other build, whose name is a path or a branch.
    pub builtin: Option<Builtin>,
    pub sha256: String,
    pub compiler: Option<Compiler>,
    /// The git commit that the build was read from.
    pub commit: Option<String>,
    /// Whether the working tree differed from that commit.
    pub dirty: bool,
    pub checks: Checks,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Builtin {
    #[serde(rename = "builtin")]
    Checked,
    #[serde(rename = "builtin:unchecked")]
    Unchecked,
}

impl Builtin {
    pub const ALL: [Self; 2] = [Self::Checked, Self::Unchecked];

    /// The value of `--baseline` or `--candidate`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Checked => "builtin",
            Self::Unchecked => "builtin:unchecked",
        }
    }
}

/// As stated in `build.toml`, less any value that could be a path.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Compiler {
    pub name: Option<String>,
    pub version: Option<String>,
    pub commit: Option<String>,
}

/// The runtime checks that wgpu injected.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checks {
    pub bounds: bool,
    pub loop_bounds: bool,
    pub integer_division: bool,
    pub zero_workgroup_memory: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Case {
    pub id: String,
    /// Null when the case ended before its data was made.
    pub workload_sha256: Option<String>,
    pub status: Status,
    /// Whether part of its change was not checked, and nobody accepted that.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unchecked: bool,
    /// The kinds of its findings that the user accepted. The reasons stay on the machine.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub accepted: BTreeSet<FindingKind>,
    /// The clock of the samples, which is the one that decides.
    pub metric: Metric,
    /// What a call with next to no work takes. Where that is most of a call, nothing is `same`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub launch_ns: Option<f64>,
    pub baseline: Measured,
    pub candidate: Measured,
}

impl Case {
    pub fn sides(&self) -> Pair<&Measured> {
        Pair { baseline: &self.baseline, candidate: &self.candidate }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Measured {
    pub check: Option<Check>,
    /// Raw times for one call, one array a block. The two builds' blocks pair up by position.
    pub blocks_ns: Vec<Vec<f64>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Check {
    pub passed: bool,
    pub reference: Reference,
}
