//! Where each value of a buffer lies, for one build.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use shader_bench_shader::{Slot, Type, Variable};

use crate::codec::Codec;
use crate::column::Column;
use crate::number::Number;

/// Rows packed together, so that all their fields are written while they are in the cache.
const ROWS_AT_ONCE: usize = 512;

/// No host supplies these bytes, so a shader that reads them must not find zeros.
pub(crate) const EXCESS_BYTE: u8 = 0x5e;

/// A buffer as an optional header and an optional array of rows, flattened to scalar fields.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    pub fields: Vec<Field>,
    pub rows: Rows,
    pub bytes: u64,
    /// How many of the last bytes the baseline's buffer lacks. They hold `EXCESS_BYTE`.
    pub excess: u64,
    /// Whether users see one run of scalars, however the shader groups them.
    pub is_flat: bool,
    /// For a texture whose texels are packed. Only the fields' offsets then say where bytes lie.
    pub codec: Option<Codec>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rows {
    pub start: u64,
    pub stride: u64,
    pub count: u64,
}

/// One scalar, vector, matrix or array of those, wherever it occurs in the buffer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Field {
    /// The members' names joined by dots; empty where there is no struct.
    pub name: String,
    /// Whether a member on the way here has no name.
    pub nameless: bool,
    pub number: Number,
    pub in_rows: bool,
    /// From the start of the row, or else of the buffer.
    pub offset: u64,
    /// Count and stride of each level inside a row, outermost first.
    pub levels: Vec<(u64, u64)>,
}

/// A block whose one member is an array or a struct counts as that member, and takes its name too.
pub(crate) fn unwrap_block(mut ty: &Type) -> (&Type, Vec<&str>) {
    let mut names = Vec::new();
    while let Type::Struct { members, .. } = ty
        && let [only] = &members[..]
        && only.offset == 0
        && matches!(only.ty, Type::Array { .. } | Type::Struct { .. })
    {
        names.extend(only.name.as_deref());
        ty = &only.ty;
    }
    (ty, names)
}

/// The variable's own name, then that of the one member of its block.
pub fn variable_names(variable: &Variable) -> Vec<&str> {
    let members = match &variable.slot {
        Slot::Uniform(ty) | Slot::Storage { ty, .. } => unwrap_block(ty).1,
        _ => Vec::new(),
    };
    variable.name.as_deref().into_iter().chain(members).collect()
}

impl Field {
    pub fn bare(number: Number, levels: Vec<(u64, u64)>) -> Self {
        Self { name: String::new(), nameless: false, number, in_rows: true, offset: 0, levels }
    }

    /// Values in one row, or in the header.
    pub fn width(&self) -> u64 {
        self.levels.iter().fold(1, |product, &(count, _)| product.saturating_mul(count))
    }

    /// The offset just past its last value.
    pub(crate) fn end(&self) -> u64 {
        let reach = |sum: u64, &(count, stride): &(u64, u64)| {
            sum.saturating_add(count.saturating_sub(1).saturating_mul(stride))
        };
        self.levels.iter().fold(self.offset + self.number.bytes() as u64, reach)
    }

    /// The offsets of the field's unbroken runs of bytes, in order, and the length of each.
    pub fn runs(&self) -> (Vec<usize>, usize) {
        let (mut levels, mut length) = (&self.levels[..], self.number.bytes() as u64);
        while let [outer @ .., (count, stride)] = levels
            && *stride == length
        {
            (levels, length) = (outer, length * count);
        }
        let offsets = levels.iter().fold(vec![self.offset], |offsets, &(count, stride)| {
            offsets
                .iter()
                .flat_map(|base| (0..count).map(move |index| base + index * stride))
                .collect()
        });
        (offsets.into_iter().map(|offset| offset as usize).collect(), length as usize)
    }
}

#[inline]
fn copy_run(to: &mut [u8], from: &[u8], length: usize) {
    // A constant length compiles to one move.
    if length == 4 {
        to[..4].copy_from_slice(&from[..4])
    } else {
        to[..length].copy_from_slice(&from[..length])
    }
}

