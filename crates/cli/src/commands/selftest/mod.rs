//! Runs ordinary comparisons whose truth is known.

mod findings;
mod suite;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use shader_bench_builds::shell::Scratch;
use shader_bench_record::{Cache, RunStatus};

use super::export::write_new;
use crate::args::{Flags, cache_parser, percent};
use crate::exit::Exit;
use crate::options::Options;
use crate::{compare, signals, terminal};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// quick (the default), standard, extended, or a TOML file
    #[arg(long, value_name = "NAME|FILE")]
    profile: Option<String>,
    /// Use the adapter whose name contains this
    #[arg(long, value_name = "NAME")]
    adapter: Option<String>,
    /// With cold, the GPU's caches are evicted before each timed call [default: warm]
    #[arg(long, value_parser = cache_parser())]
    cache: Option<Cache>,
    /// The seed for data and order
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Use the built-in workloads whose ids match. The planted ones always run
    #[arg(long, value_name = "REGEX")]
    filter: Option<String>,
    /// Comparisons to run, each in a process of its own [default: 3, or 1 on a software renderer]
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..))]
    runs: Option<u32>,
    /// The sizes of the planted work, up to 50; 30 is always among them
    #[arg(long, value_name = "PERCENT", value_delimiter = ',', value_parser = percent, default_value = "0.2,0.5,1,2,5,10")]
    plant: Vec<f64>,
    /// Write the workloads and both builds to this folder, and measure nothing
    #[arg(long, value_name = "DIR")]
    export: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<Exit> {
    signals::watch()?;
    let mut planted: Vec<_> = args
        .plant
        .iter()
        .map(|percent| (percent * 10.0).round() as u32)
        .chain([findings::OBVIOUS])
        .collect();
    ensure!(
        planted.iter().all(|it| (1..=500).contains(it)),
        "--plant takes percentages from 0.1 to 50"
    );
    planted.sort_unstable();
    planted.dedup();
    let is_software =
        shader_bench_runner::find_adapter(args.adapter.as_deref())?.device_type == "cpu";
    let files = suite::files(&planted, is_software);
    if let Some(folder) = &args.export {
        return write_new(folder, &files).map(|()| Exit::Passed);
    }

    let scratch = Scratch::new()?;
    write_new(scratch.path(), &files)?;
    let path = |name| scratch.path().join(name).to_string_lossy().into_owned();
    let mut records = Vec::new();
    for run in 0..args.runs.unwrap_or(if is_software { 1 } else { 3 }) {
        let options = Options::new(Flags {
            profile: args.profile.clone(),
            baseline: Some(path("baseline")),
            candidate: Some(path("candidate")),
            workloads: Some(path("workloads").into()),
            filter: args.filter.as_ref().map(|filter| format!("^planted/|{filter}")),
            adapter: args.adapter.clone(),
            seed: args.seed.map(|seed| seed.wrapping_add(run.into())),
            cache: args.cache,
            ..Flags::default()
        })?;
        let record = compare::measure(&options, false)?.record;
        signals::check()?;
        ensure!(record.status == RunStatus::Complete, "the self-test could not finish");
        records.push(record);
    }
    let findings = findings::summarise(&records, &planted);
    terminal::print_lines(&findings.lines)?;
    Ok(if findings.is_fit { Exit::Passed } else { Exit::Tripped })
}
