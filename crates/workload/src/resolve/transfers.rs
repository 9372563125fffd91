//! Copies and clears: as they are stated, and then held against the sizes of their resources.
//!
//! The rules are WebGPU's, so that every runtime takes what passes here.

use shader_bench_builds::document::{At, InputError};

use super::merged::Class;
use super::parts;
use super::supply::Supplier;
use crate::binding::Part;
use crate::format::{Amount, BindSpec, CopySpec, SiteSpec};
use crate::plan::Plan;
use crate::scope::Scope;
use crate::texture::{Texture, TextureKind};
use crate::transfer::{Extent, Site, Transfer};

const ROW_ALIGNMENT: u64 = wgpu_types::COPY_BYTES_PER_ROW_ALIGNMENT as u64;

fn triple(
    amounts: Option<&[Amount; 3]>,
    least: u64,
    scope: &Scope,
    at: &At<'_>,
) -> Result<[u32; 3], InputError> {
    let mut counts = [0; 3];
    for (count, amount) in counts.iter_mut().zip(amounts.into_iter().flatten()) {
        *count = scope.count(amount, least, at)?;
    }
    Ok(counts)
}

/// Also gives the class of its resource.
fn site(
    supplier: &mut Supplier<'_, '_>,
    spec: &SiteSpec,
    scope: &Scope,
    at: &At<'_>,
) -> Result<(Site, Class), InputError> {
    let spec = spec.table();
    let of_buffers = [&spec.offset, &spec.bytes_per_row, &spec.rows_per_image];
    let (class, has_foreign_key) = match supplier.plan.spec.item(&spec.name, at)?.class {
        Class::Texture => (Class::Texture, of_buffers.into_iter().any(Option::is_some)),
        _ => (Class::Buffer, spec.level.is_some() || spec.origin.is_some()),
    };
    let resource = supplier.named(&spec.name, class, scope, at)?;
    if has_foreign_key {
        return Err(at.error(format!(
            "`{}` is a {}\n  `level` and `origin` are for textures, and the other keys for buffers",
            spec.name,
            class.noun()
        )));
    }
    let count = |amount: &Option<Amount>, least| {
        amount.as_ref().map_or(Ok(0), |amount| scope.count(amount, least, at))
    };
    let site = Site {
        resource,
        offset: count(&spec.offset, 0)?.into(),
        bytes_per_row: count(&spec.bytes_per_row, 1)?,
        rows_per_image: count(&spec.rows_per_image, 1)?,
        level: count(&spec.level, 0)?,
        origin: triple(spec.origin.as_ref(), 0, scope, at)?,
    };
    Ok((site, class))
}

pub(super) fn copy(
    supplier: &mut Supplier<'_, '_>,
    spec: &CopySpec,
    scope: &Scope,
    at: &At<'_>,
) -> Result<Transfer, InputError> {
    let (from, source) = site(supplier, &spec.from, scope, at)?;
    let (to, destination) = site(supplier, &spec.to, scope, at)?;
    let has_rows =
        [from, to].iter().any(|site| (site.bytes_per_row, site.rows_per_image) != (0, 0));
    let extent = match (source, destination, &spec.bytes) {
        (Class::Buffer, Class::Buffer, _) if spec.size.is_some() || has_rows => {
            return Err(at.error("a copy between buffers takes only `bytes` and offsets"));
        }
        (Class::Buffer, Class::Buffer, bytes) => {
            Extent::Bytes(bytes.as_ref().map_or(Ok(0), |bytes| scope.whole(bytes, 4, at))?)
        }
        (.., Some(_)) => return Err(at.error("a copy of texels takes `size`, and not `bytes`")),
        (.., None) => Extent::Texels(triple(spec.size.as_ref(), 1, scope, at)?),
    };
    Ok(Transfer { from: Some(from), to, extent })
}

