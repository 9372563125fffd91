//! Why a case changed, the estimated work and its gate, and machine code.

mod support;

use shader_bench_record::*;
use shader_bench_report::{Format, page, render};
use support::{case, counted, record, words};

fn text(record: &Record) -> String {
    words(&render(record, Format::Text, false))
}

#[track_caller]
fn assert_says(record: &Record, phrase: &str) {
    assert!(
        text(record).contains(phrase),
        "no `{phrase}` in:\n{}",
        render(record, Format::Text, false)
    );
}

fn unreached(case: &mut Case, first: u32, last: u32, is_changed: bool) {
    let lines = Unreached { file: "kernel.wgsl".into(), first, last, is_changed };
    case.candidate.work.as_mut().unwrap().unreached.push(lines);
}

#[test]
fn a_slower_case_names_the_count_that_rose_most_and_its_line() {
    let record = record(vec![counted("a/1", 0.41, 8)]);
    assert_says(&record, "] 8 times the memory sectors, at kernel.wgsl:3 ");
    assert!(!text(&record).contains("arithmetic"));
}

#[test]
fn a_faster_case_points_into_the_baseline_and_a_contrary_count_is_no_reason() {
    let mut better = counted("a/1", 0.41, 8);
    std::mem::swap(&mut better.baseline, &mut better.candidate);
    assert_says(&record(vec![better]), "88% fewer memory sectors, at the baseline's kernel.wgsl:3");
    assert_says(&record(vec![counted("a/1", -0.3, 8)]), "no count of work explains it");
}

#[test]
fn a_pass_is_named_only_if_its_trace_agrees_with_the_samples() {
    let with_second_pass = |ns| {
        let mut case = case("a/1", 0.2);
        for (side, duration_ns) in [(Side::Baseline, 50_000), (Side::Candidate, ns)] {
            let timeline = &mut case.side_mut(side).timeline;
            timeline.push(Span { label: "kernel.wgsl".into(), duration_ns, ..timeline[1].clone() });
        }
        record(vec![case])
    };
    assert_says(&with_second_pass(70_500), "pass 2 (kernel.wgsl) is 41% slower");
    assert!(!text(&with_second_pass(900_000)).contains("pass 2"));
}

#[test]
fn the_work_gate_needs_no_clock_and_never_says_slower() {
    let gated = |limit, case| Record { fail_if_more_work: Some(limit), ..record(vec![case]) };
    let tripped = gated(0.05, counted("a/1", 0.0, 8));
    assert!(tripped.trips_a_gate() && !text(&tripped).contains("slower"));
    assert_says(&tripped, "more work a/1: +350% estimated 8 times the memory sectors");
    assert_says(&tripped, "work gate tripped");
    assert!(!gated(3.5, counted("a/1", 0.0, 8)).trips_a_gate());
    assert_says(&gated(0.0, counted("a/1", 9.0, 1)), "work gate passed");
    assert_says(&gated(0.05, case("a/1", 0.0)), "a/1: its work could not be counted");
    let upload = Case { comparison: Comparison::SameWork, ..counted("a/1", 0.0, 8) };
    assert!(!gated(0.05, upload).trips_a_gate());
}

#[test]
fn on_a_software_renderer_the_work_comes_before_the_times() {
    let cases = vec![counted("a/1", -0.3, 8), counted("b/1", 0.5, 1)];
    let record = Record { software_renderer: true, ..record(cases) };
    assert_says(
        &record,
        "2 cases: 1 more work, 1 about as much work. On the software renderer: 1 slower",
    );
    let markdown = render(&record, Format::Markdown, false);
    assert!(markdown.find("**more work:**").unwrap() < markdown.find("**slower:**").unwrap());
}

#[test]
fn a_changed_line_is_unchecked_only_if_no_case_reached_it() {
    let lines = |reached: &[u32], missed: &[u32]| ChangedLines {
        file: "kernel.wgsl".into(),
        sha256: "c".into(),
        unit: Unit::Line,
        reached: reached.into(),
        missed: missed.into(),
    };
    let mut cases = vec![counted("a/1", 0.0, 1), counted("a/2", 0.0, 1)];
    cases[0].candidate.changed_lines = vec![lines(&[], &[4, 7, 8, 9])];
    cases[1].candidate.changed_lines = vec![lines(&[4, 7, 8, 9], &[])];
    assert!(!record(cases.clone()).has_unchecked_change());
    cases[1].standing = Some(Standing::CandidatesOwn);
    assert_says(
        &record(cases.clone()),
        "the candidate's kernel.wgsl:4, the candidate's kernel.wgsl:7–9",
    );
    cases[1].standing = None;
    cases[1].candidate.changed_lines = vec![lines(&[4], &[7, 8, 9])];
    let report = render(&record(cases), Format::Text, false);
    assert!(report.starts_with("Not checked") && Format::Text.recognises(&report), "{report}");
    assert!(words(&report).contains(
        "a/1, a/2: no input reached these changed lines: the candidate's kernel.wgsl:7–9"
    ));
}

