//! Which cases run. All of them are resolved here, so that bad input is found before measuring.
//!
//! Every run takes this path. A corpus differs only in that its shaders are read when a workload
//! asks for them, and that those which no workload runs get a guess.

mod choice;
mod entry_points;
mod guessed;
mod planning;
mod search;

use std::collections::{BTreeSet, HashSet};

use shader_bench_builds::shell::Deadline;
use shader_bench_builds::{BuildError, Origin};
use shader_bench_record::{self as record, FileFinding, Profile, Selection, Shard};
use shader_bench_shader::{STACK_BYTES, sha256};

use self::choice::Choice;
use self::planning::Planning;
use self::search::{Found, Reach, Search};
use crate::agenda::families;
use crate::error::Error;
use crate::inputs::Inputs;
use crate::options::Options;
use crate::progress::{Cancellation, Observer, Progress};
use crate::spool::{Listed, Spool};

pub struct Selected {
    /// For the record.
    pub selection: Selection,
    /// The cases that fall to this run.
    pub spool: Spool,
    /// The cases of all shards.
    pub cases: usize,
    pub notes: Vec<String>,
    /// On the changed files that no case runs.
    pub file_findings: Vec<FileFinding>,
}

pub fn select(
    inputs: &Inputs,
    options: &Options,
    (profile, is_software): (&Profile, bool),
    cancellation: &Cancellation,
    observer: &mut Observer<'_>,
) -> Result<Selected, Error> {
    let mut spool = Spool::new()?;
    let choice = Choice::new(options, &inputs.builds)?;
    let deadline = Deadline { timeout: options.build_timeout, cancelled: cancellation.flag() };
    let planning = Planning::new(&inputs.builds, options, (profile, is_software), deadline);
    let search = Search { planning, inputs, choice: &choice, spool: &spool, cancellation };
    let found = find(&search, options);
    if let Some(corpus) = &inputs.corpus {
        let lasts = |index: &usize| matches!(options.builds[*index].origin, Origin::Path(_));
        let builds =
            (0..options.builds.len()).filter(lasts).filter(|_| options.build_command.is_none());
        observer(Progress::Read(&Vec::from_iter(
            builds.flat_map(|index| corpus.included_paths(index)),
        )));
    }
    let (mut found, reach) = found?;
    let mut file_findings = inputs.file_findings.clone();
    file_findings.retain(|found| !is_included(found, inputs));
    file_findings.extend(found.dropped.findings(&inputs.builds));
    if inputs.corpus.is_none() && inputs.applications.is_none() && choice.takes_all() {
        file_findings.extend(entry_points::never_run(&inputs.builds, &found.runs));
    }
    file_findings.retain(|found| choice.takes_file(&found.file));
    let is_asked_in_vain = file_findings.is_empty() && found.left_out.is_empty();
    found.cases.retain(|case| choice.takes(&case.id));
    if found.cases.is_empty() && is_asked_in_vain && reach == Reach::All {
        choice.refuse_idle_filter(&found.examples)?;
    }
    refuse_repeated_ids(&found.cases)?;
    found.guesses.iter().for_each(|(name, text)| observer(Progress::GuessedInCorpus(name, text)));

    let mut selection = describe(&found, reach, inputs, options, &choice);
    let cases = found.cases.len();
    spool.families = families(found.cases, |case| case.family.clone());
    if let Some((index, count)) = choice.shard() {
        // Alternatives stay together, since they are sampled against each other.
        let own =
            std::mem::take(&mut spool.families).into_iter().skip(index.saturating_sub(1) as usize);
        spool.families = own.step_by(count.max(1) as usize).collect();
        let own: HashSet<_> =
            spool.families.iter().flatten().flat_map(|case| choice.entry_ids(&case.id)).collect();
        let cases = selection.cases.iter().filter(|id| own.contains(*id)).cloned().collect();
        selection.shard = Some(Shard { index, count, cases });
    }
    Ok(Selected { selection, spool, cases, notes: found.notes, file_findings })
}

/// A corpus's files are paired before any workload is compiled, and a workload's defines may lead
/// the compiler to a file that nothing had read by then.
fn is_included(found: &FileFinding, inputs: &Inputs) -> bool {
    let is_own = |index: &usize| {
        found.candidate_name.as_ref().is_none_or(|name| *name == inputs.builds[*index].label)
    };
    let candidate = (1..inputs.builds.len()).find(is_own);
    let place = inputs.corpus.as_ref().zip(candidate);
    place.is_some_and(|(corpus, index)| corpus.includes(index, found.file.as_ref()))
}

