//! `bench capture --run`.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use shader_bench_capture::{Folder, ProgramRequest, ProgramSummary, run_program};
use shader_bench_shader::STACK_BYTES;
use shader_bench_workload::{LeftOut, Manifest};

use crate::exit::Exit;
use crate::{signals, terminal};

fn counted(count: u64, noun: &str) -> String {
    let ending = if noun.ends_with("ch") { "es" } else { "s" };
    format!("{count} {noun}{}", if count == 1 { "" } else { ending })
}

/// A line for each shader, with the most dispatches first.
fn shader_lines(manifest: &Manifest) -> Vec<String> {
    let mut counts = BTreeMap::<_, Vec<_>>::new();
    for timed in &manifest.timed {
        counts.entry(timed.labels.concat()).or_default().push(timed.count);
    }
    let width = counts.keys().map(String::len).max().unwrap_or(0);
    let mut shaders = Vec::from_iter(counts);
    shaders.sort_by_key(|(_, counts)| std::cmp::Reverse(counts.iter().sum::<u64>()));
    let line = |(name, counts): &(String, Vec<u64>)| {
        let dispatches = counted(counts.iter().sum(), "dispatch");
        format!("  {name:width$}  {dispatches}, {}", counted(counts.len() as u64, "workload"))
    };
    shaders.iter().map(line).collect()
}

fn lines(summary: &ProgramSummary, out: &Path) -> Vec<String> {
    let ProgramSummary { manifest, dispatches, left_out, data_bytes } = summary;
    let kept: u64 = manifest.timed.iter().map(|timed| timed.count).sum();
    let all = counted(*dispatches, "dispatch");
    let mut lines = vec![format!("Captured {kept} of {all}, which ran on {:?}:", manifest.adapter)];
    lines.extend(shader_lines(manifest));
    let (of_dispatches, others) = manifest.left_out.split_at(*left_out);
    lines.extend(of_dispatches.iter().map(|LeftOut { label, count, cause }| {
        let share = 100.0 * *count as f64 / *dispatches as f64;
        format!("left out: {label}, {} ({share:.1}%): {cause}", counted(*count, "dispatch"))
    }));
    lines.extend(others.iter().map(|LeftOut { label, count, cause }| match count {
        0 => format!("left out: {label}: {cause}"),
        _ => format!("left out: {label} ({count}): {cause}"),
    }));
    let workloads = counted(manifest.timed.len() as u64, "workload");
    let out = terminal::quoted(out);
    lines.extend([
        format!(
            "Wrote {workloads}, with {} KiB of the program's data. Then:",
            data_bytes.div_ceil(1024)
        ),
        format!("  bench {out}         shows where the time goes"),
        format!("  bench {out} EDITED  checks and times a folder of edited shaders"),
    ]);
    lines
}

/// Ctrl-C ends the program, and what it has dispatched until then is written.
pub fn run(request: &ProgramRequest, out: &Path) -> Result<Exit> {
    let folder = Folder::new(out)?;
    let run = run_program(request, signals::catch()?.flag())?;
    terminal::print_lines([format!("{} ended ({}).", request.program.display(), run.status)])?;
    let summary = stacker::grow(STACK_BYTES, || folder.write_program(&run))?;
    terminal::print_lines(lines(&summary, out))?;
    Ok(signals::received().map_or(Exit::Passed, Exit::Signal))
}