impl Layout {
    /// The layout of a shader's type, and whether the number of its rows is still open.
    pub fn of(ty: &Type) -> (Self, bool) {
        let ty = unwrap_block(ty).0;
        let mut layout = Self { bytes: ty.size(), ..Self::default() };
        let root = Field { in_rows: false, ..Field::bare(Number::U32, Vec::new()) };
        match ty {
            Type::Array { element, length: Some(count), stride } => {
                layout.rows = Rows { start: 0, stride: *stride, count: *count };
                layout.add(element, Field { in_rows: true, ..root });
            }
            _ => layout.add(ty, root),
        }
        let is_open = layout.rows.count == 0 && layout.fields.iter().any(|field| field.in_rows);
        (layout, is_open)
    }

    /// `count` scalars with nothing between them.
    pub fn dense(number: Number, count: u64) -> Self {
        let rows = Rows { start: 0, stride: number.bytes() as u64, count };
        Self {
            is_flat: false,
            excess: 0,
            codec: None,
            fields: vec![Field::bare(number, Vec::new())],
            rows,
            bytes: count.saturating_mul(rows.stride),
        }
    }

    fn add(&mut self, ty: &Type, mut field: Field) {
        let scalar = match *ty {
            Type::Scalar(scalar) => scalar,
            Type::Vector { scalar, length } => {
                field.levels.push((length.into(), scalar.bytes()));
                scalar
            }
            Type::Matrix { scalar, columns, rows, column_stride, row_stride } => {
                field.levels.extend([(columns.into(), column_stride), (rows.into(), row_stride)]);
                scalar
            }
            Type::Array { ref element, length: Some(count), stride } => {
                field.levels.push((count, stride));
                return self.add(element, field);
            }
            Type::Array { ref element, length: None, stride } => {
                self.rows = Rows { start: field.offset, stride, count: 0 };
                return self.add(element, Field { in_rows: true, offset: 0, ..field });
            }
            Type::Struct { ref members, .. } => {
                for member in members {
                    let name = join(&field.name, member.name.as_deref().unwrap_or("?"));
                    let nameless = field.nameless || member.name.is_none();
                    let offset = field.offset + member.offset;
                    self.add(&member.ty, Field { name, nameless, offset, ..field.clone() });
                }
                return;
            }
        };
        self.fields.push(Field { number: scalar.into(), ..field });
    }

