//! A run counts once, however it arrives.

use std::sync::Arc;

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;
use serde_json::{Value, json};
use shader_bench_collector::{DAY, Settings};
use shader_bench_record::{Case, Record, RunStatus, Shard, Status, merge};
use shader_bench_submission::Submission;
use tempfile::TempDir;

use crate::records::{hash, record};
use crate::support::*;

const CASES: usize = 6;

fn broken(case: &mut Case, status: Status) {
    (case.status, case.baseline, case.candidate) = (status, Default::default(), Default::default());
}

/// Its second case is wrong, and has no samples.
fn run(seed: u64) -> Record {
    let mut run = record(seed, CASES, 32, 0.1);
    broken(&mut run.cases[1], Status::WrongOutput);
    run
}

fn failing_run(seed: u64) -> Record {
    let mut run = run(seed);
    run.cases.iter_mut().for_each(|case| broken(case, Status::Failed));
    run
}

fn interrupted(run: &Record, finished: usize) -> Record {
    Record { status: RunStatus::Interrupted, cases: run.cases[..finished].to_vec(), ..run.clone() }
}

/// Each has a start and an order seed of its own, and the last began first.
fn shards(run: &Record, count: u32) -> Vec<Record> {
    let shard = |index: u32| {
        let mut shard = run.clone();
        let own = run.cases.iter().skip(index as usize - 1).step_by(count as usize);
        shard.cases = own.cloned().collect();
        let cases = shard.cases.iter().map(|case| case.id.clone()).collect();
        shard.selection.shard = Some(Shard { index, count, cases });
        shard.started_at -= u64::from(index);
        shard.order_seed = run.order_seed * 100 + u64::from(index);
        shard
    };
    (1..=count).map(shard).collect()
}

fn merged(shards: &[Record]) -> Record {
    merge(shards.iter().map(|shard| (String::new(), shard.clone())).collect()).unwrap()
}

/// Three shards, the first also as it was before it was resumed, and their merge.
fn forms(run: &Record) -> Vec<Record> {
    let shards = shards(run, 3);
    [&shards[..], &[interrupted(&shards[0], 1), merged(&shards)]].concat()
}

fn sent(record: &Record) -> Submission {
    Submission::from_record(record).unwrap()
}

fn sent_by_first_release(record: &Record) -> Submission {
    Submission { shard: None, ..sent(record) }
}

fn collector_of(submissions: impl IntoIterator<Item = Submission>) -> Collector {
    let collector = Collector::start();
    submissions.into_iter().for_each(|submission| drop(collector.add(&submission)));
    collector
}

/// The count of the first column's cells under `key`, by the rows' ids.
fn cells(collector: &Collector, key: &str) -> Value {
    let all = collector.aggregates();
    let mut rows = all["comparisons"][0]["hardware"]["rows"].as_array().unwrap().clone();
    rows.sort_by_key(|row| row["id"].to_string());
    rows.iter().map(|row| row["cells"][0][key].clone()).collect()
}

#[track_caller]
fn assert_counts(collector: &Collector, runs: usize) {
    let all = collector.aggregates();
    let comparison = &all["comparisons"][0];
    let counts =
        [&all, comparison, &comparison["hardware"]["adapters"][0]].map(|group| &group["records"]);
    assert_eq!(counts, [runs; 3].map(Value::from).each_ref());
    assert_eq!(cells(collector, "records"), json!([runs; CASES].to_vec()));
}

#[test]
fn an_interrupted_record_and_its_resumed_form_count_once_in_either_order() {
    for run in [run(1), failing_run(1)] {
        let forms = [interrupted(&run, 2), interrupted(&run, 4), run];
        assert_counts(&collector_of(forms.iter().map(sent)), 1);
        assert_counts(&collector_of(forms.iter().rev().map(sent)), 1);
    }
}

#[test]
fn shards_and_their_merge_count_once_in_any_order_from_any_release() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for run in [run, failing_run] {
        for send in [sent, sent_by_first_release] {
            for runs in [1, 2, 1, 2, 3, 3] {
                let mut all = Vec::from_iter((1..=runs).flat_map(|seed| forms(&run(seed))));
                all.shuffle(&mut random);
                assert_counts(&collector_of(all.iter().map(send)), runs as usize);
            }
        }
    }
}

