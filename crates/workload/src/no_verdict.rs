//! Why a case gets no verdict.

use serde::{Deserialize, Serialize};

use crate::build_id::BuildId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Cause {
    /// The build lacks the kernel.
    Missing,
    /// The adapter lacks a feature, or the plan is past one of its limits.
    PastLimit,
    /// The runtime has no way to run the build, on any adapter.
    NotOnRuntime,
    /// The host has too little free memory.
    ShortOfMemory,
    /// This point of a sweep does not compile or divide, though another does.
    Skipped,
    WrongOutput,
    /// The outputs differ on this adapter, because of its driver or of something undefined in the baseline.
    Disputed,
    /// Two calls on the same inputs gave different outputs.
    NotDeterministic,
    /// A kernel that computes nothing would have passed.
    ProvesNothing,
    TimedOut,
    /// It loops so much longer than the baseline on a guess that it was kept off the device.
    Withheld,
    /// A shader does not compile or fit, or a command, the driver or the host failed.
    Failed,
    /// It ended the worker, and no fault of its code is known.
    Crashed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct NoVerdict {
    pub cause: Cause,
    /// The build to blame, if there is one.
    pub build: Option<BuildId>,
    /// For the record: no source and no absolute path.
    pub message: String,
    /// For the terminal only.
    pub detail: Option<String>,
    /// PNG files by name.
    pub images: Vec<(String, Vec<u8>)>,
}

impl NoVerdict {
    pub fn new(cause: Cause, message: impl ToString) -> Self {
        Self { cause, build: None, message: message.to_string(), detail: None, images: Vec::new() }
    }

    pub fn failed(message: impl ToString) -> Self {
        Self::new(Cause::Failed, message)
    }

    pub fn of_build(self, build: BuildId) -> Self {
        Self { build: Some(build), ..self }
    }
}
