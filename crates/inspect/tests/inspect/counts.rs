//! 256 invocations are 8 groups of 32 lanes, and a group's row of words is 4 sectors.

use shader_bench_inspect::Budget;
use shader_bench_record::{Count, Counts};

use crate::support::{Scripted, WORKLOAD, glsl, inspect, kernel, sized, wgsl};

const SHARED: &str = "var<workgroup> s: array<u32, 2112>;";

#[test]
fn a_map_has_just_these_counts_in_either_language() {
    let body = "dst[i] = src[i] * 3u + 1u;";
    let expected = Counts {
        invocations: 256,
        arithmetic: 2 * 256,
        bytes_loaded: 1024,
        bytes_stored: 1024,
        memory_sectors: 2 * 32,
        ..Counts::default()
    };
    for shader in [kernel(body), glsl("", body), glsl("", body).optimised()] {
        assert_eq!(shader.counts(), expected);
    }
}

#[test]
fn sectors_are_the_distinct_pieces_that_a_group_touches() {
    for (index, sectors) in [
        ("0u", 8),
        ("i / 2u", 16),
        ("255u - i", 32),
        ("min(i + 1u, 255u)", 7 * 5 + 4),
        ("i * 2u % 256u", 64),
        ("i * 8u % 256u", 256),
    ] {
        assert_eq!(
            kernel(&format!("dst[i] = src[{index}];")).counts().memory_sectors,
            32 + sectors,
            "{index}"
        );
    }
}

#[test]
fn a_vector_is_one_access_and_only_what_is_used_is_loaded() {
    let of = |body| kernel(body).replace("src: array<u32>", "src: array<vec4u>").counts();
    let (whole, part) = (
        of("let v = src[i]; dst[i] = v.x ^ v.y ^ v.z ^ v.w;"),
        of("let v = src[i]; dst[i] = v.y;"),
    );
    assert_eq!((whole.bytes_loaded, whole.memory_sectors), (4096, 32 + 128));
    assert_eq!((part.bytes_loaded, part.memory_sectors), (1024, 32 + 128));
}

#[test]
fn bank_conflicts_are_the_further_turns_of_each_access() {
    for (stride, turns) in [(1, 1), (2, 2), (3, 1), (8, 8), (32, 32), (33, 1)] {
        let body = format!(
            "s[lane * {stride}u] = i; workgroupBarrier(); dst[i] = s[(63u - lane) * {stride}u];"
        );
        let counts = wgsl(SHARED, &body).counts();
        assert_eq!((counts.workgroup_accesses, counts.barriers), (512, 256));
        assert_eq!(counts.bank_conflicts, 2 * 8 * (turns - 1), "{stride}");
    }
    let broadcast = wgsl(SHARED, "s[lane] = i; workgroupBarrier(); dst[i] = s[lane / 16u];");
    assert_eq!(broadcast.counts().bank_conflicts, 0);
    let vectors = wgsl(
        "var<workgroup> s: array<vec4u, 64>;",
        "s[lane] = vec4(i); workgroupBarrier(); dst[i] = s[0].x;",
    );
    assert_eq!(vectors.counts().bank_conflicts, 0);
}

#[test]
fn lanes_idle_where_a_group_parts() {
    let of = |bit| {
        kernel(&format!(
            "var x = src[i]; if (i & {bit}u) == 0u {{ x = x * x * x * x; }} dst[i] = x;"
        ))
        .counts()
    };
    let (mixed, apart) = (of(1), of(32));
    assert_eq!((mixed.arithmetic, mixed.idle_lanes), (2 * 256 + 3 * 128, 3 * 128));
    assert_eq!((apart.arithmetic, apart.idle_lanes), (2 * 256 + 3 * 128, 0));
}

