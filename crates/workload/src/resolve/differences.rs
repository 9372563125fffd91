//! Says how a build's data is packed and bound otherwise than the baseline's.

use indexmap::IndexSet;
use shader_bench_shader::{Location, Program, Stage, Variable};

use super::declarations::label;
use super::hosted::{STRUCT_ALIGNMENT, host_binding, is_numbered_by_compiler, share_a_language};
use super::positions::noun;
use super::unrolled::{Fitting, Resolved, UnrolledPlan};
use crate::case::CaseSpec;
use crate::layout::{Field, Layout};
use crate::plan::{Plan, Resource, Shape};

const MAX_LISTED: usize = 3;

pub(super) enum Difference {
    /// The build leaves members out, and the rest at most move up. The text is a note.
    Dropped(String),
    /// The compiler has placed something elsewhere that a host program finds by its name.
    FoundByName,
    /// A host program must change. The text is a phrase.
    Changed(String),
}

/// A vector's or an array's innermost step is always its smallest, so only a matrix can be so.
fn is_row_major(field: &Field) -> bool {
    matches!(field.levels[..], [.., (_, outer), (_, inner)] if outer < inner)
}

fn strides(field: &Field) -> Vec<u64> {
    field.levels.iter().filter(|(count, _)| *count > 1).map(|&(_, stride)| stride).collect()
}

/// Members that hold the same values in other groups, such as `vec4f` for `f32`, have no strides
/// to compare.
fn has_same_extents(ours: &Field, theirs: &Field) -> bool {
    let counts = |field: &Field| Vec::from_iter(field.levels.iter().map(|&(count, _)| count));
    ours.in_rows == theirs.in_rows && counts(ours) == counts(theirs)
}

/// Whether `narrow` is `wide` with members left out, and the rest at most moved up into their room.
fn is_projection(narrow: &Layout, wide: &Layout) -> bool {
    let mut rest = wide.fields.iter();
    let mut has_room = false;
    let fits = |field: &Field| {
        let is_twin = |other: &&Field| {
            has_room |= other.name != field.name;
            other.name == field.name
        };
        rest.find(is_twin).is_some_and(|twin| {
            // The stride of an array of structs follows from the members too.
            let is_nested = field.name.contains('.') && is_row_major(field) == is_row_major(twin);
            field.number == twin.number
                && (field.offset == twin.offset || (has_room && field.offset < twin.offset))
                && (strides(field) == strides(twin)
                    || (is_nested && strides(field) < strides(twin)))
        })
    };
    narrow.fields.len() < wide.fields.len()
        && narrow.rows.stride <= wide.rows.stride
        && narrow.rows.start <= wide.rows.start
        && narrow.fields.iter().all(fits)
}

/// `name` is the member's, as a message shows it.
fn of_member(name: &str, ours: (&Layout, &Field), theirs: (&Layout, &Field)) -> Option<String> {
    let [own_values, their_values] = [ours, theirs].map(|(layout, field)| layout.values(field));
    let are_dense = ours.0.is_one_column() && theirs.0.is_one_column();
    let [ours, theirs] = [ours.1, theirs.1];
    let order = |field| if is_row_major(field) { "row-major" } else { "column-major" };
    let mut strides = strides(ours).into_iter().zip(strides(theirs));
    if ours.number != theirs.number {
        Some(format!("{name} holds {}, not {}", ours.number, theirs.number))
    } else if own_values != their_values {
        Some(format!("{name} has {own_values} values, not {their_values}"))
    } else if ours.offset != theirs.offset {
        Some(format!("{name} has offset {}, not {}", ours.offset, theirs.offset))
    } else if !has_same_extents(ours, theirs) {
        (!are_dense).then(|| format!("{name} has another shape"))
    } else if is_row_major(ours) != is_row_major(theirs) {
        Some(format!("{name} is {}, not {}", order(ours), order(theirs)))
    } else {
        let (ours, theirs) = strides.find(|(ours, theirs)| ours != theirs)?;
        Some(format!("{name} has stride {ours}, not {theirs}"))
    }
}

