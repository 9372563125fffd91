//! Rids a problem of stores that collide or replace each other, where no chance move has.
//!
//! This is coordinate descent on the share of stores that collide. Each setting that has a part in
//! their address is tried at a few values that clear much: one buffer may hold two results, the
//! second at an offset, or a step of a loop may have to clear all threads.

use std::rc::Rc;

use shader_bench_inspect::rehearsal::Flaw;

use super::explorer::Explorer;
use super::overrides;
use super::roles::Role;
use super::trial::Trial;
use crate::items::Source;

const ROUNDS: usize = 4;
/// In the share of stores that last. A smaller one comes from values that happen to be equal.
const LEAST_GAIN: f64 = 1.05;
/// An override that keeps stores apart is raised by this factor at a time, and at most to that.
const STEP: f64 = 4.0;
const MAX_OVERRIDE: f64 = 4096.0;

fn is_tangled(trial: &Trial) -> bool {
    trial.rehearsal.has(Flaw::Conflict) || !trial.has_stores_apart()
}

fn is_clearer(trial: &Trial, before: &Trial) -> bool {
    let [has, had] = [trial, before].map(|own| move |flaw| own.rehearsal.has(flaw));
    let [kept, earlier] = [trial, before].map(|own| 1.0 - own.rehearsal.outputs.overlap());
    let has_gained = match (has(Flaw::Conflict), had(Flaw::Conflict)) {
        (false, true) => true,
        (true, false) => false,
        _ => kept > LEAST_GAIN * earlier,
    };
    has_gained && !has(Flaw::StrayStore) && (!has(Flaw::StrayLoad) || had(Flaw::StrayLoad))
}

/// Each setting that may be at fault with a value to try, the likeliest first.
fn remedies(trial: &Trial) -> Vec<(Source, f64)> {
    let mut remedies = Vec::new();
    for (stage, run) in trial.staged.stages.iter().zip(&trial.rehearsal.runs) {
        let threads = f64::from(trial.staged.workgroups()[run.step][0]);
        let bytes = run.reach.iter().max().map_or(0, |reach| reach.next_multiple_of(64)) as f64;
        let has_conflict = run.flaws.iter().any(|(flaw, _)| *flaw == Flaw::Conflict);
        for (&source, uses) in stage.uses.iter().filter(|(_, uses)| uses.scatters) {
            let Some(&own) = trial.problem.values.get(&source) else { continue };
            let values = match uses.role {
                Role::Offset => vec![bytes / 4.0, bytes],
                Role::Flag | Role::Shift | Role::Other => continue,
                _ if !has_conflict => continue,
                _ => vec![threads, own * threads, bytes / 4.0, 4.0 * own, 1.0],
            };
            remedies.extend(values.into_iter().map(|value| (source, value)));
        }
    }
    remedies.sort_by_key(|&(source, _)| trial.staged.role(source));
    remedies
}

impl Explorer<'_> {
    /// Sizes may be overrides, with a default that only stands in for the host's value. Of those that
    /// part any stores, the one that parts most is raised each time.
    fn raise_overrides(&mut self, mut current: Rc<Trial>) -> Rc<Trial> {
        let mut names = overrides::defaults(&self.defaults);
        names.retain(|(name, default)| {
            overrides::is_placeholder(*default)
                && is_tangled(&current)
                && self.has_budget()
                && [MAX_OVERRIDE.sqrt(), MAX_OVERRIDE].into_iter().any(|value| {
                    self.with_override(&current, name, value)
                        .is_some_and(|own| is_clearer(&own, &current))
                })
        });
        self.forget_tries();
        while is_tangled(&current) && self.has_budget() {
            let raised = names.iter().filter_map(|(name, _)| {
                let own = current.problem.overrides.get(name).copied().unwrap_or(0.0);
                let values = std::iter::successors(Some(STEP), |value| Some(value * STEP));
                let values = values.take_while(|&value| value <= MAX_OVERRIDE);
                values.filter(|&value| value > own).find_map(|value| {
                    self.with_override(&current, name, value)
                        .filter(|own| is_clearer(own, &current))
                })
            });
            let overlap = |trial: &Rc<Trial>| trial.rehearsal.outputs.overlap();
            let Some(best) = raised.min_by(|a, b| overlap(a).total_cmp(&overlap(b))) else { break };
            current = best;
        }
        current
    }

    /// Gives the problem with the fewest collisions that covers about as much.
    pub fn untangle(&mut self, start: Rc<Trial>) -> Rc<Trial> {
        let least_coverage = 0.9 * f64::from(start.coverage());
        let mut current = self.raise_overrides(start);
        for _ in 0..ROUNDS {
            for (source, value) in remedies(&current) {
                if !is_tangled(&current) || !self.has_budget() {
                    return current;
                }
                let mut problem = current.problem.clone();
                let is_free = self.trials.template.is_free(&problem, source);
                problem.values.insert(source, value);
                let trial = is_free.then(|| self.trial(problem, current.effort_of_a_neighbour()));
                let is_better = |trial: &Rc<Trial>| {
                    is_clearer(trial, &current) && f64::from(trial.coverage()) >= least_coverage
                };
                current = trial.flatten().filter(is_better).unwrap_or(current);
            }
        }
        current
    }
}
