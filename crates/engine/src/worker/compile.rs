//! The side of a process that has a driver compile shaders, and runs none.

use rayon::prelude::*;
use shader_bench_machine::{Compiler, FORCE_FAMILY, Wanted};
use shader_bench_shader::STACK_BYTES;

use super::pipe::{leave, orders, send};
use super::protocol::{CompileOrder, Event};

pub fn serve(adapter: Option<&str>) -> ! {
    let orders = orders::<CompileOrder>();
    let target = std::env::var(FORCE_FAMILY).ok();
    let adapter = adapter.map(str::to_owned).or_else(|| std::env::var("WGPU_ADAPTER_NAME").ok());
    let opened = Compiler::open(match &target {
        Some(family) => Wanted::Target(family),
        None => Wanted::Adapter(adapter.as_deref().unwrap_or_default()),
    });
    let name = opened.as_ref().map(|compiler| compiler.name.clone());
    send(&Event::CompilerOpened(name.map_err(ToString::to_string)));
    let Ok(compiler) = opened else { leave(0) };
    let compile = |(index, (program, checks)): &(usize, (_, _))| {
        let program: &std::sync::Arc<_> = program;
        let compiled = stacker::grow(STACK_BYTES, || compiler.compile(program, *checks));
        send(&Event::Compiled(*index, compiled.map_err(|error| error.to_string())));
    };
    for CompileOrder { shaders, one_by_one } in orders {
        match one_by_one {
            true => shaders.iter().for_each(compile),
            false => shaders.par_iter().for_each(compile),
        }
    }
    leave(0)
}
