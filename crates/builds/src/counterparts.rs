//! What shows only when two builds' folders are seen together: a shader that was renamed, a file
//! that stands in for a deleted one, and changes that no workload runs.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use shader_bench_record::Language;

use crate::build::Build;
use crate::error::BuildError;
use crate::folder::Folder;
use crate::source::kind::is_source;
use crate::take::{self, Wanted, read_shader};

/// The share of two files that must be equal for one to be the other renamed, as in git.
const RENAME_SIMILARITY: f64 = 0.5;

/// A build, with the folder that it was taken from unless it is one file or in memory.
pub(crate) struct Opened {
    pub build: Build,
    pub folder: Option<Folder>,
}

fn uses(build: &Build, file: &Path) -> bool {
    build.shaders.values().any(|shader| Path::new(&shader.file) == file)
}

fn listed(files: impl IntoIterator<Item = impl AsRef<Path>>) -> String {
    let names: Vec<_> = files.into_iter().map(|it| it.as_ref().display().to_string()).collect();
    names.join(", ")
}

/// Drops each of the candidate's files that the baseline has too, beside the one that it runs:
/// such a file was found only because the real one is gone. Other moves are noted.
pub(crate) fn reject_stand_ins(
    baseline: &Opened,
    candidate: &mut Opened,
    notes: &mut Vec<String>,
) -> Result<(), BuildError> {
    let (Some(folder), Some(_)) = (&baseline.folder, &candidate.folder) else { return Ok(()) };
    let (noun, mut moves) = (candidate.build.noun(), Vec::new());
    for (name, theirs) in &baseline.build.shaders {
        let Some(own) = candidate.build.shaders.get(name).map(|it| PathBuf::from(&it.file)) else {
            continue;
        };
        if own.parent() == Path::new(&theirs.file).parent() {
            continue;
        }
        let is_link_to_theirs = || {
            folder.root.join(&own).canonicalize().ok()
                == folder.root.join(&theirs.file).canonicalize().ok()
        };
        if folder.has(&own)? && !is_link_to_theirs() {
            notes.push(format!(
                "{noun} lacks {}, and {} does not stand in for it",
                theirs.file,
                own.display()
            ));
            candidate.build.shaders.remove(name);
        } else {
            moves.push(format!("{} for {}", own.display(), theirs.file));
        }
    }
    if !moves.is_empty() {
        let moves = moves.join(", ");
        notes.push(format!("{noun} has shaders in other folders than the baseline: {moves}"));
    }
    Ok(())
}

/// Gives the baseline, for each shader that only the candidate has, the file that the candidate
/// no longer has and that is most like it. Where none is like it, the vanished files are noted.
pub(crate) fn follow_renames(
    baseline: &mut Opened,
    candidate: &Opened,
    wanted: &Wanted,
    notes: &mut Vec<String>,
) -> Result<(), BuildError> {
    let Opened { build, folder: Some(folder) } = baseline else { return Ok(()) };
    let lacking = take::missing(build, wanted);
    let added: Vec<_> =
        candidate.build.shaders.iter().filter(|(name, _)| lacking.contains(*name)).collect();
    if added.is_empty() {
        return Ok(());
    }
    let kept: BTreeSet<_> = match &candidate.folder {
        Some(theirs) => theirs.shader_files()?.collect(),
        None => BTreeSet::new(),
    };
    let gone: Vec<_> =
        folder.shader_files()?.filter(|file| !kept.contains(file) && !uses(build, file)).collect();
    let mut pairs = Vec::new();
    for &file in &gone {
        let Ok((language, bytes)) = read_shader(&folder.root.join(file)) else { continue };
        for &(name, shader) in added.iter().filter(|(_, shader)| shader.language == language) {
            let is_text = language == Language::Wgsl || is_source(file);
            pairs.push((similarity(is_text, &bytes, &shader.bytes), name, file));
        }
    }
    pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
    for (_, name, file) in pairs.into_iter().filter(|pair| pair.0 >= RENAME_SIMILARITY) {
        if !build.shaders.contains_key(name) && !uses(build, file) {
            take::add_file(build, name, folder, file)?;
            notes.push(format!(
                "the baseline's {} was renamed to {}, and the two are compared",
                file.display(),
                candidate.build.shaders[name].file
            ));
        }
    }
    let gone = listed(gone.into_iter().filter(|file| !uses(build, file)));
    let new = added.iter().filter(|(name, _)| !build.shaders.contains_key(*name));
    let new = listed(new.map(|(_, shader)| &shader.file));
    if !gone.is_empty() && !new.is_empty() {
        notes.push(format!(
            "only the baseline has {gone}, and only {} has {new}; they are too unlike to be taken \
             as renamed, so they are not compared",
            candidate.build.noun()
        ));
    }
    Ok(())
}

/// The share of the longer file that the other has too, in any order.
fn similarity(is_text: bool, first: &[u8], second: &[u8]) -> f64 {
    let pieces = [first, second].map(|bytes| match is_text {
        true => Vec::from_iter(bytes.split(|byte| b"\n;{}".contains(byte)).map(<[u8]>::trim_ascii)),
        false => bytes.windows(12).step_by(4).collect(),
    });
    let mut counts = HashMap::<&[u8], [usize; 2]>::new();
    for (index, pieces) in pieces.iter().enumerate() {
        pieces.iter().for_each(|piece| counts.entry(piece).or_default()[index] += piece.len());
    }
    let total = |pick: fn(&[usize; 2]) -> usize| counts.values().map(pick).sum::<usize>();
    let longer = total(|it| it[0]).max(total(|it| it[1]));
    total(|it| it[0].min(it[1])) as f64 / longer.max(1) as f64
}

/// Names the candidate's new and edited shaders that nothing runs.
pub(crate) fn note_unused_changes(
    baseline: &Opened,
    (candidate, included): (&Opened, &BTreeSet<PathBuf>),
    notes: &mut Vec<String>,
) -> Result<(), BuildError> {
    let (Some(before), Some(after)) = (&baseline.folder, &candidate.folder) else { return Ok(()) };
    let read = |folder: &Folder, file: &Path| read_shader(&folder.root.join(file)).ok();
    let target = |file: &Path| after.root.join(file).canonicalize().ok();
    let run = candidate.build.shaders.values().map(|it| target(it.file.as_ref()));
    let run: BTreeSet<_> = run.chain(included.iter().cloned().map(Some)).collect();
    let unused = after.shader_files()?.filter(|file| !run.contains(&target(file)));
    let changed = listed(unused.filter(|file| read(before, file) != read(after, file)));
    if !changed.is_empty() {
        let noun = candidate.build.noun();
        notes.push(format!(
            "these are changed in {noun}, but unchecked, since no workload runs them: {changed}"
        ));
    }
    Ok(())
}
