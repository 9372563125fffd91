//! Users' commands and temporary folders, neither of which may outlive this process.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::os::{Guard, ProcessTree};

/// How much of a failed command's output is shown.
const SHOWN_BYTES: u64 = 32 << 10;

/// A temporary folder.
#[derive(Debug)]
pub struct Scratch {
    folder: tempfile::TempDir,
    _guard: Guard,
}

impl Scratch {
    pub fn new() -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix("shader-bench-").tempdir()?;
        Ok(Self { _guard: Guard::of_folder(folder.path())?, folder })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

/// When to give up on a command.
#[derive(Clone, Copy)]
pub struct Deadline<'a> {
    pub timeout: Duration,
    pub cancelled: &'a AtomicBool,
}

#[derive(Debug, thiserror::Error)]
#[error("{ending}")]
pub struct CommandError {
    pub ending: Ending,
    /// The end of standard output and standard error, together.
    pub output: String,
}

impl From<io::Error> for CommandError {
    fn from(error: io::Error) -> Self {
        Self { ending: error.into(), output: String::new() }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Ending {
    #[error("could not start: {0}")]
    NotStarted(#[from] io::Error),
    #[error("failed ({0})")]
    Failed(ExitStatus),
    #[error("did not end within {} s", .0.as_secs_f64())]
    TimedOut(Duration),
    #[error("was interrupted")]
    Cancelled,
}

/// Runs a command to its end, then ends every process that it left.
pub fn run(command: &mut Command, deadline: Deadline<'_>) -> Result<(), CommandError> {
    output(command, deadline).map(drop)
}

/// The same, with the end of what it wrote.
pub fn output(command: &mut Command, deadline: Deadline<'_>) -> Result<String, CommandError> {
    let log = tempfile::tempfile()?;
    command.stdout(log.try_clone()?).stderr(log.try_clone()?);
    match supervise(command, deadline) {
        Ok(()) => Ok(end_of(log)),
        Err(ending) => Err(CommandError { ending, output: end_of(log) }),
    }
}

/// Runs a command as [`run`] does, and returns all of its standard output. An error has the end of
/// its standard error, or else of its standard output.
pub fn stdout(command: &mut Command, deadline: Deadline<'_>) -> Result<Vec<u8>, CommandError> {
    let mut printed = tempfile::tempfile()?;
    let log = tempfile::tempfile()?;
    command.stdout(printed.try_clone()?).stderr(log.try_clone()?);
    if let Err(ending) = supervise(command, deadline) {
        let output = Some(end_of(log)).filter(|said| !said.is_empty());
        return Err(CommandError { ending, output: output.unwrap_or_else(|| end_of(printed)) });
    }
    let mut bytes = Vec::new();
    printed.rewind()?;
    printed.read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn end_of(mut log: File) -> String {
    let mut bytes = Vec::new();
    let start = log.metadata().map_or(0, |log| log.len().saturating_sub(SHOWN_BYTES));
    let _ = log
        .seek(SeekFrom::Start(start))
        .and_then(|_| log.take(SHOWN_BYTES).read_to_end(&mut bytes));
    String::from_utf8_lossy(&bytes).trim_end().to_owned()
}

fn supervise(command: &mut Command, deadline: Deadline<'_>) -> Result<(), Ending> {
    command.stdin(Stdio::null());
    let (mut child, tree) = ProcessTree::spawn(command)?;
    let start = Instant::now();
    let ending = loop {
        match child.try_wait()? {
            Some(status) if status.success() => return Ok(()),
            Some(status) => return Err(Ending::Failed(status)),
            None if deadline.cancelled.load(Ordering::Relaxed) => break Ending::Cancelled,
            None if start.elapsed() > deadline.timeout => break Ending::TimedOut(deadline.timeout),
            None => std::thread::sleep(Duration::from_millis(2)),
        }
    };
    drop(tree);
    // The command may have left the tree.
    let _ = child.kill();
    child.wait()?;
    Err(ending)
}
