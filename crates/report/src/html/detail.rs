//! What a case opens to.

use std::collections::{BTreeSet, HashMap};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};
use shader_bench_record::{
    Case, Check, Count, Exhibits, Measured, Metric, Pair, Record, Reference, Series, Side, Status,
    Work,
};

use super::entries::Entry;
use super::parts::Comparison;
use super::plot::{Axis, Mark};
use super::source::{self, Listing};
use super::{missing_source, provenance, timeline};
use crate::content::{self, builds, code, compiling, launch, machine, rates, summary};
use crate::document::Fact;
use crate::units;

/// Past this, the remaining cases of a page show no source and no assembly.
const MAX_LISTING_BYTES: usize = 8 << 20;

pub struct Detail<'a> {
    pub entry: &'a Entry<'a>,
    pub changes: Vec<String>,
    pub marks: Vec<Mark>,
    pub facts: Vec<Fact>,
    pub tables: Vec<Comparison>,
    /// What the builds are called. One build alone is the candidate.
    pub names: Pair<String>,
    /// Each picture's name, and its PNG file in Base64.
    pub pictures: Vec<(String, String)>,
    pub listings: Vec<Listing>,
    pub missing_source: Vec<Fact>,
    /// Each diff's title and lines.
    pub assembly: Vec<(String, Vec<String>)>,
    /// For the charts, which are drawn only when the case is opened.
    pub data: String,
}

/// One for each entry, in their order. The cases that changed come first in their claim to the room
/// for listings.
pub fn all<'a>(
    record: &Record,
    entries: &[&'a Entry<'a>],
    exhibits: &Exhibits,
    axis: &Axis,
) -> Vec<Detail<'a>> {
    let mut details: Vec<_> =
        entries.iter().map(|entry| Detail::new(record, entry, axis)).collect();
    let positions: HashMap<_, usize> = entries.iter().map(|entry| entry.index).zip(0..).collect();
    let mut used = 0;
    for (index, case) in summary::groups(record).into_iter().flat_map(|group| group.cases) {
        if used > MAX_LISTING_BYTES {
            break;
        }
        let detail = &mut details[positions[&index]];
        // An application's pictures and passes have a section of their own.
        if case.applications.is_some() {
            detail.missing_source.clear();
            continue;
        }
        detail.listings = source::listings(case, &exhibits.sources);
        detail.missing_source = missing_source::facts(record, case, &exhibits.sources);
        // The case may be wrong on just one of several runtimes.
        let pictures = exhibits.pictures.get(&case.id).filter(|_| case.status != Status::Ok);
        let pictures = pictures.into_iter().flatten();
        detail.pictures.extend(pictures.map(|(name, png)| (name.clone(), STANDARD.encode(png))));
        let diff = |code: machine::Matched<'_>| {
            (format!("{} for {}", code.name(), code.gpu()), code.assembly_diff(record))
        };
        detail.assembly.extend(
            machine::matched(case).into_iter().map(diff).filter(|(_, lines)| !lines.is_empty()),
        );
        used += detail.listings.iter().map(Listing::bytes).sum::<usize>();
        used += detail
            .assembly
            .iter()
            .flat_map(|(_, lines)| lines)
            .map(|line| 30 + line.len())
            .sum::<usize>();
    }
    details
}

impl<'a> Detail<'a> {
    fn new(record: &Record, entry: &'a Entry<'a>, axis: &Axis) -> Self {
        let case = entry.case;
        let mut tables = vec![
            times(record, case),
            compile_times(case),
            probes(case),
            counts(case),
            checks(case),
        ];
        tables.extend(work(case));
        tables.extend(machine::matched(case).into_iter().map(machine_code));
        tables.extend(code::shaders(case).iter().map(shader));
        tables.retain(|table| !table.rows.is_empty());
        let names = builds::names(record, case);
        let columns = names.iter().map(|(_, name)| name.clone()).skip(record.is_alone().into());
        let columns: Vec<_> = columns.collect();
        Self {
            entry,
            changes: changes(case),
            marks: axis.marks(record, case),
            facts: facts(record, entry),
            tables: tables.into_iter().map(|table| table.of(&columns)).collect(),
            data: json!(Pair::from_fn(|side| chart_data(case, side, &names[side]))).to_string(),
            names,
            pictures: Vec::new(),
            listings: Vec::new(),
            missing_source: vec![missing_source::no_room()],
            assembly: Vec::new(),
        }
    }
}

fn work(case: &Case) -> Vec<Comparison> {
    let works = case.sides().map(|side| side.work.as_ref());
    let is_sampled = works.iter().any(|(_, work)| work.is_some_and(|work| work.is_sampled));
    let mut whole = Comparison::exact(match is_sampled {
        true => "Work in one call, scaled up from a fixed sample",
        false => "Work in one call",
    });
    for &count in Count::ALL {
        let amounts = works.map(|work| work.map(|work| work.counts[count]));
        if amounts.iter().any(|(_, amount)| amount.is_some_and(|amount| amount > 0)) {
            whole.add(count.words(), amounts.map(|amount| amount.map(|value| value.to_string())));
        }
    }
    let mut passes = Comparison::new("Passes, with their shares of the estimated work");
    let most = works.iter().filter_map(|(_, work)| Some((*work)?.passes.len())).max();
    for at in 0..most.filter(|&most| most > 1).unwrap_or(0) {
        let described = |work: Option<&Work>| {
            let pass = work?.passes.get(at)?;
            let name = pass.file.as_deref().unwrap_or("a copy");
            let times = if pass.times > 1 { format!(" ×{}", pass.times) } else { String::new() };
            let each = pass
                .counts
                .iter()
                .map(|(count, &n)| format!(", {} {}", units::amount(n), count.words()));
            let share = 100.0 * pass.cost / work?.cost.max(f64::MIN_POSITIVE);
            Some(format!(
                "{name}{times}: {:.0}%{}",
                share.clamp(0.0, 100.0),
                String::from_iter(each)
            ))
        };
        passes.add(&(at + 1).to_string(), works.map(described));
    }
    vec![whole, passes]
}

