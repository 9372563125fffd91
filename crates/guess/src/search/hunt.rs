//! Looks for problems that test a candidate's change: that reach its lines, and tell the two builds apart.
//!
//! It only adds problems to those that the baseline alone gave, so a candidate cannot weaken its
//! own check. Nor does it give a verdict: what it finds is run on the adapter like any other input.

use std::collections::HashSet;
use std::rc::Rc;

use shader_bench_inspect::rehearsal::Change;
use shader_bench_workload::BuildId;

use super::disagreement::Disagreement;
use super::explorer::{Explorer, Tries};
use super::overrides;
use super::pair::{PLAIN, Pair};
use super::problem::{Overrides, Problem};
use super::trial::Trial;
use super::trials::{Sets, Staged};

/// A problem with a lower share of the best score is too odd to blame a build on, unless a changed
/// line needs it.
const ORDINARY: f64 = 0.4;
const PATIENCE: u32 = 60;
/// While a changed line is not reached, the hunt begins anew this often, with this many more steps each time.
const FURTHER_ROUNDS: usize = 4;
const FOR_A_ROUND: u64 = 6 << 20;
const MAX_PAIRS: usize = 40;

pub(super) struct Hunt<'a, 'b> {
    pub explorer: &'a mut Explorer<'b>,
    pub candidate: BuildId,
    /// What each build has that the other lacks.
    pub changes: [Change; 2],
    /// Those that both builds have.
    pub overrides: Vec<(String, f64)>,
    /// A candidate that reads something new may take a size from there, and not from a float.
    needs_float_sizes: bool,
    /// The baseline's soundest problem. No other was found to be without its flaws.
    pub best: Rc<Trial>,
    pub pairs: Vec<Rc<Pair>>,
    /// The features that the pairs have on changed statements.
    pub known: HashSet<u64>,
    /// Under each set of overrides that a pair has had.
    pub disagreements: Vec<(Overrides, Option<Disagreement>)>,
}

impl<'a, 'b> Hunt<'a, 'b> {
    /// None if the candidate is the same as the baseline, or cannot be interpreted.
    pub fn new(
        explorer: &'a mut Explorer<'b>,
        candidate: BuildId,
        best: &Rc<Trial>,
    ) -> Option<Self> {
        let start = &explorer.trials.template.start;
        let other = explorer.trials.staged(start, candidate, Sets::Without)?;
        let own = explorer.defaults.clone();
        let hashes = |staged: &Staged| {
            Vec::from_iter(
                staged.plan.programs.iter().map(|program| program.artifact.sha256.clone()),
            )
        };
        if hashes(&own) == hashes(&other) {
            return None;
        }
        // A problem that added nothing for the baseline may still tell the builds apart.
        explorer.forget_tries();
        let theirs: HashSet<_> =
            other.plan.programs.iter().flat_map(|program| program.overridable()).collect();
        let mut overrides = overrides::defaults(&own);
        overrides.retain(|(name, _)| theirs.contains(name));
        Some(Self {
            candidate,
            changes: own.changes(&other),
            overrides,
            needs_float_sizes: other.reads_more_than(&own),
            best: best.clone(),
            pairs: Vec::new(),
            known: HashSet::new(),
            disagreements: Vec::new(),
            explorer,
        })
    }

    pub fn admits(&self, trial: &Trial) -> bool {
        let is_shared = |name: &String| self.overrides.iter().any(|(shared, _)| shared == name);
        trial.is_usable
            && (!self.needs_float_sizes
                || self.explorer.trials.template.keeps_float_sizes(&trial.problem))
            && trial
                .blemishes
                .difference(&trial.at_edges)
                .all(|own| self.best.blemishes.contains(own))
            && trial.problem.overrides.keys().all(is_shared)
    }

    /// Rehearses a problem in both builds, and keeps it whatever it shows.
    pub fn add(&mut self, trial: &Rc<Trial>, set: Option<&str>) {
        if let Some(pair) = self.pair(trial, set) {
            self.keep(pair);
        }
    }

    pub fn keep(&mut self, pair: Pair) -> Rc<Pair> {
        self.known.extend(&pair.features);
        let pair = Rc::new(pair);
        self.pairs.push(pair.clone());
        pair
    }

    /// Rehearses a problem in both builds, and keeps it if it shows anything new.
    fn offer(&mut self, trial: &Rc<Trial>) -> Option<Rc<Pair>> {
        let mut pair = self.admits(trial).then(|| self.pair(trial, None))??;
        let is_needed = pair.reached.iter().any(|site| !self.known.contains(site));
        if pair.is_ill_conditioned && !is_needed {
            return None;
        }
        if trial.score < ORDINARY * self.best.score && !is_needed {
            (pair.gap, pair.is_plain) = (0.0, false);
        }
        let is_new = pair.features.iter().any(|feature| !self.known.contains(feature));
        let has_room = self.pairs.len() < MAX_PAIRS;
        let is_nearer = || {
            let nearness = self.nearness(&pair);
            nearness > 0.0 && self.pairs.iter().all(|other| self.nearness(other) < nearness)
        };
        let is_kept =
            is_needed || pair.gap > 2.0 * self.widest_gap() || has_room && (is_new || is_nearer());
        is_kept.then(|| self.keep(pair))
    }

    /// Adds the baseline's kept problems that have no pair yet, as far as the budget goes, and gives those.
    pub fn add_the_rest(&mut self) -> Vec<Rc<Pair>> {
        let known = self.pairs.len();
        for trial in self.explorer.kept.clone() {
            let is_new = self.pairs.iter().all(|pair| !Rc::ptr_eq(&pair.trial, &trial));
            if is_new && self.admits(&trial) && self.explorer.has_budget() {
                self.add(&trial, None);
            }
        }
        self.pairs[known..].to_vec()
    }

