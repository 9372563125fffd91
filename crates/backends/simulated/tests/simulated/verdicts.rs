use std::time::Duration;

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use shader_bench_record::{Cache, Case, Comparison, Gate, Kind, Metric, Record, Side, Verdict};
use shader_bench_runner::{PerDevice, Settings};
use shader_bench_simulated::{Clock, KINDS_OF_NOISE, Noise, QUIET, copying_case};
use shader_bench_workload::CasePlan;

use crate::support::{CASES_IN_A_RUN, record, rng, sample, settings, taking};

/// A case of one step, whose builds take these times.
fn kernels(times_ns: &[f64]) -> CasePlan {
    taking(&copying_case(&vec![1; times_ns.len()], &settings(1).profile), times_ns)
}

fn trials(count: usize, noise: Noise, truth: f64, gate: Option<f64>) -> Vec<Case> {
    let settings = Settings { fail_if_slower: gate, ..settings(2) };
    let case = kernels(&[1e4, 1e4 * (1.0 + truth)]);
    let rng = &mut rng();
    (0..count).map(|_| sample(&case, Clock::new(noise, rng), &settings, rng).0.remove(0)).collect()
}

fn share(cases: &[Case], test: impl Fn(&Case) -> bool) -> f64 {
    cases.iter().filter(|case| test(case)).count() as f64 / cases.len() as f64
}

fn is_false(case: &Case) -> bool {
    matches!(case.verdict, Some(Verdict::Faster | Verdict::Slower))
}

fn trips(case: &Case) -> bool {
    case.gated_changes().any(|change| Gate::of(&change, 0.02) == Gate::Tripped)
}

#[test]
fn equal_builds_get_no_false_verdict_and_intervals_that_cover_as_they_claim() {
    for noise in KINDS_OF_NOISE {
        let cases = trials(100 * CASES_IN_A_RUN, noise, 0.0, None);
        assert_eq!(share(&cases, is_false), 0.0, "{noise:?}");
        let misses = |run: &&[Case]| run.iter().any(|case| !case.change.unwrap().contains(0.0));
        assert!(cases.chunks(CASES_IN_A_RUN).filter(misses).count() <= 2, "{noise:?}");
        let coverage = share(&cases, |case| case.change_95.unwrap().contains(0.0));
        assert!((0.93..=0.97).contains(&coverage), "{coverage} with {noise:?}");
        assert!(share(&cases, |case| case.verdict == Some(Verdict::Same)) > 0.95, "{noise:?}");
    }
}

#[test]
fn a_penalty_for_going_first_gives_no_false_verdict() {
    let cases = trials(2000, Noise { going_first: 0.03, ..QUIET }, 0.0, None);
    assert_eq!(share(&cases, is_false), 0.0);
}

#[test]
fn a_change_of_one_percent_is_found_either_way_and_estimated_without_bias() {
    for noise in KINDS_OF_NOISE {
        for (truth, verdict) in [(0.01, Verdict::Slower), (-0.01, Verdict::Faster)] {
            let cases = trials(300, noise, truth, None);
            assert!(share(&cases, |case| case.verdict == Some(verdict)) >= 0.95, "{noise:?}");
            let mean = cases.iter().map(|case| case.change.unwrap().estimate).sum::<f64>() / 300.0;
            assert!((mean - truth).abs() < 0.0003, "{mean} with {noise:?}");
        }
    }
}

#[test]
fn the_mean_of_many_cases_that_stopped_when_they_looked_settled_keeps_its_confidence() {
    let (cases, settings) =
        (trials(100 * 300, Noise { normal: 0.003, ..QUIET }, 0.003, None), settings(2));
    let mut record = record(Vec::new(), &settings);
    let misses = cases.chunks(300).filter(|run| {
        record.cases = run.to_vec();
        record.update_means();
        !record.means.last().unwrap().change.contains(0.003)
    });
    assert!(misses.count() <= 1);
}

#[test]
fn a_gate_at_two_percent_trips_on_two_and_a_half_and_never_on_one_and_a_half() {
    for noise in KINDS_OF_NOISE {
        let tripped = |truth| share(&trials(300, noise, truth, Some(0.02)), trips);
        assert!(tripped(0.025) >= 0.95, "{noise:?}");
        assert_eq!(tripped(0.015), 0.0, "{noise:?}");
    }
}

