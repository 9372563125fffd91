//! The core instructions that work on each component by itself.

use spirv::Op;

use super::state::Lowering;
use crate::alu::{Alu, Operation, float_bits, ones};
use crate::graph::{Graph, Value, ZERO};
use crate::module::Instruction;
use crate::obstacle::Result;

/// From the width of the operands, and one component of each operand.
pub(super) type Rule = fn(&mut Graph, u8, [Value; 4]) -> Value;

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

/// The operation, whether its operands are swapped, and whether its result is negated.
fn comparison(op: Op) -> Option<(Alu, bool, bool)> {
    Some(match op {
        Op::IEqual | Op::LogicalEqual => (Alu::Eq, false, false),
        Op::INotEqual => (Alu::Eq, false, true),
        Op::ULessThan => (Alu::ULess, false, false),
        Op::UGreaterThan => (Alu::ULess, true, false),
        Op::ULessThanEqual => (Alu::ULess, true, true),
        Op::UGreaterThanEqual => (Alu::ULess, false, true),
        Op::SLessThan => (Alu::SLess, false, false),
        Op::SGreaterThan => (Alu::SLess, true, false),
        Op::SLessThanEqual => (Alu::SLess, true, true),
        Op::SGreaterThanEqual => (Alu::SLess, false, true),
        Op::FOrdEqual | Op::FUnordEqual => (Alu::FEq, false, false),
        Op::FOrdNotEqual | Op::FUnordNotEqual => (Alu::FEq, false, true),
        Op::FOrdLessThan => (Alu::FLess, false, false),
        Op::FOrdGreaterThan => (Alu::FLess, true, false),
        Op::FOrdLessThanEqual => (Alu::FLessEq, false, false),
        Op::FOrdGreaterThanEqual => (Alu::FLessEq, true, false),
        Op::FUnordLessThan => (Alu::FLessEq, true, true),
        Op::FUnordGreaterThan => (Alu::FLessEq, false, true),
        Op::FUnordLessThanEqual => (Alu::FLess, true, true),
        Op::FUnordGreaterThanEqual => (Alu::FLess, false, true),
        _ => return None,
    })
}

fn float_remainder(g: &mut Graph, bits: u8, rounding: Alu, [a, b, ..]: [Value; 4]) -> Value {
    let quotient = g.binary(Alu::FDiv, bits, a, b);
    let whole = g.unary(rounding, bits, quotient);
    let product = g.binary(Alu::FMul, bits, whole, b);
    g.subtract_floats(bits, a, product)
}

/// `count` ones, which may be all.
fn low_bits(g: &mut Graph, bits: u8, count: Value) -> Value {
    let one = g.constant(1);
    let power = g.binary(Alu::Shl, 64, one, count);
    g.with_integer(Alu::Add, bits, power, ones(bits))
}

fn extracted(g: &mut Graph, bits: u8, [base, offset, count, _]: [Value; 4]) -> Value {
    let (shifted, mask) = (g.binary(Alu::Shr, bits, base, offset), low_bits(g, bits, count));
    g.binary(Alu::And, bits, shifted, mask)
}

