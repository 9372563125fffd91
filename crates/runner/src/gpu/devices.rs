//! The two devices of a run, and what all of a worker's jobs share.

use std::panic::resume_unwind;
use std::sync::Arc;

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use serde::{Deserialize, Serialize};
use shader_bench_check::Draws;
use shader_bench_record::{self as record, Timer};
use shader_bench_workload::Plan;

use super::adapter::{self, INSTANCE_FLAGS, OpenError};
use super::arena::Arena;
use super::clock_boost::ClockBoost;
use super::device::Gpu;
use super::{device_probe, unthreaded};
use crate::job::{Activity, Observer, Phase, Settings};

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

/// Two devices with equal features and limits, each from its own adapter request.
pub struct Devices {
    /// On lavapipe two [`unthreaded`] ones follow.
    gpus: Vec<Gpu>,
    timer: Option<Timer>,
    boost: ClockBoost,
}

impl Devices {
    /// Opens the best adapter whose name contains `name`.
    pub fn open(name: Option<&str>) -> Result<(Self, Machine), OpenError> {
        let [first, second] = adapter::choose(name)?;
        let further = unthreaded::adapters(&first);
        let gpus = std::thread::scope(|scope| {
            let others = [&second].into_iter().chain(further.iter().flatten());
            let others: Vec<_> = others.map(|it| scope.spawn(|| Gpu::open(it))).collect();
            let others =
                others.into_iter().map(|it| it.join().unwrap_or_else(|it| resume_unwind(it)));
            [Gpu::open(&first)].into_iter().chain(others).collect::<Result<_, _>>()
        })?;
        Ok(Self::new(gpus, ClockBoost::new(first)))
    }

    /// Says how long ago any process last raised the GPU's clocks, so that not each of them does.
    pub fn clocks_were_raised(&self, age: std::time::Duration) {
        self.boost.count_from(age);
    }

    fn new(gpus: Vec<Gpu>, boost: ClockBoost) -> (Self, Machine) {
        let measured = device_probe::probe(&gpus[0]).map_err(|error| match error {
            shader_bench_timer::Error::Unsupported => {
                "the adapter has no timestamp queries".to_owned()
            }
            other => other.to_string(),
        });
        let measured = gpus[0].validated().map_err(|fault| fault.message).and(measured);
        if measured.is_err() {
            gpus.iter().for_each(|gpu| gpu.stopwatch.borrow_mut().disable());
        }
        let flags = INSTANCE_FLAGS.iter_names().map(|(name, _)| name);
        let flags = flags.chain((gpus.len() > 2).then_some(unthreaded::SETTING));
        let machine = Machine {
            devices: gpus[..2].iter().map(|gpu| adapter::snapshot(&gpu.device)).collect(),
            software_renderer: gpus[0].is_software(),
            instance_flags: flags.map(str::to_owned).collect(),
            copy_bytes_per_second: measured.as_ref().ok().and_then(|(_, bandwidth)| *bandwidth),
            timer: measured.map(|(timer, _)| timer),
        };
        (Self { gpus, timer: machine.timer.clone().ok(), boost }, machine)
    }
}

pub(crate) struct Context<'a> {
    devices: &'a Devices,
    pub settings: &'a Settings,
    pub observer: &'a mut dyn Observer,
    /// Those of the last case, with its workload, if it was a point of a sweep.
    pub last_draws: Option<(String, Draws)>,
    rng: ChaCha8Rng,
}

impl<'a> Context<'a> {
    pub fn new(
        devices: &'a Devices,
        settings: &'a Settings,
        observer: &'a mut dyn Observer,
    ) -> Self {
        Self {
            devices,
            settings,
            observer,
            last_draws: None,
            rng: ChaCha8Rng::seed_from_u64(settings.order_seed),
        }
    }

    pub fn gpus(&self) -> &'a [Gpu] {
        &self.devices.gpus
    }

    /// The memory in which these plans are timed, on the two devices that suit them.
    pub fn arenas(&self, plans: &[Arc<Plan>], are_light: bool) -> [Arena; 2] {
        let first = if are_light { self.gpus().len() - 2 } else { 0 };
        [first, first + 1].map(|device| Arena::new(self.gpus(), device, plans))
    }

    pub fn timer(&self) -> Option<Timer> {
        self.devices.timer
    }

    /// To be called between visits, and often.
    pub fn hold_clocks(&self) {
        self.devices.boost.renew();
    }

    /// A generator of its own for one piece of work, drawn from the run's.
    pub fn fork_rng(&mut self) -> ChaCha8Rng {
        ChaCha8Rng::from_rng(&mut self.rng)
    }

    pub fn announce(&mut self, case: &str, build: Option<usize>, phase: Phase) {
        self.observer.activity(Activity { case: case.to_owned(), build, phase });
    }
}
