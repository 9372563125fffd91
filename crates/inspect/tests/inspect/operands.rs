//! Operands for which an instruction has no defined result.

use shader_bench_inspect::Loads;

use crate::support::{UNCHECKED_DIVISION, WORKLOAD, assert_says, glsl, kernel, sized, through};

#[test]
fn each_breach_is_told_with_its_invocation_operands_and_line() {
    for (value, message) in [
        (
            "1u << src[i]",
            "invocation (32, 0, 0) shifts 32 bits by 32 at k.in:6, which has no defined",
        ),
        ("i << lane % 32u | i >> (32u - lane % 32u)", "invocation (0, 0, 0) shifts 32 bits by 32"),
        ("bitfieldExtract(i, int(lane % 28u), 8)", "takes 8 bits from bit 25 of 32"),
        ("i / (src[i] - 200u)", "invocation (200, 0, 0) divides 200 by 0"),
        ("i % (src[i] & 1u)", "takes the remainder of 0 by 0"),
        ("uint(int(i << 31u) / (int(src[i]) | -1 << lane % 1u))", "divides -2147483648 by -1"),
        ("uint((int(i) - 1) % 256 + 256) % 256u", "takes the remainder of -1 by 256"),
        ("uint(float(i) - 3.5)", "converts -3.5 to an unsigned integer of 32 bits"),
        ("uint(int(float(i) * 1e7))", "invocation (215, 0, 0) converts 2150000000.0 to a signed"),
        ("uint(sqrt(254.0 - float(i)))", "converts NaN"),
    ] {
        assert_says(&glsl("", &format!("dst[i] = {value};")).faults(), message);
    }
}

#[test]
fn the_ends_of_each_domain_are_inside_it() {
    let body = "dst[i] = (i << lane % 32u) + bitfieldExtract(i, int(lane % 33u), int(32u - lane % 33u))
        + uint(int(i << 31u) / int(src[i] + 1u)) + uint(int(i) % int(src[i] + 1u))
        + uint(float(lane) - 0.99) + uint(int(-2147483648.0 + float(i))) + uint(4294967040.0 - float(i));";
    assert_eq!(glsl("", body).faults(), [""; 0]);
}

#[test]
fn a_result_that_is_thrown_away_is_no_fault() {
    for body in [
        "dst[i] = mix(i / src[i], 0u, src[i] == 0u);",
        "uint x = 1u << src[i]; if (src[i] < 32u) dst[i] = x;",
        "dst[i] = uint(float(i) - 3.5) * uint(src[i] > 3u);",
        "uint x = 0u; for (uint k = 0u; k < lane; k++) x += src[i] / lane; dst[i] = x;",
    ] {
        let shader = glsl("", body);
        assert_eq!((shader.faults(), shader.optimised().faults()), (vec![], vec![]), "{body}");
    }
}

#[test]
fn the_breach_that_is_told_is_the_one_that_does_harm() {
    let body = "uint idle = mix(i / src[i], 0u, src[i] == 0u);
        dst[i] = idle + i / (src[i] - 130u);";
    assert_says(&glsl("", body).faults(), "invocation (130, 0, 0) divides 130 by 0 at k.in:7");
}

#[test]
fn each_language_has_its_own_rules() {
    let in_wgsl = kernel(
        "dst[i] = (1u << src[i]) + i / src[i] + u32((i32(i) - 1) % 7) + u32(f32(i) - 3.5)
            + extractBits(i, lane, 8u);",
    );
    assert_eq!(in_wgsl.faults(), [""; 0]);
    assert_says(&in_wgsl.faults_on(&format!("{UNCHECKED_DIVISION}{WORKLOAD}")), "divides 0 by 0");

    let in_hlsl = |value| {
        let source = format!(
            "[[vk::binding(0)]] StructuredBuffer<uint> src; [[vk::binding(1)]] RWStructuredBuffer<uint> dst;
            [numthreads(64, 1, 1)] void main(uint3 id : SV_DispatchThreadID) {{ dst[id.x] = {value}; }}"
        );
        through("glslangValidator", "-V -D -e main -S comp", source.as_bytes()).faults()
    };
    assert_eq!(in_hlsl("1u << src[id.x]"), [""; 0]);
    assert_says(&in_hlsl("7u / src[id.x]"), "divides 7 by 0");
}

#[test]
fn a_breach_in_the_baseline_excuses_its_kind_in_the_outputs_that_it_spoils() {
    let of = |value| glsl("", &format!("dst[i] = {value};"));
    let baseline = of("i % src[i]");
    for size in [256, 1 << 21] {
        let judge = |value| of(value).against(&baseline, &sized(size), Loads::Unchecked);
        let rewritten = judge("(i + src[i]) % src[i]");
        assert!(rewritten.failures.is_empty() && rewritten.shared.len() == 1, "{rewritten:?}");
        assert_says(&judge("i % (src[i] & ~1u)").failures, "not all of this one");
        assert_says(&judge("i % src[i] + (1u >> 32u - min(i, 1u))").failures, "shifts 32 bits");
        assert!(!judge("i % (src[i] & ~1u)").changes_output);
    }
}

#[test]
fn a_breach_that_rounding_moves_is_the_same_fault() {
    let of = |angle| glsl("", &format!("dst[i] = uint(sin({angle}) * 99.0);"));
    let baseline = of("float(src[i]) * 1234.567 * 7654.321");
    let regrouped =
        of("float(src[i]) * (1234.567 * 7654.321)").against(&baseline, WORKLOAD, Loads::Unchecked);
    assert!(regrouped.failures.is_empty() && regrouped.shared.len() == 1, "{regrouped:?}");
    let always = of("float(src[i]) / 256.0 + 4.0").against(&baseline, WORKLOAD, Loads::Unchecked);
    assert_says(&always.failures, "not all of this one");
}

#[test]
fn a_breach_that_an_approximation_decides_blames_nobody() {
    let of = |offset| {
        glsl("", &format!("dst[i] = 1u << uint(pow(float(src[i] % 4u + 1u), 2.5) + {offset});"))
            .faults()
    };
    // The greatest power is 32, and a GPU may give a little less.
    assert_eq!(of("0.0"), [""; 0]);
    assert_says(&of("4.5"), "shifts 32 bits by 36");
}
