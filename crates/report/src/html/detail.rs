//! What a case opens to.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use shader_bench_record::{
    Case, Check, Clock, Measured, Metric, Pair, Record, Reference, Series, Side, Span, Stream,
};

use super::parts::{Badge, Comparison};
use super::plot::{Axis, Mark};
use super::provenance;
use crate::content::{self, builds, code, rates, summary, timeline};
use crate::document::Fact;
use crate::units;

pub struct Detail<'a> {
    pub id: &'a str,
    pub badge: Badge,
    pub changes: Vec<String>,
    pub marks: Vec<Mark>,
    pub facts: Vec<Fact>,
    pub tables: Vec<Comparison>,
    /// For the charts, which are drawn only when the case is opened.
    pub data: String,
}

impl<'a> Detail<'a> {
    pub fn new(record: &Record, case: &'a Case, axis: &Axis) -> Self {
        let mut tables = vec![times(case), probes(case), counts(case), checks(case)];
        tables.extend(code::shaders(case).iter().map(shader));
        tables.retain(|table| !table.rows.is_empty());
        let names = builds::names(record, case);
        let columns = names.iter().map(|(_, name)| name.clone()).skip(record.is_alone().into());
        let columns: Vec<_> = columns.collect();
        Self {
            id: &case.id,
            badge: Badge::of(case),
            changes: changes(case),
            marks: axis.marks(record, case),
            facts: facts(record, case),
            tables: tables.into_iter().map(|table| table.of(&columns)).collect(),
            data: json!(Pair::from_fn(|side| chart_data(case, side, &names[side]))).to_string(),
        }
    }
}

/// One for each clock that is judged.
fn changes(case: &Case) -> Vec<String> {
    match &content::judged_changes(case).map(|it| units::change(&it)).collect::<Vec<_>>()[..] {
        [whole, passes] => vec![format!("call {whole}"), format!("passes {passes}")],
        one => one.to_vec(),
    }
}

fn facts(record: &Record, case: &Case) -> Vec<Fact> {
    let clock = match case.metric {
        Metric::GpuNs if content::is_judged_by_passes(case) => "the GPU time of its passes",
        Metric::GpuNs => "GPU time",
        Metric::HostNs => "host time",
    };
    let threshold = units::setting(record.rule(case.metric).threshold);
    let alone = content::change(case).and(case.change_95);
    let equal = code::has_equal_hashes(case);
    let values = [
        ("result", Some(summary::detail(case)).filter(|text| !text.is_empty())),
        ("measured as", Some(format!("{}, by {clock}, threshold {threshold}", case.kind))),
        ("95% interval, alone", alone.as_ref().map(units::interval)),
        ("p10–p90 ranges", case.ranges.map(|ranges| ranges.to_string())),
        ("drift", case.drift.map(units::percent)),
        ("calls in a batch", case.calls_per_batch.map(|calls| calls.to_string())),
        ("set up first", case.first_built.map(|side| builds::names(record, case)[side].clone())),
        ("shader hashes", equal.then(|| "equal, which decides nothing".into())),
    ];
    let stated = values.into_iter().filter_map(|(label, text)| Some(Fact::new(label, text?)));
    let copy = case.bytes_moved.and(provenance::copy_rate(record));
    stated.chain(copy).chain(case.notes.iter().map(|note| Fact::new("note", note))).collect()
}

fn summarised(series: &Series) -> String {
    format!("{} ({})", units::time(series.median), units::spread(series))
}

fn sampling(series: &Series, measured: &Measured) -> String {
    let outliers = units::count(series.outliers as usize, "outlier");
    match measured.dropped_samples {
        0 => format!("{}, with {outliers}", series.samples.len()),
        retaken => format!("{}, with {outliers}; {retaken} retaken", series.samples.len()),
    }
}

