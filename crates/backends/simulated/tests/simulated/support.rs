use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use shader_bench_record::{Cache, Case, Profile, Record};
use shader_bench_runner::{Family, Job, Settings};
use shader_bench_simulated::{Clock, Outcome, Simulated, run};
use shader_bench_workload::{CasePlan, Plan};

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
        times_without_checks: false,
        compiles_together: true,
        fail_if_more_work: None,
        is_guessed: false,
        labels: (0..builds).map(|build| format!("b{build}")).collect(),
        profile,
        cache: Cache::Warm,
        seed: 0,
        stated_seed: 0,
        order_seed: 0,
        fail_if_slower: None,
        accept: Vec::new(),
        intervals: CASES_IN_A_RUN,
    }
}

/// The same case, with each build's plan marked with the true time of its passes.
pub fn taking(case: &CasePlan, times_ns: &[f64]) -> CasePlan {
    let mut case = case.clone();
    for (plan, time_ns) in case.builds.iter_mut().flatten().zip(times_ns) {
        *plan = Arc::new(Plan { plan_sha256: Some(time_ns.to_string()), ..(**plan).clone() });
    }
    case
}

/// Runs a job of cases that [`taking`] made, and also gives how long its visits took.
pub fn simulate(
    job: Job,
    clock: Clock,
    settings: &Settings,
    rng: &mut ChaCha8Rng,
) -> (Outcome, Duration) {
    let marked_time = |plan: &Plan| plan.plan_sha256.as_ref().unwrap().parse().unwrap();
    let backend = Rc::new(Simulated::new(clock, marked_time));
    let outcome = run(&backend, &[job], &Settings { order_seed: rng.random(), ..settings.clone() });
    (outcome, backend.elapsed())
}

/// Checks and samples one case to its end, and gives its entries.
pub fn sample(
    case: &CasePlan,
    clock: Clock,
    settings: &Settings,
    rng: &mut ChaCha8Rng,
) -> (Vec<Case>, Duration) {
    let job = Job::Family(Family { cases: vec![case.clone()], ..Family::default() });
    let (outcome, elapsed) = simulate(job, clock, settings, rng);
    (outcome.cases, elapsed)
}

pub fn record(cases: Vec<Case>, settings: &Settings) -> Record {
    let mut record =
        Record::from_json(include_str!("../../../../record/tests/fixtures/schema-1.json")).unwrap();
    record.selection.cases = cases.iter().map(|case| case.id.clone()).collect();
    record.selection.further_intervals = settings.intervals.saturating_sub(cases.len()) as u32;
    Record { cases, profile: settings.profile.clone(), ..record }
}
