//! Types, as rows of scalars and as bytes.

use std::collections::HashMap;
use std::rc::Rc;

use spirv::{Decoration, Op};

use crate::module::{Id, Instruction, Module};
use crate::obstacle::{Obstacle, Result};

const MAX_SCALARS: u64 = 1 << 16;
const MAX_DEPTH: u32 = 64;

#[derive(Clone, Debug)]
pub(super) enum Form {
    /// Booleans have 1 bit.
    Scalar {
        is_signed: bool,
    },
    Vector,
    Matrix,
    Array,
    Struct(Vec<Member>),
    Pointer(Rc<Type>),
    Opaque,
}

#[derive(Clone, Debug)]
pub(super) struct Member {
    pub ty: Rc<Type>,
    pub offset: u64,
    /// Its first scalar among those of the struct.
    pub slot: u64,
}

#[derive(Clone, Debug)]
pub(super) struct Type {
    pub id: Id,
    pub form: Form,
    /// Of its scalars, unless it is a struct.
    pub bits: u8,
    /// The parts of a vector, matrix or array: their type, count and stride. A runtime array has 0.
    pub parts: Option<(Rc<Type>, u64, u64)>,
    pub scalars: u64,
    pub bytes: u64,
    depth: u32,
}

impl Type {
    pub fn is_signed(&self) -> bool {
        matches!(self.form, Form::Scalar { is_signed: true })
    }

    pub fn count(&self) -> usize {
        self.parts.as_ref().map_or(1, |(_, count, _)| *count as usize)
    }

    /// The scalars of a value of this type.
    pub fn width(&self) -> Result<usize> {
        (self.scalars <= MAX_SCALARS).then_some(self.scalars as usize).ok_or(Obstacle::TooLarge)
    }

    pub fn part(&self, index: u64) -> Result<Member> {
        match (&self.form, &self.parts) {
            (Form::Struct(members), _) => {
                members.get(index as usize).cloned().ok_or(Obstacle::Malformed)
            }
            (_, Some((ty, _, stride))) => Ok(Member {
                ty: ty.clone(),
                offset: index.wrapping_mul(*stride),
                slot: index.wrapping_mul(ty.scalars),
            }),
            _ => Err(Obstacle::Malformed),
        }
    }

    /// The offset and size of each scalar.
    pub fn cells(&self) -> Result<Vec<(u64, u8)>> {
        let mut cells = Vec::with_capacity(self.width()?);
        self.list_cells(0, &mut cells);
        Ok(cells)
    }

    fn list_cells(&self, start: u64, cells: &mut Vec<(u64, u8)>) {
        match (&self.form, &self.parts) {
            _ if self.scalars == 0 => {}
            (Form::Struct(members), _) => {
                members.iter().for_each(|it| it.ty.list_cells(start.wrapping_add(it.offset), cells))
            }
            (_, Some((ty, count, stride))) => (0..*count)
                .for_each(|at| ty.list_cells(start.wrapping_add(at.wrapping_mul(*stride)), cells)),
            _ => cells.push((start, self.bytes as u8)),
        }
    }

    fn of_parts(id: Id, form: Form, part: Rc<Self>, count: u64, stride: u64) -> Self {
        Self {
            id,
            form,
            bits: part.bits,
            scalars: part.scalars.saturating_mul(count),
            bytes: stride.saturating_mul(count),
            depth: part.depth + 1,
            parts: Some((part, count, stride)),
        }
    }

    /// A member says how the matrices in it are laid out, and not their type.
    fn with_matrices(self: &Rc<Self>, stride: u64, is_row_major: bool) -> Rc<Self> {
        let (part, count, stride) = match (&self.form, self.parts.clone()) {
            (Form::Array, Some((part, count, own))) => {
                (part.with_matrices(stride, is_row_major), count, own)
            }
            (Form::Matrix, Some((column, count, _))) if is_row_major => {
                let parts = column.parts.clone().map(|(scalar, rows, _)| (scalar, rows, stride));
                (Rc::new(Self { parts, ..(*column).clone() }), count, u64::from(self.bits / 8))
            }
            (Form::Matrix, Some((column, count, _))) => (column, count, stride),
            _ => return self.clone(),
        };
        Rc::new(Self { parts: Some((part, count, stride)), ..(**self).clone() })
    }
}

