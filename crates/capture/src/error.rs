use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum CaptureError {
    #[error(transparent)]
    Browser(#[from] shader_bench_chromium::BrowserError),
    #[error("the connection to the browser failed: {0}")]
    Connection(String),
    #[error("the page did not load: {0}")]
    NotLoaded(String),
    #[error("the page has no WebGPU: {0}")]
    NoWebGpu(&'static str),
    #[error("{0}")]
    NoWork(String),
    #[error("the page could not be recorded: {0}")]
    NotRecorded(String),
    #[error("it is no whole recording: {0}")]
    Malformed(String),
    #[error("no pass of the frame can be a workload{}", .0.iter().map(|reason| format!("\n  {reason}")).collect::<String>())]
    NothingReplays(Vec<String>),
    #[error("{} is there already\n  remove it, or choose another folder", .0.display())]
    Occupied(PathBuf),
    #[error("{}: {cause}", .path.display())]
    Unwritable { path: PathBuf, cause: io::Error },
    #[error("interrupted")]
    Cancelled,
}

impl CaptureError {
    pub(crate) fn unwritable(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Unwritable { path: path.to_owned(), cause }
    }
}
