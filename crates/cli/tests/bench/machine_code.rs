//! `--target`, through Mesa's RADV driver, and the source in a page.

use shader_bench_record::{Record, Statistic, merge};

use crate::support::{BENCH, Project, WORKLOAD, kernel};

#[test]
fn a_rewrite_that_the_compiler_undoes_has_equal_machine_code() {
    let project = Project::new(WORKLOAD, &kernel("src[i] * 8u"), &kernel("(src[i] << 3u) + 0u"));
    let run = project.outcome(&mut project.comparison("--target navi21 --target NAVI21")).passes();
    let run = run.says("Both builds have the same machine code for navi21: k.wgsl");
    let [code] = &run.case().candidate.machine_code[..] else { panic!("{}", run.stdout) };
    assert!(
        code.statistics[&Statistic::Registers] > 0 && code.statistics[&Statistic::Occupancy] > 0
    );
    assert_eq!(run.record().assembly.len(), 1);
}

#[test]
fn other_code_shows_as_a_diff_for_each_target_and_survives_a_merge() {
    let slow = "src[i] / (i + 1u) * (i + 1u) + src[i] % (i + 1u)";
    let project = Project::new(WORKLOAD, &kernel("src[i]"), &kernel(slow));
    let arguments = "--target navi21 --target polaris10 --shard 1/1";
    let run = project.outcome(&mut project.comparison(arguments)).passes();
    let run = run.says("occupancy").says("+v_rcp").says("polaris10 k.wgsl:");
    assert!(!run.stdout.contains("same machine code"));
    let size =
        run.case().sides().map(|side| side.machine_code[0].statistics[&Statistic::CodeBytes]);
    assert!(size.candidate > size.baseline);
    let merged: Record = merge(vec![(String::new(), run.record().clone())]).unwrap();
    assert_eq!(merged.assembly.len(), 4);
}

#[test]
fn another_workgroup_size_is_never_equal_code() {
    let wide = kernel("src[i]").replace("size(64)", "size(128)");
    let project = Project::new(WORKLOAD, &kernel("src[i]"), &wide);
    let run = project.outcome(&mut project.comparison("--target navi21")).passes();
    let hashes = run.case().sides().map(|side| side.machine_code[0].sha256.clone().unwrap());
    assert_ne!(hashes.baseline, hashes.candidate);
}

#[test]
fn a_gpu_that_mesa_renamed_is_known_by_both_names() {
    let project = Project::copying();
    let run = project.outcome(&mut project.comparison("--target gfx1100 --target navi31")).passes();
    assert_eq!(run.case().candidate.machine_code.len(), 2, "{}", run.stdout);
}

#[test]
fn an_unknown_gpu_or_a_missing_driver_is_a_note() {
    let project = Project::copying();
    project
        .outcome(&mut project.comparison("--target navi99"))
        .passes()
        .says("does not know that GPU");
    let mut command = project.comparison("--target navi21");
    command.env("VK_LOADER_DRIVERS_SELECT", "*lvp*");
    project.outcome(&mut command).passes().says("no machine code for navi21: it takes Mesa's RADV");
    project.outcome(&mut project.comparison("--target a,b")).refuses("--target takes");
}

#[test]
fn a_device_that_only_compiles_is_no_adapter() {
    let project = Project::empty();
    let mut command = project.program(BENCH);
    command.arg("adapters").env("RADV_FORCE_FAMILY", "navi21");
    let listed = project.outcome(&mut command).exits(0).says("llvmpipe");
    assert!(!listed.stdout.contains("radv"), "{}", listed.stdout);
}

#[test]
fn a_page_has_the_source_while_it_is_at_hand_and_a_record_never() {
    let project = Project::copying();
    project.outcome(&mut project.comparison("--html page.html")).passes();
    assert!(project.read("page.html").contains("src[i] + 0u"));
    assert!(!project.read("out.json").contains("src[i]"));
    project.bench("report out.json --format html").exits(0).says("src[i] + 0u");
    project.replace("b/k.wgsl", "+ 0u", "+ 0u /* later */");
    assert!(!project.bench("report out.json --format html").exits(0).stdout.contains("+ 0u"));
}
