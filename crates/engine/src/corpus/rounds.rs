//! Runs a corpus a few cases at a time.

use std::collections::{HashMap, HashSet};

use shader_bench_builds::BuildError;
use shader_bench_record::{Case, Record, Sources, Status, Verdict};

use super::spool::{Listed, Resolved, Spool};
use crate::agenda::Agenda;
use crate::compile_time::Compiling;
use crate::error::Error;
use crate::machine_code::{Compilers, programs_of};
use crate::supervisor::Supervisor;
use crate::worker::Worker;

const MOST_WORKERS: usize = 8;
/// A further worker pays for opening its devices only if it gets this many cases.
const CASES_FOR_A_WORKER: usize = 8;
/// The cases that one worker is given at once, if there is no other.
const CASES_IN_AN_ORDER: usize = 16;
const CASES_COMPILED_AT_ONCE: usize = 64;
/// Each such round of timing pipelines starts its processes anew.
const CASES_CREATED_AT_ONCE: usize = 256;
/// The sources that are kept for a page.
const MAX_SOURCE_BYTES: usize = 8 << 20;

fn read(spool: &Spool, listed: &Listed) -> Result<(Resolved, Sources), Error> {
    Ok(spool.read(listed).map_err(BuildError::Scratch)?)
}

/// Says whether all is done, which it is not if the run was cancelled. `workers` holds one.
pub fn run(
    spool: &Spool,
    supervisor: &mut Supervisor<'_, '_>,
    workers: &mut Vec<Worker>,
    compilers: &mut Compilers,
    compiling: Compiling,
) -> Result<bool, Error> {
    let ending = measure(spool, supervisor, workers);
    workers.iter_mut().for_each(|worker| drop(worker.stop()));
    let Supervisor { journal, options, cancellation, .. } = supervisor;
    let all: Vec<_> = spool.families.iter().flatten().collect();
    journal.exhibits.sources = sources(spool, &all, &journal.record)?;
    if !ending? {
        return Ok(false);
    }
    for cases in all.chunks(CASES_COMPILED_AT_ONCE) {
        let mut programs = HashMap::new();
        for listed in cases {
            let own = match read(spool, listed)?.0 {
                Resolved::Planned(case, _) => programs_of(&case),
                Resolved::Settled(_, programs) => programs,
            };
            programs.insert(listed.id.clone(), own);
        }
        compilers.add_to(&mut journal.record, &programs, options, cancellation);
    }
    let entries = journal.record.cases.iter().filter(|it| compiling.wants(it, &journal.record));
    let wanted: HashSet<_> = entries.map(|entry| entry.shared_id().to_owned()).collect();
    let wanted: Vec<_> = all.iter().filter(|listed| wanted.contains(&listed.id)).collect();
    for listed in wanted.chunks(CASES_CREATED_AT_ONCE).take_while(|_| !cancellation.is_cancelled())
    {
        let mut cases = Vec::new();
        for listed in listed {
            if let Resolved::Planned(case, _) = read(spool, listed)?.0 {
                cases.push(*case);
            }
        }
        compiling.add_to(&mut journal.record, &cases, options, cancellation);
    }
    Ok(!cancellation.is_cancelled())
}

fn measure(
    spool: &Spool,
    supervisor: &mut Supervisor<'_, '_>,
    workers: &mut Vec<Worker>,
) -> Result<bool, Error> {
    let done: HashSet<_> =
        supervisor.journal.record.cases.iter().map(|it| it.shared_id().to_owned()).collect();
    let (mut light, heavy): (Vec<_>, Vec<_>) =
        spool.families.iter().partition(|family| family[0].is_light);
    light.retain(|family| !done.contains(&family[0].id));
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let usual = (cores / 2).min(MOST_WORKERS).min(light.len() / CASES_FOR_A_WORKER);
    let count = supervisor.options.jobs.unwrap_or(usual).min(light.len()).max(1);
    for _ in 1..count {
        workers.push(Worker::spawn(supervisor.options)?);
    }
    let mut light = light.into_iter().flatten().peekable();
    while light.peek().is_some() {
        supervisor.agenda = Agenda::default();
        let room = if count > 1 { count } else { CASES_IN_AN_ORDER };
        while supervisor.agenda.cases.len() < room
            && let Some(listed) = light.next()
        {
            enter(read(spool, listed)?.0, supervisor);
        }
        if count > 1 {
            supervisor.run_together(workers)?;
        }
        if !supervisor.run(&mut workers[0])? {
            return Ok(false);
        }
    }
    workers.truncate(1);
    for family in heavy {
        supervisor.agenda = Agenda::default();
        for listed in family {
            enter(read(spool, listed)?.0, supervisor);
        }
        if !supervisor.run(&mut workers[0])? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn enter(resolved: Resolved, supervisor: &mut Supervisor<'_, '_>) {
    match resolved {
        Resolved::Planned(case, defaults) => {
            supervisor.agenda.cases.push(*case);
            supervisor.agenda.defaults.extend(defaults.map(|it| *it));
        }
        Resolved::Settled(entries, _) => {
            entries.into_iter().for_each(|it| supervisor.journal.add(it))
        }
    }
}

/// Those of the cases that went wrong go first, and then those whose time changed.
fn sources(spool: &Spool, all: &[&Listed], record: &Record) -> Result<Sources, Error> {
    let listed: HashMap<_, _> = all.iter().map(|&it| (&*it.id, it)).collect();
    let rank = |case: &&Case| {
        let has_changed = matches!(case.verdict, Some(Verdict::Slower | Verdict::Faster));
        (!case.status.is_fault(), !has_changed, case.status != Status::Ok)
    };
    let (mut entries, mut sources, mut bytes) = (Vec::from_iter(&record.cases), Sources::new(), 0);
    entries.sort_by_key(rank);
    entries.dedup_by_key(|entry| entry.shared_id().to_owned());
    for listed in entries.iter().filter_map(|entry| listed.get(entry.shared_id())) {
        if bytes > MAX_SOURCE_BYTES {
            break;
        }
        for (hash, texts) in read(spool, listed)?.1 {
            let length: usize = texts.iter().map(|it| it.1.len()).sum();
            bytes += sources.insert(hash, texts).map_or(length, |_| 0);
        }
    }
    Ok(sources)
}
