//! Sorting records into groups, and counting them.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use crate::store::Summary;

/// A value, and the records that have it.
pub type Group<'a, T> = (&'a T, Vec<&'a Summary>);

/// The group of the most runs first; of equal ones, that which began first.
pub fn group<'a, T>(
    records: impl IntoIterator<Item = &'a Summary>,
    key: impl Fn(&'a Summary) -> Option<&'a Rc<T>>,
) -> Vec<Group<'a, T>> {
    let mut places = HashMap::new();
    let mut groups: Vec<Group<'a, T>> = Vec::new();
    for record in records {
        let Some(value) = key(record) else { continue };
        let place = *places.entry(Rc::as_ptr(value)).or_insert_with(|| {
            groups.push((value, Vec::new()));
            groups.len() - 1
        });
        groups[place].1.push(record);
    }
    groups.sort_by_cached_key(|(_, members)| std::cmp::Reverse(runs(members.iter().copied())));
    groups
}

/// How many records these count as: one for each run.
pub fn runs<'a>(records: impl IntoIterator<Item = &'a Summary>) -> usize {
    records.into_iter().map(|record| record.tally).collect::<HashSet<_>>().len()
}
