//! Subgroup operations and derivatives, for groups of 32 lanes.

use spirv::{BuiltIn, GroupOperation, Op};

use super::state::Lowering;
use crate::alu::{Alu, Operation, float_bits, ones};
use crate::graph::{Across, Graph, Kind, Port, Value, ZERO};
use crate::module::Instruction;
use crate::obstacle::{Obstacle, Result};

const ALL_LANES: u64 = u32::MAX as u64;

fn folded(op: Op) -> Option<Alu> {
    Some(match op {
        Op::GroupNonUniformIAdd => Alu::Add,
        Op::GroupNonUniformFAdd => Alu::FAdd,
        Op::GroupNonUniformIMul => Alu::Mul,
        Op::GroupNonUniformFMul => Alu::FMul,
        Op::GroupNonUniformSMin => Alu::SMin,
        Op::GroupNonUniformUMin => Alu::UMin,
        Op::GroupNonUniformFMin => Alu::FMin,
        Op::GroupNonUniformSMax => Alu::SMax,
        Op::GroupNonUniformUMax => Alu::UMax,
        Op::GroupNonUniformFMax => Alu::FMax,
        Op::GroupNonUniformBitwiseAnd | Op::GroupNonUniformLogicalAnd => Alu::And,
        Op::GroupNonUniformBitwiseOr | Op::GroupNonUniformLogicalOr => Alu::Or,
        Op::GroupNonUniformBitwiseXor | Op::GroupNonUniformLogicalXor => Alu::Xor,
        _ => return None,
    })
}

fn identity(alu: Alu, bits: u8) -> u64 {
    match alu {
        Alu::Mul => 1,
        Alu::FMul => float_bits(1.0, bits),
        Alu::UMin | Alu::And => ones(bits),
        Alu::SMin => ones(bits) >> 1,
        Alu::SMax => (ones(bits) >> 1) + 1,
        Alu::FMin => float_bits(f64::INFINITY, bits),
        Alu::FMax => float_bits(f64::NEG_INFINITY, bits),
        _ => 0,
    }
}

impl Graph {
    fn built_in(&mut self, built_in: BuiltIn) -> Value {
        self.leaf(Kind::Input(Port::BuiltIn(built_in, 0)))
    }

    fn across(&mut self, across: Across, a: Value, b: Value) -> Value {
        self.push(Kind::Across(across), [a, b, ZERO])
    }

    /// The value in the lane that `alu` makes of this lane and `operand`.
    fn neighbour(&mut self, value: Value, alu: Alu, operand: Value) -> Value {
        let lane = self.built_in(BuiltIn::SubgroupLocalInvocationId);
        let other = self.binary(alu, 32, lane, operand);
        self.across(Across::Shuffle, value, other)
    }

    fn holds_nowhere(&mut self, condition: Value) -> Value {
        let ballot = self.across(Across::Ballot, condition, ZERO);
        self.binary(Alu::Eq, 32, ballot, ZERO)
    }

    /// `step` is 1 along x and 2 along y, as the lanes of a quad lie.
    fn derivative(&mut self, bits: u8, value: Value, step: u64) -> Value {
        let [up, down] = [(Alu::Or, step), (Alu::And, 31 ^ step)].map(|(alu, operand)| {
            let operand = self.constant(operand);
            self.neighbour(value, alu, operand)
        });
        let change = self.subtract_floats(bits, up, down);
        self.unary(Alu::Approximately, bits, change)
    }
}

