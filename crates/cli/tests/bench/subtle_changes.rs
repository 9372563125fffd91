//! Changes that are reached on any input, and show on few. A guess finds those, or says that it has not.

use shader_bench_record::Status;

use crate::search::{compare, kernel};
use crate::support::{Project, shader};

#[track_caller]
pub fn is_caught(source: &str, bug: [&str; 2]) {
    compare(source, "wgsl", bug).fails(Status::WrongOutput, "");
}

/// A kernel from `x` to `y`, with these members in its uniform `p`.
pub fn with_settings(members: &str, body: &str) -> String {
    let buffers = format!(
        "struct P {{ {members} }}
        @group(0) @binding(0) var<uniform> p: P;
        @group(0) @binding(1) var<storage, read> x: array<f32>;
        @group(0) @binding(2) var<storage, read_write> y: array<f32>;"
    );
    shader(&buffers, &format!("if i >= arrayLength(&y) {{ return; }}\n{body}"))
}

fn fragment(declarations: &str, body: &str) -> String {
    format!(
        "{declarations}
        @group(1) @binding(0) var filtering: sampler;
        @fragment fn main(@builtin(position) at: vec4f, @location(0) uv: vec2f) -> @location(0) vec4f {{
            {body}
        }}"
    )
}

#[test]
fn a_changed_entry_of_a_table_is_picked() {
    let entries = Vec::from_iter((1..=60).map(|entry| format!("{entry}.5"))).join(",\n");
    let body = format!("var table = array({entries});\ny[i] = x[i] * table[p.row * 3u + 1u];");
    let source = with_settings("row: u32", &body);
    is_caught(&source, ["23.5", "-23.5"]);
    compare(&source, "wgsl", ["p.row * 3u + 1u", "1u + 3u * p.row"]).passes();
}

#[test]
fn a_tie_that_goes_the_other_way_does_not_pass() {
    let source =
        kernel("select(1.0, 2.0, abs(x[i] - x[i ^ 1u]) * 0.37 < abs(x[i ^ 2u]) * 0.74) * x[i]");
    assert_ne!(compare(&source, "wgsl", ["0.37 <", "0.37 <="]).code, Some(0));
    let source = kernel("select(1.0, 2.0, x[i] < 0.3) * x[i]");
    is_caught(&source, ["< 0.3", "<= 0.3"]);
    compare(&source, "wgsl", ["1.0, 2.0, x[i] < 0.3", "2.0, 1.0, x[i] >= 0.3"]).passes();
}

#[test]
fn a_line_that_is_right_only_in_the_first_turn_does_not_pass() {
    let body = "var sum = x[i];
        var light = 1.0;
        for (var tile = 0u; tile < p.tiles; tile++) {
            let at = tile * 8u + i % 8u;
            sum += light * x[at];
            light = 0.0;
        }
        y[i] = sum;";
    let source = with_settings("tiles: u32", body);
    compare(&source, "wgsl", ["tile * 8u + ", ""]).exits(5).says("would show in no output");
    let lit = source.replace("light = 0.0", "light *= 0.5");
    compare(&lit, "wgsl", ["tile * 8u", "(tile << 3u)"]).passes();
}

#[test]
fn a_guard_that_never_turned_anything_away_cannot_be_dropped_unseen() {
    let body = "if i >= arrayLength(&y) || sin(x[i]) > 2.0 { return; }\ny[i] = x[i];";
    let edit = [" || sin(x[i]) > 2.0", ""];
    compare(&with_settings("unused: u32", body), "wgsl", edit).exits(5);
}

#[test]
fn a_difference_that_a_threshold_always_hides_is_unchecked() {
    let body = "let density = sin(x[i]) * 0.25;
        let is_solid = density > 3.0;
        y[i] = select(x[i], 0.0, is_solid);";
    let source = with_settings("unused: u32", body);
    compare(&source, "wgsl", ["sin(", "cos("])
        .exits(5)
        .says("gives other results than the baseline's");
    compare(&source, "wgsl", ["* 0.25", "/ 4.0"]).passes();
}

#[test]
fn arithmetic_that_differs_only_for_values_that_were_never_tried_is_unchecked() {
    let body = "let depth = textureSample(depths, filtering, uv).a;
        return vec4f(uv * abs(depth), 0.5 * depth, 1.0);";
    let source = fragment("@group(0) @binding(0) var depths: texture_2d<f32>;", body);
    assert_ne!(compare(&source, "wgsl", ["abs(depth)", "depth"]).code, Some(0));
    compare(&source, "wgsl", ["abs(depth)", "sqrt(depth * depth)"]).passes();
}

