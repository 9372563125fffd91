//! `--on`, with Chromium's software renderer. `tests/browser/runtimes.test.js` has the other runtimes.

use shader_bench_record::{Case, Record, RunStatus, RuntimeName, Status};

use crate::support::{Project, WORKLOAD, kernel, shader};

const CHROME: &str = "--on chrome --adapter swiftshader";

#[test]
fn the_built_in_suites_pass_in_chrome() {
    let project = Project::empty();
    let outcome = project.run(CHROME).passes().says("Software renderer").says("chrome (Chromium 1");
    let record = outcome.record();
    assert_eq!(record.cases.len(), shader_bench_suites::workloads().count());
    assert!(record.software_renderer && record.timer.is_some());
    assert_eq!(record.devices[0].adapter.backend, "webgpu");
    assert!(record.cases.iter().all(|case| case.runtime == RuntimeName::Chrome));
    project.assert_nothing_is_left();
}

#[test]
fn long_contents_that_a_device_holds_already_still_poison_each_output() {
    let workload = WORKLOAD.replace("[256]", "[300000]");
    let on_chrome = |candidate: &str| {
        let project = Project::new(&workload, &kernel("src[i]"), candidate);
        project.outcome(&mut project.comparison(CHROME))
    };
    on_chrome(&kernel("src[i] + 0u")).passes();
    let short = kernel("src[i]").replace("arrayLength(&dst)", "arrayLength(&dst) - 1u");
    on_chrome(&short).fails(Status::WrongOutput, "dst[299999]");
}

/// A corpus with a workload for each pair of a baseline and a candidate.
fn pairs(all: &[(&str, String, String)]) -> Project {
    let project = Project::empty();
    for (name, old, new) in all {
        project.write(&format!("a/{name}.wgsl"), old).write(&format!("b/{name}.wgsl"), new);
        project.write(&format!("{name}.toml"), WORKLOAD.replace("\"k\"", &format!("'{name}'")));
    }
    project
}

/// It assigns to a swizzle, which Tint takes and naga does not.
fn swizzling(addend: &str) -> String {
    let body =
        format!("var pair = vec3u(); pair.yx = vec2u(src[i], {addend}); dst[i] = pair.x + pair.y;");
    let declarations = "requires swizzle_assignment;
@group(0) @binding(0) var<storage, read> src: array<u32>;
@group(0) @binding(1) var<storage, read_write> dst: array<u32>;";
    shader(declarations, &body)
}

#[test]
fn each_runtime_judges_the_users_own_text_and_has_its_own_entries() {
    let subgroups = |value| {
        let text = kernel(value).replace("let i =", "let zero = subgroupAnd(0u); let i =");
        format!("enable subgroups;\n{text}")
    };
    let project = pairs(&[
        ("agreed", kernel("src[i]"), kernel("src[i] + 0u")),
        ("directive", subgroups("src[i] | zero"), subgroups("src[i]")),
        ("naga_only", kernel("(src[i] + 1u) ^ 2u"), kernel("src[i] + 1u ^ 2u")),
        ("tint_only", swizzling("1u"), swizzling("2u - 1u")),
        ("tint_only_wrong", swizzling("1u"), swizzling("2u")),
        ("wrong", kernel("src[i]"), kernel("src[i] + u32(i == 200u)")),
    ]);
    let outcome = project.outcome(&mut project.comparison("--on wgpu,chrome")).exits(3);
    let statuses = |record: &Record| Vec::from_iter(record.cases.iter().map(|case| case.status));
    let chrome = &outcome.record().further_runtimes[0];
    use Status::{Failed, Ok, WrongOutput};
    assert_eq!(
        statuses(outcome.record()),
        [Ok, Ok, Ok, Failed, Failed, WrongOutput],
        "{}",
        outcome.stdout
    );
    assert_eq!(
        statuses(chrome),
        [Ok, Ok, Failed, Ok, WrongOutput, WrongOutput],
        "{}",
        outcome.stdout
    );
    let refusal = chrome.cases[2].message.as_deref().unwrap();
    assert!(refusal.contains("naga_only.wgsl:6: mixing '+' and '^'"), "{refusal}");
    assert!(chrome.cases[3].notes.iter().any(|note| note.contains("WGSL that naga cannot read")));

    let json: serde_json::Value = serde_json::from_str(&project.read("out.json")).unwrap();
    let runtimes =
        json["cases"].as_array().unwrap().iter().map(|case| case["runtime"].as_str().unwrap());
    assert_eq!(Vec::from_iter(runtimes), [["wgpu"; 6], ["chrome"; 6]].concat());
    assert!(!project.read("out.json").contains("src[i]"));

    let table = project.bench("report out.json").stdout;
    let table = table.split_once("Runtimes").unwrap().1;
    assert!(table.find("naga_only/256").unwrap() < table.find("\nwrong/256").unwrap(), "{table}");
    let csv = project.bench("report out.json --format csv").stdout;
    assert_eq!(csv.lines().filter(|line| line.starts_with("agreed/256,")).count(), 2);
    project
        .bench("report out.json --format bencher")
        .says("\"agreed/256\"")
        .says("agreed/256 on chrome");
}

