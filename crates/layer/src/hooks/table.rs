//! Ways to list hooks.

use crate::vk::Function;

/// A command's name without `KHR`, and what the program calls in its place.
pub type Hook = (&'static str, Function);

macro_rules! hooks {
    ($($name:literal => $hook:ident,)+) => {
        // SAFETY: the loader casts each back to the type of the command with that name.
        &[$(($name, unsafe { std::mem::transmute::<*const (), $crate::vk::Function>($hook as *const ()) }),)+]
    };
}

/// Hooks that pass a command on, and then call `$then` with the device's state and the command's
/// first argument. The others are listed.
macro_rules! followed_by {
    ($then:ident: $($name:literal ($($argument:ident: $ty:ty),*) -> $result:ty;)+) => {
        &[$({
            unsafe extern "system" fn hook(first: $crate::vk::Dispatchable $(, $argument: $ty)*) -> $result {
                // SAFETY: the arguments are the program's own.
                unsafe {
                    let device = $crate::device::Device::of(first);
                    let result: $result = call!(device.next, $name, first $(, $argument)*);
                    $then(&mut device.state(), first);
                    result
                }
            }
            hooks!($name => hook,)[0]
        },)+]
    };
}

pub(super) use {followed_by, hooks};
