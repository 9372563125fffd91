//! What shows only when two builds' folders are seen together: a shader that was renamed, and a
//! file that stands in for a deleted one.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::build::Build;
use crate::error::BuildError;
use crate::folder::Folder;
use crate::renames;
use crate::take::{self, Wanted, read_shader};

/// A build, with the folder that it was taken from unless it is one file or in memory.
pub(crate) struct Opened {
    pub build: Build,
    pub folder: Option<Folder>,
}

fn uses(build: &Build, file: &Path) -> bool {
    build.shaders.values().any(|shader| Path::new(&shader.file) == file)
}

fn listed(files: impl IntoIterator<Item = impl AsRef<Path>>) -> String {
    let names: Vec<_> = files.into_iter().map(|file| file.as_ref().display().to_string()).collect();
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
    let noun = candidate.build.noun();
    let mut moves = Vec::new();
    for (name, theirs) in &baseline.build.shaders {
        let Some(own) = candidate.build.shaders.get(name).map(|shader| PathBuf::from(&shader.file))
        else {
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
    let readable =
        gone.iter().filter_map(|&file| Some((file, read_shader(&folder.root.join(file)).ok()?.1)));
    let readable: Vec<_> = readable.collect();
    let old: Vec<_> = readable.iter().map(|(_, bytes)| &bytes[..]).collect();
    let new: Vec<_> = added.iter().map(|(_, shader)| &shader.bytes[..]).collect();
    for (old, new) in renames::pairs(&old, &new) {
        let (name, shader) = added[new];
        take::add_file(build, name, folder, readable[old].0)?;
        notes.push(renames::note(readable[old].0, shader.file.as_ref()));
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
