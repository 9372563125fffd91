//! The record as it stands before the first case.

use std::collections::HashSet;
use std::time::{SystemTime, UNIX_EPOCH};

use shader_bench_builds::without_paths;
use shader_bench_record::{
    Language, METHOD, Pair, Profile, Record, RunStatus, RuntimeChecks, SCHEMA,
};
use shader_bench_runner::Machine;

use crate::error::Error;
use crate::inputs::Inputs;
use crate::options::Options;
use crate::selection::Selected;

/// For a resumed run this is its record, provided that nothing has changed since.
pub fn new_record(
    options: &Options,
    inputs: &Inputs,
    machine: Machine,
    profile: &Profile,
    selected: &Selected,
    fresh_seed: u64,
) -> Result<Record, Error> {
    let builds: Vec<_> = inputs.builds.iter().map(|build| build.info.clone()).collect();
    let baseline = &builds[0];
    let candidates = &builds[1..];
    let seed = options.seed.unwrap_or(fresh_seed);
    let record = Record {
        schema: SCHEMA,
        version: env!("CARGO_PKG_VERSION").to_owned(),
        method: METHOD,
        status: RunStatus::Interrupted,
        started_at: SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_secs()),
        elapsed_ns: 0,
        seed,
        is_seed_fresh: options.seed.is_none(),
        order_seed: seed,
        profile: profile.clone(),
        cache: options.cache,
        fail_if_slower: options.fail_if_slower,
        fail_if_more_work: options.fail_if_more_work,
        targets: options.target_names(),
        assembly: Default::default(),
        notes: notes(options, inputs, selected, &machine),
        software_renderer: machine.software_renderer,
        instance_flags: machine.instance_flags,
        devices: machine.devices,
        timer: machine.timer.ok(),
        copy_bytes_per_second: machine.copy_bytes_per_second,
        operations_per_second: machine.operations_per_second,
        builds: Pair {
            baseline: baseline.clone(),
            candidate: candidates.first().unwrap_or(baseline).clone(),
        },
        candidates: (candidates.len() != 1).then(|| candidates.to_vec()),
        selection: selected.selection.clone(),
        accept: options.accept.clone(),
        file_findings: selected.file_findings.clone(),
        findings: Vec::new(),
        means: Vec::new(),
        totals: Vec::new(),
        cases: Vec::new(),
        races: Vec::new(),
        runtime: machine.runtime,
        further_runtimes: Vec::new(),
    };
    let Some(earlier) = &options.resumed else { return Ok(record) };
    if let Some(what) = earlier.mismatch(&record) {
        return Err(Error::Changed(what));
    }
    let mut record = Record {
        profile: record.profile,
        accept: record.accept,
        status: record.status,
        ..earlier.clone()
    };
    let retried = earlier.cases.iter().filter(|case| case.short_of_memory);
    let retried: HashSet<_> = retried.map(|case| case.shared_id()).collect();
    record.cases.retain(|case| !retried.contains(case.shared_id()));
    // A race without the points that are tried again would no longer be that of their sweep.
    let families: HashSet<_> = earlier
        .cases
        .iter()
        .filter(|case| case.short_of_memory)
        .flat_map(|case| &case.family)
        .collect();
    record.races.retain(|race| !families.contains(&race.family));
    Ok(record)
}

fn notes(
    options: &Options,
    inputs: &Inputs,
    selected: &Selected,
    machine: &Machine,
) -> Vec<String> {
    let selection = &selected.selection;
    let mut notes = [&inputs.notes[..], &selected.notes].concat();
    notes.extend(
        machine
            .timer
            .as_ref()
            .err()
            .map(|cause| format!("host time decides every case, because {cause}")),
    );
    if !selection.settings.is_empty() {
        notes.push(format!("--set outranks the workloads with {}", selection.settings.join("; ")));
    }
    if !options.defines.is_empty() {
        let shown = options
            .defines
            .iter()
            .map(|define| format!("-D{}", without_paths(&define.to_string())));
        notes.push(format!("every build is compiled with {}", Vec::from_iter(shown).join(" ")));
    }
    if inputs.is_guessed {
        notes.push(
            "no workload was named: sizes, inputs and uniforms were guessed from the baseline"
                .to_owned(),
        );
    }
    let baseline = &inputs.builds[0];
    let candidates = &inputs.builds[1..];
    let is_gl = machine.devices.iter().any(|device| device.adapter.backend == "gl");
    if is_gl && candidates.iter().any(|candidate| candidate.info.checks != baseline.info.checks) {
        notes.push("the GL back end ignores the settings for bounds, loop and division checks, so the builds do not differ in those".to_owned());
    }
    for (own, other) in
        candidates.iter().flat_map(|candidate| [(baseline, candidate), (candidate, baseline)])
    {
        let is_checked_alone = own.shaders.iter().any(|(name, shader)| {
            let theirs = other.shaders.get(name).map(|shader| shader.language);
            shader.language == Language::Wgsl && theirs == Some(Language::Spirv)
        });
        if is_checked_alone && own.info.checks != RuntimeChecks::NONE {
            notes.push(format!(
                "wgpu injects runtime checks into {}'s WGSL, and none into {}'s SPIR-V; build.toml can turn them off",
                own.noun(),
                other.noun()
            ));
        }
    }
    notes
}
