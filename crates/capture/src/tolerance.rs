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
/// The weights of a linear filter have 8 bits on most devices.
const WEIGHT_STEP: f64 = 1.0 / 256.0;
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
/// around a glow, where a filter's weights err by a share of the brighter texels. Where a picture
/// has many, this is the bound of its dimmest channel.
fn of_dark_halves(texture: &Texture, end: &[u8]) -> Option<f64> {
    let layout = texture.layout();
    let channels = texture.format.channels as usize;
    let mut lit = vec![Vec::new(); channels];
    let mut all = 0;
    for field in &layout.fields {
        for value in values(&layout.unpack(field, end)).map(f64::abs) {
            lit[all % channels]
                .extend((LEAST_HALF..f64::INFINITY).contains(&value).then_some(value));
            all += 1;
        }
    }
    let dark = all - lit.iter().map(Vec::len).sum::<usize>();
    let bounds = lit.iter_mut().filter(|values| !values.is_empty()).map(|values| {
        values.sort_unstable_by(f64::total_cmp);
        let of_filter = (WEIGHT_STEP * values[values.len() - 1]).min(COLOUR_ABS);
        of_filter.max(TEXTURE_REL * values[values.len() / 2])
    });
    let bound = bounds.reduce(f64::min).unwrap_or(0.0);
    (dark as f64 > MOST_OUTLIERS * all as f64).then(|| LEAST_HALF.max(bound))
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
