//! Interprets a call on another thread, while the checker goes on with the device.

use std::panic::resume_unwind;
use std::sync::Arc;
use std::thread::{Builder, JoinHandle};

use shader_bench_check::Call;
use shader_bench_inspect::{Budget, Inspection, Inspector, NoDevice};
use shader_bench_shader::STACK_BYTES;
use shader_bench_workload::{Bytes, ResourceId};

pub(super) struct Ahead {
    writes: Vec<(ResourceId, Bytes)>,
    thread: JoinHandle<Option<Inspection>>,
}

impl Ahead {
    /// None if no thread can be started.
    pub fn start(inspector: Arc<Inspector>, call: &Call, budget: Budget) -> Option<Self> {
        let writes = call.writes.clone();
        let inspect =
            move || NoDevice::attempt(|device| inspector.inspect(&writes, device, budget));
        let thread = Builder::new().stack_size(STACK_BYTES).spawn(inspect).ok()?;
        Some(Self { writes: call.writes.clone(), thread })
    }

    /// None if the call cannot be interpreted without what the device computes in an earlier pass.
    pub fn finish(self) -> Option<Inspection> {
        self.thread.join().unwrap_or_else(|panic| resume_unwind(panic))
    }

    /// None too if the checker has changed the call's inputs since this was started.
    pub fn finish_for(self, call: &Call) -> Option<Inspection> {
        let is_same = self.writes == call.writes;
        self.finish().filter(|_| is_same)
    }
}
