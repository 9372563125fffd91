//! Accesses to textures. The nearest texel stands in for a sample, whose operands are listed apart.

use spirv::{ImageOperands, Op};

use super::state::{Lowering, Pointer, Value};
use crate::alu::{Alu, Operation};
use crate::error::{Error, Result};
use crate::graph::{Fetch, Kind, Lookup, NodeId, SpaceId, ZERO};
use crate::words::Instruction;

impl Lowering<'_> {
    pub(super) fn texture(&mut self, op: Op, item: Instruction<'_>) -> Result<bool> {
        let row = match op {
            Op::ImageFetch
            | Op::ImageRead
            | Op::ImageSampleImplicitLod
            | Op::ImageSampleExplicitLod
            | Op::ImageSampleProjImplicitLod
            | Op::ImageSampleProjExplicitLod
            | Op::ImageSampleDrefImplicitLod
            | Op::ImageSampleDrefExplicitLod
            | Op::ImageSampleProjDrefImplicitLod
            | Op::ImageSampleProjDrefExplicitLod
            | Op::ImageGather
            | Op::ImageDrefGather => {
                let lookup = self.lookup(op, item)?;
                self.texels(item, lookup)?
            }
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

    fn lookup(&mut self, op: Op, item: Instruction<'_>) -> Result<Lookup> {
        use Op::*;
        let compares = matches!(
            op,
            ImageSampleDrefImplicitLod
                | ImageSampleDrefExplicitLod
                | ImageSampleProjDrefImplicitLod
                | ImageSampleProjDrefExplicitLod
                | ImageDrefGather
        );
        let is_projective = (ImageSampleProjImplicitLod as u32
            ..=ImageSampleProjDrefExplicitLod as u32)
            .contains(&(op as u32));
        let mut coordinates = self.row(item, 3)?.to_vec();
        let mut lookup = Lookup {
            fetch: match op {
                ImageFetch | ImageRead => Fetch::Texel,
                ImageGather => Fetch::Gather { channel: self.scalar(item, 4)? },
                ImageDrefGather => Fetch::Gather { channel: ZERO },
                _ => Fetch::Sample,
            },
            divisor: coordinates.pop_if(|_| is_projective),
            coordinates,
            offset: [ZERO; 3],
            level: ZERO,
            reference: compares.then(|| self.scalar(item, 4)).transpose()?,
            others: Vec::new(),
        };
        let mask = if compares || op == ImageGather { 5 } else { 4 };
        let mut next = mask + 1;
        for option in ImageOperands::from_bits_truncate(item.operand(mask).unwrap_or(0)).iter() {
            let end = next + if option == ImageOperands::GRAD { 2 } else { 1 };
            for operand in next..end.min(item.operands.len()) {
                let row = self.row(item, operand)?;
                match option {
                    ImageOperands::LOD => lookup.level = self.scalar(item, operand)?,
                    ImageOperands::CONST_OFFSET | ImageOperands::OFFSET => {
                        lookup.offset = [0, 1, 2].map(|at| row.get(at).copied().unwrap_or(ZERO));
                    }
                    _ => lookup.others.extend(row.iter().take(8)),
                }
            }
            next = end;
        }
        Ok(lookup)
    }

    fn texels(&mut self, item: Instruction<'_>, lookup: Lookup) -> Result<Vec<NodeId>> {
        let pointer = self.pointer(item, 2)?;
        let space = pointer.space.ok_or(Error::UNFIT_OPERAND)?;
        let Lookup { fetch, ref coordinates, offset, .. } = lookup;
        let mut rest = Vec::from_iter(coordinates.iter().copied().skip(2));
        rest.extend(lookup.divisor.into_iter().chain(lookup.reference));
        rest.extend(offset.iter().chain([&lookup.level]).chain(&lookup.others));
        // The constant keeps a gather apart from a sample at the same place.
        if let Fetch::Gather { channel } = fetch {
            rest.extend([channel, self.graph.constant(Op::ImageGather as u64)]);
        }
        let is_sampled = fetch != Fetch::Texel;
        let is_exact = !is_sampled && rest.iter().all(|&value| value == ZERO);
        rest.push(self.slots.get(pointer.slot));
        let [x, y] = [0, 1].map(|axis| {
            let coordinate = coordinates.get(axis).copied().unwrap_or(ZERO);
            let extent = self.extent(space, axis, ZERO);
            match (is_sampled, offset[axis]) {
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
        // A texel's offset is then part of its place.
        let lookup = match (is_sampled, &coordinates[..]) {
            (false, [_, _, rest @ ..]) => Lookup {
                coordinates: [&[x, y], rest].concat(),
                offset: [ZERO, ZERO, offset[2]],
                ..lookup
            },
            (false, _) => Lookup { coordinates: vec![x], offset: [ZERO; 3], ..lookup },
            (true, _) => lookup,
        };
        self.graph.lookups.insert(access, lookup);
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
