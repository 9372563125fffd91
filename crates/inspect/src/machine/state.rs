//! The state of the interpreter during one pass.

use rustc_hash::FxHashSet;
use shader_bench_spirv::graph::{BlockId, SpaceId};

use super::experiment::{Disturbance, Experiment};
use super::findings::Findings;
use super::memory::Memory;
use super::order::Order;
use super::probe::Probe;
use super::shadow::Shadow;
use super::traffic::{Reader, Traffic};
use crate::cost::Tally;
use crate::grid::{Grid, Seat};
use crate::kernel::Kernel;
use crate::lanes::{LANES, Lanes};
use crate::wait::Wait;

/// No workgroup has more. Each has its own copy of a private variable.
pub(super) const MAX_INVOCATIONS: u64 = 1024;

/// What the workgroups since the last reading did.
#[derive(Default)]
pub(super) struct Meter {
    /// For each section, the groups of lanes and the lanes that ran it.
    pub visits: Vec<(u64, u64)>,
    pub touches: Vec<Tally>,
    pub invocations: u64,
    pub workgroups: u64,
    pub latency: Wait,
    /// That of the slowest workgroup.
    pub longest: Wait,
}

/// Up to 32 invocations that run in lockstep. A wider subgroup is several of them.
pub(super) struct Warp {
    pub seat: Seat,
    pub registers: Vec<Lanes>,
    /// Room for the values of an edge, which are all read before any is set.
    pub moved: Vec<Lanes>,
    /// For each section, the lanes that go on there. The first with any runs next, so lanes that
    /// part at a branch meet again where it ends.
    pub waiting: Vec<u32>,
    /// No lanes wait before this one.
    pub section: BlockId,
    /// The next step of that section, after a barrier.
    pub step: usize,
    pub turns: [u32; LANES],
    /// Counts the barriers of its subgroup.
    pub phase: u32,
    /// The fragments that were discarded, and go on only for the sake of derivatives.
    pub helpers: u32,
    /// Whether a load in the current section has missed the first-level cache.
    pub has_missed: bool,
    pub reader: Reader,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    pub effort: u64,
    pub turns: u32,
    /// Buffers and local arrays are watched in each workgroup until lanes have made this many
    /// accesses to them, and after that only in the workgroups that are in focus. One workgroup is
    /// watched for up to 8 times as many.
    pub watched: u64,
}

/// The accesses by lanes that may still be watched in the current workgroup.
#[derive(Default)]
pub(super) struct Allowance {
    pub storage: u64,
    pub private: u64,
}

pub(crate) struct Machine<'a> {
    pub(super) kernel: &'a Kernel,
    pub(crate) grid: &'a dyn Grid,
    /// For each space.
    pub(super) memories: Vec<Memory>,
    pub(super) shadows: Vec<Option<Shadow>>,
    /// The scalars of local arrays that were written in this workgroup: space, invocation and offset.
    pub(super) written_private: FxHashSet<(SpaceId, usize, u64)>,
    pub(super) traffic: Traffic,
    pub(super) warps: Vec<Warp>,
    pub(super) order: Order,
    pub(super) meter: Meter,
    pub(super) limits: Limits,
    pub(super) watched: u64,
    pub(super) allowance: Allowance,
    /// The workgroups that are always watched.
    pub focus: Vec<[u64; 3]>,
    /// Only in a trial. It is set before anything runs.
    pub experiment: Option<Experiment>,
    /// Hears of each step but a barrier that waits.
    pub probe: Option<&'a mut dyn Probe>,
    pub findings: Findings,
    /// Steps run so far, weighted by what they take here.
    pub effort: u64,
    /// The cycles that all groups of lanes would have taken so far, one after another.
    pub cycles: f64,
    /// Writes to buffers and textures so far.
    pub writes: u64,
}

impl Machine<'_> {
    pub(super) fn disturbance(&self) -> Option<&Disturbance> {
        self.experiment.as_ref().map(|experiment| &experiment.disturbance)
    }

    /// The steps after which it gives up.
    pub fn most_effort(&self) -> u64 {
        self.limits.effort
    }

    /// What each space holds now.
    pub fn memories(&self) -> &[Memory] {
        &self.memories
    }

    pub fn has_run(&self, workgroup: [u64; 3]) -> bool {
        self.order.has_begun(workgroup)
    }

    /// For each section, how often a group of lanes has entered it since the last reading.
    pub fn visits(&self) -> impl Iterator<Item = u64> {
        self.meter.visits.iter().map(|&(warps, _)| warps)
    }

    /// Whether it can have a race between workgroups.
    pub fn watches_storage(&self) -> bool {
        self.kernel.watches_storage
    }
}
