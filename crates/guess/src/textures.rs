//! The lines that say what kind of texture or sampler an item is.

use shader_bench_shader::{Dimension, Program, Slot, Texel};

use crate::sizes::Sizes;

pub(crate) fn texture(sizes: &Sizes<'_>, item: usize) -> Vec<String> {
    let slot = &sizes.items[item].slot;
    let Some((texel, dimension)) = slot.texture() else { return Vec::new() };
    let [width, height, depth] = sizes.sides(Some(item)).map(|side| side.toml());
    let mut lines = vec![match dimension {
        Dimension::D1 => format!("size = [{width}]"),
        Dimension::D2 => format!("size = [{width}, {height}]"),
        Dimension::D2Array | Dimension::D3 => format!("size = [{width}, {height}, {depth}]"),
        Dimension::Cube => format!("size = [{height}, {height}, 6]"),
        Dimension::CubeArray => format!("size = [{height}, {height}, 18]"),
    }];
    let format = match (slot, texel) {
        (Slot::StorageTexture { format: None, .. }, Texel::Float) if sizes.has_sampler() => {
            Some("rgba16float")
        }
        (Slot::StorageTexture { .. }, _) => None,
        (_, Texel::Float) => Some("rgba16float"),
        (_, Texel::Uint) => Some("rgba8uint"),
        (_, Texel::Sint) => Some("rgba8sint"),
        (_, Texel::Depth) => Some("depth32float"),
    };
    lines.extend(format.map(|format| format!("format = \"{format}\"")));
    lines.extend(match slot {
        Slot::Texture { multisampled: true, .. } => Some("samples = 4".to_owned()),
        Slot::Texture { .. } if dimension != Dimension::D1 => Some(
            "levels = \"all\" # each has values of its own, so that a wrong level shows".to_owned(),
        ),
        _ => None,
    });
    lines
}

pub(crate) fn sampler(sizes: &Sizes<'_>, programs: &[&Program], item: usize) -> Vec<String> {
    let it = &sizes.items[item];
    let compares = matches!(it.slot, Slot::Sampler { compares: true, .. });
    let pairs = programs.iter().flat_map(|program| &program.samplings);
    let mut sampled = pairs.filter(|pair| Some(pair[1]) == it.place).flat_map(|pair| {
        sizes.items.iter().filter(|it| it.place == Some(pair[0])).filter_map(|it| it.slot.texture())
    });
    let filters = compares || sampled.all(|(texel, _)| texel == Texel::Float);
    let mut lines = vec![format!("filter = \"{}\"", if filters { "linear" } else { "nearest" })];
    // Where the level is left to the device, one of about 0 must give level 0 alone.
    let picks_levels = sizes.readings.iter().any(|reading| reading.flow.picks_levels);
    lines.extend((filters && !picks_levels).then(|| "mipmap = \"nearest\"".to_owned()));
    lines.push("wrap = \"clamp\"".to_owned());
    lines.extend(compares.then(|| "compare = \"less-equal\"".to_owned()));
    lines
}
