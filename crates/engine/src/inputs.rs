//! Reads the workloads and the builds.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use shader_bench_builds::document::{Document, InputError};
use shader_bench_builds::shell::{Deadline, Scratch};
use shader_bench_builds::{Build, BuildError, Loaded, Origin, Request, Wanted};
use shader_bench_workload::{Adjustments, Source, Workload, starter_of, variants};

use crate::error::Error;
use crate::inline::InlineWorkload;
use crate::options::{Options, Workloads};
use crate::profile::Profiles;
use crate::progress::{Cancellation, Observer, Progress};
use crate::scripts;

pub struct Inputs {
    pub workloads: Vec<Arc<Workload>>,
    /// The baseline first.
    pub builds: Vec<Build>,
    /// On how the builds' files were matched.
    pub notes: Vec<String>,
    /// Whether the workloads were made up from the baseline's reflection.
    pub is_guessed: bool,
    /// By workload: the files that its reference command names, each with its hash.
    pub scripts: BTreeMap<String, Vec<(PathBuf, String)>>,
    /// The sources in the working tree, and all that they include.
    sources: Vec<PathBuf>,
    /// Holds the files of inline workloads.
    _scratch: Option<Scratch>,
}

impl Inputs {
    pub fn load(
        options: &Options,
        profiles: &Profiles,
        cancellation: &Cancellation,
        observer: &mut Observer<'_>,
    ) -> Result<Self, Error> {
        let shaders: Option<Vec<_>> =
            options.builds.iter().map(|build| build.origin.only_shader()).collect();
        let mut scratch = None;
        let (mut workloads, to_guess) = match (&options.workloads, shaders) {
            (Workloads::Path(path), _) => (Workload::load(path)?, None),
            (Workloads::Inline(inline), _) => {
                let scratch = scratch.insert(Scratch::new().map_err(BuildError::Scratch)?);
                (unpack(inline, scratch)?, None)
            }
            (Workloads::Automatic, Some(names)) => (Vec::new(), names.into_iter().next()),
            (Workloads::Automatic, None) => (Workload::builtin()?, None),
        };
        let mut wanted: Wanted =
            workloads.iter().map(|it| (it.name().to_owned(), it.shaders())).collect();
        wanted.extend(to_guess.iter().map(|name| (name.clone(), BTreeSet::from([name.clone()]))));
        for workload in workloads.iter_mut().filter(|_| !options.defines.is_empty()) {
            options.defines.iter().for_each(|define| Arc::make_mut(workload).define(define));
        }
        let adjustments =
            Adjustments { sizes: options.sizes.clone(), settings: options.settings.clone() };
        let request = Request {
            wanted: &wanted,
            variants: &variants(&adjustments.before_builds(&workloads), &profiles.both()),
            defines: &options
                .defines
                .iter()
                .map(|it| (it.name.clone(), it.value.clone()))
                .collect(),
            command: options.build_command.as_deref(),
            deadline: Deadline { timeout: options.build_timeout, cancelled: cancellation.flag() },
            notes_unused_changes: options.only_changed,
        };
        let loaded = shader_bench_builds::load(&options.builds, request);
        cancellation.check()?;
        let Loaded { builds, notes, sources } = loaded?;
        check_reach(options, &builds)?;
        if let Some(name) = &to_guess {
            workloads = guess(&builds[0], name, observer)?;
        }
        adjustments.apply(&mut workloads, &builds)?;
        let scripts = workloads.iter().map(|it| (it.name().to_owned(), scripts::of(it))).collect();
        let is_guessed = to_guess.is_some();
        let inputs =
            Self { workloads, builds, notes, is_guessed, scripts, sources, _scratch: scratch };
        observer(Progress::Read(&inputs.files()));
        Ok(inputs)
    }

    /// The workloads' data files and scripts, and the builds' sources.
    pub fn files(&self) -> Vec<PathBuf> {
        let data = self.workloads.iter().flat_map(|workload| &workload.data_files);
        let data = data.chain(&self.sources);
        data.chain(self.scripts.values().flatten().map(|(path, _)| path)).cloned().collect()
    }
}

/// Flags and defines that no compiler sees would compare the same code under different names.
fn check_reach(options: &Options, builds: &[Build]) -> Result<(), Error> {
    let compiled = options.builds.iter().zip(builds).map(|(spec, build)| {
        let has_folder = matches!(spec.origin, Origin::Path(_) | Origin::Git { .. });
        (spec, !build.made.is_empty() || has_folder && options.build_command.is_some())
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
    baseline: &Build,
    name: &str,
    observer: &mut Observer<'_>,
) -> Result<Vec<Arc<Workload>>, InputError> {
    let text = starter_of(baseline, name, None)?;
    observer(Progress::Guessed(&text));
    let document = Document { label: "the assumed workload".to_owned(), text };
    let source = Source { name: name.to_owned(), document, folder: Some(".".into()) };
    Ok(vec![Arc::new(Workload::new(source)?)])
}