#[test]
fn great_noise_widens_intervals_and_invents_no_verdict() {
    let cases = trials(600, Noise { normal: 0.2, heavy: 0.1, ..QUIET }, 0.0, None);
    assert_eq!(share(&cases, |case| case.verdict == Some(Verdict::Unclear)), 1.0);
}

#[test]
fn quiet_cases_stop_early() {
    let blocks = |noise| {
        trials(100, noise, 0.0, None)
            .iter()
            .map(|case| case.baseline.turns.block.len() / 4)
            .sum::<usize>()
    };
    let [quiet, loud, ..] = KINDS_OF_NOISE;
    assert!(blocks(quiet) < 100 * 14 && blocks(loud) > 100 * 40);
}

#[test]
fn a_slower_kernel_that_is_a_hundredth_of_the_call_trips_the_gate() {
    let mut rng = rng();
    for (steps, metric, comparison) in [
        ([1, 1], Metric::GpuNs, Comparison::OneClock),
        ([1, 2], Metric::HostNs, Comparison::BothClocks),
    ] {
        let mut plan = taking(&copying_case(&steps, &settings(2).profile), &[1e4, 1.05e4]);
        plan.kind = Kind::OneSubmission;
        for _ in 0..20 {
            let clock = Clock::new(QUIET, &mut rng);
            let case = sample(&plan, clock, &settings(2), &mut rng).0.remove(0);
            assert_eq!((case.metric, case.comparison), (metric, comparison));
            assert!(trips(&case));
            assert!(case.candidate.host_ns.unwrap().median > 5e5);
        }
    }
}

#[test]
fn a_long_kernel_gets_its_verdict_from_few_calls() {
    let mut rng = rng();
    for call_s in [0.37, 2.0] {
        let plan = kernels(&[call_s * 1e9, call_s * 1.02e9]);
        let clock = Clock::new(Noise { normal: 2e-5, ..QUIET }, &mut rng);
        let (cases, elapsed) = sample(&plan, clock, &settings(2), &mut rng);
        assert_eq!(cases[0].verdict, Some(Verdict::Slower));
        assert!(elapsed < Duration::from_secs_f64(15.0 * call_s), "{elapsed:?}");
    }
}

#[test]
fn many_builds_are_ranked_in_a_time_that_grows_no_faster_than_their_number() {
    let run = |count: usize| {
        let settings = settings(count);
        let rng = &mut rng();
        let times: Vec<_> = (0..count).map(|build| 1e4 * (1.0 - 0.03 * build as f64)).collect();
        let clock = Clock::new(Noise { normal: 0.0005, ..QUIET }, rng);
        let (cases, elapsed) = sample(&kernels(&times), clock, &settings, rng);
        (record(cases, &settings), elapsed)
    };
    let ((_, of_two), (record, of_six)) = (run(2), run(6));
    assert!(of_six < 3 * of_two, "{of_two:?} {of_six:?}");
    assert!(record.cases.iter().all(|case| case.verdict == Some(Verdict::Faster)));
    let ranking = record.build_rankings().remove(0);
    assert_eq!(
        (ranking.family, ranking.places.len(), &*ranking.winner.unwrap().id),
        ("k/8", 6, "k/8@b5")
    );
}

/// Three builds are nearly alike, and so need many blocks. The second is far slower.
fn with_a_slow_build(clock: Clock, rng: &mut ChaCha8Rng) -> Record {
    let settings = settings(4);
    let (cases, _) = sample(&kernels(&[1e4, 3e4, 0.998e4, 0.9e4]), clock, &settings, rng);
    record(cases, &settings)
}

