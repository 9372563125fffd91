//! One level of a texture, as it lies in its resource's contents.

use shader_bench_spirv::alu::{float, float_bits};
use shader_bench_workload::{Codec, Filter, Format, Image, Plan, ResourceId, Sampler, Wrap};

use super::noise::Noise;
use crate::machine::Memory;

/// A GPU's filter has this many weights between two texels.
const FILTER_STEPS: f64 = 256.0;
/// How far a coordinate may be from the one that a GPU computes, in units in the last place.
const COORDINATE_ULPS: f64 = 4.0;

#[derive(Clone, Copy, Debug)]
pub(super) struct Surface {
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

    /// One channel of a sample of its first layer. None where the nearest texel will do.
    pub fn sample(
        &self,
        memory: &Memory,
        sampler: &Sampler,
        coordinates: [u64; 2],
        offset: [i32; 2],
        channel: u64,
        noise: Option<Noise>,
    ) -> Option<u64> {
        let number = self.format.number;
        if number.is_integer() {
            return None;
        }
        let [columns, rows] = [0, 1].map(|axis| {
            let coordinate = float(coordinates[axis], 32);
            let length = self.size[axis];
            let place = coordinate * length as f64 + f64::from(offset[axis]) - 0.5;
            let first = place.floor();
            let weight = match (sampler.filter, noise) {
                (Filter::Nearest, _) => (place - first).round(),
                (Filter::Linear, None) => place - first,
                // A coordinate that moves by a rounding error may take a weight to its next step.
                (Filter::Linear, Some(noise)) => {
                    let error = noise.error(coordinates[axis], coordinate, COORDINATE_ULPS, 32);
                    let step = |place: f64| (place * FILTER_STEPS).round() / FILTER_STEPS;
                    place - first + step(place + error * length as f64) - step(place)
                }
            };
            let texel = |texel: f64| wrapped(texel as i64, length, sampler.wrap[axis]);
            [(texel(first), 1.0 - weight), (texel(first + 1.0), weight)]
        });
        let mut sum = 0.0;
        for (y, down) in rows {
            for (x, across) in columns.into_iter().filter(|(_, across)| across * down != 0.0) {
                let bits = memory.read(self.address([x, y, 0], channel)?, number.bytes() as u8);
                sum += across * down * number.value(bits);
            }
        }
        Some(float_bits(sum, 32))
    }
}
