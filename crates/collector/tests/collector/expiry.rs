use std::sync::Arc;

use shader_bench_collector::{DAY, Settings};
use tempfile::TempDir;

use crate::support::*;

const EXPIRY: u64 = START + 90 * DAY;

/// Restarts a second before the first records expire, so that the next cleanup is a day away.
fn just_before_expiry(collector: Collector) -> Collector {
    let folder = collector.folder.clone();
    drop(collector);
    Collector::open(folder, EXPIRY - 1, Settings::default())
}

/// Asking as of the start shows what the file holds, expired or not.
fn rows(collector: &Collector) -> usize {
    collector.store().list(START).unwrap().len()
}

#[test]
fn an_expired_record_is_not_served_while_it_waits_for_the_cleanup() {
    let collector = Collector::start();
    let id = collector.add(&submission(1, 1, 0.0));
    let collector = just_before_expiry(collector);
    let all = collector.aggregates();
    let alone = format!("/?comparison={}", all["comparisons"][0]["id"].as_str().unwrap());
    assert!(collector.get(&alone).body.contains("Test GPU"));

    collector.set_time(EXPIRY);
    assert_eq!(collector.aggregates()["records"], 0);
    assert!(collector.get("/").body.contains("No records yet"));
    assert_eq!(collector.get(&alone).status, 404);
    assert!(collector.store().list(EXPIRY).unwrap().is_empty());
    assert_eq!(collector.store().submission(&id, EXPIRY).unwrap(), None);
    assert_eq!(rows(&collector), 1);
}

#[test]
fn an_expired_record_drops_out_of_a_comparison_that_goes_on() {
    let collector = Collector::start();
    collector.add(&submission(1, 1, 0.5));
    let collector = just_before_expiry(collector);
    collector.add(&submission(2, 1, -0.5));
    collector.set_time(EXPIRY);
    let cell = &collector.aggregates()["comparisons"][0]["hardware"]["rows"][0]["cells"][0];
    assert_eq!((&cell["records"], &cell["verdict"]), (&1.into(), &"faster".into()));
}

#[test]
fn the_daily_cleanup_erases_expired_records_and_no_others() {
    let collector = Collector::start();
    let mut old = submission(1, 1, 0.0);
    old.cases[0].id = "a-workload-to-forget".to_owned();
    collector.add(&old);
    let collector = just_before_expiry(collector);
    let young = collector.add(&submission(2, 1, 0.0));
    let is_there = || on_disk(collector.folder.path(), b"a-workload-to-forget");
    assert!(is_there());

    collector.set_time(EXPIRY - 1 + DAY);
    eventually("the old record's bytes are gone", || !is_there());
    assert_eq!(
        Vec::from_iter(collector.store().list(START).unwrap().iter().map(|stored| &stored.id)),
        [&young]
    );

    collector.set_time(EXPIRY + 90 * DAY);
    eventually("the cleanup runs again", || rows(&collector) == 0);
}

#[test]
fn a_start_deletes_all_that_expired_meanwhile() {
    let collector = Collector::with(Settings { hourly_limit: 100, ..Settings::default() });
    (0..70).for_each(|seed| drop(collector.add(&submission(seed, 1, 0.0))));
    let folder = collector.folder.clone();
    drop(collector);
    assert_eq!(rows(&Collector::open(folder, EXPIRY, Settings::default())), 0);
}

#[test]
fn sending_again_does_not_extend_a_life_but_starts_one_after_expiry() {
    let (collector, submission) = (Collector::start(), submission(1, 1, 0.0));
    collector.add(&submission);
    let collector = just_before_expiry(collector);
    assert_eq!(collector.post(&submission.to_json()).json()["expires_on"], "2027-04-15");
    collector.set_time(EXPIRY);
    collector.add(&submission);
    assert_eq!(collector.aggregates()["comparisons"][0]["records"], 1);
}

#[test]
fn a_database_of_the_first_release_is_served_and_knows_its_records() {
    let folder = Arc::new(TempDir::new().unwrap());
    let dump = include_str!("../fixtures/database-1.sql");
    rusqlite::Connection::open(database(&folder)).unwrap().execute_batch(dump).unwrap();
    let collector = Collector::open(folder, START, Settings::default());

    let comparison = &collector.aggregates()["comparisons"][0];
    let cell = &comparison["hardware"]["rows"][0]["cells"][0];
    assert!((cell["median_change"].as_f64().unwrap() - 0.25).abs() < 1e-12);
    assert_eq!(comparison["wrong_outputs"], 1);

    let stored = include_str!("../../../submission/tests/fixtures/submission-1.json");
    assert_eq!(collector.post(stored).json()["duplicate"], true);
    collector.add(&submission(1, 1, 0.0));
    assert_eq!(collector.aggregates()["comparisons"][0]["records"], 2);
}
