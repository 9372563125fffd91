//! Where another runtime gives, or may give, another answer.

use std::collections::HashMap;

use shader_bench_record::{Case, Record, RuntimeName};

use super::outcome::Outcome;
use super::{distinct, summary};
use crate::document::{Cell, Fact, Table, Tone};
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
        let text = match (super::change(case), case.times(shader_bench_record::Side::Candidate)) {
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

/// The second timing of a case, if its answer is another: by its verdict, or by more than the
/// threshold and a quarter of the change.
pub fn without_checks<'a>(record: &Record, case: &'a Case) -> Option<&'a Case> {
    let second = case.without_checks.as_deref()?;
    let (own, other) = (super::change(case)?, super::change(second)?);
    let gap = (own.low.ln_1p() - other.high.ln_1p()).max(other.low.ln_1p() - own.high.ln_1p());
    let size = own.estimate.ln_1p().abs().max(other.estimate.ln_1p().abs());
    let threshold = record.rule(case.metric).threshold;
    let has_other_verdict = Outcome::of(case) != Outcome::of(second);
    (gap > threshold.max(size / 4.0) || (has_other_verdict && gap > 0.0)).then_some(second)
}

/// Both answers for each case that has two, and what each stands for.
pub fn other_answers(record: &Record, most: usize) -> Vec<Fact> {
    let answer = |case: &Case| match super::change(case) {
        Some(change) => format!("{} {}", Outcome::of(case).word(), units::change(&change)),
        None => Outcome::of(case).word(),
    };
    let both = |case: &Case| {
        let second = without_checks(record, case)?;
        Some(format!(
            "{}: {} with wgpu's checks, and {} without them",
            case.id,
            answer(case),
            answer(second)
        ))
    };
    let mut lines: Vec<_> = record.cases.iter().filter_map(both).collect();
    if lines.is_empty() {
        return Vec::new();
    }
    let rest = lines.split_off(most.min(lines.len())).len();
    lines.extend((rest > 0).then(|| format!("and {rest} more")));
    lines.push(
        "The first stands for a program on wgpu, which guards every loop, and is what gates judge. The \
         second is nearer to Chrome and Dawn. Measure there with --on chrome or --on dawn."
            .to_owned(),
    );
    vec![Fact::new("by runtime", lines.join("\n")).toned(Tone::Warning)]
}
