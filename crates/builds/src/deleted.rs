//! Whether a shader that a candidate lacks was deleted on purpose, as far as git can show.

use std::path::{Path, PathBuf};

use crate::git::{self, Tree};
use crate::git_runner::Git;
use crate::shader_like::{Likeness, likeness};

/// What became of the files of a repository between the baseline and a candidate.
pub(crate) enum Deletions {
    /// The build's own files that were deleted, from its folder.
    Shaders(Vec<PathBuf>),
    /// A command wrote the build, so a shader's source may lie anywhere in the repository.
    Sources { deleted: Vec<PathBuf>, remaining: Vec<PathBuf> },
}

impl Deletions {
    pub fn of_shaders(git: &Git<'_>, base: &str, tree: Tree<'_>) -> Self {
        Self::Shaders(git::changed(git, base, tree, git::Scope::Folder, "D"))
    }

    pub fn of_sources(git: &Git<'_>, base: &str, tree: Tree<'_>) -> Self {
        let deleted = git::changed(git, base, tree, git::Scope::Repository, "D");
        let mut remaining = git::files(git, tree);
        let extensions: Vec<_> = deleted.iter().map(|file| file.extension()).collect();
        let is_shader = |file: &Path| likeness(file).is_some_and(|kind| kind != Likeness::Shared);
        remaining.retain(|file| is_shader(file) || extensions.contains(&file.extension()));
        Self::Sources { deleted, remaining }
    }

    /// `file` is the baseline's, from its folder.
    pub fn explains(&self, file: &Path) -> bool {
        match self {
            Self::Shaders(deleted) => deleted.iter().any(|gone| gone == file),
            Self::Sources { deleted, remaining } => {
                let best =
                    |sources: &[PathBuf]| sources.iter().map(|source| fit(source, file)).max();
                best(deleted).unwrap_or(0) > best(remaining).unwrap_or(0)
            }
        }
    }
}

/// How many of the last parts of an output's path a source's has too, less their extensions.
/// `a/k.comp` fits `a/k.spv` and `a/k.comp.spv` with two.
fn fit(source: &Path, output: &Path) -> usize {
    let output = output.with_extension("");
    let shared = |source: &Path| {
        source
            .iter()
            .rev()
            .zip(output.iter().rev())
            .take_while(|(own, theirs)| own == theirs)
            .count()
    };
    shared(source).max(shared(&source.with_extension("")))
}
