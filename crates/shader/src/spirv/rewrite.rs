//! The changes that make a module written for Vulkan do under wgpu what it does there.
//!
//! Each copies the instructions that it has no business with, known or not, as they are.

use std::collections::{HashMap, HashSet};

use shader_bench_spirv::{Id, Index, Instruction, instructions};
use spirv::{BuiltIn, Decoration, Op, StorageClass};

use super::writer::{Writer, interface_start};
use crate::error::ShaderError;

/// A sampler that is split off has its texture's binding plus this, until a plan finds it a free one.
pub(super) const SPLIT_BINDINGS: u32 = 1 << 16;

fn takes_sampled_image(op: Op) -> bool {
    let is_within = |first: Op, last: Op| (first as u32..=last as u32).contains(&(op as u32));
    is_within(Op::ImageSampleImplicitLod, Op::ImageSampleProjDrefExplicitLod)
        || is_within(Op::ImageSparseSampleImplicitLod, Op::ImageSparseSampleProjDrefExplicitLod)
        || matches!(
            op,
            Op::ImageGather
                | Op::ImageDrefGather
                | Op::ImageSparseGather
                | Op::ImageSparseDrefGather
                | Op::ImageQueryLod
                | Op::Image
        )
}

/// wgpu binds no combined image sampler. So each variable, parameter and value of that type becomes
/// the image and gets a twin for the sampler, and the two are joined where they are used.
pub(super) fn with_samplers_split(
    words: &[u32],
    index: &Index<'_>,
) -> Result<Vec<u32>, ShaderError> {
    let images = index.all(Op::TypeSampledImage).map(|ty| Ok((ty.operand(0)?, ty.operand(1)?)));
    let images: HashMap<Id, Id> = images.collect::<Result<_, ShaderError>>()?;
    let pointers = index.all(Op::TypePointer).filter_map(|pointer| match *pointer.operands {
        [id, _, pointee] if images.contains_key(&pointee) => Some(id),
        _ => None,
    });
    let pointers: HashSet<_> = pointers.collect();
    let indexes_array = |instruction: Instruction<'_>| {
        matches!(instruction.op, Some(Op::AccessChain | Op::InBoundsAccessChain))
            && instruction.operands.first().is_some_and(|ty| pointers.contains(ty))
    };
    if pointers.is_empty() || instructions(words).any(indexes_array) {
        return Ok(words.to_vec());
    }

    let mut out = Writer::new(words)?;
    let declared = index.all(Op::TypeSampler).next().map(|ty| ty.operands[0]);
    let sampler = declared.unwrap_or_else(|| out.id());
    let sampler_pointer = out.id();
    // For a combined type, the types of its two halves.
    let halves = |ty: &Id| match images.get(ty) {
        Some(&image) => Some([image, sampler]),
        None => pointers.contains(ty).then_some([*ty, sampler_pointer]),
    };
    // By the id of the image's half: the id of the sampler's, and the type that the two had.
    let mut twins = HashMap::<Id, (Id, Id)>::new();
    for item in instructions(words) {
        let (ty, id) = match (item.op, item.operands) {
            (Some(Op::Variable | Op::FunctionParameter | Op::Load), &[ty, id, ..]) => (ty, id),
            (Some(Op::CopyObject), &[ty, id, from]) if twins.contains_key(&from) => (ty, id),
            _ => continue,
        };
        twins.extend(halves(&ty).map(|_| (id, (out.id(), ty))));
    }
    let with_twins = |ids: &[Id]| {
        let both = ids.iter().flat_map(|id| [Some(*id), twins.get(id).map(|&(twin, _)| twin)]);
        both.flatten().collect::<Vec<_>>()
    };

    let mut has_sampler_types = false;
    for item in instructions(words) {
        let is_sampling_type = matches!(item.op, Some(Op::TypeSampler | Op::TypeSampledImage));
        if is_sampling_type && !std::mem::replace(&mut has_sampler_types, true) {
            out.put(Op::TypeSampler, &[sampler]);
            out.put(
                Op::TypePointer,
                &[sampler_pointer, StorageClass::UniformConstant as u32, sampler],
            );
        }
        match (item.op, item.operands) {
            (Some(Op::TypeSampler), _) => {}
            (Some(op @ Op::TypePointer), &[id, class, pointee])
                if images.contains_key(&pointee) =>
            {
                out.put(op, &[id, class, images[&pointee]]);
            }
            (Some(op @ Op::TypeFunction), [id, result, parameters @ ..]) => {
                let split =
                    parameters.iter().flat_map(|ty| halves(ty).map_or(vec![*ty], Vec::from));
                out.put(op, &[*id, *result].into_iter().chain(split).collect::<Vec<_>>());
            }
            (Some(op @ Op::EntryPoint), operands) => {
                let (head, interface) = operands.split_at(interface_start(operands));
                out.put(op, &[head, &with_twins(interface)].concat());
            }
            (Some(op @ Op::Decorate), &[id, decoration, value]) if twins.contains_key(&id) => {
                out.copy(&item);
                match Decoration::from_u32(decoration) {
                    Some(Decoration::DescriptorSet) => {
                        out.put(op, &[twins[&id].0, decoration, value])
                    }
                    Some(Decoration::Binding) => {
                        out.put(
                            op,
                            &[twins[&id].0, decoration, value.saturating_add(SPLIT_BINDINGS)],
                        );
                    }
                    _ => {}
                }
            }
            (
                Some(op @ (Op::Variable | Op::FunctionParameter | Op::Load | Op::CopyObject)),
                [ty, id, rest @ ..],
            ) if twins.contains_key(id) && halves(ty).is_some() => {
                let [image, sampler] = halves(ty).unwrap_or_default();
                let mut its = rest.to_vec();
                if let Some(from) = its.first_mut().filter(|_| op != Op::Variable) {
                    *from = twins.get(from).map_or(*from, |&(twin, _)| twin);
                }
                out.put(op, &[&[image, *id], rest].concat());
                out.put(op, &[&[sampler, twins[id].0], &its[..]].concat());
            }
            (Some(op @ Op::FunctionCall), [_, _, _, arguments @ ..]) => {
                out.put(op, &[&item.operands[..3], &with_twins(arguments)].concat());
            }
            (Some(op), [ty, id, image, rest @ ..])
                if takes_sampled_image(op) && twins.contains_key(image) =>
            {
                let (sampler, combined) = twins[image];
                let joined = out.value(Op::SampledImage, combined, &[*image, sampler]);
                out.put(op, &[&[*ty, *id, joined], rest].concat());
            }
            _ => out.copy(&item),
        }
    }
    Ok(out.words)
}