fn machine_code(code: machine::Matched<'_>) -> Comparison {
    let equal = if code.is_equal() { ", the same in both builds" } else { "" };
    let mut table =
        Comparison::exact(format!("Machine code: {} for {}{equal}", code.name(), code.gpu()));
    for (name, values) in code.statistics() {
        table.add(name, values.map(|value| value.map(|value| value.to_string())));
    }
    table
}

/// One for each clock that is judged, or the one of applications whose results differ.
fn changes(case: &Case) -> Vec<String> {
    let unjudged = case.change.filter(|_| case.has_other_results());
    let changes = content::judged_changes(case).chain(unjudged);
    match &changes.map(|change| units::change(&change)).collect::<Vec<_>>()[..] {
        [whole, passes] => vec![format!("call {whole}"), format!("passes {passes}")],
        one => one.to_vec(),
    }
}

fn facts(record: &Record, entry: &Entry<'_>) -> Vec<Fact> {
    let case = entry.case;
    let clock = match case.metric {
        Metric::GpuNs if content::is_judged_by_passes(case) => "the GPU time of its passes",
        Metric::GpuNs => "GPU time",
        Metric::HostNs => "host time",
    };
    let threshold = units::setting(record.rule(case.metric).threshold);
    let alone = content::change(case).and(case.change_95);
    let equal = case.has_equal_hashes() && case.applications.is_none();
    let result = format!("{}\n{}", entry.detail, summary::cause(record, case).unwrap_or_default());
    let result = Some(result.trim()).filter(|text| !text.is_empty());
    let result = result.map(|text| Fact::new("result", text));
    let values = [
        ("median call", medians(record, case)),
        ("without wgpu's checks", case.without_checks.as_deref().map(summary::detail)),
        ("too small", launch::of_case(case)),
        (
            "compile time",
            compiling::judged(case)
                .map(|(verdict, change)| format!("{verdict} {}", units::change(&change))),
        ),
        ("estimated work", case.gated_work().map(units::percent)),
        ("why", content::work::notable(record, case).and(content::why::of_work(case))),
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
    let notes = case.notes.iter().cloned().chain(content::work::caveats(case));
    let notes = notes.map(|note| Fact::new("note", content::notes::sentence(record, &note)));
    let opening = result.into_iter().chain(entry.findings.iter().cloned());
    opening.chain(stated).chain(copy).chain(notes).collect()
}

/// Each build's time on the clock that decides.
fn medians(record: &Record, case: &Case) -> Option<String> {
    let times = Side::BOTH.into_iter().filter_map(|side| case.times(side));
    let times: Vec<_> = times.map(|series| units::time(series.median)).collect();
    let mut entrants = record.races.iter().flat_map(|race| &race.entrants);
    let remark = match entrants.any(|entrant| entrant.id == case.id) {
        true => ", from samples taken before its sweep's race",
        false => "",
    };
    (case.status == Status::Ok && !times.is_empty()).then(|| times.join(" → ") + remark)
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

fn times(record: &Record, case: &Case) -> Comparison {
    let mut table = Comparison::new("Times: median (p10–p90)");
    let sides = case.sides();
    let once = |ns: Option<u64>| ns.map(|ns| units::time(ns as f64));
    let rate = |side| Some(rates::described(case, side).join(", ")).filter(|text| !text.is_empty());
    table.add("GPU", sides.map(|side| side.gpu_ns.as_ref().map(summarised)));
    table.add("host", sides.map(|side| side.host_ns.as_ref().map(summarised)));
    table.add("samples", Pair::from_fn(|side| Some(sampling(case.times(side)?, sides[side]))));
    table.add("rate", Pair::from_fn(rate));
    if let Some((limit, shares)) = rates::shares_of_limit(record, case) {
        table.add(limit, shares);
    }
    table.add("setup, seen once", sides.map(|side| once(side.setup_ns)));
    table.add("first call, seen once", sides.map(|side| once(side.first_call_ns)));
    table
}

fn compile_times(case: &Case) -> Comparison {
    let mut table = Comparison::new("Compiling");
    let sides = case.sides();
    let once = |ns: Option<u64>| ns.map(|ns| units::time(ns as f64));
    table.add(
        "pipelines, with no cache",
        sides.map(|side| side.pipeline_ns.as_ref().map(summarised)),
    );
    table.add("compiler, seen once", sides.map(|side| once(side.compiler_ns)));
    table.add("build command, seen once", sides.map(|side| once(side.command_ns)));
    table.add("modules", sides.map(|side| side.module_bytes.map(units::bytes)));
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
    json!({
        "name": name,
        "samples": case.times(side).map_or(&[][..], |series| &series.samples),
        "order": measured.turns.order,
        "block": measured.turns.block,
        "typical": timeline::typical_call(case, side),
        "first": timeline::first_call(case, side),
    })
}
