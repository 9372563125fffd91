//! The sizes that the search gives a guess, and what it mends.

use shader_bench_builds::Build;
use shader_bench_guess::guess;
use shader_bench_record::Language;

const X_AND_Y: &str = "@group(0) @binding(0) var<storage, read> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> y: array<f32>;";

fn kernel(declarations: &str, size: u32, body: &str) -> String {
    format!(
        "{declarations} @compute @workgroup_size({size})
        fn main(@builtin(global_invocation_id) id: vec3u) {{
            let i = id.x;
            {body}
        }}"
    )
}

fn guarded(size: u32, body: &str) -> String {
    kernel(X_AND_Y, size, &format!("if i >= arrayLength(&y) {{ return; }}\n{body}"))
}

fn text(source: &str) -> String {
    let mut build = Build::empty("baseline");
    build.add("k", "k.wgsl".to_owned(), Language::Wgsl, source.into());
    guess(&build, "k", None).unwrap().text()
}

/// For a GPU, and for a software renderer.
fn sizes(source: &str) -> (u64, u64) {
    let text = text(source);
    let after = |key: &str| {
        let rest = text.split_once(key)?.1;
        rest[..rest.find(|c: char| !c.is_ascii_digit())?].parse().ok()
    };
    let size = after("\nsizes = [").unwrap();
    (size, after("\nsmall_size = ").unwrap_or(size))
}

#[test]
fn a_copy_gets_a_million_elements_and_keeps_its_tail() {
    assert_eq!(sizes(&guarded(256, "y[i] = x[i];")), (1_048_579, 4099));
}

#[test]
fn a_kernel_without_a_guard_keeps_whole_workgroups() {
    let (size, small) = sizes(&kernel(X_AND_Y, 256, "y[i] = x[i];"));
    assert!(size > 700_000 && size % 1024 == 0 && small == 3072, "{size} {small}");
}

#[test]
fn a_heavy_kernel_gets_just_enough_to_fill_a_gpu() {
    let body = "var v = x[i]; for (var k = 0; k < 900; k++) { v = v * v - 1.9; } y[i] = v;";
    assert_eq!(sizes(&guarded(256, body)), (131_075, 4099));
}

#[test]
fn a_very_heavy_kernel_gets_less_than_usual_on_a_software_renderer() {
    let body = "var v = x[i]; for (var k = 0; k < 30000; k++) { v = v * v - 0.5; } y[i] = v;";
    let (size, small) = sizes(&guarded(64, body));
    assert!(small < 1500 && (8_000..131_072).contains(&size), "{size} {small}");
}

#[test]
fn a_few_turns_more_or_less_do_not_change_the_size() {
    let size = |turns: u32| {
        let body = format!(
            "var v = x[i]; for (var k = 0; k < {turns}; k++) {{ v = v * v - 0.5; }} y[i] = v;"
        );
        sizes(&guarded(64, &body)).0
    };
    assert_eq!([29_001, 29_003, 29_500, 30_007].map(size), [size(30_000); 4]);
}

#[test]
fn a_kernel_whose_workgroups_each_cover_thousands_of_elements_still_fills_a_gpu() {
    let body = "for (var k = 0u; k < 16u; k++) {
        let j = 16u * i + k;
        if j < arrayLength(&y) { y[j] = x[j]; }
    }";
    assert_eq!(sizes(&kernel(X_AND_Y, 256, body)), (2_097_155, 4099));
}

#[test]
fn quadratic_and_cubic_kernels_stay_small() {
    let over = |name: &str| format!("for (var {name} = 0u; {name} < arrayLength(&x); {name}++)");
    let pairs = format!("var v = 0.0; {} {{ v += x[j] * x[i]; }} y[i] = v;", over("j"));
    let (size, small) = sizes(&guarded(64, &pairs));
    assert!((4000..30_000).contains(&size) && small == 1031, "{size} {small}");
    let triples = format!(
        "var v = 0.0; {} {{ {} {{ v += x[j] * x[k] * x[i]; }} }} y[i] = v;",
        over("j"),
        over("k")
    );
    let (size, small) = sizes(&guarded(64, &triples));
    assert!(small < 256 && size < 256, "{size} {small}");
}

#[test]
fn small_workgroups_stay_within_every_adapters_limit() {
    let (size, _) = sizes(&guarded(1, "y[i] = x[i];"));
    assert!((16_000..32_768).contains(&size), "{size}");
}

#[test]
fn a_kernel_that_no_size_changes_keeps_the_usual_one() {
    assert_eq!(sizes(&kernel(X_AND_Y, 1, "y[0] = 2.0 * x[0];")), (4099, 4099));
}

#[test]
fn the_size_ends_where_an_array_of_fixed_length_does() {
    let table = "@group(0) @binding(2) var<storage, read> table: array<f32, 20000>;";
    let (size, _) = sizes(&(table.to_owned() + &guarded(256, "y[i] = x[i] * table[i];")));
    assert!((10_000..=20_000).contains(&size), "{size}");
}

#[test]
fn a_buffer_is_as_long_as_a_pointer_that_a_loop_advances_needs() {
    let body = "var at = 3u * i; var v = 0.0;
        loop { v += x[at]; at += 1u + u32(v > 0.0); if at > 3u * i + 2u { break; } }
        y[i] = v;";
    let text = text(&guarded(64, body));
    assert!(text.contains("length = \"3 * n\""), "{text}");
}

#[test]
fn a_loop_that_never_ends_for_zero_gets_none() {
    let body = "var v = x[i]; var turns = 0u;
        while v != 1u { v = v / 2u; turns++; }
        y[i] = turns;";
    let text = text(&guarded(64, body).replace("f32", "u32"));
    assert!(text.contains("random = [1, "), "{text}");
}

#[test]
fn the_small_size_grows_to_reach_a_line() {
    let body = "y[i] = x[i];\nif i > 5000u {\ny[i] = 2.0 * x[i];\n}";
    assert_eq!(sizes(&guarded(256, body)).1, 8195);
}

#[test]
fn a_picture_gets_about_half_a_million_pixels() {
    let source =
        "@fragment fn main(@location(0) uv: vec2f) -> @location(0) vec4f { return uv.xyxy; }";
    let (size, small) = sizes(source);
    assert!((700..1100).contains(&size) && small == 67, "{size} {small}");
}
