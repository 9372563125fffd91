//! Shows a run's progress on standard error.

use std::io::IsTerminal;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use shader_bench_engine::Progress;

use crate::terminal;

/// The bar goes when this is dropped.
pub fn display() -> impl FnMut(Progress<'_>) {
    let mut bar = ProgressBar::hidden();
    move |progress| match progress {
        Progress::Guessed(text) => {
            let settings: Vec<_> =
                text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).collect();
            terminal::tell(format!(
                "No workload was named, so this one is assumed. `bench init` writes it out for editing.\n  {}\n",
                settings.join("\n  ")
            ));
        }
        Progress::Capturing(url) if std::io::stderr().is_terminal() => {
            terminal::tell(format!("Capturing {url}"));
        }
        Progress::Started(cases) if cases > 0 && std::io::stderr().is_terminal() => {
            bar.finish_and_clear();
            terminal::tell("Close other programs that use the GPU while this runs.");
            let style =
                ProgressStyle::with_template("{bar:24} {pos}/{len}, {eta} left  {wide_msg}");
            bar = ProgressBar::new(cases as u64)
                .with_style(style.expect("the template is valid"))
                .with_finish(ProgressFinish::AndClear);
        }
        Progress::Running(case) => bar.set_message(shader_bench_report::plain(case)),
        Progress::Finished(_) => bar.inc(1),
        Progress::Message(message) => bar.suspend(|| terminal::tell(message)),
        _ => {}
    }
}
