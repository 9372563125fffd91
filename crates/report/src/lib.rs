//! Text, HTML and exports of a shader-bench record, and the difference of two records.
//!
//! Everything here is a pure function of records, and needs no GPU.

mod content;
mod diff;
mod document;
mod export;
mod format;
mod html;
mod plain;
mod recognise;
mod units;

use shader_bench_record::{Exhibits, Record};

pub use diff::{Diff, DiffOutcome};
pub use format::{DiffFormat, Format};
pub use plain::plain;

/// The whole report, ending in a line break. `colour` affects the text format alone.
pub fn render(record: &Record, format: Format, colour: bool) -> String {
    match format {
        Format::Text => export::text::render(record, colour),
        Format::Markdown => export::markdown::render(record),
        Format::Html => page(record, &Exhibits::default()),
        Format::Csv => export::csv::render(record),
        Format::Trace => export::trace::render(record),
        Format::Bencher => export::bencher::render(record),
        Format::GithubBenchmark => export::github_benchmark::render(record),
    }
}

/// The HTML report, with the sources and pictures that a record does not hold.
pub fn page(record: &Record, exhibits: &Exhibits) -> String {
    html::render(record, exhibits) + "\n"
}

/// The headline of a run, and its summary without tables.
pub fn in_short(record: &Record) -> [String; 2] {
    export::text::in_short(record)
}

/// The text that ends a run. It folds the cases that are the same into a count.
pub fn brief(record: &Record, colour: bool) -> String {
    export::text::brief(record, colour)
}
