//! The `bench` command line.

mod args;
mod commands;
mod exit;
mod flags;
mod options;
mod output;
mod progress;
mod signals;
mod terminal;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use shader_bench_builds::os;

use crate::args::{Args, Command};
use crate::exit::Exit;

/// What Unix gives a main thread. Windows gives an eighth of it.
const STACK_BYTES: usize = 8 << 20;

fn main() -> ExitCode {
    shader_bench_engine::serve_if_worker();
    env_logger::init_from_env(env_logger::Env::new().default_filter_or("off"));
    let exit = stacker::grow(STACK_BYTES, || run(Args::parse())).unwrap_or_else(|error| {
        signals::received().map_or_else(|| Exit::after(&error), Exit::Signal)
    });
    exit.into()
}

fn run(args: Args) -> anyhow::Result<Exit> {
    // A program that is captured gets the user's own environment.
    if !matches!(&args.command, Some(Command::Capture(capture)) if capture.runs_a_program()) {
        for (name, value) in os::quiet_driver_variables() {
            // SAFETY: no other thread has started yet.
            unsafe { std::env::set_var(name, value) };
        }
    }
    os::survive_file_size_limit()?;
    args.refuse_unknown_word()?;
    match args.command {
        None => commands::compare::run(&args.comparison),
        Some(Command::List(flags)) => commands::list::run(&flags),
        Some(Command::Adapters) => commands::adapters::run(),
        Some(Command::Export(args)) => commands::export::run(&args),
        Some(Command::Init(args)) => commands::init::run(&args),
        Some(Command::Capture(args)) => commands::capture::run(&args),
        Some(Command::Selftest(args)) => commands::selftest::run(&args),
        Some(Command::Report(args)) => commands::report::run(&args),
        Some(Command::Diff(args)) => commands::diff::run(&args),
        Some(Command::Merge(args)) => commands::merge::run(&args),
        Some(Command::Submit(args)) => commands::submit::run(&args),
        Some(Command::Schema(args)) => commands::schema::run(&args),
        Some(Command::Completions(args)) => commands::completions::run(&args, Args::command()),
    }
}
