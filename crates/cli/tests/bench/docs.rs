//! The guides, the examples and the published schemas.

use crate::support::{BENCH, BRIEF, Project, repository};

fn read(path: &str) -> String {
    std::fs::read_to_string(repository().join(path)).unwrap()
}

/// A shell block is run. Any other block is saved, if the line before it ends in its file's name.
fn followed(text: &str) -> String {
    let project = Project::empty();
    let parts: Vec<_> = text.split("```").collect();
    let mut output = String::new();
    for [prose, block] in parts.as_chunks().0 {
        let (language, body) = block.split_once('\n').unwrap();
        match prose.trim_end().strip_suffix("`:").and_then(|before| before.rsplit('`').next()) {
            _ if language == "sh" => output += &project.shell(body),
            Some(file) if language != "text" => drop(project.write(file, body)),
            _ => assert_eq!(language, "text", "{body}"),
        }
    }
    output
}

#[test]
fn the_examples_of_a_draw_and_of_a_plan_work() {
    let draws = read("docs/reference/draws.md");
    let output = followed(draws.split_once("## Shaders").unwrap().0);
    assert!(output.contains("px/s") && output.contains("textures 512 KiB"), "{output}");
    let output = followed(&read("docs/reference/plans.md"));
    assert!(output.contains("energy/16384") && output.contains("→ 192 KiB"), "{output}");
}

#[test]
fn the_guide_to_speeding_up_a_kernel_works_step_by_step() {
    let guide = read("docs/guides/kernel.md");
    assert!(guide.contains(&read("examples/smooth/old.wgsl")));
    let output = followed(&guide);
    assert_eq!(output.matches("Record: ").count(), 3, "{output}");
    assert!(output.contains("smooth/250000: candidate: `smoothed[0]`"), "{output}");
}

#[test]
fn the_guide_to_measuring_in_a_browser_works_step_by_step() {
    let output = followed(&read("docs/guides/browser.md"));
    assert!(
        output.contains("chrome (Chromium") && output.contains("The runtimes disagree on"),
        "{output}"
    );
}

#[test]
fn the_guide_to_tuning_works_step_by_step() {
    let output = followed(&read("docs/guides/tuning.md"));
    assert!(output.contains("15 cases: 15 ok") && output.contains("4 cases: 4 ok"), "{output}");
}

#[test]
fn the_guide_to_testing_a_compiler_works_step_by_step() {
    let output = followed(&read("docs/guides/compiler.md"));
    assert!(output.contains("naga + spirv-opt -O") && output.contains("4 cases"), "{output}");
}

#[test]
fn the_guide_to_capturing_a_program_works_step_by_step() {
    let output = followed(&read("docs/guides/programs.md"));
    let output = output.split_whitespace().collect::<Vec<_>>().join(" ");
    assert_eq!(output.matches("Captured 52 of 52 dispatches").count(), 2, "{output}");
    assert_eq!(output.matches("over 50 of the 52 captured dispatches").count(), 1, "{output}");
    assert!(output.contains("2 cases: 2 wrong-output") && output.contains("exit 3"), "{output}");
}

#[test]
fn the_guide_to_comparing_a_corpus_works_step_by_step() {
    let output = followed(&read("docs/guides/corpus.md"));
    assert!(
        output.contains("became wrong") && output.contains("Divide by multiplying"),
        "{output}"
    );
}

#[test]
fn the_command_for_other_ci_systems_gates_a_branch() {
    let guide = read("docs/guides/pull-requests.md");
    let (_, command) = guide.split_once("```sh\n").unwrap();
    let (command, _) = command.split_once("```").unwrap();
    let command =
        command.replace("--fail-if-slower 2", &format!("--fail-if-more-work 5 --profile {BRIEF}"));
    let workload = "sizes = [16384]
        buffers.args.value = { count = 'n', radius = 8 }
        buffers.signal = { length = 'n', fill = { random = [0.0, 1.0] } }
        buffers.smoothed = { length = 'n', output = true }
        passes = [{ shader = 'smooth', threads = ['n'] }]";
    let project = Project::empty();
    project.write("workloads/smooth.toml", workload);
    let commit = |version: &str| {
        project.write("shaders/smooth.wgsl", read(&format!("examples/smooth/{version}.wgsl")));
        project.shell("git init -q && git add shaders workloads && git commit -qm edit");
    };
    commit("new");
    project.shell("git update-ref refs/remotes/origin/main HEAD");
    commit("old");
    project
        .outcome(project.program("bash").args(["-c", &command]))
        .exits(1)
        .says("work gate tripped");
    assert!(project.read("report.html").contains("smooth/16384"));
}

#[test]
fn the_example_of_a_source_works() {
    let page = read("docs/reference/sources.md");
    let output = followed(page.split_once("## Languages").unwrap().0);
    assert!(output.contains("3 cases: 3 ok"), "{output}");
}

/// A page of our own, in place of those that the guides name.
fn page_url() -> String {
    format!("file://{}", repository().join("crates/cli/tests/pages/versions.html").display())
}

#[test]
fn the_guide_to_capturing_a_page_works_step_by_step() {
    let guide = read("docs/guides/capture.md")
        .replace("http://localhost:8080/sample/computeBoids/index.html", &page_url());
    let output = followed(guide.split_once("## In any browser").unwrap().0);
    assert!(output.contains("Captured frame 3"), "{output}");
}

