//! The instructions on scalars and vectors, as a table of what they take and give.

use std::ops::RangeInclusive;

use spirv::{GlslStd450Op as Glsl, Op};

use crate::module::Instruction;
use crate::operands::Operand::{self, *};
use crate::operands::{Grid, SMALL};
use crate::types::Scalar::{self, Boolean, Float, Signed, Unsigned};
use crate::types::{FLOATS, INTEGERS, SCALARS, SIGNED, Type, UNSIGNED, WORD};
use crate::writer::Precision::{self, Approximate, Exact, Rounded};
use crate::writer::{Value, Writer};

const WORDS: &[Scalar] = &[Unsigned(32), Signed(32)];
/// GLSL has no transcendental functions of doubles.
const SHORT_FLOATS: &[Scalar] = &[Float(16), Float(32), Float(32)];
const SINGLE: &[Scalar] = &[Float(32)];

const POSITIVE: Operand = On(Grid { first: 0.125, step: 0.125 });
const FROM_ONE: Operand = On(Grid { first: 1.0, step: 0.125 });
const NEGATIVE: Operand = On(Grid { first: -4.0, step: 0.125 });
const WITHIN_ONE: Operand = On(Grid { first: -0.96875, step: 0.0625 });
/// It is never 0, and never halfway between two integers.
const UNEVEN: Operand = On(Grid { first: -1.9375, step: 0.125 });
/// Products of several of these are exact, so that a test of their sign has one answer.
const COARSE: Operand = On(Grid { first: -4.0, step: 0.25 });
const POWER_OF_TWO: Operand = Among(&[0.5, -0.25, 1.0, -2.0]);

