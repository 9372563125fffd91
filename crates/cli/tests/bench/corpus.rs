//! Folders of shaders with no workload named.

use std::collections::BTreeMap;
use std::path::Path;

use shader_bench_record::{Corpus, RunStatus, Status, Unrunnable};

use crate::support::{BENCH, Outcome, Project, WORKLOAD, kernel, shader};

const SILENT: &str = "var<private> x: u32;";

/// Each shader by its path, in `old` and in `new`. An empty text is no file.
fn corpus(shaders: &[(&str, &str, &str)]) -> Project {
    let project = Project::empty();
    for (path, old, new) in shaders {
        for (build, text) in
            [("old", old), ("new", new)].into_iter().filter(|(_, text)| !text.is_empty())
        {
            project.write(&format!("{build}/{path}"), text);
        }
    }
    project
}

fn changed(count: u32) -> Project {
    let project = corpus(&[("equal.wgsl", &kernel("src[i]"), &kernel("src[i]"))]);
    for index in 0..count {
        project.write(&format!("old/k{index}.wgsl"), kernel(&format!("src[i] + {index}u")));
        project.write(&format!("new/k{index}.wgsl"), kernel(&format!("{index}u + src[i]")));
    }
    project
}

fn statuses(outcome: &Outcome) -> BTreeMap<&str, Status> {
    outcome.cases().iter().map(|case| (&*case.workload, case.status)).collect()
}

#[test]
fn every_kind_of_shader_is_listed_and_only_a_broken_one_is_a_fault() {
    let (copy, rewritten) = (&*kernel("src[i]"), &*kernel("src[i] + 0u"));
    let project = corpus(&[
        ("equal.wgsl", "this is never read", "this is never read"),
        ("a/blur.wgsl", copy, rewritten),
        ("b/blur.wgsl", copy, rewritten),
        ("added.wgsl", "", "fn added() {}"),
        ("removed.wgsl", copy, ""),
        ("garbage.wgsl", "fn (", "fn (("),
        ("truncated.spv", "\x03\x02\x23\x07", "\x03\x02\x23\x07\0"),
        ("library.wgsl", "fn f() {}", "fn g() {}"),
        ("silent.wgsl", &shader(SILENT, "x = i;"), &shader(SILENT, "x = i * i + x / 3u;")),
        ("zeros.wgsl", &kernel("src[i] * 0u"), &kernel("src[i] & 0u")),
    ]);
    let outcome = project.run("old new --target navi21 --html page.html").exits(5);
    let kinds: Vec<_> = outcome
        .cases()
        .iter()
        .map(|case| (&*case.workload, case.status, case.not_runnable))
        .collect();
    let cannot = |name, kind| (name, Status::NotRunnable, Some(kind));
    let expected = [
        ("a/blur", Status::Ok, None),
        ("added", Status::New, None),
        ("b/blur", Status::Ok, None),
        cannot("garbage", Unrunnable::DoesNotCompile),
        cannot("library", Unrunnable::NoEntryPoint),
        ("removed", Status::Removed, None),
        cannot("silent", Unrunnable::NoOutput),
        cannot("truncated", Unrunnable::DoesNotCompile),
        cannot("zeros", Unrunnable::ProvesNothing),
    ];
    assert_eq!(kinds, expected, "{}", outcome.stdout);
    assert_eq!(outcome.record().selection.corpus, Some(Corpus { shaders: 10, equal: 1 }));
    assert_eq!(outcome.record().selection.left_out, ["equal"]);
    for (_, side) in outcome.cases()[6].sides().iter() {
        assert_eq!((side.artifacts.len(), side.machine_code.len(), &side.check), (1, 1, &None));
    }
    let outcome = outcome.says("10 shaders, 9 changed").says("silent (not checked): instructions");
    outcome.says("7 changes not checked").says("1 × no output: silent");
    assert!(project.read("page.html").contains("src[i] + 0u"));
    project.assert_nothing_is_left();
}

