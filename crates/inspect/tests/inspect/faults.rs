//! Stray accesses, and whose they are.

use shader_bench_inspect::{Budget, Judgement, Loads, Obstacle};

use crate::support::{
    Scripted, WORKLOAD, assert_says, glsl, inspect, kernel, sized, through, wgsl,
};

const GUARDED: &str = "if i >= arrayLength(&dst) { return; }\n dst[i] = src[i];";

#[test]
fn a_stray_access_is_told_with_its_variable_index_invocation_and_line() {
    for (body, message) in [
        (
            "dst[i + 1u] = 1u;",
            "invocation (255, 0, 0) stores out of bounds at k.wgsl:5: index 256 of `dst`, whose length is 256",
        ),
        (
            "\n dst[i] = src[i32(i) - 1];",
            "invocation (0, 0, 0) loads out of bounds at k.wgsl:6: index -1 of `src`",
        ),
        ("dst[i] = src[300];", "index 300 of `src`"),
        ("dst[src[i] * 2u] = 1u;", "invocation (128, 0, 0) stores"),
        (
            "var a: array<u32, 4>; a[i % 5u] = 1u; dst[i] = a[0];",
            "index 4 of `a`, whose length is 4",
        ),
        (
            "var a = array(i, 1u); for (var k = 0u; k <= 2u; k++) { dst[i] += a[k]; }",
            "index 2 of `a`",
        ),
        ("dst[i] = tile[0][lane];", "index 8 of `tile`, whose length is 8"),
        (
            "atomicAdd(&bins[i], 1u); dst[i] = 1u;",
            "stores out of bounds at k.wgsl:5: index 16 of `bins`",
        ),
        ("let x = src[i + 1u]; if i < 255u { dst[i] = x; }", "index 256 of `src`"),
    ] {
        let shared = "var<workgroup> tile: array<array<u32, 8>, 8>; var<workgroup> bins: array<atomic<u32>, 16>;";
        assert_says(&wgsl(shared, body).faults(), message);
    }
    let spirv = glsl("", "dst[i + 5000u] = src[i];");
    assert_says(&spirv.faults(), "at k.in:6: index 5000 of `dst`");
    assert_says(
        &through("spirv-opt", "-O --strip-debug", &spirv.1).faults(),
        "at k.spv: index 5000 of `dst`",
    );
}

#[test]
fn an_access_that_is_never_made_is_no_fault() {
    for body in [
        "if i < 255u && src[i + 1u] > 0u { dst[i] = 1u; }",
        "var x = 0u; for (var t = 0u; t < 255u - i; t++) { x += src[i + 1u]; } dst[i] = x;",
        "var x = 0u; for (var t = 0u; t < i; t++) { if t > 300u { x += src[999]; } } dst[i] = x;",
        "switch i { case 255u: { dst[i] = 0u; } default: { dst[i] = src[i + 1u]; } }",
    ] {
        assert_eq!(kernel(body).faults(), [""; 0], "{body}");
    }
}

#[test]
fn a_new_store_fails_and_a_new_load_only_without_checks() {
    let (guarded, workload) = (kernel(GUARDED), sized(250));
    assert_eq!(guarded.against(&guarded, &workload, Loads::Unchecked), Judgement::default());
    let loose = guarded.replace(">=", ">").against(&guarded, &workload, Loads::Checked);
    assert_says(&loose.failures, "stores out of bounds at k.wgsl:6: index 250 of `dst`");
    assert_says(&loose.own, "index 250 of `src`");
    let loading = guarded.replace("src[i];", "src[i + 1u];");
    assert!(loading.against(&guarded, &workload, Loads::Checked).failures.is_empty());
    assert_says(&loading.against(&guarded, &workload, Loads::Unchecked).failures, "loads");
    assert_says(&guarded.against(&loading, &workload, Loads::Unchecked).mended, "loads");
}

#[test]
fn what_the_baseline_does_too_fails_nothing_unless_it_goes_farther() {
    let (unguarded, workload) = (kernel("dst[i] = 1u;"), sized(250));
    for alike in [unguarded.replace("1u", "2u"), unguarded.replace("size(64)", "size(100)")] {
        let judgement = alike.against(&unguarded, &workload, Loads::Unchecked);
        assert!(judgement.failures.is_empty() && judgement.shared.len() == 1, "{judgement:?}");
    }
    assert_eq!(
        kernel("dst[i] = 1u; dst[i + 5000u] = 1u;")
            .against(&unguarded, &workload, Loads::Checked)
            .failures
            .len(),
        1
    );
    let local = kernel("var a: array<u32, 4>; a[i] = 1u; dst[i] = a[0];");
    let renamed = kernel("var b: array<u32, 4>; b[i] = 1u; dst[i] = b[0];");
    assert!(renamed.against(&local, WORKLOAD, Loads::Checked).failures.is_empty());
}

