//! `bench OLD NEW` on two versions of a page, each as it draws itself.

use shader_bench_record::{Applications, PassStatus, Side, Status};

use crate::support::{BENCH, Outcome, Project};

const VERSIONS: &str = include_str!("../pages/versions.html");

/// `?new` sums in another order, and `?wrong` leaves one number out.
const SUMMING: &str = r#"<!doctype html><script type=module>
const device = await (await navigator.gpu.requestAdapter()).requestDevice();
const { STORAGE, COPY_SRC, COPY_DST, MAP_READ } = GPUBufferUsage;
const sums = device.createBuffer({ size: 256, usage: STORAGE | COPY_SRC });
const read = device.createBuffer({ size: 256, usage: MAP_READ | COPY_DST });
const term = { "?new": "99 - k", "?wrong": "max(k, 1)" }[location.search] ?? "k";
const module = device.createShaderModule({ code: `
  @group(0) @binding(0) var<storage, read_write> sums: array<f32>;
  @compute @workgroup_size(64) fn main(@builtin(local_invocation_index) i: u32) {
    var sum = 0.0;
    for (var k = 0u; k < 100; k++) { sum += 1 / f32(1 + i + ${term}); }
    sums[i] = sum;
  }` });
const pipeline = device.createComputePipeline({ layout: "auto", compute: { module } });
const encoder = device.createCommandEncoder();
const pass = encoder.beginComputePass();
pass.setPipeline(pipeline);
const entries = [{ binding: 0, resource: { buffer: sums } }];
pass.setBindGroup(0, device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }));
pass.dispatchWorkgroups(1);
pass.end();
encoder.copyBufferToBuffer(sums, 0, read, 0, 256);
device.queue.submit([encoder.finish()]);
await read.mapAsync(GPUMapMode.READ);
</script>"#;

fn page(html: &str) -> Project {
    let project = Project::empty();
    project.write("page.html", html);
    project
}

fn url(project: &Project, query: &str) -> String {
    format!("file://{}?{query}", project.path("page.html").display())
}

/// Compares the page under each of these queries. The time allowed only keeps a broken build from
/// blocking the tests.
fn compare(project: &Project, queries: &[&str], arguments: &str) -> Outcome {
    let urls = queries.iter().map(|query| url(project, query));
    let outcome =
        project.outcome(project.command(&format!("--timeout 300 {arguments}")).args(urls));
    project.assert_nothing_is_left();
    outcome
}

/// Captures the page under a query, into the folder of that name.
fn capture(project: &Project, query: &str) {
    let arguments = ["capture", &url(project, query), "--out", query, "--timeout", "300"];
    project.outcome(project.program(BENCH).args(arguments)).exits(0);
}

fn applications(outcome: &Outcome, candidate: usize) -> &Applications {
    outcome.cases()[candidate].applications.as_ref().unwrap()
}

fn statuses(applications: &Applications) -> Vec<PassStatus> {
    applications.passes.iter().map(|paired| paired.status).collect()
}

#[test]
fn another_picture_fails_with_no_verdict_and_keeps_its_times_and_its_draws() {
    let project = page(include_str!("../pages/more-draws.html"));
    let outcome = compare(&project, &["", "new"], "--html out.html --fail-if-slower 0").exits(3);
    let outcome = outcome.says("the picture differs").says("1 → 8 draws").says("no verdict");
    let case = outcome.case();
    assert_eq!((case.status, case.verdict), (Status::WrongOutput, None));
    assert!(case.change.is_some() && case.times(Side::Baseline).is_some());
    assert!(case.work_change.unwrap() > 4.0 && outcome.record().findings.is_empty());
    assert!(!project.read("out.json").contains("my projét/page.html\""));

    let later = project.bench("report out.json --format html").exits(0).stdout;
    for html in [project.read("out.html"), later] {
        assert_eq!(html.matches("data:image/png;base64,").count(), 3);
        assert!(html.contains("1 → 8 draws"));
    }
    project.bench("report out.json --format markdown").exits(0).says("1 → 8 draws");
    let change = case.change.unwrap().estimate;
    project.bench("report out.json --format csv").says(&format!("wrong-output,gpu_ns,,{change},"));
    project.bench("submit out.json --dry-run").exits(0).says("wrong-output");
}

#[test]
fn generated_names_and_the_order_of_draws_change_nothing() {
    let project = page(include_str!("../pages/generated-names.html"));
    let outcome = compare(&project, &["", "renumber", "reorder"], "--fail-if-more-work 1").passes();
    for candidate in 0..2 {
        let own = applications(&outcome, candidate);
        assert_eq!(statuses(own), [PassStatus::Same]);
        assert_eq!(own.results[0].flip.unwrap().mean, 0.0);
    }
}

