//! NumPy arrays. A struct is a structured array.

use std::collections::HashMap;
use std::io::{self, Write};

use npyz::{DType, Endianness, NpyHeader, TypeChar, TypeStr, WriteOptions, WriterBuilder};

use crate::column::Column;
use crate::layout::{Field, Layout, Rows, join};
use crate::number::Number;
use shader_bench_builds::document::choices;

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";
/// Room for a struct with the most members that a shader may have.
const MAX_HEADER_BYTES: usize = 1 << 20;
const MAX_HEADER_DEPTH: i32 = 16;

/// Each leaf of a dtype, with its offset and levels.
fn leaves(dtype: &DType, mut at: Field, found: &mut Vec<(Field, TypeStr)>) {
    let size = |dtype: &DType| dtype.num_bytes().unwrap_or(0) as u64;
    match dtype {
        DType::Plain(ty) => found.push((at, ty.clone())),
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

/// The header as text, and where the data begins. Before version 3, a header is Latin-1.
fn header_text(bytes: &[u8]) -> Option<(String, usize)> {
    let (version, start, length) = match *bytes.strip_prefix(MAGIC)? {
        [1, 0, a, b, ..] => (1, 10, u16::from_le_bytes([a, b]).into()),
        [version @ (2 | 3), 0, a, b, c, d, ..] => {
            (version, 12, u32::from_le_bytes([a, b, c, d]) as usize)
        }
        _ => return None,
    };
    let header = bytes[start..].get(..length).filter(|_| length <= MAX_HEADER_BYTES)?;
    let text = match version {
        3 => String::from_utf8(header.to_vec()).ok()?,
        _ => header.iter().copied().map(char::from).collect(),
    };
    Some((text, start + length))
}

/// npyz recurses on a header's brackets and multiplies its numbers unchecked, so those are bounded.
fn is_sane(header: &str) -> bool {
    let mut depths = header.bytes().scan(0, |depth, byte| {
        *depth += i32::from(b"([{".contains(&byte)) - i32::from(b")]}".contains(&byte));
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
        && header.split(['(', ')', '[', ']']).all(|tuple| product(tuple) < 1e15)
}

/// An array whose header has been read.
pub(super) struct Array {
    bytes: Vec<u8>,
    start: usize,
    leaves: Vec<(Field, TypeStr)>,
    positions: HashMap<String, usize>,
}

impl Array {
    pub fn new(bytes: Vec<u8>) -> Result<Self, String> {
        let (text, start) = header_text(&bytes)
            .filter(|(text, _)| is_sane(text))
            .ok_or("not a .npy file, or its header is cut short or damaged")?;
        // npyz takes every header for UTF-8, as it is in version 3.
        let length = (text.len() as u32).to_le_bytes();
        let header = NpyHeader::from_reader(
            &[b"\x93NUMPY\x03\0", &length[..], text.as_bytes()].concat()[..],
        )
        .map_err(|_| "not a .npy file: its header is damaged")?;
        let dtype = header.dtype();
        let item = dtype.num_bytes().filter(|_| !header.uses_pickled_array());
        let item = item.ok_or("it holds Python objects, not numbers")? as u64;
        let held = (bytes.len() - start) as u64;
        let needed = header.len().saturating_mul(item);
        if held < needed {
            return Err(format!("it is cut short: {held} of {needed} bytes of data"));
        }
        let outer = header.shape().iter().zip(header.strides());
        let outer = outer.map(|(&count, stride)| (count, stride * item)).collect();
        let mut found = Vec::new();
        leaves(&dtype, Field { in_rows: false, ..Field::bare(Number::U8, outer) }, &mut found);
        // NumPy writes a structured array's padding as fields without a name.
        found.retain(|(field, _)| !field.name.is_empty() || matches!(dtype, DType::Plain(_)));
        let positions = found.iter().enumerate().map(|(at, (field, _))| (field.name.clone(), at));
        Ok(Self { bytes, start, positions: positions.collect(), leaves: found })
    }

    /// One member's values in row-major order, with their shape.
    pub fn member(&self, member: &str) -> Result<(Column, Vec<u64>), String> {
        let Some((field, ty)) = self.positions.get(member).map(|&at| &self.leaves[at]) else {
            let names = self.leaves.iter().map(|(field, _)| &*field.name);
            return Err(match member {
                "" => "it is a structured array, but a plain one is needed".to_owned(),
                _ if self.positions.contains_key("") => {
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
        let mut column = layout.unpack(&field, &self.bytes[self.start..]);
        if ty.endianness() == Endianness::Big {
            let shift = 64 - 8 * number.bytes();
            column = Column::from_fn(number, column.len(), |index| {
                column.get(index).swap_bytes() >> shift
            });
        }
        Ok((column, layout.shape(&field)))
    }
}

fn dtype_of(fields: &[(&str, Number, &[u64])]) -> DType {
    if let [("", number, shape)] = fields {
        let kind = match number.stored().integers() {
            Some(range) if *range.start() < 0 => 'i',
            None => 'f',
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
pub fn write(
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
        let width = shape.iter().product::<u64>();
        let size = number.bytes() as u64;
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
