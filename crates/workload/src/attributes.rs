//! The attributes of a vertex buffer.

use indexmap::IndexMap;
use shader_bench_builds::document::{At, InputError, choices};
use shader_bench_shader::Texel;

use crate::draw_format::AttributeSpec;
use crate::layout::{Field, Layout, Rows};
use crate::number::Number;

const NUMBERS: [(&str, Number); 12] = [
    ("uint8", Number::U8),
    ("sint8", Number::I8),
    ("unorm8", Number::Unorm8),
    ("snorm8", Number::Snorm8),
    ("uint16", Number::U16),
    ("sint16", Number::I16),
    ("unorm16", Number::Unorm16),
    ("snorm16", Number::Snorm16),
    ("float16", Number::F16),
    ("float32", Number::F32),
    ("uint32", Number::U32),
    ("sint32", Number::I32),
];

/// Each vertex format, with the numbers that the host gives for it.
fn formats() -> impl Iterator<Item = (String, Number, u64)> {
    let plain = NUMBERS.into_iter().flat_map(|(name, number)| {
        let counts = (1..=4).filter(move |&count| count != 3 || number.bytes() == 4);
        counts.map(move |count| match count {
            1 => (name.to_owned(), number, count),
            _ => (format!("{name}x{count}"), number, count),
        })
    });
    let packed = [("unorm10-10-10-2", Number::U32, 1), ("unorm8x4-bgra", Number::Unorm8, 4)];
    plain.chain(packed.map(|(name, number, count)| (name.to_owned(), number, count)))
}

pub(crate) struct Described {
    /// Its name, numbers and offset.
    pub field: Field,
    pub format: String,
    pub location: u32,
    pub is_placed: bool,
}

impl Described {
    /// What a shader reads it as.
    pub fn texel(&self) -> Texel {
        match &self.format[..4] {
            "uint" => Texel::Uint,
            "sint" => Texel::Sint,
            _ => Texel::Float,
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
        let Some((format, number, count)) = formats().find(|it| it.0 == *format) else {
            let known: Vec<_> = formats().map(|it| it.0).collect();
            let choices = choices(format, known.iter().map(String::as_str));
            return Err(at.error(format!("there is no vertex format {format}\n  {choices}")));
        };
        let alignment = (count * number.bytes() as u64).min(4);
        let (next, end) = all.last().map_or((0, 0), |it| (it.location + 1, it.field.end()));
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
        all.push(Described { field, format, location, is_placed: offset.is_some() });
    }
    Ok(all)
}

/// The least stride that has room for them all.
pub(crate) fn least_stride(attributes: &[Described]) -> u64 {
    attributes.iter().map(|it| it.field.end()).max().unwrap_or(0).next_multiple_of(4)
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
        fields: attributes.into_iter().map(|it| it.field).collect(),
        ..Layout::default()
    };
    layout.close().map(|()| layout)
}
