//! The core instructions that work on each component by itself.

use spirv::Op;

use super::state::Lowering;
use crate::alu::{Alu, Operation, float_bits, ones};
use crate::domain::Domain;
use crate::error::Result;
use crate::graph::{Graph, Kind, NodeId, ZERO};
use crate::words::Instruction;

/// From the width of the operands, and one component of each operand.
pub(super) type Rule = fn(&mut Graph, u8, [NodeId; 4]) -> NodeId;

fn plain(op: Op) -> Option<Alu> {
    Some(match op {
        Op::IAdd => Alu::Add,
        Op::ISub => Alu::Sub,
        Op::IMul => Alu::Mul,
        Op::UDiv => Alu::UDiv,
        Op::SDiv => Alu::SDiv,
        Op::UMod => Alu::URem,
        Op::SRem => Alu::SRem,
        Op::FAdd => Alu::FAdd,
        Op::FMul | Op::VectorTimesScalar | Op::MatrixTimesScalar => Alu::FMul,
        Op::FDiv => Alu::FDiv,
        Op::FNegate => Alu::FNeg,
        Op::BitwiseAnd | Op::LogicalAnd => Alu::And,
        Op::BitwiseOr | Op::LogicalOr => Alu::Or,
        Op::BitwiseXor | Op::LogicalNotEqual => Alu::Xor,
        Op::ShiftLeftLogical => Alu::Shl,
        Op::ShiftRightLogical => Alu::Shr,
        Op::ShiftRightArithmetic => Alu::Sar,
        Op::BitCount => Alu::BitCount,
        Op::BitReverse => Alu::BitReverse,
        _ => return None,
    })
}

fn conversion(op: Op) -> Option<Alu> {
    Some(match op {
        Op::ConvertFToU => Alu::FloatToU,
        Op::ConvertFToS => Alu::FloatToS,
        Op::ConvertUToF => Alu::UToFloat,
        Op::ConvertSToF => Alu::SToFloat,
        Op::UConvert => Alu::UResize,
        Op::SConvert => Alu::SResize,
        Op::FConvert => Alu::FResize,
        _ => return None,
    })
}

/// A test of two operands, from the few that a GPU has.
#[derive(Clone, Copy)]
enum Comparison {
    Plain(Alu),
    Swapped(Alu),
    Negated(Alu),
    SwappedAndNegated(Alu),
}

impl Comparison {
    fn of(op: Op) -> Option<Self> {
        use Comparison::*;
        Some(match op {
            Op::IEqual | Op::LogicalEqual => Plain(Alu::Eq),
            Op::INotEqual => Negated(Alu::Eq),
            Op::ULessThan => Plain(Alu::ULess),
            Op::UGreaterThan => Swapped(Alu::ULess),
            Op::ULessThanEqual => SwappedAndNegated(Alu::ULess),
            Op::UGreaterThanEqual => Negated(Alu::ULess),
            Op::SLessThan => Plain(Alu::SLess),
            Op::SGreaterThan => Swapped(Alu::SLess),
            Op::SLessThanEqual => SwappedAndNegated(Alu::SLess),
            Op::SGreaterThanEqual => Negated(Alu::SLess),
            Op::FOrdEqual => Plain(Alu::FEq),
            Op::FUnordEqual => Negated(Alu::FLessOrGreater),
            Op::FOrdNotEqual => Plain(Alu::FLessOrGreater),
            Op::FUnordNotEqual => Negated(Alu::FEq),
            Op::FOrdLessThan => Plain(Alu::FLess),
            Op::FOrdGreaterThan => Swapped(Alu::FLess),
            Op::FOrdLessThanEqual => Plain(Alu::FLessEq),
            Op::FOrdGreaterThanEqual => Swapped(Alu::FLessEq),
            Op::FUnordLessThan => SwappedAndNegated(Alu::FLessEq),
            Op::FUnordGreaterThan => Negated(Alu::FLessEq),
            Op::FUnordLessThanEqual => SwappedAndNegated(Alu::FLess),
            Op::FUnordGreaterThanEqual => Negated(Alu::FLess),
            _ => return None,
        })
    }

