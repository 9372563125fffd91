//! Watches workers, names the cause when one ends or hangs, and starts another for the rest.

use std::collections::{HashMap, VecDeque};
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use shader_bench_record::RuntimeName;
use shader_bench_runner::{Activity, Job, Phase, RacePlan, Settings, without_verdict};
use shader_bench_wgpu::{CLOCKS_RAISED_FOR, without_source};
use shader_bench_workload::{BuildId, CasePlan, Cause, NoVerdict};

use crate::agenda::Agenda;
use crate::compilation::Compilation;
use crate::error::Error;
use crate::journal::Journal;
use crate::options::Options;
use crate::progress::{Cancellation, Progress};
use crate::validation;
use crate::worker::{Event, Order, Request, Timing, Turn, WaitError, Worker};

/// A reference command is ended by the worker, which can then show its output.
const REFERENCE_GRACE: Duration = Duration::from_secs(3);

pub struct Supervisor<'a, 'j> {
    pub journal: &'a mut Journal<'j>,
    pub settings: Settings,
    pub agenda: Agenda,
    pub options: &'a Options,
    pub cancellation: &'a Cancellation,
    pub clocks_raised_at: Instant,
    pub compilation: Option<&'a mut Compilation>,
}

/// What a worker has been told to do and has not yet reported.
#[derive(Default)]
struct Outstanding {
    cases: Vec<String>,
    races: VecDeque<RacePlan>,
    /// What it said last, since it last finished something.
    activity: Option<Activity>,
    has_progressed: bool,
    is_waiting: bool,
    /// By case.
    spent_in_baseline: HashMap<String, Duration>,
}

impl Outstanding {
    fn of(jobs: &[Job]) -> Self {
        let mut outstanding = Self::default();
        for job in jobs {
            match job {
                Job::Family(family) => {
                    outstanding.cases.extend(family.cases.iter().map(|case| case.id.clone()))
                }
                Job::Batch(families) => {
                    let cases = families.iter().flat_map(|family| &family.cases);
                    outstanding.cases.extend(cases.map(|case| case.id.clone()));
                }
                Job::Race(race) => outstanding.races.push_back(race.clone()),
            }
        }
        outstanding
    }

    fn is_empty(&self) -> bool {
        self.cases.is_empty() && self.races.is_empty()
    }

    /// The build that the worker is running.
    fn build(&self) -> Option<BuildId> {
        self.activity.as_ref()?.build
    }

    /// The case whose time limit the worker's activity counts against.
    fn charged_case(&self) -> Option<&String> {
        let Activity { case, phase, .. } = self.activity.as_ref()?;
        matches!(phase, Phase::Data | Phase::FirstCheck | Phase::Timing | Phase::LastCheck)
            .then_some(case)
    }
}

/// The time that a worker has taken, in one wait for it.
#[derive(Default)]
struct Clocks {
    in_activity: Duration,
    by_case: HashMap<String, Duration>,
}

impl Clocks {
    fn advance(&mut self, tick: Duration, outstanding: &mut Outstanding) {
        self.in_activity += tick;
        if let Some(case) = outstanding.charged_case() {
            *self.by_case.entry(case.clone()).or_default() += tick;
        }
        if let Some(Activity { case, build: Some(BuildId::BASELINE), .. }) = &outstanding.activity {
            *outstanding.spent_in_baseline.entry(case.clone()).or_default() += tick;
        }
    }
}

impl Supervisor<'_, '_> {
    /// Says whether all is done, which it is not if the run was cancelled.
    pub fn run(&mut self, worker: &mut Worker) -> Result<bool, Error> {
        loop {
            let jobs = self.agenda.jobs(&self.journal.record, &self.settings);
            if jobs.is_empty() || self.cancellation.is_cancelled() {
                return Ok(jobs.is_empty());
            }
            self.revive(worker)?;
            let is_shared = self.compilation.as_ref().is_some_and(|own| own.is_busy());
            let timing = if is_shared { Timing::InTurns } else { Timing::AtOnce };
            let mut outstanding = self.start(worker, jobs, timing)?;
            let mut crash = self.attend(worker, &mut outstanding);
            if outstanding.is_waiting {
                crash = self.give_turn(worker, &mut outstanding)?;
            }
            let Some(crash) = crash else { continue };
            // Only the user can open another page. The case stays open, since a tab or its device may go
            // for reasons of its own.
            if worker.runtime == RuntimeName::Browser {
                let case = outstanding.activity.map(|last| format!("during {}, ", last.case));
                return Err(Error::Worker(case.unwrap_or_default() + &crash.message));
            }
            self.record_crash(crash, &outstanding);
        }
    }

