//! Asks git about commits and the working tree.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use shader_bench_record::Revision;

use crate::files::{folder_of, resolve};
use crate::folder::Gap;
use crate::git_runner::{Git, command};
use crate::os;

pub(crate) const SUBMODULE: &[u8] = b"160000";

pub(crate) fn commit_of(git: &Git<'_>, folder: &Path, revision: &str) -> Option<String> {
    let commit =
        git.line(folder, &["rev-parse", "--verify", "--quiet", &format!("{revision}^{{commit}}")]);
    Some(commit.ok()?.to_str()?.to_owned())
}

/// The commit where `last` leaves `first`, and those from there to `last` by first parents. Each
/// comes with its short name and its subject line.
pub(crate) fn range(git: &Git<'_>, first: &str, last: &str) -> Result<Vec<[String; 3]>, String> {
    let here = Path::new(".");
    git.line(here, &["rev-parse", "--git-dir"])?;
    let [start, end] =
        [first, last].map(|end| commit_of(git, here, end).ok_or_else(|| unknown(git, end)));
    let (start, end) = (start?, end?);
    let base = git
        .line(here, &["merge-base", &start, &end])
        .map_err(|_| format!("`{first}` and `{last}` have no commit in common in this clone"))?;
    let base = base.to_string_lossy();
    let list = |which: &[&str]| {
        git.output(
            command(here).args(["rev-list", "--no-commit-header", "--format=%H %h %s"]).args(which),
        )
    };
    let later = ["--first-parent", "--ancestry-path", "--reverse", &format!("{base}..{end}"), "--"];
    let lines = [list(&["-1", &base, "--"])?, list(&later)?].concat();
    let commit = |line: &str| {
        let mut words = line.splitn(3, ' ');
        [(); 3].map(|()| words.next().unwrap_or_default().to_owned())
    };
    Ok(String::from_utf8_lossy(&lines).lines().map(commit).collect())
}

/// The mode, object and path of each file that `ls-files --stage -z` listed.
pub(crate) fn entries(listed: &[u8]) -> impl Iterator<Item = (&[u8], &str, &Path)> {
    listed.split(|&byte| byte == 0).filter_map(|entry| {
        let tab = entry.iter().position(|&byte| byte == b'\t')?;
        let mut words = entry[..tab].split(|&byte| byte == b' ');
        let mode = words.next()?;
        let object = str::from_utf8(words.next()?).ok()?;
        Some((mode, object, os::path_from_bytes(&entry[tab + 1..])))
    })
}

/// The commit under a folder or file of the working tree, if it is in a repository.
/// The tree is dirty if a tracked file changed, or if one of the build's `files` is not tracked.
pub(crate) fn describe<'a>(
    git: &Git<'_>,
    path: &Path,
    files: impl Iterator<Item = &'a str>,
) -> Option<Revision> {
    let folder = if path.is_dir() { path } else { folder_of(path) };
    let commit = commit_of(git, folder, "HEAD")?;
    let changes =
        git.output(command(folder).args(["status", "--porcelain", "--untracked-files=no"])).ok()?;
    let files: Vec<_> = files.filter_map(|file| resolve(&folder.join(file)).ok()).collect();
    let listing = ["ls-files", "--recurse-submodules", "-z", "--"];
    let list = |files| git.paths_if_any(command(folder).args(listing).args(files));
    let tracked = files.chunks(os::MAX_PATH_ARGUMENTS).flat_map(list);
    let tracked: HashSet<_> = tracked.filter_map(|file| resolve(&folder.join(file)).ok()).collect();
    let dirty = !changes.is_empty() || !files.iter().all(|file| tracked.contains(file));
    Some(Revision { commit, dirty })
}

/// A folder as it is now, or at a commit. The path is from the current folder.
#[derive(Clone, Copy)]
pub(crate) enum Tree<'a> {
    Working(&'a Path),
    Commit(&'a str, &'a Path),
}

#[derive(Clone, Copy)]
pub(crate) enum Scope {
    /// The files in the tree's folder, with paths from there.
    Folder,
    /// All files, with paths from the top.
    Repository,
}

