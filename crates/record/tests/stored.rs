use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use shader_bench_record::{Record, Series, Status};

/// A real run on an NVIDIA H100. Every later release must open it, so it is never edited.
const SCHEMA_1: &str = include_str!("fixtures/schema-1.json");

fn fixture() -> Record {
    Record::from_json(SCHEMA_1).unwrap()
}

#[test]
fn a_record_of_schema_1_opens_whole() {
    fn is_within(stored: &serde_json::Value, read: &serde_json::Value) -> bool {
        match (stored.as_object(), stored.as_array()) {
            (Some(keys), _) => keys.iter().all(|(key, value)| is_within(value, &read[key])),
            (_, Some(items)) => {
                items.iter().enumerate().all(|(index, item)| is_within(item, &read[index]))
            }
            _ => stored == read,
        }
    }
    let [stored, read] =
        [SCHEMA_1, &fixture().to_json()].map(|text| serde_json::from_str(text).unwrap());
    assert!(is_within(&stored, &read));
}

#[test]
fn its_figures_follow_from_its_samples() {
    let (stored, mut again) = (fixture(), fixture());
    again.cases.iter_mut().for_each(|case| (case.verdict, case.change) = (None, None));
    again.analyse().unwrap();
    for (stored, again) in stored.cases.iter().zip(&again.cases) {
        assert_eq!((stored.verdict, stored.ranges), (again.verdict, again.ranges));
        assert!((stored.change.unwrap().low - again.change.unwrap().low).abs() < 1e-9);
    }
}

#[test]
fn an_array_of_samples_takes_one_line() {
    let text = fixture().to_json();
    let arrays: Vec<_> = text.lines().filter(|line| line.contains("\"samples\"")).collect();
    assert!(!arrays.is_empty() && arrays.iter().all(|line| line.ends_with("],")));
}

#[test]
fn alternatives_have_a_winner_only_where_they_were_sampled_against_each_other() {
    let mut record = fixture();
    let winner = |record: &Record| {
        let rankings = record.rankings();
        let ranking = rankings.iter().find(|ranking| ranking.family.starts_with("mix/")).unwrap();
        (ranking.places[0].case.workload.clone(), ranking.winner.is_some())
    };
    assert_eq!(winner(&record), ("arithmetic/mix-4".to_owned(), true));
    record.cases.iter_mut().for_each(|case| case.sampled_with = None);
    assert_eq!(winner(&record), ("arithmetic/mix-4".to_owned(), false));
}

#[test]
fn the_mean_of_a_run_is_geometric_and_leaves_out_cases_without_a_verdict() {
    let mut record = fixture();
    record.cases[0].status = Status::WrongOutput;
    record.update_means();
    let logs: Vec<_> =
        record.cases[1..].iter().map(|case| case.change.unwrap().estimate.ln_1p()).collect();
    let whole = record.means.last().unwrap();
    assert_eq!((whole.section, whole.cases as usize), (None, logs.len()));
    assert!(
        (whole.change.estimate.ln_1p() - logs.iter().sum::<f64>() / logs.len() as f64).abs()
            < 1e-12
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_record_survives_a_round_trip(
        texts in prop::collection::vec("(?s).{0,12}|[\\[\\]{}\",:\\\\\n]{0,6}", 0..4),
        samples in prop::collection::vec(1e-3..1e15f64, 0..20),
        seed in any::<u64>(),
        bytes in any::<Option<u64>>(),
        value in prop::num::f64::NORMAL | prop::num::f64::ZERO,
        status in prop::sample::select(Status::ALL),
        cases in 0..3usize,
    ) {
        let mut record = fixture();
        record.cases.truncate(cases);
        (record.seed, record.notes) = (seed, texts.clone());
        for case in &mut record.cases {
            (case.status, case.id, case.message) = (status, texts.concat(), texts.first().cloned());
            case.point = texts.iter().map(|text| (text.clone(), value)).collect();
            (case.candidate.gpu_ns, case.baseline.peak_buffer_bytes) = (Series::new(samples.clone()), bytes);
        }
        prop_assert_eq!(Record::from_json(&record.to_json()).unwrap(), record);
    }
}
