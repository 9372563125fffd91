//! What looking inside the kernels adds to a run.

use shader_bench_record::Status;

use crate::support::{Project, WORKLOAD, kernel, shader};

const BUFFERS: &str = "@group(0) @binding(0) var<storage, read> src: array<u32>;
@group(0) @binding(1) var<storage, read_write> dst: array<u32>;";

fn body(body: &str) -> String {
    shader(BUFFERS, &format!("if i >= arrayLength(&dst) {{ return; }}\n{body}"))
}

#[test]
fn a_record_has_each_builds_work_and_its_change() {
    let scattered = body("let j = i * 9u % 256u; dst[j] = src[j];");
    let outcome = Project::new(WORKLOAD, &kernel("src[i]"), &scattered).compare().passes();
    let sectors =
        outcome.case().sides().map(|side| side.work.as_ref().unwrap().counts.memory_sectors);
    assert_eq!((sectors.baseline, sectors.candidate), (64, 464));
    assert!(outcome.case().work_change.unwrap() > 0.0);
}

#[test]
fn a_stray_load_is_a_note_with_runtime_checks_and_a_failure_without() {
    let project = Project::new(WORKLOAD, &kernel("src[i]"), &kernel("src[i] + 0u * src[i + 1u]"));
    let message = "invocation (255, 0, 0) loads out of bounds at k.wgsl:6: index 256 of `src`";
    project.compare().passes().says(&format!("candidate: {message}"));
    project.write("b/build.toml", "[checks]\nbounds = false");
    project.compare().fails(Status::WrongOutput, message);
    project.write("a/k.wgsl", project.read("b/k.wgsl"));
    project.compare().passes().says(&format!("both builds: {message}"));
}

#[test]
fn a_race_fails_though_the_output_is_right() {
    let right = format!(
        "var<workgroup> s: array<u32, 64>;\n{}",
        shader(BUFFERS, "s[i % 64u] = src[i]; workgroupBarrier(); dst[i] = s[i % 64u ^ 1u];")
    );
    let project = Project::new(WORKLOAD, &right, &right.replace("workgroupBarrier();", ""));
    project.compare().fails(Status::WrongOutput, "a race on `s`");
}

#[test]
fn undefined_behaviour_is_accepted_unless_another_order_changes_the_output() {
    let of = |body: &str| format!("var<workgroup> s: array<u32, 64>;\n{}", shader(BUFFERS, body));
    let right = of("s[i % 64u] = src[i]; workgroupBarrier(); dst[i] = s[i % 64u ^ 1u];");
    let accepting = "--workloads . a b --accept undefined";

    let stray = right.replace("workgroupBarrier();", "workgroupBarrier(); dst[i + 256u] = 1u;");
    let project = Project::new(WORKLOAD, &right, &stray);
    project.compare().fails(Status::WrongOutput, "stores out of bounds");
    project.run(accepting).passes().says("undefined in w/256");

    project.write("b/k.wgsl", right.replace("workgroupBarrier();", ""));
    project.run(accepting).fails(Status::WrongOutput, "a race on `s`");
}

#[test]
fn an_undefined_operand_fails_though_the_output_is_right_and_can_be_accepted() {
    let rotation = |count: &str| {
        format!(
            "#version 450
            layout(local_size_x = 64) in;
            layout(binding = 0) readonly buffer Src {{ uint src[]; }};
            layout(binding = 1) writeonly buffer Dst {{ uint dst[]; }};
            void main() {{
                uint i = gl_GlobalInvocationID.x, x = src[i], by = src[i ^ 1u] % 32u;
                dst[i] = x << by | x >> {count};
            }}"
        )
    };
    let project = Project::empty();
    project.write("w.toml", WORKLOAD);
    project.write("a/k.comp", rotation("(32u - by) % 32u")).write("b/k.comp", rotation("32u - by"));
    project.compare().fails(Status::WrongOutput, "shifts 32 bits by 32 at k.comp:7");
    project.run("--workloads . a b --accept undefined").passes().says("undefined in w/256");
}

#[test]
fn a_fault_outside_the_baselines_sample_is_not_held_against_the_candidate() {
    let workload = WORKLOAD.replace("[256]", "[262144]");
    let rare = "if i / 64u == 2001u { dst[i + 262144u] = 1u; } dst[i] = src[i];";
    let slow =
        format!("var x = 1u; for (var t = 0u; t < 99u; t++) {{ x += t; }} if x > 0u {{ {rare} }}");
    Project::new(&workload, &body(&slow), &body(rare))
        .compare()
        .passes()
        .says("both builds: invocation (128064, 0, 0) stores");
}

