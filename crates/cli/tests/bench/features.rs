//! SPIR-V as compilers emit it, and WGSL as browsers take it.

use std::process::Command;

use shader_bench_record::Status;

use crate::sources::glsl;
use crate::support::{Outcome, Project, WORKLOAD, kernel};

fn validated(project: &Project) -> (Outcome, String) {
    under_the_layer(project, project.comparison(""))
}

/// Runs under the Khronos validation layer, and returns what that wrote.
fn under_the_layer(project: &Project, mut command: Command) -> (Outcome, String) {
    let log = project.path("layer.log");
    let settings = format!(
        "khronos_validation.debug_action = VK_DBG_LAYER_ACTION_LOG_MSG\n\
         khronos_validation.report_flags = error\n\
         khronos_validation.disables = VK_VALIDATION_FEATURE_DISABLE_SHADER_VALIDATION_CACHE_EXT\n\
         khronos_validation.log_filename = {}\n",
        log.file_name().unwrap().display()
    );
    project.write("vk_layer_settings.txt", settings);
    let outcome = project.outcome(command.env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation"));
    (outcome, std::fs::read_to_string(log).expect("the validation layer is installed"))
}

/// `b` is GLSL with these extensions, and must copy as `a` does.
fn copying(extensions: &[&str], head: &str, value: &str) -> Project {
    let lines: String = extensions
        .iter()
        .map(|extension| format!("#extension GL_{extension} : require\n"))
        .collect();
    let project = Project::empty();
    project.write("w.toml", WORKLOAD).write("a/k.wgsl", kernel("src[i]"));
    project.write("b/k.comp", glsl(&(lines + head), value));
    project
}

#[track_caller]
fn passes_validated(project: &Project) {
    let (outcome, log) = validated(project);
    outcome.passes();
    assert_eq!(log, "");
}

#[test]
fn bytes_and_halves_in_a_block_are_laid_out_and_enabled() {
    let extensions = ["EXT_shader_8bit_storage", "EXT_shader_16bit_storage"];
    let head = "layout(binding = 2) readonly buffer Q { float16_t scale; int8_t code[3]; } q;";
    let project =
        copying(&extensions, head, "src[i] + uint(float(q.scale) * int(q.code[2]) + 3.0)");
    project.write(
        "w.toml",
        format!("{WORKLOAD}[buffers.q]\nvalue = {{ scale = 0.5, code = [1, 2, -6] }}"),
    );
    project.shell("rm a/k.wgsl; cp b/k.comp a");
    project.replace("a/k.comp", "uint(float(q.scale) * int(q.code[2]) + 3.0)", "0u");
    passes_validated(&project);
    project.replace("b/k.comp", "q.code[2]", "q.code[1]");
    project.compare().fails(Status::WrongOutput, "`dst[");
}

#[test]
fn local_size_id_the_memory_model_and_subgroups_are_enabled() {
    let extensions = ["KHR_memory_scope_semantics", "KHR_shader_subgroup_arithmetic"];
    let project =
        copying(&extensions, "#pragma use_vulkan_memory_model", "src[i] + subgroupAdd(0u)");
    project.shell("glslangValidator --target-env vulkan1.3 b/k.comp -o b/k.spv");
    let listing = project.shell("spirv-dis b/k.spv");
    assert!(listing.contains("LocalSizeId") && listing.contains("VulkanMemoryModel"));
    passes_validated(&project);
}

#[test]
fn an_image_without_a_format_is_enabled() {
    let project = Project::empty();
    let source = "#version 450\nlayout(local_size_x = 8, local_size_y = 8) in;
        layout(binding = 0) writeonly uniform image2D picture;
        void main() { imageStore(picture, ivec2(gl_GlobalInvocationID), vec4(gl_GlobalInvocationID, 9) / 32); }";
    let workload = "sizes = [32]\npasses = [{ shader = 'k', threads = ['n', 'n'] }]\n\
                    textures.picture = { size = ['n', 'n'], format = 'rgba16float', output = true }";
    project.write("w.toml", workload).write("a/k.comp", source).write("b/k.comp", source);
    passes_validated(&project);
}

/// Rewrites the candidate's listing, and assembles it in place of its source.
fn edited(script: &str) -> Project {
    let project = copying(&[], "", "src[i]");
    project.shell(&format!(
        "glslangValidator -V b/k.comp -o k.spv; spirv-dis k.spv | sed '{script}' >k.txt
         spirv-as --target-env vulkan1.0 k.txt -o b/k.spv"
    ));
    project
}

#[test]
fn a_capability_that_is_not_enabled_is_unsupported_by_name_and_never_reaches_the_device() {
    let project = edited("s/OpCapability Shader/&\\nOpCapability Linkage/");
    project.shell("rm a/k.wgsl; cp b/k.spv a");
    let (outcome, log) = validated(&project);
    assert_eq!((outcome.statuses(), &*log), (vec![Status::Unsupported], ""));
    outcome.says("needs the capability Linkage");
}

#[test]
fn the_layer_sees_a_bad_module_and_spirv_val_explains_its_crash() {
    let project = edited("s/\\(OpStore %i\\) %[0-9]*/\\1 %uint/");
    let (alone, log) = under_the_layer(&project, project.command("--workloads . b"));
    alone.fails(Status::Failed, "spirv-val says of ");
    assert!(log.contains("SPIR-V module not valid"));
}

#[test]
fn wgsl_may_enable_subgroups_and_be_coherent() {
    let source = format!("enable subgroups;\n{}", kernel("src[i] + subgroupAdd(0u)"));
    let source = source.replace("@binding(1)", "@binding(1) @coherent");
    passes_validated(&Project::new(WORKLOAD, &kernel("src[i]"), &source));
}

#[test]
fn only_the_entry_point_that_needs_a_feature_is_unsupported() {
    let other = "@group(1) @binding(0) var scene: acceleration_structure;
        @group(1) @binding(1) var many: binding_array<texture_2d<f32>, 4>;
        @compute @workgroup_size(64) fn other() { dst[0] = textureDimensions(many[1]).x; }
        @compute @workgroup_size(64) fn ray() { var query: ray_query; dst[0] = u32(rayQueryProceed(&query)); }";
    let source = format!("enable wgpu_ray_query, wgpu_binding_array;\n{}{other}", kernel("src[i]"));
    let project = Project::new(&format!("{WORKLOAD}entry = 'main'"), &source, &source);
    project.compare().passes();
    let outcome = project.replace("w.toml", "'main'", "'ray'").compare();
    assert_eq!(outcome.says("EXPERIMENTAL_RAY_QUERY").statuses(), [Status::Unsupported]);
}

#[test]
fn a_wild_indirect_count_fails_before_it_is_dispatched() {
    let source = |count| {
        kernel("src[i]")
            + &format!(
                "@group(0) @binding(2) var<storage, read_write> counts: array<u32, 3>;
                 @compute @workgroup_size(1) fn size() {{ counts = array({count}u, 1u, 1u); }}"
            )
    };
    let passes = "entry = 'size'\nthreads = [1]\n[[passes]]\nshader = 'k'\nentry = 'main'\n\
                  indirect = 'counts'\n[buffers.counts]\nlength = 3";
    let workload = WORKLOAD.replace("threads = [\"n\"]", passes);
    let project = Project::new(&workload, &source(4u32), &source(4_000_000_000));
    project.compare().fails(Status::Failed, "count is 4000000000");
}

#[test]
fn bytes_are_guessed_over_their_whole_range() {
    let head = "#extension GL_EXT_shader_8bit_storage : require
        layout(binding = 2) readonly buffer Q { uint8_t codes[]; };";
    let project = Project::empty();
    project.write("old.comp", glsl(head, "src[i] + uint(codes[i])"));
    project.write("new.comp", glsl(head, "src[i] + (uint(codes[i]) & 127u)"));
    project.run("old.comp old.comp").passes();
    project.run("old.comp new.comp").fails(Status::WrongOutput, "`dst[");
}
