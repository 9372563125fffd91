//! `bench OLD NEW` on two captures of a native program, which are written by hand here.

use serde_json::json;
use shader_bench_record::{PassStatus, Side};

use crate::support::{Outcome, Project, kernel};

/// A group of dispatches: its name, its count, the formula of its input, and what it makes of `src[i]`.
type Group = (&'static str, u64, &'static str, &'static str);

const TRIPLE: Group = ("triple", 40, "i", "src[i] * 3u");
const SQUARE: Group = ("square", 2, "3 * i", "src[i] * src[i]");

fn write(project: &Project, folder: &str, groups: &[Group]) {
    for (name, _, input, value) in groups {
        let workload = format!(
            "sizes = [1]
buffers.src = {{ length = 256, fill = '{input}' }}
buffers.dst = {{ length = 256, output = true }}
passes = [{{ shader = '{name}', threads = [256] }}]"
        );
        project.write(&format!("{folder}/workloads/{name}.toml"), workload);
        project.write(&format!("{folder}/shaders/{name}.wgsl"), kernel(value));
    }
    let timed = groups.iter().map(|(name, count, ..)| json!({ "workload": name, "count": count }));
    let manifest = json!({ "source": "program", "adapter": "any", "timed": Vec::from_iter(timed) });
    project.write(&format!("{folder}/capture.json"), manifest.to_string());
}

fn compare(candidate: &[Group]) -> Outcome {
    let project = Project::empty();
    write(&project, "old", &[TRIPLE, SQUARE]);
    write(&project, "new", candidate);
    project.run("old new")
}

#[test]
fn the_whole_is_the_sum_of_each_groups_work_multiplied_by_its_count() {
    let outcome = compare(&[("triple", 82, "i", "src[i] * 3u"), SQUARE]).passes();
    let outcome = outcome.says("triple: 40 → 82 dispatches");
    let case = outcome.case();
    let invocations = case.sides().map(|side| side.work.as_ref().unwrap().counts.invocations);
    assert_eq!((invocations.baseline, invocations.candidate), (42 * 256, 84 * 256));
    assert!((case.work_change.unwrap() - 1.0).abs() < 0.01);
    assert!(case.times(Side::Candidate).is_some());
}

#[test]
fn one_program_alone_has_a_row_for_all_shapes_of_a_kernel() {
    let project = Project::empty();
    write(&project, "old", &[TRIPLE, SQUARE]);
    project.shell("sed -i 's/\"count\"/\"labels\":[\"scale\"],&/g' old/capture.json");
    let stdout = project.run("old").passes().says("pass 2").stdout;
    let row = stdout.lines().find(|line| line.starts_with("scale")).unwrap();
    assert!(row.contains(" 42 ") && row.ends_with("100.0%"), "{stdout}");
}

#[test]
fn a_kernel_that_is_split_in_two_is_checked_by_what_the_second_writes() {
    let split = [("double", 40, "i", "src[i] * 2u"), ("add", 40, "2 * i", "src[i] + i"), SQUARE];
    let outcome = compare(&split).passes();
    let passes = &outcome.case().applications.as_ref().unwrap().passes;
    let count = |status| passes.iter().filter(|paired| paired.status == status).count();
    assert_eq!([PassStatus::Changed, PassStatus::Added, PassStatus::Same].map(count), [1, 1, 1]);
}

#[test]
fn other_outputs_are_wrong_on_the_same_inputs_and_unchecked_on_others() {
    compare(&[("triple", 40, "i", "src[i] * 4u"), SQUARE])
        .exits(3)
        .says("on the same inputs, triple differs");
    compare(&[TRIPLE, ("square", 2, "5 * i", "src[i] * src[i]")])
        .leaves_unchecked(&[("program", "the first of which is square")]);
    compare(&[TRIPLE]).leaves_unchecked(&[("program", "of the baseline's 2 kinds")]);
}
