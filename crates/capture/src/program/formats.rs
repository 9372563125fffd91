//! Vulkan's images and samplers, as a workload's.

use shader_bench_layer::protocol::{Sampler, View};
use shader_bench_workload::format::{SamplerSpec, WrapSpec};
use shader_bench_workload::{Compare, Filter, Format, Texture, TextureKind, Wrap};

/// By their numbers in `VkFormat`.
#[rustfmt::skip]
const FORMATS: [(u32, &str); 44] = [
    (9, "r8unorm"), (10, "r8snorm"), (13, "r8uint"), (14, "r8sint"),
    (16, "rg8unorm"), (17, "rg8snorm"), (20, "rg8uint"), (21, "rg8sint"),
    (37, "rgba8unorm"), (38, "rgba8snorm"), (41, "rgba8uint"), (42, "rgba8sint"),
    (43, "rgba8unorm-srgb"), (44, "bgra8unorm"), (50, "bgra8unorm-srgb"),
    (64, "rgb10a2unorm"), (68, "rgb10a2uint"),
    (70, "r16unorm"), (71, "r16snorm"), (74, "r16uint"), (75, "r16sint"), (76, "r16float"),
    (77, "rg16unorm"), (78, "rg16snorm"), (81, "rg16uint"), (82, "rg16sint"), (83, "rg16float"),
    (91, "rgba16unorm"), (92, "rgba16snorm"), (95, "rgba16uint"), (96, "rgba16sint"),
    (97, "rgba16float"),
    (98, "r32uint"), (99, "r32sint"), (100, "r32float"),
    (101, "rg32uint"), (102, "rg32sint"), (103, "rg32float"),
    (107, "rgba32uint"), (108, "rgba32sint"), (109, "rgba32float"),
    (110, "r64uint"), (122, "rg11b10ufloat"), (123, "rgb9e5ufloat"),
];

/// Each of these lists is in the order of Vulkan's numbers.
const KINDS: [TextureKind; 3] = [TextureKind::Line, TextureKind::Flat, TextureKind::Volume];
const FILTERS: [Filter; 2] = [Filter::Nearest, Filter::Linear];
const WRAPS: [Wrap; 3] = [Wrap::Repeat, Wrap::Mirror, Wrap::Clamp];
const COMPARISONS: [Compare; 8] = [
    Compare::Never,
    Compare::Less,
    Compare::Equal,
    Compare::LessEqual,
    Compare::Greater,
    Compare::NotEqual,
    Compare::GreaterEqual,
    Compare::Always,
];

/// The greatest level of detail that a workload's sampler has.
const MOST_LOD: f32 = 32.0;

fn format(number: u32) -> Result<Format, String> {
    let name = FORMATS.iter().find(|(own, _)| *own == number);
    let format = name.and_then(|(_, name)| Format::named(name));
    format.ok_or_else(|| format!("it binds an image whose VkFormat, {number}, WebGPU lacks"))
}

/// Just the levels and layers that the view shows.
pub(super) fn texture(view: &View) -> Result<Texture, String> {
    let own = format(view.format)?;
    // The layer copies the image's texels, so they must be as large as the view's.
    let is_alike = format(view.image_format)?.texel_bytes() == own.texel_bytes();
    let kind = KINDS.get(view.image_type as usize).filter(|_| is_alike);
    let kind = *kind.ok_or("it binds an image through a view of another kind")?;
    let [width, height, depth] = view.extent;
    let size = [width, height, depth.max(view.layers)];
    Ok(Texture { size, kind, levels: view.levels, samples: 1, format: own })
}

pub(super) fn sampler(sampler: &Sampler) -> Result<SamplerSpec, String> {
    let spec = || {
        let [filter, minify, mipmap] =
            sampler.filters.map(|own| FILTERS.get(own as usize).copied());
        let [u, v, w] = sampler.address_modes.map(|mode| WRAPS.get(mode as usize).copied());
        let (least, most) = sampler.lod;
        Some(SamplerSpec {
            binding: None,
            filter: filter?,
            minify: Some(minify?),
            mipmap: Some(mipmap?),
            wrap: Some(WrapSpec::Each([u?, v?, w?])),
            lod: Some([least, most].map(|lod| lod.clamp(0.0, MOST_LOD))),
            compare: sampler.compare_op.and_then(|op| COMPARISONS.get(op as usize).copied()),
            anisotropy: sampler.anisotropy.map(|most| most as u16),
        })
    };
    let spec = spec().filter(|_| sampler.lod_bias == 0.0 && sampler.unnormalised == 0);
    spec.ok_or_else(|| {
        "it binds a sampler with a border, a bias or the like, which WebGPU lacks".into()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `R16G16_SFLOAT` is `rg16float`.
    #[test]
    fn each_format_has_the_number_that_vulkan_gives_it() {
        for (number, name) in FORMATS {
            let theirs = format!("{:?}", ash::vk::Format::from_raw(number as i32)).to_lowercase();
            let (channels, kind) = theirs.split_once('_').unwrap();
            let letters: String = channels.chars().filter(char::is_ascii_alphabetic).collect();
            let bits = channels[1..].split(char::is_alphabetic).next().unwrap();
            let expected = match (channels, kind) {
                ("a2b10g10r10", _) => format!("rgb10a2{}", kind.trim_end_matches("_pack32")),
                ("b10g11r11", _) => "rg11b10ufloat".to_owned(),
                ("e5b9g9r9", _) => "rgb9e5ufloat".to_owned(),
                (_, "srgb") => format!("{letters}{bits}unorm-srgb"),
                _ => format!("{letters}{bits}{}", kind.replace("sfloat", "float")),
            };
            assert_eq!(name, expected);
            assert!(format(number).is_ok());
        }
    }
}