/// `item` is what has the layouts, as a message shows it.
fn of_layout(item: &str, ours: &Layout, theirs: &Layout) -> Vec<Difference> {
    if is_projection(ours, theirs) {
        let [own, all] = [ours, theirs].map(|layout| layout.fields.len());
        let note = format!("it declares {own} of the members of {item}, and the baseline {all}");
        return vec![Difference::Dropped(note)];
    }
    let by_name = theirs.by_name();
    let mut found = Vec::new();
    let is_in_like_rows = |field: &Field| {
        let twin = by_name.get(&*field.name);
        twin.is_some_and(|twin| field.in_rows && twin.in_rows && field.width() == twin.width())
    };
    if ours.fields.iter().any(is_in_like_rows) {
        let [own, other] = [ours.rows, theirs.rows];
        if own.start != other.start {
            let [own, other] = [own.start, other.start];
            found.push(format!("the elements of {item} begin at offset {own}, not {other}"));
        }
        if own.stride != other.stride {
            let [own, other] = [own.stride, other.stride];
            found.push(format!("the elements of {item} have stride {own}, not {other}"));
        }
    }
    for field in &ours.fields {
        let name = match &*field.name {
            "" => item.to_owned(),
            member => format!("`{member}` of {item}"),
        };
        found.extend(match by_name.get(&*field.name) {
            Some(twin) => of_member(&name, (ours, field), (theirs, twin)),
            None => Some(format!("{name} is not in the baseline")),
        });
    }
    if found.is_empty() && ours.bytes > theirs.bytes.next_multiple_of(STRUCT_ALIGNMENT) {
        found.push(format!("{item} needs {} bytes, not {}", ours.bytes, theirs.bytes));
    }
    found.into_iter().map(Difference::Changed).collect()
}

fn of_resource(ours: &Resource, theirs: &Resource) -> Vec<Difference> {
    let item = format!("`{}`", ours.item());
    match (&ours.shape, &theirs.shape) {
        (Shape::Texture(own), Shape::Texture(other)) if own.format != other.format => {
            let [own, other] = [own.format, other.format];
            vec![Difference::Changed(format!("{item} is {own}, not {other}"))]
        }
        _ => of_layout(&item, &ours.layout, &theirs.layout),
    }
}

/// Each buffer and texture that the workload gives to all builds, in `own` and in `baseline`.
fn shared_resources<'p>(
    case: &CaseSpec,
    own: &'p Plan,
    baseline: &'p Plan,
) -> Vec<(&'p Resource, &'p Resource)> {
    let file = &case.workload.file;
    let names = file.buffers.keys().chain(file.textures.keys());
    names.filter_map(|name| own.first_of(name).zip(baseline.first_of(name))).collect()
}

/// For two builds that may run different passes.
pub(super) fn of_resources(case: &CaseSpec, own: &Plan, baseline: &Plan) -> Vec<Difference> {
    let pairs = shared_resources(case, own, baseline).into_iter();
    pairs.flat_map(|(ours, theirs)| of_resource(ours, theirs)).collect()
}

/// Whether a buffer holds nothing but GLSL's loose uniforms, which OpenGL sets one by one.
fn holds_loose_uniforms(plan: &UnrolledPlan<'_>, item: &str) -> bool {
    plan.fittings.values().any(|fitting| {
        let mut supplied = fitting.supplied();
        supplied.any(|(variable, key)| key == item && fitting.unnumbered.has_layout(variable))
    })
}

fn have_like_types(ours: &Layout, theirs: &Layout) -> bool {
    let by_name = theirs.by_name();
    ours.fields.iter().all(|field| {
        let twin = by_name.get(&*field.name);
        twin.is_none_or(|twin| twin.number == field.number && has_same_extents(field, twin))
    })
}

/// `models` are the baseline's stages in the same pass, and `model` is the one of `own`'s stage.
fn of_bindings(own: &Fitting, model: &Fitting, models: &[&Fitting]) -> Vec<Difference> {
    let has_like_numbers = share_a_language(&own.program, &model.program);
    let shown = |variable: &Variable| match host_binding(variable) {
        [0, binding] => format!("binding {binding}"),
        [group, binding] => format!("group {group}, binding {binding}"),
    };
    let difference = |(variable, key): (&Variable, &str)| {
        let twins = models.iter().flat_map(|&model| {
            let twins = model.supplied().filter(|(_, other)| *other == key);
            twins.map(move |(twin, _)| (model, twin))
        });
        let twins: Vec<_> = twins.collect();
        let has_stayed = twins.iter().any(|(_, twin)| host_binding(twin) == host_binding(variable));
        Some(Difference::Changed(match twins.first() {
            Some(_) if has_stayed || !has_like_numbers => return None,
            // The sampler of a combined image sampler goes where its texture does.
            Some((_, twin)) if variable.slot.is_combined() && twin.slot.is_combined() => {
                return None;
            }
            Some(&twin) if is_numbered_by_compiler((own, variable), twin) => {
                return Some(Difference::FoundByName);
            }
            Some((_, twin)) => format!("`{key}` is at {}, not {}", shown(variable), shown(twin)),
            // A compiler may need a sampler to read texels that another language reads without one.
            None if !has_like_numbers && noun(variable) == "sampler" => return None,
            None => {
                let [noun, place] = [noun(variable), &shown(variable)];
                format!("it needs a {noun} at {place}, and the baseline does not")
            }
        }))
    };
    own.supplied().filter(|(variable, _)| variable.used).filter_map(difference).collect()
}

