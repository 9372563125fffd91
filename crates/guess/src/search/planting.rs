//! Finds out whether a changed line matters: a fault that is planted in it must show in an output.
//!
//! This is mutation analysis, inside the interpreter. A line that is reached, but whose result is
//! multiplied by 0 or clamped away on every input, was not checked.

use std::rc::Rc;

use shader_bench_inspect::rehearsal::Manner;

use super::barriers;
use super::hunt::Hunt;
use super::moves::Aim;
use super::mutation::{Mutation, Part};
use super::pair::{Pair, VISIBLE};
use super::trial::{Feature, Mark};

/// A line is tried on no more problems.
const MAX_PROBLEMS: usize = 24;
/// The new problems that are tried for a line that matters on none of those.
const MAX_MOVES: usize = 48;
/// In steps of the interpreter, for all of them.
const FOR_A_SEARCH: u64 = 6 << 20;

/// What planting a fault in one line came to.
pub(super) enum Showing {
    /// The first problem on which it showed.
    On(Rc<Pair>),
    Nowhere,
    /// The line computes nothing, was never reached, or the budget ran out.
    Untried,
}

impl Hunt<'_, '_> {
    fn plant(&mut self, pairs: &[Rc<Pair>], mutation: Mutation<'_>) -> Showing {
        if mutation.part == Some(Part::Barrier) {
            let is_proof = |pair: &&Rc<Pair>| {
                let side = &pair.sides[mutation.position];
                let [own, other] = pair.sides.each_ref().map(barriers::unordered_atomics);
                let is_tested =
                    |barrier| other <= own && barriers::obstacles(side, barrier).is_empty();
                mutation.barrier(pair).is_some_and(|barrier| pair.gap > 0.0 || is_tested(barrier))
            };
            return pairs.iter().find(is_proof).cloned().map_or(Showing::Nowhere, Showing::On);
        }
        // What is dead code under some overrides may be needed under others.
        let mut have_run =
            pairs.iter().flat_map(|pair| mutation.changed(pair)).map(|own| own.has_run).peekable();
        if !self.overrides.is_empty()
            && have_run.peek().is_some()
            && have_run.all(|has_run| !has_run)
        {
            return Showing::Nowhere;
        }
        // No check of coverage would mind these, since their lines have not changed.
        let is_unreached = pairs.iter().all(|pair| mutation.is_out_of_reach(pair));
        let mut showing = if is_unreached { Showing::Nowhere } else { Showing::Untried };
        let within = pairs.iter().filter(|pair| !mutation.is_out_of_reach(pair));
        let reaching = within.map(|pair| (pair, mutation.faults(pair)));
        for (pair, faults) in reaching.filter(|(_, faults)| !faults.is_empty()).take(MAX_PROBLEMS) {
            let side = &pair.sides[mutation.position];
            let sound = &side.rehearsal.outputs;
            for planted in faults {
                if !self.explorer.has_budget() {
                    return showing;
                }
                let faulty = self.explorer.trials.rehearse(
                    &side.staged,
                    pair.set.as_deref(),
                    &Manner::Planted(planted),
                    3 * side.rehearsal.effort,
                );
                // A loop that no longer ends shows too.
                if faulty.is_none_or(|faulty| {
                    !sound.asks_textures_alike(&faulty.outputs)
                        || sound.gap(&faulty.outputs, &[]) > VISIBLE
                }) {
                    return Showing::On(pair.clone());
                }
            }
            showing = Showing::Nowhere;
        }
        showing
    }

    /// Tries `pairs`, then the baseline's other problems, and then new ones if any of `searches` is left.
    pub fn show(
        &mut self,
        pairs: &[Rc<Pair>],
        mutation: Mutation<'_>,
        searches: &mut usize,
    ) -> Showing {
        let showing = self.plant(pairs, mutation);
        if !matches!(showing, Showing::Nowhere) {
            return showing;
        }
        let others = self.add_the_rest();
        if let found @ Showing::On(_) = self.plant(&others, mutation) {
            return found;
        }
        let Some(rest) = searches.checked_sub(1) else { return showing };
        *searches = rest;
        let left = self.explorer.budget.saturating_sub(self.explorer.trials.spent);
        self.explorer.allow(FOR_A_SEARCH);
        let found = self.make_matter(mutation);
        self.explorer.allow(left);
        found.map_or(showing, Showing::On)
    }

