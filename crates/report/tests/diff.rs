mod support;

use serde_json::{Value, json};
use shader_bench_record::*;
use shader_bench_report::{Diff, DiffFormat, DiffOutcome};
use support::{case, noisy_case, record, untimed, varied, words};

fn one(change: f64) -> Record {
    record(vec![case("a/1", change)])
}

fn parsed(old: &Record, new: &Record) -> Value {
    serde_json::from_str(&Diff::new(old, new, None).render(DiffFormat::Json, false)).unwrap()
}

fn outcome(old: &Record, new: &Record) -> DiffOutcome {
    Diff::new(old, new, Some(0.02)).outcome()
}

#[test]
fn a_varied_diff_reads_as_it_did() {
    let mut new = varied();
    new.builds.candidate.sha256 = "e".repeat(64);
    new.cases[0].workload_sha256 = "f".repeat(64);
    new.cases[1].candidate = case("slower", 0.1).candidate;
    new.cases[2].candidate.uploaded_bytes = Some(1024);
    new.cases[3].status = Status::WrongOutput;
    new.cases[3].message = Some("candidate: out[0] is 1, expected 2".into());
    new.cases[7] = case("added/1", 0.0);
    new.analyse().unwrap();
    insta::assert_snapshot!(Diff::new(&varied(), &new, Some(0.02)).render(DiffFormat::Text, false));
}

#[test]
fn candidates_are_compared_through_their_baseline() {
    let case = &parsed(&one(-0.5), &one(-0.25))["cases"][0];
    assert_eq!(case["verdict"], "slower");
    assert!((case["change"]["estimate"].as_f64().unwrap() - 0.5).abs() < 1e-3);
}

#[test]
fn a_machine_that_became_twice_as_slow_changes_no_verdict() {
    let mut new = one(0.1);
    for side in Side::BOTH {
        let samples = &mut new.cases[0].side_mut(side).gpu_ns.as_mut().unwrap().samples;
        samples.iter_mut().for_each(|ns| *ns *= 2.0);
    }
    new.analyse().unwrap();
    assert_eq!(parsed(&one(0.1), &new)["cases"][0]["verdict"], "same");
}

#[test]
fn the_noise_of_either_record_widens_the_interval() {
    let noisy = record(vec![noisy_case("a/1", 0.0, 0.2, 1)]);
    assert_eq!(parsed(&noisy, &one(0.0))["cases"][0]["verdict"], "unclear");
    assert_eq!(parsed(&one(0.0), &noisy)["cases"][0]["verdict"], "unclear");
}

#[test]
fn equal_candidates_get_a_false_verdict_in_at_most_one_diff_of_a_hundred() {
    let run =
        |seed| record((0..5).map(|n| noisy_case(&format!("k/{n}"), 0.1, 0.1, seed)).collect());
    let is_false = |seed: &u64| {
        let diff = parsed(&run(seed * 2), &run(seed * 2 + 1));
        let mut verdicts = diff["cases"].as_array().unwrap().iter().map(|case| &case["verdict"]);
        verdicts.any(|verdict| verdict == "slower" || verdict == "faster")
    };
    assert!((0..300).filter(is_false).count() <= 3);
}

#[test]
fn each_changed_condition_withholds_the_verdict_and_is_named() {
    type Edit = fn(&mut Record);
    let edits: [(&str, Edit); 9] = [
        ("adapters", |record| record.devices[0].adapter.name = "Other".into()),
        ("adapters", |record| record.devices[0].adapter.backend = "gl".into()),
        ("drivers", |record| record.devices[0].adapter.driver_info = "2.0".into()),
        ("runtime checks", |record| record.builds.baseline.checks = RuntimeChecks::NONE),
        ("cache modes", |record| record.cache = Cache::Cold),
        ("shaders", |record| record.cases[0].baseline.artifacts[0].sha256 = "9".into()),
        ("dispatches", |record| record.cases[0].baseline.groups[0][0] = 1),
        ("their data", |record| record.cases[0].workload_sha256 = "9".into()),
        ("clocks that decide", |record| record.cases[0].metric = Metric::HostNs),
    ];
    for (cause, edit) in edits {
        let mut new = one(0.5);
        edit(&mut new);
        let diff = Diff::new(&one(0.0), &new, Some(0.02));
        assert_eq!(diff.outcome(), DiffOutcome::NothingComparable, "{cause}");
        let text = words(&diff.render(DiffFormat::Text, false));
        assert!(
            text.contains(&format!("{cause} differ (a/1)")) && text.contains("+50.0%"),
            "{text}"
        );
    }
}

#[test]
fn the_gate_trips_only_on_an_interval_wholly_above_the_limit() {
    assert_eq!(outcome(&one(0.0), &one(0.025)), DiffOutcome::Slower);
    assert_eq!(outcome(&one(0.0), &one(0.015)), DiffOutcome::Passed);
    let undecided = record(vec![noisy_case("a/1", 0.03, 0.2, 1)]);
    assert_eq!(outcome(&one(0.0), &undecided), DiffOutcome::Passed);
}

