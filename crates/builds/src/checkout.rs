//! Reads a revision through an index and a folder of its own, so the repository is only read.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use shader_bench_record::Revision;

use crate::files::resolve;
use crate::folder::{Gap, is_build_file};
use crate::git::{SUBMODULE, commit_of, entries, unknown};
use crate::git_runner::{Git, command};
use crate::os;
use crate::shader_like::likeness;
use crate::source::kind::is_source;
use crate::source::text;

const LINK: &[u8] = b"120000";

#[derive(Clone)]
pub(crate) struct Checkout {
    /// The folder or file that was asked for.
    pub path: PathBuf,
    pub revision: Revision,
    pub gaps: Vec<Gap>,
}

/// Which files of a revision will be read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Needs {
    /// With their settings, and what they include.
    Shaders,
    /// Those too, and the workloads with their data.
    Workloads,
    /// A build command may read any file.
    Everything,
}

/// Writes a revision below `scratch`. None if it has nothing at `folder`.
pub(crate) fn check_out(
    git: &Git<'_>,
    revision: &str,
    folder: &Path,
    scratch: &Path,
    needs: Needs,
) -> Result<Option<Checkout>, String> {
    let has_command = needs == Needs::Everything;
    let here = Path::new(".");
    let top = git.line(here, &["rev-parse", "--show-toplevel"])?;
    let prefix = git.line(here, &["rev-parse", "--show-prefix"])?;
    let database = git.line(here, &["rev-parse", "--absolute-git-dir"])?;
    let commit = commit_of(git, here, revision).ok_or_else(|| unknown(git, revision))?;

    let tree = scratch.join("tree");
    let index = scratch.join("index");
    let (links, gaps, sources, documents) = Default::default();
    let is_whole = has_command;
    let can_link = os::can_link(scratch);
    let other_names = HashSet::new();
    let named = resolve(&tree.join(&prefix).join(folder)).map_err(|error| error.to_string())?;
    let mut writer = Writer {
        top,
        tree,
        named,
        index,
        is_whole,
        can_link,
        git,
        links,
        gaps,
        sources,
        documents,
        other_names,
    };
    writer.write(&database, &commit, Path::new(""))?;
    // A link with a shader's name may lead to a file of any name, and a source may include one.
    // Whether it does is for the compiler to say; here it is enough that the file's name occurs.
    let names_others = |source: &PathBuf| {
        let text = text::read(source).unwrap_or_default();
        let mut pieces = text.split(['"', '\'', '<', '>', '(', ')', '/', '\\', '\n']);
        pieces.any(|piece| writer.other_names.contains(OsStr::new(piece.trim())))
    };
    let may_name_data = |file: &PathBuf| {
        let text = text::read(file).unwrap_or_default();
        text.contains("passes")
            && ["file", "expect", "reference"].iter().any(|key| text.contains(key))
    };
    let may_name_headers = |file: &Path| {
        file.ends_with("build.toml") || text::read(file).is_ok_and(|text| text.contains("defines"))
    };
    let needs_more = || {
        writer.links.iter().any(|link| is_build_file(link))
            || writer.sources.iter().any(names_others)
            || writer.documents.iter().filter(|file| may_name_headers(file)).any(names_others)
            || needs == Needs::Workloads && writer.documents.iter().any(may_name_data)
    };
    if !writer.is_whole && needs_more() {
        fs::remove_dir_all(&writer.tree).map_err(|error| error.to_string())?;
        (writer.is_whole, writer.links, writer.gaps) = (true, Vec::new(), Vec::new());
        writer.write(&database, &commit, Path::new(""))?;
    }
    writer.cut_links_that_leave(has_command)?;

    let Writer { tree, gaps, .. } = writer;
    fs::create_dir_all(tree.join(&prefix)).map_err(|error| error.to_string())?;
    let named = tree.join(&prefix).join(folder);
    let path = resolve(&named).map_err(|error| error.to_string())?;
    if let Some(gap) = gaps.iter().find(|gap| path.starts_with(&gap.path)) {
        return Err(gap.cause.clone());
    }
    if !path.starts_with(&tree) || !path.exists() {
        return Ok(None);
    }
    // A file's own name says which shader it is, whatever it links to.
    let path = if path.is_dir() { path } else { named };
    Ok(Some(Checkout { path, revision: Revision { commit, dirty: false }, gaps }))
}

/// Writes a commit and its submodules into `tree`.
struct Writer<'a> {
    /// Of the working tree.
    top: PathBuf,
    tree: PathBuf,
    /// The folder or file that was asked for.
    named: PathBuf,
    index: PathBuf,
    is_whole: bool,
    can_link: bool,
    git: &'a Git<'a>,
    /// From the top of `tree`.
    links: Vec<PathBuf>,
    /// Absolute.
    sources: Vec<PathBuf>,
    documents: Vec<PathBuf>,
    /// The names of the files that are neither shaders nor TOML.
    other_names: HashSet<OsString>,
    gaps: Vec<Gap>,
}

