//! wgpu has no subpasses. So an input attachment becomes a texture, which is read at the fragment's
//! own pixel.

use std::collections::HashSet;

use shader_bench_spirv::{Id, Index, instructions};
use spirv::{BuiltIn, Capability, Decoration, Dim, Op, StorageClass};

use super::writer::Writer;
use crate::error::ShaderError;

/// The types by which a fragment's position is turned into its pixel.
struct Types {
    position: Id,
    place: Id,
    pixel: Id,
}

/// `function` is the entry point.
pub(super) fn as_textures(words: Vec<u32>, function: Id) -> Result<Vec<u32>, ShaderError> {
    let index = Index::new(&words)?;
    let images = index.all(Op::TypeImage);
    let attachments = images.filter(|ty| ty.operands.get(2) == Some(&(Dim::DimSubpassData as u32)));
    let attachments: HashSet<_> = attachments.map(|ty| ty.operands[0]).collect();
    if attachments.is_empty() {
        return Ok(words);
    }
    let mut out = Writer::new(&words)?;
    let inputs = index.interface(function, StorageClass::Input);
    let declared = inputs.iter().map(|variable| variable.operands[1]).find(|&id| {
        index.decoration(id, None, Decoration::BuiltIn) == Some(BuiltIn::FragCoord as u32)
    });
    let position = declared.unwrap_or_else(|| out.id());
    let mut is_decorated = declared.is_some();
    let mut types = None;
    let mut loaded = HashSet::new();
    for item in instructions(&words) {
        if item.op == Some(Op::Function) && types.is_none() {
            let float = out.ty(&index, Op::TypeFloat, &[32]);
            let integer = out.ty(&index, Op::TypeInt, &[32, 1]);
            let [whole, place, pixel] = [[float, 4], [float, 2], [integer, 2]]
                .map(|of| out.ty(&index, Op::TypeVector, &of));
            types = Some(Types { position: whole, place, pixel });
            if declared.is_none() {
                let class = StorageClass::Input as u32;
                let pointer = out.ty(&index, Op::TypePointer, &[class, whole]);
                out.put(Op::Variable, &[pointer, position, class]);
            }
        }
        if item.op == Some(Op::Decorate) && !std::mem::replace(&mut is_decorated, true) {
            out.put(
                Op::Decorate,
                &[position, Decoration::BuiltIn as u32, BuiltIn::FragCoord as u32],
            );
        }
        match (item.op, item.operands, &types) {
            (Some(Op::Capability), &[own], _) if own == Capability::InputAttachment as u32 => {
                out.put(Op::Capability, &[Capability::Shader as u32]);
            }
            (Some(Op::Decorate), &[_, own, ..], _)
                if own == Decoration::InputAttachmentIndex as u32 => {}
            (Some(Op::EntryPoint), &[_, own, ..], _) if own == function && declared.is_none() => {
                out.put(Op::EntryPoint, &[item.operands, &[position]].concat());
            }
            (Some(Op::TypeImage), &[id, texel, _, _, arrayed, multisampled, _, format, ..], _)
                if attachments.contains(&id) =>
            {
                out.flat_image(&index, [id, texel], [arrayed, multisampled, 1, format])?;
            }
            (Some(Op::Load | Op::CopyObject | Op::FunctionParameter), [ty, id, ..], _) => {
                loaded.extend(attachments.contains(ty).then_some(*id));
                out.copy(&item);
            }
            (Some(Op::ImageRead), [ty, id, image, _, options @ ..], Some(types))
                if loaded.contains(image) =>
            {
                let whole = out.value(Op::Load, types.position, &[position]);
                let place = out.value(Op::VectorShuffle, types.place, &[whole, whole, 0, 1]);
                let pixel = out.value(Op::ConvertFToS, types.pixel, &[place]);
                out.put(Op::ImageFetch, &[&[*ty, *id, *image, pixel], options].concat());
            }
            _ => out.copy(&item),
        }
    }
    Ok(out.words)
}
