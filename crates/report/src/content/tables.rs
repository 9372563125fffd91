//! One table for each section.

use shader_bench_record::{Case, Change, Comparison, Metric, Pair, Record, Section, Side, Status};

use super::outcome::{Outcome, Outcomes};
use super::{builds, code, distinct, rates, section_title, work};
use crate::document::{Cell, Table};
use crate::units;

/// A table of up to this many cases is never shortened.
const FEW_CASES: usize = 4;

pub fn sections(record: &Record) -> Vec<Table> {
    tables(record, &builds::by_case(&record.cases).collect::<Vec<_>>())
}

/// Without the cases that a count or a ranking covers. Also says what those are.
pub fn folded(record: &Record) -> (Vec<Table>, Option<String>) {
    let total = builds::by_case(&record.cases).count();
    let outcomes = Outcomes::new(record);
    let is_covered = |case: &Case| match outcomes.of(case) {
        _ if work::notable(record, case).is_some() => false,
        Outcome::Same | Outcome::SameWork | Outcome::Wrong => true,
        Outcome::NotCompared(Status::Skipped) => true,
        Outcome::Measured => {
            record.races.iter().any(|race| Some(&race.family) == case.family.as_ref())
        }
        _ => false,
    };
    let (folded, shown): (Vec<_>, Vec<_>) = builds::by_case(&record.cases)
        .partition(|entries| total > FEW_CASES && entries.iter().all(is_covered));
    let kinds = distinct(folded.iter().copied().flatten().map(|case| match outcomes.of(case) {
        Outcome::Wrong => "wrong",
        Outcome::Measured => "ranked below",
        Outcome::NotCompared(_) => "skipped",
        _ => "the same",
    }));
    let kinds = Vec::from_iter(kinds).join(" or ");
    let verb = if folded.len() == 1 { "is" } else { "are" };
    let what = format!("{} that {verb} {kinds}", units::count(folded.len(), "case"));
    (tables(record, &shown), (!folded.is_empty()).then_some(what))
}

fn tables(record: &Record, cases: &[&[Case]]) -> Vec<Table> {
    let outcomes = Outcomes::new(record);
    let table = |&section: &Section| {
        let own = cases.iter().copied().filter(|entries| entries[0].section == section);
        table(record, &outcomes, section, &own.collect::<Vec<_>>())
    };
    Section::ALL.iter().filter_map(table).collect()
}

/// What a row can show. The number of builds decides which cells it does.
#[derive(Default)]
struct Row {
    name: Cell,
    baseline: Cell,
    time: Cell,
    change: Cell,
    peak: Cell,
    verdict: Cell,
}

impl Row {
    fn cells(self, record: &Record) -> Vec<Cell> {
        let Self { name, baseline, time, change, peak, verdict } = self;
        match &record.candidates {
            None => vec![name, baseline, time, change, peak, verdict],
            Some(_) if record.is_alone() => vec![name, time, peak, verdict],
            Some(_) => vec![name, time, change, peak, verdict],
        }
    }
}

fn table(
    record: &Record,
    outcomes: &Outcomes<'_>,
    section: Section,
    cases: &[&[Case]],
) -> Option<Table> {
    let mut entries = cases.iter().copied().flatten();
    let has_bandwidth =
        entries.any(|entry| rates::bytes_per_second(entry, Side::Candidate).is_some());
    let copy = record.copy_bytes_per_second.filter(|_| has_bandwidth);
    let copy = copy.map(|rate| format!("a plain copy moves {}", units::bandwidth(rate)));
    let header = Row {
        name: Cell::new(section_title(section), copy.unwrap_or_default()),
        baseline: Cell::new("baseline", "p10–p90"),
        time: Cell::new(if record.candidates.is_some() { "time" } else { "candidate" }, "p10–p90"),
        change: Cell::new("change", "interval"),
        peak: Cell::new("peak", "bytes"),
        verdict: Cell::new(if record.is_alone() { "status" } else { "verdict" }, ""),
    };
    let means = record.means.iter().filter(|mean| mean.section == Some(section) && mean.cases > 1);
    // Under a few of its cases, a mean would seem to be theirs.
    let is_whole = cases.iter().copied().flatten().count()
        == record.cases.iter().filter(|entry| entry.section == section).count();
    let means = means.filter(|_| is_whole).map(|mean| {
        let own = mean.candidate_name.as_ref().map(|name| format!(", {name}")).unwrap_or_default();
        let name = Cell::new(format!("geometric mean of {}{own}", mean.cases), "");
        Row { name, change: change_cell(Some(mean.change)), ..Row::default() }
    });
    let rows = cases.iter().flat_map(|entries| match entries {
        [only] if only.candidate_name.is_none() => {
            rows(record, only, outcomes.of(only), only.id.clone())
        }
        several => rows_of_builds(record, several),
    });
    let rows = rows.chain(means).map(|row| row.cells(record)).collect();
    (!cases.is_empty()).then(|| Table { header: header.cells(record), rows })
}

