//! What is asked of a program's capture, and what comes of running it.

use std::ffi::OsString;
use std::process::ExitStatus;

use super::ledger::Ledger;

pub struct ProgramRequest {
    pub program: OsString,
    pub arguments: Vec<OsString>,
    /// The most data that is kept, and the most that is on its way from the GPU at one time.
    pub limit_mib: u32,
}

/// A program that has ended, and all that it dispatched until then.
pub struct ProgramRun {
    pub status: ExitStatus,
    pub(super) ledger: Ledger,
}
