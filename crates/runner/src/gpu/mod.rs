//! Everything that touches wgpu.

pub(crate) mod adapter;
pub(crate) mod arena;
mod barrier;
mod call;
pub(crate) mod check_host;
mod clock_boost;
pub(crate) mod contestant;
pub(crate) mod device;
mod device_probe;
pub(crate) mod devices;
mod encode;
pub(crate) mod executor;
mod features;
mod indirect;
mod kernels;
mod lack;
mod launch;
pub(crate) mod limits;
mod memory;
pub(crate) mod pipeline_timer;
mod pipelines;
mod place;
mod proxy;
mod recipe;
#[cfg(test)]
mod skipping;
mod step_limits;
mod stopwatch;
mod trace;
mod transfer;
pub(crate) mod unthreaded;
#[cfg(not(target_vendor = "apple"))]
mod vulkan;
