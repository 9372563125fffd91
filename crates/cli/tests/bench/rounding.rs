//! What rounding in the baseline can do is not blamed on a candidate, and no bug hides behind it.

use shader_bench_record::Status;

use crate::support::{Project, WORKLOAD, kernel, shader};

const NOTE: &str = "by no more than rounding in the baseline can move them";

const PRODUCT: &str = "sizes = [256]
buffers.a = { length = 'n * 64', fill = { random = [-1.0, 1.0] } }
buffers.x = { length = 64, fill = { random = [-1.0, 1.0] } }
buffers.y = { length = 'n', output = true }
passes = [{ shader = 'k', threads = ['n'] }]
";

const SERIAL: &str = "var s = 0.0h;
    for (var c = 0u; c < 64u; c++) { s += a[i * 64u + c] * x[c]; }
    y[i] = f32(s);";
const PAIRED: &str = "var s = vec2h();
    for (var c = 0u; c < 64u; c++) { s[c & 1u] += a[i * 64u + c] * x[c]; }
    y[i] = f32(s.x + s.y);";
const WIDE: &str = "var s = 0.0;
    for (var c = 0u; c < 64u; c++) { s += f32(a[i * 64u + c]) * f32(x[c]); }
    y[i] = s;";

/// A matrix of halves times a vector.
fn product(body: &str) -> String {
    let declarations = "enable f16;
@group(0) @binding(0) var<storage, read> a: array<f16>;
@group(0) @binding(1) var<storage, read> x: array<f16>;
@group(0) @binding(2) var<storage, read_write> y: array<f32>;";
    shader(declarations, body)
}

fn products(workload: &str, baseline: &str, candidate: &str) -> Project {
    Project::new(workload, &product(baseline), &product(candidate))
}

#[test]
fn a_sum_of_halves_may_be_reordered_or_widened_though_it_is_stored_as_f32() {
    products(PRODUCT, SERIAL, PAIRED).compare().passes().says(NOTE);
    products(PRODUCT, SERIAL, WIDE).compare().passes();
}

#[test]
fn a_candidate_gets_no_allowance_from_its_own_halves() {
    products(PRODUCT, WIDE, SERIAL).compare().fails(Status::WrongOutput, "values differ");
}

#[test]
fn rounding_does_not_widen_a_stated_tolerance() {
    let strict = PRODUCT.replace("true", "true, tolerance = { rel = 1e-4, abs = 1e-4 }");
    products(&strict, SERIAL, PAIRED).compare().fails(Status::WrongOutput, "values differ");
}

#[test]
fn a_mean_squared_error_is_a_tolerance_of_its_own() {
    let with = |keys: &str| {
        let workload = PRODUCT.replace("true", &format!("true, tolerance = {{ {keys} }}"));
        products(&workload, WIDE, SERIAL).compare()
    };
    with("nmse = 1e-5").passes();
    with("nmse = 1e-7").fails(Status::WrongOutput, "the normalised mean squared error is");
    with("nmse = 1e-5, rel = 1e-3").refuses("takes `nmse` alone");
}

#[test]
fn a_baseline_gets_no_allowance_against_a_reference() {
    let reference = "a, x = (load(name).astype('f4') for name in 'ax')
save('y', a.reshape(n, 64) @ x)";
    let project = Project::against_numpy(PRODUCT, &product(SERIAL), reference);
    project.compare().fails(Status::WrongOutput, "values differ");
}

#[test]
fn a_bug_does_not_hide_among_values_that_rounding_moves() {
    let scaled = PAIRED.replace("s.y)", "s.y) * 1.03");
    products(PRODUCT, SERIAL, &scaled).compare().fails(Status::WrongOutput, "values differ");
    let nudged = SERIAL.replace("f32(s)", "f32(s) * 1.001");
    products(PRODUCT, SERIAL, &nudged).compare().fails(Status::WrongOutput, "values differ");
    let short_tail = PAIRED.replace("c < 64u", "c < select(64u, 48u, i >= 253u)");
    let outcome = products(PRODUCT, SERIAL, &short_tail).compare();
    outcome.fails(Status::WrongOutput, "`y[253]` is").says("lie in the last 3 elements");
}

