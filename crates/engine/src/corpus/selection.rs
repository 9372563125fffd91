//! Which cases of a corpus run. All of them are resolved here, in parallel.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use rayon::prelude::*;
use shader_bench_builds::shell::Deadline;
use shader_bench_builds::validation::validate;
use shader_bench_builds::{Build, BuildError};
use shader_bench_record::{self as record, Profile, Selection, Shard};
use shader_bench_shader::{STACK_BYTES, sha256};
use shader_bench_workload::{Planner, Workload};

use super::guessed;
use super::planning::Planning;
use super::spool::{Listed, Resolved, Spool};
use crate::error::Error;
use crate::inputs::Inputs;
use crate::options::Options;
use crate::progress::{Cancellation, Observer, Progress};
use crate::selection::{entry_ids, shard_of};

/// Under `quick`, more cases than this share the sampling time of this many.
const QUICK_CASES: u64 = 100;

#[derive(Default)]
struct Found {
    cases: Vec<Listed>,
    /// By shader, the entry points that written workloads run.
    covered: BTreeMap<String, BTreeSet<String>>,
    /// The name and the text of each guessed workload.
    guesses: Vec<(String, String)>,
    notes: Vec<String>,
}

impl Found {
    fn and(mut self, other: Self) -> Result<Self, Error> {
        self.cases.extend(other.cases);
        other
            .covered
            .into_iter()
            .for_each(|(name, it)| self.covered.entry(name).or_default().extend(it));
        self.guesses.extend(other.guesses);
        self.notes.extend(other.notes);
        Ok(self)
    }
}

struct Search<'a> {
    planning: Planning<'a>,
    workloads: &'a [Arc<Workload>],
    spool: &'a Spool,
    cancellation: &'a Cancellation,
}

impl Search<'_> {
    fn all(&self, with_equal: bool) -> Result<Found, Error> {
        let written = self.workloads.par_iter().map(|workload| self.written(workload, with_equal));
        let written = written.try_reduce(Found::default, Found::and)?;
        let taken = self.workloads.iter().map(|it| it.name()).collect();
        let shaders =
            self.planning.corpus.shaders.par_iter().filter(|(_, it)| with_equal || !it.is_equal());
        let guessed = shaders.map(|(name, _)| {
            self.cancellation.check()?;
            let guessed = guessed::plan(&self.planning, name, written.covered.get(name), &taken);
            let cases = self.keep(&guessed.cases, &guessed.sources)?;
            Ok(Found { cases, guesses: guessed.workloads, ..Found::default() })
        });
        let guessed = guessed.try_reduce(Found::default, Found::and)?;
        written.and(guessed)
    }

    fn keep(
        &self,
        cases: &[Resolved],
        sources: &record::Sources,
    ) -> Result<Vec<Listed>, BuildError> {
        cases
            .iter()
            .map(|case| self.spool.add(case, sources).map_err(BuildError::Scratch))
            .collect()
    }

    fn written(&self, workload: &Arc<Workload>, with_equal: bool) -> Result<Found, Error> {
        self.cancellation.check()?;
        let (corpus, name, mut found) = (self.planning.corpus, workload.name(), Found::default());
        let take = |index| corpus.with_workload(index, name, &workload.shaders());
        let mut builds =
            (0..self.planning.builds.len()).map(take).collect::<Result<Vec<_>, _>>()?;
        let names: Vec<_> = builds.iter().map(|build| corpus.names_in(build)).collect();
        if names.iter().all(Vec::is_empty) {
            found.notes.push(format!(
                "no build has the shaders of the workload {name}, so it does not run"
            ));
            return Ok(found);
        }
        // Its shaders are then listed as removed.
        if names.len() > 1 && names[1..].iter().all(Vec::is_empty) {
            return Ok(found);
        }
        let plan = |build: &Build| build.plans.get(name).map(|plan| plan.text.clone());
        let is_equal = names
            .iter()
            .all(|own| *own == names[0] && own.iter().all(|it| corpus.shaders[*it].is_equal()))
            && builds.iter().all(|build| plan(build) == plan(&builds[0]));
        if is_equal && !with_equal {
            return Ok(found);
        }
        for build in builds.iter_mut().enumerate() {
            self.planning.compile(build, Some(workload))?;
        }
        validate(&mut builds, self.planning.deadline);
        let cases = self.planning.cases(workload.clone(), &builds, &Planner::new(&builds))?;
        for case in &cases {
            let Resolved::Planned(case, _) = case else { continue };
            for program in case.builds.iter().flatten().flat_map(|plan| &plan.programs) {
                let Some(name) = corpus.name_of(&program.artifact.file) else { continue };
                found
                    .covered
                    .entry(name.to_owned())
                    .or_default()
                    .insert(program.artifact.entry.clone());
            }
        }
        found.cases = self.keep(&cases, &crate::sources::of(&builds))?;
        Ok(found)
    }
}

