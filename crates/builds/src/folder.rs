//! Finds files in a build's folder.

use std::collections::HashSet;
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};
use std::sync::OnceLock;

use walkdir::WalkDir;

use crate::error::BuildError;
use crate::files::resolve;
use crate::source::kind::language_of;

/// A part of a build that cannot be seen, such as a submodule that was never fetched.
#[derive(Clone, Debug)]
pub(crate) struct Gap {
    /// Absolute, and without links.
    pub path: PathBuf,
    /// The commit of a submodule, or where a link leads.
    pub target: String,
    /// It names the part and the way out.
    pub cause: String,
}

pub(crate) struct Folder {
    pub root: PathBuf,
    /// The folder as errors name it.
    pub shown: PathBuf,
    pub gaps: Vec<Gap>,
    /// The files and folders that git ignores, where the baseline is a revision, which cannot have them.
    pub ignored: HashSet<PathBuf>,
    /// Without, and with, what lies behind links to folders.
    listings: [OnceLock<Listing>; 2],
}

/// What a search does at a link to a folder.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Links {
    Followed,
    Skipped,
}

#[derive(Default)]
struct Listing {
    files: Vec<PathBuf>,
    /// Links that lead nowhere.
    broken: Vec<PathBuf>,
    /// The first folder that could not be read, and why.
    unreadable: Option<(PathBuf, String)>,
}

impl Folder {
    pub fn new(root: &Path, shown: &Path, gaps: Vec<Gap>) -> Self {
        Self {
            root: root.to_owned(),
            shown: shown.to_owned(),
            gaps,
            ignored: HashSet::new(),
            listings: Default::default(),
        }
    }

    pub fn error(&self, file: &Path, cause: impl ToString) -> BuildError {
        BuildError::file(&self.shown.join(file), cause)
    }

    /// Whether this very path is there. One that cannot be seen is an error, and not absent.
    pub fn has(&self, file: &Path) -> Result<bool, BuildError> {
        if !file.components().all(|part| matches!(part, Component::Normal(_))) {
            return Ok(false);
        }
        self.refuse_gap_at(file)?;
        match self.root.join(file).symlink_metadata() {
            Ok(_) => Ok(true),
            Err(error) if is_absence(&error) => Ok(false),
            Err(error) => Err(self.error(file, error)),
        }
    }

    fn refuse_gap_at(&self, file: &Path) -> Result<(), BuildError> {
        let Ok(path) = resolve(&self.root.join(file)) else { return Ok(()) };
        let gap = self.gaps.iter().find(|gap| path.starts_with(&gap.path));
        gap.map_or(Ok(()), |gap| Err(BuildError::file(&self.shown, &gap.cause)))
    }

    /// The files with any of these relative paths: at the top, or else in subfolders, or else
    /// behind links. Below the top, `is_free` passes over those that are meant for something else.
    pub fn find(
        &self,
        names: &[PathBuf],
        is_free: impl Fn(&Path) -> bool,
    ) -> Result<Vec<PathBuf>, BuildError> {
        let mut found = Vec::new();
        for name in names {
            found.extend(self.has(name)?.then(|| name.clone()));
        }
        let fits = |file: &&PathBuf| names.iter().any(|name| file.ends_with(name)) && is_free(file);
        if found.is_empty() {
            let gaps = self.gaps.iter().filter_map(|gap| gap.path.strip_prefix(&self.root).ok());
            let gaps: Vec<_> = gaps.map(Path::to_owned).collect();
            gaps.iter().filter(fits).try_for_each(|file| self.refuse_gap_at(file))?;
        }
        for links in [Links::Skipped, Links::Followed] {
            if found.is_empty() {
                found.extend(self.listing(links)?.files.iter().filter(fits).cloned());
            }
        }
        let mut targets = HashSet::new();
        found.retain(|file| {
            resolve(&self.root.join(file)).map_or(true, |target| targets.insert(target))
        });
        Ok(found)
    }

    /// The file that was found, unless there are several.
    pub fn only(&self, mut found: Vec<PathBuf>) -> Result<Option<PathBuf>, BuildError> {
        let [first, second, ..] = &found[..] else { return Ok(found.pop()) };
        let cause = format!(
            "both {} and {} could be meant\n  keep one of them, or name the subfolder",
            first.display(),
            second.display()
        );
        Err(BuildError::file(&self.shown, cause))
    }

