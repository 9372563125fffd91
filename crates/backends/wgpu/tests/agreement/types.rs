//! The types of the values that a generated program computes.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Boolean,
    Unsigned(u8),
    Signed(u8),
    Float(u8),
}

use Scalar::{Boolean, Float, Signed, Unsigned};

/// In these lists, the common widths stand twice.
pub const UNSIGNED: &[Scalar] =
    &[Unsigned(8), Unsigned(16), Unsigned(32), Unsigned(32), Unsigned(64)];
pub const SIGNED: &[Scalar] = &[Signed(8), Signed(16), Signed(32), Signed(32), Signed(64)];
pub const INTEGERS: &[Scalar] = &[
    Unsigned(8),
    Unsigned(16),
    Unsigned(32),
    Unsigned(32),
    Unsigned(64),
    Signed(8),
    Signed(16),
    Signed(32),
    Signed(32),
    Signed(64),
];
pub const FLOATS: &[Scalar] = &[Float(16), Float(32), Float(32), Float(64)];
pub const SCALARS: &[Scalar] = &[
    Boolean,
    Unsigned(8),
    Signed(16),
    Unsigned(32),
    Unsigned(32),
    Signed(32),
    Unsigned(64),
    Float(16),
    Float(32),
    Float(64),
];

impl Scalar {
    pub fn bits(self) -> u8 {
        match self {
            Boolean => 1,
            Unsigned(bits) | Signed(bits) | Float(bits) => bits,
        }
    }

    pub const fn vector(self, rows: u32) -> Type {
        Type { scalar: self, rows, columns: 1 }
    }
}

/// A scalar, a vector or a matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    pub scalar: Scalar,
    pub rows: u32,
    pub columns: u32,
}

pub const BOOLEAN: Type = Boolean.vector(1);
pub const WORD: Type = Unsigned(32).vector(1);
pub const FLOAT: Type = Float(32).vector(1);

impl Type {
    /// The type and the number of its columns or components. None for a scalar.
    pub fn parts(self) -> Option<(Self, u32)> {
        match (self.rows, self.columns) {
            (1, _) => None,
            (rows, 1) => Some((self.scalar.vector(1), rows)),
            (rows, columns) => Some((self.scalar.vector(rows), columns)),
        }
    }

    /// The same shape, of another scalar.
    pub fn of(self, scalar: Scalar) -> Self {
        Self { scalar, ..self }
    }
}
