use std::path::PathBuf;

use anyhow::{Result, ensure};
use shader_bench_record::{Record, merge};

use crate::exit::Exit;
use crate::output::{self, Output};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Every shard's record
    #[arg(required = true, value_name = "RECORD")]
    records: Vec<PathBuf>,
    /// Where the whole record goes; - is standard output
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
}

/// Exits as the whole comparison would have.
pub fn run(args: &Args) -> Result<Exit> {
    let shards =
        args.records.iter().map(|path| Ok((path.display().to_string(), Record::read(path)?)));
    let record = merge(shards.collect::<Result<_>>()?)?;
    for shard in &args.records {
        let [out, shown] = [&args.out, shard].map(|path| path.display());
        ensure!(!output::collide(&args.out, shard), "--out {out} would replace the shard {shown}");
    }
    let mut out = Output::for_record(&args.out)?;
    let written = out.write(&record.to_json());
    Ok(Exit::of(&record, &output::summarise(&record, vec![("Record", &out, written)])))
}