#[test]
fn a_loop_counts_each_turn_of_each_invocation() {
    let shader =
        kernel("var x = 1u; for (var t = 0u; t < src[i]; t++) { x = x * 3u + t; } dst[i] = x;");
    let turns = 255 * 256 / 2;
    assert_eq!(shader.counts().arithmetic, 4 * turns + 256);
    assert_eq!((shader.counts().bytes_loaded, shader.inspect(WORKLOAD).turns), (1024, 255));
}

#[test]
fn a_reduction_has_the_accesses_of_its_tree() {
    let body = "s[lane] = src[i];
        for (var d = 32u; d > 0u; d >>= 1u) { workgroupBarrier(); if lane < d { s[lane] += s[lane + d]; } }
        if lane == 0u { dst[i] = s[0]; }";
    let counts = wgsl(SHARED, body).counts();
    assert_eq!((counts.barriers, counts.bytes_stored), (6 * 256, 4 * 4));
    assert_eq!(counts.workgroup_accesses, 4 * (64 + 3 * 63 + 1));
}

#[test]
fn divisions_atomics_and_spills_are_counted() {
    assert_eq!(
        kernel("dst[i] = i / src[i] + i / 7u + u32(sqrt(f32(i)));").counts().slow_arithmetic,
        512
    );
    let atomic =
        |body| kernel(body).replace("dst: array<u32>", "dst: array<atomic<u32>>").work_on(WORKLOAD);
    let (sum, append) = (
        atomic("atomicAdd(&dst[i % 4u], 1u);"),
        atomic("atomicStore(&dst[atomicAdd(&dst[0], 1u) % 255u + 1u], i);"),
    );
    assert_eq!(
        (sum.counts.atomics, sum.counts.memory_sectors, sum.depends_on_order),
        (256, 8, false)
    );
    assert_eq!((append.counts.atomics, append.depends_on_order), (512, true));
    let array = |index| {
        kernel(&format!(
            "var a: array<u32, 8>; for (var k = 0u; k < 8u; k++) {{ a[k] = i * k; }} dst[i] = a[{index}];"
        ))
    };
    assert_eq!((array("5").counts().spills, array("i % 8u").counts().spills), (0, 9 * 256));
    assert_eq!(
        wgsl("const T = array(3u, 1u, 4u, 1u, 5u);", "dst[i] = T[i % 5u];").counts().spills,
        0
    );
}

#[test]
fn each_line_has_its_own_counts_and_they_add_up() {
    let work =
        kernel("let x = src[i * 8u % 256u];\n let y = x * x;\n dst[i] = y;").work_on(WORKLOAD);
    let of = |count| {
        Vec::from_iter(
            work.lines.iter().filter_map(|line| Some((line.line, *line.counts.get(&count)?))),
        )
    };
    assert_eq!(of(Count::MemorySectors), [(5, 256), (7, 32)]);
    assert_eq!(of(Count::Arithmetic), [(5, 512), (6, 256)]);
    assert!(work.lines.iter().all(|line| line.file == "k.wgsl"));
    assert!((work.lines.iter().map(|line| line.cost).sum::<f64>() / work.cost - 1.0).abs() < 1e-4);
    let lines = glsl("", "dst[i] = src[i];").work_on(WORKLOAD).lines;
    assert_eq!(Vec::from_iter(lines.iter().map(|line| (&*line.file, line.line))), [("k.in", 6)]);
}

#[test]
fn a_sample_is_scaled_up_exactly_where_workgroups_are_alike() {
    let n = 3_000_017;
    let work = kernel("if i < arrayLength(&dst) { dst[i] = src[i]; }").work_on(&sized(n));
    assert!(work.is_sampled && !kernel("dst[i] = 1u;").work_on(&sized(65_536)).is_sampled);
    assert_eq!(
        (work.counts.invocations, work.counts.bytes_stored),
        (n.next_multiple_of(64), 4 * n)
    );
    assert_eq!(work.counts.memory_sectors, 2 * n.div_ceil(8));
}

