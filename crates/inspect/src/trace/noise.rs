//! Rounds each operation on floats at random, about as coarsely as a GPU and its compiler may.
//!
//! The method is Monte Carlo arithmetic (Parker, 1997): the spread of a result over such runs shows
//! how much of it is rounding error. The errors here are a few times those of IEEE 754, since a
//! compiler may also fuse, reorder and invert, and since a few runs must cover what millions of
//! values meet by chance.

use std::collections::HashSet;

use shader_bench_spirv::alu::{Alu, Operation, float, float_bits, ones};

use crate::lanes::Lanes;

/// How a run rounds.
#[derive(Clone, Copy, Debug)]
pub enum Rounding<'a> {
    /// To the nearest value, as IEEE 754 does.
    Nearest,
    /// At random, by this seed.
    Random(u64),
    /// The same, but to the nearest value in these operations and in the inputs of a fragment.
    RandomExcept(u64, &'a Operations),
}

/// Operations on floats that a run has made, each with its operands.
#[derive(Debug, Default)]
pub struct Operations(HashSet<(Operation, u64, u64)>);

const MAX_OPERATIONS: usize = 1 << 19;

/// The greatest errors in 32 and 64 bits, in units in the last place. Drivers compute the inverse
/// trigonometric functions with short polynomials, for which Vulkan allows 4,096 units.
const ARITHMETIC_ULPS: f64 = 2.0;
const FUNCTION_ULPS: f64 = 4.0;
const ATAN_ULPS: f64 = 128.0;
const ASIN_ULPS: f64 = 2048.0;
/// The same for every operation in 16 bits, where one more unit would hide real errors.
const HALF_ULPS: f64 = 1.0;
/// This much gives either of the two neighbours, as a conversion may.
const CONVERSION_ULPS: f64 = 0.5;