    fn apply(self, graph: &mut Graph, bits: u8, a: NodeId, b: NodeId) -> NodeId {
        let holds = match self {
            Self::Plain(alu) | Self::Negated(alu) => graph.binary(alu, bits, a, b),
            Self::Swapped(alu) | Self::SwappedAndNegated(alu) => graph.binary(alu, bits, b, a),
        };
        match self {
            Self::Plain(_) | Self::Swapped(_) => holds,
            Self::Negated(_) | Self::SwappedAndNegated(_) => graph.not(holds),
        }
    }
}

fn float_remainder(graph: &mut Graph, bits: u8, rounding: Alu, [a, b, ..]: [NodeId; 4]) -> NodeId {
    let quotient = graph.binary(Alu::FDiv, bits, a, b);
    let whole = graph.unary(rounding, bits, quotient);
    let product = graph.binary(Alu::FMul, bits, whole, b);
    graph.subtract_floats(bits, a, product)
}

/// `count` ones, which may be all.
fn low_bits(graph: &mut Graph, bits: u8, count: NodeId) -> NodeId {
    let one = graph.constant(1);
    let power = graph.binary(Alu::Shl, 64, one, count);
    graph.with_integer(Alu::Add, bits, power, ones(bits))
}

fn extracted(graph: &mut Graph, bits: u8, [base, offset, count, _]: [NodeId; 4]) -> NodeId {
    let shifted = graph.binary(Alu::Shr, bits, base, offset);
    let mask = low_bits(graph, bits, count);
    graph.binary(Alu::And, bits, shifted, mask)
}

fn rule(op: Op) -> Option<Rule> {
    Some(match op {
        Op::FSub => |graph, bits, [a, b, ..]| graph.subtract_floats(bits, a, b),
        Op::SNegate => |graph, bits, [a, ..]| graph.binary(Alu::Sub, bits, ZERO, a),
        Op::Not | Op::LogicalNot => {
            |graph, bits, [a, ..]| graph.with_integer(Alu::Xor, bits, a, ones(bits))
        }
        Op::Select => |graph, _, [condition, yes, no, _]| graph.select(condition, yes, no),
        Op::FRem => |graph, bits, operands| float_remainder(graph, bits, Alu::Trunc, operands),
        Op::FMod => |graph, bits, operands| float_remainder(graph, bits, Alu::Floor, operands),
        Op::SMod => |graph, bits, [a, b, ..]| {
            let rest = graph.binary(Alu::SRem, bits, a, b);
            let signs = graph.binary(Alu::Xor, bits, rest, b);
            let differ = graph.binary(Alu::SLess, bits, signs, ZERO);
            let is_exact = graph.binary(Alu::Eq, bits, rest, ZERO);
            let moved = graph.binary(Alu::Add, bits, rest, b);
            let inexact = graph.select(differ, moved, rest);
            graph.select(is_exact, ZERO, inexact)
        },
        Op::FmaKHR => |graph, bits, [a, b, c, _]| {
            let product = graph.binary(Alu::FMul, bits, a, b);
            graph.binary(Alu::FAdd, bits, product, c)
        },
        Op::IsNan => |graph, bits, [a, ..]| {
            let is_number = graph.binary(Alu::FEq, bits, a, a);
            graph.not(is_number)
        },
        Op::IsInf => |graph, bits, [a, ..]| {
            let size = graph.unary(Alu::FAbs, bits, a);
            graph.with_integer(Alu::Eq, bits, size, float_bits(f64::INFINITY, bits))
        },
        Op::QuantizeToF16 => |graph, bits, [a, ..]| {
            let half = graph.convert(Alu::FResize, bits, 16, a);
            graph.convert(Alu::FResize, 16, bits, half)
        },
        Op::BitFieldUExtract => extracted,
        Op::BitFieldSExtract => |graph, bits, operands| {
            let field = extracted(graph, bits, operands);
            let width = graph.constant(bits.into());
            let spare = graph.binary(Alu::Sub, 32, width, operands[2]);
            let top = graph.binary(Alu::Shl, bits, field, spare);
            graph.binary(Alu::Sar, bits, top, spare)
        },
        Op::BitFieldInsert => |graph, bits, [base, insert, offset, count]| {
            let mask = low_bits(graph, bits, count);
            let [mask, insert] =
                [mask, insert].map(|field| graph.binary(Alu::Shl, bits, field, offset));
            let changes = graph.binary(Alu::Xor, bits, base, insert);
            let changes = graph.binary(Alu::And, bits, changes, mask);
            graph.binary(Alu::Xor, bits, base, changes)
        },
        _ => return None,
    })
}

