//! Every kind of texture, view, sampler and range, against NumPy and with a planted bug.

use shader_bench_record::Status;

use crate::planted::Planted;
use crate::support::Project;

/// Writes `value` of each `p`, a pixel of 6 by 4, to `dst`. `declarations` have the bindings from 1.
fn reading(declarations: &str, value: &str) -> String {
    let declarations = (1..)
        .zip(declarations.split(';'))
        .map(|(at, declaration)| format!("@group(0) @binding({at}) var {declaration};"));
    format!(
        "{}
        @group(0) @binding(0) var<storage, read_write> dst: array<vec4f>;
        @compute @workgroup_size(6, 4) fn main(@builtin(local_invocation_id) id: vec3u) {{
            let p = id.xy;
            let uv = (vec2f(p) + 0.5) / vec2f(6, 4);
            dst[p.y * 6 + p.x] = vec4f({value});
        }}",
        declarations.collect::<String>()
    )
}

/// For [`reading`]. `t` is filled with values from 0 to 1, and `texture` ends its table.
fn read(texture: &str, pass: &str) -> String {
    format!(
        "[buffers.dst]\nlength = 24\noutput = true\ntolerance = {{ abs = 1e-4 }}
        [[passes]]\nshader = 'k'\ngroups = [1]\n{pass}
        [textures.t]\nfill = {{ random = [0, 1] }}\n{texture}"
    )
}

/// Saves `value` as `dst`, from `t`, which is the texture.
fn giving(value: &str) -> String {
    format!("t = load('t')\nsave('dst', np.broadcast_to({value}, (4, 6, 4)).ravel())")
}

#[test]
fn every_dimension_level_and_layer_is_read_as_numpy_has_it() {
    let mut all = Planted::new();
    let mut add = |name, (texture, pass), (declared, value), numpy, right, wrong| {
        let workload = read(&format!("format = 'rgba32float'\n{texture}"), pass);
        all.add(name, &workload, &reading(declared, value), &giving(numpy), [right, wrong, "dst"]);
    };
    add(
        "line",
        ("size = [24]", ""),
        ("t: texture_1d<f32>", "textureLoad(t, p.y * 6 + p.x, 0)"),
        "t.reshape(4, 6, 4)",
        "t, p.y * 6",
        "t, p.y * 5",
    );
    add(
        "volume",
        ("size = [12, 8, 6]\nlevels = 2", ""),
        ("t: texture_3d<f32>", "textureLoad(t, vec3u(p, 2), 1)"),
        "t['level1'][2]",
        "p, 2",
        "p, 1",
    );
    add(
        "array",
        ("size = [6, 4, 3]", ""),
        ("t: texture_2d_array<f32>", "textureLoad(t, p, 2, 0)"),
        "t[2]",
        "p, 2",
        "p, 1",
    );
    add(
        "levels",
        ("size = [50, 35]\nlevels = 'all'", ""),
        ("t: texture_2d<f32>", "textureLoad(t, p, textureNumLevels(t) - 3)"),
        "t['level3']",
        "- 3",
        "- 4",
    );
    let view = "bind = { t = { name = 't', level = 1, layer = 2 } }";
    add(
        "view",
        ("size = [12, 8, 3]\nlevels = 3", view),
        ("t: texture_2d<f32>", "textureLoad(t, p, 0)"),
        "t['level1'][2]",
        "t, p,",
        "t, p / 2,",
    );
    add(
        "samples",
        ("size = [6, 4]\nsamples = 4", ""),
        ("t: texture_multisampled_2d<f32>", "textureLoad(t, p, 2)"),
        "t[2]",
        "p, 2",
        "p, 3",
    );
    // On the face that looks along +z, x runs to the right and y upwards.
    let towards = "vec3f(vec2f(1, -1) * ((vec2f(p) + 0.5) / 3 - 1), 1)";
    let [cube, cubes] = ["", "1, "].map(|at| format!("textureSampleLevel(t, s, {towards}, {at}0)"));
    add(
        "cube",
        ("size = [6, 6]\n[samplers.s]", ""),
        ("t: texture_cube<f32>; s: sampler", &cube),
        "t[4, :4]",
        "1), 1)",
        "1), -1)",
    );
    add(
        "cubes",
        ("size = [6, 6, 12]\n[samplers.s]", ""),
        ("t: texture_cube_array<f32>; s: sampler", &cubes),
        "t[10, :4]",
        "1, 0)",
        "0, 0)",
    );
    all.run();
}

