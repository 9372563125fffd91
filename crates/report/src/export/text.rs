//! The terminal's report. It ends with what matters most, which is what stays on the screen.

use shader_bench_record::Record;

use crate::content::outcome::Outcome;
use crate::content::runtimes::{self, Row};
use crate::content::{
    builds, compiling, corpus, findings, history, machine, notes, pass_table, rankings, setup,
    summary, tables, totals, work,
};
use crate::document::{Block, Fact, terminal};
use crate::plain::plain;
use crate::units;

const SUMMARY: &str = "Summary";

/// The text that ends a run has no row for each case of a corpus that has more.
const FEW_IN_A_CORPUS: usize = 12;

/// How much of each list is shown.
struct Room {
    /// For each outcome of the summary.
    cases: usize,
    shaders: usize,
    assembly_lines: usize,
    /// Whether sweeps and groups are listed in order.
    rankings: bool,
    /// In a corpus: the faults, the notes, and the names of one cause or of the code that changed.
    faults: usize,
    notes: usize,
    names: usize,
}

pub fn render(record: &Record, colour: bool) -> String {
    terminal::write(&of_each_runtime(record, in_full, runtimes::rows(record)), colour)
}

pub fn brief(record: &Record, colour: bool) -> String {
    let mut rows = runtimes::rows(record);
    rows.retain(|row| !row.is_uneventful());
    terminal::write(&of_each_runtime(record, in_brief, rows), colour)
}

/// The headline, and then the notices and the summary as plain lines, for a narrow screen.
pub fn in_short(record: &Record) -> [String; 2] {
    let mut lines = Vec::new();
    let mut headline = String::new();
    for block in of_each_runtime(record, in_brief, Vec::new()) {
        match block {
            Block::Title(text) => lines.push(std::mem::replace(&mut headline, text)),
            Block::Notice(text) => lines.push(text),
            Block::Facts(None | Some(SUMMARY), facts) => {
                lines.extend(facts.iter().map(|fact| format!("{}: {}", fact.label, fact.text)));
            }
            Block::Facts(..) | Block::Tables(_) => {}
        }
    }
    lines.retain(|line| !line.is_empty());
    [headline, lines.join("\n\n")].map(|text| plain(&text))
}

/// Several runtimes share one table, of `rows`, in place of their own.
fn of_each_runtime(
    record: &Record,
    parts: fn(&Record) -> (Vec<Block>, Room),
    rows: Vec<Row<'_>>,
) -> Vec<Block> {
    if record.further_runtimes.is_empty() {
        let (tables, room) = parts(record);
        let mut blocks = blocks(record, tables, room);
        blocks.push(Block::Title(summary::headline(record)));
        return blocks;
    }
    let mut all = Vec::new();
    for own in record.by_runtime() {
        all.push(Block::Title(format!("On {}", own.runtime.name)));
        all.extend(blocks(&own, Vec::new(), parts(&own).1));
    }
    all.extend([
        Block::Tables(runtimes::table(record, &rows)),
        Block::Title(runtimes::headline(record)),
    ]);
    all
}

fn in_full(record: &Record) -> (Vec<Block>, Room) {
    let all = usize::MAX;
    let room = Room {
        cases: all,
        shaders: all,
        assembly_lines: 200,
        rankings: true,
        faults: all,
        notes: all,
        names: all,
    };
    (vec![Block::Tables(tables::sections(record))], room)
}

fn in_brief(record: &Record) -> (Vec<Block>, Room) {
    let all = usize::MAX;
    let mut room = Room {
        cases: 10,
        shaders: 4,
        assembly_lines: 24,
        rankings: true,
        faults: all,
        notes: all,
        names: 5,
    };
    let (mut tables, mut folded) = tables::folded(record);
    // The groups of the built-in suites compare kernels, where the user asked about builds.
    room.rankings = !record.selection.builtin_workloads || record.is_alone() || folded.is_none();
    let cases = builds::by_case(&record.cases).count();
    if corpus::is_one(record) && cases > FEW_IN_A_CORPUS {
        (tables, folded) = (Vec::new(), Some(units::count(cases, "case")));
        room = Room { shaders: 0, faults: 20, notes: 6, ..room };
    }
    let folded = folded.map(|cases| {
        Fact::new("folded", format!("The tables leave out {cases}. `bench report` lists all."))
    });
    let tables = vec![Block::Tables(tables), Block::Facts(None, Vec::from_iter(folded))];
    (tables, room)
}

fn blocks(record: &Record, tables: Vec<Block>, room: Room) -> Vec<Block> {
    let mut blocks: Vec<_> = setup::notices(record).into_iter().map(Block::Notice).collect();
    // A range names the commit that began a fault or a change, and not each one that has it.
    let is_range = history::is_one(record);
    let mut groups = summary::groups(record);
    groups.retain(|group| match group.outcome {
        Outcome::NotCompared(_) => !corpus::is_one(record) || room.names == usize::MAX,
        _ => !is_range,
    });
    let (faults, others): (Vec<_>, Vec<_>) =
        groups.iter().partition(|group| matches!(group.outcome, Outcome::Fault(_)));
    let others = others
        .iter()
        .filter(|group| group.outcome != Outcome::Unclear && !group.outcome.is_uneventful());
    let mut answer: Vec<_> =
        faults.iter().flat_map(|group| group.facts(record, room.faults)).collect();
    answer.extend(findings::unchecked(&record.rulings(), room.faults));
    answer.extend(work::facts(record, room.cases).into_iter().filter(|_| !is_range));
    answer.extend(others.flat_map(|group| group.facts(record, room.cases)));
    answer.extend(compiling::facts(record, room.cases));
    answer.extend(findings::accepted(record, room.cases));
    answer.extend(summary::overall(record));
    let machine_code = machine::facts(record, room.shaders, room.assembly_lines);
    let rankings = if room.rankings { rankings::facts(record) } else { Vec::new() };
    blocks.push(Block::Facts(None, setup::facts(record)));
    blocks.extend(tables);
    blocks.extend([
        Block::Tables(pass_table::tables(record, room.cases)),
        Block::Facts(Some(builds::HEADING), builds::rankings(record)),
        Block::Facts(Some(rankings::HEADING), rankings),
        Block::Facts(
            Some(machine::HEADING),
            if room.shaders > 0 { machine_code } else { Vec::new() },
        ),
        Block::Facts(Some("Notes"), corpus::shortened(notes::facts(record), room.notes)),
        Block::Tables(totals::tables(record)),
        Block::Facts(Some(corpus::CODE_HEADING), totals::code_changes(record, room.cases)),
        Block::Facts(Some(corpus::CAUSES_HEADING), corpus::causes(record, room.names)),
        Block::Facts(Some(SUMMARY), answer),
    ]);
    blocks
}
