//! What the page says first, and what it says when there is nothing to show.

use serde_json::{Value, json};
use shader_bench_record::{Acceptance, FileFinding, Finding, FindingKind, Status};
use shader_bench_submission::{Compiler, Submission};
use tempfile::TempDir;

use crate::process::{Process, command};
use crate::records::hash;
use crate::support::*;

fn scale(submission: &mut Submission, case: usize, factor: f64) {
    let times = submission.cases[case].candidate.blocks_ns.iter_mut().flatten();
    times.for_each(|time| *time *= factor);
}

#[test]
fn a_comparison_opens_with_its_findings_and_a_shortened_grid_keeps_their_rows() {
    let mut sent = submission(1, 200, 0.0);
    [sent.cases[199].status, sent.cases[198].status, sent.cases[197].status] =
        [Status::WrongOutput, Status::TimedOut, Status::Fixed];
    [(194, 1.1), (196, 1.5), (195, 0.5)].into_iter().for_each(|(n, by)| scale(&mut sent, n, by));
    let (comparison, page) = comparison_of(&[sent]);

    let findings = comparison["findings"].as_array().unwrap().iter();
    let firsts = Value::from_iter(
        findings.map(|finding| json!([finding["kind"], finding["named"][0]["id"]])),
    );
    let id = |number| format!("memory/case-{number}/1024");
    let kinds = ["wrong", "failed", "fixed", "slower", "faster"];
    assert_eq!(firsts, Value::from_iter((0..5).map(|n| json!([kinds[n], id(199 - n)]))));
    let opening = between(&page, "</h2>", "1 record on");
    for text in ["1 wrong", "1 failed", "1 fixed", "2 slower", "1 faster", "+50.0%", &id(194)] {
        assert!(opening.contains(text), "{text}\n{opening}");
    }
    assert_eq!(comparison["hardware"]["rows_left_out"], 50);
    assert!((194..200).all(|n| between(&page, "<tbody>", "</tbody>").contains(&id(n))));
}

#[test]
fn many_failures_do_not_push_a_regression_out_of_the_grid() {
    let mut sent = submission(1, 200, 0.0);
    sent.cases[..170].iter_mut().for_each(|case| case.status = Status::Failed);
    scale(&mut sent, 199, 1.2);
    let grid = &comparison_of(&[sent]).0["hardware"];
    assert_eq!(grid["rows"][170]["cells"][0]["verdict"], "slower");
    assert_eq!((&grid["rows_left_out"], &grid["findings_left_out"]), (&29.into(), &0.into()));
}

#[test]
fn a_finding_on_an_adapter_of_a_later_page_is_named_on_the_first() {
    let mut all = Vec::from_iter((0..25).map(|seed| submission(seed, 1, 0.0)));
    all.iter_mut()
        .zip(0..)
        .for_each(|(submission, number)| submission.adapter.name = format!("GPU {number}"));
    scale(&mut all[24], 0, 2.0);
    assert!(between(&comparison_of(&all).1, "1 slower", "</dl>").contains("GPU 24"));
}

#[test]
fn only_a_candidate_that_ran_gets_good_news() {
    let opening = |status| {
        let mut sent = submission(1, 3, 0.0);
        sent.cases.iter_mut().for_each(|case| case.status = status);
        between(&comparison_of(&[sent]).1, "</h2>", "1 record on").to_owned()
    };
    assert!(opening(Status::Ok).contains("No case is wrong or failed"));
    assert!(opening(Status::Failed).contains("3 failed"));
    for text in [Status::Failed, Status::Unsupported].map(opening) {
        assert!(text.contains("No case was timed") && !text.contains("wrong"), "{text}");
    }
}

#[test]
fn a_regression_on_one_of_two_drivers_is_slower_and_names_the_driver() {
    for others in [0.0, -0.3] {
        let mut all = [1, 2, 3].map(|seed| submission(seed, 1, others)).to_vec();
        all.push(submission(4, 1, 0.4));
        all[3].adapter.driver_info = "2.0".to_owned();
        let (comparison, page) = comparison_of(&all);
        let cell = &comparison["hardware"]["rows"][0]["cells"][0];
        assert_eq!(cell["verdict"], "slower");
        assert_eq!(cell["drivers"][0]["driver"], "Test driver 2.0");
        assert_eq!(cell["drivers"][1]["records"], 3);
        assert!(between(&page, "1 slower", "</dd>").contains("Test driver 2.0"));
        assert!(between(&page, "<td class=\"slower\">", "</td>").contains("<b>+40.0%</b> slower"));
    }
}

