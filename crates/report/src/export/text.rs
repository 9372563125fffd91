//! The terminal's report. It ends with what matters most, which is what stays on the screen.

use shader_bench_record::Record;

use crate::content::outcome::Outcome;
use crate::content::{builds, code, notes, rankings, setup, summary, tables};
use crate::document::{Block, Fact, terminal};
use crate::units;

/// The lines that one outcome takes in the summary of a run.
const MOST_LINES: usize = 10;

pub fn render(record: &Record, colour: bool) -> String {
    write(record, vec![Block::Tables(tables::sections(record))], usize::MAX, colour)
}

pub fn brief(record: &Record, colour: bool) -> String {
    let (tables, folded) = tables::folded(record);
    let folded = (folded > 0).then(|| {
        let cases = units::count(folded, "case");
        Fact::new("folded", format!("The tables leave out {cases}. `bench report` lists all."))
    });
    let tables = vec![Block::Tables(tables), Block::Facts(None, Vec::from_iter(folded))];
    write(record, tables, MOST_LINES, colour)
}

fn write(record: &Record, tables: Vec<Block>, most_lines: usize, colour: bool) -> String {
    let mut blocks: Vec<_> = setup::notices(record).into_iter().map(Block::Notice).collect();
    let groups = summary::groups(record);
    let named = groups.iter().flat_map(|group| match group.outcome {
        Outcome::Fault(_) => group.facts(usize::MAX),
        outcome if outcome == Outcome::Unclear || outcome.is_uneventful() => Vec::new(),
        _ => group.facts(most_lines),
    });
    blocks.push(Block::Facts(None, setup::facts(record)));
    blocks.extend(tables);
    blocks.extend([
        Block::Facts(Some(builds::HEADING), builds::rankings(record)),
        Block::Facts(Some(rankings::HEADING), rankings::facts(record)),
        Block::Facts(Some("Code changes"), code::differences(record)),
        Block::Facts(Some("Notes"), notes::facts(record)),
        Block::Facts(Some("Summary"), named.chain(summary::overall(record)).collect()),
        Block::Title(summary::headline(record)),
    ]);
    terminal::write(&blocks, colour)
}
