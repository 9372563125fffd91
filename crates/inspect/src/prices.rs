//! What running a node once adds to the counts, as far as that does not depend on addresses.

use shader_bench_record::Count;
use shader_bench_spirv::alu::{Alu, Operation};
use shader_bench_spirv::graph::{
    Across, Class, Graph, Kind, Node, NodeId, PerNode, SpaceId, Span, Style, ZERO,
};

use crate::cost::{Demand, Tally};
use crate::schedule::Schedule;
use crate::slice::{Need, Slicer};
use crate::wait::{Wait, latency};

const COMPARISONS: [Alu; 4] = [Alu::ULess, Alu::SLess, Alu::FLess, Alu::FLessEq];
/// A local array up to this size stays in registers. An index that is not constant is then held
/// against each of its places in turn.
const MOST_PICKED_BYTES: u64 = 64;
const INSTRUCTIONS_OF_A_PICK: f64 = 3.0;
/// Picking a vector's component does not count as a spill.
const VECTOR_BYTES: u64 = 16;

/// An operation's instructions, and how many of them are slow ones.
fn instructions(Operation { alu, bits, to }: Operation, [_, b, shared]: [NodeId; 3]) -> (f64, f64) {
    use Alu::*;
    let (plain, slow) = match alu {
        Offset | Nearest | Approximately | Guessed | Keep | FNeg | FAbs | UResize => (0.0, 0.0),
        Xor if bits == 1 && b != ZERO => (0.0, 0.0),
        UDiv if shared == ZERO => (3.0, 0.0),
        SDiv if shared == ZERO => (4.0, 0.0),
        UDiv => (8.0, 0.0),
        SDiv => (13.0, 0.0),
        Reciprocal => (8.0, 3.0),
        UMulHigh | SMulHigh => (2.0, 0.0),
        BitCount | BitReverse | HighestBit | FloatToU | FloatToS => (1.0, 1.0),
        Floor | Ceil | Trunc | Round => (1.0, 1.0),
        FReciprocal | Sqrt | InverseSqrt | Exp2 | Log2 => (1.0, 1.0),
        LowestBit => (2.0, 2.0),
        Sin | Cos => (2.0, 1.0),
        Tanh => (8.0, 2.0),
        Asin | Atan2 => (16.0, 1.0),
        _ => (1.0, 0.0),
    };
    let is_float =
        matches!(alu, FAdd | FMul | FDiv | FReciprocal | FMin | FMax | Sqrt | InverseSqrt);
    let width = match bits.max(to) {
        64 if is_float || matches!(alu, Mul | UDiv | SDiv | Reciprocal) => 4.0,
        64 => 2.0,
        _ => 1.0,
    };
    (plain * width, slow * width)
}

/// Whether an operation goes to the units for logic, which are half as many as those that add.
fn is_logic(alu: Alu) -> bool {
    use Alu::*;
    let is_bitwise = matches!(alu, And | Or | Xor | Shl | Shr | Sar);
    let is_choice = matches!(alu, Select | UMin | UMax | SMin | SMax | FMin | FMax);
    let is_test = matches!(alu, Eq | FEq | FLessOrGreater) || COMPARISONS.contains(&alu);
    is_bitwise || is_choice || is_test || matches!(alu, UToFloat | SToFloat)
}

/// Whether a GPU does both in one instruction.
fn absorbs(user: Alu, operand: Alu) -> bool {
    use Alu::*;
    matches!(
        (user, operand),
        (FAdd, FMul | FDiv) | (Add | Sub, Mul | Shl | Add | Sub) | (And | Or | Xor, And | Or | Xor)
    )
}

/// Whether `user` selects the lesser or the greater of the two values that `test` compares.
fn is_extreme(graph: &Graph, user: NodeId, test: NodeId) -> bool {
    let compared =
        COMPARISONS.into_iter().find_map(|comparison| graph.as_result_of(comparison, test));
    graph.as_result_of(Alu::Select, user).zip(compared).is_some_and(
        |([condition, yes, no], [a, b, _])| {
            condition == test && ([yes, no] == [a, b] || [yes, no] == [b, a])
        },
    )
}

