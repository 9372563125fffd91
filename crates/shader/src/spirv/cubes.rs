//! wgpu cannot bind a cube as a storage image. So it becomes an array of its faces, which has the
//! same coordinates.

use std::collections::HashSet;

use shader_bench_spirv::{Index, instructions};
use spirv::{Dim, Op};

use super::writer::Writer;
use crate::error::ShaderError;

const STORAGE: u32 = 2;

pub(super) fn as_arrays(words: Vec<u32>) -> Result<Vec<u32>, ShaderError> {
    let index = Index::new(&words)?;
    let is_cube = |operands: &[u32]| matches!(*operands, [_, _, dim, _, 0, 0, STORAGE, ..] if dim == Dim::DimCube as u32);
    let cubes = index.all(Op::TypeImage).filter(|ty| is_cube(ty.operands));
    let cubes: HashSet<_> = cubes.map(|ty| ty.operands[0]).collect();
    if cubes.is_empty() {
        return Ok(words);
    }
    let mut out = Writer::new(&words)?;
    let mut sizes = None;
    let mut loaded = HashSet::new();
    for item in instructions(&words) {
        if item.op == Some(Op::Function) && sizes.is_none() {
            let integer = out.ty(&index, Op::TypeInt, &[32, 1]);
            let [two, three] =
                [2, 3].map(|count| out.ty(&index, Op::TypeVector, &[integer, count]));
            sizes = Some((two, three, out.value(Op::ConstantNull, two, &[])));
        }
        match (item.op, item.operands, sizes) {
            (Some(Op::TypeImage), &[id, texel, .., format], _) if cubes.contains(&id) => {
                out.flat_image(&index, [id, texel], [1, 0, STORAGE, format])?;
            }
            (Some(Op::ImageQuerySize), &[ty, id, image], Some((two, three, zero)))
                if loaded.contains(&image) =>
            {
                let all = out.value(Op::ImageQuerySize, three, &[image]);
                let face = out.value(Op::VectorShuffle, two, &[all, all, 0, 1]);
                // The sum has the type that was asked for, signed or not.
                out.put(Op::IAdd, &[ty, id, face, zero]);
            }
            (Some(Op::Load | Op::CopyObject | Op::FunctionParameter), &[ty, id, ..], _) => {
                loaded.extend(cubes.contains(&ty).then_some(id));
                out.copy(&item);
            }
            _ => out.copy(&item),
        }
    }
    Ok(out.words)
}