/// The output that holds the position, the member of it if it is a block, and the position's type.
fn position(index: &Index<'_>, function: Id) -> Option<(Id, Option<u32>, Id)> {
    let is_position = |id, member| {
        index.decoration(id, member, Decoration::BuiltIn) == Some(BuiltIn::Position as u32)
    };
    index.interface(function, StorageClass::Output).into_iter().find_map(|variable| {
        let id = variable.operands[1];
        let pointer = index.definition(variable.operands[0]).ok()?;
        let ty = pointer.operand(2).ok()?;
        if is_position(id, None) {
            return Some((id, None, ty));
        }
        let mut members = (0..).zip(&index.definition(ty).ok()?.operands[1..]);
        members
            .find(|(member, _)| is_position(ty, Some(*member)))
            .map(|(member, &ty)| (id, Some(member), ty))
    })
}

/// wgpu flips Vulkan's viewport, so that y points up. Negating y as the entry point returns puts
/// every vertex, and so every triangle's facing, where Vulkan would have it.
pub(super) fn with_y_negated(words: &[u32], function: Id) -> Result<Vec<u32>, ShaderError> {
    let index = Index::new(words)?;
    let Some((variable, member, vector)) = position(&index, function) else {
        return Ok(words.to_vec());
    };
    let float = index.definition(vector)?.operand(1)?;
    let mut out = Writer::new(words)?;
    // The pointer type and the index that reach the member.
    let mut path = None;
    let mut current = None;
    for item in instructions(words) {
        if item.op == Some(Op::Function) {
            if let (Some(member), None) = (member, current) {
                let integer = out.ty(&index, Op::TypeInt, &[32, 1]);
                let pointer = out.id();
                out.put(Op::TypePointer, &[pointer, StorageClass::Output as u32, vector]);
                path = Some((pointer, out.value(Op::Constant, integer, &[member])));
            }
            current = Some(item.operand(1)?);
        }
        if item.op == Some(Op::Return) && current == Some(function) {
            let place =
                path.map_or(variable, |(ty, at)| out.value(Op::AccessChain, ty, &[variable, at]));
            let whole = out.value(Op::Load, vector, &[place]);
            let y = out.value(Op::CompositeExtract, float, &[whole, 1]);
            let negated = out.value(Op::FNegate, float, &[y]);
            let flipped = out.value(Op::CompositeInsert, vector, &[negated, whole, 1]);
            out.put(Op::Store, &[place, flipped]);
        }
        out.copy(&item);
    }
    Ok(out.words)
}

/// The module with the variables at a group and binding moved to the binding `to`.
pub(crate) fn rebound(words: &[u32], from: (u32, u32), to: u32) -> Vec<u32> {
    let mut moved = words.to_vec();
    let Ok(index) = Index::new(words) else { return moved };
    for item in index.all(Op::Decorate) {
        if let &[id, decoration, _] = item.operands
            && decoration == Decoration::Binding as u32
            && index.place(id) == Some(from)
        {
            moved[item.position + 2] = to;
        }
    }
    moved
}
