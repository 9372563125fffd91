//! What a worker and its supervisor say to each other.

use serde::{Deserialize, Serialize};
use shader_bench_runner::{Activity, Finished, Machine, Settings};
use shader_bench_workload::Source;

/// A worker's first argument. [`VERSION`] follows, and then any adapter's name.
pub const FLAG: &str = "--shader-bench-worker";
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The one message to a worker.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    pub settings: Settings,
    pub workloads: Vec<Source>,
    pub case_ids: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Event {
    Opened(Result<Box<Machine>, String>),
    Activity(Activity),
    Finished(Box<Finished>),
    /// A line that a driver wrote to standard output.
    Printed(String),
    /// The worker's last words.
    Panicked(String),
}