    /// Deals the families out to the workers. They compile and check at the same time, and then time their
    /// cases in turn, while the others are idle. [`Self::run`] does whatever is left.
    pub fn run_together(&mut self, workers: &mut [Worker]) -> Result<(), Error> {
        workers.iter_mut().try_for_each(|worker| self.revive(worker))?;
        let jobs = self.agenda.jobs(&self.journal.record, &self.settings);
        let mut batches = vec![Vec::new(); workers.len()];
        for (index, job) in jobs.into_iter().enumerate() {
            if let Job::Family(family) = job {
                batches[index % workers.len()].push(family);
            }
        }
        let mut busy = Vec::new();
        for (worker, batch) in
            workers.iter_mut().zip(batches).filter(|(_, batch)| !batch.is_empty())
        {
            busy.push((self.start(worker, vec![Job::Batch(batch)], Timing::InTurns)?, worker));
        }
        let mut crashes = Vec::new();
        for (index, (outstanding, worker)) in busy.iter_mut().enumerate() {
            crashes.extend(self.attend(worker, outstanding).map(|crash| (index, crash)));
        }
        // One kernel can take the whole GPU down, and then only running them apart shows which.
        if let [(index, crash)] = &crashes[..] {
            self.record_crash(crash.clone(), &busy[*index].0);
        }
        for (outstanding, worker) in busy.iter_mut().filter(|(work, _)| work.is_waiting) {
            if let Some(crash) = self.give_turn(worker, outstanding)? {
                self.record_crash(crash, outstanding);
            }
        }
        Ok(())
    }

    /// Lets a waiting worker take its samples once no compiler is busy, and attends to it.
    fn give_turn(
        &mut self,
        worker: &mut Worker,
        outstanding: &mut Outstanding,
    ) -> Result<Option<NoVerdict>, Error> {
        if let Some(compilation) = &mut self.compilation {
            compilation.wait(&self.journal.record, self.options, self.cancellation);
        }
        let clock_age = self.clocks_raised_at.elapsed();
        // This worker then raises them before its first sample, and the next ones need not.
        if clock_age > CLOCKS_RAISED_FOR {
            self.clocks_raised_at = Instant::now();
        }
        outstanding.is_waiting = false;
        worker.start(&Request::Turn(Turn { clock_age }))?;
        Ok(self.attend(worker, outstanding))
    }

    /// Waits for a worker's devices, after replacing it if it was stopped.
    fn revive(&mut self, worker: &mut Worker) -> Result<(), Error> {
        if worker.is_stopped {
            self.journal.save_now();
            *worker = Worker::spawn(self.options)?;
        }
        if !worker.is_open
            && worker.opened(self.cancellation, self.journal.observer)?.devices
                != self.journal.record.devices
        {
            return Err(Error::Worker("the adapter changed during the run".to_owned()));
        }
        Ok(())
    }

    fn start(
        &mut self,
        worker: &mut Worker,
        jobs: Vec<Job>,
        timing: Timing,
    ) -> Result<Outstanding, Error> {
        let outstanding = Outstanding::of(&jobs);
        let settings = self.settings.clone();
        // With one seed for all orders, their cases would share any luck of order and placement.
        self.settings.order_seed = settings.order_seed.wrapping_add(1);
        let progress = [self.journal.record.cases.len(), self.journal.record.planned().len()];
        worker.start(&Request::Order(Box::new(Order { settings, jobs, timing, progress })))?;
        Ok(outstanding)
    }

