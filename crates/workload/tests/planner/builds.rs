//! One case for any number of builds, and its way to a worker.

use serde::{Deserialize, Serialize};
use shader_bench_record::RuntimeChecks;
use shader_bench_workload::{CasePlan, Cause, Document};

use crate::members::{valued, with_args};
use crate::support::*;

#[test]
fn one_build_alone_has_a_plan_and_a_checked_output() {
    let case = resolve_all(WORKLOAD, &builds(&[&copying()])).unwrap().remove(0);
    assert_eq!((&*case.id, case.builds.count(), case.elements), ("w/256", 1, 256));
    assert_eq!(bound(case.builds.baseline().as_ref().unwrap()), "0=src 1=dst");
    assert_eq!(case.checks.outputs[0].name, "dst");
}

#[test]
fn every_candidate_is_named_after_the_baseline_and_a_faulty_one_costs_the_others_nothing() {
    let source = with_args("", "gain: f32, bias: f32");
    let mut builds = builds(&[
        &source,
        &with_args("", "gain: u32, bias: f32"),
        &with_args("", "bias_0: f32, gain_0: f32"),
        &Shader::wgsl("fn"),
        &with_args("", "gain: f32, bias: f32, more: vec4f"),
        &source.by_naga(false),
    ]);
    builds.push(build("empty", &[]));
    let case = resolve_all(&valued("{ bias = 1, gain = 2 }"), &builds).unwrap().remove(0);
    let shown = case.builds.with_ids().map(|(build, plan)| match plan {
        Ok(plan) => members(plan, "args"),
        Err(fault) => {
            assert_eq!(fault.build, Some(build));
            assert_eq!(fault.cause == Cause::Missing, build.index() == 6);
            fault.message.clone()
        }
    });
    let wanted = [
        "gain@0 bias@4",
        "gain@0 bias@4",
        "gain@0 bias@4",
        "candidate/k.wgsl:1",
        "member `more` has no value",
        "gain@0 bias@4",
        "neither k.wgsl nor k.spv",
    ];
    shown.zip(wanted).for_each(|(shown, wanted)| assert_says(&shown, wanted));
}

#[test]
fn a_builds_own_plan_and_runtime_checks_go_with_it_and_count_as_a_change() {
    let is_changed = |builds: &[_]| resolve_all(WORKLOAD, builds).unwrap()[0].is_changed();
    let same = builds(&[&copying(), &copying(), &copying()]);
    assert!(!is_changed(&same));
    assert!(is_changed(&builds(&[
        &copying(),
        &copying(),
        &copying().replace("src[i]", "src[i] + 0u")
    ])));

    let (mut unchecked, mut planned) = (same.clone(), same);
    unchecked[2].info.checks = RuntimeChecks::NONE;
    let text = "[[passes]]\nshader = 'k'\ngroups = [4]\nrepeat = 2".to_owned();
    planned[2].plans.insert("w".into(), Document { label: "w.plan.toml".into(), text });
    assert!(is_changed(&unchecked) && is_changed(&planned));
    let plans = resolve(WORKLOAD, &planned).unwrap().into_iter().map(Result::unwrap);
    let found = plans.map(|plan| (plan.steps.len(), plan.plan_sha256.is_some()));
    assert!(found.eq([(1, false), (1, false), (2, true)]));
}

#[test]
fn plans_survive_json_with_each_shaders_code_once() {
    #[derive(Serialize, Deserialize)]
    struct Job(#[serde(with = "shader_bench_workload::pooled")] Vec<CasePlan>);

    let source =
        wgsl(&format!("override TILE = 1u; const MARK = 1; {BUFFERS}"), "dst[i] = src[i] + TILE;");
    let builds = builds(&[&source, &copying().by_naga(true), &Shader::wgsl("fn")]);
    for fill in ["'i > 3 ? i % 7 : n'", "{ random = [3, 9] }"] {
        let workload = WORKLOAD.replace("'bits'", fill) + "[sweep]\nTILE = [1, 2, 3]";
        let cases = resolve_all(&workload, &builds).unwrap();
        let json = serde_json::to_string(&Job(cases.clone())).unwrap();
        assert_eq!(json.matches("const MARK").count(), 1);
        let Job(read) = serde_json::from_str(&json).unwrap();
        assert_eq!(serde_json::to_value(&read).unwrap(), serde_json::to_value(&cases).unwrap());
        let [sent, got] = [&cases, &read].map(|cases| cases[2].builds.baseline().as_ref().unwrap());
        assert_eq!(
            (&got.resources, &got.programs[0].module),
            (&sent.resources, &sent.programs[0].module)
        );
    }
}
