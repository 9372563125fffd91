//! The search behind a guess finds inputs that reading the code does not, and says what it could not test.

use shader_bench_record::Status;

use crate::support::{Outcome, Project, repository, shader};

/// A kernel from `x` to `y` that stores `value`.
pub fn kernel(value: &str) -> String {
    let buffers = "@group(0) @binding(0) var<storage, read> x: array<f32>;
        @group(0) @binding(1) var<storage, read_write> y: array<f32>;";
    shader(buffers, &format!("if i >= arrayLength(&y) {{ return; }}\ny[i] = {value};"))
}

fn source(file: &str) -> String {
    std::fs::read_to_string(repository().join("crates/guess/tests/shaders").join(file)).unwrap()
}

/// A project with `source` as `old/k.EXTENSION`, and with an edit of it in `new`.
#[track_caller]
fn edited(source: &str, extension: &str, [old, new]: [&str; 2]) -> Project {
    assert!(source.contains(old), "the source lacks `{old}`");
    let project = Project::empty();
    project.write(&format!("old/k.{extension}"), source);
    project.write(&format!("new/k.{extension}"), source.replacen(old, new, 1));
    project
}

#[track_caller]
pub fn compare(source: &str, extension: &str, edit: [&str; 2]) -> Outcome {
    edited(source, extension, edit).run(&format!("old/k.{extension} new/k.{extension}"))
}

#[track_caller]
fn catches(file: &str, bug: [&str; 2]) -> Outcome {
    let (_, extension) = file.split_once('.').unwrap();
    compare(&source(file), extension, bug).fails(Status::WrongOutput, "")
}

#[test]
fn every_stride_of_a_tensor_matters_whatever_it_is_called() {
    catches("strided.wgsl", ["i3 * p.stride_src03 + ", ""]);
    catches("strided.wgsl", [" + i1 * p.stride_src01", ""]);
    let rewrite = ["r % p.ne1", "r - i2 * p.ne1"];
    compare(&source("strided.wgsl"), "wgsl", rewrite).passes();
}

#[test]
fn init_writes_a_found_problem_that_catches_the_same_at_any_size() {
    let project = edited(&source("strided.wgsl"), "wgsl", ["p.stride_dst3 +", "p.stride_src03 +"]);
    project.bench("init old/k.wgsl").exits(0);
    project.shell("mv old/k.toml k.toml");
    project.run("old new --workloads k.toml").fails(Status::WrongOutput, "");
    let larger = project.run("old old --workloads k.toml --size 3").passes();
    assert!(
        larger.case().notes.iter().all(|note| !note.contains("race")),
        "{:?}",
        larger.case().notes
    );
}

#[test]
fn workgroups_that_draw_tickets_are_several_and_their_tiles_are_in_order() {
    catches("ticket.wgsl", ["63u - l", "l"]);
    compare(&source("ticket.wgsl"), "wgsl", ["* 64u", "<< 6u"]).passes();
}

#[test]
fn words_that_are_cast_to_floats_hold_floats() {
    catches("scene.wgsl", ["+ m.y * p.y", "- 9.0 * m.x * p.y"]);
    catches("dots.wgsl", ["dots[i].colour", "dots[i].radii"]);
    compare(&source("dots.wgsl"), "wgsl", ["v % 2u", "v & 1u"]).passes();
}

#[test]
fn a_softmax_gets_a_row_that_begins_with_a_mask() {
    let two_passes = "for (var c = 1u; c < p.cols; c++) { m = max(m, x[b + c]); }
    for (var c = 0u; c < p.cols; c++) { s += exp(x[b + c] - m); }";
    let online = "for (var c = 0u; c < p.cols; c++) {
        let k = max(m, x[b + c]); s = s * exp(m - k) + exp(x[b + c] - k); m = k; }";
    catches("rows.wgsl", [two_passes, online]).says("`masked`");
}

