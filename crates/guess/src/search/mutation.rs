//! The faults that are planted for one changed line.
//!
//! A line may matter although the part of it that changed does not, as a new factor does not in a
//! product that is always 0. So each operation that only one build has also gets a fault of its own.

use std::collections::HashSet;

use shader_bench_inspect::rehearsal::{Fault, Planted, is_comparison, is_test};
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
            let graph = own.flow.graph();
            let is_on_line = |id: NodeId| {
                own.flow.code.sources().line(graph.node(id).site) == Some((self.file, self.line))
            };
            // A statement may begin on one line, with its comparison, and have the operands on the next.
            let is_fed = |id: NodeId, alu: Alu| {
                self.part.is_some()
                    && is_comparison(alu)
                    && own.flow.operands[id].iter().any(|&operand| is_on_line(operand))
            };
            for (id, node) in graph.nodes.iter() {
                if let Kind::Compute(operation) = node.kind
                    && (is_on_line(id) || is_fed(id, operation.alu))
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

    /// Whether right code often has such a part that matters on no input: a test that only saves work
    /// or guards a division, or a term with a weight of 0. A product of integers is not of that kind,
    /// and nor is a test that two of them are equal. Where the inputs are flawed, a term more likely
    /// vanishes because of that.
    pub fn may_be_idle(&self, pair: &Pair) -> bool {
        let stages = &pair.sides[self.position].staged.stages;
        let compares_variables = |own: &Entered| {
            let flow = &stages[own.stage].flow;
            let mut operands = flow.operands[own.node].iter();
            own.operation.bits > 1 && operands.all(|&operand| flow.is_open[operand])
        };
        let trial = &pair.trial;
        match self.part {
            None | Some((Alu::Mul, _)) => false,
            Some((Alu::Eq, Fault::Zero)) => !self.entered(pair).iter().any(compares_variables),
            Some((alu, _)) if is_comparison(alu) => true,
            Some(_) => trial.is_usable && trial.blemishes.is_subset(&trial.at_edges),
        }
    }

    /// The minima and maxima that the other build lacks.
    pub fn limits(&self, pair: &Pair) -> Vec<Entered> {
        let mut own = self.entered(pair);
        own.retain(|own| {
            own.is_new && is_test(own.operation.alu) && !is_comparison(own.operation.alu)
        });
        own
    }

    /// Each new comparison is stuck at false and at true, and each first new operation at 0.
    pub fn parts(self, pair: &Pair) -> Vec<Self> {
        let mut new = self.entered(pair);
        new.retain(|own| own.has_run && own.is_new);
        let nodes: HashSet<_> = new.iter().map(|own| (own.stage, own.node)).collect();
        let stages = &pair.sides[self.position].staged.stages;
        let mut parts = Vec::new();
        let fed = Self { part: Some((Alu::Eq, Fault::Zero)), ..self };
        parts.extend((!fed.entered(pair).is_empty()).then_some(fed.part));
        for &Entered { stage, node, operation, .. } in &new {
            let mut operands = stages[stage].flow.operands[node].iter();
            let is_first = operands.all(|&operand| !nodes.contains(&(stage, operand)));
            let faults = match operation.alu {
                alu if is_comparison(alu) => &[Fault::Zero, Fault::One][..],
                _ if is_first && Fault::Zero.applies_to(operation, &[operation]) => &[Fault::Zero],
                _ => &[],
            };
            for part in faults.iter().map(|&fault| Some((operation.alu, fault))) {
                parts.extend((!parts.contains(&part)).then_some(part));
            }
        }
        let mut parts = Vec::from_iter(parts.into_iter().map(|part| Self { part, ..self }));
        parts.sort_by_cached_key(|part| part.may_be_idle(pair));
        parts.truncate(MAX_PARTS);
        parts
    }
}
