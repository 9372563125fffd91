//! The points of a sweep and the members of a group are held against each other before they are ranked.

use shader_bench_record::{Record, RunStatus, Status, Unranked};

use crate::support::{Outcome, Project, WORKLOAD, kernel};

/// Sums every `STEP`th of 16 values, so only a step of 1 is right.
fn summing(default_step: u32) -> String {
    let sum =
        "var sum = 0u; for (var k = 0u; k < 16u; k += STEP) { sum += src[(i + k) % 256u]; } if i <";
    format!("override STEP = {default_step}u; override GROUP = 64u;\n")
        + &kernel("sum").replace("if i <", sum).replace("size(64)", "size(GROUP)")
}

fn sweeping(sweep: &str, default_step: u32) -> Project {
    Project::new(&format!("{WORKLOAD}{sweep}"), &summing(default_step), &summing(default_step))
}

/// The points that are ranked, in the order of their ids.
fn ranked(record: &Record) -> Vec<&str> {
    let places = record.rankings().into_iter().flat_map(|ranking| ranking.places);
    let mut points: Vec<_> =
        places.map(|place| place.case.id.rsplit('/').next().unwrap()).collect();
    points.sort_unstable();
    points
}

fn names_no_winner(outcome: Outcome) {
    assert!(
        ranked(outcome.record()).is_empty() && !outcome.stdout.contains(" wins"),
        "{}",
        outcome.stdout
    );
}

#[test]
fn only_points_that_agree_with_the_shaders_defaults_are_ranked_even_if_most_do_not() {
    let points = [(16, 16), (16, 32), (16, 64), (1, 16), (1, 32)];
    let sweep = points.map(|(step, group)| format!("[[sweep]]\nSTEP = {step}\nGROUP = {group}\n"));
    let outcome = sweeping(&sweep.concat(), 1).compare().passes().says("differs").says("`dst[0]`");
    assert_eq!(ranked(outcome.record()), ["GROUP=16,STEP=1", "GROUP=32,STEP=1"]);
}

#[test]
fn points_that_agree_only_with_each_other_have_no_winner() {
    let outcome = sweeping("[sweep]\nSTEP = [16]\nGROUP = [16, 32]", 1).compare().passes();
    names_no_winner(outcome.says("differs from that of defaults"));
}

#[test]
fn without_defaults_most_points_decide_and_a_tie_ranks_none() {
    let without_default = |sweep| {
        let project = sweeping(sweep, 1);
        project.replace("a/k.wgsl", "STEP = 1u", "STEP: u32").replace(
            "b/k.wgsl",
            "STEP = 1u",
            "STEP: u32",
        );
        project.compare().passes().says("differs")
    };
    let outcome = without_default("[sweep]\nSTEP = [1, 16, 32]");
    assert_eq!(ranked(outcome.record()), ["STEP=16", "STEP=32"]);
    names_no_winner(without_default("[sweep]\nSTEP = [1, 16]"));
}

#[test]
fn points_with_different_problem_shapes_are_not_ranked_against_each_other() {
    let workload = WORKLOAD.replace("\"n\"", "\"m\"") + "[sweep]\nm = [256, 512]";
    let outcome = Project::against_numpy(&workload, &kernel("src[i]"), "save('dst', load('src'))")
        .compare()
        .passes();
    assert!(
        outcome.record().rankings()[0].unranked.iter().all(|(_, why)| *why == Unranked::OtherShape)
    );
    names_no_winner(outcome.says("same shape"));
}

#[test]
fn a_member_of_a_group_that_differs_from_the_others_is_not_ranked() {
    let project = Project::empty();
    for (name, value) in [("odd", "src[i] >> 1u"), ("p", "src[i] * 2u"), ("q", "src[i] << 1u")] {
        project.write(
            &format!("{name}.toml"),
            format!("group = 'g'\n{}", WORKLOAD.replace("\"k\"", &format!("'{name}'"))),
        );
        project
            .write(&format!("a/{name}.wgsl"), kernel(value))
            .write(&format!("b/{name}.wgsl"), kernel(value));
    }
    let workloads = |outcome: &Outcome| {
        let ranking = outcome.record().rankings().remove(0);
        (
            ranking.places.len(),
            Vec::from_iter(ranking.unranked.iter().map(|(case, _)| case.workload.clone())),
        )
    };
    assert_eq!(workloads(&project.compare().passes().says("differs")), (2, vec!["odd".to_owned()]));

    // A reference outweighs any number of others.
    project.write("r.py", "import sys, numpy\nnumpy.save(sys.argv[1] + '/expected/dst.npy', numpy.load(sys.argv[1] + '/src.npy') >> 1)");
    project.replace("odd.toml", "group", "reference = 'python3 r.py'\ngroup");
    assert_eq!(workloads(&project.compare().passes()), (0, vec!["p".to_owned(), "q".to_owned()]));
}

#[test]
fn a_sweep_of_more_points_than_fit_a_heat_has_a_final_and_settings_to_paste() {
    let groups: Vec<_> = (1..=20).map(|step| 4 * step).collect();
    let project = sweeping(&format!("[sweep]\nGROUP = {groups:?}"), 1);
    let outcome = project.run("--workloads w.toml a").passes().says("GROUP = ");
    let [race] = &outcome.record().races[..] else { panic!("{}", outcome.stdout) };
    let finalists = race.entrants.iter().filter(|entrant| entrant.final_ns.len() >= 2).count();
    assert!(race.entrants.len() == 20 && (1..=6).contains(&finalists), "{race:?}");
    assert_eq!(ranked(outcome.record()).len(), 20);
}

#[test]
fn a_resumed_sweep_holds_its_new_points_against_the_old_and_races_them_all() {
    let project = sweeping("[sweep]\nSTEP = [16, 1, 32]", 1);
    project.replace("a/k.wgsl", "STEP = 1u", "STEP: u32").replace(
        "b/k.wgsl",
        "STEP = 1u",
        "STEP: u32",
    );
    let mut record = project.compare().passes().record().clone();
    (record.status, record.races) = (RunStatus::Interrupted, Vec::new());
    record.cases.pop();
    project.write("out.json", record.to_json());
    let outcome = project.outcome(&mut project.comparison("--resume out.json")).passes();
    assert_eq!(
        (ranked(outcome.record()), outcome.record().races.len()),
        (vec!["STEP=16", "STEP=32"], 1)
    );
    assert_eq!(outcome.statuses(), [Status::Ok; 3]);
}