#[test]
fn entry_points_run_in_the_order_of_their_data_flow() {
    let source = source("tally.wgsl");
    let [head, tally, average] = source.split("\n\n").collect::<Vec<_>>()[..] else { panic!() };
    let reversed = [head, average, tally].join("\n\n");
    let outcome =
        compare(&reversed, "wgsl", ["f32(i)", "f32(i + 5u)"]).fails(Status::WrongOutput, "");
    assert!(outcome.stderr.find("\"tally\"") < outcome.stderr.find("\"average\""));
}

#[test]
fn a_branch_behind_a_specialisation_constant_is_taken() {
    let project = edited(&source("smooth.comp"), "comp", ["3.0 - 2.0", "3.0 + 2.0"]);
    project.run("old new").fails(Status::WrongOutput, "in the variation");
    compare(&source("smooth.comp"), "comp", ["2.0 * v", "v - v"]).passes();
}

#[test]
fn a_case_of_a_switch_among_the_immediates_is_found_past_a_value_that_no_case_takes() {
    let source = "#version 450
        layout(local_size_x = 64) in;
        layout(push_constant) uniform P { uint op; } p;
        layout(binding = 0) buffer X { float x[]; };
        void main() {
            float gain;
            if (p.op == 1) { gain = 2.0; }
            else if (p.op == 77) { gain = 3.0; }
            else { return; }
            if (gl_GlobalInvocationID.x < x.length()) x[gl_GlobalInvocationID.x] *= gain;
        }";
    compare(source, "comp", ["2.0", "2.5"]).fails(Status::WrongOutput, "");
    compare(source, "comp", ["3.0", "3.5"]).fails(Status::WrongOutput, "");
}

#[test]
fn two_views_of_one_buffer_are_both_read() {
    catches("views.comp", ["a1[4*i+3]", "a1[4*i+2]"]);
    compare(&source("views.comp"), "comp", ["vec4(1))", "vec4(0.5)) * 2.0"]).passes();
}

#[test]
fn an_index_into_a_vector_stays_within_it() {
    let source = "#version 450
        layout(local_size_x = 64) in;
        layout(binding = 0) buffer Dst { float dst[]; };
        layout(binding = 1) readonly buffer Src { vec4 src[]; };
        layout(binding = 2) readonly buffer Pick { uint pick[]; };
        void main() {
            uint i = gl_GlobalInvocationID.x;
            if (i < dst.length()) dst[i] = (src[i] * 2.0)[pick[i]];
        }";
    let chosen = "2.0 * src[i][pick[i] & 3u]";
    compare(source, "comp", ["(src[i] * 2.0)[pick[i]]", chosen]).passes();
}

#[test]
fn the_size_grows_to_an_element_that_only_the_candidate_treats_apart() {
    let source = kernel("x[i] * 2.0");
    let bug = ["x[i] * 2.0;", "x[i] * 2.0;\nif i == 5000u { y[i] = 0.0; }"];
    let outcome = compare(&source, "wgsl", bug).fails(Status::WrongOutput, "[5000]");
    assert_eq!(outcome.ids(), ["k/4099"]);
}

#[test]
fn a_changed_line_whose_result_no_output_shows_is_unchecked() {
    let source = kernel("x[i];\nlet glow = x[i] * 0.3;\ny[i] += min(glow, -1e9) * 1e-20");
    let outcome = compare(&source, "wgsl", ["0.3", "0.7"]).exits(5);
    outcome.says("a fault in these changed lines would show in no output");
}

#[test]
fn a_written_variation_is_checked_with_its_own_lengths_and_passes() {
    let project = edited(&kernel("x[i]"), "wgsl", ["= x[i]", "= select(x[i], 0.0, i == 300u)"]);
    let workload = "sizes = [100]
        buffers.x = { length = 'n', fill = { random = [1, 2] } }
        buffers.y = { length = 'n', output = true }
        passes = [{ shader = 'k', threads = ['n'] }]\n";
    project.write("k.toml", workload).run("old new --workloads k.toml").passes();
    project.write("k.toml", format!("{workload}variations.long.size = 400"));
    let outcome = project.run("old new --workloads k.toml");
    assert_eq!(outcome.fails(Status::WrongOutput, "in the variation `long`").ids(), ["k/100"]);
    project.write("k.toml", format!("{workload}variations.long.buffers.z.length = 4"));
    project.run("old new --workloads k.toml").refuses("the workload has no [buffers.z]");
}