#[test]
fn a_sample_finds_a_wrong_guard_wherever_the_work_ends() {
    let loose = kernel(GUARDED).replace(">=", ">").replace("src[i];", "1u;");
    for threads in ["'n'", "'2 * n'"] {
        let workload = sized(2_000_003).replace("['n']", &format!("[{threads}]"));
        assert!(loose.work_on(&workload).is_sampled);
        assert_says(&loose.faults_on(&workload), "index 2000003 of `dst`");
    }
}

#[test]
fn a_value_that_is_only_guessed_blames_nobody() {
    let declarations =
        "@group(0) @binding(2) var t: texture_2d<f32>; @group(0) @binding(3) var s: sampler;";
    let workload =
        WORKLOAD.to_owned() + "[textures.t]\nsize = [4, 4]\nformat = 'rgba8unorm'\nfill = 1.0\n";
    let of = |texel| wgsl(declarations, &format!("dst[u32({texel}.x * 256.0)] = 1u;"));
    assert_says(&of("textureLoad(t, vec2(1, 1), 0)").faults_on(&workload), "index 256 of `dst`");
    let sampled = of("textureSampleLevel(t, s, vec2(0.5), 0.0)");
    assert_eq!(sampled.faults_on(&(workload + "[samplers.s]\nfilter = 'linear'\n")), [""; 0]);
}

#[test]
fn what_an_atomic_finds_in_a_texture_is_only_guessed() {
    let workload = WORKLOAD.to_owned()
        + "[textures.t]\nsize = [4, 4]\nformat = 'r32uint'\nfill = 300\noutput = true\n";
    let of = |index| {
        let body = format!(
            "uint found = imageAtomicMin(t, ivec2(i % 4u, 1), src[i]); dst[{index}] = found;"
        );
        glsl("layout(binding = 2, r32ui) uniform uimage2D t;", &body)
    };
    assert_eq!(of("i").work_on(&workload).counts.texture_accesses, 256);
    assert_says(&of("i + 1u").faults_on(&workload), "index 256 of `dst`");
    assert_eq!(of("found").faults_on(&workload), [""; 0]);
}

#[test]
fn an_approximate_value_excuses_only_the_accesses_that_it_could_change() {
    let power = "pow(f32(src[i] % 4u) + 1.0, 1.5)";
    for (body, message) in [
        (format!("if {power} > 0.5 {{ dst[i + 9000u] = 1u; }}"), "index 9000 of `dst`"),
        (format!("dst[u32({power})] = 1u; if i == 7u {{ dst[300] = 1u; }}"), "index 300 of `dst`"),
        (format!("dst[u32({power} * 10.0) + 230u] = 1u;"), "of `dst`"),
        (format!("dst[u32({power} * 1000.0) + i] = 1u;"), "of `dst`"),
    ] {
        assert_says(&kernel(&body).faults(), message);
    }
    // The greatest power is 8, and a GPU may give a little less.
    for body in [
        format!("dst[u32({power}) * 32u] = 1u;"),
        format!("if {power} >= 8.0 {{ dst[300] = 1u; }}"),
    ] {
        assert_eq!(kernel(&body).faults(), [""; 0], "{body}");
    }
}

#[test]
fn a_stray_access_of_the_baseline_excuses_only_its_own_indexes() {
    let tile = "var<workgroup> tile: array<u32, 64>;";
    for (old, added, message) in [
        ("dst[i + 5000u] = 1u;", "dst[i + 1u] = 1u;", "index 256 of `dst`"),
        ("dst[i] = src[i - 1u];", "dst[i] += src[i + 1u];", "index 256 of `src`"),
        ("tile[lane - 1u] = i; dst[i] = 1u;", "tile[lane + 64u] = i;", "index 64 of `tile`"),
    ] {
        let judgement = wgsl(tile, &format!("{old}\n{added}")).against(
            &wgsl(tile, old),
            WORKLOAD,
            Loads::Unchecked,
        );
        assert_says(&judgement.failures, message);
        assert_eq!(judgement.shared.len(), 1);
    }
}

#[test]
fn neither_a_sample_nor_another_dispatch_excuses_a_stray_access_elsewhere() {
    let baseline = kernel("dst[i] = 1u;");
    let workload = sized(2_000_003);
    assert!(baseline.work_on(&workload).is_sampled);
    let is_blamed = |added: &str, size: &str| {
        let candidate = kernel(&format!("dst[i] = 1u;\n{added}")).replace("size(64)", size);
        let judgement = candidate.against(&baseline, &workload, Loads::Unchecked);
        assert_eq!(judgement.shared.len(), 1);
        !judgement.failures.is_empty()
    };
    for size in ["size(64)", "size(256)"] {
        assert!(!is_blamed("", size));
        assert!(is_blamed("dst[i - 1u] = 1u;", size));
        assert!(is_blamed("dst[i + 0x10000000u] = 1u;", size));
    }
    assert!(is_blamed("dst[i + 5000u] = 1u;", "size(64)"));
}

