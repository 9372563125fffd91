//! Searches for problems that test a shader, and a change to it, with the interpreter as the judge.
//!
//! The search is seeded, and its budget is counted in steps of the interpreter, so it gives the same
//! on any machine. It goes in this order:
//!
//! 1. The problem that reading gave is rehearsed, and mended if it has flaws.
//! 2. `explorer` climbs from that and from small fresh problems towards more coverage, and then
//!    tries the overrides. The timed problem and a few variations follow from the baseline alone.
//! 3. For each candidate, `hunt` looks for problems that reach its changed lines and tell it from
//!    the baseline, and `planting` makes sure that those lines matter.

mod approach;
mod barriers;
mod blemishes;
mod catch;
mod choice;
mod dataflow;
mod dice;
mod differences;
mod disagreement;
mod evaluation;
mod explorer;
mod fills;
mod fingerprints;
mod framing;
mod growth;
mod hidden;
mod hunt;
mod limits;
mod mending;
mod moves;
mod mutation;
mod odds;
mod overrides;
mod packing;
mod pair;
mod pairing;
mod planting;
mod problem;
mod radices;
mod random_run;
mod ranges;
mod reciprocals;
mod roles;
mod settling;
mod solving;
mod strides;
mod switches;
mod tables;
mod template;
mod trial;
mod trials;
mod turns;
mod unsteady;
mod untangling;
mod writing;

use std::collections::HashSet;
use std::rc::Rc;

use shader_bench_builds::Build;
use shader_bench_inspect::rehearsal::{Flaw, Manner, Share};
use shader_bench_record::Finding;
use shader_bench_workload::format::Amount;
use shader_bench_workload::{BuildId, Draft, Heading, Planner, WorkloadFile};

use self::explorer::{Explorer, MAX_EFFORT};
use self::hunt::Hunt;
use self::problem::{Fitting, Problem, Template};
use self::roles::Role;
use self::trial::{Feature, Trial};
use self::trials::{Sets, Trials};
use self::unsteady::Unsteady;
use crate::guess::Guess;
use crate::items::Source;
use crate::shape::{Family, Shape};
use crate::sizing::{Sized, sized};

/// The budget of each part, in steps of the interpreter. A hunt and its planting may add rounds of their own.
const FOR_MENDING: u64 = 1 << 20;
const FOR_A_START: u64 = 2 << 20;
const FOR_THE_BEST: u64 = 2 << 20;
const FOR_OVERRIDES: u64 = 4 << 20;
const FOR_GROWTH: u64 = 1 << 20;
const FOR_CANDIDATES: u64 = 7 << 20;
const FOR_PLANTING: u64 = 6 << 20;
/// For one problem of a shader that is too long for any usual one.
const LAST_EFFORT: u64 = 8 * MAX_EFFORT;
/// The reading's problem is made smaller until it takes no more than this.
const SMALL_EFFORT: u64 = 1 << 16;
/// A climb ends after so many problems in a row that gain nothing.
const PATIENCE: u32 = 16;
/// With more extents, strides and offsets than this, reading seldom gets them all right. Its problem
/// is then timed only if it could be rehearsed.
const FEW_INTEGERS: usize = 8;
/// The extents of the fresh problems that are tried if no other was of use. None draws them.
const LAST_EXTENTS: [Option<f64>; 7] =
    [Some(16.0), Some(2.0), None, Some(64.0), Some(8.0), None, Some(1.0)];
/// So many problems are run backwards, to see what the order of the threads decides.
const MAX_REVERSED: usize = 12;
/// The workload's format allows no more.
const MAX_VARIATIONS: usize = 16;

/// A guessed workload, and what its search left unchecked.
pub struct Guessed {
    pub draft: Draft,
    /// Each with the candidate that it concerns.
    pub findings: Vec<(BuildId, Finding)>,
    /// Whether the interpreter gave up on its loops. It could then hang a GPU.
    pub runs_too_long: bool,
}

struct Search<'a> {
    guess: &'a Guess<'a>,
    planner: &'a Planner<'a>,
    explorer: Explorer<'a>,
    /// The problems that are run, each with what it is for. The first is the timed one, if that
    /// could be rehearsed.
    timed: Option<Rc<Trial>>,
    variations: Vec<(Rc<Trial>, &'static str)>,
    /// Where the best climb from a fresh problem ended, although that may be of no use.
    highest: Option<Rc<Trial>>,
}

