//! What a worker and its supervisor say to each other.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use shader_bench_machine::Compiled;
use shader_bench_record::{Race, RuntimeChecks, RuntimeName};
use shader_bench_runner::{Activity, Finished, Job, Machine, Settings};
use shader_bench_shader::Program;
use shader_bench_web::Launch;

/// A worker's first argument. [`VERSION`] follows, and then an [`Opening`] as JSON.
pub const FLAG: &str = "--shader-bench-worker";
/// In its place, for a worker that has a driver compile shaders and runs none.
pub const COMPILER_FLAG: &str = "--shader-bench-compiler";
/// The same for one that times the creation of pipelines. It is told a list of plans.
pub const PIPELINES_FLAG: &str = "--shader-bench-pipelines";
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// What a worker is to open.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Opening {
    pub runtime: RuntimeName,
    pub adapter: Option<String>,
    pub browser: Launch,
}

/// What a worker is told. When it has done all of it, it waits for more.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Order {
    pub settings: Settings,
    pub jobs: Vec<Job>,
    pub timing: Timing,
    /// How many entries the run has so far, and how many it is to have.
    pub progress: [usize; 2],
}

/// When a worker may time its cases.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Timing {
    AtOnce,
    /// Other processes use the GPU, so it waits for a [`Turn`].
    InTurns,
}

/// The other processes are idle.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Turn {
    /// Since a worker last raised the GPU's clocks.
    pub clock_age: Duration,
}

/// From the parent to a worker.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Request {
    Order(Box<Order>),
    Turn(Turn),
    /// The headline and the rest, for a page to show. [`Event::Waiting`] answers it.
    Summary([String; 2]),
}

/// What a compiling worker is told.
#[derive(Debug, Serialize, Deserialize)]
pub struct CompileOrder {
    /// Each with the number that its result is to have.
    pub shaders: Vec<(usize, (Arc<Program>, RuntimeChecks))>,
    pub one_by_one: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Event {
    Opened(Result<Box<Machine>, String>),
    Activity(Activity),
    /// It does nothing more until it gets a [`Turn`].
    Waiting,
    /// The entries of one case.
    Finished(Vec<Finished>),
    Raced(Result<Race, String>),
    /// With the name of the device.
    CompilerOpened(Result<String, String>),
    Compiled(usize, Result<Compiled, String>),
    /// The nanoseconds that the next plan's pipelines took.
    Created(Result<f64, String>),
    /// A line that a driver wrote to standard output.
    Printed(String),
    /// The worker's last words.
    Panicked(String),
}
