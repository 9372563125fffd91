//! The record as it stands before the first case.

use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::{Result, bail};
use shader_bench_record::{Language, Record, RunStatus, RuntimeChecks, SCHEMA, Selection, Side};
use shader_bench_runner::Machine;

use super::inputs::Inputs;
use crate::options::Options;

/// For a resumed run this is its record, provided that nothing has changed since.
pub fn record(
    options: &Options,
    inputs: &Inputs,
    machine: Machine,
    selection: Selection,
) -> Result<Record> {
    let record = Record {
        schema: SCHEMA,
        version: env!("CARGO_PKG_VERSION").to_owned(),
        method: shader_bench_record::METHOD,
        status: RunStatus::Interrupted,
        started_at: SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_secs()),
        elapsed_ns: 0,
        seed: options.seed,
        // Small enough for readers that hold every JSON number in a float.
        order_seed: options.order_seed.unwrap_or_else(|| rand::random::<u32>().into()),
        profile: options.profiles.for_adapter(machine.software_renderer).clone(),
        cache: options.cache,
        fail_if_slower: options.fail_if_slower,
        notes: notes(inputs, &machine),
        software_renderer: machine.software_renderer,
        instance_flags: machine.instance_flags,
        devices: machine.devices,
        timer: machine.timer.ok(),
        copy_bytes_per_second: machine.copy_bytes_per_second,
        builds: inputs.builds.as_ref().map(|build| build.info.clone()),
        selection,
        means: Vec::new(),
        cases: Vec::new(),
    };
    let Some((path, earlier)) = &options.resume else { return Ok(record) };
    if let Some(what) = earlier.mismatch(&record) {
        bail!(
            "cannot resume {}: the run's {what} changed since\n  \
             give the same --workloads, --profile, builds and --build-command as before, or start anew",
            path.display()
        );
    }
    Ok(Record { profile: record.profile, ..earlier.clone() })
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
    if inputs.is_assumed {
        notes.push(
            "no workload was named: sizes, inputs and uniforms were guessed from the baseline"
                .to_owned(),
        );
    }
    let builds = &inputs.builds;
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
