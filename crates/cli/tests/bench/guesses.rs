//! Guessed inputs expose bugs that symmetry would hide, and let right kernels pass.

use shader_bench_record::Status;

use crate::support::{Outcome, Project, shader};

const X_AND_Y: &str = "@group(0) @binding(1) var<storage, read> x: array<f32>;
@group(0) @binding(2) var<storage, read_write> y: array<f32>;";

/// A kernel from `x` to `y`, with these members in `u`.
fn kernel(members: &str, body: &str) -> String {
    let uniform = format!("struct U {{ {members} }} @group(0) @binding(0) var<uniform> u: U;");
    shader(&format!("{uniform}\n{X_AND_Y}"), body)
}

/// Compares `source` with itself after an edit, as WGSL or as SPIR-V without names.
#[track_caller]
fn compare(source: &str, [old, new]: [&str; 2], extension: &str) -> Outcome {
    assert!(source.contains(old), "the source lacks `{old}`");
    let project = Project::empty();
    project.write("a.wgsl", source).write("b.wgsl", source.replacen(old, new, 1));
    if extension == "spv" {
        project.shell("naga a.wgsl a.spv && naga b.wgsl b.spv");
    }
    project.run(&format!("--baseline a.{extension} --candidate b.{extension}"))
}

#[track_caller]
fn tells_apart_in(extension: &str, source: &str, rewrite: [&str; 2], bugs: &[[&str; 2]]) {
    compare(source, rewrite, extension).passes();
    for &bug in bugs {
        compare(source, bug, extension).fails(Status::WrongOutput, "");
    }
}

/// The rewrite passes, and each of the bugs is caught.
#[track_caller]
fn tells_apart(source: &str, rewrite: [&str; 2], bugs: &[[&str; 2]]) {
    tells_apart_in("wgsl", source, rewrite, bugs);
}

const WIDER: [&str; 2] = ["size(64)", "size(256)"];

#[test]
fn members_components_and_matrix_cells_differ() {
    let body = "y[i] = u.a * x[i] + u.b + (u.m * vec3f(x[i], u.v.x, u.v.y)).z;";
    let source = kernel("a: f32, b: f32, v: vec2f, m: mat3x3f", body);
    let bugs =
        [["u.a * x[i] + u.b", "u.b * x[i] + u.a"], ["u.v.x", "u.v.y"], ["u.m", "transpose(u.m)"]];
    tells_apart(&source, WIDER, &bugs);
    let immediates = source.replace("@group(0) @binding(0) var<uniform>", "var<immediate>");
    tells_apart(&immediates, WIDER, &bugs[..1]);
}

#[test]
fn loops_turn_and_offsets_move_whatever_their_names() {
    let body = "if i >= u.c { return; }
        var v = x[i + u.a];
        for (var k = 0u; k < u.b; k++) { v = 0.9 * v + 0.1; }
        y[i] = v;";
    let bugs =
        [["i + u.a", "i"], ["k < u.b", "k < 1u"], ["k < u.b", "k < u.a"], ["i >= u.c", "i > u.c"]];
    for extension in ["wgsl", "spv"] {
        tells_apart_in(extension, &kernel("a: u32, b: u32, c: u32", body), WIDER, &bugs);
    }
}

#[test]
fn a_guarded_kernel_gets_a_tail() {
    let source = shader(X_AND_Y, "if i < arrayLength(&y) { y[i] = 2.0 * x[i]; }");
    tells_apart(&source, WIDER, &[["arrayLength(&y)", "arrayLength(&y) / 4u * 4u"]]);
}

#[test]
fn a_grid_is_not_square() {
    let body = "if i >= u.p || id.y >= u.q { return; } y[id.y * u.p + i] = x[i * u.q + id.y];";
    let source = kernel("p: u32, q: u32", body).replace("size(64)", "size(8, 8)");
    tells_apart(&source, ["size(8, 8)", "size(16, 4)"], &[["i * u.q", "i * u.p"]]);
}

#[test]
fn a_grid_without_a_guard_gets_whole_workgroups_and_rows() {
    let body = "var sum = 0.0;
        for (var k = 0u; k < u.inner; k += 2u) { sum += x[id.y * u.inner + k] * x[(k + 1u) * u.outer + i]; }
        y[id.y * u.outer + i] = sum;";
    let source = kernel("outer: u32, inner: u32", body).replace("size(64)", "size(8, 8)");
    tells_apart(&source, ["size(8, 8)", "size(32, 8)"], &[["k < u.inner", "k < u.outer"]]);
}

#[test]
fn a_loop_that_strides_by_the_dispatch_takes_several_turns() {
    let body = "for (var j = i; j < u.a; j += 64u * groups.x) { y[j] = x[j] + 1.0; }";
    let source = kernel("a: u32", body)
        .replace("id: vec3u", "id: vec3u, @builtin(num_workgroups) groups: vec3u");
    tells_apart(&source, ["x[j] + 1.0", "1.0 + x[j]"], &[["64u * groups", "65u * groups"]]);
}

