use std::path::{Path, PathBuf};

use crate::document::InputError;
use crate::shell::{CommandError, Ending};

/// Why the builds could not be read.
#[derive(Debug, thiserror::Error)]
pub enum BuildError {
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: String },
    #[error(transparent)]
    Input(#[from] InputError),
    #[error("the build command for {build} {error}\n{}{hints}", error.output)]
    Command { build: String, error: CommandError, hints: String },
    #[error("{name} {error}\n{}", error.output)]
    Compiler { name: &'static str, error: CommandError },
    #[error("git {0}\n  {advice}", advice = advice(.0))]
    Git(CommandError),
    #[error("two builds are called `{0}`\n  give each a name of its own")]
    SameName(String),
    #[error("cannot make a temporary folder: {0}")]
    Scratch(std::io::Error),
}

fn advice(error: &CommandError) -> &str {
    match error.ending {
        Ending::TimedOut(_) => "--build-timeout sets the limit",
        _ => error.output.trim(),
    }
}

impl BuildError {
    pub(crate) fn file(path: &Path, cause: impl ToString) -> Self {
        Self::File { path: path.to_owned(), cause: cause.to_string() }
    }
}
