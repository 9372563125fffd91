//! The built-in workloads.

use shader_bench_record::{Comparison, Kind, Metric, Reference, RunStatus, Status};

use crate::support::Project;

/// For each kernel, a piece of its code and a slightly wrong replacement.
const BREAKS: [(&str, &str, &str); 29] = [
    ("advance", "+ 3u", "+ 3u + u32(i == 700u)"),
    ("affine_128", "i >= arrayLength", "i + 1u >= arrayLength"),
    ("affine_256", "* 5u", "* 7u"),
    ("affine_64", "src[i]", "src[i & ~1u]"),
    ("aos_1_of_1", "+ 1u", "+ 2u"),
    ("aos_1_of_8", "].a", "].b"),
    ("aos_8_of_8", "item.h", "item.g"),
    ("blur", "args.width - 1u", "args.width - 2u"),
    ("copy", "= src[i]", "= src[i].xywz"),
    ("downsample", "vec2u(1u, 1u)", "vec2u(0u, 1u)"),
    ("fields_1", "].mass", "].age"),
    ("fields_4", "+ (*p).z", "+ (*p).z * 1.001"),
    ("fields_8", "+ p.age", ""),
    ("histogram", "if i >=", "if i + 1u >="),
    ("integrate", "p.y += p.vy", "p.y += particles[i].vy"),
    ("map_insert", "atomicMax", "atomicAdd"),
    ("map_lookup", "slot + 1u) % slots", "slot + 2u) % slots"),
    ("mix", "turn = 0u", "turn = 1u"),
    ("peak", "abs(signal[i])", "signal[i]"),
    ("set_insert", "if found.exchanged {", "if found.exchanged || found.old_value == key {"),
    ("sharpen", "0.25", "0.24"),
    ("soa_1", "+ 1u", ""),
    ("soa_8", "7u * n", "6u * n"),
    ("sprite_place", "sprite.depth,", "sprite.depth * 0.999,"),
    ("sprite_shade", "0.4 +", "0.41 +"),
    ("stride", "* args.stride)", "* args.stride + 1u)"),
    ("sum_serial", "+ 256u", "+ 255u"),
    ("sum_workgroup", "half > 0u", "half > 1u"),
    ("table_clear", "= 0u", "= select(0u, 5u, i == 1u)"),
];

#[test]
fn every_workload_passes_its_cpu_reference_and_fills_the_record() {
    let project = Project::empty();
    let outcome = project.run("").passes().says("Software renderer").says("Record: out.json");
    assert!(outcome.stderr.is_empty(), "{}", outcome.stderr);
    assert!(outcome.stdout.lines().all(|line| line.chars().count() <= 100), "{}", outcome.stdout);

    let record = outcome.record();
    assert_eq!(record.cases.len(), shader_bench_suites::workloads().count());
    assert_eq!((record.status, record.software_renderer), (RunStatus::Complete, true));
    assert_eq!(record.devices.len(), 2);
    assert_eq!(record.devices[0], record.devices[1]);
    assert_ne!(record.builds.baseline.sha256, record.builds.candidate.sha256);
    assert_eq!(record.means.len(), 5);
    for case in &record.cases {
        let is_transfer = matches!(case.kind, Kind::Upload | Kind::Readback);
        let clock = if is_transfer {
            (Metric::HostNs, Comparison::SameWork)
        } else {
            (Metric::GpuNs, Comparison::OneClock)
        };
        assert_eq!((case.metric, case.comparison), clock, "{}", case.id);
        for (side, measured) in case.sides().iter() {
            let check = measured.check.as_ref().unwrap();
            assert!(check.passed && check.corruption_detected && check.values > 0, "{}", case.id);
            assert_eq!((check.reference, check.unwritten), (Reference::Cpu, 0), "{}", case.id);
            let on_second = measured.turns.device.iter().filter(|&&device| device == 1).count();
            assert!(on_second >= 2 && case.times(side).unwrap().samples.len() == 2 * on_second);
            assert_eq!(measured.gpu_ns.is_none(), is_transfer, "{}", case.id);
            assert!(measured.setup_ns.is_some() && measured.first_call_ns.is_some());
            assert!(measured.timeline.len() >= 4, "{}", case.id);
        }
    }
    let warm_labels = |name: &str| {
        let case = record.cases.iter().find(|case| case.workload == name).unwrap();
        Vec::from_iter(case.candidate.warm_timeline.iter().map(|span| &*span.label))
    };
    assert!(warm_labels("particle/fields-4").starts_with(&["packing", "upload"]));
    assert!(warm_labels("submission/apart").len() > 16);
    assert!(!warm_labels("image/chain").contains(&"upload"));
    let candidate =
        |name: &str| &record.cases.iter().find(|case| case.workload == name).unwrap().candidate;
    assert_eq!(candidate("submission/apart").submissions, Some(16));
    assert_eq!(candidate("submission/together").submissions, Some(1));
    assert!(candidate("particle/fields-4").probes.keys().eq(["packing", "validation"]));
    assert!(candidate("image/chain").probes.keys().eq(["readback"]));

    let mut again = record.clone();
    again.analyse().unwrap();
    assert_eq!(&again, record);
}