#[test]
fn a_build_that_has_its_verdict_and_cannot_win_is_sampled_no_further() {
    let rng = &mut rng();
    let record = with_a_slow_build(Clock::new(Noise { normal: 0.004, ..QUIET }, rng), rng);
    let turns = |case: &Case| case.sides().map(|side| side.turns.block.len());
    let [slow, close, fast] = [0, 1, 2].map(|index| turns(&record.cases[index]));
    assert!(slow.candidate < close.candidate, "{slow:?} {close:?}");
    assert_eq!((slow.baseline, fast.candidate), (slow.candidate, close.candidate));
    let verdicts = Vec::from_iter(record.cases.iter().filter_map(|case| case.verdict));
    assert_eq!(verdicts, [Verdict::Slower, Verdict::Same, Verdict::Faster]);
    let ranking = record.build_rankings().remove(0);
    assert_eq!(ranking.winner.unwrap().id, "k/8@b3");
    let baseline = ranking.places.iter().find(|place| place.side == Side::Baseline).unwrap();
    assert_eq!(turns(baseline.case).baseline, close.baseline);
}

#[test]
fn such_a_build_is_sampled_again_if_host_time_takes_over_later() {
    let rng = &mut rng();
    let mut clock = Clock::new(Noise { normal: 0.004, ..QUIET }, rng);
    (clock.valid_first, clock.invalid_stamps) = (250, u32::MAX);
    let slow = with_a_slow_build(clock, rng).cases.remove(0);
    assert_eq!((slow.metric, slow.verdict), (Metric::HostNs, Some(Verdict::Slower)));
}

#[test]
fn a_slow_first_eviction_does_not_shorten_the_batches() {
    let calls = |setup_ns: f64| {
        let rng = &mut rng();
        let mut clock = Clock::new(QUIET, rng);
        clock.setup_ns = PerDevice::from_fn(|_| setup_ns);
        let settings = Settings { cache: Cache::Cold, ..settings(2) };
        sample(&kernels(&[1e5, 1e5]), clock, &settings, rng).0[0].calls_per_batch
    };
    assert_eq!([0.0, 20e6].map(calls), [Some(12); 2]);
}

#[test]
fn one_build_alone_is_measured_and_gets_no_verdict() {
    let mut rng = rng();
    let clock = Clock::new(QUIET, &mut rng);
    let case = sample(&kernels(&[1e4]), clock, &settings(1), &mut rng).0.remove(0);
    assert_eq!(
        (case.comparison, case.verdict, &case.baseline.gpu_ns),
        (Comparison::Alone, None, &None)
    );
    assert!((case.candidate.gpu_ns.unwrap().median - 1e4).abs() < 50.0);
}

fn with_invalid_stamps(count: u32) -> Case {
    let mut rng = rng();
    let mut clock = Clock::new(QUIET, &mut rng);
    clock.valid_first = 22;
    clock.invalid_stamps = count;
    sample(&kernels(&[1e4; 2]), clock, &settings(2), &mut rng).0.remove(0)
}

#[test]
fn a_visit_with_an_invalid_timestamp_is_taken_again_and_the_drop_is_counted() {
    let case = with_invalid_stamps(1);
    assert_eq!(
        (case.metric, case.baseline.dropped_samples + case.candidate.dropped_samples),
        (Metric::GpuNs, 1)
    );
    assert_eq!(case.baseline.turns.block, case.candidate.turns.block);
}

#[test]
fn when_timestamps_keep_failing_host_time_decides_with_the_reason() {
    let case = with_invalid_stamps(u32::MAX);
    assert_eq!((case.metric, &case.baseline.gpu_ns), (Metric::HostNs, &None));
    assert_eq!(case.notes, ["host time decides, because the end precedes the start"]);
    assert_eq!(case.verdict, Some(Verdict::Same));
}

/// The order of turns, which must follow from the seed alone while times do not change the blocks.
fn order(seed: u64, noise_seed: u64) -> Vec<u32> {
    let clock = Clock::new(QUIET, &mut ChaCha8Rng::seed_from_u64(noise_seed));
    let rng = &mut ChaCha8Rng::seed_from_u64(seed);
    let case = sample(&kernels(&[1e4; 2]), clock, &settings(2), rng).0.remove(0);
    let first_stop = case.first_stop.unwrap() as usize;
    case.candidate.turns.order[..4 * first_stop].to_vec()
}

#[test]
fn the_seed_decides_the_order_of_turns_and_the_noise_does_not() {
    assert_eq!(order(5, 1), order(5, 2));
    assert_ne!(order(5, 1), order(6, 1));
}
