//! The state of the interpreter during one pass, and what it has seen.

use std::collections::BTreeMap;

use shader_bench_spirv::Site;
use shader_bench_spirv::graph::{BlockId, SpaceId};

use super::memory::Memory;
use super::races::{Race, Shadow};
use super::traffic::Traffic;
use crate::cost::Tally;
use crate::grid::{Grid, Seat};
use crate::kernel::Kernel;
use crate::lanes::{LANES, Lanes};
use crate::raster::Varyings;

/// The first access past the end of a variable, of the stores or of the loads.
#[derive(Clone, Debug)]
pub(crate) struct Stray {
    pub index: i128,
    pub length: u64,
    pub invocation: String,
    pub workgroup: [u64; 3],
    pub site: Site,
    /// How many elements past the end the farthest of them lies.
    pub reach: u64,
}

/// What a pass shows, however few of its workgroups run.
#[derive(Default)]
pub(crate) struct Findings {
    /// By the space, and by whether they are stores.
    pub strays: BTreeMap<(SpaceId, bool), Stray>,
    /// With the workgroup.
    pub races: BTreeMap<SpaceId, (Race, [u64; 3])>,
    /// For each section.
    pub is_reached: Vec<bool>,
    /// The most turns of loops that one invocation took.
    pub turns: u32,
    /// Whether an input that is not modelled steered.
    pub has_guessed: bool,
    pub outputs: Varyings,
}

/// What the workgroups since the last reading did.
#[derive(Default)]
pub(super) struct Meter {
    /// For each section, the groups of lanes and the lanes that ran it.
    pub visits: Vec<(u64, u64)>,
    pub touches: Vec<Tally>,
    pub invocations: u64,
    pub workgroups: u64,
    pub latency: f64,
}

/// Up to 32 invocations that run in lockstep.
pub(super) struct Warp {
    pub seat: Seat,
    pub registers: Vec<Lanes>,
    /// For each section, the lanes that go on there. The first with any runs next, so lanes that
    /// part at a branch meet again where it ends.
    pub waiting: Vec<u32>,
    pub section: BlockId,
    /// The next step of that section, after a barrier.
    pub step: usize,
    pub turns: [u32; LANES],
    pub phase: u32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    pub effort: u64,
    pub turns: u32,
}

pub(crate) struct Machine<'a> {
    pub(super) kernel: &'a Kernel,
    pub(crate) grid: &'a dyn Grid,
    /// For each space.
    pub(super) memories: Vec<Memory>,
    pub(super) shadows: Vec<Shadow>,
    pub(super) traffic: Traffic,
    pub(super) warps: Vec<Warp>,
    pub(super) epoch: u32,
    pub(super) meter: Meter,
    pub(super) limits: Limits,
    pub findings: Findings,
    /// Steps run so far, weighted by what they take here.
    pub effort: u64,
    /// Writes to buffers and textures so far.
    pub writes: u64,
}
