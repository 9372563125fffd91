//! Measures a device's timer, its copy bandwidth and its rate of arithmetic.

use std::time::Instant;

use shader_bench_record::Timer;
use shader_bench_timer::{Error, Span, step_ns};

use crate::device::Gpu;
use crate::kernels::{Kernel, Sweep, calculator, compute_pass};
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
    /// Read and written by a copy.
    pub bytes_per_second: Option<f64>,
    /// None on a software renderer, whose limits are of no interest.
    pub operations_per_second: Option<f64>,
}

/// At the median of the spans.
fn rate(amount: u64, mut spans: Vec<Span>) -> Option<f64> {
    spans.sort_by_key(Span::duration);
    let seconds = spans[spans.len() / 2].duration().as_secs_f64();
    (seconds > 0.0).then(|| (amount as f64 / seconds).round())
}

fn operations_per_second(gpu: &Gpu) -> Option<f64> {
    const GROUPS: u32 = 16_384;
    let (kernel, operations) = calculator(&gpu.device);
    rate(operations * u64::from(GROUPS), time(gpu, &kernel, [GROUPS, 1], 3).ok()?)
}

/// Fails with why timestamps are of no use.
pub(crate) fn probe(gpu: &Gpu) -> Result<Probed, Error> {
    let Sweep { kernel, groups, bytes } = Sweep::copying(&gpu.device);
    let copies = time(gpu, &kernel, groups, if gpu.is_software() { 5 } else { 15 })?;
    let period = gpu.queue.get_timestamp_period();
    let timer = Timer {
        period_ns: period.into(),
        step_ns: step_ns(&time(gpu, &kernel, [1, 1], 24)?, period),
    };
    Ok(Probed {
        timer,
        bytes_per_second: rate(2 * bytes, copies),
        operations_per_second: (!gpu.is_software()).then(|| operations_per_second(gpu)).flatten(),
    })
}
