//! The difference of two records.
//!
//! Absolute times move by a factor of two between processes, so they decide nothing here. Each
//! record holds a ratio to its baseline; where that is the same, the ratio of the ratios compares
//! the two candidates.

mod document;
mod exact;
mod findings;
mod matching;
mod speed;

pub use self::findings::{Diff, DiffOutcome};
