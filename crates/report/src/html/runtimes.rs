//! The table that opens a page of several runtimes, with a column for each.

use std::borrow::Cow;

use shader_bench_record::{Record, Side};

use super::parts::Badge;
use super::{body, entries};
use crate::content::outcome::Outcome;
use crate::content::{self, distinct, findings, grouped, summary};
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
    outcome: Outcome,
}

/// What the anchors of a runtime begin with. Links to the first are those of a page with no other.
pub fn prefix(position: usize, record: &Record) -> String {
    if position == 0 { String::new() } else { format!("{}-", record.runtime.name) }
}

impl<'a> SideBySide<'a> {
    /// `records` has one for each runtime. A single one needs no table.
    pub fn of(records: &'a [Cow<'a, Record>]) -> Option<Self> {
        if records.len() < 2 {
            return None;
        }
        let column = |(position, record): (usize, &'a Cow<'a, Record>)| Column {
            record,
            prefix: prefix(position, record),
            unchecked: findings::notice(record),
        };
        let columns: Vec<_> = records.iter().enumerate().map(column).collect();
        let mut rows = rows(&columns);
        rows.sort_by_key(|row| !row.is_disputed);
        let tones: Vec<_> = records.iter().map(|record| body::tone(record)).collect();
        let tone = [Tone::Bad, Tone::Warning].into_iter().find(|tone| tones.contains(tone));
        let disputed = rows.iter().filter(|row| row.is_disputed).count();
        let each = records
            .iter()
            .map(|record| format!("On {}, {}.", record.runtime.name, summary::headline(record)));
        let mut sentences: Vec<_> = each.collect();
        if disputed > 0 {
            sentences
                .insert(0, format!("The runtimes disagree on {}.", units::count(disputed, "case")));
        }
        Some(Self { headline: sentences.join(" "), tone: tone.unwrap_or_default(), columns, rows })
    }
}

fn rows<'a>(columns: &[Column<'a>]) -> Vec<Row<'a>> {
    let mut placed = Vec::new();
    for (position, Column { record, prefix, .. }) in columns.iter().enumerate() {
        for entry in entries::all(record, &record.rulings()) {
            let case = entry.case;
            let time = case.times(Side::Candidate).filter(|_| record.is_alone() && !entry.is_wrong);
            let figure = match content::change(case) {
                Some(_) => summary::detail(case),
                None => time.map(|series| units::time(series.median)).unwrap_or_default(),
            };
            let anchor = format!("{prefix}case-{}", entry.index);
            let cell = Cell { anchor, badges: entry.badges, figure, outcome: Outcome::of(case) };
            placed.push((&*case.id, (position, cell)));
        }
    }
    let row = |(id, own): (&'a str, Vec<(usize, Cell)>)| {
        // `unclear` contradicts nothing.
        let outcomes = own.iter().map(|(_, cell)| cell.outcome);
        let is_disputed =
            distinct(outcomes.filter(|&outcome| outcome != Outcome::Unclear)).count() > 1;
        let mut cells: Vec<_> = columns.iter().map(|_| None).collect();
        for (position, cell) in own {
            cells[position] = Some(cell);
        }
        Row { id, is_disputed, cells }
    };
    grouped(placed).into_iter().map(row).collect()
}