pub(crate) struct Prices<'a> {
    graph: &'a Graph,
    schedule: &'a Schedule,
    is_absorbed: PerNode<bool>,
    /// For each space, whether it holds nothing but constants, which a compiler makes a table of.
    is_table: Vec<bool>,
}

impl<'a> Prices<'a> {
    pub fn new(slicer: &Slicer<'a>, schedule: &'a Schedule) -> Self {
        let graph = slicer.graph;
        let kept = &schedule.kept;
        let mut users = graph.nodes.map(|_| 0);
        for value in kept.values() {
            let node = graph.node(value);
            let inputs = slicer.inputs_of(value);
            let operands =
                Need::Work.operands(&node).iter().chain(inputs.iter().map(|input| &input.1));
            operands.for_each(|&operand| users[operand] += 1);
        }
        let alu = |value| match graph.node(value).kind {
            Kind::Compute(operation) => Some(operation.alu),
            _ => None,
        };
        let mut is_absorbed = graph.nodes.map(|_| false);
        let mut has_absorbed = graph.nodes.map(|_| false);
        for (value, user) in kept.values().filter_map(|value| Some((value, alu(value)?))) {
            let plain = |operand: NodeId| {
                graph.as_result_of(Alu::FNeg, operand).map_or(operand, |operands| operands[0])
            };
            let fits = |&operand: &NodeId| {
                let is_beside = schedule.blocks[operand] == schedule.blocks[value];
                let is_free = users[operand] == 1 && !has_absorbed[operand];
                let is_fused = is_beside && alu(operand).is_some_and(|inner| absorbs(user, inner));
                is_free && (is_fused || is_extreme(graph, value, operand))
            };
            if let Some(operand) = graph.node(value).operands.map(plain).into_iter().find(fits) {
                (is_absorbed[operand], has_absorbed[value]) = (true, true);
            }
        }
        let is_constant = |&store: &NodeId| {
            let [base, value, _] = graph.node(store).operands;
            base == ZERO && graph.as_constant(value).is_some()
        };
        let is_table = slicer.writes.iter().map(|writes| writes.iter().all(is_constant)).collect();
        Self { graph, schedule, is_absorbed, is_table }
    }

    /// Whether a local array is too large for registers.
    pub fn is_in_memory(&self, space: SpaceId) -> bool {
        self.graph.spaces[space].bytes > MOST_PICKED_BYTES && !self.is_table[space]
    }

    pub fn instruction(&self, operand: NodeId) -> Demand {
        let is_unguarded = matches!(self.graph.style, Style::Compiled | Style::CompiledCompactly);
        match self.schedule.is_uniform[operand] && is_unguarded {
            true => Demand::UniformInstructions,
            false => Demand::Instructions,
        }
    }

    /// Adds a node's share, and gives its latency. `is_first` is false for a scalar that is moved
    /// together with an earlier one.
    pub fn charge(&self, value: NodeId, is_first: bool, tally: &mut Tally) -> Wait {
        let node = self.graph.node(value);
        let (issued, latency) = match node.kind {
            Kind::Compute(operation) => return Wait::of(self.arithmetic(value, operation, tally)),
            Kind::Load(_) | Kind::Store(_) | Kind::Atomic(..) => {
                return self.access(node, is_first, tally);
            }
            Kind::Barrier { waits, .. } => {
                tally[Count::Barriers] += 1.0;
                tally[Demand::Barriers] += f64::from(waits);
                (1.0, 0.0)
            }
            Kind::Across(across) => {
                let steps = match across {
                    // One instruction does it for integers.
                    Across::Fold(Operation { alu, .. }, Span::Cluster(_))
                        if !matches!(alu, Alu::FAdd | Alu::FMul | Alu::FMin | Alu::FMax) =>
                    {
                        2.0
                    }
                    Across::Fold(_, Span::Cluster(_)) => 5.0,
                    Across::Fold(..) => 10.0,
                    _ => 1.0,
                };
                tally[Demand::Wavefronts] += steps;
                (2.0 * steps - 1.0, latency::NEAR * steps)
            }
            Kind::Texture { is_store, .. } => {
                tally[Count::TextureAccesses] += 1.0;
                tally[Demand::Wavefronts] += 8.0;
                (1.0, if is_store { 0.0 } else { latency::FAR })
            }
            _ => (0.0, 0.0),
        };
        tally[Demand::Instructions] += issued;
        Wait::of(latency)
    }