/// The case's id, and under it each build by name.
fn rows_of_builds(record: &Record, entries: &[Case]) -> Vec<Row> {
    let mut all = vec![Row { name: Cell::new(entries[0].shared_id(), ""), ..Row::default() }];
    let mut clock = None;
    for case in entries {
        let names = builds::names(record, case).map(|name| format!("  {name}"));
        // Candidates can be judged on different clocks, and each stands under its baseline's time.
        if case.times(Side::Baseline).is_some() && clock.replace(case.metric) != Some(case.metric) {
            all.push(Row {
                name: Cell::new(names.baseline, clock_and_rates(case, Side::Baseline)),
                time: time(case, case.metric, Side::Baseline),
                peak: Cell::new(bytes(case.baseline.peak_buffer_bytes), ""),
                verdict: Cell::new("baseline", ""),
                ..Row::default()
            });
        }
        all.extend(rows(record, case, Outcome::of(case), names.candidate));
    }
    all
}

/// Further rows have the share of the device's limit, and a whole call's other clock.
fn rows(record: &Record, case: &Case, outcome: Outcome, name: String) -> Vec<Row> {
    let row = |name, metric, change, outcome: Option<Outcome>, remark| {
        let tone = outcome.map(Outcome::tone).unwrap_or_default();
        Row {
            name,
            baseline: time(case, metric, Side::Baseline),
            time: time(case, metric, Side::Candidate),
            change: change_cell(change).toned(tone),
            peak: Cell::default(),
            verdict: Cell::new(outcome.map(Outcome::word).unwrap_or_default(), remark).toned(tone),
        }
    };
    let change = super::change(case);
    let outcome = change.and(case.verdict).map_or(outcome, Outcome::from);
    let work = work::notable(record, case).map(|change| format!("work {}", units::percent(change)));
    let remark = match outcome {
        _ if work.is_some() => work.as_deref().unwrap_or_default(),
        Outcome::SameWork => "in any build",
        _ if code::is_identical(record, case) => "equal hash",
        _ => "",
    };
    let name = Cell::new(name, clock_and_rates(case, Side::Candidate));
    let first = Row {
        peak: peak(record, case),
        ..row(name, case.metric, super::shown_change(case), Some(outcome), remark)
    };
    let second = if change.is_some() && case.comparison == Comparison::BothClocks {
        let outcome = case.gpu_verdict.map(Outcome::from);
        Some(row(Cell::new("  passes alone", ""), Metric::GpuNs, case.gpu_change, outcome, ""))
    } else if super::is_judged_by_passes(case) && case.candidate.host_ns.is_some() {
        Some(row(Cell::new("  whole call, host-timed", ""), Metric::HostNs, None, None, ""))
    } else {
        None
    };
    let shares = rates::shares_of_limit(record, case).map(|(limit, shares)| {
        let Pair { baseline, candidate } =
            shares.map(|share| Cell::new(share.unwrap_or_default(), ""));
        let indent = if case.candidate_name.is_some() { "    " } else { "  " };
        Row {
            name: Cell::new(format!("{indent}{limit}"), ""),
            baseline,
            time: candidate,
            ..Row::default()
        }
    });
    [first].into_iter().chain(shares).chain(second).collect()
}

fn time(case: &Case, metric: Metric, side: Side) -> Cell {
    let times = case.times_on(metric, side);
    times
        .map(|times| Cell::new(units::time(times.median), units::spread(times)))
        .unwrap_or_default()
}

pub fn change_cell(change: Option<Change>) -> Cell {
    let cell =
        |change: Change| Cell::new(units::percent(change.estimate), units::interval(&change));
    change.map(cell).unwrap_or_default()
}

fn clock_and_rates(case: &Case, side: Side) -> String {
    let clock = match case.metric {
        _ if Side::BOTH.into_iter().all(|side| case.times(side).is_none()) => None,
        Metric::HostNs => Some("host-timed".into()),
        Metric::GpuNs => super::is_judged_by_passes(case).then(|| "passes alone".into()),
    };
    let parts = clock.into_iter().chain(rates::described(case, side)).chain(textures(case, side));
    parts.collect::<Vec<_>>().join(", ")
}

/// The peak counts buffers alone, which says little of a draw.
fn textures(case: &Case, side: Side) -> Option<String> {
    let first = case.baseline.texture_bytes;
    let own = case.sides()[side].texture_bytes?;
    match first.filter(|&first| first != own) {
        Some(first) => Some(format!("textures {} → {}", units::bytes(first), units::bytes(own))),
        None => (own > 0).then(|| format!("textures {}", units::bytes(own))),
    }
}

fn bytes(bytes: Option<u64>) -> String {
    bytes.map(units::bytes).unwrap_or_default()
}

/// In a row of two builds, the baseline's peak, and under it the candidate's where that differs.
fn peak(record: &Record, case: &Case) -> Cell {
    let (before, after) = (case.baseline.peak_buffer_bytes, case.candidate.peak_buffer_bytes);
    let below = match (before, after) {
        _ if record.candidates.is_some() => return Cell::new(bytes(after), ""),
        (_, None) => String::new(),
        _ if before == after => String::new(),
        (Some(from), Some(to)) if bytes(before) == bytes(after) => {
            format!("{}{}", if to > from { '+' } else { '-' }, units::bytes(from.abs_diff(to)))
        }
        _ => format!("→ {}", bytes(after)),
    };
    Cell::new(bytes(before), below)
}
