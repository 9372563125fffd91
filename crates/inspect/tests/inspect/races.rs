//! Races on workgroup memory, and the code that only looks like one.

use shader_bench_inspect::{Budget, Inspector, Judgement, Loads};

use crate::support::{Scripted, WORKLOAD, assert_says, glsl, wgsl};

const SHARED: &str = "var<workgroup> s: array<u32, 64>; var<workgroup> v: array<vec4u, 16>; var<workgroup> c: atomic<u32>;";
const REDUCTION: &str = "s[lane] = src[i];
    for (var d = 32u; d > 0u; d >>= 1u) { workgroupBarrier(); if lane < d { s[lane] += s[lane + d]; } }
    if lane == 0u { dst[i] = s[0]; }";

#[test]
fn a_race_is_told_with_both_invocations_and_lines() {
    let faults = wgsl(SHARED, "s[lane] = i;\n dst[i] = s[lane ^ 1u];").faults();
    let message = "a race on `s` in workgroup (0, 0, 0): local invocation 1 writes byte 4 at k.wgsl:5, \
        and 0 reads it at k.wgsl:6, with no barrier between them";
    assert_eq!(faults, [message]);
}

#[test]
fn these_are_races() {
    for body in [
        &REDUCTION.replace("workgroupBarrier();", "if d > 4u { workgroupBarrier(); }"),
        &REDUCTION.replace("workgroupBarrier", "storageBarrier"),
        "s[0] = lane; workgroupBarrier(); dst[i] = s[0];",
        "dst[i] = s[63u - lane]; s[lane] = i;",
        "if lane == 63u { s[0] = i; } dst[i] = s[0];",
        "let x = s[0]; if lane == 63u { s[0] = i; } dst[i] = x;",
        "for (var t = 0u; t < arrayLength(&dst); t++) { s[lane] = t; workgroupBarrier(); dst[i] += s[63u - lane]; }",
    ] {
        assert_says(&wgsl(SHARED, body).faults(), "a race on `s`");
    }
    let mixed =
        glsl("shared uint n;", "if (lane == 0u) n = 0u; atomicAdd(n, 1u); barrier(); dst[i] = n;");
    assert_says(&mixed.faults(), "a race on `n`");
}

#[test]
fn data_that_is_the_same_everywhere_hides_no_lost_barrier() {
    let zeros = WORKLOAD.replace("fill = 'index'", "fill = 0");
    for body in
        ["s[lane] = src[i]; dst[i] = s[63u - lane];", "dst[i] = s[63u - lane]; s[lane] = src[i];"]
    {
        assert_says(&wgsl(SHARED, body).faults_on(&zeros), "a race on `s`");
    }
    let rewritten =
        "s[lane] = src[i]; workgroupBarrier(); s[lane] += src[0]; dst[i] = s[63u - lane];";
    assert_eq!(wgsl(SHARED, rewritten).faults(), [""; 0]);
}

#[test]
fn these_are_not() {
    for body in [
        REDUCTION,
        "s[lane] = i; s[lane] += s[lane] * src[i]; dst[i] = s[lane];",
        "s[atomicAdd(&c, 1u)] = i; workgroupBarrier(); dst[i] = s[lane] + atomicLoad(&c);",
        "if src[i] > 5u { s[0] = 1u; } workgroupBarrier(); dst[i] = s[0];",
        "s[0] = src[0]; dst[i] = workgroupUniformLoad(&s[0]);",
        "v[lane / 4u][lane % 4u] = i; workgroupBarrier(); dst[i] = v[lane % 16u].x;",
        "if lane < 16u { v[lane].w = i; } let p = v[lane % 16u].xy; dst[i] = p.x + p.y;",
        "s[lane] = i; for (var t = 0u; t < 1u - min(lane, 1u); t++) { dst[i] += s[0]; }",
    ] {
        assert_eq!(wgsl(SHARED, body).faults(), [""; 0], "{body}");
    }
    let lock = "if (lane == 0u) { lock = 0u; n = 0u; } barrier();
        bool done = false; while (!done) { if (atomicExchange(lock, 1u) == 0u) {
        memoryBarrierShared(); n += i; memoryBarrierShared(); atomicExchange(lock, 0u); done = true; } }
        barrier(); dst[i] = n;";
    assert_eq!(glsl("shared uint lock, n;", lock).faults(), [""; 0]);
}

#[test]
fn an_atomic_that_decides_a_branch_is_no_lock_unless_it_releases() {
    let body = "if (lane == 0u) n = 0u; s[lane] = 0u; memoryBarrierShared(); barrier();
        uint place = atomicAdd(n, 1u); if (place < 50u) s[place] = i + 1u;
        BARRIER dst[i] = s[lane ^ 1u];";
    let faults =
        |barrier| glsl("shared uint s[64], n;", &body.replace("BARRIER", barrier)).faults();
    assert_eq!(faults("barrier();"), [""; 0]);
    assert_says(&faults(""), "a race on `s`");
}

