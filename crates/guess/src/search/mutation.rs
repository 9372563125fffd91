//! The faults that are planted for one changed line.
//!
//! A line may matter although the part of it that changed does not, as a new factor does not in a
//! product that is always 0. So each operation that only one build has also gets a fault of its own.

use std::collections::HashSet;

use shader_bench_inspect::rehearsal::{Fault, Planted, is_comparison};
use shader_bench_spirv::alu::{Alu, Operation};
use shader_bench_spirv::graph::{Kind, NodeId};

use super::pair::Pair;

/// A line has no more mutations of its parts.
const MAX_PARTS: usize = 6;

#[derive(Clone, Copy)]
pub(super) struct Mutation<'a> {
    /// 0 for a line of the baseline, and 1 for one of the candidate.
    pub position: usize,
    pub file: &'a str,
    pub line: u32,
    /// With this, just the operations of one kind that the other build lacks get one fault.
    pub part: Option<(Alu, Fault)>,
}

/// An operation of a line, in a block that was entered.
pub(super) struct Entered {
    pub stage: usize,
    pub node: NodeId,
    operation: Operation,
    /// It does not where nothing uses its result.
    pub has_run: bool,
    /// Whether the other build lacks it.
    is_new: bool,
}

impl Mutation<'_> {
    pub fn entered(&self, pair: &Pair) -> Vec<Entered> {
        let (side, other) = (&pair.sides[self.position], &pair.sides[1 - self.position]);
        let mut all = Vec::new();
        for (stage, (own, run)) in side.staged.stages.iter().zip(&side.rehearsal.runs).enumerate() {
            for (id, node) in own.flow.graph().nodes.iter() {
                if let Kind::Compute(operation) = node.kind
                    && own.flow.code.sources().line(node.site) == Some((self.file, self.line))
                {
                    let has_run = run.seen[id].range().is_some();
                    let mut others = other.staged.stages.iter();
                    let is_new = others
                        .all(|other| own.fingerprints.is_missing_from(&other.fingerprints, id));
                    let is_meant = self.part.is_none_or(|(alu, _)| is_new && alu == operation.alu);
                    if is_meant && (has_run || run.visits[node.block] > 0) {
                        all.push(Entered { stage, node: id, operation, has_run, is_new });
                    }
                }
            }
        }
        all
    }

    /// The faults that the operations can have, of those that ran.
    pub fn faults(&self, pair: &Pair) -> Vec<Planted> {
        let side = &pair.sides[self.position];
        let mut ran = self.entered(pair);
        ran.retain(|own| own.has_run);
        let kinds = Vec::from_iter(HashSet::<_>::from_iter(ran.iter().map(|own| own.operation)));
        let place = |own: &Entered| {
            let is_of_vertices = side.staged.stages[own.stage].flow.code.is_of_vertices();
            (side.rehearsal.runs[own.stage].step, is_of_vertices, own.node)
        };
        let planted = |fault: Fault| {
            let applies =
                |own: &&Entered| self.part.is_some() || fault.applies_to(own.operation, &kinds);
            Planted { nodes: ran.iter().filter(applies).map(place).collect(), fault }
        };
        let faults = self.part.map_or(Fault::OF_A_LINE.to_vec(), |(_, fault)| vec![fault]);
        faults.into_iter().map(planted).filter(|planted| !planted.nodes.is_empty()).collect()
    }

    /// Each new comparison is stuck at false and at true, and each first new operation at 0.
    pub fn parts(self, pair: &Pair) -> Vec<Self> {
        let mut new = self.entered(pair);
        new.retain(|own| own.has_run && own.is_new);
        let nodes: HashSet<_> = new.iter().map(|own| (own.stage, own.node)).collect();
        let mut parts = Vec::new();
        for own in &new {
            let operands =
                &pair.sides[self.position].staged.stages[own.stage].flow.operands[own.node];
            let is_first = operands.iter().all(|&operand| !nodes.contains(&(own.stage, operand)));
            let faults = match own.operation.alu {
                alu if is_comparison(alu) => &[Fault::Zero, Fault::One][..],
                _ if is_first && Fault::Zero.applies_to(own.operation, &[own.operation]) => {
                    &[Fault::Zero]
                }
                _ => &[],
            };
            for &fault in faults {
                let part = Some((own.operation.alu, fault));
                parts.extend((!parts.contains(&part)).then_some(part));
            }
        }
        parts.into_iter().take(MAX_PARTS).map(|part| Self { part, ..self }).collect()
    }
}
