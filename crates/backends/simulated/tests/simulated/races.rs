use std::time::Duration;

use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use shader_bench_record::{Case, Record, Series, Status};
use shader_bench_runner::{Job, RacePlan, Settings};
use shader_bench_simulated::{Clock, KINDS_OF_NOISE, Noise, QUIET, copying_case};

use crate::support::{record, rng, settings, simulate, taking};

/// The record of a sweep whose points take these times, and how long its race took.
fn sweep(times_ns: &[f64], noise: Noise, rng: &mut ChaCha8Rng) -> (Record, Duration) {
    let settings = Settings { intervals: 1, ..settings(1) };
    let family = "k/1".to_owned();
    let ids: Vec<_> = (0..times_ns.len()).map(|point| point.to_string()).collect();
    let copying = copying_case(&[1], &settings.profile);
    let plan = |(id, &time_ns): (&String, &f64)| {
        let mut case = taking(&copying, &[time_ns]);
        case.id.clone_from(id);
        case
    };
    let cases = ids.iter().zip(times_ns).map(plan).collect();
    let job = Job::Race(RacePlan {
        family: family.clone(),
        build: shader_bench_workload::BuildId::BASELINE,
        cases,
    });
    let (mut outcome, elapsed) = simulate(job, Clock::new(noise, rng), &settings, rng);
    let case = |id| {
        let (point, family) = ([("P".to_owned(), 0.0)].into(), Some(family.clone()));
        let mut case = Case { id, point, family, status: Status::Ok, ..Case::default() };
        case.candidate.gpu_ns = Series::new(vec![1.0; 2]);
        case
    };
    let mut record = Record {
        candidates: Some(Vec::new()),
        ..record(ids.into_iter().map(case).collect(), &settings)
    };
    record.selection.further_intervals = 1;
    assert_eq!(record.open_races().len(), 1);
    record.races.push(outcome.races.remove(0).unwrap());
    assert!(record.open_races().is_empty());
    (record, elapsed)
}

fn point(case: &Case) -> usize {
    case.id.parse().unwrap()
}

#[test]
fn the_best_of_200_points_leads_to_within_one_percent_after_few_calls_of_the_rest() {
    let mut rng = rng();
    for noise in KINDS_OF_NOISE.into_iter().flat_map(|noise| [noise; 5]) {
        let times: Vec<_> = (0..200).map(|_| 2e5 * (1.0 + 3.0 * rng.random::<f64>())).collect();
        let (record, elapsed) = sweep(&times, noise, &mut rng);
        let leader = times[point(record.rankings()[0].places[0].case)];
        assert!(leader < 1.01 * times.iter().copied().fold(f64::MAX, f64::min), "{noise:?}");
        // The least that a profile samples a point is 8 blocks of 8 calls.
        assert!(
            elapsed.as_secs_f64() * 1e9 < 64.0 * times.iter().sum::<f64>() / 2.0,
            "{elapsed:?} {noise:?}"
        );
    }
}

#[test]
fn a_point_that_is_clearly_best_wins_wherever_it_stands() {
    for best in [0, 17, 39] {
        let times: Vec<_> =
            (0..40).map(|at| if at == best { 1e5 } else { 1.03e5 + 2e3 * at as f64 }).collect();
        let (record, _) = sweep(&times, QUIET, &mut rng());
        assert_eq!(record.rankings()[0].winner.map(point), Some(best));
    }
}

#[test]
fn equal_points_have_no_winner_and_cannot_be_told_from_the_leader() {
    let mut rng = rng();
    for noise in KINDS_OF_NOISE {
        let (record, _) = sweep(&[1e5, 1e5, 3e5, 1e5], noise, &mut rng);
        let ranking = record.rankings().remove(0);
        let beaten: Vec<_> = ranking
            .places
            .iter()
            .filter(|place| place.is_beaten)
            .map(|place| point(place.case))
            .collect();
        assert_eq!((ranking.winner.map(point), beaten), (None, vec![2]), "{noise:?}");
    }
}
