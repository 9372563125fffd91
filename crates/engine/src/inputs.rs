//! Reads the workloads and the builds.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use shader_bench_builds::document::{Document, InputError};
use shader_bench_builds::shell::{Deadline, Scratch};
use shader_bench_builds::{Build, BuildError, Loaded, Request, Wanted};
use shader_bench_workload::{Adjustments, Source, Workload, starter};

use crate::error::Error;
use crate::inline::InlineWorkload;
use crate::options::{Options, Workloads};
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
    /// Holds the files of inline workloads.
    _scratch: Option<Scratch>,
}

impl Inputs {
    pub fn load(
        options: &Options,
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
        let request = Request {
            wanted: &wanted,
            command: options.build_command.as_deref(),
            deadline: Deadline { timeout: options.build_timeout, cancelled: cancellation.flag() },
            notes_unused_changes: options.only_changed,
        };
        let loaded = shader_bench_builds::load(&options.builds, request);
        cancellation.check()?;
        let Loaded { builds, notes } = loaded?;
        if let Some(name) = &to_guess {
            workloads = guess(&builds[0], name, observer)?;
        }
        let adjustments =
            Adjustments { sizes: options.sizes.clone(), settings: options.settings.clone() };
        adjustments.apply(&mut workloads, &builds)?;
        let scripts = workloads.iter().map(|it| (it.name().to_owned(), scripts::of(it))).collect();
        let is_guessed = to_guess.is_some();
        let inputs = Self { workloads, builds, notes, is_guessed, scripts, _scratch: scratch };
        observer(Progress::Read(&inputs.files()));
        Ok(inputs)
    }

    /// The workloads' data files and scripts.
    pub fn files(&self) -> Vec<PathBuf> {
        let data = self.workloads.iter().flat_map(|workload| &workload.data_files);
        data.chain(self.scripts.values().flatten().map(|(path, _)| path)).cloned().collect()
    }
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
    let text = starter(&baseline.shaders[name], name)
        .map_err(|error| InputError(error.detail.clone().unwrap_or(error.to_string())))?;
    observer(Progress::Guessed(&text));
    let document = Document { label: "the assumed workload".to_owned(), text };
    let source = Source { name: name.to_owned(), document, folder: Some(".".into()) };
    Ok(vec![Arc::new(Workload::new(source)?)])
}