#[test]
fn a_change_is_unchecked_and_not_blamed_where_the_guess_proves_nothing() {
    let source = kernel("select(0.0, x[i], x[i] == 123.456 + f32(i))");
    let outcome = compare(&source, "wgsl", ["123.456 + f32(i)", "f32(i) + 123.456"]).exits(5);
    assert_eq!(outcome.case().status, Status::NotRunnable);
}

#[test]
fn overrides_whose_defaults_turn_the_kernel_off_get_other_values() {
    let buffers = "override gain = 0.0; override count = 0u;
        @group(0) @binding(0) var<storage, read_write> y: array<f32>;";
    for guard in ["arrayLength(&y)", "min(arrayLength(&y), 64u * count)"] {
        let source =
            shader(buffers, &format!("if i < {guard} {{ y[i] *= 1.0 + gain * f32(i % 4u); }}"));
        compare(&source, "wgsl", ["i % 4u", "i & 3u"]).passes();
        compare(&source, "wgsl", ["i % 4u", "i & 1u"]).fails(Status::WrongOutput, "");
    }
}

#[test]
fn a_divisor_whose_default_is_0_is_not_timed_at_that() {
    let source = "#version 450
        layout(local_size_x = 64) in;
        layout(constant_id = 0) const int factor = 0;
        layout(constant_id = 1) const int mode = 0;
        layout(binding = 0) readonly buffer X { float x[]; };
        layout(binding = 1) buffer Y { float y[]; };
        layout(push_constant) uniform P { int count; };
        void main() {
            int i = int(gl_GlobalInvocationID.x);
            if (i >= count) return;
            if (mode == 0) {
                y[i] = x[i] + x[i / factor] * float(i % factor);
            } else {
                y[i] = x[i] * x[i / factor] + x[i / factor / 2] * float(i / factor + count);
            }
        }";
    compare(source, "comp", ["i % factor", "i - i / factor * factor"]).passes();
}

#[test]
fn an_index_whose_sign_is_tested_is_sometimes_negative() {
    let buffers = "@group(0) @binding(0) var<storage, read> at: array<i32>;
        @group(0) @binding(1) var<storage, read> x: array<f32>;
        @group(0) @binding(2) var<storage, read_write> y: array<f32>;";
    let body = "if i >= arrayLength(&y) { return; }
        var value = f32(at[i] >= 0);
        if at[i] >= 0 { value += x[at[i]]; }
        y[i] = value;";
    let edit = ["f32(at[i] >= 0)", "f32(at[i] >= -1)"];
    compare(&shader(buffers, body), "wgsl", edit).fails(Status::WrongOutput, "");
}

#[test]
fn floats_that_are_only_named_like_one_size_get_different_values() {
    let source = "@group(0) @binding(0) var<uniform> inv_size: vec2f;
        @group(0) @binding(1) var<uniform> input_size: vec2f;
        @fragment fn main(@builtin(position) at: vec4f) -> @location(0) vec4f {
            return vec4f(at.xy * inv_size, at.yx * input_size);
        }";
    compare(source, "wgsl", ["at.yx * input_size", "at.yx * inv_size"])
        .fails(Status::WrongOutput, "");
}

/// A fragment shader that gives `colour`.
fn fragment(colour: &str) -> String {
    format!(
        "@group(0) @binding(0) var picture: texture_2d<f32>;
        @group(0) @binding(1) var filtering: sampler;
        @fragment fn main(@builtin(position) at: vec4f, @location(0) uv: vec2f) -> @location(0) vec4f {{
            let here = textureSample(picture, filtering, uv);
            let beside = textureSample(picture, filtering, uv, vec2(1, 0));
            let half = here / 2.0;
            return {colour};
        }}"
    )
}

#[test]
fn the_depth_and_the_w_of_a_lone_fragment_shader_matter() {
    let source = fragment("here * exp2(-at.z / at.w)");
    for bug in [["at.z", "at.z * at.z"], ["/ at.w", "* at.w"]] {
        compare(&source, "wgsl", bug).fails(Status::WrongOutput, "");
    }
}