    /// Walks on from the problems that reach a line, until it matters on one.
    fn make_matter(&mut self, mutation: Mutation<'_>) -> Option<Rc<Pair>> {
        let reaches = |pair: &Pair| !pair.is_ill_conditioned && !mutation.places(pair).is_empty();
        let starts =
            self.pairs.iter().filter(|pair| pair.set.is_none() && self.admits(&pair.trial));
        let merit =
            |pair: &&Rc<Pair>| (pair.trial.problem.shape.is_some(), pair.trial.score as u64);
        let mut current = starts.filter(|pair| reaches(pair)).max_by_key(merit)?.clone();
        let least_score = 0.8 * current.trial.score;
        for _ in 0..MAX_MOVES {
            if !self.explorer.has_budget() {
                break;
            }
            let Some(pair) = self.neighbour(&current, mutation).filter(reaches) else {
                continue;
            };
            let pair = Rc::new(pair);
            if let Showing::On(pair) = self.plant(std::slice::from_ref(&pair), mutation) {
                self.pairs.push(pair.clone());
                return Some(pair);
            }
            if pair.trial.score >= least_score {
                current = pair;
            }
        }
        None
    }

    /// A problem with another value for something that goes into a line, or meets its result.
    fn neighbour(&mut self, pair: &Pair, mutation: Mutation<'_>) -> Option<Pair> {
        let side = &pair.sides[mutation.position];
        let explorer = &mut *self.explorer;
        let problem = if !self.overrides.is_empty() && explorer.dice.chance(0.3) {
            explorer.with_any_override(&pair.trial, &self.overrides)
        } else {
            let places = mutation.places(pair);
            let &(stage, _) = places.first()?;
            let nodes = Vec::from_iter(places.iter().filter(|own| own.0 == stage).map(|own| own.1));
            let is_late = mutation.part == Some(Part::LaterTurns);
            let is_missing = |mark: &&Mark| {
                let is_own = mark.node.is_some_and(|node| nodes.contains(&node));
                let is_turn = matches!(mark.feature, Feature::SecondTurn | Feature::ThirdTurn);
                !mark.is_there && mark.stage == stage && (is_own || is_late && is_turn)
            };
            let loads = mutation.loads(pair);
            let goals = loads.iter().filter_map(|load| Some((load.stage, load.goal(side)?)));
            let goal = explorer.dice.pick(&Vec::from_iter(goals));
            let reach = goal.map(|(stage, (node, value))| Aim::Reach(stage, node, value));
            let mut missing = Vec::from_iter(side.marks.iter().filter(is_missing).copied());
            let is_single = |mark: &Mark| mark.feature == Feature::SecondTurn;
            if missing.iter().any(is_single) && explorer.dice.chance(0.7) {
                missing.retain(is_single);
            }
            let gain = explorer.dice.pick(&missing);
            // A lower limit is mostly there for a difference of equal values.
            let wants_a_tie = match mutation.part {
                Some(Part::Limits { .. }) => explorer.dice.chance(0.5),
                part => part == Some(Part::Ties),
            };
            let tie = wants_a_tie.then_some(Aim::Tie(stage, nodes[0]));
            let later = side.staged.stages[stage].flow.downstream(nodes);
            let stir = Aim::Stir(stage, explorer.dice.pick(&Vec::from_iter(later))?);
            let directed = reach.or(tie).or(gain.map(Aim::Gain)).unwrap_or(stir);
            let aim = explorer.dice.one_of([stir, Aim::Shake, directed, directed]);
            explorer.moved(&pair.trial, (&side.staged, &side.rehearsal), aim)
        };
        let trial = explorer.trial(problem?, pair.trial.effort_of_a_neighbour())?;
        self.admits(&trial).then(|| self.pair(&trial, None))?
    }
}