#[test]
fn whatever_the_candidate_breaks_fails_the_run() {
    let (copy, silent) = (&*kernel("src[i]"), &*shader(SILENT, "x = i;"));
    let project = corpus(&[
        ("wrong.wgsl", copy, &kernel("src[i] + 1u")),
        ("garbled.wgsl", copy, "fn ("),
        ("mute.wgsl", copy, silent),
        ("emptied.wgsl", copy, "fn f() {}"),
        ("library.wgsl", "fn f() {}", "fn f( {}"),
        ("silent.wgsl", silent, &shader(SILENT, "x = 1.5;")),
        ("zeros.wgsl", &kernel("src[i] * 0u"), &kernel("src[i] * 1u")),
    ]);
    let outcome = project.run("old new").exits(3);
    assert_eq!(outcome.cases().len(), 7);
    assert!(outcome.statuses().iter().all(|status| status.is_fault()), "{}", outcome.stdout);
}

#[test]
fn each_entry_point_is_a_case_and_one_that_is_lost_fails() {
    let entry = |name: &str, body: &str| shader("", body).replace("fn main", &format!("fn {name}"));
    let store = |value: &str| format!("if i < arrayLength(&dst) {{ dst[i] = {value}; }}");
    let old = [
        kernel("src[i]"),
        entry("quiet", ""),
        entry("twice", &store("src[i] * 2u")),
        entry("lost", &store("i")),
    ];
    let new = [
        kernel("src[i]"),
        entry("quiet", ""),
        entry("twice", &store("src[i] * 3u")),
        entry("fresh", ""),
    ];
    let outcome = corpus(&[("k.wgsl", &old.concat(), &new.concat())]).run("old new").exits(3);
    let expected = [
        ("k:main", Status::Ok),
        ("k:quiet", Status::NotRunnable),
        ("k:twice", Status::WrongOutput),
        ("k:lost", Status::Failed),
        ("k:fresh", Status::New),
    ];
    assert_eq!(statuses(&outcome), expected.into());
}

#[test]
fn the_shapes_of_a_compilers_own_tests_are_checked() {
    let total = "@group(0) @binding(0) var<storage, read_write> total: u32;";
    let storing = format!("{total} @fragment fn main() {{ total = VALUE; }}");
    let measuring = format!(
        "{total} @group(0) @binding(1) var picture: texture_storage_2d<rgba8unorm, write>;
         @compute @workgroup_size(1) fn main() {{ total = textureDimensions(picture).x + VALUE; }}"
    );
    let beside_a_stub = "@vertex fn stub() -> @builtin(position) vec4f { return vec4f(); }
        @fragment fn main(@builtin(position) at: vec4f) -> @location(0) vec4f { return at * f32(VALUE); }";
    let project = Project::empty();
    for (name, source) in
        [("storing", &*storing), ("measuring", &measuring), ("stub", beside_a_stub)]
    {
        for (build, value) in [("old", "3u"), ("same", "(1u + 2u)"), ("wrong", "4u")] {
            project.write(&format!("{build}/{name}.wgsl"), source.replace("VALUE", value));
        }
    }
    let outcome = project.run("old same wrong --filter ^(storing|measuring|stub:main)").exits(3);
    assert_eq!(
        outcome.statuses(),
        [Status::Ok, Status::WrongOutput].repeat(3),
        "{}",
        outcome.stdout
    );
}

#[test]
fn equal_shaders_run_only_when_asked_for_or_when_all_are_equal() {
    let project = changed(1);
    let listed = |arguments: &str| {
        let ids = project.bench(&format!("list {arguments}")).exits(0).stdout;
        Vec::from_iter(ids.lines().map(|id| id.split('/').next().unwrap())).join(" ")
    };
    assert_eq!(listed("old new"), "k0");
    assert_eq!(listed("old new --only-changed=false"), "equal k0");
    assert_eq!(listed("old new --filter equal"), "equal");
    assert_eq!(listed("old old"), "equal k0");
    project.run("old old --only-changed").exits(0).says("No change: 2 shaders left out");
    project.run("old new --filter nothing").refuses("selects no case");
    project.write("new/build.toml", "checks.bounds = false");
    assert_eq!(listed("old new"), "equal k0");
    project.write("empty/notes.txt", "").run("old empty").refuses("holds no shader");
}