/// The template at the greatest of a few sizes that can be rehearsed quickly, or else at the least.
fn template(guess: &Guess<'_>, planner: &Planner<'_>, builds: &[Build]) -> Option<Template> {
    let mut found = None;
    for scale in [1.0, 0.5, 0.25, 0.06] {
        let sizes = [scale, 2.0].map(|scale| guess.shape.scaled(scale));
        let Some(mut template) = Template::new(guess, planner, sizes) else { continue };
        let mut trials = Trials::new(&template, guess.name, builds);
        let staged = trials.staged(&template.start, BuildId::BASELINE, Sets::Without)?;
        let is_quick = trials.rehearse(&staged, None, &Manner::Observed, SMALL_EFFORT).is_some();
        template.learn(&staged);
        found = Some(template);
        if is_quick {
            break;
        }
    }
    found
}

/// None if the shader cannot be interpreted. `planner` is for the baseline alone.
pub(crate) fn search(
    guess: &Guess<'_>,
    planner: &Planner<'_>,
    builds: &[Build],
) -> Option<Guessed> {
    let mut template = template(guess, planner, builds)?;
    framing::bring_into_view(&mut template, guess.name, builds);
    let mut trials = Trials::new(&template, guess.name, builds);
    let defaults = trials.staged(&template.start, BuildId::BASELINE, Sets::Without)?;
    let explorer = Explorer::new(trials, defaults);
    let mut search =
        Search { guess, planner, explorer, timed: None, variations: Vec::new(), highest: None };
    search.explore();
    if search.timed.is_none() && search.highest.is_none() {
        search.explorer.most_effort = LAST_EFFORT;
        search.explorer.forget_tries();
        search.explore();
    }
    if search.timed.is_none() && search.explorer.kept.is_empty() {
        search.explore_a_sample();
    }
    let strays = |trial: &Rc<Trial>| trial.rehearsal.has(Flaw::StrayStore);
    if search.explorer.kept.is_empty() && search.timed.iter().chain(&search.highest).any(strays) {
        template.always_strays.set(true);
        search.explorer.forget_tries();
        search.explore();
    }
    let timed = search.timed_draft();
    let runs_too_long = timed.runs_too_long();
    let mut draft = timed.draft;
    search.try_overrides();
    let kept = search.explorer.best_first();
    let broadest = search.timed.iter().chain(kept.iter().take(MAX_REVERSED)).map(|trial| &**trial);
    let unsteady = Unsteady::new(&mut search.explorer.trials, broadest);
    let findings = search.choose(&draft.file, builds, &unsteady);
    for (position, (trial, purpose)) in search.variations.iter().enumerate().take(MAX_VARIATIONS) {
        let name = format!("found-{}", position + 1);
        draft.comment_on_table(
            Heading::Variation(name.clone()),
            format!("checked, not timed: {purpose}"),
        );
        let variation = search.explorer.trials.variation(trial, &draft.file);
        draft.file.variations.insert(name, variation);
    }
    packing::declare(&template, &search.explorer.defaults, &mut draft.file);
    unsteady.leave_out(&template, &mut draft.file);
    writing::drop_idle_parameters(&mut draft.file);
    Some(Guessed { draft, findings, runs_too_long })
}

