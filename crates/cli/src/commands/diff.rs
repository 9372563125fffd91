use std::path::PathBuf;

use shader_bench_record::Record;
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
}

pub fn run(args: &Args) -> anyhow::Result<Exit> {
    let (old, new) = (Record::read(&args.old)?, Record::read(&args.new)?);
    let diff = Diff::new(&old, &new, args.fail_if_slower.map(|percent| percent / 100.0));
    terminal::print(&diff.render(args.format, Standard::Output.has_colour()))?;
    Ok(match diff.outcome() {
        DiffOutcome::Passed => Exit::Passed,
        DiffOutcome::Slower => Exit::Tripped,
        DiffOutcome::NothingComparable | DiffOutcome::Incomplete => Exit::BadInput,
        DiffOutcome::NewlyWrong => Exit::Faulty,
    })
}