pub(crate) fn top(git: &Git<'_>, folder: &Path) -> Option<PathBuf> {
    git.line(folder, &["rev-parse", "--show-toplevel"]).ok()
}

/// The files that differ from those of `base`, in one of the ways that `--diff-filter` names.
pub(crate) fn changed(
    git: &Git<'_>,
    base: &str,
    tree: Tree<'_>,
    scope: Scope,
    filter: &str,
) -> Vec<PathBuf> {
    let (place, commit, folder) = match tree {
        Tree::Working(folder) => (folder, None, folder),
        Tree::Commit(commit, folder) => (Path::new("."), Some(commit), folder),
    };
    let Some(base) = commit_of(git, place, base) else { return Vec::new() };
    let mut diff = command(place);
    diff.args(["diff", "--name-only", "-z", "--no-renames", "--no-relative"]);
    let files =
        git.paths(diff.arg(format!("--diff-filter={filter}")).arg(base).args(commit).arg("--"));
    let (Scope::Folder, Some(top), Ok(folder)) = (scope, top(git, place), resolve(folder)) else {
        return files;
    };
    let top = resolve(&top).unwrap_or(top);
    files
        .iter()
        .filter_map(|file| Some(top.join(file).strip_prefix(&folder).ok()?.to_owned()))
        .collect()
}

/// Every file of the repository that git does not ignore, from the top.
pub(crate) fn files(git: &Git<'_>, tree: Tree<'_>) -> Vec<PathBuf> {
    match tree {
        Tree::Commit(commit, _) => git.paths(command(Path::new(".")).args([
            "ls-tree",
            "-r",
            "-z",
            "--name-only",
            "--full-tree",
            commit,
        ])),
        Tree::Working(folder) => {
            let Some(top) = top(git, folder) else { return Vec::new() };
            let mut files = git.paths(command(&top).args([
                "ls-files",
                "-z",
                "--cached",
                "--others",
                "--exclude-standard",
            ]));
            files.retain(|file| top.join(file).exists());
            files
        }
    }
}

/// What git ignores below a folder, from there. It is nothing if it ignores the folder itself.
pub(crate) fn ignored(git: &Git<'_>, folder: &Path) -> HashSet<PathBuf> {
    if git
        .output(Command::new("git").current_dir(folder).args(["check-ignore", "--quiet", "."]))
        .is_ok()
    {
        return HashSet::new();
    }
    let listing = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
    git.paths_if_any(command(folder).args(listing)).into_iter().collect()
}

/// The submodules below a folder of the working tree that are not checked out.
pub(crate) fn empty_submodules(git: &Git<'_>, folder: &Path) -> Vec<Gap> {
    let listed =
        git.output(command(folder).args(["ls-files", "--stage", "-z"])).unwrap_or_default();
    let mut gaps = Vec::new();
    for (_, commit, path) in entries(&listed).filter(|(mode, ..)| *mode == SUBMODULE) {
        let inner = folder.join(path);
        if inner.join(".git").exists() {
            gaps.extend(empty_submodules(git, &inner));
        } else if !fs::read_dir(&inner).is_ok_and(|mut files| files.next().is_some()) {
            let cause = format!(
                "the submodule {} is not checked out\n  run `git submodule update --init --recursive`",
                path.display()
            );
            gaps.extend(resolve(&inner).map(|path| Gap { path, target: commit.to_owned(), cause }));
        }
    }
    gaps
}

pub(crate) fn unknown(git: &Git<'_>, revision: &str) -> String {
    let shallow = git.line(Path::new("."), &["rev-parse", "--is-shallow-repository"]);
    if shallow.is_ok_and(|answer| answer == Path::new("true")) {
        return format!(
            "`{revision}` is not in this shallow clone\n  run `git fetch --unshallow`, \
             or set `fetch-depth: 0` on actions/checkout"
        );
    }
    let name = revision.split(['~', '^']).next().unwrap_or(revision);
    let name = name.strip_prefix("origin/").unwrap_or(name);
    format!(
        "`{revision}` is no revision of this repository\n  if it is on the remote, run `git fetch origin {name}`"
    )
}
