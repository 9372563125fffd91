//! The constants and macros of a source. They are no statements, so a change to one shows only in
//! the statements that use it.

use std::collections::{HashMap, HashSet};

const KEYWORDS: [&str; 3] = ["const", "override", "define"];

/// The text of each declaration, by the name that it declares.
#[derive(Default)]
pub(crate) struct Declarations(HashMap<String, String>);

/// A line without its comment.
pub(crate) fn code(line: &str) -> &str {
    line.split("//").next().unwrap_or(line).trim()
}

pub(crate) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
        .filter(|word| !word.is_empty())
}

/// The name that a line declares, as in `const A: u32 =`, `const float A[2] =` and `#define A`.
fn declared(line: &str) -> Option<&str> {
    let keyword = words(line).find(|word| KEYWORDS.contains(word))?;
    let rest = line.split_once(keyword)?.1;
    match keyword {
        "define" => words(rest).next(),
        _ => {
            let head = rest.split_once(['=', ':'])?.0;
            // A bracket here belongs to a function with `const` parameters.
            let names = words(head)
                .filter(|word| word.starts_with(|letter: char| !letter.is_ascii_digit()));
            names.last().filter(|_| !head.contains([')', '(']))
        }
    }
}

impl Declarations {
    pub fn add(&mut self, source: &str) {
        let mut lines = source.lines().map(code);
        while let Some(mut line) = lines.next() {
            let Some(name) = declared(line) else { continue };
            let is_macro = line.starts_with('#');
            let text = self.0.entry(name.to_owned()).or_default();
            loop {
                text.extend(line.split_whitespace().flat_map(|piece| [piece, " "]));
                let goes_on = if is_macro { line.ends_with('\\') } else { !line.contains(';') };
                let Some(next) = goes_on.then(|| lines.next()).flatten() else { break };
                line = next;
            }
        }
    }

    /// The names whose declaration differs in `other`.
    pub fn changed<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a str> {
        let bare = |text: &str| text.replace(' ', "");
        let differs = move |name: &String, text: &str| {
            other.0.get(name).is_some_and(|theirs| bare(theirs) != bare(text))
        };
        self.0.iter().filter(move |(name, text)| differs(name, text)).map(|(name, _)| &**name)
    }

    /// The declared names that these words use, directly or through other declarations.
    pub fn used_by<'a>(&self, used: impl Iterator<Item = &'a str>) -> HashSet<&str> {
        let mut found = HashSet::new();
        let mut waiting: Vec<_> = used.filter_map(|word| self.0.get_key_value(word)).collect();
        while let Some((name, text)) = waiting.pop() {
            if found.insert(&**name) {
                waiting.extend(words(text).filter_map(|word| self.0.get_key_value(word)));
            }
        }
        found
    }
}
