//! What the interpreter computes. A value shows as the index of a stray store.

use crate::support::{Shader, glsl, wgsl};

#[track_caller]
fn value(shader: Shader) -> u32 {
    let faults = shader.faults();
    let index = faults[0].split("index ").nth(1).unwrap().split(' ').next().unwrap();
    index.parse::<u32>().unwrap() ^ 1 << 24
}

#[test]
fn wgsl_gives_what_its_specification_says() {
    // In invocation 5, `u` is 5, `s` is -5 and `f` is 2.5.
    for (expression, expected) in [
        ("u * 0x40000001u + 7u", 0x4000_000c),
        ("u32(s / 2 + 10) + 100u * u32(s % 3 + 10)", 808),
        ("u / (u - 5u) + u % (u - 5u)", 5),
        ("u32(s / (s + 5) + 10) + 100u * u32(s % (s + 5))", 5),
        ("u32(s >> 1u) ^ (u32(s) >> 28u)", 0xffff_fff2),
        ("countOneBits(u) + 10u * firstLeadingBit(u) + 100u * countTrailingZeros(u * 8u)", 322),
        ("reverseBits(u) + countLeadingZeros(u) + u32(firstLeadingBit(s))", 0xa000_001f),
        ("extractBits(u * 0x110u, 4u, 6u) + insertBits(0xff00u, u, 8u, 4u)", 0xf515),
        ("u32(extractBits(s, 1u, 3u) + abs(s) + sign(s) + clamp(s, -2, 2) + 10)", 9),
        ("u32(round(f) + 10.0 * ceil(f) + 100.0 * floor(-f) + 1000.0 * fract(f) + trunc(-f))", 230),
        (
            "u32(f % 2.0 * 10.0 + mix(0.0, 8.0, f) + step(f, 3.0) + 32.0 * smoothstep(2.0, 4.0, f))",
            31,
        ),
        (
            "u32(100.0 * (exp(f) + log(f) + sqrt(f) + tan(f) + acos(1.0 / f) + sinh(f) + atan2(f, -1.0)))",
            2309,
        ),
        (
            "u32(length(vec2(f, 6.0)) * 10.0 + dot(cross(vec3(f, 0.0, 0.0), vec3f(0.0, 2.0, 0.0)), vec3f(7.0)))",
            100,
        ),
        (
            "u32(dot(mat2x3(f, 1.0, 0.0, 2.0, 0.0, 3.0) * vec2f(2.0, 1.0), vec3f(100.0, 10.0, 1.0)))",
            723,
        ),
        (
            "u32(dot(vec3f(2.0, 1.0, 1.0) * mat2x3(f, 1.0, 0.0, 2.0, 0.0, 3.0), vec2f(10.0, 1.0)))",
            67,
        ),
        ("u32((mat2x2(f, 1.0, 2.0, 3.0) * transpose(mat2x2f(2.0, 4.0, 6.0, 8.0)))[1].x)", 26),
        ("u32(determinant(mat3x3(f, 1.0, 0.0, 0.0, 2.0, 1.0, 3.0, 0.0, 4.0)))", 23),
        ("pack4x8unorm(vec4(f / 12.5, 1.0, -1.0, f)) ^ pack2x16float(vec2(f, 0.0))", 0xff00_be33),
        (
            "u32(unpack4x8snorm(u * 0x3300u).y * -127.0 + 0.5) + u32(unpack2x16float(u << 28u).y)",
            33,
        ),
        (
            "bitcast<u32>(f) + dot4U8Packed(u * 0x0101u, 0x0302u) + u32(ldexp(f, 2) + modf(f).whole)",
            0x4020_0025,
        ),
        ("select(1u, 2u, all(vec2(u, 1u) < vec2(6u))) + vec3(10u, 20u, 30u)[u - 3u]", 32),
    ] {
        let body = format!(
            "let u = src[i]; let s = -i32(u); let f = f32(u) / 2.0; if i == 5u {{ dst[({expression}) ^ 0x1000000u] = 1u; }}"
        );
        assert_eq!(value(wgsl("", &body)), expected, "{expression}");
    }
}

#[test]
fn subgroups_have_32_lanes() {
    for (expression, expected) in [
        ("subgroupAdd(u)", 496),
        ("subgroupExclusiveAdd(u) + 100u * subgroupInclusiveMul(u % 2u + 1u)", 810),
        ("subgroupBallot(u % 8u == 1u).x", 0x0202_0202),
        (
            "subgroupShuffleXor(u, 3u) + 10u * subgroupShuffleDown(u, 2u) + 100u * subgroupBroadcast(u, 9u)",
            976,
        ),
        ("u32(subgroupAny(u == 31u)) + 2u * u32(subgroupAll(u < 31u)) + 4u * subgroupMax(u)", 125),
    ] {
        let body = format!(
            "let u = src[i]; let x = {expression}; if i == 5u {{ dst[x ^ 0x1000000u] = 1u; }}"
        );
        assert_eq!(value(wgsl("", &body)), expected, "{expression}");
    }
}

#[test]
fn control_flow_and_memory_give_each_lane_its_own_value() {
    let declarations = "shared uint s[64]; struct P { uint a; uvec2 b[2]; }; layout(constant_id = 0) const uint K = 3u;
        uint collatz(uint x) { for (uint n = 0u; ; n++) { if (x <= 1u) return n; x = x % 2u == 0u ? x / 2u : 3u * x + 1u; } }";
    for (statements, expected) in [
        ("x = collatz(src[i] + 22u);", 111),
        (
            "uint a = 0u, b = 1u; for (uint k = 0u; k < i + 5u; k++) { uint c = a + b; a = b; b = c; } x = a;",
            55,
        ),
        (
            "for (uint k = 0u; k < 9u; k++) { if (k % 2u == 1u) continue; if (k > i) break; x += k; }",
            6,
        ),
        ("do { for (uint k = 0u; k < i; k++) x += k; } while (x < 4u * i + 5u && x > 0u);", 30),
        (
            "switch (i % 4u) { case 0u: x += 1u; case 1u: x += 2u; case 2u: x += 4u; break; default: x = 9u; }",
            6,
        ),
        ("s[lane] = src[i] * K * K; barrier(); x = s[63u - lane];", 522),
        (
            "P p; p.a = 1u; p.b[0] = uvec2(2u, 3u); p.b[1] = uvec2(4u, i); P q = p; x = q.b[i % 2u][i % 4u] * 7u;",
            35,
        ),
        ("dst[i] = i * 2u; x = dst[src[i]] + atomicAdd(s[0], 3u);", 25),
        ("x = uint(int(i) % -3 + 10) + uint(inverse(mat2(i, 2, 7, 3))[1].x * -10.0 + 0.5);", 79),
    ] {
        let shader = glsl(
            declarations,
            &format!("uint x = src[0]; {statements} if (i == 5u) dst[x ^ 0x1000000u] = src[1];"),
        );
        assert_eq!(
            (value(shader.optimised()), value(shader)),
            (expected, expected),
            "{statements}"
        );
    }
}

#[test]
fn a_narrow_shift_loses_its_high_bits_before_a_bitcast() {
    let extension = "\n#extension GL_EXT_shader_explicit_arithmetic_types : enable\n";
    let body = "u8vec4 bytes = u8vec4(0, uint8_t(src[i]) << 6, 0, 0);
        if (i == 5u) dst[pack32(bytes) ^ 0x1000000u] = 1u;";
    assert_eq!(value(glsl(extension, body)), 0x4000);
}
