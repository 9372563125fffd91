//! The worker's side.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{OnceLock, mpsc};

use shader_bench_builds::os;
use shader_bench_record::Race;
use shader_bench_runner::{Activity, Devices, Finished, Observer};

use super::protocol::{Event, FLAG, Order, VERSION};

/// Looked up early: a rebuild during a run unlinks the file that this process started from.
static OWN_PROGRAM: OnceLock<Option<PathBuf>> = OnceLock::new();

/// Call this first in `main`. In a process that was started as a worker it never returns; in any
/// other it returns at once, and comparisons can then start this program as their worker.
pub fn serve_if_worker() {
    let mut arguments = std::env::args_os().skip(1).map(|it| it.to_string_lossy().into_owned());
    if arguments.next().as_deref() != Some(FLAG) {
        OWN_PROGRAM.get_or_init(|| std::env::current_exe().ok());
    } else if arguments.next().as_deref() == Some(VERSION) {
        stacker::grow(shader_bench_shader::STACK_BYTES, || serve(arguments.next().as_deref()));
    } else {
        send(&Event::Opened(Err(format!("the worker is of another version, {VERSION}"))));
        leave(0);
    }
}

/// This program, if it can serve as a worker.
pub fn own_program() -> Option<&'static Path> {
    OWN_PROGRAM.get()?.as_deref()
}

/// Dropping a hung queue blocks forever, and so may a driver's own exit handlers.
fn leave(code: i32) -> ! {
    os::exit_at_once(code)
}

fn send(event: &Event) {
    // The first line break ends anything that a driver has printed.
    let line = format!("\n{}\n", serde_json::to_string(event).unwrap_or_default());
    if io::stdout().write_all(line.as_bytes()).is_err() {
        leave(0);
    }
}

struct Pipe;

impl Observer for Pipe {
    fn activity(&mut self, activity: Activity) {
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
    os::keep_freed_memory();
    std::panic::set_hook(Box::new(|panic| {
        send(&Event::Panicked(
            panic.payload_as_str().unwrap_or("a panic without a message").to_owned(),
        ));
        leave(101);
    }));
    let (sender, lines) = mpsc::channel();
    // Standard input closes when the supervisor ends, however it ends.
    std::thread::spawn(move || {
        io::stdin().lines().map_while(Result::ok).for_each(|line| drop(sender.send(line)));
        leave(0);
    });

    let (devices, machine) = match Devices::open(adapter) {
        Ok(opened) => opened,
        Err(error) => {
            send(&Event::Opened(Err(error.to_string())));
            leave(0);
        }
    };
    send(&Event::Opened(Ok(Box::new(machine))));
    for line in lines {
        let Order { settings, jobs } =
            serde_json::from_str(&line).expect("an order is well formed");
        drop(line);
        shader_bench_runner::run(&devices, &jobs, &settings, &mut Pipe);
    }
    leave(0)
}
