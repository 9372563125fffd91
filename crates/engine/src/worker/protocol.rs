//! What a worker and its supervisor say to each other.

use serde::{Deserialize, Serialize};
use shader_bench_record::Race;
use shader_bench_runner::{Activity, Finished, Job, Machine, Settings};

/// A worker's first argument. [`VERSION`] follows, and then any adapter's name.
pub const FLAG: &str = "--shader-bench-worker";
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// What a worker is told. When it has done all of it, it waits for more.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Order {
    pub settings: Settings,
    pub jobs: Vec<Job>,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Event {
    Opened(Result<Box<Machine>, String>),
    Activity(Activity),
    /// The entries of one case.
    Finished(Vec<Finished>),
    Raced(Result<Race, String>),
    /// A line that a driver wrote to standard output.
    Printed(String),
    /// The worker's last words.
    Panicked(String),
}