pub(super) fn clear(
    supplier: &mut Supplier<'_, '_>,
    spec: &BindSpec,
    scope: &Scope,
    at: &At<'_>,
) -> Result<Transfer, InputError> {
    let resource = supplier.named(spec.name(), Class::Buffer, scope, at)?;
    let (offset, bytes) = match parts::stated(spec, Class::Buffer, scope, at)? {
        Part::Range { offset, bytes } => (offset, bytes),
        _ => (0, 0),
    };
    let to = Site { offset, ..Site::start_of(resource) };
    Ok(Transfer { from: None, to, extent: Extent::Bytes(bytes) })
}

fn settle_bytes(transfer: &Transfer, stated: u64, plan: &Plan) -> Result<u64, String> {
    let Transfer { from, to, .. } = *transfer;
    let rest = |site: Site| plan.resources[site.resource].shape.bytes().saturating_sub(site.offset);
    let is_rest_alike = from.is_none_or(|from| rest(from) == rest(to));
    let bytes = if stated == 0 && is_rest_alike { rest(to) } else { stated };
    let fits = |site: Site| bytes <= rest(site) && (site.offset | bytes).is_multiple_of(4);
    if bytes > 0 && fits(to) && from.is_none_or(|from| fits(from) && from.resource != to.resource) {
        return Ok(bytes);
    }
    let shown = |site: Site| {
        let resource = &plan.resources[site.resource];
        format!("`{}` ({} bytes)", resource.name, resource.shape.bytes())
    };
    Err(match from {
        Some(from) => format!(
            "cannot copy from {} to {}\n  they must be two buffers of one size, \
             or `bytes` and each `offset` multiples of 4 that fit",
            shown(from),
            shown(to)
        ),
        None => format!(
            "cannot clear {}\n  `offset` and `bytes` must be multiples of 4 that fit it",
            shown(to)
        ),
    })
}

/// What keeps a box of texels from being copied to or from a texture.
fn fault_of_texture(texture: &Texture, site: Site, size: [u32; 3]) -> Option<String> {
    let stored = texture.stored_size_at(site.level);
    let block = texture.format.block();
    let fits = |axis: usize| {
        size[axis] > 0
            && u64::from(site.origin[axis]) + u64::from(size[axis]) <= stored[axis].into()
    };
    let is_aligned = |axis: usize| {
        [site.origin[axis], size[axis]].iter().all(|count| count.is_multiple_of(block[axis]))
    };
    let is_indivisible = texture.samples > 1 || !texture.format.is_colour();
    if !(0..3).all(fits) {
        Some(format!("has {stored:?} texels there, so {size:?} from {:?} do not fit", site.origin))
    } else if !(0..2).all(is_aligned) {
        Some(format!("is copied in whole blocks of {} by {}", block[0], block[1]))
    } else if is_indivisible && size[..2] != stored[..2] {
        Some("has samples, depths or stencil values, so only whole layers are copied".to_owned())
    } else {
        None
    }
}

/// Says how the texels lie in the buffer, where that was left out.
fn settle_rows(site: &mut Site, bytes: u64, texture: &Texture, size: [u32; 3]) -> Option<String> {
    let [across, down, layers] = texture.blocks_of(size).map(u64::from);
    let block_bytes = texture.format.texel_bytes();
    let row_bytes = across * block_bytes;
    if site.bytes_per_row == 0 {
        site.bytes_per_row = row_bytes.next_multiple_of(ROW_ALIGNMENT) as u32;
    }
    if site.rows_per_image == 0 {
        site.rows_per_image = down as u32;
    }
    let pitch = u64::from(site.bytes_per_row);
    let rows_before_last = u64::from(site.rows_per_image) * (layers - 1) + down - 1;
    let end = rows_before_last.saturating_mul(pitch).saturating_add(site.offset + row_bytes);
    let alignment = if texture.format.is_colour() { block_bytes } else { 4 };
    if pitch < row_bytes || !pitch.is_multiple_of(ROW_ALIGNMENT) {
        Some(format!("needs `bytes_per_row` to be a multiple of 256, and at least {row_bytes}"))
    } else if u64::from(site.rows_per_image) < down {
        Some(format!("needs `rows_per_image` to be at least {down}"))
    } else if !site.offset.is_multiple_of(alignment) {
        Some(format!("needs `offset` to be a multiple of {alignment}"))
    } else {
        (end > bytes).then(|| format!("has {bytes} bytes, but the texels end at {end}"))
    }
}

