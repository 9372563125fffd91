//! The layout of one buffer in each build: its type, its length and the names of its members.

use std::cmp::Reverse;

use shader_bench_shader::{Slot, Type};

use super::members::{Hints, Named};
use super::merged::Item;
use super::unrolled::UnrolledPlan;
use crate::attributes;
use crate::binding::Part;
use crate::case::CaseSpec;
use crate::draw::Draw;
use crate::fill::by_member;
use crate::layout::Layout;
use crate::number::Number;
use crate::plan::{Role, Step};
use crate::transfer::{Extent, Transfer};
use shader_bench_builds::document::InputError;

/// From one value of a fixed type to the next, where ranges pick them. Every adapter allows it.
const RANGE_STEP: u64 = 256;

fn declared_types<'a>(
    plan: &'a UnrolledPlan<'_>,
    name: &str,
) -> impl Iterator<Item = (&'a Type, &'a str)> {
    plan.declarations.get(name).into_iter().flatten().filter_map(|(slot, label)| match slot {
        Slot::Uniform(ty) | Slot::Storage { ty, .. } => Some((ty, &**label)),
        _ => None,
    })
}

/// Of the ways in which a build declares a buffer, or else one that it is copied to or from, the
/// one with the most values. It must hold all that the others see, which would otherwise be
/// padding: never filled, and never compared.
fn widest<'a>(
    plan: &'a UnrolledPlan<'_>,
    name: &str,
    item: &Item<'_>,
    length: Option<u64>,
) -> Result<Option<(Layout, &'a str)>, (&'a str, String)> {
    let partners = plan.steps.iter().filter_map(|(step, _)| {
        let Step::Copy(Transfer { from: Some(from), to, extent: Extent::Bytes(bytes) }) = *step
        else {
            return None;
        };
        // A copy of a part says nothing of the whole, where the workload has said what that is.
        let is_stated = item.spec.scalar.is_some() && length.is_some();
        if (from.offset, to.offset) != (0, 0) || (bytes > 0 && is_stated) {
            return None;
        }
        let [from, to] = [from, to].map(|site| plan.item_of(site.resource));
        (from == name).then_some(to).or((to == name).then_some(from))
    });
    let declared =
        [name].into_iter().chain(partners).find(|name| declared_types(plan, name).next().is_some());
    let mut bindings = plan.steps.iter().flat_map(|(step, _)| step.bindings());
    let is_ranged = bindings.any(|binding| {
        matches!(binding.part, Part::Range { .. }) && plan.item_of(binding.resource) == name
    });
    let layout = |(ty, label)| {
        let size = if is_ranged { ranged } else { sized };
        Ok((size(ty, item.spec.scalar, length).map_err(|cause| (label, cause))?, label))
    };
    let mut layouts = declared
        .into_iter()
        .flat_map(|name| declared_types(plan, name))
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

/// One build's layout of a buffer as its shader declares it, with the declaring file.
fn declared<'a>(
    case: &CaseSpec,
    name: &str,
    plan: &'a UnrolledPlan<'_>,
    all: &[&'a UnrolledPlan<'_>],
) -> Result<(Layout, &'a str), InputError> {
    let item = &plan.spec.items[name];
    let length =
        item.spec.length.as_ref().map(|amount| case.scope.whole(amount, 1, &item.at.key("length")));
    let length = length.transpose()?;
    let found =
        [plan].iter().chain(all).find_map(|other| widest(other, name, item, length).transpose());
    // Vertices, indices and indirect counts need no shader to give them a type.
    let attributes = attributes::described(&item.spec.attributes, &item.at)?;
    let found = found.unwrap_or_else(|| {
        if !attributes.is_empty() && item.spec.scalar.is_none() {
            let layout = attributes::layout(attributes, item.spec.stride, length);
            return layout
                .map(|layout| (layout, "a draw"))
                .map_err(|cause| ("a draw", cause.to_owned()));
        }
        let listed = item.contents().map(|(_, contents)| leaves(contents));
        let length = length.or(listed.filter(|&count| count > 1));
        let mut layout =
            Layout::dense(item.spec.scalar.unwrap_or(Number::U32), length.unwrap_or(3));
        layout.close().map_err(|cause| ("no shader", cause.to_owned()))?;
        Ok((layout, "no shader"))
    });
    found.map_err(|(label, cause)| unfit(name, item, label, &cause))
}

