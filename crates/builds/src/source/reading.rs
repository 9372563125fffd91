//! What a compiler read of one source, under one set of defines.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use shader_bench_shader::{Stage, sha256};

use super::glsl::Form;
use super::text::{self, BYTE_ORDER_MARK};
use crate::defines::Defines;
use crate::files::portable;

/// The bytes of each file, by its path from the build's folder.
pub(crate) type Files = BTreeMap<PathBuf, Arc<[u8]>>;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Reading {
    pub(super) defines: Defines,
    /// The stage that it was preprocessed as.
    pub(super) stage: Stage,
    pub(super) form: Form,
    /// The preprocessed source, or the linked WGSL.
    pub(super) code: Result<String, Rejection>,
    /// The source, and all that it includes. If preprocessing failed, there may be more.
    pub files: Files,
    /// What the preprocessor or the linker took.
    pub(super) time: Duration,
}

/// A source that does not compile.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Rejection {
    /// One line, for the record.
    pub cause: String,
    /// All that the compiler said.
    pub detail: String,
}

impl Rejection {
    pub fn new(cause: String) -> Self {
        Self { cause, detail: String::new() }
    }
}

/// A hash of the files' names and texts, wherever the build lies.
pub(crate) fn digest(files: &Files) -> String {
    let line = |(file, bytes): (&PathBuf, &Arc<[u8]>)| {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        format!("{name} {}\n", sha256([text::decode(bytes)]))
    };
    sha256(files.iter().map(line))
}

/// Text in UTF-16 has a zero byte beside each letter of ASCII. Compilers take that for the end of
/// the file or for garbage.
pub(super) fn in_utf_16(files: &Files) -> Option<Rejection> {
    let (file, _) = files.iter().find(|(_, bytes)| bytes.contains(&0))?;
    let file = portable(file);
    Some(Rejection::new(format!("{file} is in UTF-16, or is no text; save it as UTF-8")))
}

/// glslang takes the mark for three bad tokens. That of `source` itself is kept from it.
pub(super) fn with_byte_order_mark(files: &Files, source: &Path) -> Option<Rejection> {
    let mut includes = files.iter().filter(|(file, _)| *file != source);
    let (file, _) = includes.find(|(_, bytes)| bytes.starts_with(BYTE_ORDER_MARK))?;
    Some(Rejection::new(format!(
        "{} begins with a byte-order mark, which glslang refuses; save it without one",
        portable(file)
    )))
}
