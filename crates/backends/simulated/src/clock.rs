//! Makes up the times of a visit.

use std::collections::BTreeMap;
use std::time::Duration;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use shader_bench_runner::{ContestantId, DeviceId, PerDevice, Timing, Visit, Visited, Work};

/// Standard deviations of log time.
#[derive(Clone, Copy, Debug, Default)]
pub struct Noise {
    pub normal: f64,
    /// Student's t with two degrees of freedom, which has no variance.
    pub heavy: f64,
    /// A trend, and a random walk, in steps of this size from one batch to the next.
    pub drift: f64,
    /// With a correlation of 0.9 between neighbours.
    pub correlated: f64,
    /// Drawn once for each device.
    pub device: f64,
    /// Drawn for each visit's buffers, which all builds share, and for each build's new pipelines.
    pub allocation: f64,
    /// No deviation: what the first build of a visit on the first device always loses.
    pub going_first: f64,
}

pub const QUIET: Noise = Noise {
    normal: 0.002,
    heavy: 0.0,
    drift: 0.0,
    correlated: 0.0,
    device: 0.0,
    allocation: 0.0,
    going_first: 0.0,
};

pub const KINDS_OF_NOISE: [Noise; 6] = [
    QUIET,
    Noise { normal: 0.01, ..QUIET },
    Noise { heavy: 0.003, ..QUIET },
    Noise { drift: 0.004, ..QUIET },
    Noise { correlated: 0.01, ..QUIET },
    Noise { device: 0.3, allocation: 0.004, ..QUIET },
];

fn normal(rng: &mut ChaCha8Rng) -> f64 {
    let radius = (-2.0 * (1.0 - rng.random::<f64>()).ln()).sqrt();
    radius * (std::f64::consts::TAU * rng.random::<f64>()).cos()
}

pub struct Clock {
    /// What the host adds to a whole call. It varies by a tenth.
    host_ns: f64,
    /// How many of the next stamped batches give invalid timestamps, after `valid_first` good ones.
    pub invalid_stamps: u32,
    pub valid_first: u32,
    /// What the next batch on each device spends before its calls, as the first one does on an evictor.
    pub setup_ns: PerDevice<f64>,
    /// Of all calls so far, the untimed ones among them.
    pub(crate) elapsed: Duration,
    noise: Noise,
    rng: ChaCha8Rng,
    devices: PerDevice<f64>,
    walk: f64,
    memory: f64,
}

impl Clock {
    pub fn new(noise: Noise, rng: &mut ChaCha8Rng) -> Self {
        Self {
            host_ns: 1e6,
            invalid_stamps: 0,
            valid_first: 0,
            setup_ns: PerDevice::from_fn(|_| 0.0),
            elapsed: Duration::ZERO,
            noise,
            devices: PerDevice::from_fn(|_| noise.device * normal(rng)),
            walk: 0.0,
            memory: normal(rng),
            rng: ChaCha8Rng::from_rng(rng),
        }
    }

    fn stamp(&mut self, time_ns: f64) -> Result<f64, String> {
        if self.valid_first > 0 || self.invalid_stamps == 0 {
            self.valid_first = self.valid_first.saturating_sub(1);
            return Ok(time_ns);
        }
        self.invalid_stamps -= 1;
        Err("the end precedes the start".to_owned())
    }

    /// `times_ns` has the true time of each contestant's passes.
    pub(crate) fn visit(
        &mut self,
        visit: &Visit,
        times_ns: &BTreeMap<ContestantId, f64>,
    ) -> Visited {
        let noise = self.noise;
        let mut elapsed_ns = 0.0;
        let mut last = None;
        let buffers = 20.0 * noise.allocation * normal(&mut self.rng);
        let pipelines: BTreeMap<_, _> =
            times_ns.keys().map(|id| (id, noise.allocation * normal(&mut self.rng))).collect();
        let mut timings = Vec::new();
        for batch in &visit.batches {
            let rng = &mut self.rng;
            self.walk += noise.drift * (1.0 + normal(rng));
            self.memory = 0.9 * self.memory + 0.19f64.sqrt() * normal(rng);
            let heavy = normal(rng) / (-(1.0 - rng.random::<f64>()).ln()).sqrt();
            let is_first =
                visit.device == DeviceId::First && batch.contestant == visit.batches[0].contestant;
            let log = self.devices[visit.device]
                + buffers
                + pipelines[&batch.contestant]
                + self.walk
                + noise.normal * normal(rng)
                + noise.heavy * heavy
                + noise.correlated * self.memory
                + if is_first { noise.going_first } else { 0.0 };
            let passes_ns = times_ns[&batch.contestant] * log.exp();
            let host_ns = match batch.work {
                Work::WholeCall => passes_ns + self.host_ns * (0.1 * normal(rng)).exp(),
                _ => passes_ns,
            };
            let is_switch = last.replace(batch.contestant) != Some(batch.contestant);
            let untimed = if is_switch && batch.warms_up { 1.0 } else { 0.0 };
            // A trend would otherwise use the budget up.
            elapsed_ns += (f64::from(batch.calls) + untimed)
                * (host_ns - passes_ns + times_ns[&batch.contestant]);
            let gpu_ns =
                if batch.work == Work::Passes { self.stamp(passes_ns) } else { Err(String::new()) };
            timings.push(Timing {
                host_ns: (!visit.is_joined).then_some(host_ns),
                gpu_ns,
                spent_ns: host_ns + std::mem::take(&mut self.setup_ns[visit.device]),
            });
        }
        let elapsed = Duration::from_nanos(elapsed_ns as u64);
        self.elapsed += elapsed;
        Visited { timings, elapsed }
    }
}
