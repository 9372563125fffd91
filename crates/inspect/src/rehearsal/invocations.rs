//! The built-in inputs of single invocations of a dispatch.

use shader_bench_spirv::graph::Port;

use crate::grid::{Dispatch, Grid};
use crate::lanes::LANES;

const WORKGROUPS: [u64; 3] = [3, 2, 2];

/// Those of a dispatch of a few workgroups.
pub struct Invocations(Dispatch);

impl Invocations {
    pub fn new(workgroup_size: [u32; 3]) -> Self {
        Self(Dispatch::new(WORKGROUPS, workgroup_size, LANES))
    }

    /// An input of the invocation that `seed` picks. None unless a dispatch has such an input.
    pub fn input(&self, port: Port, seed: u64) -> Option<u64> {
        let [x, y, z, seat, lane, coin, ..] = seed.to_le_bytes().map(u64::from);
        // Much code runs only in the first invocations of a workgroup.
        let seat = seat * (coin % 2);
        let [across, down, deep] = WORKGROUPS;
        let seats = self.0.seats([x % across, y % down, z % deep]);
        let seat = seats.get(seat as usize % seats.len().max(1))?;
        Some(self.0.input(seat, port)?[lane as usize % seat.mask.count_ones() as usize])
    }
}
