//! One level of a texture, as it lies in its resource's contents.

use shader_bench_spirv::alu::float;
use shader_bench_workload::{Codec, Format, Image, Plan, ResourceId, Wrap};

use crate::machine::Memory;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Surface {
    pub resource: ResourceId,
    pub format: Format,
    pub size: [u64; 3],
    /// The address of its first texel.
    start: u64,
}

/// The texel that a sampler reads for one that may lie outside a side of `length` texels.
fn wrapped(texel: i64, length: u64, wrap: Wrap) -> u64 {
    let length = length as i64;
    let inside = match wrap {
        Wrap::Clamp => texel.clamp(0, length - 1),
        Wrap::Repeat => texel.rem_euclid(length),
        Wrap::Mirror => {
            let place = texel.rem_euclid(2 * length);
            place.min(2 * length - 1 - place)
        }
    };
    inside as u64
}

impl Surface {
    /// From the image's layer on. None where channels have no addresses of their own. Those of
    /// a BGRA format are taken to be in the order in which the host shows them.
    pub fn of(plan: &Plan, image: Image) -> Option<Self> {
        let texture = plan.resources[image.resource].shape.texture()?;
        let format = texture.format;
        let [width, height, layers] = texture.size_at(image.level).map(u64::from);
        let levels_before: u64 = (0..image.level).map(|level| texture.bytes_at(level)).sum();
        let layers_before = u64::from(image.layer) * width * height * format.texel_bytes();
        let is_plain = matches!(format.codec, None | Some(Codec::Bgra | Codec::Depth));
        (is_plain && texture.samples == 1 && !format.is_compressed()).then_some(Self {
            resource: image.resource,
            format,
            size: [width, height, layers.saturating_sub(image.layer.into())],
            start: levels_before + layers_before,
        })
    }

    /// None outside the surface.
    pub fn address(&self, [x, y, z]: [u64; 3], channel: u64) -> Option<u64> {
        let [width, height, layers] = self.size;
        (x < width && y < height && z < layers && channel < self.format.channels).then(|| {
            let texel = (z * height + y) * width + x;
            let bytes = self.format.number.bytes() as u64;
            self.start + texel * self.format.texel_bytes() + channel * bytes
        })
    }

    /// The pixel of its first layer that holds an address.
    pub fn pixel(&self, address: u64) -> Option<[u64; 2]> {
        let [width, height, _] = self.size;
        let texel = address.checked_sub(self.start)? / self.format.texel_bytes();
        (texel < width * height).then(|| [texel % width, texel / width])
    }

    /// What a channel holds once a shader has given it these 32 bits.
    pub fn stored(&self, bits: u64) -> u64 {
        let number = self.format.number;
        if number.is_integer() { bits & number.mask() } else { number.nearest(float(bits, 32)) }
    }

    /// Fills its first layer with a colour. `contents` are all of the resource's.
    pub fn clear(&self, colour: [f64; 4], contents: &mut [u8]) {
        let Format { channels, number, .. } = self.format;
        let channel =
            |&value: &f64| number.nearest(value).to_le_bytes().into_iter().take(number.bytes());
        let texel: Vec<_> = colour.iter().take(channels as usize).flat_map(channel).collect();
        let texels = contents[self.start as usize..].chunks_exact_mut(texel.len());
        texels
            .take((self.size[0] * self.size[1]) as usize)
            .for_each(|own| own.copy_from_slice(&texel));
    }

    /// As a shader gets them: a format without alpha is opaque. None outside the surface.
    pub fn channels(&self, memory: &Memory, texel: [u64; 3]) -> Option<[f64; 4]> {
        let start = self.address(texel, 0)?;
        let number = self.format.number;
        let bytes = number.bytes() as u64;
        Some([0, 1, 2, 3].map(|channel| match channel < self.format.channels {
            true => number.value(memory.read(start + channel * bytes, bytes as u8)),
            false => f64::from(channel == 3),
        }))
    }

    /// The two texels along an axis between which `place` lies, and their weights. The first
    /// texel's centre is at 0. `weight` gives the second's from how far `place` is on the way to it.
    pub fn taps(
        &self,
        (axis, wrap): (usize, Wrap),
        place: f64,
        weight: impl Fn(f64) -> f64,
    ) -> [(u64, f64); 2] {
        let first = place.floor();
        let weight = weight(place - first);
        let texel = |texel: f64| wrapped(texel as i64, self.size[axis], wrap);
        [(texel(first), 1.0 - weight), (texel(first + 1.0), weight)]
    }
}
