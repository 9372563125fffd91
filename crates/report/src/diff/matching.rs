//! Finds what each of two records holds of each case.

use std::collections::{HashMap, HashSet};

use shader_bench_record::{Build, Case, Record, RunStatus};

#[derive(Clone, Copy, Debug)]
pub enum Held<'a> {
    Finished(&'a Case),
    /// `--only-changed` left it out, so its candidate is its baseline.
    Unchanged,
    /// It is part of the comparison, but the run was interrupted or is another shard.
    Missing,
}

impl<'a> Held<'a> {
    pub fn case(self) -> Option<&'a Case> {
        if let Self::Finished(case) = self { Some(case) } else { None }
    }
}

/// A case that both comparisons consist of.
pub struct Match<'a> {
    pub id: &'a str,
    pub old: Held<'a>,
    pub new: Held<'a>,
}

#[derive(Default)]
pub struct Matching<'a> {
    pub shared: Vec<Match<'a>>,
    /// Only the new comparison has these.
    pub added: Vec<(&'a str, Held<'a>)>,
    pub gone: Vec<&'a str>,
}

fn held(record: &Record) -> Vec<(&str, Held<'_>)> {
    let finished: HashSet<_> = record.cases.iter().map(|case| &case.id).collect();
    let is_partial = record.status != RunStatus::Complete || record.selection.shard.is_some();
    let missing = record.selection.cases.iter().filter(|id| is_partial && !finished.contains(id));
    (record.cases.iter().map(|case| (&*case.id, Held::Finished(case))))
        .chain(missing.map(|id| (&**id, Held::Missing)))
        .chain(record.selection.left_out.iter().map(|id| (&**id, Held::Unchanged)))
        .collect()
}

pub fn of<'a>(old: &'a Record, new: &'a Record) -> Matching<'a> {
    let before = held(old);
    let mut earlier: HashMap<_, _> = before.iter().copied().collect();
    let mut matching = Matching::default();
    for (id, new) in held(new) {
        match earlier.remove(id) {
            Some(old) => matching.shared.push(Match { id, old, new }),
            None => matching.added.push((id, new)),
        }
    }
    matching.gone =
        before.iter().map(|(id, _)| *id).filter(|id| earlier.contains_key(id)).collect();
    matching
}

/// A build's hash covers just the shaders that its run's workloads use, so two runs of one commit
/// may differ in it.
pub fn is_same_build(first: &Build, second: &Build) -> bool {
    let is_one_commit = first.revision.as_ref().is_some_and(|it| !it.dirty)
        && (&first.revision, &first.name, &first.compiler)
            == (&second.revision, &second.name, &second.compiler)
        && first.checks == second.checks;
    first.sha256 == second.sha256 || is_one_commit
}
