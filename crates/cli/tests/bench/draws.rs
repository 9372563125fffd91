//! Every state of a draw, against NumPy and with a planted bug.

use crate::planted::Planted;

/// Instance `i` covers the columns from `2 * i` to `2 * i + 3` of an 8 by 4 target, at a depth and
/// with a colour of its own. Its corners are a strip, whose triangles wind counter-clockwise.
const BARS: &str =
    "struct Corner { @builtin(position) at: vec4f, @location(0) @interpolate(flat) colour: vec4f }
@vertex fn corner(@builtin(vertex_index) v: u32, @builtin(instance_index) i: u32) -> Corner {
    let x = f32(2 * i + 4 * (v & 1)) / 4 - 1;
    let y = f32(v & 2) - 1;
    return Corner(vec4f(x, y, array(0.5, 0.25, 0.75)[i], 1), vec4f(f32(i + 1) / 4, 0.5, 1, 0.5));
}
@fragment fn shade(corner: Corner) -> @location(0) vec4f { return corner.colour; }";

/// `bar(i)` is the slice of columns, and `o` a target that is cleared.
const NUMPY: &str = "o, z = np.zeros((4, 8, 4)), np.ones((4, 8, 1))
bar = lambda i: np.s_[:, 2 * i:2 * i + 4]
colour, depth = lambda i: np.array([(i + 1) / 4, 0.5, 1, 0.5]), [0.5, 0.25, 0.75]
";

const TARGET: &str = "size = [8, 4]\nformat = 'rgba16float'\noutput = true";
const STRIP: &str = "vertex = 'k'\nfragment = 'k'\nvertices = 4\ntopology = 'triangle-strip'";
const RECOLOURED: [&str; 3] = ["f32(i + 1) / 4", "f32(i + 1) / 5", "o["];

/// Draws [`BARS`] to `o`. `more` ends that texture's table, and `pass` the pass.
fn bars(more: &str, pass: &str) -> String {
    format!("[textures.o]\n{TARGET}\n{more}\n[[passes]]\n{STRIP}\ninstances = 3\n{pass}")
}

fn painted(turn: &str, end: &str) -> String {
    format!("{NUMPY}for i in range(3): {turn}\n{end}\nsave('o', o)")
}

#[test]
fn depth_tests_blending_and_culling_draw_as_numpy_has_it() {
    let mut all = Planted::new();
    let plain = painted("o[bar(i)] = colour(i)", "");
    all.add("strips", &bars("", "target = 'o'"), BARS, &plain, RECOLOURED);
    let mirrored = ["f32(v & 2) - 1", "1 - f32(v & 2)", "o["];
    all.add("cull", &bars("", "target = 'o'\ncull = 'back'"), BARS, &plain, mirrored);
    all.add(
        "front",
        &bars("", "target = 'o'\ncull = 'front'\nfront = 'cw'"),
        BARS,
        &plain,
        mirrored,
    );

    let depth = "[textures.z]\nsize = [8, 4]\noutput = true";
    let tested = |test: &str| {
        format!(
            "m = np.zeros_like(z, bool); m[bar(i)] = True; m &= {test}; o[m[..., 0]] = colour(i); z[m] = depth[i]"
        )
    };
    let nearest = painted(&tested("depth[i] < z"), "save('z', z)");
    all.add(
        "depth",
        &bars(depth, "target = 'o'\ndepth = 'z'"),
        BARS,
        &nearest,
        ["0.25, 0.75", "0.26, 0.75", "z["],
    );
    let reversed = "target = 'o'\ndepth = { name = 'z', clear = 0 }\ndepth_compare = 'greater'";
    let furthest = painted(&tested("depth[i] > z"), "save('z', z)").replace("np.ones", "np.zeros");
    all.add("reversed", &bars(depth, reversed), BARS, &furthest, ["0.25, 0.75", "0.6, 0.75", "o["]);
    let (given, read_only) = (
        "[textures.z]\nsize = [8, 4]\nfill = { random = [0, 1] }",
        "target = 'o'\ndepth = { name = 'z', keep = true }\ndepth_write = false",
    );
    let behind = painted("o[bar(i)][depth[i] < load('z')[bar(i)][..., 0]] = colour(i)", "");
    all.add("read-only", &bars(given, read_only), BARS, &behind, ["0.25, 0.75", "0.9, 0.75", "o["]);

    let over = "o[bar(i)] = 0.5 * o[bar(i)] + colour(i) * [0.5, 0.5, 0.5, 1]";
    all.add(
        "alpha",
        &bars("", "target = 'o'\nblend = 'alpha'"),
        BARS,
        &painted(over, ""),
        ["1, 0.5));", "1, 0.6));", "o["],
    );
    let factors = "target = { name = 'o', clear = [2, 3, 4, 5] }\nblend = { color = ['src', 'one'], operation = 'reverse-subtract' }";
    all.add(
        "factors",
        &bars("", factors),
        BARS,
        &painted("o[bar(i)] -= colour(i) ** 2", "o += [2, 3, 4, 5]"),
        RECOLOURED,
    );
    let kept =
        bars("fill = { random = [0, 1] }", "target = { name = 'o', keep = true }\nblend = 'add'");
    all.add("keep", &kept, BARS, &painted("o[bar(i)] += colour(i)", "o += load('o')"), RECOLOURED);

    let stencilled = "[textures.z]\nsize = [8, 4]\nformat = 'depth24plus-stencil8'\noutput = true\nfill = { depth = 1, stencil = { random = [0, 256] } }";
    let once = "target = 'o'\ndepth = { name = 'z', keep = true }\ndepth_compare = 'always'\ndepth_write = false
        stencil = { compare = 'less', reference = 100, pass = 'zero' }";
    let numpy = format!(
        "s = load('z')\n{}",
        painted(
            "m = 100 < s['stencil'][bar(i)][..., 0]; o[bar(i)][m] = colour(i); s['stencil'][bar(i)][m] = 0",
            "save('z', s)"
        )
    );
    all.add("stencil", &bars(stencilled, once), BARS, &numpy, RECOLOURED);
    all.run();
}

