//! Sweeps over parameters, overrides and specialisation constants.

use crate::support::{Project, WORKLOAD, kernel};

#[test]
fn each_point_is_a_case_with_a_stable_id_and_the_points_are_ranked() {
    let source = "override GROUP = 64u; @group(0) @binding(2) var<uniform> shift: u32;\n"
        .to_owned()
        + &kernel("src[i] >> shift").replace("size(64)", "size(GROUP)");
    let workload =
        format!("{WORKLOAD}[buffers.shift]\nvalue = 'by'\n[sweep]\nby = [1, 2]\nGROUP = [32, 128]");
    let reference = "save('dst', load('src') >> int(params['by']))";
    let outcome = Project::against_numpy(&workload, &source, reference).compare().passes();
    assert_eq!(
        outcome.ids(),
        [
            "w/256/GROUP=32,by=1",
            "w/256/GROUP=128,by=1",
            "w/256/GROUP=32,by=2",
            "w/256/GROUP=128,by=2"
        ]
    );
    let groups: Vec<_> = outcome.cases().iter().map(|case| case.candidate.groups[0][0]).collect();
    assert_eq!(groups, [8, 2, 8, 2]);
    let rankings = outcome.record().rankings();
    assert!(rankings[0].places[1..].iter().all(|place| place.behind.is_some()));
}

#[test]
fn specialisation_constants_are_patched_by_id_the_workgroup_size_among_them() {
    let glsl = "#version 450
        layout(local_size_x_id = 0) in;
        layout(constant_id = 7) const uint SCALE = 1;
        layout(binding = 0) readonly buffer A { uint src[]; };
        layout(binding = 1) buffer B { uint dst[]; };
        void main() {
            uint i = gl_GlobalInvocationID.x;
            dst[i] = src[i] * SCALE + gl_LocalInvocationID.x;
        }";
    let workload = format!("{WORKLOAD}[sweep]\n0 = [16, 64]\n[overrides]\n7 = 3");
    let reference = "lane = (np.arange(n) % int(params['0'])).astype(np.uint32)
save('dst', load('src') * np.uint32(3) + lane)";
    let project = Project::against_numpy(&workload, "", reference);
    project.write("k.comp", glsl).shell(
        "rm ?/k.wgsl; glslangValidator -V k.comp -o a/k.spv; spirv-opt -O --strip-debug a/k.spv -o b/k.spv",
    );
    project.replace("w.toml", "[buffers.src]", "[buffers.src]\nbinding = 0");
    project.replace("w.toml", "[buffers.dst]", "[buffers.dst]\nbinding = 1");
    let outcome = project.compare().passes();
    let sizes = outcome.cases().iter().map(|case| case.candidate.artifacts[0].code.workgroup_size);
    assert!(sizes.eq([Some([16, 1, 1]), Some([64, 1, 1])]));
}

#[test]
fn each_case_records_its_codes_static_counts() {
    let shared = "var<workgroup> tile: array<u32, 64>;\n".to_owned()
        + &kernel("tile[i % 64u]")
            .replace("if i <", "tile[i % 64u] = src[i]; workgroupBarrier(); if i <");
    let outcome = Project::new(WORKLOAD, &kernel("src[i]"), &shared).compare().passes();
    let code = outcome.case().sides().map(|side| side.artifacts[0].code);
    let counts = code
        .map(|code| (code.loads, code.stores, code.branches, code.barriers, code.workgroup_bytes));
    assert_eq!((counts.baseline, counts.candidate), ((1, 1, 1, 0, 0), (2, 2, 1, 1, 256)));
}
