//! A comparison, from its options to its record.

use std::borrow::Cow;
use std::time::Instant;

use shader_bench_builds::shell::Deadline;
use shader_bench_builds::{BuildSpec, with_commits};
use shader_bench_record::{Exhibits, Record, RuntimeName};
use shader_bench_runner::{Machine, Settings};
use shader_bench_shader::STACK_BYTES;

use crate::agenda::Agenda;
use crate::application;
use crate::compilation::Compilation;
use crate::error::Error;
use crate::images::Images;
use crate::inputs::Inputs;
use crate::journal::Journal;
use crate::machine_code::Compilers;
use crate::new_record::new_record;
use crate::options::Options;
use crate::profile::Profiles;
use crate::progress::{Cancellation, Observer, Progress};
use crate::rounds;
use crate::selection::{Selected, select};
use crate::spool::Spool;
use crate::store::{Store, StoreError};
use crate::supervisor::Supervisor;
use crate::worker::Worker;

/// Runs a comparison to its end, in silence, and keeps nothing on the disk.
pub fn compare(options: &Options) -> Result<Record, Error> {
    let Outcome { record, stopped_by, .. } = Run::new(options).compare()?;
    stopped_by.map_or(Ok(record), Err)
}

/// A comparison that can be followed, cancelled and saved.
pub struct Run<'a> {
    options: Cow<'a, Options>,
    observer: Box<Observer<'a>>,
    cancellation: Cancellation,
    store: Option<&'a mut Store>,
}

/// What came of a run that got as far as measuring.
#[derive(Debug)]
pub struct Outcome {
    /// Its status is `Interrupted` if the run was cancelled or stopped.
    pub record: Record,
    /// What ended the run early, other than cancelling it.
    pub stopped_by: Option<Error>,
    /// Whether the store, if there is one, has all of the record.
    pub saved: Result<(), StoreError>,
    /// For the HTML report.
    pub exhibits: Exhibits,
    /// Reaped when this is dropped, so that the report need not wait for the driver to let go.
    parts: Vec<Part>,
}

/// The part of a run that is on one runtime.
struct Part {
    options: Options,
    spool: Spool,
    workers: Vec<Worker>,
    /// Machine code and compile times are those of wgpu alone.
    compilation: Option<Compilation>,
}

impl std::fmt::Debug for Part {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.workers.fmt(formatter)
    }
}

/// One for each runtime, with its options.
type Workers = Vec<(Options, Worker)>;

impl Outcome {
    /// Puts a text on the page of the runtime `browser`, if that is still open. `text` gives its
    /// headline and the rest.
    pub fn show_in_browser(&mut self, text: impl Fn(&Record) -> [String; 2]) {
        let workers = self.parts.iter_mut().flat_map(|part| &mut part.workers);
        for worker in workers.filter(|worker| worker.runtime == RuntimeName::Browser) {
            worker.show(text(&self.record));
        }
    }
}

impl<'a> Run<'a> {
    pub fn new(options: &'a Options) -> Self {
        Self {
            options: Cow::Borrowed(options),
            observer: Box::new(|_| {}),
            cancellation: Default::default(),
            store: None,
        }
    }

