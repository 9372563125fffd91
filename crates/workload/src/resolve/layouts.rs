//! The layout of one buffer in one build: its type, its length and the names of its members.

use shader_bench_shader::{Slot, Type};

use super::outline::Item;
use super::unroll::Draft;
use crate::fill::{OTHERS, by_member};
use crate::layout::Layout;
use crate::number::Number;
use crate::scope::Scope;
use crate::{Role, Step};
use shader_bench_builds::document::InputError;

fn declared_types<'a>(
    draft: &'a Draft<'_>,
    name: &str,
) -> impl Iterator<Item = (&'a Type, &'a str)> {
    draft.declarations.get(name).into_iter().flatten().filter_map(|(slot, label)| match slot {
        Slot::Uniform(ty) | Slot::Storage { ty, .. } => Some((ty, &**label)),
        _ => None,
    })
}

/// Of the ways in which a build declares a buffer, or else one that it is copied to or from, the
/// one with the most values. It must hold all that the others see, which would otherwise be
/// padding: never filled, and never compared.
fn widest<'a>(
    draft: &'a Draft<'_>,
    name: &str,
    item: &Item<'_>,
    length: Option<u64>,
) -> Result<Option<(Layout, &'a str)>, (&'a str, String)> {
    let partners = draft.steps.iter().filter_map(|(step, _)| {
        let Step::Copy { from, to, .. } = *step else { return None };
        let [from, to] = [from, to].map(|resource| &*draft.resources[resource].0);
        (from == name).then_some(to).or((to == name).then_some(from))
    });
    let declared = [name]
        .into_iter()
        .chain(partners)
        .find(|name| declared_types(draft, name).next().is_some());
    let layout = |(ty, label)| {
        Ok((sized(ty, item.spec.scalar, length).map_err(|cause| (label, cause))?, label))
    };
    let mut layouts = declared
        .into_iter()
        .flat_map(|name| declared_types(draft, name))
        .map(layout)
        .collect::<Result<Vec<_>, _>>()?;
    layouts.sort_by_key(|(layout, _)| std::cmp::Reverse(layout.value_bytes()));
    let mut layouts = layouts.into_iter();
    let Some((mut layout, label)) = layouts.next() else { return Ok(None) };
    let bytes = layout.bytes;
    let mut largest = bytes;
    for (other, second) in layouts {
        if other.bytes != bytes && length.is_some() {
            let cause = format!(
                "it has {bytes} bytes, but {} in {second}\n  set `type`, so that `length` counts scalars",
                other.bytes
            );
            return Err((label, cause));
        }
        if item.role != Role::Scratch && !layout.covers(&other) {
            let cause = format!(
                "it has no member where {second} has one\n  declare all of its members in one of the two"
            );
            return Err((label, cause));
        }
        largest = largest.max(other.bytes);
    }
    layout.bytes = largest;
    Ok(Some((layout, label)))
}

pub(super) fn buffer(
    name: &str,
    draft: &Draft<'_>,
    other: Option<&Draft<'_>>,
    scope: &Scope,
) -> Result<Layout, InputError> {
    let item = &draft.outline.items[name];
    let length = item
        .spec
        .length
        .as_ref()
        .map(|it| scope.whole(it, 1, &item.at.key("length")))
        .transpose()?;
    let failed =
        |label: &str, cause: String| item.at.error(format!("buffer `{name}` in {label}: {cause}"));
    let theirs = other.map_or(Ok(None), |other| widest(other, name, item, length));
    let found = widest(draft, name, item, length)
        .and_then(|own| own.map_or(theirs.clone(), |own| Ok(Some(own))));
    let Some((mut layout, label)) = found.map_err(|(label, cause)| failed(label, cause))? else {
        // An indirect dispatch's counts need no shader to give them a type.
        let mut layout =
            Layout::dense(item.spec.scalar.unwrap_or(Number::U32), length.unwrap_or(3));
        return layout.close().map(|()| layout).map_err(|cause| failed("no shader", cause.into()));
    };
    if item.role == Role::Scratch {
        return Ok(Layout { bytes: layout.bytes, ..Layout::default() });
    }
    let listed = other.and_then(|other| other.outline.items.get(name)?.spec.members.as_deref());
    let theirs = theirs.ok().flatten().map(|(layout, _)| layout);
    name_members(&mut layout, item, theirs.as_ref(), listed)
        .map_err(|cause| failed(label, cause))?;
    Ok(layout)
}

