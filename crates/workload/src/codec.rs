//! Texels whose 32 bits are not their channels one after another. The host sees plain channels.

use half::f16;
use serde::{Deserialize, Serialize};

use crate::column::{Column, load};
use crate::number::Number;

/// What a depth that is NaN, as poison is, becomes. No draw gives it by chance.
const NO_DEPTH: f32 = 1e-30;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Codec {
    Bgra,
    Rgb10a2Uint,
    /// The channels are `unorm16`.
    Rgb10a2Unorm,
    /// These two have `f16` channels, which hold every value of theirs.
    Rg11b10,
    Rgb9e5,
    /// An `f32` from 0 to 1.
    Depth,
    /// The same, and then a word with the stencil value. Each of the two is a field.
    DepthStencil,
}

const RGB10A2: [(u32, u32); 4] = [(0, 1023), (10, 1023), (20, 1023), (30, 3)];
/// For each channel, its shift and the bits of an `f16`'s mantissa that it lacks.
const RG11B10: [(u32, u32); 3] = [(0, 4), (11, 4), (22, 5)];

fn half(bits: u32) -> f16 {
    f16::from_bits(bits as u16)
}

impl Codec {
    fn channels(self) -> usize {
        match self {
            Self::Bgra | Self::Rgb10a2Uint | Self::Rgb10a2Unorm => 4,
            Self::Rg11b10 | Self::Rgb9e5 => 3,
            Self::Depth | Self::DepthStencil => 1,
        }
    }

    /// Words from one texel to the next.
    fn stride(self) -> usize {
        if self == Self::DepthStencil { 2 } else { 1 }
    }

    /// Values are rounded to the nearest that the format has, and integers lose their high bits.
    fn encode(self, number: Number, channel: impl Fn(usize) -> u32) -> u32 {
        let rgb10a2 = |level: fn(u32, u32) -> u32| {
            (0..).zip(RGB10A2).map(|(at, (shift, top))| level(channel(at), top) << shift).sum()
        };
        match self {
            Self::Bgra => channel(2) | channel(1) << 8 | channel(0) << 16 | channel(3) << 24,
            Self::Rgb10a2Uint => rgb10a2(|value, top| value & top),
            Self::Rgb10a2Unorm => rgb10a2(|value, top| (value * top + 32_767) / 65_535),
            Self::Rg11b10 => {
                let small = |(at, (shift, lacking)): (usize, (u32, u32))| {
                    let kept = match channel(at) {
                        bits if half(bits).is_nan() => (bits & 0x7fff | 0x200) >> lacking,
                        0x8000.. => 0,
                        0x7c00 => 0x7c00 >> lacking,
                        bits => (bits + (1 << (lacking - 1))).min(0x7bff) >> lacking,
                    };
                    kept << shift
                };
                RG11B10.into_iter().enumerate().map(small).sum()
            }
            Self::Rgb9e5 => {
                let values = [0, 1, 2].map(|at| half(channel(at)).to_f64().clamp(0.0, 65_408.0));
                let mantissas = |exponent: u32| {
                    values.map(|value| (value * (24.0 - f64::from(exponent)).exp2()).round() as u32)
                };
                let exponent = (0..31)
                    .find(|&exponent| mantissas(exponent).iter().all(|&mantissa| mantissa < 512));
                let exponent = exponent.unwrap_or(31);
                let [red, green, blue] = mantissas(exponent);
                red | green << 9 | blue << 18 | exponent << 27
            }
            Self::Depth | Self::DepthStencil => match f32::from_bits(channel(0)) {
                _ if number != Number::F32 => channel(0),
                depth if depth.is_nan() => NO_DEPTH.to_bits(),
                depth => depth.clamp(0.0, 1.0).abs().to_bits(),
            },
        }
    }

    fn decode(self, word: u32, channel: usize) -> u32 {
        let (shift, top) = RGB10A2[channel];
        match self {
            Self::Bgra => word >> [16, 8, 0, 24][channel] & 255,
            Self::Rgb10a2Uint => word >> shift & top,
            Self::Rgb10a2Unorm => ((word >> shift & top) * 65_535 + top / 2) / top,
            Self::Rg11b10 => (word >> RG11B10[channel].0) << RG11B10[channel].1 & 0x7fff,
            Self::Rgb9e5 => {
                let scale = (f64::from(word >> 27) - 24.0).exp2();
                f16::from_f64(f64::from(word >> (9 * channel) & 511) * scale).to_bits().into()
            }
            Self::Depth | Self::DepthStencil => word,
        }
    }

    /// Writes a column's texels from the start of `bytes`.
    pub(crate) fn pack(self, column: &Column, bytes: &mut [u8]) {
        let words = bytes.as_chunks_mut::<4>().0.iter_mut().step_by(self.stride());
        for (word, first) in words.zip((0..column.len()).step_by(self.channels())) {
            *word = self.encode(column.number, |at| column.get(first + at) as u32).to_le_bytes();
        }
    }

    pub(crate) fn unpack(self, number: Number, length: usize, bytes: &[u8]) -> Column {
        Column::from_fn(number, length, |index| {
            let word = load(bytes, 4, index / self.channels() * self.stride());
            self.decode(word as u32, index % self.channels()).into()
        })
    }

    /// The values that a texture holds once it is given these.
    pub fn rounded(self, column: &Column) -> Column {
        let mut bytes = vec![0; column.len() / self.channels() * self.stride() * 4];
        self.pack(column, &mut bytes);
        self.unpack(column.number, column.len(), &bytes)
    }

    /// `column`, with `bits` in every channel of each texel that is what such a texel is rounded to.
    pub fn unrounded(self, column: &Column, bits: u64) -> Column {
        let channels = self.channels();
        let rounded = self.rounded(&Column::from_fn(column.number, channels, |_| bits));
        Column::from_fn(column.number, column.len(), |index| {
            let first = index - index % channels;
            let is_it = (0..channels).all(|at| column.get(first + at) == rounded.get(at));
            if is_it { bits } else { column.get(index) }
        })
    }
}
