//! Data files: `.npy`, `.png` and `.bin`.

pub mod npy;
pub mod png;
mod raw;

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
    if Path::new(name).has_root() {
        name.rsplit(std::path::is_separator).next().unwrap_or(name)
    } else {
        name
    }
}

pub(crate) fn is_png(name: &str) -> bool {
    name.to_lowercase().ends_with(".png")
}

pub(crate) fn is_raw(name: &str) -> bool {
    name.to_lowercase().ends_with(".bin")
}

/// Reads the data files of a folder, each array once however many of its members are asked for.
pub(crate) struct Reader<'a> {
    folder: &'a Path,
    /// A buffer's members are asked for one after another, so the last file is enough to keep.
    last: Option<(String, Contents)>,
}

enum Contents {
    Array(npy::Array),
    Image(Vec<u8>),
    Raw(Vec<u8>),
}

impl<'a> Reader<'a> {
    pub fn new(folder: &'a Path) -> Self {
        Self { folder, last: None }
    }

    /// The values of one field, in its type. With `may_be_short`, the file may have fewer rows.
    pub fn column(
        &mut self,
        name: &str,
        member: &str,
        (layout, field): (&Layout, &Field),
        may_be_short: bool,
    ) -> Result<Column, String> {
        let in_file = |cause| format!("{}: {cause}", shown(name));
        self.last.take_if(|(last, _)| last != name);
        let (_, contents) = match &mut self.last {
            Some(last) => last,
            none => {
                let contents = match read(self.folder, name)? {
                    bytes if is_png(name) => Contents::Image(bytes),
                    bytes if is_raw(name) && !bytes.starts_with(npy::MAGIC) => Contents::Raw(bytes),
                    bytes => Contents::Array(npy::Array::new(bytes).map_err(in_file)?),
                };
                none.insert((name.to_owned(), contents))
            }
        };
        let decoded = match contents {
            Contents::Array(array) => array.member(member),
            Contents::Image(bytes) => {
                png::decode(bytes, member, &layout.shape(field), field.number)
            }
            Contents::Raw(bytes) => {
                return raw::decode(bytes, member, (layout, field), may_be_short).map_err(in_file);
            }
        };
        let ((column, shape), wanted) = (decoded.map_err(in_file)?, layout.shape(field));
        let length = column.len() as u64;
        let all = layout.values(field);
        let is_short =
            may_be_short && field.in_rows && length < all && length.is_multiple_of(field.width());
        let is_transposed =
            shape.len() > 1 && shape.len() == wanted.len() && shape[1..] != wanted[1..];
        if is_transposed || (length != all && !is_short) {
            return Err(in_file(format!(
                "it has {length} values in shape {shape:?}, but {all} in shape {wanted:?} are needed"
            )));
        }
        column.convert(field.number).map_err(in_file)
    }
}

#[cfg(test)]
mod tests;