#[test]
fn arithmetic_behind_tests_that_few_values_pass_is_still_compared() {
    let body = "y[i] = x[i];
        var rare = 0.0;
        for (var k = 0u; k < p.count % 4u; k++) {
            if bitcast<u32>(x[k]) * 2654435761u == 305419897u { rare += x[k]; }
        }
        if x[i ^ 1u] < -1.9 { if x[i ^ 2u] < -0.5 {
            y[i] = 2.0 * x[i] + rare * x[i ^ 1u] * x[i ^ 2u];
        } }";
    let source = with_settings("count: u32", body);
    compare(&source, "wgsl", ["+ rare *", "- rare *"]).exits(5).says("on random values");
}

#[test]
fn a_dropped_reset_is_unchecked_if_nothing_that_uses_the_sum_was_reached() {
    let body = "var sum = 0.0;
        for (var k = 0u; k < p.count % 8u; k++) { sum += x[i ^ k]; }
        y[i] = x[i] + sum;
        sum = 0.0; // anew
        var hits = 0u;
        for (var k = 0u; k < p.count % 8u; k++) {
            if bitcast<u32>(x[i ^ k]) * 2654435761u == 305419897u { sum += x[k]; hits++; }
        }
        if hits > 0u { y[i] += sum / f32(hits); }";
    compare(&with_settings("count: u32", body), "wgsl", ["sum = 0.0; // anew", ""])
        .exits(5)
        .says("would show in no output");
}

#[test]
fn a_dropped_reset_is_unchecked_if_the_sum_was_never_added_to() {
    let body = "var sum = vec2(0.0);
        for (var k = 0u; k < p.count % 8u; k++) {
            if bitcast<u32>(x[i ^ k]) * 2654435761u == 305419897u { sum += x[k]; }
        }
        y[i] = x[i] + sum.x + sum.y;
        sum = vec2(0.0); // anew
        for (var k = 0u; k < p.count % 8u; k++) { if x[k] > 0.0 { sum.x += x[i ^ k]; } }
        if sum.x > 0.0 { sum.y = x[i]; }
        y[i] += sum.x * sum.y;";
    compare(&with_settings("count: u32", body), "wgsl", ["sum = vec2(0.0); // anew", ""])
        .exits(5)
        .says("would show in no output");
}

#[test]
fn arithmetic_may_count_on_the_tests_before_it() {
    let body = "if i >= p.count { return; }\ny[i] = x[i] - x[(i + 1u) % p.count];";
    let edit = ["(i + 1u) % p.count", "select(i + 1u, 0u, i + 1u == p.count)"];
    compare(&with_settings("count: u32", body), "wgsl", edit).passes();
}

#[test]
fn loads_and_samples_of_one_line_may_change_places() {
    let body =
        "return textureSample(first, filtering, uv) + textureSample(first, filtering, uv * 0.3);";
    let source = fragment("@group(0) @binding(0) var first: texture_2d<f32>;", body);
    let swapped = "uv * 0.3) + textureSample(first, filtering, uv)";
    compare(&source, "wgsl", ["uv) + textureSample(first, filtering, uv * 0.3)", swapped]).passes();
}

#[test]
fn a_distance_is_never_held_against_a_negative_radius() {
    let body = "let to = vec2(x[i], x[i ^ 1u]) - p.centre;
        y[i] = x[i];
        if length(to) < p.radius + 0.01 { y[i] = p.radius * to.x; }";
    let source = with_settings("centre: vec2f, radius: f32", body);
    let squared = "dot(to, to) < (p.radius + 0.01) * (p.radius + 0.01)";
    compare(&source, "wgsl", ["length(to) < p.radius + 0.01", squared]).passes();
    is_caught(&source, ["length(to)", "dot(to, to)"]);
}

#[test]
fn a_line_that_only_moves_need_not_matter() {
    let body = "let fade = select(0.0, 1.0, sin(p.time) > 2.0);
        let base = x[i];
        let glow = p.glow * p.time;
        y[i] = base + fade * glow;";
    let source = with_settings("time: f32, glow: f32", body);
    compare(&source, "wgsl", ["p.glow * p.time", "(p.time * p.glow)"]).passes();
    compare(&source, "wgsl", ["p.glow * p.time", "p.glow * p.glow"]).exits(5);
}

