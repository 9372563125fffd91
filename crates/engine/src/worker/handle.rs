//! The supervisor's side.

use std::io::{BufRead, BufReader, Write};
use std::ops::ControlFlow;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use shader_bench_builds::os;
use shader_bench_machine::FORCE_FAMILY;
use shader_bench_record::RuntimeName;
use shader_bench_runner::Machine;
use shader_bench_web::Launch;
use shader_bench_wgpu::PipelineTimer;

use super::protocol::{COMPILER_FLAG, Event, FLAG, Opening, PIPELINES_FLAG, Request, VERSION};
use super::serve::own_program;
use crate::error::Error;
use crate::options::Options;
use crate::progress::{Cancellation, Observer, Progress};

const TICK: Duration = Duration::from_millis(50);
const OPEN_TIMEOUT: Duration = Duration::from_secs(120);
const SHOW_TIMEOUT: Duration = Duration::from_secs(10);
/// A process that is stuck inside a driver may outlast SIGKILL.
const REAP_TIMEOUT: Duration = Duration::from_millis(1500);

/// A longer gap between two looks at the clock means that this process was suspended.
const LONGEST_TICK: Duration = Duration::from_secs(2);

/// Why a wait for a worker came to nothing.
pub enum WaitError {
    Cancelled,
    TimedOut,
    /// With the panic's message.
    Panicked(String),
    /// With how the process ended.
    Ended(String),
}

impl WaitError {
    /// For a note on a worker that only has a driver compile.
    pub fn cause_in_driver(&self) -> String {
        match self {
            Self::Cancelled => "the run was interrupted",
            Self::TimedOut => "the driver did not finish",
            Self::Panicked(_) | Self::Ended(_) => "the driver crashed",
        }
        .to_owned()
    }
}

/// Dropping it kills the process.
#[derive(Debug)]
pub struct Worker {
    child: Child,
    events: Receiver<Event>,
    pub runtime: RuntimeName,
    /// Whether it has said that its devices are open.
    pub is_open: bool,
    pub is_stopped: bool,
}

fn listen(stdout: ChildStdout, events: &mpsc::Sender<Event>) {
    let mut reader = BufReader::with_capacity(1 << 16, stdout);
    let mut line = Vec::new();
    while reader.read_until(b'\n', &mut line).is_ok_and(|length| length > 0) {
        match serde_json::from_slice(&line) {
            Ok(event) => drop(events.send(event)),
            Err(_) if line.trim_ascii().is_empty() || line.starts_with(b"{\"") => {}
            Err(_) => drop(events.send(Event::Printed(String::from_utf8_lossy(&line).into()))),
        }
        line.clear();
        // A reader that waits on the pipe is woken before every batch, and takes a core from it.
        if reader.buffer().is_empty() {
            std::thread::sleep(Duration::from_millis(10));
        }
    }
}

impl Worker {
    /// Returns at once; the worker opens its devices meanwhile.
    pub fn spawn(options: &Options) -> Result<Self, Error> {
        let mut worker = Self::of(&mut Self::command(options, FLAG)?)?;
        worker.runtime = options.runtime();
        Ok(worker)
    }

    /// One that compiles for the adapter, or for an AMD GPU that need not be there.
    pub fn spawn_compiler(options: &Options, target: Option<&str>) -> Result<Self, Error> {
        let mut command = Self::command(options, COMPILER_FLAG)?;
        command.env_remove(FORCE_FAMILY).envs(target.map(|family| (FORCE_FAMILY, family)));
        Self::of(command.stderr(Stdio::null()))
    }

    /// One that times the creation of pipelines, with the drivers' caches off.
    pub fn spawn_uncached(options: &Options) -> Result<Self, Error> {
        let mut command = Self::command(options, PIPELINES_FLAG)?;
        Self::of(command.envs(PipelineTimer::VARIABLES).stderr(Stdio::null()))
    }

    fn command(options: &Options, flag: &str) -> Result<Command, Error> {
        let program = options.worker.as_deref().or(own_program()).ok_or_else(|| {
            let cause = "there is no program to start as the worker\n  call \
                         `shader_bench_engine::serve_if_worker()` first in `main`, or set `Options::worker`";
            Error::Worker(cause.to_owned())
        })?;
        let mut command = Command::new(program);
        let browser = Launch {
            program: options.browser.clone(),
            flags: options.browser_flags.clone(),
            is_shown: false,
        };
        let opening =
            Opening { runtime: options.runtime(), adapter: options.adapter.clone(), browser };
        let opening = serde_json::to_string(&opening)
            .map_err(|error| Error::Options(format!("--browser: {error}")))?;
        command.args([flag, VERSION, &opening]).envs(os::quiet_driver_variables());
        Ok(command)
    }

