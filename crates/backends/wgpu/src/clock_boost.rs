//! Keeps a GPU's clocks from sinking during a run.
//!
//! How much faster one kernel is than another depends on the ratio of the core clock to the
//! memory's. NVIDIA's driver holds the top clock for just over three seconds after a device is
//! opened. Then it follows the load, which short batches keep low, down to 40% and differently in each run.

use std::cell::Cell;
use std::time::{Duration, Instant};

const NVIDIA: u32 = 0x10de;
/// How long the top clock is relied on.
pub const CLOCKS_RAISED_FOR: Duration = Duration::from_millis(2700);

pub(crate) struct ClockBoost {
    /// None where a new device has no such effect.
    adapter: Option<wgpu::Adapter>,
    since: Cell<Instant>,
}

impl ClockBoost {
    /// A device must just have been opened on `adapter`.
    pub fn new(adapter: wgpu::Adapter) -> Self {
        let adapter = Some(adapter).filter(|adapter| adapter.get_info().vendor == NVIDIA);
        Self { adapter, since: Cell::new(Instant::now()) }
    }

    /// Another process opened a device this long ago.
    pub fn count_from(&self, age: Duration) {
        self.since.set(Instant::now().checked_sub(age).unwrap_or(self.since.get()));
    }

    /// Opens a device and drops it, if the last one is about to lose its effect.
    pub fn renew(&self) {
        if let Some(adapter) =
            self.adapter.as_ref().filter(|_| self.since.get().elapsed() > CLOCKS_RAISED_FOR)
        {
            let memory_hints = wgpu::MemoryHints::MemoryUsage;
            let least = wgpu::DeviceDescriptor { memory_hints, ..Default::default() };
            drop(pollster::block_on(adapter.request_device(&least)));
            self.since.set(Instant::now());
        }
    }
}
