//! How each case reads wherever the page lists it, and the order of those lists.

use std::collections::HashMap;

use shader_bench_record::{Case, Ranking, Record, Ruling, Side};

use super::parts::Badge;
use crate::content::outcome::{Outcome, Outcomes};
use crate::content::{grouped, history, rankings, summary};
use crate::document::{Fact, Tone};

pub struct Entry<'a> {
    /// Its position in the record, which links to it use.
    pub index: usize,
    pub case: &'a Case,
    /// Its outcome, and then whatever qualifies that.
    pub badges: Vec<Badge>,
    /// Its change, or why it has none.
    pub detail: String,
    /// Whether it fails the run, or gives another output than its alternatives.
    pub is_wrong: bool,
    pub findings: Vec<Fact>,
}

/// One for each case, in the record's order.
pub fn all<'a>(record: &'a Record, rulings: &[Ruling]) -> Vec<Entry<'a>> {
    let outcomes = Outcomes::new(record);
    let by_subject = grouped(rulings.iter().map(|ruling| (&*ruling.subject, ruling)));
    let by_subject: HashMap<_, _> = by_subject.into_iter().collect();
    let entry = |(index, case): (usize, &'a Case)| {
        let own = by_subject.get(&*case.id).map_or(&[][..], Vec::as_slice);
        let difference = outcomes.difference(case);
        let outcome = outcomes.of(case);
        let mut badges = vec![Badge::of(outcome)];
        if difference.is_some() && outcome != Outcome::Wrong {
            badges.push(Badge::of(Outcome::Wrong));
        }
        if own.iter().any(|ruling| ruling.is_unchecked()) {
            badges.push(Badge { word: "unchecked".into(), tone: Tone::Warning });
        }
        if own.iter().any(|ruling| ruling.accepted.is_some()) {
            badges.push(Badge { word: "accepted".into(), tone: Tone::Plain });
        }
        let detail = [&summary::detail(case), difference.unwrap_or_default()].join("\n");
        Entry {
            index,
            case,
            badges,
            detail: detail.trim().to_owned(),
            is_wrong: outcome.is_fault() || difference.is_some(),
            findings: own.iter().map(|ruling| finding(ruling)).collect(),
        }
    };
    record.cases.iter().enumerate().map(entry).collect()
}

fn finding(ruling: &Ruling) -> Fact {
    let message = &ruling.finding.message;
    match &ruling.accepted {
        Some(why) => Fact::new("accepted", format!("{message}\nThe reason given: {why}")),
        None if ruling.is_unchecked() => {
            let text = format!("{message}\nTo check it, {}.", ruling.finding.remedy);
            Fact::new("unchecked", text).toned(Tone::Warning)
        }
        None => Fact::new("gate tripped", message).toned(Tone::Bad),
    }
}

/// The record's order, except that a sweep's points and a case's candidates stand best first. Those
/// without a place come last. The commits of a range keep their order.
pub fn best_first<'b, 'a>(record: &Record, entries: &'b [Entry<'a>]) -> Vec<&'b Entry<'a>> {
    let mut sweeps = record.rankings();
    sweeps.retain(rankings::is_sweep);
    let builds = if history::is_one(record) { Vec::new() } else { record.build_rankings() };
    let place_of_point = places(&sweeps, Case::shared_id);
    let place_of_build = places(&builds, |case| &case.id);
    // What is ranked together stands where its first entry does.
    let mut starts = HashMap::new();
    let mut keyed = Vec::new();
    for entry in entries {
        let case = entry.case;
        let contest = match case.point.is_empty() {
            true => (case.shared_id(), None),
            false => (&*case.workload, Some(case.size)),
        };
        let start = *starts.entry(contest).or_insert(entry.index);
        let point = place_of_point.get(case.shared_id()).copied().unwrap_or(usize::MAX);
        let own_start = *starts.entry((case.shared_id(), None)).or_insert(entry.index);
        let build = place_of_build.get(&*case.id).copied().unwrap_or(usize::MAX);
        keyed.push(((start, point, own_start, build), entry));
    }
    keyed.sort_by_key(|&(key, _)| key);
    keyed.into_iter().map(|(_, entry)| entry).collect()
}

/// The best place that a candidate has under each name.
fn places<'a>(
    rankings: &[Ranking<'a>],
    name: impl Fn(&'a Case) -> &'a str,
) -> HashMap<&'a str, usize> {
    let mut best = HashMap::<_, usize>::new();
    for (number, place) in rankings.iter().flat_map(|ranking| ranking.places.iter().enumerate()) {
        if place.side == Side::Candidate {
            let known = best.entry(name(place.case)).or_insert(number);
            *known = number.min(*known);
        }
    }
    best
}
