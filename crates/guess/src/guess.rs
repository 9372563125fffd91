//! A workload from reading a shader, which lacks only its sizes.

use std::collections::{BTreeMap, BTreeSet};

use shader_bench_builds::document::choices;
use shader_bench_shader::{Entry, Program, ShaderError, ShaderFile, Stage};

use shader_bench_workload::format::Amount;
use shader_bench_workload::{Draft, Heading};

use crate::items::{Item, Source};
use crate::order::by_data_flow;
use crate::passes::Kept;
use crate::reading::Reading;
use crate::shape::Shape;
use crate::sizes::Sizes;
use crate::tables::Tables;
use crate::usage::Zeros;
use crate::writer::Writer;
use crate::{draws, items, passes};

/// A workload that lacks only its sizes. All of its lengths follow from `n`.
#[derive(Clone)]
pub(crate) struct Guess<'a> {
    shader: &'a ShaderFile,
    pub name: &'a str,
    entry: Option<&'a str>,
    pub shape: Shape,
    pub draft: Draft,
    pub items: Vec<Item>,
    pub kept: Vec<Kept>,
    /// Whether any data bounds a loop.
    pub steers_by_data: bool,
    /// What has a part in an index into something of a fixed length.
    pub picks: BTreeSet<Source>,
    /// The items whose length the code asks for.
    pub measured: BTreeSet<usize>,
    /// For each entry point and axis, whether its workgroups are counted, and not its threads.
    pub by_group: BTreeMap<String, [bool; 3]>,
}

impl Guess<'_> {
    /// The same with no 0 among the integers that steer it.
    pub fn without_zeros(&self) -> Result<Self, ShaderError> {
        for_entry(self.shader, self.name, self.entry, Zeros::Avoided)
    }
}

pub(crate) fn for_entry<'a>(
    shader: &'a ShaderFile,
    name: &'a str,
    only: Option<&'a str>,
    zeros: Zeros,
) -> Result<Guess<'a>, ShaderError> {
    let required = shader.required_overrides()?;
    // They are often the sides of the workgroup, which must then stay small together.
    let guesses: &[f64] = match required.len() {
        1 => &[64.0],
        2 => &[16.0, 8.0],
        _ => &[8.0, 4.0, 2.0],
    };
    let overrides: BTreeMap<_, _> =
        required.into_iter().zip(guesses.iter().copied().cycle()).collect();
    let mut points = shader.entry_points()?;
    if let Some(only) = only {
        let Some(&(stage, _)) = points.iter().find(|point| point.1 == only) else {
            let valid = choices(only, points.iter().map(|point| &*point.1));
            let error = ShaderError::new(format!("it has no entry point `{only}`\n  {valid}"));
            return Err(ShaderError { label: shader.label.clone(), ..error });
        };
        points.retain(|point| {
            point.1 == only || (stage, point.0) == (Stage::Fragment, Stage::Vertex)
        });
    }
    let named =
        |stage| points.iter().filter(move |point| point.0 == stage).map(|point| Some(&*point.1));
    let reflect = |stage, name| shader.reflect(Entry { stage, name, overrides: &overrides });
    let kernels = named(Stage::Compute).map(|name| reflect(Stage::Compute, name));
    let mut programs = by_data_flow(kernels.collect::<Result<_, _>>()?);
    for name in named(Stage::Fragment) {
        programs.push(reflect(Stage::Fragment, name)?);
    }
    let vertices = named(Stage::Vertex).map(|name| reflect(Stage::Vertex, name));
    let vertices = vertices.collect::<Result<Vec<_>, _>>()?;
    if programs.is_empty() && vertices.is_empty() {
        programs.push(reflect(Stage::Compute, None)?);
    }
    let entries: Vec<_> = programs.iter().map(|program| program.artifact.entry.clone()).collect();

    let all: Vec<_> = programs.iter().chain(&vertices).collect();
    let flows: Vec<_> = all.iter().map(|program| program.flow()).collect();
    let (mut items, uses) = items::gather(&all, programs.len() <= 1 && vertices.len() <= 1);
    items::find_settings(&mut items, &flows, &uses);
    let readings = (0..all.len()).map(|at| Reading::new(all[at], &flows[at], &uses[at], &items));
    let readings: Vec<_> = readings.collect();
    let limits: Vec<_> = readings.iter().map(Reading::limits).collect();
    let taken = all.iter().flat_map(|program| program.overridable()).collect();
    let tables = Tables::new(Sizes::new(&items, &readings, &limits, taken), &all, zeros);
    let kept = passes::kept(&items, &uses, &entries);

    let mut draft = with_constants(&tables.sizes, &overrides);
    let mut order: Vec<_> = (0..items.len()).collect();
    order.sort_by_key(|&item| items[item].place);
    order.into_iter().for_each(|item| tables.add_item(&mut draft, item, None));
    kept.iter().for_each(|kept| tables.add_item(&mut draft, kept.item, Some(kept)));
    let supplier = |program: &Program| {
        let at = draws::supplier(program, &vertices).filter(|_| program.stage == Stage::Fragment);
        at.map(|at| programs.len() + at)
    };
    let mut steps: Vec<_> = programs.iter().map(supplier).enumerate().collect();
    let alone =
        (programs.len()..all.len()).filter(|&at| steps.iter().all(|step| step.1 != Some(at)));
    steps.extend(alone.map(|at| (at, Some(at))).collect::<Vec<_>>());
    let draws = steps.iter().filter(|step| all[step.0].stage != Stage::Compute).count();
    let writer = Writer {
        tables: &tables,
        shader: name,
        has_several_draws: draws > 1,
        names_entry: only.is_some(),
        kept: &kept,
    };
    let is_asked = |at: usize| only.is_none_or(|only| all[at].artifact.entry == only);
    steps.retain(|step| is_asked(step.0));
    steps.into_iter().for_each(|(entry, vertex)| writer.add_passes(&mut draft, entry, vertex));
    tables.add_inputs(&mut draft);
    let shape = tables.sizes.shape;
    let sources = readings.iter().flat_map(|reading| reading.sources.iter().flatten());
    let measured = sources.filter_map(|source| match source {
        Source::Length(item) => Some(*item),
        _ => None,
    });
    let measured = measured.collect();
    let picking = |reading: &Reading<'_>| {
        reading.sources_of(reading.flow.fixed_indexes.iter().map(|&(index, _)| index))
    };
    let picks = readings.iter().flat_map(picking).collect();
    let mut bounds =
        readings.iter().flat_map(|reading| reading.sources_of(reading.looping.clone()));
    let steers_by_data = bounds.any(|source| matches!(source, Source::Data(..)));
    let axes =
        tables.sizes.launches.iter().map(|launch| [0, 1, 2].map(|axis| launch[axis].by_group));
    let by_group = entries.into_iter().zip(axes).collect();
    Ok(Guess {
        shader,
        name,
        entry: only,
        shape,
        draft,
        items,
        kept,
        steers_by_data,
        picks,
        measured,
        by_group,
    })
}

/// A workload with nothing but its parameters and overrides.
fn with_constants(sizes: &Sizes<'_>, overrides: &BTreeMap<String, f64>) -> Draft {
    let mut draft = Draft::default();
    for (name, value) in &sizes.params {
        draft.file.params.insert(name.clone(), value.amount());
    }
    for (name, &value) in overrides {
        draft.file.overrides.insert(name.clone(), Amount::Number(value));
        draft.comment(&Heading::Overrides, name, "it has no default");
    }
    draft
}
