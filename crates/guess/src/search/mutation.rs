//! The faults that are planted for one changed line.
//!
//! A line may matter although the part of it that changed does not, as a new factor does not in a
//! product that is always 0. So each operation that only one build has also gets a fault of its own,
//! and so do a loop's later turns, a comparison's ties and the entries of a local array.

use std::collections::{BTreeSet, HashSet};

use shader_bench_inspect::rehearsal::{Fault, Planted, When, is_comparison, is_test};
use shader_bench_spirv::alu::{Alu, Operation};
use shader_bench_spirv::graph::{Class, Kind, NodeId};

use super::pair::{Pair, Side};
use super::{approach, barriers, ranges, tables, turns};

/// A line has no more mutations of its parts.
const MAX_PARTS: usize = 6;

#[derive(Clone, Copy)]
pub(super) struct Mutation<'a> {
    /// 0 for a line of the baseline, and 1 for one of the candidate.
    pub position: usize,
    pub file: &'a str,
    pub line: u32,
    /// None for the whole line.
    pub part: Option<Part>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Part {
    /// The operations of one kind that the other build lacks, with one fault.
    New(Alu, Fault),
    /// What follows from the counter of an outer loop, once that has moved.
    LaterTurns,
    /// The ties of the comparisons that the other build decides otherwise. They may be on any line,
    /// such as that of a function which this one calls.
    Ties,
    /// The first operations on unchanged lines that get other operands, as when a swizzle changes.
    Moves,
    /// The changed entries of the local array that the line reads, wherever they are loaded.
    Entries,
    /// The line's own absolute values, or else its minima and maxima: where they hand their first
    /// operand on, or where they do not.
    Limits { is_abs: bool, passes: bool },
    /// It has no faults. The candidate is the test, on a problem that could show a race.
    Barrier,
}

/// An operation of a line, in a block that was entered.
pub(super) struct Entered {
    pub stage: usize,
    pub node: NodeId,
    operation: Operation,
    /// It does not where nothing uses its result.
    pub has_run: bool,
    /// Whether the other build lacks it.
    pub is_new: bool,
}

impl Part {
    /// Whether an operation of the first side's stage belongs to it.
    fn has(self, [side, other]: [&Side; 2], stage: usize, node: NodeId) -> bool {
        let own = &side.staged.stages[stage];
        let flow = &own.flow;
        match self {
            Self::New(alu, _) => other.lacks(own, node) && flow.alu(node) == Some(alu),
            Self::LaterTurns => turns::after_the_first(flow, node).is_some(),
            Self::Ties => other.staged.stages.get(stage).is_some_and(|other| {
                own.fingerprints.breaks_ties_unlike(&other.fingerprints, flow.graph(), node)
            }),
            Self::Moves => {
                other.parts_at(own, node)
                    && !side.changed[stage].contains(&flow.graph().node(node).site)
            }
            Self::Limits { is_abs, .. } => {
                let is_limit = |alu| match is_abs {
                    true => alu == Alu::FAbs,
                    false => is_test(alu) && !is_comparison(alu),
                };
                flow.alu(node).is_some_and(is_limit)
                    && other.lacks(own, node)
                    && !ranges::is_needless(flow.graph(), node)
            }
            Self::Entries | Self::Barrier => false,
        }
    }
}