#[test]
fn a_sample_with_an_offset_is_of_another_texel() {
    compare(&fragment("half * (here - beside)"), "wgsl", ["here / 2.0", "here * 0.5"]).passes();
}

#[test]
fn a_statement_that_one_value_of_a_constant_leaves_in_the_code_is_run() {
    let source = "#version 450
        layout(local_size_x = 64) in;
        layout(constant_id = 0) const int blend = 0;
        layout(binding = 0) buffer Y { float y[]; };
        layout(binding = 1) readonly buffer X { float x[]; };
        void main() {
            uint i = gl_GlobalInvocationID.x;
            if (i >= y.length()) return;
            float a = x[i], b = y[i], mixed = a * b;
            if (blend == 19) mixed = a - b;
            if (blend == 23) mixed = b - a;
            y[i] = mixed;
        }";
    compare(source, "comp", ["= b - a", "= a - b"]).fails(Status::WrongOutput, "in the variation");
    compare(source, "comp", ["= b - a", "= -(a - b)"]).passes();

    // The other line has the same operation, so only the text tells that this one changed.
    let workload = "sizes = [64]
        buffers.x = { binding = 1, length = 'n', fill = { random = [1, 2] } }
        buffers.y = { binding = 0, length = 'n', fill = { random = [1, 2] }, output = true }
        passes = [{ shader = 'k', threads = ['n'] }]";
    let project = edited(source, "comp", ["= b - a", "= a - b"]);
    project.write("k.toml", workload).run("old new --workloads k.toml").exits(5).says("k.comp:11");
}

#[test]
fn textures_that_serve_as_arrays_get_a_second_batch_and_room_for_a_stray_store() {
    let source = "struct P { width: i32, height: i32, batches: i32 }
        @group(0) @binding(0) var<uniform> p: P;
        @group(0) @binding(1) var x: texture_2d<f32>;
        @group(0) @binding(2) var y: texture_storage_2d<rgba32float, write>;
        @compute @workgroup_size(8, 8) fn main(@builtin(global_invocation_id) id: vec3u) {
            let column = 2 * i32(id.x);
            if column >= p.width || i32(id.y) >= p.height * p.batches { return; }
            let batch = i32(id.y) / p.height;
            let row = p.height - 1 - i32(id.y) % p.height;
            let texel = textureLoad(x, vec2i(column, row + batch * p.height), 0);
            textureStore(y, vec2i(column, i32(id.y)), texel);
            if column + 1 < p.width { textureStore(y, vec2i(column + 1, i32(id.y)), -texel); }
        }";
    compare(source, "wgsl", ["row + batch * p.height", "row"]).fails(Status::WrongOutput, "");
    compare(source, "wgsl", ["column + 1 <", "column <"]).fails(Status::WrongOutput, "");
    compare(source, "wgsl", ["i32(id.y) % p.height", "i32(id.y) + batch * p.height"]).passes();
}

#[test]
fn an_output_that_the_timed_inputs_leave_alone_is_checked_where_it_is_written() {
    let buffers = "override lanes = 1u;
        @group(0) @binding(0) var<storage, read> x: array<f32>;
        @group(0) @binding(1) var<storage, read_write> narrow: array<f32>;
        @group(0) @binding(2) var<storage, read_write> wide: array<vec4f>;";
    let body = "if i >= arrayLength(&x) { return; }
        if lanes == 4u {
            wide[i] = vec4f(x[i] * 3.0);
        } else {
            narrow[i] = x[i] * 2.0;
        }";
    let source = shader(buffers, body);
    compare(&source, "wgsl", ["x[i] * 2.0", "x[i] + x[i]"]).passes();
    compare(&source, "wgsl", ["* 3.0", "* 4.0"]).fails(Status::WrongOutput, "in the variation");
}

