//! Tells which operations of one build another has too, by value numbering.

use std::collections::HashSet;

use shader_bench_spirv::alu::Alu;
use shader_bench_spirv::graph::{Graph, Kind, Node, NodeId, PerNode};

use super::dataflow::key;

/// For each node, a hash of the whole expression that it computes.
pub(super) struct Fingerprints {
    of_nodes: PerNode<u64>,
    all: HashSet<u64>,
    /// Of each test for order: the operand that a tie puts above the other, and that other.
    orders: HashSet<[u64; 2]>,
}

/// `[a, b]` for a test that tells `a < b` from `a >= b`.
fn order(graph: &Graph, test: NodeId) -> Option<[NodeId; 2]> {
    let Node { kind: Kind::Compute(operation), operands: [a, b, _], .. } = graph.node(test) else {
        return None;
    };
    match operation.alu {
        Alu::ULess | Alu::SLess | Alu::FLess => Some([a, b]),
        Alu::FLessEq => Some([b, a]),
        _ => None,
    }
}

/// Stands for a kind of node, in whichever build.
pub(super) fn label(graph: &Graph, kind: Kind) -> u64 {
    let variable = |space: usize| {
        let space = &graph.spaces[space];
        key((space.binding, space.name.as_ref().filter(|_| space.binding.is_none())))
    };
    match kind {
        Kind::Load(cell) => key((variable(cell.space), cell.offset, cell.bytes)),
        Kind::Store(cell) => key((cell.offset, variable(cell.space), cell.bytes)),
        Kind::Atomic(cell, update) => key((variable(cell.space), cell.offset, update)),
        Kind::Texel { space, channel } => key((variable(space), channel)),
        Kind::Texture { space, is_store } => key((is_store, variable(space), "access")),
        Kind::Extent { space, axis } => key((axis, variable(space))),
        Kind::Length { space, .. } => variable(space),
        kind => key(kind),
    }
}

impl Fingerprints {
    /// What comes round in a loop is left out.
    pub fn new(graph: &Graph, operands: &PerNode<Vec<NodeId>>) -> Self {
        let mut of_nodes = graph.nodes.map(|_| 0);
        for (id, node) in graph.nodes.iter() {
            let count = match node.kind {
                Kind::Extent { .. } | Kind::Length { .. } => 0,
                Kind::Load(_) => 1,
                Kind::Store(_) | Kind::Atomic(..) | Kind::Texel { .. } => 2,
                _ => usize::MAX,
            };
            let mut own = Vec::from_iter(operands[id].iter().take(count).map(|&at| of_nodes[at]));
            let is_unordered = match node.kind {
                Kind::Compute(operation) => operation.alu.commutes(),
                kind => kind == Kind::Phi,
            };
            if is_unordered {
                own.sort_unstable();
            }
            of_nodes[id] = key((label(graph, node.kind), own));
        }
        let orders = graph.nodes.iter().filter_map(|(id, _)| order(graph, id));
        Self {
            all: of_nodes.iter().map(|(_, print)| *print).collect(),
            orders: orders.map(|order| order.map(|operand| of_nodes[operand])).collect(),
            of_nodes,
        }
    }

    /// Whether the other build compares the same two values, but lets a tie go the other way.
    pub fn breaks_ties_unlike(&self, other: &Self, graph: &Graph, test: NodeId) -> bool {
        order(graph, test)
            .map(|order| order.map(|operand| self.of_nodes[operand]))
            .is_some_and(|[a, b]| other.orders.contains(&[b, a]) && !other.orders.contains(&[a, b]))
    }

    pub fn of(&self, node: NodeId) -> u64 {
        self.of_nodes[node]
    }

    pub fn is_missing_from(&self, other: &Self, node: NodeId) -> bool {
        !other.all.contains(&self.of_nodes[node])
    }
}
