//! The operations on scalars, and what they give.
//!
//! A scalar is its bits, padded with zeros. Where a language leaves a result open, the result here
//! is one that a GPU may give, so whatever follows from it can happen. Functions that IEEE 754
//! does not fix come from `libm`, so that every system gives the same bits.

use half::f16;

#[rustfmt::skip]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Alu {
    Add, Sub, Mul, UMulHigh, SMulHigh,
    /// A division's third operand is the divisor's `Reciprocal`, and a remainder's is the quotient,
    /// since a GPU computes them so, and can share those parts.
    UDiv, SDiv, URem, SRem, Reciprocal,
    And, Or, Xor, Shl, Shr, Sar, UMin, UMax, SMin, SMax,
    Eq, ULess, SLess, Select,
    /// Of four bytes with four bytes, each signed or not.
    PackedDot([bool; 2]),
    BitCount, BitReverse, LowestBit, HighestBit,
    UResize, SResize, FResize, UToFloat, SToFloat, FloatToU, FloatToS,
    FAdd, FMul, FDiv, FReciprocal, FNeg, FAbs, FMin, FMax, FEq, FLess, FLessEq, FLessOrGreater,
    Floor, Ceil, Trunc, Round, Sqrt, InverseSqrt, Exp2, Log2, Sin, Cos, Tanh, Asin, Atan2,
    /// `a + b * c` in bytes, which a memory instruction computes for itself.
    Offset,
    /// The texel that a share `a` of a side of `b` texels lies in, moved on by `c` texels. A sampler
    /// finds it for itself.
    Nearest,
    /// `a`, where a GPU may give a float that is close to it.
    Approximately,
    /// `a`, where a GPU may give something else altogether.
    Guessed,
    /// A hash of its operands, which stands for a list of them. It decides no other value.
    Keep,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operation {
    pub alu: Alu,
    /// The width of the operands; 1 for booleans.
    pub bits: u8,
    /// The width of a conversion's result.
    pub to: u8,
}

#[inline]
pub fn ones(bits: u8) -> u64 {
    u64::MAX >> (64 - u32::from(bits.clamp(1, 64)))
}

#[inline]
pub fn signed(value: u64, bits: u8) -> i64 {
    let unused = 64 - u32::from(bits.clamp(1, 64));
    ((value << unused) as i64) >> unused
}

#[inline(always)]
pub fn float(value: u64, bits: u8) -> f64 {
    match bits {
        32 => f32::from_bits(value as u32).into(),
        16 => f16::from_bits(value as u16).into(),
        _ => f64::from_bits(value),
    }
}

/// Processors differ in the sign and payload of the NaN that an operation gives, so all are one here.
#[inline(always)]
pub fn float_bits(value: f64, bits: u8) -> u64 {
    let value = if value.is_nan() { f64::from_bits(0x7ff8 << 48) } else { value };
    match bits {
        32 => (value as f32).to_bits().into(),
        16 => f16::from_f64(value).to_bits().into(),
        _ => value.to_bits(),
    }
}

impl Alu {
    /// How many of its operands decide its result.
    pub fn operands(self) -> usize {
        match self {
            Self::Select | Self::Offset => 3,
            Self::Keep => 0,
            _ => 2,
        }
    }

    pub fn commutes(self) -> bool {
        use Alu::*;
        matches!(self, Add | Mul | UMulHigh | SMulHigh | And | Or | Xor | Eq)
            || matches!(
                self,
                UMin | UMax | SMin | SMax | FAdd | FMul | FMin | FMax | FEq | FLessOrGreater
            )
    }
}

impl Operation {
    pub fn new(alu: Alu, bits: u8) -> Self {
        Self { alu, bits, to: bits }
    }

    pub fn on_scalars(self, [a, b, c]: [u64; 3]) -> u64 {
        self.on_lanes(&[a], &[b], &[c])[0]
    }

    pub fn on_lanes<const N: usize>(self, a: &[u64; N], b: &[u64; N], c: &[u64; N]) -> [u64; N] {
        // With the usual width known to the compiler, the loops become vector instructions.
        match self {
            Self { alu, bits: 32, to: 32 } => Self::new(alu, 32).at_any_width(a, b, c),
            _ => self.at_any_width(a, b, c),
        }
    }

