//! How far this device's results may lie from those of the page's.
//!
//! It follows from the type and the page's own values. No replay has a say in it.

use shader_bench_workload::{Column, Layout, Number, Texture, ToleranceSpec};

/// Devices differ in their sines and powers, and in which operations they fuse.
const BUFFER_REL: f64 = 1e-4;
const HALF_REL: f64 = 1e-2;
/// They also interpolate and filter with few bits.
const TEXTURE_REL: f64 = 1e-2;
const COLOUR_ABS: f64 = 3.1 / 255.0;
/// The least normal `f16`. A device may store what is smaller as 0.
const LEAST_HALF: f64 = 6.2e-5;
const DEPTH_REL: f64 = 1e-3;
/// The share of the values that a pass changes which may fall on the other side of a comparison.
const OF_CHANGED: f64 = 0.002;
/// The share of the values on an edge in a picture that may fall on its other side.
const OF_EDGES: f64 = 0.1;
const MOST_OUTLIERS: f64 = 0.02;

fn values(column: &Column) -> impl Iterator<Item = f64> {
    (0..column.len()).map(|index| column.number.value(column.get(index)))
}

fn share(count: f64, all: usize) -> Option<f64> {
    let share = format!("{:.1e}", (count / all as f64).min(MOST_OUTLIERS));
    share.parse().ok().filter(|_| count >= 1.0)
}

/// None for integers, which must be equal.
pub(crate) fn of_buffer(layout: &Layout, start: &[u8], end: &[u8]) -> Option<ToleranceSpec> {
    let numbers: Vec<_> = layout.fields.iter().map(|field| field.number).collect();
    let words = start.chunks(4).zip(end.chunks(4));
    let changed = words.filter(|(start, end)| start != end).count() as f64;
    numbers.iter().any(|number| !number.is_integer()).then(|| ToleranceSpec {
        rel: Some(if numbers.contains(&Number::F16) { HALF_REL } else { BUFFER_REL }),
        outliers: share(OF_CHANGED * changed, end.len() / 4),
        ..ToleranceSpec::default()
    })
}

/// A bound that follows each value's size leaves no room in the black parts of a picture, such as
/// around a glow, where a filter errs by a share of the brighter texels. A picture with many gets
/// the bound of normalised colours, scaled down to the brightest value of its dimmest channel.
fn of_dark_halves(texture: &Texture, end: &[u8]) -> Option<f64> {
    let layout = texture.layout();
    let channels = texture.format.channels as usize;
    let mut brightest = vec![0.0; channels];
    let mut dark = 0;
    let mut all = 0;
    for field in &layout.fields {
        for value in values(&layout.unpack(field, end)).map(f64::abs) {
            brightest[all % channels] = value.max(brightest[all % channels]);
            dark += usize::from(value < LEAST_HALF);
            all += 1;
        }
    }
    let lit = brightest.into_iter().filter(|&value| value >= LEAST_HALF);
    let scale = lit.reduce(f64::min).unwrap_or(0.0).min(1.0);
    (dark as f64 > MOST_OUTLIERS * all as f64).then(|| LEAST_HALF.max(COLOUR_ABS * scale))
}

pub(crate) fn of_texture(texture: &Texture, end: &[u8]) -> ToleranceSpec {
    let (layout, format) = (texture.layout(), &texture.format);
    let (rel, abs) = match format.number {
        number if number.is_integer() => (0.0, 0.0),
        number if number.is_normalised() && format.is_colour() => (0.0, COLOUR_ABS),
        _ if format.has_depth() => (DEPTH_REL, 0.0),
        Number::F16 => (TEXTURE_REL, of_dark_halves(texture, end).unwrap_or(0.0)),
        _ => (TEXTURE_REL, 0.0),
    };
    let (mut edges, mut all) = (0, 0);
    for field in &layout.fields {
        let values: Vec<_> = values(&layout.unpack(field, end)).collect();
        let &[.., width, channels] = &layout.shape(field)[..] else { continue };
        let is_edge = |&at: &usize| {
            let others = [channels, width * channels].map(|step| values.get(at + step as usize));
            others
                .into_iter()
                .flatten()
                .any(|other| (other - values[at]).abs() > abs + rel * other.abs())
        };
        (edges, all) = (edges + (0..values.len()).filter(is_edge).count(), all + values.len());
    }
    let [rel, abs] = [rel, abs]
        .map(|bound| format!("{bound:.1e}").parse::<f64>().ok().filter(|&bound| bound > 0.0));
    ToleranceSpec { rel, abs, ulp: None, nmse: None, outliers: share(OF_EDGES * edges as f64, all) }
}

/// Whether a target shows nothing but what it was cleared to.
pub(crate) fn is_cleared(texture: &Texture, end: &[u8], clear: &[f64]) -> bool {
    let (layout, texel) = (texture.layout(), texture.format.texel_bytes() as usize);
    let is_clear = |(value, clear): (f64, &f64)| (value - clear).abs() <= COLOUR_ABS;
    end.chunks(texel).all(|pixel| pixel == &end[..texel])
        && values(&layout.unpack(&layout.fields[0], end))
            .take(texture.format.channels as usize)
            .zip(clear)
            .all(is_clear)
}

#[cfg(test)]
mod tests {
    use shader_bench_workload::{Format, TextureKind};

    use super::*;

    #[test]
    fn only_a_picture_of_halves_with_black_parts_gets_a_bound_by_its_brightest_value() {
        let format = Format::named("r16float").unwrap();
        let texture =
            Texture { size: [2, 1, 1], kind: TextureKind::Flat, levels: 1, samples: 1, format };
        let abs = |texels: [f64; 2]| {
            let bytes = texels.map(|value| (Number::F16.nearest(value) as u16).to_le_bytes());
            of_texture(&texture, bytes.as_flattened()).abs
        };
        assert_eq!(abs([0.25, 0.5]), None);
        assert_eq!(abs([0.0, 0.5]), Some(0.0061));
        assert_eq!(abs([0.0, 900.0]), Some(0.012));
        assert_eq!(abs([0.0, 0.0]), Some(LEAST_HALF));
    }
}
