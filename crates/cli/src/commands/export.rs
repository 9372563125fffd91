use std::path::PathBuf;

use anyhow::Result;
use shader_bench_engine::store::write_new;

use crate::exit::Exit;
use crate::terminal;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Made if it is missing
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub fn run(Args { folder }: &Args) -> Result<Exit> {
    let files: Vec<_> = shader_bench_suites::kernels()
        .map(|(name, text)| (format!("{name}.wgsl"), text.to_owned()))
        .collect();
    write_new(folder, &files)?;
    terminal::print_lines([format!("Wrote {} kernels to {}", files.len(), folder.display())])?;
    Ok(Exit::Passed)
}
