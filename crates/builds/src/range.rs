//! From `git:A..B` to a build for each commit.

use std::path::Path;

use crate::error::BuildError;
use crate::git;
use crate::git_runner::ask;
use crate::shell::Deadline;
use crate::spec::{BuildSpec, Origin};

/// All builds of a case are on the GPU at once.
const MAX_COMMITS: usize = 100;

/// The builds, with a range at their head replaced by its commits, the oldest first.
pub fn with_commits(
    specs: &[BuildSpec],
    deadline: Deadline<'_>,
) -> Result<Vec<BuildSpec>, BuildError> {
    let refuse =
        |spec: &BuildSpec, cause| BuildError::file(Path::new(&spec.origin.to_string()), cause);
    if let Some(late) = specs.iter().skip(1).find(|spec| spec.is_range()) {
        let cause = "a range begins with its own baseline\n  name it first, once, and under one set of flags";
        return Err(refuse(late, cause.to_owned()));
    }
    let Some(spec @ BuildSpec { origin: Origin::Git { revision, folder }, .. }) = specs.first()
    else {
        return Ok(specs.to_vec());
    };
    let Some((first, last)) = revision.split_once("...").or(revision.split_once("..")) else {
        return Ok(specs.to_vec());
    };
    let [first, last] = [first, last].map(|end| if end.is_empty() { "HEAD" } else { end });
    let commits =
        ask(deadline, |git| git::range(git, first, last))?.map_err(|cause| refuse(spec, cause))?;
    match commits.len().saturating_sub(1) {
        0 => Err(refuse(
            spec,
            format!("`{last}` has no commit that `{first}` lacks\n  write git:OLD..NEW"),
        )),
        count if count > MAX_COMMITS => Err(refuse(
            spec,
            format!(
                "it has {count} commits, and the limit is {MAX_COMMITS}\n  name a shorter range, or use `git bisect run`"
            ),
        )),
        _ => {
            let build = |[commit, short, subject]: [String; 3]| BuildSpec {
                name: Some(
                    spec.name.as_ref().map_or(short.clone(), |own| format!("{own}-{short}")),
                ),
                origin: Origin::Git { revision: commit, folder: folder.clone() },
                flags: spec.flags.clone(),
                subject: Some(subject),
            };
            Ok(commits.into_iter().map(build).chain(specs[1..].iter().cloned()).collect())
        }
    }
}
