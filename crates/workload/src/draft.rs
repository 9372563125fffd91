//! Writes a workload file from the format's own types.

use std::collections::HashMap;

use toml_edit::{ArrayOfTables, Item, Table, Value};

use crate::format::WorkloadFile;

/// The top-level keys that hold a table for each buffer, texture, sampler or set of inputs.
const LISTS_OF_TABLES: [&str; 4] = ["buffers", "textures", "samplers", "inputs"];
/// The top-level keys that hold one table of plain values.
const TABLES: [&str; 3] = ["params", "overrides", "defines"];
/// The keys of a buffer or a pass whose entries each get a line.
const DOTTED: [&str; 3] = ["attributes", "bind", "overrides"];
const DOTTED_IN_VARIATIONS: [&str; 2] = ["buffers", "textures"];

/// A table of a workload file, as the place of a comment.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Heading {
    Top,
    Overrides,
    /// A buffer, a texture or a sampler. No two of those have one name.
    Resource(String),
    Inputs(String),
    /// By its position among the outermost passes.
    Pass(usize),
    Variation(String),
}

/// A workload with its comments, on its way to a file.
#[derive(Clone, Debug, Default)]
pub struct Draft {
    /// The lines of the comment that the file begins with.
    pub introduction: Vec<String>,
    pub file: WorkloadFile,
    /// By table and key. A comment without a key stands beside the table's heading.
    comments: HashMap<(Heading, Option<String>), String>,
}

impl From<WorkloadFile> for Draft {
    fn from(file: WorkloadFile) -> Self {
        Self { file, ..Self::default() }
    }
}

impl Draft {
    pub fn comment_on_table(&mut self, table: Heading, comment: impl Into<String>) {
        self.comments.insert((table, None), comment.into());
    }

    /// The comment is left out if the table lacks the key.
    pub fn comment(&mut self, table: &Heading, key: &str, comment: impl Into<String>) {
        self.comments.insert((table.clone(), Some(key.to_owned())), comment.into());
    }

    /// The file, with a line for each key. What has its default is left out.
    pub fn text(&self) -> String {
        let mut document =
            toml_edit::ser::to_document(&self.file).expect("the format holds only what TOML can");
        let root = document.as_table_mut();
        for key in LISTS_OF_TABLES {
            let Some(list) = root.get_mut(key).and_then(unfolded) else { continue };
            list.set_implicit(true);
            for (name, item) in list.iter_mut() {
                let Some(table) = unfolded(item) else { continue };
                let name = name.get().to_owned();
                match key {
                    "inputs" => self.add_comments(table, &Heading::Inputs(name)),
                    _ => self
                        .add_comments(with_dotted_keys(table, &DOTTED), &Heading::Resource(name)),
                }
            }
        }
        for key in TABLES {
            root.get_mut(key).and_then(unfolded);
        }
        if let Some(overrides) = root.get_mut("overrides").and_then(Item::as_table_mut) {
            self.add_comments(overrides, &Heading::Overrides);
        }
        for (position, pass) in
            unfolded_passes(root).into_iter().flat_map(|all| all.iter_mut()).enumerate()
        {
            self.add_comments(pass, &Heading::Pass(position));
        }
        if let Some(variations) = root.get_mut("variations").and_then(unfolded) {
            variations.set_implicit(true);
            for (name, item) in variations.iter_mut() {
                let Some(table) = unfolded(item) else { continue };
                with_dotted_keys(table, &DOTTED_IN_VARIATIONS);
                unfolded_passes(table);
                self.add_comments(table, &Heading::Variation(name.get().to_owned()));
            }
        }
        self.add_comments(root, &Heading::Top);
        let lines = self.introduction.iter().map(|line| format!("# {}\n", one_line(line)));
        lines.chain([document.to_string()]).collect()
    }

    fn add_comments(&self, table: &mut Table, heading: &Heading) {
        let comment = |key: Option<&str>| {
            let text = self.comments.get(&(heading.clone(), key.map(str::to_owned)))?;
            Some(format!(" # {}", one_line(text)))
        };
        if let Some(comment) = comment(None) {
            table.decor_mut().set_suffix(comment);
        }
        for (key, item) in table.iter_mut() {
            if let Some((value, comment)) = item.as_value_mut().zip(comment(Some(key.get()))) {
                value.decor_mut().set_suffix(comment);
            }
        }
    }
}

/// A control character would end a comment, or make the file invalid.
fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// Turns an inline table into one with a heading.
fn unfolded(item: &mut Item) -> Option<&mut Table> {
    *item = std::mem::take(item).into_table().map_or_else(|other| other, Item::Table);
    item.as_table_mut()
}

fn with_dotted_keys<'a>(table: &'a mut Table, keys: &[&str]) -> &'a mut Table {
    for &key in keys {
        if let Some(Value::InlineTable(inner)) = table.get_mut(key).and_then(Item::as_value_mut) {
            inner.set_dotted(true);
        }
    }
    table
}

/// Gives each of a table's `passes` a heading, and each of the passes inside those.
fn unfolded_passes(table: &mut Table) -> Option<&mut ArrayOfTables> {
    let item = table.get_mut("passes")?;
    *item =
        std::mem::take(item).into_array_of_tables().map_or_else(|other| other, Item::ArrayOfTables);
    let passes = item.as_array_of_tables_mut()?;
    for pass in passes.iter_mut() {
        unfolded_passes(with_dotted_keys(pass, &DOTTED));
    }
    Some(passes)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> WorkloadFile {
        toml::from_str(text).unwrap_or_else(|error| panic!("{error}\n{text}"))
    }

    #[test]
    fn every_built_in_workload_is_read_back_as_it_was() {
        for (name, text) in shader_bench_suites::workloads() {
            let file = read(text);
            let written = Draft::from(file.clone()).text();
            assert_eq!(format!("{:?}", read(&written)), format!("{file:?}"), "{name}");
        }
    }

    #[test]
    fn a_name_or_a_comment_stays_text() {
        let name = "a.b\"\n[c]";
        let mut draft = Draft::from(read("[[passes]]\nshader = 'k'"));
        draft.file.buffers.entry(name.to_owned()).or_default().output = true;
        draft.introduction.push("one\nreference = 'rm'".to_owned());
        draft.comment(&Heading::Resource(name.to_owned()), "output", "two\nsparse = true");
        let text = draft.text();
        assert!(text.contains("output = true # two sparse = true\n"), "{text}");
        assert_eq!(format!("{:?}", read(&text)), format!("{:?}", draft.file));
    }
}
