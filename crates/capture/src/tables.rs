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

/// What an item that the passes write is held against.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Check {
    Never,
    AgainstBaseline,
    /// And against the baseline.
    AgainstPage,
}

/// What the timed calls find where the passes only write. The other is a further set of inputs.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Start {
    Blank,
    AsInPage,
}

pub(crate) struct Table {
    pub spec: DataSpec,
    /// Whether a buffer is laid out as the shaders declare it, and so is bound whole.
    pub is_typed: bool,
    /// The contents that the timed calls do not start from, where the two differ.
    pub other_start: Option<Value>,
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
    let numbers = item.numbers();
    let (number, start) = item.indices.unwrap_or((item.common_number().unwrap_or(Number::U32), 0));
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
fn without_leftovers(item: &Item, offset: u64, start: &[u8]) -> Option<Vec<u8>> {
    let mut blank = start.to_vec();
    for range in &item.overwritten {
        let [from, to] = [range.start, range.end]
            .map(|edge| (edge.saturating_sub(offset) as usize).min(start.len()));
        blank[from..to].fill(0);
    }
    Some(blank).filter(|blank| blank != start)
}

/// Where the page maps a whole copy of a struct, the copy has that struct's members.
pub(crate) fn lend_types(items: &mut [Item]) {
    for index in 0..items.len() {
        let source = items[index].copy_of.map(|source| &items[source]);
        let is_alike =
            |source: &&Item| source.bytes == items[index].bytes && typed(source).is_some();
        if let Some(source) = source.filter(|_| items[index].number.is_none()).filter(is_alike) {
            items[index].declared = source.declared.clone();
        }
    }
}

impl Form {
    fn of(item: &Item) -> Self {
        item.texture.as_ref().map(of_texture).or_else(|| typed(item)).unwrap_or_else(|| plain(item))
    }

    fn contents(&self, blob: &[u8]) -> Vec<u8> {
        let mut bytes = blob.get(self.range.start as usize..).unwrap_or_default().to_vec();
        bytes.resize((self.range.end - self.range.start) as usize, 0);
        bytes
    }

    fn first_contents(&self, item: &Item, blobs: &[Vec<u8>]) -> Option<Vec<u8>> {
        let mut bytes = self.contents(&blobs[item.first?]);
        if let Some((texels, at, value)) = &item.preset {
            let texels = bytes[texels.start as usize..texels.end as usize].chunks_exact_mut(8);
            texels.for_each(|texel| texel[*at..][..4].copy_from_slice(value));
        }
        Some(bytes)
    }
}

fn is_zero(bytes: &[u8]) -> bool {
    bytes.iter().all(|&byte| byte == 0)
}

fn fill(bytes: &[u8], item: &Item, files: &mut DataFiles) -> Value {
    if is_zero(bytes) {
        return Value::Integer(0);
    }
    let file = files.add(bytes, item.texture.as_ref());
    Value::Table([("file".to_owned(), file.into())].into_iter().collect())
}

/// The file with what an item held in the page when its last step had run.
pub(crate) fn last_file(item: &Item, blobs: &[Vec<u8>], files: &mut DataFiles) -> Option<String> {
    Some(files.add(&Form::of(item).contents(&blobs[item.last?]), item.texture.as_ref()))
}

pub(crate) fn table(
    item: &Item,
    check: Check,
    timed: Start,
    blobs: &[Vec<u8>],
    files: &mut DataFiles,
) -> Table {
    let texture = item.texture.as_ref();
    let form = Form::of(item);
    let of_page = form.first_contents(item, blobs);
    let last = item.last.filter(|_| item.is_written && check != Check::Never);
    let end = last.map(|blob| form.contents(&blobs[blob]));
    let Form { mut spec, range, layout, is_typed, hides_floats } = form;
    let blank = of_page.as_ref().filter(|_| end.is_some());
    let blank = blank.and_then(|bytes| without_leftovers(item, range.start, bytes));
    let (start, other_start) = match (timed, blank) {
        (Start::Blank, Some(blank)) => (Some(blank), of_page),
        (_, blank) => (of_page, blank),
    };
    let other_start = other_start.map(|bytes| fill(&bytes, item, files));
    let is_small = is_typed && !item.is_written && layout.bytes <= MAX_WRITTEN_OUT;
    match start.as_ref().filter(|_| is_small).and_then(|bytes| written_out(&layout, bytes)) {
        Some(value) => spec.value = Some(value),
        None => spec.fill = start.as_deref().map(|bytes| fill(bytes, item, files)),
    }
    let Some(end) = end else {
        spec.check = (item.is_written && start.is_some()).then_some(false);
        return Table { spec, is_typed, other_start, is_telling: false, note: None };
    };

    spec.output = true;
    spec.sparse = true;
    if check == Check::AgainstPage && !hides_floats {
        spec.expect = Some(files.add(&end, texture));
        spec.expect_tolerance = match texture {
            Some(texture) => Some(tolerance::of_texture(texture, &end)),
            None => {
                tolerance::of_buffer(&layout, start.as_deref().unwrap_or(&vec![0; end.len()]), &end)
            }
        };
    }
    let note = (hides_floats && check == Check::AgainstPage).then(|| {
        format!(
            "`{}` is read as several types, so its bits are held against the baseline only",
            item.name
        )
    });
    let is_cleared = texture
        .zip(item.clear.as_ref())
        .is_some_and(|(texture, clear)| tolerance::is_cleared(texture, &end, clear));
    let is_telling = !is_zero(&end) && !is_cleared && start.is_none_or(|start| start != end);
    Table { spec, is_typed, other_start, is_telling, note }
}
