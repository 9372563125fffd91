//! The differences that need no statistics.

use serde::Serialize;
use serde_json::{Value, json};
use shader_bench_record::{Adapter, Case, Measured, Pass, Record, Side};

use crate::content::{builds, setup};

/// A value is null where its record has none.
#[derive(Clone, Debug, Serialize)]
pub struct Difference {
    pub what: String,
    pub old: Value,
    pub new: Value,
}

pub fn of_runs(old: &Record, new: &Record) -> Vec<Difference> {
    differing(run_values(old), run_values(new))
}

pub fn of_cases(old: &Case, new: &Case) -> Vec<Difference> {
    differing(case_values(old), case_values(new))
}

pub fn hardware(adapter: &Adapter) -> String {
    let Adapter { name, backend, vendor, device, .. } = adapter;
    format!("{name} ({backend}, {vendor:04x}:{device:04x})")
}

type Values = Vec<(String, Value)>;

fn differing(old: Values, new: Values) -> Vec<Difference> {
    let pairs = old.into_iter().zip(new).filter(|((_, old), (_, new))| old != new);
    pairs.map(|((what, old), (_, new))| Difference { what, old, new }).collect()
}

fn named<const N: usize>(prefix: &str, values: [(&str, Value); N]) -> Values {
    values.map(|(name, value)| (format!("{prefix}{name}"), value)).into()
}

fn run_values(record: &Record) -> Values {
    let adapter = record.devices.first().map(|device| &device.adapter);
    let profile = &record.profile;
    let mut values = named(
        "",
        [
            ("runtime", json!(record.runtime.name)),
            ("runtime's version", json!(record.runtime.version)),
            ("adapter", json!(adapter.map(hardware))),
            ("driver", json!(adapter.map(setup::driver))),
            ("instance flags", json!(record.instance_flags)),
            ("cache", json!(record.cache)),
            ("seed", json!(record.stated_seed())),
            ("shader-bench", json!(record.version)),
            ("method", json!(record.method)),
            ("profile", json!(profile.name)),
            ("threshold", json!(profile.threshold)),
            ("host threshold", json!(profile.host_threshold)),
            ("sizes", json!(profile.sizes)),
            ("host sizes", json!(profile.host_sizes)),
            ("batch ns", json!(profile.batch_ns)),
            ("blocks", json!(profile.blocks)),
            ("sampling ns", json!(profile.sampling_ns)),
            ("host sampling ns", json!(profile.host_sampling_ns)),
            ("timeout ns", json!(profile.timeout_ns)),
            ("workloads hash", json!(record.selection.workloads_sha256)),
        ],
    );
    // Several candidates' differences show in their cases.
    for (side, build) in record.builds.iter().take(if record.candidates.is_none() { 2 } else { 1 })
    {
        values.extend(named(
            &format!("{side} "),
            [
                ("hash", json!(build.sha256)),
                ("compiler", json!(setup::compiler(build))),
                ("runtime checks", json!(builds::checks(build.checks))),
            ],
        ));
    }
    values
}

fn case_values(case: &Case) -> Values {
    let mut values =
        named("", [("status", json!(case.status)), ("workload hash", json!(case.workload_sha256))]);
    for (side, measured) in case.sides().iter() {
        values.extend(side_values(&format!("{side} "), measured));
        values.extend(application_values(case, side));
    }
    values
}

/// They are null where the builds are no applications.
fn application_values(case: &Case, side: Side) -> Values {
    let total = |amount: fn(&Pass) -> u64| {
        let passes = case.applications.as_ref()?.passes.iter();
        let own = passes.filter_map(|paired| paired.sides()[side]);
        Some(own.map(amount).fold(0, u64::saturating_add))
    };
    named(
        &format!("{side} "),
        [
            ("passes", json!(total(|pass| pass.count))),
            ("draws", json!(total(|pass| pass.draws))),
            ("dispatches", json!(total(|pass| pass.dispatches))),
        ],
    )
}

fn side_values(prefix: &str, measured: &Measured) -> Values {
    let check = measured.check.as_ref();
    let hashes: Vec<_> = measured.artifacts.iter().map(|artifact| &artifact.sha256).collect();
    named(
        prefix,
        [
            ("check passed", json!(check.map(|check| check.passed))),
            ("reference", json!(check.map(|check| check.reference))),
            ("values checked", json!(check.map(|check| check.values))),
            ("unwritten values", json!(check.map(|check| check.unwritten))),
            ("peak bytes", json!(measured.peak_buffer_bytes)),
            ("texture bytes", json!(measured.texture_bytes)),
            ("uploaded bytes", json!(measured.uploaded_bytes)),
            ("allocations", json!(measured.allocations)),
            ("submissions", json!(measured.submissions)),
            ("plan", json!(measured.plan_sha256)),
            ("groups", json!(measured.groups)),
            ("shader hashes", json!(hashes)),
        ],
    )
}
