//! Looks for problems that test a candidate's change: that reach its lines, and tell the two builds apart.
//!
//! It only adds problems to those that the baseline alone gave, so a candidate cannot weaken its
//! own check. Nor does it give a verdict: what it finds is run on the adapter like any other input.

use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;

use shader_bench_inspect::rehearsal::{Change, Manner, Rehearsal};
use shader_bench_spirv::Site;
use shader_bench_spirv::alu::Alu;
use shader_bench_spirv::graph::{Block, NodeId};
use shader_bench_workload::BuildId;

use super::dataflow::{Dataflow, key};
use super::explorer::{Explorer, Tries, Want, is_root};
use super::moves::Aim;
use super::overrides;
use super::problem::Problem;
use super::trial::{self, Feature, Mark, Trial};
use super::trials::{Sets, Staged};

/// A difference below this may pass the check, and one above the next is certain not to.
const FAINT: f64 = 1e-4;
pub(super) const PLAIN: f64 = 0.05;
/// What a flaw counts for that only the candidate has. It may be harmless.
const SUSPECT: f64 = 0.01;
/// A problem with a lower share of the best score is too odd to blame a build on, unless a changed
/// line needs it.
const ORDINARY: f64 = 0.4;
const PATIENCE: u32 = 60;
/// While a changed line is not reached, the hunt begins anew this often, with this many more steps each time.
const FURTHER_ROUNDS: usize = 4;
const FOR_A_ROUND: u64 = 6 << 20;
const MAX_PAIRS: usize = 40;

/// One build's rehearsal of a problem.
pub(super) struct Side {
    pub staged: Staged,
    pub rehearsal: Rc<Rehearsal>,
    marks: Vec<Mark>,
    /// For each stage, its changed statements and blocks.
    pub changed: Vec<BTreeSet<Site>>,
}

/// A problem in both builds, the baseline first.
pub(super) struct Pair {
    pub trial: Rc<Trial>,
    /// The further set of inputs that it was rehearsed on.
    pub set: Option<String>,
    pub sides: [Side; 2],
    /// The keys of the changed statements that it reached, and of all its features on those.
    pub reached: BTreeSet<u64>,
    features: BTreeSet<u64>,
    /// How far the outputs differ, beyond what rounding explains.
    pub gap: f64,
}

pub(super) struct Hunt<'a, 'b> {
    pub explorer: &'a mut Explorer<'b>,
    pub candidate: BuildId,
    /// What each build has that the other lacks.
    pub changes: [Change; 2],
    /// Those that both builds have.
    pub overrides: Vec<(String, f64)>,
    /// A candidate that reads something new may take a size from there, and not from a float.
    needs_float_sizes: bool,
    /// The flaws that no problem was found to be without, and the best score.
    tolerated: BTreeSet<u64>,
    best_score: f64,
    pub pairs: Vec<Rc<Pair>>,
    known: HashSet<u64>,
}

impl Side {
    fn new(staged: Staged, rehearsal: Rc<Rehearsal>, change: &Change) -> Self {
        let changed = staged.stages.iter().map(|stage| change.sites(&stage.flow.code)).collect();
        Self { marks: trial::marks(&staged, &rehearsal), staged, rehearsal, changed }
    }

    fn is_changed(&self, mark: &Mark) -> bool {
        self.changed[mark.stage].contains(&mark.site)
    }
}

/// The comparisons that a condition is made of.
fn tests_of(flow: &Dataflow, condition: NodeId, depth: u32, found: &mut BTreeSet<NodeId>) {
    if found.insert(condition) && depth > 0 {
        flow.operands[condition]
            .iter()
            .for_each(|&operand| tests_of(flow, operand, depth - 1, found));
    }
}

impl<'a, 'b> Hunt<'a, 'b> {
    /// None if the candidate is the same as the baseline, or cannot be interpreted.
    pub fn new(explorer: &'a mut Explorer<'b>, candidate: BuildId, best: &Trial) -> Option<Self> {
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
        let [old, new] = [&own, &other]
            .map(|staged| Vec::from_iter(staged.stages.iter().map(|stage| &*stage.flow.code)));
        let theirs: HashSet<_> =
            other.plan.programs.iter().flat_map(|program| program.overridable()).collect();
        let mut overrides = overrides::defaults(&own);
        overrides.retain(|(name, _)| theirs.contains(name));
        Some(Self {
            candidate,
            changes: [Change::new(&old, &new), Change::new(&new, &old)],
            overrides,
            needs_float_sizes: other.reads_more_than(&own),
            tolerated: best.blemishes.clone(),
            best_score: best.score,
            pairs: Vec::new(),
            known: HashSet::new(),
            explorer,
        })
    }

    pub fn admits(&self, trial: &Trial) -> bool {
        let is_shared = |name: &String| self.overrides.iter().any(|(shared, _)| shared == name);
        trial.is_usable
            && (!self.needs_float_sizes
                || self.explorer.trials.template.keeps_float_sizes(&trial.problem))
            && trial.blemishes.difference(&trial.at_edges).all(|own| self.tolerated.contains(own))
            && trial.problem.overrides.keys().all(is_shared)
    }