impl Mutation<'_> {
    fn is_of_one_kind(&self) -> bool {
        matches!(self.part, Some(Part::New(..) | Part::Limits { .. }))
    }

    /// The stage and the node of all that the fault may be planted in, in blocks that were entered.
    pub fn places(&self, pair: &Pair) -> Vec<(usize, NodeId)> {
        match self.part {
            Some(Part::Entries) => {
                self.loads(pair).into_iter().map(|load| (load.stage, load.node)).collect()
            }
            Some(Part::Barrier) => {
                let Some((stage, barrier)) = self.barrier(pair) else { return Vec::new() };
                let side = &pair.sides[self.position];
                let mut tests = BTreeSet::from([barrier]);
                for condition in barriers::obstacles(side, (stage, barrier)) {
                    approach::tests_of(&side.staged.stages[stage].flow, condition, 3, &mut tests);
                }
                tests.into_iter().map(|test| (stage, test)).collect()
            }
            _ => self.entered(pair).into_iter().map(|own| (own.stage, own.node)).collect(),
        }
    }

    pub fn barrier(&self, pair: &Pair) -> Option<(usize, NodeId)> {
        barriers::on(&pair.sides[self.position], (self.file, self.line))
    }

    /// Those that may read the entries, if the mutation is of such.
    pub fn loads(&self, pair: &Pair) -> Vec<tables::Load> {
        if self.part != Some(Part::Entries) {
            return Vec::new();
        }
        let mut changed = tables::changed(pair, self.position);
        changed.retain(|table| (&*table.file, table.line) == (self.file, self.line));
        changed.iter().flat_map(|table| table.loads(&pair.sides[self.position])).collect()
    }

    pub fn entered(&self, pair: &Pair) -> Vec<Entered> {
        let (side, other) = (&pair.sides[self.position], &pair.sides[1 - self.position]);
        let is_anywhere = matches!(self.part, Some(Part::Ties | Part::Moves));
        let mut all = Vec::new();
        for (stage, (own, run)) in side.staged.stages.iter().zip(&side.rehearsal.runs).enumerate() {
            let graph = own.flow.graph();
            let is_on_line = |id: NodeId| {
                own.flow.code.sources().line(graph.node(id).site) == Some((self.file, self.line))
            };
            // A statement may begin on one line, with its comparison, and have the operands on the next.
            let is_fed = |id: NodeId, alu: Alu| {
                self.is_of_one_kind()
                    && is_comparison(alu)
                    && own.flow.operands[id].iter().any(|&operand| is_on_line(operand))
            };
            for (id, node) in graph.nodes.iter() {
                if let Kind::Compute(operation) = node.kind
                    && (is_anywhere || is_on_line(id) || is_fed(id, operation.alu))
                {
                    let has_run = run.seen[id].range().is_some();
                    let is_new = other.lacks(own, id);
                    let is_meant = self.part.is_none_or(|part| part.has([side, other], stage, id));
                    if is_meant && (has_run || run.visits[node.block] > 0) {
                        all.push(Entered { stage, node: id, operation, has_run, is_new });
                    }
                }
            }
        }
        all
    }

    /// Whether it is of operations that get other values, and a problem cannot show that: none of them
    /// is entered, or one of the assignments that a variable may bring them is never made.
    pub fn is_out_of_reach(&self, pair: &Pair) -> bool {
        if self.part != Some(Part::Moves) {
            return false;
        }
        let sides = [self.position, 1 - self.position].map(|position| &pair.sides[position]);
        let stages = sides[0].staged.stages.iter().zip(&sides[0].rehearsal.runs);
        stages.enumerate().any(|(stage, (own, run))| {
            let (flow, graph) = (&own.flow, own.flow.graph());
            let is_moved = |&id: &NodeId| {
                flow.alu(id).is_some()
                    && !flow.users[id].is_empty()
                    && Part::Moves.has(sides, stage, id)
            };
            let moved = Vec::from_iter(graph.nodes.iter().map(|(id, _)| id).filter(is_moved));
            let is_missed = |&id: &NodeId| run.visits[graph.node(id).block] == 0;
            let entered = moved.iter().filter(|id| !is_missed(id));
            let operands = Vec::from_iter(entered.flat_map(|&id| &flow.operands[id]).copied());
            let is_never_made = |id: &NodeId| is_missed(id) && !sides[1].lacks(own, *id);
            !moved.is_empty() && moved.iter().all(is_missed)
                || flow.assignments(operands).iter().any(is_never_made)
        })
    }

    /// The entered operations that the other build lacks, or else all of them.
    pub fn changed(&self, pair: &Pair) -> Vec<Entered> {
        let (new, shared): (Vec<_>, _) = self.entered(pair).into_iter().partition(|own| own.is_new);
        if new.is_empty() { shared } else { new }
    }

    /// The faults that the operations can have, of those that ran.
    pub fn faults(&self, pair: &Pair) -> Vec<Planted> {
        let side = &pair.sides[self.position];
        let mut ran = self.entered(pair);
        ran.retain(|own| own.has_run);
        let kinds = Vec::from_iter(HashSet::<_>::from_iter(ran.iter().map(|own| own.operation)));
        let place = |stage: usize, node: NodeId| {
            let is_of_vertices = side.staged.stages[stage].flow.code.is_of_vertices();
            (side.rehearsal.runs[stage].step, is_of_vertices, node)
        };
        let faulty = |own: &Entered| {
            let flow = &side.staged.stages[own.stage].flow;
            let [a, b, _] = flow.graph().node(own.node).operands;
            let when = match self.part {
                Some(Part::LaterTurns | Part::Moves) => turns::after_the_first(flow, own.node),
                Some(Part::Ties) => Some(When::Tied(a, b)),
                Some(Part::Limits { passes: true, .. }) => Some(When::Tied(own.node, a)),
                Some(Part::Limits { passes: false, .. }) => Some(When::Apart(own.node, a)),
                _ => None,
            };
            (place(own.stage, own.node), when.unwrap_or(When::Always))
        };
        let planted = |fault: Fault| {
            let applies =
                |own: &&Entered| self.is_of_one_kind() || fault.applies_to(own.operation, &kinds);
            Planted { nodes: ran.iter().filter(applies).map(faulty).collect(), fault }
        };
        let mut all = match self.part {
            Some(Part::New(_, fault)) => vec![planted(fault)],
            Some(Part::Ties) => vec![planted(Fault::Opposite)],
            Some(Part::Moves) => vec![planted(Fault::Zero), planted(Fault::Opposite)],
            Some(Part::Limits { .. }) => vec![planted(Fault::Small), planted(Fault::Zero)],
            Some(Part::Barrier) => Vec::new(),
            Some(Part::Entries) => {
                let loads = self.loads(pair).into_iter();
                let nodes = loads.map(|own| (place(own.stage, own.node), When::At(own.addresses)));
                vec![Planted { nodes: nodes.collect(), fault: Fault::Small }]
            }
            None | Some(Part::LaterTurns) => Fault::OF_A_LINE.map(planted).into(),
        };
        all.retain(|planted| !planted.nodes.is_empty());
        all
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
            Some(Part::New(Alu::Mul, _)) => false,
            Some(Part::New(Alu::Eq, Fault::Zero)) => {
                !self.entered(pair).iter().any(compares_variables)
            }
            Some(Part::New(alu, _)) if is_comparison(alu) => true,
            Some(Part::New(..)) => trial.is_usable && trial.blemishes.is_subset(&trial.at_edges),
            _ => false,
        }
    }

    /// Whether the other build computes all that the line does, and does the same with it. The line
    /// has then only moved, or is spelt otherwise.
    pub fn is_rewording(&self, pair: &Pair) -> bool {
        let (side, other) = (&pair.sides[self.position], &pair.sides[1 - self.position]);
        let mut are_shared = Vec::new();
        for stage in &side.staged.stages {
            let (flow, graph) = (&stage.flow, stage.flow.graph());
            // A fingerprint knows nothing of branches, of what goes round a loop, or of the order of accesses.
            let is_followed = |&id: &NodeId| match graph.node(id).kind {
                Kind::Phi => false,
                Kind::Load(cell) => graph.spaces[cell.space].class == Class::Constant,
                _ => true,
            };
            let is_shared = |id: &NodeId| is_followed(id) && !other.lacks(stage, *id);
            for (id, node) in graph.nodes.iter() {
                if flow.code.sources().line(node.site) == Some((self.file, self.line)) {
                    let users = &flow.users[id];
                    let is_used_alike = !users.is_empty() && users.iter().all(is_shared);
                    are_shared.push(is_shared(&id) && is_used_alike);
                }
            }
        }
        !are_shared.is_empty() && are_shared.iter().all(|&is_shared| is_shared)
    }

    /// Each new comparison is stuck at false and at true, and each first new operation at 0.
    pub fn parts(self, pair: &Pair) -> Vec<Self> {
        let mut new = self.entered(pair);
        new.retain(|own| own.has_run && own.is_new);
        let nodes: HashSet<_> = new.iter().map(|own| (own.stage, own.node)).collect();
        let stages = &pair.sides[self.position].staged.stages;
        let mut parts = Vec::new();
        let fed = Self { part: Some(Part::New(Alu::Eq, Fault::Zero)), ..self };
        parts.extend((!fed.entered(pair).is_empty()).then_some(fed.part));
        let is_late =
            |own: &Entered| turns::after_the_first(&stages[own.stage].flow, own.node).is_some();
        parts.extend(new.iter().any(is_late).then_some(Some(Part::LaterTurns)));
        for &Entered { stage, node, operation, .. } in &new {
            let mut operands = stages[stage].flow.operands[node].iter();
            let is_first = operands.all(|&operand| !nodes.contains(&(stage, operand)));
            let faults = match operation.alu {
                alu if is_comparison(alu) => &[Fault::Zero, Fault::One][..],
                // The quotient of a remainder only stands for its cost.
                Alu::UDiv | Alu::SDiv if stages[stage].flow.users[node].is_empty() => &[],
                _ if is_first && Fault::Zero.applies_to(operation, &[operation]) => &[Fault::Zero],
                _ => &[],
            };
            for part in faults.iter().map(|&fault| Some(Part::New(operation.alu, fault))) {
                parts.extend((!parts.contains(&part)).then_some(part));
            }
        }
        let mut parts = Vec::from_iter(parts.into_iter().map(|part| Self { part, ..self }));
        parts.sort_by_cached_key(|part| part.may_be_idle(pair));
        parts.truncate(MAX_PARTS);
        parts
    }
}
