//! WGSL as its top-level declarations, read without a parser.

use std::collections::HashSet;
use std::ops::Range;

/// Words and single other characters with their places, less comments.
pub(super) fn tokens(source: &str) -> Vec<(usize, &str)> {
    let is_letter = |c: char| c.is_alphanumeric() || c == '_';
    let mut tokens = Vec::new();
    let mut at = 0;
    let mut depth = 0usize;
    while let Some(first) = source[at..].chars().next() {
        let rest = &source[at..];
        at += if rest.starts_with("/*") {
            depth += 1;
            2
        } else if depth > 0 && rest.starts_with("*/") {
            depth -= 1;
            2
        } else if depth > 0 || first.is_whitespace() {
            first.len_utf8()
        } else if rest.starts_with("//") {
            rest.find('\n').unwrap_or(rest.len())
        } else {
            let length = rest.find(|c| !is_letter(c)).unwrap_or(rest.len()).max(first.len_utf8());
            tokens.push((at, &rest[..length]));
            length
        };
    }
    tokens
}

/// A directive or a declaration at the top level.
pub(super) struct Declaration<'a> {
    pub place: Range<usize>,
    pub tokens: Vec<(usize, &'a str)>,
}

pub(super) fn items(source: &str) -> Vec<Declaration<'_>> {
    let mut items = Vec::new();
    let mut own = Vec::new();
    let mut depth = 0;
    for (at, token) in tokens(source) {
        own.push((at, token));
        depth += i32::from(token == "{") - i32::from(token == "}");
        if depth == 0 && [";", "}"].contains(&token) {
            items.push(Declaration { place: own[0].0..at + 1, tokens: std::mem::take(&mut own) });
        }
    }
    items
}

impl<'a> Declaration<'a> {
    pub fn words(&self) -> impl Iterator<Item = &'a str> {
        self.tokens.iter().map(|&(_, word)| word)
    }

    /// Directives and constants are among any names.
    pub fn is_among(&self, names: &HashSet<&str>) -> bool {
        self.name().is_none_or(|name| names.contains(name))
    }

    /// The name of a function, a variable or a type.
    fn name(&self) -> Option<&'a str> {
        let mut words =
            self.words().skip_while(|word| !["fn", "var", "struct", "alias"].contains(word));
        match words.nth(1)? {
            "<" => words.skip_while(|word| *word != ">").nth(1),
            name => Some(name),
        }
    }
}

/// These words, and all those in the declarations that they lead to.
pub(super) fn reached_names<'a>(
    items: &[Declaration<'a>],
    words: impl IntoIterator<Item = &'a str>,
) -> HashSet<&'a str> {
    let mut reached = HashSet::from_iter(words);
    let mut left = Vec::from_iter(items);
    while let Some(at) = left.iter().position(|item| item.is_among(&reached)) {
        reached.extend(left.swap_remove(at).words());
    }
    reached
}