#[test]
fn offsets_from_a_counter_are_compared_by_the_interpreter_alone() {
    let buffers = "struct Run { length: u32, start: u32 }
        @group(0) @binding(0) var<storage, read> x: array<u32>;
        @group(0) @binding(1) var<storage, read_write> runs: array<Run>;
        @group(0) @binding(2) var<storage, read_write> used: atomic<u32>;";
    let body = "if i >= arrayLength(&x) { return; }
        let length = x[i] % 8u + 1u;
        let start = atomicAdd(&used, length);
        runs[i] = Run(length, start);";
    let source = shader(buffers, body);
    compare(&source, "wgsl", ["% 8u + 1u", "% 8u + 2u"]).fails(Status::WrongOutput, "");
    compare(&source, "wgsl", ["x[i] % 8u", "(x[i] & 7u)"]).passes();
    let outcome = compare(&source, "wgsl", ["length, start)", "length, start + length)"]);
    outcome.exits(5).says("differ when they are interpreted");
}

#[test]
fn a_change_of_a_points_size_does_not_pass() {
    let source = "#version 450
        layout(location = 0) in vec3 position;
        layout(location = 1) in float radius;
        void main() {
            gl_Position = vec4(position.xy, 0.5 + 0.4 * position.z, 1.0);
            gl_PointSize = 8.0 * radius;
        }";
    compare(source, "vert", ["8.0 *", "9.0 *"]).exits(5).says("position or size");
    compare(source, "vert", ["8.0 * radius", "radius / 0.125"]).passes();
}

#[test]
fn a_shader_that_always_stores_out_of_bounds_is_still_searched() {
    let buffers = "struct P { limit: f32 }
        @group(0) @binding(0) var<uniform> p: P;
        @group(0) @binding(1) var<storage, read> x: array<f32>;
        @group(0) @binding(2) var<storage, read_write> y: array<f32>;
        @group(0) @binding(3) var<storage, read_write> flags: array<u32, 16>;";
    let body = "if i >= arrayLength(&y) { return; }
        flags[i] = 1u;
        y[i] = x[i];
        if p.limit > 40.0 {
            y[i] = x[i] * 2.0;
        }";
    compare(&shader(buffers, body), "wgsl", ["* 2.0", "* 2.5"]).fails(Status::WrongOutput, "");
}

#[test]
fn a_changed_test_that_never_held_is_unchecked() {
    let buffers = "@group(0) @binding(0) var<storage, read> x: array<u32>;
        @group(0) @binding(1) var<storage, read_write> y: array<u32>;";
    let body = "if i >= arrayLength(&y) { return; }
        y[i] = x[i];
        if (x[i] ^ (x[i] >> 7u)) * 2654435761u + i == 123456789u {
            y[i] = 0u;
        }";
    compare(&shader(buffers, body), "wgsl", ["+ i ==", "- i =="]).exits(5).says("k.wgsl:8");
}

#[test]
fn a_change_of_an_index_that_is_stored_as_a_float_does_not_pass() {
    let buffers = "@group(0) @binding(0) var<storage, read_write> y: array<vec2f>;";
    let source = shader(
        buffers,
        "if i < arrayLength(&y) { y[i] = vec2f(bitcast<f32>(3u * i + 1u), f32(i)); }",
    );
    assert_ne!(compare(&source, "wgsl", ["+ 1u", "+ 2u"]).code, Some(0));
    compare(&source, "wgsl", ["3u * i", "i + 2u * i"]).passes();
}

#[test]
fn the_high_bits_of_an_integer_texture_are_set() {
    let buffers = "@group(0) @binding(0) var x: texture_2d<u32>;
        @group(0) @binding(1) var y: texture_storage_2d<r32uint, write>;";
    let body = "if any(id.xy >= textureDimensions(y)) { return; }
        let word = textureLoad(x, id.xy, 0).r;
        textureStore(y, id.xy, vec4u(word % 32u + (word >> 20u) * 3u));";
    compare(&shader(buffers, body), "wgsl", ["* 3u", "* 5u"]).fails(Status::WrongOutput, "");
}

