use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use shader_bench_record::Record;
use shader_bench_submission::{Submission, send};

use crate::exit::Exit;
use crate::terminal;

#[derive(Debug, clap::Args)]
pub struct Args {
    record: PathBuf,
    /// The collector. There is no default
    #[arg(long, value_name = "URL", required_unless_present = "dry_run")]
    to: Option<String>,
    /// Print exactly what would be sent, and send nothing
    #[arg(long)]
    dry_run: bool,
    /// The time limit of the whole request
    #[arg(long, value_name = "SECONDS", default_value_t = 60, value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
}

pub fn run(args: &Args) -> anyhow::Result<Exit> {
    let submissions = Submission::all_from_record(&Record::read(&args.record)?)
        .with_context(|| args.record.display().to_string())?;
    let Some(url) = args.to.as_ref().filter(|_| !args.dry_run) else {
        let texts: Vec<_> = submissions.iter().map(Submission::to_json).collect();
        terminal::print(&match &texts[..] {
            [only] => only.clone(),
            several => format!("[\n{}]\n", several.join(",\n")),
        })?;
        return Ok(Exit::Passed);
    };
    for submission in &submissions {
        match send(submission, url, Duration::from_secs(args.timeout.into())) {
            Ok(receipt) => terminal::print_lines([receipt.to_string()])?,
            Err(error) => {
                terminal::error(error);
                return Ok(Exit::NotDelivered);
            }
        }
    }
    Ok(Exit::Passed)
}