#[test]
fn a_sample_is_close_and_the_same_each_time_where_they_are_not() {
    let shader =
        kernel("var x = 1u; for (var t = 0u; t < (src[i] >> 13u); t++) { x *= 3u; } dst[i] = x;");
    let work = shader.work_on(&sized(1 << 20));
    let exact = f64::from(1 << 20) * (3.0 * 63.5 + 2.0);
    assert!(
        work.is_sampled && (work.counts.arithmetic as f64 / exact - 1.0).abs() < 0.01,
        "{work:?}"
    );
    assert_eq!(work, shader.work_on(&sized(1 << 20)));
}

#[test]
fn for_a_gate_one_long_workgroup_is_found_and_the_pass_waits_for_it() {
    let cost = |turns: u32| {
        let shader = kernel(&format!(
            "var x = src[i]; let turns = select(2u, {turns}u, i / 64u == 1001u);
            for (var t = 0u; t < turns; t++) {{ x = x * x + 1u; }} dst[i] = x;"
        ));
        let seen = inspect(&shader.plan(&sized(1 << 20)), &mut Scripted::default(), Budget::GATING);
        seen.work(None).unwrap().cost
    };
    assert!(cost(20_000) > 2.0 * cost(3));
}

#[test]
fn a_change_has_an_error_only_where_uneven_workgroups_were_sampled_apart() {
    let error = |body: &str, size: &str| {
        let shader = kernel(body);
        let workload = sized(1 << 20);
        shader
            .replace("size(64)", size)
            .inspect(&workload)
            .error_of_change(&shader.inspect(&workload))
    };
    let uneven = "var x = 1u; for (var t = 0u; t < i / 64u % 97u; t++) { x *= 3u; } dst[i] = x;";
    assert!(error(uneven, "size(128)") > 0.02);
    assert_eq!(error(uneven, "size(64)"), 0.0);
    assert_eq!(error("dst[i] = src[i];", "size(128)"), 0.0);
}

#[test]
fn a_change_that_trades_one_part_of_the_gpu_for_another_has_no_sign() {
    let workload = sized(1 << 20);
    let seen = |turns: u32, index: &str| {
        let body = format!(
            "var x = src[{index}]; for (var t = 0u; t < {turns}u; t++) {{ x = x * x + 1u; }} dst[i] = x;"
        );
        kernel(&body).replace("size(64)", "size(1024)").inspect(&workload)
    };
    let (computing, gathering) = (seen(64, "i"), seen(1, "i * 2u % 1048576u"));
    let [low, high] = gathering.range_of_change(&computing);
    assert!(low < -0.05 && high > 0.05, "{low} {high}");
    assert!(seen(64, "i * 2u % 1048576u").range_of_change(&gathering)[0] > 0.0);
    assert_eq!(computing.range_of_change(&computing), [0.0; 2]);
}

#[test]
fn workgroups_too_long_for_a_sample_are_counted_by_a_few() {
    let body = "var x = src[i]; for (var t = 0u; t < 400000u; t++) { x = x * x + 1u; } dst[i] = x;";
    let work = kernel(body).work_on(&sized(1 << 12));
    assert!(work.is_sampled);
    assert_eq!((work.counts.invocations, work.counts.bytes_stored), (1 << 12, 4 << 12));
}

#[test]
fn elements_at_constant_indexes_are_separate_accesses_as_any_others_are() {
    let sectors = |at: &str| {
        let body = format!("let k = {at}; dst[i] = src[k] + src[k + 1u] + src[k + 2u];");
        kernel(&body).counts().memory_sectors
    };
    assert_eq!(sectors("0u"), sectors("i / 256u"));
    let headed =
        wgsl("struct S { head: vec4u, rest: array<u32> }", "dst[i] = dot(src.head, vec4u(3u));");
    assert_eq!(
        headed
            .replace("src: array<u32>", "src: S")
            .work_on(&WORKLOAD.replace("'index'", "1"))
            .counts
            .memory_sectors,
        8 + 32
    );
}
