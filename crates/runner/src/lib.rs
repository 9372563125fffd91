//! Runs cases on two isolated devices: checks each build, and samples them in a crossover.
//!
//! The sampler and the race reach a device only through an `Executor`, and everything that touches
//! wgpu is under `gpu`. A lost device or a driver's crash ends the process, and an endless kernel
//! blocks it, so this belongs in a worker process that something else supervises.

mod calibration;
mod case_sampler;
mod clocks;
mod executor;
mod fallback;
mod family;
mod gpu;
mod inside;
mod job;
mod outcome;
mod peers;
mod prepare;
mod race;
mod reset;
mod run;
mod sampler;
mod samples;
mod schedule;
#[cfg(test)]
mod simulation;
mod small_check;
mod timed_work;

pub use crate::clocks::further_intervals;
pub use crate::gpu::adapter::{Listed, OpenError, find_adapter, list_adapters};
pub use crate::gpu::device::without_source;
pub use crate::gpu::devices::{Devices, Machine};
pub use crate::gpu::pipeline_timer::PipelineTimer;
pub use crate::job::{
    Activity, Family, Finished, Job, Observer, Phase, RacePlan, Settings, Witness,
};
pub use crate::outcome::without_verdict;
pub use crate::run::run;
