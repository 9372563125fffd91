use shader_bench_wgpu::{Listed, list_adapters};

use crate::exit::Exit;
use crate::terminal;

pub fn run() -> anyhow::Result<Exit> {
    let line = |Listed { adapter, has_timestamps }: Listed| {
        let kind =
            if adapter.device_type == "cpu" { "software renderer" } else { &adapter.device_type };
        let timer =
            if has_timestamps { "GPU timestamps" } else { "no timestamps, so host time decides" };
        let driver = format!("{} {}", adapter.driver, adapter.driver_info);
        format!("{}\n  {}, {kind}, {timer}\n  {}", adapter.name, adapter.backend, driver.trim())
    };
    terminal::print_lines(list_adapters()?.into_iter().map(line))?;
    Ok(Exit::Passed)
}
