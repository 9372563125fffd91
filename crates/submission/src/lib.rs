//! What `bench submit` sends to a collector, and how.
//!
//! A [`Submission`] has types of its own, filled field by field from a record. A field that a
//! later release adds to the record therefore stays on the machine until it is listed here.

mod allow;
mod analysis;
#[cfg(feature = "client")]
mod client;
mod json;
mod names;
mod payload;
mod reply;
mod text;
mod validate;

pub use analysis::Finding;
#[cfg(feature = "client")]
pub use client::{SendError, send};
pub use names::{after_number, file_hash};
pub use payload::{
    Adapter, Build, Builtin, Case, Check, Checks, Compiler, FORMAT, Judging, Measured, Profile,
    Runtime, Shard, Submission,
};
pub use reply::{Receipt, Refusal};
pub use validate::{Invalid, MAX_CASES};
