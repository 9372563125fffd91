//! From a planted slowdown to its verdict and the gate's exit code, with no measured time.

use std::rc::Rc;

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use shader_bench_record::{Record, Verdict};
use shader_bench_runner::{Family, Job, Settings};
use shader_bench_simulated::{Clock, QUIET, Simulated, copying_case, run};

use crate::support::{Outcome, Project};

const COPY_NS: f64 = 1000.0;

/// Checks and samples builds that make this many copies, and has `bench` judge the record. `shard`
/// is that of a real run, and lends all that is not about the case.
fn judged(project: &Project, shard: &Record, copies: [usize; 2], limit: f64) -> Outcome {
    let mut profile = shard.profile.clone();
    profile.blocks = vec![8, 12, 18];
    let settings = Settings {
        times_without_checks: false,
        compiles_together: true,
        fail_if_more_work: None,
        is_guessed: false,
        accept: Vec::new(),
        labels: ["baseline", "candidate"].into_iter().map(str::to_owned).collect(),
        profile: profile.clone(),
        cache: shard.cache,
        seed: shard.seed,
        stated_seed: shard.seed,
        order_seed: shard.order_seed,
        fail_if_slower: Some(limit),
        intervals: 1,
    };
    let clock = Clock::new(QUIET, &mut ChaCha8Rng::seed_from_u64(1));
    let backend = Rc::new(Simulated::new(clock, |plan| COPY_NS * plan.steps.len() as f64));
    let family = Family { cases: vec![copying_case(&copies, &profile)], ..Family::default() };
    let cases = run(&backend, &[Job::Family(family)], &settings).cases;

    let mut record = Record { profile, fail_if_slower: Some(limit), cases, ..shard.clone() };
    record.selection.cases = vec![record.cases[0].id.clone()];
    project.write("shard.json", record.to_json());
    project.bench("merge shard.json --out out.json")
}

#[test]
fn a_planted_slowdown_is_slower_and_trips_a_gate_below_it() {
    let project = Project::copying();
    let shard = project.outcome(&mut project.comparison("--shard 1/1")).record.unwrap();
    for (copies, limit, verdict, code) in [
        ([20, 21], 0.04, Verdict::Slower, 1),
        ([20, 21], 0.06, Verdict::Slower, 0),
        ([20, 20], 0.04, Verdict::Same, 0),
    ] {
        let outcome = judged(&project, &shard, copies, limit).exits(code);
        assert_eq!(outcome.case().verdict, Some(verdict));
        assert!(outcome.case().candidate.check.as_ref().unwrap().passed);
    }
}
