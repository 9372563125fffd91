use std::path::PathBuf;

use anyhow::{Result, ensure};
use shader_bench_engine::{pictures_at_hand, sources_at_hand};
use shader_bench_record::{Exhibits, Record};
use shader_bench_report::{Format, page, render};

use crate::exit::Exit;
use crate::output::{self, Output};
use crate::terminal::{self, Standard};

#[derive(Debug, clap::Args)]
pub struct Args {
    record: PathBuf,
    /// text, markdown, html, csv, trace, bencher or github-benchmark
    #[arg(long, default_value = "text")]
    format: Format,
    /// [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<Exit> {
    let record = Record::read(&args.record)?;
    let rendered = |colour| match args.format {
        Format::Html => {
            let pictures = pictures_at_hand(&record, &args.record);
            page(&record, &Exhibits { pictures, ..sources_at_hand(&record) })
        }
        format => render(&record, format, colour),
    };
    match &args.out {
        Some(path) => {
            ensure!(
                !output::collide(path, &args.record),
                "--out {} would replace the record",
                path.display()
            );
            Output::for_report(path, args.format)?.write(&rendered(false))?;
        }
        None => terminal::print(&rendered(Standard::Output.has_colour()))?,
    }
    Ok(Exit::Passed)
}
