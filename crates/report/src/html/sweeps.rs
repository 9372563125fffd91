//! A chart of each sweep's points.

use shader_bench_record::{Place, Ranking, Record};

use crate::content::rankings::{self, Names};
use crate::document::Fact;
use crate::units;

const MOST_POINTS: usize = 24;

pub struct Sweep<'a> {
    pub family: &'a str,
    /// The winner, its settings and its ties.
    pub answer: Vec<Fact>,
    pub points: Vec<Point>,
    pub left_out: usize,
}

pub struct Point {
    /// Of its case in the record.
    pub index: usize,
    pub name: String,
    pub time: String,
    /// In percent of the longest bar.
    pub length: f64,
    pub is_beaten: bool,
}

pub fn charts(record: &Record) -> Vec<Sweep<'_>> {
    let is_sweep =
        |ranking: &Ranking<'_>| ranking.places.iter().any(|place| !place.case.point.is_empty());
    record.rankings().into_iter().filter(is_sweep).map(|ranking| chart(record, &ranking)).collect()
}

fn chart<'a>(record: &Record, ranking: &Ranking<'a>) -> Sweep<'a> {
    let (names, shown) = (Names::of(ranking), ranking.places.iter().take(MOST_POINTS));
    let longest = shown.clone().map(|place| place.median_ns).fold(f64::MIN_POSITIVE, f64::max);
    let point = |place: &Place<'_>| Point {
        index: record.cases.iter().position(|entry| std::ptr::eq(entry, place.case)).unwrap_or(0),
        name: names.of_case(place.case),
        time: units::time(place.median_ns),
        length: (place.median_ns / longest * 1e3).round().clamp(0.0, 1e3) / 10.0,
        is_beaten: place.is_beaten,
    };
    let left_out = ranking.places.len().saturating_sub(MOST_POINTS);
    Sweep {
        family: ranking.family,
        answer: rankings::settings(ranking, &names),
        points: shown.map(point).collect(),
        left_out,
    }
}