#[test]
fn versions_that_settle_at_other_frames_are_compared_at_one_or_not_blamed() {
    let project = page(VERSIONS);
    compare(&project, &["", "late"], "").passes().says("the picture is the same");
    capture(&project, "old");
    capture(&project, "late");
    compare(&project, &[""], "late").passes();
    project.run("old late").leaves_unchecked(&[("frame", "between frames 3 and")]);
}

#[test]
fn each_kind_of_commit_shows_in_its_pass_and_only_a_visible_one_fails() {
    use PassStatus::{Added, Changed, Removed};
    let project = page(VERSIONS);
    for query in ["old", "instanced&rounded", "bigmap&post", "spot"] {
        capture(&project, query);
    }
    let outcome = project.run("old instanced&rounded").passes().says("shadows: 16 → 1 draws");
    assert_eq!(statuses(applications(&outcome, 0)), [Changed, Changed]);
    assert!(applications(&outcome, 0).results[0].flip.unwrap().mean > 0.0);
    project.shell("mv out.json first.json");

    let outcome = project.run("old bigmap&post --fail-if-more-work 5").exits(1);
    let outcome = outcome.says("128×128 depth32float → 256×256 depth32float").says("post is added");
    assert_eq!(statuses(applications(&outcome, 0)), [Changed, Changed, Added]);
    let mut passes = applications(&outcome, 0).passes.iter().flat_map(|paired| &paired.candidate);
    assert!(passes.all(|pass| pass.time_ns.is_some() && pass.cost.is_some() && pass.bytes > 0));
    let diff = project.bench("diff first.json out.json").says("candidate draws").says("33");
    assert!(!diff.stdout.contains("not comparable"), "{}", diff.stdout);
    let outcome = project.run("bigmap&post old").passes();
    assert_eq!(statuses(applications(&outcome, 0)), [Changed, Changed, Removed]);

    let outcome = project.run("old spot").exits(3).says("--max-flip");
    let flip = applications(&outcome, 0).results[0].flip.unwrap();
    assert!(flip.mean < 0.01 && flip.peak_at[0].abs_diff(80) <= 1, "{flip:?}");
    project.run("old spot --max-flip 0.01").passes();
    project.run("old spot --max-flip 0").exits(3);

    // Against a folder of shaders, a capture is still the workloads that those run on.
    project.shell("cp -r old/shaders mine");
    assert!(project.run("old mine").passes().ids().contains(&"frame/1"));
    project.run("old").passes().says("Passes of frame").says("shadows");
}

#[test]
fn a_capture_that_does_not_replay_or_leaves_a_pass_out_never_passes() {
    let project = page(VERSIONS);
    capture(&project, "old");
    project.shell("for copy in edited partial early; do cp -r old $copy; done");
    project.shell("sed -i 's/0.3 . lit/0.9 * lit/' edited/shaders/*; rm early/capture.json");
    project.run("edited edited").exits(5).says("does not replay to the application's own results");
    project.run("edited old").exits(5).says("as they are replayed, the picture differs");
    project.run("old edited").exits(3).says("the picture differs");

    let video = r#""left_out": [{ "label": "video", "count": 1, "cause": "no way" }]"#;
    project.replace("partial/capture.json", r#""left_out": []"#, video);
    project.run("old partial").leaves_unchecked(&[("frame", "candidate: video is not timed")]);
    project.run("old early").leaves_unchecked(&[("frame", "an earlier release captured it")]);

    project.replace("partial/capture.json", r#""count": 1,"#, r#""count": 0,"#);
    project.run("old partial").refuses("partial/capture.json: the count of `frame` is 0");
    project.run("old old --size 4").refuses("--size does not apply to applications");
    project.run("old/shaders old").refuses("old/shaders is no page and no capture");
    project.run("old old --max-flip 2").refuses("--max-flip must be 0 to 1");
    project.run("old old --frame 2").refuses("need a build that is a URL");
    project.run("builtin builtin --max-flip 0.1").refuses("--max-flip needs builds that are");
}

#[test]
fn a_page_that_only_computes_is_checked_by_what_it_reads_back() {
    let outcome = compare(&page(SUMMING), &["", "new", "wrong"], "").exits(3);
    assert_eq!(outcome.statuses(), [Status::Ok, Status::WrongOutput]);
    outcome.says("the read-back differs");
}
