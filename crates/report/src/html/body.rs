//! All that the page says of a comparison on one runtime.

use askama::Template;
use shader_bench_record::{Exhibits, Record};

use super::parts::{Comparison, MOST_OPEN};
use super::results::Results;
use super::{applications, bars, corpus, detail, entries, plot, provenance, sweeps};
use crate::content::{self, builds, machine, notes, rankings, setup, summary};
use crate::document::{Fact, Tone};

/// Where a body stands on the page.
pub struct Placement {
    /// What its anchors begin with, so that those of several runtimes differ.
    pub prefix: String,
    /// The runtime's name and version, if the page has several.
    pub runtime: Option<String>,
}

#[derive(Template)]
#[template(path = "body.html")]
struct Body<'a> {
    prefix: &'a str,
    runtime: Option<&'a str>,
    record: &'a Record,
    headline: String,
    tone: Tone,
    notices: Vec<String>,
    /// The notice that leads to the list of unchecked changes.
    unchecked: Option<String>,
    results: Results<'a>,
    /// Markup.
    applications: String,
    machine_code: Vec<Fact>,
    setup: Vec<Fact>,
    run: Vec<Fact>,
    builds: Comparison,
    devices: Vec<provenance::Snapshot>,
    is_alone: bool,
    build_rankings: Vec<Fact>,
    rankings: Vec<Fact>,
    sections: Vec<bars::Chart<'a>>,
    axis: plot::Axis,
    cases: Vec<detail::Detail<'a>>,
}

impl Body<'_> {
    fn has_bars(&self) -> bool {
        self.sections.iter().any(bars::Chart::has_bars)
    }

    /// The case at `index` in the record, if it has the first pictures of the page.
    fn first_pictured(&self, index: &usize) -> Option<&detail::Detail<'_>> {
        let first = self.cases.iter().find(|case| !case.pictures.is_empty());
        first.filter(|case| case.entry.index == *index)
    }
}

pub fn tone(record: &Record) -> Tone {
    if record.trips_a_gate() || record.cases.iter().any(|case| case.status.is_fault()) {
        Tone::Bad
    } else if record.has_unchecked_change() {
        Tone::Warning
    } else {
        Tone::Plain
    }
}

/// Markup, with all of the record's text escaped. The record has one runtime.
pub fn render(record: &Record, exhibits: &Exhibits, placement: &Placement) -> String {
    let rulings = record.rulings();
    let entries = entries::all(record, &rulings);
    let ordered = entries::best_first(record, &entries);
    let axis = plot::Axis::new(record);
    let unchecked = content::findings::notice(record);
    let mut notices = setup::notices(record);
    notices.retain(|notice| Some(notice) != unchecked.as_ref());
    let body = Body {
        prefix: &placement.prefix,
        runtime: placement.runtime.as_deref(),
        record,
        headline: summary::headline(record),
        tone: tone(record),
        notices,
        unchecked,
        results: Results::new(record, &entries, &rulings),
        applications: applications::section(record, exhibits, &placement.prefix),
        machine_code: machine::facts(record, usize::MAX, 0),
        setup: [setup::facts(record), notes::facts(record)].concat(),
        run: provenance::run(record),
        builds: provenance::builds(record),
        devices: provenance::devices(record),
        is_alone: record.is_alone(),
        build_rankings: builds::rankings(record),
        rankings: rankings::facts(record),
        sections: bars::charts(record, &ordered),
        cases: detail::all(record, &ordered, exhibits, &axis),
        axis,
    };
    body.render().expect("formatting into a string cannot fail")
}
