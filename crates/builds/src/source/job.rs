//! One run of a compiler.

use std::path::{Path, PathBuf};

use shader_bench_shader::Stage;

use crate::variant::Defines;

pub(super) struct Job<'a> {
    /// The build's folder, in which the compiler runs.
    pub root: &'a Path,
    /// From `root`, so that no message holds an absolute path.
    pub file: &'a Path,
    pub entry: Option<&'a (Stage, String)>,
    pub defines: Defines,
    /// Where includes are looked for, from `root`.
    pub folders: &'a [PathBuf],
    /// The user's own, which come last.
    pub flags: &'a [String],
    /// Of the file and its includes, without comments.
    pub code: &'a str,
}

/// A source that does not compile.
pub(super) struct Rejection {
    /// One line, for the record.
    pub cause: String,
    /// All that the compiler said.
    pub detail: String,
}
