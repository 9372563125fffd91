use std::path::PathBuf;

use anyhow::Result;
use shader_bench_engine::Options;
use shader_bench_engine::selftest::SelfTest;
use shader_bench_engine::store::write_new;
use shader_bench_record::{Cache, RuntimeName};

use crate::exit::Exit;
use crate::flags::{cache_parser, percent};
use crate::{progress, signals, terminal};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// quick (the default), standard, extended, or a TOML file
    #[arg(long, value_name = "NAME|FILE")]
    profile: Option<String>,
    /// wgpu, chrome, dawn or browser
    #[arg(long, value_name = "RUNTIME", default_value = "wgpu")]
    on: RuntimeName,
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
    /// Comparisons to run, each in a process of its own [default: 4, or 2 on a software renderer]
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
    let cancellation = signals::catch()?;

    let defaults = Options::default();
    let options = Options {
        profile: args.profile.clone().unwrap_or(defaults.profile),
        filter: args.filter.clone(),
        runtimes: vec![args.on],
        adapter: args.adapter.clone(),
        seed: args.seed,
        cache: args.cache.unwrap_or_default(),
        ..defaults
    };
    let test = SelfTest::new(&args.plant, &options, &cancellation, progress::display())?;
    if let Some(folder) = &args.export {
        write_new(folder, &test.files())?;
        return Ok(Exit::Passed);
    }
    let findings = test.run(&options, args.runs, &cancellation, progress::display())?;
    terminal::print_lines(&findings.lines)?;
    Ok(if findings.is_fit { Exit::Passed } else { Exit::Tripped })
}
