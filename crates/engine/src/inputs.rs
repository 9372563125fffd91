//! Reads the workloads and the builds.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use shader_bench_builds::document::{Document, InputError};
use shader_bench_builds::shell::{Deadline, Scratch};
use shader_bench_builds::validation::validate;
use shader_bench_builds::{
    Build, BuildError, BuildSpec, Corpus, Loaded, Origin, Reader, Request, Wanted,
};
use shader_bench_guess::{Guessed, guess_for_change};
use shader_bench_record::FileFinding;
use shader_bench_workload::{CasePlan, Source, Workload, variants};

use crate::baseline_copies::{self, BaselineCopy};
use crate::edits;
use crate::error::Error;
use crate::inline::InlineWorkload;
use crate::options::{Options, Workloads};
use crate::plans;
use crate::profile::Profiles;
use crate::progress::{Cancellation, Observer, Progress};
use crate::{application, scripts};

pub struct Inputs {
    pub workloads: Vec<Arc<Workload>>,
    /// The names of those that lie among a corpus's shaders, and that the baseline lacks.
    pub candidates_workloads: BTreeSet<String>,
    pub baseline_copies: Vec<BaselineCopy>,
    /// On the changed files that no shader of the run is or includes.
    pub file_findings: Vec<FileFinding>,
    /// The baseline first.
    pub builds: Vec<Build>,
    /// On how the builds' files were matched.
    pub notes: Vec<String>,
    /// Whether the workloads were made up from the baseline's reflection.
    pub is_guessed: bool,
    /// By workload: the files that its reference command names, each with its hash.
    pub scripts: BTreeMap<String, Vec<(PathBuf, String)>>,
    /// If there is one, `builds` hold no shaders, and `workloads` are just those that were written.
    pub corpus: Option<Corpus>,
    /// If the builds are applications, this is the run's one case, and there are no `workloads`.
    pub applications: Option<CasePlan>,
    /// By workload, how often a captured program ran it. Empty for any other run.
    pub counts: BTreeMap<String, u64>,
    /// The sources in the working tree, and all that they include.
    sources: Vec<PathBuf>,
    /// Holds the files of inline workloads, or the captures of pages.
    _scratch: Option<Scratch>,
    /// Holds the checkouts, and what build commands wrote.
    _reader: Reader,
}

