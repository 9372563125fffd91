//! Drivers that fail, lack timestamps or are not there.

use std::path::Path;

use shader_bench_record::{Metric, Status};

use crate::support::{BENCH, Outcome, Project, WORKLOAD, kernel};

fn with_driver(project: &Project, library: &Path, fault: &str) -> Outcome {
    let manifest = serde_json::json!({
        "file_format_version": "1.0.0",
        "ICD": { "library_path": library, "api_version": "1.3.0" },
    });
    project.write("driver.json", manifest.to_string());
    let mut command = project.comparison("");
    command.env("VK_ICD_FILENAMES", project.path("driver.json")).env_remove("VK_DRIVER_FILES");
    project.outcome(command.env("WGPU_BACKEND", "vulkan").env("FAULT", fault))
}

fn with_fault(project: &Project, fault: &str) -> Outcome {
    let library = Path::new(BENCH).with_file_name("examples/libfaulty_driver.so");
    assert!(library.exists(), "build it with `cargo build --example faulty_driver`");
    with_driver(project, &library, fault)
}

/// In the first of two cases, only `build` dispatches the 13 groups that set the fault off.
fn provoked_by(build: &str) -> Project {
    let project = Project::copying();
    project.replace("w.toml", "[256]", "[416, 256]").replace(
        &format!("{build}/k.wgsl"),
        "size(64)",
        "size(32)",
    );
    project
}

#[test]
fn a_lost_device_a_crash_or_no_memory_fails_one_case_and_the_others_run() {
    for (fault, cause) in [("lost", "lost"), ("crash", "SIGSEGV"), ("memory", "memory")] {
        let project = provoked_by("b");
        let outcome =
            with_fault(&project, fault).fails(Status::Failed, "candidate: in the first call");
        assert!(
            outcome.case().message.as_ref().unwrap().to_lowercase().contains(&cause.to_lowercase()),
            "{}",
            outcome.stdout
        );
        assert_eq!(outcome.statuses(), [Status::Failed, Status::Ok]);
        project.assert_nothing_is_left();
    }
}

#[test]
fn a_baseline_that_crashes_the_driver_is_named_and_a_right_candidate_is_fixed() {
    let project = provoked_by("a");
    with_fault(&project, "crash").fails(Status::Failed, "baseline: in the first call");
    project.write("copy.sh", r#"cp "$1/src.npy" "$1/expected/dst.npy""#);
    project.write("w.toml", format!("reference = 'sh copy.sh'\n{}", project.read("w.toml")));
    assert_eq!(with_fault(&project, "crash").exits(0).statuses(), [Status::Fixed, Status::Ok]);
}

#[test]
fn a_crash_while_both_builds_are_compiled_is_blamed_on_the_one_that_causes_it() {
    let (right, crashing) = (kernel("src[i]"), kernel("src[i] + 0xBADC0DEu - 0xBADC0DEu"));
    with_fault(&Project::new(WORKLOAD, &right, &crashing), "none").passes();
    with_fault(&Project::new(WORKLOAD, &right, &crashing), "compiler")
        .fails(Status::Failed, "candidate: in the first call");
    with_fault(&Project::new(WORKLOAD, &crashing, &right), "compiler")
        .fails(Status::Failed, "baseline: in the first call");
}

#[test]
fn without_timestamps_the_run_goes_on_with_host_time_and_says_so() {
    let outcome = with_fault(&Project::copying(), "timestamps").passes().says("host time decides");
    assert_eq!((outcome.record().timer, outcome.case().metric), (None, Metric::HostNs));
    assert!(outcome.case().candidate.gpu_ns.is_none() && outcome.case().verdict.is_some());
}

#[test]
fn a_transfer_that_loses_its_last_value_is_wrong_output() {
    for kind in ["upload", "readback"] {
        let workload = format!("kind = '{kind}'\n{}", WORKLOAD.replace("[256]", "[1300]"));
        let project =
            Project::against_numpy(&workload, &kernel("src[i]"), "save('dst', load('src'))");
        with_fault(&project, "none").passes();
        with_fault(&project, "transfer").fails(Status::WrongOutput, "[1299]");
    }
}

#[test]
fn with_no_adapter_the_error_says_what_to_install() {
    with_driver(&Project::copying(), Path::new("missing.so"), "")
        .refuses("mesa-vulkan-drivers libvulkan1");
}

#[test]
fn the_gl_back_end_runs_the_built_in_suites() {
    let project = Project::empty();
    // All but `image/mips`: under GL, wgpu cannot draw to r32float here.
    let mut command = project.command("--filter ^[^i]|^image/[cf]");
    let outcome = project.outcome(command.env("WGPU_BACKEND", "gl")).passes();
    assert_eq!(outcome.record().devices[0].adapter.backend, "gl");
    assert_eq!(outcome.says("the GL back end ignores").stderr, "");
}

#[test]
fn a_draw_a_dispatch_and_a_leading_copy_all_get_gpu_times_on_both_backends() {
    let same = kernel("src[i] + 1u");
    let project = Project::new(WORKLOAD, &same, &same);
    let fragment =
        "@fragment fn main(@builtin(position) at: vec4f) -> @location(0) vec4f { return at; }";
    project.write("a/f.wgsl", fragment).write("b/f.wgsl", fragment).write(
        "a-draw.toml",
        "sizes = [8]
        [textures.canvas]\nsize = ['n', 'n']\nformat = 'rgba16float'\noutput = true
        [[passes]]\nfragment = 'f'\ntarget = 'canvas'",
    );
    let copy = "[buffers.from]\nlength = 800\n[buffers.to]\nlength = 800
        [[passes]]\ncopy = { from = 'from', to = 'to' }\n[[passes]]";
    project.write("x.toml", WORKLOAD.replace("[256]", "[8]").replace("[[passes]]", copy));
    for backend in ["vulkan", "gl"] {
        let outcome = project.outcome(project.comparison("").env("WGPU_BACKEND", backend)).passes();
        assert_eq!(outcome.ids(), ["a-draw/8", "w/256", "x/8"]);
        for case in outcome.cases() {
            assert!(case.candidate.gpu_ns.is_some(), "{backend}, {}: {:?}", case.id, case.notes);
        }
    }
}
