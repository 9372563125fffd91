//! What the search may and may not do, whatever the shader and the candidate.

use shader_bench_builds::Build;
use shader_bench_guess::{Guessed, guess_for_change};
use shader_bench_record::Language;
use shader_bench_workload::Draft;

const STRIDED: &str = include_str!("shaders/strided.wgsl");

fn guessed(sources: &[&str]) -> Guessed {
    let build = |source: &&str| {
        let mut build = Build::empty("build");
        build.add("k", "k.wgsl".to_owned(), Language::Wgsl, source.as_bytes().to_vec());
        build
    };
    guess_for_change(&Vec::from_iter(sources.iter().map(build)), "k", None).unwrap()
}

fn kernel(members: &str, body: &str) -> String {
    format!(
        "struct P {{ {members} }}
        @group(0) @binding(0) var<uniform> p: P;
        @group(0) @binding(1) var<storage, read> x: array<f32>;
        @group(0) @binding(2) var<storage, read_write> y: array<f32>;
        @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {{
            {body}
        }}"
    )
}

/// The value of a member of `p` in the timed problem, where it is a number.
fn setting(draft: &Draft, member: &str) -> i64 {
    draft.file.buffers["p"].value.as_ref().unwrap()[member].as_integer().unwrap()
}

#[test]
fn a_candidate_only_adds_variations() {
    let alone = guessed(&[STRIDED]).draft;
    let candidate = STRIDED.replace("col += 64u;", "col += 64u;\nif p.ne0 == 777u { col += 64u; }");
    let mut beside = guessed(&[STRIDED, &candidate]).draft;
    assert!(beside.text().contains("ne0 = 777"), "{}", beside.text());
    beside.file.variations.truncate(alone.file.variations.len());
    assert_eq!(beside.text(), alone.text());
}

#[test]
fn a_tensor_has_more_than_one_element_along_each_axis_and_rows_that_do_not_overlap() {
    let draft = guessed(&[STRIDED]).draft;
    let [columns, rows, planes] = ["ne0", "ne1", "ne2"].map(|member| setting(&draft, member));
    assert!(columns > 64 && columns % 64 != 0 && rows > 1 && planes > 1, "{}", draft.text());
    let [row, plane, batch] = [1, 2, 3].map(|axis| setting(&draft, &format!("stride_dst{axis}")));
    assert!(row >= columns && plane >= row * (rows - 1) + columns && batch > plane * (planes - 1));
}

#[test]
fn a_multiplier_and_a_shift_divide_by_the_extent_that_they_stand_for() {
    let source = "#version 450
        layout(local_size_x = 64) in;
        layout(binding = 0) uniform P { uint count, width, magic, shift, pitch; } p;
        layout(binding = 1) buffer Y { uint y[]; };
        void main() {
            uint i = gl_GlobalInvocationID.x, high, low;
            if (i >= p.count) return;
            umulExtended(i, p.magic, high, low);
            uint row = (high + i) >> p.shift;
            y[row * p.pitch + i - row * p.width] = i;
        }";
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("k.comp"), source).unwrap();
    let mut compiler = std::process::Command::new("glslangValidator");
    assert!(
        compiler
            .args(["-V", "k.comp", "-o", "k.spv"])
            .current_dir(&folder)
            .output()
            .unwrap()
            .status
            .success()
    );
    let mut build = Build::empty("baseline");
    build.add(
        "k",
        "k.spv".to_owned(),
        Language::Spirv,
        std::fs::read(folder.path().join("k.spv")).unwrap(),
    );
    let draft = guess_for_change(&[build], "k", None).unwrap().draft;
    let varied = draft.file.variations.values().filter_map(|variation| variation.buffers.get("p"));
    let mut settings =
        varied.chain([&draft.file.buffers["p"]]).filter_map(|spec| spec.value.as_ref());
    let divides = |value: &toml::Value| {
        let [Some(width), Some(magic), Some(shift)] =
            ["width", "magic", "shift"].map(|member| value[member].as_integer())
        else {
            return false;
        };
        width > 1 && (0..1000).all(|i| (((i * magic) >> 32) + i) >> shift == i / width)
    };
    assert!(settings.any(divides), "{}", draft.text());
}

#[test]
fn a_share_that_is_rounded_up_gets_a_count_that_does_not_divide_evenly() {
    let source = kernel(
        "count: u32, span: u32",
        "let start = id.x / 64u * p.span;
        if start >= p.count { return; }
        let total = min(p.span, p.count - start);
        let share = (total + 63u) / 64u;
        let first = id.x % 64u * share;
        for (var k = first; k < min(first + share, total); k++) { y[start + k] = x[start + k]; }",
    );
    let draft = guessed(&[&source]).draft;
    let varied = draft.file.variations.values().filter_map(|variation| variation.buffers.get("p"));
    let settings = varied.chain([&draft.file.buffers["p"]]).filter_map(|spec| spec.value.as_ref());
    let mut spans = settings.filter_map(|value| value["span"].as_integer());
    assert!(spans.any(|span| span > 64 && span % 64 != 0), "{}", draft.text());
}

#[test]
fn a_loop_that_never_ends_and_an_index_without_bounds_end_the_search() {
    let endless =
        kernel("a: u32", "var v = x[id.x]; while p.a != p.a + 1u { v += 1.0; y[id.x] = v; }");
    assert!(guessed(&[&endless, &endless.replace("1.0", "2.0")]).draft.file.variations.is_empty());
    let wild = kernel("a: u32", "y[id.x * 2654435761u + p.a] = x[id.x];");
    assert!(guessed(&[&wild]).draft.file.variations.is_empty());
}

#[test]
fn a_changed_line_is_unchecked_only_if_no_input_makes_it_matter() {
    let scaled = |gain: &str| {
        kernel("a: u32", &format!("let glow = x[id.x] * 0.3;\ny[id.x] = x[id.x] + glow * {gain};"))
    };
    let findings =
        |old: &str| guessed(&[old, &old.replace("x[id.x] * 0.3", "x[id.x] / 3.3333333")]).findings;
    assert_eq!(findings(&scaled("f32(p.a == 900u)")), []);
    let [(_, finding)] = &findings(&scaled("1e-12"))[..] else { panic!("no finding") };
    assert!(
        finding.message.ends_with("the candidate's k.wgsl:6, the baseline's k.wgsl:6"),
        "{finding:?}"
    );
}

#[test]
fn a_buffer_whose_index_has_no_known_bound_fits_any_adapter() {
    let source = "@group(0) @binding(0) var<storage, read> table: array<vec4f>;
        @group(0) @binding(1) var<storage, read_write> y: array<vec4f>;
        @compute @workgroup_size(64)
        fn main(@builtin(global_invocation_id) id: vec3u) {
            y[id.y * 256u + id.x] = table[(id.x << 16u) + id.y];
        }";
    let draft = guessed(&[source]).draft;
    let length = draft.file.buffers["table"].length.as_ref().unwrap().to_string();
    assert!(length.parse::<u64>().is_ok_and(|length| length <= 1 << 20), "{}", draft.text());
}

#[test]
fn a_count_that_is_taken_in_tiles_suits_larger_tiles_too() {
    let draft = guessed(&[include_str!("../../../scripts/mutation/kernels/gemm_tiled.wgsl")]).draft;
    let text = draft.text();
    let counts = text.split(" k = ").skip(1).map(|rest| rest.split([',', ' ']).next().unwrap());
    let counts = Vec::from_iter(counts.filter_map(|count| count.parse::<u32>().ok()));
    assert!(!counts.is_empty() && counts.iter().all(|count| count % 32 == 0), "{text}");
}