#[test]
fn what_webgpu_cannot_run_is_unsupported_by_name() {
    let project = Project::copying();
    project.write("b/build.toml", "[checks]\nbounds = false");
    project.write(
        "c/k.comp",
        "#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer A { uint src[]; };
layout(binding = 1) buffer B { uint dst[]; };
void main() { dst[gl_GlobalInvocationID.x] = src[gl_GlobalInvocationID.x]; }",
    );
    project.write("d/k.wgsl", kernel("src[i] * 1u"));
    let outcome = project.run(&format!("{CHROME} --workloads w.toml a b c d")).exits(5);
    assert_eq!(outcome.statuses(), [Status::Unsupported, Status::Unsupported, Status::Ok]);
    outcome.says("runtime checks are turned off").says("k.comp is or compiles to SPIR-V");
}

#[test]
fn records_of_several_runtimes_are_resumed_merged_and_compared_runtime_by_runtime() {
    let project = Project::copying();
    project.replace("w.toml", "[256]", "[256, 512]");
    let run = |arguments: &str| project.outcome(&mut project.comparison(arguments)).exits(0);
    run("--on wgpu,chrome --shard 1/2 --out 1.json");
    let mut unfinished = project.record("1.json").unwrap();
    unfinished.status = RunStatus::Interrupted;
    unfinished.further_runtimes[0].cases.clear();
    project.write("1.json", unfinished.to_json());
    project
        .outcome(&mut project.comparison("--resume 1.json --on wgpu"))
        .refuses("runtime changed");
    run("--resume 1.json --shard 1/2 --out 1.json");
    assert_eq!(project.record("1.json").unwrap().cases, unfinished.cases);

    run("--on wgpu,chrome --shard 2/2 --out 2.json");
    project.bench("merge 1.json 2.json --out both.json").exits(0);
    let both = project.record("both.json").unwrap();
    assert_eq!(Vec::from_iter(both.each_runtime().map(|own| own.cases.len())), [2, 2]);
    project.bench("diff both.json both.json --fail-if-slower 5").exits(0).says("On chrome");

    for (own, name) in both.by_runtime().iter().zip(["wgpu.json", "chrome.json"]) {
        project.write(name, own.to_json());
    }
    project
        .bench("diff wgpu.json chrome.json --fail-if-slower 5")
        .exits(2)
        .says("the runtimes differ");
    project
        .bench("diff both.json wgpu.json --fail-if-slower 5")
        .exits(2)
        .says("the runtimes differ");
    project.write("2.json", project.record("2.json").unwrap().by_runtime()[1].to_json());
    project.bench("merge 1.json 2.json --out mixed.json").refuses("runtime");
}

#[test]
fn a_runtime_that_is_missing_says_how_to_get_it() {
    let project = Project::copying();
    let run = |arguments| project.comparison(arguments);
    project.outcome(run("--on dawn").env_remove("NODE_PATH")).refuses("run `npm install webgpu`");
    project.outcome(run("--on wgpu,dawn").env("PATH", "")).refuses("install Node.js");
    project.outcome(&mut run("--on chrome --browser /bin/false")).refuses("it ended by itself");
    project.outcome(&mut run("--on safari")).refuses("expected wgpu, chrome, dawn or browser");
    project.outcome(&mut run("--on chrome,chrome")).refuses("a runtime twice");
}

#[test]
fn changed_loops_are_timed_without_checks_too_where_that_is_safe() {
    let summing = |terms: &str, body: &str| {
        let function = format!(
            "fn sum(i: u32) -> u32 {{ var s = 0u; for (var j = 0u; j < {terms}; j++) {{ {body} }} return s; }}"
        );
        kernel("sum(i)") + &function
    };
    let looped = summing("4u", "s += src[(i + j) % 256u];");
    let stray = |terms| summing(terms, "s = src[i] + min(src[i + 4096u], j / 4u);");
    let project = pairs(&[
        ("outside", looped.clone(), looped.replace("return s", "return s + 0u")),
        ("stray", stray("4u"), stray("2u")),
        ("unrolled", looped, summing("2u", "s += src[(i + j) % 256u] + src[(i + j + 2u) % 256u];")),
    ]);
    let outcome = project.compare().passes();
    let [outside, stray, unrolled] = outcome.cases() else { panic!("{}", outcome.stdout) };
    assert!(outside.without_checks.is_none() && stray.without_checks.is_none());
    assert!(stray.notes.iter().any(|note| note.contains("did not show that this is safe")));
    let second = unrolled.without_checks.as_ref().unwrap();
    assert!(second.change.is_some() && second.candidate.gpu_ns != unrolled.candidate.gpu_ns);

    // Nor does the estimate of work charge Chrome for wgpu's guard.
    let cost = |case: &Case| case.baseline.work.as_ref().unwrap().cost;
    let in_chrome =
        project.outcome(&mut project.comparison(&format!("{CHROME} --filter unrolled"))).passes();
    assert!(in_chrome.case().without_checks.is_none() && cost(in_chrome.case()) < cost(unrolled));

    // A user who has chosen checks gets what was asked for.
    for build in ["a", "b"] {
        project.write(&format!("{build}/build.toml"), "[checks]\ninteger_division = false");
    }
    assert!(project.compare().passes().cases().iter().all(|case| case.without_checks.is_none()));
}
