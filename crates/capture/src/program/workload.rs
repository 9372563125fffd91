//! One dispatch of a program, as a workload.

use std::collections::{BTreeMap, HashSet};

use indexmap::IndexMap;
use shader_bench_layer::protocol::Range;
use shader_bench_record::Section;
use shader_bench_shader::Slot;
use shader_bench_workload::format::{Amount, BindSpec, PartSpec, PassSpec};
use shader_bench_workload::{Column, Layout, WorkloadFile, fingerprint, variable_names};
use toml::Value;

use super::formats;
use super::kernel::{Binding, Code};
use super::shape::Shape;
use super::snapshots::Snapshot;
use super::tables::{Item, Table};
use crate::data::DataFiles;
use crate::names::{Names, plain};
use crate::shaders::Unit;

/// The set of inputs that the program had, where the timed one differs.
const PROGRAM: &str = "program";

pub(super) struct Replay<'a> {
    code: &'a Code,
    shape: &'a Shape,
    snapshot: &'a Snapshot,
    names: Names,
    pass: PassSpec,
    file: WorkloadFile,
    files: DataFiles,
}

fn key(place: (u32, u32)) -> String {
    format!("{}:{}", place.0, place.1)
}

/// A range in a workload is a whole number of words, and holds at least what the shader declares.
fn widened(binding: Option<&Binding>, span: Range) -> Range {
    let declared = binding.into_iter().flat_map(Binding::types).map(|ty| ty.size());
    Range { bytes: declared.fold(span.bytes, u64::max).next_multiple_of(4), ..span }
}

fn values(column: &Column) -> Result<Value, String> {
    let number = column.number;
    let value = |index| match column.get(index) {
        bits if number.is_float() => Ok(Value::Float(number.value(bits))),
        bits => i64::try_from(number.integer(bits)).map(Value::Integer).map_err(|_| {
            "a push constant is 2^63 or more, which a workload cannot hold".to_owned()
        }),
    };
    let mut values: Vec<_> = (0..column.len()).map(value).collect::<Result<_, _>>()?;
    Ok(if values.len() == 1 { values.remove(0) } else { values.into() })
}

/// Members that have no names go by their order.
fn immediates(layout: &Layout, bytes: &[u8]) -> Result<Value, String> {
    let names = layout.fields.iter().filter(|field| !field.nameless).map(|field| &field.name);
    let has_names = HashSet::<_>::from_iter(names).len() == layout.fields.len();
    let mut members = toml::Table::new();
    for (position, field) in layout.fields.iter().enumerate() {
        let values = values(&layout.unpack(field, bytes))?;
        let name = if has_names { field.name.clone() } else { format!("f{position}") };
        if name.is_empty() {
            return Ok(values);
        }
        members.insert(name, values);
    }
    Ok(members.into())
}

impl<'a> Replay<'a> {
    pub fn new(code: &'a Code, shape: &'a Shape, snapshot: &'a Snapshot) -> Self {
        let (names, pass, file, files) = Default::default();
        Self { code, shape, snapshot, names, pass, file, files }
    }

    /// The variable's name, or else one made of its set and binding.
    fn name(&mut self, binding: &Binding) -> String {
        let (set, number) = binding.place();
        let numbered = format!("b{set}_{number}");
        let own = variable_names(&binding.0[0]);
        self.names.take(plain(own.into_iter().chain([&*numbered])), true)
    }