#[test]
fn a_scatter_and_a_compaction_are_deterministic() {
    let places = "@group(0) @binding(3) var<storage, read> places: array<u32>;";
    let scatter = shader(&format!("{X_AND_Y}{places}"), "y[places[i]] = x[i];");
    tells_apart(&scatter, WIDER, &[["y[places[i]] = x[i]", "y[i] = x[places[i]]"]]);
    let counter = "@group(0) @binding(3) var<storage, read_write> taken: atomic<u32>;";
    let body = "if x[i] > 0.5 { y[atomicAdd(&taken, 1u)] = x[i]; }";
    tells_apart(&shader(&format!("{X_AND_Y}{counter}"), body), WIDER, &[["> 0.5", ">= 0.5"]]);
}

#[test]
fn a_failure_on_unusual_floats_alone_names_their_set() {
    let body = "let top = max(x[i], x[i ^ 1u]); y[i] = exp(x[i] - top) / (exp(x[i] - top) + exp(x[i ^ 1u] - top));";
    let outcome = compare(&shader(X_AND_Y, body), ["max(x[i], x[i ^ 1u])", "0.0"], "wgsl");
    outcome.fails(Status::WrongOutput, "wide");
}

#[test]
fn each_value_of_a_flag_is_checked() {
    let body = "var v = x[i]; if u.a == 1u { v *= 2.0; } else if u.a == 2u { v += 3.0; } else { v -= 4.0; } y[i] = v;";
    tells_apart(&kernel("a: u32", body), WIDER, &[["2.0", "2.5"], ["3.0", "3.5"], ["4.0", "4.5"]]);
}

#[test]
fn what_goes_under_a_logarithm_is_positive() {
    let source = shader(X_AND_Y, "y[i] = log(x[i]) + log(x[i + 1u]) + log(x[i + 2u]);");
    let rewrite = ["log(x[i]) + log(x[i + 1u])", "log(x[i + 1u]) + log(x[i])"];
    tells_apart(&source, rewrite, &[["i + 2u", "i + 1u"]]);
}

#[test]
fn colour_is_neither_clamped_nor_rounded() {
    let source = "@fragment fn main(@location(0) uv: vec2f) -> @location(0) vec4f {
        return vec4f(uv * 8.0, 0.5, 1.0);
    }";
    let bugs = [["uv * 8.0", "min(uv * 8.0, vec2f(1.0))"], ["0.5", "0.501"]];
    tells_apart(source, ["uv * 8.0", "(uv + uv) * 4.0"], &bugs);
}

#[test]
fn no_entry_point_hides_another() {
    let entry = |name: &str, body: &str| shader("", body).replace("main", name);
    let variants = [entry("plain", "y[i] = 2.0 * x[i];"), entry("sum", "y[i] = x[i] + x[i];")];
    let bugs = [["2.0 *", "3.0 *"], ["y[i] = x[i] + x[i];", "if i > 0u { y[i] = x[i] + x[i]; }"]];
    tells_apart(&(X_AND_Y.to_owned() + &variants.concat()), WIDER, &bugs);
    let steps = [entry("first", "y[i] = x[i];"), entry("second", "y[i] = abs(y[i]) + 1.0;")];
    let bugs = [["= x[i]", "= -x[i]"], ["+ 1.0", "+ 2.0"]];
    tells_apart(&(X_AND_Y.to_owned() + &steps.concat()), WIDER, &bugs);
}

#[test]
fn blocks_with_one_member_name_are_different_buffers() {
    let source = |sum: &str| {
        format!(
            "#version 450
            layout(local_size_x = 64) in;
            layout(binding = 0) readonly buffer A {{ float data[]; }} a;
            layout(binding = 1) readonly buffer B {{ float data[]; }} b;
            layout(binding = 2) writeonly buffer C {{ float data[]; }} c;
            void main() {{ uint i = gl_GlobalInvocationID.x; c.data[i] = {sum}; }}"
        )
    };
    let project = Project::empty();
    project.write("a.comp", source("a.data[i] + 2.0 * b.data[i]"));
    project.write("b.comp", source("b.data[i] + 2.0 * a.data[i]"));
    // The instances lose their names, and the members keep theirs.
    project.shell(
        "for k in a b; do glslangValidator -V $k.comp -o named.spv
           spirv-dis --raw-id named.spv | grep -v 'OpName' | spirv-as --target-env vulkan1.0 -o $k.spv -
         done",
    );
    project.run("--baseline a.spv --candidate a.spv").passes();
    project.run("--baseline a.spv --candidate b.spv").fails(Status::WrongOutput, "");
}

#[test]
fn counted_neighbours_are_zeros_and_ones() {
    let cells = X_AND_Y.replace("f32", "u32");
    let source = shader(&cells, "y[i] = u32(x[i] + x[i + 1u] + x[i + 2u] == 2u);");
    tells_apart(&source, WIDER, &[["== 2u", "== 3u"]]);
}

#[test]
fn a_rewrite_may_round_a_uniform_that_the_result_magnifies() {
    let source = kernel("a: f32", "y[i] = x[i] + sin(f32(i % 200u) * pow(u.a, -0.7));");
    tells_apart(&source, ["pow(u.a, -0.7)", "pow(1.0 / u.a, 0.7)"], &[["-0.7", "-0.7001"]]);
}
