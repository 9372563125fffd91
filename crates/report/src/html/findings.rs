//! The lists of what was not checked, and of what was accepted.

use std::collections::HashMap;

use shader_bench_record::{Record, Ruling};

use super::parts::Badge;
use crate::content::{distinct, findings, grouped};
use crate::document::Tone;

pub struct List<'a> {
    /// What links to the list call it.
    pub anchor: &'static str,
    pub title: &'static str,
    pub badge: Badge,
    pub subjects: Vec<Subject<'a>>,
    pub footer: Option<String>,
}

/// A case or a file.
pub struct Subject<'a> {
    pub name: &'a str,
    /// Its position in the record, if it is a case.
    pub index: Option<usize>,
    /// Each finding's message, with its remedy or the reason for which it was accepted.
    pub findings: Vec<(&'a str, String)>,
}

/// Only the lists that have a subject.
pub fn lists<'a>(record: &Record, rulings: &'a [Ruling]) -> Vec<List<'a>> {
    let unchecked = subjects(record, rulings, |ruling| {
        ruling.is_unchecked().then(|| format!("To check it, {}.", ruling.finding.remedy))
    });
    let accepted = subjects(record, rulings, |ruling| {
        Some(format!("Accepted as {}: {}", ruling.finding.kind, ruling.accepted.as_ref()?))
    });
    let mut lists = vec![
        List {
            anchor: "unchecked",
            title: "Not checked",
            badge: Badge { word: format!("{} not checked", unchecked.len()), tone: Tone::Warning },
            subjects: unchecked,
            footer: findings::how_to_accept(rulings).map(|how| format!("To accept: {how}.")),
        },
        List {
            anchor: "accepted",
            title: "Accepted",
            badge: Badge { word: format!("{} accepted", accepted.len()), tone: Tone::Plain },
            subjects: accepted,
            footer: None,
        },
    ];
    lists.retain(|list| !list.subjects.is_empty());
    lists
}

/// The subjects of the rulings for which `remark` has something to say.
fn subjects<'a>(
    record: &Record,
    rulings: &'a [Ruling],
    remark: impl Fn(&Ruling) -> Option<String>,
) -> Vec<Subject<'a>> {
    let indexes: HashMap<_, _> = record.cases.iter().map(|case| &*case.id).zip(0..).collect();
    let remarked = rulings
        .iter()
        .filter_map(|ruling| Some((&*ruling.subject, (&*ruling.finding.message, remark(ruling)?))));
    let subject = |(name, findings)| Subject { name, index: indexes.get(name).copied(), findings };
    grouped(distinct(remarked)).into_iter().map(subject).collect()
}