    pub fn widest_gap(&self) -> f64 {
        self.pairs.iter().map(|pair| pair.gap).fold(0.0, f64::max)
    }

    /// Whether the builds compute different things, whatever their outputs have shown.
    pub fn has_disagreement(&self) -> bool {
        self.pairs.iter().any(|pair| pair.disagreement.is_some())
    }

    /// Whether the builds differ so plainly that nothing more needs to be looked for.
    pub fn is_decided(&self) -> bool {
        self.widest_gap() >= PLAIN
    }

    /// Goes through the problems that were kept for the baseline, and then climbs on from them.
    pub fn run(&mut self) {
        let mut kept = self.explorer.best_first();
        kept.retain(|trial| self.pairs.iter().all(|pair| !Rc::ptr_eq(&pair.trial, trial)));

        let half = self.explorer.trials.spent.midpoint(self.explorer.budget);
        for trial in kept {
            if !self.is_decided() && self.explorer.trials.spent < half {
                self.offer(&trial);
            }
        }
        // Only a problem with a shape of its own can change its sizes.
        let shaped =
            self.explorer.best(|trial| trial.problem.shape.is_some() && self.admits(trial));
        if let Some(trial) =
            shaped.filter(|_| self.pairs.iter().all(|pair| pair.trial.problem.shape.is_none()))
        {
            self.add(&trial, None);
        }
        let Some(start) = self.starts().into_iter().next() else { return };
        self.climb(start.clone());
        self.explorer.allow(FOR_A_ROUND);
        for problem in self.other_counts(&start) {
            if self.is_decided() || !self.explorer.has_budget() {
                break;
            }
            if let Some(trial) =
                self.explorer.trial_again(problem, 4 * start.trial.effort_of_a_neighbour())
            {
                self.offer(&trial);
            }
        }
        for round in 0..FURTHER_ROUNDS {
            if self.is_decided() || !self.has_missed_any(&start) && !self.has_disagreement() {
                return;
            }
            self.explorer.allow(FOR_A_ROUND);
            let problems = if round == 0 { self.switch_on(&start) } else { Vec::new() };
            problems.into_iter().for_each(|problem| self.climb_from(problem, &start.trial));
            let starts = self.starts();
            self.climb(starts[round / 2 % starts.len()].clone());
        }
    }

    /// The pairs that a climb may start from, the most promising first.
    fn starts(&self) -> Vec<Rc<Pair>> {
        let mut starts = self.pairs.clone();
        starts.retain(|pair| pair.set.is_none() && self.admits(&pair.trial));
        starts.sort_by_cached_key(|pair| {
            let nearness = (16.0 * self.nearness(pair)) as u64;
            let merit = (
                pair.disagreement.is_some(),
                pair.trial.problem.shape.is_some(),
                nearness,
                pair.reached.len(),
                pair.trial.score as u64,
            );
            std::cmp::Reverse(merit)
        });
        starts
    }

    /// Climbs from a problem that is like `neighbour`'s, and may have to be mended first.
    fn climb_from(&mut self, problem: Problem, neighbour: &Trial) {
        self.explorer.allow(FOR_A_ROUND / 2);
        let Some(mut trial) = self.explorer.trial_again(problem, neighbour.effort_of_a_neighbour())
        else {
            return;
        };
        if !self.admits(&trial) {
            trial = self.explorer.climb(trial, PATIENCE / 4);
        }
        if let Some(pair) = self.admits(&trial).then(|| self.pair(&trial, None)).flatten() {
            let pair = self.keep(pair);
            self.climb(pair);
        }
    }

    /// Moves on from a pair, for as long as that shows something new of the change.
    fn climb(&mut self, mut current: Rc<Pair>) {
        let mut tries = Tries::default();
        let mut wants = self.wants(&current);
        let mut in_vain = 0;
        while in_vain < PATIENCE && self.explorer.has_budget() && !self.is_decided() {
            let Some(position) =
                tries.choose(wants.iter().map(|(_, want)| want), &mut self.explorer.dice)
            else {
                break;
            };
            let problem = match wants[position] {
                (Some(side), want) => {
                    let side = &current.sides[side];
                    self.explorer.moved(&current.trial, (&side.staged, &side.rehearsal), want.aim)
                }
                (None, _) => self.explorer.with_any_override(&current.trial, &self.overrides),
            };
            let Some(problem) = problem else { continue };
            in_vain += 1;
            let Some(mut trial) =
                self.explorer.trial(problem, current.trial.effort_of_a_neighbour())
            else {
                continue;
            };
            let is_new = self.explorer.offer(&trial) || self.explorer.is_glimpse(&trial);
            if !self.admits(&trial) && is_new {
                if !trial.is_usable {
                    trial = self.explorer.mend(trial, PATIENCE / 4);
                }
                let is_breakthrough = trial.coverage() > 2 * self.best.coverage();
                trial = self.explorer.climb(trial, if is_breakthrough { PATIENCE / 2 } else { 4 });
                // The flaws of code that is first reached now may be the shader's own too.
                if let Some(best) = self.explorer.soundest(|_| true).filter(|_| is_breakthrough) {
                    (trial, self.best) = (best.clone(), best);
                }
            }
            // A problem that reaches more of the unchanged code may be a step towards a changed line.
            let is_step = is_new && self.admits(&trial);
            let next = self
                .offer(&trial)
                .or_else(|| is_step.then(|| self.pair(&trial, None).map(Rc::new))?);
            // A step must not lead away from a line that is still to be reached.
            if let Some(next) = next.filter(|next| self.nearness(next) >= self.nearness(&current)) {
                in_vain = 0;
                current = next;
                wants = self.wants(&current);
            }
        }
    }
}
