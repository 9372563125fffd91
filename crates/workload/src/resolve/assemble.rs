//! Gives a draft's resources their shapes and contents.

use std::collections::HashMap;

use super::outline::Class;
use super::unroll::Draft;
use super::{layouts, textures};
use crate::fill::{self, Fill};
use crate::layout::Layout;
use crate::{Case, Groups, Plan, Resource, Shape, Step};
use shader_bench_builds::document::{At, InputError};

pub(super) fn assemble(
    case: &Case,
    draft: &Draft<'_>,
    other: Option<&Draft<'_>>,
) -> Result<Plan, InputError> {
    let mut shapes = HashMap::new();
    let mut resources = Vec::new();
    for (name, (item_name, scope)) in &draft.resources {
        let item = &draft.outline.items[item_name];
        if !shapes.contains_key(item_name) {
            let shape = match item.class {
                Class::Buffer => {
                    let layout = layouts::buffer(item_name, draft, other, &case.scope)?;
                    (Shape::Buffer { bytes: layout.bytes }, layout)
                }
                Class::Texture => textures::texture(case, item_name, draft, other)?,
                Class::Sampler(spec) => {
                    (Shape::Sampler { filter: spec.filter, wrap: spec.wrap }, Layout::default())
                }
            };
            shapes.insert(item_name, shape);
        }
        let (shape, layout) = shapes[item_name].clone();
        let fills = match item.contents() {
            Some((key, value)) => fill::for_layout(value, &layout, scope).map_err(|cause| {
                item.at.key(key).error(format!("{} `{item_name}`: {cause}", item.class.noun()))
            })?,
            None if item.role.is_filled() => vec![Fill::Cycle(vec![0]); layout.fields.len()],
            None => Vec::new(),
        };
        resources.push(Resource { name: name.clone(), shape, role: item.role, layout, fills });
    }
    let steps = draft.steps.iter().map(|(step, at)| bounded(step.clone(), &resources, at));
    let steps = steps.collect::<Result<_, _>>()?;

    let mut notes: Vec<_> = draft.notes.iter().take(3).cloned().collect();
    let ignores = |draft: &Draft<'_>, name: &String| {
        !draft.programs.iter().any(|it| it.overridable.contains(name))
    };
    for name in case.workload.file.overrides.keys().chain(case.point.keys()) {
        if ignores(draft, name) && other.is_some_and(|other| !ignores(other, name)) {
            notes.push(format!(
                "it has no override `{name}`, so only the other build is changed by it"
            ));
        }
    }
    Ok(Plan { resources, programs: draft.programs.clone(), steps, notes })
}

/// Holds a step's byte ranges against its buffers, now that their sizes are known.
fn bounded(mut step: Step, resources: &[Resource], at: &At<'_>) -> Result<Step, InputError> {
    let size = |resource: usize| resources[resource].shape.bytes();
    match step {
        Step::Copy { from, to, ref mut bytes } => {
            if *bytes == 0 && size(from) == size(to) {
                *bytes = size(from);
            }
            if from == to || *bytes == 0 || *bytes % 4 != 0 || *bytes > size(from).min(size(to)) {
                return Err(at.key("copy").error(format!(
                    "cannot copy from `{}` ({} bytes) to `{}` ({} bytes)\n  \
                     they must be two buffers of one size, or `bytes` a multiple of 4 that fits both",
                    resources[from].name, size(from), resources[to].name, size(to)
                )));
            }
        }
        Step::Dispatch { groups: Groups::Indirect { resource, offset }, .. }
            if offset % 4 != 0 || offset + 12 > size(resource) =>
        {
            return Err(at.key("indirect").error(format!(
                "`{}` has {} bytes, so it holds no three aligned counts at offset {offset}",
                resources[resource].name,
                size(resource)
            )));
        }
        _ => {}
    }
    Ok(step)
}
