//! What a comparison opens with: the cases that are wrong, slower or otherwise worth a look.

use std::collections::{HashMap, HashSet};

use serde::Serialize;
use shader_bench_record::{FindingKind, Verdict};

use super::cases::Gathered;
use super::cell::{Figures, Results};
use super::group::Group;
use crate::entry::AdapterKey;

/// In the order in which they are shown, and in which a shortened grid keeps their rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Category {
    Wrong,
    Failed,
    Unchecked,
    Fixed,
    Slower,
    Disputed,
    Faster,
    Accepted,
}

#[derive(Debug, Serialize)]
pub struct Finding {
    pub kind: Category,
    /// The ids of which it holds on any driver of any adapter, shown or not.
    pub cases: usize,
    /// As many as the page has room for: those on physical GPUs first, and then the largest.
    pub named: Vec<Named>,
}

/// A case, and the driver on which the finding weighs most.
#[derive(Debug, Serialize)]
pub struct Named {
    pub id: String,
    pub adapter: AdapterKey,
    pub driver: String,
    /// Null unless the case is slower or faster.
    pub median_change: Option<f64>,
    /// Empty unless the finding is that something was accepted.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub accepted: Vec<FindingKind>,
    /// On how many other adapters it holds.
    pub other_adapters: usize,
}

impl Category {
    pub const ALL: [Self; 8] = [
        Self::Wrong,
        Self::Failed,
        Self::Unchecked,
        Self::Fixed,
        Self::Slower,
        Self::Disputed,
        Self::Faster,
        Self::Accepted,
    ];

    /// How much of this there is, if any: a count of records, or the size of a change.
    pub fn weight(self, figures: &Figures) -> Option<f64> {
        let count = |records: usize| (records > 0).then_some(records as f64);
        let change =
            |verdict| (figures.times.verdict == Some(verdict)).then(|| figures.change().abs());
        match self {
            Self::Wrong => count(figures.wrong_outputs),
            Self::Failed => count(figures.failed),
            Self::Unchecked => count(figures.unchecked),
            Self::Fixed => count(figures.fixed),
            Self::Slower => change(Verdict::Slower),
            Self::Faster => change(Verdict::Faster),
            Self::Disputed => count(figures.timed).filter(|_| figures.times.disputed),
            Self::Accepted => count(figures.accepted),
        }
    }
}

impl Finding {
    /// Each names up to `most` cases.
    pub fn all(
        cases: &[Gathered<'_>],
        adapters: &[Group<'_, AdapterKey>],
        most: usize,
    ) -> Vec<Self> {
        let all = Category::ALL.into_iter().map(|kind| Self::of(kind, cases, adapters, most));
        all.filter(|finding| finding.cases > 0).collect()
    }

    fn of(
        kind: Category,
        cases: &[Gathered<'_>],
        adapters: &[Group<'_, AdapterKey>],
        most: usize,
    ) -> Self {
        let mut places = Vec::new();
        for case in cases {
            for (&adapter, all) in &case.adapters {
                let weighed = all
                    .iter()
                    .filter_map(|results| Some((kind.weight(&results.figures)?, results)));
                places.extend(weighed.map(|(weight, results)| GridCell {
                    id: &case.case.id,
                    adapter: adapters[adapter].0,
                    results,
                    weight,
                }));
            }
        }
        places.sort_by(|a, b| {
            a.adapter.software.cmp(&b.adapter.software).then(b.weight.total_cmp(&a.weight))
        });
        let mut adapters_of = HashMap::<_, HashSet<_>>::new();
        for place in &places {
            adapters_of.entry(place.id).or_default().insert(place.adapter);
        }
        let name = |place: &GridCell<'_>| {
            let figures = &place.results.figures;
            let is_a_change = matches!(kind, Category::Slower | Category::Faster);
            Named {
                id: place.id.to_owned(),
                adapter: place.adapter.clone(),
                driver: place.results.driver.to_owned(),
                median_change: figures.times.median_change.filter(|_| is_a_change),
                accepted: if kind == Category::Accepted {
                    figures.accepted_kinds.kinds()
                } else {
                    Vec::new()
                },
                other_adapters: adapters_of[place.id].len() - 1,
            }
        };
        let mut ids = HashSet::new();
        let firsts = Vec::from_iter(places.iter().filter(|place| ids.insert(place.id)));
        Self { kind, cases: firsts.len(), named: firsts.into_iter().take(most).map(name).collect() }
    }
}

struct GridCell<'a> {
    id: &'a str,
    adapter: &'a AdapterKey,
    results: &'a Results<'a>,
    weight: f64,
}
