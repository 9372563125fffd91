//! Finds the shader code that changed in a candidate, and that nothing in the run has read.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use shader_bench_record::{FileFinding, Finding};
use shader_bench_shader::{MAX_SHADER_BYTES, sha256};
use walkdir::WalkDir;

use crate::files::{portable, read_limited, resolve};
use crate::folder::{Folder, is_searched};
use crate::shader_like::{Likeness, included_names, likeness, reads_like_a_shader};
use crate::source::kind::is_source;

/// A file of the candidate that may be shader code.
struct File {
    likeness: Likeness,
    is_shader: bool,
    /// Whether it runs, or a compiler read it for a shader that runs.
    is_read: bool,
    is_changed: bool,
    includes: Vec<String>,
}

/// `before` is the baseline's folder, and `after` the candidate's. `read` holds the candidate's files that were read, from its folder.
pub(crate) fn unread(
    before: &Folder,
    after: &Folder,
    read: &BTreeSet<PathBuf>,
    candidate_name: Option<&str>,
) -> Vec<FileFinding> {
    let mut findings = unseen_parts(before, after);
    let target = |file: &Path| resolve(&after.root.join(file)).unwrap_or_default();
    let read: HashSet<_> = read.iter().map(|file| target(file)).collect();
    let paths = shader_like_files(after);
    if paths.iter().any(|path| !read.contains(&target(path))) {
        let mut files = compare(before, after, paths, |path| read.contains(&target(path)));
        let stale = count_compiled_sources(&mut files);
        let included = changed_through_includes(&files);
        let open = files.iter().filter(|(_, file)| file.is_shader && !file.is_read);
        findings.extend(open.filter_map(|(path, file)| {
            let finding = match (file.is_changed, included.contains(path)) {
                (false, false) => return None,
                _ if stale.contains(path) => Finding::unchecked(
                    "it changed, and the compiled file that runs in its place did not",
                    "compile it again",
                ),
                (true, _) => explain("it changed", path, file.likeness, after),
                (false, true) => {
                    explain("a file that it includes changed", path, file.likeness, after)
                }
            };
            Some((path.clone(), finding))
        }));
    }
    let found = |(path, finding): (PathBuf, Finding)| FileFinding {
        file: portable(&path),
        candidate_name: candidate_name.map(str::to_owned),
        finding,
    };
    findings.into_iter().map(found).collect()
}

fn explain(change: &str, path: &Path, likeness: Likeness, folder: &Folder) -> Finding {
    let mut places = path.ancestors().filter(|place| !place.as_os_str().is_empty());
    let (cause, remedy) = match likeness {
        _ if places.any(|place| !is_searched(&folder.root.join(place))) => (
            "hidden files, `node_modules` and caches are not searched",
            "name its folder as the build",
        ),
        Likeness::Runnable => {
            ("no workload runs it", "write one with `bench init`, or guess with --corpus")
        }
        Likeness::Header => ("no shader that ran includes it", "run a shader that does"),
        Likeness::Foreign | Likeness::Shared => (
            "no shader that ran is or includes a file of this kind",
            "turn it into compute, vertex or fragment SPIR-V or WGSL with --build-command",
        ),
    };
    Finding::unchecked(format!("{change}, and {cause}"), remedy)
}

/// The submodules and links that cannot be read, where they are not what the baseline has.
fn unseen_parts(before: &Folder, after: &Folder) -> Vec<(PathBuf, Finding)> {
    let parts = |folder: &Folder| -> BTreeSet<_> {
        let root = resolve(&folder.root).unwrap_or_default();
        let gaps = folder.gaps.iter();
        gaps.filter_map(|gap| {
            Some((gap.path.strip_prefix(&root).ok()?.to_owned(), gap.target.clone()))
        })
        .collect()
    };
    let finding = Finding::unchecked(
        "it changed, and cannot be read, so it may hold shaders",
        "fetch the submodule, or make the link lead to a file of the repository",
    );
    parts(after)
        .difference(&parts(before))
        .map(|(path, _)| (path.clone(), finding.clone()))
        .collect()
}

/// Unlike a build's own listing, this one enters hidden folders and caches.
fn shader_like_files(folder: &Folder) -> Vec<PathBuf> {
    let relative = |path: &Path| path.strip_prefix(&folder.root).unwrap_or(path).to_owned();
    let walk = WalkDir::new(&folder.root).follow_links(true).into_iter();
    let entries = walk.filter_entry(|entry| {
        entry.file_name() != ".git" && !folder.ignored.contains(&relative(entry.path()))
    });
    let files = entries.flatten().filter(|entry| entry.file_type().is_file());
    files.map(|entry| relative(entry.path())).filter(|path| likeness(path).is_some()).collect()
}

