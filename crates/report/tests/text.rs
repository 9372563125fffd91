mod support;

use shader_bench_record::*;
use shader_bench_report::{Format, plain, render};
use support::{HOSTILE, case, hostile, noisy_case, record, untimed, varied, words};
use textwrap::core::display_width;

fn text(record: &Record) -> String {
    render(record, Format::Text, false)
}

#[track_caller]
fn assert_says(record: &Record, phrase: &str) {
    let report = text(record);
    assert!(words(&report).contains(phrase), "no `{phrase}` in:\n{report}");
}

#[test]
fn a_varied_record_reads_as_it_did() {
    insta::assert_snapshot!(text(&varied()));
}

#[test]
fn a_built_in_id_keeps_one_line_beside_the_widest_columns() {
    assert!(text(&varied()).contains("\nsubmission/one-submission/1048583  "));
}

#[test]
fn a_long_id_wraps_within_100_columns_and_loses_nothing() {
    let report = text(&record(vec![case(&"核".repeat(150), 0.0)]));
    assert_eq!(report.matches('核').count(), 150);
    assert!(report.lines().all(|line| display_width(line) <= 100), "{report}");
}

#[test]
fn colour_adds_escapes_and_moves_nothing() {
    let coloured = render(&varied(), Format::Text, true);
    assert!(coloured.contains("\x1b[31mslower"));
    let mut pieces = coloured.split('\x1b');
    let first = pieces.next().into_iter();
    let stripped: String =
        first.chain(pieces.map(|piece| piece.split_once('m').unwrap().1)).collect();
    assert_eq!(stripped, text(&varied()));
}

#[test]
fn users_text_cannot_drive_the_terminal() {
    let report = text(&hostile());
    assert!(!report.contains(['\x1b', '\u{9b}', '\u{202e}']));
    assert!(report.contains("\\u{1b}[31m\\u{202e}\\u{9b}"));
    assert!(!report.contains("\n# end"), "a line break in a name started a line");
    assert_eq!(plain(&plain(HOSTILE)), plain(HOSTILE));
}

#[test]
fn notices_come_before_everything_else() {
    let mut record = record(vec![case("a/1", 0.0)]);
    record.software_renderer = true;
    record.status = RunStatus::Interrupted;
    record.cache = Cache::Cold;
    record.selection.cases = ["a/1", "b/1", "c/1"].map(String::from).into();
    record.selection.shard =
        Some(Shard { index: 1, count: 2, cases: vec!["a/1".into(), "c/1".into()] });
    let report = text(&record);
    let top = &report[..report.find("adapter ").unwrap()];
    for notice in ["Software renderer: Test GPU", "1 of 2 cases finished", "Shard 1 of 2", "Cold"] {
        assert!(top.contains(notice), "{top}");
    }
}

#[test]
fn the_summary_puts_faults_first_and_then_the_largest_slowdown() {
    let report = text(&record(vec![
        case("little/1", 0.1),
        case("much/1", 0.9),
        untimed("hung/1", Status::TimedOut, "took over 5 s"),
        untimed("wrong/1", Status::WrongOutput, "y[0] differs"),
    ]));
    let summary = &report[report.find("Summary").unwrap()..];
    assert!(
        ["wrong/1", "hung/1", "much/1", "little/1"].map(|id| summary.find(id).unwrap()).is_sorted()
    );
}

#[test]
fn what_several_cases_share_is_said_once() {
    let noted = |id| Case { notes: vec!["threads round up".into()], ..case(id, 0.0) };
    let broken = |id| untimed(id, Status::Failed, "does not compile");
    let mut record = record(vec![noted("a/1"), noted("a/2"), broken("b/1"), broken("b/2")]);
    record.notes = vec!["GL ignores the checks".into(); 2];
    assert_says(&record, "Threads round up (a/1, a/2).");
    for phrase in ["Threads round up", "does not compile", "GL ignores"] {
        assert_eq!(text(&record).matches(phrase).count(), 1, "{phrase}");
    }
}

#[test]
fn weak_checks_are_pointed_out() {
    let mut record = record(vec![case("a/1", 0.0), case("b/1", 0.0)]);
    for side in Side::BOTH {
        let check = record.cases[0].side_mut(side).check.as_mut().unwrap();
        (check.reference, check.unwritten) = (Reference::Baseline, 3);
    }
    assert_says(
        &record,
        "only against the baseline, so an error that both share goes unseen (a/1)",
    );
    assert_says(&record, "Both builds left 3 of 1048576 output values unwritten (a/1)");
}

