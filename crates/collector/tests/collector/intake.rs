use std::thread;
use std::time::Duration;

use shader_bench_collector::Settings;
use shader_bench_record::Verdict;
use shader_bench_submission::{Submission, send};

use crate::records::{PRIVATE, record};
use crate::support::*;

fn taking_one_mib() -> Collector {
    let hourly_limit = u32::MAX;
    Collector::with(Settings { max_body_bytes: 1 << 20, hourly_limit, ..Settings::default() })
}

#[test]
fn a_retry_counts_once_however_it_is_formatted() {
    let collector = Collector::start();
    let record = record(1, 3, 32, 0.1);
    let submission = Submission::from_record(&record).unwrap();
    let first = send(&submission, &collector.url, PATIENCE).unwrap();
    assert_eq!((first.duplicate, first.cases, &*first.expires_on), (false, 3, "2027-04-15"));

    let again = send(&submission, &format!("{}/records", collector.url), PATIENCE).unwrap();
    assert!(again.to_string().contains("already has this record"));
    for body in [serde_json::to_string(&submission).unwrap(), record.to_json()] {
        let reply = collector.post(&body);
        assert_eq!((reply.status, &reply.json()["id"]), (200, &first.id.as_str().into()));
    }
    assert_eq!(collector.aggregates()["records"], 1);
}

#[test]
fn the_same_record_from_many_senders_at_once_is_stored_once() {
    let (collector, body) = (Collector::start(), submission(1, 3, 0.0).to_json());
    let mut statuses = thread::scope(|scope| {
        let senders = [(); 8].map(|()| scope.spawn(|| collector.post(&body).status));
        senders.map(|sender| sender.join().unwrap())
    });
    statuses.sort();
    assert_eq!(statuses, [200, 200, 200, 200, 200, 200, 200, 201]);
}

#[test]
fn of_a_whole_record_only_the_allowed_fields_are_kept() {
    let (collector, record) = (Collector::start(), record(1, 2, 32, 0.0));
    let id = collector.post(&record.to_json()).json()["id"].as_str().unwrap().to_owned();
    let kept = collector.store().submission(&id, START).unwrap().unwrap();
    assert_eq!(kept, Submission::from_record(&record).unwrap().to_json());
    assert!(on_disk(collector.folder.path(), b"Test GPU"));
    assert!(!on_disk(collector.folder.path(), PRIVATE.as_bytes()));
}

#[test]
fn the_statistics_that_a_record_claims_are_not_believed() {
    let (collector, mut record) = (Collector::start(), record(1, 1, 32, 0.25));
    record.cases[0].verdict = Some(Verdict::Faster);
    record.cases[0].change.as_mut().unwrap().estimate = -0.9;
    assert_eq!(collector.post(&record.to_json()).status, 201);
    let cell = &collector.aggregates()["comparisons"][0]["hardware"]["rows"][0]["cells"][0];
    assert!((cell["median_change"].as_f64().unwrap() - 0.25).abs() < 1e-3, "{cell}");
    assert_eq!(cell["verdict"], "slower");
}

#[test]
fn a_malformed_body_is_refused_with_its_cause_and_leaves_nothing() {
    let collector = Collector::start();
    let mut negative = submission(1, 1, 0.0);
    negative.cases[0].baseline.blocks_ns[0][0] = -1.0;
    let bodies = [("", "JSON object"), ("{\"a\":", "line 1"), (&negative.to_json(), "case-0/1024")];
    for (body, cause) in bodies {
        let reply = collector.post(body);
        assert_eq!(reply.status, 400);
        assert!(reply.json()["error"].as_str().unwrap().contains(cause), "{}", reply.body);
    }
    assert_eq!(post(&collector.url, &[("content-encoding", "gzip")], "{}").unwrap().status, 415);
    assert_eq!(collector.aggregates()["records"], 0);
}

