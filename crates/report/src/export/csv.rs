//! One row for each case, and for each changed file that has none, as RFC 4180 describes. What was not measured is empty.

use std::collections::HashMap;

use csv::{Terminator, WriterBuilder};
use shader_bench_record::{
    Case, Count, FindingKind, Gate, Ranking, Record, Ruling, RunStatus, Side,
};

use crate::content::{self, builds, compiling, findings, gate, grouped, notes, rates, setup};
use crate::plain::one_line;

pub fn render(record: &Record) -> String {
    let mut writer = WriterBuilder::new().terminator(Terminator::CRLF).from_writer(Vec::new());
    for (position, own) in record.by_runtime().iter().enumerate() {
        // The header stands once.
        for row in rows(own).into_iter().skip(position.min(1)) {
            writer.write_record(row).expect("rows have equal lengths");
        }
    }
    String::from_utf8(writer.into_inner().expect("memory takes every write")).expect("CSV is UTF-8")
}

/// For one runtime, with the header.
fn rows(record: &Record) -> Vec<Vec<String>> {
    let places = |rankings: Vec<Ranking<'_>>| -> Places {
        let numbered = rankings.iter().flat_map(|ranking| ranking.places.iter().zip(1..));
        let candidates = numbered.filter(|(place, _)| place.side == Side::Candidate);
        candidates.map(|(place, number)| (place.case.id.clone(), number)).collect()
    };
    let places = [record.build_rankings(), record.rankings()].map(places);
    let mut rows = Vec::new();
    let by_subject = record.rulings().into_iter().map(|ruling| (ruling.subject.clone(), ruling));
    let mut rulings: HashMap<_, _> = grouped(by_subject).into_iter().collect();
    let blank = columns(record, &Case::default(), &places, &[]);
    let header: Vec<_> = blank.into_iter().map(|(name, _)| name).collect();
    rows.push(header.clone());
    for case in &record.cases {
        let own = rulings.remove(&case.id).unwrap_or_default();
        rows.push(
            columns(record, case, &places, &own).into_iter().map(|(_, value)| value).collect(),
        );
    }
    for found in &record.file_findings {
        let id = Case::qualified(&found.file, found.candidate_name.as_deref());
        let Some(own) = rulings.remove(&id) else { continue };
        let mut values = HashMap::from(finding_columns(&own));
        values.extend([("id", text(&id)), ("status", FindingKind::Unchecked.to_string())]);
        values.extend(runtime_columns(record, &Case::default()));
        rows.push(header.iter().map(|name| values.remove(&**name).unwrap_or_default()).collect());
    }
    rows
}

/// Each ranked case's place, from 1.
type Places = HashMap<String, usize>;

