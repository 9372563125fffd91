//! Whether a person can tell two pictures apart.
//!
//! The measure is LDR-FLIP (Andersson et al., "FLIP: A Difference Evaluator for Alternating Images",
//! 2020), at its usual 67 pixels to a degree.

use flip_rs::{DEFAULT_PPD, MAGMA, RgbImage, ldr_flip};
use shader_bench_record::Flip;
use shader_bench_workload::files::png;
use shader_bench_workload::{Resource, Texture};

/// One step of 255 in every channel of every pixel gives 0.02 to 0.04, depending on the colour.
const MOST_MEAN: f64 = 0.05;
/// On grey, a spot of 3 by 3 pixels that is 16 steps brighter gives 0.22, and one pixel that is 32
/// steps brighter 0.12.
const MOST_PEAK: f64 = 0.15;

/// A channel that moves by more than this has not merely been rounded.
const ROUNDING: f32 = 2.5 / 255.0;
/// Rounding moves an edge across at most one pixel in this many, and a few more.
const PIXELS_TO_A_MOVED_ONE: usize = 1000;
const FEW_MOVED_PIXELS: usize = 8;

type Colour = [f32; 3];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transparency {
    Opaque,
    Premultiplied,
}

/// What a canvas displays.
#[derive(Clone, Debug, PartialEq)]
pub struct Picture {
    pub size: [u32; 2],
    /// Row by row, in sRGB from 0 to 1, as they look on black.
    colours: Vec<Colour>,
    /// How much of what lies behind each pixel shows.
    openness: Vec<f32>,
}

pub struct PictureDifference {
    pub flip: Flip,
    size: [u32; 2],
    errors: Vec<f32>,
}

impl Picture {
    /// The first level and layer of a texture with these contents. None if it has no colours.
    pub fn of(resource: &Resource, contents: &[u8], transparency: Transparency) -> Option<Self> {
        let Texture { size: [width, height, _], format, .. } = *resource.shape.texture()?;
        let column = resource.layout.unpack(resource.layout.fields.first()?, contents);
        let channels = format.channels as usize;
        let level = |pixel: usize, channel: usize| {
            let value = column.number.value(column.get(pixel * channels + channel)) as f32;
            if value.is_nan() { 0.0 } else { value.clamp(0.0, 1.0) }
        };
        let has_alpha = transparency == Transparency::Premultiplied && channels == 4;
        let pixels = 0..width as usize * height as usize;
        let colour = |pixel| [0, 1, 2].map(|channel| level(pixel, channel));
        let openness = |pixel| if has_alpha { 1.0 - level(pixel, 3) } else { 0.0 };
        (channels >= 3).then(|| Self {
            size: [width, height],
            colours: pixels.clone().map(colour).collect(),
            openness: pixels.map(openness).collect(),
        })
    }

    /// Whether it has one colour, so that it shows nothing of what was drawn.
    pub fn is_blank(&self) -> bool {
        self.colours.iter().all(|colour| *colour == self.colours[0])
            && self.openness.iter().all(|openness| *openness == self.openness[0])
    }

    /// As it looks on a white page.
    pub fn png(&self) -> Vec<u8> {
        let colours = self.on(1.0);
        png::encode(self.size, |pixel, channel| colours[pixel][channel].into())
    }

    fn on(&self, background: f32) -> Vec<Colour> {
        let pixels = self.colours.iter().zip(&self.openness);
        let blended = pixels
            .map(|(colour, openness)| colour.map(|level| (level + openness * background).min(1.0)));
        blended.collect()
    }

    /// The error says why the two cannot be compared. Where the page shows through, each pixel gets
    /// the larger of its errors on black and on white.
    pub fn difference(&self, other: &Self) -> Result<PictureDifference, String> {
        let size = self.size;
        if size != other.size {
            let [old, new] = [size, other.size].map(|[width, height]| format!("{width}×{height}"));
            return Err(format!("it has {new} pixels, and not {old}"));
        }
        let is_opaque = self.openness.iter().chain(&other.openness).all(|&share| share == 0.0);
        let mut errors = vec![0.0; self.colours.len()];
        let mut steady_errors = errors.clone();
        for &background in if is_opaque { &[0.0][..] } else { &[0.0, 1.0] } {
            let old = self.on(background);
            let new = other.on(background);
            let all = flip_errors(size, &old, &new)?;
            let steady = match without_moved_edges(size, &old, &new) {
                Some(steadied) => flip_errors(size, &old, &steadied)?,
                None => all.clone(),
            };
            raise(&mut errors, &all);
            raise(&mut steady_errors, &steady);
        }
        let peak = steady_errors.iter().zip(0..).max_by(|a, b| a.0.total_cmp(b.0));
        let (peak, at) = peak.map_or((0.0, 0), |(&error, at): (_, u32)| (error, at));
        let flip = Flip {
            mean: errors.iter().copied().map(f64::from).sum::<f64>() / errors.len() as f64,
            peak: peak.into(),
            peak_at: if peak > 0.0 { [at % size[0], at / size[0]] } else { [0; 2] },
            max_mean: None,
        };
        Ok(PictureDifference { flip, size, errors })
    }
}

impl PictureDifference {
    /// A difference that can be seen passes only if its mean is within `max_mean`.
    pub fn passes(&self, max_mean: Option<f64>) -> bool {
        let Flip { mean, peak, .. } = self.flip;
        (mean <= MOST_MEAN && peak <= MOST_PEAK) || max_mean.is_some_and(|most| mean <= most)
    }

