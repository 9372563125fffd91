//! Lines that the inputs do not reach.

use shader_bench_inspect::Inspection;

use crate::support::{Shader, WORKLOAD, glsl, kernel, through};

const RARE: &str = "var x = src[i];
    if x > 1000u {
        x = x * 3u;
        x = x +
            7u;
    }
    if i > 999u { return; }
    dst[i] = x;";

fn unreached(shader: &Shader, other: &Shader) -> Vec<(u32, u32, bool)> {
    let work = shader.inspect(WORKLOAD).work(Some(&other.inspect(WORKLOAD))).unwrap();
    work.unreached.iter().map(|run| (run.first, run.last, run.is_changed)).collect()
}

#[test]
fn unreached_lines_are_listed_and_are_changed_only_if_their_code_is() {
    let old = kernel(RARE);
    for (from, to, is_changed) in [
        ("dst[i] = x", "dst[i] = x + 0u", false),
        ("x = x * 3u;", "x  =  x*3u; // thrice", false),
        ("* 3u", "* 4u", true),
        ("7u", "8u", true),
    ] {
        assert_eq!(unreached(&old.replace(from, to), &old), [(7, 8, is_changed)], "{to}");
    }
    assert_eq!(unreached(&old.replace("1000u", "100u"), &old), []);
}

#[test]
fn a_line_that_was_taken_out_shows_in_the_baseline() {
    let (old, new) = (kernel(RARE), kernel(RARE).replace("x = x * 3u;", ""));
    assert_eq!(
        (unreached(&old, &new), unreached(&new, &old)),
        (vec![(7, 8, true)], vec![(8, 8, false)])
    );
}

#[test]
fn a_branch_within_one_line_is_listed_only_where_it_changed() {
    let old = kernel("var x = src[i]; if x > 1000u { x = x * 3u; } dst[i] = x;");
    assert_eq!(unreached(&old.replace("1000u", "2000u"), &old), []);
    assert_eq!(unreached(&old.replace("3u;", "5u;"), &old), [(5, 5, true)]);
}

#[test]
fn spirv_with_its_source_is_compared_too() {
    let of = |factor| {
        glsl(
            "",
            &format!("uint x = src[i];\n if (x > 1000u) {{\n x *= {factor}u;\n }}\n dst[i] = x;"),
        )
    };
    assert_eq!(
        (unreached(&of(3), &of(3)), unreached(&of(3), &of(5))),
        (vec![(8, 8, false)], vec![(8, 8, true)])
    );
}

#[test]
fn spirv_without_its_source_is_compared_by_what_its_blocks_compute() {
    let compiled = |usual: &str, rare: &str, passes: &str| {
        let body =
            format!("uint x = src[i]; if (x > 1000u) {{ {rare}; dst[0] = 1u; }} dst[i] = {usual};");
        through("spirv-opt", &format!("{passes} --strip-debug"), &glsl("", &body).1)
            .inspect(WORKLOAD)
    };
    let is_missed = |old: &Inspection, new: &Inspection| {
        let both = [old.changed_lines(new), new.changed_lines(old)].concat();
        both.iter().any(|blocks| !blocks.missed.is_empty())
    };
    for passes in ["--strip-debug", "-O"] {
        let old = compiled("x", "x *= 3u", passes);
        assert!(!is_missed(&old, &compiled("x + 5u", "x *= 3u", passes)));
        assert!(!is_missed(&old, &compiled("x", "x *= 3u", "-O")));
        for rare in ["x *= 4u", "x /= 3u", "x = 3u", ""] {
            assert!(is_missed(&old, &compiled("x", rare, passes)), "{rare} {passes}");
        }
    }
    let assigning = |rare| compiled("x", rare, "--strip-debug");
    assert!(is_missed(&assigning("x = 7u"), &assigning("x = 8u")));
}

#[test]
fn a_changed_branch_within_one_line_of_glsl_must_be_reached() {
    let of = |limit: u32, factor: u32| {
        let body =
            format!("uint x = src[i];\n if (x > {limit}u) {{ x *= {factor}u; }}\n dst[i] = x;");
        glsl("", &body).inspect(WORKLOAD)
    };
    let missed = |new: Inspection, old| new.changed_lines(&old).remove(0).missed;
    assert_eq!(missed(of(1000, 5), of(1000, 3)), [7]);
    assert_eq!(missed(of(2000, 3), of(1000, 3)), [0; 0]);
    assert_eq!(missed(of(10, 5), of(10, 3)), [0; 0]);
}
