//! One build's traced call, by stream.

use shader_bench_record::{Clock, Span, Stream};

use super::distinct;
use crate::plain::one_line;

const STREAMS: [(Stream, &str); 3] =
    [(Stream::Compute, "compute"), (Stream::Copy, "copy"), (Stream::Sync, "sync")];

pub type Labelled<'a> = (String, &'a Span);

/// Every stream by name, empty or not, with its spans in order of start and their labels. If two
/// spans of a stream have one name, all of its spans are numbered.
pub fn streams(timeline: &[Span]) -> [(&'static str, Vec<Labelled<'_>>); 3] {
    STREAMS.map(|(stream, name)| {
        let mut spans: Vec<_> = timeline.iter().filter(|span| span.stream == stream).collect();
        spans.sort_by_key(|span| span.start_ns);
        let mut labels: Vec<_> = spans.iter().map(|span| label(span)).collect();
        if distinct(labels.iter()).count() < labels.len() {
            labels =
                (1..).zip(labels).map(|(number, label)| format!("{number}. {label}")).collect();
        }
        (name, labels.into_iter().zip(spans).collect())
    })
}

fn label(span: &Span) -> String {
    match span.clock {
        Clock::Gpu => one_line(&span.label),
        Clock::Host => format!("{} (host-timed)", one_line(&span.label)),
    }
}
