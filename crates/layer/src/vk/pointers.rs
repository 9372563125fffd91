//! Vulkan's handles and pointers.
//!
//! Only C makes a [`List`], a [`Text`], a [`Chain`] or a [`Dispatchable`] that is not null. Vulkan
//! requires each to be valid for as long as the call that it came with, and no hook keeps one longer.

use std::ffi::{CStr, c_char, c_void};

/// Of an object that commands are not dispatched on, such as a buffer.
pub type Handle = u64;

/// A pointer that is only passed on.
pub type Opaque = *const c_void;

/// A command of any type.
pub type Function = unsafe extern "system" fn();

/// An instance, a device, a queue or a command buffer.
#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Dispatchable(usize);

impl Dispatchable {
    pub const NULL: Self = Self(0);

    /// It is the same for a device and all that belongs to it, and likewise for an instance.
    ///
    /// # Safety
    ///
    /// The object must be alive.
    pub unsafe fn owner(self) -> usize {
        // SAFETY: each such object begins with the address of the loader's table of commands.
        unsafe { *(self.0 as *const usize) }
    }
}

/// An array, whose length stands beside it.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct List<T>(*const T);

impl<T> List<T> {
    /// # Safety
    ///
    /// `count` must be the length that Vulkan defines for this array.
    pub unsafe fn items(&self, count: impl TryInto<usize>) -> &[T] {
        match count.try_into() {
            // SAFETY: the caller vouches for the length.
            Ok(count @ 1..) if !self.0.is_null() => unsafe {
                std::slice::from_raw_parts(self.0, count)
            },
            _ => &[],
        }
    }
}

#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Text(*const c_char);

impl Text {
    /// Empty if it is null.
    pub fn read(self) -> String {
        if self.0.is_null() {
            return String::new();
        }
        // SAFETY: Vulkan's strings end in a zero.
        unsafe { CStr::from_ptr(self.0) }.to_string_lossy().into_owned()
    }
}

/// A struct that a chain may hold.
pub trait Tagged {
    const TAG: u32;
}

/// A `p_next`, or any struct that begins with an `s_type` and a `p_next`.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Chain(*const Link);

#[repr(C)]
struct Link {
    s_type: u32,
    p_next: Chain,
}

impl Chain {
    /// The `s_type` and the address of each struct.
    pub fn links(self) -> impl Iterator<Item = (u32, Opaque)> {
        let mut rest = self;
        std::iter::from_fn(move || {
            let address = rest.0;
            // SAFETY: every struct of a chain begins as a `Link` does.
            let link = unsafe { address.as_ref() }?;
            rest = link.p_next;
            Some((link.s_type, address.cast()))
        })
    }

    pub fn find<T: Tagged + Copy>(self) -> Option<T> {
        let (_, address) = self.links().find(|(tag, _)| *tag == T::TAG)?;
        // SAFETY: its tag says that it is a `T`.
        Some(unsafe { *address.cast::<T>() })
    }
}
