//! Finds the cases of every workload, and of every shader of a corpus that has none, in parallel.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use rayon::prelude::*;
use shader_bench_builds::validation::validate;
use shader_bench_builds::{Build, Corpus, DroppedChanges};
use shader_bench_record::Standing;
use shader_bench_workload::{CasePlan, Cause, Planner, Workload};

use super::choice::Choice;
use super::entry_points::Runs;
use super::guessed;
use super::planning::Planning;
use crate::error::Error;
use crate::inputs::Inputs;
use crate::progress::Cancellation;
use crate::spool::{Extent, Listed, Resolved, Spool};

/// The ids that an error gives as examples.
const EXAMPLES: usize = 3;

/// Which shaders of a corpus get cases.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    Changed,
    All,
}

#[derive(Default)]
pub struct Found {
    pub cases: Vec<Listed>,
    /// The first ids, whether they are taken or not.
    pub examples: Vec<String>,
    /// The ids that `--only-changed` left out.
    pub left_out: Vec<String>,
    /// What the written workloads run.
    pub runs: Runs,
    /// The ids of the cases that have no written workload.
    pub guessed: HashSet<String>,
    /// The name and the text of each guessed workload.
    pub guesses: Vec<(String, String)>,
    pub notes: Vec<String>,
    pub dropped: DroppedChanges,
}

impl Found {
    /// Of several errors, the first is the one that is reported.
    fn join(parts: Vec<Result<Self, Error>>) -> Result<Self, Error> {
        let mut all = Self::default();
        for part in parts {
            let part = part?;
            all.cases.extend(part.cases);
            all.examples.extend(part.examples);
            all.examples.truncate(EXAMPLES);
            all.left_out.extend(part.left_out);
            all.runs.extend(part.runs);
            all.guessed.extend(part.guessed);
            all.guesses.extend(part.guesses);
            all.notes.extend(part.notes);
            all.dropped.merge(part.dropped);
        }
        Ok(all)
    }
}

pub struct Search<'a> {
    pub planning: Planning<'a>,
    pub inputs: &'a Inputs,
    pub choice: &'a Choice<'a>,
    pub spool: &'a Spool,
    pub cancellation: &'a Cancellation,
}

