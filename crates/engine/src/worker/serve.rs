//! The worker's side.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::OnceLock;

use shader_bench_builds::os;
use shader_bench_record::Race;
use shader_bench_runner::{Activity, Finished, Observer, Phase};
use shader_bench_wgpu::{ThreadSetting, WgpuBackend};

use super::pipe::{leave, orders, send};
use super::protocol::{COMPILER_FLAG, Event, FLAG, PIPELINES_FLAG, Told, VERSION};

/// Looked up early: a rebuild during a run unlinks the file that this process started from.
static OWN_PROGRAM: OnceLock<Option<PathBuf>> = OnceLock::new();

/// Call this first in `main`. In a process that was started as a worker it never returns; in any
/// other it returns at once, and comparisons can then start this program as their worker.
pub fn serve_if_worker() {
    let mut arguments =
        std::env::args_os().skip(1).map(|argument| argument.to_string_lossy().into_owned());
    let flag = arguments.next().unwrap_or_default();
    if ![FLAG, COMPILER_FLAG, PIPELINES_FLAG].contains(&&*flag) {
        OWN_PROGRAM.get_or_init(|| std::env::current_exe().ok());
    } else if arguments.next().as_deref() == Some(VERSION) {
        let adapter = arguments.next();
        if flag == COMPILER_FLAG {
            super::compile::serve(adapter.as_deref());
        }
        let serve = if flag == PIPELINES_FLAG { super::pipelines::serve } else { serve };
        stacker::grow(shader_bench_shader::STACK_BYTES, || serve(adapter.as_deref()));
    } else {
        send(&Event::Opened(Err(format!("the worker is of another version, {VERSION}"))));
        leave(0);
    }
}

/// This program, if it can serve as a worker.
pub fn own_program() -> Option<&'static Path> {
    OWN_PROGRAM.get()?.as_deref()
}

struct Pipe<'a> {
    backend: &'a WgpuBackend,
    /// Where its turn comes from, while it has none.
    waits_for: Option<&'a mut dyn Iterator<Item = Told>>,
}

impl Observer for Pipe<'_> {
    fn activity(&mut self, activity: Activity) {
        if let Some(told) = self.waits_for.take_if(|_| activity.phase == Phase::Timing) {
            send(&Event::Waiting);
            let Some(Told::Turn(turn)) = told.next() else { leave(0) };
            self.backend.clocks_were_raised(turn.clock_age);
        }
        send(&Event::Activity(activity));
    }

    fn finished(&mut self, entries: Vec<Finished>) {
        send(&Event::Finished(entries));
    }

    fn raced(&mut self, race: Result<Race, String>) {
        send(&Event::Raced(race));
    }
}

fn serve(adapter: Option<&str>) {
    // SAFETY: `serve_if_worker` is called first in `main`, and this worker has started no thread yet.
    let threads = unsafe { ThreadSetting::reserve() };
    os::keep_freed_memory();
    // A program that has set up a logger of its own keeps it.
    let _ = env_logger::try_init_from_env(env_logger::Env::new().default_filter_or("off"));
    let mut orders = orders();
    let (backend, machine) = match WgpuBackend::open(adapter, threads.as_ref()) {
        Ok(opened) => opened,
        Err(error) => {
            send(&Event::Opened(Err(error.to_string())));
            leave(0);
        }
    };
    send(&Event::Opened(Ok(Box::new(machine))));
    let backend = Rc::new(backend);
    while let Some(Told::Order(order)) = orders.next() {
        let waits_for = order.shares_gpu.then_some(&mut orders as _);
        let mut pipe = Pipe { backend: &backend, waits_for };
        shader_bench_runner::run(backend.clone(), &order.jobs, &order.settings, &mut pipe);
    }
    leave(0)
}