#[test]
fn a_source_counts_as_changed_when_its_header_is() {
    let source = "#version 450\n#extension GL_GOOGLE_include_directive : require\n#include \"factor.glsl\"
        layout(local_size_x = 64) in;
        layout(binding = 0) readonly buffer A { uint src[]; }; layout(binding = 1) buffer B { uint dst[]; };
        void main() { dst[gl_GlobalInvocationID.x] = src[gl_GlobalInvocationID.x] * FACTOR; }";
    let project = corpus(&[
        ("k.comp", source, source),
        ("factor.glsl", "const uint FACTOR = 2;\n", "const uint FACTOR = 3;\n"),
    ]);
    assert_eq!(
        statuses(&project.run("old new").exits(3)),
        [("k.comp", Status::WrongOutput)].into()
    );
}

#[test]
fn the_baselines_workload_is_used_where_there_is_one() {
    let (copy, narrow) = (&*kernel("src[i]"), &*kernel("src[i] & 255u"));
    let bytes = WORKLOAD.replace("\"bits\"", "{ random = [0, 200] }");
    let project = corpus(&[
        ("x/k.wgsl", copy, narrow),
        ("y/k.wgsl", copy, narrow),
        ("x/w.toml", &bytes, WORKLOAD),
    ]);
    let outcome = project.run("old new").exits(3);
    assert_eq!(statuses(&outcome), [("x/w", Status::Ok), ("y/k", Status::WrongOutput)].into());

    project.write("mine/w.toml", bytes.replace("\"k\"", "\"y/k\""));
    let outcome = project.run("old new --corpus --workloads mine").exits(3);
    assert_eq!(statuses(&outcome), [("w", Status::Ok), ("x/k", Status::WrongOutput)].into());
}

#[test]
fn init_writes_only_workloads_that_run_and_keeps_those_that_are_there() {
    let project = changed(1);
    project.write("old/sub/build.wgsl", kernel("src[i] * 3u")).write("old/garbage.wgsl", "fn (");
    project
        .write("old/silent.wgsl", shader(SILENT, "x = i;"))
        .write("old/zeros.wgsl", kernel("0u * src[i]"));
    let own = WORKLOAD.replace("\"k\"", "\"k0\"");
    project
        .write("old/k0.toml", &own)
        .bench("init old")
        .exits(0)
        .says("Wrote 2 workloads")
        .says("Left out zeros");
    let written = project.shell("find old -name '*.toml' | sort");
    assert_eq!(written, "old/equal.toml\nold/k0.toml\nold/sub/build-workload.toml\n");
    assert_eq!(project.read("old/k0.toml"), own);
    assert_eq!(project.run("--workloads old old old").passes().cases().len(), 3);
    project.bench("init old").exits(0).says("Wrote nothing");
}

#[test]
fn shards_merge_and_an_interrupted_run_resumes() {
    let project = changed(3);
    project
        .write("old/silent.wgsl", shader(SILENT, "x = i;"))
        .write("new/silent.wgsl", shader(SILENT, "x = 1u;"));
    for index in 1..=2 {
        project
            .run(&format!("old new --accept unchecked --shard {index}/2 --out {index}.json"))
            .exits(0);
        assert_eq!(project.record(&format!("{index}.json")).unwrap().cases.len(), 2);
    }
    let mut record = project.bench("merge 1.json 2.json --out out.json").exits(0).record().clone();
    let whole = record.clone();
    record.status = RunStatus::Interrupted;
    record.cases.truncate(1);
    project.write("out.json", record.to_json());
    let resumed = project.run("--resume out.json").exits(0);
    assert_eq!(resumed.ids(), whole.selection.cases);
    assert_eq!(resumed.cases()[0], whole.cases[0]);

    project.write("out.json", record.to_json()).write("new/k1.wgsl", kernel("src[i]"));
    project.run("--resume out.json").refuses("builds changed");
}

