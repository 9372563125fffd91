"""Ladders of stages of larger pipelines: in rendering, searching and simulation."""

from ladders.parts import BARRIER, Each, Ladder, Rung, loop, shared, spread, unrolled

BASIS = """let d = normalize(place - vec3(0.5, 0.5, -0.5)); let s = d * d;
var basis = array(0.2821, -0.4886 * d.y, 0.4886 * d.z, -0.4886 * d.x,
    1.0925 * d.x * d.y, -1.0925 * d.y * d.z, 0.3154 * (3.0 * s.z - 1.0), -1.0925 * d.x * d.z,
    0.5463 * (s.x - s.y), -0.59 * d.y * (3.0 * s.x - s.y), 2.8906 * d.x * d.y * d.z,
    -0.457 * d.y * (5.0 * s.z - 1.0), 0.3732 * d.z * (5.0 * s.z - 3.0),
    -0.457 * d.x * (5.0 * s.z - 1.0), 1.4453 * d.z * (s.x - s.y), -0.59 * d.x * (s.x - 3.0 * s.y));
var sums = vec4(0.0);"""


def tint(name: str, each: Each, width: int = 4, pitch: int = 0, size: int = 64) -> Rung:
    """A point's colour from 16 spherical harmonics a channel. With a `pitch`, through a tile."""
    copy = f"tile[at / 12u * {pitch}u + at % 12u] = a[group.x * {12 * size}u + at];"
    four = f"tile[lane * {pitch}u + k * 4u + q]" if pitch else "a[id.x * 12u + k * 4u + q]"
    add = f"let four = {four};" + each("e", 4, "sums[k] += four[e] * basis[q * 4u + e];")
    place, sums, store = "b[id.x].xyz", each("q", 4, add), "c[id.x] = colour;"
    if width == 1:
        place = "vec3(b[4u * id.x], b[4u * id.x + 1u], b[4u * id.x + 2u])"
        sums = each("q", 16, "sums[k] += a[id.x * 48u + k * 16u + q] * basis[q];")
        store = each("k", 4, "c[4u * id.x + k] = colour[k];")
    body = f"""{spread(12 * size, size, copy) * bool(pitch)} let place = {place}; {BASIS}
{each("k", 3, sums)} let colour = 1.0 / (1.0 + exp(-sums)); {store}"""
    tile = shared("tile", size * pitch, "vec4f") * bool(pitch)
    return Rung(name, str(size), [f"n / {size}"], body, tile, "abc" * (width == 4))


def tint_in_fours(name: str) -> Rung:
    """Four threads share a point, and each has four of its harmonics."""
    pick = "if lane % 4u == q { mine[e] = basis[q * 4u + e]; }"
    body = f"""let point = id.x / 4u; let place = b[point].xyz; {BASIS}
var mine: vec4f; {unrolled("q", 4, unrolled("e", 4, pick))}
{unrolled("k", 3, "sums[k] = dot(a[point * 12u + k * 4u + lane % 4u], mine);")}
{unrolled("k", 2, "sums += vec4(subgroupShuffleXor(sums.xyz, 1u << k), 0.0);")}
if lane % 4u == 0u {{ c[point] = 1.0 / (1.0 + exp(-sums)); }}"""
    return Rung(name, "128", ["n / 32"], body, vectors="abc")


HARMONICS = [
    tint("plain", loop, width=1),
    tint("unrolled", unrolled, width=1),
    tint("vectors", unrolled),
    tint("coalesced through a tile", unrolled, pitch=12),
    tint("padded", unrolled, pitch=13),
    tint("smaller workgroups", unrolled, pitch=13, size=32),
    tint_in_fours("four threads to a point"),
]

PUT = """fn put(level: u32, at: vec2u, value: f32) {
    let side = n >> level;
    c[(n * n - 4u * side * side) / 3u + at.y * side + at.x] = value;
}
"""


