//! Writes the pages that the browser tests open into the folder given.

#[path = "../tests/support/mod.rs"]
mod support;

use std::path::PathBuf;
use std::{env, fs, io};

use shader_bench_record::{Record, RunStatus};
use shader_bench_report::page;

/// Twelve faster cases. The first has one sample that took a hundred times as long.
fn stalled() -> Record {
    let case = |n| support::noisy_case(&format!("k-{n}/1"), -0.3 - 0.01 * f64::from(n), 0.02, 1);
    let mut record = support::record((0..12).map(case).collect());
    record.cases[0].baseline.gpu_ns.iter_mut().for_each(|times| times.samples[5] *= 100.0);
    record
}

fn main() -> io::Result<()> {
    let folder =
        env::args_os().nth(1).ok_or_else(|| io::Error::other("usage: test_pages FOLDER"))?;
    let folder = PathBuf::from(folder);
    fs::create_dir_all(&folder)?;
    let mut empty = support::record(vec![]);
    empty.status = RunStatus::Interrupted;
    for (name, record) in [
        ("varied", support::varied()),
        ("hostile", support::hostile()),
        (
            "several",
            support::several(&[("x/1", &[-0.2, 0.1, f64::NAN]), ("y/1", &[0.0, 0.1, 0.0])]),
        ),
        ("sweep", support::sweep(&[0.5, 0.1, 0.0, 0.2, 0.9])),
        ("counted", support::record(vec![support::counted("blur/1", 0.41, 8)])),
        ("stalled", stalled()),
        ("empty", empty),
        ("large", support::large(1000)),
    ] {
        fs::write(folder.join(format!("{name}.html")), page(&record, &support::exhibits()))?;
    }
    Ok(())
}
