//! The record of one comparison, and the statistics computed from it.
//!
//! Samples are the only measured input of a verdict. Everything else here is a pure function of
//! them, so [`Record::analyse`] gives the same figures on any machine.

mod agreement;
mod analysis;
mod application;
mod case;
mod change;
mod compile;
mod finding;
mod json;
mod launch;
mod machine;
mod means;
mod merge;
mod pair;
mod pairs;
mod race;
mod ranking;
mod rule;
mod ruling;
mod run;
mod runtime;
mod series;
mod side;
mod totals;
mod unchecked;
mod words;
mod work;

pub use agreement::Unranked;
pub use analysis::{AnalysisError, block_differences};
pub use application::{Applications, ComparedResult, Flip, PairedPass, Pass, PassStatus};
pub use case::{
    Agreement, Case, Comparison, Kind, Metric, Ranges, RuntimeName, Section, Standing, Status,
    Unrunnable, Verdict,
};
pub use change::{Change, Estimate};
pub use compile::COMPILE_THRESHOLD;
pub use finding::{Acceptance, FileFinding, Finding, FindingKind, Ruling};
pub use json::{MAX_RECORD_BYTES, ReadError};
pub use machine::{MachineCode, Statistic};
pub use means::Mean;
pub use merge::{MergeError, merge};
pub use pair::{Pair, Side};
pub use race::{Entrant, Race};
pub use ranking::{Place, Ranking};
pub use rule::{Gate, RUN_CONFIDENCE, Rule, Stopping};
pub use run::{
    Adapter, Build, Cache, Compiler, Corpus, Device, FIXED_SEED, METHOD, Profile, Record, Revision,
    RunStatus, Runtime, RuntimeChecks, SCHEMA, Selection, Shard, Timer,
};
pub use series::Series;
pub use side::{
    Artifact, Check, Clock, Code, Exhibits, Language, Measured, Reference, Sources, Span, Stream,
    Turns,
};
pub use totals::Total;
pub use work::{ChangedLines, Count, Counts, LineWork, PassWork, Unit, Unreached, Work};
