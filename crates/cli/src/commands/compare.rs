//! `bench` without a subcommand.

use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use shader_bench_engine::store::{Store, StoreError};
use shader_bench_engine::{Cancellation, Error, Progress, Run, Watcher};
use shader_bench_report::{Format, page};

use crate::exit::Exit;
use crate::flags::Flags;
use crate::options::{Invocation, PROJECT_FILE};
use crate::output::{self, Output};
use crate::{progress, signals, terminal};

pub fn run(flags: &Flags) -> Result<Exit> {
    let cancellation = signals::catch()?;
    let invocation = Invocation::new(flags)?;
    if let Some((out, html)) = invocation.out.as_ref().zip(invocation.html.as_ref()) {
        ensure!(!output::collide(out, html), "--html and --out name the same file");
    }
    match invocation.watch {
        true => watch(flags, invocation, &cancellation),
        false => compare(&invocation, &cancellation, progress::display()),
    }
}

fn compare(
    invocation: &Invocation,
    cancellation: &Cancellation,
    observer: impl FnMut(Progress<'_>),
) -> Result<Exit> {
    // Nothing is measured yet, so a place that takes no file is a bad option, and no lost result.
    let early = |error| match error {
        StoreError::Failed { .. } => anyhow!(error),
        other => anyhow!("{other}"),
    };
    let html = invocation.html.as_deref().map(|path| Output::for_report(path, Format::Html));
    let mut html = html.transpose().map_err(early)?;
    let out = invocation.out.as_deref().map(Output::for_record).transpose().map_err(early)?;
    let mut out = out.unwrap_or_else(|| Output::File(Store::fresh()));

    let observer = signals::ending_planning(observer);
    let run = Run::new(&invocation.options).cancelled_by(cancellation).on_progress(observer);
    let outcome = run.saved_to(out.store()).compare();
    let mut outcome = outcome.map_err(|error| match (error, &invocation.resume) {
        (Error::Store(error), _) => early(error),
        (error @ Error::Changed(_), Some(path)) => {
            anyhow!("cannot resume {}: {error}", path.display())
        }
        (error, _) => error.into(),
    })?;
    if let Some(error) = &outcome.stopped_by {
        terminal::error(format!("{error}\n  finish the run later with --resume"));
    }

    outcome.show_in_browser(shader_bench_report::in_short);
    let record = &outcome.record;
    let saved = if out.store().is_some() { outcome.saved } else { out.write(&record.to_json()) };
    let mut outputs = vec![("Record", &out, saved)];
    if let Some(html) = &mut html {
        let written = html.write(&page(record, &outcome.exhibits));
        outputs.push(("Report", html, written));
    }
    let exit = Exit::of(record, &output::summarise(record, outputs));
    Ok(signals::received().map_or(exit, Exit::Signal))
}

/// Ends only by a signal, or on a fault that no saved file can mend.
fn watch(flags: &Flags, mut invocation: Invocation, cancellation: &Cancellation) -> Result<Exit> {
    ensure!(invocation.resume.is_none(), "--watch starts each run anew, so it cannot --resume");
    let mut unreadable = None;
    loop {
        let outputs: Vec<&Path> =
            invocation.out.iter().chain(&invocation.html).map(|path| &**path).collect();
        let mut watcher = Watcher::new(&invocation.options, &outputs)?;
        watcher.add_file(PROJECT_FILE.as_ref())?;
        let mut display = progress::display();
        let mut followed = Ok(());
        let observer = |progress: Progress<'_>| match progress {
            Progress::Read(files) if followed.is_ok() => {
                followed = files.iter().try_for_each(|file| watcher.add_file(file))
            }
            other => display(other),
        };
        let ended = unreadable.map_or_else(|| compare(&invocation, cancellation, observer), Err);
        followed?;
        if let Err(error) = ended.as_ref().map(drop)
            && !cancellation.is_cancelled()
        {
            terminal::error(format!("{error:#}"));
        }
        let on_idle = || terminal::tell("Watching for changes. Ctrl-C stops.");
        let changed = watcher.wait(cancellation, on_idle).ok_or(Error::Cancelled)?;
        let here = std::env::current_dir().unwrap_or_default();
        terminal::tell(format!(
            "{} changed",
            changed.strip_prefix(here).unwrap_or(&changed).display()
        ));
        unreadable = Invocation::new(flags).map(|anew| invocation = anew).err();
    }
}