#[test]
fn a_shard_links_its_interrupted_form_to_a_merge_that_came_before_it() {
    for run in [run(1), failing_run(1)] {
        let shards = shards(&run, 3);
        let order = [&interrupted(&shards[1], 1), &merged(&shards), &shards[1]];
        assert_counts(&collector_of(order.map(sent)), 1);
        assert_counts(&collector_of(order.map(sent_by_first_release)), 1);
    }
}

#[test]
fn shards_count_as_one_before_their_merge_arrives() {
    let [first, second] = [1, 2].map(|seed| shards(&run(seed), 2));
    let collector = collector_of([&first[0], &second[1]].map(sent));
    assert_counts(&collector, 1);
    collector.add(&sent(&merged(&first)));
    collector.add(&sent(&second[0]));
    assert_counts(&collector, 2);
    collector.add(&sent(&first[1]));
    collector.add(&sent(&merged(&second)));
    assert_counts(&collector, 2);
}

#[test]
fn a_shard_that_got_every_case_counts_once_with_its_merge() {
    let shards = shards(&record(1, 1, 32, 0.1), 2);
    let collector = collector_of([&shards[0], &merged(&shards)].map(sent));
    assert_eq!(cells(&collector, "records"), json!([1]));
}

#[test]
fn a_finding_that_only_the_merge_can_make_shows_once() {
    let shards = shards(&run(1), 2);
    let mut all = [&shards[0], &shards[1], &merged(&shards)].map(sent);
    all[2].cases[0].unchecked = true;
    for _ in 0..all.len() {
        let collector = collector_of(all.clone());
        assert_counts(&collector, 1);
        assert_eq!(cells(&collector, "unchecked"), json!([1, 0, 0, 0, 0, 0]));
        all.rotate_left(1);
    }
}

#[test]
fn shaders_that_an_earlier_release_numbered_anew_in_each_record_count_once() {
    let mut run = run(1);
    broken(&mut run.cases[2], Status::WrongOutput);
    let shards = shards(&run, 2);
    let mut all = [&shards[0], &shards[1], &merged(&shards)].map(sent);
    for submission in &mut all {
        for (number, case) in (2..).zip(&mut submission.cases) {
            case.id = format!("guessed-{number}/1024");
        }
    }
    for _ in 0..all.len() {
        let collector = collector_of(all.clone());
        assert_counts(&collector, 1);
        assert_eq!(cells(&collector, "wrong_outputs"), json!([0, 1, 1, 0, 0, 0]));
        all.rotate_left(1);
    }
}

#[test]
fn a_case_that_resume_tries_again_is_not_sent_before_that() {
    let resumed = run(1);
    let mut short = resumed.clone();
    broken(&mut short.cases[2], Status::Failed);
    short.cases[2].short_of_memory = true;
    assert_counts(&collector_of([&short, &resumed].map(sent)), 1);
}

#[test]
fn different_runs_each_count_however_alike_they_are() {
    assert_counts(&collector_of([1, 2].map(|seed| sent(&failing_run(seed)))), 2);
    // With one `--seed`, two jobs that start in the same second have the same `run`.
    let twin = Record { order_seed: 1, ..run(2) };
    assert_counts(&collector_of([&run(1), &twin].map(sent)), 2);

    let other = interrupted(&failing_run(2), 1);
    let mut filtered = failing_run(3);
    filtered.cases.truncate(2);
    filtered.selection.cases.truncate(2);
    let collector = collector_of([&failing_run(1), &other, &filtered].map(sent));
    assert_eq!(cells(&collector, "failed"), json!([3, 2, 1, 1, 1, 1]));
}

#[test]
fn a_record_that_claims_to_continue_anothers_run_takes_nothing_from_it() {
    let original = sent(&interrupted(&run(1), 3));
    let claims: [fn(&mut Submission); 3] = [
        |_| {},
        |submission| submission.cases[0] = sent(&run(1)).cases.remove(0),
        |submission| {
            (submission.cases[0], submission.judging.threshold) =
                (sent(&run(1)).cases.remove(0), 9.0)
        },
    ];
    for claim in claims {
        let mut other = Submission { run: original.run.clone(), ..submission(2, CASES, 0.1) };
        claim(&mut other);
        for order in [[&original, &other], [&other, &original]] {
            let collector = collector_of(order.map(Clone::clone));
            assert_eq!(cells(&collector, "wrong_outputs")[1], 1);
            assert_eq!(cells(&collector, "timed")[2], 2);
            assert_eq!(collector.store().list(START).unwrap().len(), 2);
        }
    }
}

