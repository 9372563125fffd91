//! The work that one call does, counted without a clock.

use std::collections::BTreeMap;
use std::ops::{Index, IndexMut};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::words::words;

/// Declares each count once, as a field of [`Counts`] and as a [`Count`].
macro_rules! counts {
    ($($(#[$doc:meta])* $field:ident: $variant:ident = $words:literal,)+) => {
        /// Sectors, bank conflicts and idle lanes are those of groups of 32 lanes, on any adapter.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
        pub struct Counts {
            $($(#[$doc])* pub $field: u64,)+
        }

        /// One of the [`Counts`].
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "snake_case")]
        pub enum Count {
            $($variant,)+
        }

        impl Count {
            pub const ALL: &[Self] = &[$(Self::$variant,)+];

            /// What is counted, as a plural noun.
            pub fn words(self) -> &'static str {
                match self { $(Self::$variant => $words,)+ }
            }
        }

        impl Index<Count> for Counts {
            type Output = u64;

            fn index(&self, count: Count) -> &u64 {
                match count { $(Count::$variant => &self.$field,)+ }
            }
        }

        impl IndexMut<Count> for Counts {
            fn index_mut(&mut self, count: Count) -> &mut u64 {
                match count { $(Count::$variant => &mut self.$field,)+ }
            }
        }
    };
}

counts! {
    invocations: Invocations = "invocations",
    /// One for each component that an invocation computes, after what any compiler would remove.
    arithmetic: Arithmetic = "arithmetic operations",
    /// Of those, the divisions, remainders, roots and transcendental functions.
    slow_arithmetic: SlowArithmetic = "divisions and special functions",
    /// From storage buffers.
    bytes_loaded: BytesLoaded = "bytes loaded",
    bytes_stored: BytesStored = "bytes stored",
    /// The distinct 32-byte pieces of a storage buffer that each access of a group touches.
    memory_sectors: MemorySectors = "memory sectors",
    workgroup_accesses: WorkgroupAccesses = "workgroup memory accesses",
    /// The further turns that accesses take because lanes want different words of one of 32 banks.
    bank_conflicts: BankConflicts = "bank conflicts",
    atomics: Atomics = "atomics",
    /// One for each invocation that passes one.
    barriers: Barriers = "barriers",
    texture_accesses: TextureAccesses = "texture accesses",
    /// Accesses to an invocation's own arrays by an index that no compiler can know.
    spills: Spills = "accesses to spilled arrays",
    /// The lanes that sat out each arithmetic operation of their group.
    idle_lanes: IdleLanes = "idle lanes",
}

/// The work of one call.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Work {
    #[serde(flatten)]
    pub counts: Counts,
    /// An estimate made from the counts. Only the ratio of two costs means anything.
    pub cost: f64,
    /// The part of the cost that only launches the passes, whatever they do.
    #[serde(default)]
    pub launch_cost: f64,
    /// Whether a fixed sample of the invocations was counted, and scaled up.
    pub is_sampled: bool,
    /// Whether an atomic's result steers the work, so that a GPU's counts vary from call to call.
    pub depends_on_order: bool,
    /// In order. In a long call, the passes of one entry point are added up.
    pub passes: Vec<PassWork>,
    /// The costliest lines, in the order of files and lines. SPIR-V needs debug lines for these.
    pub lines: Vec<LineWork>,
    /// The lines that no counted invocation reached, on any input set.
    pub unreached: Vec<Unreached>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PassWork {
    /// Its place among the call's steps, from 1. Of several, the first one's.
    pub pass: u32,
    /// How many passes this adds up.
    pub times: u32,
    /// As in `artifacts`. Null for a copy.
    pub file: Option<String>,
    pub entry: Option<String>,
    pub cost: f64,
    /// Those above zero.
    pub counts: BTreeMap<Count, u64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LineWork {
    /// As in `artifacts`, or as a SPIR-V module's debug lines name it, without folders.
    pub file: String,
    /// From 1.
    pub line: u32,
    /// Its share of the call's cost.
    pub cost: f64,
    /// Those above zero.
    pub counts: BTreeMap<Count, u64>,
}

/// A run of lines.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Unreached {
    pub file: String,
    pub first: u32,
    pub last: u32,
    /// Whether the other build lacks one of these lines.
    pub is_changed: bool,
}

/// The lines of one file on which a statement begins that the other build lacks.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ChangedLines {
    pub file: String,
    /// Of the file's code. It tells the files of one name apart.
    pub sha256: String,
    pub unit: Unit,
    /// The lines that an invocation reached, on any input set.
    pub reached: Vec<u32>,
    /// The lines that none reached.
    pub missed: Vec<u32>,
}

words! {
    /// What the numbers of changed lines count.
    #[derive(Default)]
    Unit {
        #[default]
        Line = "line",
        /// Where neither build has its source, they are the labels of blocks of SPIR-V.
        Block = "block",
    }
}

impl Counts {
    pub fn above_zero(&self) -> BTreeMap<Count, u64> {
        Count::ALL
            .iter()
            .map(|&count| (count, self[count]))
            .filter(|(_, amount)| *amount > 0)
            .collect()
    }
}

impl Work {
    /// How much more `candidate` costs than this, as a fraction.
    pub fn change_to(&self, candidate: &Self) -> Option<f64> {
        (self.cost > 0.0).then(|| candidate.cost / self.cost - 1.0)
    }

    /// Whether launching the passes costs more than all that they do.
    pub fn is_mostly_launch(&self) -> bool {
        self.launch_cost > self.cost - self.launch_cost
    }

    /// Whether `candidate` costs more than this by over `limit`, once the launches are left out.
    pub(crate) fn rises_beyond_launch(&self, candidate: &Self, limit: f64) -> bool {
        candidate.cost - candidate.launch_cost > (self.cost - self.launch_cost) * (1.0 + limit)
    }
}
