//! What the checker needs of whatever runs the builds.

use std::ops::Range;

use shader_bench_inspect::Device;
use shader_bench_workload::{BuildId, Bytes, NoVerdict, ResourceId};

/// Where a checked call runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    /// Resources of the build's own, with scratch that holds zeros.
    Fresh,
    /// Where the build's last call ran, as that call left it.
    Kept,
    /// Where the build is timed. The steps run as often as they do for a sample, each time on what
    /// the last left in the outputs and the scratch.
    Timed,
}

/// One run of a build's steps.
#[derive(Clone, Debug)]
pub struct Call {
    pub build: BuildId,
    pub memory: Memory,
    /// Whole contents, written first.
    pub writes: Vec<(ResourceId, Bytes)>,
    /// Bytes of scratch buffers that are zeroed first. Both ends are multiples of four.
    pub wipes: Vec<(ResourceId, Range<u64>)>,
    pub reads: Vec<ResourceId>,
}

pub trait Host {
    /// Gives the contents of the call's `reads`, in their order.
    fn call(&mut self, call: &Call) -> Result<Vec<Vec<u8>>, NoVerdict>;

    /// Runs some of a call's steps on the build's own resources: afresh if they begin with the first,
    /// and otherwise after those of the last request.
    fn run_steps(
        &mut self,
        call: &Call,
        steps: Range<usize>,
        reads: &[ResourceId],
    ) -> Result<Vec<Vec<u8>>, NoVerdict>;

    /// A reference or the interpreter is about to run, so that a hang is no build's fault.
    fn before_reference(&mut self) {}

    /// Whether a build may run on a further set, whose first call this would be.
    fn admits(&mut self, _set: &str, _call: &Call) -> bool {
        true
    }
}

/// Gives the interpreter what the earlier passes of a call write.
pub struct EarlierPasses<'a> {
    pub host: &'a mut dyn Host,
    pub call: &'a Call,
}

impl Device for EarlierPasses<'_> {
    fn run(&mut self, steps: Range<usize>, reads: &[ResourceId]) -> Result<Vec<Vec<u8>>, String> {
        self.host.run_steps(self.call, steps, reads).map_err(|fault| fault.message)
    }
}
