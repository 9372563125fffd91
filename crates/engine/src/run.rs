//! A comparison, from its options to its record.

use std::borrow::Cow;
use std::time::Instant;

use shader_bench_builds::shell::Deadline;
use shader_bench_builds::{BuildSpec, with_commits};
use shader_bench_record::{Exhibits, Record};
use shader_bench_runner::Settings;
use shader_bench_shader::STACK_BYTES;

use crate::agenda::Agenda;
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
    _worker: (Vec<Worker>, Compilers),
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

    /// The ids of the cases that [`Self::compare`] would run.
    pub fn list(mut self) -> Result<Vec<String>, Error> {
        stacker::grow(STACK_BYTES, || {
            let (profiles, inputs, mut worker) = self.open()?;
            // The sizes depend on the adapter.
            let machine = worker.opened(&self.cancellation, &mut *self.observer)?;
            let selection = self.select(&inputs, &profiles, machine.software_renderer)?.selection;
            Ok(selection.shard.map_or(selection.cases, |shard| shard.cases))
        })
    }

    fn open(&mut self) -> Result<(Profiles, Inputs, Worker), Error> {
        if self.options.builds.iter().any(BuildSpec::is_range) {
            let deadline = Deadline {
                timeout: self.options.build_timeout,
                cancelled: self.cancellation.flag(),
            };
            self.options.to_mut().builds = with_commits(&self.options.builds, deadline)?;
        }
        let options = &*self.options;
        options.validate()?;
        let profiles = Profiles::load(&options.profile, options.timeout)?;
        // Devices open while the inputs are read, but not beside a build, which may take minutes.
        let early = options.build_command.is_none().then(|| Worker::spawn(options)).transpose()?;
        let inputs = Inputs::load(options, &profiles, &self.cancellation, &mut *self.observer)?;
        Ok((profiles, inputs, early.map_or_else(|| Worker::spawn(options), Ok)?))
    }

    fn select(
        &mut self,
        inputs: &Inputs,
        profiles: &Profiles,
        is_software: bool,
    ) -> Result<Selected, Error> {
        let adapter = (profiles.for_adapter(is_software), is_software);
        select(inputs, &self.options, adapter, &self.cancellation, &mut *self.observer)
    }

    fn measure(mut self) -> Result<Outcome, Error> {
        let start = Instant::now();
        let (profiles, inputs, mut worker) = self.open()?;
        let mut compilers = Compilers::start(&self.options);
        let machine = worker.opened(&self.cancellation, &mut *self.observer)?;
        let selected = self.select(&inputs, &profiles, machine.software_renderer)?;
        let profile = match inputs.corpus {
            Some(_) => profiles.for_corpus(machine.software_renderer, selected.cases),
            None => profiles.for_adapter(machine.software_renderer).clone(),
        };
        let compiling = profiles.compiling(machine.software_renderer);
        let Self { options, mut observer, cancellation, store } = self;
        let options = &*options;
        let record = new_record(options, &inputs, machine, &profile, &selected)?;
        let left = record.planned().len().saturating_sub(record.cases.len());

        let settings = Settings {
            labels: inputs.builds.iter().map(|build| build.label.clone()).collect(),
            profile: record.profile.clone(),
            cache: record.cache,
            seed: record.seed,
            stated_seed: record.stated_seed(),
            order_seed: record.order_seed,
            fail_if_slower: record.fail_if_slower,
            accept: record.accept.clone(),
            intervals: record.intervals(),
        };

        let images = store.as_ref().map(|store| Images::beside(store.path(), &inputs.files()));
        let mut journal = Journal::open(record, store.zip(images), &mut *observer, start)?;
        (journal.observer)(Progress::Started(left));
        let mut supervisor = Supervisor {
            journal: &mut journal,
            settings,
            agenda: Agenda::default(),
            options,
            cancellation: &cancellation,
            clocks_raised_at: start,
        };
        let mut workers = vec![worker];
        let ending =
            rounds::run(&selected.spool, &mut supervisor, &mut workers, &mut compilers, compiling);
        let exhibits = std::mem::take(&mut journal.exhibits);
        let (record, saved) = journal.close(matches!(ending, Ok(true)));
        let stopped_by = ending.err().filter(|_| !cancellation.is_cancelled());
        Ok(Outcome { record, stopped_by, saved, exhibits, _worker: (workers, compilers) })
    }
}
