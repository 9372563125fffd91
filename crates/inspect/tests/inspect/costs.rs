//! What the estimated cost makes of caches, of registers and of the GPU's size.

use shader_bench_record::Count;

use crate::support::{GUARDED_LOOPS, Shader, WORKLOAD, kernel, sized, wgsl};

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

#[test]
fn a_store_to_a_large_local_array_costs_more_if_the_lanes_pick_different_elements() {
    let at = |index: &str| {
        let body = format!(
            "var a: array<u32, 24>;
            for (var t = 0u; t < 1000u; t++) {{ a[({index}) % 24u] += i; }} dst[i] = a[src[i] % 24u];"
        );
        cost(&kernel(&body), &sized(1 << 20))
    };
    let [alike, apart] = ["t", "t + i"].map(at);
    assert!(apart > 5.0 * alike, "{alike} {apart}");
}

#[test]
fn logic_takes_twice_as_long_as_multiplying_and_adding_floats() {
    let of = |step: &str| {
        let steps = format!("{step};").repeat(200);
        let body = format!("var x = src[i]; var f = f32(x); {steps} dst[i] = x + u32(f);");
        cost(&kernel(&body), &sized(1 << 22))
    };
    let [floats, logic] = ["f = f * f + 0.5; f = f * f + 0.25", "x ^= x >> (i & 7u)"].map(of);
    assert!(logic > 1.7 * floats && logic < 2.3 * floats, "{floats} {logic}");
}

#[test]
fn a_store_costs_more_if_its_sectors_lie_in_more_lines() {
    let at = |stride: u32| {
        let copy = kernel(&format!(
            "dst[(i * {stride}u + i * {stride}u / 4194304u) % 4194304u] = src[i];"
        ));
        cost(&copy.replace("size(64)", "size(256)"), &sized(1 << 22))
    };
    assert!(at(32) > 1.7 * at(8));
}

/// Each thread sums a row of its own, or with `rows` one that it shares with other warps.
fn row_sums(workgroup: u32, rows: u32) -> f64 {
    let body = format!(
        "var sum = 0u; for (var t = 0u; t < 33u; t++) {{ sum += src[i % {rows}u * 33u + t]; }}
         dst[i] = sum;"
    );
    let workload = sized(1 << 18).replacen("length = 'n'", "length = '33 * n'", 1) + GUARDED_LOOPS;
    cost(&kernel(&body).replace("size(64)", &format!("size({workgroup})")), &workload)
}

#[test]
fn the_warps_of_a_core_push_each_others_rows_out_of_its_cache() {
    // A core holds half as many warps of the narrow workgroups, and their rows fit.
    let [crowded, narrow] = [256, 32].map(|workgroup| row_sums(workgroup, 1 << 18));
    assert!(crowded > 1.5 * narrow, "{crowded} {narrow}");
    let shared = row_sums(256, 32);
    assert!(crowded > 1.5 * shared, "{crowded} {shared}");
}

#[test]
fn a_kernel_that_waits_takes_twice_as_long_if_a_core_holds_half_as_many_of_its_workgroups() {
    let with_tile = |kib: u32| {
        let body = "var at = i; for (var t = 0u; t < 16u; t++) { at += src[at % 1048576u]; }
            tile[lane] = at; workgroupBarrier(); dst[i] = tile[63u - lane];";
        let tile = format!("var<workgroup> tile: array<u32, {}>;", kib * 256);
        cost(&wgsl(&tile, body), &sized(1 << 20))
    };
    let [two, one, also_one] = [24, 25, 48].map(with_tile);
    assert!(one > 1.5 * two && one == also_one, "{two} {one} {also_one}");
}

/// For each of `count` sums that a loop carries.
fn cost_of_a_sum(count: u32) -> f64 {
    let each = |line: &str| -> String {
        (0..count).map(|index| line.replace('#', &index.to_string())).collect()
    };
    let (start, turn, end) = (each("var x# = i + #u;"), each("x# = x# * x# + t;"), each("^ x#"));
    let body =
        format!("{start} for (var t = 0u; t < 100u; t++) {{ {turn} }} dst[i] = src[i] {end};");
    cost(&kernel(&body), &sized(1 << 20)) / f64::from(count)
}

#[test]
fn values_that_outnumber_the_registers_go_to_memory() {
    let [few, many, too_many] = [60, 180, 300].map(cost_of_a_sum);
    assert!(many < 1.5 * few && too_many > 3.0 * many, "{few} {many} {too_many}");
}

