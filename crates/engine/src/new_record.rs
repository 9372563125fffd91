//! The record as it stands before the first case.

use std::time::{SystemTime, UNIX_EPOCH};

use shader_bench_record::{
    Language, METHOD, Profile, Record, RunStatus, RuntimeChecks, SCHEMA, Selection, Side,
};
use shader_bench_runner::Machine;

use crate::error::Error;
use crate::inputs::Inputs;
use crate::options::Options;

const DEFAULT_SEED: u64 = 7;

/// For a resumed run this is its record, provided that nothing has changed since.
pub fn new_record(
    options: &Options,
    inputs: &Inputs,
    machine: Machine,
    profile: &Profile,
    selection: Selection,
) -> Result<Record, Error> {
    let record = Record {
        schema: SCHEMA,
        version: env!("CARGO_PKG_VERSION").to_owned(),
        method: METHOD,
        status: RunStatus::Interrupted,
        started_at: SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_secs()),
        elapsed_ns: 0,
        seed: options.seed.unwrap_or(DEFAULT_SEED),
        // Small enough for readers that hold every JSON number in a float.
        order_seed: options.seed.unwrap_or_else(|| rand::random::<u32>().into()),
        profile: profile.clone(),
        cache: options.cache,
        fail_if_slower: options.fail_if_slower,
        notes: notes(inputs, &machine),
        software_renderer: machine.software_renderer,
        instance_flags: machine.instance_flags,
        devices: machine.devices,
        timer: machine.timer.ok(),
        copy_bytes_per_second: machine.copy_bytes_per_second,
        builds: inputs.pair().map(|build| build.info),
        selection,
        means: Vec::new(),
        cases: Vec::new(),
    };
    let Some(earlier) = &options.resumed else { return Ok(record) };
    if let Some(what) = earlier.mismatch(&record) {
        return Err(Error::Changed(what));
    }
    let mut record = Record { profile: record.profile, status: record.status, ..earlier.clone() };
    record.cases.retain(|case| !case.short_of_memory);
    Ok(record)
}

fn notes(inputs: &Inputs, machine: &Machine) -> Vec<String> {
    let mut notes = inputs.notes.clone();
    notes.extend(
        machine
            .timer
            .as_ref()
            .err()
            .map(|cause| format!("host time decides every case, because {cause}")),
    );
    if inputs.is_guessed {
        notes.push(
            "no workload was named: sizes, inputs and uniforms were guessed from the baseline"
                .to_owned(),
        );
    }
    let builds = inputs.pair();
    let is_gl = machine.devices.iter().any(|device| device.adapter.backend == "gl");
    if is_gl && builds.baseline.info.checks != builds.candidate.info.checks {
        notes.push("the GL back end ignores the settings for bounds, loop and division checks, so the builds do not differ in those".to_owned());
    }
    for side in Side::BOTH {
        let is_checked_alone = builds[side].shaders.iter().any(|(name, shader)| {
            let theirs = builds[side.other()].shaders.get(name).map(|it| it.language);
            shader.language == Language::Wgsl && theirs == Some(Language::Spirv)
        });
        if is_checked_alone && builds[side].info.checks != RuntimeChecks::NONE {
            notes.push(format!(
                "wgpu injects runtime checks into the {side}'s WGSL, and none into the {}'s SPIR-V; build.toml can turn them off",
                side.other()
            ));
        }
    }
    notes
}
