//! A buffer that several variables share, each with elements of another size.

use shader_bench_workload::{Layout, Number};

/// The scalar that such a buffer is an array of, and how many of those its largest element has.
/// None if the views agree on the size of an element.
///
/// The scalar is the narrowest float of any view, so that no view finds a NaN.
pub(crate) fn common_scalar(views: &[Layout]) -> Option<(Number, u64)> {
    let strides = views.iter().map(|view| view.rows.stride);
    let largest = strides.clone().max().filter(|&largest| Some(largest) != strides.min())?;
    let numbers = views.iter().flat_map(|view| &view.fields).map(|field| field.number);
    let scalar = numbers.min_by_key(|number| (!number.is_float(), number.bytes()))?;
    Some((scalar, largest.div_ceil(scalar.bytes() as u64)))
}
