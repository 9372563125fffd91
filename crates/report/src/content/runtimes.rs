//! The runtimes of one run, side by side.

use std::collections::HashMap;

use shader_bench_record::{Case, Record, RuntimeName};

use super::outcome::Outcome;
use super::{distinct, summary};
use crate::document::{Cell, Table, Tone};
use crate::units;

/// One case, with its entry on each runtime that has it.
pub struct Row<'a> {
    pub id: &'a str,
    pub entries: Vec<Option<&'a Case>>,
}

impl Row<'_> {
    /// `unclear` contradicts no verdict.
    pub fn is_disputed(&self) -> bool {
        let entries = || self.entries.iter().flatten();
        let outcomes = entries()
            .map(|entry| Outcome::of(entry))
            .filter(|outcome| *outcome != Outcome::Unclear);
        distinct(outcomes).count() > 1 || distinct(entries().map(|entry| entry.status)).count() > 1
    }

    pub fn is_uneventful(&self) -> bool {
        self.entries.iter().flatten().all(|entry| Outcome::of(entry).is_uneventful())
    }
}

/// The cases on which the runtimes disagree come first.
pub fn rows(record: &Record) -> Vec<Row<'_>> {
    let by_id = |own| -> HashMap<_, _> { entries(own).collect() };
    let runtimes: Vec<_> = record.each_runtime().map(by_id).collect();
    let ids = distinct(record.each_runtime().flat_map(entries).map(|(id, _)| id));
    let row = |id| Row { id, entries: runtimes.iter().map(|own| own.get(id).copied()).collect() };
    let mut rows: Vec<_> = ids.map(row).collect();
    rows.sort_by_cached_key(|row| !row.is_disputed());
    rows
}

fn entries(record: &Record) -> impl Iterator<Item = (&str, &Case)> {
    record.cases.iter().map(|case| (&*case.id, case))
}

/// A column for each runtime.
pub fn table(record: &Record, rows: &[Row<'_>]) -> Vec<Table> {
    let heading = |own: &Record| {
        Cell::new(own.runtime.name.word(), own.runtime.version.clone().unwrap_or_default())
    };
    let header = [Cell::new("Runtimes", "")].into_iter().chain(record.each_runtime().map(heading));
    let cell = |entry: &Option<&Case>| {
        let Some(case) = entry else { return Cell::new("not run", "") };
        let outcome = Outcome::of(case);
        let text =
            match (super::shown_change(case), case.times(shader_bench_record::Side::Candidate)) {
                (Some(change), _) => units::change(&change),
                (None, Some(times)) => units::time(times.median),
                (None, None) => String::new(),
            };
        Cell::new(outcome.word(), text).toned(outcome.tone())
    };
    let row = |row: &Row<'_>| {
        let remark =
            Cell::new(if row.is_disputed() { "disagree" } else { "" }, "").toned(Tone::Warning);
        [Cell::new(row.id, "")]
            .into_iter()
            .chain(row.entries.iter().map(cell))
            .chain([remark])
            .collect()
    };
    let table = Table {
        header: header.chain([Cell::default()]).collect(),
        rows: rows.iter().map(row).collect(),
    };
    Vec::from_iter((!rows.is_empty()).then_some(table))
}

/// For a record of several runtimes.
pub fn headline(record: &Record) -> String {
    let each = record.by_runtime();
    let each =
        each.iter().map(|own| format!("On {}, {}. ", own.runtime.name, summary::headline(own)));
    let disputed = rows(record).iter().filter(|row| row.is_disputed()).count();
    String::from_iter(each)
        + &match disputed {
            0 => "The runtimes disagree on no case".to_owned(),
            count => format!("The runtimes disagree on {}", units::count(count, "case")),
        }
}

/// A series of a history is never that of two runtimes.
pub fn series_name(record: &Record, name: &str) -> String {
    match record.runtime.name {
        RuntimeName::Wgpu => name.to_owned(),
        other => format!("{name} on {other}"),
    }
}