#[test]
fn every_target_is_checked_whether_or_not_the_workload_says_so() {
    let mut all = Planted::new();
    let source = "struct Out { @location(0) a: vec4f, @location(2) b: vec2u, @builtin(frag_depth) z: f32 }
        @fragment fn main(@builtin(position) p: vec4f) -> Out { return Out(p.xyxy, vec2u(p.yx), p.x / 8); }";
    let first = "y, x = np.indices((4, 8))\nsave('o', np.dstack([x, y, x, y]) + 0.5)";
    let stated = format!(
        "[textures.o]\n{TARGET}\n[textures.ids]\nsize = [8, 4]\nformat = 'rg8uint'\noutput = true
        [[passes]]\nfragment = 'k'\ntarget = ['o', {{ name = 'ids', location = 2 }}]"
    );
    let swapped = |output| ["p.yx", "p.xy", output];
    all.add(
        "stated",
        &stated,
        source,
        &format!("{first}\nsave('ids', np.dstack([y, x]))"),
        swapped("ids["),
    );
    all.add(
        "unread",
        &stated.replace("uint'\noutput = true", "uint'"),
        source,
        first,
        swapped("ids["),
    );
    let alone = format!("[textures.o]\n{TARGET}\n[[passes]]\nfragment = 'k'\ntarget = 'o'");
    all.add("second", &alone, source, first, swapped("o@2["));
    all.add("written-depth", &alone, source, first, ["p.x / 8", "p.x / 9", "o@depth["]);
    let unlisted =
        bars("[textures.z]\nsize = [8, 4]\nformat = 'depth24plus'", "target = 'o'\ndepth = 'z'");
    all.add("unread-depth", &unlisted, BARS, "", ["0.25, 0.75", "0.26, 0.75", "z["]);
    let shadow = "[textures.z]\nsize = [8, 4, 2]\noutput = true
        [[passes]]\nvertex = 'k'\nvertices = 4\ntopology = 'triangle-strip'\nfirst_instance = 'j'
        depth = { name = 'z', layer = 'j' }\nfor.j = { from = 0, to = 1 }";
    let numpy = format!(
        "{NUMPY}z = np.stack([z, z])\nfor i in range(2): z[i][bar(i)] = depth[i]\nsave('z', z)"
    );
    all.add("depth-alone", shadow, BARS, &numpy, ["0.25, 0.75", "0.26, 0.75", "z[1]"]);
    let slices = format!(
        "[textures.o]\n{TARGET}\n[[passes]]\n{STRIP}\nfirst_instance = 'j'\ntarget = {{ name = 'o', layer = 'j' }}\nfor.j = {{ from = 0, to = 1 }}"
    );
    let volume = format!("{BARS}\n@group(0) @binding(0) var o: texture_3d<f32>;");
    let numpy = format!(
        "{NUMPY}o = np.stack([o, o])\nfor i in range(2): o[i][bar(i)] = colour(i)\nsave('o', o)"
    );
    all.add("slices", &slices.replace("4]", "4, 2]"), &volume, &numpy, RECOLOURED);
    all.run().says("so it is drawn to `o@2`");
}

