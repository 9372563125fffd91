//! Other values for overrides and specialisation constants.
//!
//! Each value is compiled into the code, so nothing can be solved for. A default of 0 or 1 mostly
//! stands for "off" or "none", and the host gives another. A greater one mostly tunes the kernel,
//! must fit its fellows, and is left alone unless a changed line needs it.

use std::rc::Rc;

use shader_bench_inspect::rehearsal::Flaw;

use super::explorer::Explorer;
use super::problem::Problem;
use super::trial::Trial;
use super::trials::Staged;

const MAX_OVERRIDES: usize = 48;
/// A switch is counted up for as long as that reaches new statements, but no further than this.
const MAX_CASES: u32 = 12;
/// For an override that turns out to be the width of the workgroup. The code may need one of them.
const WORKGROUPS: [f64; 4] = [32.0, 64.0, 128.0, 256.0];
/// For one that may be a size, in a kernel that does nothing of note with less.
const SIZES: [f64; 2] = [16.0, 64.0];

/// The name and the value of each override.
pub(super) fn defaults(staged: &Staged) -> Vec<(String, f64)> {
    let mut all = Vec::new();
    for program in &staged.plan.programs {
        let names = program
            .overrides
            .iter()
            .filter_map(|own| own.names.first().cloned().or(own.keys().next()));
        for (name, value) in
            names.filter_map(|name| program.constant(&name).map(|value| (name, value)))
        {
            all.extend(all.iter().all(|(known, _)| *known != name).then_some((name, value)));
        }
    }
    all.truncate(MAX_OVERRIDES);
    all
}

pub(super) fn with(problem: &Problem, name: &str, value: f64) -> Problem {
    let mut changed = problem.clone();
    changed.overrides.insert(name.to_owned(), value);
    changed
}

/// Whether a default may be a flag's, or only stand in for the value that the host sets.
pub(super) fn is_placeholder(default: f64) -> bool {
    default == 0.0 || default == 1.0
}

impl Explorer<'_> {
    pub fn with_override(&mut self, current: &Trial, name: &str, value: f64) -> Option<Rc<Trial>> {
        let trial =
            self.trial(with(&current.problem, name, value), current.effort_of_a_neighbour())?;
        let widths =
            |trial: &Trial| Vec::from_iter(trial.staged.workgroups().iter().map(|size| size[0]));
        // Some code takes an override in place of a setting unless it is 0. The setting is the easier to vary.
        let remaining = trial.staged.integers();
        if !current.staged.integers().iter().all(|source| remaining.contains(source))
            && !self.reaches_more(&trial, current)
        {
            None
        } else if trial.staged.workgroups() == current.staged.workgroups() {
            Some(trial)
        } else if widths(&trial) != widths(current) {
            let mut all = WORKGROUPS.into_iter().filter_map(|width| {
                self.trial(with(&current.problem, name, width), current.effort_of_a_neighbour())
            });
            let first = all.next()?;
            let is_fitting = |trial: &Rc<Trial>| {
                [Flaw::Unwritten, Flaw::Race].into_iter().all(|flaw| !trial.rehearsal.has(flaw))
            };
            if is_fitting(&first) { Some(first) } else { all.find(is_fitting).or(Some(first)) }
        } else {
            None
        }
    }

    fn go_on_if_better(&mut self, trial: Rc<Trial>, current: &mut Rc<Trial>) {
        self.offer(&trial);
        if trial.score >= current.score {
            *current = trial;
        }
    }

    /// Tries the overrides one after another, and goes on from each value that makes a better test.
    pub fn sweep_overrides(&mut self, mut current: Rc<Trial>) -> Rc<Trial> {
        let mut overrides = defaults(&self.defaults);
        overrides.retain(|(_, default)| is_placeholder(*default));
        let mut switches = Vec::new();
        for (position, (name, default)) in overrides.iter().enumerate() {
            // Neighbours, such as a width and a height, get different values.
            let first = if *default == 1.0 { [3.0, 2.0][position % 2] } else { 1.0 };
            let mut value = first;
            let start = current.clone();
            let mut last = start.clone();
            while self.has_budget() && value <= f64::from(MAX_CASES) {
                let trial = self.with_override(&start, name, value);
                // A boolean takes any other value for true, and so changes nothing.
                let is_same = trial.as_ref().is_none_or(|trial| trial.features == start.features);
                let reaches_more =
                    trial.as_ref().is_some_and(|trial| self.reaches_more(trial, &last));
                if let Some(trial) = trial {
                    last = trial.clone();
                    self.go_on_if_better(trial, &mut current);
                }
                if *default == 1.0 && is_same {
                    switches.push((name, 0.0));
                }
                // A 1 hides a lost factor, so what is no switch is also tried at a value of its own.
                if !reaches_more && value == 1.0 && self.has_budget() {
                    let own = (2 + position % 5) as f64;
                    if let Some(trial) = self.with_override(&start, name, own) {
                        self.go_on_if_better(trial, &mut current);
                    }
                }
                if !reaches_more || *default == 1.0 {
                    break;
                }
                switches.extend([(name, value), (name, 0.0)]);
                value += 1.0;
            }
        }
        for (size, (name, _)) in
            SIZES.into_iter().flat_map(|size| overrides.iter().map(move |own| (size, own)))
        {
            if !current.rehearsal.outputs.is_telling()
                && self.has_budget()
                && let Some(trial) = self.with_override(&current, name, size)
                && trial.rehearsal.outputs.is_telling()
            {
                self.offer(&trial);
                current = trial;
            }
        }
        // The switches were tried before the other overrides had their values.
        for (name, value) in switches {
            let trial = self.has_budget().then(|| self.with_override(&current, name, value));
            trial.flatten().iter().for_each(|trial| _ = self.offer(trial));
        }
        current
    }

    /// A problem with another value for one of `overrides`.
    pub fn with_any_override(
        &mut self,
        trial: &Trial,
        overrides: &[(String, f64)],
    ) -> Option<Problem> {
        let (name, default) = self.dice.pick(overrides)?;
        let own = trial.problem.overrides.get(&name).copied().unwrap_or(default);
        let small = self.dice.between(0, 7);
        let value = match default {
            0.0 | 1.0 => self.dice.one_of([f64::from(own == 0.0), own + 1.0, small]),
            _ if default.fract() != 0.0 => own * self.dice.one_of([0.25, 4.0]),
            _ => self.dice.one_of([2.0 * own, (own / 2.0).ceil(), small]),
        };
        Some(with(&trial.problem, &name, value))
    }
}
