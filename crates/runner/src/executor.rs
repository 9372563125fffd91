//! The one way in which the sampler reaches a device.

use std::time::Duration;

use shader_bench_workload::NoVerdict;

/// What one call of a batch consists of, and which clock times it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Work {
    /// The passes, between timestamps.
    Passes,
    /// The passes, on the host's clock.
    UnstampedPasses,
    /// All that the case's kind includes, on the host's clock.
    WholeCall,
}

/// Calls of one contestant that are timed together. A contestant is a build of a case, and is told
/// by its index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Batch {
    pub contestant: usize,
    pub work: Work,
    pub calls: u32,
    /// Whether an untimed call goes first. The first pass after a switch of device or pipeline is
    /// off by up to 14%.
    pub warms_up: bool,
}

/// A stay on one device.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Visit {
    pub device: usize,
    /// Seeds new places for the buffers and the commands. None leaves them where they are.
    pub placement: Option<u64>,
    /// The contestants whose pipelines are made anew, in this order.
    pub rebuilt: Vec<usize>,
    pub batches: Vec<Batch>,
    /// Whether all batches go in one submission, which leaves them no host time of their own. It is for
    /// [`Work::Passes`] whose calls are prepared, and so stamped, one by one.
    pub is_joined: bool,
}

/// Nanoseconds for one call of a batch.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Timing {
    pub host_ns: Option<f64>,
    /// Or why there is none.
    pub gpu_ns: Result<f64, String>,
    /// On the host's clock, with whatever is restored or evicted before the call.
    pub spent_ns: f64,
}

pub(crate) trait Executor {
    /// The step of the GPU's clock, if it has one that can be used.
    fn timer_step_ns(&self) -> Option<f64>;

    /// Whether the device is the processor.
    fn is_software(&self) -> bool {
        false
    }

    /// The most calls that each of `batches` batches in one visit can hold.
    fn most_calls(&self, contestant: usize, batches: usize) -> u32;

    /// Gives a timing for each batch, and how long the whole visit took. An error names the
    /// contestant as its build.
    fn visit(&mut self, visit: &Visit) -> Result<(Vec<Timing>, Duration), NoVerdict>;
}
