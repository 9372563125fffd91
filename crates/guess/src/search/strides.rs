//! Gives each stride a value that clears all that is added to its multiples, so that no two
//! elements share an address.
//!
//! The method is interval arithmetic over each address. What no stride has a part in has the range
//! that it was seen to have.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use shader_bench_spirv::alu::Alu;
use shader_bench_spirv::graph::{Cell, Class, Kind, NodeId};

use super::evaluation::Evaluation;
use crate::items::Source;

/// Of the accesses to one buffer, so many at each end of the code stand for all.
const ACCESSES: usize = 6;
/// A value that no division on the way rounds.
const LARGE: f64 = 65_536.0;
const FUEL: u32 = 4096;

type Range = [f64; 2];

/// The addresses of one stage that some strides have a part in.
pub(super) struct Addresses<'a> {
    evaluation: Evaluation<'a>,
    /// For each stride, the nodes that are computed from it.
    moved: BTreeMap<Source, BTreeSet<NodeId>>,
    /// For each buffer, the addresses of its accesses.
    buffers: Vec<Vec<(NodeId, Cell)>>,
}

struct Arithmetic<'a> {
    addresses: &'a Addresses<'a>,
    strides: &'a BTreeMap<Source, f64>,
    /// The stride that is taken once, in place of as many times as the code takes it.
    single: Option<Source>,
    known: HashMap<NodeId, Range>,
    fuel: u32,
}

fn hull(ranges: impl IntoIterator<Item = Range>) -> Range {
    let both = |a: Range, b: Range| [a[0].min(b[0]), a[1].max(b[1])];
    ranges.into_iter().reduce(both).unwrap_or_default()
}

fn product(a: Range, b: Range) -> Range {
    hull(a.into_iter().flat_map(|a| b.map(|b| [a * b; 2])))
}

fn sum(a: Range, b: Range) -> Range {
    [a[0] + b[0], a[1] + b[1]]
}

impl Arithmetic<'_> {
    fn seen(&self, node: NodeId) -> Range {
        let Evaluation { flow, run, .. } = self.addresses.evaluation;
        let constant = flow.graph().as_constant(node).map(|bits| [f64::from(bits as i32); 2]);
        constant.or(run.seen[node].range()).unwrap_or_default()
    }

    fn is_single(&self, node: NodeId) -> bool {
        self.single.is_some_and(|stride| self.addresses.moved[&stride].contains(&node))
    }

    fn range(&mut self, node: NodeId) -> Range {
        if let Some(&known) = self.known.get(&node) {
            return known;
        }
        let is_moved = self.addresses.moved.values().any(|moved| moved.contains(&node));
        if !is_moved || self.fuel == 0 {
            return self.seen(node);
        }
        self.fuel -= 1;
        let evaluation = self.addresses.evaluation;
        let stride = evaluation.flow.sources[node].and_then(|source| self.strides.get(&source));
        let range = match (stride, evaluation.flow.graph().node(node).kind) {
            (Some(&value), _) => [value; 2],
            (_, Kind::Compute(operation)) => self.of_operation(node, operation.alu),
            (_, Kind::Phi) => self.of_phi(node),
            _ => self.seen(node),
        };
        self.known.insert(node, range);
        range
    }

    fn of_operation(&mut self, node: NodeId, alu: Alu) -> Range {
        let flow = self.addresses.evaluation.flow;
        let [a, b, c] = flow.graph().node(node).operands;
        let is_stride = |own: NodeId, other: NodeId| {
            alu == Alu::Mul && flow.is_fixed[own] && !flow.is_fixed[other] && self.is_single(own)
        };
        if let Some((stride, _)) =
            [(a, b), (b, a)].into_iter().find(|&(own, other)| is_stride(own, other))
        {
            return self.range(stride);
        }
        let power = |range: Range| range.map(|bits| f64::from(1_u32 << (bits as u32).min(31)));
        let inverse = |range: Range| range.map(|divisor| divisor.max(1.0).recip());
        match alu {
            Alu::Add | Alu::Or => sum(self.range(a), self.range(b)),
            Alu::Sub => sum(self.range(a), product(self.range(b), [-1.0; 2])),
            Alu::Mul => product(self.range(a), self.range(b)),
            Alu::Shl => product(self.range(a), power(self.range(b))),
            Alu::Shr | Alu::Sar => product(self.range(a), inverse(power(self.range(b)))),
            Alu::UDiv | Alu::SDiv => product(self.range(a), inverse(self.range(b))),
            Alu::Offset => sum(self.range(a), product(self.range(b), self.range(c))),
            Alu::UResize | Alu::SResize => self.range(a),
            Alu::Select => match self.addresses.evaluation.bits(a) {
                Some(holds) => self.range(if holds == 0 { c } else { b }),
                None => hull([self.range(b), self.range(c)]),
            },
            _ => self.seen(node),
        }
    }

    fn of_phi(&mut self, phi: NodeId) -> Range {
        let evaluation = self.addresses.evaluation;
        let flow = evaluation.flow;
        if let Some(chosen) = evaluation.choice(phi).filter(|_| flow.is_fixed[phi]) {
            return self.range(chosen);
        }
        let visits = |node: NodeId| evaluation.run.visits[flow.graph().node(node).block];
        let inputs = flow.operands[phi].iter().copied().filter(|&input| visits(input) > 0);
        let (starts, nexts): (Vec<_>, Vec<_>) = inputs.partition(|&input| input < phi);
        let start = hull(starts.into_iter().map(|input| self.range(input)));
        // With the variable at 0, its next value is what a turn adds.
        let outer = std::mem::replace(&mut self.known, HashMap::from([(phi, [0.0; 2])]));
        let step = hull(nexts.iter().map(|&next| self.range(next)));
        self.known = outer;
        let header = &flow.graph().blocks[flow.graph().node(phi).block];
        let turns = visits(phi).div_ceil(evaluation.run.visits[header.dominator].max(1));
        let turns = if self.single.is_some() { 1 } else { turns.saturating_sub(2) };
        sum(start, product(step, [0.0, turns as f64]))
    }
}

