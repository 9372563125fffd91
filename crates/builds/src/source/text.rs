//! Source files as text, and the names that a define could stand for.

use std::collections::BTreeSet;
use std::path::Path;

use regex_lite::Regex;
use shader_bench_shader::MAX_SHADER_BYTES;

use crate::files::read_limited;

pub(super) const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// The pattern is a literal.
pub(super) fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// Without a byte order mark. Comments in old code may be in any encoding.
pub(super) fn decode(bytes: &[u8]) -> String {
    let bytes = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes);
    String::from_utf8_lossy(bytes).replace("\r\n", "\n")
}

pub(crate) fn read(path: &Path) -> std::io::Result<String> {
    Ok(decode(&read_limited(path, MAX_SHADER_BYTES)?))
}

pub(super) fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

pub(super) fn has_word(code: &str, word: &str) -> bool {
    words(code).any(|own| own == word)
}

/// The names that conditionals test, and those in capitals that the code uses and never declares.
/// `code` has its directives and all of its branches, and no comments.
pub(super) fn macros(code: &str) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    let mut declared = BTreeSet::new();
    for line in code.lines() {
        match line.trim_start().strip_prefix('#').map(str::trim_start) {
            Some(directive) if directive.starts_with("if") || directive.starts_with("elif") => {
                found.extend(words(line));
            }
            Some(_) => {}
            None => declared.extend(declarations(line)),
        }
    }
    let in_capitals = words(code).filter(|word| !word.contains(char::is_lowercase));
    found.extend(in_capitals.filter(|word| !declared.contains(word)));
    found.into_iter().map(str::to_owned).collect()
}

/// A name right after another one, or after a template, is being declared.
fn declarations(line: &str) -> impl Iterator<Item = &str> {
    let ends_type = |token: &str| {
        !["return", "case", "else"].contains(&token)
            && token.trim_end_matches('>').ends_with(char::is_alphanumeric)
    };
    let pairs = line.split_whitespace().zip(line.split_whitespace().skip(1));
    let pairs =
        pairs.filter(move |(ty, name)| ends_type(ty) && name.starts_with(char::is_alphabetic));
    pairs.filter_map(|(_, name)| words(name).next())
}

/// The names that WESL's `@if` tests, and those that it reads from the module `constants`.
pub(super) fn features(code: &str) -> BTreeSet<String> {
    let uses = pattern(r"@(?:el)?if\s*\([\w\s!&|()]*\)|\bconstants::(?:\w+|\{[^}]*)");
    uses.find_iter(code).flat_map(|found| words(found.as_str())).map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_macro_is_tested_or_never_declared() {
        let found = macros(
            "#ifdef fast\n#endif\nlayout(constant_id = 0) const uint GROUP = 8;\n\
             struct P { uint M; };\nfloat f() { return SCALE * step(p.M, TILE / GROUP); }",
        );
        assert!(["fast", "SCALE", "TILE"].iter().all(|name| found.contains(*name)), "{found:?}");
        assert!(!["GROUP", "M", "step"].iter().any(|name| found.contains(*name)));
    }
}
