//! Records of a corpus, and of a range of commits.

mod support;

use shader_bench_record::*;
use shader_bench_report::{Format, render};
use support::{HOSTILE, case, counted, record, several, untimed, words};

#[track_caller]
fn assert_all_say(record: &Record, phrase: &str) {
    for format in [Format::Text, Format::Markdown, Format::Html] {
        let report = render(record, format, false).replace("&#8203;", "").replace('\\', "");
        assert!(words(&report).contains(phrase), "no `{phrase}` in:\n{report}");
    }
}

fn with_instructions(mut case: Case, count: u64) -> Case {
    case.candidate.artifacts[0].code.instructions = count;
    case
}

#[test]
fn totals_count_what_could_not_run_and_not_what_is_wrong() {
    let unrun = |id| Case {
        status: Status::NotRunnable,
        not_runnable: Some(Unrunnable::NoOutput),
        ..case(id, 0.0)
    };
    let mut record = record(vec![
        with_instructions(counted("slow/1", 0.4, 8), 50),
        with_instructions(case("fast/1", -0.2), 30),
        with_instructions(Case { status: Status::WrongOutput, ..case("wrong/1", 0.0) }, 1),
        with_instructions(unrun("silent"), 80),
        unrun(HOSTILE),
    ]);
    record.selection.corpus = Some(Corpus { shaders: 9, equal: 4 });
    assert_all_say(&record, "9 shaders, 5 changed");
    assert_all_say(&record, "2 changes not checked");
    assert_all_say(&record, "1 × more memory sectors: slow/1");
    assert_all_say(&record, "2 × no output: silent");
    assert_all_say(&record, "silent (not checked): instructions 40 → 80");
    let text = words(&render(&record, Format::Text, false));
    assert!(text.contains("instructions 160 200 +25.0% 1 2 of 4"), "{text}");
    assert!(text.find("hurt silent").unwrap() < text.find("hurt slow/1").unwrap());
    assert!(!render(&record, Format::Html, false).contains("<img"));
}

/// Commits `a` to `d`, each with code of its own unless `code` repeats a digit.
fn range(changes: &[f64], code: &str) -> Record {
    let mut record = several(&[("x/1", changes)]);
    record.builds.baseline.subject = Some("Begin".into());
    for build in record.candidates.iter_mut().flatten() {
        build.subject = Some(build.name.to_uppercase());
    }
    for (case, digit) in record.cases.iter_mut().zip(code.chars()) {
        case.candidate
            .artifacts
            .iter_mut()
            .for_each(|artifact| artifact.sha256 = digit.to_string().repeat(64));
    }
    record
}

#[test]
fn each_step_is_named_at_its_own_commit() {
    let record = range(&[0.0, 0.5, 0.5, 0.2], "1234");
    assert_all_say(&record, "x/1 at b (B): +50.0%");
    assert_all_say(&record, "x/1 at d (D): -20.0%");
    let text = render(&record, Format::Text, false);
    assert_eq!(
        [text.matches("became slower").count(), text.matches("became faster").count()],
        [1, 1]
    );
    assert_all_say(&range(&[0.0, 0.0], "12"), "No commit was shown to change");
}

#[test]
fn noise_moves_no_blame_to_a_later_commit() {
    let wide = Some(Change { estimate: 0.4, low: -0.1, high: 0.9 });
    let mut same_code = range(&[0.5, 0.5], "11");
    same_code.cases[0].change = wide;
    assert_all_say(&same_code, "x/1 at a (A): +");
    let mut other_code = range(&[0.5, 0.5], "12");
    other_code.cases[0].change = wide;
    assert_all_say(&other_code, "x/1 at one of a (A), b (B), which");
    assert_all_say(&range(&[f64::NAN, 0.5], "12"), "x/1 at one of a (A), b (B), which");
}

#[test]
fn a_commit_with_the_first_ones_code_is_never_blamed() {
    assert_all_say(&range(&[0.1], "0"), "No commit was shown to change");
    let mut record = range(&[0.0], "1");
    record.cases[0] =
        Case { candidate_name: Some("a".into()), ..untimed("x/1@a", Status::Failed, "it is lost") };
    assert_all_say(&record, "x/1 at a (A)");
}
