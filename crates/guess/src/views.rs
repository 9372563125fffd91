//! A buffer that several variables share, each with elements of another kind.

use shader_bench_workload::{Layout, Number};

use crate::poly::lcm;

/// The scalar that such a buffer is an array of, and the fewest of those that are whole elements of
/// each view.
/// None if the views agree on the size of an element, and on the names of its members.
///
/// The scalar is the narrowest float of any view, so that no view finds a NaN.
pub(crate) fn common_scalar(views: &[Layout]) -> Option<(Number, u64)> {
    let strides = views.iter().map(|view| view.rows.stride);
    let names =
        views.iter().map(|view| Vec::from_iter(view.fields.iter().map(|field| &field.name)));
    if strides.clone().max() == strides.clone().min() && names.clone().max() == names.min() {
        return None;
    }
    let bytes = strides.fold(1, |common, stride| lcm(common, stride.max(1)));
    let numbers = views.iter().flat_map(|view| &view.fields).map(|field| field.number);
    let scalar = numbers.min_by_key(|number| (!number.is_float(), number.bytes()))?;
    Some((scalar, bytes.div_ceil(scalar.bytes() as u64)))
}

/// The first view with members of one byte. A fill that suits those suits the wider ones of any other.
pub(crate) fn of_bytes(views: &[Layout]) -> Option<&Layout> {
    views.iter().find(|view| view.fields.iter().any(|field| field.number.bytes() == 1))
}
