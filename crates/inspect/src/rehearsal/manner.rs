//! What a rehearsal looks at, and what it does otherwise than the code says.

use std::collections::{BTreeMap, BTreeSet};

use shader_bench_spirv::alu::{Alu, Operation, float, float_bits, ones};
use shader_bench_spirv::graph::{Kind, NodeId, PerNode};

use super::operations::{gives_floats, gives_integers, is_comparison, rounds};
use crate::lanes::Lanes;
use crate::section::Step;

/// All but the first two give nothing but the outputs.
#[derive(Clone, Debug, PartialEq)]
pub enum Manner {
    Observed,
    /// Also runs some workgroups past the end of each dispatch, to find how many it needs.
    Measured,
    /// The workgroups run in the opposite order.
    Backwards,
    /// Each rounded result is a few steps off, up or down as this seed has it. A texel outside its
    /// texture is not 0.
    Jittered(u64),
    Planted(Planted),
}

/// One fault, in each of some operations.
#[derive(Clone, Debug, PartialEq)]
pub struct Planted {
    /// Each with its step, and whether it is in the vertex shader.
    pub nodes: BTreeMap<(usize, bool, NodeId), When>,
    pub fault: Fault,
}

/// The invocations and turns in which a node is faulty.
#[derive(Clone, Debug, PartialEq)]
pub enum When {
    Always,
    /// Where these two have different values, as a loop's counter and its start do after the first turn.
    Apart(NodeId, NodeId),
    /// Where they have the same, as the operands of a comparison do in a tie.
    Tied(NodeId, NodeId),
    /// Where a load is from one of these addresses.
    At(BTreeSet<u64>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// An integer or an index is one more, and a float an eighth more.
    Small,
    /// Each comparison gives the opposite.
    Opposite,
    /// For a value that cancels unless it overflows, as the maximum in a softmax does.
    Large,
    /// A comparison never holds.
    Zero,
    /// A comparison always holds.
    One,
}

impl Fault {
    /// Those that are planted in a whole line.
    pub const OF_A_LINE: [Self; 4] = [Self::Small, Self::Opposite, Self::Large, Self::Zero];

    /// `line` has all operations of the line that this one is on. Where that computes floats, its
    /// integers are left alone: they are mostly addresses, which other lines may share.
    pub fn applies_to(self, operation: Operation, line: &[Operation]) -> bool {
        let alu = operation.alu;
        match self {
            Self::Opposite => is_comparison(alu),
            _ if line.iter().any(|other| gives_floats(other.alu)) => gives_floats(alu),
            _ => alu == Alu::Offset || (gives_integers(alu) && operation.bits > 1),
        }
    }

    /// `stride` is the third operand, by which an address moves from one element to the next.
    fn in_result(self, operation: Operation, stride: u64, result: u64) -> u64 {
        let bits = operation.to;
        let unit = if operation.alu == Alu::Offset { stride } else { 1 };
        match (self, gives_floats(operation.alu)) {
            (Self::Opposite, _) => result ^ 1,
            (Self::Zero, _) => 0,
            (Self::One, _) => 1,
            (Self::Small, true) => float_bits(float(result, bits) * 1.125 + 0.0625, bits),
            (Self::Large, true) => float_bits(float(result, bits) * 4.0 + 300.0, bits),
            (Self::Small, false) => result.wrapping_add(unit) & ones(bits),
            (Self::Large, false) => result.wrapping_add(unit.wrapping_mul(1001)) & ones(bits),
        }
    }

    /// Spoils what a step has computed or loaded. `register_of` has each node's register.
    pub(super) fn apply(
        self,
        (kind, step): (Kind, &Step),
        (when, register_of): (&When, &PerNode<usize>),
        registers: &mut [Lanes],
    ) {
        let stride = registers[step.operands[2]][0];
        registers[step.result] = std::array::from_fn(|lane| {
            let value = |register: usize| registers[register][lane];
            let result = value(step.result);
            match (kind, when) {
                (_, &When::Apart(a, b)) if value(register_of[a]) == value(register_of[b]) => result,
                (_, &When::Tied(a, b)) if value(register_of[a]) != value(register_of[b]) => result,
                (Kind::Compute(operation), _) => self.in_result(operation, stride, result),
                (Kind::Load(cell), When::At(addresses))
                    if addresses.contains(&value(step.operands[0]).wrapping_add(cell.offset)) =>
                {
                    // Its type is not known. This changes an integer, and a float of any width.
                    result ^ (0x3e << (8 * (cell.bytes - 1)) | 1)
                }
                _ => result,
            }
        });
    }
}

/// Moves the results of an operation that rounds. Equal results stay equal, as they would on a GPU.
pub(super) fn jitter(operation: Operation, seed: u64, results: &mut Lanes) {
    let bits = operation.bits;
    let error = if bits == 16 { 1.0 / 1024.0 } else { 1.0 / 2_097_152.0 };
    for result in results.iter_mut().filter(|_| rounds(operation.alu)) {
        let is_up = (*result ^ seed).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 63 == 0;
        *result =
            float_bits(float(*result, bits) * if is_up { 1.0 + error } else { 1.0 - error }, bits);
    }
}
