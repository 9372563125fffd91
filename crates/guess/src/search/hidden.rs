//! The changed lines in which no output would show a fault, and which so stay unchecked.

use std::collections::VecDeque;
use std::rc::Rc;

use shader_bench_record::Finding;

use super::catch::Catch;
use super::hunt::Hunt;
use super::mutation::{Mutation, Part};
use super::pair::Pair;
use super::planting::Showing;
use super::tables::{self, Table};

/// New problems are looked for on behalf of so many faults that show nowhere.
const MOST_SEARCHES: usize = 3;

/// For a change to a shader that was rehearsed on no problem.
pub(super) fn too_long() -> Finding {
    Finding::unchecked(
        "no guessed problem was small enough to be interpreted, so its outputs may not depend on the changed lines",
        "write a workload with inputs like your program's; `bench init` writes a first one",
    )
}

impl Hunt<'_, '_> {
    /// All pairs: first those that are `run` anyway, and of those the cheapest.
    fn in_order(&self, run: &[Rc<Pair>], position: usize) -> Vec<Rc<Pair>> {
        let mut order = run.to_vec();
        order.sort_by_key(|pair| (pair.set.is_some(), pair.sides[position].rehearsal.effort));
        let others = self.pairs.iter().filter(|pair| !run.iter().any(|own| Rc::ptr_eq(own, pair)));
        order.extend(others.filter(|pair| !pair.is_ill_conditioned).cloned());
        order
    }

    /// Plants faults in the changed lines, and adds the problems on which they show to `catch`.
    pub fn hidden_lines(&mut self, catch: &mut Catch) -> Option<Finding> {
        if self.pairs.is_empty() && self.changes.iter().any(|change| !change.lines.is_empty()) {
            return Some(too_long());
        }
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
        pending.retain(|(line, _)| !self.pairs.iter().all(|pair| line.is_rewording(pair)));
        let first = self.pairs.first();
        let tables =
            [1, 0].map(|at| (at, first.map_or(Vec::new(), |pair| tables::changed(pair, at))));
        for &(position, ref own) in &tables {
            pending.extend(own.iter().map(|Table { file, line, .. }| {
                (Mutation { position, file, line: *line, part: Some(Part::Entries) }, false)
            }));
        }
        // These may be on any line, and are charged to the first changed one. That is the other
        // build's if lines were only added or only dropped.
        let charged =
            |position: usize| if lines[position].is_empty() { 1 - position } else { position };
        for (part, position) in
            [Part::Ties, Part::Moves].into_iter().flat_map(|part| [(part, 1), (part, 0)])
        {
            let own = whole(charged(position)).next();
            let own = own.map(|line| Mutation { position, part: Some(part), ..line });
            let is_there = |own: &Mutation<'_>| {
                let mut pairs = self.pairs.iter();
                pairs.any(|pair| !own.faults(pair).is_empty() || own.is_out_of_reach(pair))
            };
            pending.extend(own.filter(is_there).map(|own| (own, false)));
        }
        let new_lines = Vec::from_iter(whole(1));
        for line in whole(0) {
            let waits = self.pairs.iter().any(|pair| line.barrier(pair).is_some());
            let barrier = waits.then_some(Mutation { part: Some(Part::Barrier), ..line });
            let parts = self.sides_of_limits(line, &new_lines).into_iter().chain(barrier);
            pending.extend(parts.map(|part| (part, false)));
        }
        while let Some((mutation, may_be_idle)) = pending.pop_front() {
            let Mutation { position, file, line, part } = mutation;
            let is_checked =
                match self.show(&self.in_order(&catch.run, position), mutation, &mut searches) {
                    // A race that the run finds harmless may only be so on these values.
                    Showing::On(pair) if part == Some(Part::Barrier) => {
                        catch.add(&pair, "a race would show") && self.widest_gap() == 0.0
                    }
                    Showing::On(pair) if part.is_some() => {
                        catch.add(&pair, "a fault in a changed operation would show") || may_be_idle
                    }
                    Showing::On(pair) => {
                        let parts = mutation.parts(&pair).into_iter();
                        pending.extend(parts.map(|part| (part, part.may_be_idle(&pair))));
                        catch.add(&pair, "a fault in a changed line would show")
                    }
                    Showing::Nowhere => may_be_idle,
                    Showing::Untried => true,
                };
            let owner = if part == Some(Part::Entries) { position } else { charged(position) };
            let place = format!("the {}'s {file}:{line}", ["baseline", "candidate"][owner]);
            let is_vain = never_equal.contains(&(position, file.to_owned(), line))
                || part.is_none() && self.has_idle_guard(mutation, &new_lines);
            if (!is_checked || is_vain) && !hidden.contains(&place) {
                hidden.push(place);
            }
        }
        (!hidden.is_empty()).then(|| {
            Finding::unchecked_lines(
                "a fault in these changed lines would show in no output",
                &hidden,
                "write a workload with inputs on which they matter; `bench init` writes a first one",
            )
        })
    }
}