/// Git and editors change the line ends of a text, so they are no part of it.
fn contents(folder: &Folder, file: &Path) -> Option<Vec<u8>> {
    let bytes = read_limited(&folder.root.join(file), MAX_SHADER_BYTES).ok()?;
    Some(
        String::from_utf8(bytes)
            .map_or_else(|binary| binary.into_bytes(), |text| text.replace("\r\n", "\n").into()),
    )
}

fn compare(
    before: &Folder,
    after: &Folder,
    paths: Vec<PathBuf>,
    is_read: impl Fn(&Path) -> bool,
) -> BTreeMap<PathBuf, File> {
    let kept: HashSet<_> = paths.iter().collect();
    let gone = shader_like_files(before).into_iter().filter(|path| !kept.contains(path));
    let moved: HashSet<_> =
        gone.filter_map(|path| Some(sha256([contents(before, &path)?]))).collect();
    let mut files = BTreeMap::new();
    for path in &paths {
        let Some(likeness) = likeness(path) else { continue };
        let bytes = contents(after, path);
        let is_changed = match (contents(before, path), &bytes) {
            (None, Some(bytes)) => !bytes.is_empty() && !moved.contains(&sha256([bytes])),
            (earlier, _) => earlier != bytes,
        };
        let text = String::from_utf8_lossy(bytes.as_deref().unwrap_or_default());
        let is_read = is_read(path);
        let is_shader = likeness != Likeness::Shared || is_read || reads_like_a_shader(&text);
        let includes = included_names(&text).map(str::to_owned).collect();
        files.insert(path.clone(), File { likeness, is_shader, is_read, is_changed, includes });
    }
    let shaders = files.values().filter(|file| file.is_shader).collect();
    for path in with_includes(&files, shaders) {
        files.entry(path).and_modify(|file| file.is_shader = true);
    }
    files
}

fn name_of(path: &Path) -> &str {
    path.file_name().and_then(OsStr::to_str).unwrap_or_default()
}

/// The files that these include, directly or not.
fn with_includes<'a>(
    files: &'a BTreeMap<PathBuf, File>,
    mut waiting: Vec<&'a File>,
) -> BTreeSet<PathBuf> {
    let mut by_name = BTreeMap::<_, Vec<_>>::new();
    files
        .iter()
        .for_each(|(path, file)| by_name.entry(name_of(path)).or_default().push((path, file)));
    let mut found = BTreeSet::new();
    while let Some(file) = waiting.pop() {
        for (path, included) in
            file.includes.iter().filter_map(|name| by_name.remove(&**name)).flatten()
        {
            found.insert(path.clone());
            waiting.push(included);
        }
    }
    found
}

/// The shaders that include a changed file, directly or not, and that nothing includes in turn.
fn changed_through_includes(files: &BTreeMap<PathBuf, File>) -> BTreeSet<PathBuf> {
    let included = with_includes(files, files.values().filter(|file| file.is_shader).collect());
    let changed = included.iter().filter(|path| files[*path].is_changed);
    let mut names: HashSet<_> = changed.map(|path| name_of(path)).collect();
    let mut found = BTreeSet::new();
    loop {
        let is_next = |(path, file): &(&PathBuf, &File)| {
            !found.contains(*path) && file.includes.iter().any(|name| names.contains(&**name))
        };
        let next: Vec<_> = files.iter().filter(is_next).map(|(path, _)| path).collect();
        if next.is_empty() {
            return &found - &included;
        }
        names.extend(next.iter().map(|path| name_of(path)));
        found.extend(next.into_iter().cloned());
    }
}

/// A compiled file runs in place of the source beside it. If that file changed, the source and its
/// includes count as read. Returns the sources whose compiled file did not change.
fn count_compiled_sources(files: &mut BTreeMap<PathBuf, File>) -> BTreeSet<PathBuf> {
    let mut fresh = BTreeSet::new();
    let mut stale = BTreeSet::new();
    let sources = files.iter().filter(|(path, file)| !file.is_read && is_source(path));
    let sources: Vec<_> = sources.map(|(path, _)| path).collect();
    let mut namesakes = HashMap::<_, u32>::new();
    sources.iter().for_each(|path| *namesakes.entry(path.with_extension("")).or_default() += 1);
    for path in sources {
        // `k.spv` is compiled from one of `k.vert` and `k.frag`, and nothing says which.
        let is_alone = namesakes[&path.with_extension("")] == 1;
        let modules = ["spv", "wgsl"].into_iter().flat_map(|extension| {
            [path.with_added_extension(extension)]
                .into_iter()
                .chain(is_alone.then(|| path.with_extension(extension)))
        });
        match modules.filter_map(|module| files.get(&module)).find(|module| module.is_read) {
            Some(module) if module.is_changed => fresh.insert(path.clone()),
            Some(_) => stale.insert(path.clone()),
            None => continue,
        };
    }
    fresh.extend(with_includes(files, fresh.iter().map(|path| &files[path]).collect()));
    for path in fresh {
        files.entry(path).and_modify(|file| file.is_read = true);
    }
    stale
}