#[test]
fn depths_and_samplers_are_read_as_numpy_has_it() {
    let mut all = Planted::new();
    for (format, value) in
        [("depth32float", "t"), ("depth24plus", "t"), ("depth16unorm", "t / 65535")]
    {
        let (workload, source) = (
            read(&format!("size = [6, 4]\nformat = '{format}'"), ""),
            reading("t: texture_depth_2d", "textureLoad(t, p, 0)"),
        );
        all.add(format, &workload, &source, &giving(value), ["t, p,", "t, p / 2,", "dst"]);
    }
    let mut add = |name, texture, (declared, value), numpy, right, wrong| {
        all.add(
            name,
            &read(texture, ""),
            &reading(declared, value),
            &giving(numpy),
            [right, wrong, "dst"],
        );
    };
    add(
        "depth-samples",
        "size = [6, 4]\nsamples = 4",
        ("t: texture_depth_multisampled_2d", "textureLoad(t, p, 1)"),
        "t[1]",
        "p, 1",
        "p, 0",
    );
    add(
        "comparison",
        "size = [6, 4, 2]\n[samplers.s]\ncompare = 'greater'",
        (
            "t: texture_depth_2d_array; s: sampler_comparison",
            "textureSampleCompareLevel(t, s, uv, 1, 0.5)",
        ),
        "1.0 * (0.5 > t[1])",
        "0.5)",
        "0.2)",
    );
    add(
        "between-levels",
        "size = [6, 4]\nlevels = 2\nformat = 'rgba32float'\n[samplers.s]\nmipmap = 'linear'",
        ("t: texture_2d<f32>; s: sampler", "textureSampleLevel(t, s, uv, 0.25)"),
        "0.75 * t['level0'] + 0.25 * t['level1'].repeat(2, 0).repeat(2, 1)",
        "0.25",
        "0.0",
    );
    let stretched = "@group(0) @binding(0) var t: texture_2d<f32>;
        @group(0) @binding(1) var sharp: sampler;
        @group(0) @binding(2) var plain: sampler;
        @fragment fn main(@location(0) uv: vec2f) -> @location(0) vec4f {
            return textureSample(t, sharp, uv);
        }";
    let workload = "[textures.t]\nsize = [64, 64]\nlevels = 'all'\nfill = { random = [0, 1] }
        [samplers.sharp]\nfilter = 'linear'\nanisotropy = 16\n[samplers.plain]\nfilter = 'linear'
        [textures.o]\nsize = [8, 64]\noutput = true\n[[passes]]\nfragment = 'k'\ntarget = 'o'";
    all.add("anisotropy", workload, stretched, "", ["t, sharp", "t, plain", "o["]);
    all.run();
}

#[test]
fn packed_and_normalised_formats_hold_their_values_both_ways() {
    let mut all = Planted::new();
    let opaque = "np.dstack([t, np.ones((4, 6))])";
    for (format, value, is_drawn) in [
        ("bgra8unorm", "t / 255", true),
        ("rgba8snorm", "t / 127", false),
        ("rgba16unorm", "t / 65535", true),
        ("rgb10a2unorm", "t / 65535", true),
        ("rg11b10ufloat", opaque, true),
        ("rgb9e5ufloat", opaque, false),
    ] {
        let texture = format!("size = [6, 4]\nformat = '{format}'");
        let source = reading("t: texture_2d<f32>", "textureLoad(t, p, 0).rgba");
        all.add(
            &format!("read-{format}"),
            &read(&texture, ""),
            &source,
            &giving(value),
            [".rgba", ".bgra", "dst"],
        );
        if !is_drawn {
            continue;
        }
        let workload = format!(
            "[textures.t]\n{texture}\nfill = {{ random = [0, 1] }}
            [textures.o]\n{texture}\noutput = true
            [[passes]]\nfragment = 'k'\ntarget = 'o'"
        );
        let source = "@group(0) @binding(0) var t: texture_2d<f32>;
            @fragment fn main(@builtin(position) p: vec4f) -> @location(0) vec4f {
                return textureLoad(t, vec2u(p.xy), 0) * 1.0;
            }";
        all.add(
            &format!("draw-{format}"),
            &workload,
            source,
            "save('o', load('t'))",
            ["* 1.0", "* vec4f(0.9, 1, 1, 1)", "o["],
        );
    }
    all.run();
}