#[test]
fn a_build_is_not_blamed_for_differing_where_the_baseline_is_undefined() {
    let source = "#version 450
        layout(local_size_x = 64) in;
        layout(binding = 0) readonly buffer X { float x[]; };
        layout(binding = 1) writeonly buffer Y { uint y[]; };
        void main() {
            uint i = gl_GlobalInvocationID.x;
            if (i >= y.length()) return;
            uint parts = i % 4u;
            y[i] = uint(abs(x[i]) * 900.0) / parts + 1u;
        }";
    let edit = ["/ parts", "/ max(parts, 1u)"];
    compare(source, "comp", edit).exits(5).says("the baseline's output is not defined");

    let workload = "sizes = [256]
        buffers.x = { binding = 0, length = 'n', fill = { random = [-1.0, 1.0] } }
        buffers.y = { binding = 1, length = 'n', output = true }
        passes = [{ shader = 'k', threads = ['n'] }]";
    let project = Project::empty();
    project.write("w.toml", workload).write("a/k.comp", source);
    project.write("b/k.comp", source.replace(edit[0], edit[1]));
    project.run("--workloads . a b").exits(5).says("the baseline's output is not defined");
    project.replace("b/k.comp", "+ 1u;", "+ 2u;");
    project.run("--workloads . a b").fails(Status::WrongOutput, "values differ");
}

#[test]
fn operands_that_a_line_only_hands_on_must_matter() {
    let body = "let pair = vec2(x[i], x[i ^ 1u]);
        let turned = pair.xy;
        let fade = select(0.0, 1.0, sin(p.time) > 2.0);
        y[i] = x[i] + fade * (turned.x * 3.0 + turned.y);";
    compare(&with_settings("time: f32", body), "wgsl", ["pair.xy", "pair.yx"]).exits(5);
}

#[test]
fn a_level_that_is_always_clamped_is_moved_into_the_texture() {
    let texture = "@group(0) @binding(0) var t: texture_2d<f32>;
        @group(0) @binding(1) var<uniform> spread: f32;";
    let body = "let level = 0.5 * log2(spread * (0.1 + 0.1 * uv.x));
        return textureSampleLevel(t, filtering, uv, level);";
    let source = fragment(texture, body);
    is_caught(&source, ["0.5 * log2", "log2"]);
    compare(&source, "wgsl", ["0.1 + 0.1 * uv.x", "0.1 * (1.0 + uv.x)"]).passes();
}

#[test]
fn a_side_whose_parity_is_asked_for_is_tried_both_ways() {
    let body = "let odd = textureDimensions(t) & vec2(1u);
        let corner = 2u * vec2u(at.xy);
        return textureLoad(t, corner, 0) + textureLoad(t, corner + vec2(1u + odd.x, 1u + odd.y), 0);";
    is_caught(&fragment("@group(0) @binding(0) var t: texture_2d<f32>;", body), ["odd.y", "odd.x"]);
}

#[test]
fn two_textures_that_are_both_measured_get_different_sizes() {
    let textures = "@group(0) @binding(0) var a: texture_2d<f32>;
        @group(0) @binding(1) var b: texture_2d<f32>;";
    let body = "let first = at.xy / vec2f(textureDimensions(a));
        let second = at.xy / vec2f(textureDimensions(b));
        return textureSample(a, filtering, first) * textureSample(b, filtering, second);";
    is_caught(&fragment(textures, body), ["Dimensions(b)", "Dimensions(a)"]);
}

#[test]
fn a_count_that_only_picks_a_mode_is_no_size() {
    let declarations = "struct P { image_count: u32 }
        @group(0) @binding(0) var<uniform> p: P;
        @group(0) @binding(1) var t: texture_2d<f32>;";
    let body = "let colour = textureSample(t, filtering, uv);
        if p.image_count == 2u {
            return colour.bgra;
        }
        return colour;";
    is_caught(&fragment(declarations, body), ["bgra", "brga"]);
}

