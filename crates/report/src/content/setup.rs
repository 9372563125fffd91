//! What was compared, on what, and what limits the reading of it.

use shader_bench_record::{
    Adapter, Build, Cache, RUN_CONFIDENCE, Record, RunStatus, RuntimeChecks,
};

use super::{builds, some_of};
use crate::document::Fact;
use crate::plain::one_line;
use crate::units;

pub fn notices(record: &Record) -> Vec<String> {
    let mut notices = Vec::new();
    if record.software_renderer {
        let name = record.devices.first().map_or("a CPU", |device| &device.adapter.name);
        notices.push(format!(
            "Software renderer: {name} ran the shaders. These times say nothing of a physical GPU."
        ));
    }
    if record.status == RunStatus::Interrupted {
        let planned = units::count(record.planned().len(), "case");
        notices.push(format!("Interrupted: {} of {planned} finished.", record.cases.len()));
    }
    if let Some(shard) = &record.selection.shard {
        notices.push(format!(
            "Shard {} of {}: {} of {}. Join the shards with bench merge.",
            shard.index,
            shard.count,
            shard.cases.len(),
            units::count(record.selection.cases.len(), "case"),
        ));
    }
    if record.cache == Cache::Cold {
        notices.push("Cold cache: the GPU's caches were evicted before each timed call.".into());
    }
    notices.extend(super::findings::notice(record));
    notices
}

pub fn facts(record: &Record) -> Vec<Fact> {
    let adapter =
        record.devices.first().map(|device| Fact::new("adapter", adapter(&device.adapter)));
    let builds = builds::roles(record).into_iter().map(|(role, one)| Fact::new(role, build(one)));
    let runtime = Fact::new("runtime", one_line(&record.runtime.to_string()));
    adapter
        .into_iter()
        .chain([runtime])
        .chain(builds)
        .chain([Fact::new("profile", profile(record))])
        .collect()
}

pub fn adapter(adapter: &Adapter) -> String {
    let parts = [&adapter.name, &adapter.backend, &driver(adapter)];
    some_of(&parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>(), 3)
}

pub fn driver(adapter: &Adapter) -> String {
    format!("{} {}", adapter.driver, adapter.driver_info).trim().to_owned()
}

pub fn build(build: &Build) -> String {
    let mut parts = vec![build.name.clone()];
    let source = build
        .source
        .iter()
        .filter(|source| **source != build.name)
        .map(|source| format!("from {source}"));
    match &build.subject {
        Some(subject) => parts.push(format!("“{subject}”")),
        None => parts.extend(source),
    }
    if let Some(revision) = &build.revision {
        let edits = if revision.dirty { " with uncommitted changes" } else { "" };
        parts.push(format!("commit {}{edits}", units::short_hash(&revision.commit)));
    }
    parts.extend(compiler(build));
    if build.checks != RuntimeChecks::ALL {
        parts.push(format!("runtime checks: {}", builds::checks(build.checks)));
    }
    parts.push(format!("sha256 {}", units::short_hash(&build.sha256)));
    one_line(&parts.join(", "))
}

pub fn compiler(build: &Build) -> Option<String> {
    let compiler = build.compiler.as_ref()?;
    let parts = [&compiler.name, &compiler.version, &compiler.commit];
    let stated: Vec<_> = parts.into_iter().filter_map(Option::as_deref).collect();
    (!stated.is_empty()).then(|| stated.join(" "))
}

pub fn cache(cache: Cache) -> &'static str {
    match cache {
        Cache::Warm => "warm",
        Cache::Cold => "cold",
    }
}

pub fn confidence() -> String {
    units::setting(RUN_CONFIDENCE)
}

fn profile(record: &Record) -> String {
    format!(
        "{}, threshold {} (host-timed {}); all intervals hold together with {} confidence",
        one_line(&record.profile.name),
        units::setting(record.profile.threshold),
        units::setting(record.profile.host_threshold),
        confidence(),
    )
}
