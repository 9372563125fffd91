//! A dispatch or a draw, with its bindings.

use serde_json::{Map, Value, json};
use shader_bench_shader::{Access, Dimension, Module, Program, Slot, Stage, Variable};
use shader_bench_workload::{Number, View};

use super::items::{Items, Role};
use crate::recording::{self, Pass, Pipeline, Range, Step};
use crate::state;

fn count(step: &Step, at: usize, default: i64) -> i64 {
    step.counts.get(at).copied().flatten().unwrap_or(default)
}

/// Whether its counts leave it nothing to do.
pub(super) fn is_empty(step: &Step, is_draw: bool) -> bool {
    (0..if is_draw { 2 } else { 3 }).any(|at| count(step, at, 1) == 0)
}

fn buffer(
    items: &mut Items<'_>,
    pass: &Pass,
    range: Range,
    variable: &Variable,
) -> Result<Value, String> {
    let (Slot::Uniform(ty) | Slot::Storage { ty, .. }) = &variable.slot else {
        return Err("a buffer is bound to what is none".to_owned());
    };
    let index = items.buffer(pass, range, Role::Variable(variable))?;
    let (item, offset) = (&mut items.all[index], u64::from(range.offset));
    let bytes = offset..offset + u64::from(range.size & !3);
    if bytes.end > item.bytes {
        return Err(format!("`{}` is bound past its end", item.name));
    }
    item.access(bytes.clone(), variable.access);
    if !item.declared.iter().any(|it| it.0 == bytes && it.1 == *ty) {
        item.declared.push((bytes, ty.clone()));
    }
    let part = json!({ "name": item.name, "offset": offset, "bytes": range.size & !3 });
    if variable.access != Access::Read {
        items.note_written(index, range.buffer);
    }
    Ok(part)
}

fn texture(
    items: &mut Items<'_>,
    pass: &Pass,
    view: &recording::View,
    variable: &Variable,
) -> Result<Value, String> {
    let (_, dimension) = variable.slot.texture().ok_or("a texture is bound to what is none")?;
    let index = items.texture(pass, view, Role::Variable(variable))?;
    let item = &mut items.all[index];
    let (all_levels, all_layers) =
        item.texture.as_ref().map_or((1, 1), |it| (it.levels, it.size[2]));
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
    let mut part = Map::from_iter([("name".to_owned(), json!(item.name))]);
    if levels != all_levels {
        part.extend([("level".to_owned(), level.into()), ("levels".to_owned(), levels.into())]);
    }
    if layers != all_layers {
        part.extend([("layer".to_owned(), layer.into()), ("layers".to_owned(), layers.into())]);
    }
    let part = if part.len() == 1 { json!(item.name) } else { part.into() };
    if access != Access::Read {
        items.note_written(index, view.texture);
    }
    Ok(part)
}

/// By name where that is unambiguous, so that a candidate may move its bindings.
fn bindings(
    items: &mut Items<'_>,
    pass: &Pass,
    step: &Step,
    stages: &[(String, Program)],
) -> Result<Value, String> {
    let all = || stages.iter().flat_map(|(_, program)| &program.variables);
    // What one variable reads may be what another writes.
    let mut used: Vec<_> = all().filter(|it| it.used).collect();
    used.sort_by_key(|it| it.access == Access::Write);
    let mut bind = Map::new();
    for variable @ Variable { group, binding, name, slot, .. } in used {
        let place = format!("{group}:{binding}");
        let bound = step.bindings.iter().find(|it| (it.group, it.binding) == (*group, *binding));
        let part = match bound.map(|it| (it.range, &it.view, &it.sampler)) {
            Some((Some(range), ..)) => buffer(items, pass, range, variable)?,
            Some((_, Some(view), _)) => texture(items, pass, view, variable)?,
            Some((.., Some(sampler))) => items.sampler(sampler, variable).into(),
            _ => return Err(format!("nothing is bound at {place}")),
        };
        let is_clear = all().all(|it| {
            it.name != *name || (it.group, it.binding, &it.slot) == (*group, *binding, slot)
        });
        bind.insert(name.clone().filter(|_| is_clear).unwrap_or(place), part);
    }
    Ok(bind.into())
}

