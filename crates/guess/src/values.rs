//! The values and fills of a workload file.

use toml::Value;

/// A table of one key that holds two bounds.
fn between(key: &str, low: impl Into<Value>, high: impl Into<Value>) -> Value {
    let bounds = Value::Array(vec![low.into(), high.into()]);
    Value::Table([(key.to_owned(), bounds)].into_iter().collect())
}

/// From `low` up to, but without, `high`.
pub(crate) fn random(low: impl Into<Value>, high: impl Into<Value>) -> Value {
    between("random", low, high)
}

pub(crate) fn magnitudes(low: f64, high: f64) -> Value {
    between("magnitudes", low, high)
}

/// For integers whose bits are floats of this width.
pub(crate) fn float_bits(bits: u8, low: f64, high: f64) -> Value {
    between(&format!("f{bits}_bits"), low, high)
}

pub(crate) fn any_bits() -> Value {
    "bits".into()
}

/// Such a value is easy to read and to edit.
pub(crate) fn to_four_decimals(value: f64) -> f64 {
    (value * 1e4).round() / 1e4
}

pub(crate) fn short(value: f64) -> Value {
    to_four_decimals(value).into()
}

/// Arithmetic over `i` whose fraction is spread evenly, and differently for each `salt`.
pub(crate) fn scattered(salt: usize) -> String {
    format!("(i + {}) ^ 2 * 0.6180339", 7 + salt)
}
