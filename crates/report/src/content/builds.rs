//! What each build is called, and with several candidates, their order.

use std::collections::HashSet;

use shader_bench_record::{Build, Case, Change, Pair, Place, Ranking, Record, RuntimeChecks, Side};

use super::outcome::Outcome;
use super::rankings::listed;
use crate::document::{Fact, Tone};
use crate::plain::one_line;
use crate::units;

pub const HEADING: &str = "Builds by time";

/// The entries of each case: one for each candidate.
pub fn by_case(cases: &[Case]) -> impl Iterator<Item = &[Case]> {
    cases.chunk_by(|a, b| a.candidate_name.is_some() && a.shared_id() == b.shared_id())
}

/// The two builds that an entry compares.
pub fn of_case<'a>(record: &'a Record, case: &Case) -> Pair<&'a Build> {
    let mut candidates = record.candidates.iter().flatten();
    let named = candidates.find(|build| Some(&build.name) == case.candidate_name.as_ref());
    Pair { baseline: &record.builds.baseline, candidate: named.unwrap_or(&record.builds.candidate) }
}

/// Two builds are called by their roles, and any other number by their names.
pub fn names(record: &Record, case: &Case) -> Pair<String> {
    match record.candidates {
        None => Pair::from_fn(|side| side.to_string()),
        Some(_) => of_case(record, case).map(|build| one_line(&build.name)),
    }
}

/// Every build with its role.
pub fn roles(record: &Record) -> Vec<(&'static str, &Build)> {
    let role = |(index, build)| match index {
        0 if record.is_alone() => ("build", build),
        0 => ("baseline", build),
        _ => ("candidate", build),
    };
    record.all_builds().into_iter().enumerate().map(role).collect()
}

pub fn checks(checks: RuntimeChecks) -> String {
    let each = [
        (checks.bounds, "bounds"),
        (checks.loop_bounds, "loop bounds"),
        (checks.integer_division, "integer division"),
        (checks.zero_workgroup_memory, "zeroed workgroup memory"),
    ];
    let on: Vec<_> = each.into_iter().filter_map(|(on, name)| on.then_some(name)).collect();
    match checks {
        RuntimeChecks::ALL => "all".into(),
        RuntimeChecks::NONE => "none".into(),
        _ => on.join(" + "),
    }
}

/// For each case, if there are several; the order in a single case is the overall one.
pub fn rankings(record: &Record) -> Vec<Fact> {
    let rankings = record.build_rankings();
    let each =
        rankings.iter().filter(|_| rankings.len() > 1 && record.builds.baseline.subject.is_none());
    each.map(|ranking| Fact::new(ranking.family, order(record, ranking))).collect()
}

fn order(record: &Record, ranking: &Ranking<'_>) -> String {
    let line = |(index, place): (usize, &Place<'_>)| {
        let name = &names(record, place.case)[place.side];
        match (index, place.behind) {
            (0, _) if ranking.winner.is_some() => format!("{name} wins"),
            (0, _) => format!("{name} (no clear winner)"),
            (_, Some(behind)) => format!("{name} {}", units::change(&behind)),
            (_, None) => format!("{name} {}", units::time(place.median_ns)),
        }
    };
    listed(ranking.places.iter().enumerate().map(line).collect())
}

/// The builds in order over the whole run. Only means of the same cases are set side by side.
pub fn overall(record: &Record) -> Vec<Fact> {
    let compared = || {
        let cases = record.cases.iter().filter(|case| case.candidate_name.is_some());
        cases.filter(|case| super::change(case).is_some())
    };
    let total = compared().map(Case::shared_id).collect::<HashSet<_>>().len();
    let mut ranked = Vec::new();
    let mut unranked = Vec::new();
    for build in record.candidates.iter().flatten() {
        let is_own = |name: &Option<String>| name.as_ref() == Some(&build.name);
        let own = record.cases.iter().filter(|case| is_own(&case.candidate_name));
        let faults = own.filter(|case| matches!(Outcome::of(case), Outcome::Fault(_))).count();
        let mean =
            record.means.iter().find(|mean| mean.section.is_none() && is_own(&mean.candidate_name));
        let reason = match mean {
            _ if faults > 0 => format!("is wrong or fails in {}", units::count(faults, "case")),
            Some(mean) if mean.cases as usize == total => {
                ranked.push((one_line(&build.name), Some(mean.change)));
                continue;
            }
            _ => {
                let timed = mean.map_or(0, |mean| mean.cases);
                format!("was compared in {timed} of {}", units::count(total, "case"))
            }
        };
        let text = format!("{} {reason}.", one_line(&build.name));
        unranked.push(Fact::new("not ranked", text).toned(Tone::Warning));
    }
    let order = match &record.build_rankings()[..] {
        [] => return Vec::new(),
        [only] if unranked.len() + only.places.len() == record.all_builds().len() => {
            Some(order(record, only))
        }
        _ if ranked.is_empty() => None,
        _ => Some(by_means(record, ranked, total)),
    };
    order.map(|text| Fact::new("builds", text)).into_iter().chain(unranked).collect()
}

/// The leader wins if its interval lies below all others, and its lead is past the threshold.
fn by_means(record: &Record, mut builds: Vec<(String, Option<Change>)>, cases: usize) -> String {
    builds.insert(0, (one_line(&record.builds[Side::Baseline].name), None));
    let mean =
        |change: &Option<Change>| change.unwrap_or(Change { estimate: 0.0, low: 0.0, high: 0.0 });
    builds.sort_by(|a, b| mean(&a.1).estimate.total_cmp(&mean(&b.1).estimate));
    let first = mean(&builds[0].1);
    let wins = builds[1..].iter().map(|(_, change)| mean(change)).all(|other| {
        let lead = (1.0 + other.estimate) / (1.0 + first.estimate) - 1.0;
        other.low > first.high && lead > record.profile.threshold
    });
    let claim = if wins { "wins" } else { "leads, but is no clear winner" };
    let cases = units::count(cases, "case");
    let head = format!("{} {claim}, by the geometric mean of {cases}:", builds[0].0);
    let line = |(name, change): &(String, Option<Change>)| {
        format!("{name} {}", change.as_ref().map_or("(the baseline)".into(), units::change))
    };
    [head].into_iter().chain(builds.iter().map(line)).collect::<Vec<_>>().join("\n")
}
