//! A dispatch or a draw, with its bindings.

use indexmap::IndexMap;
use shader_bench_shader::{Access, Dimension, Program, Slot, Stage, Variable};
use shader_bench_workload::format::{Amount, BindSpec, PartSpec, PassSpec};
use shader_bench_workload::{Number, View};

use super::items::{Items, Role};
use crate::event::{self, Range, Step};
use crate::recording::Pipeline;
use crate::shaders::{NamedProgram, Unit};
use crate::state;

fn count(step: &Step, at: usize, default: i64) -> i64 {
    step.counts.get(at).copied().flatten().unwrap_or(default)
}

/// Whether its counts leave it nothing to do.
pub(super) fn is_empty(step: &Step, is_draw: bool) -> bool {
    (0..if is_draw { 2 } else { 3 }).any(|at| count(step, at, 1) == 0)
}

fn buffer(items: &mut Items<'_>, range: Range, variable: &Variable) -> Result<BindSpec, String> {
    let (Slot::Uniform(ty) | Slot::Storage { ty, .. }) = &variable.slot else {
        return Err("a buffer is bound to what is none".to_owned());
    };
    let index = items.buffer(range.buffer, Role::Variable(variable))?;
    let (item, offset) = (&mut items.all[index], u64::from(range.offset));
    let bytes = offset..offset + u64::from(range.size & !3);
    if bytes.end > item.bytes {
        return Err(format!("`{}` is bound past its end", item.name));
    }
    item.access(bytes.clone(), variable.access);
    if !item.declared.iter().any(|(size, declared)| *size == bytes && declared == ty) {
        item.declared.push((bytes, ty.clone()));
    }
    let part = BindSpec::Part(Box::new(PartSpec {
        name: item.name.clone(),
        offset: Some(range.offset.into()),
        bytes: Some((range.size & !3).into()),
        ..PartSpec::default()
    }));
    if variable.access != Access::Read {
        items.note_written(index, range.buffer);
    }
    Ok(part)
}

fn texture(
    items: &mut Items<'_>,
    view: &event::View,
    variable: &Variable,
) -> Result<BindSpec, String> {
    let (_, dimension) = variable.slot.texture().ok_or("a texture is bound to what is none")?;
    let index = items.texture(view, Role::Variable(variable))?;
    let item = &mut items.all[index];
    let (all_levels, all_layers) =
        item.texture.as_ref().map_or((1, 1), |texture| (texture.levels, texture.size[2]));
    let (level, layer) = (view.level.unwrap_or(0).into(), view.layer.unwrap_or(0).into());
    let usual_layers = match dimension {
        Dimension::D1 | Dimension::D2 => 1,
        Dimension::Cube => 6,
        _ => all_layers.saturating_sub(layer),
    };
    let levels = view.levels.map_or(all_levels.saturating_sub(level), u32::from);
    let layers = view.layers.filter(|_| dimension != Dimension::D3).map_or(usual_layers, u32::from);
    let access =
        if let Slot::StorageTexture { access, .. } = variable.slot { access } else { Access::Read };
    for range in item
        .ranges_of(View { level, levels, layer, layers })
        .ok_or("a view is no part of its texture")?
    {
        item.access(range, access);
    }
    let mut part = PartSpec { name: item.name.clone(), ..PartSpec::default() };
    if levels != all_levels {
        part.level = Some(level.into());
        part.levels = Some(levels.into());
    }
    if layers != all_layers {
        part.layer = Some(layer.into());
        part.layers = Some(layers.into());
    }
    let is_whole = levels == all_levels && layers == all_layers;
    let part = if is_whole { BindSpec::Whole(part.name) } else { BindSpec::Part(Box::new(part)) };
    if access != Access::Read {
        items.note_written(index, view.texture);
    }
    Ok(part)
}

/// By name where that is unambiguous, so that a candidate may move its bindings.
fn bindings(
    items: &mut Items<'_>,
    step: &Step,
    stages: &[NamedProgram],
) -> Result<IndexMap<String, BindSpec>, String> {
    let all = || stages.iter().flat_map(|(_, program)| &program.variables);
    // What one variable reads may be what another writes.
    let mut used: Vec<_> = all().filter(|variable| variable.used).collect();
    used.sort_by_key(|variable| variable.access == Access::Write);
    let mut bind = IndexMap::new();
    for variable @ Variable { group, binding, name, slot, .. } in used {
        let place = format!("{group}:{binding}");
        let bound =
            step.bindings.iter().find(|bound| (bound.group, bound.binding) == (*group, *binding));
        let part = match bound.map(|bound| (bound.range, &bound.view, &bound.sampler)) {
            Some((Some(range), ..)) => buffer(items, range, variable)?,
            Some((_, Some(view), _)) => texture(items, view, variable)?,
            Some((.., Some(sampler))) => BindSpec::Whole(items.sampler(sampler, variable)?),
            _ => return Err(format!("nothing is bound at {place}")),
        };
        let is_clear = all().all(|other| {
            other.name != *name
                || (other.group, other.binding, &other.slot) == (*group, *binding, slot)
        });
        bind.insert(name.clone().filter(|_| is_clear).unwrap_or(place), part);
    }
    Ok(bind)
}

