//! Changed files that no case runs.

use shader_bench_record::Status;

use crate::support::{Project, WORKLOAD, kernel, shader};

const COMMIT: &str = "git add -A && git commit -qm change";

/// A file with the gain 2 in the build `a`, and 3 in `b`.
fn change(project: &Project, file: &str, text: &str) {
    project.write(&format!("a/{file}"), text.replace("GAIN", "2"));
    project.write(&format!("b/{file}"), text.replace("GAIN", "3"));
}

#[test]
fn changed_shader_code_that_nothing_reads_is_named_and_other_files_are_not() {
    let project = Project::copying();
    change(&project, "other.wgsl", &kernel("src[i] * GAINu"));
    change(&project, ".gen/made.wgsl", &kernel("src[i] * GAINu"));
    change(&project, "k.GEOM", "float gain = GAIN;");
    change(&project, "lone.hlsli", "static const float gain = GAIN;");
    change(&project, "light.fs", "#version 450\nconst float gain = GAIN;");
    change(&project, "gain.h", "#define G GAIN");
    change(&project, "ray.rgen", "#include \"gain.h\"");
    change(&project, "equal.metal", "float gain = 1;");
    change(
        &project,
        "Program.cs",
        "class Program { string s = \"gl_Position\"; int gain = GAIN; }",
    );
    change(&project, "host.h", "int gain = GAIN;");
    project.write("a/before.tesc", "moved").write("b/after.tesc", "moved");
    project.write("a/ends.tese", "one\ntwo\n").write("b/ends.tese", "one\r\ntwo\r\n");

    let mut files = vec![
        (".gen/made.wgsl", "are not searched"),
        ("gain.h", "it changed"),
        ("k.GEOM", "a file of this kind"),
        ("light.fs", "a file of this kind"),
        ("lone.hlsli", "no shader that ran includes it"),
        ("other.wgsl", "no workload runs it"),
        ("ray.rgen", "a file that it includes changed"),
    ];
    let outcome = project.compare().leaves_unchecked(&files).says("To check it, write one");
    assert_eq!(outcome.statuses(), [Status::Ok]);
    project.run("--workloads w.toml a b --filter ^w/").passes();

    // A corpus runs `other`, and the rest stay.
    files.retain(|(file, _)| *file != "other.wgsl");
    project.write("b/other.wgsl", kernel("2u * src[i]")).run("a b").leaves_unchecked(&files);
}

#[test]
fn a_changed_entry_point_needs_a_workload_and_an_equal_one_does_not() {
    let second =
        |value: &str| format!("@compute @workgroup_size(64) fn second() {{ dst[0] = {value}; }}\n");
    let workload = WORKLOAD.replace("shader = \"k\"", "shader = \"k\"\nentry = \"main\"");
    let baseline = kernel("src[i]") + &second("1u");
    let project = Project::new(&workload, &baseline, &(kernel("src[i] + 0u") + &second("1u")));
    project.compare().passes();
    project.write("b/k.wgsl", kernel("src[i]") + &second("2u"));
    project.compare().leaves_unchecked(&[("k.wgsl", "entry point `second` changed")]);
}

#[test]
fn a_source_counts_through_the_compiled_file_beside_it_only_if_that_changed_too() {
    let project = Project::copying();
    change(&project, "k.comp", "#include \"gain.h\"\n// GAIN");
    change(&project, "gain.h", "#define G GAIN");
    project.compare().passes();
    project.write("b/k.wgsl", project.read("a/k.wgsl"));
    project
        .compare()
        .leaves_unchecked(&[("gain.h", "it changed"), ("k.comp", "the compiled file")]);
}

#[test]
fn between_commits_a_deleted_shader_and_ignored_files_pass_and_a_changed_stage_does_not() {
    let project = Project::empty();
    project.write(".gitignore", "out.json\ntarget/\n").write("k.geom", "2");
    project
        .write("k.wgsl", kernel("src[i]"))
        .write("gone.wgsl", shader("var<private> x: u32;", "x = i;"));
    project.shell(&format!("git init -q && {COMMIT} && rm gone.wgsl"));
    project.write("k.wgsl", kernel("src[i] + 0u"));
    project.write("target/k.metal", "built").write("target/copy.wgsl", "built");
    let outcome = project.run("git:HEAD .").exits(0);
    assert_eq!(outcome.statuses(), [Status::Removed, Status::Ok]);

    project.write("k.geom", "3").shell(COMMIT);
    project.run("git:HEAD~1 git:HEAD").leaves_unchecked(&[("k.geom", "it changed")]);
}

#[test]
fn a_shader_that_the_build_command_no_longer_writes_is_unchecked_unless_its_source_was_deleted() {
    let project = Project::empty();
    let build = "for f in src/*/*.in; do d=${f#src/}; mkdir -p \"$BENCH_OUT/${d%/*}\"
                 grep -q SKIP $f || cp $f \"$BENCH_OUT/${d%.in}.wgsl\"; done";
    project.write("build.sh", build).write(".gitignore", "out.json\n");
    for name in ["a/blur", "b/blur", "a/stays"] {
        project.write(&format!("src/{name}.in"), kernel("src[i]"));
    }
    project.shell(&format!(
        "git init -q && {COMMIT} && rm src/a/blur.in && echo //SKIP >>src/b/blur.in"
    ));
    let outcome =
        project.outcome(project.command("git:HEAD .").args(["--build-command", "sh build.sh"]));
    outcome.leaves_unchecked(&[("b/blur/4099", "git does not show")]);
}

#[test]
fn a_shader_that_is_renamed_or_spelt_in_capitals_is_paired_and_an_added_one_must_compile() {
    let project = Project::empty();
    project.write("a/k.wgsl", kernel("src[i]")).write("b/sub/renamed.wgsl", kernel("src[i] + 1u"));
    let loud = |value| format!("// {}\n{}", "LOUD ".repeat(100), kernel(value));
    project.write("a/LOUD.WGSL", loud("src[i]")).write("b/LOUD.WGSL", loud("src[i] ^ 1u"));
    project
        .write("b/garbage.wgsl", "fn (")
        .write("b/invalid.wgsl", shader("fn f() -> u32 { }", "f();"));
    project.write("b/header.glsl", "float twice(float x) { return 2.0 * x; }");
    let outcome = project.run("a b").exits(3).says("k.wgsl was renamed to sub/renamed.wgsl");
    let statuses: Vec<_> =
        outcome.cases().iter().map(|case| (&*case.workload, case.status)).collect();
    let expected = [
        ("LOUD", Status::WrongOutput),
        ("garbage", Status::Failed),
        ("header", Status::New),
        ("invalid", Status::Failed),
        ("k", Status::WrongOutput),
    ];
    assert_eq!(statuses, expected);
}