#[test]
fn every_workload_notices_a_broken_kernel() {
    let project = Project::empty();
    project.bench("export broken").exits(0);
    assert_eq!(shader_bench_suites::kernels().count(), BREAKS.len());
    for (kernel, right, wrong) in BREAKS {
        project.replace(&format!("broken/{kernel}.wgsl"), right, wrong);
    }
    let outcome = project.run("--baseline builtin --candidate broken").exits(3);
    assert_eq!(outcome.cases().len(), shader_bench_suites::workloads().count());
    for case in outcome.cases() {
        assert_eq!((case.status, case.verdict), (Status::WrongOutput, None), "{}", case.id);
        assert!(case.message.as_ref().unwrap().starts_with("candidate: "), "{}", case.id);
    }
}

#[test]
fn a_missing_kernel_affects_its_own_cases_and_is_never_replaced() {
    let project = Project::empty();
    project.bench("export some").exits(0);
    project.shell("rm some/affine_64.wgsl");
    let outcome = project.run("--baseline builtin --candidate some --filter ^workgroup/");
    let outcome = outcome.fails(Status::Failed, "neither affine_64.wgsl nor affine_64.spv");
    assert_eq!(outcome.statuses(), [Status::Failed, Status::Ok, Status::Ok]);

    let outcome = project.run("--baseline some --candidate builtin --filter ^workgroup/").exits(0);
    assert_eq!(outcome.statuses(), [Status::New, Status::Ok, Status::Ok]);
}

#[test]
fn a_candidate_that_mends_a_wrong_baseline_is_fixed() {
    let project = Project::empty();
    project.bench("export old").exits(0);
    project.replace("old/affine_64.wgsl", "* 5u", "* 4u");
    let outcome = project.run("--baseline old --candidate builtin --filter size-64").exits(0);
    assert_eq!((outcome.case().status, outcome.case().verdict), (Status::Fixed, None));
}

#[test]
fn a_build_with_none_of_the_kernels_is_an_error() {
    let project = Project::empty();
    project.write("empty/notes.txt", "");
    project.run("--baseline builtin --candidate empty").refuses("has none of the kernels");
}

#[test]
fn the_profiles_have_one_two_and_three_sizes() {
    let count = |profile: &str| {
        let listed = Project::empty().bench(&format!("list --profile {profile}")).exits(0);
        listed.stdout.lines().count()
    };
    let workloads = shader_bench_suites::workloads().count();
    assert_eq!(
        ["quick", "standard", "extended"].map(count),
        [1, 2, 3].map(|sizes| sizes * workloads)
    );
}
