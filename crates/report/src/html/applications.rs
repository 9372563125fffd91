//! The section on two versions of an application: their pictures, and their passes.

use askama::Template;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use shader_bench_record::{Case, ComparedResult, Exhibits, Record};

use crate::content::{applications, pass_table};
use crate::document::Table;

/// The passes that have a row of their own.
const MOST_PASSES: usize = 200;

#[derive(Template)]
#[template(path = "applications.html")]
struct Section<'a> {
    prefix: &'a str,
    cases: Vec<Compared<'a>>,
}

struct Compared<'a> {
    id: &'a str,
    results: Vec<Shown>,
    passes: Table,
}

struct Shown {
    likeness: String,
    /// Each one's caption, and its PNG file in Base64.
    pictures: Vec<(String, String)>,
    is_missing_pictures: bool,
}

fn shown(case: &Case, result: &ComparedResult, exhibits: &Exhibits) -> Shown {
    let of_runtime = exhibits.pictures.get(&format!("{} on {}", case.id, case.runtime));
    let files = of_runtime.or(exhibits.pictures.get(&case.id)).into_iter().flatten();
    let picture = |(name, png): &(String, Vec<u8>)| {
        let caption = match name.trim_end_matches(".png").rsplit('-').next().unwrap_or_default() {
            "error" => "FLIP error: black is none, and yellow is most",
            side => side,
        };
        (caption.to_owned(), STANDARD.encode(png))
    };
    let own = files.filter(|(name, _)| result.pictures.contains_key(name));
    let pictures: Vec<_> = own.map(picture).collect();
    Shown {
        likeness: applications::likeness(result),
        is_missing_pictures: pictures.len() < result.pictures.len(),
        pictures,
    }
}

/// Markup, with all of the record's text escaped. It is empty unless the builds are applications.
pub fn section(record: &Record, exhibits: &Exhibits, prefix: &str) -> String {
    let cases = applications::each(record).map(|(case, own)| Compared {
        id: &case.id,
        results: own.results.iter().map(|result| shown(case, result, exhibits)).collect(),
        passes: pass_table::table(case, own, MOST_PASSES),
    });
    let section = Section { prefix, cases: cases.collect() };
    section.render().expect("formatting into a string cannot fail")
}
