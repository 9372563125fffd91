//! What a record says of the run as a whole.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::case::{Case, RuntimeName};
use crate::finding::{Acceptance, FileFinding, Ruling};
use crate::means::Mean;
use crate::pair::Pair;
use crate::race::Race;
use crate::totals::Total;

/// The version of the record's format that this release writes.
pub const SCHEMA: u32 = 1;

/// How this release checks and measures. Raise it with any change that can move a status or a figure.
pub const METHOD: u32 = 8;

fn first_method() -> u32 {
    1
}

/// One comparison of builds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Record {
    pub schema: u32,
    /// The version of shader-bench that measured.
    pub version: String,
    /// How that version checked and measured. Only runs of one method are resumed or merged.
    #[serde(default = "first_method")]
    pub method: u32,
    pub status: RunStatus,
    /// When the run began, in seconds since the Unix epoch.
    pub started_at: u64,
    /// Wall time of the run so far.
    pub elapsed_ns: u64,
    /// The seed of the timed data. `--seed` with this value repeats the run.
    pub seed: u64,
    /// Whether the seed was drawn for this run, since none was given.
    #[serde(default)]
    pub is_seed_fresh: bool,
    /// The seed of the sampling order and of buffer placement.
    pub order_seed: u64,
    pub profile: Profile,
    pub cache: Cache,
    /// The limit given to `--fail-if-slower`, as a fraction.
    pub fail_if_slower: Option<f64>,
    /// The limit given to `--fail-if-more-work`, as a fraction.
    #[serde(default)]
    pub fail_if_more_work: Option<f64>,
    /// The GPUs that `--target` named.
    #[serde(default)]
    pub targets: Vec<String>,
    /// What compiled and ran the shaders.
    #[serde(default)]
    pub runtime: Runtime,
    /// Whether a CPU ran the shaders. Such a run says nothing of a physical GPU.
    pub software_renderer: bool,
    /// The wgpu instance flags in force.
    pub instance_flags: Vec<String>,
    /// The two devices that were opened. Each build runs on both.
    pub devices: Vec<Device>,
    /// Null when the adapter gives no usable timestamps, so that host time decides.
    pub timer: Option<Timer>,
    /// Bytes read plus bytes written each second by a plain copy kernel.
    pub copy_bytes_per_second: Option<f64>,
    /// Of a kernel that only multiplies and adds `f32` values. Null on a software renderer.
    #[serde(default)]
    pub operations_per_second: Option<f64>,
    /// With several candidates, `candidate` is the first. One build alone stands under both keys.
    pub builds: Pair<Build>,
    /// Every candidate, unless there is exactly one. Empty for one build alone.
    #[serde(default)]
    pub candidates: Option<Vec<Build>>,
    pub selection: Selection,
    /// Facts that a reader needs to interpret the whole run.
    pub notes: Vec<String>,
    /// What `--accept` and `[[accept]]` let pass.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub accept: Vec<Acceptance>,
    /// The changed files that no case ran.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub file_findings: Vec<FileFinding>,
    /// Every finding of the run, accepted or not. It follows from the other keys.
    #[serde(default)]
    pub findings: Vec<Ruling>,
    /// Geometric mean changes: one for each section with a timed case, then the whole run's.
    pub means: Vec<Mean>,
    /// For edited shaders of a captured program.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub totals: Vec<Total>,
    /// The finished cases, in the order of `selection.cases`.
    pub cases: Vec<Case>,
    /// One for each sweep whose points can be ranked.
    #[serde(default)]
    pub races: Vec<Race>,
    /// The listings for `targets`, by the hash in `machine_code`.
    #[serde(default)]
    pub assembly: BTreeMap<String, String>,
    /// With several runtimes, the keys above are of the first, and these are the records of the others.
    /// In the file their `cases` are empty, since the first one's `cases` has an entry for each runtime.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub further_runtimes: Vec<Record>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Runtime {
    pub name: RuntimeName,
    /// The library or browser and its version, such as `Chromium 156.0.8078.73`. Null if it is not known.
    pub version: Option<String>,
}

/// A run in progress reads `interrupted`, so that a killed run is labelled truly.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum RunStatus {
    Complete,
    Interrupted,
}

/// The state of the GPU's caches at the start of each timed call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Cache {
    #[default]
    Warm,
    Cold,
}

/// The limits in force on this adapter.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Profile {
    pub name: String,
    /// The smallest change worth a verdict in a GPU-timed case, as a fraction.
    pub threshold: f64,
    /// The same for a host-timed case.
    pub host_threshold: f64,
    /// Default sizes of GPU-timed workloads.
    pub sizes: Vec<u64>,
    /// Default sizes of host-timed workloads.
    pub host_sizes: Vec<u64>,
    /// The least length of a timed batch of calls.
    pub batch_ns: u64,
    /// The block counts at which sampling may stop, ascending.
    pub blocks: Vec<u32>,
    /// A case goes on to the next block count only if that fits in this time.
    pub sampling_ns: u64,
    /// The same for a host-timed case.
    pub host_sampling_ns: u64,
    /// A case that takes longer than this has timed out.
    pub timeout_ns: u64,
}