/// The selection for the record, and the cases that fall to this run.
pub fn select(
    inputs: &mut Inputs,
    options: &Options,
    (profile, is_software): (&mut Profile, bool),
    cancellation: &Cancellation,
    observer: &mut Observer<'_>,
) -> Result<(Selection, Spool), Error> {
    let (corpus, _) = inputs.corpus.as_ref().expect("only a corpus is selected from here");
    let mut spool = Spool::new().map_err(BuildError::Scratch)?;
    let planning = Planning {
        corpus,
        builds: &inputs.builds,
        options,
        profile,
        is_software,
        deadline: Deadline { timeout: options.build_timeout, cancelled: cancellation.flag() },
        is_set: options.settings.iter().map(|_| false.into()).collect(),
    };
    let search = Search { planning, workloads: &inputs.workloads, spool: &spool, cancellation };
    let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build();
    let pool = pool.map_err(|error| BuildError::Scratch(std::io::Error::other(error)))?;
    let ids_of = |case: &str| entry_ids(&inputs.builds, case);

    let resumed = options.resumed.as_ref().map(|record| &record.selection);
    let recorded: Option<HashSet<_>> = resumed.map(|it| it.cases.iter().collect());
    let filter = options.pattern()?.filter(|_| resumed.is_none());
    let is_selected = |case: &Listed| {
        recorded.as_ref().is_none_or(|ids| ids.contains(&ids_of(&case.id)[0]))
            && filter.as_ref().is_none_or(|filter| filter.is_match(&case.id))
    };
    let mut with_equal = resumed.map_or(options.with_unchanged, |it| it.left_out.is_empty());
    let mut found = pool.install(|| search.all(with_equal))?;
    if !with_equal && !options.only_changed && !found.cases.iter().any(is_selected) {
        (with_equal, found) = (true, pool.install(|| search.all(true))?);
    }
    cancellation.check()?;
    let unset = options
        .settings
        .iter()
        .zip(&search.planning.is_set)
        .find(|it| !it.1.load(Ordering::Relaxed));
    if let Some((setting, _)) = unset.filter(|_| !found.cases.is_empty()) {
        let name = setting.name();
        return Err(Error::Options(format!(
            "--set {setting}: no workload that runs has a parameter, and no shader an override, `{name}`"
        )));
    }
    let Found { mut cases, guesses, notes, .. } = found;
    let examples: Vec<_> = cases.iter().take(3).map(|case| case.id.clone()).collect();
    cases.retain(is_selected);
    if let Some(filter) = filter.filter(|_| cases.is_empty() && with_equal) {
        return Err(Error::Options(format!(
            "--filter {filter} selects no case\n  ids look like {}; `bench list` prints them all",
            examples.join(", ")
        )));
    }
    let mut ids = HashSet::new();
    if let Some(Listed { id, .. }) = cases.iter().find(|case| !ids.insert(&case.id)) {
        return Err(Error::Options(format!(
            "two cases are called {id}\n  rename one of their files"
        )));
    }
    guesses.iter().for_each(|(name, text)| observer(Progress::GuessedInCorpus(name, text)));

    let equal: Vec<_> = corpus.shaders.iter().filter(|it| it.1.is_equal()).map(|it| it.0).collect();
    let workloads: BTreeSet<_> =
        cases.iter().map(|it| format!("{} {}\n", it.workload_sha256, it.workload)).collect();
    let used: BTreeSet<_> = cases.iter().map(|case| &case.workload).collect();
    let scripts = used.into_iter().filter_map(|name| inputs.scripts.get(name)).flatten();
    let scripts: Vec<_> = scripts.map(|(_, hash)| hash).collect();
    let mut selection = Selection {
        builtin_workloads: false,
        sizes: options.sizes.clone(),
        settings: options.settings.iter().map(ToString::to_string).collect(),
        guessed_workloads: cases.iter().any(|case| !inputs.scripts.contains_key(&case.workload)),
        workloads_sha256: sha256(workloads),
        references_sha256: (!scripts.is_empty()).then(|| sha256(scripts)),
        cases: cases.iter().flat_map(|case| ids_of(&case.id)).collect(),
        further_intervals: cases.iter().map(|case| case.further_intervals as u32).sum(),
        left_out: equal.iter().filter(|_| !with_equal).flat_map(|name| ids_of(name)).collect(),
        shard: None,
        corpus: Some(record::Corpus {
            shaders: corpus.shaders.len() as u32,
            equal: equal.len() as u32,
        }),
    };
    if profile.name == "quick" {
        profile.sampling_ns =
            profile.sampling_ns * QUICK_CASES / QUICK_CASES.max(cases.len() as u64);
    }
    spool.families = families(cases);
    if let Some((index, count)) = shard_of(options) {
        let own =
            std::mem::take(&mut spool.families).into_iter().skip(index.saturating_sub(1) as usize);
        spool.families = own.step_by(count.max(1) as usize).collect();
        let cases = spool.families.iter().flatten().flat_map(|case| ids_of(&case.id)).collect();
        selection.shard = Some(Shard { index, count, cases });
    }
    inputs.notes.extend(notes);
    Ok((selection, spool))
}

fn families(cases: Vec<Listed>) -> Vec<Vec<Listed>> {
    let (mut families, mut positions) = (Vec::<Vec<_>>::new(), HashMap::new());
    for case in cases {
        let position = case.family.clone().map(|it| *positions.entry(it).or_insert(families.len()));
        match position.and_then(|position| families.get_mut(position)) {
            Some(family) => family.push(case),
            None => families.push(vec![case]),
        }
    }
    families
}
