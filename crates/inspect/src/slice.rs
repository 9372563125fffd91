//! What a set of nodes depends on.

use std::collections::HashMap;

use shader_bench_spirv::graph::{BlockId, Class, Graph, Kind, Node, NodeId, PerNode, Update};

/// What a slice is taken for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Need {
    /// The nodes that a GPU would execute.
    Work,
    /// Just those that decide the values.
    Values,
}

pub(crate) struct Slice {
    held: PerNode<bool>,
    /// The classes of memory in which what an atomic found there matters.
    pub raced: Vec<Class>,
}

impl Slice {
    pub fn has(&self, value: NodeId) -> bool {
        self.held[value]
    }

    pub fn values(&self) -> impl DoubleEndedIterator<Item = NodeId> {
        self.held.iter().filter(|(_, is_held)| **is_held).map(|(node, _)| node)
    }
}

/// The edges of a graph that its nodes do not hold.
pub(crate) struct Slicer<'a> {
    pub graph: &'a Graph,
    /// For each `Phi`, the blocks that set it, and to what.
    pub inputs: HashMap<NodeId, Vec<(BlockId, NodeId)>>,
    /// For each space.
    pub writes: Vec<Vec<NodeId>>,
}

impl Need {
    /// The operands of a node that are needed for this.
    pub fn operands(self, node: &Node) -> &[NodeId] {
        let count = match (node.kind, self) {
            (Kind::Derivative, _) => 0,
            (Kind::Load(_), _) => 1,
            (Kind::Compute(operation), Self::Values) => operation.alu.operands(),
            (Kind::Texel { .. } | Kind::Texture { .. }, Self::Values) => 2,
            _ => 3,
        };
        &node.operands[..count]
    }
}

impl<'a> Slicer<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        let mut inputs = HashMap::<_, Vec<_>>::new();
        for (id, block) in graph.blocks.iter().enumerate() {
            for &(phi, value) in block.edges.iter().flat_map(|edge| &edge.moves) {
                inputs.entry(phi).or_default().push((id, value));
            }
        }
        let mut writes = vec![Vec::new(); graph.spaces.len()];
        for (value, node) in graph.nodes.iter() {
            match node.kind {
                Kind::Atomic(_, Update::Read) => {}
                Kind::Store(cell) | Kind::Atomic(cell, _) => writes[cell.space].push(value),
                Kind::Texture { space, is_store: true } => writes[space].push(value),
                _ => {}
            }
        }
        Self { graph, inputs, writes }
    }

    pub fn inputs_of(&self, phi: NodeId) -> &[(BlockId, NodeId)] {
        self.inputs.get(&phi).map_or(&[], Vec::as_slice)
    }

    pub fn nodes(
        &self,
        is_wanted: impl Fn(Kind) -> bool,
    ) -> impl Iterator<Item = (NodeId, &'a Node)> {
        self.graph.nodes.iter().filter(move |(_, node)| is_wanted(node.kind))
    }

    /// What can be seen from outside an invocation's workgroup, and barriers.
    pub fn effects(&self) -> Vec<NodeId> {
        let is_effect = |kind| match kind {
            Kind::Store(cell) | Kind::Atomic(cell, _) => {
                self.graph.spaces[cell.space].class == Class::Storage
            }
            Kind::Texture { is_store, .. } => is_store,
            _ => matches!(kind, Kind::Barrier { .. } | Kind::Output(_) | Kind::Discard { .. }),
        };
        self.nodes(is_effect).map(|(value, _)| value).collect()
    }

    pub fn conditions(&self) -> Vec<NodeId> {
        self.graph.blocks.iter().filter_map(|block| Some(block.condition?.0)).collect()
    }

    pub fn slice(&self, need: Need, roots: Vec<NodeId>) -> Slice {
        self.slice_with(need, roots, |_, _| {})
    }

    /// `more` may add further roots for each node that is found.
    pub fn slice_with(
        &self,
        need: Need,
        mut results: Vec<NodeId>,
        mut more: impl FnMut(NodeId, &mut Vec<NodeId>),
    ) -> Slice {
        let mut slice = Slice { held: self.graph.nodes.map(|_| false), raced: Vec::new() };
        let mut is_read = vec![false; self.writes.len()];
        let mut writes = Vec::new();
        loop {
            let is_result = !results.is_empty();
            let Some(value) = results.pop().or_else(|| writes.pop()) else { return slice };
            let node = self.graph.node(value);
            if let Kind::Atomic(cell, update) = node.kind
                && is_result
                && update != Update::Read
            {
                slice.raced.push(self.graph.spaces[cell.space].class);
            }
            if std::mem::replace(&mut slice.held[value], true) {
                continue;
            }
            results.extend(need.operands(&node));
            more(value, &mut results);
            match node.kind {
                Kind::Phi => results.extend(self.inputs_of(value).iter().map(|input| input.1)),
                Kind::Load(cell) | Kind::Atomic(cell, _) if !is_read[cell.space] => {
                    is_read[cell.space] = true;
                    writes.extend(&self.writes[cell.space]);
                }
                _ => {}
            }
        }
    }
}
