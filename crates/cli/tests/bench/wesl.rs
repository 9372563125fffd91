//! Builds that hold WESL.

use shader_bench_record::Status;

use crate::support::{Project, WORKLOAD, kernel};

const GAIN: &str = "@if(!DOUBLED) fn gain(x: u32) -> u32 { return 3u * x; }
@if(DOUBLED) fn gain(x: u32) -> u32 { return 6u * x; }";

fn importing() -> Project {
    let project = Project::empty();
    project.write("w.toml", WORKLOAD).write("a/k.wgsl", kernel("src[i] * 3u"));
    project.write(
        "b/k.wesl",
        format!("import package::lib::maths::gain;\n{}", kernel("gain(src[i])")),
    );
    project.write("b/lib/maths.wesl", GAIN);
    project
}

#[test]
fn imports_are_linked_and_a_define_turns_a_feature_on() {
    let project = importing();
    let outcome = project.compare().passes();
    let compiler = outcome.record().builds.candidate.compiler.clone().unwrap();
    assert_eq!(compiler.name.unwrap(), "wesl");
    project.outcome(&mut project.comparison("-D DOUBLED")).fails(Status::WrongOutput, "`dst[");
    project.replace("b/lib/maths.wesl", "3u", "4u").compare().fails(Status::WrongOutput, "`dst[");
}

#[test]
fn a_missing_import_fails_its_case_and_a_file_alone_gets_a_guess() {
    let project = importing();
    project.bench("init b/k.wesl").exits(0);
    project.run("--workloads b/k.toml a b").passes();
    project.replace("b/k.wesl", "maths", "absent");
    project.run("--workloads w.toml a b").fails(Status::Failed, "absent");
}
