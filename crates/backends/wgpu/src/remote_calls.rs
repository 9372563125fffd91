//! What a device does otherwise if it is remote.

use std::time::{Duration, Instant};

use shader_bench_record::{RuntimeChecks, RuntimeName};
use shader_bench_workload::{Cause, NoVerdict, Plan};

use crate::device::Gpu;

impl Gpu {
    /// The host's time for some work on this device, which must end with a wait.
    pub fn host_time<T>(&self, work: impl FnOnce() -> T) -> (T, Duration) {
        self.remote.iter().for_each(|remote| remote.start_clock());
        let start = Instant::now();
        let result = work();
        // A browser rounds its clock, and a time of zero is no sample.
        let there =
            self.remote.as_ref().map(|remote| remote.elapsed().max(Duration::from_micros(1)));
        (result, there.unwrap_or_else(|| start.elapsed()))
    }

    /// Submits, and keeps later work back until the queue is empty. On a remote device that saves a
    /// round trip, and this may return sooner.
    pub fn finish_before_later_work(&self, encoder: wgpu::CommandEncoder) {
        self.submit(encoder);
        match self.remote {
            Some(_) => self.queue.on_submitted_work_done(|| {}),
            None => self.wait(),
        }
    }

    /// Submits the last laps of a visit, and returns when they have ended. A remote device is asked for
    /// their timestamps at once, which saves a round trip.
    pub fn finish_laps(&self, encoder: wgpu::CommandEncoder) {
        if self.remote.is_none() {
            return self.finish(encoder);
        }

        self.submit(encoder);
        self.stopwatch.borrow_mut().fetch();
    }

    /// Dawn answers a request for a pipeline with an equal one that still lives, and in JavaScript
    /// nothing says when that dies. So making one anew gains nothing there.
    pub fn shares_equal_pipelines(&self) -> bool {
        self.remote.as_ref().is_some_and(|remote| remote.runtime().name != RuntimeName::Browser)
    }

    /// Fails for a plan that WebGPU has no way to run, on whatever adapter.
    pub fn admit_to_runtime(&self, plan: &Plan) -> Result<(), NoVerdict> {
        let Some(remote) = &self.remote else { return Ok(()) };
        let name = remote.runtime().name;
        let lack = match plan.programs.iter().find(|program| program.is_spirv()) {
            Some(program) => format!(
                "{} is or compiles to SPIR-V, and {name} runs only WGSL",
                program.artifact.file
            ),
            None if plan.runtime_checks == RuntimeChecks::ALL => return Ok(()),
            None => {
                format!("its runtime checks are turned off, and {name} runs no shader without them")
            }
        };
        Err(NoVerdict::new(Cause::NotOnRuntime, lack))
    }
}
