//! What a corpus adds up to, and the shaders whose code grew or shrank most.

use std::collections::BTreeMap;

use shader_bench_record::{Case, Pair, Record, Statistic, Status};

use super::outcome::Outcome;
use super::{code, history, machine, some_of, work};
use crate::document::{Cell, Fact, Table, Tone};
use crate::units;

/// Something that is counted in both builds' code.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Measure<'a> {
    /// An index into [`code::COUNTERS`].
    Static(usize),
    Machine(&'a str, Statistic),
}

impl Measure<'_> {
    fn words(self) -> String {
        match self {
            Self::Static(index) => code::COUNTERS[index].0.to_owned(),
            Self::Machine(gpu, statistic) => format!("{} on {gpu}", statistic.words()),
        }
    }

    /// As a log ratio, above zero where the candidate is the worse.
    fn harm(self, values: Pair<f64>) -> f64 {
        let growth = ((values.candidate + 1.0) / (values.baseline + 1.0)).ln();
        if matches!(self, Self::Machine(_, Statistic::Occupancy)) { -growth } else { growth }
    }
}

/// Code that is wrong or broken is not counted, however small it is.
fn measures(case: &Case) -> BTreeMap<Measure<'_>, Pair<f64>> {
    let mut all = BTreeMap::<_, Pair<f64>>::new();
    let sides = case.sides();
    if !matches!(case.status, Status::Ok | Status::NotRunnable)
        || sides.iter().any(|(_, side)| side.artifacts.is_empty())
    {
        return all;
    }
    for (index, (_, counter)) in code::COUNTERS.iter().enumerate() {
        let sums = sides
            .map(|side| side.artifacts.iter().map(|artifact| counter(&artifact.code) as f64).sum());
        all.insert(Measure::Static(index), sums);
    }
    for matched in machine::matched(case) {
        let Some(codes) = matched.0.both() else { continue };
        for (&statistic, &before) in &codes.baseline.statistics {
            let Some(&after) = codes.candidate.statistics.get(&statistic) else { continue };
            let sums = all.entry(Measure::Machine(matched.gpu(), statistic)).or_default();
            sums.baseline += before as f64;
            sums.candidate += after as f64;
        }
    }
    all
}

/// Each candidate's name, if there are several, and its entries. Of a range only the end counts.
fn candidates(record: &Record) -> Vec<(Option<&String>, Vec<&Case>)> {
    let mut names: Vec<_> = match &record.candidates {
        None => vec![None],
        Some(builds) => builds.iter().map(|build| Some(&build.name)).collect(),
    };
    names.drain(..if history::is_one(record) { names.len().saturating_sub(1) } else { 0 });
    let own = |name| {
        record.cases.iter().filter(move |case| case.candidate_name.as_ref() == name).collect()
    };
    names.into_iter().map(|name| (name, own(name))).collect()
}

fn row(
    name: String,
    sums: [String; 2],
    change: Cell,
    [helped, hurt, all]: [usize; 3],
) -> Vec<Cell> {
    let count = |count: usize, tone| {
        Cell::new(count.to_string(), "").toned(if count > 0 { tone } else { Tone::Plain })
    };
    let [before, after] = sums.map(|sum| Cell::new(sum, ""));
    vec![
        Cell::new(name, ""),
        before,
        after,
        change,
        count(helped, Tone::Good),
        count(hurt, Tone::Bad),
        Cell::new(format!("of {all}"), ""),
    ]
}

