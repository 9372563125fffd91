//! The values of constants, with every operation that a specialisation constant may use.

use std::collections::HashMap;
use std::rc::Rc;

use half::f16;
use spirv::Op;

use super::words::{Id, Index, Instruction};

/// Each insertion copies its composite, so a larger one is left unknown.
const MAX_PARTS: usize = 1024;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Bool,
    Unsigned,
    Signed,
    Float,
}

#[derive(Clone, Copy)]
struct Bits {
    kind: Kind,
    width: u32,
    /// Zero above the width.
    bits: u64,
}

#[derive(Clone)]
enum Value {
    Scalar(Bits),
    Composite(Rc<[Value]>),
}

/// The value of each constant that can be worked out.
#[derive(Default)]
pub(super) struct Values(HashMap<Id, Value>);

impl Bits {
    /// The zero of a scalar type.
    fn zero(ty: Instruction<'_>) -> Option<Self> {
        let (kind, width) = match (ty.op?, ty.operands) {
            (Op::TypeBool, _) => (Kind::Bool, 1),
            (Op::TypeInt, &[_, width @ 1..=64, 0]) => (Kind::Unsigned, width),
            (Op::TypeInt, &[_, width @ 1..=64, _]) => (Kind::Signed, width),
            (Op::TypeFloat, &[_, width @ (16 | 32 | 64)]) => (Kind::Float, width),
            _ => return None,
        };
        Some(Self { kind, width, bits: 0 })
    }

    fn with(self, bits: u64) -> Self {
        Self { bits: bits & u64::MAX >> (64 - self.width), ..self }
    }

    fn with_float(self, value: f64) -> Self {
        self.with(match self.width {
            16 => f16::from_f64(value).to_bits().into(),
            32 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        })
    }

    /// An operation says how its operands are signed, whatever their types say.
    fn signed(self) -> i64 {
        (self.bits << (64 - self.width)) as i64 >> (64 - self.width)
    }

    fn number(self) -> f64 {
        match (self.kind, self.width) {
            (Kind::Bool | Kind::Unsigned, _) => self.bits as f64,
            (Kind::Signed, _) => self.signed() as f64,
            (Kind::Float, 16) => f16::from_bits(self.bits as u16).into(),
            (Kind::Float, 32) => f32::from_bits(self.bits as u32).into(),
            (Kind::Float, _) => f64::from_bits(self.bits),
        }
    }
}

impl Value {
    fn scalar(&self) -> Option<Bits> {
        match self {
            Self::Scalar(bits) => Some(*bits),
            Self::Composite(_) => None,
        }
    }

    fn parts(&self) -> Option<&[Self]> {
        match self {
            Self::Scalar(_) => None,
            Self::Composite(parts) => Some(parts),
        }
    }

    fn composite(parts: impl Iterator<Item = Option<Self>>) -> Option<Self> {
        let parts: Rc<[_]> = parts.take(MAX_PARTS + 1).collect::<Option<_>>()?;
        (parts.len() <= MAX_PARTS).then_some(Self::Composite(parts))
    }

    fn inserted(&self, path: &[u32], object: &Self) -> Option<Self> {
        let [first, rest @ ..] = path else { return Some(object.clone()) };
        let mut parts = self.parts()?.to_vec();
        let part = parts.get_mut(*first as usize)?;
        *part = part.inserted(rest, object)?;
        Some(Self::Composite(parts.into()))
    }
}

impl Values {
    /// Types and constants are defined before they are used, so one pass finds them all.
    pub fn new(index: &Index<'_>) -> Self {
        let (mut values, mut zeros) = (Self::default(), HashMap::new());
        for item in &index.preamble {
            match (item.op, item.operands) {
                (Some(op), &[id, ..]) if op.is_type() => {
                    let zero = values.zero(*item, &zeros);
                    zeros.extend(zero.map(|zero| (id, zero)));
                }
                (Some(op), &[ty, id, ref rest @ ..]) => {
                    let value = zeros.get(&ty).and_then(|zero| values.constant(op, zero, rest));
                    values.0.extend(value.map(|value| (id, value)));
                }
                _ => {}
            }
        }
        values
    }

    pub fn number(&self, id: Id) -> Option<f64> {
        Some(self.0.get(&id)?.scalar()?.number())
    }

    pub fn vector(&self, id: Id) -> Option<Vec<f64>> {
        self.0.get(&id)?.parts()?.iter().map(|part| Some(part.scalar()?.number())).collect()
    }

    pub fn numbers(&self) -> impl Iterator<Item = (Id, f64)> {
        self.0.iter().filter_map(|(&id, value)| Some((id, value.scalar()?.number())))
    }

    /// A type's null value, which also stands for the type.
    fn zero(&self, ty: Instruction<'_>, zeros: &HashMap<Id, Value>) -> Option<Value> {
        let repeated = |part, count| {
            Value::composite(std::iter::repeat_n(zeros.get(part).cloned(), count as usize))
        };
        match (ty.op?, ty.operands) {
            (Op::TypeVector | Op::TypeMatrix, [_, part, count]) => repeated(part, *count),
            (Op::TypeArray, [_, part, length]) => repeated(part, self.number(*length)? as u32),
            (Op::TypeStruct, [_, parts @ ..]) => {
                Value::composite(parts.iter().map(|part| zeros.get(part).cloned()))
            }
            _ => Bits::zero(ty).map(Value::Scalar),
        }
    }