/// The two members of the result.
fn pair_of_rules(op: Op) -> Option<(Alu, Rule)> {
    Some(match op {
        Op::UMulExtended => {
            (Alu::Mul, |graph, bits, [a, b, ..]| graph.binary(Alu::UMulHigh, bits, a, b))
        }
        Op::SMulExtended => {
            (Alu::Mul, |graph, bits, [a, b, ..]| graph.binary(Alu::SMulHigh, bits, a, b))
        }
        Op::ISubBorrow => {
            (Alu::Sub, |graph, bits, [a, b, ..]| graph.binary(Alu::ULess, bits, a, b))
        }
        Op::IAddCarry => (Alu::Add, |graph, bits, [a, b, ..]| {
            let sum = graph.binary(Alu::Add, bits, a, b);
            graph.binary(Alu::ULess, bits, sum, a)
        }),
        _ => return None,
    })
}

impl Lowering<'_> {
    pub(super) fn arithmetic(&mut self, op: Op, item: Instruction<'_>) -> Result<bool> {
        let row = if let Some(alu) = plain(op) {
            let (rows, bits) = self.rows(item, 2)?;
            self.each(&rows, |graph, [a, b, ..]| graph.binary(alu, bits, a, b))
        } else if let Some(comparison) = Comparison::of(op) {
            let (rows, bits) = self.rows(item, 2)?;
            self.each(&rows, |graph, [a, b, ..]| comparison.apply(graph, bits, a, b))
        } else if let Some(rule) = rule(op) {
            let (rows, bits) = self.rows(item, 2)?;
            self.each(&rows, |graph, operands| rule(graph, bits, operands))
        } else if let Some(alu) = conversion(op) {
            let (rows, bits) = self.rows(item, 2)?;
            let to = self.result_type(item)?.bits;
            self.each(&rows, |graph, [a, ..]| {
                graph.compute(Operation { alu, bits, to }, [a, ZERO, ZERO])
            })
        } else if let Some((low, high)) = pair_of_rules(op) {
            let (rows, bits) = self.rows(item, 2)?;
            let low = self.each(&rows, |graph, [a, b, ..]| graph.binary(low, bits, a, b));
            [low, self.each(&rows, |graph, operands| high(graph, bits, operands))].concat()
        } else {
            return Ok(false);
        };
        if !self.is_as_written() {
            self.mark_domain(op, item, &row)?;
        }
        self.define(item, row).map(|()| true)
    }

    /// Marks each of an instruction's results that may be undefined.
    fn mark_domain(&mut self, op: Op, item: Instruction<'_>, results: &[NodeId]) -> Result<()> {
        let (rows, bits) = self.rows(item, 2)?;
        let alu = if op == Op::SMod { Some(Alu::SRem) } else { plain(op).or(conversion(op)) };
        let (domain, first_operand) = match (op, alu) {
            (Op::BitFieldUExtract | Op::BitFieldSExtract, _) => (Domain::BitField { bits }, 1),
            (Op::BitFieldInsert, _) => (Domain::BitField { bits }, 2),
            (_, Some(alu)) => {
                (Domain::Of(Operation { alu, bits, to: self.result_type(item)?.bits }), 0)
            }
            _ => return Ok(()),
        };
        let operands = rows.into_iter().skip(first_operand).take(2);
        let rows: Vec<_> = [results.into()].into_iter().chain(operands).collect();
        self.each(&rows, |graph, [result, a, b, _]| {
            let is_open = graph.as_constant(result).is_none()
                && domain.can_be_breached(graph.as_constant(a), graph.as_constant(b));
            if is_open { graph.share(Kind::Operands(domain), [result, a, b]) } else { ZERO }
        });
        Ok(())
    }
}