#[test]
fn samples_are_resolved_and_draws_share_a_pass() {
    let mut all = Planted::new();
    // The right edge then runs through the middle of a column, with two samples on either side.
    let halved = BARS.replace("f32(2 * i + 4 * (v & 1))", "(f32(2 * i) + 1.5 * f32(v & 1))");
    let samples = "[textures.many]\nsize = [8, 4]\nformat = 'rgba16float'\nsamples = 4
        [textures.z]\nsize = [8, 4]\nsamples = 4";
    let resolved = bars(samples, "target = { name = 'many', resolve = 'o' }\ndepth = 'z'");
    let numpy = painted("o[:, 2 * i], o[:, 2 * i + 1] = colour(i), colour(i) / 2", "");
    all.add("resolve", &resolved, &halved, &numpy, ["1.5 *", "1.75 *", "o["]);
    all.add("depth-samples", &resolved, &halved, &numpy, ["0.25, 0.75", "0.26, 0.75", "z["]);
    let by_sample = "@fragment fn main(@builtin(position) p: vec4f, @builtin(sample_index) s: u32) -> @location(0) vec4f {
        return vec4f(floor(p.xy), f32(s), 1);
    }";
    let workload =
        format!("[textures.o]\n{TARGET}\nsamples = 4\n[[passes]]\nfragment = 'k'\ntarget = 'o'");
    let numpy = "s, y, x = np.indices((4, 4, 8))\nsave('o', np.stack([x, y, s, s * 0 + 1], -1))";
    all.add("each-sample", &workload, by_sample, numpy, ["f32(s)", "f32(3 - s)", "o[0]"]);

    let shared = format!(
        "[textures.o]\n{TARGET}\n[[passes]]\ntarget = 'o'
        [[passes.passes]]\n{STRIP}\nfirst_instance = 'j'\nfor.j = {{ from = 1, to = 0, step = -1 }}
        [[passes.passes]]\n{STRIP}\nfirst_instance = 2\nblend = 'add'"
    );
    let numpy = format!(
        "{NUMPY}for i in 1, 0: o[bar(i)] = colour(i)\no[bar(2)] += colour(2)\nsave('o', o)"
    );
    all.add("one-pass", &shared, BARS, &numpy, RECOLOURED);
    let outcome = all.run();
    let case = outcome.cases().iter().find(|case| case.workload == "one-pass").unwrap();
    assert_eq!((case.elements, case.counts_pixels), (Some(32), true));
}

/// One point for each vertex, in the row of its instance.
const POINTS: &str = "struct Corner { @builtin(position) at: vec4f, @location(0) colour: vec4f }
@vertex fn corner(@location(0) x: u32, @location(1) colour: vec4f, @location(3) y: f32) -> Corner {
    return Corner(vec4f((f32(x) + 0.5) / 4 - 1, 1 - (y + 0.5) / 2, 0, 1), colour.rgba);
}
@fragment fn shade(corner: Corner) -> @location(0) vec4f { return corner.colour; }";

