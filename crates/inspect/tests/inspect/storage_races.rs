//! Races on storage buffers, within a workgroup and between workgroups.

use shader_bench_inspect::Loads;

use crate::support::{WORKLOAD, assert_says, glsl, kernel, sized};

/// The first invocation of each workgroup leaves a value for the others.
const BROADCAST: &str = "if lane == 0u { dst[i] = src[i] + 1u; }
    storageBarrier();
    if lane > 0u { dst[i] = src[i] * dst[i - lane]; }";

#[test]
fn only_a_barrier_for_storage_orders_a_buffer() {
    assert_eq!(kernel(BROADCAST).faults(), [""; 0]);
    for other in ["", "workgroupBarrier();"] {
        let message = "a race on `dst` in workgroup (0, 0, 0): local invocation 0 writes byte 0 at \
            k.wgsl:5, and 1 reads it at k.wgsl:7, with no barrier for storage between them";
        assert_eq!(kernel(BROADCAST).replace("storageBarrier();", other).faults(), [message]);
    }
    let of = |barrier| {
        let body = format!(
            "if (lane == 0u) dst[i] = i + 1u; {barrier} if (lane > 0u) dst[i] = dst[i - lane];"
        );
        glsl("", &body).faults()
    };
    assert_eq!(of("memoryBarrierBuffer(); barrier();"), [""; 0]);
    assert_eq!(of("groupMemoryBarrier(); barrier();"), [""; 0]);
    assert_says(&of("memoryBarrierShared(); barrier();"), "a race on `dst`");
    assert_says(&of("memoryBarrierBuffer();"), "a race on `dst`");
}

#[test]
fn no_barrier_orders_two_workgroups_in_a_small_pass_or_a_sampled_one() {
    for body in [
        "dst[i] = i + 1u; storageBarrier(); if lane == 0u && i > 0u { dst[i] += dst[i - 1u]; }",
        "if lane == 0u { dst[0] += src[i] + 1u; }",
        "dst[i - i / 64u] = i;",
    ] {
        for size in [256, 1 << 21] {
            assert_says(&kernel(body).faults_on(&sized(size)), "with nothing that orders them");
        }
    }
}

#[test]
fn these_are_not_races() {
    for body in [
        "dst[i] = i; dst[i] += dst[i] * src[i];",
        "if src[i] > 5u { dst[0] = 1u; }",
        "let j = min(i, 200u); dst[j] = src[j] * 3u;",
        "dst[i / 64u] = src[i / 64u];",
        "let other = dst[i ^ 1u]; dst[i] = select(i, other, src[i] > 999u);",
    ] {
        assert_eq!(kernel(body).faults(), [""; 0], "{body}");
    }
    assert_eq!(glsl("", "dst[1u + atomicAdd(dst[0], 1u) % 255u] = 7u;").faults(), [""; 0]);
}

#[test]
fn a_release_and_an_acquire_hand_data_to_the_last_workgroup() {
    let faults = |[before, semantics, after]: [&str; 3]| {
        let body = format!(
            "if (lane == 0u) {{
                dst[2u + i / 64u] = src[i] + 1u; {before}
                uint done = atomicAdd(dst[0], 1u, gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_Semantics{semantics});
                if (done == 3u) {{ {after} dst[1] = dst[2] + dst[3] + dst[4] + dst[5]; }}
            }}"
        );
        glsl("\n#extension GL_KHR_memory_scope_semantics : enable\n", &body)
            .faults_on(&WORKLOAD.replace("output = true", "output = true\nfill = 0"))
    };
    let fence = "memoryBarrierBuffer();";
    for whole in [[fence, "Relaxed", fence], ["", "AcquireRelease", ""], [fence, "Acquire", ""]] {
        assert_eq!(faults(whole), [""; 0], "{whole:?}");
    }
    for half in
        [[fence, "Relaxed", ""], ["", "Relaxed", fence], ["", "Release", ""], ["", "Acquire", ""]]
    {
        assert_says(&faults(half), "with nothing that orders them");
    }
}

#[test]
fn a_race_that_follows_the_data_is_the_same_whoever_gets_them() {
    let any_wins =
        kernel("let x = src[i]; if x % 3u == 1u { dst[0] = x; } if i > 0u { dst[i] = 1u; }");
    let judgement =
        any_wins.replace("src[i]", "src[255u - i]").against(&any_wins, WORKLOAD, Loads::Checked);
    assert!(judgement.failures.is_empty() && judgement.shared.len() == 1, "{judgement:?}");
    let reading = any_wins.replace("dst[i] = 1u;", "dst[i] = dst[0];");
    assert_says(
        &reading.against(&any_wins, WORKLOAD, Loads::Checked).failures,
        "not all of this one",
    );
}
