use shader_bench_record::{Change, Estimate, Metric, Profile, Rule, Stopping, Verdict};

fn profile() -> Profile {
    Profile {
        name: "test".to_owned(),
        threshold: 0.005,
        host_threshold: 0.02,
        sizes: vec![1],
        host_sizes: vec![1],
        batch_ns: 1,
        blocks: vec![8, 16, 32],
        sampling_ns: 1000,
        host_sampling_ns: 1000,
        timeout_ns: 1_000_000,
    }
}

fn blocks(count: usize, mean: f64, spread: f64) -> Vec<f64> {
    (0..count).map(|index| mean + if index % 2 == 0 { spread } else { -spread }).collect()
}

#[test]
fn an_interval_is_students_on_log_ratios() {
    // A mean of 0.2, a standard error of 0.1 / √3, and t(2) = 4.302653 at 97.5%.
    let change = Estimate::of(&[0.1, 0.2, 0.3]).unwrap().change(0.05);
    let margin = 4.302_653 * 0.1 / 3f64.sqrt();
    for (found, log) in
        [(change.estimate, 0.2), (change.low, 0.2 - margin), (change.high, 0.2 + margin)]
    {
        assert!((found - f64::exp_m1(log)).abs() < 1e-6, "{found}");
    }
}

#[test]
fn the_risk_is_shared_among_cases_and_looks() {
    let rule = Rule::new(&profile(), Metric::HostNs, 10);
    assert!((rule.risk - 0.01 / 30.0).abs() < 1e-12 && rule.threshold == 0.02);
}

#[test]
fn a_verdict_needs_both_the_interval_and_the_threshold() {
    let rule = Rule::new(&profile(), Metric::GpuNs, 1);
    for (low, estimate, high, verdict) in [
        (0.001, 0.006, 0.011, Verdict::Slower),
        (-0.011, -0.006, -0.001, Verdict::Faster),
        (0.001, 0.002, 0.003, Verdict::Same),
        (0.001, 0.004, 0.007, Verdict::Unclear),
        (-0.001, 0.2, 0.4, Verdict::Unclear),
    ] {
        assert_eq!(rule.verdict(&Change { estimate, low, high }), verdict);
    }
}

#[test]
fn sampling_stops_only_at_the_profiles_block_counts() {
    let profile = profile();
    let stopping = Stopping::new(&profile, Metric::GpuNs, 1, None);
    let stops: Vec<_> =
        (1..=32).filter(|&count| stopping.is_enough(&blocks(count, 0.0, 1e-5), 0)).collect();
    assert_eq!(stops, [8, 16, 32]);
}

#[test]
fn a_verdict_with_a_wide_interval_goes_on_until_its_time_is_up() {
    let (profile, wide) = (profile(), blocks(8, 0.5, 0.02));
    let stopping = Stopping::new(&profile, Metric::GpuNs, 1, None);
    assert!(!stopping.is_enough(&wide, 400) && stopping.is_enough(&wide, 600));
}

#[test]
fn a_case_whose_interval_contains_the_gate_goes_on_past_its_time() {
    let (profile, near) = (profile(), blocks(8, 0.02, 0.001));
    let is_enough =
        |gate| Stopping::new(&profile, Metric::GpuNs, 1, Some(gate)).is_enough(&near, 5000);
    assert!(!is_enough(0.02) && is_enough(0.1));
}

#[test]
fn a_large_change_is_settled_by_a_wider_interval_than_a_small_one() {
    let rule = Rule::new(&profile(), Metric::GpuNs, 1);
    let is_settled = |estimate: f64, reach: f64| {
        rule.is_settled(&Change { estimate, low: estimate - reach, high: estimate + reach })
    };
    assert!(is_settled(0.01, 0.004) && !is_settled(0.01, 0.006));
    assert!(is_settled(-0.03, 0.009) && !is_settled(-0.03, 0.011));
    assert!(is_settled(0.5, 0.019) && !is_settled(0.5, 0.021));
}
