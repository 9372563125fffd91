//! The verdicts on creating pipelines, and on a call that is mostly its launch.

mod support;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use shader_bench_record::*;
use shader_bench_report::{Format, render};
use support::{case, record, words};

/// The candidate's pipelines take `ratio` times the baseline's 10 ms, give or take `noise`.
fn compiled(mut case: Case, ratio: f64, noise: f64, rng: &mut ChaCha8Rng) -> Case {
    for (side, ns, bytes) in [(Side::Baseline, 1e7, 900), (Side::Candidate, ratio * 1e7, 1000)] {
        let samples = (0..8).map(|_| ns * (1.0 + noise * rng.random_range(-1.0..1.0)));
        let measured = case.side_mut(side);
        measured.pipeline_ns = Series::new(samples.collect());
        (measured.module_bytes, measured.compiler_ns) = (Some(bytes), Some(bytes * 100_000));
    }
    case
}

fn cell(record: &Record, column: &str) -> String {
    let text = render(record, Format::Csv, false);
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    let at = reader.headers().unwrap().iter().position(|name| name == column).unwrap();
    reader.records().next().unwrap().unwrap()[at].to_owned()
}

#[test]
fn a_faster_kernel_that_is_slow_to_build_is_named_in_every_format() {
    let rng = &mut ChaCha8Rng::seed_from_u64(1);
    let record = record(vec![compiled(case("a/1", -0.2), 10.0, 0.0, rng)]);
    for format in [Format::Text, Format::Markdown, Format::Html] {
        let text = words(&render(&record, format, false));
        for phrase in ["1 faster; 1 compiles slower", "+900%", "compiler 90.00 ms → 100.0 ms"] {
            assert!(text.contains(phrase), "no `{phrase}` in:\n{text}");
        }
    }
    assert!(render(&record, Format::Html, false).contains("pipelines, with no cache"));
    assert_eq!(cell(&record, "compile_verdict"), "slower");
    assert_eq!(cell(&record, "candidate_module_bytes"), "1000");
}

#[test]
fn few_runs_of_equal_builds_have_any_false_verdict_on_their_pipelines() {
    let rng = &mut ChaCha8Rng::seed_from_u64(1);
    let is_false = |_: &u32| {
        (0..20).any(|_| {
            let mut case = compiled(Case { status: Status::Ok, ..Case::default() }, 1.0, 0.4, rng);
            case.analyse_compiling(20);
            matches!(case.compile_verdict.unwrap(), Verdict::Slower | Verdict::Faster)
        })
    };
    assert!((0..300).filter(is_false).count() <= 9);
}

#[test]
fn a_call_that_is_mostly_its_launch_is_never_the_same() {
    let launched = |change, ns| record(vec![Case { launch_ns: Some(ns), ..case("a/1", change) }]);
    assert_eq!(launched(0.0, 5e4).cases[0].verdict, Some(Verdict::Same));
    assert_eq!(launched(0.1, 9e4).cases[0].verdict, Some(Verdict::Slower));
    let record = launched(0.0, 9e4);
    assert_eq!(record.cases[0].verdict, Some(Verdict::Unclear));
    let text = words(&render(&record, Format::Text, false));
    assert!(
        text.contains("Most of a call is its launch") && !text.contains("for longer"),
        "{text}"
    );
}
