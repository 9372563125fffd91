//! What a candidate declares to its pipeline otherwise than the baseline. No check of values can
//! show these differences, since each build's pipeline is made to fit it.

use shader_bench_shader::{
    Dimension, Interpolation, Location, Override, PipelineMode, Program, Slot, Texel,
};

use super::hosted::share_a_language;
use super::unrolled::{Fitting, Resolved};
use crate::draw::Draw;

/// One phrase for each difference.
pub(super) fn changes(own: Resolved<'_, '_>, baseline: Resolved<'_, '_>) -> Vec<String> {
    let mut found = Vec::new();
    for (fitting, model) in own.unrolled.fittings.values().zip(baseline.unrolled.fittings.values())
    {
        found.extend(binding_types(fitting, model));
        found.extend(modes(&fitting.program, &model.program));
        if share_a_language(&fitting.program, &model.program) {
            found.extend(names_for_the_host(&fitting.program, &model.program, baseline));
        }
    }
    for (step, model) in own.plan.steps.iter().zip(&baseline.plan.steps) {
        let Some((draw, model)) = step.draw().zip(model.draw()) else { continue };
        let vertex = draw.vertex.zip(model.vertex);
        if let Some((fragment, other)) = draw.fragment.zip(model.fragment) {
            let programs = [&*own.plan.programs[fragment], &baseline.plan.programs[other]];
            found.extend(varyings_read(draw, programs));
        } else if let Some((vertex, other)) = vertex {
            found.extend(varyings_written(
                &own.plan.programs[vertex],
                &baseline.plan.programs[other],
            ));
        }
    }
    let mut added: Vec<_> = own.unrolled.implied.iter().collect();
    added.retain(|(name, _)| baseline.plan.find(name).is_none());
    added.sort_by_key(|(name, _)| *name);
    found.extend(added.into_iter().map(|(_, implied)| match implied.location {
        Some(location) => {
            format!("it writes a colour at location {location}, and the baseline none")
        }
        None => "it writes a depth, and the baseline none".to_owned(),
    }));
    found
}

/// What a host program must create and bind for a slot, as far as it can differ for one resource.
#[derive(PartialEq)]
enum BindingType {
    UniformBuffer,
    StorageBuffer,
    Texture(Dimension),
    StorageTexture(Dimension),
    Sampler,
}

impl BindingType {
    fn of(slot: &Slot) -> Self {
        match *slot {
            Slot::Uniform(_) => Self::UniformBuffer,
            Slot::Storage { .. } => Self::StorageBuffer,
            Slot::Texture { dimension, .. } => Self::Texture(dimension),
            Slot::StorageTexture { dimension, .. } => Self::StorageTexture(dimension),
            Slot::Sampler { .. } => Self::Sampler,
        }
    }

    fn noun(&self) -> String {
        let adjective = |dimension| match dimension {
            Dimension::D1 => "1D",
            Dimension::D2 => "2D",
            Dimension::D2Array => "2D array",
            Dimension::Cube => "cube",
            Dimension::CubeArray => "cube array",
            Dimension::D3 => "3D",
        };
        match *self {
            Self::UniformBuffer => "a uniform buffer".to_owned(),
            Self::StorageBuffer => "a storage buffer".to_owned(),
            Self::Texture(dimension) => format!("a {} texture", adjective(dimension)),
            Self::StorageTexture(dimension) => {
                format!("a {} storage texture", adjective(dimension))
            }
            Self::Sampler => "a sampler".to_owned(),
        }
    }
}

fn binding_types(own: &Fitting, baseline: &Fitting) -> Vec<String> {
    let used = own.supplied().filter(|(variable, _)| variable.used);
    let changes = used.filter_map(|(variable, key)| {
        let twins = baseline.supplied().filter(|(_, other)| *other == key);
        let theirs: Vec<_> = twins.map(|(twin, _)| BindingType::of(&twin.slot)).collect();
        let ours = BindingType::of(&variable.slot);
        let other = theirs.first().filter(|_| !theirs.contains(&ours))?;
        Some(format!("`{key}` is {}, not {}", ours.noun(), other.noun()))
    });
    changes.collect()
}

