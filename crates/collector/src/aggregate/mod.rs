//! Everything that is public. The page shows these values and no others.

mod cases;
mod cell;
mod findings;
mod grid;
mod group;
mod pool;
mod reproduce;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::num::NonZeroUsize;

use serde::{Deserialize, Serialize};
use shader_bench_record::{Cache, Pair};
use shader_bench_submission::{Build, MAX_CASES};

pub use self::cell::Figures;
pub use self::findings::{Category, Finding, Named};
pub use self::grid::Grid;
use self::grid::Room;
use self::group::{group, runs};
pub use self::pool::Tally;
use crate::store::{Snapshot, Summary};
use crate::{RETENTION_DAYS, StoreError, date};

const NOTICE: &str = "Reports are voluntary and unverified. Anyone can send one, \
    and nothing checks that it came from the hardware or the builds that it names.";

// These bound a page's size, whatever has been submitted.
const COMPARISONS_PER_PAGE: usize = 10;
const ADAPTERS_PER_PAGE: usize = 24;
const ROWS_IN_OVERVIEW: Room = Room { rows: 150, findings: 1000, named: 100 };
const ROWS_ALONE: Room = Room { rows: MAX_CASES, findings: MAX_CASES, named: MAX_CASES };

/// The query of the page and of its JSON.
#[derive(Debug, Deserialize)]
pub struct View {
    /// Shows this comparison alone, and makes `page` step through its adapters.
    pub comparison: Option<String>,
    pub page: Option<NonZeroUsize>,
}

#[derive(Debug, Serialize)]
pub struct Aggregates {
    pub schema: u32,
    pub notice: &'static str,
    pub retention_days: u64,
    /// In the whole collector. Here and below, the records of one run count as one.
    pub records: usize,
    pub page: usize,
    pub pages: usize,
    /// The last to get a record first.
    pub comparisons: Vec<Comparison>,
}

/// All records of one pair of builds in one cache mode.
#[derive(Debug, Serialize)]
pub struct Comparison {
    pub id: String,
    /// The hashes are common to all records. The rest is what most of them say.
    pub builds: Pair<Build>,
    pub cache: Cache,
    pub records: usize,
    pub adapters: usize,
    /// Over all adapters and cases, shown or not.
    pub wrong_outputs: usize,
    /// Likewise: the results that were timed.
    pub timed: usize,
    /// The cases that some adapter could not run, and that are no finding there.
    pub not_run: usize,
    /// Those kinds that any case has, the gravest first.
    pub findings: Vec<Finding>,
    pub last_received_on: String,
    /// Null unless a record ran the built-in suites.
    pub reproduce: Option<String>,
    pub hardware: Grid,
    pub software: Grid,
}

impl Aggregates {
    /// Nothing, if the view names a comparison or a page that is not there.
    pub fn of(snapshot: &Snapshot<'_>, view: &View) -> Result<Option<Self>, StoreError> {
        let all = snapshot.comparisons()?;
        let page = view.page.map_or(1, NonZeroUsize::get);
        let mut comparisons = Vec::new();
        let pages = if let Some(id) = &view.comparison {
            comparisons.extend(Comparison::of(id, &snapshot.summaries(id)?, page, ROWS_ALONE));
            comparisons.first().map_or(0, |alone| alone.adapters.div_ceil(ADAPTERS_PER_PAGE))
        } else {
            for (id, _) in page_of(&all, page, COMPARISONS_PER_PAGE) {
                let records = snapshot.summaries(id)?;
                comparisons.extend(Comparison::of(id, &records, 1, ROWS_IN_OVERVIEW));
            }
            all.len().div_ceil(COMPARISONS_PER_PAGE).max(1)
        };
        Ok((page <= pages).then(|| Self {
            schema: 1,
            notice: NOTICE,
            retention_days: RETENTION_DAYS,
            records: all.iter().map(|&(_, records)| records as usize).sum(),
            page,
            pages,
            comparisons,
        }))
    }
}

impl Comparison {
    fn of(id: &str, records: &[Summary], page: usize, room: Room) -> Option<Self> {
        let subject = group(records, |record| Some(&record.subject)).first()?.0;
        let recipes = group(records, |record| record.recipe.as_ref());
        let recipe = recipes.iter().min_by_key(|(recipe, _)| recipe.profile.is_none());
        let mut adapters = group(records, |record| Some(&record.adapter));
        let mut first_with_name = HashMap::new();
        for (place, &(adapter, _)) in adapters.iter().enumerate() {
            first_with_name.entry(&adapter.name).or_insert(place);
        }
        adapters.sort_by_key(|(adapter, _)| (adapter.software, first_with_name[&adapter.name]));
        let reproducible = records.iter().filter(|record| record.recipe.is_some());
        let runtimes: BTreeSet<_> = reproducible.map(|record| record.adapter.runtime).collect();
        let [first, end] = [page - 1, page]
            .map(|number| number.saturating_mul(ADAPTERS_PER_PAGE).min(adapters.len()));
        let software = adapters.partition_point(|(adapter, _)| !adapter.software).clamp(first, end);
        let cases = cases::gather(&adapters);
        let results = || cases.iter().flat_map(|case| case.adapters.values()).flatten();
        let not_run = cases.iter().filter(|case| {
            case.adapters.values().flatten().any(|results| results.figures.not_run > 0)
        });
        Some(Self {
            id: id.to_owned(),
            builds: subject.builds.clone(),
            cache: subject.cache,
            records: runs(records),
            adapters: adapters.len(),
            wrong_outputs: results().map(|results| results.figures.wrong_outputs).sum(),
            timed: results().map(|results| results.figures.timed).sum(),
            not_run: not_run.map(|case| &case.case.id).collect::<HashSet<_>>().len(),
            findings: Finding::all(&cases, &adapters, room.named),
            last_received_on: date(records.last()?.received_at),
            reproduce: recipe.map(|(recipe, _)| reproduce::command(subject, recipe, &runtimes)),
            hardware: Grid::of(&cases, &adapters, first..software, room),
            software: Grid::of(&cases, &adapters, software..end, room),
        })
    }
}

fn page_of<T>(items: &[T], page: usize, size: usize) -> &[T] {
    items.chunks(size).nth(page - 1).unwrap_or_default()
}
