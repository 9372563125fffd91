//! The cases by outcome, worst first.

use std::collections::BTreeMap;

use shader_bench_record::{Case, Change, Record};

use super::outcome::{Outcome, Outcomes};
use super::{
    applications, builds, compiling, corpus, findings, gate, grouped, history, launch, machine,
    noise, rankings, some_of, why, work,
};
use crate::document::Fact;
use crate::units;

/// The cases with one outcome, largest change first, each with its index in the record.
pub struct Group<'a> {
    pub outcome: Outcome,
    pub cases: Vec<(usize, &'a Case)>,
}

pub fn groups(record: &Record) -> Vec<Group<'_>> {
    let outcomes = Outcomes::new(record);
    let mut groups = BTreeMap::<Outcome, Vec<_>>::new();
    for (index, case) in record.cases.iter().enumerate() {
        groups.entry(outcomes.of(case)).or_default().push((index, case));
    }
    let size = |case: &Case| {
        super::judged_changes(case).map(|change| change.estimate.abs()).fold(0.0, f64::max)
    };
    let group = |(outcome, mut cases): (_, Vec<_>)| {
        cases.sort_by(|&(_, a), &(_, b)| size(b).total_cmp(&size(a)));
        Group { outcome, cases }
    };
    groups.into_iter().map(group).collect()
}

pub fn headline(record: &Record) -> String {
    let extent = corpus::extent(record).map(|extent| extent + ". ");
    let compiling =
        String::from_iter(compiling::tally(record).iter().map(|tally| format!("; {tally}")));
    let unchecked = match findings::unchecked_subjects(record).len() {
        0 => String::new(),
        count => format!(". {} not checked", units::count(count, "change")),
    };
    extent.unwrap_or_default() + &tally(record) + &compiling + &unchecked
}

fn tally(record: &Record) -> String {
    let counts: Vec<_> = groups(record)
        .iter()
        .map(|group| format!("{} {}", group.cases.len(), group.outcome.word()))
        .collect();
    let left_out = record.selection.left_out.len();
    let mut total = units::count(builds::by_case(&record.cases).count(), "case");
    if let several @ [_, _, ..] = &record.all_builds()[1..] {
        let noun = if history::is_one(record) { "commits" } else { "candidates" };
        total += &format!(", {} {noun}", several.len());
    }
    let has_faults = record.cases.iter().any(|case| case.status.is_fault());
    match counts.is_empty() {
        false if work::leads(record) && !has_faults => {
            format!(
                "{total}: {}. On the software renderer: {}",
                work::tally(record),
                counts.join(", ")
            )
        }
        false => format!("{total}: {}", counts.join(", ")),
        true if left_out > 0
            && record.selection.cases.is_empty()
            && record.file_findings.is_empty() =>
        {
            let noun = if corpus::is_one(record) { "shader" } else { "case" };
            format!("No change: {} left out", units::count(left_out, noun))
        }
        true => "No case ran".into(),
    }
}

/// A case's change, or why it has none.
pub fn detail(case: &Case) -> String {
    let judged = |change: Change, verdict: Option<_>| {
        let word = verdict.map(|verdict| Outcome::from(verdict).word()).unwrap_or_default();
        format!("{word} {}", units::change(&change))
    };
    match (super::change(case), case.gpu_change) {
        (Some(whole), Some(passes)) => format!(
            "whole call {}; passes {}",
            judged(whole, case.verdict),
            judged(passes, case.gpu_verdict)
        ),
        (Some(change), None) if super::is_judged_by_passes(case) => {
            format!("{} in its passes", units::change(&change))
        }
        (Some(change), None) => units::change(&change),
        (None, _) if Outcome::of(case) == Outcome::SameWork => {
            "does not depend on the build".into()
        }
        (None, _) => case.message.clone().unwrap_or_default(),
    }
}

/// The same, with the facts that changed most on a line of their own.
pub fn explained(record: &Record, case: &Case) -> String {
    match cause(record, case) {
        Some(why) => format!("{}\n{why}", detail(case)),
        None => detail(case),
    }
}

/// The facts that changed most, unless the line on the case's work has them.
pub fn cause(record: &Record, case: &Case) -> Option<String> {
    why::of_time(record, case).filter(|_| work::notable(record, case).is_none())
}

impl Group<'_> {
    /// Cases that share a message share a line.
    pub fn facts(&self, record: &Record, most: usize) -> Vec<Fact> {
        let details = self.cases.iter().map(|&(index, case)| {
            let own_line = super::change(case).map(|_| index);
            ((explained(record, case), own_line), &case.id)
        });
        let lines = grouped(details);
        let rest: usize = lines.iter().skip(most).map(|(_, ids)| ids.len()).sum();
        let text = |((detail, _), ids): ((String, _), Vec<&String>)| {
            let separator = if detail.is_empty() { "" } else { ": " };
            format!("{}{separator}{detail}", some_of(&ids, 10))
        };
        let texts = lines.into_iter().take(most).map(text);
        texts
            .chain((rest > 0).then(|| format!("and {rest} more")))
            .map(|text| Fact::new(self.outcome.word(), text).toned(self.outcome.tone()))
            .collect()
    }
}

/// What holds for the run as a whole: the noise, the mean or the best build, and the gate.
pub fn overall(record: &Record) -> Vec<Fact> {
    let mean = record
        .means
        .iter()
        .find(|mean| mean.section.is_none() && mean.candidate_name.is_none() && mean.cases > 1);
    let mean = mean.map(|mean| {
        let text = format!("{} over {} timed cases", units::change(&mean.change), mean.cases);
        Fact::new("geometric mean", text)
    });
    let mut facts = applications::facts(record);
    facts.extend(noise::hint(record).into_iter().chain(launch::hint(record)).chain(mean));
    facts.extend(super::without_checks::other_answers(record, 10));
    facts.extend(super::weighted::totals(record));
    facts.extend(machine::equal(record));
    facts.extend(if history::is_one(record) {
        history::facts(record)
    } else {
        builds::overall(record)
    });
    facts.extend(rankings::winners(record));
    facts.extend(gate::of_record(record));
    facts.extend(work::gate(record));
    facts
}