    fn arithmetic(&self, value: NodeId, operation: Operation, tally: &mut Tally) -> f64 {
        let operands = self.graph.node(value).operands;
        let (plain, slow) = instructions(operation, operands);
        // A division stands for its reciprocal and remainder, and a minimum for its comparison.
        let is_part =
            matches!(operation.alu, Alu::Reciprocal | Alu::FReciprocal | Alu::URem | Alu::SRem);
        let is_part = is_part || (self.is_absorbed[value] && COMPARISONS.contains(&operation.alu));
        if plain > 0.0 && !is_part {
            use Alu::*;
            let is_division = matches!(operation.alu, UDiv | SDiv | FDiv) && operands[2] != ZERO;
            let is_special = matches!(
                operation.alu,
                Sqrt | InverseSqrt | Exp2 | Log2 | Sin | Cos | Tanh | Asin | Atan2
            );
            tally[Count::Arithmetic] += 1.0;
            tally[Count::SlowArithmetic] += f64::from(is_division || is_special);
        }
        if self.is_absorbed[value] {
            return 0.0;
        }
        let demand = self.instruction(value);
        tally[demand] += plain;
        if demand == Demand::Instructions && is_logic(operation.alu) {
            tally[Demand::LogicInstructions] += plain;
        }
        tally[Demand::SlowInstructions] += slow;
        latency::ARITHMETIC * plain + latency::NEAR * slow
    }

    fn access(&self, node: Node, is_first: bool, tally: &mut Tally) -> Wait {
        let (Kind::Load(cell) | Kind::Store(cell) | Kind::Atomic(cell, _)) = node.kind else {
            return Wait::default();
        };
        let space = &self.graph.spaces[cell.space];
        let first = f64::from(is_first);
        let is_store = matches!(node.kind, Kind::Store(_));
        match (space.class, node.kind) {
            (Class::Constant, _) if node.operands[0] == ZERO => return Wait::default(),
            (Class::Private, _) if self.is_table[cell.space] && is_store => return Wait::default(),
            (Class::Private, _) if self.is_table[cell.space] => tally[Demand::Wavefronts] += first,
            (Class::Private, _) if !self.is_in_memory(cell.space) => {
                let scalars = f64::from(node.operands[0] != ZERO) * space.bytes as f64 / 4.0;
                tally[Count::Spills] += f64::from(space.bytes > VECTOR_BYTES);
                tally[Demand::Instructions] += INSTRUCTIONS_OF_A_PICK * scalars;
                return Wait::of(latency::ARITHMETIC * scalars);
            }
            (Class::Private, _) => tally[Count::Spills] += 1.0,
            (Class::Workgroup, _) => tally[Count::WorkgroupAccesses] += first,
            (Class::Storage, Kind::Load(_)) => tally[Count::BytesLoaded] += f64::from(cell.bytes),
            (Class::Storage, Kind::Store(_)) => tally[Count::BytesStored] += f64::from(cell.bytes),
            _ => {}
        }
        tally[Count::Atomics] += f64::from(matches!(node.kind, Kind::Atomic(..)));
        tally[Demand::Instructions] += first;
        match space.class {
            _ if is_store => Wait::default(),
            Class::Storage if matches!(node.kind, Kind::Atomic(..)) => Wait::of(latency::FAR),
            Class::Storage => Wait { cycles: latency::NEAR, loads: 1.0 },
            _ => Wait::of(latency::NEAR),
        }
    }
}
