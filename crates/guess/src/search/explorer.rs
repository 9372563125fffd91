//! Climbs from a problem to better ones, and keeps each that has a feature which no other has.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use shader_bench_inspect::rehearsal::{Flaw, Manner, Rehearsal};
use shader_bench_workload::BuildId;

use super::dataflow::key;
use super::dice::Dice;
use super::moves::{Aim, Mover};
use super::problem::{OwnShape, Problem};
use super::roles::Role;
use super::settling::Settling;
use super::trial::{Feature, Mark, Trial};
use super::trials::{Sets, Staged, Trials};
use crate::items::Source;

/// No problem takes more steps of the interpreter, unless all do.
pub(super) const MAX_EFFORT: u64 = 1 << 20;
/// A problem is rehearsed at most this often, until its strides and its dispatch stay as they are.
const ROUNDS: usize = 3;
/// Outputs with less variety are worth a change of the inputs.
const DULL: f64 = 0.25;
const MAX_KEPT: usize = 48;
/// A problem that avoids a flaw by covering a lower share of the code is no proof that it can be avoided.
const MUCH: f64 = 0.6;

/// An aim, and how much it is worth.
#[derive(Clone, Copy)]
pub(super) struct Want {
    pub key: u64,
    pub weight: f64,
    pub most_tries: u32,
    pub aim: Aim,
}

/// How often each want has been tried.
#[derive(Default)]
pub(super) struct Tries(HashMap<u64, u32>);

pub(super) struct Explorer<'a> {
    pub trials: Trials<'a>,
    pub dice: Dice,
    /// The search stops when `trials` have spent this much.
    pub budget: u64,
    /// For one problem.
    pub most_effort: u64,
    /// Each is usable, and had a feature that none before it had, or a higher score.
    pub kept: Vec<Rc<Trial>>,
    /// The problem that covers most, of those that store nothing telling.
    pub idle: Option<Rc<Trial>>,
    /// The best of those whose stores collide.
    pub tangled: Option<Rc<Trial>>,
    /// The features of the kept problems, and of those of them that are clean.
    known: HashSet<u64>,
    known_clean: HashSet<u64>,
    /// The statements that a problem of no use has reached.
    glimpsed: HashSet<u64>,
    tried: HashSet<u64>,
    /// Shared by all calls of `climb_to_new`.
    tries_for_new: Tries,
    /// The template's own problem.
    pub defaults: Staged,
}

impl Tries {
    /// The position of a want. Those that were tried in vain grow less likely.
    pub fn choose<'w>(
        &mut self,
        wants: impl Iterator<Item = &'w Want> + Clone,
        dice: &mut Dice,
    ) -> Option<usize> {
        let weight = |want: &Want| {
            let tries = self.0.get(&want.key).copied().unwrap_or(0);
            if tries < want.most_tries { want.weight / f64::from(1 + tries) } else { 0.0 }
        };
        let position = dice.weighted(&Vec::from_iter(wants.clone().map(weight)))?;
        *self.0.entry(wants.clone().nth(position)?.key).or_default() += 1;
        Some(position)
    }
}

/// Whether a missing feature is worth a move. A value that does not vary because its operand does
/// not, is mended with that operand.
pub(super) fn is_root(mark: &Mark, staged: &Staged, rehearsal: &Rehearsal) -> bool {
    let flow = &staged.stages[mark.stage].flow;
    let Some(node) =
        mark.node.filter(|_| matches!(mark.feature, Feature::Varies | Feature::Spreads))
    else {
        return true;
    };
    let is_dull = |operand| {
        let range = rehearsal.runs[mark.stage].seen[operand].range();
        flow.alu(operand).is_some()
            && !flow.is_fixed[operand]
            && range.is_some_and(|[low, high]| high - low <= 1.0)
    };
    !flow.operands[node].iter().copied().any(is_dull)
}

impl<'a> Explorer<'a> {
    pub fn new(trials: Trials<'a>, defaults: Staged) -> Self {
        Self {
            trials,
            dice: Dice::new(),
            budget: 0,
            most_effort: MAX_EFFORT,
            kept: Vec::new(),
            idle: None,
            tangled: None,
            known: HashSet::new(),
            known_clean: HashSet::new(),
            glimpsed: HashSet::new(),
            tried: HashSet::new(),
            tries_for_new: Tries::default(),
            defaults,
        }
    }

    /// Lets every problem be tried once more, since they are now judged otherwise.
    pub fn forget_tries(&mut self) {
        self.tried.clear();
        self.glimpsed.clear();
    }

