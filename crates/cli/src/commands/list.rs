use shader_bench_engine::Run;

use crate::exit::Exit;
use crate::flags::Flags;
use crate::options::Invocation;
use crate::{progress, signals, terminal};

pub fn run(flags: &Flags) -> anyhow::Result<Exit> {
    let cancellation = signals::catch()?;
    let Invocation { options, .. } = Invocation::new(flags)?;
    let run = Run::new(&options).cancelled_by(&cancellation).on_progress(progress::display());
    terminal::print_lines(run.list()?)?;
    Ok(Exit::Passed)
}