#[test]
fn divisors_that_take_an_index_apart_are_multiples_of_each_other() {
    let buffers = "struct P { count: u32, plane: u32, width: u32, pitch: u32 }
        @group(0) @binding(0) var<uniform> p: P;
        @group(0) @binding(1) var<storage, read_write> y: array<u32>;";
    let body = "if i >= p.count { return; }
        let rest = i % p.plane;
        y[i] = i / p.plane * 10000u + rest / p.width * 100u + rest % p.width;";
    let source = shader(buffers, body);
    compare(&source, "wgsl", ["rest % p.width", "i % p.width"]).passes();
    compare(&source, "wgsl", ["rest / p.width", "i / p.width"]).fails(Status::WrongOutput, "");
}

#[test]
fn a_second_result_in_one_buffer_gets_an_offset_that_clears_the_first() {
    let buffers = "struct P { rows: u32, second: u32 }
        @group(0) @binding(0) var<uniform> p: P;
        @group(0) @binding(1) var<storage, read> x: array<f32>;
        @group(0) @binding(2) var<storage, read_write> y: array<f32>;";
    let body = "var sum = 0.0;
        for (var row = 0u; row < p.rows; row++) {
            sum += x[row + i];
            y[i * p.rows + row] = sum;
        }
        y[p.second + i] = 2.0 * sum;";
    let source = shader(buffers, body);
    compare(&source, "wgsl", ["2.0 * sum", "sum + sum"]).passes();
    compare(&source, "wgsl", ["2.0 * sum", "3.0 * sum"]).fails(Status::WrongOutput, "");
}

#[test]
fn settings_in_an_array_of_open_length_are_searched() {
    let buffers = "@group(0) @binding(0) var<storage, read> limits: array<vec2f>;
        @group(0) @binding(1) var<storage, read_write> y: array<f32>;";
    let body = "if i >= arrayLength(&y) { return; }
        y[i] = f32(i) * limits[0].y;
        if limits[1].x > 50.0 {
            y[i] += 1.0;
        }";
    compare(&shader(buffers, body), "wgsl", ["+= 1.0", "+= 9.0"]).fails(Status::WrongOutput, "");
}

#[test]
fn two_views_of_one_buffer_each_get_whole_elements() {
    let source = "#version 450
        layout(local_size_x = 64) in;
        struct Five { uint words[5]; };
        struct Six { uint words[6]; };
        layout(binding = 0) buffer A { Five fives[]; };
        layout(binding = 0) buffer B { Six sixes[]; };
        layout(push_constant) uniform P { uint count, wide; };
        void main() {
            uint i = gl_GlobalInvocationID.x;
            if (i >= count) return;
            if (wide == 1) sixes[i].words[5] = 2 * i;
            else fives[i].words[4] = 3 * i;
        }";
    compare(source, "comp", ["2 * i", "i + i"]).passes();
}

#[test]
fn a_count_that_is_a_constant_gets_values_for_two_rounds_and_for_a_tail_of_one() {
    let source = "#version 450
        layout(local_size_x = 64) in;
        layout(constant_id = 0) const int depth = 0;
        layout(binding = 0) readonly buffer X { float x[]; };
        layout(binding = 1) buffer Y { float y[]; };
        shared float tile[64];
        void main() {
            uint i = gl_GlobalInvocationID.x, lane = gl_LocalInvocationID.x;
            float sum = 0.0;
            int at = 0;
            for (; at + 7 < depth; at += 8) {
                tile[lane] = x[i + at];
                barrier();
                sum += tile[63 - lane];
                barrier(); // before the next round
            }
            if (at < depth) sum += x[i];
            y[i] = sum;
        }";
    compare(source, "comp", ["barrier(); // before", "// before"]).fails(Status::WrongOutput, "");
    compare(source, "comp", ["(at < depth)", "(at + 1 < depth)"]).fails(Status::WrongOutput, "");
    compare(source, "comp", ["63 - lane", "lane ^ 63u"]).passes();
}

