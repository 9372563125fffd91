use rayon::prelude::*;

use crate::{Columns, Inputs, Reference, outputs};

pub const ALL: &[(&str, Reference)] = &[("mix", mix)];

fn mix(inputs: &Inputs) -> Result<Columns, String> {
    let mut values = inputs.integers("src")?.to_vec();
    let rounds = inputs.whole("args.rounds")?;
    values.par_chunks_mut(1024).for_each(|values| {
        for round in 0..rounds as u32 {
            for value in values.iter_mut() {
                *value = (*value ^ (*value / 8192)).wrapping_mul(739_982_445).wrapping_add(round);
            }
        }
    });
    outputs([("dst", values.into())])
}
