//! Operands for which an instruction is defined.
//!
//! Integers have any bits. Floats are small multiples of 1/16, which every width holds exactly.

use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use shader_bench_spirv::Id;
use shader_bench_spirv::alu::{float_bits, ones};
use spirv::{BuiltIn, Op};

use crate::types::{BOOLEAN, SCALARS, Scalar, Type, WORD};
use crate::writer::{Operands, Value, Writer};

/// The rows of the buffer `inputs`. Each has a word for each invocation.
pub const INPUT_ROWS: u32 = 3;

/// One of the 32 floats `first + k * step`.
#[derive(Clone, Copy)]
pub struct Grid {
    pub first: f64,
    pub step: f64,
}

pub const SMALL: Grid = Grid { first: -2.0, step: 0.125 };

#[derive(Clone, Copy)]
pub enum Operand {
    Any,
    /// A float that may be infinite, or not a number.
    Wild,
    On(Grid),
    /// One of these floats.
    Among(&'static [f64]),
    /// An integer below the width.
    Shift,
    /// An integer from 64 to 127, and so above any `Shift`.
    Above,
    /// Words that are ordinary numbers as two halves, and as the high word of a double.
    FloatBits,
    /// An integer that is neither 0 nor -1.
    Divisor,
    NotNegative,
    Positive,
    /// Booleans.
    Condition,
    /// Two words: the offset and the count of a bit field.
    Field,
    /// Signed words from -4 to 3.
    Exponent,
    /// One scalar, where the other operands may be vectors.
    Single(&'static Operand),
}

/// Bits for an integer, which are often at an end of its range or a power of two.
pub fn edgy_bits(random: &mut ChaCha8Rng, width: u8) -> u64 {
    let power = 1_u64 << random.random_range(0..width);
    let least = 1 << (width - 1);
    let choices = [0, 1, u64::MAX, least, least - 1, power, power - 1, random.random_range(0..40)];
    let edge = choices[random.random_range(0..choices.len())];
    (if random.random_bool(0.6) { edge } else { random.random() }) & ones(width)
}

impl Writer {
    /// A scalar or a vector.
    pub fn some_type(&mut self) -> Type {
        let rows = self.pick(&[1, 1, 1, 2, 3, 4]);
        self.pick(SCALARS).vector(rows)
    }

    pub fn constant(&mut self, ty: Type) -> Value {
        if self.one_in(12) {
            return self.declare(Op::ConstantNull, ty, &[]);
        }
        if let Some((part, count)) = ty.parts() {
            let parts: Vec<_> = (0..count).map(|_| self.constant(part)).collect();
            let ids: Vec<_> = parts.iter().map(|part| part.id).collect();
            return self.declare(Op::SpecConstantComposite, ty, &ids);
        }
        let bits = match ty.scalar {
            Scalar::Float(bits) => float_bits(self.pick(&[0.0, 1.0, -1.0, 2.0, 0.5, -1.625]), bits),
            scalar => edgy_bits(&mut self.random, scalar.bits()),
        };
        match ty.scalar {
            _ if !self.one_in(6) => self.splat(ty, bits),
            Scalar::Boolean if bits == 0 => self.declare(Op::SpecConstantFalse, ty, &[]),
            Scalar::Boolean => self.declare(Op::SpecConstantTrue, ty, &[]),
            Scalar::Unsigned(32) | Scalar::Signed(32) if self.one_in(2) => {
                let op = self.pick(&[Op::IAdd, Op::ISub, Op::IMul, Op::BitwiseXor]);
                let operands = [op as u32, self.constant(ty).id, self.constant(ty).id];
                self.declare(Op::SpecConstantOp, ty, &operands)
            }
            scalar => self.declare(Op::SpecConstant, ty, &Self::literal(scalar, bits)),
        }
    }

    /// An earlier result that `is_wanted` accepts. Half of the time it is the latest.
    pub fn earlier(&mut self, is_wanted: impl Fn(Type) -> bool) -> Option<Value> {
        let fitting = self.function.values.iter().filter(|value| is_wanted(value.ty));
        let fitting: Vec<_> = fitting.copied().collect();
        let latest = *fitting.last()?;
        Some(if self.one_in(2) { latest } else { self.pick(&fitting) })
    }

    pub fn any(&mut self, ty: Type) -> Value {
        match self.earlier(|own| own == ty) {
            Some(value) if !self.one_in(3) => value,
            _ if self.one_in(4) => self.constant(ty),
            _ => self.fresh(ty),
        }
    }

    /// A value that differs from one invocation to the next.
    fn fresh(&mut self, ty: Type) -> Value {
        if let Some((part, count)) = ty.parts() {
            let parts: Vec<_> = (0..count).map(|_| self.any(part).id).collect();
            return self.emit(Op::CompositeConstruct, ty, &parts);
        }
        let is_vector_of_it = |own: Type| own.parts().is_some_and(|(part, _)| part == ty);
        if let Some(vector) = self.earlier(is_vector_of_it).filter(|_| self.one_in(2)) {
            let at = self.below(vector.ty.rows);
            return self.emit(Op::CompositeExtract, ty, &[vector.id, at]);
        }
        // The first values of every function are its inputs.
        let row = self.below(INPUT_ROWS) as usize;
        let [word, other] =
            [row, row + 1].map(|row| self.function.values[row % INPUT_ROWS as usize].id);
        match ty.scalar {
            Scalar::Boolean => self.emit(Op::ULessThan, ty, &[word, other]),
            Scalar::Float(_) => self.on_grid(ty, SMALL),
            Scalar::Unsigned(32) | Scalar::Signed(32) => self.emit(Op::Bitcast, ty, &[word]),
            Scalar::Unsigned(64) | Scalar::Signed(64) if self.one_in(2) => {
                let pair = self.emit(Op::CompositeConstruct, WORD.scalar.vector(2), &[word, other]);
                self.emit(Op::Bitcast, ty, &[pair.id])
            }
            _ => self.emit(Op::SConvert, ty, &[word]),
        }
    }

    pub fn condition(&mut self) -> Id {
        self.any(BOOLEAN).id
    }

    /// A word below `limit`, which is often a constant.
    pub fn index(&mut self, limit: u32) -> Value {
        if self.one_in(3) {
            let index = self.below(limit);
            return self.splat(WORD, index.into());
        }
        let word = self.any(WORD);
        self.with_constant(Op::UMod, word, limit.into())
    }

    pub fn on_grid(&mut self, ty: Type, grid: Grid) -> Value {
        let words = self.any(ty.of(WORD.scalar));
        let steps = self.with_constant(Op::BitwiseAnd, words, 31);
        let steps = self.emit(Op::ConvertUToF, ty, &[steps.id]);
        let way = self.with_constant(Op::FMul, steps, float_bits(grid.step, ty.scalar.bits()));
        self.with_constant(Op::FAdd, way, float_bits(grid.first, ty.scalar.bits()))
    }

    /// `value`, or one of `others` in some invocations.
    fn or_one_of(&mut self, value: Value, others: &[f64]) -> Value {
        let condition = self.any(value.ty.of(Scalar::Boolean));
        let other = self.pick(others);
        let other = self.splat_float(value.ty, other);
        self.emit(Op::Select, value.ty, &[condition.id, other.id, value.id])
    }

    /// Any integer under `mask`, or a constant there that a compiler can simplify by.
    fn masked(&mut self, ty: Type, mask: u64) -> Value {
        if self.one_in(3) {
            let bits = edgy_bits(&mut self.random, ty.scalar.bits());
            return self.splat(ty, bits & mask);
        }
        let value = self.any(ty);
        self.with_constant(Op::BitwiseAnd, value, mask)
    }

    /// `value`, with 7 in place of each 0 and -1.
    fn as_divisor(&mut self, value: Value) -> Value {
        let next = self.with_constant(Op::IAdd, value, 1);
        let two = self.splat(value.ty, 2);
        let is_unfit = self.emit(Op::ULessThan, value.ty.of(Scalar::Boolean), &[next.id, two.id]);
        let seven = self.splat(value.ty, 7);
        self.emit(Op::Select, value.ty, &[is_unfit.id, seven.id, value.id])
    }

    pub fn operand(&mut self, operand: Operand, ty: Type) -> Vec<Id> {
        let width = ty.scalar.bits();
        let value = match operand {
            Operand::Any => self.any(ty),
            Operand::Wild => {
                let tame = self.any(ty);
                self.or_one_of(tame, &[f64::NAN, f64::NAN, f64::INFINITY, f64::NEG_INFINITY])
            }
            Operand::On(grid) => self.on_grid(ty, grid),
            Operand::Among(numbers) => {
                let number = self.pick(numbers);
                let first = self.splat_float(ty, number);
                self.or_one_of(first, numbers)
            }
            Operand::Shift => self.masked(ty, u64::from(width) - 1),
            Operand::Above => {
                let rest = self.masked(ty, 63);
                self.with_constant(Op::BitwiseOr, rest, 64)
            }
            Operand::FloatBits => {
                let rest = self.masked(ty, 0x81ff_9fff);
                self.with_constant(Op::BitwiseOr, rest, 0x4000_2000)
            }
            Operand::NotNegative => self.masked(ty, ones(width - 1)),
            Operand::Divisor | Operand::Positive => {
                let sign_bits = u8::from(matches!(operand, Operand::Positive));
                let value = self.masked(ty, ones(width - sign_bits));
                self.as_divisor(value)
            }
            Operand::Condition => self.any(ty.of(Scalar::Boolean)),
            Operand::Field => {
                let offset = self.index(33);
                let choices = self.word(33);
                let choices = self.emit(Op::ISub, WORD, &[choices, offset.id]);
                let word = self.any(WORD);
                return vec![offset.id, self.emit(Op::UMod, WORD, &[word.id, choices.id]).id];
            }
            Operand::Exponent => {
                let raised = self.masked(ty.of(Scalar::Signed(32)), 7);
                self.with_constant(Op::ISub, raised, 4)
            }
            Operand::Single(&operand) => return self.operand(operand, ty.scalar.vector(1)),
        };
        vec![self.shown(value)]
    }

    /// The value itself, or else one that a compiler cannot know to be the same.
    pub fn shown(&mut self, value: Value) -> Id {
        if self.operands == Operands::Plain {
            return value.id;
        }
        let sides = self.built_in(BuiltIn::NumWorkgroups, WORD.scalar.vector(3));
        let operands = [self.emit(Op::CompositeExtract, WORD, &[sides.id, 1]).id, self.word(1)];
        let always = self.emit(Op::IEqual, BOOLEAN, &operands);
        let other = self.splat(value.ty, 0x5555);
        self.emit(Op::Select, value.ty, &[always.id, value.id, other.id]).id
    }
}
