//! The calls that a case's timelines show, as the data that the page's script draws.

use serde_json::{Value, json};
use shader_bench_record::{Case, Clock, Metric, Side, Span, Status, Stream};

use crate::content::timeline;
use crate::units;

/// A call whose length is the median of the build's samples. Timing each pass by itself adds to its
/// time, so a traced call gives only the shares.
pub fn typical_call(case: &Case, side: Side) -> Option<Value> {
    let median_ns = case.times(side).filter(|_| case.status == Status::Ok)?.median;
    let spans = timed_spans(case, side);
    let ends = spans.iter().map(|span| span.start_ns.saturating_add(span.duration_ns));
    let traced_ns = ends.max().filter(|&end| end > 0)? as f64;
    let clock = match case.metric {
        Metric::GpuNs => "GPU",
        Metric::HostNs => "host",
    };
    let mut caption = format!("In all {}, the median {clock} time.", units::time(median_ns));
    if spans.len() > 1 {
        let traced = units::time(traced_ns);
        caption += &format!(" The shares are those of a warm call that took {traced} when traced.");
    }
    Some(json!({ "caption": caption, "streams": streams(&spans, median_ns / traced_ns, "accent") }))
}

/// The spans of a warm call that the deciding clock counts.
fn timed_spans(case: &Case, side: Side) -> Vec<Span> {
    let measured = case.sides()[side];
    if case.metric == Metric::HostNs {
        return measured.warm_timeline.clone();
    }
    let on_gpu = |spans: &[Span]| -> Vec<_> {
        spans.iter().filter(|span| span.clock == Clock::Gpu).cloned().collect()
    };
    let mut steps = on_gpu(&measured.warm_timeline);
    if steps.is_empty() {
        // A lone step has the whole call to itself, so even a cold call tells its share.
        steps = on_gpu(&measured.timeline);
        steps.truncate(usize::from(steps.len() == 1));
    }
    // The gaps between the steps come from their timestamps, and a timed call has none.
    let mut end_ns = 0;
    for step in &mut steps {
        step.start_ns = end_ns;
        end_ns = end_ns.saturating_add(step.duration_ns);
    }
    steps
}

/// The first call as it was observed, with its upload and its readback.
pub fn first_call(case: &Case, side: Side) -> Option<Value> {
    let measured = case.sides()[side];
    let is_wrong = measured.check.as_ref().is_some_and(|check| !check.passed);
    let tone_of_passes = if is_wrong { "error" } else { "accent" };
    let streams = streams(&measured.timeline, 1.0, tone_of_passes);
    (!measured.timeline.is_empty()).then(|| json!({ "caption": "", "streams": streams }))
}

/// All times are multiplied by `scale`.
fn streams(spans: &[Span], scale: f64, tone_of_passes: &str) -> Vec<Value> {
    let event = |(label, span): &timeline::Labelled<'_>| {
        json!({
            "label": label,
            "start": span.start_ns as f64 * scale / 1e6,
            "duration": span.duration_ns as f64 * scale / 1e6,
            "tone": match (span.stream, span.clock) {
                (Stream::Compute, Clock::Gpu) => tone_of_passes,
                (_, Clock::Gpu) => "success",
                (_, Clock::Host) => "warning",
            },
        })
    };
    let stream = |(label, spans): (&str, Vec<_>)| json!({ "label": label, "events": Vec::from_iter(spans.iter().map(event)) });
    timeline::streams(spans).map(stream).into()
}
