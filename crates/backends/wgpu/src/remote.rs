//! Devices whose work is done in another process, by a browser or by Dawn.

use std::time::Duration;

use shader_bench_record::Runtime;

use crate::platform::Isolation;

/// What wgpu's own interface cannot say of such a device. Its calls are gathered, and made when it is polled.
pub trait Remote: Send + Sync {
    fn runtime(&self) -> &Runtime;

    fn isolation(&self) -> Isolation;

    fn start_clock(&self);

    /// Has the calls since [`Self::start_clock`] made, and says what they took there.
    fn elapsed(&self) -> Duration;
}
