use shader_bench_builds::BuildError;
use shader_bench_builds::document::InputError;

use crate::store::StoreError;

/// Why a run could not begin or go on. A case that fails is no error: its status is in the record.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An option is out of range, or does not fit the others.
    #[error("{0}")]
    Options(String),
    /// A workload, plan, profile or data file is at fault.
    #[error(transparent)]
    Input(#[from] InputError),
    #[error(transparent)]
    Build(#[from] BuildError),
    /// A build is a page, of which no frame could be captured.
    #[error("{0}")]
    Capture(String),
    /// The record to resume is of another comparison. This says what differs.
    #[error(
        "the run's {0} changed since\n  give the same --workloads, --profile, builds, \
         --build-command, --flags, --size and --set as before, or start anew"
    )]
    Changed(&'static str),
    /// The worker process or its adapter could not be started.
    #[error("{0}")]
    Worker(String),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("cannot watch for changes: {0}")]
    Watch(String),
    /// The run was cancelled before it had a record.
    #[error("interrupted")]
    Cancelled,
}
