//! The order of a sweep's points, or of a group's alternatives.

use std::collections::HashMap;

use shader_bench_record::{Case, Place, Ranking, Record, Unranked};

use super::{grouped, some_of};
use crate::document::{Fact, Tone};
use crate::plain::one_line;
use crate::units;

pub const HEADING: &str = "Sweeps and groups by time";
/// The places that are listed one by one.
const MOST_PLACES: usize = 16;
const MOST_NAMES: usize = 6;

/// Each family's order, and the cases that have no place in it for their shape.
pub fn facts(record: &Record) -> Vec<Fact> {
    let mut facts = Vec::new();
    for ranking in record.rankings() {
        let names = Names::of(&ranking);
        facts.extend(order(&ranking, &names));
        let others = ranking.unranked.iter().filter(|(_, why)| *why == Unranked::OtherShape);
        let others: Vec<_> = others.map(|(case, _)| names.of_case(case)).collect();
        facts.extend((!others.is_empty()).then(|| {
            let text = format!(
                "Not ranked, since no alternative solves a problem of the same shape: {}.",
                some_of(&others, MOST_NAMES)
            );
            Fact::new(ranking.family, text)
        }));
    }
    facts
}

/// For a summary: the alternatives that give another output, and each sweep's best settings.
pub fn winners(record: &Record) -> Vec<Fact> {
    let mut facts = Vec::new();
    for ranking in record.rankings() {
        let names = Names::of(&ranking);
        facts.extend(differing(&ranking, &names));
        facts.extend(settings(&ranking, &names));
    }
    facts
}

/// By the id of each case whose output is not that of its alternatives: how it differs.
pub fn differences(record: &Record) -> HashMap<&str, String> {
    let mut differences = HashMap::new();
    for ranking in record.rankings() {
        let names = Names::of(&ranking);
        for &(case, why) in &ranking.unranked {
            let Unranked::Differs(from) = why else { continue };
            let how = from.map_or("most others".into(), |(other, place)| {
                format!("{}: {}", names.of_id(other), one_line(place))
            });
            differences
                .insert(&*case.id, format!("not ranked: its output differs from that of {how}"));
        }
    }
    differences
}

pub fn is_sweep(ranking: &Ranking<'_>) -> bool {
    let placed = ranking.places.iter().map(|place| place.case);
    placed.chain(ranking.unranked.iter().map(|&(case, _)| case)).any(|case| !case.point.is_empty())
}

/// Shortens ids by the path segments that all of a ranking's have in the same place.
pub struct Names<'a> {
    shared: Vec<Option<&'a str>>,
    /// What the ids of one of several candidates end in.
    ending: String,
}

impl<'a> Names<'a> {
    pub fn of(ranking: &Ranking<'a>) -> Self {
        let placed = ranking.places.iter().map(|place| place.case);
        let cases: Vec<_> = placed.chain(ranking.unranked.iter().map(|&(case, _)| case)).collect();
        let segments = cases.iter().take(1).flat_map(|case| case.shared_id().split('/'));
        let if_shared = |(at, segment)| {
            let has_it = |case: &&Case| case.shared_id().split('/').nth(at) == Some(segment);
            cases.iter().all(has_it).then_some(segment)
        };
        Self {
            shared: segments.enumerate().map(if_shared).collect(),
            ending: Case::qualified(
                "",
                cases.first().and_then(|case| case.candidate_name.as_deref()),
            ),
        }
    }

    fn of_id(&self, id: &str) -> String {
        let id = id.strip_suffix(&self.ending).unwrap_or(id);
        let is_own = |&(at, segment): &(usize, &str)| self.shared.get(at) != Some(&Some(segment));
        let own: Vec<_> = id.split('/').enumerate().filter(is_own).map(|(_, part)| part).collect();
        one_line(&if own.is_empty() { id.to_owned() } else { own.join("/") })
    }

    pub fn of_case(&self, case: &Case) -> String {
        self.of_id(&case.id)
    }
}

/// In one line if that is short, and otherwise one under another.
pub fn listed(items: Vec<String>) -> String {
    let is_short = items.iter().map(String::len).sum::<usize>() < 64;
    items.join(if is_short { "; " } else { "\n" })
}

