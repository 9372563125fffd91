//! What a Vulkan driver compiles a shader to, through `VK_KHR_pipeline_executable_properties`.
//!
//! The pipelines are made on a device of their own, and never run. A driver can crash on a shader,
//! and nothing here is freed, so this belongs in a short-lived process that something supervises.

mod device;
mod draw;
mod lower;
mod pipeline;
mod readout;

pub use crate::device::{Compiler, Error, FORCE_FAMILY, Wanted};
pub use crate::readout::Compiled;
