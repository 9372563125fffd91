//! Types, as rows of scalars and as bytes.

use std::collections::HashMap;
use std::rc::Rc;

use spirv::{Decoration, Op};

use crate::alu::{float, signed};
use crate::error::{Error, Result};
use crate::index::Index;
use crate::words::{Id, Instruction};

/// The most scalars that one value may have.
pub(crate) const MAX_SCALARS: usize = 1 << 16;
const MAX_DEPTH: u32 = 64;

/// What the bits of a scalar stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Number {
    Boolean,
    Unsigned,
    Signed,
    Float,
}

impl Number {
    /// The value of a scalar that is `bits` wide.
    pub fn value(self, scalar: u64, bits: u8) -> f64 {
        match self {
            Self::Boolean | Self::Unsigned => scalar as f64,
            Self::Signed => signed(scalar, bits) as f64,
            Self::Float => float(scalar, bits),
        }
    }
}

#[derive(Clone, Debug)]
pub enum Form {
    Scalar(Number),
    Vector(Parts),
    /// Its parts are its columns.
    Matrix(Parts),
    Array(Parts),
    /// Its count is 0.
    RuntimeArray(Parts),
    Struct(Vec<Member>),
    Pointer(Rc<Type>),
    /// An image, a sampler, a function or `void`.
    Opaque,
    /// A type that cannot be read, and why. A value of it passes for one scalar.
    Unknown(Error),
}

/// The components of a vector, the columns of a matrix or the elements of an array.
#[derive(Clone, Debug)]
pub struct Parts {
    pub ty: Rc<Type>,
    pub count: u64,
    pub stride: u64,
}

#[derive(Clone, Debug)]
pub struct Member {
    pub ty: Rc<Type>,
    pub offset: u64,
    /// How many scalars of the whole come before it.
    pub first_scalar: u64,
}

/// Where a module states no offset or stride, the parts lie next to each other.
#[derive(Clone, Debug)]
pub struct Type {
    pub id: Id,
    pub form: Form,
    /// The width of its scalars, unless it is a struct. A boolean has 1 bit.
    pub bits: u8,
    pub scalars: u64,
    pub bytes: u64,
    /// The bytes of its scalars without padding. None if a part of it has no known size.
    pub packed_bytes: Option<u64>,
    depth: u32,
}

impl Type {
    pub fn parts(&self) -> Option<&Parts> {
        match &self.form {
            Form::Vector(parts)
            | Form::Matrix(parts)
            | Form::Array(parts)
            | Form::RuntimeArray(parts) => Some(parts),
            _ => None,
        }
    }

    /// What its scalars stand for, unless it is or holds a struct.
    pub fn number(&self) -> Option<Number> {
        match self.form {
            Form::Scalar(number) => Some(number),
            _ => self.parts()?.ty.number(),
        }
    }

    /// The offset and the stride of the innermost array that it is, or that is its last member.
    pub(crate) fn last_array(&self) -> Option<(u64, u64)> {
        match &self.form {
            Form::Struct(members) => {
                let last = members.last()?;
                let (offset, stride) = last.ty.last_array()?;
                Some((last.offset.saturating_add(offset), stride))
            }
            Form::Array(parts) | Form::RuntimeArray(parts) => match parts.ty.form {
                Form::Array(_) => parts.ty.last_array(),
                _ => Some((0, parts.stride)),
            },
            _ => None,
        }
    }

    /// How many parts it has, or 1 if it has none.
    pub(crate) fn count(&self) -> usize {
        self.parts().map_or(1, |parts| parts.count as usize)
    }

    /// How many scalars a value of this type has.
    pub(crate) fn width(&self) -> Result<usize> {
        let fits = self.scalars <= MAX_SCALARS as u64;
        fits.then_some(self.scalars as usize).ok_or(Error::TooLarge)
    }

    /// A member, or a part. The index of a part is not held against the count.
    pub(crate) fn part(&self, index: u64) -> Result<Member> {
        match (&self.form, self.parts()) {
            (Form::Struct(members), _) => {
                members.get(index as usize).cloned().ok_or(Error::UNFIT_OPERAND)
            }
            (_, Some(Parts { ty, stride, .. })) => Ok(Member {
                ty: ty.clone(),
                offset: index.wrapping_mul(*stride),
                first_scalar: index.wrapping_mul(ty.scalars),
            }),
            _ => Err(Error::UNFIT_OPERAND),
        }
    }

