//! The entries of local arrays that two builds fill differently.
//!
//! The line that gives such an entry may compute nothing, and is reached on any input. The entry is
//! checked only on an input whose index picks it.

use std::collections::{BTreeMap, BTreeSet};

use shader_bench_spirv::graph::{Class, Kind, NodeId, SpaceId, ZERO};

use super::dataflow::Dataflow;
use super::pair::{Pair, Side};

pub(super) struct Table {
    stage: usize,
    space: SpaceId,
    /// Of the entries that differ.
    addresses: BTreeSet<u64>,
    /// Where it is first read. What it starts with may be given on no line.
    pub file: String,
    pub line: u32,
}

/// A load from a table, by an index.
pub(super) struct Load {
    pub stage: usize,
    pub node: NodeId,
    pub addresses: BTreeSet<u64>,
}

fn first_load(flow: &Dataflow, space: SpaceId) -> Option<(&str, u32)> {
    let nodes = flow.graph().nodes.iter();
    let mut loads =
        nodes.filter(|(_, node)| matches!(node.kind, Kind::Load(cell) if cell.space == space));
    loads.find_map(|(_, load)| flow.code.sources().line(load.site))
}

/// The arrays in which the side at `position` stores a constant, or a value that both builds have,
/// where the other side does not.
pub(super) fn changed(pair: &Pair, position: usize) -> Vec<Table> {
    let mut tables = BTreeMap::new();
    for (stage, own) in pair.sides[position].staged.stages.iter().enumerate() {
        let graph = own.flow.graph();
        let is_new = |node: NodeId| pair.sides[1 - position].lacks(own, node);
        for (id, node) in graph.nodes.iter() {
            if let (Kind::Store(cell), [ZERO, value, _]) = (node.kind, node.operands)
                && graph.spaces[cell.space].class == Class::Private
                && is_new(id)
                && (graph.as_constant(value).is_some() || !is_new(value))
                && let Some((file, line)) = first_load(&own.flow, cell.space)
            {
                let (space, file) = (cell.space, file.to_owned());
                let new = Table { stage, space, addresses: BTreeSet::new(), file, line };
                tables.entry((stage, space)).or_insert(new).addresses.insert(cell.offset);
            }
        }
    }
    tables.into_values().collect()
}

impl Table {
    /// Those that ran.
    pub fn loads(&self, side: &Side) -> Vec<Load> {
        let nodes = side.staged.stages[self.stage].flow.graph().nodes.iter();
        let loads = nodes.filter(|(id, node)| {
            matches!(node.kind, Kind::Load(cell) if cell.space == self.space)
                && side.rehearsal.runs[self.stage].seen[*id].range().is_some()
        });
        let load = |(node, _)| Load { stage: self.stage, node, addresses: self.addresses.clone() };
        loads.map(load).collect()
    }
}

impl Load {
    /// The node of its index in bytes, and a value of that at which it reads a changed entry.
    pub fn goal(&self, side: &Side) -> Option<(NodeId, u64)> {
        let node = side.staged.stages[self.stage].flow.graph().node(self.node);
        let Kind::Load(cell) = node.kind else { return None };
        Some((node.operands[0], self.addresses.range(cell.offset..).next()? - cell.offset))
    }
}