/// It is always safe to gain invariance, and to take back a promise about the depth.
fn modes(own: &Program, baseline: &Program) -> Vec<String> {
    use PipelineMode::{EarlyTests, InvariantPosition};
    let gained = own.modes.iter().filter(|mode| !baseline.modes.contains(mode));
    let gained = gained.filter(|mode| **mode != InvariantPosition);
    let lost = baseline.modes.iter().filter(|mode| !own.modes.contains(mode));
    let lost = lost.filter(|mode| matches!(mode, InvariantPosition | EarlyTests));
    let gained = gained.map(|mode| format!("it declares {mode}, and the baseline does not"));
    gained
        .chain(lost.map(|mode| format!("it does not declare {mode}, as the baseline does")))
        .collect()
}

/// The entry point and the overrides. Vulkan names the one and numbers the others. WebGPU needs no
/// name for a lone entry point, and names an override that has no id. `host` is the baseline's plan.
fn names_for_the_host(own: &Program, baseline: &Program, host: Resolved<'_, '_>) -> Vec<String> {
    let mut found = Vec::new();
    if own.is_spirv() && own.artifact.entry != baseline.artifact.entry {
        let [ours, theirs] = [own, baseline].map(|program| &program.artifact.entry);
        found.push(format!("its entry point is `{ours}`, not `{theirs}`"));
    }
    let shown = |id: Option<u32>| id.map_or("no id".to_owned(), |id| format!("id {id}"));
    let has_added = own.overrides.iter().any(|ours| !declares(baseline, ours));
    for theirs in &baseline.overrides {
        let namesake = theirs.names.first().and_then(|name| {
            Some((name, own.overrides.iter().find(|ours| ours.names.contains(name))?))
        });
        let set_by = theirs.keys().find(|key| host.unrolled.overridden.contains(key));
        match (namesake, set_by) {
            (Some((name, ours)), _) if ours.id != theirs.id => found.push(format!(
                "the override `{name}` has {}, and in the baseline {}",
                shown(ours.id),
                shown(theirs.id)
            )),
            // An override that is only gone may have been folded into the code.
            (None, Some(key)) if has_added && !declares(own, theirs) => {
                found.push(format!("it has another override in place of `{key}`"));
            }
            _ => {}
        }
    }
    found
}

/// Whether a program has an override that a host sets in the same way: by its id, or else by its name.
fn declares(program: &Program, wanted: &Override) -> bool {
    program.overrides.iter().any(|own| own.keys().next() == wanted.keys().next())
}

pub(super) fn label(location: &Location) -> String {
    match &location.name {
        Some(name) => format!("`{name}`"),
        None => format!("location {}", location.location),
    }
}

/// An integer is flat, whether or not it is declared so.
fn interpolation(location: &Location) -> Interpolation {
    match location.texel() {
        Texel::Float => location.interpolation.normalised(),
        _ => Interpolation::FLAT,
    }
}

fn interpolation_change(own: &Location, baseline: &Location) -> Option<String> {
    let [ours, theirs] = [own, baseline].map(interpolation);
    (ours != theirs)
        .then(|| format!("{} has the interpolation `{ours}`, not `{theirs}`", label(own)))
}

/// Of a draw's fragment shader.
fn varyings_read(draw: &Draw, [own, baseline]: [&Program; 2]) -> Vec<String> {
    let change = |input: &Location| {
        // A build that has both stages may renumber the varyings between them.
        let is_namesake = |other: &&Location| {
            draw.vertex.is_some() && other.name.is_some() && other.name == input.name
        };
        let in_place = baseline.inputs.iter().find(|other| other.location == input.stands_for);
        match (baseline.inputs.iter().find(is_namesake).or(in_place), draw.vertex) {
            // With the build's own vertex shader, the picture shows whether `flat` changes a value.
            (_, Some(_)) if interpolation(input).is_flat() => None,
            (Some(twin), None) if input.components > twin.components => Some(format!(
                "{} has {} components, not {}",
                label(input),
                input.components,
                twin.components
            )),
            (Some(twin), _) => interpolation_change(input, twin),
            (None, None) => Some(format!("it reads {}, which the baseline lacks", label(input))),
            (None, Some(_)) => None,
        }
    };
    own.inputs.iter().filter(|input| input.used).filter_map(change).collect()
}

/// Of a vertex shader that is drawn alone. Compilers differ in whether they repeat a fragment
/// shader's interpolation there.
fn varyings_written(own: &Program, baseline: &Program) -> Vec<String> {
    let change = |output: &Location| {
        let twin = baseline.outputs.iter().find(|other| other.location == output.stands_for)?;
        interpolation_change(output, twin).filter(|_| share_a_language(own, baseline))
    };
    own.outputs.iter().filter(|output| output.used).filter_map(change).collect()
}
