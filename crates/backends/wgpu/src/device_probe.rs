//! Measures a device's timer, its copy bandwidth and its rate of arithmetic.

use std::time::Instant;

use shader_bench_record::Timer;
use shader_bench_timer::{Error, Span, step_ns};

use crate::device::Gpu;
use crate::kernels::{Kernel, Sweep, calculator, compute_pass, least_copy};
use crate::peaks::{self, Peaks, Rate};
use crate::stopwatch::{Before, Ends};

/// The valid spans of `runs` passes, or the last error if fewer than half are valid.
fn time(gpu: &Gpu, kernel: &Kernel, groups: [u32; 2], runs: usize) -> Result<Vec<Span>, Error> {
    for _ in 0..runs {
        let lap =
            gpu.stopwatch.borrow_mut().start_lap(Before::Nothing).ok_or(Error::Unsupported)?;
        let start = Instant::now();
        let mut encoder = gpu.encoder();
        let stamps = lap.stamps(Ends::BOTH, &mut encoder);
        kernel.dispatch(groups, &mut compute_pass(&mut encoder, stamps.as_ref()));
        gpu.finish(encoder);
        gpu.stopwatch.borrow_mut().bound_last(1, start.elapsed());
    }
    let results = gpu.stopwatch.borrow_mut().read();
    let spans: Vec<_> = results.iter().flatten().copied().collect();
    match results.into_iter().filter_map(Result::err).next_back() {
        Some(error) if spans.len() * 2 < runs => Err(error),
        _ => Ok(spans),
    }
}

/// What was measured of a device.
pub(crate) struct Probed {
    pub timer: Timer,
    pub peaks: Peaks,
}

fn rate(amount: u64, spans: &[Span]) -> Option<Rate> {
    Rate::new(amount, spans.iter().map(|span| span.duration().as_secs_f64()).collect())
}

fn rate_of_operations(gpu: &Gpu) -> Option<Rate> {
    const GROUPS: u32 = 16_384;
    let (kernel, operations) = calculator(&gpu.device);
    rate(operations * u64::from(GROUPS), &time(gpu, &kernel, [GROUPS, 1], 3).ok()?)
}

fn measure_peaks(gpu: &Gpu) -> Result<Peaks, Error> {
    let Sweep { kernel, groups, bytes } = Sweep::copying(&gpu.device);
    let copies = time(gpu, &kernel, groups, if gpu.is_software() { 5 } else { 15 })?;
    Ok(Peaks {
        bytes: rate(2 * bytes, &copies),
        operations: (!gpu.is_software()).then(|| rate_of_operations(gpu)).flatten(),
    })
}

/// Fails with why timestamps are of no use.
pub(crate) fn probe(gpu: &Gpu) -> Result<Probed, Error> {
    // A browser does not say which GPU or driver it has.
    let peaks = match peaks::file_of(&gpu.device.adapter_info()).filter(|_| gpu.remote.is_none()) {
        Some(file) => Peaks::kept_or(&file, || measure_peaks(gpu))?,
        None => measure_peaks(gpu)?,
    };
    let period = gpu.queue.get_timestamp_period();
    let spans = time(gpu, &least_copy(&gpu.device), [1, 1], 24)?;
    Ok(Probed {
        timer: Timer { period_ns: period.into(), step_ns: step_ns(&spans, period) },
        peaks,
    })
}
