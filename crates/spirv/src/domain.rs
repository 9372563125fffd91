//! The operands for which Vulkan defines the result of an instruction.

use crate::alu::{Alu, Operation, float, ones, signed};

/// A way in which operands lie outside their domain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Breach {
    /// By the operand's width or more.
    Shift,
    /// It goes past the highest bit.
    BitField,
    /// By 0, or of the least integer by -1. A remainder is a division too.
    Division,
    /// A signed remainder with a negative operand.
    Remainder,
    /// Of a float that the integer cannot hold.
    Conversion,
}

impl Breach {
    pub const ALL: [Self; 5] =
        [Self::Shift, Self::BitField, Self::Division, Self::Remainder, Self::Conversion];
}

/// An instruction that is defined for only some values of two operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Domain {
    Of(Operation),
    /// The operands are an offset and a count, in an integer of this width.
    BitField {
        bits: u8,
    },
}

impl Domain {
    pub fn breach(self, a: u64, b: u64) -> Option<Breach> {
        let Operation { alu, bits, to } = match self {
            Self::Of(operation) => operation,
            Self::BitField { bits } => {
                return (a.saturating_add(b) > bits.into()).then_some(Breach::BitField);
            }
        };
        let least = (ones(bits) >> 1) + 1;
        let is_within = |first: f64, end: f64| (first..end).contains(&float(a, bits).trunc());
        let half_range = ((ones(to) >> 1) + 1) as f64;
        Some(match alu {
            Alu::Shl | Alu::Shr | Alu::Sar if b >= bits.into() => Breach::Shift,
            Alu::UDiv | Alu::URem | Alu::SDiv | Alu::SRem if b == 0 => Breach::Division,
            Alu::SDiv | Alu::SRem if (a, b) == (least, ones(bits)) => Breach::Division,
            Alu::SRem if a >= least || b >= least => Breach::Remainder,
            Alu::FloatToU if !is_within(0.0, 2.0 * half_range) => Breach::Conversion,
            Alu::FloatToS if !is_within(-half_range, half_range) => Breach::Conversion,
            _ => return None,
        })
    }

    /// Whether any values breach it. An operand is given if it is a constant.
    pub(crate) fn can_be_breached(self, a: Option<u64>, b: Option<u64>) -> bool {
        let bits = match self {
            Self::Of(operation) => operation.bits,
            Self::BitField { bits } => bits,
        };
        // If any values breach a domain, some of these do. The second is also a NaN.
        let extremes = [0, ones(bits), (ones(bits) >> 1) + 1];
        let values = |constant: Option<u64>| extremes.map(|extreme| constant.unwrap_or(extreme));
        values(a).into_iter().any(|a| values(b).into_iter().any(|b| self.breach(a, b).is_some()))
    }

    /// The width of the instruction's result.
    pub fn result_bits(self) -> u8 {
        match self {
            Self::Of(operation) => operation.to,
            Self::BitField { bits } => bits,
        }
    }

    /// What the instruction does with these operands, as in "shifts 32 bits by 40".
    pub fn describe(self, a: u64, b: u64) -> String {
        let Self::Of(Operation { alu, bits, to }) = self else {
            return format!("takes {b} bits from bit {a} of {}", self.result_bits());
        };
        let [signed_a, signed_b] = [a, b].map(|operand| signed(operand, bits));
        match alu {
            Alu::UDiv => format!("divides {a} by {b}"),
            Alu::SDiv => format!("divides {signed_a} by {signed_b}"),
            Alu::URem => format!("takes the remainder of {a} by {b}"),
            Alu::SRem => format!("takes the remainder of {signed_a} by {signed_b}"),
            Alu::FloatToU | Alu::FloatToS => {
                let kind = if alu == Alu::FloatToU { "an unsigned" } else { "a signed" };
                format!("converts {:?} to {kind} integer of {to} bits", float(a, bits) as f32)
            }
            _ => format!("shifts {bits} bits by {b}"),
        }
    }
}
