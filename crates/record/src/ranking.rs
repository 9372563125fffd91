//! Orders the alternatives of a sweep or a group by the candidate's time, and builds by theirs.

use std::collections::BTreeMap;

use crate::agreement::{self, Unranked};
use crate::analysis::{Levels, paired};
use crate::case::{Case, Comparison, Metric, Status, Verdict};
use crate::change::{Change, Estimate};
use crate::pair::Side;
use crate::race::Race;
use crate::rule::Rule;
use crate::run::Record;
use crate::series::Series;

#[derive(Clone, Debug)]
pub struct Ranking<'a> {
    /// For a ranking of builds, the id of their case.
    pub family: &'a str,
    /// Fastest first. Empty if nothing of the family can be ranked.
    pub places: Vec<Place<'a>>,
    /// The first place, if every other was sampled against it and shown to be slower.
    pub winner: Option<&'a Case>,
    /// Cases of the family that ran, but have no place.
    pub unranked: Vec<(&'a Case, Unranked<'a>)>,
}

#[derive(Clone, Debug)]
pub struct Place<'a> {
    pub case: &'a Case,
    /// Which of the case's builds this is: the candidate, but for one place in a ranking of builds.
    pub side: Side,
    /// Of the case's own samples. In a race, those came before it and decided nothing.
    pub median_ns: f64,
    /// The time of a call by which it has its place, if that was taken side by side with the others.
    pub paired_ns: Option<f64>,
    /// Time over the first place's, minus one. Null unless the two were sampled against each other.
    pub behind: Option<Change>,
    /// Whether it was shown to be slower than the first place, or lost a heat.
    pub is_beaten: bool,
}

/// A place, with the times that it can be compared by.
struct Runner<'a> {
    place: Place<'a>,
    levels: Option<Levels>,
}

impl<'a> Runner<'a> {
    fn new(case: &'a Case, side: Side, metric: Metric) -> Option<Self> {
        let median_ns = case.times_on(metric, side)?.median;
        let place =
            Place { case, side, median_ns, paired_ns: None, behind: None, is_beaten: false };
        Some(Self { place, levels: case.levels(metric, side) })
    }

    /// The median of its blocks' times.
    fn typical_ns(&self) -> Option<f64> {
        let times = self.levels.as_ref()?.values().map(|level| level.exp());
        Some(Series::new(times.collect())?.median)
    }

    fn against(&self, first: &Self) -> Option<Estimate> {
        Estimate::of(&paired(first.levels.as_ref()?, self.levels.as_ref()?))
    }
}

impl Rule {
    /// The rule for one pair of a ranking of `count`, which has the risk of one case to spend. The
    /// leader is picked after the fact, so any pair could have been the one compared.
    pub fn for_pairs_among(self, count: usize) -> Self {
        Self { risk: self.risk / (count * count.saturating_sub(1) / 2).max(1) as f64, ..self }
    }
}

impl Record {
    fn families(&self) -> impl Iterator<Item = (&str, agreement::Sorted<'_>)> {
        let mut families = BTreeMap::<&str, Vec<&Case>>::new();
        for case in self.cases.iter().filter(|case| case.status == Status::Ok) {
            case.family.iter().for_each(|family| families.entry(family).or_default().push(case));
        }
        let contested = families.into_iter().filter(|(_, cases)| cases.len() > 1);
        contested.map(|(family, cases)| (family, agreement::sort(&cases)))
    }

    fn race_of(&self, field: &[&Case]) -> Option<&Race> {
        self.races.iter().find(|race| {
            race.entrants.iter().map(|entrant| &entrant.id).eq(field.iter().map(|case| &case.id))
        })
    }

    /// The points of each sweep that can be ranked and have not yet raced, with their family.
    pub fn open_races(&self) -> Vec<(&str, Vec<&Case>)> {
        let fields = self.families().flat_map(|(family, groups)| {
            groups.fields.into_iter().map(move |field| (family, field))
        });
        let is_sweep = |field: &[&Case]| field.iter().any(|case| !case.point.is_empty());
        fields.filter(|(_, field)| is_sweep(field) && self.race_of(field).is_none()).collect()
    }

