//! The subcommands.

use std::path::Path;

use clap::{CommandFactory, Parser, Subcommand};
use shader_bench_builds::document::choices;

use crate::commands;
use crate::flags::Flags;

const EXIT_CODES: &str = "\
Exit codes:
  0  every change was checked, and none is wrong
  1  --fail-if-slower or --fail-if-more-work tripped
  2  bad options or input, or no adapter
  3  a case gave wrong output, failed or timed out, or none could run
  4  the results could not be written or sent
  5  a change was not checked
  130, 143  stopped by SIGINT or SIGTERM

A bench.toml in the current folder supplies defaults for any option.";

/// Compares builds of GPU shaders: is each candidate faster, slower or wrong?
#[derive(Debug, Parser)]
#[command(name = "bench", version, args_conflicts_with_subcommands = true, after_help = EXIT_CODES)]
pub struct Args {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub comparison: Flags,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Print the ids of the cases that the same options would run
    List(Box<Flags>),
    /// List adapters with their back end and timer support
    Adapters,
    /// Write the built-in kernels to a folder, as a WGSL build
    Export(commands::export::Args),
    /// Write a workload file beside a shader, or beside each of a folder's that can run
    Init(commands::init::Args),
    /// Write a frame of a WebGPU page, or the dispatches of a Vulkan program, as workloads
    Capture(commands::capture::Args),
    /// Measure false verdicts and the smallest slowdown found on this machine
    Selftest(commands::selftest::Args),
    /// Show a record as text, Markdown, HTML or an export
    Report(commands::report::Args),
    /// Compare two records
    Diff(commands::diff::Args),
    /// Join the shards of one comparison
    Merge(commands::merge::Args),
    /// Send a record to a collector; nothing else is ever sent
    Submit(commands::submit::Args),
    /// Print the JSON Schema of a kind of file
    Schema(commands::schema::Args),
    /// Print the script that completes commands and options in a shell
    Completions(commands::completions::Args),
}

impl Args {
    /// A misspelt subcommand parses as the first build.
    pub fn refuse_unknown_word(&self) -> anyhow::Result<()> {
        let is_word = |text: &&String| text.chars().all(|c| c.is_ascii_lowercase());
        let word = self.comparison.builds.first().filter(is_word);
        let Some(word) = word.filter(|word| *word != "builtin" && !Path::new(word).exists()) else {
            return Ok(());
        };
        let command = Self::command();
        let names = command.get_subcommands().map(clap::Command::get_name);
        anyhow::bail!(
            "`{word}` is no file or folder, and no command before any option\n  {}",
            choices(word, names)
        )
    }
}
