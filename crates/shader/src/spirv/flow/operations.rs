//! The value of each instruction that is no branch and no call.

use spirv::{GlslStd450Op as Glsl, Op};

use super::images::{is_access, texel};
use super::walk::{Pointer, Value, Walk};
use crate::flow::{Effect, Node, Operation};
use crate::spirv::code::is_atomic;
use crate::spirv::words::{Id, Instruction};

/// Larger composites are not taken apart.
const MAX_LEAVES: usize = 64;

fn componentwise(op: Op) -> Option<Operation> {
    Some(match op {
        Op::IAdd | Op::FAdd => Operation::Add,
        Op::ISub | Op::FSub => Operation::Subtract,
        Op::IMul | Op::FMul | Op::VectorTimesScalar => Operation::Multiply,
        Op::UDiv | Op::SDiv => Operation::Divide,
        Op::FDiv => Operation::Ratio,
        Op::UMod | Op::SMod | Op::SRem => Operation::Remainder,
        Op::ShiftLeftLogical => Operation::ShiftLeft,
        Op::ShiftRightLogical | Op::ShiftRightArithmetic => Operation::ShiftRight,
        Op::BitwiseAnd | Op::LogicalAnd => Operation::And,
        Op::BitwiseOr | Op::LogicalOr => Operation::Or,
        Op::BitwiseXor => Operation::Xor,
        Op::LogicalNot => Operation::Not,
        Op::ULessThan | Op::SLessThan | Op::FOrdLessThan => Operation::Less,
        Op::IEqual | Op::FOrdEqual => Operation::Equal,
        Op::Select => Operation::Select,
        Op::ConvertFToU | Op::ConvertFToS => Operation::Truncate,
        _ => return None,
    })
}

