use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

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
    #[error("a program can be captured only on Linux, with glibc")]
    NoLayer,
    #[error("{program} could not be run: {cause}")]
    NotStarted { program: String, cause: io::Error },
    #[error(
        "{program} ended ({status}) without using Vulkan\n  \
         if it did, it must use the Vulkan loader and pass its environment on, and TMPDIR must allow programs"
    )]
    NoVulkan { program: String, status: ExitStatus },
    #[error(
        "{program} ended ({status}) without a dispatch, and with {draws} draws\n  \
         it used Vulkan, but may have found no device that it takes; only compute shaders are captured"
    )]
    NoDispatch { program: String, status: ExitStatus, draws: u64 },
    #[error("no dispatch can be a workload{}", .0.iter().map(|reason| format!("\n  {reason}")).collect::<String>())]
    NoDispatchReplays(Vec<String>),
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
