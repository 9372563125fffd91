//! Finds the overrides under which a changed line is compiled at all.
//!
//! The values to try come from the source, as a fuzzer's dictionary does. Each is only compiled, and
//! no more than a problem that has the line is rehearsed.

use std::collections::{HashSet, VecDeque};
use std::rc::Rc;

use shader_bench_workload::BuildId;

use super::dataflow::key;
use super::hunt::Hunt;
use super::overrides::{is_placeholder, with};
use super::pair::Pair;
use super::problem::Problem;
use super::trials::{Sets, Staged};

/// A line may lie within this many conditions on different overrides.
const MAX_DEPTH: u32 = 3;
/// For an override that counts something: enough for two rounds of a loop over tiles, and a tail.
const LARGE_COUNT: f64 = 37.0;
const MAX_COUNTS: usize = 8;

/// One override with one value, on top of a problem that has had `depth` such changes.
struct Attempt {
    base: Rc<Problem>,
    name: String,
    value: f64,
    depth: u32,
}

fn is_in_a_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// The numbers and constants that the source compares an override with.
fn compared_values(staged: &Staged, name: &str) -> Vec<f64> {
    let files = staged.stages.iter().flat_map(|stage| &stage.flow.code.sources().files);
    let mut values = Vec::new();
    for text in files.filter_map(|file| file.text.as_deref()) {
        for rest in text.split(name).skip(1).map(str::trim_start) {
            let mut signs = ["==", "!=", "<=", ">=", "<", ">"].into_iter();
            let Some(operand) = signs.find_map(|sign| rest.strip_prefix(sign)) else { continue };
            let word = operand.trim_start().split(|letter| !is_in_a_word(letter)).next();
            let word = word.unwrap_or_default();
            let number = word.trim_end_matches(['u', 'U', 'i']).parse::<u16>().ok().map(f64::from);
            let constant = || staged.plan.programs.iter().find_map(|own| own.constant(word));
            let Some(value) = number.or_else(constant) else { continue };
            values.push(value);
            values.extend(rest.starts_with('>').then_some(value + 1.0));
        }
    }
    values
}

/// The keys of the statements and blocks that are left in a build's code.
fn compiled_sites(staged: &Staged, position: usize) -> HashSet<u64> {
    let mut keys = HashSet::new();
    for stage in &staged.stages {
        let sites = stage.flow.graph().blocks.iter().flat_map(|block| &block.sites);
        keys.extend(sites.map(|&site| key((position, stage.flow.site_key(0, site)))));
    }
    keys
}

impl Hunt<'_, '_> {
    /// Those that the source names come first.
    fn attempts(&self, staged: &Staged, base: Problem, depth: u32) -> Vec<Attempt> {
        let base = Rc::new(base);
        let named = self.overrides.iter().flat_map(|(name, default)| {
            compared_values(staged, name).into_iter().map(move |value| (name, *default, value))
        });
        let flags = self.overrides.iter().filter(|(_, default)| is_placeholder(*default));
        let flags = [0.0, 1.0, LARGE_COUNT]
            .into_iter()
            .flat_map(|value| flags.clone().map(move |(name, default)| (name, *default, value)));
        let mut listed = HashSet::new();
        let changes = named.chain(flags).filter(|&(name, default, value)| {
            base.overrides.get(name).copied().unwrap_or(default) != value
                && listed.insert((name, value.to_bits()))
        });
        changes
            .map(|(name, _, value)| Attempt {
                base: base.clone(),
                name: name.clone(),
                value,
                depth,
            })
            .collect()
    }

    /// Problems like `start`'s, with a count that the search has chosen at its least, doubled and large.
    /// A loop over such a count is unrolled, so no coverage shows how often it turns.
    pub fn other_counts(&self, start: &Pair) -> Vec<Problem> {
        let problem = &start.trial.problem;
        let is_count = |name: &&String| compared_values(&start.trial.staged, name).is_empty();
        let mut names = Vec::from_iter(problem.overrides.keys().filter(is_count));
        let lines = self.changed_text(start);
        names.sort_by_key(|name| {
            !lines.split(|letter| !is_in_a_word(letter)).any(|word| word == *name)
        });
        let values = |name: &String| {
            [1.0, LARGE_COUNT, (LARGE_COUNT / 2.0).ceil(), 2.0 * problem.overrides[name] + 1.0]
                .map(|value| with(problem, name, value))
        };
        names.into_iter().take(MAX_COUNTS).flat_map(values).collect()
    }

    /// The changed lines of both builds.
    fn changed_text(&self, pair: &Pair) -> String {
        let mut text = Vec::new();
        for (side, change) in pair.sides.iter().zip(&self.changes) {
            for file in side.staged.stages.iter().flat_map(|stage| &stage.flow.code.sources().files)
            {
                let lines = file.text.iter().flat_map(|text| text.lines()).zip(1..);
                let changed = lines
                    .filter(|&(_, number)| change.lines.contains(&(file.name.clone(), number)));
                text.extend(changed.map(|(line, _)| line));
            }
        }
        text.join("\n")
    }

    /// Problems like `start`'s whose code has changed statements that no pair's code has.
    pub fn switch_on(&mut self, start: &Pair) -> Vec<Problem> {
        let mut known = HashSet::new();
        for (position, side) in self.pairs.iter().flat_map(|pair| pair.sides.iter().enumerate()) {
            known.extend(compiled_sites(&side.staged, position));
        }
        let mut found = Vec::new();
        for (position, build) in [(1, self.candidate), (0, BuildId::BASELINE)] {
            let side = &start.sides[position];
            let mut absent = HashSet::new();
            for (stage, sites) in side.staged.stages.iter().zip(&side.changed) {
                absent.extend(
                    sites.iter().map(|&site| key((position, stage.flow.site_key(0, site)))),
                );
            }
            absent.retain(|site| !known.contains(site));
            let mut pending =
                VecDeque::from(self.attempts(&side.staged, start.trial.problem.clone(), 1));
            while !absent.is_empty()
                && self.explorer.has_budget()
                && let Some(attempt) = pending.pop_front()
            {
                let problem = with(&attempt.base, &attempt.name, attempt.value);
                let Some(staged) = self.explorer.trials.staged(&problem, build, Sets::Without)
                else {
                    continue;
                };
                let sites = compiled_sites(&staged, position);
                if sites.is_subset(&known) {
                    continue;
                }
                if !sites.is_disjoint(&absent) {
                    absent.retain(|site| !sites.contains(site));
                    found.push(problem.clone());
                }
                known.extend(sites);
                if attempt.depth < MAX_DEPTH {
                    pending.extend(self.attempts(&staged, problem, attempt.depth + 1));
                }
                // The cases of a switch mostly count up.
                pending.push_front(Attempt { value: attempt.value + 1.0, ..attempt });
            }
        }
        found.dedup();
        found
    }
}