    fn constant(&self, op: Op, zero: &Value, operands: &[u32]) -> Option<Value> {
        let scalar = |bits| Some(Value::Scalar(zero.scalar()?.with(bits)));
        match (op, operands) {
            (Op::ConstantNull | Op::Undef | Op::ConstantFalse | Op::SpecConstantFalse, _) => {
                Some(zero.clone())
            }
            (Op::ConstantTrue | Op::SpecConstantTrue, _) => scalar(1),
            (Op::Constant | Op::SpecConstant, &[low]) => scalar(low.into()),
            (Op::Constant | Op::SpecConstant, &[low, high]) => {
                scalar(u64::from(low) | u64::from(high) << 32)
            }
            (Op::ConstantComposite | Op::SpecConstantComposite, parts) => {
                Value::composite(parts.iter().map(|id| self.0.get(id).cloned()))
            }
            (Op::SpecConstantOp, [op, operands @ ..]) => {
                self.operation(Op::from_u32(*op)?, zero, operands)
            }
            _ => None,
        }
    }

    fn operation(&self, op: Op, zero: &Value, operands: &[u32]) -> Option<Value> {
        let get = |id: &u32| self.0.get(id);
        match (op, operands) {
            (Op::CompositeExtract, [composite, path @ ..]) => path
                .iter()
                .try_fold(get(composite)?, |value, &at| value.parts()?.get(at as usize))
                .cloned(),
            (Op::CompositeInsert, [object, composite, path @ ..]) => {
                get(composite)?.inserted(path, get(object)?)
            }
            (Op::VectorShuffle, [first, second, picks @ ..]) => {
                let all = [get(first)?.parts()?, get(second)?.parts()?].concat();
                // A pick past the end leaves its component undefined.
                let pick = |&at: &u32| all.get(at as usize).or(all.first()).cloned();
                Value::composite(picks.iter().map(pick))
            }
            // The arm that is not taken may have no value, such as a division by zero.
            (Op::Select, [test, yes, no]) if get(test)?.scalar().is_some() => {
                get(if get(test)?.scalar()?.bits == 0 { no } else { yes }).cloned()
            }
            _ => {
                let arguments: Vec<_> = operands.iter().map(get).collect::<Option<_>>()?;
                let lane = |result: &Value, at: Option<usize>| {
                    let part = |value: &&Value| match at {
                        Some(at) => value.parts()?.get(at)?.scalar(),
                        None => value.scalar(),
                    };
                    let parts: Vec<_> = arguments.iter().map(part).collect::<Option<_>>()?;
                    apply(op, result.scalar()?, &parts).map(Value::Scalar)
                };
                match zero.parts() {
                    Some(parts) => Value::composite(
                        parts.iter().enumerate().map(|(at, result)| lane(result, Some(at))),
                    ),
                    None => lane(zero, None),
                }
            }
        }
    }
}

/// One operation on scalars, in the type of `result`. None where SPIR-V leaves it undefined.
fn apply(op: Op, result: Bits, arguments: &[Bits]) -> Option<Bits> {
    let first = *arguments.first()?;
    let second = arguments.get(1).copied().unwrap_or(first);
    let (a, b) = (first.bits, second.bits);
    let (i, j) = (first.signed(), second.signed());
    let (x, y) = (first.number(), second.number());
    let shift = (b < first.width.into()).then_some(b as u32);
    let float = |value| Some(result.with_float(value));
    Some(result.with(match op {
        Op::UConvert | Op::Bitcast => a,
        Op::SConvert => i as u64,
        Op::SNegate => a.wrapping_neg(),
        Op::Not | Op::LogicalNot => !a,
        Op::IAdd => a.wrapping_add(b),
        Op::ISub => a.wrapping_sub(b),
        Op::IMul => a.wrapping_mul(b),
        Op::UDiv => a.checked_div(b)?,
        Op::SDiv => i.checked_div(j)? as u64,
        Op::UMod => a.checked_rem(b)?,
        Op::SRem => i.checked_rem(j)? as u64,
        Op::SMod => match i.checked_rem(j)? {
            rest if rest != 0 && (rest < 0) != (j < 0) => (rest + j) as u64,
            rest => rest as u64,
        },
        Op::ShiftLeftLogical => a << shift?,
        Op::ShiftRightLogical => a >> shift?,
        Op::ShiftRightArithmetic => (i >> shift?) as u64,
        Op::BitwiseOr | Op::LogicalOr => a | b,
        Op::BitwiseAnd | Op::LogicalAnd => a & b,
        Op::BitwiseXor => a ^ b,
        Op::IEqual | Op::LogicalEqual => (a == b).into(),
        Op::INotEqual | Op::LogicalNotEqual => (a != b).into(),
        Op::ULessThan => (a < b).into(),
        Op::ULessThanEqual => (a <= b).into(),
        Op::UGreaterThan => (a > b).into(),
        Op::UGreaterThanEqual => (a >= b).into(),
        Op::SLessThan => (i < j).into(),
        Op::SLessThanEqual => (i <= j).into(),
        Op::SGreaterThan => (i > j).into(),
        Op::SGreaterThanEqual => (i >= j).into(),
        Op::Select => arguments.get(if a == 0 { 2 } else { 1 })?.bits,
        Op::ConvertFToU => x as u64,
        Op::ConvertFToS => x as i64 as u64,
        Op::ConvertUToF => return float(a as f64),
        Op::ConvertSToF => return float(i as f64),
        Op::FConvert => return float(x),
        Op::QuantizeToF16 => return float(f16::from_f64(x).into()),
        Op::FNegate => return float(-x),
        Op::FAdd => return float(x + y),
        Op::FSub => return float(x - y),
        Op::FMul => return float(x * y),
        Op::FDiv => return float(x / y),
        Op::FRem => return float(x % y),
        Op::FMod => return float(x - y * (x / y).floor()),
        _ => return None,
    }))
}
