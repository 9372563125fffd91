//! A chart of each sweep's points, drawn from the figures that ranked them.

use std::collections::HashMap;

use shader_bench_record::{Case, Ranking, Record, Unranked};

use crate::content::rankings::{self, Names};
use crate::document::{Fact, Tone};
use crate::units;

/// The points that show without a click.
pub const MOST_POINTS: usize = 24;

pub struct Sweep<'a> {
    pub family: &'a str,
    /// The winner, its settings and its ties.
    pub answer: Vec<Fact>,
    /// Best first, and then those that are wrong.
    pub points: Vec<Point>,
}

pub struct Point {
    /// Of its case in the record.
    pub index: usize,
    pub name: String,
    pub standing: Standing,
    /// Its time, and its bar in percent of the longest.
    pub bar: Option<(String, f64)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    /// The first, or not shown to be slower than the first.
    Unbeaten,
    Beaten,
    /// It has no time that was taken side by side with the first's.
    Apart,
    Wrong,
}

impl Standing {
    pub fn class(self) -> &'static str {
        match self {
            Self::Unbeaten => "unbeaten",
            Self::Beaten => "beaten",
            Self::Apart => "apart",
            Self::Wrong => "wrong",
        }
    }

    fn meaning(self) -> Option<&'static str> {
        match self {
            Self::Unbeaten => Some("the first, or not shown to be slower"),
            Self::Beaten => Some("slower than the first, timed side by side"),
            Self::Apart => Some("not in the final; a rough time, taken by itself"),
            Self::Wrong => None,
        }
    }
}

impl Sweep<'_> {
    /// The class and the meaning of each kind of bar that the chart has.
    pub fn key(&self) -> Vec<(&'static str, &'static str)> {
        let drawn = self.points.iter().filter(|point| point.bar.is_some());
        let kinds =
            drawn.filter_map(|point| Some((point.standing.class(), point.standing.meaning()?)));
        crate::content::distinct(kinds).collect()
    }
}

pub fn charts(record: &Record) -> Vec<Sweep<'_>> {
    let indexes: HashMap<_, _> = record.cases.iter().map(|case| &*case.id).zip(0..).collect();
    let mut sweeps = record.rankings();
    sweeps.retain(rankings::is_sweep);
    let charts = sweeps.iter().map(|ranking| chart(ranking, &indexes));
    charts.filter(|chart| !chart.points.is_empty()).collect()
}

fn chart<'a>(ranking: &Ranking<'a>, indexes: &HashMap<&str, usize>) -> Sweep<'a> {
    let names = Names::of(ranking);
    let times = times(ranking);
    let longest = times.iter().flatten().copied().fold(f64::MIN_POSITIVE, f64::max);
    let bar = |ns: f64| (units::time(ns), (ns / longest * 1e3).round().clamp(0.0, 1e3) / 10.0);
    let point = |case: &Case, standing, time: Option<f64>| Point {
        index: indexes[&*case.id],
        name: names.of_case(case),
        standing,
        bar: time.map(bar),
    };
    let mut points = Vec::new();
    for (place, time) in ranking.places.iter().zip(times) {
        let standing = match place.paired_ns {
            None => Standing::Apart,
            Some(_) if place.is_beaten => Standing::Beaten,
            Some(_) => Standing::Unbeaten,
        };
        points.push(point(place.case, standing, time));
    }
    let wrong = ranking.unranked.iter().filter(|(_, why)| matches!(why, Unranked::Differs(_)));
    points.extend(wrong.map(|(case, _)| point(case, Standing::Wrong, None)));
    let mut answer = rankings::settings(ranking, &names);
    if answer.is_empty() {
        let text = "Fewer than two points give the right output, so none is ranked.";
        answer.push(Fact::new("no winner", text).toned(Tone::Warning));
    }
    Sweep { family: ranking.family, answer, points }
}

/// A point that dropped out early has only its first few samples. Where those would put it ahead of
/// a point that beat it, the race has shown them to be off, and it gets no time.
fn times(ranking: &Ranking<'_>) -> Vec<Option<f64>> {
    let paired = ranking.places.iter().filter_map(|place| place.paired_ns);
    let last_finalist_ns = paired.fold(0.0, f64::max);
    let rough = |median_ns: f64| (median_ns >= last_finalist_ns).then_some(median_ns);
    ranking.places.iter().map(|place| place.paired_ns.or(rough(place.median_ns))).collect()
}
