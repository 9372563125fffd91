//! The statements that no invocation reached, and whether another build has them too.

use std::collections::{BTreeMap, HashMap, HashSet};

use shader_bench_record::{ChangedLines, Unit, Unreached};
use shader_bench_shader::sha256;
use shader_bench_spirv::Site;

use crate::block_coverage::BlockCoverage;
use crate::declarations::{Declarations, code, words};
use crate::shader::Shader;

const MAX_LISTED: usize = 32;
/// In lines. The end of a statement is not looked for beyond this.
const LONGEST_STATEMENT: usize = 256;

#[derive(Clone, Debug, Default)]
struct File {
    text: Option<String>,
    /// By line and column, whether the statement that begins there was reached.
    statements: BTreeMap<(u32, u32), bool>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Coverage {
    files: BTreeMap<String, File>,
    blocks: BlockCoverage,
    /// Whether a shader has no source.
    lacks_source: bool,
}

/// A line without what cannot change its meaning.
fn essence(line: &str) -> String {
    code(line).split_whitespace().collect()
}

impl Coverage {
    pub fn add(
        &mut self,
        shader: &Shader,
        sites: impl IntoIterator<Item = Site>,
        is_reached: bool,
    ) {
        self.lacks_source |= shader.sources.files.iter().all(|file| file.text.is_none());
        let sites = Vec::from_iter(sites);
        self.blocks.add(shader, &sites, is_reached);
        for position in sites.into_iter().filter_map(|site| shader.sources.position(site)) {
            let source = &shader.sources.files[position.file];
            let file = self.files.entry(source.name.clone()).or_default();
            file.text = file.text.take().or_else(|| source.text.clone());
            *file.statements.entry((position.line, position.column)).or_default() |= is_reached;
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.blocks.merge(other.blocks);
        for (name, file) in other.files {
            let own = self.files.entry(name).or_insert(File { text: file.text, ..File::default() });
            file.statements
                .into_iter()
                .for_each(|(at, is_reached)| *own.statements.entry(at).or_default() |= is_reached);
        }
    }

    fn texts(&self) -> impl Iterator<Item = &str> {
        self.files.values().filter_map(|file| file.text.as_deref())
    }

    fn declarations(&self) -> Declarations {
        let mut declarations = Declarations::default();
        self.texts().for_each(|text| declarations.add(text));
        declarations
    }

    /// For each file, the lines on which a statement begins.
    fn lines(&self) -> impl Iterator<Item = (&str, &File, Vec<Line<'_>>)> {
        self.files.iter().map(|(name, file)| (&**name, file, file.lines()))
    }

    /// Where neither build has its source, blocks take the place of lines. Where just one has, the
    /// other is a translation of it, in which no line counts as changed.
    pub fn changed_lines(&self, other: &Self) -> Vec<ChangedLines> {
        if self.lacks_source && other.lacks_source {
            return self.blocks.changed(&other.blocks);
        }
        let difference = Difference::new(self, other);
        // GLSL's debug lines have no columns, so only its blocks show a branch within one line.
        let in_missed_blocks = self.blocks.missed_lines(&other.blocks);
        let with_missed_branches = self.blocks.lines_of_missed_branches();
        let of_files = self.lines().filter_map(|(name, file, lines)| {
            let change = |line: &Line<'_>| match difference.of(line) {
                Change::Reached if in_missed_blocks.contains(&(name, line.number)) => {
                    Change::Missed
                }
                Change::Reached
                    if with_missed_branches.contains(&(name, line.number))
                        && line.branch().is_some_and(|branch| difference.has_more_of(branch)) =>
                {
                    Change::Missed
                }
                change => change,
            };
            let numbers = |wanted: Change| -> Vec<_> {
                let fitting = lines.iter().filter(|line| change(line) == wanted);
                fitting.map(|line| line.number).collect()
            };
            let reached = numbers(Change::Reached);
            let missed = numbers(Change::Missed);
            let sha256 = sha256(file.text.as_ref()?.lines().map(|line| essence(line) + "\n"));
            let is_changed = !reached.is_empty() || !missed.is_empty();
            is_changed.then(|| ChangedLines {
                file: name.to_owned(),
                sha256,
                unit: Unit::Line,
                reached,
                missed,
            })
        });
        of_files.collect()
    }

    /// The runs of lines that no invocation reached, those that `other` lacks first.
    pub fn unreached(&self, other: Option<&Self>) -> Vec<Unreached> {
        let difference = other.map(|other| Difference::new(self, other));
        let is_changed = |line: &Line<'_>| {
            difference.as_ref().is_some_and(|known| known.of(line) == Change::Missed)
        };
        let is_listed = |line: &Line<'_>| !line.is_partly_reached || is_changed(line);
        let mut runs = Vec::new();
        for (name, _, lines) in self.lines() {
            let alike = lines.chunk_by(|above, below| is_listed(above) == is_listed(below));
            runs.extend(alike.filter(|run| is_listed(&run[0])).map(|run| Unreached {
                file: name.to_owned(),
                first: run[0].number,
                last: run[run.len() - 1].number,
                is_changed: run.iter().any(is_changed),
            }));
        }
        runs.sort_by_key(|run| !run.is_changed);
        runs.truncate(MAX_LISTED);
        runs
    }
}

