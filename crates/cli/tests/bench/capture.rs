//! `bench capture`, with Chromium's own device as the judge of each replay.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpListener;

use shader_bench_record::{Reference, Status};
use shader_bench_workload::{Manifest, Use};

use crate::support::{BENCH, Outcome, Project};

const SCENE: &str = include_str!("../pages/scene.html");

/// Defines `run(label, body)`, which has a shader change `numbers` in a pass of its own.
const COMPUTING: &str = r#"
const device = await (await navigator.gpu.requestAdapter()).requestDevice();
const { STORAGE, COPY_DST } = GPUBufferUsage;
const numbers = device.createBuffer({ size: globalThis.size ?? 256, usage: STORAGE | COPY_DST });
device.queue.writeBuffer(numbers, 0, Uint32Array.from({ length: 64 }, (_, i) => i * i));
function run(label, body, more = () => {}) {
  const module = device.createShaderModule({ label, code: `
    @group(0) @binding(0) var<storage, read_write> numbers: array<u32>;
    @compute @workgroup_size(64) fn main(@builtin(local_invocation_index) i: u32) { ${body} }` });
  const pipeline = device.createComputePipeline({ layout: "auto", compute: { module } });
  const encoder = device.createCommandEncoder();
  const pass = encoder.beginComputePass({ label });
  pass.setPipeline(pipeline);
  const entries = [{ binding: 0, resource: { buffer: numbers } }];
  pass.setBindGroup(0, device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }));
  pass.dispatchWorkgroups(1);
  more(pass);
  pass.end();
  device.queue.submit([encoder.finish()]);
}
"#;

fn computing(script: &str) -> String {
    format!("<!doctype html><script type=module>{COMPUTING}{script}</script>")
}

fn page(html: &str) -> Project {
    let project = Project::empty();
    project.write("page.html", html);
    project
}

/// The time allowed only keeps a broken build from blocking the tests.
fn visit(project: &Project, url: &str, arguments: &str) -> Outcome {
    let mut command = project.program(BENCH);
    command.args(["capture", url, "--out", "out"]);
    command.args(if arguments.contains("--timeout") { &[][..] } else { &["--timeout", "300"] });
    let outcome = project.outcome(command.args(arguments.split_whitespace()));
    project.assert_nothing_is_left();
    outcome
}

fn capture(project: &Project, arguments: &str) -> Outcome {
    visit(project, &format!("file://{}", project.path("page.html").display()), arguments)
}

