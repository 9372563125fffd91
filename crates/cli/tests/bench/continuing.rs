//! What `--resume`, `merge` and `diff` accept as more of the same comparison.

use shader_bench_record::{RunStatus, Status};

use crate::support::{Project, WORKLOAD, kernel};

#[test]
fn a_changed_reference_script_is_neither_resumed_nor_merged() {
    let project = Project::against_numpy(WORKLOAD, &kernel("src[i]"), "save('dst', load('src'))");
    project.replace("w.toml", "r.py", "r.py 2>>log");
    project.outcome(&mut project.comparison("--shard 1/2")).passes();
    project.write("log", "other").run("--resume out.json --workloads .").passes();
    project.replace("r.py", "load('src')", "load('src') + 0");
    project.run("--resume out.json --workloads .").refuses("reference scripts changed");
    project.outcome(&mut project.comparison("--shard 2/2 --out 2.json")).exits(0);
    project.bench("merge out.json 2.json --out all.json").refuses("reference scripts");
}

#[test]
fn a_record_of_another_method_is_neither_resumed_nor_merged() {
    let project = Project::copying();
    project.outcome(&mut project.comparison("--shard 1/2")).passes();
    project.outcome(&mut project.comparison("--shard 2/2 --out 2.json")).exits(0);
    project.replace("out.json", &format!("\"method\": {},", shader_bench_record::METHOD), "");
    project.run("--resume out.json --workloads .").refuses("method of measuring");
    project.bench("merge out.json 2.json --out all.json").refuses("method of measuring");
}

#[test]
fn resume_tries_again_what_failed_for_lack_of_memory_and_nothing_else() {
    let project = Project::copying();
    project.replace("w.toml", "[256]", "[64, 128, 256]");
    let mut record = project.compare().passes().record.unwrap();
    record.cases[..2].iter_mut().for_each(|case| case.status = Status::Failed);
    record.cases[0].short_of_memory = true;
    let outcome =
        project.write("out.json", record.to_json()).run("--resume out.json --workloads .");
    assert_eq!(outcome.statuses(), [Status::Ok, Status::Failed, Status::Ok]);
    assert_eq!(
        (outcome.record().status, &outcome.cases()[2]),
        (RunStatus::Complete, &record.cases[2])
    );
}

#[test]
fn diff_compares_through_a_change_of_labels_but_not_of_work() {
    let project = Project::copying();
    project.write("w.toml", format!("bytes = 'n * 4'\n{WORKLOAD}"));
    project.outcome(&mut project.comparison("--out old.json")).exits(0);
    let diff = || project.bench("diff old.json out.json --fail-if-slower 1e12");
    project.replace("w.toml", "n * 4", "n * 8").replace("w.toml", "[256]", "[128, 256]");
    project.compare().passes();
    diff().exits(0);
    project.replace("w.toml", "\"bits\"", "'index'").compare().passes();
    diff().exits(2).says("the workloads or their data differ (w/256)");
}