    /// Follows a worker until it has finished or waits. Otherwise stops it, and returns any cause.
    fn attend(&mut self, worker: &mut Worker, outstanding: &mut Outstanding) -> Option<NoVerdict> {
        let crash = self.watch(worker, outstanding);
        if !outstanding.is_empty() && !outstanding.is_waiting {
            let activity = outstanding.activity.take();
            worker.stop().into_iter().for_each(|event| self.take(event, outstanding));
            outstanding.activity = activity;
        }
        crash
    }

    fn take(&mut self, event: Event, outstanding: &mut Outstanding) {
        match event {
            Event::Finished(entries) => {
                outstanding
                    .cases
                    .retain(|id| entries.iter().all(|entry| entry.case.shared_id() != id));
                entries.into_iter().for_each(|entry| self.journal.add(entry));
            }
            Event::Raced(result) => match (outstanding.races.pop_front(), result) {
                (_, Ok(race)) => self.journal.add_race(race),
                (Some(plan), Err(cause)) => self.bar_race(&plan, &cause),
                (None, Err(_)) => {}
            },
            Event::Printed(line) => return self.journal.tell(line),
            Event::Activity(_) | Event::Waiting | Event::Opened(_) | Event::Panicked(_) => return,
            Event::CompilerOpened(_) | Event::Compiled(..) | Event::Created(_) => return,
        }
        (outstanding.activity, outstanding.has_progressed) = (None, true);
    }

    /// Returns why the worker must be replaced, unless it finished or the run was cancelled.
    fn watch(&mut self, worker: &mut Worker, outstanding: &mut Outstanding) -> Option<NoVerdict> {
        if outstanding.is_empty() {
            return None;
        }
        let mut clocks = Clocks::default();
        let cancellation = self.cancellation;
        let followed = worker.follow(cancellation, |event, tick| {
            clocks.advance(tick, outstanding);
            self.step(event, &mut clocks, outstanding)
        });
        match followed {
            Ok(fault) => fault,
            Err(WaitError::Panicked(cause) | WaitError::Ended(cause)) => {
                Some(NoVerdict { build: outstanding.build(), ..NoVerdict::failed(cause) })
            }

            Err(WaitError::Cancelled | WaitError::TimedOut) => None,
        }
    }

    /// Breaks when the worker has finished or waits, or with the fault if it is overdue.
    fn step(
        &mut self,
        event: Option<Event>,
        clocks: &mut Clocks,
        outstanding: &mut Outstanding,
    ) -> ControlFlow<Option<NoVerdict>> {
        match (event, self.overdue(clocks, outstanding)) {
            (Some(event @ (Event::Finished(_) | Event::Raced(_))), _) => {
                self.take(event, outstanding);
                clocks.in_activity = Duration::ZERO;
            }
            (Some(Event::Waiting), _) => {
                outstanding.is_waiting = true;
                return ControlFlow::Break(None);
            }
            (_, Some(fault)) => return ControlFlow::Break(Some(fault)),
            (Some(Event::Activity(next)), None) => {
                if outstanding.activity.as_ref().is_none_or(|last| last.case != next.case) {
                    (self.journal.observer)(Progress::Running(&next.case));
                }
                outstanding.activity = Some(next);
                clocks.in_activity = Duration::ZERO;
            }
            (Some(event), None) => self.take(event, outstanding),
            (None, None) => {}
        }
        self.journal.save_if_due();
        if outstanding.is_empty() { ControlFlow::Break(None) } else { ControlFlow::Continue(()) }
    }

    /// The fault of a worker that has passed its time limit.
    fn overdue(&self, clocks: &Clocks, outstanding: &Outstanding) -> Option<NoVerdict> {
        let timeout = Duration::from_nanos(self.settings.profile.timeout_ns);
        // The limit is that of two builds. A group's cases take turns, so each is charged for its own.
        let allowed = timeout * self.settings.labels.count().max(2) as u32 / 2;
        let is_overdue = match outstanding.charged_case() {
            Some(case) => clocks.by_case[case] > allowed || clocks.in_activity > timeout,
            None => clocks.in_activity > timeout + REFERENCE_GRACE,
        };
        is_overdue.then(|| {
            let seconds = timeout.as_secs_f64();
            let cause = format!("it passed the limit of {seconds} s, which --timeout sets");
            // A build that was just there when the time ran out is not the cause.
            let build = outstanding.build().filter(|_| clocks.in_activity > timeout / 2);
            let build =
                build.or(self.is_guess_too_long(outstanding, timeout).then_some(BuildId::BASELINE));
            NoVerdict { build, ..NoVerdict::new(Cause::TimedOut, cause) }
        })
    }

