use std::path::PathBuf;

use shader_bench_record::{Acceptance, FindingKind, Record};
use shader_bench_report::{Diff, DiffFormat, DiffOutcome};

use crate::exit::Exit;
use crate::terminal::{self, Standard};

#[derive(Debug, clap::Args)]
pub struct Args {
    old: PathBuf,
    new: PathBuf,
    /// text, markdown or json
    #[arg(long, default_value = "text")]
    format: DiffFormat,
    /// Exit 1 when a case's whole interval lies above this
    #[arg(long, value_name = "PERCENT", value_parser = crate::flags::percent)]
    fail_if_slower: Option<f64>,
    /// Let findings of this kind pass, beyond those that the new record accepts. May be repeated
    #[arg(long, value_name = "WHAT", value_parser = crate::flags::finding_parser())]
    accept: Vec<FindingKind>,
}

pub fn run(args: &Args) -> anyhow::Result<Exit> {
    let old = Record::read(&args.old)?;
    let mut new = Record::read(&args.new)?;
    for position in 0..new.each_runtime().count() {
        new.on_runtime_mut(position)
            .accept
            .extend(args.accept.iter().copied().map(Acceptance::everywhere));
    }
    let diff = Diff::new(&old, &new, args.fail_if_slower.map(|percent| percent / 100.0));
    terminal::print(&diff.render(args.format, Standard::Output.has_colour()))?;
    Ok(match diff.outcome() {
        DiffOutcome::Passed => Exit::Passed,
        DiffOutcome::Slower => Exit::Tripped,
        DiffOutcome::NothingComparable | DiffOutcome::Incomplete => Exit::BadInput,
        DiffOutcome::Unchecked => Exit::Unchecked,
        DiffOutcome::NewlyWrong => Exit::Faulty,
    })
}