/// What was opened.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Device {
    pub adapter: Adapter,
    pub features: Vec<String>,
    pub limits: BTreeMap<String, u64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Adapter {
    pub name: String,
    pub vendor: u32,
    pub device: u32,
    /// `discrete-gpu`, `integrated-gpu`, `virtual-gpu`, `cpu` or `other`.
    pub device_type: String,
    /// `vulkan`, `metal`, `dx12` or `gl`; `webgpu` in a browser or Dawn.
    pub backend: String,
    pub driver: String,
    pub driver_info: String,
}

/// The GPU's clock.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Timer {
    /// The length of a tick, as the driver states it.
    pub period_ns: f64,
    /// The smallest step that the timestamps were seen to take.
    pub step_ns: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Build {
    /// Its own in the run. Unless `source` is given, it is also the source.
    pub name: String,
    /// `builtin`, `builtin:unchecked`, `git:REV[:FOLDER]`, or a file's or folder's relative name.
    #[serde(default)]
    pub source: Option<String>,
    /// Covers the shaders, plans and check settings, and not the compiler's name.
    pub sha256: String,
    /// As stated in `build.toml`; nothing verifies it.
    pub compiler: Option<Compiler>,
    pub revision: Option<Revision>,
    /// The subject line of its commit, if the build is one of a range of revisions.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
    /// What wgpu injects into this build's WGSL. SPIR-V gets none of it.
    pub checks: RuntimeChecks,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Compiler {
    pub name: Option<String>,
    pub version: Option<String>,
    pub commit: Option<String>,
}

/// The git commit that a build was read from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Revision {
    pub commit: String,
    /// Whether the working tree differed from the commit.
    pub dirty: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RuntimeChecks {
    pub bounds: bool,
    pub loop_bounds: bool,
    pub integer_division: bool,
    pub zero_workgroup_memory: bool,
}

impl RuntimeChecks {
    pub const ALL: Self = Self::every(true);
    pub const NONE: Self = Self::every(false);

    const fn every(on: bool) -> Self {
        Self { bounds: on, loop_bounds: on, integer_division: on, zero_workgroup_memory: on }
    }
}

/// Which cases the comparison consists of.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Selection {
    /// Whether the workloads are the built-in suites, with their own sizes and parameters.
    pub builtin_workloads: bool,
    /// As `--size` gave them.
    #[serde(default)]
    pub sizes: Vec<u64>,
    /// As `--set` gave them: `NAME=VALUE[,VALUE...]`.
    #[serde(default)]
    pub settings: Vec<String>,
    /// Whether the workloads were guessed from the baseline's file, and so are named after it.
    #[serde(default)]
    pub guessed_workloads: bool,
    /// Covers the settings and data files of every workload with a selected case.
    pub workloads_sha256: String,
    /// Covers the files that those workloads' reference commands name. Null if they name none.
    #[serde(default)]
    pub references_sha256: Option<String>,
    /// The ids of the whole comparison, in all shards. The intervals correct for their count.
    pub cases: Vec<String>,
    /// The rankings and second clocks, each of which takes as much of the run's risk as a case.
    #[serde(default)]
    pub further_intervals: u32,
    /// The ids that `--only-changed` left out. In a corpus, the shaders that are equal in all builds.
    pub left_out: Vec<String>,
    pub shard: Option<Shard>,
    /// Absent unless the builds' shaders were paired by their paths.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub corpus: Option<Corpus>,
    /// In a corpus, by the name of each shader that was not left out: the SHA-256 of its file, in
    /// the first build that has it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub file_hashes: BTreeMap<String, String>,
    /// By each workload of a captured program, selected or not: how often the program ran it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub counts: BTreeMap<String, u64>,
}

/// Counts of shader files, whatever `--filter` and `--shard` select.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Corpus {
    /// Those that any build has.
    pub shaders: u32,
    /// Of those, the ones that are equal in all builds.
    pub equal: u32,
}

/// Part `index` of `count`, counted from 1.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Shard {
    pub index: u32,
    pub count: u32,
    /// The ids that fall to this shard.
    pub cases: Vec<String>,
}

/// The seed of the data that is the same in every run. That data is checked and counted, not timed.
pub const FIXED_SEED: u64 = 7;

impl Record {
    /// The seed that the run was given, or else [`FIXED_SEED`]. Runs are joined by this one, so
    /// that those with fresh seeds are all alike.
    pub fn stated_seed(&self) -> u64 {
        if self.is_seed_fresh { FIXED_SEED } else { self.seed }
    }

    /// The baseline, and then each candidate.
    pub fn all_builds(&self) -> Vec<&Build> {
        let candidates =
            self.candidates.as_deref().unwrap_or(std::slice::from_ref(&self.builds.candidate));
        [&self.builds.baseline].into_iter().chain(candidates).collect()
    }

    /// Whether the run has one build, which is checked and measured, and compared with nothing.
    pub fn is_alone(&self) -> bool {
        self.candidates.as_ref().is_some_and(Vec::is_empty)
    }

    /// The ids that this run is to measure, finished or not.
    pub fn planned(&self) -> &[String] {
        self.selection.shard.as_ref().map_or(&self.selection.cases, |shard| &shard.cases)
    }
}
