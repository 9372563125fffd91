//! What the program has made and bound. Nothing here calls Vulkan or follows a pointer.

#![forbid(unsafe_code)]

pub mod descriptors;
pub mod objects;
pub mod recording;
pub mod state;
