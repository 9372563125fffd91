use rayon::prelude::*;

use crate::{Columns, Inputs, Reference, outputs};

pub const ALL: &[(&str, Reference)] = &[
    ("blur", |inputs| blur(inputs, 1)),
    ("blur-16", |inputs| blur(inputs, 16)),
    ("mips", mips),
    ("sharpen", sharpen),
];

/// Each pixel becomes the weighted sum of the 3×3 around it. Past an edge, the edge repeats.
fn convolve(image: &[f64], width: usize, channels: usize, weights: [[f64; 3]; 3]) -> Vec<f64> {
    let row_length = width * channels;
    let height = image.len() / row_length;
    let mut result = vec![0.0; image.len()];
    result.par_chunks_exact_mut(row_length).enumerate().for_each(|(y, sums)| {
        for (dy, weights) in weights.iter().enumerate() {
            let row =
                &image[(y + dy).clamp(1, height).saturating_sub(1) * row_length..][..row_length];
            let extended = [&row[..channels], row, &row[row_length - channels..]].concat();
            for (dx, weight) in weights.iter().enumerate() {
                sums.iter_mut()
                    .zip(&extended[dx * channels..])
                    .for_each(|(sum, value)| *sum += weight * value);
            }
        }
    });
    result
}

fn widened(image: &[f32], row_length: usize) -> Result<Vec<f64>, String> {
    if row_length == 0 || !image.len().is_multiple_of(row_length) {
        return Err("the image is no whole number of rows".to_owned());
    }
    Ok(image.par_iter().map(|&value| value.into()).collect())
}

fn blur(inputs: &Inputs, times: u32) -> Result<Columns, String> {
    let weights = [1.0, 2.0, 1.0].map(|down| [1.0, 2.0, 1.0].map(|across| down * across / 16.0));
    let width = inputs.whole("args.width")?;
    let image = (0..times).fold(widened(inputs.floats("src")?, width)?, |image, _| {
        convolve(&image, width, 1, weights)
    });
    outputs([("dst", image.par_iter().map(|&value| value as f32).collect::<Vec<_>>().into())])
}

fn sharpen(inputs: &Inputs) -> Result<Columns, String> {
    let weights = [[0.0, -0.25, 0.0], [-0.25, 2.0, -0.25], [0.0, -0.25, 0.0]];
    let width = inputs.whole("width")?;
    let image = convolve(&widened(inputs.floats("picture")?, width * 4)?, width, 4, weights);
    outputs([(
        "sharpened",
        image.par_iter().map(|value| value.clamp(0.0, 1.0) as f32).collect::<Vec<_>>().into(),
    )])
}

/// Each texel of a level is the mean of the 2×2 below it. Where a side is 1 already, that repeats.
fn mips(inputs: &Inputs) -> Result<Columns, String> {
    let mut width = inputs.whole("width")?;
    let mut image = widened(inputs.floats("picture")?, width)?;
    let mut levels = Vec::new();
    while image.len() > 1 {
        let height = image.len() / width;
        let half = (width / 2).max(1);
        let mean = |index: usize| {
            let texel = |(dx, dy): (usize, usize)| {
                image[(index / half * 2 + dy).min(height - 1) * width
                    + (index % half * 2 + dx).min(width - 1)]
            };
            [(0, 0), (1, 0), (0, 1), (1, 1)].map(texel).iter().sum::<f64>() / 4.0
        };
        (image, width) =
            ((0..half * (height / 2).max(1)).into_par_iter().map(mean).collect(), half);
        levels.push(image.iter().map(|&value| value as f32).collect::<Vec<_>>());
    }
    let name =
        |level| if levels.len() > 1 { format!("mips.level{level}") } else { "mips".to_owned() };
    let names: Vec<_> = (0..levels.len()).map(name).collect();
    Ok(names.into_iter().zip(levels.into_iter().map(Into::into)).collect())
}
