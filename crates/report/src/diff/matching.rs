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

/// A case that both comparisons consist of, for one candidate of each.
pub struct Match<'a> {
    /// As the new record has it.
    pub id: String,
    /// The old and the new candidate's own records.
    pub runs: [&'a Record; 2],
    pub old: Held<'a>,
    pub new: Held<'a>,
}

#[derive(Default)]
pub struct Matching<'a> {
    pub shared: Vec<Match<'a>>,
    /// Only the new comparison has these.
    pub added: Vec<(String, Held<'a>)>,
    pub gone: Vec<String>,
}

/// A corpus leaves out whole shaders, whose cases only `other` may know.
fn held<'a>(record: &'a Record, other: Option<&'a Record>) -> Vec<(&'a str, Held<'a>)> {
    let mut left_out: Vec<_> = record.selection.left_out.iter().collect();
    if record.selection.corpus.is_some() {
        let equal: HashSet<_> =
            std::mem::take(&mut left_out).into_iter().map(String::as_str).collect();
        let is_equal = |case: &&Case| match &case.shader {
            Some(shader) => equal.contains(&**shader),
            None => case.candidate.artifacts.iter().all(|artifact| {
                equal.contains(&*artifact.file)
                    || artifact.file.rsplit_once('.').is_some_and(|(stem, _)| equal.contains(stem))
            }),
        };
        let own: HashSet<_> = record.selection.cases.iter().collect();
        let cases =
            other.into_iter().flat_map(|other| &other.cases).filter(|case| !own.contains(&case.id));
        left_out.extend(
            cases
                .filter(|case| case.shader.is_some() || !case.candidate.artifacts.is_empty())
                .filter(is_equal)
                .map(|case| &case.id),
        );
    }
    let finished: HashSet<_> = record.cases.iter().map(|case| &case.id).collect();
    let is_partial = record.status != RunStatus::Complete || record.selection.shard.is_some();
    let missing = record.selection.cases.iter().filter(|id| is_partial && !finished.contains(id));
    (record.cases.iter().map(|case| (&*case.id, Held::Finished(case))))
        .chain(missing.map(|id| (&**id, Held::Missing)))
        .chain(left_out.into_iter().map(|id| (&**id, Held::Unchanged)))
        .collect()
}

/// For each new candidate, the position of the old one that it follows: that of its name, or the
/// only one. Where no name is shared, equally many candidates follow each other in order.
fn predecessors(old: &[Record], new: &[Record]) -> Vec<Option<usize>> {
    let namesake = |after: &Record| {
        old.iter().position(|before| before.builds.candidate.name == after.builds.candidate.name)
    };
    match new.iter().map(namesake).collect::<Vec<_>>() {
        _ if old.len() == 1 => vec![Some(0); new.len()],
        named if old.len() == new.len() && named.iter().all(Option::is_none) => {
            (0..new.len()).map(Some).collect()
        }
        named => named,
    }
}

/// Each slice holds one record for each candidate.
pub fn of<'a>(old: &'a [Record], new: &'a [Record]) -> Matching<'a> {
    let qualified = |id: &str, run: &Record, all: &[Record]| {
        Case::qualified(id, (all.len() > 1).then_some(&run.builds.candidate.name))
    };
    let mut matching = Matching::default();
    let mut followed = HashSet::new();
    for (after, position) in new.iter().zip(predecessors(old, new)) {
        let earlier: HashMap<_, _> =
            position.into_iter().flat_map(|index| held(&old[index], Some(after))).collect();
        for (shared, now) in held(after, position.map(|index| &old[index])) {
            let id = qualified(shared, after, new);
            match position.zip(earlier.get(shared)) {
                Some((position, &then)) => {
                    followed.insert((position, shared));
                    matching.shared.push(Match {
                        id,
                        runs: [&old[position], after],
                        old: then,
                        new: now,
                    });
                }
                None => matching.added.push((id, now)),
            }
        }
    }
    for (position, before) in old.iter().enumerate() {
        let gone =
            held(before, None).into_iter().filter(|(id, _)| !followed.contains(&(position, id)));
        matching.gone.extend(gone.map(|(id, _)| qualified(id, before, old)));
    }
    matching
}

/// A build's hash covers just the shaders that its run's workloads use, so two runs of one commit
/// may differ in it.
pub fn is_same_build(first: &Build, second: &Build) -> bool {
    let is_one_commit = first.revision.as_ref().is_some_and(|revision| !revision.dirty)
        && (&first.revision, &first.name, &first.compiler)
            == (&second.revision, &second.name, &second.compiler)
        && first.checks == second.checks;
    first.sha256 == second.sha256 || is_one_commit
}