    /// The error of each pixel, in FLIP's usual colours.
    pub fn png(&self) -> Vec<u8> {
        png::encode(self.size, |pixel, channel| {
            MAGMA[(self.errors[pixel].clamp(0.0, 1.0) * 255.0).round() as usize][channel].into()
        })
    }
}

fn raise(errors: &mut [f32], others: &[f32]) {
    errors.iter_mut().zip(others).for_each(|(error, other)| *error = error.max(*other));
}

fn flip_errors(size: [u32; 2], old: &[Colour], new: &[Colour]) -> Result<Vec<f32>, String> {
    if old == new {
        return Ok(vec![0.0; old.len()]);
    }
    let [width, height] = size.map(|side| side as usize);
    let image = |colours: &[Colour]| RgbImage::new(width, height, colours.as_flattened().to_vec());
    let errors = image(old).and_then(|old| ldr_flip(&old, &image(new)?, DEFAULT_PPD));
    errors.map(|map| map.into_pixels()).map_err(|error| format!("FLIP refuses it: {error}"))
}

/// The pixels that touch one at a side or a corner.
fn neighbours(size: [u32; 2], pixel: usize) -> impl Iterator<Item = usize> + Clone {
    let [width, height] = size.map(|side| side as usize);
    let around = |place: usize, side: usize| place.saturating_sub(1)..(place + 2).min(side);
    let rows = around(pixel / width, height);
    let all = rows.flat_map(move |y| around(pixel % width, width).map(move |x| y * width + x));
    all.filter(move |&other| other != pixel)
}

/// `new` with the old colour in each pixel that a rounding error has put on the other side of an
/// edge. Such a pixel changes alone or with one neighbour, and in each picture its colour lies
/// between those that the other has around it. None if there are no such pixels, or too many.
fn without_moved_edges(size: [u32; 2], old: &[Colour], new: &[Colour]) -> Option<Vec<Colour>> {
    let has_changed = |pixel: usize| {
        old[pixel].iter().zip(new[pixel]).any(|(before, after)| (before - after).abs() > ROUNDING)
    };
    let lies_within = |colour: Colour, picture: &[Colour], pixel: usize| {
        (0..3).all(|channel| {
            let around = neighbours(size, pixel).chain([pixel]);
            let mut levels = around.map(|other| picture[other][channel]);
            levels.clone().any(|level| level <= colour[channel] + ROUNDING)
                && levels.any(|level| level >= colour[channel] - ROUNDING)
        })
    };
    let has_moved = |&pixel: &usize| {
        has_changed(pixel)
            && neighbours(size, pixel).filter(|&other| has_changed(other)).count() <= 1
            && lies_within(new[pixel], old, pixel)
            && lies_within(old[pixel], new, pixel)
    };
    let moved: Vec<_> = (0..old.len()).filter(has_moved).collect();
    let most = FEW_MOVED_PIXELS + old.len() / PIXELS_TO_A_MOVED_ONE;
    (1..=most).contains(&moved.len()).then(|| {
        let mut steadied = new.to_vec();
        moved.iter().for_each(|&pixel| steadied[pixel] = old[pixel]);
        steadied
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const SIDE: u32 = 96;

    /// `level` gives the grey of a column and a row, from 0 to 255.
    fn picture(level: impl Fn(u32, u32) -> u32) -> Picture {
        let colours = (0..SIDE * SIDE).map(|at| [level(at % SIDE, at / SIDE) as f32 / 255.0; 3]);
        let openness = vec![0.0; (SIDE * SIDE) as usize];
        Picture { size: [SIDE; 2], colours: colours.collect(), openness }
    }

    fn halves(x: u32, _: u32) -> u32 {
        if x < 48 { 20 } else { 200 }
    }

    fn difference(level: impl Fn(u32, u32) -> u32) -> PictureDifference {
        picture(halves).difference(&picture(level)).unwrap()
    }

    #[test]
    fn rounding_of_every_colour_and_of_an_edge_passes() {
        assert!(difference(|x, y| halves(x, y) + 1).passes(None));
        let ragged = difference(|x, y| if x == 48 && y % 20 == 5 { 20 } else { halves(x, y) });
        assert!(ragged.passes(None) && ragged.flip.mean > 0.0);
    }

    #[test]
    fn a_small_spot_fails_although_the_mean_hides_it() {
        for (side, step) in [(1, 200), (3, 16)] {
            let is_in = |x, y| (10..10 + side).contains(&x) && (60..60 + side).contains(&y);
            let spot = difference(|x, y| halves(x, y) + step * u32::from(is_in(x, y)));
            assert!(!spot.passes(None) && spot.passes(Some(0.01)), "{:?}", spot.flip);
            assert!(is_in(spot.flip.peak_at[0], spot.flip.peak_at[1]), "{:?}", spot.flip);
        }
    }

    #[test]
    fn a_whole_edge_that_moves_and_a_slight_tint_of_everything_fail() {
        assert!(!difference(|x, y| halves(x + 1, y)).passes(None));
        assert!(
            !difference(|x, y| if x == 48 && y % 2 == 0 { 20 } else { halves(x, y) }).passes(None)
        );
        assert!(!difference(|x, y| halves(x, y) + 4).passes(None));
    }

    #[test]
    fn black_that_lets_the_page_through_is_not_black() {
        let black = picture(|_, _| 0);
        let clear = Picture { openness: vec![1.0; black.colours.len()], ..black.clone() };
        assert!(!black.difference(&clear).unwrap().passes(Some(0.5)));
    }
}
