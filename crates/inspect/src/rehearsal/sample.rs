//! A few warps of a dispatch, which stand for all of a kernel that is too long to be run whole.

use shader_bench_spirv::graph::Port;

use crate::grid::{Dispatch, Grid, Seat};
use crate::lanes::Lanes;

/// How much of each dispatch a rehearsal runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Share {
    Whole,
    Sample,
}

pub(super) struct Sample<'a> {
    pub dispatch: &'a Dispatch,
    /// The warps of a workgroup then need each other.
    pub has_barriers: bool,
}

impl Grid for Sample<'_> {
    fn workgroups(&self) -> [u64; 3] {
        self.dispatch.workgroups()
    }

    /// The first warp of the first workgroup, and the middle one of the middle workgroup. The last
    /// often lies past the end of the data.
    fn seats(&self, workgroup: [u64; 3]) -> Vec<Seat> {
        let is_first = workgroup == [0; 3];
        let is_middle = workgroup == self.workgroups().map(|count| count / 2);
        let mut seats =
            if is_first || is_middle { self.dispatch.seats(workgroup) } else { Vec::new() };
        let middle = seats.len() / 2;
        seats.retain(|seat| {
            self.has_barriers || is_first && seat.index == 0 || is_middle && seat.index == middle
        });
        seats
    }

    fn input(&self, seat: &Seat, port: Port) -> Option<Lanes> {
        self.dispatch.input(seat, port)
    }

    fn name(&self, seat: &Seat, lane: usize) -> String {
        self.dispatch.name(seat, lane)
    }
}
