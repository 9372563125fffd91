//! From a shader alone to a verdict.

use shader_bench_record::Status;

use crate::support::{Project, kernel, shader};

/// Writes a workload for `source`, and runs it unchanged.
fn runs_as_written(source: &str) -> Project {
    let project = Project::empty();
    project.write("k.wgsl", source).bench("init k.wgsl").exits(0).says("Wrote k.toml");
    project.run("--workloads k.toml --baseline . --candidate k.wgsl").passes();
    project
}

#[test]
fn a_quadratic_kernel_without_a_bounds_guard_gets_a_small_multiple_of_its_workgroup() {
    let source = shader(
        "struct Boid { position: vec2f, velocity: vec2f }
         struct Rules { deltaT: f32, numBoids: u32 }
         @group(0) @binding(0) var<uniform> rules: Rules;
         @group(0) @binding(1) var<storage, read> before: array<Boid>;
         @group(1) @binding(0) var<storage, read_write> after: array<Boid>;",
        "var pull = vec2f();
         for (var j = 0u; j < rules.numBoids; j += 64u) { pull += before[j].position; }
         after[i] = Boid(before[i].position + pull * rules.deltaT, before[i].velocity);",
    );
    let project = runs_as_written(&source.replace("size(64)", "size(96)"));
    assert!(project.read("k.toml").contains("small_size = 1536"));
    assert_eq!(project.record("out.json").unwrap().cases[0].notes, [""; 0]);
}

#[test]
fn a_histogram_with_an_override_runs() {
    let source = shader(
        "override BINS: u32;
         @group(0) @binding(0) var<storage, read> values: array<u32>;
         @group(0) @binding(1) var<storage, read_write> bins: array<atomic<u32>, 64>;",
        "atomicAdd(&bins[values[i] % BINS], 1u);",
    );
    assert!(runs_as_written(&source).read("k.toml").contains("BINS = 64"));
}

#[test]
fn an_image_filter_and_a_fragment_shader_run() {
    let inputs = "@group(0) @binding(0) var picture: texture_2d<f32>; @group(0) @binding(1) var how: sampler;";
    let filter = shader(
        &format!("{inputs} @group(0) @binding(2) var out: texture_storage_2d<rgba8unorm, write>;"),
        "textureStore(out, id.xy, textureSampleLevel(picture, how, vec2f(id.xy) / 64.0, 0.0));",
    );
    assert!(runs_as_written(&filter).read("k.toml").contains("[textures.out]"));
    let fragment = format!(
        "{inputs} @fragment fn main(@location(0) uv: vec2f) -> @location(0) vec4f {{
            return textureSample(picture, how, uv);
        }}"
    );
    assert!(runs_as_written(&fragment).read("k.toml").contains("fragment = \"k\""));
}

#[test]
fn spirv_without_names_gets_a_workload_that_runs() {
    let project = Project::empty();
    let source =
        "struct Args { n: u32, scale: u32 } @group(0) @binding(2) var<uniform> args: Args;\n";
    project.write("k.txt", source.to_owned() + &kernel("src[i] * args.scale + args.n"));
    project.shell("naga --input-kind wgsl k.txt k.spv");
    project.bench("init k.spv").exits(0);
    project.run("--workloads k.toml --baseline k.spv --candidate k.spv").passes();
}

#[test]
fn an_edited_workload_is_never_overwritten() {
    let project = Project::empty();
    project.write("k.wgsl", kernel("src[i]")).write("k.toml", "# mine");
    project.bench("init k.wgsl").refuses("k.toml exists");
    assert_eq!(project.read("k.toml"), "# mine");
}

#[test]
fn two_shader_files_need_no_workload() {
    let project = Project::empty();
    project.write("old.wgsl", kernel("src[i] * 2u")).write("new.wgsl", kernel("src[i] << 1u"));
    let outcome = project.run("--baseline old.wgsl --candidate new.wgsl").passes();
    assert!(outcome.stderr.contains("assumed") && outcome.stderr.contains("small_size = 4099"));
    project.write("new.wgsl", kernel("src[i] << 2u"));
    project.run("--baseline old.wgsl --candidate new.wgsl").fails(Status::WrongOutput, "`dst[");
}
