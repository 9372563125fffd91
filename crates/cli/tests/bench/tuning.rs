//! Skipped points, workloads that fit one build only, and sizes and values from the command line.

use shader_bench_record::{RunStatus, Status};

use crate::support::{Project, WORKLOAD, kernel};

fn tiled(tables: &str) -> Project {
    let source = "override TILE = 64u; override PER = 1u;\n".to_owned()
        + &kernel("src[i] + 1u").replace("size(64)", "size(TILE / PER)");
    Project::new(&format!("{WORKLOAD}{tables}"), &source, &source)
}

#[test]
fn a_point_that_does_not_compile_is_named_and_skipped() {
    let project = tiled("[sweep]\nTILE = [8, 64]\nPER = 16");
    let outcome = project.compare().exits(0).says("skipped w/256/PER=16,TILE=8:").says("1 skipped");
    assert_eq!(outcome.statuses(), [Status::Skipped, Status::Ok]);
    project.bench("diff out.json out.json --fail-if-slower 1000").exits(0);
    let sent = project.bench("submit out.json --dry-run").exits(0).stdout;
    assert!(sent.contains("unsupported") && !sent.contains("skipped"), "{sent}");

    // A run that checked nothing does not pass.
    let alone = project.outcome(&mut project.comparison("--filter TILE=8")).exits(3);
    assert_eq!(alone.statuses(), [Status::Skipped]);
}

#[test]
fn a_build_that_takes_a_buffer_for_another_type_fails_its_own_cases() {
    let project = Project::copying();
    project.write("x.toml", WORKLOAD.replace(r#""k""#, "'x'"));
    project.write("a/x.wgsl", kernel("src[i]"));
    project.write("b/x.wgsl", kernel("u32(src[i])").replacen("array<u32>", "array<f32>", 1));
    let outcome = project.compare().exits(3).says("x/256: candidate: `dst[0]` is");
    assert_eq!(outcome.statuses(), [Status::Ok, Status::WrongOutput]);
}

#[test]
fn sizes_and_values_come_from_the_command_line_before_the_projects_file() {
    let project = tiled("");
    project.write("bench.toml", "size = ['2^7', 192]\nset = ['TILE=16,32', 'PER=2']");
    let list = |arguments: &str| project.bench(&format!("list a b --workloads w.toml {arguments}"));
    list("").exits(0).says("w/128/TILE=16 w/128/TILE=32 w/192/TILE=16 w/192/TILE=32");
    list("--set TIEL=1").refuses("`TILE`");
    list("--size 0").refuses("--size 0: expected a whole number");

    let outcome = project.outcome(&mut project.comparison("--size 512 --set TILE=8")).passes();
    assert_eq!(outcome.ids(), ["w/512"]);
    assert_eq!(outcome.case().candidate.groups, [[128, 1, 1]]);
    outcome.says("PER=2; TILE=8");
}

#[test]
fn a_resumed_run_keeps_its_sizes_and_values_and_refuses_others() {
    let project = tiled("");
    let arguments = "--size 128 --size 512 --set TILE=32";
    let mut record = project.outcome(&mut project.comparison(arguments)).passes().record.unwrap();
    record.status = RunStatus::Interrupted;
    record.cases.pop();
    project.write("out.json", record.to_json());

    let resume =
        |arguments: &str| project.run(&format!("--workloads w.toml --resume out.json {arguments}"));
    resume("--set TILE=16").refuses("changed since");
    let outcome = resume("").passes();
    assert_eq!(outcome.ids(), ["w/128", "w/512"]);
    assert_eq!(outcome.cases()[1].candidate.groups, [[16, 1, 1]]);
}
