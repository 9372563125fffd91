//! An item as a table of a workload: its type, its contents and its check.

use std::ops::Range;

use shader_bench_shader::Type;
use shader_bench_workload::format::{Amount, DataSpec};
use shader_bench_workload::{Layout, Number, Texture};
use toml::Value;

use crate::data::DataFiles;
use crate::item::Item;
use crate::tolerance;

/// An input up to this size is written out in the workload, where it can be read and edited.
const MAX_WRITTEN_OUT: u64 = 512;

pub(crate) struct Table {
    pub spec: DataSpec,
    /// Whether a buffer is laid out as the shaders declare it, and so is bound whole.
    pub is_typed: bool,
    /// The page's own contents, where the timed calls start from others.
    pub of_page: Option<Value>,
    /// Whether it ends as something that no idle shader would leave.
    pub is_telling: bool,
    pub note: Option<String>,
}

/// Which bytes of a resource the workload has, and what it takes them for.
struct Form {
    spec: DataSpec,
    range: Range<u64>,
    layout: Layout,
    is_typed: bool,
    /// Whether floats are among what is taken for integers.
    hides_floats: bool,
}

fn laid_out(ty: &Type, bytes: u64) -> Option<(Layout, Option<u64>)> {
    let (mut layout, is_open) = Layout::of(ty);
    if is_open {
        layout.rows.count =
            bytes.checked_sub(layout.rows.start)?.checked_div(layout.rows.stride)?;
    }
    let length = is_open.then_some(layout.rows.count);
    layout
        .close()
        .ok()
        .filter(|()| layout.bytes <= bytes.next_multiple_of(16))
        .map(|()| (layout, length))
}

/// None unless all shaders see one range, and one of them all that the others do.
fn typed(item: &Item) -> Option<Form> {
    let range = item.declared.first()?.0.clone();
    let all = item
        .declared
        .iter()
        .map(|(own, ty)| laid_out(ty, range.end - range.start).filter(|_| *own == range));
    let all: Vec<_> = all.collect::<Option<_>>()?;
    let (layout, length) = all.iter().max_by_key(|(layout, _)| layout.value_bytes())?.clone();
    let agree = all.iter().all(|(other, own)| {
        *own == length && layout.covers(other) && (length.is_none() || other.bytes == layout.bytes)
    });
    let is_whole = range.start == 0 && layout.bytes >= item.bytes;
    let holds_indices = matches!(&layout.fields[..], [only] if only.number == Number::U32)
        && layout.is_one_column();
    (agree && (is_whole || !item.is_raw) && (holds_indices || item.indices.is_none())).then(|| {
        Form {
            spec: DataSpec {
                length: length.map(|length| Amount::Number(length as f64)),
                ..DataSpec::default()
            },
            range: range.start..range.start + layout.bytes,
            layout,
            is_typed: true,
            hides_floats: false,
        }
    })
}

fn plain(item: &Item) -> Form {
    let fields = item.declared.iter().flat_map(|(_, ty)| Layout::of(ty).0.fields);
    let numbers: Vec<_> = fields.map(|field| field.number).collect();
    let common =
        numbers.first().copied().filter(|first| numbers.iter().all(|number| number == first));
    let (number, start) = item.indices.unwrap_or((common.unwrap_or(Number::U32), 0));
    let length = item.bytes.saturating_sub(start) / number.bytes() as u64;
    let layout = Layout::dense(number, length);
    Form {
        spec: DataSpec {
            scalar: Some(number),
            length: Some(Amount::Number(length as f64)),
            ..DataSpec::default()
        },
        range: start..start + layout.bytes,
        layout,
        is_typed: false,
        hides_floats: number.is_integer() && numbers.iter().any(|number| number.is_float()),
    }
}

fn of_texture(texture: &Texture) -> Form {
    let Texture { size, levels, samples, format, .. } = texture;
    let sides = &size[..if size[2] > 1 { 3 } else { 2 }];
    let spec = DataSpec {
        size: Some(sides.iter().map(|&side| side.into()).collect()),
        format: Some(format.to_string()),
        levels: (*levels > 1).then(|| (*levels).into()),
        samples: (*samples > 1).then(|| (*samples).into()),
        ..DataSpec::default()
    };
    Form {
        spec,
        range: 0..texture.bytes(),
        layout: texture.layout(),
        is_typed: false,
        hides_floats: false,
    }
}

