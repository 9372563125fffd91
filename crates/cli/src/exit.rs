use std::process::ExitCode;

use shader_bench_capture::CaptureError;
use shader_bench_engine::store::StoreError;
use shader_bench_record::{Case, Record, RunStatus, Status, Unrunnable};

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
    /// Nothing was found wrong, but part of the change was not checked.
    Unchecked,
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
        // One shard may hold just the cases that the adapter cannot run; the merged record decides.
        let is_faulty = |own: &Record| {
            own.cases.iter().any(|case| case.status.is_fault())
                || (none_ran(own) && own.selection.shard.is_none())
                || own.status != RunStatus::Complete
        };
        if record.each_runtime().any(is_faulty) {
            Self::Faulty
        } else if !failures.is_empty() {
            Self::NotDelivered
        } else if record.trips_a_gate() {
            Self::Tripped
        } else if record.has_unchecked_change() {
            Self::Unchecked
        } else {
            Self::Passed
        }
    }
}

/// Whether the whole comparison could not run. Where unchanged cases were left out, those that
/// could not run are only unchecked, and so is a change whose guess failed or does not fit the adapter.
fn none_ran(record: &Record) -> bool {
    let is_unchecked = |case: &Case| {
        let is_of_the_guess = |cause: Unrunnable| cause.is_of_the_guess() || case.shader.is_none();
        let is_unsupported =
            case.status == Status::Unsupported && record.selection.guessed_workloads;
        (is_unsupported || case.not_runnable.is_some_and(is_of_the_guess)) && case.is_changed()
    };
    let is_idle = |case: &Case| {
        matches!(case.status, Status::Unsupported | Status::Skipped | Status::NotRunnable)
            && case.findings.is_empty()
            && !is_unchecked(case)
    };
    !record.cases.is_empty()
        && record.selection.left_out.is_empty()
        && record.cases.iter().all(is_idle)
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(match exit {
            Exit::Passed => 0,
            Exit::Tripped => 1,
            Exit::BadInput => 2,
            Exit::Faulty => 3,
            Exit::NotDelivered => 4,
            Exit::Unchecked => 5,
            Exit::Signal(number) => 128 + number,
        })
    }
}