impl Inputs {
    pub fn load(
        options: &Options,
        profiles: &Profiles,
        cancellation: &Cancellation,
        observer: &mut Observer<'_>,
    ) -> Result<Self, Error> {
        if application::are_compared(options)? {
            return application::load(options, cancellation, observer).map(Self::of_applications);
        }
        let request = Request {
            rules: options.wgsl_rules(),
            wanted: &Wanted::new(),
            variants: &Default::default(),
            defines: &options
                .defines
                .iter()
                .map(|define| (define.name.clone(), define.value.clone()))
                .collect(),
            command: options.build_command.as_deref(),
            deadline: Deadline { timeout: options.build_timeout, cancelled: cancellation.flag() },
        };
        let shaders: Option<Vec<_>> =
            options.builds.iter().map(|build| build.origin.only_shader()).collect();
        let (mut scratch, mut reader) = (None, Reader::default());
        let named = match &options.workloads {
            Workloads::Path(path) => Some(Workload::load(path)?),
            Workloads::Inline(inline) => {
                Some(unpack(inline, scratch.insert(Scratch::new().map_err(BuildError::Scratch)?))?)
            }
            Workloads::Automatic => None,
        };
        let mut baseline_copies = match (&options.workloads, &named) {
            (Workloads::Path(path), Some(named)) => {
                baseline_copies::find(named, path, &options.builds, &mut reader, request.deadline)?
            }
            _ => Vec::new(),
        };
        let may_be_corpus = named.is_none() && options.builds.iter().all(BuildSpec::is_folder);
        let corpus = options.corpus.unwrap_or(may_be_corpus).then(|| {
            reader.corpus(
                &options.builds,
                request,
                (options.corpus.is_some(), options.filter.is_some()),
            )
        });
        cancellation.check()?;
        let mut corpus = corpus.transpose()?.flatten();
        let mut candidates_workloads = BTreeSet::new();
        let (mut workloads, to_guess) = match (named, &corpus, shaders) {
            (Some(named), ..) => (named, None),
            (None, Some(corpus), _) => (workloads_in(corpus, &mut candidates_workloads)?, None),
            (None, None, Some(names)) => (Vec::new(), names.into_iter().next()),
            (None, None, None) => (Workload::builtin()?, None),
        };
        // Outside a corpus, a shader that only a copy runs is not read. If it changed, that is found.
        let shaders: BTreeSet<_> =
            workloads.iter().flat_map(|workload| workload.shaders()).collect();
        baseline_copies
            .retain(|copy| corpus.is_some() || copy.workload.shaders().is_subset(&shaders));
        let copies = baseline_copies.iter_mut().map(|copy| &mut copy.workload);
        for workload in workloads.iter_mut().chain(copies).filter(|_| !options.defines.is_empty()) {
            options.defines.iter().for_each(|define| Arc::make_mut(workload).define(define));
        }
        let mut wanted =
            Wanted::from_iter(to_guess.iter().map(|name| (name.clone(), [name.clone()].into())));
        let adjustments = options.adjustments();
        let mut all_variants = variants(&adjustments.before_builds(&workloads), &profiles.both());
        let copies: Vec<_> = baseline_copies.iter().map(|copy| copy.workload.clone()).collect();
        for workload in workloads.iter().chain(&copies) {
            wanted.entry(workload.name().to_owned()).or_default().extend(workload.shaders());
        }
        for (name, own) in variants(&adjustments.before_builds(&copies), &profiles.both()) {
            all_variants.entry(name).or_default().extend(own);
        }
        let variants = &all_variants;
        reader.plans = plans::read(&options.plans, &options.builds, &wanted)?;
        corpus.iter_mut().for_each(|corpus| corpus.give_plans(&reader.plans));
        let program = edits::manifest(options)?.filter(|_| corpus.is_none());
        let loaded = match &corpus {
            Some(corpus) => Ok(Loaded {
                builds: corpus.builds(),
                notes: corpus.notes.clone(),
                sources: Vec::new(),
                file_findings: corpus.file_findings.clone(),
            }),
            None if program.is_some() => {
                reader.load_edits(&options.builds, Request { wanted: &wanted, variants, ..request })
            }
            None => reader.load(&options.builds, Request { wanted: &wanted, variants, ..request }),
        };
        cancellation.check()?;
        let Loaded { mut builds, notes, mut sources, mut file_findings } = loaded?;
        sources.extend(options.plans.iter().map(|plan| plan.file.clone()));
        file_findings
            .extend(program.iter().flat_map(|manifest| edits::left_out(manifest, &builds)));
        let timed = program.into_iter().flat_map(|manifest| manifest.timed);
        validate(&mut builds, request.deadline);
        check_reach(options, |index| {
            corpus
                .as_ref()
                .map_or(!builds[index].made.is_empty(), |corpus| corpus.has_sources(index))
        })?;
        if let Some(name) = &to_guess {
            workloads = guess(&builds, name, observer)?;
        }
        if corpus.is_none() {
            // Each workload takes the settings that it knows later. One that none knows is refused here.
            adjustments.apply(&mut workloads.clone(), &builds)?;
        }
        let scripts = workloads
            .iter()
            .map(|workload| (workload.name().to_owned(), scripts::of(workload)))
            .collect();
        let inputs = Self {
            workloads,
            candidates_workloads,
            baseline_copies,
            file_findings,
            builds,
            notes,
            is_guessed: to_guess.is_some(),
            scripts,
            corpus,
            applications: None,
            counts: timed.map(|timed| (timed.workload, timed.count)).collect(),
            sources,
            _scratch: scratch,
            _reader: reader,
        };
        observer(Progress::Read(&inputs.files()));
        Ok(inputs)
    }