impl Search<'_> {
    pub fn all(&self, reach: Reach) -> Result<Found, Error> {
        let Inputs { workloads, baseline_copies, builds, corpus, .. } = self.inputs;
        if let Some(case) = &self.inputs.applications {
            let resolved = Resolved { planned: vec![case.clone()], ..Resolved::default() };
            let cases = self.spool.add(&resolved, self.spool.add_sources(&Default::default())?)?;
            return Ok(Found { cases, examples: vec![case.id.clone()], ..Found::default() });
        }
        let named = workloads.iter().map(|workload| (workload, None));
        let copies = baseline_copies.iter().map(|copy| (&copy.workload, Some(copy.standing)));
        let all: Vec<_> = named.chain(copies).collect();
        let Some(corpus) = corpus else {
            let sources = self.spool.add_sources(&crate::sources::of(builds))?;
            let written = all.par_iter().map(|&written| self.written(written, builds, sources));
            let found = Found::join(written.collect())?;
            return Ok(Found {
                dropped: DroppedChanges::of(builds, self.planning.deadline)?,
                ..found
            });
        };
        let written = all.par_iter().map(|&written| self.written_in(corpus, written, reach));
        let written = Found::join(written.collect())?;
        let covered = covered(corpus, &written.runs, builds.len());
        let taken = workloads.iter().map(|workload| workload.name()).collect();
        let shaders = corpus.shaders.par_iter();
        let shaders = shaders.filter(|(_, paired)| reach == Reach::All || !paired.is_equal());
        let shaders = shaders.filter(|(name, _)| !corpus.is_header(name));
        let guessed =
            shaders.map(|(name, _)| self.guessed(corpus, name, covered.get(&**name), &taken));
        Found::join([Ok(written)].into_iter().chain(guessed.collect::<Vec<_>>()).collect())
    }

    fn guessed(
        &self,
        corpus: &Corpus,
        name: &str,
        covered: Option<&BTreeSet<String>>,
        taken: &BTreeSet<&str>,
    ) -> Result<Found, Error> {
        self.cancellation.check()?;
        let guessed = guessed::plan(&self.planning, corpus, name, covered, taken);
        let cases = self.spool.add(&guessed.cases, self.spool.add_sources(&guessed.sources)?)?;
        let ids = || cases.iter().map(|case| case.id.clone());
        Ok(Found {
            examples: ids().take(EXAMPLES).collect(),
            guessed: ids().collect(),
            guesses: guessed.workloads,
            cases,
            dropped: DroppedChanges::of(&guessed.builds, self.planning.deadline)?,
            ..Found::default()
        })
    }

    /// Reads and compiles the workload's shaders from the corpus, unless it has no cases there.
    fn written_in(
        &self,
        corpus: &Corpus,
        (workload, standing): (&Arc<Workload>, Option<Standing>),
        reach: Reach,
    ) -> Result<Found, Error> {
        self.cancellation.check()?;
        let name = workload.name();
        let mut builds = corpus.with_workload(name, &workload.shaders())?;
        let names: Vec<_> = builds.iter().map(|build| corpus.names_in(build)).collect();
        if names.iter().all(Vec::is_empty) {
            let note =
                format!("no build has the shaders of the workload {name}, so it does not run");
            return Ok(Found { notes: vec![note], ..Found::default() });
        }
        let plan = |build: &Build| build.plans.get(name).map(|plan| plan.text.clone());
        let is_equal = names.iter().all(|own| *own == names[0])
            && names[0].iter().all(|name| corpus.shaders[*name].is_equal())
            && builds.iter().all(|build| plan(build) == plan(&builds[0]));
        // Its shaders are then listed as removed.
        let is_removed = names.len() > 1 && names[1..].iter().all(Vec::is_empty);
        let may_be_passed_over = is_equal && reach == Reach::Changed;
        if is_removed
            || may_be_passed_over && self.planning.include_the_same(corpus, &builds, workload)?
        {
            return Ok(Found::default());
        }
        let is_own = self.inputs.candidates_workloads.contains(name) && !names[0].is_empty();
        for build in builds.iter_mut().enumerate() {
            self.planning.compile(corpus, build, Some(workload))?;
        }
        builds.iter().try_for_each(Build::require_compilers)?;
        validate(&mut builds, self.planning.deadline);
        let sources = self.spool.add_sources(&crate::sources::of(&builds))?;
        let standing = standing.or(is_own.then_some(Standing::CandidatesOwn));
        let mut found = self.written((workload, standing), &builds, sources)?;
        found.dropped = DroppedChanges::of(&builds, self.planning.deadline)?;
        if is_own {
            let is_new = |file: &str| {
                corpus.name_of(file).is_some_and(|name| !corpus.shaders[name].is_in(0))
            };
            found.runs.retain(|run| is_new(&run.file));
            found.notes.push(format!(
                "the baseline lacks the workload {name}, so a guess checks its shaders too"
            ));
        }
        Ok(found)
    }

    fn written(
        &self,
        (workload, standing): (&Arc<Workload>, Option<Standing>),
        builds: &[Build],
        sources: Extent,
    ) -> Result<Found, Error> {
        self.cancellation.check()?;
        if let Some(standing @ (Standing::BaselinesRules | Standing::Superseded)) = standing {
            return self.baseline_copy(workload, standing, builds, sources);
        }
        let mut specs = self.planning.specs(workload, builds)?;
        let examples = specs.iter().take(EXAMPLES).map(|spec| spec.id.clone()).collect();
        // A corpus must know what every case runs, so as to guess the rest.
        let is_corpus = self.inputs.corpus.is_some();
        specs.retain(|spec| is_corpus || self.choice.takes(&spec.id));
        let mut resolved = self.planning.resolve(&specs, &Planner::new(builds))?;
        let runs = Runs::of(&resolved.planned, builds, workload);
        let is_left_out = |case: &mut CasePlan| {
            !is_corpus && self.choice.leaves_out_unchanged() && !case.is_changed()
        };
        let left_out = resolved.planned.extract_if(.., is_left_out).map(|case| case.id).collect();
        resolved.planned.iter_mut().for_each(|case| case.standing = standing);
        let cases = self.spool.add(&resolved, sources)?;
        Ok(Found { cases, examples, left_out, runs, ..Found::default() })
    }

    /// The cases of the baseline's copy that can say something of a change.
    fn baseline_copy(
        &self,
        workload: &Arc<Workload>,
        standing: Standing,
        builds: &[Build],
        sources: Extent,
    ) -> Result<Found, Error> {
        let specs = self.planning.specs(workload, builds);
        let resolved = specs.and_then(|specs| self.planning.resolve(&specs, &Planner::new(builds)));
        // A copy that does not fit even the baseline sets no rules.
        let mut planned = resolved.unwrap_or_default().planned;
        let is_deleted = |case: &CasePlan| {
            let mut faults = case.builds.iter().filter_map(|plan| plan.as_ref().err());
            faults.any(|fault| fault.cause == Cause::Missing)
        };
        planned.retain(|case| {
            case.builds.baseline().is_ok() && case.is_changed() && !is_deleted(case)
        });
        let name = workload.name();
        for case in &mut planned {
            case.workload = format!("{name}:baseline");
            case.id = case.id.replacen(name, &case.workload, 1);
            case.family = None;
            case.standing = Some(standing);
        }
        let note = format!(
            "the workload {name} is not the baseline's, which runs too, as {name}:baseline"
        );
        let notes = Vec::from_iter((!planned.is_empty()).then_some(note));
        let cases = self.spool.add(&Resolved { planned, ..Resolved::default() }, sources)?;
        Ok(Found { cases, notes, ..Found::default() })
    }
}

/// By shader, the entry points that need no guess. A build's own plan may pass a shader over, and
/// then it gets one all the same.
fn covered<'a>(
    corpus: &'a Corpus,
    runs: &Runs,
    builds: usize,
) -> BTreeMap<&'a str, BTreeSet<String>> {
    let mut covered = BTreeMap::<_, BTreeSet<_>>::new();
    let mut runners = HashSet::new();
    for run in runs.iter() {
        let Some(name) = corpus.name_of(&run.file) else { continue };
        runners.insert((name, run.build));
        if let Some(entry) = &run.entry {
            covered.entry(name).or_default().insert(entry.clone());
        }
    }
    covered.retain(|name, _| {
        (1..builds)
            .all(|build| !corpus.shaders[*name].is_in(build) || runners.contains(&(*name, build)))
    });
    covered
}
