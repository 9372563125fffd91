//! Cases by adapter.

use std::ops::Range;

use serde::Serialize;

use super::cases::Gathered;
use super::cell::{Cell, MOST_DRIVERS, Results};
use super::findings::Category;
use super::group::{Group, group, runs};
use crate::entry::{AdapterKey, CaseKey};

#[derive(Debug, Serialize)]
pub struct Grid {
    /// The one with the most records first. The runtimes of one adapter stand side by side.
    pub adapters: Vec<Column>,
    pub rows: Vec<Row>,
    pub rows_left_out: usize,
    /// Those of them that have a finding.
    pub findings_left_out: usize,
}

#[derive(Debug, Serialize)]
pub struct Column {
    pub name: String,
    pub backend: String,
    pub runtime: String,
    pub records: usize,
    /// The commonest first.
    pub drivers: Vec<String>,
    pub other_drivers: usize,
}

#[derive(Debug, Serialize)]
pub struct Row {
    #[serde(flatten)]
    pub case: CaseKey,
    /// Whether another row has this id, for a workload with other settings or data.
    pub has_variants: bool,
    /// Parallel to `adapters`. Null where no record has the case.
    pub cells: Vec<Option<Cell>>,
}

/// How many rows a grid may have, and how many cases a finding may name.
#[derive(Clone, Copy)]
pub struct Room {
    pub rows: usize,
    /// Rows with a finding may make it longer.
    pub findings: usize,
    pub named: usize,
}

/// A row's claim to be kept.
struct Claim {
    place: usize,
    /// Its gravest finding, and the weight of that.
    finding: Option<(Category, f64)>,
    records: usize,
}

impl Grid {
    pub(super) fn of(
        all: &[Gathered<'_>],
        adapters: &[Group<'_, AdapterKey>],
        shown: Range<usize>,
        room: Room,
    ) -> Self {
        let claim = |(place, case): (usize, &Gathered<'_>)| {
            let results =
                Vec::from_iter(case.adapters.range(shown.clone()).flat_map(|(_, drivers)| drivers));
            (!results.is_empty()).then(|| Claim::of(place, &results))
        };
        let mut claims = Vec::from_iter(all.iter().enumerate().filter_map(claim));
        let hash = |place: usize| &all[place].case.workload_sha256;
        let mut has_variants = vec![false; all.len()];
        for (place, row) in all.iter().enumerate() {
            has_variants[row.first] |= hash(place) != hash(row.first);
        }
        let (rows, findings) =
            (claims.len(), claims.iter().flat_map(|claim| claim.finding).count());
        claims.sort_by(Claim::order);
        claims.truncate(findings.clamp(room.rows, room.findings));
        claims.sort_by_key(|claim| (all[claim.place].first, claim.place));
        let row = |row: &Gathered<'_>| Row {
            case: row.case.clone(),
            has_variants: has_variants[row.first],
            cells: shown.clone().map(|at| Some(Cell::of(row.adapters.get(&at)?))).collect(),
        };
        Self {
            adapters: adapters[shown.clone()].iter().map(column).collect(),
            rows_left_out: rows - claims.len(),
            findings_left_out: findings.saturating_sub(claims.len()),
            rows: claims.iter().map(|claim| row(&all[claim.place])).collect(),
        }
    }
}

impl Claim {
    fn of(place: usize, results: &[&Results<'_>]) -> Self {
        let finding = Category::ALL.into_iter().find_map(|kind| {
            let weights = results.iter().filter_map(|results| kind.weight(&results.figures));
            Some((kind, weights.reduce(f64::max)?))
        });
        Self {
            place,
            finding,
            records: results.iter().map(|results| results.figures.records).sum(),
        }
    }

    fn order(&self, other: &Self) -> std::cmp::Ordering {
        match (self.finding, other.finding) {
            (Some(own), Some(other)) => own.0.cmp(&other.0).then(other.1.total_cmp(&own.1)),
            (None, None) => other.records.cmp(&self.records),
            (own, other) => own.is_none().cmp(&other.is_none()),
        }
    }
}

fn column((adapter, records): &Group<'_, AdapterKey>) -> Column {
    let drivers = group(records.iter().copied(), |record| Some(&record.driver));
    Column {
        name: adapter.name.clone(),
        backend: adapter.backend.clone(),
        runtime: adapter.runtime_label(),
        records: runs(records.iter().copied()),
        drivers: drivers.iter().take(MOST_DRIVERS).map(|&(driver, _)| driver.clone()).collect(),
        other_drivers: drivers.len().saturating_sub(MOST_DRIVERS),
    }
}
