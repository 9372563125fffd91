//! What a run prints.

mod support;

use shader_bench_record::*;
use shader_bench_report::{Format, brief, render};
use support::{case, counted, record, several, untimed, words};

fn said(record: &Record) -> String {
    words(&brief(record, false))
}

#[test]
fn a_default_run_on_a_gpu_folds_what_is_the_same_and_ends_with_what_changed() {
    let record =
        Record::from_json(include_str!("../../record/tests/fixtures/schema-1.json")).unwrap();
    let (short, full) = (brief(&record, false), render(&record, Format::Text, false));
    let (tables, summary) = short.split_once("Summary").unwrap();
    for case in &record.cases {
        assert!(full.contains(&case.id));
        assert_eq!(tables.contains(&case.id), case.verdict != Some(Verdict::Same), "{}", case.id);
        assert_eq!(
            summary.contains(&case.id),
            case.verdict == Some(Verdict::Faster),
            "{}",
            case.id
        );
    }
    assert!(tables.contains("cases that are the same"), "{short}");
    assert!(full.contains("Sweeps and groups") && !short.contains("Sweeps and groups"));
}

#[test]
fn a_mean_does_not_stand_under_a_few_of_its_cases() {
    let changed = |n| case(&format!("k-{n}/1"), if n == 0 { 0.0 } else { 0.2 });
    assert!(!said(&record((0..6).map(changed).collect())).contains("geometric mean of"));
    assert!(said(&record((1..6).map(changed).collect())).contains("geometric mean of 5"));
}

#[test]
fn a_note_is_a_sentence_in_which_a_name_keeps_its_case() {
    let mut record = several(&[("x/1", &[0.0, 0.0])]);
    record.builds.baseline.name = "before".into();
    let notes = [
        ("no workload was named", "No workload was named."),
        ("before's kernel was renamed.", " before's kernel was renamed."),
        ("k.wgsl is not taken", " k.wgsl is not taken."),
        ("wgpu injects checks", " wgpu injects checks."),
        ("éclair.toml is odd", " éclair.toml is odd."),
    ];
    record.notes = notes.map(|(note, _)| note.to_owned()).into();
    for (_, sentence) in notes {
        assert!(said(&record).contains(sentence), "{sentence}");
    }
}

#[test]
fn a_note_appears_only_where_it_applies() {
    let mut wrong = untimed("a/1", Status::WrongOutput, "y[0] differs");
    let check = case("a/1", 0.0).candidate.check.unwrap();
    wrong.candidate.check = Some(Check { passed: false, reference: Reference::Baseline, ..check });
    assert!(!said(&record(vec![wrong])).contains("no reference"));

    let mut varying = record(vec![counted("a/1", 0.0, 1)]);
    varying.cases[0].candidate.work.as_mut().unwrap().depends_on_order = true;
    assert!(!said(&varying).contains("order of threads"));
    varying.fail_if_more_work = Some(0.05);
    assert!(said(&varying).contains("order of threads"));
}
