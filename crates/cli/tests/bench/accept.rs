//! Accepting findings, and how reports show them.

use crate::support::{Project, WORKLOAD, kernel};

fn with_unchecked_files() -> Project {
    let project = Project::copying();
    project.write("b/legacy/fur.geom", "added").write("b/rays.rgen", "added");
    project
}

fn entry(case: &str, what: &str, why: &str) -> String {
    format!("[[accept]]\ncase = '{case}'\nwhat = '{what}'\nwhy = '{why}'\n")
}

#[test]
fn an_entry_accepts_its_own_kind_in_its_own_cases_and_every_report_shows_the_rest() {
    let project = with_unchecked_files();
    let entries = [
        entry("^legacy/", "unchecked", "tested on the console"),
        entry("^rays", "interface", "another kind"),
    ];
    project.write("bench.toml", entries.concat());
    let outcome = project.compare().leaves_unchecked(&[("rays.rgen", "it changed")]);
    outcome
        .says("1 change not checked")
        .says("No finding matches the [[accept]] entry for interface in `^rays`");
    for format in ["text", "markdown", "html", "csv", "trace", "github-benchmark"] {
        let report = project.bench(&format!("report out.json --format {format}")).exits(0);
        report.says("rays.rgen").says("tested on the console");
    }
    let bencher = project.bench("report out.json --format bencher").exits(0);
    bencher.says(r#""rays.rgen": { "unchecked": { "value": 1.0 } }"#);

    // An export with findings is still known as one, and so may be replaced.
    for format in ["bencher", "bencher", "github-benchmark", "github-benchmark"] {
        project.bench(&format!("report out.json --format {format} --out {format}.json")).exits(0);
    }

    project.run("--workloads w.toml a b --accept interface").exits(5);
    project.run("--workloads w.toml a b --accept interface --accept unchecked").passes();
    project.write("b/k.wgsl", kernel("src[i] + 1u"));
    project.run("--workloads w.toml a b --accept unchecked").exits(3);
}

#[test]
fn a_gate_outranks_an_unchecked_change_until_its_case_is_accepted() {
    let project = with_unchecked_files();
    let heavy = "src[i] / (i + 1u) * (i + 1u) + src[i] % (i + 1u) + (src[i] / (i + 2u) - src[i] / (2u + i))";
    project.write("w.toml", WORKLOAD.replace("256", "16384")).write("b/k.wgsl", kernel(heavy));
    let gated = "--workloads w.toml a b --fail-if-more-work 0";
    project.run(gated).exits(1);
    project.write("bench.toml", entry("^w/16384$", "more-work", "it rounds better"));
    let outcome = project.run(gated).exits(5).says("more-work in w/16384: it rounds better");
    assert!(!outcome.stdout.contains("work gate"), "{}", outcome.stdout);
}

#[test]
fn shards_and_diffs_carry_findings_and_a_case_that_is_gone_is_one() {
    let project = with_unchecked_files();
    project.write("w.toml", WORKLOAD.replace("[256]", "[256, 512]"));
    for index in 1..=2 {
        project
            .run(&format!("--workloads w.toml a b --shard {index}/2 --out {index}.json"))
            .exits(5);
    }
    let files = [("legacy/fur.geom", "it changed"), ("rays.rgen", "it changed")];
    project.bench("merge 1.json 2.json --out out.json").leaves_unchecked(&files);
    project.bench("diff out.json out.json").exits(5).says("rays.rgen");

    project.shell("rm -r b/legacy b/rays.rgen");
    project.run("--workloads w.toml a b --size 256 --out fewer.json").exits(0);
    project.bench("diff fewer.json fewer.json").exits(0);
    project.bench("diff out.json fewer.json").exits(5).says("w/512: the old record has this case");
    project.bench("diff out.json fewer.json --format json").says(r#""outcome": "unchecked""#);
    project.bench("diff out.json fewer.json --accept unchecked").exits(0);
}

#[test]
fn an_entry_that_is_misspelt_or_has_no_reason_is_refused() {
    let project = Project::copying();
    for (text, cause) in [
        (entry("(", "unchecked", "why"), "bench.toml: [[accept]]: `(` is no regular expression"),
        (entry("k", "unchecked", " "), "`why` is empty"),
        (entry("k", "wrong-output", "why"), "bench.toml:3"),
        ("[[accept]]\ncase = 'k'\nwhat = 'slower'".to_owned(), "why"),
    ] {
        project.write("bench.toml", text).compare().refuses(cause);
    }
    project.shell("rm bench.toml");
    project.run("a b --accept wrong").refuses("more-work");
}
