//! Applications of several parts, whose time is a weighted sum.

use shader_bench_record::{Case, Side, Verdict};
use shader_bench_simulated::{Clock, KINDS_OF_NOISE, Noise, QUIET, copying_case};
use shader_bench_workload::{Application, Applications, Captured, CasePlan, Replay, TimedPart};

use crate::support::{rng, sample, settings, taking};

/// Each part has its true time and its count.
fn application(parts: &[(f64, u64)]) -> Application {
    let copying = copying_case(&[1], &settings(1).profile);
    let part = |&(time_ns, count): &(f64, u64)| {
        let case = taking(&copying, &[time_ns]);
        let plan = case.builds.baseline().clone();
        let replay = Replay { workload: case.workload, plan, checks: case.checks };
        TimedPart { replay, count, labels: Vec::new(), results: Vec::new() }
    };
    Application {
        source: Captured::Program,
        adapter: String::new(),
        frame: None,
        timed_sha256: String::new(),
        timed: parts.iter().map(part).collect(),
        single_passes: Vec::new(),
        findings: Vec::new(),
    }
}

fn trials(count: usize, noise: Noise, builds: [&[(f64, u64)]; 2]) -> Vec<Case> {
    let builds = builds.into_iter().map(application).collect();
    let case = CasePlan::of_applications(Applications { builds, max_flip: None });
    let rng = &mut rng();
    (0..count)
        .map(|_| sample(&case, Clock::new(noise, rng), &settings(2), rng).0.remove(0))
        .collect()
}

#[test]
fn the_verdict_is_on_the_sum_of_each_parts_time_multiplied_by_its_count() {
    // The long part gains more in one call than the short one loses, and less in all of them.
    let old = [(1e4, 100), (1e6, 1)];
    let new = [(1.5e4, 100), (0.7e6, 1)];
    let case = trials(1, QUIET, [&old, &new]).remove(0);
    assert_eq!(case.verdict, Some(Verdict::Slower));
    assert!((case.change.unwrap().estimate - 0.1).abs() < 0.01, "{:?}", case.change);
    assert!((case.times(Side::Baseline).unwrap().median / 2e6 - 1.0).abs() < 0.05);
    let short = case.applications.unwrap().passes.remove(0).candidate.unwrap();
    assert!((short.time_ns.unwrap() / 1.5e6 - 1.0).abs() < 0.05, "{short:?}");
}

#[test]
fn equal_applications_of_many_parts_get_no_false_verdict() {
    let parts = Vec::from_iter((1..=20).map(|part| (5e3 * part as f64, 60 / part)));
    for noise in KINDS_OF_NOISE {
        for case in trials(20, noise, [&parts, &parts]) {
            assert!(matches!(case.verdict, Some(Verdict::Same | Verdict::Unclear)), "{noise:?}");
        }
    }
}
