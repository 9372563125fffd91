//! Gets the machine code for one GPU from a process, and starts another if that crashes.

use std::sync::Arc;
use std::time::Duration;

use shader_bench_machine::Compiled;
use shader_bench_record::{Record, RuntimeChecks};
use shader_bench_shader::Program;

use crate::options::Options;
use crate::progress::Cancellation;
use crate::worker::{CompileOrder, Event, WaitError, Worker};

/// The names of these GPUs in Mesa 22.3, and in 24.0.
const RENAMED_TARGETS: [[&str; 2]; 3] =
    [["gfx1100", "navi31"], ["gfx1101", "navi32"], ["gfx1102", "navi33"]];

const UNKNOWN_TARGET: &str =
    "RADV does not know that GPU; it takes names such as navi21, vangogh and polaris10";

fn other_name(target: &str) -> Option<&'static str> {
    let mut both_ways = RENAMED_TARGETS.into_iter().flat_map(|[old, new]| [(old, new), (new, old)]);
    both_ways.find(|(own, _)| *own == target).map(|(_, other)| other)
}

fn cause(error: WaitError) -> String {
    match error {
        WaitError::Panicked(cause) => cause,
        other => other.cause_in_driver(),
    }
}

pub struct Session<'a> {
    pub options: &'a Options,
    /// None for the adapter.
    pub target: Option<&'a str>,
    pub record: &'a Record,
    pub cancellation: &'a Cancellation,
    pub process: &'a mut Option<Worker>,
}

impl Session<'_> {
    fn timeout(&self) -> Duration {
        Duration::from_nanos(self.record.profile.timeout_ns)
    }

    /// Compiles those that lack a result. After a crash the rest are compiled one by one, so that the
    /// next crash names its shader.
    pub fn compile(
        &mut self,
        programs: &[(Arc<Program>, RuntimeChecks)],
        mut results: Vec<Option<Result<Compiled, String>>>,
    ) -> Result<Vec<Result<Compiled, String>>, String> {
        let mut one_by_one = false;
        while results.contains(&None) {
            let left =
                programs.iter().cloned().enumerate().filter(|(index, _)| results[*index].is_none());
            let order = CompileOrder { shaders: left.collect(), one_by_one };
            if let Some(cause) = self.attempt(&order, &mut results)? {
                *self.process = None;
                let blamed =
                    results.iter_mut().find(|result| result.is_none()).filter(|_| one_by_one);
                blamed.into_iter().for_each(|result| *result = Some(Err(cause.clone())));
                one_by_one = true;
            }
        }
        Ok(results.into_iter().flatten().collect())
    }

    fn spawn(&self, target: Option<&str>) -> Result<Worker, String> {
        Worker::spawn_compiler(self.options, target).map_err(|error| error.to_string())
    }

    /// RADV aborts on a name that it does not know, and then the GPU's other name is tried.
    fn opened(&self, mut process: Worker) -> Result<Worker, String> {
        let mut name = process.compiler_opened(self.timeout(), self.cancellation);
        if let (Err(WaitError::Ended(_)), Some(other)) = (&name, self.target.and_then(other_name)) {
            process = self.spawn(Some(other))?;
            name = process.compiler_opened(self.timeout(), self.cancellation);
        }
        let name = name.map_err(|error| match error {
            WaitError::Ended(_) if self.target.is_some() => UNKNOWN_TARGET.to_owned(),
            other => cause(other),
        })??;
        let is_adapter = self.record.devices.iter().any(|device| device.adapter.name == name);
        if !is_adapter && self.target.is_none() {
            return Err("Vulkan offered another GPU first".into());
        }
        process.is_open = true;
        Ok(process)
    }

    /// The process, once its device is open. One is started if there is none.
    fn open(&mut self) -> Result<&mut Worker, String> {
        let mut process = match self.process.take() {
            Some(process) => process,
            None => self.spawn(self.target)?,
        };
        if !process.is_open {
            process = self.opened(process)?;
        }
        Ok(self.process.insert(process))
    }

    /// Fails if the device does not open. Otherwise returns what ended the process early.
    fn attempt(
        &mut self,
        order: &CompileOrder,
        results: &mut [Option<Result<Compiled, String>>],
    ) -> Result<Option<String>, String> {
        self.open()?.start(order).map_err(|error| error.to_string())?;
        self.collect(results)
    }

    /// Waits for the results of an order that has been given, and returns as `attempt` does.
    pub fn collect(
        &mut self,
        results: &mut [Option<Result<Compiled, String>>],
    ) -> Result<Option<String>, String> {
        let (timeout, cancellation) = (self.timeout(), self.cancellation);
        let process = self.open()?;
        while results.contains(&None) {
            let compiled = process.wait_for(timeout, cancellation, |event| match event {
                Event::Compiled(index, result) => Some((index, result)),
                _ => None,
            });
            match compiled {
                Ok((index, result)) => results[index] = Some(result),
                Err(error @ WaitError::Cancelled) => return Err(cause(error)),
                Err(error) => return Ok(Some(cause(error))),
            }
        }
        Ok(None)
    }
}
