//! The table that opens a page of several runtimes, with a column for each.

use std::borrow::Cow;
use std::collections::HashMap;

use shader_bench_record::{Record, Side};

use super::parts::Badge;
use super::{body, entries};
use crate::content::{self, findings, runtimes, summary};
use crate::document::Tone;
use crate::units;

pub struct SideBySide<'a> {
    pub headline: String,
    pub tone: Tone,
    pub columns: Vec<Column<'a>>,
    /// Those on which the runtimes disagree come first.
    pub rows: Vec<Row<'a>>,
}

pub struct Column<'a> {
    pub record: &'a Record,
    pub prefix: String,
    /// The notice of its unchecked changes.
    pub unchecked: Option<String>,
}

pub struct Row<'a> {
    pub id: &'a str,
    pub is_disputed: bool,
    /// Parallel to the columns.
    pub cells: Vec<Option<Cell>>,
}

pub struct Cell {
    pub anchor: String,
    pub badges: Vec<Badge>,
    /// Its change, or for one build alone its time.
    pub figure: String,
}

/// What the anchors of a runtime begin with. Links to the first are those of a page with no other.
pub fn prefix(position: usize, record: &Record) -> String {
    if position == 0 { String::new() } else { format!("{}-", record.runtime.name) }
}

impl<'a> SideBySide<'a> {
    /// `records` has one for each runtime of `whole`. A single one needs no table.
    pub fn of(whole: &'a Record, records: &'a [Cow<'a, Record>]) -> Option<Self> {
        if records.len() < 2 {
            return None;
        }
        let column = |(position, record): (usize, &'a Cow<'a, Record>)| Column {
            record,
            prefix: prefix(position, record),
            unchecked: findings::notice(record),
        };
        let columns: Vec<_> = records.iter().enumerate().map(column).collect();
        let mut cells: Vec<_> = columns.iter().map(cells).collect();
        let row = |row: runtimes::Row<'a>| Row {
            id: row.id,
            is_disputed: row.is_disputed(),
            cells: cells.iter_mut().map(|own| own.remove(row.id)).collect(),
        };
        let rows = runtimes::rows(whole).into_iter().map(row).collect();
        let tones: Vec<_> = records.iter().map(|record| body::tone(record)).collect();
        let tone = [Tone::Bad, Tone::Warning].into_iter().find(|tone| tones.contains(tone));
        Some(Self {
            headline: runtimes::headline(whole),
            tone: tone.unwrap_or_default(),
            columns,
            rows,
        })
    }
}

/// By each case's id.
fn cells<'a>(column: &Column<'a>) -> HashMap<&'a str, Cell> {
    let record = column.record;
    let cell = |entry: entries::Entry<'a>| {
        let case = entry.case;
        let time = case.times(Side::Candidate).filter(|_| record.is_alone() && !entry.is_wrong);
        let figure = match content::change(case) {
            Some(_) => summary::detail(case),
            None => time.map(|series| units::time(series.median)).unwrap_or_default(),
        };
        let anchor = format!("{}case-{}", column.prefix, entry.index);
        (&*case.id, Cell { anchor, badges: entry.badges, figure })
    };
    entries::all(record, &record.rulings()).into_iter().map(cell).collect()
}
