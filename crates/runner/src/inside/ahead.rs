//! Interprets a call on another thread, while the checker goes on with the device.

use std::ops::Range;
use std::panic::resume_unwind;
use std::sync::Arc;
use std::thread::{Builder, JoinHandle};

use shader_bench_check::Call;
use shader_bench_inspect::{Budget, Device, Inspection, Inspector};
use shader_bench_shader::STACK_BYTES;
use shader_bench_workload::ResourceId;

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

pub(super) struct Ahead(JoinHandle<Option<Inspection>>);

impl Ahead {
    /// None if no thread can be started.
    pub fn start(inspector: Arc<Inspector>, call: &Call, budget: Budget) -> Option<Self> {
        let writes = call.writes.clone();
        let inspect = move || {
            let mut device = NoDevice::default();
            let inspection = inspector.inspect(&writes, &mut device, budget);
            (!device.was_asked).then_some(inspection)
        };
        Builder::new().stack_size(STACK_BYTES).spawn(inspect).ok().map(Self)
    }

    /// None if the call cannot be interpreted without what the device computes in an earlier pass.
    pub fn finish(self) -> Option<Inspection> {
        self.0.join().unwrap_or_else(|panic| resume_unwind(panic))
    }
}
