//! Finds out whether a changed line matters: a fault that is planted in it must show in an output.
//!
//! This is mutation analysis, inside the interpreter. A line that is reached, but whose result is
//! multiplied by 0 or clamped away on every input, was not checked.

use std::rc::Rc;

use shader_bench_inspect::rehearsal::{Fault, Manner, Planted};
use shader_bench_spirv::alu::Operation;
use shader_bench_spirv::graph::{Kind, NodeId};

use super::hunt::{Hunt, Pair, Side};
use super::moves::Aim;

/// A change of the outputs that the check is certain to see.
const VISIBLE: f64 = 1e-3;
/// A line is tried on no more problems.
const MAX_PROBLEMS: usize = 24;
/// The new problems that are tried for a line that matters on none of those.
const MAX_MOVES: usize = 48;

/// What planting a fault in one line came to.
pub(super) enum Showing {
    /// The first problem on which it showed.
    On(Rc<Pair>),
    Nowhere,
    /// The line computes nothing, was never reached, or the budget ran out.
    Untried,
}

/// An operation of a line, in a block that was entered.
struct Entered {
    stage: usize,
    node: NodeId,
    operation: Operation,
    /// It does not where nothing uses its result.
    has_run: bool,
}

fn entered(side: &Side, file: &str, line: u32) -> Vec<Entered> {
    let mut all = Vec::new();
    for (stage, (own, run)) in side.staged.stages.iter().zip(&side.rehearsal.runs).enumerate() {
        for (id, node) in own.flow.graph().nodes.iter() {
            if let Kind::Compute(operation) = node.kind
                && own.flow.code.sources().line(node.site) == Some((file, line))
            {
                let has_run = run.seen[id].range().is_some();
                let is_entered = has_run || run.visits[node.block] > 0;
                all.extend(is_entered.then_some(Entered { stage, node: id, operation, has_run }));
            }
        }
    }
    all
}

/// The faults that some operation on a line can have, of those that ran.
fn faults(side: &Side, file: &str, line: u32) -> Vec<Fault> {
    let mut operations = Vec::new();
    for own in entered(side, file, line) {
        if own.has_run && !operations.contains(&own.operation) {
            operations.push(own.operation);
        }
    }
    let applies = |fault: &Fault| {
        operations.iter().any(|&operation| fault.applies_to(operation, &operations))
    };
    Fault::ALL.into_iter().filter(applies).collect()
}

impl Hunt<'_, '_> {
    /// `position` is 0 for a line of the baseline, and 1 for one of the candidate.
    pub fn plant(&mut self, pairs: &[Rc<Pair>], position: usize, file: &str, line: u32) -> Showing {
        // What is dead code under some overrides may be needed under others.
        let is_dead = |pair: &Rc<Pair>| {
            let own = entered(&pair.sides[position], file, line);
            !own.is_empty() && own.iter().all(|own| !own.has_run)
        };
        let may_be_off = !self.overrides.is_empty()
            && pairs.iter().any(is_dead)
            && pairs.iter().all(|pair| faults(&pair.sides[position], file, line).is_empty());
        let mut showing = if may_be_off { Showing::Nowhere } else { Showing::Untried };
        let reaching = pairs.iter().map(|pair| (pair, faults(&pair.sides[position], file, line)));
        for (pair, faults) in reaching.filter(|(_, faults)| !faults.is_empty()).take(MAX_PROBLEMS) {
            let side = &pair.sides[position];
            let sound = &side.rehearsal.outputs;
            for fault in faults {
                if !self.explorer.has_budget() {
                    return showing;
                }
                let manner = Manner::Planted(Planted { file: file.to_owned(), line, fault });
                let trials = &mut self.explorer.trials;
                let faulty = trials.rehearse(
                    &side.staged,
                    pair.set.as_deref(),
                    &manner,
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

    /// Walks on from the problems that reach a line, until it matters on one.
    pub fn make_matter(&mut self, position: usize, file: &str, line: u32) -> Option<Rc<Pair>> {
        let reaches = |pair: &Pair| !entered(&pair.sides[position], file, line).is_empty();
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
            let Some(pair) = self.neighbour(&current, position, file, line).filter(reaches) else {
                continue;
            };
            let pair = Rc::new(pair);
            if let Showing::On(pair) = self.plant(std::slice::from_ref(&pair), position, file, line)
            {
                self.pairs.push(pair.clone());
                return Some(pair);
            }
            if pair.trial.score >= least_score {
                current = pair;
            }
        }
        None
    }

    /// A problem with another value for something that meets a line's result on its way out.
    fn neighbour(&mut self, pair: &Pair, position: usize, file: &str, line: u32) -> Option<Pair> {
        let side = &pair.sides[position];
        let explorer = &mut *self.explorer;
        let problem = if !self.overrides.is_empty() && explorer.dice.chance(0.3) {
            explorer.with_any_override(&pair.trial, &self.overrides)
        } else {
            let own = entered(side, file, line);
            let stage = own.first()?.stage;
            let nodes = own.iter().filter(|own| own.stage == stage).map(|own| own.node);
            let later = side.staged.stages[stage].flow.downstream(nodes.collect());
            let node = explorer.dice.pick(&Vec::from_iter(later))?;
            let aim = explorer.dice.one_of([Aim::Stir(stage, node), Aim::Shake]);
            explorer.moved(&pair.trial, (&side.staged, &side.rehearsal), aim)
        };
        let trial = explorer.trial(problem?, pair.trial.effort_of_a_neighbour())?;
        self.admits(&trial).then(|| self.pair(&trial, None))?
    }
}
