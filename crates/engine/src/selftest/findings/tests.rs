use shader_bench_record::Change;

use super::*;

/// A real record whose 100 cases are `same`, of which `covered` contain 0, and some planted cases.
fn findings(covered: usize, planted: &[(u32, Verdict)]) -> Findings {
    let fixture = concat!(env!("CARGO_MANIFEST_DIR"), "/../record/tests/fixtures/schema-1.json");
    let mut record = Record::read(fixture.as_ref()).unwrap();
    let case = |workload: String, verdict, low| {
        let change = Some(Change { estimate: 0.01, low, high: 0.02 });
        Case {
            workload,
            status: Status::Ok,
            verdict: Some(verdict),
            change,
            change_95: change,
            ..Case::default()
        }
    };
    let equal =
        |index| case("w".into(), Verdict::Same, if index < covered { -0.01 } else { 0.001 });
    record.cases = (0..100).map(equal).collect();
    record.cases.extend(
        planted.iter().map(|&(size, verdict)| case(HOSTS[0].workload_name(size), verdict, 0.0)),
    );
    summarise(&[record], &[5, 10, 20, OBVIOUS])
}

#[test]
fn coverage_must_be_clearly_under_90_percent_to_be_unfit() {
    assert!(findings(86, &[]).is_fit);
    assert!(!findings(84, &[]).is_fit);
}

#[test]
fn a_missed_30_percent_is_unfit_and_a_missed_small_one_is_not() {
    assert!(!findings(95, &[(OBVIOUS, Verdict::Unclear)]).is_fit);
    assert!(findings(95, &[(10, Verdict::Unclear), (OBVIOUS, Verdict::Slower)]).is_fit);
}

#[test]
fn the_smallest_slowdown_is_the_one_from_which_on_all_were_found() {
    let planted = [
        (5, Verdict::Slower),
        (10, Verdict::Unclear),
        (20, Verdict::Slower),
        (OBVIOUS, Verdict::Slower),
    ];
    let text = findings(95, &planted).lines.join("\n");
    assert!(text.contains("2% in the arithmetic kernel") && text.contains("95 of 100"), "{text}");
}

#[test]
fn real_differences_that_vary_between_processes_beyond_their_intervals_are_unfit() {
    let fixture = concat!(env!("CARGO_MANIFEST_DIR"), "/../record/tests/fixtures/schema-1.json");
    let run = |estimate: f64| {
        let change = Some(Change { estimate, low: estimate - 0.001, high: estimate + 0.001 });
        let case = Case {
            workload: HOSTS[0].workload_name(10),
            status: Status::Ok,
            change,
            change_95: change,
            ..Case::default()
        };
        Record { cases: vec![case; 5], ..Record::read(fixture.as_ref()).unwrap() }
    };
    assert!(summarise(&[run(0.010), run(0.011)], &[10]).is_fit);
    assert!(!summarise(&[run(0.010), run(0.012)], &[10]).is_fit);
}
