//! Runs ordinary comparisons whose truth is known, to learn what a machine can resolve.

mod findings;
mod suite;

use shader_bench_builds::shell::Scratch;
use shader_bench_builds::{BuildError, BuildSpec};

pub use self::findings::Findings;
use crate::error::Error;
use crate::options::{Options, Workloads};
use crate::progress::{Cancellation, Progress};
use crate::run::{Outcome, Run};
use crate::store::write_new;
use crate::worker::Worker;

pub struct SelfTest {
    /// In thousandths, ascending.
    planted: Vec<u32>,
    is_software: bool,
}

impl SelfTest {
    /// `percentages` are the sizes of the extra work to plant. 30 is always among them. The sizes
    /// of the workloads depend on the adapter that `options` choose.
    pub fn new(
        percentages: &[f64],
        options: &Options,
        cancellation: &Cancellation,
        mut observer: impl FnMut(Progress<'_>),
    ) -> Result<Self, Error> {
        let thousandths = percentages.iter().map(|percent| (percent * 10.0).round() as u32);
        let mut planted: Vec<_> = thousandths.chain([findings::OBVIOUS]).collect();
        if !planted.iter().all(|percent| (1..=500).contains(percent)) {
            return Err(Error::Options("--plant takes percentages from 0.1 to 50".to_owned()));
        }
        planted.sort_unstable();
        planted.dedup();
        let machine = Worker::spawn(options)?.opened(cancellation, &mut observer)?;
        Ok(Self { planted, is_software: machine.software_renderer })
    }

    /// Paths and texts under `workloads/`, `baseline/` and `candidate/`.
    pub fn files(&self) -> Vec<(String, String)> {
        suite::files(&self.planted, self.is_software)
    }

    /// `options` gives all but the builds and workloads. Its filter spares the planted workloads.
    pub fn run(
        &self,
        options: &Options,
        runs: Option<u32>,
        cancellation: &Cancellation,
        mut observer: impl FnMut(Progress<'_>),
    ) -> Result<Findings, Error> {
        let scratch = Scratch::new().map_err(BuildError::Scratch)?;
        write_new(scratch.path(), &self.files())?;
        let path = |name| scratch.path().join(name);
        let mut records = Vec::new();
        for run in 0..runs.unwrap_or(if self.is_software { 2 } else { 4 }).max(1) {
            let options = Options {
                builds: vec![BuildSpec::path(path("baseline")), BuildSpec::path(path("candidate"))],
                workloads: Workloads::Path(path("workloads")),
                filter: options.filter.as_ref().map(|filter| format!("^planted/|{filter}")),
                seed: options.seed.map(|seed| seed.wrapping_add(run.into())),
                ..options.clone()
            };
            let run = Run::new(&options).cancelled_by(cancellation).on_progress(&mut observer);
            let Outcome { record, stopped_by, .. } = run.compare()?;
            cancellation.check()?;
            stopped_by.map_or(Ok(()), Err)?;
            records.push(record);
        }
        Ok(findings::summarise(&records, &self.planted))
    }
}
