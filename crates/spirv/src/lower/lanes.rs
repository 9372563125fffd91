//! Subgroup operations and derivatives, for groups of 32 lanes.

use spirv::{BuiltIn, GroupOperation, Op};

use super::state::Lowering;
use crate::alu::{Alu, Operation, float_bits, ones};
use crate::error::{Error, Result};
use crate::graph::{Across, Graph, Kind, NodeId, Port, ZERO};
use crate::words::Instruction;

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
    fn built_in(&mut self, built_in: BuiltIn) -> NodeId {
        self.leaf(Kind::Input(Port::BuiltIn(built_in, 0)))
    }

    fn across(&mut self, across: Across, a: NodeId, b: NodeId) -> NodeId {
        self.push(Kind::Across(across), [a, b, ZERO])
    }

    /// The value in the lane that `alu` makes of this lane and `operand`.
    fn neighbour(&mut self, value: NodeId, alu: Alu, operand: NodeId) -> NodeId {
        let lane = self.built_in(BuiltIn::SubgroupLocalInvocationId);
        let other = self.binary(alu, 32, lane, operand);
        self.across(Across::Shuffle, value, other)
    }

    fn holds_nowhere(&mut self, condition: NodeId) -> NodeId {
        let ballot = self.across(Across::Ballot, condition, ZERO);
        self.binary(Alu::Eq, 32, ballot, ZERO)
    }

    /// `step` is 1 along x and 2 along y, as the lanes of a quad lie.
    fn derivative(&mut self, bits: u8, value: NodeId, step: u64) -> NodeId {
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
    fn lanes_taken(&mut self, item: Instruction<'_>) -> Result<NodeId> {
        Ok(match GroupOperation::from_u32(item.operand(3)?).ok_or(Error::UNFIT_OPERAND)? {
            GroupOperation::Reduce => self.graph.constant(ALL_LANES),
            GroupOperation::InclusiveScan => self.graph.built_in(BuiltIn::SubgroupLeMask),
            GroupOperation::ExclusiveScan => self.graph.built_in(BuiltIn::SubgroupLtMask),
            GroupOperation::ClusteredReduce => {
                let size = self.constant(item, 5)?.clamp(1, 32);
                let graph = &mut self.graph;
                let lane = graph.built_in(BuiltIn::SubgroupLocalInvocationId);
                let cluster = graph.constant(ones(size as u8));
                let first = graph.with_integer(Alu::And, 32, lane, 32 - size);
                graph.binary(Alu::Shl, 32, cluster, first)
            }
            other => return Err(Error::unknown(other)),
        })
    }

    fn shuffled(&mut self, op: Op, item: Instruction<'_>) -> Result<Vec<NodeId>> {
        let operands = [self.row(item, 3)?, self.row(item, 4)?];
        Ok(self.each(&operands, |graph, [value, by, ..]| match op {
            Op::GroupNonUniformShuffleXor => graph.neighbour(value, Alu::Xor, by),
            Op::GroupNonUniformShuffleUp => graph.neighbour(value, Alu::Sub, by),
            Op::GroupNonUniformShuffleDown | Op::GroupNonUniformRotateKHR => {
                graph.neighbour(value, Alu::Add, by)
            }
            Op::GroupNonUniformQuadSwap => {
                let by = graph.with_integer(Alu::Add, 32, by, 1);
                graph.neighbour(value, Alu::Xor, by)
            }
            Op::GroupNonUniformQuadBroadcast => {
                let lane = graph.built_in(BuiltIn::SubgroupLocalInvocationId);
                let place = graph.with_integer(Alu::And, 32, lane, 3);
                let by = graph.binary(Alu::Xor, 32, place, by);
                graph.neighbour(value, Alu::Xor, by)
            }
            _ => graph.across(Across::Shuffle, value, by),
        }))
    }

    fn on_ballot(&mut self, op: Op, item: Instruction<'_>) -> Result<NodeId> {
        if op == Op::GroupNonUniformBallotBitCount {
            let taken = self.lanes_taken(item)?;
            let ballot = self.scalar(item, 4)?;
            let taken = self.graph.binary(Alu::And, 32, ballot, taken);
            return Ok(self.graph.unary(Alu::BitCount, 32, taken));
        }
        let ballot = self.scalar(item, 3)?;
        let index = self.scalar(item, 4);
        let graph = &mut self.graph;
        Ok(match op {
            Op::GroupNonUniformBallotFindLSB => graph.unary(Alu::LowestBit, 32, ballot),
            Op::GroupNonUniformBallotFindMSB => graph.unary(Alu::HighestBit, 32, ballot),
            _ => {
                let index =
                    index.unwrap_or_else(|_| graph.built_in(BuiltIn::SubgroupLocalInvocationId));
                let shifted = graph.binary(Alu::Shr, 32, ballot, index);
                graph.with_integer(Alu::And, 32, shifted, 1)
            }
        })
    }

    fn vote(&mut self, op: Op, item: Instruction<'_>) -> Result<NodeId> {
        let row = self.row(item, 3)?;
        let graph = &mut self.graph;
        if op == Op::GroupNonUniformAny {
            let none = graph.holds_nowhere(row[0]);
            return Ok(graph.not(none));
        }
        let agrees = |&value| match op {
            Op::GroupNonUniformAll => value,
            _ => {
                let first = graph.across(Across::First, value, ZERO);
                graph.binary(Alu::Eq, 32, value, first)
            }
        };
        let agrees: Vec<_> = row.iter().map(agrees).collect();
        let agrees = graph.fold(Alu::And, 1, &agrees);
        let dissents = graph.not(agrees);
        Ok(graph.holds_nowhere(dissents))
    }

    pub(super) fn across_lanes(&mut self, op: Op, item: Instruction<'_>) -> Result<bool> {
        let row = match op {
            Op::GroupNonUniformElect => {
                let lane = self.graph.built_in(BuiltIn::SubgroupLocalInvocationId);
                let first = self.graph.across(Across::First, lane, ZERO);
                vec![self.graph.binary(Alu::Eq, 32, lane, first)]
            }
            Op::GroupNonUniformAll | Op::GroupNonUniformAny | Op::GroupNonUniformAllEqual => {
                vec![self.vote(op, item)?]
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
                .each(&[self.row(item, 3)?], |graph, [value, ..]| {
                    graph.across(Across::First, value, ZERO)
                }),
            Op::GroupNonUniformBroadcast
            | Op::GroupNonUniformShuffle
            | Op::GroupNonUniformShuffleXor
            | Op::GroupNonUniformShuffleUp
            | Op::GroupNonUniformShuffleDown
            | Op::GroupNonUniformQuadSwap
            | Op::GroupNonUniformQuadBroadcast => self.shuffled(op, item)?,
            Op::GroupNonUniformRotateKHR if item.operands.len() == 5 => self.shuffled(op, item)?,
            Op::GroupNonUniformInverseBallot
            | Op::GroupNonUniformBallotBitExtract
            | Op::GroupNonUniformBallotBitCount
            | Op::GroupNonUniformBallotFindLSB
            | Op::GroupNonUniformBallotFindMSB => vec![self.on_ballot(op, item)?],
            Op::DPdx | Op::DPdxFine | Op::DPdxCoarse | Op::DPdy | Op::DPdyFine | Op::DPdyCoarse => {
                let step =
                    if matches!(op, Op::DPdx | Op::DPdxFine | Op::DPdxCoarse) { 1 } else { 2 };
                let (rows, bits) = self.rows(item, 2)?;
                self.each(&rows, |graph, [value, ..]| graph.derivative(bits, value, step))
            }
            Op::Fwidth | Op::FwidthFine | Op::FwidthCoarse => {
                let (rows, bits) = self.rows(item, 2)?;
                self.each(&rows, |graph, [value, ..]| {
                    let changes = [1, 2].map(|step| graph.derivative(bits, value, step));
                    let [x, y] = changes.map(|change| graph.unary(Alu::FAbs, bits, change));
                    graph.binary(Alu::FAdd, bits, x, y)
                })
            }
            _ => {
                let Some(alu) = folded(op) else { return Ok(false) };
                let taken = self.lanes_taken(item)?;
                let (ty, row) = self.typed(item.operand(4)?)?;
                let kind = Kind::Across(Across::Fold(Operation::new(alu, ty.bits)));
                let none = self.graph.constant(identity(alu, ty.bits));
                self.each(&[row], |graph, [value, ..]| graph.push(kind, [value, taken, none]))
            }
        };
        self.define(item, row).map(|()| true)
    }
}
