//! The terminal's report. It ends with what matters most, which is what stays on the screen.

use shader_bench_record::Record;

use crate::content::outcome::Outcome;
use crate::content::{builds, machine, notes, rankings, setup, summary, tables, work};
use crate::document::{Block, Fact, Tone, terminal};
use crate::units;

/// How much of each list is shown.
struct Room {
    /// For each outcome of the summary.
    cases: usize,
    shaders: usize,
    assembly_lines: usize,
}

pub fn render(record: &Record, colour: bool) -> String {
    let room = Room { cases: usize::MAX, shaders: usize::MAX, assembly_lines: 200 };
    write(record, vec![Block::Tables(tables::sections(record))], room, colour)
}

pub fn brief(record: &Record, colour: bool) -> String {
    let (tables, folded) = tables::folded(record);
    let folded = (folded > 0).then(|| {
        let cases = units::count(folded, "case");
        Fact::new("folded", format!("The tables leave out {cases}. `bench report` lists all."))
    });
    let tables = vec![Block::Tables(tables), Block::Facts(None, Vec::from_iter(folded))];
    write(record, tables, Room { cases: 10, shaders: 4, assembly_lines: 24 }, colour)
}

fn write(record: &Record, tables: Vec<Block>, room: Room, colour: bool) -> String {
    let mut blocks: Vec<_> = setup::notices(record).into_iter().map(Block::Notice).collect();
    let groups = summary::groups(record);
    let (faults, others): (Vec<_>, Vec<_>) =
        groups.iter().partition(|group| matches!(group.outcome, Outcome::Fault(_)));
    let others =
        others.iter().filter(|it| it.outcome != Outcome::Unclear && !it.outcome.is_uneventful());
    let mut answer: Vec<_> = faults.iter().flat_map(|it| it.facts(record, usize::MAX)).collect();
    // The top of a long report has scrolled away by now.
    answer
        .extend(work::unseen_change(record).map(|it| Fact::new("unseen", it).toned(Tone::Warning)));
    answer.extend(work::facts(record, room.cases));
    answer.extend(others.flat_map(|group| group.facts(record, room.cases)));
    answer.extend(summary::overall(record));
    let machine_code = machine::facts(record, room.shaders, room.assembly_lines);
    blocks.push(Block::Facts(None, setup::facts(record)));
    blocks.extend(tables);
    blocks.extend([
        Block::Facts(Some(builds::HEADING), builds::rankings(record)),
        Block::Facts(Some(rankings::HEADING), rankings::facts(record)),
        Block::Facts(Some(machine::HEADING), machine_code),
        Block::Facts(Some("Notes"), notes::facts(record)),
        Block::Facts(Some("Summary"), answer),
        Block::Title(summary::headline(record)),
    ]);
    terminal::write(&blocks, colour)
}
