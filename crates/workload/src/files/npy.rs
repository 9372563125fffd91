//! NumPy arrays. A struct is a structured array.

use std::io::{self, Write};

use npyz::{DType, Endianness, NpyHeader, TypeChar, TypeStr, WriteOptions, WriterBuilder};

use crate::column::Column;
use crate::layout::{Field, Layout, Rows, join};
use crate::number::Number;
use shader_bench_builds::document::choices;

/// NumPy's own limit on a header is 10,000 bytes.
const MAX_HEADER_BYTES: usize = 1 << 16;
const MAX_HEADER_DEPTH: i32 = 16;

/// Each leaf of a dtype, with its offset and levels.
fn leaves<'a>(dtype: &'a DType, mut at: Field, found: &mut Vec<(Field, &'a TypeStr)>) {
    let size = |dtype: &DType| dtype.num_bytes().unwrap_or(0) as u64;
    match dtype {
        DType::Plain(ty) => found.push((at, ty)),
        DType::Array(count, element) => {
            at.levels.push((*count, size(element)));
            leaves(element, at, found);
        }
        DType::Record(members) => {
            for member in members {
                leaves(
                    &member.dtype,
                    Field { name: join(&at.name, &member.name), ..at.clone() },
                    found,
                );
                at.offset += size(&member.dtype);
            }
        }
    }
}

fn number_of(ty: &TypeStr) -> Option<Number> {
    Some(match (ty.type_char(), ty.size_field()) {
        (TypeChar::Uint | TypeChar::Bool, 1) => Number::U8,
        (TypeChar::Uint, 2) => Number::U16,
        (TypeChar::Uint, 4) => Number::U32,
        (TypeChar::Uint, 8) => Number::U64,
        (TypeChar::Int, 1) => Number::I8,
        (TypeChar::Int, 2) => Number::I16,
        (TypeChar::Int, 4) => Number::I32,
        (TypeChar::Int, 8) => Number::I64,
        (TypeChar::Float, 2) => Number::F16,
        (TypeChar::Float, 4) => Number::F32,
        (TypeChar::Float, 8) => Number::F64,
        _ => return None,
    })
}

/// npyz allocates what a header's length field says, recurses on its brackets and multiplies its
/// numbers unchecked, so those are bounded first.
fn is_header_sane(bytes: &[u8]) -> bool {
    let (start, length) = match *bytes {
        [_, _, _, _, _, _, 1, _, a, b, ..] => (10, u16::from_le_bytes([a, b]).into()),
        [_, _, _, _, _, _, _, _, a, b, c, d, ..] => (12, u32::from_le_bytes([a, b, c, d]) as usize),
        _ => return false,
    };
    let Some(header) = bytes[start..].get(..length).filter(|_| length <= MAX_HEADER_BYTES) else {
        return false;
    };
    let mut depths = header.iter().scan(0, |depth, byte| {
        *depth += i32::from(b"([{".contains(byte)) - i32::from(b")]}".contains(byte));
        Some(*depth)
    });
    let product = |tuple: &str| {
        tuple
            .split(',')
            .filter_map(|part| part.trim().parse::<f64>().ok())
            .map(|n| n.max(1.0))
            .product::<f64>()
    };
    depths.all(|depth| depth <= MAX_HEADER_DEPTH)
        && String::from_utf8_lossy(header)
            .split(['(', ')', '[', ']'])
            .all(|tuple| product(tuple) < 1e15)
}

