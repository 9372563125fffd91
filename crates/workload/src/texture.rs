//! How a texture lies in host memory.

use serde::{Deserialize, Serialize};

use crate::codec::Codec;
use crate::layout::{Field, Layout, Rows};
use crate::number::Number;
use crate::texture_format::Format;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TextureKind {
    Line,
    /// With any number of layers.
    Flat,
    Volume,
}

/// On the host its levels follow each other, and within each its layers, samples and rows, without
/// padding.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Texture {
    /// The width, the height, and the layers or the depth.
    pub size: [u32; 3],
    pub kind: TextureKind,
    pub levels: u32,
    pub samples: u32,
    pub format: Format,
}

impl Texture {
    pub fn size_at(&self, level: u32) -> [u32; 3] {
        let [width, height, depth] = self.size.map(|side| (side >> level).max(1));
        [width, height, if self.kind == TextureKind::Volume { depth } else { self.size[2] }]
    }

    /// The levels of a chain that ends in one texel.
    pub(crate) fn most_levels(&self) -> u32 {
        match (self.kind, self.size) {
            (TextureKind::Line, _) => 1,
            (TextureKind::Flat, [width, height, _]) => width.max(height).ilog2() + 1,
            (TextureKind::Volume, [width, height, depth]) => {
                width.max(height).max(depth).ilog2() + 1
            }
        }
    }

    /// The blocks that hold a box of texels. A format that is not compressed has one texel in each.
    pub fn blocks_of(&self, [width, height, layers]: [u32; 3]) -> [u32; 3] {
        let [across, down] = self.format.block();
        [width.div_ceil(across), height.div_ceil(down), layers]
    }

    /// The size of a level, rounded up to whole blocks.
    pub(crate) fn stored_size_at(&self, level: u32) -> [u32; 3] {
        let [across, down, layers] = self.blocks_of(self.size_at(level));
        let [width, height] = self.format.block();
        [across.saturating_mul(width), down.saturating_mul(height), layers]
    }

    pub fn bytes_at(&self, level: u32) -> u64 {
        self.bytes_of(self.size_at(level))
    }

    /// Of a box of texels.
    pub(crate) fn bytes_of(&self, size: [u32; 3]) -> u64 {
        let sides = self.blocks_of(size).into_iter().chain([self.samples]);
        sides.fold(self.format.texel_bytes(), |bytes, side| bytes.saturating_mul(side.into()))
    }

    pub fn bytes(&self) -> u64 {
        (0..self.levels).map(|level| self.bytes_at(level)).fold(0, u64::saturating_add)
    }

    /// Whether a plain copy moves its contents. Those of any other pass through a shader on their
    /// way to and from the host, and need not keep every bit.
    pub fn is_copyable(&self) -> bool {
        self.samples == 1 && !matches!(self.format.codec, Some(Codec::Depth | Codec::DepthStencil))
    }