    fn of(command: &mut Command) -> Result<Self, Error> {
        // Detached, so that Ctrl-C is not taken for a crash.
        let spawned = os::detach(command.stdin(Stdio::piped()).stdout(Stdio::piped())).spawn();
        let mut child = spawned
            .map_err(|cause| Error::Worker(format!("cannot start the worker process: {cause}")))?;
        let (stdout, (sender, events)) =
            (child.stdout.take().expect("it is piped"), mpsc::channel());
        std::thread::spawn(move || listen(stdout, &sender));
        Ok(Self { child, events, runtime: RuntimeName::Wgpu, is_open: false, is_stopped: false })
    }

    pub fn opened(
        &mut self,
        cancellation: &Cancellation,
        observer: &mut Observer<'_>,
    ) -> Result<Machine, Error> {
        // A person may take any time to open the page.
        let limit = if self.runtime == RuntimeName::Browser { Duration::MAX } else { OPEN_TIMEOUT };
        let opened = self.wait_for(limit, cancellation, |event| match event {
            Event::Opened(machine) => Some(machine),
            Event::Printed(line) => {
                observer(Progress::Message(&line));
                None
            }
            _ => None,
        });
        let machine = opened.map_err(|error| match error {
            WaitError::Cancelled => Error::Cancelled,
            WaitError::TimedOut => Error::Worker(format!(
                "the adapter did not open within {} s",
                OPEN_TIMEOUT.as_secs()
            )),
            WaitError::Panicked(cause) | WaitError::Ended(cause) => {
                Error::Worker(format!("cannot open the adapter: {cause}"))
            }
        })?;
        self.is_open = machine.is_ok();
        machine.map(|machine| *machine).map_err(Error::Worker)
    }

    /// If the worker has died, the next wait says so.
    pub fn start(&mut self, order: &impl serde::Serialize) -> Result<(), Error> {
        let line =
            serde_json::to_string(order).map_err(|error| Error::Worker(error.to_string()))? + "\n";
        let _ = self.child.stdin.as_mut().map(|stdin| stdin.write_all(line.as_bytes()));
        Ok(())
    }

    /// Calls `step` until it breaks: for each event, and without one at least 20 times a second.
    /// It also gets the time since its last call, less any for which this process was suspended.
    pub fn follow<T>(
        &mut self,
        cancellation: &Cancellation,
        mut step: impl FnMut(Option<Event>, Duration) -> ControlFlow<T>,
    ) -> Result<T, WaitError> {
        let mut looked_at = Instant::now();
        while !cancellation.is_cancelled() {
            let event = match self.events.recv_timeout(TICK) {
                Ok(Event::Panicked(cause)) => return Err(WaitError::Panicked(cause)),

                Ok(event) => Some(event),
                Err(RecvTimeoutError::Timeout) => None,
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(WaitError::Ended(match self.reap() {
                        Some(status) => format!("the worker process crashed ({status})"),
                        None => "the worker process closed its pipe".to_owned(),
                    }));
                }
            };
            let tick = std::mem::replace(&mut looked_at, Instant::now()).elapsed();
            if let ControlFlow::Break(result) = step(event, tick.min(LONGEST_TICK)) {
                return Ok(result);
            }
        }
        Err(WaitError::Cancelled)
    }

    /// Waits for the first event that `take` makes something of.
    pub fn wait_for<T>(
        &mut self,
        limit: Duration,
        cancellation: &Cancellation,
        mut take: impl FnMut(Event) -> Option<T>,
    ) -> Result<T, WaitError> {
        let mut waited = Duration::ZERO;
        self.follow(cancellation, |event, tick| {
            waited += tick;
            match event.and_then(&mut take) {
                Some(taken) => ControlFlow::Break(Ok(taken)),
                None if waited > limit => ControlFlow::Break(Err(WaitError::TimedOut)),
                None => ControlFlow::Continue(()),
            }
        })?
    }

    /// Waits for the device of a worker that compiles, and gives its name or why it did not open.
    pub fn compiler_opened(
        &mut self,
        limit: Duration,
        cancellation: &Cancellation,
    ) -> Result<Result<String, String>, WaitError> {
        self.wait_for(limit, cancellation, |event| match event {
            Event::CompilerOpened(name) => Some(name),
            _ => None,
        })
    }

    /// Has its page show the headline and the rest of a summary.
    pub fn show(&mut self, summary: [String; 2]) {
        if !self.is_stopped && self.start(&Request::Summary(summary)).is_ok() {
            let shown = |event| matches!(event, Event::Waiting).then_some(());
            let _ = self.wait_for(SHOW_TIMEOUT, &Cancellation::default(), shown);
        }
    }

    /// Kills the process, and gives what it had said but was not yet heard.
    pub fn stop(&mut self) -> Vec<Event> {
        self.is_stopped = true;
        let _ = self.child.kill();
        std::iter::from_fn(|| self.events.recv_timeout(TICK).ok()).collect()
    }

    fn reap(&mut self) -> Option<std::process::ExitStatus> {
        let start = Instant::now();
        loop {
            match self.child.try_wait() {
                Ok(None) if start.elapsed() < REAP_TIMEOUT => {
                    std::thread::sleep(Duration::from_millis(1))
                }
                other => return other.ok().flatten(),
            }
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.child.kill();
        self.reap();
    }
}