/// Gives the threads in all.
fn set_dispatch(spec: &mut PassSpec, step: &Step, program: &Program, unit: Unit) -> u64 {
    let size = program.artifact.code.workgroup_size.unwrap_or([1; 3]);
    let groups = [0, 1, 2].map(|axis| u64::from(count(step, axis, 1) as u32));
    let threads = [0, 1, 2].map(|axis| groups[axis] * u64::from(size[axis]));
    let sides = threads.iter().rposition(|&side| side > 1).map_or(1, |last| last + 1);
    let amounts = |counts: [u64; 3]| {
        Some(counts[..sides].iter().map(|&count| Amount::Number(count as f64)).collect())
    };
    match unit {
        Unit::Groups => spec.groups = amounts(groups),
        Unit::Threads => spec.threads = amounts(threads),
    }
    threads.into_iter().fold(1, u64::saturating_mul)
}

fn set_geometry(
    spec: &mut PassSpec,
    items: &mut Items<'_>,
    step: &Step,
    pipeline: &Pipeline,
) -> Result<(), String> {
    let mut buffers = Vec::new();
    for (layout, range) in state::vertex_layouts(pipeline)?.into_iter().zip(&step.vertices) {
        if let Some((layout, range)) = layout.zip(*range) {
            let name = items.raw(range, "vertices")?;
            buffers.push(state::vertex_buffer(name, range.offset, layout));
        }
    }
    spec.vertex_buffers = Some(buffers);
    let mut first = count(step, 2, 0);
    if let Some(event::Indices { range, format }) = &step.indices {
        let number = if format == "uint16" { Number::U16 } else { Number::U32 };
        let start = if step.indirect.is_some() { range.offset } else { 0 };
        first = first.saturating_add(i64::from(range.offset - start) / number.bytes() as i64);
        spec.indices = Some(items.indices(*range, number, start.into())?);
    }
    if step.indirect.is_none() {
        let amount = |count: i64| Some(Amount::Number(count as f64));
        let unless_zero = |count: i64| amount(count).filter(|_| count != 0);
        spec.vertices = amount(count(step, 0, 1));
        spec.instances = amount(count(step, 1, 1));
        spec.first = unless_zero(first);
        spec.base_vertex = step.indices.as_ref().and_then(|_| unless_zero(count(step, 3, 0)));
        spec.first_instance = unless_zero(count(step, 3 + usize::from(step.indices.is_some()), 0));
    }
    Ok(())
}

/// WebGPU gives each stage its own constants, and a pass's `overrides` reach both. So the vertex
/// shader also gets its own default for each that only the fragment shader was given.
fn set_overrides(spec: &mut PassSpec, pipeline: &Pipeline, stages: &[NamedProgram]) {
    let amounts = |stage: &crate::recording::Stage| {
        stage.constants.iter().map(|(key, &value)| (key.clone(), Amount::Number(value))).collect()
    };
    spec.overrides =
        pipeline.compute.as_ref().or(pipeline.fragment.as_ref()).map(amounts).unwrap_or_default();
    spec.vertex_overrides = pipeline.vertex.as_ref().map(amounts).unwrap_or_default();
    for (_, vertex) in stages.iter().filter(|(_, program)| program.stage == Stage::Vertex) {
        for key in spec.overrides.keys() {
            let own = vertex.overrides.iter().find(|own| own.keys().any(|name| name == *key));
            let value = own.and_then(|own| vertex.constant(own.names.first()?));
            if let Some(value) = value {
                spec.vertex_overrides.entry(key.clone()).or_insert(Amount::Number(value));
            }
        }
    }
}

/// An entry of `passes`, and the threads of a direct dispatch. A draw has its targets' `extent`.
pub(super) fn of(
    items: &mut Items<'_>,
    step: &Step,
    extent: Option<[u32; 2]>,
) -> Result<(PassSpec, u64), String> {
    let pipeline = &items.recording.pipelines[step.pipeline];
    let stages = items.shaders.pipelines[step.pipeline].as_ref().map_err(String::clone)?;
    let state = extent.map(|extent| state::draw(pipeline, step, extent)).transpose()?;
    let mut spec = state.unwrap_or_default();
    items.pipelines.insert(step.pipeline);
    let mut threads = 0;
    for (name, program) in stages {
        let (shader, entry) = match program.stage {
            Stage::Compute => (&mut spec.shader, &mut spec.entry),
            Stage::Vertex => (&mut spec.vertex, &mut spec.vertex_entry),
            Stage::Fragment => (&mut spec.fragment, &mut spec.entry),
        };
        *shader = Some(name.clone());
        *entry = Some(program.artifact.entry.clone());
        if program.stage == Stage::Compute && step.indirect.is_none() {
            threads = set_dispatch(&mut spec, step, program, items.shaders.units[step.pipeline]);
        }
    }
    if let Some(range) = step.indirect {
        spec.indirect = Some(items.raw(range, "counts")?);
        spec.indirect_offset = (range.offset > 0).then(|| range.offset.into());
    }
    if extent.is_some() {
        set_geometry(&mut spec, items, step, pipeline)?;
    }
    set_overrides(&mut spec, pipeline, stages);
    spec.bind = bindings(items, step, stages)?;
    Ok((spec, threads))
}
