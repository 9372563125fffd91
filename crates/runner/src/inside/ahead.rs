//! Interprets a call on another thread, while the checker goes on with the device.

use std::ops::Range;
use std::panic::resume_unwind;
use std::sync::Arc;
use std::thread::{Builder, JoinHandle};

use shader_bench_check::Call;
use shader_bench_inspect::{Budget, Device, Inspection, Inspector};
use shader_bench_shader::STACK_BYTES;
use shader_bench_workload::{Bytes, ResourceId};

/// Stands in for the device, which only the checker's thread may use.
#[derive(Default)]
struct NoDevice {
    was_asked: bool,
}

impl Device for NoDevice {
    fn run(&mut self, _: Range<usize>, _: &[ResourceId]) -> Result<Vec<Vec<u8>>, String> {
        self.was_asked = true;
        Err("it is in use".to_owned())
    }
}

pub(super) struct Ahead {
    writes: Vec<(ResourceId, Bytes)>,
    thread: JoinHandle<Option<Inspection>>,
}

impl Ahead {
    /// None if no thread can be started.
    pub fn start(inspector: Arc<Inspector>, call: &Call, budget: Budget) -> Option<Self> {
        let writes = call.writes.clone();
        let inspect = move || {
            let mut device = NoDevice::default();
            let inspection = inspector.inspect(&writes, &mut device, budget);
            (!device.was_asked).then_some(inspection)
        };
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