/// One member's values in row-major order, with their shape.
pub(super) fn decode(bytes: &[u8], member: &str) -> Result<(Column, Vec<u64>), String> {
    if !bytes.starts_with(b"\x93NUMPY") || !is_header_sane(bytes) {
        return Err("not a .npy file, or its header is cut short or damaged".to_owned());
    }
    let mut data = bytes;
    let header =
        NpyHeader::from_reader(&mut data).map_err(|_| "not a .npy file: its header is damaged")?;
    let dtype = header.dtype();
    let item = dtype.num_bytes().filter(|_| !header.uses_pickled_array());
    let item = item.ok_or("it holds Python objects, not numbers")? as u64;
    let needed = header.len().saturating_mul(item);
    if (data.len() as u64) < needed {
        return Err(format!("it is cut short: {} of {needed} bytes of data", data.len()));
    }

    let outer =
        header.shape().iter().zip(header.strides()).map(|(&count, stride)| (count, stride * item));
    let mut found = Vec::new();
    leaves(
        &dtype,
        Field { in_rows: false, ..Field::bare(Number::U8, outer.collect()) },
        &mut found,
    );
    let is_plain = matches!(dtype, DType::Plain(_));
    let Some((field, ty)) = found.iter().find(|(field, _)| field.name == member) else {
        let names = found.iter().map(|(field, _)| &*field.name);
        return Err(match member {
            "" => "it is a structured array, but a plain one is needed".to_owned(),
            _ if is_plain => {
                format!("it is a plain array, but a structured one with `{member}` is needed")
            }
            _ => format!("it has no field `{member}`\n  {}", choices(member, names)),
        });
    };
    let number = number_of(ty)
        .ok_or_else(|| format!("its type {ty} is no integer or float that a GPU has"))?;
    let field = Field { number, ..field.clone() };
    let layout = Layout::default();
    if field.width() == 0 {
        return Ok((Column::new(number, Vec::new()), layout.shape(&field)));
    }
    let mut column = layout.unpack(&field, data);
    if ty.endianness() == Endianness::Big {
        let shift = 64 - 8 * number.bytes();
        column =
            Column::from_fn(number, column.len(), |index| column.get(index).swap_bytes() >> shift);
    }
    Ok((column, layout.shape(&field)))
}

fn dtype_of(fields: &[(&str, Number, &[u64])]) -> DType {
    if let [("", number, shape)] = fields {
        let kind = match number.integers() {
            Some(range) if *range.start() < 0 => 'i',
            None if *number != Number::Unorm8 => 'f',
            _ => 'u',
        };
        let order = if number.bytes() == 1 { '|' } else { '<' };
        let plain =
            DType::Plain(format!("{order}{kind}{}", number.bytes()).parse().expect("a valid type"));
        return shape
            .iter()
            .rev()
            .fold(plain, |element, &count| DType::Array(count, Box::new(element)));
    }
    fn split(name: &str) -> (&str, &str) {
        name.split_once('.').unwrap_or((name, ""))
    }
    let member = |group: &[(&str, Number, &[u64])]| {
        let inner: Vec<_> =
            group.iter().map(|&(name, number, shape)| (split(name).1, number, shape)).collect();
        npyz::Field { name: split(group[0].0).0.to_owned(), dtype: dtype_of(&inner) }
    };
    DType::Record(fields.chunk_by(|a, b| split(a.0).0 == split(b.0).0).map(member).collect())
}

/// Writes the members of one buffer, each with its shape, as one array.
/// With `by_row`, the first extent, which they share, is the array's own.
pub(crate) fn write(
    out: &mut impl Write,
    members: &[(&str, &Column, Vec<u64>)],
    by_row: bool,
) -> io::Result<()> {
    let (name, _, first) = &members[0];
    let outer = if name.is_empty() { first.len() } else { by_row.into() };
    let fields: Vec<_> = members
        .iter()
        .map(|(name, column, shape)| (*name, column.number, &shape[outer..]))
        .collect();
    WriteOptions::new_header_only()
        .dtype(dtype_of(&fields))
        .shape(&first[..outer])
        .writer(&mut *out)
        .write_header_only()?;

    let mut layout = Layout {
        rows: Rows { count: first[..outer].iter().product(), ..Rows::default() },
        ..Layout::default()
    };
    for (_, number, shape) in fields {
        let (width, size) = (shape.iter().product::<u64>(), number.bytes() as u64);
        layout
            .fields
            .push(Field { offset: layout.rows.stride, ..Field::bare(number, vec![(width, size)]) });
        layout.rows.stride += width * size;
    }
    layout.bytes = layout.rows.stride * layout.rows.count;
    let columns: Vec<_> = members.iter().map(|(_, column, _)| (*column).clone()).collect();
    let mut bytes = vec![0; layout.bytes as usize];
    layout.pack(&columns, &mut bytes, true);
    out.write_all(&bytes)
}