    /// Fails unless all of the folder could be seen, so that what was not found is not there.
    pub fn confirm_absence(&self, shader: &str) -> Result<(), BuildError> {
        let root = resolve(&self.root).map_err(|error| BuildError::file(&self.shown, error))?;
        let listing = self.listing(Links::Followed)?;
        let links = listing.broken.iter().filter_map(|link| resolve(&self.root.join(link)).ok());
        let places: Vec<_> = links.chain([root]).collect();
        let is_reached = |gap: &&Gap| {
            language_of(&gap.path).is_none()
                && places
                    .iter()
                    .any(|place| gap.path.starts_with(place) || place.starts_with(&gap.path))
        };
        let broken = listing.broken.iter().find(|link| link.extension().is_none());
        let cause = match (self.gaps.iter().find(is_reached), broken) {
            (Some(gap), _) => gap.cause.clone(),
            (None, Some(link)) => format!("the link {} leads nowhere", link.display()),
            (None, None) => return Ok(()),
        };
        Err(BuildError::file(&self.shown, format!("`{shader}` was not found, and {cause}")))
    }

    /// Every shader file, but for those behind links to folders.
    pub fn shader_files(&self) -> Result<impl Iterator<Item = &PathBuf>, BuildError> {
        Ok(self.listing(Links::Skipped)?.files.iter().filter(|file| language_of(file).is_some()))
    }

    /// Every shader and TOML file, with those behind links and links that lead nowhere.
    pub fn all_files(&self) -> Result<impl Iterator<Item = &PathBuf>, BuildError> {
        let Listing { files, broken, .. } = self.listing(Links::Followed)?;
        Ok(files.iter().chain(broken.iter().filter(|file| language_of(file).is_some())))
    }

    /// The plan files that can be seen, but for those behind links to folders.
    pub fn plan_files(&self) -> impl Iterator<Item = &PathBuf> {
        let files = self.partial_listing(Links::Skipped).files.iter();
        files.filter(|file| is_plan(file))
    }

    fn partial_listing(&self, links: Links) -> &Listing {
        self.listings[links as usize].get_or_init(|| self.list(links))
    }

    /// Fails unless it is whole.
    fn listing(&self, links: Links) -> Result<&Listing, BuildError> {
        let listing = self.partial_listing(links);
        match &listing.unreadable {
            Some((path, cause)) => {
                Err(self.error(path, format!("it cannot be searched for shaders: {cause}")))
            }
            None => Ok(listing),
        }
    }

    fn list(&self, links: Links) -> Listing {
        let relative = |path: &Path| path.strip_prefix(&self.root).unwrap_or(path).to_owned();
        let walk =
            WalkDir::new(&self.root).follow_links(links == Links::Followed).sort_by_file_name();
        let mut listing = Listing::default();
        for entry in
            walk.into_iter().filter_entry(|entry| entry.depth() == 0 || is_searched(entry.path()))
        {
            let error = match entry {
                Ok(entry) => {
                    let is_wanted = is_build_file(entry.path()) && !entry.file_type().is_dir();
                    listing.files.extend(is_wanted.then(|| relative(entry.path())));
                    continue;
                }
                Err(error) => error,
            };
            let path = error.path().unwrap_or(&self.root);
            match error.io_error() {
                // A link back to a folder above it leads to nothing new.
                None => {}
                Some(_) if error.depth() > 0 && !is_searched(path) => {}
                Some(cause) if path.is_symlink() && cause.kind() != ErrorKind::PermissionDenied => {
                    listing.broken.push(relative(path));
                }
                Some(cause) if is_absence(cause) => {}
                Some(cause) => {
                    listing.unreadable.get_or_insert((relative(path), cause.to_string()));
                }
            }
        }
        listing
    }
}

fn is_absence(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::InvalidFilename
    )
}

/// False for hidden files and folders, and for the caches of build tools, which hold stale copies.
pub fn is_searched(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    !(name.starts_with('.') || name == "node_modules" || path.join("CACHEDIR.TAG").exists())
}

pub(crate) fn is_plan(file: &Path) -> bool {
    file.to_string_lossy().ends_with(".plan.toml")
}

/// Whether a file could be part of a build, going by its name.
pub(crate) fn is_build_file(path: &Path) -> bool {
    language_of(path).is_some() || path.extension().is_some_and(|extension| extension == "toml")
}
