//! What an output holds until a kernel writes it.

use shader_bench_workload::{Column, Number};

/// No one pattern shows every dependence on what was there: `min` ignores a NaN and anything high,
/// and `+=` ignores a 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Poison {
    /// A pattern that is unlikely to be data, and large also where it is read as signed. For floats,
    /// a NaN that no arithmetic produces.
    Marked,
    /// The type's least value.
    Low,
    /// The type's greatest value.
    High,
}

impl Poison {
    pub fn bits(self, number: Number) -> u64 {
        let end = |end: f64| match number.integers() {
            Some(range) if end < 0.0 => *range.start() as u64 & number.mask(),
            Some(range) => *range.end() as u64,
            None => number.nearest(end),
        };
        let quiet_nan = match number {
            Number::F16 => 0x7e00,
            Number::F32 => 0x7fc0_0000,
            Number::F64 => 0x7ff8 << 48,
            _ => 0,
        };
        match self {
            Self::Marked => (0x5ead_beef_5ead_7ea5 | quiet_nan) & number.mask(),
            Self::Low => end(f64::NEG_INFINITY),
            Self::High => end(f64::INFINITY),
        }
    }

    pub fn column(self, number: Number, length: usize) -> Column {
        let bits = self.bits(number);
        Column::from_fn(number, length, |_| bits)
    }
}
