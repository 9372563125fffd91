//! Members that a compiler renamed, split, wrapped, dropped or stripped of their names.

use crate::support::*;

/// A kernel with the uniform `args`.
pub fn with_args(structs: &str, members: &str) -> Shader {
    let args = "@group(0) @binding(2) var<uniform> args: Args;";
    wgsl(
        &format!("{structs} struct Args {{ {members} }} {args} {BUFFERS}"),
        "_ = args; dst[i] = src[i];",
    )
}

pub fn valued(value: &str) -> String {
    format!("{WORKLOAD}[buffers.args]\nvalue = {value}\n")
}

#[test]
fn a_member_takes_the_name_that_the_workload_knows_it_by() {
    let source = with_args("", "gain: f32, bias: f32, m: mat2x2f");
    let wrapper = "struct Wrapper { data_0: array<vec2f, 2> }";
    for (other, wanted) in [
        (with_args("", "gain_0: f32, bias_0: f32, m_0: mat2x2f"), "gain@0 bias@4 m@8"),
        (with_args("", "bias_0: f32, gain_0: f32, m_0: mat2x2f"), "bias@0 gain@4 m@8"),
        (with_args("", "x: f32, y: f32, z: mat2x2f"), "gain@0 bias@4 m@8"),
        (with_args("", "both: vec2f, m: mat2x2f"), "gain@0 bias@4 m@8"),
        (
            with_args("", "gain: f32, bias: f32, a: f32, b: f32, c: f32, d: f32"),
            "gain@0 bias@4 m@8",
        ),
        (with_args("", "gain: f32, _pad0: u32, bias: f32, m: mat2x2f"), "gain@0 bias@8 m@16"),
        (with_args("", "bias: f32"), "bias@0"),
        (with_args("", "bias_0: f32"), "bias@0"),
        (
            with_args(wrapper, "m_0: Wrapper, gain: f32, bias: f32")
                .replace("<uniform>", "<storage>"),
            "m@0 gain@16 bias@20",
        ),
        (source.by_naga(true), "gain@0 bias@4 m@8"),
        (source.by_naga(false), "gain@0 bias@4 m@8"),
    ] {
        for value in ["{ m = [1, 2, 3, 4], bias = 2, gain = 3 }", "{ gain = 1, bias = 2, m = 3 }"] {
            for plan in either_way(&valued(value), &source, &other) {
                assert_eq!(members(&plan, "args"), wanted);
            }
        }
    }
}

#[test]
fn a_workload_that_names_a_compilers_members_fits_the_source_too() {
    let source = with_args("", "m: mat2x2f, count: u32");
    for (compiled, value, wanted) in [
        (
            source.by_naga(true),
            "{ m_col0 = 1, m_col1 = 2, count = 3 }",
            "m_col0@0 m_col1@8 count@16",
        ),
        (source.by_naga(false), "{ f0 = 1, f1 = 2, f2 = 3 }", "f0@0 f1@8 f2@16"),
        (source.replace("count", "count_0"), "{ m = 1, count_0 = 3 }", "m@0 count_0@16"),
    ] {
        for plan in either_way(&valued(value), &compiled, &source) {
            assert_eq!(members(&plan, "args"), wanted);
        }
    }
}

#[test]
fn the_sources_names_serve_where_every_build_is_compiled() {
    let compiled = with_args("", "m: mat3x2f, count_0: u32").by_naga(true);
    for plan in plans(&valued("{ m = [1, 2, 3, 4, 5, 6], count = 3 }"), [&compiled, &compiled]) {
        assert_eq!(members(&plan, "args"), "m@0 count@24");
        assert_eq!(plan.find("args").unwrap().1.layout.fields[0].levels, [(3, 8), (2, 4)]);
    }
}

#[test]
fn a_matrix_that_is_a_whole_uniform_is_joined_again() {
    let source = with_args("", "unused: u32").replace("args: Args", "args: mat2x2f");
    let (named, nameless) = (source.by_naga(true), source.by_naga(false));
    for shaders in [[&source, &named], [&nameless, &source], [&named, &nameless]] {
        for plan in plans(&valued("[1, 2, 3, 4]"), shaders) {
            assert_eq!(members(&plan, "args"), "@0");
        }
    }
}

