//! The instructions that a graph of the code as it is written keeps whole, where a compiler would
//! take them apart.

use spirv::{GlslStd450Op as Glsl, ImageOperands, Op};

use super::state::{Lowering, Pointer};
use crate::alu::Alu;
use crate::error::{Error, Result};
use crate::graph::{
    Access, Address, Class, Kind, NodeId, Purpose, SpaceId, Subscript, TextureAccess, Update,
    Written, ZERO,
};
use crate::types::{Form, Type};
use crate::words::Instruction;

/// Whether the compiled form of an instruction has comparisons or arithmetic that its author did
/// not write, and that would mislead a reader.
fn is_expanded(op: Op) -> bool {
    matches!(op, Op::FRem | Op::FMod | Op::IsNan | Op::IsInf | Op::Not)
        || matches!(op, Op::BitFieldUExtract | Op::BitFieldSExtract | Op::BitFieldInsert)
        || matches!(op, Op::VectorTimesMatrix | Op::MatrixTimesVector | Op::MatrixTimesMatrix)
        || matches!(op, Op::UMulExtended | Op::SMulExtended | Op::IAddCarry | Op::ISubBorrow)
}

/// Whether each component of the result follows from the same component of the operands.
fn is_componentwise(function: Glsl) -> bool {
    use Glsl::*;
    (Round as u32..=InverseSqrt as u32).contains(&(function as u32))
        || (FMin as u32..=Fma as u32).contains(&(function as u32))
        || matches!(function, NMin | NMax | NClamp)
}

fn address(pointer: &Pointer, space: SpaceId) -> Address {
    Address { space, offset: pointer.offset, subscripts: pointer.subscripts.clone() }
}

fn distinct(mut nodes: Vec<NodeId>) -> Vec<NodeId> {
    nodes.sort_unstable();
    nodes.dedup();
    nodes
}