def shrink(name: str, way: str, inner: int = 1, width: int = 1) -> Rung:
    """Four levels of a mip chain. A thread makes `inner` alone, and the rest in some `way`."""
    side = 1 << inner
    read = f"""let four = a[((spot.y * {side}u + y) * n + spot.x * {side}u) / {width}u + x];
{unrolled("e", width, f"m0[y * {side}u + x * {width}u + e] = four{'[e]' * (width == 4)};")}"""
    bits = (f"((vec2(lane, lane >> 1u) >> vec2({k}u)) & vec2({1 << k}u))" for k in range(4))
    body = f"""let spot = {f"group.xy * 16u + {' + '.join(bits)}" if way == "quads" else "id.xy"};
var m0: array<f32, {side * side}>; {unrolled("y", side, unrolled("x", side // width, read))}"""

    def mean(array: str, at: str, right: int, down: int) -> str:
        terms = (f"{array}[{at} + {step}u]" for step in (0, right, down, right + down))
        return f"(0.25 * ({' + '.join(terms)}))"

    for level in range(1, inner + 1):
        count = side >> level
        texel = f"""let value = {mean(f"m{level - 1}", f"y * {4 * count}u + 2u * x", 1, 2 * count)};
m{level}[y * {count}u + x] = value; put({level}u, spot * {count}u + vec2(x, y), value);"""
        body += f"var m{level}: array<f32, {count**2}>;"
        body += unrolled("y", count, unrolled("x", count, texel))
    for k, level in enumerate(range(inner + 1, 5)):
        span, count, start = 2 << k, 8 >> k, 512 - (512 >> k)
        first = f"tile[lane] = m{inner}[0];" * (k == 0)
        owner = f"if all(own.xy % {span}u == vec2(0u))"
        put = f"put({level}u, spot / {span}u, value);"
        add = f"sum += a[(spot.y * {side}u + y) * n + spot.x * {side}u + x];"
        block = loop("y", 1 << level, loop("x", 1 << level, add))
        packed = mean("tile", f"{start}u + at.y * {4 * count}u + 2u * at.x", 1, 2 * count)
        body += {
            "direct": f"{owner} {{ var sum = 0.0; {block} let value = sum / {4**level}.0; {put} }}",
            "strided": f"""{first} {BARRIER} {owner} {{
let value = {mean("tile", "lane", 1 << k, 16 << k)};
{"tile[lane] = value;" * (level < 4)} {put} }}""",
            "packed": f"""{first} {BARRIER} if lane < {count**2}u {{
let at = vec2(lane % {count}u, lane / {count}u); let value = {packed};
{f"tile[{512 - (256 >> k)}u + lane] = value;" * (level < 4)}
put({level}u, group.xy * {count}u + at, value); }}""",
            "quads": f"""{BARRIER} if lane % 16u == 0u {{
let value = {mean("tile", "lane / 4u", 1, 2)}; {put} }}"""
            if k
            else f"""let pair = m{inner}[0] + subgroupShuffleXor(m{inner}[0], 1u);
let value = 0.25 * (pair + subgroupShuffleXor(pair, 2u));
if lane % 4u == 0u {{ {"tile[lane / 4u] = value;" * (level < 4)} {put} }}""",
        }[way]
    length = {"direct": 0, "strided": 256, "packed": 400, "quads": 64 * (inner < 3)}[way]
    tile, groups = shared("tile", length) * bool(length), [f"n / {16 * side}"] * 2
    threads = "256" if way == "quads" else "16, 16"
    return Rung(name, threads, groups, body, PUT + tile, "a" * (width == 4))


MIPMAPS = [
    shrink("every level from the image", "direct"),
    shrink("each level from the last", "strided"),
    shrink("packed threads", "packed"),
    shrink("two levels in registers", "packed", 2),
    shrink("vectors", "packed", 2, 4),
    shrink("a level by shuffles", "quads", 2, 4),
    shrink("three levels in registers", "quads", 3, 4),
]