fn claim(ranking: &Ranking<'_>) -> &'static str {
    let others = ranking.places.iter().skip(1);
    let paired = others.clone().filter(|place| place.behind.is_some()).count();
    // A point that lost a heat has no interval, and needs none.
    let lacks_intervals = if is_sweep(ranking) { paired == 0 } else { paired < others.len() };
    match ranking.winner {
        Some(_) => "wins",
        None if lacks_intervals => "(no winner: not all were sampled against each other)",
        None => "(no clear winner)",
    }
}

fn order(ranking: &Ranking<'_>, names: &Names<'_>) -> Option<Fact> {
    let (first, others) = ranking.places.split_first()?;
    let line = |place: &Place<'_>| {
        let figure = match place.behind {
            Some(behind) => units::change(&behind),
            None if place.is_beaten => format!("{}, lost a heat", units::time(place.median_ns)),
            None => units::time(place.median_ns),
        };
        format!("{} {figure}", names.of_case(place.case))
    };
    let mut lines = vec![format!("{} {}", names.of_case(first.case), claim(ranking))];
    lines.extend(others.iter().take(MOST_PLACES - 1).map(line));
    let rest = ranking.places.len().saturating_sub(MOST_PLACES);
    lines.extend((rest > 0).then(|| format!("and {rest} more")));
    Some(Fact::new(ranking.family, listed(lines)))
}

/// The leader of a sweep as lines of a workload, and the points that may be as good.
pub fn settings(ranking: &Ranking<'_>, names: &Names<'_>) -> Vec<Fact> {
    let sweep = ranking.places.split_first().filter(|(winner, _)| !winner.case.point.is_empty());
    let Some((first, others)) = sweep else { return Vec::new() };
    let head = format!(
        "{}: {} {}, at {} a call, of {}",
        one_line(ranking.family),
        names.of_case(first.case),
        claim(ranking),
        units::time(first.paired_ns.unwrap_or(first.median_ns)),
        units::count(ranking.places.len(), "point"),
    );
    let head = match ranking.winner {
        Some(_) => Fact::new("winner", head).toned(Tone::Good),
        None => Fact::new("leader", head),
    };
    let lines = first.case.point.iter().map(|(name, number)| {
        // Of a define that is swept over words, only the id has the word.
        let mut settings = first.case.shared_id().rsplit(['/', ',']);
        let word = settings.find_map(|setting| setting.strip_prefix(&**name)?.strip_prefix('='));
        let word = word.filter(|word| word.parse() != Ok(*number));
        one_line(&format!(
            "{name} = {}",
            word.map_or(number.to_string(), |text| format!("{text:?}"))
        ))
    });
    let settings = Fact::new("best settings", lines.collect::<Vec<_>>().join("\n"));
    let ties =
        others.iter().filter(|place| !place.is_beaten).map(|place| names.of_case(place.case));
    let ties: Vec<_> = ties.collect();
    let ties = (!ties.is_empty()).then(|| {
        let text = format!("These cannot be told from it: {}", some_of(&ties, MOST_PLACES));
        Fact::new("as good", text)
    });
    [head, settings].into_iter().chain(ties).collect()
}

/// One line for each output that others differ from, with the first place at which one does.
fn differing(ranking: &Ranking<'_>, names: &Names<'_>) -> Vec<Fact> {
    let differing = ranking.unranked.iter().filter_map(|&(case, why)| {
        let Unranked::Differs(from) = why else { return None };
        Some((from.map(|(case, _)| case), (names.of_case(case), from.map(|(_, how)| how))))
    });
    let fact = |(other, cases): (Option<&str>, Vec<(String, Option<&str>)>)| {
        let (own, places): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
        let mut text = format!(
            "{}: the output of {} differs from that of {}",
            one_line(ranking.family),
            some_of(&own, MOST_NAMES),
            other.map_or("most others".into(), |id| names.of_id(id)),
        );
        match places[..] {
            [Some(place)] => text += &format!(", where {}", one_line(place)),
            [Some(place), ..] => text += &format!("; in the first, {}", one_line(place)),
            _ => {}
        }
        Fact::new("not ranked", text + ".").toned(Tone::Warning)
    };
    grouped(differing).into_iter().map(fact).collect()
}
