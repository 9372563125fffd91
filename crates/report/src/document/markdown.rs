//! Writes a document as GitHub's Markdown, short enough for a comment.

use std::iter::once;

use super::{Block, Cell, Fact, Table, Tone};
use crate::plain::{one_line, plain};

/// GitHub takes 65,536 characters. The rest is for what a workflow puts around the report.
const MAX_BYTES: usize = 64_000;
/// These two keep one long list or message from crowding out what follows it.
const MAX_LIST_BYTES: usize = 12_000;
const MAX_TEXT_CHARACTERS: usize = 1_000;

/// GitHub finds mentions, issue numbers and emoji after it has undone backslash escapes.
const ZERO_WIDTH_SPACE: &str = "&#8203;";

pub fn write(blocks: &[Block]) -> String {
    let lines = blocks.iter().flat_map(block).collect();
    let (kept, left_out) = within(lines, MAX_BYTES);
    let mut out = kept.join("\n").trim_end().to_owned();
    if left_out > 0 {
        out += "\n\n*Cut short to fit a comment. The text format has every line.*";
    }
    out + "\n"
}

/// The first lines that fit, and how many did not.
fn within(mut lines: Vec<String>, bytes: usize) -> (Vec<String>, usize) {
    let mut used = 0;
    let fitting = lines.iter().take_while(|line| {
        used += line.len() + 1;
        used <= bytes
    });
    let kept = fitting.count();
    let left_out = lines.split_off(kept).len();
    (lines, left_out)
}

fn block(block: &Block) -> Vec<String> {
    match block {
        Block::Title(text) => vec![format!("## {}\n", escape(&one_line(text)))],
        Block::Notice(text) => vec![format!("> [!WARNING]\n> {}\n", escape(&one_line(text)))],
        Block::Facts(_, facts) if facts.is_empty() => vec![],
        Block::Facts(heading, facts) => {
            let (items, left_out) = within(facts.iter().map(item).collect(), MAX_LIST_BYTES);
            let heading = heading.map(|heading| format!("### {heading}\n"));
            let more = (left_out > 0).then(|| format!("- and {left_out} more"));
            heading.into_iter().chain(items).chain(more).chain([String::new()]).collect()
        }
        Block::Tables(tables) => tables.iter().flat_map(table).collect(),
    }
}

fn item(fact: &Fact) -> String {
    let label = escape(one_line(&fact.label).trim());
    format!("- **{label}:** {}", escape(&plain(&fact.text)))
}

fn table(table: &Table) -> Vec<String> {
    let row = |cells: &Vec<Cell>| {
        format!("| {} |", cells.iter().map(cell).collect::<Vec<_>>().join(" | "))
    };
    let numbers = " --: |".repeat(table.header.len().saturating_sub(2));
    let header = format!("{}\n| :-- |{numbers} :-- |", row(&table.header));
    once(header).chain(table.rows.iter().map(row)).chain([String::new()]).collect()
}

fn cell(cell: &Cell) -> String {
    let name = cell.text.trim_start_matches(' ');
    let indent = if name.len() < cell.text.len() { "&emsp;" } else { "" };
    let mut text = escape(&one_line(name));
    if matches!(cell.tone, Tone::Good | Tone::Bad) && !text.is_empty() {
        text = format!("**{text}**");
    }
    if !cell.below.is_empty() {
        text += &format!("<br><sub>{}</sub>", escape(&one_line(&cell.below)));
    }
    indent.to_owned() + &text
}

fn escape(text: &str) -> String {
    let mut out = String::new();
    for (count, (at, character)) in text.char_indices().enumerate() {
        let (before, after) = (&text[..at], &text[at + character.len_utf8()..]);
        match character {
            _ if count == MAX_TEXT_CHARACTERS => return out + "…",
            '\n' => out += "<br>",
            '@' => out.extend(["@", ZERO_WIDTH_SPACE]),
            '#' => out.extend(["\\#", ZERO_WIDTH_SPACE]),
            ':' if starts_emoji(after) => out.extend([":", ZERO_WIDTH_SPACE]),
            ':' if after.starts_with("//") => out += "\\:",
            '.' if before.ends_with("www") => out += "\\.",
            '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '&' | '|' | '~' | '$' => {
                out.extend(['\\', character]);
            }
            _ => out.push(character),
        }
    }
    out
}

fn starts_emoji(after_colon: &str) -> bool {
    let in_name = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "_+-".contains(c);
    let rest = after_colon.trim_start_matches(in_name);
    rest.len() < after_colon.len() && rest.starts_with(':')
}