/// The values of a list, however it is nested.
fn leaves(value: &toml::Value) -> u64 {
    value.as_array().map_or(1, |list| list.iter().map(leaves).sum())
}

fn unfit(name: &str, item: &Item<'_>, label: &str, cause: &str) -> InputError {
    item.at.error(format!("buffer `{name}` in {label}: {cause}"))
}

/// Every member that the workload names for a buffer.
fn hints<'a>(case: &CaseSpec, name: &str, item: &'a Item<'_>) -> Hints<'a> {
    let file = &case.workload.file;
    let spec = &item.spec;
    let counts =
        file.buffers.values().filter_map(|buffer| buffer.count.as_deref()?.split_once('.'));
    let counted = counts.filter(|(buffer, _)| *buffer == name).map(|(_, member)| member.to_owned());
    let list = item.contents().and_then(|(_, contents)| contents.as_array());
    let is_list = list.is_some_and(|list| !list.iter().any(toml::Value::is_table));
    Hints { is_list, ..Hints::new(spec.value.as_ref(), spec.members.as_deref()) }
        .naming(spec.fill.iter().flat_map(|fill| by_member(fill).into_keys()))
        .naming(
            file.inputs
                .values()
                .filter_map(|set| set.get(name))
                .flat_map(|fill| by_member(fill).into_keys()),
        )
        .naming(spec.unchecked.iter().cloned().chain(counted))
}

fn is_drawn(plan: &UnrolledPlan<'_>, name: &str) -> bool {
    let draws = plan.steps.iter().filter_map(|(step, _)| step.draw());
    draws.flat_map(Draw::buffers).any(|resource| plan.item_of(resource) == name)
}

/// The layout of a buffer in each of `sharers`, with one name for each member that they share.
pub(super) fn buffer(
    case: &CaseSpec,
    name: &str,
    sharers: &[&UnrolledPlan<'_>],
    all: &[&UnrolledPlan<'_>],
) -> Vec<Result<Named, InputError>> {
    let declared: Vec<_> = sharers.iter().map(|plan| declared(case, name, plan, all)).collect();
    let items: Vec<_> = sharers.iter().map(|plan| &plan.spec.items[name]).collect();
    let hints: Vec<_> = items.iter().map(|item| hints(case, name, item)).collect();
    let start = |at: usize| {
        let (layout, _) = declared[at].clone()?;
        // A draw reads even scratch by its layout.
        if items[at].role == Role::Scratch && !is_drawn(sharers[at], name) {
            let layout = Layout { bytes: layout.bytes, ..Layout::default() };
            return Ok(Named { layout, renamings: Vec::new() });
        }
        let absent = hints[at].absent_from(declared.iter().flatten().map(|(layout, _)| layout));
        Ok(Named::new(layout, &hints[at], &absent))
    };
    let mut layouts: Vec<_> = (0..sharers.len()).map(start).collect();
    let fields = declared.iter().flatten().flat_map(|(layout, _)| &layout.fields);
    let names = fields.map(|field| &*field.name).collect();
    let mut order = Vec::from_iter(0..sharers.len());
    order.sort_by_cached_key(|&at| {
        Reverse(layouts[at].as_ref().ok().and_then(|layout| layout.authority(&hints[at], &names)))
    });
    let mut settled = Vec::new();
    for at in order {
        let (Ok(own), Ok((_, label))) = (&layouts[at], &declared[at]) else { continue };
        let named = own.clone().after(&Vec::from_iter(&settled), &hints[at]);
        settled.extend(named.iter().map(|named| named.layout.clone()));
        layouts[at] = named.map_err(|cause| unfit(name, items[at], label, &cause));
    }
    layouts
}

/// A buffer of which the shader sees a range: plain scalars, or else an array of what it declares.
fn ranged(ty: &Type, scalar: Option<Number>, length: Option<u64>) -> Result<Layout, String> {
    match (scalar, length) {
        (Some(number), Some(length)) => {
            let mut layout = Layout::dense(number, length);
            Ok(layout.close().map(|()| layout)?)
        }
        (None, Some(_)) if !Layout::of(ty).1 => {
            let stride = ty.size().checked_next_multiple_of(RANGE_STEP).unwrap_or(u64::MAX);
            sized(
                &Type::Array { element: Box::new(ty.clone()), length: None, stride },
                None,
                length,
            )
        }
        _ => sized(ty, scalar, length),
    }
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
    let header_bytes = scalar_bytes(false);
    let row_bytes = scalar_bytes(true);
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
