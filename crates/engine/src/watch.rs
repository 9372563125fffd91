//! Waits for a comparison's inputs to change.
//!
//! A run's own commands write files too. So what happens during a run counts only if it leaves a
//! source file with other contents than it had before; between runs, any save counts.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use notify::{RecommendedWatcher, RecursiveMode, Watcher as _};
use shader_bench_builds::files::{folder_of, read_limited, resolve};
use shader_bench_builds::{Origin, is_searched};
use shader_bench_shader::sha256;
use walkdir::WalkDir;

use crate::error::Error;
use crate::images::Images;
use crate::options::{Options, Workloads};
use crate::progress::Cancellation;
use crate::store::RESULTS_FOLDER;

/// An editor's save is several events. It is over when none has come for this long.
const QUIET: Duration = Duration::from_millis(150);
/// A larger file is known by its length and time.
const MAX_HASHED_BYTES: u64 = 4 << 20;

const SOURCE_EXTENSIONS: [&str; 23] = [
    "wgsl", "wgsli", "wesl", "spv", "spvasm", "glsl", "comp", "frag", "vert", "hlsl", "hlsli",
    "slang", "metal", "h", "hpp", "inc", "inl", "rs", "toml", "npy", "png", "py", "sh",
];

/// Follows the files of one run: make it before the run, and [`wait`](Self::wait) after it.
pub struct Watcher {
    watcher: RecommendedWatcher,
    events: Receiver<notify::Result<notify::Event>>,
    /// In these, new files count too.
    folders: BTreeSet<PathBuf>,
    /// With what each held before the run.
    sources: BTreeMap<PathBuf, Option<String>>,
    outputs: Vec<PathBuf>,
    /// A build command may include a file of any name.
    takes_any_name: bool,
}

fn fingerprint(path: &Path) -> Option<String> {
    read_limited(path, MAX_HASHED_BYTES).map(|bytes| sha256([bytes])).ok().or_else(|| {
        let metadata = path.metadata().ok()?;
        Some(format!("{} {:?}", metadata.len(), metadata.modified().ok()))
    })
}

fn is_source(path: &Path) -> bool {
    path.extension().is_some_and(|own| SOURCE_EXTENSIONS.iter().any(|extension| own == *extension))
}

/// What editors write beside the file that they save.
fn is_editors_own(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.ends_with(['~', '#']) || name.ends_with(".tmp") || name.parse::<u32>().is_ok()
}

impl Watcher {
    /// Follows the builds' folders, the workloads and a profile file, but for the run's `outputs`.
    pub fn new(options: &Options, outputs: &[&Path]) -> Result<Self, Error> {
        let (sender, events) = mpsc::channel();
        let watcher =
            notify::recommended_watcher(sender).map_err(|error| Error::Watch(error.to_string()))?;
        let outputs =
            outputs.iter().flat_map(|path| [path.to_path_buf(), Images::folder_beside(path)]);
        let outputs =
            outputs.chain([RESULTS_FOLDER.into()]).flat_map(|output| resolve(&output)).collect();
        let (takes_any_name, (folders, sources)) =
            (options.build_command.is_some(), Default::default());
        let mut new = Self { watcher, events, folders, sources, outputs, takes_any_name };

        let builds = options.builds.iter().filter_map(|build| match &build.origin {
            Origin::Path(path) => Some((path, takes_any_name)),
            _ => None,
        });
        let workloads = match &options.workloads {
            Workloads::Path(path) => Some((path, false)),
            _ => None,
        };
        for (path, has_includes) in builds.chain(workloads) {
            let is_folder = path.is_dir();
            let depth = if is_folder || has_includes { usize::MAX } else { 1 };
            new.add_folder(if is_folder { path } else { folder_of(path) }, depth)?;
            if !is_folder {
                new.add_file(path)?;
            }
        }
        if Path::new(&options.profile).is_file() {
            new.add_file(options.profile.as_ref())?;
        }
        Ok(new)
    }

    /// Follows one more file, which need not exist.
    pub fn add_file(&mut self, path: &Path) -> Result<(), Error> {
        let Ok(path) = resolve(path) else { return Ok(()) };
        self.listen(folder_of(&path))?;
        self.sources.entry(path).or_insert_with_key(|path| fingerprint(path));
        Ok(())
    }

    fn add_folder(&mut self, root: &Path, depth: usize) -> Result<(), Error> {
        let is_output = |path: &Path| resolve(path).is_ok_and(|path| self.is_output(&path));
        let walk = WalkDir::new(root).follow_links(true).max_depth(depth).into_iter();
        let walk = walk.filter_entry(|entry| {
            entry.depth() == 0 || is_searched(entry.path()) && !is_output(entry.path())
        });
        for entry in Vec::from_iter(walk.flatten()) {
            if entry.file_type().is_dir() && entry.depth() < depth {
                let Ok(folder) = resolve(entry.path()) else { continue };
                self.listen(&folder)?;
                self.folders.insert(folder);
            } else if is_source(entry.path()) {
                self.add_file(entry.path())?;
            }
        }
        Ok(())
    }

    /// Editors save by renaming, so it is folders that are watched, and not files.
    fn listen(&mut self, folder: &Path) -> Result<(), Error> {
        if self.folders.contains(folder) || !folder.is_dir() {
            return Ok(());
        }
        let watched = self.watcher.watch(folder, RecursiveMode::NonRecursive);
        watched.map_err(|error| Error::Watch(error.to_string()))
    }

    fn is_output(&self, path: &Path) -> bool {
        self.outputs.iter().any(|output| path.starts_with(output))
    }

    /// The files that are written until no more of those that count have been for a moment.
    fn written(&self, counts: impl Fn(&Path) -> bool) -> BTreeSet<PathBuf> {
        let mut paths = BTreeSet::new();
        let mut heard_at = Instant::now();
        while let Ok(event) = self.events.recv_timeout(QUIET.saturating_sub(heard_at.elapsed())) {
            for path in event
                .into_iter()
                .filter(|event| !event.kind.is_access())
                .flat_map(|event| event.paths)
            {
                if counts(&path) {
                    heard_at = Instant::now();
                }
                paths.insert(path);
            }
        }
        paths
    }

    /// Returns a file that changed since this was made, or none if cancelled first. `on_idle` is
    /// called once it is clear that the run itself left nothing to do.
    pub fn wait(self, cancellation: &Cancellation, on_idle: impl FnOnce()) -> Option<PathBuf> {
        let by_the_run = self.written(|_| false);
        let edited = self.sources.iter().find(|(path, before)| fingerprint(path) != **before);
        if let Some((path, _)) = edited.filter(|_| !cancellation.is_cancelled()) {
            return Some(path.clone());
        }
        let counts = |path: &Path| {
            let is_beside_sources = self.folders.contains(folder_of(path))
                && is_searched(path)
                && !self.is_output(path)
                && !is_editors_own(path);
            let may_be_included = self.takes_any_name && !by_the_run.contains(path);
            self.sources.contains_key(path)
                || self.folders.contains(path)
                || is_beside_sources && (is_source(path) || path.is_dir() || may_be_included)
        };
        if !cancellation.is_cancelled() {
            on_idle();
        }
        while !cancellation.is_cancelled() {
            if let Some(path) = self.written(counts).into_iter().find(|path| counts(path)) {
                return Some(path);
            }
        }
        None
    }
}
