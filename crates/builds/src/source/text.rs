//! Reads a source as text, for what must be known before a compiler sees it.
//!
//! No conditional is evaluated, so every branch counts.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use regex_lite::Regex;
use shader_bench_shader::MAX_SHADER_BYTES;

use crate::files::{folder_of, read_limited, resolve};

/// The pattern is a literal.
pub(super) fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// Without a byte order mark. Comments in old code may be in any encoding.
pub(crate) fn read(path: &Path) -> std::io::Result<String> {
    let bytes = read_limited(path, MAX_SHADER_BYTES)?;
    Ok(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}

/// Every line stays where it was.
pub(super) fn without_comments(text: &str) -> String {
    let (mut code, mut rest) = (String::new(), text);
    while let Some(slash) = rest.find('/') {
        code += &rest[..slash];
        rest = &rest[slash..];
        let end = match rest.as_bytes().get(1) {
            Some(b'/') => rest.find('\n').unwrap_or(rest.len()),
            Some(b'*') => rest[2..].find("*/").map_or(rest.len(), |at| at + 4),
            _ => 1,
        };
        code.push(if end == 1 { '/' } else { ' ' });
        code.extend(rest[..end].matches('\n'));
        rest = &rest[end..];
    }
    code + rest
}

pub(super) fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// The paths that `#include` names, and those that Slang's `import` may mean.
pub(crate) fn included(code: &str) -> Vec<String> {
    let mut paths = Vec::new();
    for line in code.lines().map(|line| line.trim_start_matches(['#', ' ', '\t'])) {
        let line = line.trim_start_matches("__exported ").trim_start_matches("__");
        let Some(rest) = line.strip_prefix("include").or(line.strip_prefix("import")) else {
            continue;
        };
        match (rest.split(['"', '<', '>']).nth(1), rest.split_once(';')) {
            (Some(path), None) => paths.push(path.to_owned()),
            (Some(path), Some(_)) => paths.extend([path.to_owned(), format!("{path}.slang")]),
            (None, Some((module, _))) => {
                let path = format!("{}.slang", module.trim().replace('.', "/"));
                paths.extend([path.replace('_', "-"), path]);
            }
            (None, None) => {}
        }
    }
    paths
}

/// Files with all that they include.
#[derive(Default)]
pub(crate) struct Closure {
    /// Absolute, and without links.
    pub files: BTreeSet<PathBuf>,
    /// Of all of them, without comments.
    pub code: String,
}

impl Closure {
    pub fn of(file: &Path, folders: &[PathBuf]) -> Self {
        let (mut closure, mut queue) = (Self::default(), vec![file.to_owned()]);
        while let Some(file) = queue.pop() {
            if !resolve(&file).is_ok_and(|file| closure.files.insert(file)) {
                continue;
            }
            let code = without_comments(&read(&file).unwrap_or_default());
            for name in included(&code) {
                let places = [folder_of(&file)].into_iter().chain(folders.iter().map(|it| &**it));
                queue.extend(places.map(|place| place.join(&name)).find(|it| it.is_file()));
            }
            closure.code += &(code + "\n");
        }
        closure
    }
}

/// The names that conditionals test, and those in capitals that the code uses and never declares.
pub(super) fn macros(code: &str) -> BTreeSet<String> {
    let (mut found, mut declared) = (BTreeSet::new(), BTreeSet::new());
    for line in code.lines() {
        let directive = line.trim_start().strip_prefix('#').map(str::trim_start);
        if directive.is_some_and(|it| it.starts_with("if") || it.starts_with("elif")) {
            found.extend(words(line));
        } else if directive.is_none() {
            // A name right after another one, or after a template, is being declared.
            let tokens: Vec<_> = line.split_whitespace().collect();
            let ends_type = |token: &str| {
                !["return", "case", "else"].contains(&token)
                    && token.trim_end_matches('>').ends_with(|c: char| c.is_alphanumeric())
            };
            let names = tokens.windows(2).filter(|pair| ends_type(pair[0]));
            let names = names.filter(|pair| pair[1].starts_with(char::is_alphabetic));
            declared.extend(names.filter_map(|pair| words(pair[1]).next()));
        }
    }
    let in_capitals = words(code).filter(|word| !word.contains(char::is_lowercase));
    found.extend(in_capitals.filter(|word| !declared.contains(word)));
    found.into_iter().map(str::to_owned).collect()
}

/// The names that WESL's `@if` tests, and those that it reads from the module `constants`.
pub(super) fn features(code: &str) -> BTreeSet<String> {
    let uses = pattern(r"@(?:el)?if\s*\([\w\s!&|()]*\)|\bconstants::(?:\w+|\{[^}]*)");
    uses.find_iter(code).flat_map(|it| words(it.as_str())).map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_macro_is_tested_or_never_declared() {
        let code = without_comments(
            "#ifdef fast\n#endif\nlayout(constant_id = 0) const uint GROUP = 8; // NOTE\n\
             struct P { uint M; };\n/* OLD\n*/ float f() { return SCALE * step(p.M, TILE / GROUP); }",
        );
        let found = macros(&code);
        assert!(["fast", "SCALE", "TILE"].iter().all(|it| found.contains(*it)), "{found:?}");
        assert!(!["GROUP", "M", "step", "NOTE", "OLD"].iter().any(|it| found.contains(*it)));
        assert_eq!(code.lines().count(), 6);
    }
}