impl Search<'_> {
    /// A sample does not show how large a dispatch must be, nor how long it takes.
    fn may_reshape(&self) -> bool {
        self.explorer.trials.template.may_reshape && self.explorer.trials.share == Share::Whole
    }

    fn has_textures(&self) -> bool {
        !self.explorer.trials.template.file.textures.is_empty()
    }

    /// How many extents, strides and offsets the shader has.
    fn shaping_integers(&self) -> usize {
        let defaults = &self.explorer.defaults;
        let settings =
            defaults.integers().into_iter().filter(|source| !matches!(source, Source::Data(..)));
        settings.filter(|&source| defaults.role(source) > Role::Flag).count()
    }

    fn climb_from(&mut self, problem: Problem, effort: u64) {
        if let Some(start) = self.explorer.trial(problem, self.explorer.most_effort / 2) {
            self.explorer.allow(effort.max(start.effort_of_a_climb()));
            let end = self.explorer.climb(start, PATIENCE);
            if self.highest.as_ref().is_none_or(|highest| end.score > highest.score) {
                self.highest = Some(end);
            }
        }
    }

    /// The overrides' defaults may turn the kernel off, or some of it, or leave a divisor at 0.
    fn wake(&mut self) {
        let has_clean = self.explorer.best(Trial::is_clean).is_some();
        let flawed = self.highest.clone().or(self.timed.clone()).filter(|_| !has_clean);
        let Some(start) = flawed.or(self.explorer.idle.clone()) else { return };
        self.sweep_from(start);
        if !has_clean && !self.may_reshape() {
            self.timed = self.explorer.soundest(|_| true).or(self.timed.take());
        }
    }

    fn sweep_from(&mut self, start: Rc<Trial>) {
        self.explorer.allow(FOR_OVERRIDES);
        let swept = self.explorer.sweep_overrides(start.clone());
        if !Rc::ptr_eq(&swept, &start) {
            self.explorer.allow(FOR_A_START);
            self.explorer.climb(swept, PATIENCE);
        }
    }

    /// Where the problems that cover most have stores that collide or replace others, the best is mended.
    fn untangle(&mut self) {
        let covered = self.explorer.kept.iter().map(|trial| trial.coverage()).max().unwrap_or(0);
        let is_broader = |trial: &Rc<Trial>| f64::from(trial.coverage()) > 1.1 * f64::from(covered);
        let best = self.explorer.best(|trial| trial.problem.shape.is_some());
        let replacing = best.filter(|best| !best.has_stores_apart());
        let tangled = self.explorer.tangled.take().filter(is_broader);
        let Some(tangled) = tangled.or(replacing) else { return };
        self.explorer.allow((2 * FOR_OVERRIDES).max(2 * tangled.effort_of_a_climb()));
        let untangled = self.explorer.untangle(tangled.clone());
        if tangled.is_usable && Rc::ptr_eq(&tangled, &untangled) {
            return;
        }
        self.explorer.allow(FOR_A_START.max(untangled.effort_of_a_climb()));
        self.explorer.climb(untangled, PATIENCE);
    }

    /// Where nothing of use was found, the sizes may have to suit the kernel's tiles.
    fn try_other_extents(&mut self) {
        let base = self.explorer.trials.template.start.clone();
        for extent in LAST_EXTENTS {
            if self.explorer.kept.is_empty() {
                let fresh = self.explorer.fresh(&base, extent);
                self.climb_from(fresh, FOR_A_START);
            }
        }
    }

    fn explore(&mut self) {
        let start = self.explorer.trials.template.start.clone();
        self.timed = self.explorer.trial(start.clone(), self.explorer.most_effort / 2);
        if let Some(read) = self.timed.clone() {
            self.explorer.offer(&read);
            self.explorer.allow(FOR_MENDING);
            let mended = self.explorer.mend(read, 2 * PATIENCE);
            if self.has_textures() {
                self.explorer.allow(2 * FOR_A_START);
                self.explorer.climb(mended.clone(), PATIENCE);
            }
            // The timed inputs stay as they were read, as far as they are of any use.
            let usable = self.explorer.soundest(|_| !mended.is_usable);
            self.timed = usable.or(Some(mended));
        }
        if self.may_reshape() {
            let is_simple = self.shaping_integers() <= 1
                && self.timed.as_ref().is_some_and(|timed| timed.is_clean());
            if let Some(timed) = self.timed.clone().filter(|timed| is_simple && timed.is_usable) {
                self.climb_from(
                    self.explorer.with_own_shape(&timed.problem, &timed.staged),
                    FOR_A_START,
                );
            } else {
                let base = self.timed.as_ref().map_or(start, |timed| timed.problem.clone());
                for extent in [None, None, Some(4.0), None] {
                    let is_found = self
                        .explorer
                        .best(|trial| trial.is_clean() && trial.problem.shape.is_some())
                        .is_some();
                    if is_found && extent.is_some() {
                        break;
                    }
                    let fresh = self.explorer.fresh(&base, extent);
                    self.climb_from(fresh, FOR_A_START);
                }
            }
        }
        self.wake();
        self.untangle();
        if self.may_reshape() {
            self.try_other_extents();
        }
        self.explorer.allow(FOR_THE_BEST);
        for trial in self.explorer.best_first() {
            self.explorer.climb_to_new(trial, PATIENCE / 2);
        }
    }

    fn explore_a_sample(&mut self) {
        let explorer = &mut self.explorer;
        (explorer.trials.share, explorer.most_effort) = (Share::Sample, LAST_EFFORT);
        (explorer.idle, explorer.tangled, self.highest) = (None, None, None);
        explorer.forget_tries();
        self.explore();
    }

    fn try_overrides(&mut self) {
        if let Some(best) = self.explorer.soundest(|_| true) {
            self.sweep_from(best);
        }
    }

    fn sized(&self, file: WorkloadFile, shape: Shape) -> Sized {
        let mut draft = self.guess.draft.clone();
        draft.file = file;
        sized(draft, shape, self.guess.name, self.planner)
    }

    /// The reading's problem, unless it is unsound or a single workgroup and the search has a better one.
    fn timed_draft(&mut self) -> Sized {
        let template = self.explorer.trials.template;
        let problem = self.timed.as_ref().map_or(&template.start, |timed| &timed.problem);
        let mut file = template.file_of(problem, &Fitting::default());
        problem.fills.keys().for_each(|&source| template.drop_from_sets(&mut file, source));
        if let Some(timed) = &self.timed {
            writing::mark_idle_outputs(template, &mut file, timed);
            self.explorer.trials.make_room_in_lists(&mut file, timed);
        }
        let read = self.sized(file, self.guess.shape);
        let Some(best) = self.explorer.soundest(|trial| trial.problem.shape.is_some()) else {
            return read;
        };
        let has_workgroups = |trial: &Trial| {
            trial
                .marks
                .iter()
                .any(|mark| matches!(mark.feature, Feature::SecondWorkgroup(_)) && mark.is_there)
        };
        let is_outdone = |timed: &Trial| {
            let has_reciprocals =
                timed.staged.stages.iter().any(|stage| !stage.reciprocals.is_empty());
            let is_flawed = has_reciprocals || !timed.blemishes.is_subset(&best.blemishes);
            // A problem that was made smaller to be rehearsed has more workgroups when it is run.
            let is_single = timed.problem.size == self.guess.shape.n && !has_workgroups(timed);
            let is_dull = !timed.is_usable || is_single && has_workgroups(&best);
            is_flawed || is_dull && best.coverage() >= timed.coverage()
        };
        let is_kept = match &self.timed {
            // A picture that the search has laid out anew is too small to be worth timing.
            Some(timed) if self.has_textures() => !timed.rehearsal.has(Flaw::Conflict),
            Some(timed) => !is_outdone(timed),
            None => self.shaping_integers() <= FEW_INTEGERS,
        };
        if is_kept
            && read.can_run
            && !((best.is_clean() || self.timed.is_none()) && read.has_faults())
        {
            return read;
        }
        self.explorer.allow(FOR_GROWTH);
        let file = self.explorer.growing(&best);
        self.timed = Some(best);
        self.sized(file, Shape { family: Family::Found, n: 1 })
    }

    fn has_changed_lines(&mut self, candidate: BuildId) -> bool {
        let Explorer { trials, defaults, .. } = &mut self.explorer;
        let other = trials.staged(&trials.template.start, candidate, Sets::Without);
        other.is_some_and(|other| defaults.changes(&other).iter().any(|own| !own.lines.is_empty()))
    }

    /// Chooses the variations, and gives what is left unchecked of each candidate.
    fn choose(
        &mut self,
        timed: &WorkloadFile,
        builds: &[Build],
        unsteady: &Unsteady,
    ) -> Vec<(BuildId, Finding)> {
        let candidates: Vec<_> = (1..builds.len()).map(BuildId::at).collect();
        let Some(best) = self.explorer.soundest(|_| true).or(self.timed.clone()) else {
            let changed = candidates.into_iter().filter(|&own| self.has_changed_lines(own));
            return changed.map(|candidate| (candidate, hidden::too_long())).collect();
        };
        let chosen = choice::for_the_baseline(&self.explorer.kept, self.timed.as_slice(), &best);
        self.variations
            .extend(chosen.into_iter().map(|trial| (trial, "it covers more of the code")));
        let share = candidates.len().max(1) as u64;
        // A build that has folded an override into its code can only be held to the default. One that
        // reads something new may take a size from there.
        for &candidate in &candidates {
            let template = self.explorer.trials.template;
            let start = &template.start;
            let staged = self.explorer.trials.staged(start, candidate, Sets::Without);
            if staged.is_none_or(|staged| staged.reads_more_than(&self.explorer.defaults)) {
                self.variations.retain(|(trial, _)| template.keeps_float_sizes(&trial.problem));
            }
            let Some(plan) = self.explorer.trials.plan_for(start, candidate) else { continue };
            let own: HashSet<_> =
                plan.programs.iter().flat_map(|program| program.overridable()).collect();
            self.variations
                .retain(|(trial, _)| trial.problem.overrides.keys().all(|name| own.contains(name)));
        }
        let mut findings = Vec::new();
        for candidate in candidates {
            self.explorer.allow(FOR_CANDIDATES / share);
            let Some(mut hunt) = Hunt::new(&mut self.explorer, candidate, &best) else { continue };
            self.variations.iter().for_each(|(trial, _)| hunt.add(trial, None));
            let mut chosen = hunt.pairs.len();
            if let Some(trial) = &self.timed {
                hunt.add(trial, None);
                timed.inputs.keys().for_each(|set| hunt.add(trial, Some(set)));
                // What shows at the size that was rehearsed need not at the one that is run.
                let size = if trial.problem.shape.is_some() { 1 } else { trial.problem.size };
                let is_run = match timed.small_size {
                    Some(own) => u64::from(own.get()) == size,
                    None => timed.sizes == Some(vec![Amount::Number(size as f64)]),
                };
                if is_run || !trial.is_usable {
                    chosen = hunt.pairs.len();
                }
            }
            hunt.run();
            let catch = hunt.catch(chosen, FOR_PLANTING / share, unsteady);
            self.variations.extend(catch.problems);
            findings.extend(catch.findings.into_iter().map(|finding| (candidate, finding)));
        }
        findings
    }
}
