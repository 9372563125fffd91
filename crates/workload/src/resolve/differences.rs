//! Says how a build lays shared members out differently. Each build's data is packed to its own
//! layout, which would otherwise hide a compiler that gets a layout wrong.

use crate::layout::{Field, Layout};

const MAX_LISTED: usize = 3;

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
            (field.offset == twin.offset || (has_room && field.offset < twin.offset))
                && (strides(field) == strides(twin)
                    || (is_nested && strides(field) < strides(twin)))
        })
    };
    narrow.fields.len() < wide.fields.len()
        && narrow.rows.stride <= wide.rows.stride
        && narrow.rows.start <= wide.rows.start
        && narrow.fields.iter().all(fits)
}

fn of_member(ours: &Field, theirs: &Field) -> Option<String> {
    let name = if ours.name.is_empty() { "it".to_owned() } else { format!("`{}`", ours.name) };
    let order = |field| if is_row_major(field) { "row-major" } else { "column-major" };
    let mut strides = strides(ours).into_iter().zip(strides(theirs));
    if ours.offset != theirs.offset {
        Some(format!("{name} has offset {}, not {}", ours.offset, theirs.offset))
    } else if !has_same_extents(ours, theirs) {
        None
    } else if is_row_major(ours) != is_row_major(theirs) {
        Some(format!("{name} is {}, not {}", order(ours), order(theirs)))
    } else {
        let (ours, theirs) = strides.find(|(ours, theirs)| ours != theirs)?;
        Some(format!("{name} has stride {ours}, not {theirs}"))
    }
}

/// A note for a candidate whose layout of `item` is `ours`, where the baseline's is `theirs`.
pub(super) fn note(item: &str, ours: &Layout, theirs: &Layout) -> Option<String> {
    let counts = (ours.fields.len(), theirs.fields.len());
    if is_projection(ours, theirs) || is_projection(theirs, ours) {
        return Some(format!(
            "it declares {} of the members of {item}, and the baseline {}",
            counts.0, counts.1
        ));
    }
    let by_name = theirs.by_name();
    let shared = ours.fields.iter().filter_map(|it| Some((it, *by_name.get(&*it.name)?)));
    let shared: Vec<_> = shared.collect();
    let mut found: Vec<_> = shared.iter().filter_map(|(a, b)| of_member(a, b)).collect();
    if shared.iter().any(|(a, b)| a.in_rows && b.in_rows && a.width() == b.width()) {
        let (ours, theirs) = (ours.rows, theirs.rows);
        let starts = (ours.start != theirs.start)
            .then(|| format!("the elements begin at offset {}, not {}", ours.start, theirs.start));
        let strides = (ours.stride != theirs.stride)
            .then(|| format!("the elements have stride {}, not {}", ours.stride, theirs.stride));
        found.splice(0..0, starts.into_iter().chain(strides));
    }
    if found.len() > MAX_LISTED + 1 {
        let more = found.drain(MAX_LISTED..).count();
        found.push(format!("and {more} more"));
    }
    (!found.is_empty()).then(|| {
        format!(
            "the layout of {item} differs from the baseline's, and each build got its own: {}",
            found.join("; ")
        )
    })
}
