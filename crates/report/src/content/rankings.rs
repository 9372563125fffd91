//! The order of a sweep's points, or of a group's alternatives.

use shader_bench_record::{Case, Place, Ranking, Record, Unranked};

use super::{grouped, some_of};
use crate::document::{Fact, Tone};
use crate::plain::one_line;
use crate::units;

pub const HEADING: &str = "Rankings by the candidate's time";
/// The places that are listed one by one.
const MOST_PLACES: usize = 16;
const MOST_NAMES: usize = 6;

pub fn facts(record: &Record) -> Vec<Fact> {
    let mut facts = Vec::new();
    for ranking in record.rankings() {
        let names = Names::of(&ranking);
        facts.extend(order(&ranking, &names));
        facts.extend(settings(&ranking, &names));
        facts.extend(unranked(&ranking, &names));
    }
    facts
}

/// Shortens ids by the path segments that all of a ranking's have in the same place.
struct Names<'a>(Vec<Vec<&'a str>>);

impl<'a> Names<'a> {
    fn of(ranking: &Ranking<'a>) -> Self {
        let cases = ranking
            .places
            .iter()
            .map(|place| place.case)
            .chain(ranking.unranked.iter().map(|it| it.0));
        Self(cases.map(|case| case.shared_id().split('/').collect()).collect())
    }

    fn of_id(&self, id: &str) -> String {
        let is_shared =
            |at: usize, segment: &str| self.0.iter().all(|id| id.get(at) == Some(&segment));
        let own: Vec<_> = id
            .split('/')
            .enumerate()
            .filter(|&(at, it)| !is_shared(at, it))
            .map(|it| it.1)
            .collect();
        one_line(&if own.is_empty() { id.to_owned() } else { own.join("/") })
    }

    fn of_case(&self, case: &Case) -> String {
        self.of_id(case.shared_id())
    }
}

fn order(ranking: &Ranking<'_>, names: &Names<'_>) -> Option<Fact> {
    let (first, others) = ranking.places.split_first()?;
    let is_sweep = !first.case.point.is_empty();
    let claim = match ranking.winner {
        Some(_) => "wins",
        None if others.iter().all(|place| place.behind.is_none())
            || !is_sweep && others.iter().any(|place| place.behind.is_none()) =>
        {
            "(no winner: not all were sampled against each other)"
        }
        None => "(no clear winner)",
    };
    let line = |place: &Place<'_>| {
        let figure =
            place.behind.map_or_else(|| units::time(place.median_ns), |it| units::change(&it));
        format!("{} {figure}", names.of_case(place.case))
    };
    let mut lines = vec![format!("{} {claim}", names.of_case(first.case))];
    lines.extend(others.iter().take(MOST_PLACES - 1).map(line));
    lines.extend(
        (others.len() >= MOST_PLACES)
            .then(|| format!("and {} more", others.len() + 1 - MOST_PLACES)),
    );
    let in_one_line = lines.iter().map(String::len).sum::<usize>() < 64;
    Some(Fact::new(ranking.family, lines.join(if in_one_line { "; " } else { "\n" })))
}

/// The leader of a sweep as lines of a workload, and the points that may be as good.
fn settings(ranking: &Ranking<'_>, names: &Names<'_>) -> Vec<Fact> {
    let Some((first, others)) =
        ranking.places.split_first().filter(|(it, _)| !it.case.point.is_empty())
    else {
        return Vec::new();
    };
    let lines: Vec<_> = first
        .case
        .point
        .iter()
        .map(|(name, value)| format!("{} = {value}", one_line(name)))
        .collect();
    let ties: Vec<_> =
        others.iter().filter(|it| !it.is_beaten).map(|it| names.of_case(it.case)).collect();
    let ties = (!ties.is_empty()).then(|| {
        Fact::new(
            "as good",
            format!("These cannot be told from it: {}", some_of(&ties, MOST_PLACES)),
        )
    });
    [Fact::new("best settings", lines.join("\n"))].into_iter().chain(ties).collect()
}

fn unranked(ranking: &Ranking<'_>, names: &Names<'_>) -> Vec<Fact> {
    let reason = |&(case, why): &(&Case, Unranked<'_>)| {
        let reason = match why {
            Unranked::OtherShape => "no alternative solves a problem of the same shape".to_owned(),
            Unranked::Differs(None) => "the output differs from that of most others".to_owned(),
            Unranked::Differs(Some((other, place))) => {
                format!(
                    "the output differs from that of {}, where {}",
                    names.of_id(other),
                    one_line(place)
                )
            }
        };
        ((reason, why != Unranked::OtherShape), names.of_case(case))
    };
    let fact = |((reason, differs), cases): ((String, bool), Vec<String>)| {
        let fact = Fact::new(
            ranking.family,
            format!("Not ranked: {}, since {reason}.", some_of(&cases, MOST_NAMES)),
        );
        if differs { fact.toned(Tone::Warning) } else { fact }
    };
    grouped(ranking.unranked.iter().map(reason)).into_iter().map(fact).collect()
}
