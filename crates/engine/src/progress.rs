//! What passes between a run and its caller while it lasts.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use shader_bench_record::Case;

use crate::error::Error;

/// What a run has just done. Text may hold users' own, control characters included.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Progress<'a> {
    /// No workload was named, so this one was guessed. It is the text of a workload file.
    Guessed(&'a str),
    /// This workload was guessed for a shader of a corpus: its name, and its text.
    GuessedInCorpus(&'a str, &'a str),
    /// These files were read: workloads' data files and scripts, sources, and what those include.
    /// A corpus gives this a second time, once its sources are compiled.
    Read(&'a [PathBuf]),
    /// A frame of the page with this URL is being captured.
    Capturing(&'a str),
    /// Measuring begins, and this many cases will finish.
    Started(usize),
    /// The case with this id has the GPU.
    Running(&'a str),
    Finished(&'a Case),
    /// What is not for the record, such as a compiler's full message. Each comes once.
    Message(&'a str),
}

pub(crate) type Observer<'a> = dyn FnMut(Progress<'_>) + 'a;

/// Stops a run from any thread. The cases that have finished are kept. Clones share one state.
#[derive(Clone, Debug, Default)]
pub struct Cancellation(Arc<AtomicBool>);

impl Cancellation {
    pub fn cancel(&self) {
        self.0.store(true, Ordering::SeqCst);
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::SeqCst)
    }

    /// Setting it cancels, which even a signal handler can do.
    pub fn flag(&self) -> &Arc<AtomicBool> {
        &self.0
    }

    /// For work that has nothing to keep.
    pub(crate) fn check(&self) -> Result<(), Error> {
        if self.is_cancelled() { Err(Error::Cancelled) } else { Ok(()) }
    }
}