fn files(project: &Project, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(project.path(folder)).unwrap();
    let mut names: Vec<_> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

fn replay(project: &Project, builds: &str) -> Outcome {
    project.run(&format!("{builds} --workloads out/workloads"))
}

/// The workloads that are wrong once the build `new` has `wrong` for `right`.
fn caught(project: &Project, builds: &str, [file, right, wrong]: [&str; 3]) -> Vec<String> {
    project.shell("rm -rf new; cp -r out/shaders new");
    project.replace(&format!("new/{file}.wgsl"), right, wrong);
    let outcome = replay(project, builds).exits(3);
    let wrong = outcome.cases().iter().filter(|case| case.status == Status::WrongOutput);
    wrong.map(|case| case.workload.clone()).collect()
}

#[test]
fn a_frame_replays_as_the_page_drew_it_and_a_bug_in_any_pass_is_caught() {
    let project = page(SCENE);
    capture(&project, "").exits(0).says("Captured frame 3").says("frame 1 dispatch, 4 draws");
    assert_eq!(files(&project, "out/shaders"), ["move.wgsl", "show.wgsl", "sparks.wgsl"]);
    let frame = project.read("out/workloads/frame.toml");
    assert!(
        frame.contains("value = { step = 0.1875, pull = 0.125 }") && frame.contains("copy = "),
        "{frame}"
    );
    let outcome = replay(&project, "out/shaders").passes();
    assert_eq!(outcome.ids(), ["01-move/1", "02-shadow/1", "03-light/1", "04-show/1", "frame/1"]);
    for case in outcome.cases() {
        let wanted = if case.workload == "frame" { Reference::Baseline } else { Reference::File };
        assert_eq!(case.candidate.check.as_ref().unwrap().reference, wanted);
    }

    // With no baseline, only the page's results can tell.
    assert_eq!(caught(&project, "new", ["move", "* DRAG", "* DRAG * 1.001"]), ["01-move"]);
    assert_eq!(
        caught(&project, "new", ["sparks", "corner / 4", "corner / 5"]),
        ["02-shadow", "03-light"]
    );
    assert_eq!(caught(&project, "new", ["show", "* 0.8", "* 0.75"]), ["04-show"]);
    // Beside one, a change that is too small for them is found too.
    assert_eq!(
        caught(&project, "out/shaders new", ["move", "* DRAG", "* DRAG * 1.00005"]),
        ["01-move", "frame"]
    );

    let data = files(&project, "out/workloads/data");
    let contents =
        data.iter().map(|name| fs::read(project.path("out/workloads/data").join(name)).unwrap());
    assert_eq!(contents.collect::<std::collections::HashSet<_>>().len(), data.len());
}

#[test]
fn a_frame_and_passes_can_be_chosen() {
    let project = page(SCENE);
    capture(&project, "--frame 5 --pass mov --pass shadow").exits(0).says("Captured frame 5");
    assert_eq!(
        files(&project, "out/workloads"),
        ["01-move.toml", "02-shadow.toml", "data", "frame.toml"]
    );
    assert!(project.read("out/workloads/01-move.toml").contains("step = 0.3125"));
}

#[test]
fn results_that_are_left_from_the_frame_before_do_not_excuse_a_shader() {
    let each = "const frame = () => { run('fill', 'if i < 48 { numbers[i] = 3 * i + 1; }'); requestAnimationFrame(frame); };";
    let project = page(&computing(&format!("{each} requestAnimationFrame(frame);")));
    capture(&project, "").exits(0);
    replay(&project, "out/shaders").passes();
    assert_eq!(
        caught(&project, "out/shaders new", ["fill", "i < 48", "i < 47"]),
        ["01-fill", "frame"]
    );
}

#[test]
fn a_worker_that_computes_once_is_captured_and_its_labels_choose_no_path() {
    let labels = r#"["../../../outside", "/tmp/x", "NUL", "a\"]\n[evil]\u001b[2J\ud800", "", "Same", "same"]"#;
    let script = format!(
        "{COMPUTING} {labels}.forEach((label, at) => run(label, `numbers[i] += ${{at + 1}};`)); device.destroy();"
    );
    let project = page(&format!(
        "<script id=w type=text>(async () => {{ {script} }})()</script>
        <script>new Worker(URL.createObjectURL(new Blob([w.textContent])))</script>"
    ));
    let outcome = capture(&project, "").exits(0).says("frame 7 dispatches");
    assert!(!outcome.stdout.contains('\x1b'));
    assert_eq!(files(&project, ""), ["out", "page.html"]);
    assert_eq!(files(&project, "out"), ["capture.json", "shaders", "workloads"]);
    let shaders = ["NUL-2", "Same", "a-evil-2J", "compute", "outside", "same-2", "tmp-x"];
    assert_eq!(files(&project, "out/shaders"), shaders.map(|shader| format!("{shader}.wgsl")));
    assert_eq!(replay(&project, "out/shaders").passes().cases().len(), 8);
}

#[test]
fn what_cannot_be_replayed_is_named_and_the_rest_is_kept() {
    let project = page(&computing(
        "run('good', 'numbers[i] += 1;');
        run('idle', 'numbers[i] += 0;');
        run('invalid', 'numbers[i] += 2;', (pass) => pass.dispatchWorkgroups(1e9));
        run('immediate', 'numbers[i] += 3;', (pass) => pass.setImmediates(0, new Uint32Array(0)));
        const encoder = device.createCommandEncoder();
        encoder.clearBuffer(numbers, 0, 16);
        device.queue.submit([encoder.finish()]);
        run('last', 'numbers[i] *= 3;');",
    ));
    capture(&project, "")
        .exits(0)
        .says("02-idle is only in the frame: it changes nothing")
        .says("03-invalid is left out: the browser refused it")
        .says("05-immediate is left out: setImmediates cannot be replayed");
    assert_eq!(Manifest::read(&project.path("out")).unwrap().left_out.len(), 3);
    let outcome = replay(&project, "out/shaders").exits(5).says("it lacks a part of the frame");
    assert_eq!(outcome.ids(), ["01-good/1", "06-last/1", "frame/1"]);
}

#[test]
fn a_result_that_the_pages_own_shader_misses_is_unchecked_and_blames_no_build() {
    let project = page(&computing("run('add', 'numbers[i] += 1;');"));
    capture(&project, "").exits(0);
    project.shell("cp -r out/shaders new; rm out/workloads/frame.toml");
    let workload = project.read("out/workloads/01-add.toml");
    let file = workload.split("expect = \"").nth(1).unwrap().split('"').next().unwrap();
    project.write(&format!("out/workloads/{file}"), [7; 256]);
    replay(&project, "out/shaders").exits(5).says("own shaders give another result here");
    project.replace("new/add.wgsl", "+= 1", "+= 2 - 1");
    replay(&project, "out/shaders new").exits(5);
    assert_eq!(caught(&project, "out/shaders new", ["add", "+= 1", "+= 2"]), ["01-add"]);
    assert_eq!(caught(&project, "new", ["add", "+= 1", "+= 2"]), ["01-add"]);
}

#[test]
fn each_pass_of_a_chain_is_held_against_the_result_of_its_own_inputs() {
    let project = page(include_str!("../pages/blur-chain.html"));
    capture(&project, "").exits(0);
    replay(&project, "out/shaders").passes();
    assert_eq!(caught(&project, "new", ["fx", "/ 25", "/ 24"]), ["02-blur_fs"]);
}

#[test]
fn a_frame_has_its_copies_clears_compressed_textures_and_videos() {
    let project = page(include_str!("../pages/transfers.html"));
    capture(&project, "").exits(0).says("frame 2 dispatches, 2 draws").says("etc2-rgb8unorm");
    let manifest = Manifest::read(&project.path("out")).unwrap();
    assert_eq!(manifest.left_out, []);
    let labels = ["", "", "step", "step", "", "shadow", "", "", "", "show", "", ""];
    assert_eq!(manifest.timed[0].labels, labels);
    let results = manifest.results.iter().map(|result| (&*result.item, result.kind));
    let wanted = [("canvas", Use::Shown), ("state", Use::ReadBack), ("pixels", Use::ReadBack)];
    assert_eq!(Vec::from_iter(results), wanted);

    // The whole chain, run here, must end in what the page showed and read.
    let frame = "out/workloads/frame.toml";
    assert!(project.read(frame).contains("format = \"bc1-rgba-unorm\""));
    for result in &manifest.results {
        let heading = format!(".{}]\n", result.item);
        let bound = if result.item == "state" { "rel = 0" } else { "abs = 0.012" };
        let file = result.file.as_ref().unwrap();
        let keys = format!("expect = {file:?}\nexpect_tolerance = {{ {bound} }}\n");
        project.replace(frame, &heading, &format!("{heading}{keys}"));
    }
    let outcome = replay(&project, "out/shaders").passes();
    assert_eq!(outcome.ids(), ["01-age/1", "02-push/1", "04-shadow/1", "05-show/1", "frame/1"]);
    assert!(!outcome.stdout.contains("has no target"));
    replay(&project, "out/shaders --on chrome --filter frame").passes();
    project.replace(frame, "origin = [2, 3, 1]", "origin = [2, 4, 1]");
    replay(&project, "out/shaders --filter frame").exits(5).says("give another result here");
}

#[test]
fn a_loading_screen_is_not_taken_and_timers_keep_to_the_clock() {
    let project = page(&computing(
        "let frames = 0, ticks = 0, scene = 'loading';
        setTimeout(() => setTimeout(() => (scene = 'game'), 400), 300);
        setInterval(() => ticks++, 40);
        requestAnimationFrame(function frame() {
            device.queue.writeBuffer(numbers, 0, Uint32Array.of(ticks, ++frames));
            run(scene, `numbers[i] += ${scene.length};`);
            requestAnimationFrame(frame);
        });",
    ));
    let data = || {
        project.shell("rm -rf out");
        capture(&project, "").exits(0).says("01-game");
        files(&project, "out/workloads/data")
    };
    assert_eq!(data(), data());
}

#[test]
fn a_page_past_the_limit_is_refused() {
    let project = page(&format!(
        "<script>size = 1 << 20</script>{}",
        computing("run('big', 'numbers[i] += 1;');")
    ));
    capture(&project, "--limit 1")
        .refuses("has 2 MiB of buffers and textures to read, past the limit of 1 MiB");
    assert_eq!(files(&project, ""), ["page.html"]);
}

#[test]
fn no_browser_no_page_no_webgpu_and_no_work_are_told_apart() {
    let project = page("<script>throw new Error('no GPU today')</script>");
    let arguments = ["capture", "http://localhost/", "--out", "out"];
    project
        .outcome(project.program(BENCH).args(arguments).env("PATH", ""))
        .refuses("no Chromium or Chrome was found");
    capture(&project, "--browser ./absent").refuses("the browser ./absent: it could not start");
    capture(&project, "--browser false").refuses("it opened no DevTools port");
    capture(&project, "-- --disable-gpu --disable-software-rasterizer")
        .refuses("the page has no WebGPU");
    capture(&project, "--timeout 10").refuses("the page gave the GPU no pass in 10 s");

    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/", server.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in server.incoming().flatten() {
            let _ = stream.read(&mut [0; 4096]);
            let _ = stream.write_all(b"HTTP/1.1 404 Not Found\r\nContent-Length: 4\r\n\r\ngone");
        }
    });
    visit(&project, &url, "").refuses("the page did not load: HTTP status 404");
    assert_eq!(files(&project, ""), ["page.html"]);
}