/// The type of a result, from that of the first operand.
#[derive(Clone, Copy)]
enum Yield {
    Same,
    Component,
    /// The same shape, of one of these scalars.
    Converted(&'static [Scalar]),
    /// The same, where the width must change.
    Resized(&'static [Scalar]),
    Fixed(Type),
    /// A struct of the same type and of this one.
    Pair(fn(Type) -> Type),
    /// The same type. This one goes through a pointer.
    AndStored(fn(Type) -> Type),
}

/// Instructions that take and give the same.
#[derive(Clone)]
pub struct Family {
    instructions: Vec<Instruction>,
    scalars: &'static [Scalar],
    rows: RangeInclusive<u32>,
    operands: Vec<Operand>,
    result: Yield,
    precision: Precision,
}

fn core(ops: &[Op], scalars: &'static [Scalar], operands: &[Operand]) -> Family {
    Family {
        instructions: ops.iter().copied().map(Instruction::Core).collect(),
        scalars,
        rows: 1..=4,
        operands: operands.to_vec(),
        result: Yield::Same,
        precision: Exact,
    }
}

fn glsl(functions: &[Glsl], scalars: &'static [Scalar], operands: &[Operand]) -> Family {
    let instructions = functions.iter().copied().map(Instruction::Glsl).collect();
    Family { instructions, ..core(&[], scalars, operands) }
}

impl Family {
    fn rows(self, rows: RangeInclusive<u32>) -> Self {
        Self { rows, ..self }
    }

    fn gives(self, result: Yield) -> Self {
        Self { result, ..self }
    }

    fn tests(self) -> Self {
        self.gives(Yield::Converted(&[Boolean]))
    }

    fn is(self, precision: Precision) -> Self {
        Self { precision, ..self }
    }
}

#[rustfmt::skip]
fn of_integers() -> Vec<Family> {
    use Op::*;
    use Operand::Any;
    vec![
        core(&[IAdd, ISub, IMul, BitwiseAnd, BitwiseOr, BitwiseXor], INTEGERS, &[Any, Any]),
        core(&[SNegate, Not], INTEGERS, &[Any]),
        core(&[UDiv, UMod], UNSIGNED, &[Any, Divisor]),
        core(&[SDiv], SIGNED, &[Any, Divisor]),
        core(&[SRem, SMod], SIGNED, &[NotNegative, Positive]),
        core(&[ShiftLeftLogical, ShiftRightLogical, ShiftRightArithmetic], INTEGERS, &[Any, Shift]),
        core(&[BitCount, BitReverse], WORDS, &[Any]),
        core(&[BitFieldUExtract, BitFieldSExtract], WORDS, &[Any, Field]),
        core(&[BitFieldInsert], WORDS, &[Any, Any, Field]),
        core(&[IAddCarry, ISubBorrow, UMulExtended], &[Unsigned(32)], &[Any, Any]).gives(Yield::Pair(|ty| ty)),
        core(&[SMulExtended], &[Signed(32)], &[Any, Any]).gives(Yield::Pair(|ty| ty)),
        core(&[IEqual, INotEqual], INTEGERS, &[Any, Any]).tests(),
        core(&[ULessThan, ULessThanEqual, UGreaterThan, UGreaterThanEqual], INTEGERS, &[Any, Any]).tests(),
        core(&[SLessThan, SLessThanEqual, SGreaterThan, SGreaterThanEqual], INTEGERS, &[Any, Any]).tests(),
        core(&[UConvert], INTEGERS, &[Any]).gives(Yield::Resized(UNSIGNED)),
        core(&[SConvert], INTEGERS, &[Any]).gives(Yield::Resized(INTEGERS)),
        core(&[ConvertUToF, ConvertSToF], INTEGERS, &[Any]).gives(Yield::Converted(&[Float(32), Float(64)])).is(Rounded),
        core(&[LogicalAnd, LogicalOr, LogicalEqual, LogicalNotEqual], &[Boolean], &[Any, Any]),
        core(&[LogicalNot], &[Boolean], &[Any]),
        core(&[Op::Any, All], &[Boolean], &[Any]).rows(2..=4).gives(Yield::Component),
        core(&[Select], SCALARS, &[Condition, Any, Any]),
        core(&[CopyObject], SCALARS, &[Any]),
        glsl(&[Glsl::UMin, Glsl::UMax, Glsl::SMin, Glsl::SMax], INTEGERS, &[Any, Any]),
        glsl(&[Glsl::UClamp, Glsl::SClamp], INTEGERS, &[Any, Shift, Above]),
        glsl(&[Glsl::SAbs, Glsl::SSign], SIGNED, &[Any]),
        glsl(&[Glsl::FindILsb, Glsl::FindUMsb, Glsl::FindSMsb], WORDS, &[Any]),
    ]
}

#[rustfmt::skip]
fn of_floats() -> Vec<Family> {
    use Op::*;
    use Operand::Any;
    vec![
        core(&[FAdd, FSub, FMul], FLOATS, &[Any, Any]).is(Rounded),
        core(&[FDiv], FLOATS, &[Any, UNEVEN]).is(Rounded),
        core(&[FRem, FMod], FLOATS, &[Any, POWER_OF_TWO]),
        core(&[FNegate], FLOATS, &[Any]),
        core(&[VectorTimesScalar], FLOATS, &[Any, Single(&Any)]).rows(2..=4).is(Rounded),
        core(&[Dot], FLOATS, &[Any, Any]).rows(2..=4).gives(Yield::Component).is(Approximate),
        core(&[FOrdEqual, FOrdNotEqual, FUnordEqual, FUnordNotEqual], FLOATS, &[Wild, Wild]).tests(),
        core(&[FOrdLessThan, FOrdLessThanEqual, FOrdGreaterThan, FOrdGreaterThanEqual], FLOATS, &[Wild, Wild]).tests(),
        core(&[FUnordLessThan, FUnordLessThanEqual, FUnordGreaterThan, FUnordGreaterThanEqual], FLOATS, &[Wild, Wild]).tests(),
        core(&[IsNan, IsInf], FLOATS, &[Wild]).tests(),
        core(&[FConvert], FLOATS, &[Any]).gives(Yield::Resized(FLOATS)),
        core(&[QuantizeToF16], SINGLE, &[On(Grid { first: -1.0, step: 0.1003 })]).is(Approximate),
        core(&[ConvertFToS], FLOATS, &[Any]).gives(Yield::Converted(SIGNED)),
        core(&[ConvertFToU], FLOATS, &[POSITIVE]).gives(Yield::Converted(UNSIGNED)),
    ]
}

#[rustfmt::skip]
fn of_functions() -> Vec<Family> {
    use Glsl::*;
    let exponent = |ty: Type| ty.of(Signed(32));
    vec![
        glsl(&[Trunc, Floor, Ceil, Fract, FAbs, FSign], FLOATS, &[Any]),
        glsl(&[Round, RoundEven], FLOATS, &[UNEVEN]),
        // The lavapipe of Mesa 22.3 rounds the double 1.5 to 1.
        glsl(&[RoundEven], SHORT_FLOATS, &[Any]),
        glsl(&[FMin, FMax, NMin, NMax, Step], FLOATS, &[Any, Any]),
        glsl(&[FClamp, NClamp], FLOATS, &[Any, NEGATIVE, POSITIVE]),
        glsl(&[Fma, FMix], FLOATS, &[Any, Any, Any]).is(Approximate),
        glsl(&[SmoothStep], FLOATS, &[NEGATIVE, FROM_ONE, Any]).is(Approximate),
        glsl(&[Sqrt, InverseSqrt], FLOATS, &[POSITIVE]).is(Approximate),
        glsl(&[Radians, Degrees, Sin, Cos, Atan, Exp, Exp2], SHORT_FLOATS, &[On(SMALL)]).is(Approximate),
        glsl(&[Sinh, Cosh, Tanh, Asinh], SHORT_FLOATS, &[On(SMALL)]).is(Approximate),
        glsl(&[Tan, Asin, Acos, Atanh], SHORT_FLOATS, &[WITHIN_ONE]).is(Approximate),
        glsl(&[Acosh], SHORT_FLOATS, &[FROM_ONE]).is(Approximate),
        glsl(&[Log, Log2], SHORT_FLOATS, &[POSITIVE]).is(Approximate),
        glsl(&[Pow], SHORT_FLOATS, &[POSITIVE, Among(&[2.0, 0.5, -1.5, 0.0])]).is(Approximate),
        glsl(&[Atan2], SHORT_FLOATS, &[UNEVEN, UNEVEN]).is(Approximate),
        glsl(&[Ldexp], SHORT_FLOATS, &[Any, Exponent]).is(Rounded),
        glsl(&[ModfStruct], FLOATS, &[Any]).gives(Yield::Pair(|ty| ty)),
        glsl(&[Modf], FLOATS, &[Any]).gives(Yield::AndStored(|ty| ty)),
        glsl(&[FrexpStruct], FLOATS, &[Any]).gives(Yield::Pair(exponent)).is(Rounded),
        glsl(&[Frexp], FLOATS, &[Any]).gives(Yield::AndStored(exponent)).is(Rounded),
        glsl(&[Length], FLOATS, &[Any]).gives(Yield::Component).is(Approximate),
        glsl(&[Distance], FLOATS, &[Any, Any]).gives(Yield::Component).is(Approximate),
        glsl(&[Normalize], FLOATS, &[UNEVEN]).is(Approximate),
        glsl(&[Cross], FLOATS, &[Any, Any]).rows(3..=3).is(Approximate),
        glsl(&[Reflect], SINGLE, &[Any, Any]).is(Approximate),
        glsl(&[FaceForward], SINGLE, &[Any, COARSE, COARSE]),
        glsl(&[Refract], SINGLE, &[COARSE, COARSE, Single(&POWER_OF_TWO)]).is(Approximate),
        glsl(&[PackSnorm4x8, PackUnorm4x8], SINGLE, &[UNEVEN]).rows(4..=4).gives(Yield::Fixed(WORD)),
        glsl(&[PackSnorm2x16, PackUnorm2x16, PackHalf2x16], SINGLE, &[UNEVEN]).rows(2..=2).gives(Yield::Fixed(WORD)),
        glsl(&[UnpackSnorm4x8, UnpackUnorm4x8], WORDS, &[Any]).rows(1..=1).gives(Yield::Fixed(Float(32).vector(4))).is(Rounded),
        glsl(&[UnpackSnorm2x16, UnpackUnorm2x16], WORDS, &[Any]).rows(1..=1).gives(Yield::Fixed(Float(32).vector(2))).is(Rounded),
        glsl(&[UnpackHalf2x16], WORDS, &[FloatBits]).rows(1..=1).gives(Yield::Fixed(Float(32).vector(2))).is(Rounded),
        glsl(&[PackDouble2x32], &[Unsigned(32)], &[FloatBits]).rows(2..=2).gives(Yield::Fixed(Float(64).vector(1))).is(Rounded),
        glsl(&[UnpackDouble2x32], &[Float(64)], &[UNEVEN]).rows(1..=1).gives(Yield::Fixed(Unsigned(32).vector(2))),
    ]
}

/// Each instruction with its family.
pub fn table() -> Vec<(Instruction, Family)> {
    let families = [of_integers(), of_floats(), of_functions()].concat();
    let members = |family: &Family| {
        Vec::from_iter(family.instructions.iter().map(|&instruction| (instruction, family.clone())))
    };
    families.iter().flat_map(members).collect()
}

impl Writer {
    pub fn arithmetic(&mut self, instruction: Instruction, family: &Family) {
        let rows = self.pick(&[1, 1, 1, 2, 3, 4]).clamp(*family.rows.start(), *family.rows.end());
        let fits = |ty: Type| {
            ty.columns == 1 && family.scalars.contains(&ty.scalar) && family.rows.contains(&ty.rows)
        };
        // The type of an earlier result makes a chain of instructions, which a compiler simplifies.
        let earlier = self.earlier(fits).filter(|_| self.one_in(2));
        let ty = earlier.map_or(self.pick(family.scalars).vector(rows), |value| value.ty);
        let operands = family.operands.iter().flat_map(|&operand| self.operand(operand, ty));
        let mut operands: Vec<_> = operands.collect();
        let result = match family.result {
            Yield::Same => ty,
            Yield::Component => ty.scalar.vector(1),
            Yield::Converted(scalars) => ty.of(self.pick(scalars)),
            Yield::Resized(scalars) => {
                let others = scalars.iter().filter(|other| other.bits() != ty.scalar.bits());
                ty.of(self.pick(&Vec::from_iter(others.copied())))
            }
            Yield::Fixed(result) => result,
            Yield::Pair(second) => {
                let members = [ty, second(ty)];
                let ids = members.map(|member| self.module.ty(member));
                let pair = self.module.shared_type(Op::TypeStruct, &ids);
                let pair = self.apply_as(instruction, pair, &operands);
                for (at, member) in (0..).zip(members) {
                    let part = self.emit(Op::CompositeExtract, member, &[pair, at]);
                    self.keep(Value { origin: instruction, ..part }, family.precision);
                }
                return;
            }
            Yield::AndStored(second) => {
                let pointee = self.module.ty(second(ty));
                operands.push(self.local_variable(pointee, None));
                ty
            }
        };
        let value = self.apply(instruction, result, &operands);
        self.keep(value, family.precision);
        if let Yield::AndStored(second) = family.result {
            let stored = self.emit(Op::Load, second(ty), &operands[1..]);
            self.keep(Value { origin: instruction, ..stored }, family.precision);
        }
    }
}
