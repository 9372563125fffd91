//! What kind of texture or sampler an item is.

use shader_bench_shader::{Dimension, Program, Slot, Texel};
use shader_bench_workload::format::{Amount, DataSpec, SamplerSpec, WrapSpec};
use shader_bench_workload::{Compare, Filter, Wrap};

use crate::sizes::Sizes;

/// Its size, format, levels and samples. For a buffer, none of those is set.
pub(crate) fn texture(sizes: &Sizes<'_>, item: usize) -> DataSpec {
    let slot = &sizes.items[item].slot;
    let Some((texel, dimension)) = slot.texture() else { return DataSpec::default() };
    let [width, height, depth] = sizes.sides(Some(item)).map(|side| side.amount());
    let size = match dimension {
        Dimension::D1 => vec![width],
        Dimension::D2 => vec![width, height],
        Dimension::D2Array | Dimension::D3 => vec![width, height, depth],
        Dimension::Cube => vec![height.clone(), height, 6.into()],
        Dimension::CubeArray => vec![height.clone(), height, 18.into()],
    };
    let format = match (slot, texel) {
        (Slot::StorageTexture { format: None, .. }, Texel::Float) if sizes.has_sampler() => {
            Some("rgba16float")
        }
        (Slot::StorageTexture { .. }, _) => None,
        (_, Texel::Float) => Some("rgba16float"),
        // No wider integers need have samples.
        (Slot::Texture { multisampled: true, .. }, Texel::Uint) => Some("rgba8uint"),
        (Slot::Texture { multisampled: true, .. }, Texel::Sint) => Some("rgba8sint"),
        (_, Texel::Uint) => Some("rgba32uint"),
        (_, Texel::Sint) => Some("rgba32sint"),
        (_, Texel::Depth) => Some("depth32float"),
    };
    let has_levels =
        matches!(slot, Slot::Texture { multisampled: false, .. }) && dimension != Dimension::D1;
    DataSpec {
        size: Some(size),
        format: format.map(str::to_owned),
        samples: matches!(slot, Slot::Texture { multisampled: true, .. }).then(|| 4.into()),
        levels: has_levels.then(|| Amount::Text("all".to_owned())),
        ..DataSpec::default()
    }
}

pub(crate) fn sampler(sizes: &Sizes<'_>, programs: &[&Program], item: usize) -> SamplerSpec {
    let sampler = &sizes.items[item];
    let compares = matches!(sampler.slot, Slot::Sampler { compares: true, .. });
    let pairs = programs.iter().flat_map(|program| &program.samplings);
    let mut sampled = pairs.filter(|pair| Some(pair[1]) == sampler.place).flat_map(|pair| {
        let textures = sizes.items.iter().filter(|texture| texture.place == Some(pair[0]));
        textures.filter_map(|texture| texture.slot.texture())
    });
    let filters = compares || sampled.all(|(texel, _)| texel == Texel::Float);
    // Where the level is left to the device, one of about 0 must give level 0 alone.
    let picks_levels = sizes.readings.iter().any(|reading| reading.flow.picks_levels);
    SamplerSpec {
        filter: if filters { Filter::Linear } else { Filter::Nearest },
        mipmap: (filters && !picks_levels).then_some(Filter::Nearest),
        wrap: Some(WrapSpec::All(Wrap::Clamp)),
        compare: compares.then_some(Compare::LessEqual),
        ..SamplerSpec::default()
    }
}
