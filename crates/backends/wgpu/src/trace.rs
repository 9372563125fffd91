//! Traces a build's first call, and a warm call as it was timed.

use std::ops::Range;
use std::time::{Duration, Instant};

use shader_bench_record::{Artifact, Clock, Kind, Metric, Span, Stream};
use shader_bench_runner::FirstCall;
use shader_bench_workload::{Bytes, NoVerdict, Plan, ResourceId, Step};

use crate::call::Caller;
use crate::device::Gpu;
use crate::pipelines::Bound;
use crate::stopwatch::{Before, MAX_LAPS};

/// More steps than this share spans, which keeps the record small.
const MAX_TRACED_PASSES: usize = 24;

/// Warm calls are traced until there are this many, or until they have taken this long.
const MOST_WARM_CALLS: usize = 5;
const WARM_CALLS_TIME: Duration = Duration::from_millis(10);

/// How a traced call's steps reach the GPU.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Submit {
    /// As a checked call's do, with a look at the counts of each indirect dispatch.
    Checked,
    Together,
    EachPass,
}

struct Timeline {
    origin: Instant,
    spans: Vec<Span>,
}

impl Timeline {
    fn start() -> Self {
        Self { origin: Instant::now(), spans: Vec::new() }
    }

    fn finish(mut self) -> Vec<Span> {
        self.spans.sort_by_key(|span| span.start_ns);
        self.spans
    }

    fn now_ns(&self) -> u64 {
        self.origin.elapsed().as_nanos() as u64
    }

    /// Ends a span now, and returns its length.
    fn close(&mut self, stream: Stream, label: &str, start_ns: u64) -> u64 {
        let duration_ns = self.now_ns() - start_ns;
        self.spans.push(Span {
            stream,
            label: label.to_owned(),
            start_ns,
            duration_ns,
            clock: Clock::Host,
        });
        duration_ns
    }

    fn on_host<T>(&mut self, stream: Stream, label: &str, work: impl FnOnce() -> T) -> T {
        let start_ns = self.now_ns();
        let result = work();
        self.close(stream, label, start_ns);
        result
    }

    /// Runs one call with each step timed by itself, and returns the host's time for all of it.
    fn call(&mut self, gpu: &Gpu, bound: &Bound, submit: Submit) -> Result<u64, NoVerdict> {
        let steps = bound.calls(1);
        let passes: Vec<_> = steps.chunks(steps.len().div_ceil(MAX_TRACED_PASSES)).collect();
        let encoded = |passes: &[&[usize]]| {
            let mut encoder = gpu.encoder();
            for steps in passes {
                let lap = gpu.stopwatch.borrow_mut().start_lap(Before::Nothing);
                match submit {
                    Submit::Checked => {
                        bound.encode_checked(gpu, steps, lap.as_ref(), &mut encoder)?
                    }
                    _ => bound.encode(gpu, steps, lap.as_ref(), &mut encoder),
                }
            }
            Ok::<_, NoVerdict>(encoder.finish())
        };
        let (first, later) =
            passes.split_at(if submit == Submit::EachPass { 1 } else { passes.len() });
        let begun_ns = self.now_ns();
        let commands = self.on_host(Stream::Sync, "encode", || encoded(first))?;
        let submitted_ns = self.now_ns();
        gpu.submit_commands(commands);
        for pass in later {
            gpu.submit_commands(encoded(&[pass])?);
        }
        self.close(Stream::Sync, "submit", submitted_ns);
        self.on_host(Stream::Sync, "wait", || gpu.wait());
        let ended_ns = self.now_ns();

        let spans: Result<Vec<_>, _> = gpu.stopwatch.borrow_mut().read().into_iter().collect();
        match spans.ok().and_then(|spans| on_host_clock(&spans, submitted_ns, ended_ns)) {
            Some(times) => self.spans.extend(passes.iter().zip(times).map(
                |(steps, (start_ns, duration_ns))| {
                    let (stream, label) = describe(bound, steps);
                    Span { stream, label, start_ns, duration_ns, clock: Clock::Gpu }
                },
            )),
            None => {
                let label = describe(bound, &steps).1;
                let duration_ns = ended_ns - submitted_ns;
                self.spans.push(Span {
                    stream: Stream::Compute,
                    label,
                    start_ns: submitted_ns,
                    duration_ns,
                    clock: Clock::Host,
                });
            }
        }
        Ok(ended_ns - begun_ns)
    }
}

