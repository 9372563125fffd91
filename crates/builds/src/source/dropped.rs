//! Changed code that no run compiled, since it lies under a conditional that was off in all of them.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use shader_bench_record::{FileFinding, Finding};

use super::branches::{self, Difference, Outlines};
use super::liveness::{self, Kept};
use super::reading::{Files, digest};
use super::text::{self, pattern};
use super::unit::Run;
use crate::build::Build;
use crate::error::BuildError;
use crate::files::portable;
use crate::shell::Deadline;

/// Gathers, for each candidate, the changed branches of its conditionals and the branches that were
/// compiled. A header's branch counts as compiled if it was for any shader, under any defines.
#[derive(Debug, Default)]
pub struct DroppedChanges(BTreeMap<usize, Candidate>);

#[derive(Debug, Default)]
struct Candidate {
    /// In the candidate's files.
    edited: Side,
    /// In the baseline's files.
    removed: Side,
}

#[derive(Debug, Default)]
struct Side {
    /// By file, and index in the file's outline.
    changed: BTreeMap<(PathBuf, usize), Change>,
    kept: Kept,
}

#[derive(Debug)]
struct Change {
    lines: RangeInclusive<u32>,
    /// The index of its branch and of each around it, with the names that their conditions test.
    conditions: Vec<(usize, Vec<String>)>,
}

/// One shader of one build.
struct Version<'a> {
    /// Those that gave a module.
    runs: Vec<&'a Run>,
    files: Files,
}

impl<'a> Version<'a> {
    /// None unless the shader is a source that compiles. One that does not has failed already.
    fn of(build: &'a Build, name: &str) -> Option<Self> {
        let all = &build.made.get(name)?.runs;
        let runs: Vec<_> = all.iter().filter(|run| run.is_compiled).collect();
        let files = all.iter().flat_map(|run| run.reading.files.clone()).collect();
        (!runs.is_empty()).then_some(Self { runs, files })
    }

    fn has_conditionals(&self) -> bool {
        let conditional = pattern(r"[#@]\s*if");
        self.files.values().any(|bytes| conditional.is_match(&text::decode(bytes)))
    }
}

impl DroppedChanges {
    /// Of the sources that were compiled for these builds. The first is the baseline.
    pub fn of(builds: &[Build], deadline: Deadline<'_>) -> Result<Self, BuildError> {
        let mut found = Self::default();
        for (index, build) in builds.iter().enumerate().skip(1) {
            found.0.entry(index).or_default().add(&builds[0], build, deadline)?;
        }
        Ok(found)
    }

    pub fn merge(&mut self, other: Self) {
        for (index, theirs) in other.0 {
            let own = self.0.entry(index).or_default();
            own.edited.merge(theirs.edited);
            own.removed.merge(theirs.removed);
        }
    }

    pub fn findings(&self, builds: &[Build]) -> Vec<FileFinding> {
        let mut all = Vec::new();
        for (&index, Candidate { edited, removed }) in &self.0 {
            let edited = edited.findings(|lines| format!("the change to {lines}"));
            let removed =
                removed.findings(|lines| format!("the removal of the baseline's {lines}"));
            let candidate_name = (builds.len() > 2).then(|| builds[index].label.clone());
            for (file, finding) in edited.into_iter().chain(removed) {
                all.push(FileFinding { file, candidate_name: candidate_name.clone(), finding });
            }
        }
        all
    }
}

impl Candidate {
    fn add(
        &mut self,
        baseline: &Build,
        candidate: &Build,
        deadline: Deadline<'_>,
    ) -> Result<(), BuildError> {
        for name in candidate.made.keys() {
            let Some(old) = Version::of(baseline, name) else { continue };
            let Some(new) = Version::of(candidate, name) else { continue };
            // A translation into another language has no changed lines.
            if old.runs[0].unit.dialect != new.runs[0].unit.dialect
                || digest(&old.files) == digest(&new.files)
                || !old.has_conditionals() && !new.has_conditionals()
            {
                continue;
            }
            let before = liveness::outlines(&old.runs[0].unit, &old.files, deadline)?;
            let after = liveness::outlines(&new.runs[0].unit, &new.files, deadline)?;
            self.edited.add(&new, &after, branches::differences(&after, &before), deadline)?;
            let mut gone = branches::differences(&before, &after);
            // No define turns on an `#if 0`, so removing one changes nobody's code.
            let has_names =
                |own: &Difference<'_>| !before[own.file].branches[own.branch].names.is_empty();
            gone.retain(|difference| !difference.has_counterpart && has_names(difference));
            self.removed.add(&old, &before, gone, deadline)?;
        }
        Ok(())
    }
}

impl Side {
    fn merge(&mut self, other: Self) {
        self.changed.extend(other.changed);
        self.kept.extend(other.kept);
    }

    fn add(
        &mut self,
        version: &Version<'_>,
        outlines: &Outlines,
        differences: Vec<Difference<'_>>,
        deadline: Deadline<'_>,
    ) -> Result<(), BuildError> {
        let mut places = Vec::new();
        for Difference { file, branch, lines, .. } in differences {
            let branches = &outlines[file].branches;
            let around = std::iter::successors(Some(branch), |&index| branches[index].parent);
            let conditions = around.map(|index| (index, branches[index].names.clone())).collect();
            places.push((file.to_owned(), branch));
            self.changed.insert((file.to_owned(), branch), Change { lines, conditions });
        }
        for run in &version.runs {
            if places.iter().all(|place| self.kept.contains(place)) {
                break;
            }
            self.kept.extend(liveness::kept(run, outlines, deadline)?);
        }
        Ok(())
    }

    /// One for each file.
    fn findings(&self, subject: impl Fn(&str) -> String) -> Vec<(String, Finding)> {
        let dropped = self.changed.iter().filter(|(place, _)| !self.kept.contains(place));
        let dropped: Vec<_> = dropped.map(|((file, _), change)| (file, change)).collect();
        let mut findings = Vec::new();
        for changes in dropped.chunk_by(|first, second| first.0 == second.0) {
            let file = changes[0].0;
            let mut names = Vec::new();
            for (index, own) in changes.iter().flat_map(|(_, change)| &change.conditions) {
                for name in own.iter().filter(|_| !self.kept.contains(&(file.clone(), *index))) {
                    names.extend((!names.contains(&&**name)).then_some(&**name));
                }
            }
            let lines = listed(changes.iter().map(|(_, change)| &change.lines));
            let message = format!(
                "{} of {} lies under a conditional that was off in every run, so it was not compiled",
                subject(&lines),
                portable(file)
            );
            findings.push((portable(file), Finding::unchecked(message, remedy(&names))));
        }
        findings
    }
}

/// Such as `line 4`, or `lines 4-6, 9`.
fn listed<'a>(ranges: impl Iterator<Item = &'a RangeInclusive<u32>>) -> String {
    let spelt = |lines: &RangeInclusive<u32>| match (lines.start(), lines.end()) {
        (first, last) if first == last => first.to_string(),
        (first, last) => format!("{first}-{last}"),
    };
    let numbers = Vec::from_iter(ranges.map(spelt)).join(", ");
    format!("line{} {numbers}", if numbers.contains(['-', ',']) { "s" } else { "" })
}

fn remedy(names: &[&str]) -> String {
    if names.is_empty() {
        return "put that code under a define, and run with it".to_owned();
    }
    let options = Vec::from_iter(names.iter().map(|name| format!("`-D {name}`"))).join(", ");
    let them = if names.len() == 1 { "it" } else { "them" };
    format!("run with defines that turn it on: give {options} a value that does, or sweep {them}")
}