    /// `observer` is called on the calling thread. Timing goes on meanwhile, so keep it light.
    pub fn on_progress(self, observer: impl FnMut(Progress<'_>) + 'a) -> Self {
        Self { observer: Box::new(observer), ..self }
    }

    pub fn cancelled_by(self, cancellation: &Cancellation) -> Self {
        Self { cancellation: cancellation.clone(), ..self }
    }

    /// Keeps the record there as it grows, and the pictures of wrong textures beside it.
    pub fn saved_to(self, store: impl Into<Option<&'a mut Store>>) -> Self {
        Self { store: store.into(), ..self }
    }

    /// Fails only before anything is measured.
    pub fn compare(self) -> Result<Outcome, Error> {
        stacker::grow(STACK_BYTES, || self.measure())
    }

    /// The ids of the cases that [`Self::compare`] would run, on the first runtime.
    pub fn list(mut self) -> Result<Vec<String>, Error> {
        stacker::grow(STACK_BYTES, || {
            self.options.to_mut().runtimes.truncate(1);
            let (profiles, inputs, mut workers) = self.open()?;
            let (options, worker) = &mut workers[0];
            // The sizes depend on the adapter.
            let machine = worker.opened(&self.cancellation, &mut *self.observer)?;
            let selection = self.select(options, &inputs, &profiles, &machine)?.selection;
            Ok(selection.shard.map_or(selection.cases, |shard| shard.cases))
        })
    }

    fn open(&mut self) -> Result<(Profiles, Inputs, Workers), Error> {
        if self.options.builds.iter().any(BuildSpec::is_range) {
            let deadline = Deadline {
                timeout: self.options.build_timeout,
                cancelled: self.cancellation.flag(),
            };
            self.options.to_mut().builds = with_commits(&self.options.builds, deadline)?;
        }
        if let Some(edited) = application::with_edited_shaders(&self.options) {
            self.options = Cow::Owned(edited);
        }
        let options = &*self.options;
        options.validate()?;
        let is_on_them = |record: &Record| {
            record.each_runtime().map(|own| &own.runtime.name).eq(&options.runtimes)
        };
        if !options.resumed.iter().all(is_on_them) {
            return Err(Error::Changed("runtime"));
        }
        let profiles = Profiles::load(&options.profile, options.timeout)?;
        let spawn = || -> Result<Workers, Error> {
            let each = options.runtimes.iter().map(|&runtime| options.on(runtime));
            each.map(|own| Worker::spawn(&own).map(|worker| (own, worker))).collect()
        };
        // Devices open while the inputs are read, but not beside a build, which may take minutes.
        let early = options.build_command.is_none().then(spawn).transpose()?;
        let inputs = Inputs::load(options, &profiles, &self.cancellation, &mut *self.observer)?;
        Ok((profiles, inputs, early.map_or_else(spawn, Ok)?))
    }

    fn select(
        &mut self,
        options: &Options,
        inputs: &Inputs,
        profiles: &Profiles,
        machine: &Machine,
    ) -> Result<Selected, Error> {
        let adapter = (profiles.for_adapter(machine.software_renderer), machine.software_renderer);
        select(inputs, options, adapter, &self.cancellation, &mut *self.observer)
    }

    fn measure(mut self) -> Result<Outcome, Error> {
        let start = Instant::now();
        let (profiles, inputs, workers) = self.open()?;
        // Small enough for readers that hold every JSON number in a float.
        let fresh_seed = rand::random::<u32>().into();
        let is_only_runtime = workers.len() == 1;
        let mut parts = Vec::new();
        let mut records = Vec::new();
        for (options, mut worker) in workers {
            // The shaders of two applications are not paired one by one.
            let has_code = options.runtime() == RuntimeName::Wgpu && inputs.applications.is_none();
            let compilers = has_code.then(|| Compilers::start(&options));
            let machine = worker.opened(&self.cancellation, &mut *self.observer)?;
            let mut workers = vec![worker];
            // Their devices open during the search. Those of a later runtime might do so during samples.
            if is_only_runtime && has_code {
                rounds::staff(&mut workers, likely_guesses(&inputs, &options), &options)?;
            }
            let selected = self.select(&options, &inputs, &profiles, &machine)?;
            let is_software = machine.software_renderer;
            let profile = match inputs.corpus {
                Some(_) => profiles.for_corpus(is_software, selected.cases),
                None => profiles.for_adapter(is_software).clone(),
            };
            records.push(new_record(&options, &inputs, machine, &profile, &selected, fresh_seed)?);
            let compiling = profiles.compiling(is_software);
            let compilation = compilers.map(|compilers| Compilation::new(compilers, compiling));
            parts.push(Part { options, spool: selected.spool, workers, compilation });
        }
        let left =
            records.iter().map(|own| own.planned().len().saturating_sub(own.cases.len())).sum();

        let Self { mut observer, cancellation, store, .. } = self;
        let images = store.as_ref().map(|store| Images::beside(store.path(), &inputs.files()));
        let mut journal = Journal::open(records, store.zip(images), &mut *observer, start)?;
        (journal.observer)(Progress::Started(left));
        let mut ending = Ok(true);
        for Part { options, spool, workers, compilation } in &mut parts {
            let mut supervisor = Supervisor {
                settings: settings(&journal.record, &inputs, is_only_runtime),
                journal: &mut journal,
                agenda: Agenda::default(),
                options,
                cancellation: &cancellation,
                clocks_raised_at: start,
                compilation: compilation.as_mut(),
            };
            ending = rounds::run(spool, &mut supervisor, workers);
            if !matches!(ending, Ok(true)) {
                break;
            }
            journal.go_to_next_runtime();
        }
        let exhibits = std::mem::take(&mut journal.exhibits);
        let (record, saved) = journal.close(matches!(ending, Ok(true)));
        let stopped_by = ending.err().filter(|_| !cancellation.is_cancelled());
        Ok(Outcome { record, stopped_by, saved, exhibits, parts })
    }
}

/// The changed shaders of a corpus, if this run takes them all and has no workloads.
fn likely_guesses(inputs: &Inputs, options: &Options) -> usize {
    let is_plain = inputs.workloads.is_empty()
        && options.filter.is_none()
        && options.shard.is_none()
        && options.resumed.is_none();
    let Some(corpus) = inputs.corpus.as_ref().filter(|_| is_plain) else { return 0 };
    corpus.shaders.iter().filter(|(name, own)| !own.is_equal() && !corpus.is_header(name)).count()
}

/// For the workers of `record`'s runtime.
fn settings(record: &Record, inputs: &Inputs, is_only_runtime: bool) -> Settings {
    // The GL back end adds its checks whatever it is asked.
    let is_gl = record.devices.iter().any(|device| device.adapter.backend == "gl");
    Settings {
        labels: inputs.builds.iter().map(|build| build.label.clone()).collect(),
        profile: record.profile.clone(),
        cache: record.cache,
        seed: record.seed,
        stated_seed: record.stated_seed(),
        order_seed: record.order_seed,
        fail_if_slower: record.fail_if_slower,
        fail_if_more_work: record.fail_if_more_work,
        is_guessed: inputs.is_guessed,
        accept: record.accept.clone(),
        intervals: record.intervals(),
        times_without_checks: is_only_runtime && record.runtime.name == RuntimeName::Wgpu && !is_gl,
        compiles_together: true,
    }
}