#[test]
fn a_heading_tells_builds_apart_that_share_a_commit_or_a_compiler() {
    for name in [None, Some("cc".to_owned())] {
        let mut sent = submission(1, 1, 0.0);
        for build in [&mut sent.builds.baseline, &mut sent.builds.candidate] {
            (build.builtin, build.commit) = (None, Some(hash('c')));
            build.compiler = Some(Compiler { name: name.clone(), version: None, commit: None });
        }
        let page = comparison_of(&[sent]).1;
        let (baseline, candidate) = between(&page, "<h2>", "</h2>").split_once('→').unwrap();
        assert!(baseline.contains("build aaaaaaaa") && candidate.contains("build bbbbbbbb"));
    }
}

#[test]
fn a_dead_link_gets_a_page_that_leads_back() {
    let collector = Collector::start();
    let links =
        [("/?comparison=gone", "./"), ("/?page=x", "./"), ("/a", "./"), ("/a/b/", "./../../")];
    for (link, back) in links {
        let reply = collector.get(link);
        assert!([400, 404].contains(&reply.status));
        assert_eq!(reply.headers["content-type"], "text/html; charset=utf-8");
        assert!(reply.body.contains(&format!("href=\"{back}\"")), "{}", reply.body);
    }
    assert!(collector.get("/aggregates.json?comparison=gone").json()["error"].is_string());
    assert!(post(&format!("{}/a", collector.url), &[], "{}").unwrap().json()["error"].is_string());
}

#[test]
fn the_legend_has_every_word_of_a_cell() {
    let page = Collector::start().get("/").body;
    let legend = between(&page, "id=\"legend\"", "</section>");
    for word in [
        "wrong",
        "failed",
        "unchecked",
        "fixed",
        "slower",
        "faster",
        "disputed",
        "accepted",
        "same",
        "unclear",
        "not timed",
    ] {
        assert!(legend.contains(&format!(">{word}<")), "{word}");
    }
}

#[test]
fn serving_makes_the_databases_folder_and_listing_does_not() {
    let folder = TempDir::new().unwrap();
    let database = folder.path().join("var/collector/results.db");
    assert!(!command(&database).arg("list").output().unwrap().status.success());
    assert!(!folder.path().join("var").exists());
    drop(Process::start(&mut command(&database)));
    assert!(database.is_file());
    drop(Process::start(command("plain.db".as_ref()).current_dir(&folder)));
}

#[test]
fn a_run_with_unchecked_changes_gets_no_all_clear_and_names_no_file() {
    let mut record = crate::records::record(1, 2, 32, -0.5);
    let finding = Finding::unchecked("it changed", "run it");
    record.cases[0].findings.push(finding.clone());
    record.file_findings.push(FileFinding {
        file: "secret.geom".into(),
        candidate_name: None,
        finding,
    });
    let sent = Submission::from_record(&record).unwrap();
    assert!(!sent.to_json().contains("secret"));
    let (comparison, page) = comparison_of(&[sent]);
    assert_eq!(finding_counts(&comparison), json!([["unchecked", 2], ["faster", 1]]));
    assert!(page.contains("2 unchecked") && !page.contains("No case is wrong"), "{page}");
    assert!(between(&page, ">unchecked</span></dt>", "</dd>").contains("exits with 5"));

    let why = "a secret reason".to_owned();
    record.accept.push(Acceptance { case: None, what: FindingKind::Unchecked, why });
    let sent = Submission::from_record(&record).unwrap();
    assert!(!sent.to_json().contains("secret"));
    let (comparison, page) = comparison_of(&[sent]);
    assert_eq!(finding_counts(&comparison), json!([["faster", 2], ["accepted", 2]]));
    assert!(between(&page, "2 accepted", "</dd>").contains("as unchecked"));
    assert!(!page.contains("No case is wrong"), "{page}");
}

#[test]
fn an_all_clear_says_what_did_not_run() {
    let mut sent = submission(1, 3, 0.0);
    sent.cases[0].status = Status::Unsupported;
    let page = comparison_of(&[sent]).1;
    assert!(between(&page, "No case is wrong", "1 record on").contains("1 case did not run"));
}

#[test]
fn a_list_too_long_for_the_overview_leads_to_a_page_that_has_all_of_it() {
    let collector = Collector::start();
    collector.add(&submission(1, 103, 0.3));
    let overview = collector.get("/").body;
    let link = between(between(&overview, "103 slower", "</dd>"), "href=\"", "\">All 103");
    let alone = collector.get(&format!("/{link}")).body;
    assert_eq!(between(&alone, "103 slower", "</dd>").matches("memory/case-").count(), 103);
}