def dilate_directly(name: str, tiled: bool) -> Rung:
    """The greatest value in a square of 13 by 13."""
    copy = "tile[at] = a[(group.y * 8u + at / 44u) * (n + 12u) + group.x * 32u + at % 44u];"
    image = "a[(id.y + y) * (n + 12u) + id.x + x]"
    near = "tile[(own.y + y) * 44u + own.x + x]" if tiled else image
    body = f"""{spread(880, 256, copy) * tiled} var most = 0.0;
{loop("y", 13, loop("x", 13, f"most = max(most, {near});"))} c[id.y * n + id.x] = most;"""
    return Rung(name, "32, 8", ["n / 32", "n / 8"], body, shared("tile", 880) * tiled)


def dilate(name: str, each: Each, down: int, run: int = 1, pad: int = 0) -> Rung:
    """Along rows and then columns. A `run` of neighbours shares what their windows overlap in."""

    def sweep(read: str, write: str) -> str:
        core = each("k", 14 - run, f"core = max(core, {read.format(f'(k + {run - 1}u)')});")
        results = []
        for r in range(run):
            ends = [*range(r, run - 1), *range(13, 13 + r)]
            rest = "".join(f"most = max(most, {read.format(f'{k}u')});" for k in ends)
            results.append(f"{{ var most = core; {rest} {write.format(f'{r}u')} = most; }}")
        return f"var core = 0.0; {core} {' '.join(results)}"

    pitch, lines = 44 + pad, down + 12
    copy = f"""tile[at / 44u * {pitch}u + at % 44u] =
    a[(group.y * {down}u + at / 44u) * (n + 12u) + group.x * 32u + at % 44u];"""
    along = f"let y = at / {32 // run}u; let x = at % {32 // run}u * {run}u;"
    along += sweep(f"tile[y * {pitch}u + x + {{}}]", f"rows[y * {32 + pad}u + x + {{}}]")
    result = f"c[(group.y * {down}u + y + {{}}) * n + id.x]"
    across = f"let y = (i * 8u + own.y) * {run}u;"
    across += sweep(f"rows[(y + {{}}) * {32 + pad}u + own.x]", result)
    body = f"""{spread(44 * lines, 256, copy)} {spread(32 // run * lines, 256, along)}
{each("i", down // 8 // run, across)}"""
    tiles = shared("tile", pitch * lines) + shared("rows", (32 + pad) * lines)
    return Rung(name, "32, 8", ["n / 32", f"n / {down}"], body, tiles)


DILATION = [
    dilate_directly("plain", False),
    dilate_directly("tiled", True),
    dilate("rows and then columns", loop, 8),
    dilate("taller tiles", loop, 32),
    dilate("unrolled", unrolled, 32),
    dilate("runs of four", unrolled, 32, 4),
    dilate("padded", unrolled, 32, 4, 1),
]


