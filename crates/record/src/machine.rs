//! What a driver compiled a shader to.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One entry point, compiled for one GPU apart from the pipelines that were timed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct MachineCode {
    /// As `--target` names it. Null for the adapter that ran the case.
    pub target: Option<String>,
    /// As in `artifacts`.
    pub file: String,
    pub entry: String,
    /// Those that the driver gives.
    pub statistics: BTreeMap<Statistic, u64>,
    /// Covers the code and its workgroup's size and memory. Null where the driver shows no code.
    pub sha256: Option<String>,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Statistic {
    /// Of each invocation.
    Registers,
    /// Of each subgroup.
    ScalarRegisters,
    /// Registers that had to go to memory.
    Spills,
    /// Memory for spills and for an invocation's own arrays.
    ScratchBytes,
    /// The subgroups that one SIMD unit can hold at once.
    Occupancy,
    Instructions,
    CodeBytes,
    /// The compiler's estimate of one subgroup's cycles.
    Latency,
}

impl Statistic {
    pub fn words(self) -> &'static str {
        match self {
            Self::Registers => "registers",
            Self::ScalarRegisters => "scalar registers",
            Self::Spills => "spills",
            Self::ScratchBytes => "scratch bytes",
            Self::Occupancy => "occupancy (waves per SIMD)",
            Self::Instructions => "instructions",
            Self::CodeBytes => "code bytes",
            Self::Latency => "estimated cycles",
        }
    }
}
