//! What of a change no output on the adapter would show, and so stays unchecked.

use std::collections::VecDeque;
use std::rc::Rc;

use shader_bench_record::Finding;

use super::catch::Catch;
use super::hunt::Hunt;
use super::mutation::{Mutation, Part};
use super::pair::{PLAIN, Pair};
use super::planting::Showing;
use super::tables::{self, Table};
use super::unsteady::Unsteady;

/// New problems are looked for on behalf of so many faults that show nowhere.
const MOST_SEARCHES: usize = 3;
/// A finding names this many lines.
const MOST_LINES: usize = 8;

impl Hunt<'_, '_> {
    /// All pairs: first those that are `run` anyway, and of those the cheapest.
    fn in_order(&self, run: &[Rc<Pair>], position: usize) -> Vec<Rc<Pair>> {
        let mut order = run.to_vec();
        order.sort_by_key(|pair| (pair.set.is_some(), pair.sides[position].rehearsal.effort));
        let others = self.pairs.iter().filter(|pair| !run.iter().any(|own| Rc::ptr_eq(own, pair)));
        order.extend(others.cloned());
        order
    }

    /// For builds that differ plainly in something that the adapter's outputs need not show.
    pub fn unseen_difference(&self, unsteady: &Unsteady) -> Option<Finding> {
        let trials = &self.explorer.trials;
        let differs = |pair: &Rc<Pair>| {
            let [own, other] = pair.sides.each_ref().map(|side| {
                side.rehearsal.outputs.hard_to_see(|binding, address| {
                    unsteady.covers(trials.template, binding, address)
                })
            });
            own.gap(&other, &[]) >= PLAIN
        };
        (self.pairs.iter().any(differs) && !trials.has_other_interface(self.candidate)).then(|| {
            Finding::unchecked(
                "the builds differ when they are interpreted, but no check here can see it: it is in a vertex's position or size, an integer that is stored as a float, or a value that the order of the threads decides",
                "write a workload that draws or stores as your program does; `bench init` writes a first one",
            )
        })
    }

    /// For builds whose outputs differ plainly here. It stands only if the adapter's do not.
    pub fn unconfirmed_difference(&self) -> Option<Finding> {
        let is_plain = |pair: &Rc<Pair>| {
            let [own, other] = pair.sides.each_ref().map(|side| &side.rehearsal.outputs);
            pair.gap >= PLAIN && own.asks_textures_alike(other)
        };
        let is_comparable = !self.explorer.trials.has_other_interface(self.candidate);
        (is_comparable && self.pairs.iter().any(is_plain)).then(|| {
            Finding::unchecked(
                "the builds' outputs differ when they are interpreted, but too little on this adapter to fail the check",
                "write a workload with inputs like your program's; `bench init` writes a first one",
            )
        })
    }

    /// For builds that compute different values, which a threshold or a clamp has always hidden.
    pub fn masked_difference(&self) -> Option<Finding> {
        let pair = self.masking()?;
        let flow = &pair.sides[0].staged.stages[pair.masked[0].stage].flow;
        let (file, line) = flow.code.sources().line(flow.graph().node(pair.masked[0].test).site)?;
        Some(Finding::unchecked(
            format!("the builds test different values at the baseline's {file}:{line}, but on no input did that show in an output"),
            "write a workload with inputs near what they are tested against; `bench init` writes a first one",
        ))
    }

    /// Whether a line has a minimum or a maximum that the other build lacks, and that has always picked
    /// the same operand. No input has then shown whether it is needed.
    fn has_idle_limit(&self, line: Mutation<'_>) -> bool {
        let sides = self.pairs.iter().flat_map(|pair| {
            let runs = &pair.sides[line.position].rehearsal.runs;
            line.limits(pair).into_iter().filter_map(|own| runs[own.stage].sides.get(&own.node))
        });
        let ways = sides.map(|sides| [sides.was_below, sides.was_above]);
        ways.reduce(|a, b| [a[0] || b[0], a[1] || b[1]]).is_some_and(|ways| ways != [true; 2])
    }

    /// Plants faults in the changed lines, and adds the problems on which they show to `catch`.
    pub fn hidden_lines(&mut self, catch: &mut Catch) -> Option<Finding> {
        let mut hidden = Vec::new();
        let mut searches = MOST_SEARCHES;
        let never_equal = self.never_equal();
        let lines = self.changes.each_ref().map(|change| change.lines.clone());
        let whole = |position: usize| {
            lines[position].iter().map(move |(file, line)| Mutation {
                position,
                file,
                line: *line,
                part: None,
            })
        };
        let mut pending = VecDeque::from_iter(whole(1).chain(whole(0)).map(|line| (line, false)));
        let first = self.pairs.first();
        let tables = [1, 0].map(|at| (at, first.map_or(Vec::new(), |pair| tables::changed(pair, at))));
        for &(position, ref own) in &tables {
            pending.extend(own.iter().map(|Table { file, line, .. }| {
                (Mutation { position, file, line: *line, part: Some(Part::Entries) }, false)
            }));
        }
        let adds_limits =
            whole(1).any(|line| self.pairs.iter().any(|pair| !line.limits(pair).is_empty()));
        while let Some((mutation, may_be_idle)) = pending.pop_front() {
            let Mutation { position, file, line, part } = mutation;
            let is_checked =
                match self.show(&self.in_order(&catch.run, position), mutation, &mut searches) {
                    Showing::On(pair) if part.is_some() => {
                        catch.add(&pair, "a fault in a changed operation would show");
                        true
                    }
                    Showing::On(pair) => {
                        let parts = mutation.parts(&pair).into_iter();
                        pending.extend(parts.map(|part| (part, part.may_be_idle(&pair))));
                        catch.add(&pair, "a fault in a changed line would show")
                    }
                    Showing::Nowhere => may_be_idle,
                    Showing::Untried => true,
                };
            let place = format!("the {}'s {file}:{line}", ["baseline", "candidate"][position]);
            let is_vain = never_equal.contains(&(position, file.to_owned(), line))
                || !adds_limits && part.is_none() && self.has_idle_limit(mutation);
            if (!is_checked || is_vain) && !hidden.contains(&place) {
                hidden.push(place);
            }
        }
        let rest = hidden.split_off(MOST_LINES.min(hidden.len()));
        hidden.extend((!rest.is_empty()).then(|| format!("and {} more", rest.len())));
        (!hidden.is_empty()).then(|| {
            Finding::unchecked(
                format!("a fault in these changed lines would show in no output: {}", hidden.join(", ")),
                "write a workload with inputs on which they matter; `bench init` writes a first one",
            )
        })
    }
}
