//! Tells which operations of one build another has too, by value numbering.

use std::collections::HashSet;

use shader_bench_spirv::graph::{Graph, Kind, NodeId, PerNode};

use super::dataflow::key;

/// For each node, a hash of the whole expression that it computes.
pub(super) struct Fingerprints {
    of_nodes: PerNode<u64>,
    all: HashSet<u64>,
}

impl Fingerprints {
    /// What comes round in a loop is left out.
    pub fn new(graph: &Graph, operands: &PerNode<Vec<NodeId>>) -> Self {
        let variable = |space: usize| {
            let space = &graph.spaces[space];
            key((space.binding, space.name.as_ref().filter(|_| space.binding.is_none())))
        };
        let mut of_nodes = graph.nodes.map(|_| 0);
        for (id, node) in graph.nodes.iter() {
            let (label, count) = match node.kind {
                Kind::Load(cell) => (key((variable(cell.space), cell.offset, cell.bytes)), 1),
                Kind::Store(cell) => (key((cell.offset, variable(cell.space), cell.bytes)), 2),
                Kind::Atomic(cell, update) => (key((variable(cell.space), cell.offset, update)), 2),
                Kind::Texel { space, channel } => (key((variable(space), channel)), 2),
                Kind::Extent { space, axis } => (key((axis, variable(space))), 0),
                Kind::Length { space, .. } => (variable(space), 0),
                kind => (key(kind), usize::MAX),
            };
            let mut own = Vec::from_iter(operands[id].iter().take(count).map(|&at| of_nodes[at]));
            let is_unordered = match node.kind {
                Kind::Compute(operation) => operation.alu.commutes(),
                kind => kind == Kind::Phi,
            };
            if is_unordered {
                own.sort_unstable();
            }
            of_nodes[id] = key((label, own));
        }
        Self { all: of_nodes.iter().map(|(_, print)| *print).collect(), of_nodes }
    }

    pub fn is_missing_from(&self, other: &Self, node: NodeId) -> bool {
        !other.all.contains(&self.of_nodes[node])
    }
}
