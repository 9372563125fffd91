//! Ranges of buffers and views of textures, and the uses of them that cannot go together.

use std::collections::HashMap;

use shader_bench_builds::document::{At, InputError};
use shader_bench_shader::{Access, Dimension, Slot};

use super::merged::Class;
use crate::binding::{Binding, Part, View};
use crate::draw::Image;
use crate::draw_format::BindSpec;
use crate::format::Amount;
use crate::layout::Layout;
use crate::plan::{Groups, Plan, Shape, Step};
use crate::resource_id::ResourceId;
use crate::scope::Scope;
use crate::texture::{Texture, TextureKind};

/// Stands for the count of layers where a first layer was stated alone.
const ONE_OR_A_CUBE: u32 = u32::MAX;

/// The part as far as it is written. [`settle`] completes it once sizes are known.
pub(super) fn stated(
    spec: &BindSpec,
    class: Class,
    scope: &Scope,
    at: &At<'_>,
) -> Result<Part, InputError> {
    let BindSpec::Part(part) = spec else { return Ok(Part::Whole) };
    let is_range = part.offset.is_some() || part.bytes.is_some();
    let is_view =
        [&part.level, &part.levels, &part.layer, &part.layers].iter().any(|given| given.is_some());
    let whole = |amount: &Option<Amount>, least, key| {
        amount.as_ref().map_or(Ok(0), |amount| scope.whole(amount, least, &at.key(key)))
    };
    let count = |amount: &Option<Amount>, least, key, default| {
        amount.as_ref().map_or(Ok(default), |amount| scope.count(amount, least, &at.key(key)))
    };
    match (class, is_range, is_view) {
        (_, false, false) => Ok(Part::Whole),
        (Class::Buffer, _, false) => Ok(Part::Range {
            offset: whole(&part.offset, 0, "offset")?,
            bytes: whole(&part.bytes, 4, "bytes")?,
        }),
        (Class::Texture, false, _) => Ok(Part::View(View {
            level: count(&part.level, 0, "level", 0)?,
            levels: count(&part.levels, 1, "levels", part.level.is_some().into())?,
            layer: count(&part.layer, 0, "layer", 0)?,
            layers: count(&part.layers, 1, "layers", part.layer.as_ref().map_or(0, |_| ONE_OR_A_CUBE))?,
        })),
        _ => Err(at.error(format!(
            "`{}` is a {}\n  `offset` and `bytes` are for buffers, and levels and layers for textures",
            part.name,
            class.noun()
        ))),
    }
}

fn view(mut view: View, texture: &Texture, slot: &Slot) -> Result<View, String> {
    let dimension = slot.texture().map_or(Dimension::D2, |(_, dimension)| dimension);
    let is_storage = matches!(slot, Slot::StorageTexture { .. });
    let layers = if texture.kind == TextureKind::Flat { texture.size[2] } else { 1 };
    let is_array = matches!(dimension, Dimension::D2Array | Dimension::CubeArray);
    let faces = if matches!(dimension, Dimension::Cube | Dimension::CubeArray) { 6 } else { 1 };
    if view.levels == 0 {
        view.levels = if is_storage { 1 } else { texture.levels };
    }
    view.layers = match view.layers {
        0 if is_array => layers,
        0 | ONE_OR_A_CUBE => faces,
        stated => stated,
    };
    let last = |first: u32, count: u32| u64::from(first) + u64::from(count) - 1;
    let level = last(view.level, view.levels);
    let layer = last(view.layer, view.layers);
    Err(match () {
        _ if level >= texture.levels.into() => {
            format!("has no level {level}: its `levels` is {}", texture.levels)
        }
        _ if layer >= layers.into() => format!("has no layer {layer}: it has {layers}"),
        _ if is_storage && view.levels > 1 => {
            "is bound for storage, which takes one level".to_owned()
        }
        _ if !view.layers.is_multiple_of(faces) || (!is_array && view.layers != faces) => {
            format!("is bound with {} layers, but the shader takes {faces} at a time", view.layers)
        }
        _ => return Ok(view),
    })
}

fn range(offset: u64, bytes: u64, size: u64, slot: &Slot) -> Result<Part, String> {
    let (Slot::Uniform(ty) | Slot::Storage { ty, .. }) = slot else { return Ok(Part::Whole) };
    let rest = size.saturating_sub(offset);
    let bytes = match bytes {
        0 if Layout::of(ty).1 => rest,
        0 => rest.min(ty.size().saturating_add(15) & !15),
        stated => stated,
    };
    Err(match () {
        _ if bytes > rest || rest == 0 => {
            format!("has {size} bytes, so a range cannot end at {}", offset + bytes.max(4))
        }
        _ if !(offset | bytes).is_multiple_of(4) => {
            "is bound by a range that is no multiple of 4 bytes".to_owned()
        }
        _ if bytes < ty.size() => {
            format!("is bound with {bytes} bytes, but the shader's type takes {}", ty.size())
        }
        _ => return Ok(Part::Range { offset, bytes }),
    })
}

