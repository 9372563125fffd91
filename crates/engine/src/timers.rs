//! The processes that time the creation of pipelines, until they are used.

use std::time::Duration;

use shader_bench_record::Record;

use crate::options::Options;
use crate::progress::Cancellation;
use crate::worker::Worker;

/// Opening a device takes longer than the timing does, so the first of them can be opened ahead.
#[derive(Default)]
pub struct Timers(Vec<Worker>);

fn open(worker: &mut Worker, record: &Record, cancellation: &Cancellation) -> Result<(), String> {
    if !worker.is_open {
        let timeout = Duration::from_nanos(record.profile.timeout_ns);
        let name = worker.compiler_opened(timeout, cancellation);
        let name = name.map_err(|error| error.cause_in_driver())??;
        worker.is_open = record.devices.iter().any(|device| device.adapter.name == name);
    }
    worker.is_open.then_some(()).ok_or_else(|| "the adapter changed".to_owned())
}

impl Timers {
    /// How many may work side by side. Two threads of one core would slow each other.
    pub fn at_once() -> usize {
        std::thread::available_parallelism().map_or(1, |cores| (cores.get() / 2).clamp(1, 8))
    }

    /// Starts those that this many blocks need at least, as far as they work side by side.
    pub fn open_ahead(&mut self, blocks: u32, options: &Options) {
        let lacking = self.0.len()..Self::at_once().min(blocks as usize);
        self.0.extend(lacking.filter_map(|_| Worker::spawn_uncached(options).ok()));
    }

    pub fn is_busy(&self) -> bool {
        self.0.iter().any(|worker| !worker.is_open)
    }

    /// Waits for their devices, and ends those that get none.
    pub fn wait(&mut self, record: &Record, cancellation: &Cancellation) {
        self.0.retain_mut(|worker| open(worker, record, cancellation).is_ok());
    }

    /// Gives `count` whose devices are open.
    pub fn take(
        &mut self,
        count: usize,
        record: &Record,
        options: &Options,
        cancellation: &Cancellation,
    ) -> Result<Vec<Worker>, String> {
        while self.0.len() < count {
            self.0.push(Worker::spawn_uncached(options).map_err(|error| error.to_string())?);
        }
        self.0.iter_mut().try_for_each(|worker| open(worker, record, cancellation))?;
        Ok(self.0.drain(..count).collect())
    }
}
