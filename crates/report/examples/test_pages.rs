//! Writes the pages that the browser tests open into the folder given.

#[path = "../tests/support/mod.rs"]
mod support;

use std::path::PathBuf;
use std::{env, fs, io};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use shader_bench_record::{Clock, Record, RunStatus, Side, Span, Status, Stream};
use shader_bench_report::page;

const WHITE_PIXEL: &str =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGP4DwABAQEAsTj2FAAAAABJRU5ErkJggg==";

/// Twelve faster cases. The first has one sample that took a hundred times as long.
fn stalled() -> Record {
    let case = |n| support::noisy_case(&format!("k-{n}/1"), -0.3 - 0.01 * f64::from(n), 0.02, 1);
    let mut record = support::record((0..12).map(case).collect());
    record.cases[0].baseline.gpu_ns.iter_mut().for_each(|times| times.samples[5] *= 100.0);
    record
}

/// Three passes of 5 µs, after an upload of 11 ms in one build and of 6 ms in the other.
fn traced() -> Record {
    let mut case = support::case("map/1", 0.0);
    for (side, upload_ns) in Side::BOTH.into_iter().zip([11_000_000, 6_000_000]) {
        let span = |stream, label: &str, start_ns, duration_ns| Span {
            stream,
            label: label.into(),
            start_ns,
            duration_ns,
            clock: Clock::Gpu,
        };
        case.side_mut(side).timeline = vec![
            span(Stream::Copy, "upload", 0, upload_ns),
            span(Stream::Compute, "clear.wgsl", upload_ns + 100_000, 5000),
            span(Stream::Compute, "insert.wgsl", upload_ns + 110_000, 5000),
            span(Stream::Compute, "lookup.wgsl", upload_ns + 120_000, 5000),
            span(Stream::Copy, "readback", upload_ns + 200_000, 200_000),
        ];
    }
    support::record(vec![case])
}

/// A sweep, and more changes than the first screen can hold.
fn crowded() -> Record {
    let mut record = support::sweep(&[0.5, 0.1, 0.0, 0.2, 0.9]);
    record.software_renderer = true;
    record.cases.extend((0..20).map(|n| support::counted(&format!("blur-{n}/1"), 0.41, 8)));
    record.analyse().expect("the samples are valid");
    record
}

/// The same, with a wrong texture as its last case.
fn pictured() -> Record {
    let mut record = crowded();
    let message = format!("candidate: {}the end", "a long message, ".repeat(12));
    record.cases.push(support::untimed("draw/1", Status::WrongOutput, &message));
    record
}

fn main() -> io::Result<()> {
    let folder =
        env::args_os().nth(1).ok_or_else(|| io::Error::other("usage: test_pages FOLDER"))?;
    let folder = PathBuf::from(folder);
    fs::create_dir_all(&folder)?;
    let mut exhibits = support::exhibits();
    let png = STANDARD.decode(WHITE_PIXEL).map_err(io::Error::other)?;
    let pictures =
        ["actual", "expected", "difference"].map(|kind| (format!("{kind}.png"), png.clone()));
    exhibits.pictures.insert("draw/1".into(), pictures.into());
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
        ("traced", traced()),
        ("crowded", crowded()),
        ("pictured", pictured()),
        ("empty", empty),
        ("large", support::large(1000)),
    ] {
        fs::write(folder.join(format!("{name}.html")), page(&record, &exhibits))?;
    }
    Ok(())
}
