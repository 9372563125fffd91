//! What a record says of one build in one case.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::machine::MachineCode;
use crate::series::Series;
use crate::work::{ChangedLines, Work};

/// What was not measured is null, never 0.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Measured {
    pub gpu_ns: Option<Series>,
    /// Where the GPU's clock decides, these are of the first blocks only.
    pub host_ns: Option<Series>,
    /// When and where each sample was taken.
    pub turns: Turns,
    /// Batches that were taken again because their timestamps were invalid.
    pub dropped_samples: u32,
    /// Host times measured apart from the call: `validation`, `packing`, `readback`.
    pub probes: BTreeMap<String, Series>,
    /// Pipelines, allocation and first upload: one observation.
    pub setup_ns: Option<u64>,
    /// The part of `setup_ns` that went on modules and pipelines. The driver's cache may have served.
    #[serde(default)]
    pub first_pipeline_ns: Option<u64>,
    /// One observation, which includes the driver's lazy preparation.
    pub first_call_ns: Option<u64>,
    /// Creating the modules and pipelines with no cache to help: one sample from each of several
    /// processes, in the same order for both builds. Null where the builds' shaders are equal.
    #[serde(default)]
    pub pipeline_ns: Option<Series>,
    /// What compiling its shaders from source took: one observation, beside other compilations.
    #[serde(default)]
    pub compiler_ns: Option<u64>,
    /// What the build command took for the whole build: one observation.
    #[serde(default)]
    pub command_ns: Option<u64>,
    /// The size of its WGSL and SPIR-V modules.
    #[serde(default)]
    pub module_bytes: Option<u64>,
    /// Live workload buffers, without query buffers, pads, restore copies or textures.
    pub peak_buffer_bytes: Option<u64>,
    pub texture_bytes: Option<u64>,
    /// Bytes written to set up the inputs and make one call.
    pub uploaded_bytes: Option<u64>,
    /// Workload buffers and textures created.
    pub allocations: Option<u64>,
    /// Queue submissions in one call.
    pub submissions: Option<u64>,
    pub check: Option<Check>,
    /// Null where a shader could not be inspected. A note then says why.
    #[serde(default)]
    pub work: Option<Work>,
    /// The statements that the other build lacks, and whether this case reached them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changed_lines: Vec<ChangedLines>,
    pub artifacts: Vec<Artifact>,
    /// For the adapter where the builds differ, and for each `--target`.
    #[serde(default)]
    pub machine_code: Vec<MachineCode>,
    /// The hash of the build's own plan for this workload, if it has one.
    pub plan_sha256: Option<String>,
    /// The distinct workgroup counts of the direct dispatches, in order of first use.
    pub groups: Vec<[u64; 3]>,
    /// The first call, traced with its upload and readback.
    pub timeline: Vec<Span>,
    /// A call as it was timed, traced after the samples. Empty where the call is just one step.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warm_timeline: Vec<Span>,
}

impl Measured {
    /// The hash and the name of each entry point that ran.
    pub fn identities(&self) -> Vec<(&str, &str)> {
        self.artifacts.iter().map(|artifact| (&*artifact.sha256, &*artifact.entry)).collect()
    }
}

/// Arrays that run parallel to the samples.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Turns {
    pub block: Vec<u32>,
    /// An index into the record's `devices`.
    pub device: Vec<u8>,
    /// The position in time among the samples of both builds of this case, from 0.
    pub order: Vec<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Check {
    pub passed: bool,
    pub reference: Reference,
    /// Output values compared.
    pub values: u64,
    /// Output values that the build left as they started.
    pub unwritten: u64,
    /// Whether the comparison rejected a copy of the output with one value moved past its tolerance.
    pub corruption_detected: bool,
}

/// Where the expected values came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Reference {
    Cpu,
    File,
    Command,
    /// No independent reference: the candidate was checked against the baseline.
    Baseline,
}

/// What a page can show, and a record does not hold.
#[derive(Clone, Debug, Default)]
pub struct Exhibits {
    pub sources: Sources,
    /// By a case's id: the name and the PNG file of each picture of its wrong textures.
    pub pictures: BTreeMap<String, Vec<(String, Vec<u8>)>>,
}

/// By an artifact's hash: each file of its source, with the name that lines give and its text.
pub type Sources = BTreeMap<String, Vec<(String, String)>>;

/// One entry point of one shader file, as it ran.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Artifact {
    /// The file's name within its build.
    pub file: String,
    pub entry: String,
    pub language: Language,
    pub sha256: String,
    pub code: Code,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    Wgsl,
    Spirv,
}

/// Static counts over an entry point and the functions it calls, before the driver compiles it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Code {
    pub instructions: u64,
    pub loads: u64,
    pub stores: u64,
    pub branches: u64,
    pub atomics: u64,
    pub barriers: u64,
    pub workgroup_bytes: u64,
    /// Null for a vertex or fragment shader.
    pub workgroup_size: Option<[u32; 3]>,
}

/// A stretch of time on the host's clock, counted from the start of the traced call.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Span {
    pub stream: Stream,
    pub label: String,
    pub start_ns: u64,
    pub duration_ns: u64,
    /// The clock that measured the duration.
    pub clock: Clock,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Stream {
    Compute,
    Copy,
    Sync,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Clock {
    Gpu,
    Host,
}
