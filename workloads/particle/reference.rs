use crate::{Columns, Inputs, Reference, outputs};

pub const ALL: &[(&str, Reference)] = &[
    ("integrate", integrate),
    ("fields-1", |inputs| total(inputs, &["mass"])),
    ("fields-4", |inputs| total(inputs, &FIELDS[..4])),
    ("fields-8", |inputs| total(inputs, &FIELDS)),
];

const FIELDS: [&str; 8] = ["x", "y", "z", "mass", "vx", "vy", "vz", "age"];

fn field(inputs: &Inputs, name: &str) -> Result<Vec<f64>, String> {
    Ok(inputs.floats(&format!("particles.{name}"))?.iter().map(|&value| value.into()).collect())
}

fn narrowed(values: &[f64]) -> crate::Column<'static> {
    values.iter().map(|&value| value as f32).collect::<Vec<_>>().into()
}

/// The force changes the velocity first, and the new velocity then moves the particle.
fn integrate(inputs: &Inputs) -> Result<Columns, String> {
    let dt = inputs.float("args.dt")?;
    let force = inputs.float("args.force")?;
    let advanced = |name, rates: &[f64]| -> Result<Vec<f64>, String> {
        Ok(field(inputs, name)?.iter().zip(rates).map(|(value, rate)| value + rate * dt).collect())
    };
    let mass = field(inputs, "mass")?;
    let vx = field(inputs, "vx")?;
    let vz = field(inputs, "vz")?;
    let vy = advanced("vy", &mass.iter().map(|mass| force / mass).collect::<Vec<_>>())?;
    let age = advanced("age", &vec![1.0; mass.len()])?;
    let moved =
        [advanced("x", &vx)?, advanced("y", &vy)?, advanced("z", &vz)?, mass, vx, vy, vz, age];
    Ok(FIELDS
        .iter()
        .zip(&moved)
        .map(|(name, values)| (format!("moved.{name}"), narrowed(values)))
        .collect())
}

fn total(inputs: &Inputs, names: &[&str]) -> Result<Columns, String> {
    let mut sums = field(inputs, names[0])?;
    for name in &names[1..] {
        sums.iter_mut().zip(field(inputs, name)?).for_each(|(sum, value)| *sum += value);
    }
    outputs([("dst", narrowed(&sums))])
}
