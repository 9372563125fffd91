//! Joins the shards of one comparison.

use std::collections::{BTreeMap, HashMap};

use crate::run::{Record, RunStatus};

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum MergeError {
    #[error("there is no record to merge")]
    Empty,
    #[error("{0}: not a shard\n  only records made with --shard I/N can be merged")]
    NotAShard(String),
    #[error("{0}: the shard is unfinished\n  finish it with `bench --resume {0}`")]
    Unfinished(String),
    #[error("{first} and {second} are both shard {index}")]
    Repeated { index: u32, first: String, second: String },
    #[error("shard {index} of {count} is missing")]
    Missing { index: u32, count: u32 },
    #[error("{first} and {second} differ in their {what}, so they are not one comparison")]
    Differs { what: &'static str, first: String, second: String },
    #[error("the shards do not hold each case of the comparison exactly once")]
    Cases,
}

impl Record {
    /// What keeps two records from being parts of one comparison, if anything does.
    pub fn mismatch(&self, other: &Self) -> Option<&'static str> {
        let hashes = |record: &Self| {
            record.all_builds().iter().map(|build| build.sha256.clone()).collect::<Vec<_>>()
        };
        let adapters = |record: &Self| {
            record.devices.iter().map(|device| device.adapter.clone()).collect::<Vec<_>>()
        };
        let runtimes =
            |record: &Self| Vec::from_iter(record.each_runtime().map(|own| own.runtime.clone()));
        let shards = |record: &Self| record.selection.shard.as_ref().map(|shard| shard.count);
        // A longer time limit changes no figure of the cases that finish.
        let profile =
            crate::run::Profile { timeout_ns: self.profile.timeout_ns, ..other.profile.clone() };
        let aspects = [
            ("release and its method of measuring", self.method == other.method),
            ("builds", hashes(self) == hashes(other)),
            ("runtime or its version", runtimes(self) == runtimes(other)),
            ("adapter or driver", adapters(self) == adapters(other)),
            ("profile", self.profile == profile),
            ("cache mode", self.cache == other.cache),
            ("--fail-if-slower limit", self.fail_if_slower == other.fail_if_slower),
            ("--fail-if-more-work limit", self.fail_if_more_work == other.fail_if_more_work),
            ("--target", self.targets == other.targets),
            ("data seed", self.seed == other.seed || (self.is_seed_fresh && other.is_seed_fresh)),
            ("list of cases", self.selection.cases == other.selection.cases),
            (
                "workloads or data files",
                self.selection.workloads_sha256 == other.selection.workloads_sha256,
            ),
            (
                "reference scripts",
                self.selection.references_sha256 == other.selection.references_sha256,
            ),
            ("number of shards", shards(self) == shards(other)),
        ];
        let own = aspects.into_iter().find(|(_, is_same)| !is_same).map(|(what, _)| what);
        let mut further = self.further_runtimes.iter().zip(&other.further_runtimes);
        own.or_else(|| further.find_map(|(ours, theirs)| ours.mismatch(theirs)))
    }

    /// Puts the cases in the order of the selection.
    pub fn sort_cases(&mut self) {
        let positions: HashMap<_, _> = self.selection.cases.iter().zip(0usize..).collect();
        self.cases.sort_by_cached_key(|case| positions.get(&case.id).copied());
    }
}

/// Each record comes with the name that errors call it. Every shard already corrected its
/// intervals for the whole comparison's count of cases, so they hold together as they are.
pub fn merge(records: Vec<(String, Record)>) -> Result<Record, MergeError> {
    let mut shards = BTreeMap::<u32, (String, Record)>::new();
    let mut count = 0;
    for (name, record) in records {
        let shard =
            record.selection.shard.as_ref().ok_or_else(|| MergeError::NotAShard(name.clone()))?;
        if record.status != RunStatus::Complete {
            return Err(MergeError::Unfinished(name));
        }
        if let Some((first, other)) = shards.values().next()
            && let Some(what) = other.mismatch(&record)
        {
            return Err(MergeError::Differs { what, first: first.clone(), second: name });
        }
        if let Some((first, _)) = shards.get(&shard.index) {
            return Err(MergeError::Repeated {
                index: shard.index,
                first: first.clone(),
                second: name,
            });
        }
        count = shard.count;
        shards.insert(shard.index, (name, record));
    }
    if let Some(index) = (1..=count).find(|index| !shards.contains_key(index)) {
        return Err(MergeError::Missing { index, count });
    }

    join(shards.into_values().map(|(_, record)| record).collect())
}

/// The shards are all those of one comparison, in order.
fn join(mut shards: Vec<Record>) -> Result<Record, MergeError> {
    let mut further = Vec::new();
    while let Some(last) = shards.iter_mut().map(|shard| shard.further_runtimes.pop()).collect() {
        further.insert(0, join(last)?);
    }
    let count = shards.len();
    let seeds: Vec<_> = shards.iter().map(|shard| shard.seed.to_string()).collect();
    let mut shards = shards.into_iter();
    let mut whole = shards.next().ok_or(MergeError::Empty)?;
    for shard in shards {
        whole.started_at = whole.started_at.min(shard.started_at);
        whole.elapsed_ns = whole.elapsed_ns.saturating_add(shard.elapsed_ns);
        whole.cases.extend(shard.cases);
        let accepted: Vec<_> =
            shard.accept.into_iter().filter(|entry| !whole.accept.contains(entry)).collect();
        whole.accept.extend(accepted);
        whole.races.extend(shard.races);
        whole.assembly.extend(shard.assembly);
        let notes: Vec<_> =
            shard.notes.into_iter().filter(|note| !whole.notes.contains(note)).collect();
        whole.notes.extend(notes);
    }
    whole.selection.shard = None;
    whole.notes.push(format!(
        "this record was merged from {count} shards; its order seed, timer and limits are the first one's"
    ));
    if seeds.iter().any(|seed| *seed != seeds[0]) {
        whole.notes.push(format!("the shards' seeds were {}, in order", seeds.join(", ")));
    }
    whole.sort_cases();
    if !whole.cases.iter().map(|case| &case.id).eq(&whole.selection.cases) {
        return Err(MergeError::Cases);
    }
    whole.update_means();
    Ok(whole.with_further_runtimes(further))
}
