//! What a node that is the same for all invocations would be under other settings.

use std::cell::Cell;
use std::collections::BTreeMap;

use shader_bench_inspect::rehearsal::Run;
use shader_bench_spirv::graph::{Kind, NodeId};

use super::dataflow::Dataflow;
use super::problem::Template;
use crate::items::Source;

/// No evaluation visits more nodes.
const FUEL: u32 = 512;

#[derive(Clone, Copy)]
pub(super) struct Evaluation<'a> {
    pub template: &'a Template,
    pub flow: &'a Dataflow,
    /// It gives what no setting decides, such as the size of a texture.
    pub run: &'a Run,
    pub values: &'a BTreeMap<Source, f64>,
    /// A source that has this value in place of its own.
    pub changed: Option<(Source, f64)>,
}

impl Evaluation<'_> {
    pub fn with(self, source: Source, value: f64) -> Self {
        Self { changed: Some((source, value)), ..self }
    }

    /// None unless the node is fixed.
    pub fn bits(&self, node: NodeId) -> Option<u64> {
        self.bits_within(node, &Cell::new(FUEL))
    }

    /// The value that a fixed `Phi` takes.
    pub fn choice(&self, phi: NodeId) -> Option<NodeId> {
        self.choice_within(phi, &Cell::new(FUEL))
    }

    fn bits_within(&self, node: NodeId, fuel: &Cell<u32>) -> Option<u64> {
        fuel.set(fuel.get().checked_sub(1).filter(|_| self.flow.is_fixed[node])?);
        if let Some(source) = self.flow.sources[node] {
            let changed = self.changed.filter(|(changed, _)| *changed == source);
            if let Some(value) =
                changed.map(|(_, value)| value).or(self.values.get(&source).copied())
            {
                return self.template.number(source).encode(value).ok();
            }
        }
        match self.flow.graph().node(node).kind {
            Kind::Constant(bits) => Some(bits),
            Kind::Compute(operation) => {
                let mut operands = [0; 3];
                for (bits, &operand) in operands.iter_mut().zip(&self.flow.operands[node]) {
                    *bits = self.bits_within(operand, fuel)?;
                }
                Some(operation.on_scalars(operands))
            }
            Kind::Phi => self.bits_within(self.choice_within(node, fuel)?, fuel),
            _ => self.run.seen[node].only(),
        }
    }

    fn choice_within(&self, phi: NodeId, fuel: &Cell<u32>) -> Option<NodeId> {
        let blocks = &self.flow.graph().blocks;
        let end = self.flow.graph().node(phi).block;
        let mut block = &blocks[blocks[end].dominator];
        loop {
            fuel.set(fuel.get().checked_sub(1)?);
            let way = match block.condition {
                Some((condition, _)) => usize::from(self.bits_within(condition, fuel)? == 0),
                None => 0,
            };
            let edge = block.edges.get(way)?;
            if edge.to == end {
                return edge.moves.iter().find(|(to, _)| *to == phi).map(|&(_, value)| value);
            }
            block = &blocks[edge.to];
        }
    }
}
