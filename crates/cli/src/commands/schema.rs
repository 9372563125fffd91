use schemars::schema_for;

use crate::exit::Exit;
use crate::terminal;

#[derive(Debug, clap::Args)]
pub struct Args {
    kind: Kind,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Kind {
    Workload,
    Plan,
    Profile,
    /// bench.toml
    Config,
    Record,
}

pub fn run(args: &Args) -> anyhow::Result<Exit> {
    let schema = match args.kind {
        Kind::Workload => schema_for!(shader_bench_workload::WorkloadFile),
        Kind::Plan => schema_for!(shader_bench_workload::PlanSpec),
        Kind::Profile => schema_for!(shader_bench_engine::ProfileFile),
        Kind::Config => schema_for!(crate::flags::Flags),
        Kind::Record => schema_for!(shader_bench_record::Record),
    };
    terminal::print(&(serde_json::to_string_pretty(&schema)? + "\n"))?;
    Ok(Exit::Passed)
}
