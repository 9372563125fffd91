//! Everything that the record says of the run, the builds and the devices.

use std::time::{Duration, UNIX_EPOCH};

use shader_bench_record::{Build, Device, Record};

use super::parts::Comparison;
use crate::content::{builds, setup};
use crate::document::Fact;
use crate::units;

/// RFC 3339 has no year after 9999.
const LAST_DATE: u64 = 253_402_300_799;

pub struct Snapshot {
    pub adapter: String,
    pub facts: Vec<Fact>,
}

pub fn run(record: &Record) -> Vec<Fact> {
    let started = UNIX_EPOCH + Duration::from_secs(record.started_at.min(LAST_DATE));
    let timer = record.timer.map_or("none, so host time decides".into(), |timer| {
        format!("steps of {}", units::time(timer.step_ns))
    });
    let mut facts = vec![
        Fact::new("started", humantime::format_rfc3339_seconds(started).to_string()),
        Fact::new("took", units::time(record.elapsed_ns as f64)),
        Fact::new("shader-bench", &record.version),
        Fact::new("seeds", format!("data {}, order {}", record.seed, record.order_seed)),
        Fact::new("cache", setup::cache(record.cache)),
        Fact::new("GPU timer", timer),
        Fact::new("instance flags", listed(record.instance_flags.clone())),
    ];
    facts.extend(copy_rate(record));
    facts
}

pub fn copy_rate(record: &Record) -> Option<Fact> {
    record.copy_bytes_per_second.map(|rate| Fact::new("a plain copy", units::bandwidth(rate)))
}

pub fn builds(record: &Record) -> Comparison {
    let (roles, builds): (Vec<_>, Vec<_>) =
        builds::roles(record).into_iter().map(|(role, build)| (role.to_owned(), build)).unzip();
    let mut table = Comparison::new("Builds");
    let mut add = |name, value: fn(&Build) -> Option<String>| {
        table.add_each(name, builds.iter().copied().map(value).collect());
    };
    add("name", |build| Some(build.name.clone()));
    add("sha256", |build| Some(build.sha256.clone()));
    add("commit", |build| Some(build.revision.as_ref()?.commit.clone()));
    add("compiler, as stated", setup::compiler);
    add("runtime checks", |build| Some(builds::checks(build.checks)));
    table.of(&roles)
}

pub fn devices(record: &Record) -> Vec<Snapshot> {
    let mut devices = record.devices.clone();
    devices.dedup();
    devices.iter().map(snapshot).collect()
}

fn snapshot(device: &Device) -> Snapshot {
    let adapter = &device.adapter;
    let limits = device.limits.iter().map(|(name, value)| format!("{name} = {value}"));
    let facts = vec![
        Fact::new("type", &adapter.device_type),
        Fact::new("vendor, device", format!("{:#06x}, {:#06x}", adapter.vendor, adapter.device)),
        Fact::new("features", listed(device.features.clone())),
        Fact::new("limits", listed(limits.collect())),
    ];
    Snapshot { adapter: setup::adapter(adapter), facts }
}

fn listed(items: Vec<String>) -> String {
    if items.is_empty() { "none".into() } else { items.join("\n") }
}
