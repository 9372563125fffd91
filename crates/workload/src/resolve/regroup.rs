//! Members that hold the same scalars in other groups, as when a matrix is split into columns.

use std::collections::HashMap;

use crate::layout::Field;

/// Every scalar's address is listed, so larger members are left unmatched.
const MAX_SCALARS: u64 = 1 << 20;

/// The address of each scalar of a field, in the order of its values.
fn addresses(field: &Field) -> Vec<u64> {
    field.levels.iter().fold(vec![field.offset], |bases, &(count, stride)| {
        bases.iter().flat_map(|base| (0..count).map(move |index| base + index * stride)).collect()
    })
}

/// Every scalar in the order of memory, as its address, its field, and its index in the field.
fn scalars(fields: &[&Field]) -> Option<Vec<(u64, usize, usize)>> {
    let count = fields.iter().map(|field| field.width()).fold(0, u64::saturating_add);
    if count > MAX_SCALARS {
        return None;
    }
    let of_field = |(at, field): (usize, &&Field)| {
        addresses(field).into_iter().enumerate().map(move |(index, address)| (address, at, index))
    };
    let mut scalars: Vec<_> = fields.iter().enumerate().flat_map(of_field).collect();
    scalars.sort_by_key(|&(address, at, _)| (fields[at].in_rows, address));
    Some(scalars)
}

/// `model` with the offset and strides that put its scalars at `wanted`, if any do.
fn placed(model: &Field, wanted: &[u64]) -> Option<Field> {
    let mut field = Field { offset: wanted[0], ..model.clone() };
    let mut step = 1;
    for (count, stride) in field.levels.iter_mut().rev().filter(|(count, _)| *count > 1) {
        *stride = wanted[step].checked_sub(wanted[0])?;
        step *= *count as usize;
    }
    (addresses(&field) == wanted).then_some(field)
}

/// The members `theirs`, laid over the scalars of `ours`. Both must hold the same scalars in the
/// same order, and each member must be part of one on the other side, or be made up of such.
pub(super) fn regrouped(ours: &[&Field], theirs: &[&Field]) -> Option<Vec<Field>> {
    let own_scalars = scalars(ours)?;
    let their_scalars = scalars(theirs)?;
    if own_scalars.len() != their_scalars.len() {
        return None;
    }
    let mut wanted: Vec<_> = theirs.iter().map(|field| vec![0; field.width() as usize]).collect();
    let mut shared = HashMap::<_, u64>::new();
    for (&(address, own, _), &(_, other, index)) in own_scalars.iter().zip(&their_scalars) {
        wanted[other][index] = address;
        *shared.entry((own, other)).or_default() += 1;
    }
    let nests = shared.iter().all(|(&(own, other), &count)| {
        let (own, other) = (ours[own], theirs[other]);
        (own.number, own.in_rows) == (other.number, other.in_rows)
            && count == own.width().min(other.width())
    });
    let fields = theirs.iter().zip(&wanted).map(|(model, wanted)| placed(model, wanted));
    if nests { fields.collect() } else { None }
}

/// The matrix whose columns are these vectors, in order.
pub(super) fn matrix(name: &str, columns: &[Field]) -> Option<Field> {
    let mut model = Field { name: name.to_owned(), ..columns.first()?.clone() };
    let step = columns.get(1)?.offset.checked_sub(model.offset)?;
    let inner = model.levels.len().checked_sub(1)?;
    model.levels.insert(inner, (columns.len() as u64, step));
    regrouped(&Vec::from_iter(columns), &[&model])?.pop()
}
