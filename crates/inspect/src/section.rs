//! One block of a kernel: its steps, and what a visit to it counts for.

use std::collections::BTreeMap;

use shader_bench_spirv::Site;
use shader_bench_spirv::graph::{BlockId, Cell, Kind, NodeId};

use crate::cost::Tally;
use crate::wait::Wait;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Mode {
    Read,
    /// With the value's node, if all invocations write the same.
    Write(Option<NodeId>),
    /// Whether all lanes certainly have one address, so that a compiler combines their updates.
    Atomic {
        is_uniform: bool,
    },
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Action {
    Run(Kind),
    /// Counts the sectors or banks of an access. The index is into the kernel's `touches`.
    Touch(Cell, Mode, usize),
    /// Looks for a race, and for a read of what nothing wrote.
    Watch(Cell, Mode),
    /// Looks for a quad that does not run together. The operand is a float of this width.
    Derivative {
        bits: u8,
    },
}

/// Values are told by their registers here. Register 0 holds zeros.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Step {
    pub action: Action,
    pub result: usize,
    pub operands: [usize; 3],
    pub site: Site,
}

#[derive(Debug)]
pub(crate) struct Edge {
    pub to: BlockId,
    /// The register of each phi, and that of its value on this edge.
    pub moves: Vec<(usize, usize)>,
}

#[derive(Debug, Default)]
pub(crate) struct Section {
    pub steps: Vec<Step>,
    /// What a visit counts for in a budget. The steps that have a budget of their own are not in it.
    pub effort: u64,
    pub condition: Option<usize>,
    pub edges: Vec<Edge>,
    pub turns: u32,
    pub sites: Vec<Site>,
    /// The counts are for one lane, and the demands for one group of lanes.
    pub charges: BTreeMap<Site, Tally>,
    pub latency: Wait,
}
