//! Runs cases on two isolated devices: checks each build, and samples them in a crossover.
//!
//! A lost device or a driver's crash ends the process, and an endless kernel blocks it, so this
//! belongs in a worker process that something else supervises.

mod admission;
mod arena;
mod calibration;
mod call;
mod checking;
mod gpu;
mod group;
mod outcome;
mod samples;
mod schedule;
#[cfg(test)]
mod simulation;
mod trial;

use std::collections::BTreeMap;

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use serde::{Deserialize, Serialize};
use shader_bench_builds::Build;
use shader_bench_record::{self as record, Cache, Pair, Profile, Side, Status, Timer};
use shader_bench_workload::Case;

use crate::gpu::Gpu;
use crate::gpu::adapter::{self, INSTANCE_FLAGS};
pub use crate::gpu::adapter::{Listed, OpenError, find_adapter, list_adapters};
pub use crate::gpu::without_source;
pub use crate::outcome::Finished;
pub use crate::schedule::groups;

/// What was opened, for the record.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Machine {
    pub devices: Vec<record::Device>,
    pub software_renderer: bool,
    pub instance_flags: Vec<String>,
    /// Or why timestamps are of no use here.
    pub timer: Result<Timer, String>,
    pub copy_bytes_per_second: Option<f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Settings {
    pub builds: Pair<Build>,
    pub profile: Profile,
    pub cache: Cache,
    pub seed: u64,
    pub order_seed: u64,
    pub fail_if_slower: Option<f64>,
    /// In all shards together.
    pub cases_in_run: usize,
    /// Cases whose baseline ended an earlier worker, so that only the candidate is tried.
    pub baseline_faults: BTreeMap<String, (Status, String)>,
}

/// What the runner is about to do, so that a crash or a hang can be attributed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Activity {
    pub case: String,
    pub side: Option<Side>,
    pub phase: Phase,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Phase {
    Data,
    Reference,
    FirstCheck,
    Timing,
    LastCheck,
}

pub trait Observer {
    /// Never called while a sample is being timed.
    fn activity(&mut self, activity: Activity);
    fn finished(&mut self, finished: Finished);
}

/// Two devices with equal features and limits, each from its own adapter request.
pub struct Devices {
    gpus: [Gpu; 2],
    timer: Option<Timer>,
}

impl Devices {
    /// Opens the best adapter whose name contains `name`.
    pub fn open(name: Option<&str>) -> Result<(Self, Machine), OpenError> {
        let [first, second] = adapter::choose(name)?;
        let gpus = std::thread::scope(|scope| {
            let other = scope.spawn(|| Gpu::open(&second));
            Ok([
                Gpu::open(&first)?,
                other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?,
            ])
        })?;
        Ok(Self::new(gpus))
    }

    fn new(gpus: [Gpu; 2]) -> (Self, Machine) {
        let measured = gpus[0].measure_yardsticks().map_err(|error| match error {
            shader_bench_timer::Error::Unsupported => {
                "the adapter has no timestamp queries".to_owned()
            }
            other => other.to_string(),
        });
        let measured = gpus[0].validated().map_err(|rejection| rejection.message).and(measured);
        if measured.is_err() {
            gpus.iter().for_each(|gpu| gpu.stopwatch.borrow_mut().disable());
        }
        let machine = Machine {
            devices: gpus.iter().map(|gpu| adapter::snapshot(&gpu.device)).collect(),
            software_renderer: gpus[0].is_software(),
            instance_flags: INSTANCE_FLAGS.iter_names().map(|(name, _)| name.to_owned()).collect(),
            copy_bytes_per_second: measured.as_ref().ok().and_then(|(_, bandwidth)| *bandwidth),
            timer: measured.map(|(timer, _)| timer),
        };
        (Self { gpus, timer: machine.timer.clone().ok() }, machine)
    }

    /// Reports each case once. Groups finish one after another.
    pub fn run(&self, cases: &[Case], settings: &Settings, observer: &mut dyn Observer) {
        let rng = ChaCha8Rng::seed_from_u64(settings.order_seed);
        let mut context = Context { devices: self, settings, observer, rng, device: 0 };
        for cases in groups(cases) {
            group::run(&cases, &mut context);
        }
    }
}

/// What all cases of one worker share.
struct Context<'a> {
    devices: &'a Devices,
    settings: &'a Settings,
    observer: &'a mut dyn Observer,
    rng: ChaCha8Rng,
    /// The device in use.
    device: usize,
}

impl<'a> Context<'a> {
    fn gpu(&self) -> &'a Gpu {
        &self.devices.gpus[self.device]
    }

    fn announce(&mut self, case: &str, side: Option<Side>, phase: Phase) {
        self.observer.activity(Activity { case: case.to_owned(), side, phase });
    }
}