#[test]
fn no_record_can_make_one_of_two_others() {
    let mut alike = [1, 2].map(|seed| sent(&shards(&failing_run(seed), 2)[0]));
    alike.iter_mut().for_each(|submission| submission.shard = None);
    let whole = Submission { run: alike[0].run.clone(), ..sent(&failing_run(3)) };
    let again = Submission { run: alike[1].run.clone(), ..whole.clone() };
    let collector = collector_of(alike.into_iter().chain([whole, again]));
    assert_eq!(cells(&collector, "failed")[0], 2);
}

#[test]
fn what_is_left_of_a_run_counts_once_when_a_record_of_it_is_deleted_or_expires() {
    let shards = shards(&run(1), 2);
    let collector = collector_of(shards.iter().map(sent));
    let id = collector.add(&sent(&merged(&shards)));
    assert!(collector.store().delete(&id).unwrap());
    assert_counts(&collector, 1);

    collector.set_time(START + DAY);
    collector.add(&sent(&merged(&shards)));
    collector.set_time(START + 90 * DAY);
    assert_counts(&collector, 1);
}

/// The released database, with the rows that that release would have added for `submissions`.
fn released_database(submissions: &[Submission]) -> Arc<TempDir> {
    let source = collector_of(submissions.iter().cloned());
    let folder = Arc::new(TempDir::new().unwrap());
    let released = rusqlite::Connection::open(database(&folder)).unwrap();
    released.execute_batch(include_str!("../fixtures/database-1.sql")).unwrap();
    released.execute("ATTACH ? AS source", [database(&source.folder).to_str()]).unwrap();
    released
        .execute_batch(
            "INSERT INTO case_lists SELECT * FROM source.case_lists;
             INSERT INTO records SELECT number + 1, id, received_at, comparison, subject, adapter,
                 driver, recipe, case_list, outcomes FROM source.records;
             INSERT INTO submissions SELECT number + 1, json FROM source.submissions;",
        )
        .unwrap();
    folder
}

#[test]
fn records_that_the_first_release_stored_count_once_and_none_is_lost() {
    let mut records = [forms(&run(1)), vec![interrupted(&run(2), 2), run(2)]].concat();
    records.push(interrupted(&run(3), 3));
    let elsewhere = |record: &Record| {
        let mut submission = sent_by_first_release(record);
        submission.builds.candidate.sha256 = hash('f');
        submission
    };
    let stored = Vec::from_iter(records.iter().map(elsewhere));
    let collector = Collector::open(released_database(&stored), START, Settings::default());
    assert_eq!(cells(&collector, "records"), json!([3, 3, 3, 2, 2, 2]));
    collector.add(&elsewhere(&run(3)));
    assert_eq!(cells(&collector, "records"), json!([3; CASES].to_vec()));
    assert_eq!(collector.aggregates()["records"], 4);

    let store = collector.store();
    let listed = store.list(START).unwrap();
    let kept = listed.iter().map(|stored| store.submission(&stored.id, START).unwrap().unwrap());
    let fixture = include_str!("../../../submission/tests/fixtures/submission-1.json");
    let all = stored.iter().map(Submission::to_json).chain([elsewhere(&run(3)).to_json()]);
    assert!(kept.eq([fixture.to_owned()].into_iter().chain(all)));
    assert!(listed.iter().all(|stored| stored.received_at == START));
}

#[test]
fn a_case_that_the_first_release_stored_as_not_timed_is_now_fixed() {
    let mut fixed = submission(1, 1, 0.0);
    (fixed.cases[0].status, fixed.builds.candidate.sha256) = (Status::Fixed, hash('f'));
    let folder = released_database(&[fixed]);
    let sql = "UPDATE records SET outcomes = x'750000000000000000' WHERE number = 2";
    rusqlite::Connection::open(database(&folder)).unwrap().execute(sql, []).unwrap();
    assert_eq!(cells(&Collector::open(folder, START, Settings::default()), "fixed"), json!([1]));
}
