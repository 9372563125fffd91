//! wgpu's interfaces for a backend of one's own, as calls to the executor.
//!
//! So plans are laid out, encoded and timed by the same code on every runtime.

/// The methods of an interface that nothing here calls, by their types alone.
macro_rules! never_called {
    ($($($word:ident)+ $(<$life:lifetime>)? ($receiver:ty $(, $parameter:ty)*) $(-> $result:ty)?;)+) => {$(
        $($word)+ $(<$life>)? (self: $receiver $(, _: $parameter)*) $(-> $result)? {
            unreachable!("no plan needs `{}`", stringify!($($word)+))
        }
    )+};
}

mod adapter;
mod descriptors;
mod device;
mod encoder;
mod memory;
mod object;
mod pass;
mod queue;

pub use self::adapter::Adapter;