pub fn tables(record: &Record) -> Vec<Table> {
    let table = |(name, cases): (Option<&String>, Vec<&Case>)| {
        let mut rows = Vec::new();
        let mean = record
            .means
            .iter()
            .find(|mean| mean.section.is_none() && mean.candidate_name.as_ref() == name);
        if let Some(mean) = mean {
            let count = |outcome| cases.iter().filter(|case| Outcome::of(case) == outcome).count();
            let counts = [count(Outcome::Faster), count(Outcome::Slower), mean.cases as usize];
            let change = super::tables::change_cell(Some(mean.change));
            rows.push(row("time, geometric mean".into(), Default::default(), change, counts));
        }
        let changes: Vec<_> = cases.iter().filter_map(|case| case.gated_work()).collect();
        if !changes.is_empty() {
            let mean = (changes.iter().map(|change| change.ln_1p()).sum::<f64>()
                / changes.len() as f64)
                .exp_m1();
            let count =
                |sign: f64| changes.iter().filter(|&change| change * sign > work::NOTABLE).count();
            let change = Cell::new(units::percent(mean), "");
            let counts = [count(-1.0), count(1.0), changes.len()];
            rows.push(row(
                "estimated work, geometric mean".into(),
                Default::default(),
                change,
                counts,
            ));
        }
        let mut totals = BTreeMap::<_, (Pair<f64>, [usize; 3])>::new();
        for (measure, values) in cases.iter().flat_map(|case| measures(case)) {
            let ((sums, counts), harm) = (totals.entry(measure).or_default(), measure.harm(values));
            (sums.baseline, sums.candidate) =
                (sums.baseline + values.baseline, sums.candidate + values.candidate);
            counts
                .iter_mut()
                .zip([harm < 0.0, harm > 0.0, true])
                .for_each(|(count, is_so)| *count += usize::from(is_so));
        }
        for (measure, (Pair { baseline, candidate }, counts)) in totals {
            let is_shown = counts[0] + counts[1] > 0
                || measure == Measure::Static(0)
                || matches!(measure, Measure::Machine(..)) && baseline > 0.0;
            let change = if baseline > 0.0 {
                units::percent(candidate / baseline - 1.0)
            } else {
                String::new()
            };
            let sums = [baseline, candidate].map(|sum| sum.to_string());
            rows.extend(
                is_shown.then(|| row(measure.words(), sums, Cell::new(change, ""), counts)),
            );
        }
        let title = name.map_or("Totals".to_owned(), |name| format!("Totals of {name}"));
        let header = [&*title, "baseline", "candidate", "change", "helped", "hurt", "cases"];
        (!rows.is_empty())
            .then(|| Table { header: header.map(|title| Cell::new(title, "")).into(), rows })
    };
    candidates(record)
        .into_iter()
        .filter(|_| record.selection.corpus.is_some())
        .filter_map(table)
        .collect()
}

/// Up to `most` cases whose code grew, and as many whose code shrank, the largest change first.
/// Machine code decides, where it differs.
pub fn code_changes(record: &Record, most: usize) -> Vec<Fact> {
    let mut changed = Vec::new();
    for case in candidates(record)
        .into_iter()
        .flat_map(|(_, cases)| cases)
        .filter(|_| record.selection.corpus.is_some())
    {
        let mut own: Vec<_> = measures(case)
            .into_iter()
            .filter(|(_, values)| values.baseline != values.candidate)
            .collect();
        let rank = |measure| match measure {
            Measure::Machine(_, Statistic::Spills | Statistic::ScratchBytes) => 0,
            Measure::Machine(_, Statistic::Instructions | Statistic::CodeBytes) => 1,
            Measure::Machine(..) => 2,
            Measure::Static(_) => 3,
        };
        own.sort_by_key(|&(measure, _)| rank(measure));
        let Some(&(measure, values)) = own.first() else { continue };
        let figures = own.iter().map(|(measure, values)| {
            format!("{} {} → {}", measure.words(), values.baseline, values.candidate)
        });
        let unchecked = if case.status == Status::Ok { "" } else { " (not checked)" };
        let text = format!(
            "{}{unchecked}: {}",
            some_of(&[&case.id], 1),
            some_of(&Vec::from_iter(figures), 4)
        );
        changed.push((measure.harm(values), text));
    }
    changed.sort_by(|a, b| b.0.abs().total_cmp(&a.0.abs()));
    let (hurt, helped): (Vec<_>, Vec<_>) =
        changed.into_iter().partition(|(growth, _)| *growth > 0.0);
    let listed = |(label, tone, lines): (&'static str, Tone, Vec<(f64, String)>)| {
        let rest = (lines.len() > most).then(|| format!("and {} more", lines.len() - most));
        lines
            .into_iter()
            .take(most)
            .map(|(_, line)| line)
            .chain(rest)
            .map(move |text| Fact::new(label, text).toned(tone))
    };
    [("hurt", Tone::Bad, hurt), ("helped", Tone::Good, helped)]
        .into_iter()
        .flat_map(listed)
        .collect()
}
