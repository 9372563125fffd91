use std::process::ExitCode;

use shader_bench_capture::CaptureError;
use shader_bench_engine::store::StoreError;
use shader_bench_record::{Record, RunStatus, Status};

use crate::terminal;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Passed,
    /// A gate tripped, or the self-test found the machine unfit.
    Tripped,
    BadInput,
    /// A case gave wrong output, failed or timed out, or none could run.
    Faulty,
    /// The results were measured, but could not be written or sent.
    NotDelivered,
    Signal(u8),
}

impl Exit {
    /// Shows an error that ended a command.
    pub fn after(error: &anyhow::Error) -> Self {
        terminal::error(format!("{error:#}"));
        match error.downcast_ref() {
            Some(StoreError::Unwritable { .. } | StoreError::Failed { .. }) => Self::NotDelivered,
            _ if matches!(error.downcast_ref(), Some(CaptureError::Unwritable { .. })) => {
                Self::NotDelivered
            }
            _ => Self::BadInput,
        }
    }

    /// Shows the failures to write a record's results.
    pub fn of(record: &Record, failures: &[StoreError]) -> Self {
        failures.iter().for_each(terminal::error);
        let statuses = || record.cases.iter().map(|case| case.status);
        // --only-changed keeps a skipped point, of which it cannot tell whether it changed.
        // Nor does a corpus fail because just its shaders that cannot run were changed.
        let is_left =
            |status| status != Status::Unsupported && !record.selection.left_out.is_empty();
        let none_ran = statuses()
            .all(|it| matches!(it, Status::Unsupported | Status::Skipped | Status::NotRunnable))
            && !statuses().all(is_left);
        // One shard may hold just the cases that the adapter cannot run; the merged record decides.
        if statuses().any(Status::is_fault)
            || (none_ran && record.selection.shard.is_none())
            || record.status != RunStatus::Complete
        {
            Self::Faulty
        } else if !failures.is_empty() {
            Self::NotDelivered
        } else if record.trips_a_gate() {
            Self::Tripped
        } else {
            Self::Passed
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(match exit {
            Exit::Passed => 0,
            Exit::Tripped => 1,
            Exit::BadInput => 2,
            Exit::Faulty => 3,
            Exit::NotDelivered => 4,
            Exit::Signal(number) => 128 + number,
        })
    }
}