    /// The offset and the type of each scalar.
    pub(crate) fn cells(&self) -> Result<Vec<(u64, &Self)>> {
        let mut cells = Vec::with_capacity(self.width()?);
        self.list_cells(0, &mut cells);
        Ok(cells)
    }

    fn list_cells<'a>(&'a self, start: u64, cells: &mut Vec<(u64, &'a Self)>) {
        match (&self.form, self.parts()) {
            _ if self.scalars == 0 => {}
            (Form::Struct(members), _) => {
                for member in members {
                    member.ty.list_cells(start.wrapping_add(member.offset), cells);
                }
            }
            (_, Some(Parts { ty, count, stride })) => {
                for index in 0..*count {
                    ty.list_cells(start.wrapping_add(index.wrapping_mul(*stride)), cells);
                }
            }
            _ => cells.push((start, self)),
        }
    }

    fn without_scalars(id: Id, form: Form) -> Self {
        Self { id, form, bits: 32, scalars: 0, bytes: 0, packed_bytes: None, depth: 0 }
    }

    fn scalar(id: Id, form: Form, bits: u8) -> Self {
        let bytes = if bits == 1 { 4 } else { u64::from(bits / 8) };
        Self { id, form, bits, scalars: 1, bytes, packed_bytes: Some(bytes), depth: 0 }
    }

    fn of_parts(id: Id, form: fn(Parts) -> Form, parts: Parts) -> Self {
        let Parts { ref ty, count, stride } = parts;
        Self {
            id,
            bits: ty.bits,
            scalars: ty.scalars.saturating_mul(count),
            bytes: stride.saturating_mul(count),
            packed_bytes: ty
                .packed_bytes
                .filter(|_| count > 0)
                .map(|one| one.saturating_mul(count)),
            depth: ty.depth + 1,
            form: form(parts),
        }
    }

    /// The same type with its matrices laid out as a struct's member says.
    fn with_matrices(self: &Rc<Self>, stride: u64, major: Major) -> Rc<Self> {
        let with_elements =
            |parts: &Parts| Parts { ty: parts.ty.with_matrices(stride, major), ..*parts };
        let form = match (&self.form, major) {
            (Form::Array(parts), _) => Form::Array(with_elements(parts)),
            (Form::RuntimeArray(parts), _) => Form::RuntimeArray(with_elements(parts)),
            (Form::Matrix(columns), Major::Column) => {
                Form::Matrix(Parts { stride, ..columns.clone() })
            }
            (Form::Matrix(columns), Major::Row) => {
                let mut column = (*columns.ty).clone();
                if let Form::Vector(components) = &mut column.form {
                    components.stride = stride;
                }
                let stride = u64::from(self.bits / 8);
                Form::Matrix(Parts { ty: Rc::new(column), count: columns.count, stride })
            }
            _ => return self.clone(),
        };
        Rc::new(Self { form, ..(**self).clone() })
    }
}

/// Whether the columns or the rows of a matrix each lie in one piece.
#[derive(Clone, Copy)]
enum Major {
    Column,
    Row,
}

#[derive(Clone, Default)]
pub(crate) struct Types(HashMap<Id, Rc<Type>>);

impl Types {
    pub fn get(&self, id: Id) -> Result<Rc<Type>> {
        self.0.get(&id).cloned().ok_or(Error::UNDEFINED_ID)
    }

    /// `length` is the value of the constant that an array names. A type that cannot be read is
    /// declared all the same, as [`Form::Unknown`].
    pub fn declare(
        &mut self,
        index: &Index<'_>,
        item: Instruction<'_>,
        length: Option<f64>,
    ) -> Result<()> {
        let id = item.operand(0)?;
        let ty = match self.read(index, item, length) {
            Ok(ty) if ty.depth <= MAX_DEPTH => ty,
            other => {
                let form = Form::Unknown(other.err().unwrap_or(Error::TooLarge));
                Type { packed_bytes: None, ..Type::scalar(id, form, 32) }
            }
        };
        let result = if let Form::Unknown(why) = &ty.form { Err(why.clone()) } else { Ok(()) };
        self.0.insert(id, Rc::new(ty));
        result
    }