/// In threads, so that a candidate may change its workgroup size, unless the shader counts groups.
fn dispatch(step: &Step, program: &Program) -> (Value, u64) {
    let size = program.artifact.code.workgroup_size.unwrap_or([1; 3]);
    let groups = [0, 1, 2].map(|at| u64::from(count(step, at, 1) as u32));
    let threads = [0, 1, 2].map(|at| groups[at] * u64::from(size[at]));
    let counts_groups = matches!(&program.module, Module::Wgsl { source, .. }
        if source.contains("workgroup_id") || source.contains("num_workgroups"));
    let (key, counts) = if counts_groups { ("groups", groups) } else { ("threads", threads) };
    let sides = threads.iter().rposition(|&it| it > 1).map_or(1, |last| last + 1);
    (json!({ key: counts[..sides] }), threads.into_iter().fold(1, u64::saturating_mul))
}

fn geometry(
    items: &mut Items<'_>,
    pass: &Pass,
    step: &Step,
    pipeline: &Pipeline,
) -> Result<Value, String> {
    let layouts = pipeline.vertex.iter().flat_map(|it| it.buffers.as_array()).flatten();
    let mut buffers = Vec::new();
    for (layout, range) in layouts.zip(&step.vertices) {
        if let Some(range) = range.filter(|_| !layout["attributes"][0].is_null()) {
            buffers.push(state::vertex_buffer(&items.raw(pass, range, "vertices")?, range, layout));
        }
    }
    let (mut keys, mut first) = (json!({ "vertex_buffers": buffers }), count(step, 2, 0));
    if let Some(recording::Indices { range, format }) = &step.indices {
        let number = if format == "uint16" { Number::U16 } else { Number::U32 };
        let start = if step.indirect.is_some() { range.offset } else { 0 };
        first = first.saturating_add(i64::from(range.offset - start) / number.bytes() as i64);
        keys["indices"] = items.indices(pass, *range, number, start.into())?.into();
    }
    if step.indirect.is_none() {
        let base = if step.indices.is_some() { count(step, 3, 0) } else { 0 };
        let first_instance = count(step, 3 + usize::from(step.indices.is_some()), 0);
        (keys["vertices"], keys["instances"]) =
            (count(step, 0, 1).into(), count(step, 1, 1).into());
        for (key, value) in
            [("first", first), ("base_vertex", base), ("first_instance", first_instance)]
        {
            keys[key] = json!((value != 0).then_some(value));
        }
    }
    Ok(keys)
}

/// An entry of `passes`, and the threads of a direct dispatch. A draw has its targets' `extent`.
pub(super) fn of(
    items: &mut Items<'_>,
    pass: &Pass,
    step: &Step,
    extent: Option<[u32; 2]>,
) -> Result<(Value, u64), String> {
    let pipeline = &items.recording.pipelines[step.pipeline];
    let stages = items.shaders.pipelines[step.pipeline].as_ref().map_err(String::clone)?;
    let (mut parts, mut threads) = (Vec::new(), 0);
    for (name, program) in stages {
        let entry = &program.artifact.entry;
        parts.push(match program.stage {
            Stage::Compute => json!({ "shader": name, "entry": entry }),
            Stage::Vertex => json!({ "vertex": name, "vertex_entry": entry }),
            Stage::Fragment => json!({ "fragment": name, "entry": entry }),
        });
        if program.stage == Stage::Compute && step.indirect.is_none() {
            let counts;
            (counts, threads) = dispatch(step, program);
            parts.push(counts);
        }
    }
    if let Some(range) = step.indirect {
        let offset = (range.offset > 0).then_some(range.offset);
        parts.push(
            json!({ "indirect": items.raw(pass, range, "counts")?, "indirect_offset": offset }),
        );
    }
    if let Some(extent) = extent {
        parts
            .extend([geometry(items, pass, step, pipeline)?, state::draw(pipeline, step, extent)?]);
    }
    let mut overrides = Map::new();
    for (name, &value) in pipeline.stages().flat_map(|(_, stage)| &stage.constants) {
        if overrides.insert(name.clone(), value.into()).is_some_and(|other| other != value) {
            return Err(format!("its two stages give the override {name:?} two values"));
        }
    }
    parts.push(json!({ "overrides": overrides, "bind": bindings(items, pass, step, stages)? }));
    let keys = parts.iter_mut().filter_map(Value::as_object_mut).flat_map(std::mem::take);
    Ok((Value::Object(keys.collect()), threads))
}