impl Writer<'_> {
    /// A submodule may have no working tree any more, so `tree` takes its place.
    fn command(&self, database: &Path, place: &Path) -> Command {
        let mut git = command(&self.tree.join(place));
        git.args(["-c", "core.autocrlf=false", "-c", "core.symlinks=true"]);
        git.args(["-c", "core.longpaths=true"]);
        git.env("GIT_DIR", database).env("GIT_WORK_TREE", ".").env("GIT_INDEX_FILE", &self.index);
        git
    }

    /// Shaders that cannot be run are written too, so that a change to one is seen.
    fn may_be_shader(&self, path: &Path) -> bool {
        likeness(path).is_some() && self.tree.join(path).starts_with(&self.named)
    }

    fn write(&mut self, database: &Path, commit: &str, place: &Path) -> Result<(), String> {
        fs::create_dir_all(self.tree.join(place)).map_err(|error| error.to_string())?;
        let command = || self.command(database, place);
        self.git.output(command().args(["read-tree", "--no-recurse-submodules", commit]))?;
        let listed = self.git.output(command().args(["ls-files", "--stage", "-z"]))?;
        let is_needed = |mode, path: &Path| match mode {
            LINK => self.can_link,
            _ => self.is_whole || is_build_file(path) || self.may_be_shader(&place.join(path)),
        };
        let files = entries(&listed).filter(|&(mode, _, path)| is_needed(mode, path));
        let files: Vec<_> = files.map(|(_, _, path)| path).collect();
        for files in files.chunks(os::MAX_PATH_ARGUMENTS) {
            self.git.output(command().args(["checkout-index", "--"]).args(files))?;
        }
        for (mode, object, path) in entries(&listed) {
            let name = path.file_name().filter(|_| !is_build_file(path));
            self.other_names.extend(name.map(OsStr::to_owned));
            match mode {
                LINK if self.can_link => self.links.push(place.join(path)),
                LINK => {
                    let cause = format!(
                        "the symbolic link {} cannot be made\n  turn on Developer Mode in Windows",
                        place.join(path).display()
                    );
                    self.gaps.push(Gap {
                        path: self.tree.join(place).join(path),
                        target: object.to_owned(),
                        cause,
                    });
                }
                SUBMODULE => self.write_submodule((database, commit, place), path, object)?,
                _ if is_source(path) => self.sources.push(self.tree.join(place).join(path)),
                _ if path.extension().is_some_and(|extension| extension == "toml") => {
                    self.documents.push(self.tree.join(place).join(path));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn write_submodule(
        &mut self,
        parent: (&Path, &str, &Path),
        path: &Path,
        commit: &str,
    ) -> Result<(), String> {
        let place = parent.2.join(path);
        fs::create_dir_all(self.tree.join(&place)).map_err(|error| error.to_string())?;
        let has_commit = |database: &PathBuf| {
            self.git.output(self.command(database, &place).args(["cat-file", "-e", commit])).is_ok()
        };
        let checked_out = self.top.join(&place).join(".git");
        let Some(database) =
            [checked_out].into_iter().chain(self.stores(parent, path)).find(has_commit)
        else {
            let cause = format!(
                "this clone lacks commit {commit:.12} of the submodule {0}\n  run `git submodule \
                 update --init --recursive` and `git -C {0} fetch origin {commit}`",
                place.display()
            );
            self.gaps.push(Gap { path: self.tree.join(place), target: commit.to_owned(), cause });
            return Ok(());
        };
        self.write(&database, commit, &place)
    }

    /// Where git keeps a submodule's commits, even after it was moved, removed or deinitialised.
    fn stores(&self, (database, commit, place): (&Path, &str, &Path), path: &Path) -> Vec<PathBuf> {
        let command = || self.command(database, place);
        let blob = format!("{commit}:.gitmodules");
        let settings = self.git.output(command().args(["config", "-z", "--list", "--blob", &blob]));
        let settings = String::from_utf8_lossy(&settings.unwrap_or_default()).into_owned();
        let name = settings.split('\0').find_map(|setting| {
            let (key, _) =
                setting.split_once('\n').filter(|(_, value)| Path::new(value) == path)?;
            key.strip_prefix("submodule.")?.strip_suffix(".path")
        });
        let folder = |option| {
            let printed = self
                .git
                .output(command().args(["rev-parse", "--path-format=absolute", option]))
                .ok()?;
            Some(os::path_from_bytes(printed.trim_ascii_end()).join("modules").join(name?))
        };
        ["--git-dir", "--git-common-dir"].into_iter().filter_map(folder).collect()
    }

    /// What lies outside the commit is not that revision's. A build command may still follow a
    /// link to the system's files, but not one into the working tree.
    fn cut_links_that_leave(&mut self, has_command: bool) -> Result<(), String> {
        let top = resolve(&self.top).map_err(|error| error.to_string())?;
        let leaves = |link: &&PathBuf| {
            resolve(&self.tree.join(link)).is_ok_and(|target| {
                let reaches_working_tree = target.starts_with(&top) || top.starts_with(&target);
                !target.starts_with(&self.tree) && (!has_command || reaches_working_tree)
            })
        };
        for link in Vec::from_iter(self.links.iter().filter(leaves)) {
            let path = self.tree.join(link);
            let target = path.read_link().unwrap_or_default();
            fs::remove_file(&path).map_err(|error| error.to_string())?;
            let cause = format!(
                "the symbolic link {} leads out of the revision, to {}\n  \
                 commit a relative link to a file of the repository",
                link.display(),
                target.display()
            );
            self.gaps.push(Gap { path, target: target.display().to_string(), cause });
        }
        Ok(())
    }
}