#[test]
fn a_case_too_large_to_trace_whole_passes_and_its_one_wrong_value_is_found() {
    let large = PRODUCT.replace("256", "65536");
    products(&large, SERIAL, PAIRED).compare().passes().says(NOTE);
    let wrong = PAIRED.replace("s.y)", "s.y) + f32(i == 40000u) / 2.0");
    let outcome = products(&large, SERIAL, &wrong).compare();
    outcome.fails(Status::WrongOutput, "invocation (40000, 0, 0) stored `y[40000]`");
}

#[test]
fn rounding_in_an_earlier_pass_counts() {
    let workload = PRODUCT.replace("'n', output = true }", "'n' }").replace(
        "passes = [{ shader = 'k', threads = ['n'] }]",
        "buffers.z = { length = 'n', output = true }
passes = [{ shader = 'k', threads = ['n'] }, { shader = 'last', threads = ['n'] }]",
    );
    let declarations = "@group(0) @binding(0) var<storage, read> y: array<f32>;
@group(0) @binding(1) var<storage, read_write> z: array<f32>;";
    let last = shader(declarations, "z[i] = y[i ^ 64u] * 3.0;");
    let project = products(&workload, SERIAL, PAIRED);
    project.write("a/last.wgsl", &last).write("b/last.wgsl", &last).compare().passes();
    project.replace("b/last.wgsl", "3.0", "3.1").compare().fails(Status::WrongOutput, "`z[");
}

#[test]
fn an_integer_may_fall_on_either_side_of_a_threshold_but_nowhere_else() {
    let level = |value: &str| kernel(&value.replace('v', "f32(src[i] & 255u)"));
    let exact = level("u32(v / 255.0 * 85.0)");
    let compare = |value: &str| Project::new(WORKLOAD, &exact, &level(value)).compare();
    compare("u32(v * 0.3333333)").passes().says(NOTE);
    compare("u32(v / 255.0 * 84.0)").fails(Status::WrongOutput, "values differ");
}

#[test]
fn arithmetic_that_is_exact_has_no_allowance() {
    let test =
        |relation: &str| kernel(&format!("u32(f32(src[i] & 7u) * 3.0 + 0.5 {relation} 9.5)"));
    let project = Project::new(WORKLOAD, &test("<"), &test("<="));
    project.compare().fails(Status::WrongOutput, "values differ");
}

#[test]
fn a_low_half_does_not_hide_behind_the_rounding_of_the_high_one() {
    let packed = |sum: &str, low: &str| {
        let body = sum.replace("y[i] = f32", "let high = f32");
        product(&format!("{body} y[i] = pack2x16float(vec2f({low}, high));"))
            .replace("array<f32>", "array<u32>")
    };
    let compare =
        |low| Project::new(PRODUCT, &packed(SERIAL, "f32(a[i])"), &packed(PAIRED, low)).compare();
    assert_ne!(compare("f32(a[i])").code, Some(3));
    compare("f32(a[i]) * 1.01").fails(Status::WrongOutput, "values differ");
}

const PICTURE: &str = "sizes = [67]
textures.target = { size = ['n', 45], format = 'rgba32float', output = true }
passes = [{ fragment = 'k', target = 'target' }]
";

/// A fragment shader, as glslang leaves it and after `spirv-opt -O`.
fn optimised(body: &str, edit: impl Fn(&str) -> String) -> Project {
    let source = |body: &str| {
        format!(
            "#version 450
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;
float hash(float p) {{ return fract(sin(p * 17.31) * 31415.9); }}
void main() {{ {body} }}"
        )
    };
    let project = Project::empty();
    project.write("w.toml", PICTURE).write("a.frag", source(body));
    project.write("b.frag", source(&edit(body))).shell(
        "mkdir a b; glslangValidator -V a.frag -o a/k.spv; glslangValidator -V b.frag -o b.spv
         spirv-opt -O b.spv -o b/k.spv",
    );
    project
}

#[test]
fn shaders_that_magnify_rounding_may_be_optimised_and_their_bugs_still_show() {
    let dither = "colour = vec4(vec3(uv, 0.8) + 0.01 * hash(uv.x * 0.3 * 11.0), 1);";
    let stripes = "float x = uv.x * 3.0 / 7.0 * 35.0; colour = vec4(fract(x), floor(x), uv.y, 1);";
    let wave = "float a = uv.x * 2.0 * 3.14159265 * 40.0; colour = vec4(sin(a), cos(a / 3.0), uv);";
    for (body, right, wrong) in
        [(dither, "0.8", "0.83"), (stripes, "35.0", "35.001"), (wave, "3.14159265", "3.1415")]
    {
        let outcome = optimised(body, str::to_owned).compare();
        assert_eq!(outcome.statuses(), [Status::Ok], "{}", outcome.stdout);
        let outcome = optimised(body, |body| body.replace(right, wrong)).compare();
        outcome.fails(Status::WrongOutput, "the fragment at");
    }
}

