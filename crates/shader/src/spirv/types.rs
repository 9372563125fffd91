//! SPIR-V's types as slots and layouts.

use std::collections::HashMap;

use spirv::{Decoration, Op, StorageClass};

use super::images::{self, ImageUse};
use super::values::Values;
use super::words::{Id, Index, Instruction, malformed};
use crate::error::ShaderError;
use crate::program::{MAX_TYPE_DEPTH, Scalar, Slot, StructMember, TOO_DEEP, Type, UNBINDABLE};

impl Index<'_> {
    pub fn scalar(&self, id: Id) -> Result<Scalar, ShaderError> {
        let item = self.definition(id)?;
        Ok(match (item.op, item.operands) {
            (Some(Op::TypeInt), [_, 8, 0]) => Scalar::U8,
            (Some(Op::TypeInt), [_, 8, _]) => Scalar::I8,
            (Some(Op::TypeInt), [_, 16, 0]) => Scalar::U16,
            (Some(Op::TypeInt), [_, 32, 0]) => Scalar::U32,
            (Some(Op::TypeInt), [_, 64, 0]) => Scalar::U64,
            (Some(Op::TypeInt), [_, 16, _]) => Scalar::I16,
            (Some(Op::TypeInt), [_, 32, _]) => Scalar::I32,
            (Some(Op::TypeInt), [_, 64, _]) => Scalar::I64,
            (Some(Op::TypeFloat), [_, 16]) => Scalar::F16,
            (Some(Op::TypeFloat), [_, 32]) => Scalar::F32,
            (Some(Op::TypeFloat), [_, 64]) => Scalar::F64,
            _ => {
                return Err(ShaderError::new(
                    "it holds a type that wgpu cannot share with the host",
                ));
            }
        })
    }
}

pub(super) struct Types<'a> {
    pub index: &'a Index<'a>,
    pub values: &'a Values,
}

/// The struct member whose decorations give the layout of a matrix inside it.
type Owner = Option<(Id, u32)>;

