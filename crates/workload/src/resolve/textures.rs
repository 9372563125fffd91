//! The size and format of a texture: as stated, or else as its uses suggest.

use shader_bench_builds::document::{InputError, choices};
use shader_bench_shader::{Dimension, Slot, Texel};

use super::merged::Item;
use super::unrolled::UnrolledPlan;
use crate::case::CaseSpec;
use crate::draw::Target;
use crate::files;
use crate::format::Amount;
use crate::texture::{Texture, TextureKind};
use crate::texture_format::Format;

fn declarations<'a>(
    plan: &'a UnrolledPlan<'_>,
    name: &str,
) -> impl Iterator<Item = &'a (Slot, String)> {
    plan.declarations.get(name).into_iter().flatten()
}

/// The format that a build's shaders or draws call for, if `rgba8unorm` would not do.
fn suggested<'a>(plan: &'a UnrolledPlan<'_>, name: &str) -> Option<&'a str> {
    let wide = |texel| match texel {
        Texel::Float => None,
        Texel::Uint => Some("rgba32uint"),
        Texel::Sint => Some("rgba32sint"),
        Texel::Depth => Some("depth32float"),
    };
    let declared = declarations(plan, name).find_map(|(slot, _)| match *slot {
        Slot::StorageTexture { texel: Texel::Uint, is_atomic: true, .. } => Some("r32uint"),
        Slot::StorageTexture { texel: Texel::Sint, is_atomic: true, .. } => Some("r32sint"),
        Slot::StorageTexture { texel, .. } => wide(texel).or(Some("rgba32float")),
        _ => wide(slot.texture()?.0),
    });
    let drawn = plan.steps.iter().find_map(|(step, _)| {
        let draw = step.draw()?;
        let is_it = |target: &Target| plan.item_of(target.image.resource) == name;
        if draw.pass.depth.as_ref().is_some_and(is_it) {
            return Some("depth32float");
        }
        let location =
            draw.pass.colours.iter().position(|colour| colour.as_ref().is_some_and(is_it))?;
        let mut outputs = plan.programs[draw.fragment?].outputs.iter();
        wide(outputs.find(|output| output.location as usize == location)?.texel())
    });
    drawn.or(declared)
}

fn format(name: &str, item: &Item<'_>, plans: &[&UnrolledPlan<'_>]) -> Result<Format, InputError> {
    let stored = plans.iter().flat_map(|plan| declarations(plan, name)).find_map(|declaration| {
        match &declaration.0 {
            Slot::StorageTexture { format, .. } => format.as_deref(),
            _ => None,
        }
    });
    let suggested = || plans.iter().find_map(|plan| suggested(plan, name));
    let format = item.spec.format.as_deref().or(stored).or_else(suggested).unwrap_or("rgba8unorm");
    Format::named(format).ok_or_else(|| {
        let known: Vec<_> = Format::all().map(|known| known.to_string()).collect();
        item.at.key("format").error(format!(
            "the format {format} is not supported\n  {}",
            choices(format, known.iter().map(String::as_str))
        ))
    })
}

/// The sides that the workload states, or those of the texture's PNG.
fn sides(case: &CaseSpec, name: &str, item: &Item<'_>) -> Result<Vec<u32>, InputError> {
    let at = item.at.key("size");
    let image = item
        .contents()
        .and_then(|(_, fill)| fill.get("file")?.as_str())
        .or(item.spec.expect.as_deref());
    match (&item.spec.size, image.filter(|file| files::is_png(file))) {
        (Some(sides), _) => sides.iter().map(|side| case.scope.count(side, 1, &at)).collect(),
        (None, Some(file)) => {
            let bytes =
                files::read(case.workload.folder(), file).map_err(|cause| at.error(cause))?;
            files::png::size(&bytes)
                .map(Vec::from)
                .map_err(|cause| at.error(format!("{}: {cause}", files::shown(file))))
        }
        (None, None) => {
            Err(at.error(format!("texture `{name}` needs `size = [WIDTH, HEIGHT]`, or a PNG")))
        }
    }
}