/// The finaliser of SplitMix64.
fn mixed(mut bits: u64) -> u64 {
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

fn fraction_bits(bits: u8) -> u32 {
    match bits {
        16 => 10,
        32 => 23,
        _ => 52,
    }
}

/// The distance between the floats of a width around a finite value.
fn ulp(value: f64, bits: u8) -> f64 {
    let power = f64::from_bits(value.to_bits() & 0x7ff << 52);
    let least_normal = if bits == 16 { 1.0 / 16_384.0 } else { 0.0 };
    power.max(least_normal) * f64::from_bits(u64::from(1023 - fraction_bits(bits)) << 52)
}

fn is_power_of_two(value: f64) -> bool {
    value.to_bits() << 12 == 0
}

fn is_whole(value: f64) -> bool {
    value as i64 as f64 == value
}

/// Whether it is a count, a pixel's centre or the like, which leaves a third of its digits unused.
/// Exact sums and products of those are exact in any order. Others are exact only by chance.
fn is_short(value: f64, bits: u8) -> bool {
    value.to_bits().trailing_zeros() >= 52 - fraction_bits(bits) * 2 / 3 || is_whole(value)
}

/// Whether a float is one that a GPU may flush to 0 or need not support: a subnormal one, an
/// infinity or a NaN.
pub(super) fn is_irregular(value: u64, bits: u8) -> bool {
    let magnitude = value & ones(bits) >> 1;
    let exponent = magnitude >> fraction_bits(bits);
    (exponent == 0 && magnitude != 0) || exponent == ones(bits) >> 1 >> fraction_bits(bits)
}

/// Whether the operation can have a rounding error.
pub(super) fn is_rounded(operation: Operation) -> bool {
    use Alu::*;
    match operation.alu {
        FResize => operation.to < operation.bits,
        FAdd | FMul | FDiv | Sqrt | InverseSqrt | Exp2 | Log2 | Sin | Cos | Tanh | Asin | Atan2 => {
            true
        }
        _ => false,
    }
}

impl Operations {
    fn key(operation: Operation, a: u64, b: u64) -> (Operation, u64, u64) {
        if operation.alu.commutes() { (operation, a.min(b), a.max(b)) } else { (operation, a, b) }
    }

    pub(super) fn add(&mut self, operation: Operation, a: u64, b: u64) {
        if self.0.len() < MAX_OPERATIONS {
            self.0.insert(Self::key(operation, a, b));
        }
    }

    pub(super) fn has(&self, operation: Operation, a: u64, b: u64) -> bool {
        self.0.contains(&Self::key(operation, a, b))
    }
}

/// The errors of one step in one run.
#[derive(Clone, Copy)]
pub(super) struct Noise {
    key: u64,
    /// Whether products and functions err the same way for all values, as they do where a compiler
    /// folds constants. Every other run has this.
    is_biased: bool,
}

impl Noise {
    /// `step` tells this step from all others of its kernel.
    pub fn new(seed: u64, step: usize) -> Self {
        Self { key: mixed(mixed(seed) ^ step as u64), is_biased: seed % 2 == 1 }
    }

    /// From -1 to 1. It follows from a value, so that lanes which agree go on agreeing.
    fn share(self, value: u64) -> f64 {
        mixed(self.key ^ value) as i64 as f64 / i64::MAX as f64
    }

    /// An error of up to `ulps` at the size of `scale`, for a step whose plain result is `result`.
    pub fn error(self, result: u64, scale: f64, ulps: f64, bits: u8) -> f64 {
        let ulps = if bits == 16 { ulps.min(HALF_ULPS) } else { ulps };
        self.share(result) * ulps * ulp(scale, bits)
    }

    /// A sum whose terms are about as large as `scale`, which `depth` additions in a row have made.
    pub fn sum(self, result: u64, scale: f64, depth: u32, bits: u8) -> u64 {
        let value = float(result, bits);
        if !(value + scale).is_finite() {
            return result;
        }
        let error = self.error(result, scale.max(value.abs()), ARITHMETIC_ULPS, bits);
        float_bits(value + error * f64::from(depth).sqrt(), bits)
    }

    /// Rounds the results of an operation anew.
    pub fn apply(self, operation: Operation, a: &Lanes, b: &Lanes, results: &mut Lanes) {
        let Operation { alu, bits, to } = operation;
        for ((result, &a), &b) in results.iter_mut().zip(a).zip(b) {
            let rounded = float(*result, to);
            let (a, b) = (float(a, bits), float(b, bits));
            if rounded == 0.0 || !rounded.is_finite() {
                continue;
            }
            let are_short = || is_short(a, bits) && is_short(b, bits);
            let (exact, scale, ulps) = match alu {
                Alu::FAdd if a == 0.0 || b == 0.0 || (a + b == rounded && are_short()) => continue,
                // In another order, a sum that cancels is rounded at the size of its terms.
                Alu::FAdd => (a + b, a.abs().max(b.abs()).max(rounded.abs()), ARITHMETIC_ULPS),
                Alu::FMul if is_power_of_two(a) || is_power_of_two(b) => continue,
                Alu::FMul if a * b == rounded && are_short() => continue,
                Alu::FMul => (a * b, rounded, ARITHMETIC_ULPS),
                Alu::FDiv if is_power_of_two(b) => continue,
                Alu::FResize if a == rounded => continue,
                Alu::FResize => (a, rounded, CONVERSION_ULPS),
                Alu::Exp2 if is_whole(a) => continue,
                Alu::Log2 if is_power_of_two(a) => continue,
                // Vulkan bounds the absolute error of these, where their result is small.
                Alu::Log2 | Alu::Tanh => (rounded, rounded.abs().max(1.0), FUNCTION_ULPS),
                // An angle is rounded once more as it is reduced to one turn.
                Alu::Sin | Alu::Cos => (rounded, rounded.abs().max(a.abs() / 2.0), FUNCTION_ULPS),
                Alu::Atan2 => (rounded, rounded.abs().max(1.0), ATAN_ULPS),
                Alu::Asin => (rounded, 1.0, ASIN_ULPS),
                _ => (rounded, rounded, FUNCTION_ULPS),
            };
            let is_biased = self.is_biased && !matches!(alu, Alu::FAdd | Alu::FResize);
            let key = if is_biased { 0 } else { exact.to_bits() };
            let error = self.error(key, scale, ulps, to);
            *result = float_bits(exact + error * exact.signum(), to);
        }
    }

    /// Rounds values anew that a rasteriser has interpolated.
    pub fn interpolated(self, values: &mut Lanes) {
        for value in values.iter_mut().filter(|value| !is_short(float(**value, 32), 32)) {
            *value = self.sum(*value, 0.0, 1, 32);
        }
    }
}
