//! Choosing cases, sharing them among runs, and a project's defaults.

use shader_bench_record::{Cache, RunStatus};

use crate::support::{BRIEF, Project, WORKLOAD, kernel};

/// The workloads `one`, `two` and `w`, each with its own shader. The builds differ in `w`'s alone.
fn three() -> Project {
    let project = Project::copying();
    for name in ["one", "two"] {
        project.write(&format!("{name}.toml"), WORKLOAD.replace("\"k\"", &format!("'{name}'")));
        for build in ["a", "b"] {
            project.write(&format!("{build}/{name}.wgsl"), kernel("src[i]"));
        }
    }
    project
}

#[test]
fn list_prints_what_the_same_options_would_run() {
    let project = three();
    let options = "--workloads . --baseline a --candidate b --filter ^(one|w)/";
    assert_eq!(project.bench(&format!("list {options}")).exits(0).stdout, "one/256\nw/256\n");
    assert_eq!(project.run(options).passes().ids(), ["one/256", "w/256"]);
}

#[test]
fn only_changed_runs_the_cases_whose_shaders_or_plans_differ() {
    let project = three();
    project.write("b/two.plan.toml", "[[passes]]\nshader = 'two'\ngroups = [5]");
    let outcome =
        project.outcome(&mut project.comparison("--only-changed")).passes().says("one/256");
    assert_eq!(outcome.ids(), ["two/256", "w/256"]);
    assert_eq!(outcome.record().selection.left_out, ["one/256"]);

    let outcome = project.run("--workloads . --baseline a --candidate a --only-changed").exits(0);
    assert_eq!((outcome.cases().len(), outcome.record().status), (0, RunStatus::Complete));
}

fn shard(project: &Project, name: &str, arguments: &str) {
    project.outcome(&mut project.comparison(&format!("--out {name} {arguments}"))).exits(0);
}

#[test]
fn merged_shards_keep_the_whole_runs_confidence() {
    let project = three();
    shard(&project, "1.json", "--shard 1/2");
    shard(&project, "2.json", "--shard 2/2");
    let merged = project.bench("merge 2.json 1.json --out out.json").passes();
    assert_eq!(merged.ids(), ["one/256", "two/256", "w/256"]);
    let mut whole = merged.record().clone();
    whole.analyse().unwrap();
    assert_eq!(whole.cases[1], project.record("2.json").unwrap().cases[0]);
    assert_eq!(whole.means.last().unwrap().cases, 3);
}

#[test]
fn merge_refuses_what_is_not_one_whole_comparison() {
    let project = three();
    shard(&project, "1.json", "--shard 1/2");
    let merge = |others: &str| project.bench(&format!("merge 1.json {others} --out out.json"));
    merge("").refuses("shard 2 of 2 is missing");
    merge("1.json").refuses("are both shard 1");
    for (arguments, cause) in [
        ("--seed 2", "data seed"),
        ("--filter one|two", "list of cases"),
        ("--cache cold", "cache mode"),
        ("--profile quick", "profile"),
    ] {
        shard(&project, "2.json", &format!("--shard 2/2 {arguments}"));
        merge("2.json").refuses(cause);
    }
    project.replace("two.toml", "\"bits\"", "'index'");
    shard(&project, "2.json", "--shard 2/2");
    merge("2.json").refuses("workloads or data files");
    project.write("b/k.wgsl", kernel("src[i] * 1u"));
    shard(&project, "2.json", "--shard 2/2");
    merge("2.json").refuses("builds");
    assert!(!project.path("out.json").exists());
}

#[test]
fn bench_toml_holds_the_defaults_and_the_command_line_outranks_it() {
    let project = three();
    let defaults = format!(
        "profile = '{BRIEF}'\nworkloads = 'w.toml'\nbaseline = 'a'\ncandidate = 'b'\nout = 'out.json'\ncache = 'cold'"
    );
    let outcome = project.write("bench.toml", defaults).bench("").passes().says("Cold cache");
    assert_eq!((outcome.ids(), outcome.record().cache), (vec!["w/256"], Cache::Cold));
    assert_eq!(
        project.bench("--workloads one.toml --accept unchecked").passes().ids(),
        ["one/256"]
    );

    project
        .write("bench.toml", "\nbasline = 'a'")
        .bench("")
        .refuses("bench.toml:2")
        .says("`baseline`");
}

#[test]
fn bad_options_are_refused_before_anything_is_measured() {
    let project = Project::copying();
    for (arguments, cause) in [
        ("--baseline a", "--baseline needs --candidate"),
        ("--filter nothing-like-it", "selects no case"),
        ("--filter (", "--filter ("),
        ("--shard 3/2", "I from 1 to N"),
        ("--timeout 0", "seconds above 0"),
        ("--profile quik", "`quick`"),
        ("--adapter nonesuch", "the adapters are: llvmpipe"),
        ("--baseline builtin --candidate missing", "missing"),
    ] {
        assert!(project.run(arguments).refuses(cause).record.is_none());
    }
}
