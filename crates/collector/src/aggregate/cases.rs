//! Every case of a comparison, with its results on each adapter and driver.

use std::collections::{BTreeMap, HashMap};
use std::ptr;

use super::cell::{Figures, Results};
use super::group::{Group, group};
use crate::entry::{AdapterKey, CaseKey};

pub struct Gathered<'a> {
    pub case: &'a CaseKey,
    /// The place of the first case with this id, which keeps variants together.
    pub first: usize,
    /// By the adapter's place, for those that have the case.
    pub adapters: BTreeMap<usize, Vec<Results<'a>>>,
}

pub fn gather<'a>(adapters: &[Group<'a, AdapterKey>]) -> Vec<Gathered<'a>> {
    let mut all: Vec<Gathered<'a>> = Vec::new();
    let (mut places, mut firsts) = (HashMap::new(), HashMap::new());
    for (adapter, (_, records)) in adapters.iter().enumerate() {
        for (driver, records) in group(records.iter().copied(), |record| Some(&record.driver)) {
            for (cases, records) in group(records, |record| Some(&record.cases)) {
                for (index, case) in cases.iter().enumerate() {
                    let own = records.iter().filter_map(|record| *record.results.get(index)?);
                    let mut own = own.peekable();
                    if own.peek().is_none() {
                        continue;
                    }
                    let place = *places.entry(case).or_insert_with(|| {
                        let first = *firsts.entry(&case.id).or_insert(all.len());
                        all.push(Gathered { case, first, adapters: BTreeMap::new() });
                        all.len() - 1
                    });
                    let results = all[place].adapters.entry(adapter).or_default();
                    if results.last().is_none_or(|last| !ptr::eq(last.driver, &**driver)) {
                        let figures = Figures::default();
                        results.push(Results { driver, each: Vec::new(), figures });
                    }
                    let last = results.len() - 1;
                    results[last].each.extend(own);
                }
            }
        }
    }
    for results in all.iter_mut().flat_map(|case| case.adapters.values_mut()).flatten() {
        results.figures = Figures::of(&results.each);
    }
    all
}