    pub fn has_budget(&self) -> bool {
        self.trials.spent < self.budget
    }

    /// Allows this many more steps of the interpreter, in place of what is left.
    pub fn allow(&mut self, effort: u64) {
        self.budget = self.trials.spent + effort;
    }

    /// The kept problems, those with the highest score first.
    pub fn best_first(&self) -> Vec<Rc<Trial>> {
        let mut kept = self.kept.clone();
        kept.sort_by(|a, b| b.score.total_cmp(&a.score));
        kept
    }

    /// The kept problem with the highest score, of those that `is_wanted` accepts.
    pub fn best(&self, is_wanted: impl Fn(&Trial) -> bool) -> Option<Rc<Trial>> {
        let wanted = self.kept.iter().rev().filter(|trial| is_wanted(trial));
        wanted.max_by(|a, b| a.score.total_cmp(&b.score)).cloned()
    }

    /// The best of the problems that have fewest flaws, of those that cover much of what any does.
    /// The flaws that it has are taken to be the shader's own.
    pub fn soundest(&self, is_wanted: impl Fn(&Trial) -> bool) -> Option<Rc<Trial>> {
        let wanted = || self.kept.iter().filter(|trial| is_wanted(trial));
        let least = MUCH * f64::from(wanted().map(|trial| trial.coverage()).max()?);
        let is_broad = |trial: &Trial| is_wanted(trial) && f64::from(trial.coverage()) >= least;
        let fewest =
            wanted().filter(|trial| is_broad(trial)).map(|trial| trial.blemishes.len()).min()?;
        self.best(|trial| is_broad(trial) && trial.blemishes.len() == fewest)
    }

    /// Like `trial_again`, but None for a problem that was tried before.
    pub fn trial(&mut self, problem: Problem, most_effort: u64) -> Option<Rc<Trial>> {
        let is_new = self.tried.insert(key(format!("{problem:?}")));
        is_new.then(|| self.trial_again(problem, most_effort))?
    }

    /// Settles a problem, and judges it. None if it cannot run, or takes more than `most_effort`.
    pub fn trial_again(&mut self, mut problem: Problem, most_effort: u64) -> Option<Rc<Trial>> {
        let manner = if problem.shape.is_some() { Manner::Measured } else { Manner::Observed };
        for round in 1.. {
            let staged = self.trials.staged(&problem, BuildId::BASELINE, Sets::Without)?;
            if !staged.fits_beside(&self.defaults) {
                break;
            }
            let rehearsal =
                self.trials.rehearse(&staged, None, &manner, most_effort.min(self.most_effort))?;
            let template = self.trials.template;
            let settled =
                Settling { template, staged: &staged, rehearsal: &rehearsal }.settled(&problem);
            if settled == problem || round == ROUNDS {
                return Some(Rc::new(Trial::new(template, problem, staged, rehearsal)));
            }
            problem = settled;
        }
        None
    }

    /// Whether a problem reaches a statement that neither `other` nor any kept one does.
    pub fn reaches_more(&self, trial: &Trial, other: &Trial) -> bool {
        let is_new = |mark: &Mark| {
            let sources = trial.staged.stages[mark.stage].flow.code.sources();
            let is_statement = sources.files.is_empty() || sources.position(mark.site).is_some();
            mark.feature == Feature::Reached
                && is_statement
                && !self.known.contains(&mark.key)
                && !other.features.contains_key(&mark.key)
        };
        trial.marks.iter().any(is_new)
    }

    /// Whether a problem of no use is the first to reach some statement. A value that no case of a
    /// switch takes gives no output, and yet shows the tests for the other cases.
    pub fn is_glimpse(&mut self, trial: &Trial) -> bool {
        let reached =
            trial.marks.iter().filter(|mark| mark.feature == Feature::Reached && !trial.is_usable);
        let before = self.glimpsed.len();
        self.glimpsed.extend(reached.map(|mark| mark.key).filter(|key| !self.known.contains(key)));
        self.glimpsed.len() > before
    }

