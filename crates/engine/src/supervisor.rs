//! Watches workers, names the cause when one ends or hangs, and starts another for the rest.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use shader_bench_record::{Side, Status};
use shader_bench_runner::{Activity, Finished, Phase, without_source};
use shader_bench_workload::Case;

use crate::error::Error;
use crate::journal::Journal;
use crate::options::Options;
use crate::progress::{Cancellation, Progress};
use crate::worker::{Event, Heard, Job, Worker};

/// A reference command is ended by the worker, which can then show its output.
const REFERENCE_GRACE: Duration = Duration::from_secs(3);
/// A longer gap between two looks at the clock means that this process was suspended.
const LONGEST_TICK: Duration = Duration::from_secs(2);

/// Why a worker must be replaced.
struct Casualty {
    status: Status,
    cause: String,
    activity: Option<Activity>,
    /// Whether the build at work was the cause, and not just there when the time ran out.
    is_builds_fault: bool,
}

pub struct Supervisor<'a, 'j> {
    pub journal: &'a mut Journal<'j>,
    pub job: Job,
    pub pending: Vec<Case>,
    pub options: &'a Options,
    pub cancellation: &'a Cancellation,
}

impl Supervisor<'_, '_> {
    /// Returns when every case is finished or the run is cancelled. `worker` has its devices open.
    pub fn run(mut self, worker: &mut Worker) -> Result<(), Error> {
        while !self.pending.is_empty() {
            self.job.case_ids = self.pending.iter().map(|case| case.id.clone()).collect();
            worker.start(&self.job)?;
            let before = self.pending.len();
            let casualty = self.watch(worker);
            for event in worker.stop() {
                if let Event::Finished(finished) = event {
                    self.finish(*finished);
                }
            }
            let Some(casualty) = casualty else { break };
            self.record_crash(casualty, self.pending.len() < before);
            if self.pending.is_empty() || self.cancellation.is_cancelled() {
                break;
            }
            self.journal.save_now();
            *worker = Worker::spawn(self.options)?;
            let machine = worker.opened(self.cancellation, self.journal.observer)?;
            if machine.devices != self.journal.record.devices {
                return Err(Error::Worker("the adapter changed during the run".to_owned()));
            }
        }
        Ok(())
    }

    fn finish(&mut self, finished: Finished) {
        if let Some(position) = self.pending.iter().position(|case| case.id == finished.case.id) {
            self.pending.remove(position);
            self.journal.add(finished);
        }
    }

    fn watch(&mut self, worker: &mut Worker) -> Option<Casualty> {
        let timeout = Duration::from_nanos(self.job.settings.profile.timeout_ns);
        // A group's cases take turns, so each is charged for its own activities only.
        let mut spent = HashMap::<String, Duration>::new();
        let (mut activity, mut in_activity, mut looked_at) =
            (None::<Activity>, Duration::ZERO, Instant::now());
        while !self.pending.is_empty() && !self.cancellation.is_cancelled() {
            let heard = worker.hear();
            let tick =
                std::mem::replace(&mut looked_at, Instant::now()).elapsed().min(LONGEST_TICK);
            in_activity += tick;
            let is_overdue = match &activity {
                Some(Activity { case, phase, .. }) if *phase != Phase::Reference => {
                    let spent = spent.entry(case.clone()).or_default();
                    *spent += tick;
                    *spent > timeout
                }
                _ => in_activity > timeout + REFERENCE_GRACE,
            };
            match heard {
                Heard::Event(Event::Finished(finished)) => {
                    self.finish(*finished);
                    (activity, in_activity) = (None, Duration::ZERO);
                }
                Heard::Event(Event::Panicked(cause)) | Heard::Ended(cause) => {
                    return Some(Casualty {
                        status: Status::Failed,
                        cause,
                        activity,
                        is_builds_fault: true,
                    });
                }
                _ if is_overdue => {
                    let cause = format!(
                        "it passed the limit of {} s, which --timeout sets",
                        timeout.as_secs_f64()
                    );
                    return Some(Casualty {
                        status: Status::TimedOut,
                        cause,
                        activity,
                        is_builds_fault: in_activity > timeout / 2,
                    });
                }
                Heard::Event(Event::Activity(next)) => {
                    if activity.as_ref().is_none_or(|it| it.case != next.case) {
                        (self.journal.observer)(Progress::Running(&next.case));
                    }
                    (activity, in_activity) = (Some(next), Duration::ZERO);
                }
                Heard::Event(Event::Printed(line)) => self.journal.tell(line),
                Heard::Event(Event::Opened(_)) | Heard::Nothing => {}
            }
            self.journal.save_if_due();
        }
        None
    }

    fn record_crash(
        &mut self,
        Casualty { status, cause, activity, is_builds_fault }: Casualty,
        has_progressed: bool,
    ) {
        // Between cases nobody is to blame, but a worker that achieves nothing must not be started forever.
        let case = match &activity {
            Some(activity) => self.pending.iter().find(|case| case.id == activity.case),
            None => self.pending.first().filter(|_| !has_progressed),
        };
        let Some(mut case) = case.map(|case| case.entry(self.job.settings.seed)) else { return };
        let side = activity.as_ref().and_then(|it| it.side).filter(|_| is_builds_fault);
        let during = match activity.map(|it| it.phase) {
            None | Some(Phase::Data) => "while preparing the case",
            Some(Phase::Reference) => "in the reference",
            Some(Phase::FirstCheck) => "in the first call",
            Some(Phase::Timing) => "during timing",
            Some(Phase::LastCheck) => "in the check after timing",
        };
        let message = format!("{during}, {}", without_source(&cause));
        if cause.contains('\n') {
            self.journal.tell(cause);
        }
        // The candidate may still be right, and the case then fixed.
        let faults = &mut self.job.settings.baseline_faults;
        if side == Some(Side::Baseline)
            && faults.insert(case.id.clone(), (status, message.clone())).is_none()
        {
            return;
        }
        (case.status, case.message) =
            (status, Some(side.map_or(message.clone(), |side| format!("{side}: {message}"))));
        self.finish(Finished { case, details: Vec::new(), images: Vec::new() });
    }
}
