//! Gives the resources of each build's steps their shapes and contents.

use std::collections::{BTreeMap, HashMap};

use shader_bench_builds::document::{At, InputError};
use shader_bench_shader::Slot;

use super::members::Named;
use super::merged::{Class, Item};
use super::unrolled::{Resolved, UnrolledPlan};
use super::{hosted, layouts, parts, samplers, targets, textures, transfers, vertices};
use crate::case::CaseSpec;
use crate::fill::{self, Fill};
use crate::layout::Layout;
use crate::plan::{Groups, Plan, Resource, Role, Shape, Step};
use crate::scope::Scope;
use crate::texture::{Texture, TextureKind};
use crate::texture_format::Format;

/// A loop that varies an override could otherwise give a note for each of its turns.
const MAX_NOTES: usize = 6;

/// By buffer.
type Layouts<'a> = HashMap<&'a str, Result<Named, InputError>>;

/// A plan for each of `all`.
pub(super) fn assemble(
    case: &CaseSpec,
    all: &[&UnrolledPlan<'_>],
) -> Vec<Result<Plan, InputError>> {
    let mut found = vec![Layouts::new(); all.len()];
    // A buffer from a build's own plan is no concern of the others, whatever its name.
    let is_shared = |plan: &UnrolledPlan<'_>, name: &str| {
        plan.spec.items.get(name).is_some_and(|item| item.is_shared)
    };
    for (index, plan) in all.iter().enumerate() {
        for (name, _) in plan.resources.values() {
            if is_buffer(plan, name) && !found[index].contains_key(&**name) {
                let shares = |&other: &usize| {
                    other == index || (is_shared(plan, name) && is_shared(all[other], name))
                };
                let sharers: Vec<_> = (0..all.len()).filter(shares).collect();
                let plans: Vec<_> = sharers.iter().map(|&sharer| all[sharer]).collect();
                for (sharer, layout) in
                    sharers.into_iter().zip(layouts::buffer(case, name, &plans, all))
                {
                    found[sharer].insert(name, layout);
                }
            }
        }
    }
    all.iter().zip(&found).map(|(plan, layouts)| one(case, plan, plan, layouts, all)).collect()
}