    /// Sets the size from the rows. Fails where a type's own offsets and strides contradict it.
    pub fn close(&mut self) -> Result<(), &'static str> {
        let Rows { start, stride, count } = self.rows;
        let bytes = stride.checked_mul(count).and_then(|rows| rows.checked_add(start));
        let bytes = bytes.and_then(|bytes| bytes.max(self.bytes).checked_next_multiple_of(4));
        self.bytes = bytes.ok_or("its size in bytes is past the limit of 2^64")?;
        let fits = |field: &Field| {
            let room = if field.in_rows { stride } else { self.bytes };
            field.end() <= room && field.width().saturating_mul(field.number.bytes() as u64) <= room
        };
        if self.fields.iter().all(fits) {
            Ok(())
        } else {
            Err("its members overlap or reach past its end")
        }
    }

    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name == name)
    }

    /// The position of the field that has a value at this byte of the buffer.
    pub fn field_holding(&self, byte: u64) -> Option<usize> {
        // The rows may not be counted yet.
        let rows = Rows { count: 1, ..self.rows };
        let in_first_row =
            byte.checked_sub(rows.start).and_then(|rest| rest.checked_rem(rows.stride));
        let one_row = Self { rows, ..Self::default() };
        let byte = in_first_row.map_or(byte, |rest| rows.start + rest);
        self.fields.iter().position(|field| one_row.index_at(field, byte).is_some())
    }

    /// For looking up many fields.
    pub fn by_name(&self) -> HashMap<&str, &Field> {
        self.fields.iter().map(|field| (&*field.name, field)).collect()
    }

    pub fn values(&self, field: &Field) -> u64 {
        field.width().saturating_mul(if field.in_rows { self.rows.count } else { 1 })
    }

    /// The field's extent as NumPy would give it.
    pub fn shape(&self, field: &Field) -> Vec<u64> {
        if self.is_flat {
            return vec![self.values(field)];
        }
        let rows = field.in_rows.then_some(self.rows.count);
        rows.into_iter().chain(field.levels.iter().map(|&(count, _)| count)).collect()
    }

    /// Where one of a field's values begins.
    pub fn address(&self, field: &Field, index: usize) -> u64 {
        let mut rest = index as u64;
        let mut address = field.offset;
        for &(count, stride) in field.levels.iter().rev() {
            address += rest % count * stride;
            rest /= count;
        }
        if field.in_rows { address + self.rows.start + rest * self.rows.stride } else { address }
    }

    /// The value of a field that covers a byte.
    pub fn index_at(&self, field: &Field, address: u64) -> Option<usize> {
        let start = if field.in_rows { self.rows.start } else { 0 };
        let mut rest = address.checked_sub(start + field.offset)?;
        let mut index = 0;
        // The levels of a row-major matrix are not in the order of their strides.
        let mut weight = self.values(field);
        let rows = field.in_rows.then_some((self.rows.count, self.rows.stride));
        let weighted = rows.iter().chain(&field.levels).map(|&(count, stride)| {
            weight /= count.max(1);
            (stride, count, weight)
        });
        let mut levels: Vec<_> = weighted.collect();
        levels.sort_unstable();
        for (stride, count, weight) in levels.into_iter().rev() {
            let steps = rest.checked_div(stride)?.min(count.checked_sub(1)?);
            rest -= steps * stride;
            index += steps * weight;
        }
        (rest < field.number.bytes() as u64).then_some(index as usize)
    }

    /// The bytes that are not padding.
    pub fn value_bytes(&self) -> u64 {
        let bytes = |field: &Field| self.values(field).saturating_mul(field.number.bytes() as u64);
        self.fields.iter().map(bytes).fold(0, u64::saturating_add)
    }

    /// Whether every value of `other`, which lays out the same buffer, lies on values of this one.
    pub fn covers(&self, other: &Self) -> bool {
        const MAX_COMPARED_VALUES: u64 = 1 << 20;
        let is_solid = self.value_bytes() == self.bytes && other.bytes <= self.bytes;
        if is_solid || self == other {
            return true;
        }
        let bytes = |layout: &Self| {
            let mut bytes = HashSet::new();
            for field in &layout.fields {
                let (offsets, length) =
                    Some(field).filter(|field| field.width() <= MAX_COMPARED_VALUES)?.runs();
                bytes.extend(
                    offsets.iter().flat_map(|&at| at..at + length).map(|at| (field.in_rows, at)),
                );
            }
            Some(bytes)
        };
        let Rows { start, stride, count } = other.rows;
        let has_rows_alike =
            (start, stride) == (self.rows.start, self.rows.stride) && count <= self.rows.count;
        (count == 0 || has_rows_alike)
            && bytes(self).zip(bytes(other)).is_some_and(|(ours, theirs)| theirs.is_subset(&ours))
    }

    /// Whether the buffer's bytes are those of its only column.
    pub fn is_one_column(&self) -> bool {
        matches!(&self.fields[..], [field]
            if self.codec.is_none()
                && self.values(field) * field.number.bytes() as u64 == self.bytes
                && field.levels.windows(2).all(|pair| pair[0].1 > pair[1].1))
    }

    /// Writes one column for each field into `bytes`, on this thread or on all. Padding is left alone.
    pub fn pack(&self, columns: &[Column], bytes: &mut [u8], parallel: bool) {
        if self.is_one_column() {
            return bytes.copy_from_slice(&columns[0].bytes);
        }
        bytes[(self.bytes - self.excess) as usize..].fill(EXCESS_BYTE);
        let fields = self.fields.iter().zip(columns);
        if let Some(codec) = self.codec {
            return fields.for_each(|(field, column)| {
                codec.pack(column, &mut bytes[field.offset as usize..])
            });
        }
        let fields: Vec<_> =
            fields.map(|(field, column)| (field.in_rows, field.runs(), &column.bytes)).collect();
        let scatter = |in_rows, bytes: &mut [u8], stride, first_row: usize| {
            for (_, (offsets, length), column) in fields.iter().filter(|field| field.0 == in_rows) {
                let mut position = first_row * offsets.len() * length;
                // Most members are one 32-bit scalar, which then costs one move.
                if let ([offset], 4) = (&offsets[..], length) {
                    let values = column[position..].as_chunks::<4>().0;
                    for (row, value) in bytes.chunks_exact_mut(stride).zip(values) {
                        row[*offset..][..4].copy_from_slice(value);
                    }
                    continue;
                }
                for row in bytes.chunks_exact_mut(stride) {
                    for &offset in offsets {
                        copy_run(&mut row[offset..], &column[position..], *length);
                        position += length;
                    }
                }
            }
        };
        scatter(false, bytes, self.bytes as usize, 0);
        if self.rows.count == 0 {
            return;
        }
        let stride = self.rows.stride as usize;
        let rows = &mut bytes[self.rows.start as usize..][..stride * self.rows.count as usize];
        let fill =
            |(chunk, rows): (usize, &mut [u8])| scatter(true, rows, stride, chunk * ROWS_AT_ONCE);
        if parallel {
            rows.par_chunks_mut(stride * ROWS_AT_ONCE).enumerate().for_each(fill);
        } else {
            rows.chunks_mut(stride * ROWS_AT_ONCE).enumerate().for_each(fill);
        }
    }

    pub fn unpack(&self, field: &Field, bytes: &[u8]) -> Column {
        if let Some(codec) = self.codec {
            let length = self.values(field) as usize;
            return codec.unpack(field.number, length, &bytes[field.offset as usize..]);
        }
        let (offsets, length) = field.runs();
        let mut column = vec![0; self.values(field) as usize * field.number.bytes()];
        let Rows { start, stride, .. } = if field.in_rows { self.rows } else { Rows::default() };
        let row_bytes = offsets.len() * length;
        column.par_chunks_mut((row_bytes * ROWS_AT_ONCE).max(1)).enumerate().for_each(
            |(chunk, rows)| {
                let base = |row: usize| start as usize + row * stride as usize;
                if stride as usize == length && offsets == [0] {
                    return rows
                        .copy_from_slice(&bytes[base(chunk * ROWS_AT_ONCE)..][..rows.len()]);
                }
                for (row, values) in (chunk * ROWS_AT_ONCE..).zip(rows.chunks_exact_mut(row_bytes))
                {
                    for (run, offset) in values.chunks_exact_mut(length).zip(&offsets) {
                        copy_run(run, &bytes[base(row) + offset..], length);
                    }
                }
            },
        );
        Column::new(field.number, column)
    }

    /// How a user would write one value, such as `bodies[3].position[1]`.
    pub fn describe(&self, buffer: &str, field: &Field, index: usize) -> String {
        let mut rest = index as u64;
        let mut indexes = Vec::new();
        for count in self.shape(field).into_iter().rev() {
            indexes.insert(0, format!("[{}]", rest % count));
            rest /= count;
        }
        let outer = usize::from(field.in_rows && self.rows.start == 0);
        join(&format!("{buffer}{}", indexes[..outer].concat()), &field.name)
            + &indexes[outer..].concat()
    }
}

/// Two parts of a name, either of which may be empty.
pub fn join(outer: &str, inner: &str) -> String {
    if outer.is_empty() || inner.is_empty() {
        format!("{outer}{inner}")
    } else {
        format!("{outer}.{inner}")
    }
}

/// A dotted name, and that of each struct around it.
pub(crate) fn enclosing(name: &str) -> impl Iterator<Item = &str> {
    [name].into_iter().chain(name.rmatch_indices('.').map(|(end, _)| &name[..end]))
}

#[cfg(test)]
mod tests;
