//! A way for other code to watch a run, step by step, and to change its values.

use super::memory::Memory;
use crate::grid::Seat;
use crate::lanes::Lanes;
use crate::section::Step;

/// A warp that has just run a step.
pub(crate) struct Probed<'a> {
    pub seat: &'a Seat,
    /// The lanes that ran it.
    pub mask: u32,
    /// The fragments that were discarded, and go on only for the sake of derivatives.
    pub helpers: u32,
    pub registers: &'a mut [Lanes],
    /// For each space.
    pub memories: &'a mut [Memory],
}

pub(crate) trait Probe {
    /// Gives the effort that it took, in steps of the interpreter.
    fn after(&mut self, step: &Step, warp: Probed<'_>) -> u64;
}