#[test]
fn earlier_files_are_not_replaced_and_a_broken_recording_is_refused() {
    let project = page("<p>");
    project.write("out/shaders/mine.wgsl", "edited");
    capture(&project, "").refuses("out/shaders is there already");
    project.bench("capture page.html --out new").refuses("a page is given by its URL");
    project.bench("capture localhost:8080 --out new").refuses("no URL that begins with http://");
    let header = r#"shader-bench recording 1
{"adapter":"","frame":1,"isCut":false,"resources":[],"modules":[],"pipelines":[],"snapshots":[],"#;
    project.write("cut", format!("{header}\"events\":[],\"lengths\":[9]}}\n1234"));
    project
        .bench("capture cut --out new")
        .refuses("cut: it is no whole recording: it is cut short");
    project.write(
        "odd",
        format!(r#"{header}"events":[{{"transfer":{{"call":"x","to":3}}}}],"lengths":[]}}"#),
    );
    project.bench("capture odd --out new").refuses("it refers to what it does not hold");
    assert_eq!(project.read("out/shaders/mine.wgsl"), "edited");
}

#[test]
fn a_page_cannot_see_the_recorder_and_may_pass_any_form_of_argument() {
    let project = page(include_str!("../pages/arguments.html"));
    capture(&project, "").exits(0).says("Captured frame 3").says("frame 1 dispatch, 1 draw");
    replay(&project, "out/shaders").passes();
}

#[test]
fn a_page_that_throws_or_complains_and_stops_is_an_error_with_its_message() {
    for ending in ["throw new Error('out of luck')", "console.error('out of luck')"] {
        let project = page(&computing(&format!("run('first', 'numbers[i] += 1;'); {ending};")));
        capture(&project, "").refuses("out of luck");
    }
}

#[test]
fn two_captures_are_equal_and_wait_for_the_frame_to_settle() {
    let project = page(&computing(
        "let frames = 0, isLoaded = false;
        createImageBitmap(new ImageData(512, 512)).then(() => (isLoaded = true));
        requestAnimationFrame(function frame(time) {
            const noise = [time, performance.now(), Date.now() % 1e6, new Date() % 1e6, Math.random() * 1e6];
            device.queue.writeBuffer(numbers, 0, Uint32Array.from([...noise, isLoaded ? frames : 99]));
            for (let pass = Math.min(++frames, 4); pass > 0; pass--) run('add', 'numbers[i] += 1;');
            requestAnimationFrame(frame);
        });",
    ));
    let data = |arguments| {
        project.shell("rm -rf out");
        capture(&project, arguments).exits(0).says("Captured frame 5");
        files(&project, "out/workloads/data")
    };
    let first = data("");
    assert_eq!(first, data(""));
    assert_ne!(first, data("--real-time"));
}
