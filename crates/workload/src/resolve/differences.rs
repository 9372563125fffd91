//! Says how a build's data is packed and bound otherwise than the baseline's.

use indexmap::IndexSet;
use shader_bench_shader::{Location, Variable};

use super::declarations::label;
use super::hosted::{STRUCT_ALIGNMENT, host_binding, share_a_language};
use super::positions::noun;
use super::unrolled::{Fitting, Resolved};
use crate::case::CaseSpec;
use crate::layout::{Field, Layout};
use crate::plan::{Plan, Resource, Shape, Step};

const MAX_LISTED: usize = 3;

pub(super) enum Difference {
    /// The build leaves members out, and the rest at most move up. The text is a note.
    Dropped(String),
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
    let (mut rest, mut has_room) = (wide.fields.iter(), false);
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

/// In the buffers and textures that the workload gives to all builds.
pub(super) fn of_resources(case: &CaseSpec, own: &Plan, baseline: &Plan) -> Vec<Difference> {
    let file = &case.workload.file;
    let pairs = file.buffers.keys().chain(file.textures.keys()).filter_map(|name| {
        let [ours, theirs] = [own, baseline].map(|plan| plan.first_of(name));
        ours.zip(theirs)
    });
    pairs.flat_map(|(ours, theirs)| of_resource(ours, theirs)).collect()
}

/// `models` are the baseline's stages in the same pass, and `model` is the one of `own`'s stage.
fn of_bindings(own: &Fitting, model: &Fitting, models: &[&Fitting]) -> Vec<String> {
    let has_like_numbers = share_a_language(&own.program, &model.program);
    let shown = |variable: &Variable| match host_binding(variable) {
        [0, binding] => format!("binding {binding}"),
        [group, binding] => format!("group {group}, binding {binding}"),
    };
    let change = |(variable, key): (&Variable, &str)| {
        let supplied = models.iter().flat_map(|model| model.supplied());
        let twins: Vec<_> = supplied.filter(|(_, other)| *other == key).collect();
        let has_stayed = twins.iter().any(|(twin, _)| host_binding(twin) == host_binding(variable));
        match twins.first() {
            Some(_) if has_stayed || !has_like_numbers => None,
            Some(_) if variable.slot.is_combined() => None,
            Some((twin, _)) => {
                Some(format!("`{key}` is at {}, not {}", shown(variable), shown(twin)))
            }
            // A compiler may need a sampler to read texels that another language reads without one.
            None if !has_like_numbers && noun(variable) == "sampler" => None,
            None => Some(format!(
                "it needs a {} at {}, and the baseline does not",
                noun(variable),
                shown(variable)
            )),
        }
    };
    own.supplied().filter(|(variable, _)| variable.used).filter_map(change).collect()
}

/// The varyings between a draw's own two stages concern nothing else, and are left out.
fn of_locations(plan: &Plan) -> IndexSet<String> {
    let mut moved = IndexSet::new();
    for draw in plan.steps.iter().filter_map(Step::draw) {
        let [vertex, fragment] =
            [draw.vertex, draw.fragment].map(|index| Some(&*plan.programs[index?]));
        let inputs = vertex.or(fragment).into_iter().flat_map(|first| &first.inputs);
        let outputs = fragment.or(vertex).into_iter().flat_map(|last| &last.outputs);
        let has_moved = |own: &&Location| own.used && own.location != own.stands_for;
        moved.extend(inputs.chain(outputs).filter(has_moved).map(|own| {
            format!("{} is at location {}, not {}", label(own), own.location, own.stands_for)
        }));
    }
    moved
}

/// For two builds that run the same passes.
pub(super) fn all(
    case: &CaseSpec,
    own: Resolved<'_, '_>,
    baseline: Resolved<'_, '_>,
) -> Vec<Difference> {
    let mut found = of_resources(case, own.plan, baseline.plan);
    let pairs = own.unrolled.fittings.values().zip(&baseline.unrolled.fittings);
    for (fitting, (&(pass, _), model)) in pairs {
        let models: Vec<_> = baseline.unrolled.fittings_of(pass).collect();
        found.extend(of_bindings(fitting, model, &models).into_iter().map(Difference::Changed));
        let of_any_stage = || models.iter().find_map(|model| model.immediates.as_ref());
        match (&fitting.immediates, model.immediates.as_ref().or_else(of_any_stage)) {
            (Some(ours), Some(theirs)) => found.extend(of_layout("the immediates", ours, theirs)),
            (Some(_), None) => found.push(Difference::Changed(
                "it needs immediates, and the baseline does not".to_owned(),
            )),
            (None, _) => {}
        }
    }
    found.extend(of_locations(own.plan).into_iter().map(Difference::Changed));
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

/// The phrases of the changes, and the notes on what was dropped.
pub(super) fn sorted(differences: Vec<Difference>) -> (Vec<String>, IndexSet<String>) {
    let mut changes = Vec::new();
    let mut dropped = IndexSet::new();
    for difference in differences {
        match difference {
            Difference::Changed(change) => changes.push(change),
            Difference::Dropped(note) => drop(dropped.insert(note)),
        }
    }
    (changes, dropped)
}
