use clap_complete::Shell;

use crate::exit::Exit;
use crate::terminal;

#[derive(Debug, clap::Args)]
pub struct Args {
    shell: Shell,
}

pub fn run(args: &Args, mut bench: clap::Command) -> anyhow::Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut bench, "bench", &mut script);
    terminal::print(&String::from_utf8(script)?)?;
    Ok(Exit::Passed)
}
