//! The contents of a pass's variables.

use std::sync::Arc;

use shader_bench_spirv::alu::float_bits;
use shader_bench_workload::{Bytes, Number};

/// Reading outside it gives zeros, and writing there does nothing.
#[derive(Clone, Debug, Default)]
pub(crate) struct Memory {
    /// Empty if the contents do not steer, or are all zeros so far.
    pub contents: Bytes,
    /// The part of them that is bound.
    pub start: u64,
    pub bytes: u64,
    pub image: Option<Image>,
    /// Whether it is small enough to stay in the first-level cache from one workgroup to the next.
    pub stays_near: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Image {
    pub size: [u32; 3],
    pub channels: u64,
    pub number: Number,
    /// Whether a shader reads just what the host holds.
    pub is_plain: bool,
}

impl Memory {
    pub fn of(bytes: u64) -> Self {
        Self { bytes, ..Self::default() }
    }

    fn range(&self, address: u64, bytes: u8) -> Option<std::ops::Range<usize>> {
        let end = address.checked_add(bytes.into()).filter(|&end| end <= self.bytes)?;
        Some((self.start + address) as usize..(self.start + end) as usize)
    }

    pub fn read(&self, address: u64, bytes: u8) -> u64 {
        match self.range(address, bytes).and_then(|range| self.contents.get(range)) {
            Some(&[a, b, c, d]) => u32::from_le_bytes([a, b, c, d]).into(),
            Some(found) => found.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)),
            None => 0,
        }
    }

    pub fn write(&mut self, address: u64, bytes: u8, value: u64) {
        let Some(range) = self.range(address, bytes) else { return };
        if self.contents.is_empty() {
            self.contents = Arc::new(vec![0; (self.start + self.bytes) as usize]);
        }
        if let Some(place) = Arc::make_mut(&mut self.contents).get_mut(range) {
            place.copy_from_slice(&value.to_le_bytes()[..bytes.into()]);
        }
    }

    /// Makes its first `bytes` bytes those of `pattern`, again and again. The others read as zeros.
    pub fn fill(&mut self, bytes: u64, pattern: u64) {
        let mut contents = pattern.to_le_bytes().repeat(bytes.div_ceil(8) as usize);
        contents.truncate(bytes as usize);
        self.contents = Arc::new(contents);
    }

    pub fn is_plain_image(&self) -> bool {
        self.image.is_some_and(|image| image.is_plain)
    }

    /// One channel, as a shader gets it.
    pub fn texel(&self, x: u64, y: u64, channel: u64) -> u64 {
        let Some(Image { size, channels, number, .. }) = self.image else { return 0 };
        let bytes = number.bytes() as u64;
        let value = match (x < size[0].into() && y < size[1].into(), channel < channels) {
            (true, true) => {
                let texel = y * u64::from(size[0]) + x;
                number.value(self.read((texel * channels + channel) * bytes, bytes as u8))
            }
            (true, false) => f64::from(channel == 3),
            (false, _) => 0.0,
        };
        if number.is_integer() { u64::from(value as i64 as u32) } else { float_bits(value, 32) }
    }
}