def march(name: str, shape: str, lean: bool, tiled: bool, steps: int = 1, parts: int = 1) -> Rung:
    """Casts rays of 64 steps through 128 cubed densities. `parts` threads share a ray."""

    def voxel(x: int, y: int, z: int) -> str:
        clamped = f"dot(min(cell + vec3({x}u, {y}u, {z}u), vec3(127u)), vec3(1u, 128u, 16384u))"
        return f"a[base + {x + 128 * y + 16384 * z}u]" if lean else f"a[{clamped}]"

    lines = [f"mix({voxel(0, y, z)}, {voxel(1, y, z)}, f.x)" for z in (0, 1) for y in (0, 1)]
    planes = [f"mix({lines[k]}, {lines[k + 1]}, f.y)" for k in (0, 2)]
    table, (across, down) = "table" if tiled else "b", map(int, shape.split(","))
    time = f"i * {steps}u + j" + f" + lane % {parts}u * {64 // parts}u" * (parts > 1)
    step = f"""let point = start + f32({time}) * way; let cell = vec3u(point); let f = fract(point);
{"let base = dot(cell, vec3(1u, 128u, 16384u));" * lean}
let density = 15.0 * mix({planes[0]}, {planes[1]}, f.z); let entry = min(u32(density), 14u);
let matter = mix({table}[entry], {table}[entry + 1u], density - f32(entry));
let alpha = 0.01 + 0.05 * matter.w; light += clear * alpha * matter.xyz; clear *= 1.0 - alpha;"""
    join = """light += clear * subgroupShuffleXor(light, 1u << k);
clear *= subgroupShuffleXor(clear, 1u << k);"""
    store = "c[pixel.y * n + pixel.x] = vec4(light + 0.1, clear);"
    if parts > 1:
        joins = unrolled("k", parts.bit_length() - 1, join)
        store = f"{joins} if lane % {parts}u == 0u {{ {store} }}"
    body = f"""{f"if lane < 16u {{ table[lane] = b[lane]; }} {BARRIER}" * tiled}
let ray = lane / {parts}u;
let pixel = group.xy * vec2({across}u, {down}u) + vec2(ray % {across}u, ray / {across}u);
let uv = vec2f(pixel) / f32(n); let start = vec3(4.0 + 72.0 * uv, 4.0 + 24.0 * uv.x);
let way = vec3(0.25 + 0.5 * uv, 1.5); var light = vec3(0.0); var clear = 1.0;
{loop("i", 64 // steps // parts, unrolled("j", steps, step))} {store}"""
    groups, tile = [f"n / {across}", f"n / {down}"], shared("table", 16, "vec4f") * tiled
    return Rung(name, str(across * down * parts), groups, body, tile, "bc")


VOLUME = [
    march("plain", "64, 1", False, False),
    march("square workgroups", "8, 8", False, False),
    march("one address for eight corners", "8, 8", True, False),
    march("shared colour table", "8, 8", True, True),
    march("larger workgroups", "16, 8", True, True),
    march("unrolled by four", "16, 8", True, True, 4),
    march("four threads to a ray", "8, 4", True, True, 4, 4),
]

HASHES = """fn scramble(token: f32) -> u32 {
    var bits = bitcast<u32>(token) * 0x9e3779b1u;
    bits = (bits ^ (bits >> 16u)) * 0x7feb352du;
    return bits ^ (bits >> 15u);
}
fn key(scale: f32, shift: f32) -> vec2u { return vec2(scramble(scale) | 1u, scramble(shift)); }
"""


