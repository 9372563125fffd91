//! A pull request's report. It starts with what matters most, because its end may be cut.

use shader_bench_record::Record;

use crate::content::outcome::Outcome;
use crate::content::{
    builds, compiling, corpus, findings, history, machine, notes, pass_table, rankings, runtimes,
    setup, summary, tables, totals, work,
};
use crate::document::{Block, Fact, Table, markdown};

/// Of each outcome, so that the totals and the causes still fit.
const MOST_IN_A_CORPUS: usize = 20;
const MOST_PASSES: usize = 30;
const MOST_ROWS_OF_RUNTIMES: usize = 100;

pub fn render(record: &Record) -> String {
    if record.further_runtimes.is_empty() {
        let title = format!("shader-bench, {}", summary::headline(record));
        return markdown::write(&blocks(record, title, tables::sections(record)));
    }
    let mut all = vec![Block::Title(format!("shader-bench. {}", runtimes::headline(record)))];
    // A long table must leave room for each runtime's faults and gates.
    let mut rows = runtimes::rows(record);
    let rest = rows.split_off(rows.len().min(MOST_ROWS_OF_RUNTIMES)).len();
    all.push(Block::Tables(runtimes::table(record, &rows)));
    let folded = (rest > 0)
        .then(|| Fact::new("folded", format!("{rest} more rows. `bench report` lists all.")));
    all.push(Block::Facts(None, Vec::from_iter(folded)));
    for own in record.by_runtime() {
        all.extend(blocks(&own, format!("On {}", own.runtime.name), Vec::new()));
    }
    markdown::write(&all)
}

fn blocks(record: &Record, title: String, tables: Vec<Table>) -> Vec<Block> {
    // A range names the commit that began a fault or a change, and not each one that has it.
    let is_range = history::is_one(record);
    let mut groups = summary::groups(record);
    groups.retain(|group| !is_range || matches!(group.outcome, Outcome::NotCompared(_)));
    let most = if corpus::is_one(record) { MOST_IN_A_CORPUS } else { usize::MAX };
    let listed = |wanted: fn(Outcome) -> bool| {
        let groups = groups.iter().filter(|group| wanted(group.outcome));
        groups.flat_map(|group| group.facts(record, most)).collect()
    };
    let mut blocks = vec![Block::Title(title)];
    blocks.extend(setup::notices(record).into_iter().map(Block::Notice));
    blocks.extend([
        // Separate lists are shortened separately, so that no number of faults hides the gate.
        Block::Facts(None, listed(|outcome| matches!(outcome, Outcome::Fault(_)))),
        Block::Facts(None, findings::unchecked(&record.rulings(), most)),
        Block::Tables(totals::tables(record)),
        Block::Facts(None, if is_range { Vec::new() } else { work::facts(record, most) }),
        Block::Facts(None, listed(|outcome| matches!(outcome, Outcome::Slower | Outcome::Mixed))),
        Block::Facts(None, summary::overall(record)),
        Block::Tables(pass_table::tables(record, MOST_PASSES)),
        Block::Facts(None, findings::accepted(record, most)),
        Block::Facts(None, compiling::facts(record, most)),
        Block::Facts(None, listed(|outcome| outcome == Outcome::Faster)),
        Block::Facts(None, listed(|outcome| matches!(outcome, Outcome::NotCompared(_)))),
        Block::Facts(Some(corpus::CAUSES_HEADING), corpus::causes(record, 10)),
        Block::Facts(Some(corpus::CODE_HEADING), totals::code_changes(record, most)),
        Block::Facts(Some("Setup"), setup::facts(record)),
        Block::Facts(Some("Notes"), notes::facts(record)),
        Block::Tables(tables),
        Block::Facts(Some(builds::HEADING), builds::rankings(record)),
        Block::Facts(Some(rankings::HEADING), rankings::facts(record)),
        Block::Facts(Some(machine::HEADING), machine::facts(record, usize::MAX, 0)),
    ]);
    blocks
}