impl Types<'_> {
    /// The type that an `OpVariable` points to.
    pub fn pointee(&self, variable: Instruction<'_>) -> Result<Id, ShaderError> {
        self.index.definition(variable.operand(0)?)?.operand(2)
    }

    pub fn slot(&self, variable: Instruction<'_>, uses: &ImageUse) -> Result<Slot, ShaderError> {
        let (id, ty) = (variable.operand(1)?, self.pointee(variable)?);
        let has = |id, member, decoration| self.index.decoration(id, member, decoration).is_some();
        let item = self.index.definition(ty)?;
        let is_uniform = variable.operand(2)? == StorageClass::Uniform as u32;
        match item.op {
            Some(Op::TypeStruct) if is_uniform && !has(ty, None, Decoration::BufferBlock) => {
                Ok(Slot::Uniform(self.layout(ty)?))
            }
            Some(Op::TypeStruct) => {
                let mut members = 0..item.operands.len() as u32 - 1;
                let read_only = has(id, None, Decoration::NonWritable)
                    || members.all(|member| has(ty, Some(member), Decoration::NonWritable));
                Ok(Slot::Storage { ty: self.layout(ty)?, writable: !read_only })
            }
            Some(Op::TypeSampler) => Ok(images::sampler(self.index, id, uses)),
            Some(Op::TypeImage) => images::image(self.index, id, item, uses),
            _ => Err(ShaderError::new(UNBINDABLE)),
        }
    }

    pub fn layout(&self, id: Id) -> Result<Type, ShaderError> {
        self.nested(id, None, 0)
    }

    fn nested(&self, id: Id, owner: Owner, depth: u32) -> Result<Type, ShaderError> {
        if depth > MAX_TYPE_DEPTH {
            return Err(ShaderError::new(TOO_DEEP));
        }
        let item = self.index.definition(id)?;
        let required = |id, member, decoration| {
            let value = self.index.decoration(id, member, decoration).map(u64::from);
            value.ok_or_else(|| malformed(&format!("a buffer's type lacks its {decoration:?}")))
        };
        Ok(match item.op {
            Some(Op::TypeVector) => {
                let (scalar, length) = self.vector(id)?;
                Type::Vector { scalar, length }
            }
            Some(Op::TypeMatrix) => {
                let (scalar, rows) = self.vector(item.operand(1)?)?;
                let (parent, member) =
                    owner.ok_or_else(|| malformed("a matrix is in no struct"))?;
                let mut strides =
                    (required(parent, Some(member), Decoration::MatrixStride)?, scalar.bytes());
                if required(parent, Some(member), Decoration::RowMajor).is_ok() {
                    strides = (strides.1, strides.0);
                }
                let (columns, (column_stride, row_stride)) = (components(item)?, strides);
                Type::Matrix { scalar, columns, rows, column_stride, row_stride }
            }
            Some(op @ (Op::TypeArray | Op::TypeRuntimeArray)) => Type::Array {
                element: Box::new(self.nested(item.operand(1)?, owner, depth + 1)?),
                length: (op == Op::TypeArray).then(|| self.length(item)).transpose()?,
                stride: required(id, None, Decoration::ArrayStride)?,
            },
            Some(Op::TypeStruct) => {
                let mut members = Vec::new();
                for (position, &ty) in (0..).zip(&item.operands[1..]) {
                    members.push(StructMember {
                        name: self.index.name(id, Some(position)),
                        offset: required(id, Some(position), Decoration::Offset)?,
                        ty: self.nested(ty, Some((id, position)), depth + 1)?,
                    });
                }
                let ends =
                    members.iter().map(|member| member.offset.saturating_add(member.ty.size()));
                let size = ends.max().ok_or_else(|| malformed("a buffer's struct is empty"))?;
                Type::structure(members, size).map_err(ShaderError::new)?
            }
            _ => Type::Scalar(self.index.scalar(id)?),
        })
    }

    fn vector(&self, id: Id) -> Result<(Scalar, u32), ShaderError> {
        let item = self.index.definition(id)?;
        Ok((self.index.scalar(item.operand(1)?)?, components(item)?))
    }

    fn length(&self, array: Instruction<'_>) -> Result<u64, ShaderError> {
        let length = self.values.number(array.operand(2)?).filter(|&length| length >= 1.0);
        let length =
            length.ok_or_else(|| ShaderError::new("an array's length is no positive constant"));
        Ok(length? as u64)
    }

    /// The bytes of each type's scalars. Workgroup memory has no stated layout, so padding is unknown.
    pub fn packed_bytes(&self) -> HashMap<Id, u64> {
        let mut sizes = HashMap::<Id, u64>::new();
        for &item in &self.index.preamble {
            let times = |part, count: Option<u64>| Some(sizes.get(part)?.saturating_mul(count?));
            let bytes = match (item.op, item.operands) {
                (Some(Op::TypeBool), [_]) => Some(4),
                (Some(Op::TypeInt | Op::TypeFloat), [_, width, ..]) => Some(u64::from(width / 8)),
                (Some(Op::TypeVector | Op::TypeMatrix), [_, part, count]) => {
                    times(part, Some((*count).into()))
                }
                (Some(Op::TypeArray), [_, part, _]) => times(part, self.length(item).ok()),
                (Some(Op::TypeStruct), [_, parts @ ..]) => {
                    parts.iter().try_fold(0u64, |sum, id| Some(sum.saturating_add(*sizes.get(id)?)))
                }
                _ => None,
            };
            sizes.extend(bytes.map(|bytes| (item.operands[0], bytes)));
        }
        sizes
    }
}

fn components(item: Instruction<'_>) -> Result<u32, ShaderError> {
    let count = Some(item.operand(2)?).filter(|count| (2..=4).contains(count));
    count.ok_or_else(|| malformed("a vector or matrix has no 2, 3 or 4 parts"))
}