/// A step's bindings, with every part complete and within its resource.
pub(super) fn settle(plan: &Plan, step: &Step, at: &At<'_>) -> Result<Vec<Binding>, InputError> {
    let settled = plan.slots(step).map(|(binding, slot)| {
        let resource = &plan.resources[binding.resource];
        let part = match (&resource.shape, binding.part, slot) {
            (Shape::Texture(texture), Part::View(stated), _) => {
                view(stated, texture, slot).map(Part::View)
            }
            (Shape::Texture(texture), ..) => view(View::default(), texture, slot).map(Part::View),
            (&Shape::Buffer { bytes: size }, Part::Range { offset, bytes }, _) => {
                range(offset, bytes, size, slot)
            }
            (Shape::Sampler(sampler), _, &Slot::Sampler { compares, .. })
                if compares != sampler.compare.is_some() =>
            {
                Err(match compares {
                    true => "needs `compare`, since the shader compares depths with it".to_owned(),
                    false => "has `compare`, but the shader compares nothing with it".to_owned(),
                })
            }
            _ => Ok(Part::Whole),
        };
        let part =
            part.map_err(|cause| at.key("bind").error(format!("`{}` {cause}", resource.item())))?;
        Ok(Binding { part, ..*binding })
    });
    settled.collect()
}

#[derive(Clone, Copy, PartialEq)]
enum Use {
    Read,
    Stored(Access),
    /// SPIR-V may be given a buffer as writable, whatever it declares.
    Either,
    Target,
}

fn uses(plan: &Plan, step: &Step) -> Vec<(ResourceId, Part, Use)> {
    let is_spirv = step.programs().iter().all(|&program| plan.programs[program].is_spirv());
    let bound = plan.slots(step).map(|(binding, slot)| {
        let how = match *slot {
            Slot::Storage { writable: true, .. } => Use::Stored(Access::ReadWrite),
            Slot::Storage { .. } if is_spirv => Use::Either,
            Slot::StorageTexture { access, .. } => Use::Stored(access),
            _ => Use::Read,
        };
        (binding.resource, binding.part, how)
    });
    let mut uses: Vec<_> = bound.collect();
    match step {
        &Step::Dispatch { groups: Groups::Indirect { resource, .. }, .. } => {
            uses.push((resource, Part::Whole, Use::Read));
        }
        Step::Draw(draw) => {
            uses.extend(draw.buffers().map(|buffer| (buffer, Part::Whole, Use::Read)));
            let target = |Image { resource, level, layer }| {
                let is_flat = plan.resources[resource]
                    .shape
                    .texture()
                    .is_some_and(|texture| texture.kind == TextureKind::Flat);
                let layer = if is_flat { layer } else { 0 };
                (resource, Part::View(View { level, levels: 1, layer, layers: 1 }), Use::Target)
            };
            uses.extend(draw.pass.images().filter(|_| !draw.continues).map(target));
        }
        _ => {}
    }
    uses
}

/// wgpu lets one dispatch, or one render pass, use what it writes in no other way. It tells the
/// levels and layers of a texture apart, but not the ranges of a buffer.
pub(super) fn go_together(plan: &Plan, steps: &[Step], at: &At<'_>) -> Result<(), InputError> {
    let mut uses_so_far = HashMap::<ResourceId, Vec<(Part, Use)>>::new();
    for (resource, part, how) in steps.iter().flat_map(|step| uses(plan, step)) {
        let part = if let Part::View(_) = part { part } else { Part::Whole };
        let clashes = |&(its, way): &(Part, Use)| {
            let is_apart = matches!((part, its), (Part::View(a), Part::View(b)) if !a.overlaps(&b));
            let agree = match (how, way) {
                (Use::Target, _) | (_, Use::Target) => false,
                (Use::Either, Use::Stored(_)) | (Use::Stored(_), Use::Either) => steps.len() == 1,
                (Use::Either, _) | (_, Use::Either) => true,
                _ => how == way,
            };
            !is_apart && !agree
        };
        let known = uses_so_far.entry(resource).or_default();
        if known.iter().any(clashes) {
            let resource = &plan.resources[resource];
            let way_out = match resource.shape {
                Shape::Buffer { .. } => {
                    "declare it `read_write` wherever this pass binds it, or use two buffers"
                }
                _ => "bind another level or layer of it, or use two textures",
            };
            return Err(at.error(format!(
                "one pass cannot both write `{}` and use it in another way\n  {way_out}",
                resource.item()
            )));
        }
        if !known.contains(&(part, how)) {
            known.push((part, how));
        }
    }
    Ok(())
}