#[derive(Default)]
pub(super) struct Types(HashMap<Id, Rc<Type>>);

impl Types {
    pub fn get(&self, id: Id) -> Result<Rc<Type>> {
        self.0.get(&id).cloned().ok_or(Obstacle::Malformed)
    }

    /// `length` is that of an array.
    pub fn declare(
        &mut self,
        module: &Module<'_>,
        item: Instruction<'_>,
        length: u64,
    ) -> Result<()> {
        let id = item.word(0)?;
        let plain = |form, bits: u8, bytes: u64| Type {
            id,
            form,
            bits,
            parts: None,
            scalars: bytes.min(1),
            bytes,
            depth: 0,
        };
        let ty = match item.op {
            Op::TypeBool => plain(Form::Scalar { is_signed: false }, 1, 4),
            Op::TypeFloat if item.words.len() > 2 => {
                return Err(Obstacle::Unknown("another encoding of floats".to_owned()));
            }
            Op::TypeInt | Op::TypeFloat => {
                let bits = item.word(1)?.clamp(8, 64).next_power_of_two() as u8;
                plain(Form::Scalar { is_signed: item.word(2) == Ok(1) }, bits, u64::from(bits / 8))
            }
            Op::TypeVector | Op::TypeMatrix => {
                let part = self.get(item.word(1)?)?;
                let form = if item.op == Op::TypeVector { Form::Vector } else { Form::Matrix };
                Type::of_parts(id, form, part.clone(), item.word(2)?.clamp(1, 4).into(), part.bytes)
            }
            Op::TypeArray | Op::TypeRuntimeArray => {
                let part = self.get(item.word(1)?)?;
                let stride = module.decoration(id, None, Decoration::ArrayStride);
                Type::of_parts(
                    id,
                    Form::Array,
                    part.clone(),
                    length,
                    stride.map_or(part.bytes, u64::from),
                )
            }
            Op::TypeStruct => {
                let (mut whole, mut members) = (plain(Form::Opaque, 32, 0), Vec::new());
                for (index, &member) in (0..).zip(item.from(1)) {
                    let decoration = |it| module.decoration(id, Some(index), it).map(u64::from);
                    let mut ty = self.get(member)?;
                    if let Some(stride) = decoration(Decoration::MatrixStride) {
                        ty = ty.with_matrices(stride, decoration(Decoration::RowMajor).is_some());
                    }
                    let packed = whole.bytes.checked_next_multiple_of(ty.bits.div_ceil(8).into());
                    let offset =
                        decoration(Decoration::Offset).or(packed).ok_or(Obstacle::TooLarge)?;
                    members.push(Member { ty: ty.clone(), offset, slot: whole.scalars });
                    whole.scalars = whole.scalars.saturating_add(ty.scalars);
                    whole.bytes = whole.bytes.max(offset.saturating_add(ty.bytes));
                    whole.depth = whole.depth.max(ty.depth + 1);
                }
                Type { form: Form::Struct(members), ..whole }
            }
            Op::TypePointer => plain(Form::Pointer(self.get(item.word(2)?)?), 32, 0),
            Op::TypeVoid
            | Op::TypeFunction
            | Op::TypeImage
            | Op::TypeSampler
            | Op::TypeSampledImage => plain(Form::Opaque, 32, 0),
            other => return Err(Obstacle::unknown(other)),
        };
        if ty.depth > MAX_DEPTH {
            return Err(Obstacle::TooLarge);
        }
        self.0.insert(id, Rc::new(ty));
        Ok(())
    }
}
