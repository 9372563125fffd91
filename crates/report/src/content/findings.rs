//! The changes that were not checked, and the findings that were accepted.

use std::collections::HashSet;

use shader_bench_record::{FindingKind, Record, Ruling};

use super::{distinct, grouped, some_of};
use crate::document::{Fact, Tone};

/// The subjects that one notice names.
const MOST_IN_A_NOTICE: usize = 5;

/// For the top of a report, so that no reader takes the run for one that passed.
pub fn notice(record: &Record) -> Option<String> {
    let subjects = unchecked_subjects(record);
    let names = some_of(&subjects, MOST_IN_A_NOTICE);
    (!subjects.is_empty())
        .then(|| format!("Not checked: part of the change to {names}, which may be wrong."))
}

/// The cases and files that give exit code 5.
pub fn unchecked_subjects(record: &Record) -> Vec<String> {
    let open = record.rulings().into_iter().filter(Ruling::is_unchecked);
    distinct(open.map(|ruling| ruling.subject)).collect()
}

/// The ids of the cases that would have tripped a gate, had they not been accepted.
pub fn accepted_ids(record: &Record, gate: FindingKind) -> HashSet<String> {
    let mut rulings = record.rulings();
    rulings.retain(|ruling| ruling.finding.kind == gate && ruling.accepted.is_some());
    rulings.into_iter().map(|ruling| ruling.subject).collect()
}

/// Each open finding with its remedy. Up to `most` are listed, each with up to `most` subjects.
pub fn unchecked(rulings: &[Ruling], most: usize) -> Vec<Fact> {
    let open = rulings.iter().filter(|ruling| ruling.is_unchecked());
    let groups = grouped(open.map(|ruling| (&ruling.finding, &ruling.subject)));
    let listed = groups.iter().take(most).map(|(finding, subjects)| {
        let subjects = some_of(subjects, most);
        let text = format!("{subjects}: {}\nTo check it, {}.", finding.message, finding.remedy);
        Fact::new(finding.kind.to_string(), text).toned(Tone::Warning)
    });
    let mut facts: Vec<_> = listed.collect();
    if groups.len() > most {
        let text = format!("and {} more, which `bench report` lists", groups.len() - most);
        facts.push(Fact::new(FindingKind::Unchecked.to_string(), text).toned(Tone::Warning));
    }
    facts.extend(how_to_accept(rulings).map(|text| Fact::new("to accept", text)));
    facts
}

/// What would let the open findings pass, if there are any.
pub fn how_to_accept(rulings: &[Ruling]) -> Option<String> {
    let open = rulings.iter().filter(|ruling| ruling.is_unchecked());
    let kinds = distinct(open.map(|ruling| ruling.finding.kind));
    let flags: Vec<_> = kinds.map(|kind| format!("--accept {kind}")).collect();
    (!flags.is_empty())
        .then(|| format!("{}, or an [[accept]] entry in bench.toml", flags.join(" ")))
}

/// What was accepted and why, with up to `most` subjects for each reason.
pub fn reasons(rulings: &[Ruling], most: usize) -> Vec<Fact> {
    let accepted = rulings.iter().filter_map(|ruling| {
        Some(((ruling.finding.kind, ruling.accepted.as_ref()?), &ruling.subject))
    });
    let fact = |((kind, why), subjects): ((FindingKind, &String), Vec<&String>)| {
        Fact::new("accepted", format!("{kind} in {}: {why}", some_of(&subjects, most)))
    };
    grouped(distinct(accepted)).into_iter().map(fact).collect()
}

/// The same for a record, and then its unused entries.
pub fn accepted(record: &Record, most: usize) -> Vec<Fact> {
    [reasons(&record.rulings(), most), unused(record)].concat()
}

/// The `[[accept]]` entries that matched nothing.
pub fn unused(record: &Record) -> Vec<Fact> {
    let idle = record.idle_acceptances().into_iter().map(|entry| {
        let pattern = entry.case.as_deref().unwrap_or_default();
        let text =
            format!("No finding matches the [[accept]] entry for {} in `{pattern}`.", entry.what);
        Fact::new("unused", text)
    });
    idle.collect()
}

/// One finding on one line, for a format that has no lists.
pub fn line(ruling: &Ruling) -> String {
    let finding = &ruling.finding;
    match &ruling.accepted {
        Some(why) => format!("accepted {}: {} ({why})", finding.kind, finding.message),
        None => format!("{}: {}", finding.kind, finding.message),
    }
}

/// Every finding with its subject.
pub fn lines(record: &Record) -> Vec<String> {
    record.rulings().iter().map(|ruling| format!("{}: {}", ruling.subject, line(ruling))).collect()
}