#[test]
fn storage_textures_of_every_kind_are_checked_in_full() {
    let mut all = Planted::new();
    let mut add = |name, (texture, pass), declared, body, numpy, bug| {
        let workload = format!(
            "[textures.o]\noutput = true\n{texture}\n[[passes]]\nshader = 'k'\nthreads = [6, 4, 2]\n{pass}"
        );
        let source = format!(
            "@group(0) @binding(0) var o: texture_storage_{declared};
            @compute @workgroup_size(2, 2, 2) fn main(@builtin(global_invocation_id) id: vec3u) {{ {body} }}"
        );
        all.add(
            name,
            &workload,
            &source,
            &format!("z, y, x = np.indices((2, 4, 6))\n{numpy}"),
            bug,
        );
    };
    let ids = "save('o', np.stack([x, y, z, z + 1], -1))";
    add(
        "volume",
        ("size = [6, 4, 2]", ""),
        "3d<rgba16uint, write>",
        "textureStore(o, id, vec4u(id, id.z + 1));",
        ids,
        ["id.z + 1", "1", "o[1][0][0][3]"],
    );
    add(
        "array",
        ("size = [6, 4, 2]", ""),
        "2d_array<rgb10a2uint, write>",
        "textureStore(o, id.xy, id.z, vec4u(id, id.z + 1));",
        ids,
        [
            "textureStore",
            "if id.x == 5 { return; } textureStore",
            "o[0][0][5][0]` was never written",
        ],
    );
    add(
        "level",
        ("size = [12, 8, 2]\nlevels = 2\nfill = 7", "bind = { o = { name = 'o', level = 1 } }"),
        "2d_array<r32uint, write>",
        "textureStore(o, id.xy, id.z, vec4u(id.x + id.y));",
        "o = load('o')\no['level1'] = (x + y)[..., None]\nsave('o', o)",
        ["id.x + id.y", "id.x | id.y", "o.level1[0][1][1][0]"],
    );
    add(
        "atomics",
        ("size = [6, 4]\nfill = { random = [0, 9] }", ""),
        "2d<r32uint, atomic>",
        "textureAtomicAdd(o, id.xy, id.z + id.x);",
        "save('o', load('o') + (z + x).sum(0)[..., None])",
        ["AtomicAdd", "AtomicMax", "o["],
    );
    all.run();
}

