//! A buffer or a texture of a dispatch, as a table of its workload.

use shader_bench_shader::Type;
use shader_bench_workload::format::{Amount, DataSpec};
use shader_bench_workload::{Layout, Number, Texture};
use toml::Value;

use super::kernel::Binding;
use crate::data::DataFiles;
use crate::tolerance;

/// What an output holds where the kernel writes nothing. Every type can hold it, and few results are it.
const UNWRITTEN: i64 = 113;
const UNWRITTEN_COLOUR: f64 = 0.44;

/// One item of a dispatch.
pub(super) struct Item<'a> {
    /// Those that have it. The counts of an indirect call have none.
    pub bindings: Vec<&'a Binding>,
    pub texture: Option<Texture>,
    /// The least size that holds every range of it.
    pub bytes: u64,
    pub before: Vec<u8>,
    pub after: Vec<u8>,
}

pub(super) struct Table {
    pub spec: DataSpec,
    /// The program's own contents, where the timed calls start from others.
    pub of_program: Option<Value>,
}

/// The one kind of scalar that all the types are made of.
fn common_number<'a>(types: impl Iterator<Item = &'a Type>) -> Option<Number> {
    let mut numbers = types.flat_map(|ty| Layout::of(ty).0.fields).map(|field| field.number);
    let first = numbers.next()?;
    numbers.all(|number| number == first).then_some(first)
}

impl Item<'_> {
    fn is_written(&self) -> bool {
        self.bindings.iter().any(|binding| binding.is_written())
    }

    /// An output with members of several kinds is laid out as the shader declares it, so that its
    /// floats may round while its integers may not.
    fn as_declared(&self) -> Option<(DataSpec, Layout)> {
        let [binding] = self.bindings[..] else { return None };
        let [ty] = Vec::from_iter(binding.types())[..] else { return None };
        let (mut layout, is_open) = Layout::of(ty);
        if is_open {
            layout.rows.count =
                self.bytes.checked_sub(layout.rows.start)?.checked_div(layout.rows.stride)?;
        }
        layout.close().ok()?;
        let length = is_open.then_some(Amount::Number(layout.rows.count as f64));
        Some((DataSpec { length, ..DataSpec::default() }, layout))
    }

    fn as_scalars(&self, number: Number) -> (DataSpec, Layout) {
        let length = self.bytes.div_ceil(number.bytes() as u64);
        let spec = DataSpec {
            scalar: Some(number),
            length: Some(Amount::Number(length as f64)),
            ..DataSpec::default()
        };
        (spec, Layout::dense(number, length))
    }

    /// What the workload takes it for.
    fn form(&self) -> (DataSpec, Layout) {
        if let Some(texture @ Texture { size, levels, format, .. }) = &self.texture {
            let spec = DataSpec {
                size: Some(
                    size[..if size[2] > 1 { 3 } else { 2 }]
                        .iter()
                        .map(|&side| side.into())
                        .collect(),
                ),
                format: Some(format.to_string()),
                levels: (*levels > 1).then(|| (*levels).into()),
                ..DataSpec::default()
            };
            return (spec, texture.layout());
        }
        let bindings = self.bindings.iter();
        let number = match self.is_written() {
            true => common_number(bindings.flat_map(|binding| binding.written_types())),
            false => common_number(bindings.flat_map(|binding| binding.types())),
        };
        let declared = (number.is_none() && self.is_written()).then(|| self.as_declared());
        declared.flatten().unwrap_or_else(|| self.as_scalars(number.unwrap_or(Number::U32)))
    }

    pub fn into_table(mut self, files: &mut DataFiles) -> Table {
        let (mut spec, layout) = self.form();
        self.before.resize(layout.bytes as usize, 0);
        self.after.resize(layout.bytes as usize, 0);
        let Self { before, after, texture, .. } = &self;
        let mut fill = || match before.iter().all(|&byte| byte == 0) {
            true => Value::Integer(0),
            false => {
                let file = files.add(before, texture.as_ref());
                toml::Table::from_iter([("file".to_owned(), file.into())]).into()
            }
        };
        let mut of_program = None;
        // What a kernel finds in an output may be right already, from an earlier run or as fresh
        // zeros. An edit that left it alone would then pass, so it starts as something else.
        if self.bindings.is_empty() || self.bindings.iter().any(|binding| binding.is_read()) {
            spec.fill = Some(fill());
        } else if !is_all_changed(&layout, before, after) {
            let is_colour = layout.fields.iter().any(|field| field.number.is_normalised());
            spec.fill = Some(if is_colour { UNWRITTEN_COLOUR.into() } else { UNWRITTEN.into() });
            of_program = Some(fill());
        }
        if self.is_written() {
            spec.output = true;
            spec.sparse = true;
            spec.expect = Some(files.add(after, texture.as_ref()));
            spec.expect_tolerance = match texture {
                Some(texture) => Some(tolerance::of_texture(texture, after)),
                None => tolerance::of_buffer(&layout, before, after),
            };
        }
        Table { spec, of_program }
    }
}

/// Whether the kernel is seen to have written every value.
fn is_all_changed(layout: &Layout, before: &[u8], after: &[u8]) -> bool {
    layout.fields.iter().all(|field| {
        let [before, after] = [before, after].map(|bytes| layout.unpack(field, bytes));
        (0..before.len()).all(|index| before.get(index) != after.get(index))
    })
}
