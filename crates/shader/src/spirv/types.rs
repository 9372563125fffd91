//! SPIR-V's types as slots and layouts.

use shader_bench_spirv::types::{self, Form, Member, Parts};
use shader_bench_spirv::{Declarations, Id, Index, Instruction};
use spirv::{Decoration, Op, StorageClass};

use super::images::{self, ImageUse};
use super::scalar::scalar;
use crate::error::{ShaderError, malformed};
use crate::program::{MAX_TYPE_DEPTH, Slot, StructMember, TOO_DEEP, Type, UNBINDABLE};

pub(super) struct Types<'a> {
    pub index: &'a Index<'a>,
    pub declarations: &'a Declarations,
}

/// The struct member whose decorations give the layout of a matrix inside it.
type Owner = Option<(Id, u32)>;

impl Types<'_> {
    pub fn slot(&self, variable: Instruction<'_>, uses: &ImageUse) -> Result<Slot, ShaderError> {
        let id = variable.operand(1)?;
        let ty = self.declarations.pointee(variable)?;
        let has = |id, member, decoration| self.index.decoration(id, member, decoration).is_some();
        let item = self.index.definition(ty.id)?;
        let is_uniform = variable.operand(2)? == StorageClass::Uniform as u32;
        match item.op {
            Some(Op::TypeStruct) if is_uniform && !has(ty.id, None, Decoration::BufferBlock) => {
                Ok(Slot::Uniform(self.layout(&ty)?))
            }
            Some(Op::TypeStruct) => {
                let mut members = 0..item.operands.len() as u32 - 1;
                let read_only = has(id, None, Decoration::NonWritable)
                    || members.all(|member| has(ty.id, Some(member), Decoration::NonWritable));
                Ok(Slot::Storage { ty: self.layout(&ty)?, writable: !read_only })
            }
            Some(Op::TypeSampler) => Ok(images::sampler(self.index, id, uses)),
            Some(Op::TypeImage) => images::image(self.index, self.declarations, id, item, uses),
            _ => Err(ShaderError::new(UNBINDABLE)),
        }
    }

    /// The type as the host sees it, for which the module must state every offset and stride.
    pub fn layout(&self, ty: &types::Type) -> Result<Type, ShaderError> {
        self.nested(ty, None, 0)
    }

    fn require(
        &self,
        id: Id,
        member: Option<u32>,
        decoration: Decoration,
    ) -> Result<(), ShaderError> {
        match self.index.decoration(id, member, decoration) {
            Some(_) => Ok(()),
            None => Err(malformed(&format!("a buffer's type lacks its {decoration:?}"))),
        }
    }

    fn nested(&self, ty: &types::Type, owner: Owner, depth: u32) -> Result<Type, ShaderError> {
        if depth > MAX_TYPE_DEPTH {
            return Err(ShaderError::new(TOO_DEEP));
        }
        Ok(match &ty.form {
            Form::Vector(components) => {
                Type::Vector { scalar: scalar(&components.ty)?, length: components.count as u32 }
            }
            Form::Matrix(columns) => {
                let Form::Vector(rows) = &columns.ty.form else {
                    return Err(malformed("a matrix has no vectors for its columns"));
                };
                let (parent, member) =
                    owner.ok_or_else(|| malformed("a matrix is in no struct"))?;
                self.require(parent, Some(member), Decoration::MatrixStride)?;
                Type::Matrix {
                    scalar: scalar(&rows.ty)?,
                    columns: columns.count as u32,
                    rows: rows.count as u32,
                    column_stride: columns.stride,
                    row_stride: rows.stride,
                }
            }
            Form::Array(elements) | Form::RuntimeArray(elements) => {
                let Parts { ty: element, count, stride } = elements;
                let element = Box::new(self.nested(element, owner, depth + 1)?);
                self.require(ty.id, None, Decoration::ArrayStride)?;
                Type::Array { element, length: (*count > 0).then_some(*count), stride: *stride }
            }
            Form::Struct(members) => self.structure(ty.id, members, depth)?,
            _ => Type::Scalar(scalar(ty)?),
        })
    }

    fn structure(&self, id: Id, declared: &[Member], depth: u32) -> Result<Type, ShaderError> {
        let mut members = Vec::new();
        for (position, member) in (0..).zip(declared) {
            self.require(id, Some(position), Decoration::Offset)?;
            members.push(StructMember {
                name: self.index.name(id, Some(position)),
                offset: member.offset,
                ty: self.nested(&member.ty, Some((id, position)), depth + 1)?,
            });
        }
        let ends = members.iter().map(|member| member.offset.saturating_add(member.ty.size()));
        let size = ends.max().ok_or_else(|| malformed("a buffer's struct is empty"))?;
        Type::structure(members, size).map_err(ShaderError::new)
    }
}