#[test]
fn ranges_of_a_buffer_and_raw_files_are_bound() {
    let mut all = Planted::new();
    let source = "struct Step { scale: u32, shift: u32 }
        @group(0) @binding(0) var<uniform> step: Step;
        @group(0) @binding(1) var<storage, read> src: array<u32>;
        @group(0) @binding(2) var<storage, read_write> dst: array<u32>;
        @compute @workgroup_size(64) fn main(@builtin(local_invocation_index) i: u32) {
            dst[i] = src[i] * step.scale + step.shift + arrayLength(&dst);
        }";
    let workload = "[buffers.steps]\nlength = 3\nfill = { random = [1, 99] }
        [buffers.src]\nlength = 256\nfill = { random = [0, 999] }
        [buffers.dst]\nlength = 192\noutput = true
        [[passes]]\nshader = 'k'\ngroups = [1]\nfor.j = { from = 0, to = 2 }
        bind.step = { name = 'steps', offset = '256 * j' }
        bind.src = { name = 'src', offset = '256 * (3 - j)' }
        bind.dst = { name = 'dst', offset = '256 * j', bytes = 256 }";
    let reference = "s, rows = load('steps'), load('src').reshape(4, 64)[:0:-1]
save('dst', (rows * s['scale'][:, None] + s['shift'][:, None] + 64).ravel())";
    all.add("ranges", workload, source, reference, ["(&dst)", "(&src)", "dst[64]"]);

    let source = "struct Body { at: vec3f, mass: u32, speed: vec3f }
        @group(0) @binding(0) var<storage, read> bodies: array<Body>;
        @group(0) @binding(1) var<storage, read_write> dst: array<f32>;
        @compute @workgroup_size(4) fn main(@builtin(local_invocation_index) i: u32) {
            dst[i] = bodies[i].speed.y + f32(bodies[i].mass);
        }";
    let body = |i: u32| [[0, 0, 0, i], [0, (0.5 * i as f32).to_bits(), 0, u32::MAX]];
    let bodies: Vec<_> = (0..4).flat_map(body).flatten().flat_map(u32::to_le_bytes).collect();
    all.project
        .write("bodies.bin", bodies)
        .write("sums.bin", [0f32, 1.5, 3.0, 4.5].map(f32::to_le_bytes).concat());
    let workload = "[buffers.bodies]\nlength = 4\nfill = { file = 'bodies.bin' }
        [buffers.dst]\nlength = 4\noutput = true\nexpect = 'sums.bin'
        [[passes]]\nshader = 'k'\ngroups = [1]";
    all.add("raw", workload, source, "", ["speed.y", "speed.z", "dst[1]"]);
    all.run();
    all.project
        .write("bodies.bin", [0; 100])
        .compare()
        .refuses("bodies.bin: it has 100 bytes, but 128 are needed");
}

#[test]
fn what_the_adapter_lacks_is_unsupported_by_name() {
    let project = Project::empty();
    let fragment =
        "@fragment fn main(@location(0) uv: vec2f) -> @location(0) vec4f { return uv.xyxy; }";
    let drawn = |texture| {
        format!(
            "[textures.o]\nsize = [8, 8]\noutput = true\n{texture}\n[[passes]]\nfragment = 'k'\ntarget = 'o'"
        )
    };
    let sampled = reading("t: texture_2d<f32>; s: sampler", "textureSampleLevel(t, s, uv, 0)");
    let cases = [
        (
            "RENDER_ATTACHMENT for rgb9e5ufloat",
            drawn("format = 'rgb9e5ufloat'"),
            fragment.to_owned(),
        ),
        ("MULTISAMPLE_X16 for rgba8unorm", drawn("samples = 16"), fragment.to_owned()),
        (
            "max_texture_array_layers",
            read("size = [1, 1, 99999]\n[samplers.s]", ""),
            sampled.clone(),
        ),
        (
            "filtering `t` with `s`",
            read("size = [4, 4]\nformat = 'depth32float'\n[samplers.s]\nfilter = 'linear'", ""),
            sampled.clone(),
        ),
        (
            "min_storage_buffer_offset_alignment",
            read("size = [4, 4]\n[samplers.s]", "bind = { dst = { name = 'dst', offset = 4 } }"),
            sampled,
        ),
    ];
    for (at, (_, workload, source)) in cases.iter().enumerate() {
        project.write(
            &format!("w{at}.toml"),
            format!("sizes = [1]\n{}", workload.replace("'k'", &format!("'k{at}'"))),
        );
        project.write(&format!("a/k{at}.wgsl"), source).write(&format!("b/k{at}.wgsl"), source);
    }
    let outcome = project.compare();
    assert_eq!(
        outcome.statuses(),
        [Status::Unsupported; 5],
        "{}{}",
        outcome.stdout,
        outcome.stderr
    );
    for (case, (lacking, ..)) in outcome.cases().iter().zip(cases) {
        assert!(case.message.as_ref().unwrap().contains(lacking), "{:?}", case.message);
    }
}
