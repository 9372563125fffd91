//! Writes the pages that the browser tests open into the folder given.

#[path = "../tests/support/mod.rs"]
mod support;

use std::path::PathBuf;
use std::{env, fs, io};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use shader_bench_record::*;
use shader_bench_report::page;

const WHITE_PIXEL: &str =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGP4DwABAQEAsTj2FAAAAABJRU5ErkJggg==";

const LONG_GPU_NAME: &str = "NVIDIA RTX PRO 6000 Blackwell Max-Q Workstation Edition";

/// Twelve faster cases. The first has one sample that took a hundred times as long.
fn stalled() -> Record {
    let case = |n| support::noisy_case(&format!("k-{n}/1"), -0.3 - 0.01 * f64::from(n), 0.02, 1);
    let mut record = support::record((0..12).map(case).collect());
    record.cases[0].baseline.gpu_ns.iter_mut().for_each(|times| times.samples[5] *= 100.0);
    record
}

fn span(stream: Stream, label: &str, start_ns: u64, duration_ns: u64) -> Span {
    let clock = if stream == Stream::Compute { Clock::Gpu } else { Clock::Host };
    Span { stream, label: label.into(), start_ns, duration_ns, clock }
}

/// The first case has only its first call: three passes of 5 µs, after an upload of 11 ms in one
/// build and of 6 ms in the other. The second also has a warm call, with two passes of one name. The
/// third is a whole call, which the host's clock judges.
fn traced() -> Record {
    let mut cold = support::case("map/1", 0.0);
    for (side, upload_ns) in Side::BOTH.into_iter().zip([11_000_000, 6_000_000]) {
        cold.side_mut(side).timeline = vec![
            span(Stream::Copy, "upload", 0, upload_ns),
            span(Stream::Compute, "clear.wgsl", upload_ns + 100_000, 5000),
            span(Stream::Compute, "insert.wgsl", upload_ns + 110_000, 5000),
            span(Stream::Compute, "lookup.wgsl", upload_ns + 120_000, 5000),
            span(Stream::Copy, "readback", upload_ns + 200_000, 200_000),
        ];
    }
    let mut warm = support::case("chain/1", 0.5);
    let mut whole = support::both_clocks("whole/1", 0.2, 0.0);
    for side in Side::BOTH {
        let spans = vec![
            span(Stream::Sync, "wait", 0, 200_000),
            span(Stream::Compute, "blur.wgsl", 10_000, 30_000),
            span(Stream::Compute, "blur.wgsl", 50_000, 60_000),
            span(Stream::Compute, "tone.wgsl", 120_000, 30_000),
        ];
        warm.side_mut(side).warm_timeline.clone_from(&spans);
        whole.side_mut(side).warm_timeline = spans;
    }
    support::record(vec![cold, warm, whole])
}

/// A race whose final overturns the points' first samples, and a quick point with another output.
fn raced() -> Record {
    let mut record = support::sweep(&[0.5, 0.1, 0.0, 0.2, 0.9, -0.5]);
    let entrants = &mut record.races[0].entrants;
    entrants.pop();
    for (point, factor) in [(1, 1.5), (3, 0.5)] {
        entrants[point].final_ns.iter_mut().for_each(|time| *time *= factor);
    }
    let difference = Some(("defaults".into(), "`y[0]` is 1 in one and 2 in the other".into()));
    let same_as = Some(record.cases[5].id.clone());
    record.cases.iter_mut().for_each(|case| case.agreement = Some(Agreement::default()));
    record.cases[5].agreement = Some(Agreement { same_as, difference, ..Agreement::default() });
    record
}

/// Ten shaders that did not run, of which one is accepted, and a changed file with no case. The
/// timed case has machine code for a GPU with a long name.
fn corpus() -> Record {
    let unrun = |number| Case {
        not_runnable: Some(Unrunnable::NoOutput),
        ..support::untimed(
            &format!("idle-{number}"),
            Status::NotRunnable,
            &format!("cause {number}"),
        )
    };
    let mut timed = support::case("blur/1", -0.2);
    for (side, registers) in Side::BOTH.into_iter().zip([32, 40]) {
        timed.side_mut(side).machine_code.push(MachineCode {
            target: Some(LONG_GPU_NAME.into()),
            file: "kernel.wgsl".into(),
            entry: "main".into(),
            statistics: [(Statistic::Registers, registers)].into(),
            sha256: None,
        });
    }
    let finding = Finding::unchecked("no input reached line 3", "add an input");
    timed.findings.push(finding.clone());
    let mut record = support::record((0..10).map(unrun).chain([timed]).collect());
    record.selection.corpus = Some(Corpus { shaders: 11, equal: 0 });
    record.file_findings.push(FileFinding {
        file: "fur.geom".into(),
        candidate_name: None,
        finding,
    });
    let why = "it is tested on the console".into();
    record.accept.push(Acceptance {
        case: Some("idle-9".into()),
        what: FindingKind::Unchecked,
        why,
    });
    record.devices.iter_mut().for_each(|device| device.adapter.name = LONG_GPU_NAME.into());
    record
}

/// The sources of one case lack the candidate's, and those of another are SPIR-V with none in it.
/// The third runs a copy of the others' shader.
fn sourceless() -> Record {
    let mut cases = ["moved/1", "stripped/1", "whole/1"].map(|id| support::case(id, 0.0)).to_vec();
    cases[0].candidate.artifacts[0].sha256 = "absent".into();
    cases[1].candidate.artifacts[0].sha256 = "bare".into();
    for side in Side::BOTH {
        cases[2].side_mut(side).artifacts[0].file = "copy.wgsl".into();
    }
    cases.push(support::untimed("broken/1", Status::Failed, "it does not compile"));
    support::record(cases)
}

/// They agree on the first case and not on the second, and only Dawn leaves the third unchecked.
fn runtimes() -> Record {
    let on = |name, change| {
        let cases = [("copy/1", 0.1), ("matmul/1", change), ("scan/1", 0.0)];
        let cases = cases.map(|(id, change)| Case { runtime: name, ..support::case(id, change) });
        let runtime = Runtime { name, version: Some("version 1".into()) };
        Record { runtime, ..support::record(cases.into()) }
    };
    let mut dawn = on(RuntimeName::Dawn, -0.6);
    dawn.cases[2].findings.push(Finding::unchecked("a loop was cut short", "loop less"));
    on(RuntimeName::Wgpu, 0.5).with_further_runtimes([dawn])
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
    exhibits.sources.insert("bare".into(), Vec::new());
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
        ("raced", raced()),
        ("corpus", corpus()),
        ("sourceless", sourceless()),
        ("runtimes", runtimes()),
        ("alone", support::alone(vec![support::case("x/1", 0.0)])),
        ("many", support::several(&[("x/1", &[0.3, 0.1, -0.1, -0.4])])),
        ("crowded", crowded()),
        ("pictured", pictured()),
        ("empty", empty),
        ("large", support::large(1000)),
    ] {
        fs::write(folder.join(format!("{name}.html")), page(&record, &exhibits))?;
    }
    Ok(())
}
