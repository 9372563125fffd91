use schemars::schema_for;

use crate::exit::Exit;
use crate::terminal;

#[derive(Debug, clap::Args)]
pub struct Args {
    kind: Schema,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Schema {
    Workload,
    Plan,
    Profile,
    /// bench.toml
    Config,
    Record,
}

pub fn run(args: &Args) -> anyhow::Result<Exit> {
    let schema = match args.kind {
        Schema::Workload => schema_for!(shader_bench_workload::WorkloadFile),
        Schema::Plan => schema_for!(shader_bench_workload::PlanSpec),
        Schema::Profile => schema_for!(shader_bench_engine::ProfileFile),
        Schema::Config => schema_for!(crate::flags::Flags),
        Schema::Record => schema_for!(shader_bench_record::Record),
    };
    terminal::print(&(serde_json::to_string_pretty(&schema)? + "\n"))?;
    Ok(Exit::Passed)
}