fn describe(bound: &Bound, steps: &[usize]) -> (Stream, String) {
    let plan = &bound.plan;
    match (&plan.steps[steps[0]], steps.len()) {
        (Step::Copy(transfer), 1) => {
            let verb = if transfer.from.is_some() { "copy to" } else { "clear" };
            (Stream::Copy, format!("{verb} {}", plan.resources[transfer.to.resource].name))
        }
        (Step::Draw(draw), 1) if draw.is_empty() => {
            (Stream::Compute, "clear or resolve".to_owned())
        }
        (step, 1) => {
            let name = step.programs().last().map(|&program| program_name(plan, program));
            (Stream::Compute, name.unwrap_or_default())
        }
        (_, count) => (Stream::Compute, format!("steps {} to {}", steps[0] + 1, steps[0] + count)),
    }
}

/// Its file, and its entry point too if the plan runs another of that file and stage.
fn program_name(plan: &Plan, program: usize) -> String {
    let own = &plan.programs[program];
    let Artifact { file, entry, .. } = &own.artifact;
    let mut alike = plan.programs.iter().filter(|other| other.stage == own.stage);
    match alike.any(|other| other.artifact.file == *file && other.artifact.entry != *entry) {
        true => format!("{file}:{entry}"),
        false => file.clone(),
    }
}

/// Starts and durations on the host's clock. The two clocks share no zero, so the last pass is
/// taken to end as the wait did, and nothing may start before the submission. A start is stamped
/// at the top of the pipe, while the pass before may still run, so it counts from that one's end.
fn on_host_clock(
    spans: &[shader_bench_timer::Span],
    submitted_ns: u64,
    ended_ns: u64,
) -> Option<Vec<(u64, u64)>> {
    let (first, last) = (spans.first()?.start_ns, spans.last()?.end_ns);
    let length =
        last.checked_sub(first).filter(|&length| length <= 2 * (ended_ns - submitted_ns))?;
    let origin = ended_ns.saturating_sub(length).max(submitted_ns);
    let mut free = first;
    let placed = spans.iter().map(|span| {
        let start = span.start_ns.max(free);
        free = span.end_ns.max(start);
        (origin + (start - first), free - start)
    });
    Some(placed.collect())
}

/// Makes `writes`, runs the steps once and reads the outputs, each timed by itself.
pub(crate) fn first_call(
    gpu: &Gpu,
    bound: &Bound,
    kind: Kind,
    writes: &[(ResourceId, Bytes)],
    first: &mut FirstCall,
) -> Result<(), NoVerdict> {
    // Where transfers are part of a call, they are made whole, as they are in the samples.
    let is_whole = kind.metric() == Metric::HostNs;
    let write = |is_filled: bool| {
        let own =
            writes.iter().filter(|(id, _)| bound.plan.resources[*id].role.is_filled() == is_filled);
        let write = if is_filled && is_whole { Gpu::write } else { Gpu::write_in_pieces };
        own.clone().for_each(|(id, bytes)| write(gpu, &bound.places[*id], bytes));
        gpu.flush();
        own.map(|(_, bytes)| bytes.len() as u64).sum()
    };
    // Poison is the check's business, and no part of the call.
    write(false);
    let mut timeline = Timeline::start();
    first.uploaded_bytes = write(true);
    let upload_ns = timeline.close(Stream::Copy, "upload", 0);
    first.setup_ns += upload_ns;
    let passes_ns = timeline.call(gpu, bound, Submit::Checked)?;
    let reading_ns = timeline.now_ns();
    let mut encoder = gpu.encoder();
    let outputs = Vec::from_iter(bound.places_where(|resource| resource.role.is_checked()));
    if is_whole {
        let download = gpu.download(outputs, &mut encoder);
        gpu.finish(encoder);
        download.read(gpu, |_| ())?;
    } else {
        gpu.look_at_pieces(&outputs, encoder, |_, _| ())?;
    }
    let readback_ns = timeline.close(Stream::Copy, "readback", reading_ns);
    first.call_ns = match kind {
        Kind::Application | Kind::FieldReads => upload_ns + passes_ns + readback_ns,
        Kind::Upload => upload_ns,
        Kind::Readback => readback_ns,
        Kind::Kernel | Kind::Chain | Kind::OneSubmission | Kind::Submissions => passes_ns,
    };
    first.timeline = timeline.finish();
    Ok(())
}

