//! `.bin` files: bytes as a device holds them.

use crate::column::Column;
use crate::layout::{Field, Layout};

/// The values of one field. A file for a whole buffer or texture has its layout, padding included,
/// and may end at its last value. One for a single `member` has just that member's values.
pub(super) fn decode(
    bytes: &[u8],
    member: &str,
    (layout, field): (&Layout, &Field),
    may_be_short: bool,
) -> Result<Column, String> {
    let held = bytes.len() as u64;
    let dense = layout.values(field) * field.number.bytes() as u64;
    if member != field.name || layout.codec.is_none() && layout.fields.len() == 1 && held == dense {
        return match held == dense {
            true => Ok(Column::new(field.number, bytes.to_vec())),
            false => Err(format!("it has {held} bytes, but the member's values take {dense}")),
        };
    }
    let mut layout = layout.clone();
    let rows = &mut layout.rows;
    let of_rows = held.checked_sub(rows.start).filter(|_| may_be_short && rows.count > 0);
    if let Some(of_rows) = of_rows.filter(|bytes| bytes % rows.stride == 0) {
        rows.count = rows.count.min(of_rows / rows.stride);
    }
    let last_row = rows.start + rows.stride * rows.count.saturating_sub(1);
    let end = |field: &Field| match field.in_rows {
        true if layout.rows.count == 0 => 0,
        true => last_row + field.end(),
        false => field.end(),
    };
    let least = layout.fields.iter().map(end).max().filter(|_| layout.codec.is_none());
    if !(least.unwrap_or(layout.bytes)..=layout.bytes).contains(&held) {
        return Err(format!("it has {held} bytes, but {} are needed", layout.bytes));
    }
    Ok(layout.unpack(field, bytes))
}
