use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use clap::value_parser;
use shader_bench_builds::read_limited;
use shader_bench_capture::{
    Clock, Folder, MAX_RECORDING_BYTES, ProgramRequest, Recording, Request, Summary, record, script,
};
use shader_bench_shader::STACK_BYTES;

use super::capture_program;
use crate::exit::Exit;
use crate::flags::window;
use crate::{signals, terminal};

const DEFAULT_LIMIT_MIB: u32 = 1024;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The URL of a WebGPU page, or a file that the recording script saved
    #[arg(value_name = "URL|FILE", required_unless_present_any = ["script", "run"])]
    source: Option<String>,
    /// The folder that gets `workloads` and the build `shaders`
    #[arg(long, value_name = "DIR", required_unless_present = "script")]
    out: Option<PathBuf>,
    /// Print the recording script, for use in any browser
    #[arg(long, exclusive = true)]
    script: bool,
    /// Capture the dispatches of a Vulkan program. All that follows is its command line
    #[arg(long, value_name = "PROGRAM", num_args = 1.., allow_hyphen_values = true, conflicts_with = "source")]
    run: Vec<OsString>,
    #[command(flatten)]
    page: Page,
}

impl Args {
    pub fn runs_a_program(&self) -> bool {
        !self.run.is_empty()
    }
}

#[derive(Debug, Default, PartialEq, clap::Args)]
struct Page {
    /// Which frame to take, from 1 [default: the first from 3 on that has settled, or else the last]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    frame: Option<u32>,
    /// Take only passes with this in their label, or in a pipeline's. May be repeated
    #[arg(long = "pass", value_name = "LABEL")]
    passes: Vec<String>,
    /// The size of the page [default: 800x600]
    #[arg(long, value_name = "WxH", value_parser = window)]
    window: Option<[u32; 2]>,
    /// The most that is read back from the GPU [default: 1024]
    #[arg(long, value_name = "MIB", value_parser = value_parser!(u32).range(1..=4000))]
    limit: Option<u32>,
    /// Give up when the page makes no frame for this long [default: 60]
    #[arg(long, value_name = "SECONDS", value_parser = value_parser!(u32).range(1..))]
    timeout: Option<u32>,
    /// Show the browser's window, for a page that waits for a click or a login
    #[arg(long)]
    show: bool,
    /// Leave the page its real clock and random numbers, with which two captures may differ
    #[arg(long)]
    real_time: bool,
    /// A Chromium or a Chrome [default: the one that is installed]
    #[arg(long, value_name = "PATH")]
    browser: Option<PathBuf>,
    /// Further flags for the browser
    #[arg(last = true, value_name = "FLAG")]
    browser_flags: Vec<String>,
}

fn recording(source: &str, page: &Page) -> Result<Recording> {
    let scheme = source.split_once("://").map(|(scheme, _)| scheme.to_lowercase());
    if !scheme.is_some_and(|scheme| ["http", "https", "file"].contains(&&*scheme)) {
        let bytes = read_limited(source.as_ref(), MAX_RECORDING_BYTES).with_context(|| {
            format!(
                "{source} is no URL that begins with http://, https:// or file://, and no recording"
            )
        })?;
        let recording = Recording::parse(&bytes).with_context(|| source.to_owned())?;
        if *page != Page::default() {
            bail!(
                "{source} is recorded already, so it takes no option but --out\n  choose in the page, with shaderBench.capture({{ frame, passes }})"
            );
        }
        return Ok(recording);
    }
    let request = Request {
        url: source.to_owned(),
        frame: page.frame,
        passes: page.passes.clone(),
        limit_mib: page.limit.unwrap_or(DEFAULT_LIMIT_MIB),
        window: page.window.unwrap_or([800, 600]),
        timeout: Duration::from_secs(page.timeout.unwrap_or(60).into()),
        browser: page.browser.clone(),
        browser_flags: page.browser_flags.clone(),
        is_shown: page.show,
        clock: if page.real_time { Clock::Real } else { Clock::Fixed },
    };
    Ok(Recording::parse(&record(&request, signals::catch()?.flag())?)?)
}

fn counted(count: usize, one: &str, many: &str) -> Option<String> {
    (count > 0).then(|| format!("{count} {}", if count == 1 { one } else { many }))
}

fn lines(summary: &Summary, out: &Path) -> Vec<String> {
    let Summary { frame, adapter, workloads, shaders, data_bytes, notes } = summary;
    let width = workloads.iter().map(|(workload, ..)| workload.len()).max().unwrap_or(0);
    let mut lines = vec![format!("Captured frame {frame}, which ran on {adapter:?}:")];
    for (name, dispatches, draws) in workloads {
        let work =
            [counted(*dispatches, "dispatch", "dispatches"), counted(*draws, "draw", "draws")];
        lines.push(format!(
            "  {name:width$}  {}",
            Vec::from_iter(work.into_iter().flatten()).join(", ")
        ));
    }
    lines.extend(notes.iter().map(|note| format!("note: {note}")));
    let [workloads, build] = ["workloads", "shaders"].map(|part| terminal::quoted(&out.join(part)));
    let shaders = counted(*shaders, "shader", "shaders").unwrap_or_default();
    lines.extend([
        format!(
            "Wrote {shaders} and {} KiB of data. Edit a copy of the shaders, and then run:",
            data_bytes.div_ceil(1024)
        ),
        format!("  bench {build} COPY --workloads {workloads}"),
    ]);
    lines
}

pub fn run(args: &Args) -> Result<Exit> {
    if let ([program, arguments @ ..], Some(out)) = (&args.run[..], &args.out) {
        let limit = args.page.limit;
        if args.page != (Page { limit, ..Page::default() }) {
            bail!("--run takes no option but --out and --limit\n  the others are for a page");
        }
        let limit_mib = limit.unwrap_or(DEFAULT_LIMIT_MIB);
        let request =
            ProgramRequest { program: program.clone(), arguments: arguments.to_vec(), limit_mib };
        return capture_program::run(&request, out);
    }
    let (Some(source), Some(out)) = (&args.source, &args.out) else {
        terminal::print(&script())?;
        return Ok(Exit::Passed);
    };
    let folder = Folder::new(out)?;
    let recording = recording(source, &args.page)?;
    let summary = stacker::grow(STACK_BYTES, || folder.write(&recording))?;
    terminal::print_lines(lines(&summary, out))?;
    Ok(Exit::Passed)
}