#[test]
fn an_oversized_body_is_refused_before_any_of_it_is_sent() {
    let collector = Collector::start();
    for headers in
        ["Content-Length: 999999999999", "Content-Length: 104857601\r\nExpect: 100-continue"]
    {
        assert_eq!(status_of(&collector.begin(headers, "")), 413);
    }
}

#[test]
fn a_client_that_sends_an_oversized_body_anyway_still_hears_why() {
    let collector = taking_one_mib();
    let reply = collector.post(&" ".repeat(16 << 20));
    assert_eq!(reply.status, 413);
    assert_eq!(reply.json()["error"], "the body is larger than the limit of 1 MiB");

    let size = (1 << 20) + 1;
    let chunk = format!("{size:x}\r\n{}\r\n", " ".repeat(size));
    assert_eq!(status_of(&collector.begin("Transfer-Encoding: chunked", &chunk)), 413);
}

#[test]
fn an_extended_run_fits_even_as_a_whole_record() {
    let reply = Collector::start().post(&record(1, 100, 2048, 0.0).to_json());
    assert_eq!((reply.status, &reply.json()["cases"]), (201, &100.into()));
}

#[test]
fn a_thousand_cases_with_the_most_samples_fit() {
    let mut largest = Submission::from_record(&record(1, 1, 2048, 0.0)).unwrap();
    largest.cases.resize(1000, largest.cases[0].clone());
    largest.cases.iter_mut().zip(0..).for_each(|(case, n)| case.id = format!("suite/{n}"));
    let collector = Collector::start();
    assert_eq!(send(&largest, &collector.url, PATIENCE).unwrap().cases, 1000);
}

#[test]
fn a_body_that_stops_arriving_is_given_up() {
    let stall_timeout = Duration::from_millis(500);
    let collector = Collector::with(Settings { stall_timeout, ..Settings::default() });
    assert_eq!(status_of(&collector.begin("Content-Length: 100", "{")), 408);
}

#[test]
fn unfinished_uploads_hold_bounded_memory_and_give_it_back() {
    let collector = taking_one_mib();
    let almost = " ".repeat((1 << 20) - 1);
    let held = [(); 4].map(|()| collector.begin("Content-Length: 1048576", &almost));
    held.iter().for_each(|stream| stream.set_nonblocking(true).unwrap());
    let mut answer = [0; 200];
    eventually("one of four is turned away", || {
        held.iter().any(|connection| connection.peek(&mut answer).is_ok())
    });
    assert!(answer.starts_with(b"HTTP/1.1 503"));
    drop(held);
    let padded = submission(1, 1, 0.0).to_json() + &almost[10_000..];
    eventually("a large body is taken again", || collector.post(&padded).status == 201);
}

#[test]
fn a_full_database_refuses_what_does_not_fit_and_keeps_serving() {
    let collector =
        Collector::with(Settings { max_database_bytes: 1 << 20, ..Settings::default() });
    let error = send(&submission(1, 1000, 0.0), &collector.url, PATIENCE).unwrap_err().to_string();
    assert!(error.contains("(507)") && error.contains("try again in 24 hours"), "{error}");
    collector.add(&submission(2, 1, 0.0));
    assert_eq!(collector.aggregates()["records"], 1);
}

#[test]
fn no_address_gives_a_raw_submission_or_its_id() {
    let (collector, submission) = (Collector::start(), submission(1, 1, 0.0));
    let id = collector.add(&submission);
    assert_eq!(collector.get("/records").status, 405);
    for path in [&format!("/records/{id}"), &format!("/?comparison={id}"), "/collector.db"] {
        assert_eq!(collector.get(path).status, 404, "{path}");
    }
    let sample = submission.cases[0].baseline.blocks_ns[0][0].to_string();
    for public in ["/", "/aggregates.json"].map(|path| collector.get(path).body) {
        assert!(public.contains("Test GPU"));
        assert!([&id, &submission.run, &sample].iter().all(|private| !public.contains(*private)));
    }
}