#[test]
fn two_views_of_a_buffer_see_the_same_bytes() {
    let view = "layout(binding = 1) buffer C { int signed_dst[]; };";
    let of = |index| {
        glsl(view, &format!("dst[i] = 999u; signed_dst[i] = int({index}); dst[i] = src[dst[i]];"))
    };
    let workload = WORKLOAD.replace("output = true", "output = true\ntype = 'u32'");
    assert_eq!(of("i").faults_on(&workload), [""; 0]);
    assert_says(&of("i + 1u").faults_on(&workload), "index 256 of `src`");
}

#[test]
fn a_nan_is_unequal_only_in_the_unordered_test() {
    let body = "float x = uintBitsToFloat(src[i] | 0x7fc00000u); dst[x != 1.0 ? 300u : i] = 1u;";
    let unordered = glsl("", body);
    assert_says(&unordered.faults(), "index 300");
    let with_opcode = |opcode: u8| {
        let mut shader = unordered.clone();
        let test = shader.1.as_chunks::<4>().0.iter().position(|word| *word == [183, 0, 5, 0]);
        shader.1[4 * test.unwrap()] = opcode;
        shader.faults().len()
    };
    // `OpFOrdEqual`, `OpFUnordEqual` and `OpFOrdNotEqual`.
    assert_eq!([180, 181, 182].map(with_opcode), [0, 1, 0]);
}

#[test]
fn a_long_loop_ends_the_inspection_and_not_the_process() {
    let endless = kernel("var x = src[i]; while x != 1000u { x = (x + 1u) % 512u; } dst[i] = x;")
        .plan(WORKLOAD);
    let inspection =
        inspect(&endless, &mut Scripted::default(), Budget { turns: 500, ..Budget::COUNTING });
    assert_eq!(inspection.obstacle, Some(("k.wgsl".into(), Obstacle::TooManyTurns(500))));
    assert_eq!(inspection.work(None), None);
}

#[test]
fn an_unknown_instruction_leaves_no_counts_and_excuses_the_candidate() {
    let mut unknown = glsl("", "dst[i] = src[i] * 3u;");
    let multiply =
        unknown.1.as_chunks::<4>().0.iter().position(|word| *word == [132, 0, 5, 0]).unwrap();
    unknown.1[4 * multiply..][..2].copy_from_slice(&60_000_u16.to_le_bytes());
    let (_, obstacle) = unknown.inspect(WORKLOAD).obstacle.unwrap();
    assert_eq!(obstacle.to_string(), "it uses opcode 60000, which the inspector does not know");
    let judgement = kernel("dst[i + 1u] = 1u;").against(&unknown, WORKLOAD, Loads::Unchecked);
    assert!(judgement.failures.is_empty() && judgement.unexcused.len() == 1);
}

#[test]
fn no_damage_to_a_module_is_a_panic() {
    let body = "uint a[4]; mat2 m = inverse(mat2(i, 1, 2, src[i]));
        for (uint k = 0u; k < i % 4u; k++) { switch (k) { case 1u: a[k] = f(k); break; default: s[lane] = k; } }
        barrier(); dst[i] = a[lane % 4u] + s[0] + uint(m[lane % 2u].x) + atomicAdd(s[1], 1u);";
    let shader = glsl("shared uint s[64]; uint f(uint x) { return x > 2u ? x / 3u : x; }", body);
    let plan = through("spirv-opt", "--strip-debug", &shader.1).plan(WORKLOAD);
    let shader_bench_shader::Module::Spirv(words) = &plan.programs[0].module else { panic!() };
    let mut obstacles = 0;
    for (at, change) in (5..words.len()).flat_map(|at| [1, u32::MAX / 2].map(|change| (at, change)))
    {
        let (mut words, mut plan) = (words.to_vec(), (*plan).clone());
        words[at] = words[at].wrapping_add(change);
        std::sync::Arc::make_mut(&mut plan.programs[0]).module =
            shader_bench_shader::Module::Spirv(words.into());
        let budget = Budget { turns: 100, ..Budget::COUNTING };
        obstacles +=
            usize::from(inspect(&plan.into(), &mut Scripted::default(), budget).obstacle.is_some());
    }
    assert!(obstacles > words.len() / 2);
}
