//! Runs the selected cases a few at a time.

use std::collections::{HashMap, HashSet};

use shader_bench_record::{Case, Record, RuntimeName, Sources, Status, Verdict};

use crate::agenda::Agenda;
use crate::error::Error;
use crate::options::Options;
use crate::spool::{Listed, Spool};
use crate::supervisor::Supervisor;
use crate::worker::Worker;

const MOST_WORKERS: usize = 8;
/// A further worker pays for opening its devices only if it gets this many cases.
const CASES_FOR_A_WORKER: usize = 8;
/// Each of several workers checks so many before any is timed. One slow check then holds up the
/// others for less of the time, and their data is still small.
const GUESSES_IN_A_BATCH: usize = 5;
/// The guesses that one worker is given at once, if there is no other.
const GUESSES_IN_AN_ORDER: usize = 16;
/// Other cases are given in whole families, until an order has this many.
const CASES_IN_AN_ORDER: usize = 256;
/// The sources that are kept for a page.
const MAX_SOURCE_BYTES: usize = 8 << 20;

/// Says whether all is done, which it is not if the run was cancelled. `workers` holds at least one.
pub fn run(
    spool: &Spool,
    supervisor: &mut Supervisor<'_, '_>,
    workers: &mut Vec<Worker>,
) -> Result<bool, Error> {
    let ending = measure(spool, supervisor, workers);
    // A page waits for the summary.
    let done = workers.iter_mut().filter(|worker| worker.runtime != RuntimeName::Browser);
    // A driver takes a while to let go of each.
    std::thread::scope(|scope| done.for_each(|worker| drop(scope.spawn(|| worker.stop()))));
    let Supervisor { journal, options, cancellation, compilation, .. } = supervisor;
    journal.exhibits.sources.extend(sources(spool, &journal.record)?);
    if !ending? {
        return Ok(false);
    }
    if let Some(compilation) = compilation {
        compilation.add_to(&mut journal.record, spool, options, cancellation)?;
    }
    Ok(!cancellation.is_cancelled())
}

/// Starts or ends workers until there are as many as this many guesses call for.
pub fn staff(workers: &mut Vec<Worker>, guesses: usize, options: &Options) -> Result<(), Error> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let usual = (cores / 2).min(MOST_WORKERS).min(guesses / CASES_FOR_A_WORKER);
    let count = options.jobs.unwrap_or(usual).min(guesses).max(1);
    workers.truncate(count);
    while workers.len() < count {
        workers.push(Worker::spawn(options)?);
    }
    Ok(())
}

fn measure(
    spool: &Spool,
    supervisor: &mut Supervisor<'_, '_>,
    workers: &mut Vec<Worker>,
) -> Result<bool, Error> {
    let done: HashSet<_> =
        supervisor.journal.record.cases.iter().map(|entry| entry.shared_id().to_owned()).collect();
    let (mut light, heavy): (Vec<_>, Vec<_>) =
        spool.families.iter().partition(|family| family[0].is_light);
    light.retain(|family| !done.contains(&family[0].id));
    staff(workers, light.len(), supervisor.options)?;
    let count = workers.len();
    let light: Vec<_> = light.into_iter().flatten().collect();
    for order in
        light.chunks(if count > 1 { count * GUESSES_IN_A_BATCH } else { GUESSES_IN_AN_ORDER })
    {
        enter(spool, order, supervisor)?;
        if count > 1 {
            supervisor.run_together(workers)?;
        }
        if !supervisor.run(&mut workers[0])? {
            return Ok(false);
        }
    }
    let mut heavy = heavy.into_iter().peekable();
    while heavy.peek().is_some() {
        workers.truncate(1);
        let mut order = Vec::new();
        while order.len() < CASES_IN_AN_ORDER
            && let Some(family) = heavy.next()
        {
            order.extend(family);
        }
        enter(spool, &order, supervisor)?;
        if !supervisor.run(&mut workers[0])? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Makes these cases the agenda. Those of which nothing runs go straight into the record.
fn enter(
    spool: &Spool,
    order: &[&Listed],
    supervisor: &mut Supervisor<'_, '_>,
) -> Result<(), Error> {
    let resolved = spool.cases(order)?;
    for entry in resolved.settled.into_iter().flat_map(|case| case.entries) {
        supervisor.journal.add(entry);
    }
    if let Some(compilation) = &mut supervisor.compilation {
        compilation.begin(&resolved.planned, &supervisor.journal.record, supervisor.options);
    }
    supervisor.agenda =
        Agenda { cases: resolved.planned, defaults: resolved.defaults, ..Agenda::default() };
    Ok(())
}

/// Those of the cases that went wrong go first, and then those whose time changed.
fn sources(spool: &Spool, record: &Record) -> Result<Sources, Error> {
    let listed: HashMap<_, _> =
        spool.families.iter().flatten().map(|case| (&*case.id, case)).collect();
    let rank = |case: &&Case| {
        let has_changed = matches!(case.verdict, Some(Verdict::Slower | Verdict::Faster));
        (!case.status.is_fault(), !has_changed, case.status != Status::Ok)
    };
    let mut entries = Vec::from_iter(&record.cases);
    let mut sources = Sources::new();
    let mut bytes = 0;
    entries.sort_by_key(rank);
    let mut seen = HashSet::new();
    let extents = entries.iter().filter_map(|entry| Some(listed.get(entry.shared_id())?.sources));
    for extent in extents.filter(|extent| seen.insert(*extent)) {
        if bytes > MAX_SOURCE_BYTES {
            break;
        }
        for (hash, texts) in spool.sources(extent)? {
            let length: usize = texts.iter().map(|(_, text)| text.len()).sum();
            bytes += sources.insert(hash, texts).map_or(length, |_| 0);
        }
    }
    Ok(sources)
}