fn sized(ty: &Type, scalar: Option<Number>, length: Option<u64>) -> Result<Layout, String> {
    let (mut layout, is_open) = Layout::of(ty);
    let keeps_type =
        scalar.is_none_or(|number| matches!(&layout.fields[..], [only] if only.number == number));
    let scalar_bytes = |in_rows| {
        let fields = layout.fields.iter().filter(move |field| field.in_rows == in_rows);
        fields.fold(0u64, |sum, field| {
            sum.saturating_add(field.width().saturating_mul(field.number.bytes() as u64))
        })
    };
    let (header_bytes, row_bytes) = (scalar_bytes(false), scalar_bytes(true));
    if is_open {
        let length = length.ok_or("it holds a runtime-sized array, so it needs a `length`")?;
        layout.rows.count = match scalar {
            None => length,
            Some(number) => {
                let bytes = (length * number.bytes() as u64).saturating_sub(header_bytes);
                if bytes == 0 || bytes % row_bytes != 0 {
                    return Err(format!(
                        "{length} values of {number} are no whole number of its {row_bytes}-byte elements"
                    ));
                }
                bytes / row_bytes
            }
        };
    }
    layout.close()?;
    let all_bytes = header_bytes.saturating_add(row_bytes.saturating_mul(layout.rows.count));
    let fixed = scalar.map_or(layout.rows.count.max(1), |number| all_bytes / number.bytes() as u64);
    if let Some(length) = length.filter(|&length| length != fixed) {
        return Err(format!("its length is fixed at {fixed}, but `length` is {length}"));
    }
    match scalar {
        Some(_) if keeps_type => {
            (layout.fields[0].name, layout.fields[0].nameless) = (String::new(), false);
            layout.is_flat = true;
        }
        Some(number) if all_bytes.next_multiple_of(4) == layout.bytes => {
            layout = Layout { bytes: layout.bytes, ..Layout::dense(number, fixed) };
        }
        Some(number) => {
            return Err(format!("it has padding, so it cannot be read as plain {number}"));
        }
        None => {}
    }
    Ok(layout)
}

fn assign(layout: &mut Layout, names: impl IntoIterator<Item = String>) {
    for (field, name) in layout.fields.iter_mut().zip(names) {
        (field.name, field.nameless) = (name, false);
    }
}

fn lacks_names(layout: &Layout) -> bool {
    layout.fields.iter().any(|field| field.nameless)
}

/// Names nameless members in the order in which a table of values lists them.
pub(super) fn name_by_value(layout: &mut Layout, value: &toml::Value) -> Result<(), String> {
    let names: Vec<_> = by_member(value).into_keys().collect();
    if !lacks_names(layout) || names == [""] || names.iter().any(|name| name == OTHERS) {
        return Ok(());
    }
    if names.len() != layout.fields.len() {
        return Err(unequal(layout, names.len(), "are given a value"));
    }
    assign(layout, names);
    Ok(())
}

fn unequal(layout: &Layout, count: usize, source: &str) -> String {
    format!(
        "it has {} nameless members, but {count} {source}\n  list them as `members` in this build's WORKLOAD.plan.toml",
        layout.fields.len()
    )
}

/// `theirs` is the other build's layout, and `listed` that build's `members`.
fn name_members(
    layout: &mut Layout,
    item: &Item<'_>,
    theirs: Option<&Layout>,
    listed: Option<&[String]>,
) -> Result<(), String> {
    let is_bare = matches!(&layout.fields[..], [only] if only.name.is_empty());
    if let Some(members) = &item.spec.members
        && (lacks_names(layout) || (is_bare && members.len() == 1))
    {
        if members.len() != layout.fields.len() {
            return Err(unequal(layout, members.len(), "are listed in `members`"));
        }
        assign(layout, members.iter().cloned());
    }
    item.spec.value.iter().try_for_each(|value| name_by_value(layout, value))?;
    let count = layout.fields.len();
    match theirs {
        Some(theirs) if lacks_names(layout) && theirs.fields.len() != count => {
            return Err(unequal(layout, theirs.fields.len(), "are in the other build"));
        }
        // A compiler wraps a lone value in a nameless struct, or strips a struct to its one member.
        Some(theirs)
            if !lacks_names(theirs)
                && (lacks_names(layout) || (is_bare && theirs.fields.len() == 1)) =>
        {
            assign(layout, theirs.fields.iter().map(|field| field.name.clone()));
        }
        _ if !lacks_names(layout) => {}
        _ => match listed {
            Some(members) if members.len() == count => assign(layout, members.iter().cloned()),
            _ if count == 1 => assign(layout, [String::new()]),
            _ => assign(layout, (0..).map(|position| format!("f{position}"))),
        },
    }
    let mut seen = std::collections::HashSet::new();
    match layout.fields.iter().find(|field| !seen.insert(&field.name)) {
        Some(field) => Err(format!("two members are called `{}`", field.name)),
        None => Ok(()),
    }
}