/// A line on which a statement begins.
struct Line<'a> {
    number: u32,
    /// This line, and the others up to the end of its statement.
    statement: Vec<&'a str>,
    is_partly_reached: bool,
    /// The part from its first statement that was not reached, if there is one.
    missed: Option<&'a str>,
}

impl File {
    fn lines(&self) -> Vec<Line<'_>> {
        let text: Vec<_> = self.text.iter().flat_map(|text| text.lines()).collect();
        let statements: Vec<_> =
            self.statements.iter().filter(|((line, _), _)| *line > 0).collect();
        let by_line = statements.chunk_by(|(first, _), (second, _)| first.0 == second.0);
        let lines = by_line.map(|on_line| {
            let (&(number, _), _) = on_line[0];
            let from_here = text.get(number as usize - 1..).unwrap_or_default();
            let own = from_here.first().copied().unwrap_or_default();
            let missed = on_line.iter().find(|(_, is_reached)| !**is_reached);
            let mut near = from_here.iter().take(LONGEST_STATEMENT);
            let end = near.position(|line| code(line).ends_with([';', '{', '}']));
            Line {
                number,
                statement: from_here.iter().take(end.unwrap_or(0) + 1).copied().collect(),
                is_partly_reached: on_line.iter().any(|(_, is_reached)| **is_reached),
                missed: missed.map(|((_, column), _)| {
                    own.get((*column as usize).saturating_sub(1)..).unwrap_or(own)
                }),
            }
        });
        lines.collect()
    }
}

impl Line<'_> {
    /// What follows the condition, if it is an `if` with its statement on the same line.
    fn branch(&self) -> Option<&str> {
        let line = code(self.statement.first()?).trim_start_matches(['}', ' ', '\t']);
        let condition = line.trim_start_matches("else").trim_start().strip_prefix("if")?;
        let mut depth = 0;
        let end = condition.find(|letter| {
            depth += i32::from(letter == '(') - i32::from(letter == ')');
            letter == ')' && depth == 0
        })?;
        Some(&condition[end + 1..]).filter(|branch| branch.contains(';'))
    }

    fn words(&self) -> impl Iterator<Item = &str> {
        self.statement.iter().flat_map(|line| words(code(line)))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Change {
    None,
    Reached,
    Missed,
}

/// What one build's source has, and another's lacks.
struct Difference {
    /// This build's code and the other's, without white space. The latter is empty if it has no source.
    ours: String,
    theirs: String,
    /// The lines that this build has more often than the other.
    surplus: HashSet<String>,
    declarations: Declarations,
    /// The changed constants and macros, and of those the ones that no reached statement uses.
    changed_names: HashSet<String>,
    idle_names: HashSet<String>,
}

impl Difference {
    fn new(own: &Coverage, other: &Coverage) -> Self {
        let essences = |build: &Coverage| -> Vec<_> {
            build.texts().flat_map(str::lines).map(essence).collect()
        };
        let theirs = essences(other);
        let mut counts = HashMap::<String, i64>::new();
        let ours = essences(own);
        ours.iter().for_each(|line| *counts.entry(line.clone()).or_default() += 1);
        theirs.iter().for_each(|line| *counts.entry(line.clone()).or_default() -= 1);
        counts.retain(|line, count| *count > 0 && line.contains(char::is_alphanumeric));

        let declarations = own.declarations();
        let changed_names: HashSet<_> =
            declarations.changed(&other.declarations()).map(str::to_owned).collect();
        let lines: Vec<_> = own.lines().flat_map(|(_, _, lines)| lines).collect();
        let reached = lines.iter().filter(|line| line.missed.is_none());
        let used = declarations.used_by(reached.flat_map(Line::words));
        let idle_names =
            changed_names.iter().filter(|name| !used.contains(&***name)).cloned().collect();
        let surplus = counts.into_keys().collect();
        let [ours, theirs] = [ours, theirs].map(|lines| lines.concat());
        Self { ours, theirs, surplus, declarations, changed_names, idle_names }
    }

    /// Whether this build has a piece of code more often than the other.
    fn has_more_of(&self, piece: &str) -> bool {
        let piece = essence(piece);
        self.ours.matches(&piece).count() > self.theirs.matches(&piece).count()
    }

    fn uses<'a>(&self, words: impl Iterator<Item = &'a str>, names: &HashSet<String>) -> bool {
        !names.is_empty()
            && self.declarations.used_by(words).iter().any(|name| names.contains(*name))
    }

    fn of(&self, line: &Line<'_>) -> Change {
        if self.theirs.is_empty() {
            return Change::None;
        }
        let is_new = line.statement.iter().any(|part| self.surplus.contains(&essence(part)));
        let is_missed = line.missed.is_some_and(|missed| match line.is_partly_reached {
            true => {
                is_new && self.has_more_of(missed)
                    || self.uses(words(code(missed)), &self.idle_names)
            }
            false => is_new || self.uses(line.words(), &self.idle_names),
        });
        if is_missed {
            Change::Missed
        } else if line.is_partly_reached && (is_new || self.uses(line.words(), &self.changed_names))
        {
            Change::Reached
        } else {
            Change::None
        }
    }
}