/// The varyings between a draw's own two stages concern nothing else, and are left out.
fn of_locations(own: &Fitting, model: &Fitting, models: &[&Fitting]) -> Vec<Difference> {
    let Program { stage, inputs, outputs, .. } = &*own.program;
    let is_alone = models.len() == 1;
    let inputs = inputs.iter().filter(|_| is_alone || *stage == Stage::Vertex);
    let outputs = outputs.iter().filter(|_| is_alone || *stage == Stage::Fragment);
    let has_moved = |moved: &&Location| moved.used && moved.location != moved.stands_for;
    let difference = |moved: &Location| {
        let Location { location, stands_for, .. } = moved;
        match own.unnumbered.has_location(moved) && model.unnumbered.has_location(moved) {
            true => Difference::FoundByName,
            false => Difference::Changed(format!(
                "{} is at location {location}, not {stands_for}",
                label(moved)
            )),
        }
    };
    inputs.chain(outputs).filter(has_moved).map(difference).collect()
}

/// For two builds that run the same passes.
pub(super) fn all(
    case: &CaseSpec,
    own: Resolved<'_, '_>,
    baseline: Resolved<'_, '_>,
) -> Vec<Difference> {
    let mut found = Vec::new();
    for (ours, theirs) in shared_resources(case, own.plan, baseline.plan) {
        let is_loose = |build: Resolved<'_, '_>| holds_loose_uniforms(build.unrolled, ours.item());
        let differences = of_resource(ours, theirs);
        match is_loose(own) && is_loose(baseline) && have_like_types(&ours.layout, &theirs.layout) {
            true => found.extend(differences.first().map(|_| Difference::FoundByName)),
            false => found.extend(differences),
        }
    }
    let pairs = own.unrolled.fittings.values().zip(&baseline.unrolled.fittings);
    for (fitting, (&(pass, _), model)) in pairs {
        let models = baseline.unrolled.stages_of(pass);
        found.extend(of_bindings(fitting, model, &models));
        found.extend(of_locations(fitting, model, &models));
        let of_any_stage = || models.iter().find_map(|model| model.immediates.as_ref());
        match (&fitting.immediates, model.immediates.as_ref().or_else(of_any_stage)) {
            (Some(ours), Some(theirs)) => found.extend(of_layout("the immediates", ours, theirs)),
            (Some(_), None) => found.push(Difference::Changed(
                "it needs immediates, and the baseline does not".to_owned(),
            )),
            (None, _) => {}
        }
    }
    found
}

/// The first few distinct phrases, in one line. None if there are none.
pub(super) fn listed(phrases: Vec<String>) -> Option<String> {
    let mut phrases = Vec::from_iter(IndexSet::<String>::from_iter(phrases));
    if phrases.len() > MAX_LISTED + 1 {
        let more = phrases.drain(MAX_LISTED..).count();
        phrases.push(format!("and {more} more"));
    }
    (!phrases.is_empty()).then(|| phrases.join("; "))
}

/// The differences between two builds, by kind.
#[derive(Default)]
pub(super) struct Sorted {
    pub changes: Vec<String>,
    pub dropped: IndexSet<String>,
    pub is_any_found_by_name: bool,
}

impl From<Vec<Difference>> for Sorted {
    fn from(differences: Vec<Difference>) -> Self {
        let mut sorted = Self::default();
        for difference in differences {
            match difference {
                Difference::Changed(change) => sorted.changes.push(change),
                Difference::Dropped(note) => drop(sorted.dropped.insert(note)),
                Difference::FoundByName => sorted.is_any_found_by_name = true,
            }
        }
        sorted
    }
}
