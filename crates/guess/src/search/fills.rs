//! Other fills for a field of data, which suit what the code does with it.

use shader_bench_workload::Number;
use toml::Value;

use super::dice::Dice;
use super::roles::Uses;
use crate::values::{any_bits, float_bits, random, scattered};

/// The bits of 0.5 as an f32, and the number of floats from there up to 2.
const HALF: u32 = 0x3f00_0000;
const TWO_OCTAVES: u32 = 1 << 24;

/// Integers whose bits are ordinary floats, if the code takes them for floats. Where the same
/// words also give indexes, the first `n` are those, and they point to the others.
pub(super) fn as_floats(uses: &Uses, number: Number) -> Option<Value> {
    let bits = uses.float_bits.filter(|&bits| usize::from(bits) <= 8 * number.bytes())?;
    let fraction = format!("{} % 1", scattered(0));
    Some(match bits {
        32 if uses.is_index => format!(
            "i < n ? n + floor({fraction} * n) : {HALF} + floor({fraction} * {TWO_OCTAVES})"
        )
        .into(),
        16 | 32 if !uses.is_index => float_bits(bits, -1.0, 1.0),
        _ => return None,
    })
}

/// A third of the values are `constant`, and the others are what `others` gives.
fn often(constant: f64, others: &str, salt: usize) -> Value {
    format!("{} % 1 < 0.33 ? {constant} : {others}", scattered(salt + 5)).into()
}

/// Two values, so that much of what is computed from them is equal, or else `bound` among others.
/// None for integers that are not taken for floats.
pub(super) fn few(
    dice: &mut Dice,
    bound: Option<f64>,
    uses: &Uses,
    number: Number,
) -> Option<Value> {
    let run = dice.one_of([1, 4]);
    let is_high = format!("(floor(i / {run}) + 7) ^ 2 * 0.6180339 % 1 < 0.4");
    let high = bound.filter(|bound| (0.01..1e4).contains(&bound.abs())).unwrap_or(1.0);
    let [high, low] = [high, high / 4.0].map(|value| match uses.float_bits {
        _ if !number.is_integer() => Some(value),
        Some(16) if number.bytes() == 4 => Some(Number::F16.nearest(value) as f64 * 65537.0),
        Some(32) => Some(Number::F32.nearest(value) as f64),
        _ => None,
    });
    Some(format!("{is_high} ? {} : {}", high?, low?).into())
}

/// `hint` is a value that something computed from the field is compared with.
pub(super) fn floats(dice: &mut Dice, hint: Option<f64>, is_texture: bool) -> Value {
    let salt = dice.between(0, 99) as usize;
    // A tile or a row may be nothing but one value, as in a mask. The others lie on either side of it.
    if let Some(hint) = hint.filter(|hint| hint.abs() < 1e5 && !is_texture && dice.chance(0.3)) {
        let run = dice.one_of([64, 256, 1024]);
        let others = format!("{} % 2 - {}", scattered(salt), dice.one_of([0, 1, 2]));
        let rare = format!("{} % 1 < 0.1", scattered(salt + 5));
        return format!("floor(i / {run}) % 2 == 0 ? {hint} : {rare} ? {hint} : {others}").into();
    }
    // A picture may be blank in places, or show the far plane there. Those values survive a filter.
    if let Some(hint) =
        hint.filter(|hint| is_texture && [0.0, 1.0].contains(hint) && dice.chance(0.4))
    {
        let is_blank = format!("(floor(i / 4) + {salt}) ^ 2 * 0.6180339 % 1 < 0.6");
        return format!("{is_blank} ? {hint} : 0.03 + {} % 0.9", scattered(salt)).into();
    }
    match hint.filter(|hint| hint.abs() < 1e4 && dice.chance(0.6)) {
        // A filter would give a value that is only nearly the constant.
        Some(hint) if !is_texture && dice.chance(0.4) => {
            often(hint, &format!("{} % 2 - 1", scattered(salt)), salt)
        }
        Some(hint) if hint != 0.0 => random((2.0 * hint).min(0.0), (2.0 * hint).max(0.0)),
        _ => {
            let (low, high) = dice.one_of([
                (-1.0, 1.0),
                (0.05, 1.0),
                (0.0, 0.2),
                (-4.0, 4.0),
                (0.5, 4.0),
                (0.0, 9.0),
                // Neighbours that are nearly equal, as in a picture.
                (0.5, 0.51),
            ]);
            random(low, high)
        }
    }
}

pub(super) fn integers(dice: &mut Dice, hint: Option<f64>, uses: &Uses, number: Number) -> Value {
    let salt = dice.between(0, 99) as usize;
    // No two threads may write to one place, whatever the seed.
    if uses.scatters {
        let apart = [
            "i",
            "i + 1 - 2 * (i % 2)",
            "3 * i + i * i % 3",
            "16 * i + i % 3",
            "61 * i",
            "509 * i",
        ];
        let place = dice.one_of(apart);
        // A key may lie in the high bits, and sorted keys repeat.
        return match (uses.shift, dice.chance(0.6)) {
            (8..=32, true) => {
                format!("2 ^ {} * {} + i % 7", uses.shift, dice.one_of(["i", "floor(i / 3)"]))
                    .into()
            }
            _ => place.into(),
        };
    }
    if let Some(bits) =
        uses.float_bits.filter(|_| !uses.is_index && as_floats(uses, number).is_some())
    {
        let (low, high) = dice.one_of([(-1.0, 1.0), (0.05, 1.0), (-4.0, 4.0)]);
        return float_bits(bits, low, high);
    }
    // A word that is taken apart may hold several counts or indexes, each of them small.
    if uses.has_remainder && number.bytes() == 4 && dice.chance(0.4) {
        let byte = |at: usize| {
            format!(
                "{} * floor({} % {})",
                1_u32 << (8 * at),
                scattered(salt + 11 * at),
                dice.one_of([1, 2, 4])
            )
        };
        return Vec::from_iter((0..4).map(byte)).join(" + ").into();
    }
    if uses.shift >= 8 && !uses.is_index && dice.chance(0.5) {
        return any_bits();
    }
    let is_steering = uses.is_index || !uses.bounds.is_empty();
    let is_signed = number.encode(-1.0).is_ok();
    match hint.filter(|_| dice.chance(0.6)) {
        Some(hint) if is_signed && hint.abs() <= 1.0 && dice.chance(0.6) => {
            let reach = dice.one_of([2, 24]);
            random(-reach, reach)
        }
        Some(hint) if !(0.0..64.0).contains(&hint) && dice.chance(0.5) => {
            let constant =
                if number.encode(hint).is_ok() { hint } else { f64::from(hint as i32 as u32) };
            often(constant, &format!("floor({} % 7)", scattered(salt)), salt)
        }
        Some(hint) if hint >= 0.0 => random(0, (hint * 1.3) as i64 + 3),
        _ if !is_steering && dice.chance(0.3) => any_bits(),
        _ if dice.chance(0.15) => "3 * i + i * i % 5".into(),
        _ => {
            let (low, high) = dice.one_of([(0, 2), (0, 4), (1, 8), (0, 24), (0, 100)]);
            random(low, high)
        }
    }
}
