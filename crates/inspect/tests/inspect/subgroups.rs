//! Kernels that are right with subgroups of any size, and those that need one.

use shader_bench_inspect::Loads;

use crate::support::{Shader, WORKLOAD, glsl};

/// `body` gives `x`, which the first invocation of each workgroup of 128 stores.
fn reduction(body: &str) -> Shader {
    Shader::wgsl(&format!(
        "@group(0) @binding(0) var<storage, read> src: array<u32>;
        @group(0) @binding(1) var<storage, read_write> dst: array<f32>;
        var<workgroup> parts: array<f32, 128>;
        @compute @workgroup_size(128) fn main(
            @builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) local: u32,
            @builtin(subgroup_invocation_id) lane: u32, @builtin(subgroup_size) size: u32,
        ) {{
            var x = sin(f32(src[id.x]));
            {body}
            if local == 0u {{ dst[id.x / 128u] = x; }}
        }}"
    ))
}

const ANY_SIZE: &str = "x = subgroupAdd(x); if lane == 0u { parts[local / size] = x; }
    workgroupBarrier();
    x = 0.0; for (var k = 0u; k < 128u / size; k++) { x += parts[k]; }";

/// The sizes at which it writes something else than with 32 lanes.
#[track_caller]
fn other_sizes(shader: &Shader) -> String {
    let inspection = shader.inspect(WORKLOAD);
    assert_eq!(inspection.obstacle, None);
    let needs = inspection.judge(None, Loads::Checked).subgroup_needs;
    needs.iter().map(|need| need.rsplit_once("as with ").unwrap().1).collect()
}

#[test]
fn a_sum_in_another_order_is_the_same_sum() {
    let by_shuffles = "for (var d = size / 2u; d > 0u; d /= 2u) { x += subgroupShuffleXor(x, d); }";
    for body in [ANY_SIZE, &ANY_SIZE.replace("x = subgroupAdd(x);", by_shuffles)] {
        assert_eq!(other_sizes(&reduction(body)), "", "{body}");
    }
}

#[test]
fn the_sizes_that_give_another_output_are_named() {
    let in_two_steps = "x = subgroupAdd(x); if lane == 0u { parts[local / size] = x; }
        workgroupBarrier();
        x = subgroupAdd(select(0.0, parts[lane], lane < 128u / size));";
    assert_eq!(other_sizes(&reduction(in_two_steps)), "4, 8");
    let for_eight = ANY_SIZE.replace("lane == 0u", "local % 8u == 0u").replace("size", "8u");
    assert_eq!(other_sizes(&reduction(&for_eight)), "4, 8, 16, 64, 128");
    let for_32 = "for (var d = 16u; d > 0u; d /= 2u) { x += subgroupShuffleXor(x, d); }";
    assert_eq!(other_sizes(&reduction(for_32)), "4, 8, 16");
}

#[test]
fn a_ballot_has_a_word_for_each_32_lanes() {
    let of = |count| {
        let body = format!(
            "if (lane == 0u) total = 0u; barrier();
            uvec4 ballot = subgroupBallot(src[i] % 3u == 0u);
            if (subgroupElect()) atomicAdd(total, {count}); barrier(); dst[i] = total;"
        );
        other_sizes(&glsl("shared uint total;", &body))
    };
    assert_eq!(of("subgroupBallotBitCount(ballot)"), "");
    assert_eq!(of("bitCount(ballot.x)"), "64, 128");
    let own_bit = "uvec4 ballot = subgroupBallot(src[i] % 3u == 0u), own = subgroupBallot(true) & gl_SubgroupEqMask;
        dst[i] = uint(subgroupBallotBitExtract(ballot, gl_SubgroupInvocationID))
            + 2u * (subgroupBallotFindLSB(own) + subgroupBallotFindMSB(own) - 2u * gl_SubgroupInvocationID)
            + 4u * (subgroupBallotExclusiveBitCount(subgroupBallot(true)) - gl_SubgroupInvocationID);";
    assert_eq!(other_sizes(&glsl("", own_bit)), "");
}

#[test]
fn places_that_an_atomic_hands_out_may_differ() {
    let body = "uvec4 ballot = subgroupBallot(src[i] % 3u == 0u); uint first = 0u;
        if (subgroupElect()) first = atomicAdd(dst[0], subgroupBallotBitCount(ballot));
        first = subgroupBroadcastFirst(first);
        if (src[i] % 3u == 0u) dst[1u + first + subgroupBallotExclusiveBitCount(ballot)] = i;";
    assert_eq!(other_sizes(&glsl("", body)), "");
}

#[test]
fn a_need_that_the_baseline_has_too_is_not_the_candidates() {
    let for_32 = reduction("for (var d = 16u; d > 0u; d /= 2u) { x += subgroupShuffleXor(x, d); }");
    let judgement = for_32.against(&for_32, WORKLOAD, Loads::Checked);
    assert_eq!((judgement.subgroup_needs.len(), judgement.shared.len()), (0, 1));
    let judgement = reduction("x = subgroupAdd(x);").against(&for_32, WORKLOAD, Loads::Checked);
    assert_eq!((judgement.subgroup_needs.len(), judgement.failures.len()), (1, 0));
}