/// None if a number or a member's name would not be read back as it is.
fn written_out(layout: &Layout, bytes: &[u8]) -> Option<Value> {
    let mut members = toml::Table::new();
    for field in &layout.fields {
        let (column, number) = (layout.unpack(field, bytes), field.number);
        let value = |at| {
            let value = serde_json::from_str::<Value>(&number.show(column.get(at))).ok()?;
            let read = value.as_float().or(value.as_integer().map(|whole| whole as f64))?;
            (number.encode(read) == Ok(column.get(at))).then_some(value)
        };
        let mut values: Vec<_> = (0..column.len()).map(value).collect::<Option<_>>()?;
        let value = if values.len() == 1 { values.remove(0) } else { values.into() };
        match &*field.name {
            "" => return Some(value),
            "file" | "random" | "magnitudes" => return None,
            name => members.insert(name.to_owned(), value),
        };
    }
    Some(members.into())
}

/// A frame often finds its own results from the frame before, and a shader that wrote nothing would
/// then be right. This gives `start` with zeros there.
fn without_leftovers(item: &Item, offset: u64, start: &[u8], end: &[u8]) -> Option<Vec<u8>> {
    let mut blank = start.to_vec();
    for range in &item.overwritten {
        let [from, to] = [range.start, range.end]
            .map(|edge| (edge.saturating_sub(offset) as usize).min(start.len()));
        let words = || {
            start[from..to]
                .chunks(4)
                .zip(end[from..to].chunks(4))
                .filter(|(word, _)| word.iter().any(|&byte| byte != 0))
        };
        if 2 * words().filter(|(start, end)| start == end).count() > words().count() {
            blank[from..to].fill(0);
        }
    }
    Some(blank).filter(|blank| blank != start)
}

/// With `is_checked`, what the passes write to it is an output.
pub(crate) fn table(
    item: &Item,
    is_checked: bool,
    blobs: &[Vec<u8>],
    files: &mut DataFiles,
) -> Table {
    let texture = item.texture.as_ref();
    let form = texture.map(of_texture).or_else(|| typed(item)).unwrap_or_else(|| plain(item));
    let Form { mut spec, range, layout, is_typed, hides_floats } = form;
    let contents = |blob: usize| {
        let mut bytes = blobs[blob].get(range.start as usize..).unwrap_or_default().to_vec();
        bytes.resize((range.end - range.start) as usize, 0);
        bytes
    };
    let (mut start, end) = (
        item.first.map(contents),
        item.last.filter(|_| item.is_written && is_checked).map(contents),
    );
    if let (Some(start), Some((texels, at, value))) = (&mut start, &item.preset) {
        let texels = start[texels.start as usize..texels.end as usize].chunks_exact_mut(8);
        texels.for_each(|texel| texel[*at..][..4].copy_from_slice(value));
    }
    let is_zero = |bytes: &[u8]| bytes.iter().all(|&byte| byte == 0);
    let mut fill = |bytes: &[u8]| match is_zero(bytes) {
        true => Value::Integer(0),
        false => Value::Table(
            [("file".to_owned(), files.add(bytes, texture).into())].into_iter().collect(),
        ),
    };
    let blank = start
        .as_ref()
        .zip(end.as_ref())
        .and_then(|(start, end)| without_leftovers(item, range.start, start, end));
    let of_page = start.as_deref().filter(|_| blank.is_some()).map(&mut fill);
    let start = blank.or(start);
    let is_small = is_typed && !item.is_written && layout.bytes <= MAX_WRITTEN_OUT;
    match start.as_ref().filter(|_| is_small).and_then(|bytes| written_out(&layout, bytes)) {
        Some(value) => spec.value = Some(value),
        None => spec.fill = start.as_deref().map(fill),
    }
    let Some(end) = end else {
        spec.check = (item.is_written && start.is_some()).then_some(false);
        return Table { spec, is_typed, of_page, is_telling: false, note: None };
    };

    spec.output = true;
    spec.sparse = true;
    if !hides_floats {
        spec.expect = Some(files.add(&end, texture));
        spec.expect_tolerance = match texture {
            Some(texture) => Some(tolerance::of_texture(texture, &end)),
            None => {
                tolerance::of_buffer(&layout, start.as_deref().unwrap_or(&vec![0; end.len()]), &end)
            }
        };
    }
    let note = hides_floats.then(|| {
        format!(
            "`{}` is read as several types, so its bits are held against the baseline only",
            item.name
        )
    });
    let is_cleared = texture
        .zip(item.clear.as_ref())
        .is_some_and(|(texture, clear)| tolerance::is_cleared(texture, &end, clear));
    let is_telling = !is_zero(&end) && !is_cleared && start.is_none_or(|start| start != end);
    Table { spec, is_typed, of_page, is_telling, note }
}
