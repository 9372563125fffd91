//! Variables, pointers, loads and stores.

use spirv::{BuiltIn, Decoration, Op, StorageClass};

use super::walk::{Address, MAX_DEPTH, Pointer, Value, Walk};
use crate::Type;
use crate::flow::{Effect, Node, NodeId, Operation, Touch};
use crate::spirv::words::{Id, Instruction};

impl Walk<'_> {
    /// `leaf` in the shape of a type.
    pub(super) fn spread(&mut self, ty: Id, leaf: NodeId, depth: usize) -> Value {
        let item = self.index.definition(ty).ok();
        let item = item.filter(|_| depth < MAX_DEPTH && self.spend(1).is_some());
        let parts = match item.map(|item| (item.op, item.operands)) {
            Some((Some(Op::TypeVector | Op::TypeMatrix), &[_, part, count @ 2..=4])) => {
                vec![part; count as usize]
            }
            Some((Some(Op::TypeStruct), [_, members @ ..])) => members.to_vec(),
            _ => return Value::Scalar(leaf),
        };
        Value::Parts(parts.into_iter().map(|part| self.spread(part, leaf, depth + 1)).collect())
    }

    pub(super) fn variable(&mut self, item: &Instruction<'_>) -> Option<()> {
        let (id, ty) = (*item.operands.get(1)?, self.types.pointee(*item).ok()?);
        let decoration = |decoration| self.index.decoration(id, None, decoration);
        let place = decoration(Decoration::Binding)
            .map(|binding| (decoration(Decoration::DescriptorSet).unwrap_or(0), binding));
        let built_in = decoration(Decoration::BuiltIn);
        let own = Value::Pointer(Pointer::Variable { id, ty, path: Vec::new() });
        let value = match StorageClass::from_u32(*item.operands.get(2)?)? {
            StorageClass::UniformConstant => Value::Texture(place),
            StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::PushConstant => {
                let address = Address { place, ..Address::default() };
                Value::Pointer(Pointer::Buffer { address, ty: self.types.layout(ty).ok()? })
            }
            StorageClass::Workgroup => {
                self.shared.insert(id, self.flow.add_open(Node::Merge(Vec::new())));
                own
            }
            class => {
                self.flow.reads_instance |= built_in == Some(BuiltIn::InstanceIndex as u32);
                let leaf = match class {
                    StorageClass::Input => self.flow.apply(Operation::Other, &[]),
                    _ => self.flow.number(0.0),
                };
                let given = item.operands.get(3).and_then(|id| self.values.get(id)).cloned();
                let start = given.or_else(|| self.built_in(BuiltIn::from_u32(built_in?)?));
                let start = start.unwrap_or_else(|| self.spread(ty, leaf, 0));
                self.state.variables.insert(id, start);
                own
            }
        };
        self.values.insert(id, value);
        Some(())
    }

    fn built_in(&mut self, built_in: BuiltIn) -> Option<Value> {
        let along: fn(usize) -> Node = match built_in {
            BuiltIn::GlobalInvocationId => Node::Thread,
            BuiltIn::LocalInvocationId => Node::Local,
            BuiltIn::WorkgroupId => Node::Group,
            BuiltIn::NumWorkgroups => Node::Groups,
            BuiltIn::FragCoord => {
                let [x, y] = [0, 1].map(|axis| Value::Scalar(self.flow.add(Node::Thread(axis))));
                return Some(Value::Parts([x, y, self.unknown(), self.unknown()].into()));
            }
            BuiltIn::LocalInvocationIndex => {
                let (mut sum, mut stride) = (self.flow.add(Node::Local(0)), 1.0);
                for axis in 1..3 {
                    stride *= f64::from(self.workgroup_size[axis - 1]);
                    if self.workgroup_size[axis] > 1 {
                        let factors = [self.flow.add(Node::Local(axis)), self.flow.number(stride)];
                        let term = self.flow.apply(Operation::Multiply, &factors);
                        sum = self.flow.apply(Operation::Add, &[sum, term]);
                    }
                }
                return Some(Value::Scalar(sum));
            }
            _ => return None,
        };
        Some(Value::Parts((0..3).map(|axis| Value::Scalar(self.flow.add(along(axis)))).collect()))
    }

    /// One link of an access chain.
    pub(super) fn step(&mut self, pointer: Pointer, index: NodeId) -> Option<Pointer> {
        let constant = self.flow.constant(index).map(|it| it as usize);
        match pointer {
            Pointer::Variable { id, ty, mut path } => {
                let item = self.index.definition(ty).ok()?;
                let member = if item.op == Some(Op::TypeStruct) { constant? } else { 0 };
                if item.op == Some(Op::TypeArray) {
                    let length = self.types.values.number(*item.operands.get(2)?)?;
                    self.flow.fixed_indexes.push((index, length as u64));
                }
                path.push(index);
                Some(Pointer::Variable { id, ty: *item.operands.get(1..)?.get(member)?, path })
            }
            Pointer::Buffer { mut address, ty } => {
                let (ty, offset) = match ty {
                    Type::Array { element, length, stride } => {
                        address.indexes.push((index, stride));
                        match length {
                            Some(length) => self.flow.fixed_indexes.push((index, length)),
                            None => address.position.push(index),
                        }
                        (*element, 0)
                    }
                    _ => parts(&ty).into_iter().nth(constant.unwrap_or(0))?,
                };
                address.offset = address.offset.checked_add(offset)?;
                Some(Pointer::Buffer { address, ty })
            }
        }
    }

    pub(super) fn touch(&mut self, address: &Address, effect: Effect, values: Vec<NodeId>) {
        self.steps += 16;
        self.flow.touches.push(Touch {
            place: address.place,
            offset: address.offset,
            position: address.position.clone(),
            indexes: address.indexes.iter().map(|it| it.0).collect(),
            conditions: self.state.conditions.clone(),
            effect,
            values,
        });
    }

    pub(super) fn load(&mut self, from: Value) -> Option<Value> {
        match from {
            Value::Pointer(Pointer::Buffer { address, ty }) => {
                self.touch(&address, Effect::Read, Vec::new());
                Some(self.loaded(&address, &ty))
            }
            Value::Pointer(Pointer::Variable { id, ty, path }) => {
                if let Some(&all) = self.shared.get(&id) {
                    return Some(self.spread(ty, all, 0));
                }
                let whole = self.state.variables.get(&id)?.clone();
                Some(path.iter().fold(whole, |value, &index| self.pick(&value, index)))
            }
            texture => Some(texture),
        }
    }

    pub(super) fn pick(&mut self, value: &Value, index: NodeId) -> Value {
        match self.flow.constant(index) {
            Some(position) => value.part(position as usize),
            None => Value::Scalar(self.scalar(value)),
        }
    }

    fn loaded(&mut self, address: &Address, ty: &Type) -> Value {
        let Address { place, offset, mut indexes, .. } = address.clone();
        match ty {
            Type::Scalar(_) => Value::Scalar(self.flow.add(Node::Load { place, offset, indexes })),
            Type::Array { element, stride, .. } => {
                indexes.push((self.flow.apply(Operation::Other, &[]), *stride));
                let any = self.loaded(&Address { indexes, ..address.clone() }, element);
                Value::Scalar(self.scalar(&any))
            }
            _ => {
                let part = |(ty, at): (Type, u64)| {
                    self.loaded(
                        &Address { offset: offset.wrapping_add(at), ..address.clone() },
                        &ty,
                    )
                };
                Value::Parts(parts(ty).into_iter().map(part).collect())
            }
        }
    }

    pub(super) fn store(&mut self, to: &Value, value: &Value) -> Option<()> {
        match to {
            Value::Pointer(Pointer::Buffer { address, .. }) => {
                self.touch(address, Effect::Write, value.leaves());
            }
            Value::Pointer(Pointer::Variable { id, path, .. }) => match self.shared.get(id) {
                Some(&all) => {
                    if let Node::Merge(stored) = &mut self.flow.nodes[all] {
                        stored.extend(value.leaves());
                    }
                }
                None => {
                    let whole = self.state.variables.get(id)?.clone();
                    let whole = self.replaced(&whole, path, value);
                    self.state.variables.insert(*id, whole);
                }
            },
            _ => {}
        }
        Some(())
    }

    pub(super) fn replaced(&mut self, whole: &Value, path: &[NodeId], value: &Value) -> Value {
        let Some((&index, rest)) = path.split_first() else { return value.clone() };
        match (whole, self.flow.constant(index)) {
            (Value::Parts(parts), Some(position)) if (position as usize) < parts.len() => {
                let mut parts = parts.to_vec();
                parts[position as usize] = self.replaced(&parts[position as usize], rest, value);
                Value::Parts(parts.into())
            }
            (Value::Parts(parts), _) => {
                Value::Parts(parts.iter().map(|part| self.replaced(part, path, value)).collect())
            }
            _ => {
                Value::Scalar(self.flow.add(Node::Merge([whole.leaves(), value.leaves()].concat())))
            }
        }
    }
}

/// The members, columns or components of a type, each with its offset.
fn parts(ty: &Type) -> Vec<(Type, u64)> {
    let evenly = |ty: Type, count: u32, stride: u64| {
        (0..count.into()).map(|position: u64| (ty.clone(), position * stride)).collect()
    };
    match *ty {
        Type::Struct { ref members, .. } => {
            members.iter().map(|member| (member.ty.clone(), member.offset)).collect()
        }
        Type::Vector { scalar, length } => evenly(Type::Scalar(scalar), length, scalar.bytes()),
        Type::Matrix { scalar, columns, rows, column_stride, .. } => {
            evenly(Type::Vector { scalar, length: rows }, columns, column_stride)
        }
        _ => Vec::new(),
    }
}