    /// Whether the running case is a guess that is slow in the baseline too.
    fn is_guess_too_long(&self, outstanding: &Outstanding, timeout: Duration) -> bool {
        let Some(Activity { case: id, .. }) = &outstanding.activity else { return false };
        let is_of_a_corpus = |case: &CasePlan| case.id == *id && case.shader.is_some();
        (self.settings.is_guessed || self.agenda.cases.iter().any(is_of_a_corpus))
            && outstanding.spent_in_baseline.get(id).is_some_and(|spent| *spent > timeout / 3)
    }

    fn bar_race(&mut self, plan: &RacePlan, cause: &str) {
        self.agenda.barred_races.insert(plan.first_entrant(&self.settings));
        self.journal
            .record
            .notes
            .push(format!("the points of {} could not race: {cause}", plan.family));
    }

    fn record_crash(&mut self, mut fault: NoVerdict, outstanding: &Outstanding) {
        let Outstanding { cases, races, activity, has_progressed, .. } = outstanding;
        if fault.message.contains('\n') {
            self.journal.tell(fault.message.clone());
        }
        let cause = without_source(&fault.message);
        // Between jobs nobody is to blame, but a worker that achieves nothing must not be started forever.
        if activity.is_none() && *has_progressed {
            return;
        }
        let during = match activity.as_ref().map(|last| (last.phase, &last.case)) {
            _ if cases.is_empty() => {
                return races.iter().take(1).for_each(|race| self.bar_race(race, &cause));
            }
            Some((Phase::Witness, id)) => {
                self.agenda.barred_witnesses.insert(id.clone());
                return self
                    .journal
                    .record
                    .notes
                    .push(format!("no output could be held against that of {id}: {cause}"));
            }
            // The case runs again, since its builds were right with the checks that they asked for.
            Some((Phase::WithoutChecks, id)) => {
                self.settings.times_without_checks = false;
                let note = format!(
                    "nothing is timed without wgpu's checks from {id} on, since there {cause}"
                );
                return self.journal.record.notes.push(note);
            }
            // The case runs again, and the driver then crashes in the turn of the build that causes it.
            Some((Phase::Pipelines, _)) => return self.settings.compiles_together = false,
            None | Some((Phase::Data, _)) => "while preparing the case",
            Some((Phase::Reference, _)) => "in the reference",
            Some((Phase::FirstCheck, _)) => "in the first call",
            Some((Phase::Replay, _)) => "in its replay",
            Some((Phase::Timing | Phase::Race, _)) => "during timing",
            Some((Phase::LastCheck, _)) => "in the check after timing",
        };
        fault.message = format!("{during}, {cause}");
        let id = activity.as_ref().map_or(&cases[0], |activity| &activity.case);
        let Some(case) =
            self.agenda.cases.iter_mut().find(|case| case.id == *id && cases.contains(id))
        else {
            return;
        };
        // Data that is packed for another build can make a right one crash or hang.
        let is_first_check = activity.as_ref().is_some_and(|last| last.phase == Phase::FirstCheck);
        if is_first_check && fault.build.is_some_and(|build| case.fall_back(build)) {
            return;
        }
        // The case runs again without that build, since the others may still be right.
        for (build, plan) in case.builds.ids().zip(case.builds.iter_mut()) {
            if let Ok(own) = &*plan
                && fault.build.is_none_or(|blamed| blamed == build)
            {
                *plan = Err(match fault.cause {
                    Cause::Failed => validation::explain(fault.clone(), own, self.cancellation),
                    _ => fault.clone(),
                });
            }
        }
        let settings = &self.settings;
        if settings.subjects().all(|build| case.builds[build].is_err()) {
            for build in settings.subjects() {
                let faults =
                    [BuildId::BASELINE, build].map(|build| case.builds[build].as_ref().err());
                self.journal.add(without_verdict(
                    settings.entry(case, build),
                    faults,
                    false,
                    settings,
                ));
            }
        }
    }
}
