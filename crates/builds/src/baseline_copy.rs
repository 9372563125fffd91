//! Finds the baseline's copy of a file or folder that was named in the candidate's tree.

use std::path::{Path, PathBuf};

use crate::checkout::{Needs, check_out};
use crate::error::BuildError;
use crate::files::resolve;
use crate::git::{self, Scope, Tree};
use crate::git_runner::{Git, ask};
use crate::load::Reader;
use crate::shell::Deadline;
use crate::spec::{BuildSpec, Origin};

impl Reader {
    /// Where the baseline has the workloads at `path`. None if it has none, or if git shows that
    /// neither they nor the files that they use have changed.
    pub fn baseline_copy(
        &mut self,
        builds: &[BuildSpec],
        path: &Path,
        used: &[PathBuf],
        deadline: Deadline<'_>,
    ) -> Result<Option<PathBuf>, BuildError> {
        let ([baseline, candidates @ ..], Ok(named)) = (builds, resolve(path)) else {
            return Ok(None);
        };
        match &baseline.origin {
            Origin::Path(folder) => {
                let within = |candidate: &BuildSpec| match &candidate.origin {
                    Origin::Path(own) => {
                        Some(named.strip_prefix(resolve(own).ok()?).ok()?.to_owned())
                    }
                    _ => None,
                };
                let copy = candidates.iter().find_map(within).map(|relative| folder.join(relative));
                Ok(copy.filter(|copy| copy.exists()))
            }
            Origin::Git { revision, .. } if !candidates.is_empty() => {
                let changed = ask(deadline, |git| changed_since(git, revision, &named, used))?;
                let Some(relative) = changed else { return Ok(None) };
                let scratch = self.new_scratch()?;
                let checkout = ask(deadline, |git| {
                    check_out(git, revision, &relative, &scratch, Needs::Workloads)
                })?;
                let failed = |cause| {
                    BuildError::file(path, format!("cannot read its copy in {revision}: {cause}"))
                };
                Ok(checkout.map_err(failed)?.map(|checkout| checkout.path))
            }
            _ => Ok(None),
        }
    }
}

/// The way to `named` from the current folder, if a workload there or a used file has changed.
fn changed_since(git: &Git<'_>, revision: &str, named: &Path, used: &[PathBuf]) -> Option<PathBuf> {
    let here = resolve(Path::new(".")).ok()?;
    let top = resolve(&git::top(git, &here)?).ok()?;
    let used: Vec<_> = used.iter().filter_map(|file| resolve(file).ok()).collect();
    let is_relevant = |file: &Path| {
        let is_workload =
            file.starts_with(named) && file.extension().is_some_and(|own| own == "toml");
        // Git names only the submodule or the link that a changed file lies under.
        is_workload || named.starts_with(file) || used.iter().any(|own| own.starts_with(file))
    };
    let changed = git::changed(git, revision, Tree::Working(&here), Scope::Repository, "ADMT");
    changed.iter().find(|file| is_relevant(&top.join(file)))?;
    let up: PathBuf = here.strip_prefix(&top).ok()?.iter().map(|_| "..").collect();
    Some(up.join(named.strip_prefix(&top).ok()?))
}