#[test]
fn a_divisor_is_never_zero_although_wgsl_defines_that() {
    let body = "y[i] = x[i / (p.taps * p.channels)];";
    let source = with_settings(
        "taps: u32, channels: u32",
        &format!("if p.taps == 0u {{ y[i] = 1.0; }}\n{body}"),
    );
    let edit = ["i / (p.taps * p.channels)", "i / p.channels / p.taps"];
    assert_eq!(compare(&source, "wgsl", edit).statuses(), [Status::Ok]);
}

#[test]
fn a_tree_has_links_that_end() {
    let buffers = "@group(0) @binding(0) var<storage, read> x: array<f32>;
        @group(0) @binding(1) var<storage, read> keys: array<f32>;
        @group(0) @binding(2) var<storage, read> children: array<u32>;
        @group(0) @binding(3) var<storage, read_write> y: array<f32>;";
    let body = "if i >= arrayLength(&y) { return; }
        var node = 0u;
        var nearest = 9.0;
        while node != 0xffffffffu {
            nearest = min(nearest, abs(keys[node] - x[i]));
            node = children[2u * node + u32(x[i] > keys[node])];
        }
        y[i] = nearest;";
    is_caught(&shader(buffers, body), ["x[i] > keys", "x[i] > 0.5 * keys"]);
    compare(&shader(buffers, body), "wgsl", ["2u * node", "node + node"]).passes();
}

/// Triangles in one plane, each of one colour.
fn sprites(position: &str) -> String {
    format!(
        "struct Out {{ @builtin(position) position: vec4f, @location(0) colour: vec4f }}
        @group(0) @binding(0) var<uniform> view: mat4x4f;
        @group(0) @binding(1) var<uniform> world: mat4x4f;
        @vertex fn corner(@location(0) pos: vec2f, @location(1) colour: vec4f) -> Out {{
            return Out({position}, colour);
        }}
        @fragment fn paint(own: Out) -> @location(0) vec4f {{
            return own.colour * own.colour.a;
        }}"
    )
}

#[test]
fn rounding_does_not_decide_which_of_two_flat_triangles_is_on_top() {
    let source = sprites("view * world * vec4(pos, 0.0, 1.0)");
    compare(&source, "wgsl", ["world * vec4(pos, 0.0, 1.0)", "(world * vec4(pos, 0.0, 1.0))"])
        .passes();
}

#[test]
fn a_mesh_that_is_scaled_up_is_brought_into_view() {
    is_caught(&sprites("view * vec4(pos * 4096.0 + 9000.0, 0.0, 1.0)"), ["colour.a", "colour.r"]);
}

#[test]
fn a_count_beside_floats_in_a_copied_struct_stays_small() {
    let source = "#version 450
        layout(local_size_x = 64) in;
        struct Level { uint first; uint count; uint start; uint more; float error; };
        struct Mesh { float radius; uint levels; Level own[8]; };
        layout(binding = 0) readonly buffer M { Mesh meshes[]; };
        layout(binding = 1) writeonly buffer Y { float y[]; };
        void main() {
            uint i = gl_GlobalInvocationID.x;
            if (i >= y.length()) return;
            Mesh mesh = meshes[i];
            float sum = mesh.radius;
            for (uint at = 0; at < mesh.levels; at++) sum += mesh.own[at % 8].error;
            y[i] = sum * 2.0;
        }";
    let outcome = compare(source, "comp", ["sum * 2.0", "sum + sum"]).passes();
    assert!(!outcome.stderr.contains("f32_bits"), "{}", outcome.stderr);
}

#[test]
fn a_guess_that_never_ends_does_not_reach_the_device() {
    let body = "var v = x[i];\nwhile v < 1e30 { v = fract(v) + 0.25; }\ny[i] = v * 2.0;";
    let outcome = compare(&with_settings("unused: u32", body), "wgsl", ["v * 2.0", "v + v"]);
    let outcome = outcome.exits(5).says("might hang a GPU");
    assert_eq!(outcome.case().baseline.first_call_ns, None);
}

#[test]
fn nor_does_a_candidate_that_never_ends_on_a_guess() {
    let body = "var v = abs(x[i]);\nwhile v < 5.0 { v = v + 0.25; }\ny[i] = v;";
    let outcome = compare(&with_settings("unused: u32", body), "wgsl", ["v + ", "fract(v) + "]);
    let outcome = outcome.exits(5).says("loops far longer than the baseline");
    assert_eq!(outcome.case().candidate.first_call_ns, None);
}