    /// `spans` are by the position of their binding.
    fn add_item(&mut self, item: usize, spans: &[(usize, Range)]) -> Result<(), String> {
        const LOST: &str = "a part of its data was not read";
        let bindings = &self.code.bindings;
        let name = match bindings.get(item) {
            Some(binding) => self.name(binding),
            None => self.pass.indirect.insert(self.names.take("counts".to_owned(), true)).clone(),
        };
        let spans = Vec::from_iter(
            spans.iter().map(|&(at, span)| (bindings.get(at), widened(bindings.get(at), span))),
        );
        let texture = self.shape.bound[item].view.as_ref().map(formats::texture).transpose()?;
        let is_texture = texture.is_some();
        let item = Item {
            bindings: spans.iter().filter_map(|(binding, _)| *binding).collect(),
            texture,
            bytes: spans.iter().map(|(_, span)| span.end()).max().unwrap_or(0),
            before: self.snapshot.before(item).ok_or(LOST)?,
            after: self.snapshot.after(item).ok_or(LOST)?,
        };
        let Table { spec, of_program } = item.into_table(&mut self.files);
        for (binding, span) in spans.iter().filter_map(|(binding, span)| Some(((*binding)?, span)))
        {
            // Plain scalars are bound by their range, so that the shader may read them as anything.
            let bound = match spec.scalar {
                None => BindSpec::Whole(name.clone()),
                Some(_) => BindSpec::Part(Box::new(PartSpec {
                    name: name.clone(),
                    offset: (span.offset > 0).then_some(Amount::Number(span.offset as f64)),
                    bytes: Some(Amount::Number(span.bytes as f64)),
                    ..PartSpec::default()
                })),
            };
            self.pass.bind.insert(key(binding.place()), bound);
        }
        if let Some(contents) = of_program {
            self.file.inputs.entry(PROGRAM.to_owned()).or_default().insert(name.clone(), contents);
            self.file.expect_inputs = Some(PROGRAM.to_owned());
        }
        let tables = if is_texture { &mut self.file.textures } else { &mut self.file.buffers };
        tables.insert(name, spec);
        Ok(())
    }

    fn add_samplers(&mut self) -> Result<(), String> {
        for variable in self.code.program.variables.iter().filter(|variable| variable.used) {
            let Slot::Sampler { combined, .. } = variable.slot else { continue };
            let descriptor = (variable.group, combined.unwrap_or(variable.binding));
            let mut all = self.code.bindings.iter().zip(&self.shape.bound);
            let bound = all.find(|(binding, _)| binding.place() == descriptor);
            let sampler = bound.and_then(|(_, bound)| bound.sampler).ok_or("it lacks a sampler")?;
            let name = self
                .names
                .take(plain(variable.name.as_deref().into_iter().chain(["sampler"])), true);
            self.file.samplers.insert(name.clone(), formats::sampler(&sampler)?);
            self.pass.bind.insert(key((variable.group, variable.binding)), BindSpec::Whole(name));
        }
        Ok(())
    }

    fn set_counts(&mut self, groups: [u32; 3], unit: Unit) {
        let size = self.code.program.artifact.code.workgroup_size.unwrap_or([1; 3]);
        let threads = [0, 1, 2].map(|axis| f64::from(groups[axis]) * f64::from(size[axis]));
        match unit {
            Unit::Groups => self.pass.groups = Some(groups.map(Amount::from).into()),
            Unit::Threads => self.pass.threads = Some(threads.map(Amount::Number).into()),
        }
        self.file.elements = Some(Amount::Number(threads.iter().product()));
    }

    /// The error says why no workload can hold it.
    pub fn written(
        mut self,
        shader: &str,
        unit: Unit,
    ) -> Result<(WorkloadFile, DataFiles), String> {
        let mut items = BTreeMap::<_, Vec<_>>::new();
        for (binding, span) in self.shape.spans() {
            items.entry(span.memory as usize).or_default().push((binding, span));
        }
        items.iter().try_for_each(|(item, spans)| self.add_item(*item, spans))?;
        self.add_samplers()?;
        if let Some(groups) = self.shape.groups {
            self.set_counts(groups, unit);
        }
        let Code { program, overrides, .. } = self.code;
        let layout = self.code.immediates();
        self.pass.immediates =
            layout.map(|layout| immediates(&layout, &self.shape.push_constants)).transpose()?;
        let overrides = overrides.iter().map(|(id, &value)| (id.clone(), Amount::Number(value)));
        self.pass.overrides = IndexMap::from_iter(overrides);
        self.pass.shader = Some(shader.to_owned());
        self.pass.entry = Some(program.artifact.entry.clone());
        self.file.sizes = Some(vec![1.into()]);
        self.file.captured_with = Some(fingerprint([program]));
        self.file.section = Section::Application;
        self.file.passes = vec![self.pass];
        Ok((self.file, self.files))
    }
}
