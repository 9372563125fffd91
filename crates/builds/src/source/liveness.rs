//! Asks a compiler which branches of a source's conditionals it keeps.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::branches::{Outline, Outlines};
use super::compilers::Dialect;
use super::reading::Files;
use super::text::{self, words};
use super::unit::{Run, Unit};
use super::{comments, paths, wesl_conditions};
use crate::error::BuildError;
use crate::shell::{Deadline, Scratch};

/// Branches, each by its file and its index in that file's outline.
pub(super) type Kept = BTreeSet<(PathBuf, usize)>;

/// The outlines of files that the unit's compiler read.
pub(super) fn outlines(
    unit: &Unit,
    files: &Files,
    deadline: Deadline<'_>,
) -> Result<Outlines, BuildError> {
    let outlines: Vec<_> = match unit.dialect {
        Dialect::Wesl => {
            files.values().map(|bytes| wesl_conditions::outline(&text::decode(bytes))).collect()
        }
        _ => {
            let code = comments::code_of(unit, files, deadline)?;
            code.iter().map(|lines| Outline::of(lines)).collect()
        }
    };
    Ok(files.keys().cloned().zip(outlines).collect())
}

/// The branches of `outlines` that were compiled in this run.
pub(super) fn kept(
    run: &Run,
    outlines: &Outlines,
    deadline: Deadline<'_>,
) -> Result<Kept, BuildError> {
    if run.unit.dialect != Dialect::Wesl {
        return kept_by_preprocessor(run, outlines, deadline);
    }
    let mut kept = Kept::new();
    for (file, outline) in outlines.iter().filter(|(file, _)| run.reading.files.contains_key(*file))
    {
        for (index, branch) in outline.branches.iter().enumerate() {
            let is_reached = branch.parent.is_none_or(|own| kept.contains(&(file.clone(), own)));
            if is_reached && wesl_conditions::holds(&branch.condition, &run.reading.defines) {
                kept.insert((file.clone(), index));
            }
        }
    }
    Ok(kept)
}

fn marker(file: usize, branch: usize) -> String {
    format!("shader_bench_{file}_{branch}")
}

/// Preprocesses a copy of the files in which each branch begins with a word of its own. The output
/// of the real files would not show a branch that holds only directives.
fn kept_by_preprocessor(
    Run { unit, reading, .. }: &Run,
    outlines: &Outlines,
    deadline: Deadline<'_>,
) -> Result<Kept, BuildError> {
    let scratch = Scratch::new().map_err(BuildError::Scratch)?;
    let root = paths::mirrored(scratch.path(), &unit.root);
    let numbered = || outlines.iter().enumerate();
    for (file, bytes) in &reading.files {
        let mut text = text::decode(bytes);
        if let Some((number, (_, outline))) = numbered().find(|(_, (own, _))| *own == file) {
            text = marked(&text, number, outline);
        }
        let copy = paths::mirrored(scratch.path(), &unit.root.join(file));
        paths::write(&copy, text).map_err(BuildError::Scratch)?;
    }
    let preprocess = |file: &Path| -> Result<_, BuildError> {
        let copy = Unit { root: root.clone(), file: file.to_owned(), ..Unit::clone(unit) };
        let copy = copy.preprocess(&reading.defines, reading.stage, reading.form, deadline)?;
        Ok(copy.code.unwrap_or_default())
    };
    let mut output = preprocess(&unit.file)?;
    // Slang preprocesses each module that is imported by itself, under the command line's defines.
    for (number, (file, outline)) in numbered().filter(|_| unit.dialect == Dialect::Slang) {
        let is_module =
            Dialect::of_name(file) == Dialect::Slang && reading.files.contains_key(file);
        if is_module && !output.contains(&marker(number, outline.branches.len())) {
            output = output + "\n" + &preprocess(file)?;
        }
    }

    let seen: BTreeSet<_> = words(&output).collect();
    let mut kept = Kept::new();
    for (number, (file, outline)) in numbered() {
        let own =
            (0..outline.branches.len()).filter(|&index| seen.contains(&*marker(number, index)));
        kept.extend(own.map(|index| (file.clone(), index)));
    }
    Ok(kept)
}

/// The text with a marker at the start of each branch, and one more at its end.
fn marked(text: &str, number: usize, outline: &Outline) -> String {
    let mut copy = String::new();
    let mut copied = 0;
    for (index, branch) in outline.branches.iter().enumerate() {
        copy += text.get(copied..branch.start).unwrap_or_default();
        copy += &(marker(number, index) + "\n");
        copied = branch.start;
    }
    let rest = text.get(copied..).unwrap_or_default();
    format!("{copy}{rest}\n\n{}\n", marker(number, outline.branches.len()))
}
