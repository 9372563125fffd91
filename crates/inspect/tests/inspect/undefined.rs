//! Reads of memory that nothing wrote.

use shader_bench_inspect::Loads;

use crate::support::{UNZEROED, WORKLOAD, assert_says, glsl, wgsl};

const PARTLY_FILLED: &str = "if (lane < 50u) { s[lane] = src[i]; } BARRIER();";

#[test]
fn workgroup_memory_starts_as_zeros_only_where_the_language_says_so() {
    let body = format!("{PARTLY_FILLED} dst[i] = max(s[63u - lane], 1u);");
    let message = "invocation (0, 0, 0) reads byte 252 of `s` at k.in:6, which nothing has written";
    let in_glsl = body.replace("BARRIER", "barrier");
    assert_says(&glsl("shared uint s[64];", &in_glsl).faults(), message);
    let zeroed = "\n#extension GL_EXT_null_initializer : enable\nshared uint s[64] = {};";
    assert_eq!(glsl(zeroed, &in_glsl).faults(), [""; 0]);

    let in_wgsl =
        wgsl("var<workgroup> s: array<u32, 64>;", &body.replace("BARRIER", "workgroupBarrier"));
    assert_eq!(in_wgsl.faults(), [""; 0]);
    assert_says(&in_wgsl.faults_on(&format!("{UNZEROED}{WORKLOAD}")), "byte 252 of `s`");
}

#[test]
fn an_unwritten_value_is_a_fault_only_if_the_output_depends_on_it() {
    let faults = |rest| {
        let body = format!("{PARTLY_FILLED} {rest}").replace("BARRIER", "barrier");
        glsl("shared uint s[64], count;", &body).faults()
    };
    assert_eq!(faults("uint x = s[lane ^ 1u] * 3u; if (lane < 50u) dst[i] = x;"), [""; 0]);
    assert_says(
        &faults("dst[i] = uint(uintBitsToFloat(s[lane]) * float(lane < 50u) != 0.0);"),
        "of `s`",
    );
    assert_says(&faults("atomicAdd(count, 1u); barrier(); dst[i] = count;"), "of `count`");
    assert_says(&faults("if (i == 255u) dst[i] = s[60];"), "invocation (255, 0, 0)");
}

#[test]
fn a_local_variable_must_be_set_on_every_way_to_its_use() {
    for (body, message) in [
        (
            "uint sum; for (uint k = 0u; k < lane; k++) sum += src[k]; dst[i] = sum;",
            "`sum` in k.spv is read before it is set",
        ),
        ("uint x; if (src[i] < 250u) x = i; dst[i] = x;", "`x` in k.spv"),
        (
            "uint a[8]; for (uint k = 0u; k < lane % 8u; k++) a[k] = src[k]; dst[i] = a[2];",
            "byte 8 of `a`",
        ),
    ] {
        assert_says(&glsl("", body).faults(), message);
    }
    let optimised = glsl("", "uint x; if (src[i] < 250u) x = i; dst[i] = x * src[i];").optimised();
    assert_eq!(optimised.faults().len(), 1);
    for body in [
        "uint x; if (src[i] < 250u) x = i; if (i < 200u) dst[i] = x;",
        "uvec2 v; v.x = src[i]; dst[i] = (v * 2u).x;",
        "uint a[8]; for (uint k = 0u; k <= lane % 8u; k++) a[k] = src[k]; dst[i] = a[lane % 8u / 2u];",
    ] {
        let shader = glsl("", body);
        assert_eq!((shader.faults(), shader.optimised().faults()), (vec![], vec![]), "{body}");
    }
}

#[test]
fn unwritten_memory_in_the_baseline_excuses_only_as_much() {
    let filled = |count| {
        let body =
            format!("if (lane < {count}u) s[lane] = src[i]; barrier(); dst[i] = s[63u - lane];");
        glsl("shared uint s[64];", &body)
    };
    assert_says(&filled(50).against(&filled(64), WORKLOAD, Loads::Unchecked).failures, "of `s`");
    assert_says(
        &filled(50).against(&filled(60), WORKLOAD, Loads::Unchecked).failures,
        "not all of this one",
    );
    assert_says(&filled(60).against(&filled(50), WORKLOAD, Loads::Unchecked).shared, "of `s`");
}
