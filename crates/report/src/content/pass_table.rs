//! The table of an application's passes.

use shader_bench_record::{Applications, Case, Pair, PairedPass, Pass, PassStatus, Record, Side};

use super::applications::{Ranking, each, label, notable, remark, weight};
use crate::document::{Cell, Table, Tone};
use crate::units;

/// The baseline's value, and under it the candidate's where that is another.
fn cell(values: Pair<Option<String>>) -> Cell {
    match (values.baseline, values.candidate) {
        (Some(old), Some(new)) if old != new => Cell::new(old, format!("→ {new}")),
        (old, new) => Cell::new(old.or(new).unwrap_or_default(), ""),
    }
}

/// What the shares of a table are shares of: the baseline's whole, or that of one build alone.
struct Whole {
    time_ns: f64,
    cost: f64,
}

impl Whole {
    fn of(applications: &Applications) -> Self {
        let is_alone = applications.passes.iter().all(|paired| paired.baseline.is_none());
        let side = if is_alone { Side::Candidate } else { Side::Baseline };
        let passes = || applications.passes.iter().filter_map(|paired| paired.sides()[side]);
        Self {
            time_ns: passes().filter_map(|pass| pass.time_ns).sum(),
            cost: passes().filter_map(|pass| pass.cost).sum(),
        }
    }
}

fn share(part: Option<f64>, whole: f64) -> Option<String> {
    part.filter(|_| whole > 0.0).map(|part| format!("{:.1}%", 100.0 * part / whole))
}

fn row(paired: &PairedPass, whole: &Whole) -> Vec<Cell> {
    let column = |value: &dyn Fn(&Pass) -> Option<String>| {
        cell(paired.sides().map(|pass| pass.and_then(value)))
    };
    let count = |amount: u64| (amount > 0).then(|| amount.to_string());
    let last = match paired.status {
        PassStatus::Alone => column(&|pass| share(pass.time_ns, whole.time_ns)),
        PassStatus::Same => Cell::new("same", ""),
        status => Cell::new(status.word(), "").toned(Tone::Warning),
    };
    vec![
        Cell::new(label(paired), remark(paired)),
        column(&|pass| pass.time_ns.map(units::time)),
        column(&|pass| count(pass.draws)),
        column(&|pass| count(pass.dispatches)),
        column(&|pass| Some(units::bytes(pass.bytes))),
        column(&|pass| share(pass.cost, whole.cost)),
        last,
    ]
}

/// Several passes as one, for the last row of a table.
fn sum(passes: &[&PairedPass]) -> PairedPass {
    let total = |side: Side| {
        let own = Vec::from_iter(passes.iter().filter_map(|paired| paired.sides()[side]));
        let whole = |amount: fn(&Pass) -> u64| {
            own.iter().map(|pass| amount(pass)).fold(0, u64::saturating_add)
        };
        (!own.is_empty()).then(|| Pass {
            time_ns: own.iter().map(|pass| pass.time_ns).sum(),
            draws: whole(|pass| pass.draws),
            dispatches: whole(|pass| pass.dispatches),
            bytes: whole(|pass| pass.bytes),
            cost: own.iter().map(|pass| pass.cost).sum(),
            ..Pass::default()
        })
    };
    let Pair { baseline, candidate } = Pair::from_fn(total);
    PairedPass { status: passes[0].status, baseline, candidate }
}

fn summed_row(passes: &[&PairedPass], name: String, whole: &Whole) -> Vec<Cell> {
    let mut cells = row(&sum(passes), whole);
    cells[0] = Cell::new(name, "");
    if passes.iter().any(|paired| paired.status != passes[0].status) {
        cells[6] = Cell::default();
    }
    cells
}

/// The row for the sum of passes that have none of their own.
fn folded_row(passes: &[&PairedPass], kind: &str, whole: &Whole) -> Option<Vec<Cell>> {
    let noun = if passes.len() == 1 { "pass" } else { "passes" };
    let name = format!("{} {kind} {noun}", passes.len());
    (!passes.is_empty()).then(|| summed_row(passes, name, whole))
}

/// If there are at most `most` passes, each has a row, in their order. Otherwise that many of those
/// that are not the same have one, and the others are added up.
fn rows_of_two(applications: &Applications, most: usize, whole: &Whole) -> Vec<Vec<Cell>> {
    if applications.passes.len() <= most {
        return applications.passes.iter().map(|paired| row(paired, whole)).collect();
    }
    let mut listed = notable(applications, Ranking::Time);
    let rest = listed.split_off(listed.len().min(most));
    let mut same = Vec::from_iter(&applications.passes);
    same.retain(|paired| paired.status == PassStatus::Same);
    let folded = [folded_row(&rest, "more", whole), folded_row(&same, "unchanged", whole)];
    listed.iter().map(|paired| row(paired, whole)).chain(folded.into_iter().flatten()).collect()
}

/// The longest first. A kernel's dispatches of all shapes share a row, and if there are at most
/// `most` passes, each shape follows it.
fn rows_of_one(applications: &Applications, most: usize, whole: &Whole) -> Vec<Vec<Cell>> {
    let keyed = notable(applications, Ranking::Time).into_iter().zip(0..).map(|(paired, index)| {
        let is_kernel = paired.candidate.as_ref().is_some_and(|pass| pass.dispatches > 0);
        ((label(paired), (!is_kernel).then_some(index)), paired)
    });
    let mut groups = super::grouped(keyed);
    let total = |passes: &[&PairedPass]| weight(&sum(passes), Ranking::Time);
    groups.sort_by(|first, second| total(&second.1).total_cmp(&total(&first.1)));
    let rest = groups.split_off(groups.len().min(most));
    let mut rows = Vec::new();
    for ((name, _), passes) in groups {
        rows.push(summed_row(&passes, name, whole));
        let has_shapes = passes.len() > 1 && applications.passes.len() <= most;
        for &paired in passes.iter().filter(|_| has_shapes) {
            let position = paired.candidate.as_ref().map_or(0, |pass| pass.position);
            rows.push(summed_row(&[paired], format!("  pass {position}"), whole));
        }
    }
    let rest = Vec::from_iter(rest.into_iter().flat_map(|(_, passes)| passes));
    rows.extend(folded_row(&rest, "more", whole));
    rows
}

pub fn table(case: &Case, applications: &Applications, most: usize) -> Table {
    let whole = Whole::of(applications);
    let is_alone = applications.passes.iter().any(|paired| paired.status == PassStatus::Alone);
    let rows = match is_alone {
        true => rows_of_one(applications, most, &whole),
        false => rows_of_two(applications, most, &whole),
    };
    let header = vec![
        Cell::new(format!("Passes of {}", case.id), ""),
        Cell::new("time", ""),
        Cell::new("draws", ""),
        Cell::new("dispatches", ""),
        Cell::new("bytes", ""),
        Cell::new("work", if is_alone { "share" } else { "of baseline" }),
        Cell::new(if is_alone { "share" } else { "" }, if is_alone { "of time" } else { "" }),
    ];
    Table { header, rows }
}

pub fn tables(record: &Record, most: usize) -> Vec<Table> {
    each(record).map(|(case, applications)| table(case, applications, most)).collect()
}