#[test]
fn the_gate_on_work_trips_and_a_diff_knows_what_was_equal() {
    let project = changed(1);
    project.run("old new --size 65536 --fail-if-more-work 5 --out before.json").exits(0);
    project.write(
        "new/equal.wgsl",
        kernel("src[i] + (src[i * 33u % arrayLength(&src)] & (arrayLength(&src) >> 30u))"),
    );
    project.run("old new --size 65536 --fail-if-more-work 5").exits(1).says("more work equal/");
    let diff =
        project.bench("diff before.json out.json --format json --accept unchecked").exits(0).stdout;
    let diff: serde_json::Value = serde_json::from_str(&diff).unwrap();
    assert_eq!([&diff["added"], &diff["gone"]], [&serde_json::json!([]); 2]);
}

#[test]
fn a_command_runs_once_for_each_revision_and_its_output_is_the_corpus() {
    let project = changed(1);
    project.shell("git init -q && git add old && git commit -qm first && cp new/* old");
    let mut command = project.command("git:HEAD .");
    command.args(["--build-command", r#"cp old/* "$BENCH_OUT"; echo run >> "$LOG""#]);
    assert_eq!(project.outcome(command.env("LOG", project.path("log"))).passes().cases().len(), 1);
    assert_eq!(project.read("log"), "run\nrun\n");
    project.assert_nothing_is_left();
}

#[test]
fn a_guess_that_the_baseline_does_not_finish_is_listed() {
    let slow = "fn slow(seed: u32) -> u32 {
        var x = seed;
        for (var turn = 0u; turn < 60000u; turn++) { x = (x ^ (x >> 15u)) * 1664525u + turn; }
        return x;
    }";
    let slow = |value| kernel(value) + slow;
    let (long, longer) = (slow("slow(src[i])"), slow("slow(src[i]) + 0u"));
    let project = corpus(&[("both.wgsl", &long, &longer)]);
    project.write("old/equal.wgsl", &long).write("new/equal.wgsl", &long);
    let outcome = project.run("old new --size 2^20 --timeout 10").exits(5);
    assert_eq!(outcome.case().not_runnable, Some(Unrunnable::TimedOut));
}

/// Workgroups of 320 make the 13 groups that crash this driver.
#[test]
fn a_crash_costs_one_shader_and_is_charged_to_its_build_with_any_number_of_workers() {
    let (copy, fatal) = (&*kernel("src[i]"), &*kernel("src[i]").replace("size(64)", "size(320)"));
    let project = changed(2);
    project.write("old/a.wgsl", fatal).write("new/a.wgsl", copy);
    project.write("old/b.wgsl", copy).write("new/b.wgsl", fatal);
    project.write("old/z.wgsl", copy).write("new/z.wgsl", fatal);
    let library = Path::new(BENCH).with_file_name("examples/libfaulty_driver.so");
    let manifest = serde_json::json!({
        "file_format_version": "1.0.0",
        "ICD": { "library_path": library, "api_version": "1.3.0" },
    });
    project.write("driver.json", manifest.to_string());
    for jobs in [1, 3] {
        let mut command = project.command(&format!("old new --jobs {jobs}"));
        command.env("VK_ICD_FILENAMES", project.path("driver.json")).env_remove("VK_DRIVER_FILES");
        let outcome =
            project.outcome(command.env("WGPU_BACKEND", "vulkan").env("FAULT", "crash")).exits(3);
        let expected =
            [Status::NotRunnable, Status::Failed, Status::Ok, Status::Ok, Status::Failed];
        assert_eq!(outcome.statuses(), expected, "{}", outcome.stdout);
        project.assert_nothing_is_left();
    }
}

#[test]
fn a_candidate_that_reads_a_buffer_as_words_gets_the_baselines_bytes() {
    let scaled = |ty: &str, gain: &str| {
        kernel(&format!("u32(f32(src[i]) * {gain})"))
            + &format!(
                "struct Args {{ inner: {ty} }} @group(0) @binding(2) var<uniform> args: Args;"
            )
    };
    let old = &*scaled("vec4f", "args.inner.y");
    let words = |part| scaled("array<vec4u, 1>", &format!("bitcast<f32>(args.inner[0].{part})"));
    let project = corpus(&[("right.wgsl", old, &words("y")), ("wrong.wgsl", old, &words("z"))]);
    let outcome = project.run("old new").exits(3);
    assert_eq!(outcome.statuses(), [Status::Ok, Status::WrongOutput]);
}