impl Lowering<'_> {
    pub(super) fn as_written(&mut self, op: Op, item: Instruction<'_>) -> Result<bool> {
        let row = match op {
            _ if is_expanded(op) => return self.unknown_result(item).map(|()| true),
            Op::ControlBarrier | Op::MemoryBarrier => return Ok(true),
            Op::SMod => {
                let (rows, bits) = self.rows(item, 2)?;
                self.each(&rows, |graph, [a, b, ..]| graph.binary(Alu::SRem, bits, a, b))
            }
            Op::VectorExtractDynamic => {
                let components = Written::Component(self.row(item, 2)?.to_vec());
                let index = self.scalar(item, 3)?;
                vec![self.graph.push_written(components, index)]
            }
            Op::VectorInsertDynamic => {
                let new = self.scalar(item, 3)?;
                self.row(item, 2)?.iter().map(|&old| self.any_of(vec![old, new])).collect()
            }
            Op::ExtInst => {
                let function = self.glsl_function(item)?;
                if !is_componentwise(function) {
                    return Err(Error::unknown(function));
                }
                let (rows, _) = self.rows(item, 4)?;
                self.each(&rows, |graph, operands| {
                    let operands = operands.into_iter().take(rows.len()).collect();
                    graph.push_written(Written::Function(function, operands), ZERO)
                })
            }
            Op::ImageQuerySize | Op::ImageQuerySizeLod => {
                let space = self.texture_space(item, 2)?;
                let axes = 0..self.result_type(item)?.width()?;
                axes.map(|axis| self.graph.leaf(Kind::Extent { space, axis: axis as u8 })).collect()
            }
            Op::ImageFetch | Op::ImageRead => self.channels(item, Purpose::Read, 4)?,
            Op::ImageSampleImplicitLod | Op::ImageSampleExplicitLod => {
                self.channels(item, Purpose::Sample, 4)?
            }
            Op::ImageSampleDrefImplicitLod
            | Op::ImageSampleDrefExplicitLod
            | Op::ImageGather
            | Op::ImageDrefGather => self.channels(item, Purpose::Sample, 5)?,
            Op::ImageTexelPointer => {
                let access = self.texture_access(item, 2, Purpose::Atomic(Update::Exchange))?;
                self.graph.push_written(Written::TextureAccess(access), ZERO);
                Vec::new()
            }
            Op::ImageWrite => {
                let values = self.row(item, 2)?.to_vec();
                let access =
                    TextureAccess { values, ..self.texture_access(item, 0, Purpose::Write)? };
                self.graph.push_written(Written::TextureAccess(access), ZERO);
                return Ok(true);
            }
            _ => return Ok(false),
        };
        self.define(item, row).map(|()| true)
    }

    /// Code as it is written goes on past an instruction that cannot be lowered. Compiled code ends.
    pub(super) fn pass_over(&mut self, item: Instruction<'_>, why: Error) -> Result<()> {
        if !self.is_as_written() {
            return Err(why);
        }
        let has_result = item.operands.len() > 1
            && item.op.is_none_or(|op| !op.is_type())
            && self.result_type(item).is_ok();
        if has_result { self.unknown_result(item) } else { Ok(()) }
    }

    /// Gives an instruction a result that depends on all its operands.
    fn unknown_result(&mut self, item: Instruction<'_>) -> Result<()> {
        let first = if item.op == Some(Op::ExtInst) { 4 } else { 2 };
        let mut operands = Vec::new();
        for &id in item.operands_from(first) {
            if let Ok((_, row)) = self.typed(id) {
                self.spend(row.len())?;
                operands.extend(row.iter());
            }
        }
        let node = self.graph.push_written(Written::Unknown(distinct(operands)), ZERO);
        self.define(item, vec![node; self.result_type(item)?.width()?])
    }

    fn any_of(&mut self, nodes: Vec<NodeId>) -> NodeId {
        match distinct(nodes) {
            nodes if nodes.len() == 1 => nodes[0],
            nodes => self.graph.push_written(Written::AnyOf(nodes), ZERO),
        }
    }

    /// One link of an access chain into memory. A computed index into a vector or a matrix is
    /// taken to be 0.
    pub(super) fn step_as_written(&mut self, pointer: &mut Pointer, index: NodeId) -> Result<()> {
        let mut position = self.graph.as_constant(index).unwrap_or(0);
        if let Form::Array(parts) | Form::RuntimeArray(parts) = &pointer.ty.form {
            let length = Some(parts.count).filter(|&count| count > 0);
            pointer.subscripts.push(Subscript { index, stride: parts.stride, length });
            position = 0;
        }
        let part = pointer.ty.part(position)?;
        pointer.offset = pointer.offset.wrapping_add(part.offset);
        pointer.ty = part.ty;
        Ok(())
    }

    pub(super) fn access_as_written(
        &mut self,
        pointer: &Pointer,
        space: SpaceId,
        purpose: Purpose,
        values: &[NodeId],
    ) -> NodeId {
        let access = Access { address: address(pointer, space), purpose, values: values.to_vec() };
        self.graph.push_written(Written::Access(access), ZERO)
    }

    pub(super) fn load_as_written(
        &mut self,
        pointer: &Pointer,
        space: SpaceId,
    ) -> Result<Vec<NodeId>> {
        let width = pointer.ty.width()?;
        self.access_as_written(pointer, space, Purpose::Read, &[]);
        if self.graph.spaces[space].class == Class::Private {
            return Ok(vec![self.slots.get(pointer.slot); width]);
        }
        Ok(self.loaded(address(pointer, space), &pointer.ty))
    }

    /// The scalars of a value in memory. All elements of an array are one, at an unknown index.
    fn loaded(&mut self, mut address: Address, ty: &Type) -> Vec<NodeId> {
        let moved =
            |by: u64| Address { offset: address.offset.wrapping_add(by), ..address.clone() };
        match &ty.form {
            _ if ty.scalars == 0 => Vec::new(),
            Form::Struct(members) => members
                .iter()
                .flat_map(|member| self.loaded(moved(member.offset), &member.ty))
                .collect(),
            Form::Vector(parts) | Form::Matrix(parts) => (0..parts.count)
                .flat_map(|at| self.loaded(moved(at.wrapping_mul(parts.stride)), &parts.ty))
                .collect(),
            Form::Array(parts) => {
                let index = self.graph.push_written(Written::Unknown(Vec::new()), ZERO);
                let length = Some(parts.count);
                address.subscripts.push(Subscript { index, stride: parts.stride, length });
                self.loaded(address, &parts.ty).repeat(parts.count as usize)
            }
            _ => vec![self.graph.push_written(Written::Loaded(address), ZERO)],
        }
    }

    /// A local variable in memory is one slot, with any value that was stored since it was last
    /// stored as a whole.
    pub(super) fn store_as_written(&mut self, pointer: &Pointer, space: SpaceId, row: &[NodeId]) {
        self.access_as_written(pointer, space, Purpose::Write, row);
        let variable = &self.graph.spaces[space];
        if variable.class == Class::Private {
            let is_whole = pointer.ty.bytes == variable.bytes;
            let earlier = (!is_whole).then(|| self.slots.get(pointer.slot));
            let held = self.any_of([row, earlier.as_slice()].concat());
            self.slots.set(pointer.slot, &[held]);
        }
    }

    /// `image` is the position of the image among the operands. The coordinates follow it.
    fn texture_access(
        &self,
        item: Instruction<'_>,
        image: usize,
        purpose: Purpose,
    ) -> Result<TextureAccess> {
        Ok(TextureAccess {
            space: self.texture_space(item, image)?,
            coordinates: self.row(item, image + 1)?.iter().copied().take(4).collect(),
            purpose,
            values: Vec::new(),
            level: None,
            has_gradients: false,
        })
    }

    /// `mask` is the position of the operand that says which optional ones follow it.
    fn channels(
        &mut self,
        item: Instruction<'_>,
        purpose: Purpose,
        mask: usize,
    ) -> Result<Vec<NodeId>> {
        let options = ImageOperands::from_bits_truncate(item.operand(mask).unwrap_or(0));
        let has_level = options.intersects(ImageOperands::LOD | ImageOperands::BIAS);
        let access = TextureAccess {
            level: has_level.then(|| self.scalar(item, mask + 1)).transpose()?,
            has_gradients: options.contains(ImageOperands::GRAD),
            ..self.texture_access(item, 2, purpose)?
        };
        let access = self.graph.push_written(Written::TextureAccess(access), ZERO);
        let channels = 0..self.result_type(item)?.width()?.min(4) as u8;
        Ok(channels
            .map(|channel| self.graph.push_written(Written::Channel(channel), access))
            .collect())
    }
}