#[test]
fn a_nameless_build_follows_one_that_has_the_same_members() {
    let (narrow, wide) = (with_args("", "mass: f32"), with_args("", "x: f32, mass: f32"));
    let [_, nameless, _] = plans(&valued("1"), [&narrow, &wide.by_naga(false), &wide]);
    assert_eq!(members(&nameless, "args"), "x@0 mass@4");
}

#[test]
fn a_name_outranks_a_position_so_that_swapped_members_keep_their_values() {
    let (source, workload) =
        (with_args("", "gain: f32, bias: f32"), valued("{ '*' = { random = [0, 1] } }"));
    for (other, wanted) in [
        ("bias: f32, gain: f32", "bias@0 gain@4"),
        // Neither stands where `gain` did, so `other` is a member of its own.
        ("bias: f32, other: f32", "bias@0 other@4"),
    ] {
        assert_eq!(members(&plans(&workload, [&source, &with_args("", other)])[1], "args"), wanted);
    }
}

#[test]
fn a_numbered_member_is_not_taken_for_one_that_was_dropped() {
    let (wide, narrow) = (with_args("", "a: f32, a_1: f32"), with_args("", "a_1: f32"));
    for plan in either_way(&valued("{ a = 1, '*' = 2 }"), &wide, &narrow) {
        assert_eq!(members(&plan, "args"), "a_1@0");
    }
}

#[test]
fn nameless_members_keep_their_values_when_spirv_opt_drops_some() {
    let source = glsl(
        "layout(binding = 0) buffer A { uint src[]; }; layout(binding = 1) buffer B { uint dst[]; };
         layout(binding = 2) uniform Args { uint unread; uint gain; uint spare; uint bias; } args;",
        "dst[i] = src[i] * args.gain + args.bias;",
    );
    let optimised = source.by_spirv_opt("--eliminate-dead-members --strip-debug");
    for plan in
        either_way(&valued("{ unread = 1, gain = 2, spare = 3, bias = 4 }"), &source, &optimised)
    {
        assert_eq!(members(&plan, "args"), "gain@4 bias@12");
    }
    let numbered = valued("{ f0 = 1, f1 = 2, '*' = 0 }");
    let [_, whole] = plans(&numbered, [&optimised, &source]);
    assert_eq!(members(&whole, "args"), "unread@0 f0@4 spare@8 f1@12");
}

#[test]
fn nameless_elements_of_another_size_are_not_guessed_at() {
    let bodies = |members: &str| {
        let buffers = BUFFERS.replacen("array<u32>", "array<Body>", 1);
        wgsl(&format!("struct Body {{ {members} }} {buffers}"), "dst[i] = src[i].mass;")
    };
    let narrow = bodies("mass: u32").by_naga(false);
    let [_, candidate] = plans(WORKLOAD, [&bodies("x: u32, mass: u32"), &narrow]);
    assert_eq!(members(&candidate, "src"), "x@0 mass@4");
    assert_says(&candidate.notes.concat(), "list them as `members`");
}

#[test]
fn immediates_are_matched_in_the_same_way() {
    let stepping = |members: &str| {
        wgsl(
            &format!("struct Step {{ {members} }} var<immediate> step: Step; {BUFFERS}"),
            "_ = step; dst[i] = src[i];",
        )
    };
    let (source, workload) = (
        stepping("first: u32, last: u32"),
        format!("{WORKLOAD}immediates = {{ last = 9, first = 2 }}"),
    );
    for plan in either_way(&workload, &source, &stepping("x: u32, y: u32")) {
        assert_eq!(immediates(&plan), [2, 9]);
    }
    assert_eq!(immediates(&plans(&workload, [&source, &source.by_naga(false)])[1]), [2, 9]);
    let [_, swapped] = plans(&workload, [&source, &stepping("last_0: u32, first_0: u32")]);
    assert_eq!(immediates(&swapped), [9, 2]);
}

#[test]
fn the_largest_struct_is_matched_member_by_member() {
    let list = |suffix: &str| {
        Vec::from_iter((0..16_383).map(|at| format!("m{at}{suffix}: u32"))).join(",")
    };
    let [source, other] =
        ["", "_0"].map(|suffix| with_args("", &list(suffix)).replace("<uniform>", "<storage>"));
    let values = Vec::from_iter((0..16_383).map(|at| format!("m{at} = {at}"))).join(",");
    let [baseline, candidate] = plans(&valued(&format!("{{ {values} }}")), [&source, &other]);
    assert!(baseline.resources == candidate.resources);
    assert_eq!(candidate.notes, [""; 0]);
}
