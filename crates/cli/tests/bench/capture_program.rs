//! `bench capture --run`, on a Vulkan program of our own, and what `bench` does with its capture.

use std::fs;
use std::path::Path;

use shader_bench_record::{Case, Reference, Side, Status};
use shader_bench_workload::{Manifest, Timed, WorkloadFile};

use crate::support::{BENCH, BRIEF, Outcome, Project, repository};

const VALIDATION: &str = "VK_LAYER_KHRONOS_validation";

fn source(name: &str) -> String {
    fs::read_to_string(repository().join(format!("crates/cli/tests/cases/program/{name}.comp")))
        .unwrap()
}

/// With `./program` and its shaders, which lose their names as they do in a release.
fn project() -> Project {
    let program = Path::new(BENCH).with_file_name("examples/vulkan_program");
    assert!(program.exists(), "build it with `cargo build --example vulkan_program`");
    let project = Project::empty();
    std::os::unix::fs::symlink(program, project.path("program")).unwrap();
    for name in ["scale", "tint", "pointer"] {
        project.write(&format!("{name}.comp"), source(name));
    }
    project.shell("for name in scale tint pointer; do glslc -O --target-env=vulkan1.2 $name.comp -o $name.spv; done");
    project
}

/// The validation layer lies below ours, and so judges the commands that ours adds too.
fn capture(project: &Project, arguments: &str) -> Outcome {
    let mut command = project.program(BENCH);
    command.args(["capture", "--out", "old"]).args(arguments.split_whitespace());
    let outcome = project.outcome(command.env("VK_INSTANCE_LAYERS", VALIDATION));
    assert!(!outcome.stdout.contains("Validation Error"), "{}", outcome.stdout);
    project.assert_nothing_is_left();
    outcome
}

fn manifest(project: &Project) -> Manifest {
    Manifest::read(&project.path("old")).unwrap()
}

/// The `n` of each workload of `scale`, with its count and its file.
fn shapes(project: &Project) -> Vec<(i64, u64, WorkloadFile)> {
    let timed = manifest(project).timed.into_iter().filter(|timed| timed.labels == ["scale"]);
    let shape = |timed: Timed| {
        let text = project.read(&format!("old/workloads/{}.toml", timed.workload));
        let file: WorkloadFile = toml::from_str(&text).unwrap();
        (file.passes[0].immediates.as_ref().unwrap()["f0"].as_integer().unwrap(), timed.count, file)
    };
    timed.map(shape).collect()
}

fn counts(project: &Project) -> Vec<(i64, u64)> {
    shapes(project).into_iter().map(|(n, count, _)| (n, count)).collect()
}

#[track_caller]
fn assert_all_replay(project: &Project) {
    let outcome = project.run("old/shaders --workloads old/workloads").passes();
    assert_eq!(outcome.cases().len(), manifest(project).timed.len());
    for case in outcome.cases() {
        assert_eq!(
            case.candidate.check.as_ref().unwrap().reference,
            Reference::File,
            "{}",
            case.id
        );
    }
}

#[test]
fn every_way_to_bind_and_to_submit_is_counted_and_replays() {
    let project = project();
    let scenes = "plain descriptors submissions images pointer";
    let alone = project.shell(&format!("./program {scenes}"));
    capture(&project, &format!("--run ./program {scenes}"))
        .exits(0)
        .says(alone.trim())
        .says("./program ended (exit status: 0)")
        .says("Captured 18 of 19 dispatches")
        .says("left out: pointer, 1 dispatch (5.3%): it uses buffer device addresses");
    let once = (40..47).map(|n| (n, 1));
    assert_eq!(counts(&project), Vec::from_iter(once.chain([(51, 3), (52, 2), (53, 1), (54, 4)])));
    for (n, _, file) in shapes(&project) {
        let expected = match n {
            45 => 1,
            46 => 3,
            _ => 2,
        };
        assert_eq!(file.buffers.len(), expected, "{n}");
    }
    assert_all_replay(&project);

    // No case runs a shader that was left out.
    project.write("mine/pointer.comp", source("pointer").replace("7.0", "8.0"));
    project.run("old mine").exits(5).says("1 of the 1 dispatches of pointer are left out");
}

