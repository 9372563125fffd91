//! On a device, a kernel does not pass on what an earlier call left, whether or not it is timed.

use shader_bench_record::Status;

use crate::support::{Project, WORKLOAD, kernel};

const SCRATCH: &str = "[buffers.kept]\nlength = 'n'\n[buffers.calls]\nlength = 'n'\n";
const COPY: &str = "save('dst', load('src'))";

/// Copies through `kept`, but only in its first `calls` calls.
fn caching(calls: u32) -> String {
    let scratch = "@group(0) @binding(2) var<storage, read_write> kept: array<u32>;
        @group(0) @binding(3) var<storage, read_write> calls: array<u32>;";
    let work = format!("if calls[i] < {calls}u {{ kept[i] = src[i]; }} calls[i] += 1u; if i <");
    scratch.to_owned() + &kernel("kept[i]").replace("if i <", &work)
}

/// Leaves the baseline another kernel, since one with none is refused.
fn make_new(project: &Project) {
    project.shell("rm a/k.wgsl");
    project.write("a/other.wgsl", kernel("src[i]")).write("b/other.wgsl", kernel("src[i]"));
    project.write("x.toml", WORKLOAD.replace("\"k\"", "\"other\""));
}

#[test]
fn a_timed_a_new_and_a_fixed_kernel_are_all_caught_living_on_scratch() {
    let project = Project::against_numpy(&format!("{WORKLOAD}{SCRATCH}"), &caching(u32::MAX), COPY);
    let stale = |status: Status| {
        project.write("b/k.wgsl", caching(u32::MAX));
        assert_eq!(project.compare().exits(0).statuses()[0], status);
        project
            .write("b/k.wgsl", caching(1))
            .compare()
            .fails(Status::WrongOutput, "candidate: in a later call");
    };
    stale(Status::Ok);
    project.write("a/k.wgsl", "not a shader");
    stale(Status::Fixed);
    make_new(&project);
    stale(Status::New);
}

#[test]
fn a_new_kernel_without_a_reference_is_still_held_against_itself() {
    let project = Project::new(WORKLOAD, "", &kernel("min(dst[i], src[i] >> 8u)"));
    make_new(&project);
    project.compare().fails(Status::WrongOutput, "in a later call");
}

#[test]
fn a_kernel_that_skips_outputs_that_look_finished_is_caught_after_timing() {
    let right = kernel("(src[i] >> 8u) + 1u");
    let lazy = right.replace("if i <", "if dst[i] - 1u > 0x1000000u && i <");
    Project::new(WORKLOAD, &right, &lazy)
        .compare()
        .fails(Status::WrongOutput, "candidate: after timing");
}

#[test]
fn a_further_set_of_inputs_reaches_the_device_and_the_reference() {
    let workload = format!(
        "{}[inputs.large]\nsrc = 'bits'",
        WORKLOAD.replace("\"bits\"", "{ random = [0, 1000] }")
    );
    let project = Project::against_numpy(&workload, &kernel("src[i]"), COPY);
    project.compare().passes();
    project
        .write("b/k.wgsl", kernel("u32(f32(src[i]))"))
        .compare()
        .fails(Status::WrongOutput, "only on the inputs `large`");
    project
        .replace("w.toml", "\nsrc = 'bits'", "\nscr = 'bits'")
        .compare()
        .refuses("`scr` is no buffer");
}
