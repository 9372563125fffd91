//! Copies a module instruction by instruction, with room to add new ones.

use std::collections::HashMap;

use shader_bench_spirv::{HEADER_WORDS, Id, Index, Instruction};
use spirv::{Dim, Op};

use crate::error::{ShaderError, malformed};

/// The position in the header of the least id that is not in use.
const BOUND: usize = 3;

pub(super) struct Writer<'a> {
    source: &'a [u32],
    pub words: Vec<u32>,
    /// Those that were added.
    types: HashMap<(Op, Vec<u32>), Id>,
}

/// Where the variables begin among the operands of an entry point, which is after its name.
pub(super) fn interface_start(operands: &[u32]) -> usize {
    let name = operands.iter().skip(2).position(|word| word >> 24 == 0);
    name.map_or(operands.len(), |last| last + 3)
}

impl<'a> Writer<'a> {
    pub fn new(source: &'a [u32]) -> Result<Self, ShaderError> {
        if source[BOUND] > 1 << 30 {
            return Err(malformed("its ids are past the limit of 2^30"));
        }
        Ok(Self { source, words: source[..HEADER_WORDS].to_vec(), types: HashMap::new() })
    }

    pub fn id(&mut self) -> Id {
        self.words[BOUND] += 1;
        self.words[BOUND] - 1
    }

    pub fn put(&mut self, op: Op, operands: &[u32]) {
        self.words.push((operands.len() as u32 + 1) << 16 | op as u32);
        self.words.extend(operands);
    }

    /// An instruction with a result, whose id is returned.
    pub fn value(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        let id = self.id();
        self.put(op, &[&[ty, id], operands].concat());
        id
    }

    pub fn copy(&mut self, item: &Instruction<'_>) {
        self.words.extend(&self.source[item.position - 1..item.position + item.operands.len()]);
    }

    /// Declares the type of a 2-D image. `rest` are its operands after the hint about depth. No type may
    /// be declared twice, so it gets the first hint that no other has. Vulkan ignores that hint.
    pub fn flat_image(
        &mut self,
        index: &Index<'_>,
        [id, texel]: [Id; 2],
        rest: [u32; 4],
    ) -> Result<(), ShaderError> {
        let mut types = [0, 2, 1]
            .map(|depth| [&[id, texel, Dim::Dim2D as u32, depth], &rest[..]].concat())
            .into_iter();
        let operands = types
            .find(|own| {
                index.all(Op::TypeImage).all(|other| other.operands.get(1..) != own.get(1..))
            })
            .ok_or_else(|| {
                ShaderError::new("it has too many types of image that are nearly alike")
            })?;
        self.put(Op::TypeImage, &operands);
        Ok(())
    }

    /// The type that the module declares with these operands, or else a new one.
    pub fn ty(&mut self, index: &Index<'_>, op: Op, operands: &[u32]) -> Id {
        let declared = index.all(op).find(|ty| ty.operands.get(1..) == Some(operands));
        let key = (op, operands.to_vec());
        declared.map(|ty| ty.operands[0]).or(self.types.get(&key).copied()).unwrap_or_else(|| {
            let id = self.id();
            self.types.insert(key, id);
            self.put(op, &[&[id], operands].concat());
            id
        })
    }
}