    /// Keeps a problem if it adds anything, and says whether it has a new feature.
    pub fn offer(&mut self, trial: &Rc<Trial>) -> bool {
        if !trial.is_usable {
            let is_best = self.tangled.as_ref().is_none_or(|tangled| trial.score > tangled.score);
            if is_best && trial.rehearsal.has(Flaw::Conflict) && trial.problem.shape.is_some() {
                self.tangled = Some(trial.clone());
            }
            let is_broader =
                self.idle.as_ref().is_none_or(|idle| trial.coverage() > idle.coverage());
            if is_broader && !trial.rehearsal.outputs.is_telling() {
                self.idle = Some(trial.clone());
            }
            return false;
        }
        let known = if trial.is_clean() { &self.known_clean } else { &self.known };
        let is_new = trial.features.keys().any(|feature| !known.contains(feature));
        let is_alike =
            |other: &Trial| other.problem.shape.is_some() == trial.problem.shape.is_some();
        if is_new || self.best(is_alike).is_none_or(|best| trial.score > best.score) {
            self.known.extend(trial.features.keys());
            self.known_clean.extend(trial.features.keys().filter(|_| trial.is_clean()));
            // A problem that this one outdoes in every way is of no more use.
            self.kept.retain(|other| {
                !(is_alike(other)
                    && other.score <= trial.score
                    && other.problem.overrides.len() >= trial.problem.overrides.len()
                    && trial.blemishes.is_subset(&other.blemishes)
                    && other.features.keys().all(|feature| trial.features.contains_key(feature)))
            });
            self.kept.push(trial.clone());
        }
        if self.kept.len() > MAX_KEPT {
            self.kept = self.best_first();
            self.kept.pop();
        }
        is_new
    }

    fn wants(&self, trial: &Trial) -> Vec<Want> {
        let mut wants = Vec::new();
        let mut listed = HashSet::new();
        for mark in trial.marks.iter().filter(|mark| !trial.features.contains_key(&mark.key)) {
            if is_root(mark, &trial.staged, &trial.rehearsal) && listed.insert(mark.key) {
                let novelty = if self.known.contains(&mark.key) { 1.0 } else { 3.0 };
                let urgency = match mark.feature {
                    Feature::SecondWorkgroup(_) | Feature::SecondTurn => 3.0,
                    _ => 1.0,
                };
                let weight = novelty * urgency * f64::from(mark.feature.weight().pow(2));
                wants.push(Want {
                    key: mark.key,
                    weight,
                    most_tries: 1 + mark.feature.weight(),
                    aim: Aim::Gain(*mark),
                });
            }
        }
        // Flaws get as much of a chance as all missing features together, and more if they are grave.
        let share = wants.iter().map(|want| want.weight).sum::<f64>().max(1.0);
        for (stage, run) in trial.rehearsal.runs.iter().enumerate() {
            for &(flaw, node) in run.flaws.iter().take(16) {
                let gravity =
                    if matches!(flaw, Flaw::Conflict | Flaw::StrayStore) { 4.0 } else { 1.0 };
                wants.push(Want {
                    key: key((stage, flaw)),
                    weight: gravity * share / run.flaws.len().min(16) as f64,
                    most_tries: 6 * gravity as u32,
                    aim: Aim::Mend(stage, flaw, node),
                });
            }
        }
        if !trial.is_clean() || trial.rehearsal.outputs.variety() < DULL {
            wants.push(Want { key: 0, weight: share / 4.0, most_tries: 12, aim: Aim::Shake });
        }
        if !wants.is_empty() && trial.problem.shape.is_some() {
            wants.push(Want { key: 1, weight: share / 20.0, most_tries: 2, aim: Aim::Align });
        }
        wants
    }

    /// `trial`'s problem after a move. `staged` and `rehearsal` are those of the build that `aim` is about.
    pub fn moved(
        &mut self,
        trial: &Trial,
        (staged, rehearsal): (&Staged, &Rehearsal),
        aim: Aim,
    ) -> Option<Problem> {
        let template = self.trials.template;
        let before = &trial.problem;
        let mut mover = Mover {
            template,
            staged,
            rehearsal,
            before,
            problem: before.clone(),
            dice: &mut self.dice,
        };
        mover.make(aim)?;
        let settling = Settling { template, staged: &trial.staged, rehearsal: &trial.rehearsal };
        Some(settling.rounded(mover.problem)).filter(|problem| problem != before)
    }

    /// Ends when nothing is left to try, or after `patience` problems in a row that gain nothing.
    /// Gives the best problem on the way, which may not be usable.
    pub fn climb(&mut self, mut current: Rc<Trial>, patience: u32) -> Rc<Trial> {
        self.offer(&current);
        let mut tries = Tries::default();
        let mut wants = self.wants(&current);
        let mut in_vain = 0;
        while in_vain < patience && self.has_budget() {
            let Some(position) = tries.choose(wants.iter(), &mut self.dice) else { break };
            let Some(problem) =
                self.moved(&current, (&current.staged, &current.rehearsal), wants[position].aim)
            else {
                continue;
            };
            in_vain += 1;
            let Some(trial) = self.trial(problem, current.effort_of_a_neighbour()) else {
                continue;
            };
            if self.offer(&trial) || trial.score > current.score {
                in_vain = 0;
            }
            if trial.score >= current.score {
                current = trial;
                wants = self.wants(&current);
            } else if self.is_glimpse(&trial) {
                self.climb_to_new(trial, patience / 4);
            }
        }
        current
    }

