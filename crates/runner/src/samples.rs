//! The samples of each contestant as they come in.

use std::collections::BTreeMap;

use shader_bench_record::{Measured, Metric, Pair, Series, Turns, block_differences};

use crate::ids::{ContestantId, DeviceId};

#[derive(Debug, Default)]
struct Taken {
    gpu_ns: Vec<f64>,
    host_ns: Vec<f64>,
    turns: Turns,
}

impl Taken {
    fn times(&self, metric: Metric) -> &[f64] {
        if metric == Metric::GpuNs { &self.gpu_ns } else { &self.host_ns }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Samples {
    taken: BTreeMap<ContestantId, Taken>,
    count: u32,
}

impl Samples {
    /// Times for one call. Every sample has a GPU time or none has; host times may end early.
    pub fn add(
        &mut self,
        contestant: ContestantId,
        (block, device): (u32, DeviceId),
        host_ns: Option<f64>,
        gpu_ns: Option<f64>,
    ) {
        let taken = self.taken.entry(contestant).or_default();
        taken.host_ns.extend(host_ns);
        taken.gpu_ns.extend(gpu_ns);
        taken.turns.block.push(block);
        taken.turns.device.push(device as u8);
        taken.turns.order.push(self.count);
        self.count += 1;
    }

    pub fn times(&self, contestant: ContestantId, metric: Metric) -> &[f64] {
        self.taken.get(&contestant).map_or(&[], |taken| taken.times(metric))
    }

    /// The geometric mean time of each of a contestant's blocks.
    pub fn block_times(&self, contestant: ContestantId, metric: Metric) -> Vec<f64> {
        let Some(taken) = self.taken.get(&contestant) else { return Vec::new() };
        let samples: Vec<_> = taken.turns.block.iter().zip(taken.times(metric)).collect();
        let mean = |block: &[(&u32, &f64)]| {
            (block.iter().map(|(_, time)| time.ln()).sum::<f64>() / block.len() as f64).exp()
        };
        samples.chunk_by(|a, b| a.0 == b.0).map(mean).collect()
    }

    /// For each block that both have, the second's log time minus the first's.
    pub fn differences(
        &self,
        first: ContestantId,
        second: ContestantId,
        metric: Metric,
    ) -> Vec<f64> {
        let side = |contestant| {
            Some((&self.taken.get(&contestant)?.turns.block[..], self.times(contestant, metric)))
        };
        let sides = Pair { baseline: side(first), candidate: side(second) }.both();
        sides.map(block_differences).unwrap_or_default()
    }

    pub fn turns(&self, contestant: ContestantId) -> usize {
        self.taken.get(&contestant).map_or(0, |taken| taken.turns.block.len())
    }

    /// Writes the samples of a contestant's first `count` turns.
    pub fn write_into(&self, contestant: ContestantId, count: usize, measured: &mut Measured) {
        fn first<T: Copy>(all: &[T], count: usize) -> Vec<T> {
            all.iter().copied().take(count).collect()
        }
        let Some(Taken { gpu_ns, host_ns, turns }) = self.taken.get(&contestant) else { return };
        measured.gpu_ns = Series::new(first(gpu_ns, count));
        measured.host_ns = Series::new(first(host_ns, count));
        measured.turns = Turns {
            block: first(&turns.block, count),
            device: first(&turns.device, count),
            order: first(&turns.order, count),
        };
    }
}