#[test]
fn equal_hashes_stand_beside_a_verdict_and_do_not_change_it() {
    let mut record = record(vec![case("a/1", 0.3)]);
    record.cases[0].candidate.artifacts = record.cases[0].baseline.artifacts.clone();
    assert_says(&record, "equal hash");
    assert_says(&record, "1 case: 1 slower");
    record.builds.candidate.checks = RuntimeChecks::NONE;
    assert_says(&record, "same shader files, with different runtime checks");
    assert!(!text(&record).contains("equal hash"));
}

#[test]
fn a_peak_that_differs_by_less_than_its_rounding_still_shows() {
    let mut record = record(vec![case("a/1", 0.0)]);
    record.cases[0].candidate.peak_buffer_bytes = Some((8 << 20) + 256);
    assert_says(&record, "+256 B");
}

#[test]
fn a_winner_is_claimed_only_among_points_sampled_against_each_other() {
    let point = |id, change| Case {
        family: Some("tile".into()),
        sampled_with: Some("tile".into()),
        ..case(id, change)
    };
    let mut record = record(vec![point("mm/t=8/1", 0.2), point("mm/t=16/1", 0.0)]);
    assert_says(&record, "t=16 wins; t=8 +20.0%");
    record.cases[0].sampled_with = None;
    assert_says(&record, "t=16 (no winner: not all were sampled against each other)");
}

#[test]
fn the_gate_passes_only_when_there_are_intervals_and_all_are_below_it() {
    let gated = |cases| Record { fail_if_slower: Some(0.02), ..record(cases) };
    assert_says(&gated(vec![case("a/1", 0.01)]), "gate passed");
    assert_says(&gated(vec![noisy_case("a/1", 0.02, 0.1, 1)]), "gate undecided");
    assert_says(&gated(vec![]), "no interval to hold against 2%");
}

#[test]
fn a_noisy_machine_is_named_with_what_would_help() {
    let mut noisy = record(vec![noisy_case("a/1", 0.0, 0.2, 1)]);
    for phrase in ["noisy machine", "Within 1 case", "lock the GPU's clocks"] {
        assert_says(&noisy, phrase);
    }
    noisy.software_renderer = true;
    assert_says(&noisy, "Leave the CPU's cores idle. --profile standard samples for longer");
}

#[test]
fn neither_a_wide_interval_nor_the_hosts_clock_makes_a_machine_noisy() {
    for wide in
        [noisy_case("b/1", 0.0, 0.05, 1), support::host_timed(noisy_case("b/1", 0.0, 0.4, 1))]
    {
        let record = record(vec![case("a/1", 0.0), wide]);
        assert_says(&record, "The samples of 1 case allow no verdict");
        assert!(!text(&record).contains("noisy"));
    }
}

#[test]
fn a_large_slowdown_measured_precisely_is_not_noise() {
    assert!(!text(&record(vec![noisy_case("a/1", 9.0, 0.005, 1)])).contains("noisy"));
}

#[test]
fn a_run_with_no_change_lists_what_it_left_out() {
    let mut record = record(vec![]);
    record.selection.left_out = vec!["a/1".into(), "b/1".into()];
    assert_says(&record, "so they were not run: a/1, b/1.");
    assert!(text(&record).ends_with("No change: 2 cases left out\n"));
}

#[test]
fn an_unknown_format_lists_the_valid_ones() {
    assert_eq!("github-benchmark".parse(), Ok(Format::GithubBenchmark));
    assert!("pdf".parse::<Format>().unwrap_err().contains("text, markdown, html, csv, trace"));
}

#[test]
fn a_second_timing_is_shown_only_where_its_answer_is_another() {
    let summary = |with_checks, without_checks| {
        let mut record =
            Record { fail_if_slower: Some(0.02), ..record(vec![case("a/1", with_checks)]) };
        record.cases[0].without_checks = Some(Box::new(case("a/1", without_checks)));
        record.analyse().unwrap();
        let text = shader_bench_report::brief(&record, false);
        (Vec::from_iter(text.split_whitespace()).join(" "), record.trips_a_gate())
    };
    let (opposite, is_tripped) = summary(0.56, -0.68);
    assert!(is_tripped && !summary(-0.68, 0.56).1);
    for words in ["by runtime a/1: slower +56", "with wgpu's checks, and faster -68", "--on chrome"]
    {
        assert!(opposite.contains(words), "{opposite}");
    }
    assert!(summary(-0.1, -0.6).0.contains("by runtime"));
    assert!(!summary(-0.5, -0.52).0.contains("by runtime"));
}
