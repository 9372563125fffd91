//! What any compiler undoes costs nothing, and what none can costs more.

use crate::support::{GUARDED_LOOPS, Shader, glsl, sized, wgsl};

const HELPERS: &str = "var<workgroup> s: array<u32, 2112>; struct Two { a: u32, b: u32 } \
    fn stir(x: u32) -> u32 { if x == 7u { return 1u; } return x * x + 5u; } \
    fn bump(p: ptr<function, Two>) { (*p).a = (*p).a * (*p).b; }";

fn change(old: &Shader, new: &Shader) -> f64 {
    let workload = sized(8192).replace("'index'", "{ random = [20, 40] }");
    old.work_on(&workload).change_to(&new.work_on(&workload)).unwrap()
}

fn in_a_loop(turn: &str) -> Shader {
    let body = format!(
        "let y = src[i]; let k = y / (i | 1u); var x = i; for (var t = 0u; t < y; t++) {{ {turn} }} dst[i] = x;"
    );
    wgsl(HELPERS, &body)
}

#[test]
fn these_cost_nothing() {
    for (old, new) in [
        ("x = x * x + t;", "let dead = sqrt(f32(x / (t + 1u))); x = x * x + t;"),
        (
            "x = x * x + t;",
            "var d = x; for (var u = 0u; u < t; u++) { d = d * d + src[u]; } x = x * x + t;",
        ),
        ("x = x * x + t;", "var d = x; if x > t { d = x / t; } x = x * x + t;"),
        ("x = x * x + t;", "if 2 < 1 { x /= t; } x = t + x * x;"),
        ("let r = x / (t + 1u); x = r * r;", "x = (x / (t + 1u)) * (x / (1u + t));"),
        ("x = x * k + t;", "x = x * (y / (i | 1u)) + t;"),
        ("x = x * y;", "x = x * src[i];"),
        ("if x == 7u { x = 1u; } else { x = x * x + 5u; }", "x = stir(x);"),
        ("x = x * t;", "var two = Two(x, t); bump(&two); x = two.a;"),
        ("x = x * t;", "var a = array(x, t, 0u); a[2] = a[0] * a[1]; x = a[2];"),
        ("x = (x >> 3u) + (x & 15u) * t;", "x = x / 8u + x % 16u * t * 1u + 0u;"),
        (
            "x = x * x + 1u; x = x * x + 2u; x = x * x + 3u;",
            "for (var u = 1u; u <= 3u; u++) { x = x * x + u; }",
        ),
        ("if t == 30u { x = x / y + 1u; }", "let q = x / y + 1u; if t == 30u { x = q; }"),
        ("if x < t { x += 1u; } else { x *= y; }", "if x >= t { x *= y; } else { x += 1u; }"),
        ("x = min(x * x + t, y);", "x = x * x + t; if y < x { x = y; }"),
        ("x = select(x, t, t > k) * y;", "if t > k { x = t; } x *= y;"),
        ("x = x * x + t;", "x = (vec2(x, t) * vec2(x, y) + vec2(t)).x;"),
    ] {
        let (old, new) = (in_a_loop(old), in_a_loop(new));
        assert_eq!(old.counts(), new.counts(), "{}", String::from_utf8_lossy(&new.1));
        assert!(change(&old, &new).abs() < 1e-3, "{}", String::from_utf8_lossy(&new.1));
    }
    let through_memory = wgsl("", "dst[i] = src[i]; dst[i] += 1u; dst[i] *= 3u;");
    assert_eq!(change(&wgsl("", "dst[i] = (src[i] + 1u) * 3u;"), &through_memory), 0.0);
}

#[test]
fn neither_does_the_language_or_an_optimiser() {
    let body = "uint y = src[i], x = i; for (uint t = 0u; t < y; t++) { x = stir(x) ^ (y / 3u); } dst[i] = x;";
    let plain = glsl("uint stir(uint x) { if (x == 7u) return 1u; return x * x + 5u; }", body);
    assert_eq!(change(&in_a_loop("x = stir(x) ^ (y / 3u);"), &plain), 0.0);
    assert!(change(&plain, &plain.optimised()).abs() < 0.01);
}

#[test]
fn these_cost_a_fifth_more_at_least() {
    for (old, new) in [
        ("x = x * x + t;", "x = x * x + t; x = (x ^ (x >> 7u)) * x; x = (x ^ (x >> 9u)) * x;"),
        ("x = x * x + x / 8u;", "x = x * x + x / (t + 8u);"),
        ("x += src[(i + t * 64u) & 8191u];", "x += src[(i * 33u + t * 64u) & 8191u];"),
        (
            "s[lane * 33u] = x + t; x += s[lane * 33u + (t & 1u)];",
            "s[lane * 32u] = x + t; x += s[lane * 32u + (t & 1u)];",
        ),
        ("x = x * x + t;", "x = x * x + t; workgroupBarrier(); workgroupBarrier();"),
        ("x = x * x + t; if t == 3u { break; }", "x = x * x + t;"),
    ] {
        let uniform = |turn| in_a_loop(turn).replace("t < y", "t < arrayLength(&dst) / 32u");
        assert!(change(&uniform(old), &uniform(new)) > 0.2, "{new}");
    }
}

#[test]
fn a_loop_with_wgpus_guard_is_not_unrolled() {
    let shader =
        in_a_loop("var a = array(x, t, y); for (var u = 0u; u < 3u; u++) { x = x * a[u] + 1u; }");
    let [free, guarded] = ["", GUARDED_LOOPS].map(|guard| shader.work_on(&(sized(256) + guard)));
    assert!(
        free.counts.arithmetic < guarded.counts.arithmetic
            && free.change_to(&guarded).unwrap() > 0.2
    );
}
