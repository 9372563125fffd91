//! A sample of a texture, with the errors that a GPU's filter may make.

use shader_bench_spirv::alu::{float, float_bits};
use shader_bench_workload::{Filter, Sampler};

use super::noise::Noise;
use crate::machine::Memory;
use crate::surface::Surface;

/// A GPU's filter has this many weights between two texels.
const FILTER_STEPS: f64 = 256.0;
/// How far a coordinate may be from the one that a GPU computes, in units in the last place.
const COORDINATE_ULPS: f64 = 4.0;

/// One channel of a sample of the first layer. None where the nearest texel will do.
pub(super) fn sample(
    (surface, memory): (&Surface, &Memory),
    sampler: &Sampler,
    coordinates: [u64; 2],
    offset: [i32; 2],
    channel: u64,
    noise: Option<Noise>,
) -> Option<u64> {
    if surface.format.number.is_integer() {
        return None;
    }
    let [columns, rows] = [0, 1].map(|axis| {
        let coordinate = float(coordinates[axis], 32);
        let length = surface.size[axis] as f64;
        let place = coordinate * length + f64::from(offset[axis]) - 0.5;
        surface.taps((axis, sampler.wrap[axis]), place, |share| match (sampler.filter, noise) {
            (Filter::Nearest, _) => share.round(),
            (Filter::Linear, None) => share,
            // A coordinate that moves by a rounding error may take a weight to its next step.
            (Filter::Linear, Some(noise)) => {
                let error = noise.error(coordinates[axis], coordinate, COORDINATE_ULPS, 32);
                let step = |place: f64| (place * FILTER_STEPS).round() / FILTER_STEPS;
                share + step(place + error * length) - step(place)
            }
        })
    });
    let mut sum = 0.0;
    for (y, down) in rows {
        for (x, across) in columns.into_iter().filter(|(_, across)| across * down != 0.0) {
            sum += across * down * surface.channels(memory, [x, y, 0])?[channel as usize];
        }
    }
    Some(float_bits(sum, 32))
}
