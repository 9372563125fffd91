//! Writes a document in 100 columns.

use anstyle::{AnsiColor, Style};
use textwrap::core::display_width;
use textwrap::{Options, WordSplitter};

use super::{Block, Cell, Fact, Table, Tone};
use crate::plain::{one_line, plain};

const WIDTH: usize = 100;
const GAP: &str = "  ";

pub fn write(blocks: &[Block], colour: bool) -> String {
    let terminal = Terminal { colour };
    let parts = blocks.iter().flat_map(|block| terminal.block(block));
    parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}

/// Escaped text that wraps within its column.
struct Field {
    text: String,
    style: Style,
    right_aligned: bool,
}

impl Field {
    fn left(text: String, style: Style) -> Self {
        Self { text, style, right_aligned: false }
    }
}

struct Terminal {
    colour: bool,
}

impl Terminal {
    fn block(&self, block: &Block) -> Vec<String> {
        match block {
            Block::Title(text) => vec![self.paragraph(text, Style::new().bold())],
            Block::Notice(text) => vec![self.paragraph(text, style(Tone::Warning).bold())],
            Block::Facts(_, facts) if facts.is_empty() => vec![],
            Block::Facts(heading, facts) => vec![self.facts(*heading, facts)],
            Block::Tables(tables) => self.tables(tables),
        }
    }

    fn paragraph(&self, text: &str, style: Style) -> String {
        self.row(&[Field::left(one_line(text), style)], &[WIDTH], "")
    }

    fn facts(&self, heading: Option<&str>, facts: &[Fact]) -> String {
        let fields = |fact: &Fact| {
            let label = Field::left(one_line(&fact.label), style(fact.tone));
            vec![label, Field::left(plain(&fact.text), Style::new())]
        };
        let rows: Vec<_> = facts.iter().map(fields).collect();
        let indent = if heading.is_some() { GAP } else { "" };
        let widths = fit(&rows, WIDTH - indent.len());
        let heading = heading.map(|heading| self.paragraph(heading, Style::new().bold()));
        heading.into_iter().chain(rows.iter().map(|row| self.row(row, &widths, indent))).collect()
    }

    fn tables(&self, tables: &[Table]) -> Vec<String> {
        let lines = |table: &Table| -> Vec<_> {
            let body = table.rows.iter().flat_map(|cells| two_lines(cells, Style::new()));
            two_lines(&table.header, Style::new().bold()).into_iter().chain(body).collect()
        };
        let tables: Vec<_> = tables.iter().map(lines).collect();
        let widths = fit(tables.iter().flatten(), WIDTH);
        let table = |rows: &Vec<Vec<Field>>| -> String {
            rows.iter().map(|row| self.row(row, &widths, "")).collect()
        };
        tables.iter().map(table).collect()
    }

    /// A row of empty fields takes no line.
    fn row(&self, fields: &[Field], widths: &[usize], indent: &str) -> String {
        let columns: Vec<_> =
            fields.iter().zip(widths).map(|(field, &width)| wrap(&field.text, width)).collect();
        let mut out = String::new();
        for index in 0..columns.iter().map(Vec::len).max().unwrap_or(0) {
            let mut line = indent.to_owned();
            for ((field, lines), &width) in fields.iter().zip(&columns).zip(widths) {
                let text = lines.get(index).map_or("", String::as_str);
                let padding = " ".repeat(width.saturating_sub(display_width(text)));
                let style =
                    if self.colour && !text.is_empty() { field.style } else { Style::new() };
                line += &match field.right_aligned {
                    true => format!("{padding}{style}{text}{style:#}{GAP}"),
                    false => format!("{style}{text}{style:#}{padding}{GAP}"),
                };
            }
            out += line.trim_end();
            out.push('\n');
        }
        out
    }
}

fn two_lines(cells: &[Cell], weight: Style) -> [Vec<Field>; 2] {
    let (mut upper, mut lower) = (Vec::new(), Vec::new());
    for (column, cell) in cells.iter().enumerate() {
        let right_aligned = column > 0 && column + 1 < cells.len();
        let levels = 1 + usize::from(cell.text.starts_with(GAP));
        let indent = GAP.repeat(if column == 0 && !cell.below.is_empty() { levels } else { 0 });
        let style = style(cell.tone) | weight.get_effects();
        upper.push(Field { text: one_line(&cell.text), style, right_aligned });
        let text = format!("{indent}{}", one_line(&cell.below));
        lower.push(Field { text, style: Style::new().dimmed(), right_aligned });
    }
    [upper, lower]
}

/// Each column's natural width, with the widest ones narrowed until the row fits.
fn fit<'a>(rows: impl IntoIterator<Item = &'a Vec<Field>>, room: usize) -> Vec<usize> {
    let mut widths = Vec::new();
    for row in rows {
        widths.resize(widths.len().max(row.len()), 0);
        for (width, field) in widths.iter_mut().zip(row) {
            *width = field.text.lines().map(display_width).fold(*width, usize::max);
        }
    }
    let room = room - GAP.len() * widths.len().saturating_sub(1);
    let fits = |cap: &usize| widths.iter().map(|width| width.min(cap)).sum::<usize>() <= room;
    let cap = (1..=room).rfind(fits).unwrap_or(1);
    widths.into_iter().map(|width| width.min(cap)).collect()
}

fn wrap(text: &str, width: usize) -> Vec<String> {
    if text.is_empty() {
        return vec![];
    }
    // A break at a hyphen would split ids and options that fit on the next line.
    let options = Options::new(width.max(1)).word_splitter(WordSplitter::NoHyphenation);
    textwrap::wrap(text, options).into_iter().map(Into::into).collect()
}

fn style(tone: Tone) -> Style {
    match tone {
        Tone::Plain => Style::new(),
        Tone::Good => AnsiColor::Green.on_default(),
        Tone::Warning => AnsiColor::Yellow.on_default(),
        Tone::Bad => AnsiColor::Red.on_default().bold(),
    }
}