impl<'a> Addresses<'a> {
    pub fn new(evaluation: Evaluation<'a>, strides: &[Source]) -> Self {
        let Evaluation { flow, run, .. } = evaluation;
        let graph = flow.graph();
        let readers = flow.readers().into_iter().filter(|(source, _)| strides.contains(source));
        let moved = readers.map(|(source, readers)| (source, flow.downstream(readers))).collect();
        let mut buffers = vec![Vec::new(); graph.spaces.len()];
        for (_, node) in graph.nodes.iter().filter(|(_, node)| run.visits[node.block] > 0) {
            if let Kind::Load(cell) | Kind::Store(cell) | Kind::Atomic(cell, _) = node.kind
                && graph.spaces[cell.space].class == Class::Storage
            {
                buffers[cell.space].push((node.operands[0], cell));
            }
        }
        for accesses in buffers.iter_mut().filter(|accesses| accesses.len() > 2 * ACCESSES) {
            accesses.drain(ACCESSES..accesses.len() - ACCESSES);
        }
        Self { evaluation, moved, buffers }
    }

    fn ranges(
        &self,
        accesses: &[(NodeId, Cell)],
        strides: &BTreeMap<Source, f64>,
        single: Option<Source>,
    ) -> Vec<Range> {
        let mut arithmetic =
            Arithmetic { addresses: self, strides, single, known: HashMap::new(), fuel: FUEL };
        let of_access = |&(address, cell): &(NodeId, Cell)| {
            let offset = cell.offset as i64 as f64;
            sum(arithmetic.range(address), [offset, offset + f64::from(cell.bytes)])
        };
        accesses.iter().map(of_access).collect()
    }

    /// The least value of `stride` that clears the rest of each address. `strides` has 0 for it and
    /// for those that have no value yet. None if no address moves with it then.
    pub fn least(&self, stride: Source, strides: &BTreeMap<Source, f64>) -> Option<f64> {
        let moved = self.moved.get(&stride)?;
        let mut large = strides.clone();
        large.insert(stride, LARGE);
        let of_buffer = |accesses: &Vec<(NodeId, Cell)>| {
            let mut own = accesses.clone();
            own.retain(|(address, _)| moved.contains(address));
            let [low, high] = hull(self.ranges(&own, strides, None));
            let [near, far] =
                [strides, &large].map(|values| self.ranges(&own, values, Some(stride)));
            let paces = near.iter().zip(far).map(|(near, far)| (far[1] - near[1]) / LARGE);
            let pace = paces.filter(|&pace| pace > 0.0).reduce(f64::min)?;
            Some(((high - low) / pace).ceil())
        };
        self.buffers.iter().filter_map(of_buffer).reduce(f64::max)
    }
}