#[test]
fn an_edit_is_matched_checked_on_every_shape_and_weighted_by_count() {
    let project = project();
    capture(&project, "--run ./program submissions images").exits(0);
    let edited = |old, new| {
        assert!(source("scale").contains(old));
        project.write("mine/kernel.comp", source("scale").replace(old, new));
        project.run("old mine -D FLOOR=0.0")
    };
    let outcome = edited("max(x[i] * FACTOR + bias, 0.0)", "max(FLOOR, bias + FACTOR * x[i])")
        .passes()
        .says("kernel.comp is taken for the captured shader scale")
        .says("over 10 of the 11 captured dispatches");
    let record = outcome.record();
    let [total] = &record.totals[..] else { panic!("{:?}", record.totals) };
    let time = |case: &Case| {
        let median = case.times(Side::Baseline).unwrap().median;
        median * record.selection.counts[&case.workload] as f64
    };
    assert_eq!((total.cases, total.time_ns.baseline), (4, record.cases.iter().map(time).sum()));

    // The program's output held zeros before, so leaving out the stores of 0 changes nothing there.
    let outcome = edited("if (i < n)", "if (i < n && x[i] * FACTOR + bias > FLOOR)").exits(3);
    assert_eq!(outcome.statuses(), [Status::WrongOutput; 4]);
    assert!(outcome.record().totals.is_empty());

    edited("float x[]", "int x[]").refuses("kernel.comp: it is like none of the captured shaders");
    project.write("mine/kernel.comp", "#version 450\nvoid main() { oops; }");
    project.run("old mine").refuses("oops");
}

#[test]
fn an_edit_that_only_rounds_less_than_the_program_did_is_not_blamed() {
    let project = project();
    let with = |value| source("scale").replace("max(x[i] * FACTOR + bias, 0.0)", value);
    project.write(
        "scale.comp",
        with("x[i] * FACTOR + (x[i] + 50000.0 * bias) * 3.3 - 165000.0 * bias"),
    );
    project.write("mine/scale.comp", with("x[i] * (FACTOR + 3.3)"));
    project.shell("glslc -O --target-env=vulkan1.2 scale.comp -o scale.spv");
    capture(&project, "--run ./program plain").exits(0);
    project.run("old mine").passes().says("rounding");
}

#[test]
fn weights_are_read_once_until_they_change_and_the_limit_holds() {
    let project = project();
    capture(&project, "--limit 2 --run ./program weights")
        .exits(0)
        .says("left out: scale, 1 dispatch (16.7%): its data would have gone past --limit");
    fs::remove_dir_all(project.path("old")).unwrap();
    capture(&project, "--limit 3 --run ./program weights").exits(0).says("Captured 6 of 6");
    let files = fs::read_dir(project.path("old/workloads/data")).unwrap();
    let sizes = files.map(|file| file.unwrap().metadata().unwrap().len());
    assert_eq!(sizes.filter(|&bytes| bytes == 1 << 20).count(), 2);
    assert_all_replay(&project);
}

#[test]
fn child_processes_add_up_and_a_crash_keeps_what_came_before() {
    let project = project();
    project
        .write("both.sh", "ulimit -c 0; ./program plain; exec ./program plain crash descriptors");
    capture(&project, "--run sh both.sh").exits(0).says("sh ended (signal: 6");
    assert_eq!(counts(&project), [(40, 2)]);
    assert!(manifest(&project).left_out[0].cause.contains("the program failed"));
    assert_all_replay(&project);
}

/// `bench` is such a program itself.
#[test]
fn draws_are_counted_and_left_out() {
    let project = Project::copying();
    let fragment = "@fragment fn main(@builtin(position) at: vec4f) -> @location(0) vec4f { return fract(at / 17.0); }";
    let picture = "textures.t = { size = [32, 32], output = true }\npasses = [{ fragment = 'f', target = 't' }]";
    project.write("a/f.wgsl", fragment).write("picture.toml", format!("sizes = [1]\n{picture}"));
    let mut command = project.program(BENCH);
    command.args("capture --out old --run bench a --workloads . --profile".split(' ')).arg(BRIEF);
    project
        .outcome(command.env("WGPU_BACKEND", "vulkan"))
        .exits(0)
        .says("2 cases: 2 ok")
        .says("left out: draws (");
    assert_eq!(manifest(&project).left_out.len(), 1);
}

#[test]
fn a_program_that_cannot_be_captured_gets_a_clear_error() {
    let project = project();
    for (arguments, error) in [
        ("--run no-such-program", "no-such-program could not be run"),
        ("--run ./scale.comp", "./scale.comp could not be run"),
        ("--run false --out elsewhere", "false ended (exit status: 1) without using Vulkan"),
        ("--run ./program", "./program ended (exit status: 0) without a dispatch"),
        ("--run ./program pointer", "no dispatch can be a workload pointer: it uses buffer device"),
        ("--frame 2 --run ./program plain", "--run takes no option but --out and --limit"),
    ] {
        capture(&project, arguments).exits(2).says(error);
        assert!(!project.path("old/workloads").exists());
    }
    // `bench` sets this variable for its own driver's sake.
    let environment = capture(&project, "--run env").stdout;
    assert!(environment.contains("VK_INSTANCE_LAYERS") && !environment.contains("XDG_RUNTIME_DIR"));
    project.write("old/shaders/mine.spv", "");
    capture(&project, "--run ./program plain").refuses("is there already");
}
