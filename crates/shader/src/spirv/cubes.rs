//! wgpu cannot bind a cube as a storage image. So it becomes an array of its faces, which has the
//! same coordinates.

use std::collections::HashMap;

use shader_bench_spirv::{Id, Index, instructions};
use spirv::{Capability, Dim, Op};

use super::writer::Writer;
use crate::error::ShaderError;

const STORAGE: u32 = 2;

/// What turns the size of an array of faces into that of its cubes.
struct Sizes {
    /// The types of two integers and of three.
    types: [Id; 2],
    /// `(1, 1, 6)`, and its first two.
    divisors: [Id; 2],
}

impl Sizes {
    fn declare(out: &mut Writer<'_>, index: &Index<'_>) -> Self {
        let integer = out.ty(index, Op::TypeInt, &[32, 1]);
        let types = [2, 3].map(|count| out.ty(index, Op::TypeVector, &[integer, count]));
        let [one, six] = [1, 6].map(|value| out.value(Op::Constant, integer, &[value]));
        let divisors = [0, 1]
            .map(|at| out.value(Op::ConstantComposite, types[at], &[one, one, six][..2 + at]));
        Self { types, divisors }
    }

    /// The quotient has the type `ty` that was asked for, signed or not.
    fn query(&self, out: &mut Writer<'_>, [ty, id, image]: [Id; 3], is_array: bool) {
        let mut size = out.value(Op::ImageQuerySize, self.types[1], &[image]);
        if !is_array {
            size = out.value(Op::VectorShuffle, self.types[0], &[size, size, 0, 1]);
        }
        out.put(Op::SDiv, &[ty, id, size, self.divisors[usize::from(is_array)]]);
    }
}

pub(super) fn as_arrays(words: Vec<u32>) -> Result<Vec<u32>, ShaderError> {
    let index = Index::new(&words)?;
    // Each type and each value of one, with whether it is an array of cubes.
    let mut cubes = HashMap::new();
    for ty in index.all(Op::TypeImage) {
        if let &[id, _, dim, _, arrayed, 0, STORAGE, _] = ty.operands
            && dim == Dim::DimCube as u32
        {
            cubes.insert(id, arrayed != 0);
        }
    }
    if cubes.is_empty() {
        return Ok(words);
    }
    let mut out = Writer::new(&words)?;
    let mut sizes = None;
    for item in instructions(&words) {
        if item.op == Some(Op::Function) && sizes.is_none() {
            sizes = Some(Sizes::declare(&mut out, &index));
        }
        match (item.op, item.operands, &sizes) {
            (Some(Op::Capability), &[own], _) if own == Capability::ImageCubeArray as u32 => {
                out.put(Op::Capability, &[Capability::SampledCubeArray as u32]);
            }
            (Some(Op::TypeImage), &[id, texel, .., format], _) if cubes.contains_key(&id) => {
                out.flat_image(&index, [id, texel], [1, 0, STORAGE, format])?;
            }
            (Some(Op::ImageQuerySize), &[ty, id, image], Some(sizes))
                if cubes.contains_key(&image) =>
            {
                sizes.query(&mut out, [ty, id, image], cubes[&image]);
            }
            (Some(Op::Load | Op::CopyObject | Op::FunctionParameter), &[ty, id, ..], _) => {
                cubes.extend(cubes.get(&ty).map(|&is_array| (id, is_array)));
                out.copy(&item);
            }
            _ => out.copy(&item),
        }
    }
    Ok(out.words)
}