/// A corpus's equal shaders run only if they are asked for, or if nothing else would.
fn find(search: &Search<'_>, options: &Options) -> Result<(Found, Reach), Error> {
    let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build();
    let pool = pool.map_err(|error| BuildError::Scratch(std::io::Error::other(error)))?;
    let resumed = options.resumed.as_ref().map(|record| record.selection.left_out.is_empty());
    let takes_equal = search.inputs.corpus.is_none() || resumed.unwrap_or(options.with_unchanged);
    let mut reach = if takes_equal { Reach::All } else { Reach::Changed };
    let mut found = pool.install(|| search.all(reach))?;
    let is_empty = !found.cases.iter().any(|case| search.choice.takes(&case.id));
    if is_empty && reach == Reach::Changed && !options.only_changed {
        reach = Reach::All;
        found = pool.install(|| search.all(reach))?;
    }
    search.cancellation.check()?;
    if search.inputs.corpus.is_some() && !found.cases.is_empty() {
        search.planning.refuse_unknown_settings()?;
    }
    Ok((found, reach))
}

fn refuse_repeated_ids(cases: &[Listed]) -> Result<(), Error> {
    let mut ids = HashSet::new();
    match cases.iter().find(|case| !ids.insert(&case.id)) {
        Some(Listed { id, .. }) => {
            Err(Error::Options(format!("two cases are called {id}\n  rename one of their files")))
        }
        None => Ok(()),
    }
}

/// What the record says of the whole comparison.
fn describe(
    found: &Found,
    reach: Reach,
    inputs: &Inputs,
    options: &Options,
    choice: &Choice<'_>,
) -> Selection {
    let cases = &found.cases;
    let workloads: BTreeSet<_> =
        cases.iter().map(|case| format!("{} {}\n", case.workload_sha256, case.workload)).collect();
    let used: BTreeSet<_> = cases.iter().map(|case| &case.workload).collect();
    let scripts = used.iter().filter_map(|name| inputs.scripts.get(*name)).flatten();
    let scripts: Vec<_> = scripts.map(|(_, hash)| hash).collect();
    let corpus = inputs.corpus.as_ref();
    let shaders = corpus.iter().flat_map(|corpus| &corpus.shaders);
    let equal: Vec<_> =
        shaders.filter(|(_, paired)| paired.is_equal()).map(|(name, _)| name).collect();
    let left_out = equal.iter().copied().filter(|_| reach == Reach::Changed).chain(&found.left_out);
    let selected = corpus.iter().flat_map(|corpus| &corpus.shaders);
    let selected = selected.filter(|(_, paired)| reach != Reach::Changed || !paired.is_equal());
    let file_hashes =
        selected.filter_map(|(name, _)| Some((name.clone(), corpus?.file_sha256(name)?)));
    Selection {
        builtin_workloads: corpus.is_none()
            && inputs.applications.is_none()
            && inputs.workloads.iter().all(|workload| workload.source.folder.is_none())
            && options.sizes.is_empty()
            && options.settings.is_empty(),
        sizes: options.sizes.clone(),
        settings: options.settings.iter().map(ToString::to_string).collect(),
        guessed_workloads: inputs.is_guessed
            || cases.iter().any(|case| found.guessed.contains(&case.id)),
        workloads_sha256: sha256(workloads),
        references_sha256: (!scripts.is_empty()).then(|| sha256(scripts)),
        cases: cases.iter().flat_map(|case| choice.entry_ids(&case.id)).collect(),
        further_intervals: further_intervals(cases, inputs.builds.len()),
        left_out: left_out.flat_map(|name| choice.entry_ids(name)).collect(),
        shard: None,
        corpus: corpus.map(|corpus| record::Corpus {
            shaders: corpus.shaders.len() as u32,
            equal: equal.len() as u32,
        }),
        file_hashes: file_hashes.collect(),
        counts: inputs.counts.clone(),
    }
}

/// Each family has one ranking for each candidate, or one for a build alone.
fn further_intervals(cases: &[Listed], builds: usize) -> u32 {
    let families: HashSet<_> = cases.iter().flat_map(|case| &case.family).collect();
    let own: usize = cases.iter().map(|case| case.further_intervals).sum();
    (own + families.len() * (builds - 1).max(1)) as u32
}