const ESCAPE: &str = "vec2 c = uv * 3.0 - vec2(2.0, 1.5), z = vec2(0); int k = 0;
    for (; k < 100 && dot(z, z) < 4.0; k++) z = vec2(z.x * z.x - z.y * z.y + c.x, 2.0 * z.x * z.y + c.y);";

#[test]
fn an_escape_count_may_be_computed_otherwise_but_not_cut_short() {
    let body = &format!("{ESCAPE} colour = vec4(float(k) / 100.0, uv, 1);");
    let factored = |body: &str| body.replace("z.x * z.x - z.y * z.y", "(z.x - z.y) * (z.x + z.y)");
    let outcome = optimised(body, factored).compare();
    assert_eq!(outcome.statuses(), [Status::Ok], "{}", outcome.stdout);
    let outcome = optimised(body, |body| factored(body).replace("k < 100", "k < 99")).compare();
    outcome.fails(Status::WrongOutput, "the fragment at");
}

/// Mesa 22.3 gives the optimised loop's `z` one turn too many. A later driver may be right.
#[test]
fn a_miscompiled_loop_is_blamed_on_neither_build_unless_it_is_wrong_too() {
    let body = &format!("{ESCAPE} colour = vec4(float(k) / 100.0, z * 0.1, 1);");
    let project = optimised(body, str::to_owned);
    for builds in ["a b", "b a"] {
        let outcome = project.run(&format!("--workloads . {builds}"));
        if outcome.statuses() != [Status::Ok] {
            outcome.exits(5).says("the builds agree when they are interpreted");
        }
    }
    let outcome = optimised(body, |body| body.replace("k < 100", "k < 99")).compare();
    outcome.fails(Status::WrongOutput, "values differ");
}

/// The interpreter reads 0 outside a buffer, and so finds these two to agree.
#[test]
fn a_stray_read_is_not_put_down_to_the_driver() {
    let declarations = "@group(0) @binding(0) var<storage, read> src: array<u32>;
@group(0) @binding(1) var<storage, read_write> dst: array<u32>;
var<workgroup> tile: array<u32, 64>;";
    let next = |value: &str| {
        let body =
            format!("let at = i % 64u; tile[at] = src[i]; workgroupBarrier(); dst[i] = {value};");
        shader(declarations, &body)
    };
    let guarded = next("select(0u, tile[(at + 1u) % 64u], at < 63u)");
    let project = Project::new(WORKLOAD, &guarded, &next("tile[at + 1u]"));
    project.compare().fails(Status::WrongOutput, "element 63 of every 64");
}

/// The interpreter keeps the subnormal half that the adapter flushes to 0.
#[test]
fn an_underflow_is_not_put_down_to_the_driver() {
    let tiny = |value: &str| kernel(&format!("bitcast<u32>({value}) >> 23u"));
    let value = "f32((src[i] & 255u) | 1u) / 16777216.0";
    let project = Project::new(WORKLOAD, &tiny(value), &tiny(&format!("quantizeToF16({value})")));
    project.compare().fails(Status::WrongOutput, "values differ");
}

const HASH: &str = "hash(dot(uv, vec2(11, 627)))";

fn with_hash_regrouped(body: &str) -> String {
    body.replace("11, 627))", "33, 1881)) / 3.0")
}

#[test]
fn a_picture_that_is_all_rounding_is_unchecked() {
    let noise = format!("colour = vec4(vec3({HASH}), 1);");
    let outcome = optimised(&noise, with_hash_regrouped).compare();
    outcome.leaves_unchecked(&[("w/67", "the check proves nothing")]);
}

#[test]
fn rare_stars_that_a_hash_places_elsewhere_are_not_blamed() {
    let stars = format!("colour = vec4(uv, step(0.99, {HASH}), 1);");
    let outcome = optimised(&stars, with_hash_regrouped).compare();
    outcome.leaves_unchecked(&[("w/67", "rounding")]);
}