impl Lowering<'_> {
    /// The lanes that a reduction or a scan takes in, as a mask.
    fn lanes_taken(&mut self, item: Instruction<'_>) -> Result<Value> {
        Ok(match GroupOperation::from_u32(item.word(3)?).ok_or(Obstacle::Malformed)? {
            GroupOperation::Reduce => self.graph.constant(ALL_LANES),
            GroupOperation::InclusiveScan => self.graph.built_in(BuiltIn::SubgroupLeMask),
            GroupOperation::ExclusiveScan => self.graph.built_in(BuiltIn::SubgroupLtMask),
            GroupOperation::ClusteredReduce => {
                let (size, g) = (self.constant(item, 5)?.clamp(1, 32), &mut self.graph);
                let (lane, cluster) =
                    (g.built_in(BuiltIn::SubgroupLocalInvocationId), g.constant(ones(size as u8)));
                let first = g.with_integer(Alu::And, 32, lane, 32 - size);
                g.binary(Alu::Shl, 32, cluster, first)
            }
            other => return Err(Obstacle::unknown(other)),
        })
    }

    fn shuffled(&mut self, item: Instruction<'_>) -> Result<Vec<Value>> {
        let operands = [self.row(item, 3)?, self.row(item, 4)?];
        Ok(self.each(&operands, |g, [value, by, ..]| match item.op {
            Op::GroupNonUniformShuffleXor => g.neighbour(value, Alu::Xor, by),
            Op::GroupNonUniformShuffleUp => g.neighbour(value, Alu::Sub, by),
            Op::GroupNonUniformShuffleDown | Op::GroupNonUniformRotateKHR => {
                g.neighbour(value, Alu::Add, by)
            }
            Op::GroupNonUniformQuadSwap => {
                let by = g.with_integer(Alu::Add, 32, by, 1);
                g.neighbour(value, Alu::Xor, by)
            }
            Op::GroupNonUniformQuadBroadcast => {
                let lane = g.built_in(BuiltIn::SubgroupLocalInvocationId);
                let place = g.with_integer(Alu::And, 32, lane, 3);
                let by = g.binary(Alu::Xor, 32, place, by);
                g.neighbour(value, Alu::Xor, by)
            }
            _ => g.across(Across::Shuffle, value, by),
        }))
    }

    fn on_ballot(&mut self, item: Instruction<'_>) -> Result<Value> {
        if item.op == Op::GroupNonUniformBallotBitCount {
            let (taken, ballot) = (self.lanes_taken(item)?, self.scalar(item, 4)?);
            let taken = self.graph.binary(Alu::And, 32, ballot, taken);
            return Ok(self.graph.unary(Alu::BitCount, 32, taken));
        }
        let (ballot, index, g) = (self.scalar(item, 3)?, self.scalar(item, 4), &mut self.graph);
        Ok(match item.op {
            Op::GroupNonUniformBallotFindLSB => g.unary(Alu::LowestBit, 32, ballot),
            Op::GroupNonUniformBallotFindMSB => g.unary(Alu::HighestBit, 32, ballot),
            _ => {
                let index =
                    index.unwrap_or_else(|_| g.built_in(BuiltIn::SubgroupLocalInvocationId));
                let shifted = g.binary(Alu::Shr, 32, ballot, index);
                g.with_integer(Alu::And, 32, shifted, 1)
            }
        })
    }

    fn vote(&mut self, item: Instruction<'_>) -> Result<Value> {
        let (row, g) = (self.row(item, 3)?, &mut self.graph);
        if item.op == Op::GroupNonUniformAny {
            let none = g.holds_nowhere(row[0]);
            return Ok(g.not(none));
        }
        let agrees = |&value| match item.op {
            Op::GroupNonUniformAll => value,
            _ => {
                let first = g.across(Across::First, value, ZERO);
                g.binary(Alu::Eq, 32, value, first)
            }
        };
        let agrees: Vec<_> = row.iter().map(agrees).collect();
        let agrees = g.fold(Alu::And, 1, &agrees);
        let dissents = g.not(agrees);
        Ok(g.holds_nowhere(dissents))
    }

    pub(super) fn across_lanes(&mut self, item: Instruction<'_>) -> Result<bool> {
        let row = match item.op {
            Op::GroupNonUniformElect => {
                let lane = self.graph.built_in(BuiltIn::SubgroupLocalInvocationId);
                let first = self.graph.across(Across::First, lane, ZERO);
                vec![self.graph.binary(Alu::Eq, 32, lane, first)]
            }
            Op::GroupNonUniformAll | Op::GroupNonUniformAny | Op::GroupNonUniformAllEqual => {
                vec![self.vote(item)?]
            }
            Op::GroupNonUniformBallot => {
                vec![
                    self.graph.across(Across::Ballot, self.scalar(item, 3)?, ZERO),
                    ZERO,
                    ZERO,
                    ZERO,
                ]
            }
            Op::GroupNonUniformBroadcastFirst => self
                .each(&[self.row(item, 3)?], |g, [value, ..]| g.across(Across::First, value, ZERO)),
            Op::GroupNonUniformBroadcast
            | Op::GroupNonUniformShuffle
            | Op::GroupNonUniformShuffleXor
            | Op::GroupNonUniformShuffleUp
            | Op::GroupNonUniformShuffleDown
            | Op::GroupNonUniformQuadSwap
            | Op::GroupNonUniformQuadBroadcast => self.shuffled(item)?,
            Op::GroupNonUniformRotateKHR if item.words.len() == 5 => self.shuffled(item)?,
            Op::GroupNonUniformInverseBallot
            | Op::GroupNonUniformBallotBitExtract
            | Op::GroupNonUniformBallotBitCount
            | Op::GroupNonUniformBallotFindLSB
            | Op::GroupNonUniformBallotFindMSB => vec![self.on_ballot(item)?],
            Op::DPdx | Op::DPdxFine | Op::DPdxCoarse | Op::DPdy | Op::DPdyFine | Op::DPdyCoarse => {
                let step =
                    if matches!(item.op, Op::DPdx | Op::DPdxFine | Op::DPdxCoarse) { 1 } else { 2 };
                let (rows, bits) = self.rows(item, 2)?;
                self.each(&rows, |g, [value, ..]| g.derivative(bits, value, step))
            }
            Op::Fwidth | Op::FwidthFine | Op::FwidthCoarse => {
                let (rows, bits) = self.rows(item, 2)?;
                self.each(&rows, |g, [value, ..]| {
                    let changes = [1, 2].map(|step| g.derivative(bits, value, step));
                    let [x, y] = changes.map(|change| g.unary(Alu::FAbs, bits, change));
                    g.binary(Alu::FAdd, bits, x, y)
                })
            }
            op => {
                let Some(alu) = folded(op) else { return Ok(false) };
                let (taken, (ty, row)) = (self.lanes_taken(item)?, self.typed(item.word(4)?)?);
                let kind = Kind::Across(Across::Fold(Operation::new(alu, ty.bits)));
                let none = self.graph.constant(identity(alu, ty.bits));
                self.each(&[row], |g, [value, ..]| g.push(kind, [value, taken, none]))
            }
        };
        self.define(item, row).map(|()| true)
    }
}
