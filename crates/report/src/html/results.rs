//! The answer on the first screen: what is wrong or unchecked, what changed, and what won.

use shader_bench_record::{Record, Ruling};

use super::entries::Entry;
use super::parts::MOST_OPEN;
use super::{findings, sweeps};
use crate::content::outcome::Outcome;
use crate::content::{self, builds, compiling, history, rankings, summary, work};
use crate::document::Fact;

pub struct Results<'a> {
    pub wrong: Vec<Group<'a>>,
    pub findings: Vec<findings::List<'a>>,
    pub work: Vec<Fact>,
    /// The cases that changed, or were not compared.
    pub others: Vec<Group<'a>>,
    pub overall: Vec<Fact>,
    /// The order of several builds over the whole run.
    pub builds: Vec<Fact>,
    pub sweeps: Vec<sweeps::Sweep<'a>>,
}

/// The cases with one outcome.
pub struct Group<'a> {
    pub outcome: Outcome,
    pub entries: Vec<&'a Entry<'a>>,
}

impl Group<'_> {
    pub fn is_wrong(&self) -> bool {
        self.outcome.is_fault() || self.outcome == Outcome::Wrong
    }

    /// A group is closed if it is long and says little, or if the lists of findings repeat it.
    pub fn is_open(&self) -> bool {
        match self.outcome {
            Outcome::Unclear => self.entries.len() <= MOST_OPEN,
            Outcome::NotCompared(_) => self.entries.iter().any(|entry| entry.findings.is_empty()),
            _ => true,
        }
    }
}

impl<'a> Results<'a> {
    /// `entries` are in the record's order.
    pub fn new(record: &'a Record, entries: &'a [Entry<'a>], rulings: &'a [Ruling]) -> Self {
        let group = |group: summary::Group<'_>| Group {
            outcome: group.outcome,
            entries: group.cases.iter().map(|&(index, _)| &entries[index]).collect(),
        };
        let groups = summary::groups(record).into_iter().map(group);
        let (wrong, others) =
            groups.filter(|group| !group.outcome.is_uneventful()).partition(Group::is_wrong);
        let builds = if history::is_one(record) { Vec::new() } else { builds::overall(record) };
        let sweeps = sweeps::charts(record);
        let mut overall = compiling::facts(record, usize::MAX);
        overall.extend(content::findings::unused(record));
        overall.extend(summary::overall(record));
        // These stand in panels of their own. For one build alone, so do the wrong points.
        let mut elsewhere = builds.clone();
        elsewhere.extend(sweeps.iter().flat_map(|sweep| sweep.answer.iter().cloned()));
        elsewhere.extend(rankings::winners(record).into_iter().filter(|_| record.is_alone()));
        overall.retain(|fact| !elsewhere.contains(fact));
        Self {
            wrong,
            findings: findings::lists(record, rulings),
            work: work::facts(record, usize::MAX),
            others,
            overall,
            builds,
            sweeps,
        }
    }

    pub fn lists_no_case(&self) -> bool {
        self.wrong.is_empty() && self.others.is_empty()
    }
}
