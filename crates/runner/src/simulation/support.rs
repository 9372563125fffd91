use std::sync::Arc;

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use shader_bench_record::{Cache, Case, Kind, Profile, Record, RuntimeChecks, Status};
use shader_bench_workload::{Plan, Step};

use super::device::SimulatedDevice;
use crate::case_sampler::{CaseSampler, Entered, Traits};
use crate::job::Settings;

pub const CASES_IN_A_RUN: usize = 33;

pub fn rng() -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(1)
}

/// The shipped `quick` profile, for a GPU.
pub fn settings(builds: usize) -> Settings {
    let file: toml::Value = toml::from_str(shader_bench_profiles::ALL[0].1).unwrap();
    let scaled = |value: &toml::Value, by: f64| value.as_float().unwrap() * by;
    let gpu = &file["gpu"];
    let profile = Profile {
        name: "quick".to_owned(),
        threshold: scaled(&file["threshold_percent"], 0.01),
        host_threshold: scaled(&file["host_threshold_percent"], 0.01),
        sizes: Vec::new(),
        host_sizes: Vec::new(),
        batch_ns: scaled(&gpu["batch_ms"], 1e6) as u64,
        blocks: gpu["blocks"].clone().try_into().unwrap(),
        sampling_ns: scaled(&gpu["sampling_s"], 1e9) as u64,
        host_sampling_ns: scaled(&gpu["host_sampling_s"], 1e9) as u64,
        timeout_ns: 60_000_000_000,
    };
    Settings {
        labels: (0..builds).map(|build| format!("b{build}")).collect(),
        profile,
        cache: Cache::Warm,
        seed: 0,
        stated_seed: 0,
        order_seed: 0,
        fail_if_slower: None,
        intervals: CASES_IN_A_RUN,
    }
}

/// A plan that gives the host this many commands to record.
fn plan(steps: usize) -> Arc<Plan> {
    let (resources, programs, notes, plan_sha256) = Default::default();
    let (steps, runtime_checks) =
        (vec![Step::Copy { from: 0, to: 1, bytes: 4 }; steps], RuntimeChecks::ALL);
    Arc::new(Plan { resources, programs, steps, notes, runtime_checks, plan_sha256 })
}

/// Samples one case to its end, and gives its entries. Each build has as many steps as `steps` says.
pub fn sample(
    device: &mut SimulatedDevice,
    kind: Kind,
    steps: &[usize],
    settings: &Settings,
    rng: &mut ChaCha8Rng,
) -> Vec<Case> {
    let entered = steps.iter().enumerate().map(|(build, &steps)| Entered {
        build,
        contestant: build,
        plan: plan(steps),
    });
    let mut sampler =
        CaseSampler::new(device, Traits { kind, ..Traits::default() }, entered.collect(), settings)
            .unwrap();
    while !sampler.block(device, settings, rng).unwrap() {}
    let entry = |build| {
        let candidate_name = settings.candidate_name(build).map(str::to_owned);
        let id = Case::qualified("k/1", candidate_name.as_deref());
        let mut case = Case { id, candidate_name, status: Status::Ok, kind, ..Case::default() };
        sampler.write_into(build, &mut case, settings);
        case.analyse(&settings.profile, settings.intervals).unwrap();
        case
    };
    settings.subjects().map(entry).collect()
}

pub fn record(cases: Vec<Case>, settings: &Settings) -> Record {
    let mut record =
        Record::from_json(include_str!("../../../record/tests/fixtures/schema-1.json")).unwrap();
    record.selection.cases = cases.iter().map(|case| case.id.clone()).collect();
    record.selection.further_intervals = settings.intervals.saturating_sub(cases.len()) as u32;
    Record { cases, profile: settings.profile.clone(), ..record }
}
