//! The [`shader_bench_runner::Backend`] that runs plans on wgpu.

mod adapter;
mod arena;
mod backend;
mod barrier;
mod call;
mod checked_call;
mod clock_boost;
mod contestant;
mod copies;
mod device;
mod device_probe;
mod devices;
mod encode;
mod features;
mod indirect;
mod kernels;
mod lack;
mod launch;
mod limits;
mod memory;
mod peaks;
mod pieces;
mod pipeline_timer;
mod pipelines;
mod place;
mod platform;
mod proxy;
mod recipe;
mod remote;
mod remote_calls;
mod step_limits;
mod stopwatch;
mod trace;
mod transfer;
mod unthreaded;
mod visit;
#[cfg(not(target_vendor = "apple"))]
mod vulkan;

pub use crate::adapter::{Listed, OpenError, list_adapters};
pub use crate::backend::WgpuBackend;
pub use crate::clock_boost::CLOCKS_RAISED_FOR;
pub use crate::device::without_source;
pub use crate::pipeline_timer::PipelineTimer;
pub use crate::platform::Isolation;
pub use crate::remote::Remote;
pub use crate::unthreaded::ThreadSetting;
