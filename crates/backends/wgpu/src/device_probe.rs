//! Measures a device's timer and its copy bandwidth.

use std::time::Instant;

use shader_bench_record::Timer;
use shader_bench_timer::{Error, Span, step_ns};

use crate::device::Gpu;
use crate::kernels::{Kernel, Sweep, compute_pass};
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

/// The timer, and the bytes that a copy reads and writes in a second; or why timestamps are of no use.
pub(crate) fn probe(gpu: &Gpu) -> Result<(Timer, Option<f64>), Error> {
    let Sweep { kernel, groups, bytes } = Sweep::copying(&gpu.device);
    let mut copies = time(gpu, &kernel, groups, if gpu.is_software() { 5 } else { 15 })?;
    let period = gpu.queue.get_timestamp_period();
    let timer = Timer {
        period_ns: period.into(),
        step_ns: step_ns(&time(gpu, &kernel, [1, 1], 24)?, period),
    };
    copies.sort_by_key(Span::duration);
    let seconds = copies[copies.len() / 2].duration().as_secs_f64();
    Ok((timer, (seconds > 0.0).then(|| ((2 * bytes) as f64 / seconds).round())))
}
