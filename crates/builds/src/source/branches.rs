//! The branches of a file's conditionals, and which of them differ between two versions.

use std::collections::{BTreeMap, HashMap};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use super::tokens::{Line, Token};

/// The code from one `#if`, `#elif` or `#else` to the next directive of its conditional, or the
/// code that WESL's `@if`, `@elif` or `@else` governs.
pub(super) struct Branch {
    /// Its own condition, with those of the branches before it.
    pub condition: String,
    /// The names in `condition`.
    pub names: Vec<String>,
    /// The line of its directive.
    pub line: u32,
    /// The byte at which its first line starts.
    pub start: usize,
    /// The index of the branch that holds it.
    pub parent: Option<usize>,
    /// Its tokens, less those that lie in branches of their own.
    pub body: Vec<Token>,
}

/// One file, without comments.
#[derive(Default)]
pub(super) struct Outline {
    /// All of its tokens, as `spelt` gives them.
    pub code: String,
    /// In the order in which they begin.
    pub branches: Vec<Branch>,
}

pub(super) type Outlines = BTreeMap<PathBuf, Outline>;

/// The tokens with spaces on both sides of each, so that a search finds only whole tokens.
pub(super) fn spelt<'a>(tokens: impl IntoIterator<Item = &'a Token>) -> String {
    tokens.into_iter().flat_map(|token| [" ", &token.text, " "]).collect()
}

pub(super) fn names_in(condition: &[Token]) -> impl Iterator<Item = String> {
    let words = condition.iter().map(|token| &*token.text);
    let words = words.filter(|word| word.starts_with(|c: char| c.is_alphabetic() || c == '_'));
    words.filter(|word| !["defined", "true", "false"].contains(word)).map(str::to_owned)
}

impl Outline {
    /// Of a file that a preprocessor like C's reads.
    pub fn of(lines: &[Line]) -> Self {
        let mut branches = Vec::<Branch>::new();
        let mut open = Vec::<usize>::new();
        for (index, Line { tokens, .. }) in lines.iter().enumerate() {
            let directive = match &tokens[..] {
                [hash, name, ..] if hash.text == "#" => &*name.text,
                _ => "",
            };
            let continues = ["elif", "elifdef", "elifndef", "else"].contains(&directive);
            let ended = if continues || directive == "endif" { open.pop() } else { None };
            if let Some(&around) = open.last() {
                branches[around].body.extend_from_slice(tokens);
            }
            if continues || ["if", "ifdef", "ifndef"].contains(&directive) {
                let before = ended.map(|before| &branches[before]);
                let mut names = before.map_or(Vec::new(), |before| before.names.clone());
                names.extend(names_in(&tokens[2..]));
                let condition = before.map_or("", |before| &before.condition).to_owned();
                branches.push(Branch {
                    condition: condition + &spelt(tokens),
                    names,
                    line: tokens[0].line,
                    start: lines.get(index + 1).unwrap_or(&lines[index]).start,
                    parent: open.last().copied(),
                    body: Vec::new(),
                });
                open.push(branches.len() - 1);
            }
        }
        Self { code: spelt(lines.iter().flat_map(|line| &line.tokens)), branches }
    }
}

/// A branch whose code the other version lacks.
pub(super) struct Difference<'a> {
    pub file: &'a Path,
    /// Its index in the file's outline.
    pub branch: usize,
    pub lines: RangeInclusive<u32>,
    /// Whether the other version has other code under the same condition.
    pub has_counterpart: bool,
}

struct Placed<'a> {
    file: &'a Path,
    index: usize,
    branch: &'a Branch,
    body: String,
}

fn placed(outlines: &Outlines) -> Vec<Placed<'_>> {
    let mut all = Vec::new();
    for (file, outline) in outlines {
        for (index, branch) in outline.branches.iter().enumerate() {
            all.push(Placed { file, index, branch, body: spelt(&branch.body) });
        }
    }
    all
}

/// Those of `own` that are left when each of `other` has taken away one that equals it.
fn unmatched<'a, 'b>(own: &'a [Placed<'b>], other: &[Placed<'_>]) -> Vec<&'a Placed<'b>> {
    let mut spare = HashMap::<(&str, &str), usize>::new();
    for theirs in other {
        *spare.entry((&theirs.branch.condition, &theirs.body)).or_default() += 1;
    }
    let mut left = Vec::new();
    for placed in own {
        match spare.get_mut(&(&*placed.branch.condition, &*placed.body)) {
            Some(count @ 1..) => *count -= 1,
            _ => left.push(placed),
        }
    }
    left
}

/// The branches of `own` that hold new or changed code. Code that was only moved, whether to
/// another file or under another condition, is not new.
pub(super) fn differences<'a>(own: &'a Outlines, other: &Outlines) -> Vec<Difference<'a>> {
    let own_branches = placed(own);
    let other_branches = placed(other);
    let mut counterparts = unmatched(&other_branches, &own_branches);
    let was_moved = |body: &str| {
        let in_code = |outlines: &Outlines| -> usize {
            outlines.values().map(|outline| outline.code.matches(body).count()).sum()
        };
        let as_body = |all: &[Placed<'_>]| all.iter().filter(|placed| placed.body == body).count();
        (1..=in_code(other)).contains(&in_code(own))
            || as_body(&own_branches) <= as_body(&other_branches)
    };
    let mut found = Vec::new();
    for Placed { file, index, branch, body } in unmatched(&own_branches, &other_branches) {
        let same =
            counterparts.iter().position(|theirs| theirs.branch.condition == branch.condition);
        let counterpart = same.map(|position| counterparts.remove(position));
        if counterpart.is_none() && (body.is_empty() || was_moved(body)) {
            continue;
        }
        let lines = changed_lines(branch, counterpart.map_or(&[], |theirs| &theirs.branch.body));
        found.push(Difference { file, branch: *index, lines, has_counterpart: same.is_some() });
    }
    found
}

/// The lines from the first token that differs to the last. Where tokens were only removed, it is
/// the line before them.
fn changed_lines(branch: &Branch, before: &[Token]) -> RangeInclusive<u32> {
    let is_same = |(own, other): &(&Token, &Token)| own.text == other.text;
    let head = branch.body.iter().zip(before).take_while(is_same).count();
    let rest = &branch.body[head..];
    let tail = rest.iter().rev().zip(before[head..].iter().rev()).take_while(is_same).count();
    let changed = &rest[..rest.len() - tail];
    let previous = branch.body[..head].last().map_or(branch.line, |token| token.line);
    let line_of = |token: Option<&Token>| token.map_or(previous, |token| token.line);
    line_of(changed.first())..=line_of(changed.last())
}