#[test]
fn a_bug_after_a_hash_that_both_builds_have_is_not_put_down_to_that_hash() {
    for (body, right, wrong) in [
        (format!("colour = vec4(vec3({HASH} * 0.9), 1);"), "0.9", "0.89"),
        (format!("colour = vec4(uv, step(0.99, {HASH}), 1);"), "0.99", "0.98"),
        (format!("if ({HASH} < 0.3) discard; colour = vec4(uv, 0, 1);"), "0.3", "0.35"),
    ] {
        let outcome = optimised(&body, |body| body.replace(right, wrong)).compare();
        outcome.fails(Status::WrongOutput, "values differ");
    }
}

#[test]
fn one_inverse_function_may_stand_for_another() {
    let rewritten = |body: &str| body.replace("acos", "1.5707963 - asin");
    optimised("colour = vec4(acos(uv * 1.8 - 0.9), uv);", rewritten).compare().passes();
}

#[test]
fn a_filtered_sample_follows_the_rounding_of_its_coordinates_into_a_storage_texture() {
    let workload = "sizes = [64]
textures.src = { size = [2048, 64], format = 'rgba16float', fill = { random = [0.0, 1.0] } }
textures.dst = { size = ['n', 'n'], format = 'rgba32float', output = true }
samplers.linear = { filter = 'linear' }
passes = [{ shader = 'k', threads = ['n', 'n'] }]
";
    let declarations = "@group(0) @binding(0) var src: texture_2d<f32>;
@group(0) @binding(1) var linear: sampler;
@group(0) @binding(2) var dst: texture_storage_2d<rgba32float, write>;";
    let sampling = |uv: &str| {
        let sample = format!("textureSampleLevel(src, linear, {uv}, 0.0)");
        shader(declarations, &format!("textureStore(dst, id.xy, vec4f(0.0, {sample}.xyz));"))
    };
    let baseline = sampling("(vec2f(id.xy) + 0.37) / 67.0");
    let compare = |uv| Project::new(workload, &baseline, &sampling(uv)).compare();
    compare("vec2f(id.xy) * (1.0 / 67.0) + 0.37 / 67.0").passes().says(NOTE);
    compare("(vec2f(id.xy) + 0.371) / 67.0")
        .fails(Status::WrongOutput, "lie in the last 3 channels");
}

#[test]
fn a_wrong_output_names_its_pattern_its_invocation_and_the_line_where_the_values_part() {
    let steps = |shift: &str| {
        kernel("mixed + 7u").replace(
            "if i <",
            &format!("let word = src[i] * 3u;\nlet mixed = word ^ (word >> {shift});\nif i <"),
        )
    };
    let project = Project::new(WORKLOAD, &steps("5u"), &steps("(5u + u32(i % 4u == 3u))"));
    project
        .compare()
        .fails(Status::WrongOutput, "the wrong values lie in element 3 of every 4")
        .says("invocation (3, 0, 0) stored `dst[3]` at k.wgsl:8")
        .says("the builds' values first part at k.wgsl:7");

    project.write("b/k.wgsl", steps("5u").replace("if i <", "if i + 2u <"));
    project
        .compare()
        .fails(Status::WrongOutput, "the wrong values lie in the last 2 elements")
        .says("in the baseline, invocation (254, 0, 0) stores `dst[254]` at k.wgsl:8");
}

#[test]
fn a_sum_in_fixed_point_over_many_workgroups_may_differ_by_the_rounding_of_all_of_them() {
    let source = |term: &str| {
        let buffers = "@group(0) @binding(0) var<storage, read> x: array<f32>;
            @group(0) @binding(1) var<storage, read_write> sums: array<atomic<i32>>;";
        let body = format!(
            "for (var k = 0u; k < 64u; k++) {{
                let v = x[(i + k) % arrayLength(&x)];
                atomicAdd(&sums[k], i32({term}));
            }}"
        );
        crate::support::shader(buffers, &body)
    };
    let workload = "sizes = [32768]
        buffers.x = { length = 'n', fill = { random = [-1.0, 1.0] } }
        buffers.sums = { length = 64, fill = 0, output = true }
        passes = [{ shader = 'k', threads = ['n'] }]";
    let compare = |term: &str| {
        Project::new(workload, &source("v * 1.1 * f32(k + 3u) * 33333.3"), &source(term)).compare()
    };
    assert_eq!(compare("v * (f32(k + 3u) * 36666.63)").case().status, Status::Ok);
    compare("v * 1.101 * f32(k + 3u) * 33333.3").fails(Status::WrongOutput, "");
}