fn rule(op: Op) -> Option<Rule> {
    Some(match op {
        Op::FSub => |g, bits, [a, b, ..]| g.subtract_floats(bits, a, b),
        Op::SNegate => |g, bits, [a, ..]| g.binary(Alu::Sub, bits, ZERO, a),
        Op::Not | Op::LogicalNot => {
            |g, bits, [a, ..]| g.with_integer(Alu::Xor, bits, a, ones(bits))
        }
        Op::Select => |g, _, [condition, yes, no, _]| g.select(condition, yes, no),
        Op::FRem => |g, bits, operands| float_remainder(g, bits, Alu::Trunc, operands),
        Op::FMod => |g, bits, operands| float_remainder(g, bits, Alu::Floor, operands),
        Op::SMod => |g, bits, [a, b, ..]| {
            let rest = g.binary(Alu::SRem, bits, a, b);
            let signs = g.binary(Alu::Xor, bits, rest, b);
            let differ = g.binary(Alu::SLess, bits, signs, ZERO);
            let (is_exact, moved) =
                (g.binary(Alu::Eq, bits, rest, ZERO), g.binary(Alu::Add, bits, rest, b));
            let inexact = g.select(differ, moved, rest);
            g.select(is_exact, ZERO, inexact)
        },
        Op::FmaKHR => |g, bits, [a, b, c, _]| {
            let product = g.binary(Alu::FMul, bits, a, b);
            g.binary(Alu::FAdd, bits, product, c)
        },
        Op::IsNan => |g, bits, [a, ..]| {
            let is_number = g.binary(Alu::FEq, bits, a, a);
            g.not(is_number)
        },
        Op::IsInf => |g, bits, [a, ..]| {
            let size = g.unary(Alu::FAbs, bits, a);
            g.with_integer(Alu::Eq, bits, size, float_bits(f64::INFINITY, bits))
        },
        Op::QuantizeToF16 => |g, bits, [a, ..]| {
            let half = g.convert(Alu::FResize, bits, 16, a);
            g.convert(Alu::FResize, 16, bits, half)
        },
        Op::BitFieldUExtract => extracted,
        Op::BitFieldSExtract => |g, bits, operands| {
            let (field, width) = (extracted(g, bits, operands), g.constant(bits.into()));
            let spare = g.binary(Alu::Sub, 32, width, operands[2]);
            let top = g.binary(Alu::Shl, bits, field, spare);
            g.binary(Alu::Sar, bits, top, spare)
        },
        Op::BitFieldInsert => |g, bits, [base, insert, offset, count]| {
            let mask = low_bits(g, bits, count);
            let [mask, insert] = [mask, insert].map(|it| g.binary(Alu::Shl, bits, it, offset));
            let changes = g.binary(Alu::Xor, bits, base, insert);
            let changes = g.binary(Alu::And, bits, changes, mask);
            g.binary(Alu::Xor, bits, base, changes)
        },
        _ => return None,
    })
}

/// The two members of the result.
fn pair_of_rules(op: Op) -> Option<(Alu, Rule)> {
    Some(match op {
        Op::UMulExtended => (Alu::Mul, |g, bits, [a, b, ..]| g.binary(Alu::UMulHigh, bits, a, b)),
        Op::SMulExtended => (Alu::Mul, |g, bits, [a, b, ..]| g.binary(Alu::SMulHigh, bits, a, b)),
        Op::ISubBorrow => (Alu::Sub, |g, bits, [a, b, ..]| g.binary(Alu::ULess, bits, a, b)),
        Op::IAddCarry => (Alu::Add, |g, bits, [a, b, ..]| {
            let sum = g.binary(Alu::Add, bits, a, b);
            g.binary(Alu::ULess, bits, sum, a)
        }),
        _ => return None,
    })
}

impl Lowering<'_> {
    pub(super) fn arithmetic(&mut self, item: Instruction<'_>) -> Result<bool> {
        let op = item.op;
        let row = if let Some(alu) = plain(op) {
            let (rows, bits) = self.rows(item, 2)?;
            self.each(&rows, |g, [a, b, ..]| g.binary(alu, bits, a, b))
        } else if let Some((alu, is_swapped, is_negated)) = comparison(op) {
            let (rows, bits) = self.rows(item, 2)?;
            self.each(&rows, |g, [a, b, ..]| {
                let [a, b] = if is_swapped { [b, a] } else { [a, b] };
                let holds = g.binary(alu, bits, a, b);
                if is_negated { g.not(holds) } else { holds }
            })
        } else if let Some(rule) = rule(op) {
            let (rows, bits) = self.rows(item, 2)?;
            self.each(&rows, |g, operands| rule(g, bits, operands))
        } else if let Some(alu) = conversion(op) {
            let ((rows, bits), to) = (self.rows(item, 2)?, self.result_type(item)?.bits);
            self.each(&rows, |g, [a, ..]| g.compute(Operation { alu, bits, to }, [a, ZERO, ZERO]))
        } else if let Some((low, high)) = pair_of_rules(op) {
            let (rows, bits) = self.rows(item, 2)?;
            let low = self.each(&rows, |g, [a, b, ..]| g.binary(low, bits, a, b));
            [low, self.each(&rows, |g, operands| high(g, bits, operands))].concat()
        } else {
            return Ok(false);
        };
        self.define(item, row).map(|()| true)
    }
}