#[test]
fn the_guide_to_comparing_two_versions_of_a_page_works_step_by_step() {
    let guide = read("docs/guides/applications.md")
        .replace("http://localhost:8001/", &page_url())
        .replace("http://localhost:8002/", &format!("{}?instanced", page_url()));
    let output = followed(guide.split_once("## Gate a pull").unwrap().0);
    assert!(output.contains("the picture is the same"), "{output}");
}

/// As GitHub makes them.
fn anchors(page: &str) -> Vec<String> {
    let headings = page.lines().filter_map(|line| line.strip_prefix('#'));
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter), "")
    };
    headings.map(anchor).collect()
}

#[test]
fn every_link_of_the_manual_leads_somewhere() {
    let folders =
        ["", "docs", "docs/guides", "docs/reference"].map(|folder| repository().join(folder));
    let files = folders
        .iter()
        .flat_map(|folder| folder.read_dir().unwrap())
        .map(|entry| entry.unwrap().path());
    for page in files.filter(|file| file.extension().is_some_and(|extension| extension == "md")) {
        let text = std::fs::read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
        for link in links.filter(|link| !link.starts_with("https:")) {
            let (path, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if path.is_empty() { page.clone() } else { page.with_file_name(path) };
            let has_anchor =
                || anchors(&std::fs::read_to_string(&target).unwrap()).contains(&anchor.into());
            assert!(target.exists() && (anchor.is_empty() || has_anchor()), "{page:?}: {link}");
        }
    }
}

fn example(name: &str) -> crate::support::Outcome {
    example_in(&Project::empty(), name)
}

/// A `bench` in the project's folder goes before the real one.
fn example_in(project: &Project, name: &str) -> crate::support::Outcome {
    let script = repository().join("examples").join(name).join("run.sh");
    let out = project.path("out.json");
    let mut command = project.program("bash");
    command.args(["-c", r#"PATH=$PWD:$PATH exec bash "$@""#, "bash"]).arg(script);
    let outcome = project.outcome(command.args(["--profile", BRIEF, "--out"]).arg(out));
    project.assert_nothing_is_left();
    outcome
}

#[test]
fn naga_is_compared_with_spirv_opt_on_every_built_in_workload() {
    let outcome = example("spirv-opt").passes();
    assert_eq!(outcome.cases().len(), shader_bench_suites::workloads().count());
    let compiler = outcome.record().builds.candidate.compiler.as_ref().unwrap();
    assert_eq!(compiler.name.as_deref(), Some("naga + spirv-opt -O"));
}

#[test]
fn glslang_is_compared_with_and_without_spirv_opt() {
    let outcome = example("glsl").passes();
    let code = outcome.case().sides().map(|side| side.artifacts[0].code);
    assert!(code.candidate.loads < code.baseline.loads);
}

#[test]
fn two_commits_are_compared() {
    let outcome = example("commits").passes();
    let builds = &outcome.record().builds;
    assert_ne!(builds.baseline.revision, builds.candidate.revision);
}

/// Each comparison runs, but a count of instructions takes the place of its measured verdict.
#[test]
fn git_bisect_finds_the_slow_commit_and_the_wrong_one() {
    let project = Project::empty();
    let judge = format!(
        "#!/usr/bin/env python3
import json, subprocess, sys
code = subprocess.call([{BENCH:?}, *sys.argv[1:]])
case = json.load(open(sys.argv[-1]))['cases'][0]
old, new = (case[side]['artifacts'][0]['code']['instructions'] for side in ['baseline', 'candidate'])
sys.exit(code if code > 1 else int(new > old and '--fail-if-slower' in sys.argv))"
    );
    project.write("bench", judge).shell("chmod +x bench");
    example_in(&project, "bisect")
        .exits(0)
        .says("The wrong commit: Skip the last round")
        .says("The slow commit: Compute the powers anew");
}

#[test]
fn the_published_schemas_are_current() {
    for kind in ["workload", "plan", "profile", "config", "record"] {
        let printed = Project::empty().bench(&format!("schema {kind}")).exits(0).stdout;
        let file = format!("schemas/{kind}.schema.json");
        assert!(printed == read(&file), "run `bench schema {kind} > {file}`");
    }
}

#[test]
fn the_docs_name_every_key_of_a_workload_and_every_built_in_kernel() {
    let reference = ["workloads", "textures", "draws"]
        .map(|page| read(&format!("docs/reference/{page}.md")))
        .concat();
    let schema: serde_json::Value =
        serde_json::from_str(&read("schemas/workload.schema.json")).unwrap();
    for table in schema["$defs"].as_object().unwrap().values().chain([&schema]) {
        for key in table["properties"].as_object().into_iter().flat_map(|keys| keys.keys()) {
            let forms = [format!("`{key}`"), format!("{key} ="), format!("[{key}")];
            assert!(forms.iter().any(|form| reference.contains(form)), "{key}");
        }
    }
    let suites = read("docs/reference/suites.md");
    for (name, _) in shader_bench_suites::kernels().chain(shader_bench_suites::workloads()) {
        assert!(suites.contains(&format!("`{name}`")), "{name}");
    }
}
