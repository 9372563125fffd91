//! How far one value moves over runs that round differently.

use shader_bench_workload::Number;

/// A value may differ by this many times the width of its spread. For errors with a normal
/// distribution, that is some ten standard deviations of what real rounding does.
const MARGIN: f64 = 1.5;

#[derive(Clone, Copy, Debug)]
pub(super) struct Spread {
    number: Number,
    /// Of the finite values, the two least and the two greatest, each from the outside in.
    least: [f64; 2],
    greatest: [f64; 2],
    finite_runs: u8,
    /// The runs that gave a NaN or an infinity, and those that stored nothing.
    non_finite_runs: u8,
    absent_runs: u8,
    /// The bits of the first finite value, and how far the low 16 of them have moved down and up.
    first: u64,
    low_half: [i16; 2],
}

/// How far the low 16 bits of one integer are from another's, whatever they carry into the rest.
fn low_half_distance(from: u64, to: u64) -> i16 {
    to.wrapping_sub(from) as i16
}

impl Spread {
    pub fn new(number: Number) -> Self {
        Self {
            number,
            least: [f64::INFINITY; 2],
            greatest: [f64::NEG_INFINITY; 2],
            finite_runs: 0,
            non_finite_runs: 0,
            absent_runs: 0,
            first: 0,
            low_half: [0; 2],
        }
    }

    /// Takes in what one more run stored.
    pub fn add(&mut self, stored: Option<u64>) {
        let Some(bits) = stored else { return self.absent_runs += 1 };
        let value = self.number.value(bits);
        if !value.is_finite() {
            return self.non_finite_runs += 1;
        }
        if self.finite_runs == 0 {
            self.first = bits;
        }
        self.finite_runs += 1;
        self.least = [self.least[0].min(value), self.least[1].min(self.least[0].max(value))];
        self.greatest =
            [self.greatest[0].max(value), self.greatest[1].max(self.greatest[0].min(value))];
        let distance = low_half_distance(self.first, bits);
        self.low_half = [self.low_half[0].min(distance), self.low_half[1].max(distance)];
    }

    /// How far a finite value may be from another.
    pub fn allowance(&self) -> f64 {
        MARGIN * (self.greatest[0] - self.least[0]).max(0.0)
    }

    /// The same, but infinite if only some runs give a finite value.
    pub fn reach(&self) -> f64 {
        let is_unsettled = self.finite_runs > 0 && self.non_finite_runs + self.absent_runs > 0;
        if is_unsettled { f64::INFINITY } else { self.allowance() }
    }

    /// Whether rounding decides if the value is stored at all, as it does at the edge of a `discard`.
    fn comes_and_goes(&self) -> bool {
        self.absent_runs > 0 && self.finite_runs > 0
    }

    /// Whether rounding can turn the bits `wanted` into the bits `found`.
    pub fn explains(&self, wanted: u64, found: u64) -> bool {
        let error = (self.number.value(found) - self.number.value(wanted)).abs();
        if self.comes_and_goes() {
            return true;
        }
        if !error.is_finite() {
            return self.non_finite_runs > 0 && self.finite_runs > 0;
        }
        // An integer may hold two halves, and the upper one's rounding must not cover the lower.
        let low_width = f64::from(self.low_half[1]) - f64::from(self.low_half[0]);
        let low_error = f64::from(low_half_distance(wanted, found)).abs();
        error <= self.allowance() && (!self.number.is_integer() || low_error <= MARGIN * low_width)
    }

    /// Whether the interpreter computes about what the device does. It does not where it lacks a
    /// part of the pipeline, such as blending or the faces of a cube.
    pub fn is_near(&self, bits: u64) -> bool {
        let allowance = self.allowance();
        (self.least[0] - allowance..=self.greatest[0] + allowance)
            .contains(&self.number.value(bits))
    }

    /// How far one run alone threw the value, if the other runs would not have explained that.
    pub fn lone_leap(&self) -> Option<f64> {
        let odd_runs = self.non_finite_runs + self.absent_runs;
        if self.finite_runs.min(odd_runs) == 1 {
            return Some(f64::INFINITY);
        }
        let up = (self.greatest[0] - self.greatest[1], self.greatest[1] - self.least[0]);
        let down = (self.least[1] - self.least[0], self.greatest[0] - self.least[1]);
        let leap = [up, down].into_iter().find(|&(leap, others)| leap > MARGIN * others);
        leap.filter(|_| self.finite_runs > 2).map(|(leap, _)| leap)
    }
}
