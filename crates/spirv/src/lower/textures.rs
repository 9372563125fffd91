//! Accesses to textures. A filtered sample is stood in for by the nearest texel.

use spirv::{ImageOperands, Op};

use super::state::{Lowering, Pointer, Value};
use crate::alu::{Alu, Operation};
use crate::error::{Error, Result};
use crate::graph::{Kind, NodeId, Purpose, SpaceId, ZERO};
use crate::words::Instruction;

impl Lowering<'_> {
    pub(super) fn texture(&mut self, op: Op, item: Instruction<'_>) -> Result<bool> {
        let row = match op {
            Op::ImageFetch | Op::ImageRead => self.texels(item, 4, Purpose::Read)?,
            Op::ImageSampleImplicitLod
            | Op::ImageSampleExplicitLod
            | Op::ImageSampleProjImplicitLod
            | Op::ImageSampleProjExplicitLod => self.texels(item, 4, Purpose::Sample)?,
            Op::ImageSampleDrefImplicitLod
            | Op::ImageSampleDrefExplicitLod
            | Op::ImageSampleProjDrefImplicitLod
            | Op::ImageSampleProjDrefExplicitLod
            | Op::ImageGather
            | Op::ImageDrefGather => self.texels(item, 5, Purpose::Sample)?,
            Op::ImageWrite => {
                let texture = self.pointer(item, 0)?;
                self.write_texel(&texture, &self.row(item, 1)?, &self.row(item, 2)?)?;
                return Ok(true);
            }
            Op::ImageTexelPointer => {
                let texel = Value::Texel(self.pointer(item, 2)?, self.row(item, 3)?);
                self.values.insert(item.operand(1)?, texel);
                return Ok(true);
            }
            Op::ImageQuerySize | Op::ImageQuerySizeLod => {
                let space = self.texture_space(item, 2)?;
                let level = self.scalar(item, 3).unwrap_or(ZERO);
                (0..self.result_type(item)?.width()?)
                    .map(|axis| self.extent(space, axis, level))
                    .collect()
            }
            Op::ImageQueryLevels | Op::ImageQuerySamples | Op::ImageQueryLod => {
                let one = self.graph.constant(1);
                let guess = Kind::Compute(Operation::new(Alu::Guessed, 32));
                vec![self.graph.share(guess, [one, ZERO, ZERO]); self.result_type(item)?.width()?]
            }
            _ => return Ok(false),
        };
        let has_implicit_level = matches!(
            op,
            Op::ImageSampleImplicitLod
                | Op::ImageSampleProjImplicitLod
                | Op::ImageSampleDrefImplicitLod
                | Op::ImageSampleProjDrefImplicitLod
                | Op::ImageQueryLod
        );
        for &node in row.iter().filter(|_| has_implicit_level) {
            self.graph.push(Kind::Derivative, [node, ZERO, ZERO]);
        }
        self.define(item, row).map(|()| true)
    }

    /// The layer and all four channels are kept, each at a place of its own.
    fn write_texel(
        &mut self,
        texture: &Pointer,
        at: &[NodeId],
        texel: &[NodeId],
    ) -> Result<NodeId> {
        let space = texture.space.ok_or(Error::UNFIT_OPERAND)?;
        let [x, y, layer] = [0, 1, 2].map(|axis| at.get(axis).copied().unwrap_or(ZERO));
        let keep = Kind::Compute(Operation::new(Alu::Keep, 32));
        let rest = (0..4).fold(layer, |kept, channel| {
            self.graph.share(keep, [kept, texel.get(channel).copied().unwrap_or(ZERO), ZERO])
        });
        let store = self.graph.push(Kind::Texture { space, is_store: true }, [x, y, rest]);
        self.slots.set(texture.slot, &[store]);
        Ok(store)
    }

    /// Writes to a texture are not read back here, so what an atomic finds and leaves is guessed.
    pub(super) fn atomic_on_texel(
        &mut self,
        texture: &Pointer,
        at: &[NodeId],
        value: NodeId,
    ) -> Result<NodeId> {
        let space = texture.space.ok_or(Error::UNFIT_OPERAND)?;
        let left = self.graph.unary(Alu::Guessed, 32, value);
        let access = self.write_texel(texture, at, &[left])?;
        let [x, y, _] = self.graph.node(access).operands;
        let found = self.graph.share(Kind::Texel { space, channel: 0 }, [x, y, access]);
        Ok(self.graph.unary(Alu::Guessed, 32, found))
    }

    pub(super) fn texture_space(&self, item: Instruction<'_>, operand: usize) -> Result<SpaceId> {
        self.pointer(item, operand)?.space.ok_or(Error::UNFIT_OPERAND)
    }

    fn extent(&mut self, space: SpaceId, axis: usize, level: NodeId) -> NodeId {
        let full = self.graph.leaf(Kind::Extent { space, axis: axis as u8 });
        match (axis, level) {
            (2.., _) => self.graph.unary(Alu::Guessed, 32, full),
            (_, ZERO) => full,
            _ => {
                let halved = self.graph.binary(Alu::Shr, 32, full, level);
                self.graph.with_integer(Alu::UMax, 32, halved, 1)
            }
        }
    }

    /// One node that needs all of these, or `ZERO` if they are all 0.
    fn kept(&mut self, values: &[NodeId]) -> NodeId {
        let keep = Kind::Compute(Operation::new(Alu::Keep, 32));
        let values = values.iter().filter(|&&value| value != ZERO);
        values.fold(ZERO, |kept, &value| self.graph.share(keep, [kept, value, ZERO]))
    }

    /// The texels by which an access is moved along each axis. It is empty if there is no offset.
    fn texel_offset(&mut self, item: Instruction<'_>, options: usize) -> Result<Vec<NodeId>> {
        let given = ImageOperands::from_bits_truncate(item.operand(options).unwrap_or(0));
        if !given.intersects(ImageOperands::CONST_OFFSET | ImageOperands::OFFSET) {
            return Ok(Vec::new());
        }
        let earlier = [(ImageOperands::BIAS, 1), (ImageOperands::LOD, 1), (ImageOperands::GRAD, 2)];
        let earlier = earlier.into_iter().filter(|(option, _)| given.contains(*option));
        Ok(self.row(item, options + 1 + earlier.map(|(_, words)| words).sum::<usize>())?.to_vec())
    }

    /// `options` is the place of the mask of optional operands.
    fn texels(
        &mut self,
        item: Instruction<'_>,
        options: usize,
        purpose: Purpose,
    ) -> Result<Vec<NodeId>> {
        let pointer = self.pointer(item, 2)?;
        let at = self.row(item, 3)?;
        let space = pointer.space.ok_or(Error::UNFIT_OPERAND)?;
        let mut rest = at[at.len().min(2)..].to_vec();
        for operand in (4..item.operands.len()).filter(|&operand| operand != options) {
            rest.extend(self.row(item, operand)?.iter().take(4));
        }
        let offset = self.texel_offset(item, options)?;
        let is_sampled = purpose == Purpose::Sample;
        let is_exact = !is_sampled && rest.iter().all(|&value| value == ZERO);
        rest.push(self.slots.get(pointer.slot));
        let [x, y] = [0, 1].map(|axis| {
            let coordinate = at.get(axis).copied().unwrap_or(ZERO);
            let extent = self.extent(space, axis, ZERO);
            match (is_sampled, offset.get(axis).copied().unwrap_or(ZERO)) {
                (true, offset) => {
                    let nearest = Kind::Compute(Operation::new(Alu::Nearest, 32));
                    self.graph.share(nearest, [coordinate, extent, offset])
                }
                (false, ZERO) => coordinate,
                (false, offset) => self.graph.binary(Alu::Add, 32, coordinate, offset),
            }
        });
        let rest = self.kept(&rest);
        let access = self.graph.share(Kind::Texture { space, is_store: false }, [x, y, rest]);
        let ty = self.result_type(item)?;
        let channel = |channel| {
            let texel = self.graph.share(Kind::Texel { space, channel }, [x, y, access]);
            if is_exact && ty.bits == 32 {
                texel
            } else {
                self.graph.unary(Alu::Guessed, 32, texel)
            }
        };
        Ok((0..ty.width()?.min(4) as u8).map(channel).collect())
    }
}
