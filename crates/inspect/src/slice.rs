//! What a set of nodes depends on.

use std::collections::HashMap;

use crate::graph::{BlockId, Class, Graph, Kind, Node, Update, Value};

/// What a slice is taken for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Need {
    /// The nodes that a GPU would execute.
    Work,
    /// Just those that decide the values.
    Values,
}

pub(crate) struct Slice {
    held: Vec<bool>,
    /// The classes of memory in which what an atomic found there matters.
    pub raced: Vec<Class>,
}

impl Slice {
    pub fn has(&self, value: Value) -> bool {
        self.held[value as usize]
    }

    pub fn values(&self) -> impl DoubleEndedIterator<Item = Value> {
        (0..self.held.len() as Value).filter(|&value| self.has(value))
    }
}

/// The edges of a graph that its nodes do not hold.
pub(crate) struct Slicer<'a> {
    pub graph: &'a Graph,
    /// For each `Phi`, the blocks that set it, and to what.
    pub inputs: HashMap<Value, Vec<(BlockId, Value)>>,
    /// For each space.
    pub writes: Vec<Vec<Value>>,
}

impl Node {
    pub fn needs(&self, need: Need) -> &[Value] {
        let count = match (self.kind, need) {
            (Kind::Load(_) | Kind::Watch(_), _) => 1,
            (Kind::Compute(operation), Need::Values) => operation.alu.operands(),
            (Kind::Texel { .. } | Kind::Texture { .. }, Need::Values) => 2,
            _ => 3,
        };
        &self.operands[..count]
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
        for (value, node) in (0..).zip(&graph.nodes) {
            match node.kind {
                Kind::Atomic(_, Update::Read) => {}
                Kind::Store(cell) | Kind::Atomic(cell, _) => writes[cell.space].push(value),
                Kind::Texture { space, is_store: true } => writes[space].push(value),
                _ => {}
            }
        }
        Self { graph, inputs, writes }
    }

    pub fn inputs_of(&self, phi: Value) -> &[(BlockId, Value)] {
        self.inputs.get(&phi).map_or(&[], Vec::as_slice)
    }

    pub fn nodes(
        &self,
        is_wanted: impl Fn(Kind) -> bool,
    ) -> impl Iterator<Item = (Value, &'a Node)> {
        (0..).zip(&self.graph.nodes).filter(move |(_, node)| is_wanted(node.kind))
    }

    /// What can be seen from outside an invocation's workgroup, and barriers.
    pub fn effects(&self) -> Vec<Value> {
        let is_effect = |kind| match kind {
            Kind::Store(cell) | Kind::Atomic(cell, _) => {
                self.graph.spaces[cell.space].class == Class::Storage
            }
            Kind::Texture { is_store, .. } => is_store,
            _ => matches!(kind, Kind::Barrier { .. } | Kind::Output(_) | Kind::Discard),
        };
        self.nodes(is_effect).map(|(value, _)| value).collect()
    }

    pub fn conditions(&self) -> Vec<Value> {
        self.graph.blocks.iter().filter_map(|block| Some(block.condition?.0)).collect()
    }

    pub fn slice(&self, need: Need, roots: Vec<Value>) -> Slice {
        self.slice_with(need, roots, |_, _| {})
    }

    /// `more` may add further roots for each node that is found.
    pub fn slice_with(
        &self,
        need: Need,
        mut results: Vec<Value>,
        mut more: impl FnMut(Value, &mut Vec<Value>),
    ) -> Slice {
        let mut slice = Slice { held: vec![false; self.graph.nodes.len()], raced: Vec::new() };
        let (mut is_read, mut writes) = (vec![false; self.writes.len()], Vec::new());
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
            if std::mem::replace(&mut slice.held[value as usize], true) {
                continue;
            }
            results.extend(node.needs(need));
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