    /// For each family with two or more `ok` cases, one ranking for each shape of problem.
    pub fn rankings(&self) -> Vec<Ranking<'_>> {
        let mut rankings = Vec::new();
        for (family, sorted) in self.families() {
            let mut own: Vec<_> =
                sorted.fields.iter().map(|field| self.rank_field(family, field)).collect();
            if own.is_empty() {
                own.push(Ranking {
                    family,
                    places: Vec::new(),
                    winner: None,
                    unranked: Vec::new(),
                });
            }
            own[0].unranked = sorted.unranked;
            rankings.extend(own);
        }
        rankings
    }

    /// With several candidates: for each case, the baseline and the candidates that are `ok`.
    pub fn build_rankings(&self) -> Vec<Ranking<'_>> {
        let is_ranked =
            |case: &&Case| case.status == Status::Ok && case.comparison != Comparison::SameWork;
        let cases: Vec<_> = self
            .cases
            .iter()
            .filter(|case| case.candidate_name.is_some())
            .filter(is_ranked)
            .collect();
        let mut rankings = Vec::new();
        for entries in cases.chunk_by(|a, b| a.shared_id() == b.shared_id()) {
            let metric = entries.iter().map(|case| case.metric).max().unwrap_or_default();
            // An entry has the baseline's samples only for as long as its candidate was sampled.
            let longest = entries.iter().rev().max_by_key(|case| case.baseline.turns.block.len());
            let builds = [(*longest.unwrap_or(&entries[0]), Side::Baseline)]
                .into_iter()
                .chain(entries.iter().map(|&entry| (entry, Side::Candidate)));
            let runners =
                builds.filter_map(|(case, side)| Runner::new(case, side, metric)).collect();
            rankings.push(self.rank(entries[0].shared_id(), runners, metric, false));
        }
        rankings
    }

    fn rank_field<'a>(&self, family: &'a str, field: &[&'a Case]) -> Ranking<'a> {
        let race = self.race_of(field);
        let metric = race.map_or_else(|| ranked_on(field), |race| race.metric);
        let runner = |(index, &case): (usize, &&'a Case)| {
            let mut runner = Runner::new(case, Side::Candidate, metric)?;
            match race.map(|race| &race.entrants[index]) {
                Some(entrant) => {
                    let levels: Levels =
                        (0..).zip(entrant.final_ns.iter().map(|time| time.ln())).collect();
                    runner.levels = Some(levels).filter(|levels| !levels.is_empty());
                    runner.place.is_beaten = entrant.lost_a_heat;
                }
                None if case.sampled_with.is_some()
                    && case.sampled_with == field[0].sampled_with => {}
                None => runner.levels = None,
            }
            Some(runner)
        };
        self.rank(
            family,
            field.iter().enumerate().filter_map(runner).collect(),
            metric,
            race.is_some(),
        )
    }

    fn rank<'a>(
        &self,
        family: &'a str,
        mut runners: Vec<Runner<'a>>,
        metric: Metric,
        has_raced: bool,
    ) -> Ranking<'a> {
        runners.sort_by(|a, b| a.place.median_ns.total_cmp(&b.place.median_ns));
        // Clocks drift, so among those that were sampled together, only times taken side by side count.
        let longest =
            runners.iter().rev().max_by_key(|runner| runner.levels.as_ref().map_or(0, Levels::len));
        let leads: Vec<_> =
            runners.iter().map(|runner| Some(runner.against(longest?)?.ratio())).collect();
        if has_raced || leads.iter().all(Option::is_some) {
            let longest_ns = longest.and_then(Runner::typical_ns);
            for (runner, lead) in runners.iter_mut().zip(&leads) {
                runner.place.paired_ns = lead.zip(longest_ns).map(|(lead, ns)| lead * ns);
            }
            let mut ordered: Vec<_> =
                leads.into_iter().map(|lead| lead.unwrap_or(f64::INFINITY)).zip(runners).collect();
            ordered.sort_by(|a, b| a.0.total_cmp(&b.0));
            runners = ordered.into_iter().map(|(_, runner)| runner).collect();
        }
        let rule = self
            .rule(metric)
            .for_pairs_among(runners.iter().filter(|runner| runner.levels.is_some()).count());
        let place = |(index, runner): (usize, &Runner<'a>)| {
            let behind = runner
                .against(&runners[0])
                .filter(|_| index > 0)
                .map(|estimate| rule.change(&estimate));
            let is_slower = behind.is_some_and(|by| rule.verdict(&by) == Verdict::Slower);
            Place { behind, is_beaten: runner.place.is_beaten || is_slower, ..runner.place.clone() }
        };
        let places: Vec<_> = runners.iter().enumerate().map(place).collect();
        let winner = match &places[..] {
            [first, others @ ..]
                if !others.is_empty() && others.iter().all(|other| other.is_beaten) =>
            {
                Some(first.case)
            }
            _ => None,
        };
        Ranking { family, places, winner, unranked: Vec::new() }
    }
}

/// Alternatives differ in what the host does, so a whole call is ranked as one.
fn ranked_on(field: &[&Case]) -> Metric {
    field.iter().map(|case| case.kind.metric().max(case.metric)).max().unwrap_or_default()
}
