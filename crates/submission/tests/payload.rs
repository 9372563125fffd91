mod common;

use common::{PRIVATE, record};
use shader_bench_record::{Case, Comparison, Compiler, Corpus, Metric, Record, Status, Verdict};
use shader_bench_submission::{Builtin, Profile, Submission, file_hash};

fn json(record: &Record) -> String {
    Submission::from_record(record).unwrap().to_json()
}

#[test]
fn no_message_note_path_or_label_of_a_record_goes() {
    let mut record = record(1, 2, 8, 0.1);
    record.profile.name = format!("{PRIVATE}.toml");
    record.builds.baseline.name = format!("git:{PRIVATE}:{PRIVATE}");
    record.builds.candidate.name = PRIVATE.to_owned();
    record.builds.candidate.compiler = Some(Compiler {
        name: Some(format!("/home/{PRIVATE}/cc")),
        version: Some(format!("C:\\{PRIVATE}")),
        commit: Some("0123abc".to_owned()),
    });
    let sent = json(&record);
    assert!(!sent.contains(PRIVATE), "{sent}");
    assert!(!sent.contains(&record.started_at.to_string()));
    assert!(sent.contains("0123abc") && sent.contains("Test GPU"));
}

/// This also pins the list of fields: one more would show in the output, and change every id.
#[test]
fn the_first_format_still_opens_and_is_written_byte_for_byte() {
    let released = include_str!("fixtures/submission-1.json").replace('\r', "");
    let submission = Submission::from_json(released.as_bytes()).unwrap();
    assert_eq!(submission.to_json(), released);
    let found = submission.cases[0].analyse(&submission.judging).unwrap();
    assert!((found.change.estimate - 0.25).abs() < 1e-12);
}

#[test]
fn a_corpus_has_distinct_private_ids_that_no_other_case_affects() {
    let mut corpus = record(1, 4, 8, 0.0);
    corpus.selection.corpus = Some(Corpus { shaders: 4, equal: 0 });
    for (number, case) in corpus.cases.iter_mut().enumerate() {
        case.workload = format!("{PRIVATE}-{number}");
        case.id = format!("{}/1024", case.workload);
        case.shader = Some(case.workload.clone());
    }
    corpus.selection.cases = corpus.cases.iter().map(|case| case.id.clone()).collect();
    // The others are as an earlier release recorded them: two equal ones, and one that never compiled.
    corpus.selection.file_hashes.insert(corpus.cases[0].workload.clone(), common::hash('7'));
    corpus.cases[3].baseline.artifacts.clear();
    corpus.cases[3].candidate.artifacts.clear();
    assert!(!json(&corpus).contains(PRIVATE));

    let whole = Submission::from_record(&corpus).unwrap().cases;
    let hashes = Vec::from_iter(whole.iter().map(|case| file_hash(&case.id)));
    assert_eq!(hashes, [Some("777777777777"), Some("eeeeeeeeeeee"), Some("eeeeeeeeeeee"), None]);
    for (case, sent) in corpus.cases.iter().zip(whole) {
        let part = Record { cases: vec![case.clone()], ..corpus.clone() };
        assert_eq!(Submission::from_record(&part).unwrap().cases[0].id, sent.id);
    }
}

#[test]
fn built_in_builds_and_profiles_keep_their_names() {
    let submission = Submission::from_record(&record(1, 1, 8, 0.0)).unwrap();
    assert_eq!(submission.builds.baseline.builtin, Some(Builtin::Checked));
    assert_eq!(submission.builds.candidate.builtin, Some(Builtin::Unchecked));
    assert_eq!(submission.profile, Some(Profile::Quick));
}

#[test]
fn slower_passes_are_sent_beside_a_whole_call_that_was_settled_sooner() {
    let mut record = record(2, 1, 32, 0.01);
    let case = &mut record.cases[0];
    (case.metric, case.comparison) = (Metric::HostNs, Comparison::BothClocks);
    for side in [&mut case.baseline, &mut case.candidate] {
        side.host_ns.as_mut().unwrap().samples.truncate(16);
    }
    record.analyse().unwrap();
    let sent = Submission::from_record(&record).unwrap();
    let verdicts =
        sent.cases.iter().map(|case| (&*case.id, case.analyse(&sent.judging).unwrap().verdict));
    let expected =
        [("memory/case-0/1024", Verdict::Same), ("memory/case-0/1024 (passes)", Verdict::Slower)];
    assert_eq!(Vec::from_iter(verdicts), expected);
}

#[test]
fn the_samples_give_the_records_own_changes_and_verdicts() {
    // A change of 1% is past the GPU's threshold and inside the host's.
    let mut record = record(2, 10, 32, 0.01);
    record.cases[0].candidate.turns.block.iter_mut().for_each(|block| *block += 3);
    record.cases[1].status = Status::TimedOut;
    record.analyse().unwrap();
    let submission = Submission::from_json(json(&record).as_bytes()).unwrap();
    assert_eq!(submission.cases.len(), 10);
    for (sent, case) in submission.cases.iter().zip(&record.cases) {
        let found = sent.analyse(&submission.judging);
        assert_eq!(
            found.map(|analysed| (analysed.change, analysed.verdict)),
            case.change.zip(case.verdict)
        );
    }
}

#[test]
fn a_whole_record_reads_as_its_submission() {
    let record = record(3, 3, 8, 0.0);
    let read = Submission::from_json(record.to_json().as_bytes()).unwrap();
    assert_eq!(read.to_json(), json(&record));
}

#[test]
fn an_unknown_field_is_dropped() {
    let sent = json(&record(4, 1, 8, 0.0));
    let padded = sent.replace("\"status\"", "\"source\": \"fn main() {}\", \"status\"");
    assert_eq!(Submission::from_json(padded.as_bytes()).unwrap().to_json(), sent);
}

#[test]
fn two_runs_with_no_samples_are_not_taken_for_one() {
    let [first, second] = [5, 6].map(|seed| {
        let mut record = record(seed, 1, 8, 0.0);
        record.cases[0] = Case { id: "broken/1".to_owned(), ..Case::default() };
        json(&record)
    });
    assert_ne!(first, second);
}

#[test]
fn a_drivers_odd_text_is_mended_and_not_refused() {
    let mut record = record(7, 1, 8, 0.0);
    record.devices[0].adapter.driver_info = format!("two\nlines{}", "!".repeat(300));
    let info = Submission::from_record(&record).unwrap().adapter.driver_info;
    assert!(info.starts_with("two lines!") && info.chars().count() == 256);
}

#[test]
fn a_record_that_no_run_could_finish_is_refused_before_it_is_sent() {
    let refusal = |edit: fn(&mut Record)| {
        let mut record = record(8, 1, 8, 0.0);
        edit(&mut record);
        Submission::from_record(&record).unwrap_err().to_string()
    };
    assert!(refusal(|record| record.cases.clear()).contains("finished no case"));
    assert!(refusal(|record| record.devices.clear()).contains("no adapter"));
    assert!(refusal(|record| record.cases[0].baseline.turns.block.clear()).contains("in number"));
}

#[test]
fn a_record_from_a_physical_gpu_keeps_its_verdicts_and_loses_its_file_names() {
    let text = include_str!("../../record/tests/fixtures/schema-1.json");
    let submission = Submission::from_json(text.as_bytes()).unwrap();
    let verdicts =
        submission.cases.iter().map(|case| Some(case.analyse(&submission.judging)?.verdict));
    assert!(verdicts.eq(Record::from_json(text).unwrap().cases.iter().map(|case| case.verdict)));
    assert!(text.contains(".wgsl") && !submission.to_json().contains(".wgsl"));
}