#[test]
fn a_changed_factor_is_tried_where_the_other_factor_is_not_zero() {
    let buffers = "override axis = 233u;
        struct P { count: u32, width: u32, step: u32 }
        @group(0) @binding(0) var<uniform> p: P;
        @group(0) @binding(1) var<storage, read> x: array<f32>;
        @group(0) @binding(2) var<storage, read_write> y: array<f32>;";
    let body = "if i >= p.count { return; }
        var batch = 0u;
        for (var k = 0u; k < p.width % 4u + 4u; k++) { batch += select(0u, i % 3u, k == axis); }
        y[i] = x[batch * p.step + i] + f32(p.width);";
    let source = shader(buffers, body);
    compare(&source, "wgsl", ["batch * p.step", "batch * p.width"]).fails(Status::WrongOutput, "");
}

#[test]
fn a_limit_that_no_input_meets_cannot_be_dropped_unseen() {
    let limited = "f32(min(u32(sin(x[i]) * 8.0 + 8.0), 31u))";
    let edit = [limited, "f32(u32(sin(x[i]) * 8.0 + 8.0))"];
    compare(&kernel(limited), "wgsl", edit).exits(5).says("would show in no output");
    compare(&kernel(limited), "wgsl", ["* 8.0 + 8.0)", "* 8.0 + 4.0 + 4.0)"]).passes();
}

#[test]
fn a_float_that_stands_for_a_count_is_not_cut_to_zero() {
    let buffers = "@group(0) @binding(0) var<uniform> cells: vec2f;
        @group(0) @binding(1) var<storage, read> x: array<u32>;
        @group(0) @binding(2) var<storage, read_write> y: array<u32>;";
    let body = "if i >= arrayLength(&y) { return; }\ny[i] = x[i] * u32(cells.x) * u32(cells.y);";
    let outcome = compare(&shader(buffers, body), "wgsl", ["cells.y", "cells.x"]);
    assert!(!outcome.fails(Status::WrongOutput, "").stdout.contains("in the variation"));
}

#[test]
fn views_of_one_size_may_name_their_members_otherwise() {
    let source = "#version 450
        layout(local_size_x = 64) in;
        struct Apart { float d; float m; };
        struct Joined { vec2 dm; };
        layout(binding = 0) readonly buffer A { Apart apart[]; };
        layout(binding = 0) readonly buffer J { Joined joined[]; };
        layout(binding = 1) buffer Y { float y[]; };
        void main() {
            uint i = gl_GlobalInvocationID.x;
            if (i < y.length()) y[i] = joined[i].dm.x * 2.0 + apart[i].m;
        }";
    compare(source, "comp", ["dm.x * 2.0", "dm.x + apart[i].d"]).passes();
    compare(source, "comp", ["dm.x", "dm.y"]).fails(Status::WrongOutput, "");
}

#[test]
fn a_change_that_the_adapter_cannot_run_on_a_guess_is_unchecked_and_not_blamed() {
    let source = kernel("x[i] * 2.0 + f32(tile[i])") + "var<workgroup> tile: array<u32, 100000>;";
    let outcome = compare(&source, "wgsl", ["x[i] * 2.0", "x[i] + x[i]"]);
    assert_eq!(outcome.exits(5).statuses(), [Status::Unsupported]);
}

#[test]
fn a_member_may_be_bytes_in_one_view_and_wider_in_another() {
    let source = "#version 450
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        layout(local_size_x = 64) in;
        struct Wide { uint16_t qs[2]; };
        struct Narrow { uint8_t qs[4]; };
        layout(binding = 0) readonly buffer W { Wide wide[]; };
        layout(binding = 0) readonly buffer N { Narrow narrow[]; };
        layout(binding = 1) buffer Y { uint y[]; };
        void main() {
            uint i = gl_GlobalInvocationID.x;
            if (i < y.length()) y[i] = uint(wide[i].qs[0]) + uint(narrow[i].qs[3]);
        }";
    compare(source, "comp", ["qs[3]", "qs[2]"]).fails(Status::WrongOutput, "");
    let swapped = source.replace(
        "uint(wide[i].qs[0]) + uint(narrow[i].qs[3])",
        "uint(narrow[i].qs[3]) + uint(wide[i].qs[0])",
    );
    compare(&swapped, "comp", ["qs[3]", "qs[2]"]).fails(Status::WrongOutput, "");
}
