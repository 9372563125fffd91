//! How a candidate is tried, and what is said, when the builds lay shared members out differently.

use shader_bench_workload::CasePlan;

use crate::support::*;

fn resolved(baseline: &str, candidate: &str) -> CasePlan {
    let compile = |source: &str| {
        let source = format!("{source} layout(binding = 1) buffer B {{ uint dst[]; }};");
        glsl(&source, "dst[i] = uint(src.all[i].mass);")
    };
    resolve_all(WORKLOAD, &builds(&[&compile(baseline), &compile(candidate)])).unwrap().remove(0)
}

/// That of the second plan, where the first has the baseline's bytes and no finding.
fn finding(baseline: &str, candidate: &str) -> String {
    let case = resolved(baseline, candidate);
    let [old, new] =
        [case.builds.baseline(), &case.builds.candidates()[0]].map(|plan| plan.as_ref().unwrap());
    assert!(old.resources == new.resources && case.findings.is_empty());
    case.fallbacks[0].finding.clone().unwrap().message
}

fn bodies(qualifiers: &str, members: &str) -> String {
    format!(
        "struct Body {{ {members} }}; layout(binding = 0, {qualifiers}) buffer A {{ Body all[]; }} src;"
    )
}

#[test]
fn another_offset_stride_or_matrix_order_is_named() {
    let members = "float mass; float id; float tags[2]; mat3 turn;";
    let plain = bodies("std430", members);
    assert!(resolved(&plain, &plain).fallbacks.is_empty());
    for (other, wanted) in [
        (
            bodies("std430", &members.replace("mass; float id", "id; float mass")),
            "`id` of `src` has offset 0, not 4; `mass` of `src` has offset 4, not 0",
        ),
        (bodies("std430, row_major", members), "`turn` of `src` is row-major, not column-major"),
        (
            bodies("std140", members),
            "the elements of `src` have stride 96, not 64; `tags` of `src` has offset 16, not 8",
        ),
    ] {
        assert_says(&finding(&plain, &other), wanted);
    }
    let [tight, loose] =
        ["std430", "std140"].map(|packing| bodies(packing, "float tags[4]; float mass;"));
    assert_says(&finding(&tight, &loose), "`tags` of `src` has stride 16, not 4");
}

#[test]
fn a_candidate_that_only_drops_members_gets_its_own_layout_and_no_finding() {
    let wide = bodies("std430", "vec4 position; float mass; float age;");
    let narrow = bodies("std430", "float mass; float age;");
    let case = resolved(&wide, &narrow);
    let plan = case.builds.candidates()[0].as_ref().unwrap();
    assert_eq!(members(plan, "src"), "mass@0 age@4");
    assert_eq!(plan.notes, ["it declares 2 of the members of `src`, and the baseline 3"]);
    assert!(case.findings.is_empty() && case.fallbacks[0].finding.is_none());
    assert_says(&finding(&narrow, &wide), "`position` of `src` is not in the baseline");
    let swapped = bodies("std430", "float age; float mass;");
    assert_says(&finding(&wide, &swapped), "`age` of `src` has offset 0, not 20");
}

#[test]
fn scalars_that_are_only_grouped_differently_get_no_note() {
    let scalar = wgsl(BUFFERS, "dst[i] = src[i];");
    let workload = WORKLOAD.replace("length =", "type = 'u32'\nlength =");
    let [_, vector] = plans(&workload, [&scalar, &scalar.replace("array<u32>", "array<vec4u>")]);
    assert_eq!(vector.notes, [""; 0]);
}
