//! Rids a problem of stores that collide, where no chance move has.
//!
//! This is coordinate descent on the share of stores that collide. Each setting that has a part in
//! their address is tried at a few values that clear much: one buffer may hold two results, the
//! second at an offset, or a step of a loop may have to clear all threads.

use std::rc::Rc;

use shader_bench_inspect::rehearsal::Flaw;

use super::explorer::Explorer;
use super::roles::Role;
use super::trial::Trial;
use crate::items::Source;

const ROUNDS: usize = 4;

/// Each setting that may be at fault with a value to try, the likeliest first.
fn remedies(trial: &Trial) -> Vec<(Source, f64)> {
    let mut remedies = Vec::new();
    for (stage, run) in trial.staged.stages.iter().zip(&trial.rehearsal.runs) {
        let threads = f64::from(trial.staged.workgroups()[run.step][0]);
        let bytes = run.reach.iter().max().map_or(0, |reach| reach.next_multiple_of(64)) as f64;
        let stores = stage.uses.iter().filter(|(_, uses)| uses.scatters);
        for (&source, uses) in
            stores.filter(|_| run.flaws.iter().any(|(flaw, _)| *flaw == Flaw::Conflict))
        {
            let Some(&own) = trial.problem.values.get(&source) else { continue };
            let values = match uses.role {
                Role::Offset => vec![bytes / 4.0, bytes],
                Role::Flag | Role::Shift | Role::Other => continue,
                _ => vec![threads, own * threads, bytes / 4.0, 4.0 * own, 1.0],
            };
            remedies.extend(values.into_iter().map(|value| (source, value)));
        }
    }
    remedies.sort_by_key(|&(source, _)| trial.staged.role(source));
    remedies
}

impl Explorer<'_> {
    /// Gives the problem with the fewest collisions that covers about as much.
    pub fn untangle(&mut self, start: Rc<Trial>) -> Rc<Trial> {
        let least_coverage = 0.9 * f64::from(start.coverage());
        let mut current = start;
        for _ in 0..ROUNDS {
            for (source, value) in remedies(&current) {
                if !current.rehearsal.has(Flaw::Conflict) || !self.has_budget() {
                    return current;
                }
                let mut problem = current.problem.clone();
                let is_free = self.trials.template.is_free(&problem, source);
                problem.values.insert(source, value);
                let trial = is_free.then(|| self.trial(problem, current.effort_of_a_neighbour()));
                let is_better = |trial: &Rc<Trial>| {
                    let is_clearer = !trial.rehearsal.has(Flaw::Conflict)
                        || trial.rehearsal.outputs.overlap() < current.rehearsal.outputs.overlap();
                    is_clearer
                        && !trial.rehearsal.has(Flaw::StrayStore)
                        && f64::from(trial.coverage()) >= least_coverage
                };
                current = trial.flatten().filter(is_better).unwrap_or(current);
            }
        }
        current
    }
}
