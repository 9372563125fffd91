//! What a case says when the builds lay shared members out differently.

use crate::support::*;

fn notes(baseline: &str, candidate: &str) -> Vec<String> {
    let compile = |source: &str| {
        let source = format!("{source} layout(binding = 1) buffer B {{ uint dst[]; }};");
        glsl(&source, "dst[i] = uint(src.all[i].mass);")
    };
    let [baseline, candidate] = plans(WORKLOAD, [&compile(baseline), &compile(candidate)]);
    assert!(baseline.notes.is_empty());
    candidate.notes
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
    assert_eq!(notes(&plain, &plain), [""; 0]);
    for (other, wanted) in [
        (
            bodies("std430", &members.replace("mass; float id", "id; float mass")),
            "`id` has offset 0, not 4; `mass` has offset 4, not 0",
        ),
        (bodies("std430, row_major", members), "`turn` is row-major, not column-major"),
        (
            bodies("std140", members),
            "the elements have stride 96, not 64; `tags` has offset 16, not 8; `turn` has offset 48, not 16",
        ),
    ] {
        let start = "the layout of `src` differs from the baseline's, and each build got its own";
        assert_eq!(notes(&plain, &other), [format!("{start}: {wanted}")]);
    }
    let [tight, loose] = ["std430", "std140"].map(|it| bodies(it, "float tags[4]; float mass;"));
    assert_says(&notes(&tight, &loose)[0], "`tags` has stride 16, not 4");
}

#[test]
fn a_projection_is_told_as_that_unless_more_than_its_shift_changed() {
    let wide = bodies("std430", "vec4 position; float mass; float age;");
    let narrow = bodies("std430", "float mass; float age;");
    assert_eq!(
        notes(&wide, &narrow),
        ["it declares 2 of the members of `src`, and the baseline 3"]
    );
    assert_eq!(
        notes(&narrow, &wide),
        ["it declares 3 of the members of `src`, and the baseline 2"]
    );
    let swapped = bodies("std430", "float age; float mass;");
    assert_says(&notes(&wide, &swapped)[0], "`age` has offset 0, not 20");
}

#[test]
fn scalars_that_are_only_grouped_differently_get_no_note() {
    let scalar = wgsl(BUFFERS, "dst[i] = src[i];");
    let workload = WORKLOAD.replace("length =", "type = 'u32'\nlength =");
    let [_, vector] = plans(&workload, [&scalar, &scalar.replace("array<u32>", "array<vec4u>")]);
    assert_eq!(vector.notes, [""; 0]);
}