#[test]
fn a_new_fault_outranks_everything_and_an_old_one_leaves_its_case_unchecked() {
    let with = |change, status| record(vec![case("a/1", change), untimed("b/1", status, "why")]);
    let wrong = with(0.0, Status::WrongOutput);
    assert_eq!(outcome(&one(-0.5), &wrong), DiffOutcome::NewlyWrong);
    assert_eq!(outcome(&record(vec![]), &wrong), DiffOutcome::NewlyWrong);
    assert_eq!(outcome(&with(0.0, Status::Failed), &wrong), DiffOutcome::NewlyWrong);
    assert_eq!(
        outcome(&with(0.0, Status::New), &with(0.0, Status::TimedOut)),
        DiffOutcome::NewlyWrong
    );
    assert_eq!(outcome(&wrong, &wrong), DiffOutcome::Incomplete);
}

#[test]
fn without_a_limit_times_do_not_enter_the_outcome() {
    let outcome = |old, new| Diff::new(&record(vec![old]), &record(vec![new]), None).outcome();
    assert_eq!(outcome(case("a/1", 0.0), case("a/1", 0.5)), DiffOutcome::Passed);
    assert_eq!(outcome(case("a/1", 0.0), case("b/1", 0.0)), DiffOutcome::Unchecked);
    assert_eq!(Diff::new(&record(vec![]), &varied(), None).outcome(), DiffOutcome::NewlyWrong);
}

#[test]
fn exact_differences_are_listed_even_where_speed_cannot_be_compared() {
    let old = record(vec![case("a/1", 0.0), case("gone/1", 0.0)]);
    let mut new = record(vec![case("a/1", 0.0), case("added/1", 0.0)]);
    new.cache = Cache::Cold;
    new.cases[0].candidate.peak_buffer_bytes = Some(1);
    let diff = parsed(&old, &new);
    assert_eq!(json!([diff["added"], diff["gone"]]), json!([["added/1"], ["gone/1"]]));
    assert_eq!(diff["differences"], json!([{ "what": "cache", "old": "warm", "new": "cold" }]));
    let peak = json!([{ "what": "candidate peak bytes", "old": 8 << 20, "new": 1 }]);
    assert_eq!(diff["cases"][0]["differences"], peak);
}

fn two(first: f64, second: f64) -> Record {
    record(vec![case("a/1", first), case("b/1", second)])
}

fn leaving_out_b(change: f64) -> Record {
    let mut record = one(change);
    record.selection.left_out.push("b/1".into());
    record
}

#[test]
fn the_gate_does_not_pass_while_a_case_is_unchecked_and_names_it() {
    type Edit = fn(&mut Record);
    let edits: [Edit; 4] = [
        |record| (record.status, _) = (RunStatus::Interrupted, record.cases.pop()),
        |record| {
            record.cases.pop();
            record.selection.shard = Some(Shard { index: 1, count: 2, cases: vec!["a/1".into()] });
        },
        |record| record.cases[1].workload_sha256 = "9".into(),
        |record| record.cases[1] = untimed("b/1", Status::Unsupported, "why"),
    ];
    for edit in edits {
        let (whole, mut partial) = (two(0.0, 0.0), two(0.0, 0.0));
        edit(&mut partial);
        for (old, new) in [(&whole, &partial), (&partial, &whole)] {
            let diff = Diff::new(old, new, Some(0.02));
            assert_eq!(diff.outcome(), DiffOutcome::Incomplete);
            let text = words(&diff.render(DiffFormat::Text, false));
            assert!(
                text.contains("could not be compared: b/1") && !text.contains("gate passed"),
                "{text}"
            );
        }
    }
}

#[test]
fn a_case_that_the_adapter_never_ran_fails_no_gate_unless_it_changed() {
    let mut both = record(vec![case("a/1", 0.0), untimed("b/1", Status::Unsupported, "why")]);
    assert_eq!(outcome(&both, &both), DiffOutcome::Unchecked);
    both.cases[1].needs_no_check = true;
    assert_eq!(outcome(&both, &both), DiffOutcome::Passed);
}

#[test]
fn a_case_that_was_left_out_counts_as_equal_to_its_baseline() {
    assert_eq!(outcome(&leaving_out_b(0.0), &two(0.0, 0.1)), DiffOutcome::Slower);
    assert_eq!(outcome(&leaving_out_b(0.0), &two(0.0, -0.1)), DiffOutcome::Passed);
    assert_eq!(outcome(&two(0.0, -0.1), &leaving_out_b(0.0)), DiffOutcome::Slower);
    assert_eq!(outcome(&two(0.0, 0.1), &leaving_out_b(0.0)), DiffOutcome::Passed);

    let mut nothing = record(vec![]);
    nothing.selection.left_out = vec!["a/1".into(), "b/1".into()];
    assert_eq!(outcome(&nothing, &nothing), DiffOutcome::Passed);
    assert_eq!(outcome(&nothing, &two(0.1, 0.0)), DiffOutcome::Slower);

    let mut rebased = two(0.0, 0.0);
    rebased.builds.baseline.sha256 = "9".into();
    assert_eq!(outcome(&leaving_out_b(0.0), &rebased), DiffOutcome::Incomplete);
}

#[test]
fn an_added_case_is_held_against_its_own_baseline() {
    assert_eq!(outcome(&one(0.0), &two(0.0, 0.1)), DiffOutcome::Slower);
    assert_eq!(outcome(&one(0.0), &two(0.0, 0.0)), DiffOutcome::Passed);
}
