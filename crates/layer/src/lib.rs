//! A Vulkan layer that tells `bench capture` of each dispatch of a program, and copies what it is
//! asked to before and after some of them.
//!
//! It decides nothing, and never waits for the GPU. Its copies are commands in the program's own
//! command buffers, and it sends on those that have finished whenever the program itself has waited.
//!
//! `bench` uses only [`LIBRARY`] and the [`protocol`].

pub mod protocol;
mod wire;

#[cfg(target_os = "linux")]
mod device;
#[cfg(target_os = "linux")]
mod hooks;
#[cfg(target_os = "linux")]
mod link;
#[cfg(target_os = "linux")]
mod loader;
#[cfg(target_os = "linux")]
mod next;
#[cfg(target_os = "linux")]
mod snapshot;
#[cfg(target_os = "linux")]
mod tracking;
#[cfg(target_os = "linux")]
mod vk;

pub use wire::Wire;

/// The layer as a shared library. It is empty on a system that the layer does not support.
#[cfg(not(is_shared_library))]
pub static LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/layer.so"));

/// The function of [`LIBRARY`] that the Vulkan loader calls first.
pub const ENTRY_POINT: &str = "shader_bench_layer_negotiate";

/// The environment variable with the path of the Unix socket on which `bench` listens.
pub const SOCKET_VARIABLE: &str = "SHADER_BENCH_CAPTURE";
