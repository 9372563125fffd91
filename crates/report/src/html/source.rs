//! Both builds' sources as a diff, with each line's counts.

use shader_bench_record::{Artifact, Case, Language, Pair, Side, Sources, Work};
use similar::{ChangeTag, TextDiff};

use crate::content::{DIFF_TIME, distinct};
use crate::units;

/// A longer file shows only the lines around those that changed, have counts or were not reached.
const WHOLE_LINES: usize = 120;
const CONTEXT: usize = 3;
const MOST_ROWS: usize = 2000;

pub struct Listing {
    pub title: String,
    pub rows: Vec<Row>,
}

#[derive(Default)]
pub struct Row {
    /// `removed`, `added`, `kept`, or `gap` for lines that are left out.
    pub class: &'static str,
    pub numbers: Pair<String>,
    pub text: String,
    pub counts: Pair<String>,
}

/// A file's name, as lines name it, and its text.
type File<'a> = (&'a str, &'a str);

/// Equal WGSL files share one entry of `sources`, which has the name of only one of them.
fn files_of<'a>(artifact: &'a Artifact, sources: &'a Sources) -> impl Iterator<Item = File<'a>> {
    let files = sources.get(&artifact.sha256).into_iter().flatten();
    files.map(|(name, text)| match artifact.language {
        Language::Wgsl => (&*artifact.file, &**text),
        Language::Spirv => (&**name, &**text),
    })
}

/// Pairs the files by name, and the rest in order.
pub fn listings(case: &Case, sources: &Sources) -> Vec<Listing> {
    let Pair { mut baseline, candidate } = case.sides().map(|side| {
        let files = side.artifacts.iter().flat_map(|artifact| files_of(artifact, sources));
        distinct(files).collect::<Vec<File<'_>>>()
    });
    let mut pairs = Vec::new();
    for &new in &candidate {
        let is_spare = |old: &File<'_>| candidate.iter().all(|new| new.0 != old.0);
        let at = baseline.iter().position(|old| old.0 == new.0);
        let at = at.or_else(|| baseline.iter().position(is_spare));
        pairs.push(Pair { baseline: at.map(|at| baseline.remove(at)), candidate: Some(new) });
    }
    pairs.extend(baseline.into_iter().map(|old| Pair { baseline: Some(old), candidate: None }));
    pairs.into_iter().map(|files| listing(case, files)).collect()
}

fn listing(case: &Case, files: Pair<Option<File<'_>>>) -> Listing {
    // A file without a counterpart may only be out of reach, so it is no change.
    let text = |side: Side| files[side].or(files[side.other()]).map_or("", |file| file.1);
    let lines = Pair::from_fn(|side| text(side).lines().collect::<Vec<_>>());
    let diff =
        TextDiff::configure().timeout(DIFF_TIME).diff_slices(&lines.baseline, &lines.candidate);
    let row = |change: similar::Change<&str>| {
        let indexes = Pair { baseline: change.old_index(), candidate: change.new_index() };
        let places = Pair::from_fn(|side| Some((files[side]?.0, indexes[side]? as u32 + 1)));
        Row {
            class: match change.tag() {
                ChangeTag::Delete => "removed",
                ChangeTag::Insert => "added",
                ChangeTag::Equal => "kept",
            },
            numbers: places
                .map(|place| place.map(|(_, line)| line.to_string()).unwrap_or_default()),
            text: change.value().replace('\t', "    "),
            counts: Pair::from_fn(|side| {
                let work = case.sides()[side].work.as_ref();
                work.zip(places[side]).map(|(work, at)| counts(work, at)).unwrap_or_default()
            }),
        }
    };
    let names = distinct(files.baseline.into_iter().chain(files.candidate).map(|file| file.0));
    Listing {
        title: names.collect::<Vec<_>>().join(" → "),
        rows: shortened(diff.iter_all_changes().map(row).collect()),
    }
}

fn counts(work: &Work, (file, number): (&str, u32)) -> String {
    if work
        .unreached
        .iter()
        .any(|range| range.file == file && (range.first..=range.last).contains(&number))
    {
        return "not reached".into();
    }
    let Some(line) = work.lines.iter().find(|line| line.file == file && line.line == number) else {
        return String::new();
    };
    let each =
        line.counts.iter().map(|(count, &n)| format!("{} {}", units::amount(n), count.words()));
    each.collect::<Vec<_>>().join(", ")
}

fn shortened(rows: Vec<Row>) -> Vec<Row> {
    let matters =
        |row: &Row| row.class != "kept" || row.counts.iter().any(|(_, text)| !text.is_empty());
    let is_shown = |at: usize| {
        let near = &rows[at.saturating_sub(CONTEXT)..rows.len().min(at + CONTEXT + 1)];
        rows.len() <= WHOLE_LINES || near.iter().any(matters)
    };
    let shown: Vec<_> = (0..rows.len()).map(is_shown).collect();
    let mut kept = Vec::<Row>::new();
    for (row, is_shown) in rows.into_iter().zip(shown) {
        if is_shown && kept.len() < MOST_ROWS {
            kept.push(row);
        } else if kept.last().is_none_or(|last| last.class != "gap") {
            kept.push(Row { class: "gap", text: "…".into(), ..Row::default() });
        }
    }
    kept
}

impl Listing {
    pub fn bytes(&self) -> usize {
        self.rows.iter().map(|row| 120 + row.text.len()).sum()
    }
}
