//! Data files: `.npy` and `.png`.

pub(crate) mod npy;
pub(crate) mod png;

use std::path::Path;

use shader_bench_builds::read_limited;

use crate::column::Column;
use crate::layout::{Field, Layout};

/// The largest data file that is read.
pub const MAX_DATA_BYTES: u64 = 4 << 30;

pub(crate) fn read(folder: &Path, name: &str) -> Result<Vec<u8>, String> {
    read_limited(&folder.join(name), MAX_DATA_BYTES)
        .map_err(|error| format!("{}: {error}", shown(name)))
}

/// A file's name for messages, which reach the record and so hold no absolute path.
pub(crate) fn shown(name: &str) -> &str {
    if Path::new(name).is_absolute() { name.rsplit('/').next().unwrap_or(name) } else { name }
}

pub(crate) fn is_png(name: &str) -> bool {
    name.to_lowercase().ends_with(".png")
}

/// The values of one field, in its type. With `may_be_short`, the file may have fewer rows.
pub(crate) fn read_column(
    folder: &Path,
    name: &str,
    member: &str,
    layout: &Layout,
    field: &Field,
    may_be_short: bool,
) -> Result<Column, String> {
    let bytes = read(folder, name)?;
    let wanted = layout.shape(field);
    let decode = || {
        let (column, shape) =
            if is_png(name) { png::decode(&bytes, field)? } else { npy::decode(&bytes, member)? };
        let (length, all) = (column.len() as u64, layout.values(field));
        let is_short = may_be_short && field.in_rows && length < all && length % field.width() == 0;
        let is_transposed =
            shape.len() > 1 && shape.len() == wanted.len() && shape[1..] != wanted[1..];
        if is_transposed || (length != all && !is_short) {
            return Err(format!(
                "it has {length} values in shape {shape:?}, but {all} in shape {wanted:?} are needed"
            ));
        }
        column.convert(field.number)
    };
    decode().map_err(|cause| format!("{}: {cause}", shown(name)))
}