#[test]
fn bank_conflicts_are_no_sure_price_of_a_gain_if_a_compiler_could_join_the_loads() {
    let seen = |stride: u32, step: u32, hashes: usize| {
        let load = |k: u32| format!("x += tile[lane % 64u * {stride}u + {}u];", k * step);
        let (loads, hash) = (String::from_iter((0..32).map(load)), "x = x * x + i;".repeat(hashes));
        let body = format!("var x = src[i]; tile[lane] = x; workgroupBarrier(); {loads} {hash}");
        wgsl("var<workgroup> tile: array<u32, 2400>;", &(body + "dst[i] = x;"))
            .replace("size(64)", "size(512)")
            .inspect(&sized(1 << 20))
    };
    let change = |step: u32| seen(36, step, 0).range_of_change(&seen(33, step, 40));
    let ([low, high], [least, _]) = (change(1), change(4));
    assert!(low < 0.05 && high > 0.05 && least > 0.05, "{low} {high} {least}");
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

#[test]
fn the_turns_of_a_loop_wait_for_each_other_if_it_reads_what_it_stores() {
    let smoothing = |target: &str| {
        let body = format!(
            "for (var t = 0u; t < 1000u; t++) {{ {target}[(lane + t) % 64u] = a[(lane + t) % 64u] + t; }}
             dst[i] = a[lane] + b[lane] + src[i];"
        );
        let arrays = "var<workgroup> a: array<u32, 64>; var<workgroup> b: array<u32, 64>;";
        cost(&wgsl(arrays, &body), &sized(64))
    };
    let [in_place, apart] = ["a", "b"].map(smoothing);
    assert!(in_place > 1.5 * apart, "{in_place} {apart}");
}

/// A million threads each read eight elements from a buffer of `length`.
fn lookups(index: &str, length: u64) -> f64 {
    let body = format!(
        "var x = i; for (var t = 0u; t < 8u; t++) {{ x += src[({index}) % {length}u]; }} dst[i] = x;"
    );
    cost(&kernel(&body), &sized(1 << 20).replacen("length = 'n'", &format!("length = {length}"), 1))
}

#[test]
fn a_small_table_stays_in_the_first_level_cache_from_one_workgroup_to_the_next() {
    let [small, large] = [1 << 12, 1 << 18].map(|length| lookups("(i * 8u + t) * 9u", length));
    assert!(large > 2.0 * small, "{small} {large}");
}

#[test]
fn scattered_reads_of_the_first_level_cache_cost_most_if_they_meet_in_one_bank() {
    let [spread, in_one_bank] = [33, 32].map(|step| lookups(&format!("i * {step}u + t"), 1 << 12));
    assert!(in_one_bank > 2.0 * spread, "{spread} {in_one_bank}");
}

#[test]
fn the_largest_workgroups_leave_a_core_idle_while_they_are_replaced() {
    let copy = |size: u32| {
        let shader = kernel("dst[i] = src[i];").replace("size(64)", &format!("size({size})"));
        cost(&shader, &sized(1 << 22))
    };
    assert!(copy(1024) > 1.02 * copy(512), "{} {}", copy(1024), copy(512));
}

#[test]
fn a_load_stays_in_a_guarded_loop_although_every_turn_reads_the_same() {
    let body = "var x = i; for (var t = 0u; t < 100u; t++) { x = x * x + src[i]; } dst[i] = x;";
    let loaded = |comment: &str| {
        kernel(body).work_on(&(WORKLOAD.to_owned() + comment)).counts[Count::BytesLoaded]
    };
    assert_eq!(loaded(GUARDED_LOOPS), 100 * loaded(""));
}

#[test]
fn a_long_loop_may_cost_more_than_its_unrolled_form_and_a_short_one_may_not() {
    let change = |turns: u32| {
        let turn = "x += src[(i + t * 64u) % 1024u]; x = x * x + t; x ^= x >> 7u; x = x * x + i;";
        let seen = |body: String| {
            kernel(&format!("var x = i; {body} dst[i] = x;")).inspect(&sized(1 << 10))
        };
        let unrolled = (0..turns).map(|t| format!("{{ const t = {t}u; {turn} }}")).collect();
        let rolled = format!("for (var t = 0u; t < {turns}u; t++) {{ {turn} }}");
        seen(rolled).range_of_change(&seen(unrolled))
    };
    let [low, high] = change(64);
    assert!(low == 0.0 && high > 0.02, "{low} {high}");
    assert_eq!(change(8), [0.0; 2]);
}

#[test]
fn a_modest_gain_is_unsure_if_each_thread_gets_another_job() {
    let seen = |items: u64, shared_hashes: usize| {
        let hash = |count: usize| "x = x * x + 7u;".repeat(count);
        let item = |at: u64| {
            let at = format!("i + {}u", at << 19);
            format!("{{ var x = x + src[{at}]; {} dst[{at}] = x; }}", hash(400))
        };
        let items_body = String::from_iter((0..items).map(item));
        let body = format!("var x = i; {} {items_body}", hash(shared_hashes));
        kernel(&body).inspect(&sized(1 << 20).replace("['n']", &format!("['n / {items}']")))
    };
    let [low, high] = seen(2, 100).range_of_change(&seen(1, 100));
    assert!(low < -0.2 && high > 0.05, "{low} {high}");
    assert!(seen(1, 50).range_of_change(&seen(1, 100))[1] < -0.05);
}
