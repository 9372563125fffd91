//! The part of Vulkan's C interface that the layer needs.

mod constants;
mod pointers;
mod structs;

pub use constants::*;
pub use pointers::{Chain, Dispatchable, Function, Handle, List, Opaque, Text};
pub use structs::*;