    /// Changes a problem as little as it takes to rid it of its flaws, or else of some of them.
    pub fn mend(&mut self, start: Rc<Trial>, patience: u32) -> Rc<Trial> {
        let faults = |trial: &Trial| (!trial.is_usable, trial.blemishes.len());
        let mut mended = start.clone();
        let mut current = start;
        let mut tries = Tries::default();
        for _ in 0..patience {
            let mut wants = self.wants(&current);
            wants.retain(|want| matches!(want.aim, Aim::Mend(..) | Aim::Shake));
            let Some(position) =
                tries.choose(wants.iter(), &mut self.dice).filter(|_| self.has_budget())
            else {
                break;
            };
            let problem =
                self.moved(&current, (&current.staged, &current.rehearsal), wants[position].aim);
            let Some(trial) =
                problem.and_then(|own| self.trial(own, current.effort_of_a_neighbour()))
            else {
                continue;
            };
            self.offer(&trial);
            let places = |trial: &Trial| {
                trial.rehearsal.runs.iter().map(|run| run.flaws.len()).sum::<usize>()
            };
            let is_broad = f64::from(trial.coverage()) >= 0.9 * f64::from(current.coverage());
            if is_broad && (faults(&trial), places(&trial)) < (faults(&current), places(&current)) {
                mended = if faults(&trial) < faults(&mended) { trial.clone() } else { mended };
                current = trial;
            }
        }
        mended
    }

    /// Makes moves from one problem towards the features that no kept problem has.
    pub fn climb_to_new(&mut self, start: Rc<Trial>, patience: u32) {
        let mut wants = self.wants(&start);
        let mut in_vain = 0;
        while in_vain < patience && self.has_budget() {
            wants
                .retain(|want| matches!(want.aim, Aim::Gain(_)) && !self.known.contains(&want.key));
            let Some(position) = self.tries_for_new.choose(wants.iter(), &mut self.dice) else {
                break;
            };
            let Some(problem) =
                self.moved(&start, (&start.staged, &start.rehearsal), wants[position].aim)
            else {
                continue;
            };
            in_vain += 1;
            let Some(trial) = self.trial(problem, start.effort_of_a_neighbour()) else { continue };
            if self.offer(&trial) || self.is_glimpse(&trial) {
                in_vain = 0;
                self.climb_to_new(trial, patience / 2);
            }
        }
    }

    /// A problem, with the dispatch that it has as one that the search may change.
    pub fn with_own_shape(&self, problem: &Problem, staged: &Staged) -> Problem {
        let shape = OwnShape { groups: staged.groups(), spare: [false; 3], alignment: 1 };
        Problem { shape: Some(shape), ..problem.clone() }
    }

    /// A small problem in which each integer has a value that suits its role. With `extent`, all
    /// extents have that value, which fits code that needs some of them to agree, and all else is off.
    pub fn fresh(&mut self, start: &Problem, extent: Option<f64>) -> Problem {
        let mut problem = self.with_own_shape(start, &self.defaults);
        for (position, source) in self.defaults.integers().into_iter().enumerate() {
            let is_pinned = self.trials.template.pinned.contains(&source);
            let Some(value) = problem.values.get_mut(&source).filter(|_| !is_pinned) else {
                continue;
            };
            *value = match self.defaults.role(source) {
                _ if matches!(source, Source::Length(_)) => 37.0,
                Role::Extent => extent.unwrap_or(self.dice.between(2, 6)),
                Role::Factor => extent.unwrap_or(self.dice.between(2, 3)).min(4.0),
                Role::Offset | Role::Flag if extent.is_some() => 0.0,
                Role::Offset | Role::Shift => self.dice.between(1, 2),
                // Any value that keeps the workgroups apart will do, until it is settled.
                Role::Stride => (97 + 38 * position) as f64,
                Role::Flag | Role::Other => *value,
            };
        }
        let axes: HashSet<_> =
            self.defaults.stages.iter().flat_map(|stage| stage.flow.axes()).collect();
        let groups = problem.shape.iter_mut().flat_map(|shape| &mut shape.groups);
        groups
            .for_each(|groups| *groups = [0, 1, 2].map(|axis| 1 + u64::from(axes.contains(&axis))));
        problem
    }
}
