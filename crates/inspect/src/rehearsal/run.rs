//! What was seen in one stage of one step.

use std::collections::{BTreeMap, BTreeSet};

use shader_bench_spirv::graph::{NodeId, PerNode};

use super::seen::{Seen, Sides};

#[derive(Clone)]
pub struct Run {
    pub step: usize,
    pub seen: PerNode<Seen>,
    /// For each test that was reached.
    pub sides: BTreeMap<NodeId, Sides>,
    /// For each block, how often a group of lanes entered it.
    pub visits: Vec<u64>,
    /// Each with a node at which it shows.
    pub flaws: BTreeSet<(Flaw, NodeId)>,
    /// For each space, the byte just past the farthest access.
    pub reach: Vec<u64>,
    /// For each space, the column and the row just past the farthest texels that were accessed.
    pub corners: Vec<[u64; 2]>,
    /// Along each axis, the workgroups up to the last one that did something new.
    pub busy: [u64; 3],
    /// For each axis of a dispatch that was measured.
    pub covers: Option<[Cover; 3]>,
}

/// How many workgroups a dispatch needs along an axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cover {
    /// Further ones would do nothing new.
    Needs(u64),
    /// The code trusts the dispatch, and so any workgroup has work.
    Open,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Flaw {
    /// The order of the threads may decide what a buffer holds.
    Conflict,
    StrayStore,
    StrayLoad,
    StrayTexel,
    /// On workgroup memory.
    Race,
    Unwritten,
    /// An operation has no defined result, or gave NaN.
    Undefined,
}
