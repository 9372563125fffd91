//! The kinds of scalar in buffers and textures, as bits in a `u64`.

use std::fmt;
use std::ops::RangeInclusive;

use half::f16;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use shader_bench_shader::Scalar;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Number {
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    U64,
    I64,
    F16,
    F32,
    F64,
    /// 0 to 1 in 255 steps.
    Unorm8,
    /// -1 to 1 in 254 steps.
    Snorm8,
    Unorm16,
    Snorm16,
}

impl From<Scalar> for Number {
    fn from(scalar: Scalar) -> Self {
        match scalar {
            Scalar::U8 => Self::U8,
            Scalar::I8 => Self::I8,
            Scalar::U16 => Self::U16,
            Scalar::I16 => Self::I16,
            Scalar::U32 => Self::U32,
            Scalar::I32 => Self::I32,
            Scalar::U64 => Self::U64,
            Scalar::I64 => Self::I64,
            Scalar::F16 => Self::F16,
            Scalar::F32 => Self::F32,
            Scalar::F64 => Self::F64,
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

impl Number {
    pub fn bytes(self) -> usize {
        match self {
            Self::U8 | Self::I8 | Self::Unorm8 | Self::Snorm8 => 1,
            Self::U16 | Self::I16 | Self::F16 | Self::Unorm16 | Self::Snorm16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
        }
    }

    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - 8 * self.bytes())
    }

    /// The values of an integer type; none for the others.
    pub fn integers(self) -> Option<RangeInclusive<i128>> {
        let all = i128::from(self.mask());
        match self {
            Self::U8 | Self::U16 | Self::U32 | Self::U64 => Some(0..=all),
            Self::I8 | Self::I16 | Self::I32 | Self::I64 => Some(-all / 2 - 1..=all / 2),
            _ => None,
        }
    }

    pub fn is_integer(self) -> bool {
        self.integers().is_some()
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    /// The integer type that holds a normalised value's bits. Any other type is its own.
    pub fn stored(self) -> Self {
        match self {
            Self::Unorm8 => Self::U8,
            Self::Snorm8 => Self::I8,
            Self::Unorm16 => Self::U16,
            Self::Snorm16 => Self::I16,
            other => other,
        }
    }

    pub fn is_normalised(self) -> bool {
        self.stored() != self
    }

    /// A normalised type's least value, and its steps from 0 to 1.
    pub fn scale(self) -> (f64, f64) {
        match self {
            Self::Snorm8 | Self::Snorm16 => (-1.0, (self.mask() >> 1) as f64),
            _ => (0.0, self.mask() as f64),
        }
    }

    /// The exact value of an integer.
    pub fn integer(self, bits: u64) -> i128 {
        match self.stored() {
            Self::I8 => (bits as i8).into(),
            Self::I16 => (bits as i16).into(),
            Self::I32 => (bits as i32).into(),
            Self::I64 => (bits as i64).into(),
            _ => bits.into(),
        }
    }

    #[inline]
    pub fn value(self, bits: u64) -> f64 {
        match self {
            Self::F16 => f16::from_bits(bits as u16).into(),
            Self::F32 => f32::from_bits(bits as u32).into(),
            Self::F64 => f64::from_bits(bits),
            _ if self.is_normalised() => (self.integer(bits) as f64 / self.scale().1).max(-1.0),
            _ => self.integer(bits) as f64,
        }
    }

    /// The nearest value that the type has. Integers wrap.
    #[inline]
    pub fn nearest(self, value: f64) -> u64 {
        match self {
            Self::F16 => f16::from_f64(value).to_bits().into(),
            Self::F32 => (value as f32).to_bits().into(),
            Self::F64 => value.to_bits(),
            _ if self.is_normalised() => {
                let (least, steps) = self.scale();
                (value.clamp(least, 1.0) * steps).round() as i64 as u64 & self.mask()
            }
            _ => value as i128 as u64 & self.mask(),
        }
    }

    /// The bits of a value, unless more than a float's rounding would be lost.
    pub fn encode(self, value: f64) -> Result<u64, String> {
        let bits = self.nearest(value);
        let fits = match self.integers() {
            Some(range) => value.fract() == 0.0 && range.contains(&(value as i128)),
            None if self.is_normalised() => (self.scale().0..=1.0).contains(&value),
            None => self.value(bits).is_finite() == value.is_finite(),
        };
        if fits { Ok(bits) } else { Err(format!("{self} cannot hold {value}")) }
    }

    pub fn encode_integer(self, value: i128) -> Result<u64, String> {
        match self.integers() {
            Some(range) if range.contains(&value) => Ok(value as u64 & self.mask()),
            Some(_) => Err(format!("{self} cannot hold {value}")),
            None => self.encode(value as f64),
        }
    }

    /// A float's position among all values of its type, so that neighbours differ by one.
    pub fn rank(self, bits: u64) -> i128 {
        let magnitude = self.mask() >> 1;
        match self {
            Self::F16 | Self::F32 | Self::F64 if bits > magnitude => -i128::from(bits & magnitude),
            _ => self.integer(bits),
        }
    }

    /// The inverse of [`Self::rank`].
    pub fn at_rank(self, rank: i128) -> u64 {
        match self {
            Self::F16 | Self::F32 | Self::F64 if rank < 0 => {
                (-rank) as u64 | self.mask() ^ self.mask() >> 1
            }
            _ => rank as u64 & self.mask(),
        }
    }

    pub fn show(self, bits: u64) -> String {
        match self {
            Self::F64 => format!("{:?}", self.value(bits)),
            _ if self.is_integer() => self.integer(bits).to_string(),
            _ => format!("{:?}", self.value(bits) as f32),
        }
    }
}
