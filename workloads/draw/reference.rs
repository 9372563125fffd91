use crate::{Columns, Inputs, Reference, outputs};

pub const ALL: &[(&str, Reference)] = &[("sprites", sprites)];

/// Paints each rectangle in turn, wherever it is nearer than all before it.
fn sprites(inputs: &Inputs) -> Result<Columns, String> {
    let (width, height) = (inputs.whole("width")?, inputs.whole("height")?);
    let origins = inputs.integers("sprites.origin")?.as_chunks::<2>().0;
    let extents = inputs.integers("sprites.extent")?.as_chunks::<2>().0;
    let colours = inputs.floats("sprites.colour")?.as_chunks::<4>().0;
    let depths = inputs.floats("sprites.depth")?;
    let mut canvas = vec![[0f32; 4]; width * height];
    let mut nearest = vec![1f32; width * height];
    for (((origin, extent), colour), &depth) in origins.iter().zip(extents).zip(colours).zip(depths)
    {
        let ([left, top], [wide, high]) =
            (origin.map(|coordinate| coordinate as usize), extent.map(|side| side as usize));
        let alpha = 0.4 + 0.5 * colour[3];
        for y in top..height.min(top + high) {
            for x in left..width.min(left + wide) {
                let at = y * width + x;
                if depth >= nearest[at] {
                    continue;
                }
                nearest[at] = depth;
                let shade = 0.5 + 0.5 * ((x - left) as f32 + 0.5) / wide as f32;
                let source = [colour[0] * shade, colour[1] * shade, colour[2] * shade, 1.0];
                for (below, source) in canvas[at].iter_mut().zip(source) {
                    *below += alpha * (source - *below);
                }
            }
        }
    }
    outputs([("canvas", canvas.into_flattened().into()), ("nearest", nearest.into())])
}
