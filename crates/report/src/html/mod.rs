//! The report as one page that needs no network.

mod bars;
mod detail;
mod parts;
mod plot;
mod provenance;

use askama::Template;
use shader_bench_record::Record;

use self::parts::Comparison;
use crate::content::{builds, notes, rankings, setup, summary};
use crate::document::{Fact, Tone};
use crate::plain::plain;

const STYLE: &str = concat!(
    include_str!("../../assets/page.css"),
    include_str!("../../assets/bars.css"),
    include_str!("../../assets/cases.css"),
);
const SCRIPTS: [&str; 2] =
    [include_str!("../../assets/gpu-timeline.js"), include_str!("../../assets/cases.js")];

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    headline: String,
    notices: Vec<String>,
    groups: Vec<summary::Group<'a>>,
    overall: Vec<Fact>,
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

pub fn render(record: &Record) -> String {
    let axis = plot::Axis::new(record);
    let mut groups = summary::groups(record);
    groups.retain(|group| !group.outcome.is_uneventful());
    let page = Page {
        headline: summary::headline(record),
        notices: setup::notices(record),
        groups,
        overall: summary::overall(record),
        setup: [setup::facts(record), notes::facts(record)].concat(),
        run: provenance::run(record),
        builds: provenance::builds(record),
        devices: provenance::devices(record),
        is_alone: record.is_alone(),
        build_rankings: builds::rankings(record),
        rankings: rankings::facts(record),
        sections: bars::charts(record),
        cases: record.cases.iter().map(|case| detail::Detail::new(record, case, &axis)).collect(),
        axis,
    };
    // The template escapes markup. This covers what it leaves: characters that reorder text.
    plain(&page.render().expect("formatting into a string cannot fail"))
}
