//! The formats that a texture may have.

use std::fmt;

use serde::de::IntoDeserializer;
use serde::{Deserialize, Serialize};
use shader_bench_shader::{Location, Program, Texel};
use wgpu_types::TextureFormat;

use crate::codec::Codec;
use crate::number::Number;

const FORMATS: [(TextureFormat, u64, Number, Option<Codec>); 50] = [
    (TextureFormat::R8Unorm, 1, Number::Unorm8, None),
    (TextureFormat::R8Snorm, 1, Number::Snorm8, None),
    (TextureFormat::R8Uint, 1, Number::U8, None),
    (TextureFormat::R8Sint, 1, Number::I8, None),
    (TextureFormat::R16Unorm, 1, Number::Unorm16, None),
    (TextureFormat::R16Snorm, 1, Number::Snorm16, None),
    (TextureFormat::R16Uint, 1, Number::U16, None),
    (TextureFormat::R16Sint, 1, Number::I16, None),
    (TextureFormat::R16Float, 1, Number::F16, None),
    (TextureFormat::R32Uint, 1, Number::U32, None),
    (TextureFormat::R32Sint, 1, Number::I32, None),
    (TextureFormat::R32Float, 1, Number::F32, None),
    (TextureFormat::Rg8Unorm, 2, Number::Unorm8, None),
    (TextureFormat::Rg8Snorm, 2, Number::Snorm8, None),
    (TextureFormat::Rg8Uint, 2, Number::U8, None),
    (TextureFormat::Rg8Sint, 2, Number::I8, None),
    (TextureFormat::Rg16Unorm, 2, Number::Unorm16, None),
    (TextureFormat::Rg16Snorm, 2, Number::Snorm16, None),
    (TextureFormat::Rg16Uint, 2, Number::U16, None),
    (TextureFormat::Rg16Sint, 2, Number::I16, None),
    (TextureFormat::Rg16Float, 2, Number::F16, None),
    (TextureFormat::Rg32Uint, 2, Number::U32, None),
    (TextureFormat::Rg32Sint, 2, Number::I32, None),
    (TextureFormat::Rg32Float, 2, Number::F32, None),
    (TextureFormat::Rgba8Unorm, 4, Number::Unorm8, None),
    (TextureFormat::Rgba8Snorm, 4, Number::Snorm8, None),
    (TextureFormat::Rgba8Uint, 4, Number::U8, None),
    (TextureFormat::Rgba8Sint, 4, Number::I8, None),
    (TextureFormat::Rgba16Unorm, 4, Number::Unorm16, None),
    (TextureFormat::Rgba16Snorm, 4, Number::Snorm16, None),
    (TextureFormat::Rgba16Uint, 4, Number::U16, None),
    (TextureFormat::Rgba16Sint, 4, Number::I16, None),
    (TextureFormat::Rgba16Float, 4, Number::F16, None),
    (TextureFormat::Rgba32Uint, 4, Number::U32, None),
    (TextureFormat::Rgba32Sint, 4, Number::I32, None),
    (TextureFormat::Rgba32Float, 4, Number::F32, None),
    (TextureFormat::Rgba8UnormSrgb, 4, Number::Unorm8, None),
    (TextureFormat::Bgra8Unorm, 4, Number::Unorm8, Some(Codec::Bgra)),
    (TextureFormat::Bgra8UnormSrgb, 4, Number::Unorm8, Some(Codec::Bgra)),
    (TextureFormat::Rgb10a2Uint, 4, Number::U16, Some(Codec::Rgb10a2Uint)),
    (TextureFormat::Rgb10a2Unorm, 4, Number::Unorm16, Some(Codec::Rgb10a2Unorm)),
    (TextureFormat::Rg11b10Ufloat, 3, Number::F16, Some(Codec::Rg11b10)),
    (TextureFormat::Rgb9e5Ufloat, 3, Number::F16, Some(Codec::Rgb9e5)),
    (TextureFormat::R64Uint, 1, Number::U64, None),
    (TextureFormat::Stencil8, 1, Number::U8, None),
    (TextureFormat::Depth16Unorm, 1, Number::Unorm16, None),
    (TextureFormat::Depth24Plus, 1, Number::F32, Some(Codec::Depth)),
    (TextureFormat::Depth32Float, 1, Number::F32, Some(Codec::Depth)),
    (TextureFormat::Depth24PlusStencil8, 1, Number::F32, Some(Codec::DepthStencil)),
    (TextureFormat::Depth32FloatStencil8, 1, Number::F32, Some(Codec::DepthStencil)),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Format {
    pub id: TextureFormat,
    pub channels: u64,
    /// What the host sees a channel as.
    pub number: Number,
    pub codec: Option<Codec>,
}

/// WebGPU's name for it.
impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.id.serialize(f)
    }
}

impl Format {
    /// Those that are not compressed.
    pub fn all() -> impl Iterator<Item = Self> {
        FORMATS.into_iter().map(|(id, channels, number, codec)| Self {
            id,
            channels,
            number,
            codec,
        })
    }

    /// By WebGPU's name for it. The host sees each block of a compressed format as one texel of
    /// plain words.
    pub fn named(name: &str) -> Option<Self> {
        let id: Result<TextureFormat, serde::de::value::Error> =
            TextureFormat::deserialize(name.into_deserializer());
        let id = id.ok()?;
        if id.is_compressed() {
            let channels = u64::from(id.block_copy_size(None)? / 4);
            return Some(Self { id, channels, number: Number::U32, codec: None });
        }
        Self::all().find(|format| format.id == id)
    }

    pub fn is_compressed(&self) -> bool {
        self.id.is_compressed()
    }

    /// The width and the height of the texels that are stored together.
    pub fn block(&self) -> [u32; 2] {
        self.id.block_dimensions().into()
    }

    pub fn is_depth32(&self) -> bool {
        self.id == TextureFormat::Depth32Float
    }

    /// A format for a fragment shader's output. WGSL must write every channel of its target.
    pub fn name_for(fragment: &Program, output: &Location, float_bits: u32) -> String {
        let channels = match (output.components, fragment.is_spirv()) {
            (1, _) => "r",
            (3, false) if output.texel() == Texel::Float => return "rg11b10ufloat".to_owned(),
            (2, _) | (3, false) => "rg",
            _ => "rgba",
        };
        match output.texel() {
            Texel::Uint => format!("{channels}32uint"),
            Texel::Sint => format!("{channels}32sint"),
            Texel::Float | Texel::Depth => format!("{channels}{float_bits}float"),
        }
    }

    pub fn has_depth(&self) -> bool {
        self.id.has_depth_aspect()
    }

    pub fn has_stencil(&self) -> bool {
        self.id.has_stencil_aspect()
    }

    pub fn is_colour(&self) -> bool {
        !self.has_depth() && !self.has_stencil()
    }

    /// Whether a shader can see its texels as this.
    pub fn holds(&self, texel: Texel) -> bool {
        match (texel, self.number.integers()) {
            _ if self.is_compressed() => texel == Texel::Float,
            (Texel::Depth, _) => self.has_depth(),
            (Texel::Uint, _) if self.has_stencil() => true,
            (Texel::Float, None) => true,
            (Texel::Uint, Some(range)) => *range.start() == 0,
            (Texel::Sint, Some(range)) => *range.start() < 0,
            _ => false,
        }
    }

    /// On the host, of one texel or one compressed block.
    pub fn texel_bytes(&self) -> u64 {
        match self.codec {
            Some(Codec::DepthStencil) => 8,
            Some(_) => 4,
            None => self.channels * self.number.bytes() as u64,
        }
    }
}
