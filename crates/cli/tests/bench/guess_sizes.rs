//! A guess has a size for each kind of adapter, and values and lengths that suit the code.

use shader_bench_record::Status;

use crate::support::{Outcome, Project, shader};

const X_AND_Y: &str = "@group(0) @binding(0) var<storage, read> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> y: array<f32>;";

fn guarded(body: &str) -> String {
    shader(X_AND_Y, &format!("if i >= arrayLength(&y) {{ return; }}\n{body}"))
}

fn compare(source: &str, [old, new]: [&str; 2]) -> Outcome {
    assert!(source.contains(old));
    let project = Project::empty();
    project.write("a.wgsl", source).write("b.wgsl", source.replace(old, new));
    project.run("a.wgsl b.wgsl")
}

#[test]
fn init_writes_what_a_run_assumes_and_a_software_renderer_takes_the_small_size() {
    let project = Project::empty();
    project.write("k.wgsl", guarded("y[i] = 2.0 * x[i];")).bench("init k.wgsl").exits(0);
    let guessed = project.run("k.wgsl k.wgsl").passes().says("small_size = 4099");
    let written = project.run("--workloads k.toml k.wgsl k.wgsl").passes();
    assert_eq!((guessed.ids(), written.ids()), (vec!["k/4099"], vec!["k/4099"]));
    assert_eq!(guessed.case().workload_sha256, written.case().workload_sha256);
    assert_eq!(project.run("k.wgsl k.wgsl --size 5000").passes().ids(), ["k/5000"]);
}

#[test]
fn a_larger_case_has_its_further_inputs_checked_at_the_small_size() {
    let source =
        guarded("y[i] = x[i];\nif x[i] > 2.0 {\ny[i] = 2.0;\n}\nif i > 9000u {\ny[i] += 1.0;\n}");
    let project = Project::empty();
    project.write("a.wgsl", &source).write("b.wgsl", source.replace("= 2.0;", "= 1.0 + 1.0;"));
    let outcome = project.run("a.wgsl b.wgsl --size 20000").passes();
    assert_eq!(outcome.case().candidate.work.as_ref().unwrap().unreached, []);
    assert_eq!(outcome.case().candidate.check.as_ref().unwrap().values, 20000);

    project.write("b.wgsl", source.replace("= 2.0;", "= 2.5;"));
    let outcome = project.run("a.wgsl b.wgsl --size 20000");
    let outcome = outcome.fails(Status::WrongOutput, "at n = 4099, only on the inputs `wide`");
    assert!(!outcome.case().candidate.check.as_ref().unwrap().passed);
    project.write("b.wgsl", source.replace("+= 1.0", "+= 2.0"));
    project.run("a.wgsl b.wgsl --size 20000").fails(Status::WrongOutput, "`y[9001]");
}

#[test]
fn a_check_must_prove_something_at_one_of_the_two_sizes() {
    let project = Project::empty();
    project.write("a.wgsl", guarded("y[i] = select(1.0, x[i], i < 2000u);"));
    project.run("a.wgsl a.wgsl --size 200000").passes().says("telling only at n = 4099");
    project.write("a.wgsl", guarded("y[i] = select(1.0, x[i], x[i] > 1e30);"));
    let outcome = project.run("a.wgsl a.wgsl --size 200000").exits(3).says("proves nothing");
    assert_eq!(outcome.statuses(), [Status::NotRunnable]);
}

#[test]
fn a_cubic_kernel_does_not_time_out() {
    let source = guarded(
        "var v = 0.0;
        for (var j = 0u; j < arrayLength(&x); j++) {
            for (var k = 0u; k < arrayLength(&x); k++) { v += abs(x[j] - x[k] * x[i]); }
        }
        y[i] = v;",
    );
    let outcome = compare(&source, ["x[k] * x[i]", "x[i] * x[k]"]).passes();
    assert!(outcome.case().size < 256 && outcome.case().notes.is_empty(), "{}", outcome.stdout);
}

#[test]
fn floats_that_are_cut_to_integers_are_not_all_zero() {
    let source = "@group(0) @binding(0) var cells: texture_storage_2d<rgba32float, read>;
        @group(0) @binding(1) var next: texture_storage_2d<rgba32float, write>;
        fn at(place: vec2u) -> i32 { return i32(textureLoad(cells, place).a); }
        @compute @workgroup_size(8, 8) fn main(@builtin(global_invocation_id) id: vec3u) {
            let count = at(id.xy) + at(id.xy + vec2u(1, 0)) + at(id.xy + vec2u(0, 1));
            textureStore(next, id.xy, vec4f(vec2f(id.xy), 0.0, f32(count == 2)));
        }";
    compare(source, ["count == 2", "2 == count"]).passes();
    compare(source, ["count == 2", "count == 1"]).fails(Status::WrongOutput, "");
    compare(&guarded("y[i] = x[i] + f32(3 * i32(x[i]) % 7);"), ["% 7", "% 5"])
        .fails(Status::WrongOutput, "");
}

#[test]
fn a_texture_is_as_large_as_what_a_coordinate_is_multiplied_by() {
    let source = "@group(0) @binding(0) var table: texture_2d<u32>;
        @fragment fn main(@location(0) uv: vec2f) -> @location(0) vec4f {
            let texel = f32(textureLoad(table, vec2i(uv * 512.0), 0).x);
            return vec4f(uv, select(0.0, 3.0 * texel, uv.x > 0.5), 1.0);
        }";
    compare(source, ["3.0 * texel", "texel * 3.0"]).passes();
    compare(source, ["3.0 * texel", "4.0 * texel"]).fails(Status::WrongOutput, "");
}
