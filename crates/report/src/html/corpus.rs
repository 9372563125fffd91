//! The page's totals and causes, for a corpus.

use askama::Template;
use shader_bench_record::Record;

use crate::content::{corpus, totals};
use crate::document::{Fact, Table};

/// Of the cases whose code grew, and of those whose code shrank.
const MOST_OPEN: usize = 25;

#[derive(Template)]
#[template(path = "corpus.html")]
struct Section<'a> {
    prefix: &'a str,
    tables: Vec<Table>,
    causes: Vec<Fact>,
    code: Vec<Fact>,
}

/// Markup, with all of the record's text escaped.
pub fn section(record: &Record, prefix: &str) -> String {
    let section = Section {
        prefix,
        tables: totals::tables(record),
        causes: corpus::causes(record, usize::MAX),
        code: totals::code_changes(record, usize::MAX),
    };
    section.render().expect("formatting into a string cannot fail")
}
