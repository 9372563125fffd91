//! Host-shareable types, with NumPy as the judge of what each shader saw.

use shader_bench_record::Status;

use crate::support::{Project, WORKLOAD, kernel, shader};

fn with_fill(fill: &str) -> String {
    WORKLOAD.replace(r#""bits""#, fill)
}

fn between(structs: &str, from: &str, to: &str, body: &str) -> String {
    let declarations = format!(
        "{structs}
         @group(0) @binding(0) var<storage, read> src: {from};
         @group(2) @binding(5) var<storage, read_write> dst: {to};"
    );
    shader(&declarations, body)
}

#[test]
fn padded_vectors_matrices_nested_structs_and_fixed_arrays() {
    let source = between(
        "struct Inner { weights: array<vec2f, 3>, flag: i32 }
         struct Item { position: vec3f, turn: mat3x3f, inner: Inner, skew: mat2x3f }",
        "array<Item>",
        "array<vec3f>",
        "let it = src[i];
         dst[i] = it.turn * it.position + it.skew * it.inner.weights[2] + f32(it.inner.flag);",
    );
    let workload =
        with_fill("{ inner.flag = { random = [-5, 5] }, '*' = { random = [0.5, 1.0] } }");
    let reference = "s = load('src')
turned = np.einsum('icr,ic->ir', s['turn'], s['position'])
skewed = np.einsum('icr,ic->ir', s['skew'], s['inner']['weights'][:, 2])
save('dst', turned + skewed + s['inner']['flag'][:, None])";
    Project::against_numpy(&workload, &source, reference).compare().passes();
}

#[test]
fn a_header_before_a_runtime_array_and_atomics() {
    let source = between(
        "struct List { scale: u32, items: array<vec2u> }
         struct Sums { total: atomic<u32>, each: array<u32> }",
        "List",
        "Sums",
        "dst.each[i] = src.items[i].y * src.scale; atomicAdd(&dst.total, src.items[i].x);",
    );
    let workload = with_fill("{ scale = 3, items = { random = [0, 'n / 2'] } }")
        .replace("output = true", "output = true\nfill = 0");
    let reference = "s, out = load('src'), load('dst')
assert s['items'].max() == n // 2 - 1
out['total'], out['each'] = s['items'][:, 0].sum(), s['items'][:, 1] * 3
save('dst', out)";
    Project::against_numpy(&workload, &source, reference).compare().passes();
}

#[test]
fn sixty_four_bit_integers_are_compared_to_the_last_bit() {
    let source = between("", "array<u64>", "array<i64>", "dst[i] = i64(src[i] >> 1u) - 5li;");
    let reference = "save('dst', (load('src') >> np.uint64(1)).astype(np.int64) - 5)";
    let project = Project::against_numpy(WORKLOAD, &source, reference);
    project.compare().passes();
    project.replace("b/k.wgsl", "5li", "4li");
    project.compare().fails(Status::WrongOutput, "256 of 256");
}

#[test]
fn half_floats() {
    let source =
        between("enable f16;", "array<vec3h>", "array<f16>", "dst[i] = src[i].x * src[i].z;");
    let reference = "s = load('src')\nassert s.dtype == np.float16\nsave('dst', s[:, 0] * s[:, 2])";
    let workload = with_fill("{ random = [1.0, 4.0] }");
    Project::against_numpy(&workload, &source, reference).compare().passes();
}

#[test]
fn one_build_may_read_half_floats_as_packed_bits() {
    let halves =
        between("enable f16;", "array<f16>", "array<f32>", "dst[i] = f32(src[2u * i + 1u]);");
    let packed = between("", "array<u32>", "array<f32>", "dst[i] = unpack2x16float(src[i]).y;");
    let workload =
        with_fill("{ random = [1.0, 4.0] }").replacen(r#""n""#, "'2 * n'\ntype = 'f16'", 1);
    let project = Project::against_numpy(&workload, &halves, "save('dst', load('src')[1::2])");
    project.write("b/k.wgsl", packed).compare().passes();
}

#[test]
fn immediates_and_overrides_reach_the_shader() {
    let source = "struct Step { offset: u32, pair: vec2u }
                  var<immediate> step: Step;
                  override SCALE: u32;\n"
        .to_owned()
        + &kernel("src[i] * SCALE + step.offset + step.pair.y");
    let workload = format!(
        "{WORKLOAD}immediates = {{ offset = 'n', pair = [1, 2] }}\n[overrides]\nSCALE = 3\n"
    );
    let reference = "save('dst', load('src') * np.uint32(3) + np.uint32(258))";
    Project::against_numpy(&workload, &source, reference).compare().passes();
}

#[test]
fn subgroup_operations_run() {
    let source = kernel("src[i] + subgroupMax(7u) + subgroupAdd(1u) - size")
        .replace("id: vec3u", "id: vec3u, @builtin(subgroup_size) size: u32");
    let reference = "save('dst', load('src') + np.uint32(7))";
    Project::against_numpy(WORKLOAD, &source, reference).compare().passes();
}

#[test]
fn spirv_without_names_is_matched_by_binding_and_position() {
    let wgsl = between(
        "struct Body { mass: f32, speed: vec3f }",
        "array<Body>",
        "array<f32>",
        "dst[i] = src[i].mass * src[i].speed.z;",
    );
    let workload = with_fill("{ mass = { random = [1, 2] }, speed = [1, 2, 3] }\nbinding = 0")
        .replace("output = true", "output = true\nbinding = [2, 5]");
    let project = Project::against_numpy(&workload, &wgsl, "save('dst', load('src')['mass'] * 3)");
    project.shell("naga b/k.wgsl b/k.spv && rm b/k.wgsl");
    project.compare().passes();
}

#[test]
fn a_typed_buffers_files_and_reference_do_not_depend_on_which_build_reads_vectors() {
    let scalar = kernel("src[i] + 1u");
    let vector = scalar.replace("array<u32>", "array<vec4u>");
    let workload = WORKLOAD
        .replace("length =", "type = 'u32'\nlength =")
        .replace("\"bits\"", "{ file = 'm.npy' }");
    let reference =
        "assert load('src').shape == (n,)\nsave('dst', load('src').reshape(16, 16) + 1)";
    for (baseline, candidate) in [(&scalar, &vector), (&vector, &scalar)] {
        let project = Project::against_numpy(&workload, baseline, reference);
        project.write("b/k.wgsl", candidate);
        project.shell(
            "python3 -c 'import numpy as np; np.save(\"m\", np.arange(256).reshape(16, 16))'",
        );
        project.compare().passes();
    }
}
