//! Chrome trace events, for Perfetto: a process for each case, a thread for each build's stream.

use serde_json::{Value, json};
use shader_bench_record::{Case, Record, Side, Span};

use crate::content::outcome::Outcome;
use crate::content::{builds, findings, setup, timeline};
use crate::plain::one_line;

pub fn render(record: &Record) -> String {
    let traced = |case: &&Case| case.sides().iter().any(|(_, side)| !side.timeline.is_empty());
    let mut events = Vec::new();
    let mut tid = record.cases.len();
    for (pid, case) in (1..).zip(record.cases.iter().filter(traced)) {
        let name = format!("{} ({})", one_line(&case.id), Outcome::of(case).word());
        events.push(metadata("process_name", pid, pid, json!({ "name": name })));
        let names = builds::names(record, case);
        for side in Side::BOTH {
            for (stream, spans) in timeline::streams(case.sides()[side]) {
                for track in without_overlaps(spans) {
                    // Perfetto takes thread ids to be unique across processes, as on Linux.
                    tid += 1;
                    let name = json!({ "name": format!("{} {stream}", names[side]) });
                    events.push(metadata("thread_name", pid, tid, name));
                    events.extend(track.iter().map(|span| complete(span, stream, pid, tid)));
                }
            }
        }
    }
    let candidates = builds::roles(record).into_iter().skip(usize::from(!record.is_alone()));
    let about = json!({
        "adapter": record.devices.first().map(|device| setup::adapter(&device.adapter)),
        "baseline": (!record.is_alone()).then(|| setup::build(&record.builds.baseline)),
        "candidate": Vec::from_iter(candidates.map(|(_, build)| setup::build(build))).join("; "),
        "notices": one_line(&setup::notices(record).join(" ")),
        "findings": one_line(&findings::lines(record).join(" | ")),
    });
    super::json(&json!({ "traceEvents": events, "displayTimeUnit": "ns", "otherData": about }))
}

/// The format lets a thread's events nest but not cross, so one that would moves to another.
fn without_overlaps(spans: Vec<&Span>) -> Vec<Vec<&Span>> {
    let mut tracks: Vec<Vec<&Span>> = Vec::new();
    for span in spans {
        let has_ended =
            |last: &&Span| last.start_ns.saturating_add(last.duration_ns) <= span.start_ns;
        match tracks.iter_mut().find(|track| track.last().is_some_and(has_ended)) {
            Some(track) => track.push(span),
            None => tracks.push(vec![span]),
        }
    }
    tracks
}

fn metadata(name: &str, pid: usize, tid: usize, args: Value) -> Value {
    json!({ "ph": "M", "name": name, "pid": pid, "tid": tid, "args": args })
}

fn complete(span: &Span, stream: &str, pid: usize, tid: usize) -> Value {
    json!({
        "ph": "X",
        "name": timeline::label(span),
        "cat": stream,
        "pid": pid,
        "tid": tid,
        "ts": span.start_ns as f64 / 1e3,
        "dur": span.duration_ns as f64 / 1e3,
        "args": { "clock": span.clock },
    })
}
