//! The attributes of a vertex buffer.

use std::fmt;

use indexmap::IndexMap;
use serde::Serialize;
use shader_bench_builds::document::{At, InputError, choices};
use shader_bench_shader::Texel;
use wgpu_types::VertexFormat;

use crate::draw_format::AttributeSpec;
use crate::layout::{Field, Layout, Rows};
use crate::number::Number;

/// Each vertex format, with the numbers that the host gives for it.
fn formats() -> impl Iterator<Item = (VertexFormat, Number)> {
    use VertexFormat::*;
    const BY_NUMBER: [(Number, &[VertexFormat]); 12] = [
        (Number::U8, &[Uint8, Uint8x2, Uint8x4]),
        (Number::I8, &[Sint8, Sint8x2, Sint8x4]),
        (Number::Unorm8, &[Unorm8, Unorm8x2, Unorm8x4, Unorm8x4Bgra]),
        (Number::Snorm8, &[Snorm8, Snorm8x2, Snorm8x4]),
        (Number::U16, &[Uint16, Uint16x2, Uint16x4]),
        (Number::I16, &[Sint16, Sint16x2, Sint16x4]),
        (Number::Unorm16, &[Unorm16, Unorm16x2, Unorm16x4]),
        (Number::Snorm16, &[Snorm16, Snorm16x2, Snorm16x4]),
        (Number::F16, &[Float16, Float16x2, Float16x4]),
        (Number::F32, &[Float32, Float32x2, Float32x3, Float32x4]),
        (Number::U32, &[Uint32, Uint32x2, Uint32x3, Uint32x4, Unorm10_10_10_2]),
        (Number::I32, &[Sint32, Sint32x2, Sint32x3, Sint32x4]),
    ];
    BY_NUMBER.into_iter().flat_map(|(number, all)| all.iter().map(move |&format| (format, number)))
}

/// The number of each component, for a format whose components follow each other in their order.
pub fn vertex_number(format: VertexFormat) -> Option<Number> {
    let is_packed = matches!(format, VertexFormat::Unorm8x4Bgra | VertexFormat::Unorm10_10_10_2);
    formats().find(|(known, _)| *known == format && !is_packed).map(|(_, number)| number)
}

/// WebGPU's name for a vertex format.
pub(crate) fn name_of(format: VertexFormat) -> String {
    struct Name(VertexFormat);
    impl fmt::Display for Name {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            self.0.serialize(f)
        }
    }
    Name(format).to_string()
}

pub(crate) struct Described {
    /// Its name, numbers and offset.
    pub field: Field,
    pub format: VertexFormat,
    pub location: u32,
    pub is_placed: bool,
}

impl Described {
    /// What a shader reads it as.
    pub fn texel(&self) -> Texel {
        match self.field.number.integers() {
            Some(_) if self.format == VertexFormat::Unorm10_10_10_2 => Texel::Float,
            Some(range) if *range.start() < 0 => Texel::Sint,
            Some(_) => Texel::Uint,
            None => Texel::Float,
        }
    }
}

/// `at` is the buffer's.
pub(crate) fn described(
    specs: &IndexMap<String, AttributeSpec>,
    at: &At<'_>,
) -> Result<Vec<Described>, InputError> {
    let mut all = Vec::<Described>::new();
    for (name, spec) in specs {
        let at = at.key("attributes").key(name);
        let (format, location, offset) = match spec {
            AttributeSpec::Format(format) => (format, None, None),
            AttributeSpec::Table { format, location, offset } => (format, *location, *offset),
        };
        let Some((id, number)) = formats().find(|&(known, _)| name_of(known) == *format) else {
            let known: Vec<_> = formats().map(|(known, _)| name_of(known)).collect();
            let choices = choices(format, known.iter().map(String::as_str));
            return Err(at.error(format!("there is no vertex format {format}\n  {choices}")));
        };
        let count = id.size() / number.bytes() as u64;
        let alignment = id.size().min(4);
        let (next, end) = all.last().map_or((0, 0), |last| (last.location + 1, last.field.end()));
        let levels = Vec::from_iter((count > 1).then_some((count, number.bytes() as u64)));
        let field = Field {
            name: name.clone(),
            offset: offset.map_or(end.next_multiple_of(alignment), u64::from),
            ..Field::bare(number, levels)
        };
        if !field.offset.is_multiple_of(alignment) {
            return Err(
                at.error(format!("the offset of {format} must be a multiple of {alignment}"))
            );
        }
        let location = location.map_or(next, u32::from);
        all.push(Described { field, format: id, location, is_placed: offset.is_some() });
    }
    Ok(all)
}

/// The least stride that has room for them all.
pub(crate) fn least_stride(attributes: &[Described]) -> u64 {
    attributes.iter().map(|attribute| attribute.field.end()).max().unwrap_or(0).next_multiple_of(4)
}

/// That of a buffer which no shader declares.
pub(crate) fn layout(
    attributes: Vec<Described>,
    stride: Option<u16>,
    length: Option<u64>,
) -> Result<Layout, &'static str> {
    let overlap =
        |a: &Field, b: &Field| a.name != b.name && a.offset <= b.offset && b.offset < a.end();
    if attributes.iter().any(|a| attributes.iter().any(|b| overlap(&a.field, &b.field))) {
        return Err("its attributes overlap");
    }
    let stride = stride.map_or(least_stride(&attributes), u64::from);
    let mut layout = Layout {
        rows: Rows { start: 0, stride, count: length.ok_or("it needs a `length`, in vertices")? },
        fields: attributes.into_iter().map(|attribute| attribute.field).collect(),
        ..Layout::default()
    };
    layout.close().map(|()| layout)
}