def sign(name: str, tiled: bool = True, steps: int = 1, width: int = 1, hashes: int = 1) -> Rung:
    """The least of each of 64 hashes over a document's 128 tokens. A thread has `hashes`."""
    threads, at = 64 // hashes, f"i * {steps}u + j"
    documents = 128 // threads
    copy = f"tokens[at] = scramble(a[group.x * {128 * documents}u + at]);"
    if width == 4:
        four = ", ".join(f"scramble(four.{part})" for part in "xyzw")
        copy = f"let four = a[group.x * {32 * documents}u + at]; tokens[at] = vec4({four});"
    token = f"tokens[lane / {threads}u * {128 // width}u + {at}]"
    least = f"least[h] = min(least[h], token{'[e]' * (width == 4)} * keys[h].x + keys[h].y);"
    step = f"""let token = {token if tiled else f"scramble(a[document * 128u + {at}])"};
{unrolled("e", width, unrolled("h", hashes, least))}"""
    mine = f"let hash = h * {threads}u + lane % {threads}u;"
    body = f"""{spread(128 * documents // width, 128, copy) * tiled}
let document = id.x / {threads}u; var keys: array<vec2u, {hashes}>; var least: array<u32, {hashes}>;
{unrolled("h", hashes, f"{mine} keys[h] = key(b[hash], b[hash + 64u]); least[h] = 0xffffffffu;")}
{loop("i", 128 // steps // width, unrolled("j", steps, step))}
{unrolled("h", hashes, f"{mine} c[document * 64u + hash] = f32(least[h] >> 8u);")}"""
    tokens = shared("tokens", 128 * documents // width, "vec4u" if width == 4 else "u32") * tiled
    return Rung(name, "128", [f"n / {documents}"], body, HASHES + tokens, "a" * (width == 4))


def sign_by_token(name: str) -> Rung:
    """The threads of a workgroup share the tokens of a document, and reduce each hash."""
    hashed = f"""var low = 0xffffffffu; let pair = keys[h];
{unrolled("e", 4, "low = min(low, tokens[e] * pair.x + pair.y);")}
low = subgroupMin(low); if seat == 0u {{ atomicMin(&least[h], low); }}"""
    start = "keys[at] = key(b[at], b[at + 64u]); atomicStore(&least[at], 0xffffffffu);"
    store = "let at = i * 32u + lane; c[group.x * 64u + at] = f32(atomicLoad(&least[at]) >> 8u);"
    body = f"""{spread(64, 32, start)} let four = a[id.x]; var tokens: vec4u;
{unrolled("e", 4, "tokens[e] = scramble(four[e]);")}
{loop("h", 64, hashed)} {BARRIER} {unrolled("i", 2, store)}"""
    arrays = shared("keys", 64, "vec2u") + shared("least", 64, "atomic<u32>")
    return Rung(name, "32", ["n"], body, HASHES + arrays, "a")


MINHASH = [
    sign("a thread to a hash", False),
    sign_by_token("tokens in registers, and subgroups"),
    sign("tokens in workgroup memory"),
    sign("unrolled by eight", steps=8),
    sign("vectors", steps=2, width=4),
    sign("two hashes each", steps=2, width=4, hashes=2),
    sign("eight hashes each", steps=2, width=4, hashes=8),
]


def decode_alone(name: str, each: Each) -> Rung:
    """The best score of a path to each of 16 hidden states in 32 steps. A thread has a series."""
    state = f"""var best = 0.0; {each("i", 16, "best = max(best, scores[i] + b[i * 16u + j]);")}
next[j] = best + a[(id.x * 32u + t) * 16u + j];"""
    body = f"""var scores = array<f32, 16>(); var next: array<f32, 16>;
{loop("t", 32, each("j", 16, state) + " scores = next;")}
{each("j", 16, "c[id.x * 16u + j] = scores[j];")}"""
    return Rung(name, "32", ["n / 32"], body)


def decode_together(name: str, each: Each, held: bool = False, sides: int = 1) -> Rung:
    """A thread has a state. Its transitions may be `held`, and the scores have `sides`."""
    move = "moves[i]" if held else "b[i * 16u + j]"
    best = each("i", 16, f"best = max(best, scores[side + lane - j + i] + {move});")
    step = f"""let side = {"t % 2u * 128u" if sides == 2 else "0u"};
scores[side + lane] = score; {BARRIER} var best = 0.0; {best}
score = best + a[(id.x / 16u * 32u + t) * 16u + j]; {BARRIER * (sides == 1)}"""
    moves = f"var moves: array<f32, 16>; {each('i', 16, 'moves[i] = b[i * 16u + j];')}" * held
    body = f"let j = lane % 16u; var score = 0.0; {moves} {loop('t', 32, step)} c[id.x] = score;"
    return Rung(name, "128", ["n / 8"], body, shared("scores", 128 * sides))


def decode_in_fours(name: str) -> Rung:
    """A thread has four states in a vector, and gets the others' by shuffles."""
    four = unrolled("e", 4, "best = max(best, other[e] + moves[q * 4u + e]);")
    others = "".join(
        f"{{ const q = {q}u; let other = {f'subgroupShuffleXor(score, {q}u)' if q else 'score'};"
        f"{four} }}"
        for q in range(4)
    )
    step = f"var best = vec4(0.0); {others} score = best + a[(id.x / 4u * 32u + t) * 4u + j];"
    body = f"""let j = lane % 4u; var score = vec4(0.0); var moves: array<vec4f, 16>;
{unrolled("i", 16, "moves[i] = b[(i ^ (4u * j)) * 4u + j];")}
{loop("t", 32, step)} c[id.x] = score;"""
    return Rung(name, "64", ["n / 16"], body, vectors="abc")


VITERBI = [
    decode_alone("a thread to a series", loop),
    decode_alone("unrolled", unrolled),
    decode_together("a thread to a state", loop),
    decode_together("unrolled again", unrolled),
    decode_together("transitions in registers", unrolled, True),
    decode_together("one barrier a step", unrolled, True, 2),
    decode_in_fours("four states each, and shuffles"),
]


def interpolate_by_node(name: str, each: Each, tiled: bool) -> Rung:
    """Applies a matrix of 8 by 8 along each axis of a spectral element. A thread has a node."""
    body = "if lane < 64u { matrix[lane] = b[lane]; }" * tiled
    body += "var value = a[group.x * 512u + lane];"
    for axis, stride in zip("xyz", (1, 8, 64), strict=True):
        node = f"nodes[lane - own.{axis} * {stride}u + k * {stride}u]"
        add = f"value += {'matrix' if tiled else 'b'}[own.{axis} * 8u + k] * {node};"
        body += f"""{BARRIER * (stride > 1)} nodes[lane] = value; {BARRIER}
value = 0.0; {each("k", 8, add)}"""
    tiles = shared("nodes", 512) + shared("matrix", 64) * tiled
    return Rung(name, "8, 8, 8", ["n"], body + "c[group.x * 512u + lane] = value;", tiles)


def interpolate_by_line(name: str, pitch: int, held: bool = False, elements: int = 1) -> Rung:
    """A thread has a line of nodes along each axis in turn. The matrix may be `held`."""
    start = "var matrix: array<f32, 64>;" + unrolled("k", 64, "matrix[k] = b[k];")
    body = f"""{start if held else spread(64, 64 * elements, "matrix[at] = b[at];")}
let first = (group.x * {elements}u + own.z) * 512u + own.y * 8u + own.x;
let base = own.z * {64 * pitch}u; var line: array<f32, 8>;"""

    def node(x: str, y: str, z: str) -> str:
        return f"nodes[base + ({z} * 8u + {y}) * {pitch}u + {x}]"

    rows, columns = node("k", "own.x", "own.y"), node("own.x", "k", "own.y")
    back = "c[first + own.y * 56u + k * 8u]"
    sweeps = [("a[first + k * 64u]", node("own.x", "own.y", "k")), (rows, rows), (columns, back)]
    dot = "var sum = 0.0;" + unrolled("j", 8, "sum += matrix[k * 8u + j] * line[j];")
    body += BARRIER.join(
        unrolled("k", 8, f"line[k] = {read};") + unrolled("k", 8, f"{dot} {write} = sum;")
        for read, write in sweeps
    )
    tiles = shared("nodes", 64 * pitch * elements) + shared("matrix", 64) * (not held)
    return Rung(name, f"8, 8, {elements}", [f"n / {elements}"], body, tiles)


SPECTRAL = [
    interpolate_by_node("a thread to a node", loop, False),
    interpolate_by_node("shared matrix", loop, True),
    interpolate_by_node("unrolled", unrolled, True),
    interpolate_by_line("a thread to a line", 8),
    interpolate_by_line("padded", 9),
    interpolate_by_line("four elements to a workgroup", 9, elements=4),
    interpolate_by_line("the matrix in registers", 9, True, 4),
]


def deposit(
    name: str, each: Each, width: int, copies: int, size: int = 256, runs: bool = False
) -> Rung:
    """Spreads a bin's 1024 particles over its 17 by 17 nodes, or over `copies` of them."""
    count = 2048 // max(width, 2) // size
    grid = "c[(group.y * 16u + node.y) * (16u * n + 1u) + group.x * 16u + node.x]"
    target = f"tile[lane * {copies}u / {size}u * 289u + node.y * 17u + node.x]" if copies else grid
    corner = f"""let side = vec2(k % 2u, k / 2u); let node = fixed / 256u + side;
let share = select(256u - fixed % 256u, fixed % 256u, side == vec2(1u));
atomicAdd(&{target}, share.x * share.y);"""
    place = "vec2({0}], {0} + 1u])".format("four[2u * e" if width == 4 else "a[2u * p")
    particle = f"let fixed = min(vec2u({place} * 4096.0), vec2(4095u)); {unrolled('k', 4, corner)}"
    index = f"lane * {count}u + i" if runs else f"i * {size}u + lane"
    step = f"""let p = (group.y * n + group.x) * {count * size}u + {index};
{f"let four = a[p]; {unrolled('e', 2, particle)}" if width == 4 else particle}"""
    body = each("i", count, step)
    if copies:
        total = " + ".join(f"atomicLoad(&tile[at + {289 * k}u])" for k in range(copies))
        body = f"""{spread(289 * copies, size, "atomicStore(&tile[at], 0u);")} {body} {BARRIER}
for (var at = lane; at < 289u; at += {size}u) {{
    let node = vec2(at % 17u, at / 17u); atomicAdd(&{grid}, {total});
}}"""
    tile = shared("tile", 289 * copies, "atomic<u32>") * bool(copies)
    return Rung(name, str(size), ["n", "n"], body, tile, "a" * (width == 4), "atomic<u32>")


DEPOSITION = [
    deposit("a run of particles to a thread", loop, 1, 0, runs=True),
    deposit("coalesced", loop, 1, 0),
    deposit("in workgroup memory", loop, 1, 1),
    deposit("vectors", loop, 4, 1),
    deposit("four copies", loop, 4, 4),
    deposit("one copy, smaller workgroups", loop, 4, 1, 64),
    deposit("unrolled", unrolled, 4, 1, 64),
]


def search(name: str, each: Each, way: str = "halves", pad: int = -1, queries: int = 1) -> Rung:
    """Finds values among 65536 rising keys. With a `pad`, 256 of the keys are shared."""

    def key(at: str) -> str:
        return f"(f32({at}) + b[{at}])"

    def pivot(at: str) -> str:
        return f"pivots[{at} + {at} / 32u]" if pad else f"pivots[{at}]"

    def levels(count: int, first: int, bits: int, read: str) -> str:
        probe = f"let at = low + (k + 1u) * step; found[q] += step * u32({read} <= values[q]);"
        probes = "let low = found[q];" + unrolled("k", (1 << bits) - 1, probe)
        level = f"let step = {first}u >> ({bits}u * level); {unrolled('q', queries, probes)}"
        return each("level", count, level)

    bisect = f"""let at = (found[0] + end) / 2u;
if {key("at")} <= values[0] {{ found[0] = at; }} else {{ end = at; }}"""
    walk = f"var end = 65536u; {each('level', 16, bisect)}"
    if pad >= 0:
        walk = f"{pivot('lane')} = {key('lane * 256u')}; {BARRIER}"
        walk += levels(8, 32768, 1, pivot("(at / 256u)"))
        walk += levels(4, 64, 2, key("at")) if way == "quarters" else levels(8, 128, 1, key("at"))
    elif way == "halves":
        walk = levels(16, 32768, 1, key("at"))
    mine = f"(group.x * {queries}u + q) * 256u + lane"
    body = f"""var values: array<f32, {queries}>; var found = array<u32, {queries}>();
{unrolled("q", queries, f"values[q] = a[{mine}] * 65536.0;")} {walk}
{unrolled("q", queries, f"c[{mine}] = b[65536u + found[q]];")}"""
    pivots = shared("pivots", 256 + 8 * pad) * (pad >= 0)
    return Rung(name, "256", [f"n / {256 * queries}"], body, pivots)


SEARCH = [
    search("bisection", loop, "branches"),
    search("no branches", loop),
    search("unrolled", unrolled),
    search("shared upper levels", unrolled, pad=0),
    search("padded", unrolled, pad=1),
    search("four values each", unrolled, pad=1, queries=4),
    search("lower levels by quarters", unrolled, "quarters", 1, 4),
]


def splat(name: str, width: int, tiled: bool, skip: bool, steps: int = 1, pixels: int = 1) -> Rung:
    """Lays a tile's 64 turned Gaussians over each other. Each thread has `pixels`."""

    def four(part: int) -> str:
        at = f"2u * (first + at) + {part}u"
        scalars = ", ".join(f"a[4u * ({at}) + {k}u]" for k in range(4))
        return f"a[{at}]" if width == 4 else f"vec4({scalars})"

    prepare = f"""let raw = {four(0)}; let paint = {four(1)}; let turn = 3.0 * raw.w;
let shape = vec4(16.0 * raw.xy, vec2(cos(turn), sin(turn)) / (1.5 + 4.0 * raw.z));"""
    cover = """let alpha = max(0.9 * paint.w * exp(-far) - 0.004, 0.0) * sums[p].w;
sums[p] += alpha * vec4(paint.xyz, -1.0);"""
    pixel = f"""let gap = vec2f(vec2(own.x, own.y * {pixels}u + p)) - shape.xy;
let turned = vec2(dot(gap, shape.zw), 2.0 * (gap.y * shape.z - gap.x * shape.w));
let far = dot(turned, turned); {f"if far < 5.5 {{ {cover} }}" if skip else cover}"""
    fetch = "let shape = shapes[at]; let paint = paints[at];" if tiled else prepare
    step = f"let at = i * {steps}u + j; {fetch} {unrolled('p', pixels, pixel)}"
    store = "c[at] = sums[p];" if width == 4 else unrolled("k", 4, "c[4u * at + k] = sums[p][k];")
    body = f"""let first = (group.y * (n / 16u) + group.x) * 64u;
{spread(64, 256 // pixels, f"{prepare} shapes[at] = shape; paints[at] = paint;") * tiled}
var sums: array<vec4f, {pixels}>; {unrolled("p", pixels, "sums[p] = vec4(vec3(0.1), 1.0);")}
{loop("i", 64 // steps, unrolled("j", steps, step))}
{unrolled("p", pixels, f"let at = (id.y * {pixels}u + p) * n + id.x; {store}")}"""
    tiles = (shared("shapes", 64, "vec4f") + shared("paints", 64, "vec4f")) * tiled
    return Rung(name, f"16, {16 // pixels}", ["n / 16"] * 2, body, tiles, "ac" * (width == 4))


SPLATTING = [
    splat("plain", 1, False, False),
    splat("vectors", 4, False, False),
    splat("prepared once, and shared", 4, True, False),
    splat("skips what is far", 4, True, True),
    splat("unrolled by four", 4, True, True, 4),
    splat("two pixels each", 4, True, True, 4, 2),
    splat("eight pixels each", 4, True, True, 4, 8),
]

LADDERS = [
    Ladder("harmonics", 3 << 17, 1 << 10, {"a": "48 * n", "b": "4 * n", "c": "4 * n"}, HARMONICS),
    Ladder("mipmaps", 4096, 128, {"a": "n * n", "c": "85 * n * n / 256"}, MIPMAPS),
    Ladder("dilation", 2048, 64, {"a": "(n + 12) ^ 2", "c": "n * n"}, DILATION),
    Ladder("volume", 1024, 64, {"a": "128 ^ 3", "b": "64", "c": "4 * n * n"}, VOLUME),
    Ladder("minhash", 1 << 15, 64, {"a": "128 * n", "b": "128", "c": "64 * n"}, MINHASH),
    Ladder("viterbi", 1 << 15, 64, {"a": "512 * n", "b": "256", "c": "16 * n"}, VITERBI),
    Ladder("spectral", 20480, 16, {"a": "512 * n", "b": "64", "c": "512 * n"}, SPECTRAL),
    Ladder("deposition", 80, 4, {"a": "2048 * n * n", "c": "(16 * n + 1) ^ 2"}, DEPOSITION),
    Ladder("search", 1 << 22, 1 << 12, {"a": "n", "b": "131072", "c": "n"}, SEARCH),
    Ladder("splatting", 1536, 64, {"a": "2 * n * n", "c": "4 * n * n"}, SPLATTING),
]