    /// A field for each level, and for the depth and the stencil of a format with both.
    pub fn layout(&self) -> Layout {
        let Format { channels, number, codec, .. } = self.format;
        let aspects: &[_] = match codec {
            Some(Codec::DepthStencil) => &[("depth", number, 0), ("stencil", Number::U8, 4)],
            _ => &[("", number, 0)],
        };
        let mut layout = Layout { codec, ..Layout::default() };
        for level in 0..self.levels {
            let [width, height, layers] = self.blocks_of(self.size_at(level)).map(u64::from);
            let outer = [(self.samples.into(), self.samples > 1), (layers, self.size[2] > 1)];
            let outer = outer.into_iter().filter_map(|(count, is_there)| is_there.then_some(count));
            let mut levels = vec![(channels, number.bytes() as u64)];
            let mut stride = self.format.texel_bytes();
            for count in [width, height].into_iter().chain(outer) {
                levels.insert(0, (count, stride));
                stride = stride.saturating_mul(count);
            }
            let prefix = if self.levels > 1 { format!("level{level}") } else { String::new() };
            layout.fields.extend(aspects.iter().map(|&(name, number, offset)| Field {
                name: crate::layout::join(&prefix, name),
                in_rows: false,
                offset: layout.bytes.saturating_add(offset),
                ..Field::bare(number, levels.clone())
            }));
            layout.bytes = layout.bytes.saturating_add(stride);
        }
        if let [only] = &mut layout.fields[..] {
            let (count, stride) = only.levels.remove(0);
            (only.in_rows, layout.rows) = (true, Rows { start: 0, stride, count });
        }
        layout
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::column::Column;

    /// The bytes of one texel, and the values that are read back from them.
    fn stored(format: &str, values: &[f64]) -> (u32, Vec<f64>) {
        let format = Format::named(format).unwrap();
        let number = format.number;
        let kind = TextureKind::Flat;
        let layout = Texture { size: [1; 3], kind, levels: 1, samples: 1, format }.layout();
        let bytes = layout
            .packed(&[Column::from_fn(number, values.len(), |at| number.nearest(values[at]))]);
        let column = layout.unpack(&layout.fields[0], &bytes);
        let read = (0..column.len()).map(|at| number.value(column.get(at)));
        (u32::from_le_bytes(bytes[..].try_into().unwrap()), read.collect())
    }

    #[test]
    fn each_format_has_the_channels_that_wgpu_gives_it_and_is_found_by_its_name() {
        for format in Format::all() {
            assert_eq!(Format::named(&format.to_string()), Some(format));
            if format.is_colour() {
                assert_eq!(format.channels, u64::from(format.id.components()), "{format}");
                assert_eq!(
                    format.id.block_copy_size(None).map(u64::from),
                    Some(format.texel_bytes())
                );
            }
        }
        assert_eq!(Format::named("nv12"), None);
    }

    #[test]
    fn each_level_of_a_compressed_texture_takes_whole_blocks() {
        for (format, size, levels) in [
            ("bc1-rgba-unorm", [12, 8, 1], [48, 16, 8, 8]),
            ("bc7-rgba-unorm-srgb", [12, 8, 2], [192, 64, 32, 32]),
            ("astc-6x5-unorm", [12, 15, 1], [96, 32, 16, 16]),
        ] {
            let format = Format::named(format).unwrap();
            let texture = Texture { size, kind: TextureKind::Flat, levels: 4, samples: 1, format };
            assert_eq!([0, 1, 2, 3].map(|level| texture.bytes_at(level)), levels, "{format}");
            assert_eq!(texture.layout().bytes, texture.bytes());
        }
    }

    #[test]
    fn packed_formats_have_the_bits_that_vulkan_specifies() {
        for (format, values, word) in [
            ("bgra8unorm", &[1.0, 0.2, 0.0, 0.4][..], 0x66ff_3300),
            ("rgba8snorm", &[-1.0, 1.0, 0.0, 1.0], 0x7f00_7f81),
            ("rgb10a2uint", &[1.0, 2.0, 1023.0, 2.0], 0xbff0_0801),
            ("rgb10a2unorm", &[1.0, 0.0, 1.0 / 3.0, 1.0], 0xd550_03ff),
            ("rg11b10ufloat", &[1.0, 0.75, 2.0], 0x801d_03c0),
            ("rgb9e5ufloat", &[1.0, 0.5, 0.0], 0x8001_0100),
        ] {
            assert_eq!(stored(format, values), (word, values.to_vec()), "{format}");
        }
    }

    #[test]
    fn a_value_that_a_format_lacks_becomes_the_nearest() {
        assert_eq!(stored("rg11b10ufloat", &[-1.0, 1.01, 65_504.0]).1, [0.0, 1.015625, 64_512.0]);
        assert_eq!(stored("rgb9e5ufloat", &[256.0, 0.4, -3.0]).1, [256.0, 0.0, 0.0]);
        assert_eq!(stored("depth32float", &[1.5]).1, [1.0]);
    }
}
