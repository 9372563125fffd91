//! Each section's bars, with the baseline at 100.

use std::collections::HashSet;

use shader_bench_record::{Mean, Measured, Metric, Pair, Record, Section, Series, Side};

use super::entries::Entry;
use crate::content::{self, builds, section_title};
use crate::units::{self, Unit};

/// Past this the baselines' bars would be too short to see, so taller bars are cut instead.
const MAX_TOP: f64 = 1000.0;

pub struct Chart<'a> {
    pub section: Section,
    pub title: &'static str,
    /// The value at the top of every plot of the section.
    pub top: f64,
    pub means: Vec<String>,
    pub cards: Vec<Card<'a>>,
}

pub struct Card<'a> {
    pub entry: &'a Entry<'a>,
    pub names: Pair<String>,
    pub measures: [Measure; 4],
}

pub struct Measure {
    pub name: &'static str,
    pub unit: &'static str,
    pub decides: bool,
    pub reading: Reading,
    pub bars: Pair<Option<Bar>>,
}

/// The heights are percentages of the baseline's value, and absent where there is none.
pub struct Bar {
    pub value: String,
    pub height: Option<f64>,
    pub range: Option<(f64, f64)>,
}

/// How the candidate's bar stands to the baseline's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    Lower,
    Higher,
    Overlap,
    Equal,
    Single,
    Unpaired,
}

impl Reading {
    pub fn class(self) -> &'static str {
        self.words().0
    }

    pub fn caption(self) -> &'static str {
        self.words().1
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Lower => ("lower", "▼ lower"),
            Self::Higher => ("higher", "▲ higher"),
            Self::Overlap => ("overlap", "≈ overlap"),
            Self::Equal => ("equal", "= equal"),
            Self::Single => ("single", "seen once"),
            Self::Unpaired => ("unpaired", ""),
        }
    }
}

pub fn charts<'a>(record: &Record, entries: &[&'a Entry<'a>]) -> Vec<Chart<'a>> {
    // For one build, a sweep's own chart has the times that ranked its points, and these are others.
    let raced = record.races.iter().filter(|_| record.is_alone()).flat_map(|race| &race.entrants);
    let raced: HashSet<_> = raced.map(|entrant| &entrant.id).collect();
    let mut entries = entries.to_vec();
    entries.retain(|entry| !raced.contains(&entry.case.id));
    Section::ALL.iter().filter_map(|&section| chart(record, &entries, section)).collect()
}

fn chart<'a>(record: &Record, entries: &[&'a Entry<'a>], section: Section) -> Option<Chart<'a>> {
    let own = entries.iter().filter(|entry| entry.case.section == section);
    let cards: Vec<_> = own.map(|entry| card(record, entry)).collect();
    // A first call can be twenty times the other build's, from the driver's cache alone.
    let measures = cards.iter().filter(|card| card.has_bars()).flat_map(|card| &card.measures);
    let steady = measures.filter(|measure| measure.reading != Reading::Single);
    let bars = steady.flat_map(|measure| measure.bars.iter().filter_map(|(_, bar)| bar.as_ref()));
    let tallest = bars.map(Bar::reach).fold(100.0, f64::max);
    let means = record.means.iter().filter(|mean| mean.section == Some(section) && mean.cases > 1);
    let mean = |mean: &Mean| match &mean.candidate_name {
        Some(name) => format!("{} for {name}", units::change(&mean.change)),
        None => units::change(&mean.change),
    };
    (!cards.is_empty()).then(|| Chart {
        section,
        title: section_title(section),
        top: ((tallest / 25.0).ceil() * 25.0).min(MAX_TOP),
        means: means.map(mean).collect(),
        cards,
    })
}

fn card<'a>(record: &Record, entry: &'a Entry<'a>) -> Card<'a> {
    let case = entry.case;
    let change = content::change(case);
    let timed = |name, metric, series: fn(&Measured) -> Option<&Series>| {
        let values =
            case.sides().map(|side| series(side).map(|s| (s.median, Some((s.p10, s.p90)))));
        let decides = change.is_some() && (case.metric == metric || case.gpu_change.is_some());
        Measure { decides, ..Measure::new(name, values, Unit::of_time) }
    };
    let exact = |value: fn(&Measured) -> Option<u64>| {
        case.sides().map(|side| value(side).map(|value| (value as f64, None)))
    };
    let mut first_call =
        Measure::new("first call", exact(|side| side.first_call_ns), Unit::of_time);
    if first_call.bars.iter().any(|(_, bar)| bar.is_some()) {
        first_call.reading = Reading::Single;
    }
    Card {
        entry,
        names: builds::names(record, case),
        measures: [
            timed("GPU", Metric::GpuNs, |side| side.gpu_ns.as_ref()),
            timed("host", Metric::HostNs, |side| side.host_ns.as_ref()),
            first_call,
            Measure::new("peak", exact(|side| side.peak_buffer_bytes), Unit::of_bytes),
        ],
    }
}

/// A value, with its p10 and p90 if it was sampled.
type Value = (f64, Option<(f64, f64)>);

impl Measure {
    fn new(name: &'static str, values: Pair<Option<Value>>, unit: fn(f64) -> Unit) -> Self {
        let present = values.iter().filter_map(|(_, value)| Some(value.as_ref()?.0));
        let unit = present.reduce(f64::max).map(unit);
        let base = values
            .baseline
            .or(values.candidate)
            .map(|(value, _)| value)
            .filter(|&value| value > 0.0);
        let scaled = |value: f64| Some(((value / base? * 1e4).round() / 1e2).clamp(0.0, 1e6));
        let bar = |side: Side| {
            let (value, range) = values[side]?;
            let range = range.and_then(|(low, high)| scaled(low).zip(scaled(high)));
            Some(Bar { value: unit?.number(value), height: scaled(value), range })
        };
        Self {
            name,
            unit: unit.map_or("", |unit| unit.name),
            decides: false,
            reading: values.both().map_or(Reading::Unpaired, reading),
            bars: Pair::from_fn(bar),
        }
    }
}

fn reading(values: Pair<Value>) -> Reading {
    let Pair { baseline, candidate } = values.map(|(value, range)| range.unwrap_or((value, value)));
    if candidate.1 < baseline.0 {
        Reading::Lower
    } else if candidate.0 > baseline.1 {
        Reading::Higher
    } else if values.baseline.1.is_some() {
        Reading::Overlap
    } else {
        Reading::Equal
    }
}

impl Bar {
    /// The highest point of the bar and its line.
    pub fn reach(&self) -> f64 {
        self.height.unwrap_or(0.0).max(self.range.map_or(0.0, |(_, high)| high))
    }
}

impl Card<'_> {
    /// A wrong build gets no bars, which could show it as the quicker one.
    pub fn has_bars(&self) -> bool {
        let mut bars = self.measures.iter().flat_map(|measure| measure.bars.iter());
        !self.entry.is_wrong && bars.any(|(_, bar)| bar.is_some())
    }
}

impl Chart<'_> {
    pub fn has_bars(&self) -> bool {
        self.cards.iter().any(Card::has_bars)
    }

    pub fn cuts(&self, bar: &Bar) -> bool {
        bar.height.is_some_and(|height| height > self.top)
    }
}