    /// How far a candidate's outputs lie from those of the baseline, which gave `own`.
    fn gap(&mut self, own: &Side, other: &Side, set: Option<&str>) -> f64 {
        let outputs = &own.rehearsal.outputs;
        let most_effort = 4 * own.rehearsal.effort;
        let manners = [Manner::Jittered(0), Manner::Jittered(u64::MAX / 3), Manner::Backwards];
        let noisy = manners.iter().filter_map(|manner| {
            self.explorer.trials.rehearse(&own.staged, set, manner, most_effort)
        });
        let noisy: Vec<_> = noisy.map(|rehearsal| rehearsal.outputs).collect();
        Some(outputs.gap(&other.rehearsal.outputs, &noisy))
            .filter(|&gap| gap >= FAINT)
            .unwrap_or(0.0)
    }

    pub fn pair(&mut self, trial: &Rc<Trial>, set: Option<&str>) -> Option<Pair> {
        let most_effort = trial.effort_of_a_neighbour();
        let mut side = |build: BuildId, change: &Change| {
            if build == BuildId::BASELINE && set.is_none() {
                return Some(Side::new(trial.staged.clone(), trial.rehearsal.clone(), change));
            }
            let trials = &mut self.explorer.trials;
            let staged = trials.staged(
                &trial.problem,
                build,
                if set.is_some() { Sets::With } else { Sets::Without },
            )?;
            let rehearsal = trials.rehearse(&staged, set, &Manner::Observed, most_effort)?;
            Some(Side::new(staged, Rc::new(rehearsal), change))
        };
        let sides =
            [side(BuildId::BASELINE, &self.changes[0])?, side(self.candidate, &self.changes[1])?];
        let mut reached = BTreeSet::new();
        let mut features = BTreeSet::new();
        for (position, side) in sides.iter().enumerate() {
            for mark in side.marks.iter().filter(|mark| mark.is_there && side.is_changed(mark)) {
                reached
                    .extend((mark.feature == Feature::Reached).then(|| key((position, mark.key))));
                features.insert(key((position, mark.key)));
            }
        }
        let [own, other] =
            sides.each_ref().map(|side| trial::blemishes(&side.staged, &side.rehearsal));
        let suspicion = if other.is_subset(&own) { 0.0 } else { SUSPECT };
        let do_differ = sides[0].rehearsal.outputs.gap(&sides[1].rehearsal.outputs, &[]) >= FAINT;
        let gap = if do_differ { self.gap(&sides[0], &sides[1], set) } else { 0.0 };
        // What a build reads outside a texture must not be what it is blamed for.
        if do_differ && gap == 0.0 && !trial.at_edges.is_subset(&self.tolerated) {
            return None;
        }
        let gap = gap.max(suspicion);
        Some(Pair {
            trial: trial.clone(),
            set: set.map(str::to_owned),
            sides,
            reached,
            features,
            gap,
        })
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
        if trial.score < ORDINARY * self.best_score && !is_needed {
            pair.gap = 0.0;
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

    /// Whether the builds differ so plainly that nothing more needs to be looked for.
    pub fn is_decided(&self) -> bool {
        self.widest_gap() >= PLAIN
    }

    /// A stage's changed statements and blocks that nothing has reached yet.
    fn missed(&self, position: usize, side: &Side, stage: usize) -> BTreeSet<Site> {
        let flow = &side.staged.stages[stage].flow;
        let step = side.rehearsal.runs[stage].step;
        let reached = |site| key((position, key((flow.site_key(step, site), Feature::Reached))));
        let mut missed = side.changed[stage].clone();
        missed.retain(|&site| !self.known.contains(&reached(site)));
        missed
    }

    /// The changed lines with a test for equality that has never held, although it guards a statement.
    /// A test that is always false could be replaced by any other such.
    pub fn never_equal(&self) -> BTreeSet<(usize, String, u32)> {
        let mut lines = BTreeSet::new();
        for (position, side) in self.pairs.iter().flat_map(|pair| pair.sides.iter().enumerate()) {
            let unmet = side.marks.iter().filter(|mark| {
                mark.feature == Feature::Same
                    && side.is_changed(mark)
                    && !self.known.contains(&key((position, mark.key)))
            });
            for mark in unmet {
                let flow = &side.staged.stages[mark.stage].flow;
                let visits = &side.rehearsal.runs[mark.stage].visits;
                let guards = |block: &Block| {
                    block.condition.is_some_and(|(condition, _)| Some(condition) == mark.node)
                        && block.edges.first().is_some_and(|edge| visits[edge.to] == 0)
                };
                let is_of_integers = mark
                    .node
                    .is_some_and(|node| flow.alu(node) == Some(Alu::Eq) && !flow.is_fixed[node]);
                if is_of_integers && flow.graph().blocks.iter().any(guards) {
                    lines.extend(
                        flow.code
                            .sources()
                            .line(mark.site)
                            .map(|(file, line)| (position, file.to_owned(), line)),
                    );
                }
            }
        }
        lines
    }

    fn has_missed_any(&self, pair: &Pair) -> bool {
        !self.never_equal().is_empty()
            || pair.sides.iter().enumerate().any(|(position, side)| {
                (0..side.changed.len()).any(|stage| !self.missed(position, side, stage).is_empty())
            })
    }

    /// Rises as a pair comes nearer to what nothing has reached, by the blocks that it still has to
    /// enter. This is the approach level of search-based testing.
    fn nearness(&self, pair: &Pair) -> f64 {
        let mut nearness = 0.0;
        for (position, side) in pair.sides.iter().enumerate() {
            for (stage, run) in side.rehearsal.runs.iter().enumerate() {
                let missed = self.missed(position, side, stage);
                let blocks = &side.staged.stages[stage].flow.graph().blocks;
                for id in (0..blocks.len())
                    .filter(|&id| blocks[id].sites.iter().any(|site| missed.contains(site)))
                {
                    let way = std::iter::successors(Some(id), |&at| Some(blocks[at].dominator));
                    let left = way.take_while(|&at| at > 0 && run.visits[at] == 0).count();
                    nearness += 1.0 / (1 + left) as f64;
                }
            }
        }
        nearness
    }

    /// The comparisons that keep a stage from changed blocks that nothing has reached yet, and
    /// whether such statements are missing from its code under these overrides.
    fn obstacles(&self, position: usize, side: &Side, stage: usize) -> (BTreeSet<NodeId>, bool) {
        let flow = &side.staged.stages[stage].flow;
        let run = &side.rehearsal.runs[stage];
        let blocks = &flow.graph().blocks;
        let missed = self.missed(position, side, stage);
        let mut tests = BTreeSet::new();
        let mut absent = missed.clone();
        for block in
            blocks.iter().filter(|block| block.sites.iter().any(|site| missed.contains(site)))
        {
            block.sites.iter().for_each(|site| _ = absent.remove(site));
            let above = std::iter::successors(Some(block.dominator), |&at| {
                (at > 0).then(|| blocks[at].dominator)
            });
            let conditions =
                above.filter(|&at| run.visits[at] > 0).filter_map(|at| blocks[at].condition);
            conditions.take(3).for_each(|(condition, _)| tests_of(flow, condition, 3, &mut tests));
        }
        (tests, !absent.is_empty())
    }

    /// Each with the position of the side that it is about, or none for another override.
    fn wants(&self, pair: &Pair) -> Vec<(Option<usize>, Want)> {
        let mut wants = vec![
            (Some(0), Want { key: 0, weight: 2.0, most_tries: 24, aim: Aim::Shake }),
            (Some(0), Want { key: 1, weight: 1.0, most_tries: 3, aim: Aim::Align }),
        ];
        let mut is_any_absent = false;
        let mut listed = HashSet::new();
        for (position, side) in pair.sides.iter().enumerate() {
            let obstacles: Vec<_> = (0..side.changed.len())
                .map(|stage| self.obstacles(position, side, stage))
                .collect();
            is_any_absent |= obstacles.iter().any(|(_, is_absent)| *is_absent);
            for mark in &side.marks {
                let Some(node) = mark.node else { continue };
                let own = key((position, mark.key));
                let (weight, most_tries, aim) = match (mark.is_there, side.is_changed(mark)) {
                    (false, _) if obstacles[mark.stage].0.contains(&node) => {
                        (20.0, 8, Aim::Gain(*mark))
                    }
                    (false, true) if !self.known.contains(&own) => {
                        let is_rare = mark.feature == Feature::Same;
                        (4.0, if is_rare { 12 } else { 4 }, Aim::Gain(*mark))
                    }
                    (false, true) => (3.0, 2, Aim::Gain(*mark)),
                    (false, false)
                        if position == 0 && is_root(mark, &side.staged, &side.rehearsal) =>
                    {
                        (0.1, 1, Aim::Gain(*mark))
                    }
                    (true, true) => (1.5, 3, Aim::Stir(mark.stage, node)),
                    _ => continue,
                };
                wants.extend(
                    listed
                        .insert(own)
                        .then_some((Some(position), Want { key: own, weight, most_tries, aim })),
                );
            }
        }
        let count = self.overrides.len() as u32;
        let (weight, most_tries) = if is_any_absent { (100.0, 6 * count) } else { (4.0, count) };
        wants.push((None, Want { key: 2, weight, most_tries, aim: Aim::Shake }));
        wants
    }

    /// Goes through the problems that were kept for the baseline, and then climbs on from them.
    pub fn run(&mut self) {
        let mut kept = self.explorer.kept.clone();
        kept.retain(|trial| self.pairs.iter().all(|pair| !Rc::ptr_eq(&pair.trial, trial)));
        kept.sort_by(|a, b| b.score.total_cmp(&a.score));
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
        for round in 0..FURTHER_ROUNDS {
            if self.is_decided() || !self.has_missed_any(&start) {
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
                pair.trial.problem.shape.is_some(),
                nearness,
                pair.reached.len(),
                pair.trial.score as u64,
            );
            std::cmp::Reverse(merit)
        });
        starts
    }

    /// The same from a problem that is like `neighbour`'s, and may have to be mended first.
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
                trial = self.explorer.climb(trial, 4);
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
