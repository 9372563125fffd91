//! Subgroup operations and derivatives.

use std::ops::Range;

use spirv::{BuiltIn, GroupOperation, Op};

use super::state::Lowering;
use crate::alu::{Alu, Operation, float_bits, ones};
use crate::error::{Error, Result};
use crate::graph::{Across, Graph, Kind, NodeId, Port, Span, Style, ZERO};
use crate::types::Number;
use crate::words::Instruction;

const MAX_LANES: u8 = 128;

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

    /// The words of a ballot that can have a bit set.
    fn ballot_words(&self) -> Range<u8> {
        if self.style == Style::CompiledForWideSubgroups { 0..4 } else { 0..1 }
    }

    fn ballot(&mut self, condition: NodeId) -> Vec<NodeId> {
        self.ballot_words()
            .map(|word| self.across(Across::Ballot { word }, condition, ZERO))
            .collect()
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
        let ballot = self.ballot(condition);
        let any = self.fold(Alu::Or, 32, &ballot);
        self.binary(Alu::Eq, 32, any, ZERO)
    }

    /// `step` is 1 along x and 2 along y, as the lanes of a quad lie.
    fn derivative(&mut self, bits: u8, value: NodeId, step: u64) -> NodeId {
        let [up, down] =
            [(Alu::Or, step), (Alu::And, u64::from(MAX_LANES - 1) ^ step)].map(|(alu, operand)| {
                let operand = self.constant(operand);
                self.neighbour(value, alu, operand)
            });
        let change = self.subtract_floats(bits, up, down);
        let guess = self.unary(Alu::Guessed, bits, change);
        self.push(Kind::Derivative, [guess, ZERO, ZERO]);
        guess
    }
}

/// The operation that took the place of one from before SPIR-V 1.3. It differs only in having a scope.
fn successor(op: Op) -> Option<Op> {
    Some(match op {
        Op::SubgroupBallotKHR => Op::GroupNonUniformBallot,
        Op::SubgroupFirstInvocationKHR => Op::GroupNonUniformBroadcastFirst,
        Op::SubgroupReadInvocationKHR => Op::GroupNonUniformBroadcast,
        Op::SubgroupAllKHR => Op::GroupNonUniformAll,
        Op::SubgroupAnyKHR => Op::GroupNonUniformAny,
        Op::SubgroupAllEqualKHR => Op::GroupNonUniformAllEqual,
        _ => return None,
    })
}