#[test]
fn an_index_that_an_earlier_pass_wrote_is_followed() {
    let workload = format!(
        "{WORKLOAD}entry = 'first'\n[[passes]]\nshader = 'k'\nentry = 'main'\nthreads = ['n']\n[buffers.places]\nlength = 'n'"
    );
    let right = body("dst[i] = src[i]; dst[places[i]] = src[i];")
        + "@group(0) @binding(2) var<storage, read_write> places: array<u32>;
        @compute @workgroup_size(64) fn first(@builtin(global_invocation_id) id: vec3u) { places[id.x] = id.x; }";
    let project = Project::new(
        &workload,
        &right,
        &right.replace("= id.x; }", "= id.x + 777u * (id.x / 255u); }"),
    );
    project.compare().fails(Status::WrongOutput, "index 1032 of `dst`");
}

#[test]
fn each_guard_of_the_builtin_kernels_is_caught_when_it_is_off_by_one() {
    let project = Project::empty();
    let mut mutants = Vec::new();
    for (name, source) in shader_bench_suites::kernels() {
        let mutant = source
            .replace("if i >= ", "if i > ")
            .replace("i < arrayLength(&table)", "i <= arrayLength(&table)");
        mutants.extend((mutant != source).then(|| format!("{name}.wgsl")));
        project.write(&format!("b/{name}.wgsl"), mutant);
    }
    assert_eq!(mutants.len(), 22);
    let outcome = project.run("--baseline builtin --candidate b").exits(3);
    for file in mutants {
        let cases = outcome
            .cases()
            .iter()
            .filter(|case| case.candidate.artifacts.iter().any(|artifact| artifact.file == file));
        let texts: Vec<_> =
            cases.clone().flat_map(|case| case.message.iter().chain(&case.notes)).collect();
        assert!(texts.iter().any(|text| text.contains("out of bounds")), "{file}: {texts:?}");
        assert!(cases.clone().any(|case| case.status == Status::WrongOutput), "{file}");
    }
}

#[test]
fn nothing_is_amiss_inside_the_builtin_kernels() {
    let project = Project::empty();
    for case in project.run("").passes().cases() {
        assert!(
            case.work_change.unwrap() <= 0.0 && case.notes.is_empty(),
            "{}: {:?}",
            case.id,
            case.notes
        );
    }
}

#[test]
fn a_guess_tries_wide_integers() {
    let project = Project::new("", &kernel("src[i] / 7u"), &kernel("u32(f32(src[i]) / 7.0)"));
    project.run("a/k.wgsl b/k.wgsl").fails(Status::WrongOutput, "only on the inputs `bits`");
}

#[test]
fn inputs_that_would_loop_too_long_never_reach_the_device() {
    let counting =
        body("var x = 1u; for (var t = 0u; t < src[i]; t++) { x = x * 3u + t; } dst[i] = x;");
    let project = Project::new("", &counting, &counting.replace("x * 3u + t", "t + 3u * x"));
    let note =
        "the inputs `turns` were left out, since on them an invocation loops more than 20000 times";
    project.run("a/k.wgsl b/k.wgsl").passes().says(note);
}

#[test]
fn wide_loop_counts_are_left_out_for_a_shader_that_cannot_be_interpreted() {
    let source = "#version 450
        #extension GL_ARB_shader_clock : require
        layout(local_size_x = 64) in;
        layout(binding = 0) readonly buffer Src { uint src[]; };
        layout(binding = 1) writeonly buffer Dst { uint dst[]; };
        void main() {
            uint i = gl_GlobalInvocationID.x, now = clock2x32ARB().x, x = now - now + 1;
            if (i >= dst.length()) return;
            for (uint t = 0; t < src[i]; t++) x = x * 3 + t;
            dst[i] = x;
        }";
    let outcome = Project::empty().write("k.comp", source).run("k.comp").exits(0);
    outcome.says("the inputs `turns` were left out, since on them it uses `ReadClockKHR`");
}

#[test]
fn a_loop_that_lavapipe_cuts_short_is_told_and_no_other() {
    let of = |turns| {
        body(&format!(
            "var x = src[i]; for (var t = 0u; t < {turns}u; t++) {{ x = x * 3u + t; }} dst[i] = x;"
        ))
    };
    let workload = WORKLOAD.replace("[256]", "[32]");
    let notes = |turns| {
        let reference = format!(
            "x = load('src')\nfor t in range({turns}): x = x * np.uint32(3) + np.uint32(t)\nsave('dst', x)"
        );
        let outcome = Project::against_numpy(&workload, &of(turns), &reference).compare();
        (outcome.case().status, outcome.case().notes.iter().any(|note| note.contains("65,535")))
    };
    assert_eq!([notes(65_535), notes(65_536)], [(Status::Ok, false), (Status::Unsupported, true)]);
}