    #[inline(always)]
    fn at_any_width<const N: usize>(self, a: &[u64; N], b: &[u64; N], c: &[u64; N]) -> [u64; N] {
        let Self { alu, bits, to } = self;
        let all = ones(bits);
        let shift = u64::from(bits.max(1)) - 1;
        let mut out = [0; N];
        macro_rules! each {
            (|$a:pat_param, $b:pat_param| $result:expr) => {
                for lane in 0..N {
                    let $a = a[lane];
                    let $b = b[lane];
                    out[lane] = $result;
                }
            };
        }
        let s = |value| signed(value, bits);
        let f = |value| float(value, bits);
        macro_rules! floats {
            ($function:expr) => {{
                let function: fn(f64, f64) -> f64 = $function;
                each!(|a, b| float_bits(function(f(a), f(b)), to))
            }};
        }
        match alu {
            Alu::Add => each!(|a, b| a.wrapping_add(b) & all),
            Alu::Sub => each!(|a, b| a.wrapping_sub(b) & all),
            Alu::Mul => each!(|a, b| a.wrapping_mul(b) & all),
            Alu::UMulHigh => each!(|a, b| ((u128::from(a) * u128::from(b)) >> bits) as u64),
            Alu::SMulHigh => {
                each!(|a, b| ((i128::from(s(a)) * i128::from(s(b))) >> bits) as u64 & all)
            }
            Alu::UDiv => each!(|a, b| a / b.max(1)),
            Alu::URem => each!(|a, b| a % b.max(1)),
            Alu::SDiv => {
                each!(|a, b| s(a).checked_div(s(b)).map_or(a, |quotient| quotient as u64 & all))
            }
            Alu::SRem => each!(|a, b| s(a).checked_rem(s(b)).map_or(0, |rest| rest as u64 & all)),
            Alu::And => each!(|a, b| a & b),
            Alu::Or => each!(|a, b| a | b),
            Alu::Xor => each!(|a, b| a ^ b),
            Alu::Shl => each!(|a, b| (a << (b & shift & 63)) & all),
            Alu::Shr => each!(|a, b| a >> (b & shift & 63)),
            Alu::Sar => each!(|a, b| (s(a) >> (b & shift & 63)) as u64 & all),
            Alu::UMin => each!(|a, b| a.min(b)),
            Alu::UMax => each!(|a, b| a.max(b)),
            Alu::SMin => each!(|a, b| s(a).min(s(b)) as u64 & all),
            Alu::SMax => each!(|a, b| s(a).max(s(b)) as u64 & all),
            Alu::Eq => each!(|a, b| (a == b).into()),
            Alu::ULess => each!(|a, b| (a < b).into()),
            Alu::SLess => each!(|a, b| (s(a) < s(b)).into()),
            Alu::Select => {
                (0..N).for_each(|lane| out[lane] = if a[lane] != 0 { b[lane] } else { c[lane] })
            }
            Alu::Offset => (0..N)
                .for_each(|lane| out[lane] = a[lane].wrapping_add(b[lane].wrapping_mul(c[lane]))),
            Alu::PackedDot(signs) => {
                let byte = |word: u64, at: u64, side: usize| match signs[side] {
                    true => i64::from((word >> (8 * at)) as i8),
                    false => i64::from((word >> (8 * at)) as u8),
                };
                each!(|a, b| (0..4).map(|at| byte(a, at, 0) * byte(b, at, 1)).sum::<i64>() as u64
                    & all)
            }
            Alu::BitCount => each!(|a, _| a.count_ones().into()),
            Alu::BitReverse => each!(|a, _| a.reverse_bits() >> (63 - (shift & 63))),
            Alu::LowestBit => each!(|a, _| if a == 0 { all } else { a.trailing_zeros().into() }),
            Alu::HighestBit => each!(|a, _| a.checked_ilog2().map_or(all, u64::from)),
            Alu::UResize => each!(|a, _| a & ones(to)),
            Alu::SResize => each!(|a, _| s(a) as u64 & ones(to)),
            Alu::UToFloat => each!(|a, _| float_bits(a as f64, to)),
            Alu::SToFloat => each!(|a, _| float_bits(s(a) as f64, to)),
            Alu::FloatToU => each!(|a, _| (f(a) as u64).min(ones(to))),
            Alu::FloatToS => {
                let most = (ones(to) >> 1) as i64;
                each!(|a, _| (f(a) as i64).clamp(-most - 1, most) as u64 & ones(to))
            }
            Alu::FAdd => each!(|a, b| float_bits(f(a) + f(b), bits)),
            Alu::FMul => each!(|a, b| float_bits(f(a) * f(b), bits)),
            Alu::FNeg => each!(|a, _| a ^ all ^ (all >> 1)),
            Alu::FAbs => each!(|a, _| a & (all >> 1)),
            Alu::FEq => each!(|a, b| (f(a) == f(b)).into()),
            Alu::FLess => each!(|a, b| (f(a) < f(b)).into()),
            Alu::FLessEq => each!(|a, b| (f(a) <= f(b)).into()),
            Alu::FLessOrGreater => {
                each!(|a, b| f(a).partial_cmp(&f(b)).is_some_and(|order| order.is_ne()).into())
            }
            Alu::FResize => floats!(|a, _| a),
            Alu::FDiv => floats!(|a, b| a / b),
            Alu::FMin => floats!(libm::fminimum_num),
            Alu::FMax => floats!(libm::fmaximum_num),
            Alu::Floor => floats!(|a, _| a.floor()),
            Alu::Ceil => floats!(|a, _| a.ceil()),
            Alu::Trunc => floats!(|a, _| a.trunc()),
            Alu::Round => floats!(|a, _| a.round_ties_even()),
            Alu::Sqrt => floats!(|a, _| a.sqrt()),
            Alu::InverseSqrt => floats!(|a, _| a.sqrt().recip()),
            Alu::Exp2 => floats!(|a, _| libm::exp2(a)),
            Alu::Log2 => floats!(|a, _| libm::log2(a)),
            Alu::Sin => floats!(|a, _| libm::sin(a)),
            Alu::Cos => floats!(|a, _| libm::cos(a)),
            Alu::Tanh => floats!(|a, _| libm::tanh(a)),
            Alu::Asin => floats!(|a, _| libm::asin(a)),
            Alu::Atan2 => floats!(libm::atan2),
            Alu::Nearest => {
                out = std::array::from_fn(|lane| {
                    let place = f(a[lane]) * b[lane] as f64 + signed(c[lane], 32) as f64;
                    (place as u64).min(b[lane].saturating_sub(1))
                })
            }
            Alu::Approximately | Alu::Guessed => out = *a,
            Alu::Keep => each!(|a, b| a.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(b)),
            Alu::Reciprocal | Alu::FReciprocal => {}
        }
        out
    }
}
