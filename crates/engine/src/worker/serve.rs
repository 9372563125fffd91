//! The worker's side.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::{Arc, OnceLock};

use shader_bench_builds::os;
use shader_bench_record::{Race, RuntimeName};
use shader_bench_runner::{Activity, Finished, Machine, Observer, Phase};
use shader_bench_web::{Host, Page};
use shader_bench_wgpu::{ThreadSetting, WgpuBackend};

use super::pipe::{leave, orders, send};
use super::protocol::{
    COMPILER_FLAG, Event, FLAG, Opening, PIPELINES_FLAG, Request, Timing, VERSION,
};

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
    } else if arguments.next().as_deref() == Some(VERSION)
        && let Some(Ok(opening)) =
            arguments.next().map(|text| serde_json::from_str::<Opening>(&text))
    {
        if flag == COMPILER_FLAG {
            super::compile::serve(opening.adapter.as_deref());
        }
        stacker::grow(shader_bench_shader::STACK_BYTES, || match &*flag {
            PIPELINES_FLAG => super::pipelines::serve(opening.adapter.as_deref()),
            _ => serve(&opening),
        });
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
    page: Option<&'a Page>,
    /// As [`super::protocol::Order`] has it.
    progress: [usize; 2],
    /// Where its turn comes from, while it has none.
    waits_for: Option<&'a mut dyn Iterator<Item = Request>>,
}

impl Observer for Pipe<'_> {
    fn activity(&mut self, activity: Activity) {
        let takes_samples = matches!(activity.phase, Phase::Timing | Phase::Race);
        if let Some(told) = self.waits_for.take_if(|_| takes_samples) {
            send(&Event::Waiting);
            let Some(Request::Turn(turn)) = told.next() else { leave(0) };
            self.backend.clocks_were_raised(turn.clock_age);
        }
        if let Some(page) = self.page.filter(|_| activity.phase != Phase::Timing) {
            let [finished, planned] = self.progress;
            page.show_progress(&format!(
                "{finished} of {planned} cases are done. Now: {}",
                activity.case
            ));
        }
        send(&Event::Activity(activity));
    }

    fn finished(&mut self, entries: Vec<Finished>) {
        self.progress[0] += entries.len();
        send(&Event::Finished(entries));
    }

    fn raced(&mut self, race: Result<Race, String>) {
        send(&Event::Raced(race));
    }
}

/// The page is that of the runtime `browser`.
fn open(
    opening: &Opening,
    threads: Option<&ThreadSetting>,
) -> Result<(WgpuBackend, Machine, Option<Arc<Page>>), String> {
    let adapter = opening.adapter.as_deref();
    let host = match opening.runtime {
        RuntimeName::Wgpu => {
            let (backend, machine) =
                WgpuBackend::open(adapter, threads).map_err(|error| error.to_string())?;
            return Ok((backend, machine, None));
        }
        RuntimeName::Chrome => Host::Chrome(&opening.browser),
        RuntimeName::Dawn => Host::Dawn,
        RuntimeName::Browser => Host::Browser(|text| send(&Event::Printed(text))),
    };
    let (backend, machine, page) = shader_bench_web::open(host, adapter)?;
    Ok((backend, machine, (opening.runtime == RuntimeName::Browser).then_some(page)))
}

fn serve(opening: &Opening) {
    // SAFETY: `serve_if_worker` is called first in `main`, and this worker has started no thread yet.
    let threads = unsafe { ThreadSetting::reserve() };
    os::keep_freed_memory();
    // A program that has set up a logger of its own keeps it.
    let _ = env_logger::try_init_from_env(env_logger::Env::new().default_filter_or("off"));
    let mut orders = orders();
    let (backend, machine, page) = match open(opening, threads.as_ref()) {
        Ok(opened) => opened,
        Err(error) => {
            send(&Event::Opened(Err(error)));
            leave(0);
        }
    };
    send(&Event::Opened(Ok(Box::new(machine))));
    let backend = Rc::new(backend);
    let page = page.as_deref();
    while let Some(told) = orders.next() {
        match told {
            Request::Order(order) => {
                let waits_for = (order.timing == Timing::InTurns).then_some(&mut orders as _);
                let mut pipe =
                    Pipe { backend: &backend, page, progress: order.progress, waits_for };
                shader_bench_runner::run(backend.clone(), &order.jobs, &order.settings, &mut pipe);
            }
            Request::Summary([headline, summary]) => {
                page.inspect(|page| page.show_summary(&headline, &summary));
                send(&Event::Waiting);
            }
            Request::Turn(_) => break,
        }
    }
    leave(0)
}