/// Traces a few calls as they are timed, and gives the one whose steps took the median time.
pub(crate) fn warm_call(caller: &mut Caller<'_>) -> Result<Vec<Span>, NoVerdict> {
    // The build has just been timed and checked, so its pipelines need no untimed call.
    caller.take_over(0);
    let start = Instant::now();
    let mut calls = Vec::new();
    while calls.is_empty() || (calls.len() < MOST_WARM_CALLS && start.elapsed() < WARM_CALLS_TIME) {
        caller.prepare_apart();
        caller.gpu.wait();
        calls.push(timed_call(caller)?);
    }
    caller.gpu.validated()?;
    calls.sort_by_key(|spans| {
        let on = |clock| spans.iter().filter(move |span| span.clock == clock);
        [Clock::Gpu, Clock::Host].map(|clock| on(clock).map(|span| span.duration_ns).sum::<u64>())
    });
    Ok(calls.swap_remove((calls.len() - 1) / 2))
}

/// Times each range of a call's steps. A range counts from the end of the one before it, if that is
/// later than its own start, so the times of passes that overlap still add up to the call's.
pub(crate) fn step_times(
    caller: &mut Caller<'_>,
    ranges: &[Range<usize>],
) -> Result<Vec<Option<f64>>, NoVerdict> {
    let Caller { gpu, bound, .. } = *caller;
    caller.take_over((!gpu.is_software()).into());
    caller.prepare_apart();
    gpu.wait();
    let mut times = Vec::new();
    for ranges in ranges.chunks(MAX_LAPS as usize) {
        let mut encoder = gpu.encoder();
        for range in ranges {
            let lap = gpu.stopwatch.borrow_mut().start_lap(Before::Nothing);
            bound.encode(gpu, &Vec::from_iter(range.clone()), lap.as_ref(), &mut encoder);
        }
        gpu.finish(encoder);
        let mut free_ns = 0;
        times.extend(gpu.stopwatch.borrow_mut().read().into_iter().map(|span| {
            let span = span.ok()?;
            let start_ns = span.start_ns.max(free_ns);
            free_ns = span.end_ns.max(start_ns);
            Some((free_ns - start_ns) as f64)
        }));
    }
    gpu.validated().map(|()| times)
}

/// All that a call of the contestant's kind includes.
fn timed_call(caller: &mut Caller<'_>) -> Result<Vec<Span>, NoVerdict> {
    let Caller { gpu, spec, bound, .. } = *caller;
    let kind = spec.mode.kind;
    let is_application = matches!(kind, Kind::Application | Kind::FieldReads);
    let mut timeline = Timeline::start();
    if is_application {
        timeline
            .on_host(Stream::Copy, "packing", || spec.inputs.pack(&mut caller.arena.host.staging));
    }
    if is_application || kind == Kind::Upload {
        timeline.on_host(Stream::Copy, "upload", || caller.upload());
    }
    if !matches!(kind, Kind::Upload | Kind::Readback) {
        let submit = if kind == Kind::Submissions { Submit::EachPass } else { Submit::Together };
        timeline.call(gpu, bound, submit)?;
    }
    if is_application || kind == Kind::Readback {
        timeline.on_host(Stream::Copy, "readback", || {
            caller.read_back(gpu.encoder()).and(gpu.validated())
        })?;
    }
    Ok(timeline.finish())
}

#[cfg(test)]
mod tests {
    use shader_bench_timer::Span;

    use super::on_host_clock;

    const BASE: u64 = 1_700_000_000_000_000_000;

    fn spans(pairs: &[(u64, u64)]) -> Vec<Span> {
        pairs
            .iter()
            .map(|&(start, end)| Span { start_ns: BASE + start, end_ns: BASE + end })
            .collect()
    }

    #[test]
    fn no_pass_starts_before_its_submission() {
        assert_eq!(on_host_clock(&spans(&[(0, 700)]), 1000, 1500), Some(vec![(1000, 700)]));
    }

    #[test]
    fn a_start_that_was_stamped_early_counts_from_the_end_before_it() {
        let placed = on_host_clock(&spans(&[(0, 100), (5, 200), (10, 300)]), 1000, 2000);
        assert_eq!(placed, Some(vec![(1700, 100), (1800, 100), (1900, 100)]));
    }
}