#[test]
fn vertices_come_from_buffers_by_index_and_by_indirect_counts() {
    let mut all = Planted::new();
    let points = |more: &str, pass: &str| {
        format!(
            "[textures.o]\n{TARGET}
            [buffers.mesh]\nlength = 8\nstride = 16\nfill = {{ x = '7 - i', colour = 'bits' }}
            attributes = {{ x = 'uint8', colour = {{ format = 'unorm16x4', offset = 8 }} }}
            [buffers.rows]\nlength = 3\nvalue = [2, 0, 1]\nstep = 'instance'
            attributes.y = {{ location = 3, format = 'float16' }}\n{more}
            [[passes]]\nvertex = 'k'\nfragment = 'k'\ntarget = 'o'\ntopology = 'point-list'\n{pass}"
        )
    };
    let drawn = |vertices: &str, instances: &str| {
        format!(
            "{NUMPY}m = load('mesh')[{vertices}]\nfor y in load('rows')['y'][{instances}]: o[int(y), m['x']] = m['colour'] / 65535\nsave('o', o)"
        )
    };
    let mut add = |name, more, pass, vertices, instances| {
        all.add(
            name,
            &points(more, pass),
            POINTS,
            &drawn(vertices, instances),
            [".rgba", ".rgab", "o["],
        );
    };
    add("all", "", "", ":", ":");
    add("some", "", "first = 2\nvertices = 5\nfirst_instance = 1", "2:7", "1:");
    let short = "[buffers.picks]\ntype = 'u16'\nvalue = [0, 5, 1, 3, 2]";
    add("indexed", short, "indices = 'picks'\nfirst = 1\nbase_vertex = 2", "[7, 3, 5, 4]", ":");
    add(
        "indirect",
        "[buffers.counts]\nvalue = [9, 5, 2, 1, 0]",
        "indirect = 'counts'\nindirect_offset = 4",
        "1:6",
        ":2",
    );
    let both = "[buffers.picks]\nvalue = [0, 5, 1, 3]\n[buffers.counts]\nvalue = [3, 2, 1, 1, 1]";
    add("indexed-indirect", both, "indices = 'picks'\nindirect = 'counts'", "[6, 2, 4]", "1:");

    let computed = format!(
        "{POINTS}
        struct Point {{ y: f32, colour: vec4f, x: u32 }}
        @group(0) @binding(0) var<storage, read_write> mesh: array<Point>;
        @group(0) @binding(1) var<storage, read_write> counts: array<u32, 4>;
        @compute @workgroup_size(8) fn lay(@builtin(local_invocation_index) i: u32) {{
            mesh[i] = Point(f32(i % 4), vec4f(f32(i + 1)), i);
            if i == 0 {{ counts = array(7, 1, 0, 0); }}
        }}"
    );
    let workload = format!(
        "[textures.o]\n{TARGET}\n[buffers.counts]\n[buffers.mesh]\nlength = 8
        attributes = {{ x = 'uint32', colour = 'float32x4', y = {{ location = 3, format = 'float32' }} }}
        [[passes]]\nshader = 'k'\ngroups = [1]
        [[passes]]\nvertex = 'k'\nfragment = 'k'\ntarget = 'o'\ntopology = 'point-list'\nindirect = 'counts'"
    );
    let numpy = format!("{NUMPY}for i in range(7): o[i % 4, i] = i + 1\nsave('o', o)");
    all.add("computed", &workload, &computed, &numpy, ["array(7", "array(8", "o[3][7]"]);
    all.run();
}

#[test]
fn a_stage_alone_gets_a_stand_in_for_the_other() {
    let mut all = Planted::new();
    let source = "@fragment fn main(
            @location(0) uv: vec3f, @location(1) a: vec4f, @location(2) b: vec4f,
            @location(5) @interpolate(flat) c: vec2u,
        ) -> @location(0) vec4f { return vec4f(uv.z, a.x, b.w, f32(c.y)); }";
    let workload = format!("[textures.o]\n{TARGET}\n[[passes]]\nfragment = 'k'\ntarget = 'o'");
    for (name, right, wrong) in [
        ("third", "uv.z", "uv.x"),
        ("component", "a.x", "a.y"),
        ("location", "b.w", "a.w"),
        ("integer", "c.y", "c.x"),
    ] {
        all.add(name, &workload, source, "", [right, wrong, "o["]);
    }
    let shown = bars("", "target = 'o'").replace("fragment = 'k'\n", "");
    all.add("vertex", &shown, BARS, &painted("o[bar(i)] = colour(i)", ""), RECOLOURED);
    all.run();
}