impl Lowering<'_> {
    /// The lanes that a reduction or a scan takes in.
    fn span(&self, item: Instruction<'_>) -> Result<Span> {
        Ok(match GroupOperation::from_u32(item.operand(3)?).ok_or(Error::UNFIT_OPERAND)? {
            GroupOperation::Reduce => Span::Cluster(MAX_LANES),
            GroupOperation::InclusiveScan => Span::Inclusive,
            GroupOperation::ExclusiveScan => Span::Exclusive,
            GroupOperation::ClusteredReduce => {
                Span::Cluster(self.constant(item, 5)?.clamp(1, MAX_LANES.into()) as u8)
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

    fn ballot_count(&mut self, item: Instruction<'_>) -> Result<NodeId> {
        let mask = match self.span(item)? {
            Span::Cluster(_) => None,
            Span::Inclusive => Some(BuiltIn::SubgroupLeMask),
            Span::Exclusive => Some(BuiltIn::SubgroupLtMask),
        };
        let ballot = self.row(item, 4)?;
        let graph = &mut self.graph;
        let mut count = ZERO;
        for (word, mut bits) in graph.ballot_words().zip(ballot.iter().copied()) {
            if let Some(mask) = mask {
                let taken = graph.leaf(Kind::Input(Port::BuiltIn(mask, word.into())));
                bits = graph.binary(Alu::And, 32, bits, taken);
            }
            let own = graph.unary(Alu::BitCount, 32, bits);
            count = graph.binary(Alu::Add, 32, count, own);
        }
        Ok(count)
    }

    /// Finds or tests one bit of a ballot. Each word gives an answer, and one of those is selected.
    fn on_ballot(&mut self, op: Op, item: Instruction<'_>) -> Result<NodeId> {
        let ballot = self.row(item, 3)?;
        let index = self.scalar(item, 4);
        let graph = &mut self.graph;
        let index = index.unwrap_or_else(|_| graph.built_in(BuiltIn::SubgroupLocalInvocationId));
        let mut words: Vec<_> = graph.ballot_words().zip(ballot.iter().copied()).collect();
        if op == Op::GroupNonUniformBallotFindLSB {
            words.reverse();
        }
        let mut result = None;
        for (word, bits) in words {
            let first_lane = 32 * u64::from(word);
            let (is_passed_over, answer) = match op {
                Op::GroupNonUniformBallotFindLSB | Op::GroupNonUniformBallotFindMSB => {
                    let is_lowest = op == Op::GroupNonUniformBallotFindLSB;
                    let alu = if is_lowest { Alu::LowestBit } else { Alu::HighestBit };
                    let bit = graph.unary(alu, 32, bits);
                    let lane = graph.with_integer(Alu::Add, 32, bit, first_lane);
                    (graph.binary(Alu::Eq, 32, bits, ZERO), lane)
                }
                _ => {
                    let shifted = graph.binary(Alu::Shr, 32, bits, index);
                    let bit = graph.with_integer(Alu::And, 32, shifted, 1);
                    (graph.with_integer(Alu::ULess, 32, index, first_lane), bit)
                }
            };
            result =
                Some(result.map_or(answer, |other| graph.select(is_passed_over, other, answer)));
        }
        result.ok_or(Error::UNFIT_OPERAND)
    }

    fn vote(&mut self, op: Op, item: Instruction<'_>) -> Result<NodeId> {
        let (ty, row) = self.typed(item.operand(3)?)?;
        let equals = if ty.number() == Some(Number::Float) { Alu::FEq } else { Alu::Eq };
        let graph = &mut self.graph;
        if op == Op::GroupNonUniformAny {
            let none = graph.holds_nowhere(row[0]);
            return Ok(graph.not(none));
        }
        let agrees = |&value| match op {
            Op::GroupNonUniformAll => value,
            _ => {
                let first = graph.across(Across::First, value, ZERO);
                graph.binary(equals, ty.bits, value, first)
            }
        };
        let agrees: Vec<_> = row.iter().map(agrees).collect();
        let agrees = graph.fold(Alu::And, 1, &agrees);
        let dissents = graph.not(agrees);
        Ok(graph.holds_nowhere(dissents))
    }

    pub(super) fn across_lanes(&mut self, op: Op, item: Instruction<'_>) -> Result<bool> {
        if let Some(op) = successor(op) {
            let unread_scope = 0;
            let head = [item.operand(0)?, item.operand(1)?, unread_scope];
            let operands = &[&head, item.operands_from(2)].concat();
            return self.across_lanes(op, Instruction { operands, ..item });
        }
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
                let mut words = self.graph.ballot(self.scalar(item, 3)?);
                words.resize(4, ZERO);
                words
            }
            Op::GroupNonUniformBallotBitCount => vec![self.ballot_count(item)?],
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
            | Op::GroupNonUniformBallotFindLSB
            | Op::GroupNonUniformBallotFindMSB => vec![self.on_ballot(op, item)?],
            Op::IsHelperInvocationEXT => vec![self.graph.built_in(BuiltIn::HelperInvocation)],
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

                let (ty, row) = self.typed(item.operand(4)?)?;
                let kind =
                    Kind::Across(Across::Fold(Operation::new(alu, ty.bits), self.span(item)?));
                let none = self.graph.constant(identity(alu, ty.bits));
                self.each(&[row], |graph, [value, ..]| graph.push(kind, [value, none, ZERO]))
            }
        };
        self.define(item, row).map(|()| true)
    }
}
