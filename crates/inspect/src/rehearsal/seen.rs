//! What a rehearsal keeps of the values that a node had.

use shader_bench_spirv::alu::{Alu, Operation, float};

use super::operations::reads_floats;
use crate::lanes::{Lanes, lanes_of};

fn signed(bits: u64) -> i64 {
    if bits >> 32 == 0 { i64::from(bits as i32) } else { bits as i64 }
}

/// The values of the active lanes, with the first of them in place of the others.
pub(super) fn active(values: &Lanes, mask: u32) -> Lanes {
    if mask == u32::MAX {
        return *values;
    }
    let first = values[mask.trailing_zeros() as usize];
    std::array::from_fn(|lane| if mask >> lane & 1 == 1 { values[lane] } else { first })
}

/// The values of a node in the lanes that ran it, as signed integers. Of a float, only whether
/// they differ means anything.
#[derive(Clone, Copy, Debug)]
pub struct Seen {
    pub(super) least: i64,
    pub(super) greatest: i64,
    /// The bits that any of them had.
    pub ones: u64,
}

/// The operands of a comparison, a minimum or a maximum.
#[derive(Clone, Copy, Debug)]
pub struct Sides {
    /// The least and the greatest value of each.
    pub ranges: [[f64; 2]; 2],
    /// How the first has stood to the second.
    pub was_below: bool,
    pub was_equal: bool,
    pub was_above: bool,
    /// Of each, if they are floats of 32 bits.
    pub totals: [Total; 2],
    /// How often the first of such floats was the lesser.
    pub times_below: u64,
}

/// Of finite floats.
#[derive(Clone, Copy, Debug, Default)]
pub struct Total {
    pub count: u64,
    sum: f64,
}

impl Total {
    const NOTHING: Self = Self { count: 0, sum: 0.0 };

    fn add(&mut self, values: &Lanes, mask: u32) {
        let values = lanes_of(mask).map(|lane| f64::from(f32::from_bits(values[lane] as u32)));
        for value in values.filter(|value| value.is_finite()) {
            *self = Self { count: self.count + 1, sum: self.sum + value };
        }
    }

    pub fn mean(self) -> f64 {
        self.sum / self.count.max(1) as f64
    }
}

impl Seen {
    pub(super) const NOTHING: Self = Self { least: i64::MAX, greatest: i64::MIN, ones: 0 };

    pub(super) fn add(&mut self, values: &Lanes, mask: u32) {
        for bits in active(values, mask) {
            self.least = self.least.min(signed(bits));
            self.greatest = self.greatest.max(signed(bits));
            self.ones |= bits;
        }
    }

    /// None if the node was not reached.
    pub fn range(&self) -> Option<[f64; 2]> {
        (self.least <= self.greatest).then_some([self.least as f64, self.greatest as f64])
    }

    /// Its bits, if it had just one value.
    pub fn only(&self) -> Option<u64> {
        (self.least == self.greatest).then_some(self.ones)
    }
}

impl Sides {
    pub(super) const NOTHING: Self = Self {
        ranges: [[f64::INFINITY, f64::NEG_INFINITY]; 2],
        was_below: false,
        was_equal: false,
        was_above: false,
        totals: [Total::NOTHING; 2],
        times_below: 0,
    };

    pub(super) fn add(&mut self, operation: Operation, operands: [&Lanes; 2], mask: u32) {
        let is_float = reads_floats(operation.alu);
        let is_unsigned = matches!(operation.alu, Alu::ULess | Alu::UMin | Alu::UMax);
        for lane in lanes_of(mask) {
            let bits = operands.map(|operand| operand[lane]);
            let values =
                bits.map(
                    |bits| if is_float { float(bits, operation.bits) } else { signed(bits) as f64 },
                );
            for (range, value) in self.ranges.iter_mut().zip(values) {
                if !(range[0]..=range[1]).contains(&value) {
                    *range = [range[0].min(value), range[1].max(value)];
                }
            }
            let [a, b] = if is_unsigned { bits.map(|bits| bits as f64) } else { values };
            self.was_below |= a < b;
            self.was_equal |= a == b;
            self.was_above |= a > b;
        }
    }

    /// For floats of 32 bits.
    pub(super) fn count(&mut self, [a, b]: [&Lanes; 2], mask: u32) {
        self.totals.iter_mut().zip([a, b]).for_each(|(total, own)| total.add(own, mask));
        let is_below = |&lane: &usize| float(a[lane], 32) < float(b[lane], 32);
        self.times_below += lanes_of(mask).filter(is_below).count() as u64;
    }
}
