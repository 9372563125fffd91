//! The report as one page that needs no network.

mod bars;
mod corpus;
mod detail;
mod parts;
mod plot;
mod provenance;
mod source;
mod sweeps;

use askama::Template;
use shader_bench_record::{Exhibits, Record};

use self::parts::Comparison;
use crate::content::outcome::Outcome;
use crate::content::{builds, compiling, findings, machine, notes, rankings, setup, summary, work};
use crate::document::Fact;
use crate::plain::plain;

/// The cases of one outcome that show without a click.
const MOST_OPEN: usize = 8;

/// The same for the cases with more work, and for those with less, which take more lines each.
const MOST_WORK: usize = 3;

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
    record: &'a Record,
    headline: String,
    notices: Vec<String>,
    groups: Vec<summary::Group<'a>>,
    unchecked: Vec<Fact>,
    work: Vec<Fact>,
    machine_code: Vec<Fact>,
    overall: Vec<Fact>,
    setup: Vec<Fact>,
    run: Vec<Fact>,
    builds: Comparison,
    devices: Vec<provenance::Snapshot>,
    is_bad: bool,
    sweeps: Vec<sweeps::Sweep<'a>>,
    is_alone: bool,
    build_rankings: Vec<Fact>,
    rankings: Vec<Fact>,
    sections: Vec<bars::Chart<'a>>,
    axis: plot::Axis,
    cases: Vec<detail::Detail<'a>>,
}

impl Page<'_> {
    /// The estimated work comes after the faults, and before any time.
    fn has_only_faults(&self) -> bool {
        self.groups.iter().all(|group| group.outcome.is_fault())
    }

    fn has_bars(&self) -> bool {
        self.sections.iter().any(bars::Chart::has_bars)
    }

    /// The case at `index`, if it has the first pictures of the page.
    fn first_pictured(&self, index: &usize) -> Option<&detail::Detail<'_>> {
        let first = self.cases.iter().position(|case| !case.pictures.is_empty())?;
        self.cases.get(first).filter(|_| first == *index)
    }
}

pub fn render(record: &Record, exhibits: &Exhibits) -> String {
    let axis = plot::Axis::new(record);
    let mut groups = summary::groups(record);
    groups.retain(|group| !group.outcome.is_uneventful());
    let sweeps = sweeps::charts(record);
    let mut overall = [
        compiling::facts(record, 10),
        findings::accepted(record, usize::MAX),
        summary::overall(record),
    ]
    .concat();
    // The first sweep's answer stands beside the results, with its chart.
    overall.retain(|fact| sweeps.first().is_none_or(|first| !first.answer.contains(fact)));
    let page = Page {
        record,
        unchecked: findings::unchecked(&record.rulings(), usize::MAX),
        work: work::facts(record, MOST_WORK),
        machine_code: machine::facts(record, usize::MAX, 0),
        headline: summary::headline(record),
        notices: setup::notices(record),
        groups,
        overall,
        setup: [setup::facts(record), notes::facts(record)].concat(),
        run: provenance::run(record),
        builds: provenance::builds(record),
        devices: provenance::devices(record),
        is_bad: record.trips_a_gate()
            || record.has_unchecked_change()
            || record.cases.iter().any(|case| case.status.is_fault()),
        sweeps,
        is_alone: record.is_alone(),
        build_rankings: builds::rankings(record),
        rankings: rankings::facts(record),
        sections: bars::charts(record),
        cases: detail::all(record, exhibits, &axis),
        axis,
    };
    // The template escapes markup. This covers what it leaves: characters that reorder text.
    plain(&page.render().expect("formatting into a string cannot fail"))
}