    fn of_applications(loaded: application::Loaded) -> Self {
        Self {
            workloads: Vec::new(),
            candidates_workloads: BTreeSet::new(),
            baseline_copies: Vec::new(),
            file_findings: Vec::new(),
            builds: loaded.builds,
            notes: Vec::new(),
            is_guessed: false,
            scripts: BTreeMap::new(),
            corpus: None,
            applications: Some(loaded.case),
            counts: BTreeMap::new(),
            sources: Vec::new(),
            _scratch: Some(loaded.scratch),
            _reader: Reader::default(),
        }
    }

    /// The workloads' data files and scripts, and the builds' sources.
    pub fn files(&self) -> Vec<PathBuf> {
        let data = self.workloads.iter().flat_map(|workload| &workload.data_files);
        let data = data.chain(&self.sources);
        data.chain(self.scripts.values().flatten().map(|(path, _)| path)).cloned().collect()
    }
}

/// Flags and defines that no compiler sees would compare the same code under different names.
fn check_reach(options: &Options, has_sources: impl Fn(usize) -> bool) -> Result<(), Error> {
    let compiled = options.builds.iter().enumerate().map(|(index, spec)| {
        let has_folder = matches!(spec.origin, Origin::Path(_) | Origin::Git { .. });
        (spec, has_sources(index) || has_folder && options.build_command.is_some())
    });
    let compiled: Vec<_> = compiled.collect();
    let cause = if compiled.iter().any(|(spec, is_so)| spec.flags.is_some() && !is_so) {
        "--flags reach no compiler\n  \
         name builds that hold sources, or give a --build-command that uses $BENCH_FLAGS"
    } else if !options.defines.is_empty() && !compiled.iter().any(|(_, is_so)| *is_so) {
        "-D reaches no compiler, since no build holds a source\n  an override is set with --set"
    } else {
        return Ok(());
    };
    Err(Error::Options(cause.to_owned()))
}

/// The workload files that lie among a corpus's shaders. The names of those that the baseline
/// lacks are added to `candidates_own`.
fn workloads_in(
    corpus: &Corpus,
    candidates_own: &mut BTreeSet<String>,
) -> Result<Vec<Arc<Workload>>, InputError> {
    let mut workloads = Vec::new();
    for (relative, (build, file)) in corpus.documents() {
        let source = Source::read(&file, relative)?;
        if source.is_meant_as_workload() {
            candidates_own.extend((build > 0).then(|| source.name.clone()));
            workloads.push(Arc::new(Workload::new(source)?));
        }
    }
    Ok(workloads)
}

fn unpack(inline: &[InlineWorkload], scratch: &Scratch) -> Result<Vec<Arc<Workload>>, Error> {
    let mut workloads = Vec::<Arc<Workload>>::new();
    for (index, source) in inline.iter().enumerate() {
        let workload = source.unpack(&scratch.path().join(index.to_string()))?;
        if workloads.iter().any(|other| other.name() == workload.name()) {
            return Err(Error::Options(format!("two workloads are called `{}`", workload.name())));
        }
        workloads.push(Arc::new(workload));
    }
    if workloads.is_empty() {
        return Err(Error::Options("there is no workload".to_owned()));
    }
    Ok(workloads)
}

fn guess(
    builds: &[Build],
    name: &str,
    observer: &mut Observer<'_>,
) -> Result<Vec<Arc<Workload>>, InputError> {
    let Guessed { draft, findings, runs_too_long } = guess_for_change(builds, name, None)?;
    let text = draft.text();
    observer(Progress::Guessed(&text));
    let document = Document { label: "the assumed workload".to_owned(), text };
    let source = Source { name: name.to_owned(), document, folder: Some(".".into()) };
    Ok(vec![Arc::new(Workload::new(source)?.guessed(findings, runs_too_long))])
}
