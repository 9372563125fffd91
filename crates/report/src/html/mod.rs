//! The report as one page that needs no network.

mod applications;
mod bars;
mod body;
mod corpus;
mod detail;
mod entries;
mod findings;
mod missing_source;
mod parts;
mod plot;
mod provenance;
mod results;
mod runtimes;
mod source;
mod sweeps;
mod timeline;

use std::borrow::Cow;

use askama::Template;
use shader_bench_record::{Exhibits, Record};

use self::body::Placement;
use self::runtimes::SideBySide;
use crate::content::{setup, summary};
use crate::plain::plain;

/// With more cases, the browser skips what is out of view. That opens the page sooner, but blanks a
/// full-page screenshot.
const MOST_LAID_OUT: usize = 150;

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
    title: String,
    is_long: bool,
    side_by_side: Option<SideBySide<'a>>,
    /// The markup for each runtime.
    bodies: Vec<String>,
}

pub fn render(record: &Record, exhibits: &Exhibits) -> String {
    let records = record.by_runtime();
    let side_by_side = SideBySide::of(record, &records);
    let body = |(position, own): (usize, &Cow<'_, Record>)| {
        let placement = Placement {
            prefix: runtimes::prefix(position, own),
            runtime: side_by_side.is_some().then(|| own.runtime.to_string()),
        };
        body::render(own, exhibits, &placement)
    };
    let page = Page {
        title: match &side_by_side {
            Some(table) => table.headline.clone(),
            None => summary::headline(record),
        },
        is_long: records.iter().map(|own| own.cases.len()).sum::<usize>() > MOST_LAID_OUT,
        bodies: records.iter().enumerate().map(body).collect(),
        side_by_side,
    };
    // The templates escape markup. This covers what they leave: characters that reorder text.
    plain(&page.render().expect("formatting into a string cannot fail"))
}