#[test]
fn a_line_is_noted_as_unreached_only_if_no_case_reached_it() {
    let mut cases = vec![counted("a/1", 0.0, 1), counted("a/2", 0.0, 1)];
    unreached(&mut cases[0], 4, 9, true);
    assert!(!text(&record(cases.clone())).contains("reached"));
    unreached(&mut cases[1], 7, 12, true);
    assert_says(&record(cases), "No input reached kernel.wgsl:7–9 of the candidate");
}

#[test]
fn equal_figures_are_not_called_equal_code() {
    let compiled = |hash: Option<&str>| {
        let mut case = case("a/1", 0.0);
        for side in Side::BOTH {
            case.side_mut(side).machine_code.push(MachineCode {
                target: None,
                file: "kernel.wgsl".into(),
                entry: "main".into(),
                statistics: [(Statistic::Registers, 16)].into(),
                sha256: hash.map(Into::into),
            });
        }
        record(vec![case])
    };
    assert_says(&compiled(None), "this GPU kernel.wgsl: registers 16");
    assert!(!text(&compiled(None)).contains("same machine code"));
    assert_says(&compiled(Some("e")), "the same machine code for this GPU: kernel.wgsl");
}

#[test]
fn a_page_sets_each_lines_counts_beside_the_diff_and_keeps_source_as_text() {
    let html = page(&record(vec![counted("a/1", 0.41, 8)]), &support::exhibits());
    let row = |class| {
        html.split("<tr ").find(|row| row.starts_with(&format!("class=\"{class}\""))).unwrap()
    };
    assert!(row("removed").contains("x[i]") && row("removed").contains("4096 memory sectors"));
    assert!(row("added").contains("x[8 * i]") && row("added").contains("32768 memory sectors"));
    assert!(!html.contains("<img"));
}

#[test]
fn a_limit_within_the_range_of_the_estimate_leaves_the_change_unchecked() {
    let gated = |range| {
        let case = Case { work_range: Some(range), ..counted("a/1", 0.0, 2) };
        assert!(case.is_changed());
        assert!(!case.baseline.work.as_ref().unwrap().is_mostly_launch());
        Record { fail_if_more_work: Some(0.05), ..record(vec![case]) }
    };
    assert!(gated([0.2, 0.9]).trips_a_gate());
    let doubtful = gated([-0.1, 0.9]);
    assert!(!doubtful.trips_a_gate() && doubtful.has_unchecked_change());
    assert_says(&doubtful, "lies between -10.0% and +90.0%");
    assert_says(&Record { software_renderer: true, ..doubtful }, "1 more or less work");
}

#[test]
fn a_case_has_its_share_of_the_limit_that_binds() {
    let with = |bytes_loaded, arithmetic| {
        let mut case = Case { bytes_moved: None, ..counted("a/1", 0.5, 1) };
        let seconds = case.times(Side::Candidate).unwrap().median / 1e9;
        let own = &mut case.candidate;
        (own.peak_buffer_bytes, own.texture_bytes) = (Some(900), None);
        own.work.as_mut().unwrap().counts =
            Counts { bytes_loaded, arithmetic, ..Counts::default() };
        case.baseline.work = None;
        let limit = Some(1000.0 / seconds);
        Record { copy_bytes_per_second: limit, operations_per_second: limit, ..record(vec![case]) }
    };
    assert_says(&with(600, 200), "of peak bandwidth 60%");
    assert_says(&with(600, 700), "of peak arithmetic 70%");
    assert_says(&with(50_000, 700), "of peak bandwidth 90%");
    assert!(!text(&Record { operations_per_second: None, ..with(600, 200) }).contains("of peak"));
}

#[test]
fn a_page_has_every_case_with_more_work_and_folds_the_later_ones() {
    let cases = (0..30).map(|number| counted(&format!("k{number}/1"), 0.0, 8));
    let record = Record { software_renderer: true, ..record(cases.collect()) };
    let html = render(&record, Format::Html, false);
    assert_eq!(html.matches("+350% estimated").count(), 30);
    assert!(html.contains(" more</summary>"));
}
