//! What the estimated cost makes of caches, of registers and of the GPU's size.

use crate::support::{GUARDED_LOOPS, Shader, WORKLOAD, kernel, sized};

/// Without the launch.
fn cost(shader: &Shader, workload: &str) -> f64 {
    let work = shader.work_on(workload);
    work.cost - work.launch_cost
}

#[test]
fn data_that_no_cache_holds_costs_more_for_each_byte() {
    let copy = kernel("dst[i] = src[i];").replace("size(64)", "size(1024)");
    let each = |n: u64| cost(&copy, &sized(n)) / n as f64;
    assert!(each(1 << 23) > 1.2 * each(1 << 21));
}

/// One workgroup sums 256 values each, from a buffer of `length` elements.
fn serial_sum(index: &str, length: u64, comment: &str) -> f64 {
    let body = format!(
        "var sum = 0u; for (var t = 0u; t < 256u; t++) {{ sum += src[{index}]; }} dst[i] = sum;"
    );
    let workload = sized(64).replacen("length = 'n'", &format!("length = {length}"), 1);
    cost(&kernel(&body), &(workload + comment))
}

#[test]
fn a_load_waits_for_the_nearest_memory_that_holds_it() {
    let near = serial_sum("(i + t) % 64u", 1 << 21, GUARDED_LOOPS);
    let cached = serial_sum("i + 64u * t", 1 << 21, GUARDED_LOOPS);
    let uncached = serial_sum("i + 64u * t", 1 << 24, GUARDED_LOOPS);
    assert!(cached > 1.8 * near && uncached > 1.8 * cached, "{near} {cached} {uncached}");
}

#[test]
fn the_turns_of_a_short_loop_wait_together_unless_it_has_a_guard() {
    let [free, guarded] =
        ["", GUARDED_LOOPS].map(|comment| serial_sum("i + 64u * t", 1 << 24, comment));
    assert!(guarded > 3.5 * free, "{free} {guarded}");
}

#[test]
fn an_array_in_registers_costs_more_to_index_the_longer_it_is() {
    let of_length = |length: u32| {
        let body = format!(
            "var a: array<u32, {length}>;
            for (var t = 0u; t < 1000u; t++) {{ a[(i + t) % {length}u] += t; }} dst[i] = a[0];"
        );
        cost(&kernel(&body), WORKLOAD)
    };
    assert!(of_length(16) > 1.5 * of_length(8));
}

/// The range of the change when each thread does the work of `items`, each of `turns` turns.
fn coarsened(n: u64, turns: u32, items: u32) -> [f64; 2] {
    let seen = |items: u32| {
        let names = || {
            (0..items).map(|item| {
                (format!("x{item}"), format!("i + {}u", u64::from(item) * n / u64::from(items)))
            })
        };
        let start: String = names().map(|(x, at)| format!("var {x} = src[{at}];")).collect();
        let turn: String =
            names().map(|(x, _)| format!("{x} = {x} * {x} + t;").repeat(8)).collect();
        let end: String = names().map(|(x, at)| format!("dst[{at}] = {x};")).collect();
        let body = format!("{start} for (var t = 0u; t < {turns}u; t++) {{ {turn} }} {end}");
        let workload = sized(n).replace("['n']", &format!("['n / {items}']")) + GUARDED_LOOPS;
        kernel(&body).inspect(&workload)
    };
    seen(items).range_of_change(&seen(1))
}

#[test]
fn fewer_threads_that_each_do_more_are_no_sure_gain_where_a_whole_gpu_would_idle() {
    let [low, high] = coarsened(1 << 14, 1000, 4);
    assert!(low < -0.05 && high > 0.0, "{low} {high}");
    assert!(coarsened(1 << 20, 100, 4)[1] < -0.05);
}

#[test]
fn nor_are_they_a_sure_loss_just_because_the_case_was_made_small() {
    let [low, high] = coarsened(1 << 15, 20, 128);
    assert!(low < 0.0 && high > 0.05, "{low} {high}");
}
