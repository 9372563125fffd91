//! One device as the next layer, or the driver, offers it.

use std::collections::HashMap;

use crate::vk::{Dispatchable, Function, MemoryType};

pub struct Next {
    pub device: Dispatchable,
    pub adapter: String,
    pub memory_types: Vec<MemoryType>,
    /// By their names without `KHR`.
    pub commands: HashMap<&'static str, Function>,
}

/// Calls a command of a [`Next`]. Its type is taken from the arguments and from the use of the
/// result, so those must have exactly the types that Vulkan declares.
macro_rules! call {
    ($next:expr, $name:literal $(, $argument:expr)+) => {{
        let command = $next.commands[$name];
        std::mem::transmute::<$crate::vk::Function, unsafe extern "system" fn($(call!(@any $argument)),+) -> _>(
            command,
        )($($argument),+)
    }};
    (@any $argument:expr) => { _ };
}

pub(crate) use call;
