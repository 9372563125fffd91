//! A pull request's report. It starts with what matters most, because its end may be cut.

use shader_bench_record::Record;

use crate::content::outcome::Outcome;
use crate::content::{builds, machine, notes, rankings, setup, summary, tables, work};
use crate::document::{Block, markdown};

pub fn render(record: &Record) -> String {
    let groups = summary::groups(record);
    let listed = |wanted: fn(Outcome) -> bool| {
        let groups = groups.iter().filter(|group| wanted(group.outcome));
        groups.flat_map(|group| group.facts(record, usize::MAX)).collect()
    };
    let mut blocks = vec![Block::Title(format!("shader-bench, {}", summary::headline(record)))];
    blocks.extend(setup::notices(record).into_iter().map(Block::Notice));
    blocks.extend([
        // Separate lists are shortened separately, so that no number of faults hides the gate.
        Block::Facts(None, listed(|it| matches!(it, Outcome::Fault(_)))),
        Block::Facts(None, work::facts(record, usize::MAX)),
        Block::Facts(None, listed(|it| matches!(it, Outcome::Slower | Outcome::Mixed))),
        Block::Facts(None, summary::overall(record)),
        Block::Facts(None, listed(|it| it == Outcome::Faster)),
        Block::Facts(None, listed(|it| matches!(it, Outcome::NotCompared(_)))),
        Block::Facts(Some("Setup"), setup::facts(record)),
        Block::Facts(Some("Notes"), notes::facts(record)),
        Block::Tables(tables::sections(record)),
        Block::Facts(Some(builds::HEADING), builds::rankings(record)),
        Block::Facts(Some(rankings::HEADING), rankings::facts(record)),
        Block::Facts(Some(machine::HEADING), machine::facts(record, usize::MAX, 0)),
    ]);
    markdown::write(&blocks)
}