impl Walk<'_> {
    /// A constant or a global variable.
    pub(super) fn declare(&mut self, item: &Instruction<'_>) -> Option<()> {
        let (op, &[ty, id, ref rest @ ..]) = (item.op?, item.operands) else { return None };
        let value = match op {
            Op::Variable => return self.variable(item),
            Op::ConstantComposite | Op::SpecConstantComposite => self.construct(ty, rest),
            _ if op.is_constant() => {
                let number = self.flow.number(self.types.values.number(id).unwrap_or(0.0));
                self.spread(ty, number, 0)
            }
            _ => return None,
        };
        self.values.insert(id, value);
        Some(())
    }

    pub(super) fn execute(&mut self, item: &Instruction<'_>) -> Option<()> {
        let given = |at: usize| self.values.get(item.operands.get(at)?).cloned();
        match (item.op?, item.operands) {
            (Op::Variable, _) => self.variable(item),
            (Op::Store, _) => self.store(&given(0)?, &given(1)?),
            (Op::AtomicStore, _) => self.store(&given(0)?, &given(3)?),
            (Op::ImageWrite, _) => {
                let Value::Texture(place) = given(0)? else { return None };
                let (address, texel) = (texel(place, given(1)?.leaves()), given(2)?);
                self.touch(&address, Effect::Write, texel.leaves());
                Some(())
            }
            (Op::Phi | Op::Line, _) => None,
            (op, &[ty, id, ref rest @ ..]) if self.index.definition(ty).ok()?.op?.is_type() => {
                let value = self.result(op, ty, rest).unwrap_or_else(|| {
                    let known = rest.iter().filter_map(|id| self.values.get(id));
                    let leaves: Vec<_> = known.flat_map(Value::leaves).collect();
                    let any = self.flow.apply(Operation::Other, &leaves);
                    self.spread(ty, any, 0)
                });
                self.values.insert(id, value);
                Some(())
            }
            _ => None,
        }
    }

    fn construct(&mut self, ty: Id, ids: &[Id]) -> Value {
        let parts = Value::Parts(ids.iter().map(|&id| self.value(id)).collect());
        match self.index.definition(ty).ok().and_then(|item| item.op) {
            Some(Op::TypeVector) => {
                Value::Parts(parts.leaves().into_iter().map(Value::Scalar).collect())
            }
            Some(Op::TypeMatrix | Op::TypeStruct) if parts.leaves().len() <= MAX_LEAVES => parts,
            _ => Value::Scalar(self.scalar(&parts)),
        }
    }

    fn each(&mut self, operation: Operation, operands: &[&Value]) -> Value {
        if let Some(width) = operands.iter().find_map(|operand| operand.width()) {
            let part = |at| {
                let parts: Vec<_> = operands.iter().map(|operand| operand.part(at)).collect();
                let nodes: Vec<_> = parts.iter().map(|part| self.scalar(part)).collect();
                Value::Scalar(self.flow.apply(operation, &nodes))
            };
            return Value::Parts((0..width).map(part).collect());
        }
        let nodes: Vec<_> = operands.iter().map(|operand| self.scalar(operand)).collect();
        Value::Scalar(self.flow.apply(operation, &nodes))
    }

    fn fold(&mut self, operation: Operation, value: &Value) -> Option<Value> {
        let leaves = value.leaves().into_iter();
        leaves.reduce(|a, b| self.flow.apply(operation, &[a, b])).map(Value::Scalar)
    }

    fn not(&mut self, operation: Operation, operands: &[&Value]) -> Value {
        let opposite = self.each(operation, operands);
        self.each(Operation::Not, &[&opposite])
    }

    fn result(&mut self, op: Op, ty: Id, ids: &[Id]) -> Option<Value> {
        use Operation::*;
        let given: Vec<_> = ids.iter().map(|&id| self.value(id)).collect();
        if let Some(operation) = componentwise(op) {
            let count = match operation {
                Not | Truncate => 1,
                Select => 3,
                _ => 2,
            };
            return Some(self.each(operation, &given.get(..count)?.iter().collect::<Vec<_>>()));
        }
        Some(match (op, &given[..]) {
            (Op::Load | Op::AtomicLoad, [from, ..]) => self.load(from.clone())?,
            (Op::AccessChain | Op::InBoundsAccessChain, [Value::Pointer(base), indexes @ ..]) => {
                Value::Pointer(indexes.iter().try_fold(base.clone(), |pointer, index| {
                    let index = self.scalar(index);
                    self.step(pointer, index)
                })?)
            }
            (Op::ArrayLength, [Value::Pointer(Pointer::Buffer { address, .. }), ..]) => {
                Value::Scalar(self.flow.add(Node::Length(address.place)))
            }
            (_, [Value::Texture(place), rest @ ..]) if is_access(op) => {
                self.access(op, ty, *place, rest, &ids[1..])?
            }
            (
                Op::CopyObject
                | Op::CopyLogical
                | Op::Bitcast
                | Op::UConvert
                | Op::SConvert
                | Op::FConvert
                | Op::ConvertUToF
                | Op::ConvertSToF
                | Op::SampledImage
                | Op::Image,
                [value, ..],
            ) => value.clone(),
            (Op::CompositeConstruct, _) => self.construct(ty, ids),
            (Op::CompositeExtract, [whole, ..]) => {
                ids[1..].iter().fold(whole.clone(), |value, &at| value.part(at as usize))
            }
            (Op::CompositeInsert, [value, whole, ..]) => {
                let path: Vec<_> = ids[2..].iter().map(|&at| self.flow.number(at.into())).collect();
                self.replaced(whole, &path, value)
            }
            (Op::VectorShuffle, [a, b, ..]) => {
                let (width, picks) = (a.width().unwrap_or(4), ids[2..].iter().take(4));
                let pick = |at: usize| if at < width { a.part(at) } else { b.part(at - width) };
                let picked: Vec<_> = picks.map(|&at| pick(at as usize)).collect();
                Value::Parts(picked.iter().map(|it| Value::Scalar(self.scalar(it))).collect())
            }
            (Op::UGreaterThan | Op::SGreaterThan | Op::FOrdGreaterThan, [a, b]) => {
                self.each(Less, &[b, a])
            }
            (Op::UGreaterThanEqual | Op::SGreaterThanEqual | Op::FOrdGreaterThanEqual, [a, b]) => {
                self.not(Less, &[a, b])
            }
            (Op::ULessThanEqual | Op::SLessThanEqual | Op::FOrdLessThanEqual, [a, b]) => {
                self.not(Less, &[b, a])
            }
            (Op::INotEqual | Op::FOrdNotEqual | Op::FUnordNotEqual, [a, b]) => {
                self.not(Equal, &[a, b])
            }
            (Op::SNegate | Op::FNegate, [value]) => {
                let zero = Value::Scalar(self.flow.number(0.0));
                self.each(Subtract, &[&zero, value])
            }
            (Op::Any, [value]) => self.fold(Or, value)?,
            (Op::All, [value]) => self.fold(And, value)?,
            (Op::Dot, [a, b]) => {
                let products = self.each(Multiply, &[a, b]);
                self.fold(Add, &products)?
            }
            (Op::ExtInst, [_, _, rest @ ..]) => self.function(Glsl::from_u32(ids[1])?, rest)?,
            (_, [Value::Pointer(pointer), .., value]) if is_atomic(op) => {
                if let Pointer::Buffer { address, .. } = pointer {
                    let lowers = matches!(op, Op::AtomicUMin | Op::AtomicSMin | Op::AtomicAnd);
                    let effect = if lowers { Effect::AtomicLower } else { Effect::Atomic };
                    self.touch(address, effect, value.leaves());
                } else {
                    self.store(&given[0], value);
                }
                Value::Scalar(self.flow.add(Node::Ticket))
            }
            _ => return None,
        })
    }

    fn function(&mut self, function: Glsl, given: &[Value]) -> Option<Value> {
        use Operation::*;
        Some(match (function, given) {
            (Glsl::UMin | Glsl::SMin | Glsl::FMin | Glsl::NMin, [a, b]) => self.each(Min, &[a, b]),
            (Glsl::UMax | Glsl::SMax | Glsl::FMax | Glsl::NMax, [a, b]) => self.each(Max, &[a, b]),
            (Glsl::UClamp | Glsl::SClamp | Glsl::FClamp | Glsl::NClamp, [value, low, high]) => {
                let raised = self.each(Max, &[value, low]);
                self.each(Min, &[&raised, high])
            }
            (Glsl::Fma, [a, b, c]) => {
                let product = self.each(Multiply, &[a, b]);
                self.each(Add, &[&product, c])
            }
            (Glsl::Sqrt | Glsl::InverseSqrt | Glsl::Log | Glsl::Log2 | Glsl::Pow, [_, ..]) => {
                self.each(Root, &given.iter().collect::<Vec<_>>())
            }
            (Glsl::Step, [edge, value]) => self.not(Less, &[value, edge]),
            (Glsl::SmoothStep, [low, high, value]) => {
                let clamped = [value.clone(), low.clone(), high.clone()];
                let clamped = self.function(Glsl::FClamp, &clamped)?;
                self.each(Other, &[&clamped])
            }
            _ => return None,
        })
    }
}