/// The plan of a candidate whose buffers and textures are the baseline's.
pub(super) fn hosted(
    case: &CaseSpec,
    candidate: &UnrolledPlan<'_>,
    baseline: Resolved<'_, '_>,
    all: &[&UnrolledPlan<'_>],
) -> Result<Plan, InputError> {
    let mut found = Layouts::new();
    for (name, _) in candidate.resources.values() {
        if !is_buffer(candidate, name) || found.contains_key(&**name) {
            continue;
        }
        let layout = match baseline.plan.first_of(name) {
            Some(resource) => resource.layout.clone(),
            // The baseline declares this buffer, and does not use it.
            None => layouts::buffer(case, name, &[baseline.unrolled], all).remove(0)?.layout,
        };
        found.insert(name, Ok(Named { layout, renamings: Vec::new() }));
    }
    for (step, at) in &candidate.steps {
        for program in step.programs().into_iter().map(|index| &candidate.programs[index]) {
            for variable in program.variables.iter().filter(|variable| variable.used) {
                let (Slot::Uniform(ty) | Slot::Storage { ty, .. }) = &variable.slot else {
                    continue;
                };
                let place = (variable.group, variable.binding);
                let bound = step.bindings().iter().find(|at| (at.group, at.binding) == place);
                let Some(name) = bound.map(|bound| candidate.item_of(bound.resource)) else {
                    continue;
                };
                let Some(Ok(Named { layout, .. })) = found.get_mut(name) else { continue };
                let excess = hosted::excess(layout.bytes, ty.size(), program).ok_or_else(|| {
                    at.error(format!("`{name}` needs {} bytes, not {}", ty.size(), layout.bytes))
                })?;
                layout.bytes += excess;
                layout.excess += excess;
            }
        }
    }
    one(case, candidate, baseline.unrolled, &found, all)
}

fn is_buffer(plan: &UnrolledPlan<'_>, name: &str) -> bool {
    plan.spec.items.get(name).is_some_and(|item| matches!(item.class, Class::Buffer))
}

/// `host` is the build whose declarations decide the formats of textures.
fn one(
    case: &CaseSpec,
    plan: &UnrolledPlan<'_>,
    host: &UnrolledPlan<'_>,
    layouts: &Layouts<'_>,
    all: &[&UnrolledPlan<'_>],
) -> Result<Plan, InputError> {
    let mut notes: Vec<_> = plan.notes.iter().take(MAX_NOTES).cloned().collect();
    let mut shapes = HashMap::new();
    let mut resources = Vec::new();
    for (name, (item_name, scope)) in &plan.resources {
        if let Some(sampler) = samplers::default(item_name) {
            resources.push(unfilled(
                name,
                Shape::Sampler(sampler),
                Role::Scratch,
                Layout::default(),
            ));
            continue;
        }
        if let Some(implied) = plan.implied.get(item_name) {
            let texture = Texture {
                format: Format::named(&implied.format).expect("an output suggests a known format"),
                kind: TextureKind::Flat,
                ..textures::texture(case, &implied.like, host, all)?
            };
            let layout = texture.layout();
            resources.push(unfilled(name, Shape::Texture(texture), Role::Output, layout));
            continue;
        }
        let item = &plan.spec.items[item_name];
        if !shapes.contains_key(item_name) {
            let shape = match item.class {
                Class::Buffer => {
                    let named = layouts[&**item_name].clone()?;
                    notes.extend(named.note(&format!("`{item_name}`")));
                    (Shape::Buffer { bytes: named.layout.bytes }, named.layout)
                }
                Class::Texture => {
                    let texture = textures::texture(case, item_name, host, all)?;
                    textures::fits(&texture, item_name, plan)?;
                    let layout = texture.layout();
                    (Shape::Texture(texture), layout)
                }
                Class::Sampler(spec) => (Shape::Sampler(spec.sampler()), Layout::default()),
            };
            shapes.insert(item_name, shape);
        }
        let (shape, layout) = shapes[item_name].clone();
        // What is drawn and never read can be there for no reason but to be a result.
        let is_result = |plan: &&UnrolledPlan<'_>| {
            plan.spec
                .items
                .get(item_name)
                .is_some_and(|item| item.is_shared && item.role == Role::Scratch)
                && targets::is_left_unread(plan, item_name)
        };
        let role = if shape.texture().is_some() && all.iter().all(is_result) {
            Role::Output
        } else {
            item.role
        };
        resources.push(filled(case, unfilled(name, shape, role, layout), item, scope)?);
    }

    for name in case.workload.file.overrides.keys().chain(case.point.keys()) {
        if !plan.overridden.contains(name)
            && all.iter().any(|other| other.overridden.contains(name))
        {
            notes.push(format!(
                "it has no override `{name}`, so only another build is changed by it"
            ));
        }
    }
    let runtime_checks = plan.spec.runtime_checks;
    let plan_sha256 = plan.spec.plan_sha256.clone();
    let programs = plan.programs.clone();
    let steps = Vec::new();
    let resources = resources.into_iter().collect();
    let mut made = Plan { resources, programs, steps, notes, runtime_checks, plan_sha256 };
    let continues = |step: &Step| step.draw().is_some_and(|draw| draw.continues);
    for pass in plan.steps.chunk_by(|_, (next, _)| continues(next)) {
        let steps = pass.iter().map(|(step, at)| bounded(step.clone(), &made, plan, at));
        let steps = steps.collect::<Result<Vec<_>, _>>()?;
        parts::go_together(&made, &steps, &pass[0].1)?;
        made.steps.extend(steps);
    }
    samplers::place_split(&mut made);
    Ok(made)
}

fn unfilled(name: &str, shape: Shape, role: Role, layout: Layout) -> Resource {
    Resource {
        name: name.to_owned(),
        shape,
        role,
        layout,
        fills: Vec::new(),
        further_fills: BTreeMap::new(),
    }
}

fn filled(
    case: &CaseSpec,
    mut resource: Resource,
    item: &Item<'_>,
    scope: &Scope,
) -> Result<Resource, InputError> {
    let name = resource.item().to_owned();
    let layout = &resource.layout;
    resource.fills = match item.contents() {
        Some((key, value)) => fill::for_layout(value, layout, scope).map_err(|cause| {
            item.at.key(key).error(format!("{} `{name}`: {cause}", item.class.noun()))
        })?,
        None if item.role.is_filled() => vec![Fill::Cycle(vec![0]); layout.fields.len()],
        None => Vec::new(),
    };
    for (set, changes) in case.workload.file.inputs.iter().filter(|_| !resource.fills.is_empty()) {
        let Some(change) = changes.get(&name) else { continue };
        let at = case.workload.source.document.root().key("inputs").key(set).key(&name);
        let changed = fill::changed(&resource.fills, change, layout, scope);
        resource.further_fills.insert(set.clone(), changed.map_err(|cause| at.error(cause))?);
    }
    Ok(resource)
}

/// Holds a step against its resources, now that their sizes are known.
fn bounded(
    mut step: Step,
    plan: &Plan,
    unrolled: &UnrolledPlan<'_>,
    at: &At<'_>,
) -> Result<Step, InputError> {
    let resources = &plan.resources;
    let bindings = parts::settle(plan, &step, at)?;
    step.bindings_mut().copy_from_slice(&bindings);
    match step {
        Step::Copy(ref mut transfer) => transfers::settle(transfer, plan, at)?,
        Step::Dispatch { groups: Groups::Indirect { resource, offset }, .. } => {
            vertices::counts_fit(&resources[resource], offset, 3, at)?;
        }
        Step::Dispatch { .. } => {}
        Step::Draw(ref mut draw) => {
            targets::settle(draw, plan, at)?;
            if !draw.is_empty() {
                vertices::settle(draw, plan, unrolled.spec, at)?;
            }
        }
    }
    Ok(step)
}