/// What keeps the two ends from going together, whatever part of them is copied.
fn fault_of_pair(from: Site, to: Site, layers: u32, plan: &Plan) -> Option<&'static str> {
    match [from, to].map(|site| plan.resources[site.resource].shape.texture()) {
        [Some(source), Some(destination)] => {
            let kind =
                |texture: &Texture| (texture.format.id.remove_srgb_suffix(), texture.samples);
            let shares_layers =
                source.kind != TextureKind::Flat || from.origin[2].abs_diff(to.origin[2]) < layers;
            if kind(source) != kind(destination) {
                return Some("two textures must have the same format and samples");
            }
            ((from.resource, from.level) == (to.resource, to.level) && shares_layers)
                .then_some("within one texture, a copy must go to other layers or another level")
        }
        [Some(source), None] if source.format.is_depth32() && source.samples == 1 => None,
        [Some(texture), None] | [None, Some(texture)] if !texture.is_copyable() => {
            Some("samples, and depths of this format, cannot be copied to or from a buffer")
        }
        _ => None,
    }
}

fn settle_texels(mut ends: [Site; 2], stated: [u32; 3], plan: &Plan) -> Result<Transfer, String> {
    let shape = |site: Site| &plan.resources[site.resource].shape;
    let name = |site: Site| &plan.resources[site.resource].name;
    let textures =
        Vec::from_iter(ends.iter().filter_map(|&site| Some((site, shape(site).texture()?))));
    if let Some(&(site, _)) = textures.iter().find(|(site, texture)| site.level >= texture.levels) {
        return Err(format!("`{}` has no level {}", name(site), site.level));
    }
    let (first, texture) = textures[0];
    let stored = texture.stored_size_at(first.level);
    let rest = [0, 1, 2].map(|axis| stored[axis].saturating_sub(first.origin[axis]));
    let size = if stated == [0; 3] { rest } else { stated };
    for &(site, own) in &textures {
        if let Some(cause) = fault_of_texture(own, site, size) {
            return Err(format!("`{}` {cause}", name(site)));
        }
    }
    if let Some(cause) = fault_of_pair(ends[0], ends[1], size[2], plan) {
        return Err(format!(
            "cannot copy from `{}` to `{}`: {cause}",
            name(ends[0]),
            name(ends[1])
        ));
    }
    for site in ends.iter_mut().filter(|site| shape(**site).texture().is_none()) {
        if let Some(cause) = settle_rows(site, shape(*site).bytes(), texture, size) {
            return Err(format!("`{}` {cause}", name(*site)));
        }
    }
    Ok(Transfer { from: Some(ends[0]), to: ends[1], extent: Extent::Texels(size) })
}

/// Completes a transfer, now that the sizes of its resources are known.
pub(super) fn settle(transfer: &mut Transfer, plan: &Plan, at: &At<'_>) -> Result<(), InputError> {
    let key = if transfer.from.is_some() { "copy" } else { "clear" };
    let settled = match (transfer.from, transfer.extent) {
        (Some(from), Extent::Texels(size)) => settle_texels([from, transfer.to], size, plan),
        (_, Extent::Bytes(stated)) => settle_bytes(transfer, stated, plan)
            .map(|bytes| Transfer { extent: Extent::Bytes(bytes), ..*transfer }),
        (None, Extent::Texels(_)) => unreachable!("only a buffer is cleared"),
    };
    *transfer = settled.map_err(|cause| at.key(key).error(cause))?;
    Ok(())
}
