//! Chrome trace events, for Perfetto: a process for each case, a thread for each build's stream.

use serde_json::{Value, json};
use shader_bench_record::{Case, Record, Side};

use crate::content::outcome::Outcome;
use crate::content::timeline::Labelled;
use crate::content::{builds, findings, runtimes, setup, timeline};
use crate::plain::one_line;

pub fn render(record: &Record) -> String {
    let traced = |case: &&Case| case.sides().iter().any(|(_, side)| !side.timeline.is_empty());
    let mut events = Vec::new();
    let cases = record
        .each_runtime()
        .flat_map(|own| own.cases.iter().filter(traced).map(move |case| (own, case)));
    let mut tid: usize = record.each_runtime().map(|own| own.cases.len()).sum();
    for (pid, (own, case)) in (1..).zip(cases) {
        let name = format!(
            "{} ({})",
            one_line(&runtimes::series_name(own, &case.id)),
            Outcome::of(case).word()
        );
        events.push(metadata("process_name", pid, pid, json!({ "name": name })));
        let names = builds::names(record, case);
        for side in Side::BOTH {
            for (stream, spans) in timeline::streams(&case.sides()[side].timeline) {
                for track in without_overlaps(spans) {
                    // Perfetto takes thread ids to be unique across processes, as on Linux.
                    tid += 1;
                    let name = json!({ "name": format!("{} {stream}", names[side]) });
                    events.push(metadata("thread_name", pid, tid, name));
                    events
                        .extend(track.iter().map(|labelled| complete(labelled, stream, pid, tid)));
                }
            }
        }
    }
    let candidates = builds::roles(record).into_iter().skip(usize::from(!record.is_alone()));
    let about = json!({
        "adapter": record.devices.first().map(|device| setup::adapter(&device.adapter)),
        "runtime": one_line(&Vec::from_iter(record.each_runtime().map(|own| own.runtime.to_string())).join("; ")),
    "baseline": (!record.is_alone()).then(|| setup::build(&record.builds.baseline)),
        "candidate": Vec::from_iter(candidates.map(|(_, build)| setup::build(build))).join("; "),
        "notices": one_line(&setup::notices(record).join(" ")),
        "findings": one_line(&findings::lines(record).join(" | ")),
    });
    super::json(&json!({ "traceEvents": events, "displayTimeUnit": "ns", "otherData": about }))
}

/// The format lets a thread's events nest but not cross, so one that would moves to another.
fn without_overlaps(spans: Vec<Labelled<'_>>) -> Vec<Vec<Labelled<'_>>> {
    let mut tracks: Vec<Vec<Labelled<'_>>> = Vec::new();
    for (label, span) in spans {
        let has_ended = |(_, last): &Labelled<'_>| {
            last.start_ns.saturating_add(last.duration_ns) <= span.start_ns
        };
        match tracks.iter_mut().find(|track| track.last().is_some_and(has_ended)) {
            Some(track) => track.push((label, span)),
            None => tracks.push(vec![(label, span)]),
        }
    }
    tracks
}

fn metadata(name: &str, pid: usize, tid: usize, args: Value) -> Value {
    json!({ "ph": "M", "name": name, "pid": pid, "tid": tid, "args": args })
}

fn complete((label, span): &Labelled<'_>, stream: &str, pid: usize, tid: usize) -> Value {
    json!({
        "ph": "X",
        "name": label,
        "cat": stream,
        "pid": pid,
        "tid": tid,
        "ts": span.start_ns as f64 / 1e3,
        "dur": span.duration_ns as f64 / 1e3,
        "args": { "clock": span.clock },
    })
}
