//! Writes the pages that the browser tests open into the folder given.

#[path = "../tests/support/mod.rs"]
mod support;

use std::path::PathBuf;
use std::{env, fs, io};

use shader_bench_record::RunStatus;
use shader_bench_report::{Format, render};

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
        ("empty", empty),
        ("large", support::large(1000)),
    ] {
        fs::write(folder.join(format!("{name}.html")), render(&record, Format::Html, false))?;
    }
    Ok(())
}