fn finding_columns(rulings: &[Ruling]) -> [(&'static str, String); 2] {
    let lines: Vec<_> = rulings.iter().map(findings::line).collect();
    [
        ("unchecked", rulings.iter().any(Ruling::is_unchecked).to_string()),
        ("findings", text(&lines.join(" | "))),
    ]
}

fn columns(
    record: &Record,
    case: &Case,
    places: &[Places; 2],
    rulings: &[Ruling],
) -> Vec<(String, String)> {
    let tripped = |gate| {
        let is_accepted =
            |ruling: &Ruling| ruling.finding.kind == gate && ruling.accepted.is_some();
        if rulings.iter().any(is_accepted) { "accepted" } else { "tripped" }
    };
    let change = content::change(case);
    let shown_change = content::shown_change(case);
    let gpu_change = change.and(case.gpu_change);
    let gate = record.fail_if_slower.and_then(|limit| {
        Some(match Gate::of(&gate::deciding(case, limit)?, limit) {
            Gate::Passed => "passed",
            Gate::Undecided => "undecided",
            Gate::Tripped => tripped(FindingKind::Slower),
        })
    });
    let work_gate =
        record.fail_if_more_work.and_then(|limit| case.work_gate(limit)).map(|gate| match gate {
            Gate::Passed => "passed",
            Gate::Undecided => "undecided",
            Gate::Tripped => tripped(FindingKind::MoreWork),
        });
    let names = builds::of_case(record, case).map(|build| text(&build.name));
    let of_case = [
        ("id", text(&case.id)),
        ("workload", text(&case.workload)),
        ("section", case.section.to_string()),
        ("kind", case.kind.to_string()),
        ("size", case.size.to_string()),
        ("status", case.status.to_string()),
        ("metric", case.metric.to_string()),
        ("verdict", optional(change.and(case.verdict))),
        ("change", optional(shown_change.map(|change| change.estimate))),
        ("change_low", optional(shown_change.map(|change| change.low))),
        ("change_high", optional(shown_change.map(|change| change.high))),
        ("ranges", optional(case.ranges)),
        ("gate", optional(gate)),
        ("drift", optional(case.drift)),
    ];
    let adapter = record.devices.first().map(|device| text(&setup::adapter(&device.adapter)));
    let context = [
        ("equal_hashes", case.has_equal_hashes().to_string()),
        ("checked_against_baseline_only", notes::lacks_reference(case).to_string()),
        ("message", optional(case.message.as_deref().map(text))),
        ("adapter", optional(adapter)),
        ("software_renderer", record.software_renderer.to_string()),
        ("cache", setup::cache(record.cache).into()),
        ("interrupted", (record.status == RunStatus::Interrupted).to_string()),
        ("notes", text(&case.notes.join(" | "))),
        ("case", text(case.shared_id())),
        ("baseline_name", if record.is_alone() { String::new() } else { names.baseline }),
        ("candidate_name", names.candidate),
        ("comparison", case.comparison.to_string()),
        ("gpu_verdict", optional(gpu_change.and(case.gpu_verdict))),
        ("gpu_change", optional(gpu_change.map(|change| change.estimate))),
        ("gpu_change_low", optional(gpu_change.map(|change| change.low))),
        ("gpu_change_high", optional(gpu_change.map(|change| change.high))),
        ("place_among_builds", optional(places[0].get(&case.id))),
        ("place_in_family", optional(places[1].get(&case.id))),
        ("work_change", optional(case.gated_work())),
        ("work_gate", optional(work_gate)),
    ];
    let owned = |(name, value): (&str, String)| (name.to_owned(), value);
    let of_sides = Side::BOTH.into_iter().flat_map(|side| {
        side_columns(case, side).map(|(name, value)| (format!("{side}_{name}"), value))
    });
    let counts = Side::BOTH.into_iter().flat_map(|side| {
        let work = case.sides()[side].work.as_ref();
        Count::ALL.iter().map(move |&count| {
            let key = serde_json::json!(count);
            let name = format!("{side}_{}", key.as_str().unwrap_or_default());
            (name, optional(work.map(|work| work.counts[count])))
        })
    });
    let all = of_case.map(owned).into_iter().chain(of_sides).chain(context.map(owned));
    all.chain(counts)
        .chain(compile_columns(case))
        .chain([owned(("launch_ns", optional(case.launch_ns)))])
        .chain(finding_columns(rulings).map(owned))
        .chain(runtime_columns(record, case).map(owned))
        .collect()
}

fn runtime_columns(record: &Record, case: &Case) -> [(&'static str, String); 4] {
    let second = case.without_checks.as_deref();
    [
        ("runtime", record.runtime.name.to_string()),
        ("runtime_version", optional(record.runtime.version.as_deref().map(text))),
        ("verdict_without_checks", optional(second.and_then(|second| second.verdict))),
        (
            "change_without_checks",
            optional(second.and_then(content::change).map(|change| change.estimate)),
        ),
    ]
}

fn compile_columns(case: &Case) -> impl Iterator<Item = (String, String)> {
    let (verdict, change) = compiling::judged(case).unzip();
    let of_case = [
        ("compile_verdict", optional(verdict)),
        ("compile_change", optional(change.map(|change| change.estimate))),
        ("compile_change_low", optional(change.map(|change| change.low))),
        ("compile_change_high", optional(change.map(|change| change.high))),
    ];
    let of_sides = Side::BOTH.into_iter().flat_map(|side| {
        let measured = case.sides()[side];
        let columns = [
            ("pipeline_ns", optional(measured.pipeline_ns.as_ref().map(|times| times.median))),
            ("compiler_ns", optional(measured.compiler_ns)),
            ("command_ns", optional(measured.command_ns)),
            ("module_bytes", optional(measured.module_bytes)),
        ];
        columns.map(|(name, value)| (format!("{side}_{name}"), value))
    });
    of_case.map(|(name, value)| (name.to_owned(), value)).into_iter().chain(of_sides)
}

fn side_columns(case: &Case, side: Side) -> [(&'static str, String); 15] {
    let measured = case.sides()[side];
    let times = case.times(side);
    [
        ("median_ns", optional(times.map(|times| times.median))),
        ("p10_ns", optional(times.map(|times| times.p10))),
        ("p90_ns", optional(times.map(|times| times.p90))),
        ("samples", optional(times.map(|times| times.samples.len()))),
        ("outliers", optional(times.map(|times| times.outliers))),
        ("gpu_median_ns", optional(measured.gpu_ns.as_ref().map(|times| times.median))),
        ("host_median_ns", optional(measured.host_ns.as_ref().map(|times| times.median))),
        ("elements_per_second", optional(rates::elements_per_second(case, side).map(f64::round))),
        ("bytes_per_second", optional(rates::bytes_per_second(case, side).map(f64::round))),
        ("setup_ns", optional(measured.setup_ns)),
        ("first_call_ns", optional(measured.first_call_ns)),
        ("peak_buffer_bytes", optional(measured.peak_buffer_bytes)),
        ("uploaded_bytes", optional(measured.uploaded_bytes)),
        ("allocations", optional(measured.allocations)),
        ("submissions", optional(measured.submissions)),
    ]
}

fn optional(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// A spreadsheet runs a cell that starts like a formula, quoted or not. Where its locale splits
/// on semicolons, what follows one starts a cell too.
fn text(raw: &str) -> String {
    let guard = |part: &str| {
        let start = part.trim_start_matches(|c: char| c.is_whitespace() || c == '"');
        let is_formula = start.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
        format!("{}{part}", if is_formula { "'" } else { "" })
    };
    one_line(raw).split(';').map(guard).collect::<Vec<_>>().join(";")
}