#[test]
fn a_subgroup_barrier_orders_its_own_lanes_alone() {
    let of = |other| {
        glsl(
            "shared uint s[64];",
            &format!("s[lane] = i; subgroupBarrier(); dst[i] = s[lane ^ {other}u];"),
        )
    };
    assert_eq!(of(31).faults(), [""; 0]);
    assert_says(&of(32).faults(), "a race");
    let on_wide_subgroups = Inspector::new(&of(32).plan(WORKLOAD)).for_wide_subgroups();
    let inspection = on_wide_subgroups.inspect(&[], &mut Scripted::default(), Budget::COUNTING);
    assert!(inspection.judge(None, Loads::Unchecked).unexcused.is_empty());
}

#[test]
fn only_a_new_race_fails() {
    let (right, racy) =
        (wgsl(SHARED, REDUCTION), wgsl(SHARED, &REDUCTION.replace("workgroupBarrier();", "")));
    assert_says(&racy.against(&right, WORKLOAD, Loads::Checked).failures, "a race");
    assert_says(&racy.against(&racy, WORKLOAD, Loads::Checked).shared, "a race");
    assert_says(&right.against(&racy, WORKLOAD, Loads::Checked).mended, "a race");
}

#[test]
fn a_subgroup_barrier_of_wgsl_orders_workgroup_memory() {
    let of = |other| {
        wgsl(SHARED, &format!("s[lane] = i; subgroupBarrier(); dst[i] = s[lane ^ {other}u];"))
    };
    assert_eq!(of(1).inspect(WORKLOAD).judge(None, Loads::Unchecked), Judgement::default());
    assert_says(&of(32).faults(), "a race on `s`");
}

/// A sorting network in which both of a pair read both values, and only the lower one uses them.
const SORT: &str = "s[lane] = src[i] * 2654435761u; workgroupBarrier();
    for (var j = 32u; j > 0u; j >>= 1u) {
        let a = s[lane]; let b = s[lane ^ j];
        if a > b && (lane ^ j) > lane { s[lane] = b; s[lane ^ j] = a; }
        workgroupBarrier(); // each turn
    }
    dst[i] = s[lane];";

#[test]
fn a_race_that_cannot_change_the_output_is_no_fault() {
    for body in [
        SORT,
        &SORT
            .replace("a > b && (lane ^ j) > lane {", "a > b { if (lane ^ j) > lane {")
            .replace("= a; }", "= a; }}"),
        "s[lane] = i; let x = s[lane ^ 1u]; dst[i] = select(i, x, src[i] > 999u);",
        "s[lane / 2u] = i / 2u; workgroupBarrier(); dst[i] = s[lane / 2u];",
        "s[select(63u, lane, lane < 9u)] = i; workgroupBarrier(); dst[i] = s[lane % 9u];",
    ] {
        assert_eq!(wgsl(SHARED, body).faults(), [""; 0], "{body}");
    }
}

#[test]
fn the_race_that_is_told_is_the_one_that_does_harm() {
    let body = "s[lane] = i + 1u; let idle = s[lane ^ 1u];
        let used = s[lane ^ 2u];
        dst[i] = select(used, idle, src[i] > 999u);";
    assert_says(&wgsl(SHARED, body).faults(), "reads it at k.wgsl:6");
}

#[test]
fn a_race_of_the_baseline_excuses_only_itself() {
    let sort = wgsl(SHARED, SORT);
    let hasty =
        sort.replace("workgroupBarrier(); // each turn", "if j > 4u { workgroupBarrier(); }");
    assert_says(&hasty.against(&sort, WORKLOAD, Loads::Checked).failures, "a race on `s`");

    let until = |last| {
        wgsl(SHARED, REDUCTION)
            .replace("workgroupBarrier();", &format!("if d > {last}u {{ workgroupBarrier(); }}"))
    };
    let judgement = until(8).against(&until(2), WORKLOAD, Loads::Checked);
    assert_says(&judgement.failures, "the baseline has such a fault too, but not all of this one");
    assert!(judgement.changes_output);
    for excused in [
        until(1),
        until(2).replace("s[lane] += s[lane + d];", "\n s[lane] = s[d + lane] + s[lane];"),
    ] {
        let judgement = excused.against(&until(2), WORKLOAD, Loads::Checked);
        assert!(judgement.failures.is_empty() && judgement.shared.len() == 1, "{judgement:?}");
    }
}

#[test]
fn a_race_that_every_order_survives_can_be_accepted() {
    let right = wgsl(
        SHARED,
        "s[lane] = 2u; workgroupBarrier(); s[lane] = 4u; workgroupBarrier(); dst[i] = s[lane ^ 1u] % 2u;",
    );
    let judgement =
        right.replace("4u; workgroupBarrier();", "4u;").against(&right, WORKLOAD, Loads::Checked);
    assert_says(&judgement.failures, "a race on `s`");
    assert!(!judgement.changes_output);
}