fn times(case: &Case) -> Comparison {
    let mut table = Comparison::new("Times: median (p10–p90)");
    let sides = case.sides();
    let once = |ns: Option<u64>| ns.map(|ns| units::time(ns as f64));
    let rate = |side| Some(rates::described(case, side).join(", ")).filter(|text| !text.is_empty());
    table.add("GPU", sides.map(|side| side.gpu_ns.as_ref().map(summarised)));
    table.add("host", sides.map(|side| side.host_ns.as_ref().map(summarised)));
    table.add("samples", Pair::from_fn(|side| Some(sampling(case.times(side)?, sides[side]))));
    table.add("rate", Pair::from_fn(rate));
    table.add("setup, seen once", sides.map(|side| once(side.setup_ns)));
    table.add("first call, seen once", sides.map(|side| once(side.first_call_ns)));
    table
}

fn probes(case: &Case) -> Comparison {
    let mut table = Comparison::new("Probes, timed apart from the call");
    let names: BTreeSet<_> =
        case.baseline.probes.keys().chain(case.candidate.probes.keys()).collect();
    for name in names {
        table.add(name, case.sides().map(|side| side.probes.get(name).map(summarised)));
    }
    table
}

fn counts(case: &Case) -> Comparison {
    let mut table = Comparison::exact("Counts");
    let sides = case.sides();
    let mut add = |name, count: fn(&Measured) -> Option<u64>| {
        table.add(name, sides.map(|side| count(side).map(|count| count.to_string())));
    };
    add("peak buffer bytes", |side| side.peak_buffer_bytes);
    add("texture bytes", |side| side.texture_bytes);
    add("uploaded bytes", |side| side.uploaded_bytes);
    add("allocations", |side| side.allocations);
    add("submissions", |side| side.submissions);
    let groups = |side: &Measured| {
        let each: Vec<_> = side.groups.iter().map(|[x, y, z]| format!("{x}×{y}×{z}")).collect();
        (!each.is_empty()).then(|| each.join(", "))
    };
    table.add("workgroups", sides.map(groups));
    table
}

fn checks(case: &Case) -> Comparison {
    let mut table = Comparison::exact("Checks");
    let mut add = |name, value: fn(&Check) -> String| {
        table.add(name, case.sides().map(|side| side.check.as_ref().map(value)));
    };
    add("output", |check| if check.passed { "passed" } else { "failed" }.into());
    add("against", |check| {
        match check.reference {
            Reference::Cpu => "a CPU reference",
            Reference::File => "an expected file",
            Reference::Command => "a reference command",
            Reference::Baseline => "no independent reference",
        }
        .into()
    });
    add("values compared", |check| check.values.to_string());
    add("left unwritten", |check| check.unwritten.to_string());
    add("planted error", |check| {
        if check.corruption_detected { "caught" } else { "not shown" }.into()
    });
    table
}

fn shader(shader: &code::Shader<'_>) -> Comparison {
    let mut table = Comparison::exact(format!("Code: {}", shader.name()));
    table.add("sha256", shader.each(|one| units::short_hash(&one.sha256)).map(Some));
    for (name, values) in shader.counts() {
        table.add(name, values.map(Some));
    }
    table
}

fn chart_data(case: &Case, side: Side, name: &str) -> Value {
    let measured = case.sides()[side];
    let wrong = measured.check.as_ref().is_some_and(|check| !check.passed);
    let event = |span: &&Span| {
        json!({
            "label": timeline::label(span),
            "start": span.start_ns as f64 / 1e6,
            "duration": span.duration_ns as f64 / 1e6,
            "tone": match (span.stream, span.clock) {
                (Stream::Compute, _) if wrong => "error",
                (_, Clock::Host) => "warning",
                (Stream::Compute, Clock::Gpu) => "accent",
                (_, Clock::Gpu) => "success",
            },
        })
    };
    let streams = timeline::streams(measured).map(|(label, spans)| {
        json!({ "label": label, "events": spans.iter().map(event).collect::<Vec<_>>() })
    });
    json!({
        "name": name,
        "samples": case.times(side).map_or(&[][..], |series| &series.samples),
        "order": measured.turns.order,
        "block": measured.turns.block,
        "streams": streams,
    })
}
