//! Runs git under a deadline, in a way that leaves the repository as it is.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::error::BuildError;
use crate::os;
use crate::shell::{self, CommandError, Deadline, Ending};

/// Many of git's failures are answers, as it fails for a folder outside a repository. A command
/// that ran out of time is no answer, nor is a list that could not be made. Those are kept apart, and
/// fail all of [`ask`].
pub(crate) struct Git<'a> {
    deadline: Deadline<'a>,
    failure: OnceCell<CommandError>,
}

/// The deadline holds for each command.
pub(crate) fn ask<T>(
    deadline: Deadline<'_>,
    questions: impl FnOnce(&Git<'_>) -> T,
) -> Result<T, BuildError> {
    let git = Git { deadline, failure: OnceCell::new() };
    let answer = questions(&git);
    git.failure.into_inner().map_or(Ok(answer), |error| Err(BuildError::Git(error)))
}

pub(crate) fn command(folder: &Path) -> Command {
    let mut git = Command::new("git");
    git.current_dir(folder).args(["--no-optional-locks", "--literal-pathspecs"]);
    // Each of these would write inside `.git`, or run the user's hooks, on behalf of our index.
    for setting in [
        "core.splitIndex=false",
        "core.sparseCheckout=false",
        "core.fsmonitor=false",
        &format!("core.hooksPath={}", os::NOWHERE),
    ] {
        git.args(["-c", setting]);
    }
    git
}

impl Git<'_> {
    /// What the command prints, or else what it says is wrong.
    pub fn output(&self, command: &mut Command) -> Result<Vec<u8>, String> {
        if let Some(error) = self.failure.get() {
            return Err(format!("git {error}"));
        }
        shell::stdout(command, self.deadline).map_err(|error| match &error.ending {
            Ending::Failed(_) => error.output,
            Ending::NotStarted(cause) => format!("cannot run git: {cause}"),
            Ending::TimedOut(_) | Ending::Cancelled => {
                format!("git {}", self.failure.get_or_init(|| error))
            }
        })
    }

    /// The one line that a command prints.
    pub fn line(&self, folder: &Path, arguments: &[&str]) -> Result<PathBuf, String> {
        let bytes = self.output(command(folder).args(arguments))?;
        Ok(os::path_from_bytes(bytes.strip_suffix(b"\n").unwrap_or(&bytes)).into())
    }

    /// The paths that a command lists. If it fails, so does [`ask`], since an empty list would say
    /// that nothing has changed.
    pub fn paths(&self, command: &mut Command) -> Vec<PathBuf> {
        if self.failure.get().is_some() {
            return Vec::new();
        }
        let listed = shell::stdout(command, self.deadline);
        split(&listed.map_err(|error| self.failure.set(error)).unwrap_or_default())
    }

    /// The same for a folder that may lie outside a repository, where there are none.
    pub fn paths_if_any(&self, command: &mut Command) -> Vec<PathBuf> {
        split(&self.output(command).unwrap_or_default())
    }
}

fn split(listed: &[u8]) -> Vec<PathBuf> {
    let names = listed.split(|&byte| byte == 0).filter(|name| !name.is_empty());
    names.map(|name| os::path_from_bytes(name).to_owned()).collect()
}
