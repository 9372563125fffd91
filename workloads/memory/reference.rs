use crate::{Columns, Inputs, Reference, outputs};

pub const ALL: &[(&str, Reference)] = &[
    ("aos-1", |inputs| members(inputs, "a")),
    ("aos-8", |inputs| members(inputs, "abcdefgh")),
    ("soa-1", |inputs| planes(inputs, 1)),
    ("soa-8", |inputs| planes(inputs, 8)),
    ("stride", stride),
    ("copy", |inputs| outputs([("dst", inputs.integers("src")?.to_vec().into())])),
];

/// One more than the sum of each element's fields, modulo 2^32.
fn one_plus_sum<'a>(
    fields: impl IntoIterator<Item = &'a [u32]>,
    length: usize,
) -> Result<Columns, String> {
    let mut sums = vec![1u32; length];
    for field in fields {
        sums.iter_mut().zip(field).for_each(|(sum, &value)| *sum = sum.wrapping_add(value));
    }
    outputs([("dst", sums.into())])
}

fn members(inputs: &Inputs, letters: &str) -> Result<Columns, String> {
    let fields = letters.chars().map(|letter| inputs.integers(&format!("src.{letter}")));
    let fields = fields.collect::<Result<Vec<_>, _>>()?;
    one_plus_sum(fields.iter().copied(), fields[0].len())
}

fn planes(inputs: &Inputs, count: usize) -> Result<Columns, String> {
    let length = inputs.whole("n")?;
    one_plus_sum(inputs.integers("src")?.chunks(length).take(count), length)
}

/// The position advances by the stride, modulo 2^32, and is then taken modulo the length.
fn stride(inputs: &Inputs) -> Result<Columns, String> {
    let source = inputs.integers("src")?;
    let stride = inputs.whole("args.stride")? as u32;
    let positions =
        std::iter::successors(Some(0u32), |position| Some(position.wrapping_add(stride)));
    let values =
        positions.take(source.len()).map(|position| source[position as usize % source.len()]);
    outputs([("dst", values.collect::<Vec<_>>().into())])
}