    fn read(&self, index: &Index<'_>, item: Instruction<'_>, length: Option<f64>) -> Result<Type> {
        let id = item.operand(0)?;
        let scalar = |number, bits: u32| Type::scalar(id, Form::Scalar(number), bits as u8);
        let of_parts = |form, count| {
            let ty = self.get(item.operand(1)?)?;
            let stride = index.decoration(id, None, Decoration::ArrayStride);
            let stride = stride.map_or(ty.bytes, u64::from);
            Ok(Type::of_parts(id, form, Parts { ty, count, stride }))
        };
        Ok(match (item.known_op()?, item.operands_from(1)) {
            (Op::TypeBool, _) => scalar(Number::Boolean, 1),
            (Op::TypeInt, &[bits @ (8 | 16 | 32 | 64), 0]) => scalar(Number::Unsigned, bits),
            (Op::TypeInt, &[bits @ (8 | 16 | 32 | 64), _]) => scalar(Number::Signed, bits),
            (Op::TypeFloat, &[bits @ (16 | 32 | 64)]) => scalar(Number::Float, bits),
            (Op::TypeFloat, &[bits @ (8 | 16), _]) => {
                let why = Error::Unknown("another encoding of floats".to_owned());
                Type::scalar(id, Form::Unknown(why), bits as u8)
            }
            (Op::TypeVector, &[_, count @ 2..=4]) => of_parts(Form::Vector, count.into())?,
            (Op::TypeMatrix, &[_, count @ 2..=4]) => of_parts(Form::Matrix, count.into())?,
            (Op::TypeVector | Op::TypeMatrix, _) => {
                return Err(Error::Malformed("a vector or matrix has no 2, 3 or 4 parts"));
            }
            (Op::TypeArray, _) => match length {
                Some(length @ 1.0..) => of_parts(Form::Array, length as u64)?,
                _ => return Err(Error::Malformed("an array's length is no positive constant")),
            },
            (Op::TypeRuntimeArray, _) => of_parts(Form::RuntimeArray, 0)?,
            (Op::TypeStruct, members) => self.structure(index, id, members)?,
            (Op::TypePointer, &[_, pointee]) => {
                let pointee = self.get(pointee)?;
                Type {
                    depth: pointee.depth + 1,
                    ..Type::without_scalars(id, Form::Pointer(pointee))
                }
            }
            (
                Op::TypeVoid
                | Op::TypeFunction
                | Op::TypeImage
                | Op::TypeSampler
                | Op::TypeSampledImage,
                _,
            ) => Type::without_scalars(id, Form::Opaque),
            (other, _) => return Err(Error::unknown(other)),
        })
    }

    fn structure(&self, index: &Index<'_>, id: Id, member_types: &[Id]) -> Result<Type> {
        let mut whole = Type { packed_bytes: Some(0), ..Type::without_scalars(id, Form::Opaque) };
        let mut members = Vec::new();
        for (position, &member_type) in (0..).zip(member_types) {
            let decoration = |kind| index.decoration(id, Some(position), kind).map(u64::from);
            let mut ty = self.get(member_type)?;
            if let Some(stride) = decoration(Decoration::MatrixStride) {
                let major = decoration(Decoration::RowMajor).map_or(Major::Column, |_| Major::Row);
                ty = ty.with_matrices(stride, major);
            }
            let packed = whole.bytes.checked_next_multiple_of(ty.bits.div_ceil(8).into());
            let offset = decoration(Decoration::Offset).or(packed).ok_or(Error::TooLarge)?;
            members.push(Member { ty: ty.clone(), offset, first_scalar: whole.scalars });
            whole.scalars = whole.scalars.saturating_add(ty.scalars);
            whole.bytes = whole.bytes.max(offset.saturating_add(ty.bytes));
            whole.packed_bytes =
                whole.packed_bytes.zip(ty.packed_bytes).map(|(sum, own)| sum.saturating_add(own));
            whole.depth = whole.depth.max(ty.depth + 1);
        }
        Ok(Type { form: Form::Struct(members), ..whole })
    }
}
