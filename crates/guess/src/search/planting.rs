//! Finds out whether a changed line matters: a fault that is planted in it must show in an output.
//!
//! This is mutation analysis, inside the interpreter. A line that is reached, but whose result is
//! multiplied by 0 or clamped away on every input, was not checked.

use std::rc::Rc;

use shader_bench_inspect::rehearsal::{Fault, Manner, Planted};
use shader_bench_spirv::graph::Kind;

use super::hunt::{Hunt, Pair, Side};

/// A change of the outputs that the check is certain to see.
const VISIBLE: f64 = 1e-3;
/// A line is tried on no more problems.
const MAX_PROBLEMS: usize = 24;

/// What planting a fault in one line came to.
pub(super) enum Showing {
    /// The first problem on which it showed.
    On(Rc<Pair>),
    Nowhere,
    /// The line computes nothing, was never reached, or the budget ran out.
    Untried,
}

/// The faults that some operation on a line can have, of those that ran.
fn faults(side: &Side, file: &str, line: u32) -> Vec<Fault> {
    let mut operations = Vec::new();
    for (stage, run) in side.staged.stages.iter().zip(&side.rehearsal.runs) {
        for (id, node) in stage.flow.graph().nodes.iter() {
            if let Kind::Compute(operation) = node.kind
                && !operations.contains(&operation)
                && run.seen[id].range().is_some()
                && stage.flow.code.sources().line(node.site) == Some((file, line))
            {
                operations.push(operation);
            }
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
        let mut showing = Showing::Untried;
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
}