/// Why a shader cannot see `texture` as it declares it.
fn misfit(texture: &Texture, slot: &Slot) -> Option<(&'static str, String, String)> {
    let (format, (texel, dimension)) = (&texture.format, slot.texture()?);
    let is_multisampled = matches!(slot, Slot::Texture { multisampled: true, .. });
    let texels = |texel| format!("{texel:?} texels").to_lowercase();
    let [width, height, _] = texture.size;
    let (key, is, declared) = match slot {
        Slot::StorageTexture { format: Some(own), .. } if Format::named(own) != Some(*format) => {
            ("format", format.to_string(), own.clone())
        }
        _ if !format.holds(texel) => ("format", format.to_string(), texels(texel)),
        _ if is_multisampled && texture.samples == 1 => {
            ("samples", "without `samples`".to_owned(), "it multisampled".to_owned())
        }
        _ if !is_multisampled && texture.samples > 1 => {
            ("samples", "multisampled".to_owned(), "one sample".to_owned())
        }
        _ if kind(dimension) != texture.kind => {
            ("size", noun(texture.kind).to_owned(), format!("it {}", noun(kind(dimension))))
        }
        _ if matches!(dimension, Dimension::Cube | Dimension::CubeArray) && width != height => {
            ("size", format!("{width} by {height}"), "a cube, whose faces are square".to_owned())
        }
        _ => return None,
    };
    Some((key, is, declared))
}

fn kind(dimension: Dimension) -> TextureKind {
    match dimension {
        Dimension::D1 => TextureKind::Line,
        Dimension::D3 => TextureKind::Volume,
        _ => TextureKind::Flat,
    }
}

fn noun(kind: TextureKind) -> &'static str {
    match kind {
        TextureKind::Line => "one-dimensional",
        TextureKind::Flat => "two-dimensional",
        TextureKind::Volume => "three-dimensional",
    }
}

pub(super) fn texture(
    case: &CaseSpec,
    name: &str,
    plan: &UnrolledPlan<'_>,
    all: &[&UnrolledPlan<'_>],
) -> Result<Texture, InputError> {
    let item = &plan.spec.items[name];
    let plans = [&[plan], all].concat();
    let seen = plans.iter().flat_map(|plan| declarations(plan, name));
    let dimensions: Vec<_> = seen.filter_map(|(slot, _)| Some(slot.texture()?.1)).collect();
    let is_cube = dimensions
        .iter()
        .any(|dimension| matches!(dimension, Dimension::Cube | Dimension::CubeArray));
    let sides = sides(case, name, item)?;
    let mut texture = Texture {
        size: [(0, 1), (1, 1), (2, if is_cube { 6 } else { 1 })]
            .map(|(at, default)| sides.get(at).copied().unwrap_or(default)),
        kind: dimensions.first().map_or(TextureKind::Flat, |&dimension| kind(dimension)),
        levels: 1,
        samples: item
            .spec
            .samples
            .as_ref()
            .map_or(Ok(1), |amount| case.scope.count(amount, 1, &item.at.key("samples")))?,
        format: format(name, item, &plans)?,
    };
    let most = if texture.samples > 1 { 1 } else { texture.most_levels() };
    texture.levels = match &item.spec.levels {
        None => 1,
        Some(Amount::Text(all)) if all == "all" => most,
        Some(levels) => case.scope.count(levels, 1, &item.at.key("levels"))?,
    };
    let is_flat = texture.kind == TextureKind::Flat;
    let layers = texture.size[2];
    let [across, down] = texture.format.block();
    let faults = [
        (
            !texture.size[0].is_multiple_of(across) || !texture.size[1].is_multiple_of(down),
            "size",
            format!("is {}, so it must be whole blocks of {across} by {down}", texture.format),
        ),
        (texture.levels > most, "levels", format!("can have no more than {most} levels")),
        (
            !texture.samples.is_power_of_two() || texture.samples > 16,
            "samples",
            "can have 1, 2, 4, 8 or 16 samples".into(),
        ),
        (
            texture.samples > 1 && (!is_flat || layers > 1),
            "samples",
            "must be one flat layer to be multisampled".into(),
        ),
        (
            texture.kind == TextureKind::Line && texture.size[1..] != [1, 1],
            "size",
            "is one-dimensional, so it takes one side".into(),
        ),
        (
            !is_flat && !texture.format.is_colour(),
            "format",
            format!("is {}, so it can hold no depth or stencil", noun(texture.kind)),
        ),
    ];
    if let Some((_, key, cause)) = faults.into_iter().find(|(is_faulty, ..)| *is_faulty) {
        return Err(item.at.key(key).error(format!("texture `{name}` {cause}")));
    }
    Ok(texture)
}

/// Fails if a shader of `plan` cannot see the texture `name` as it declares it.
pub(super) fn fits(
    texture: &Texture,
    name: &str,
    plan: &UnrolledPlan<'_>,
) -> Result<(), InputError> {
    let mut declared = declarations(plan, name);
    match declared.find_map(|(slot, label)| Some((misfit(texture, slot)?, label))) {
        Some(((key, is, declared), label)) => Err(plan.spec.items[name]
            .at
            .key(key)
            .error(format!("texture `{name}` is {is}, but {label} declares {declared}"))),
        None => Ok(()),
    }
}
