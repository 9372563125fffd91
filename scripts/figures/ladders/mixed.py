"""Ladders of kernels from vision, finance and graphics."""

from ladders.parts import BARRIER, Each, Ladder, Rung, loop, shared, spread, unrolled


def convolve(
    name: str, each: Each, filters: int, rows: int = 1, width: int = 1, is_shared: bool = False
) -> Rung:
    """3 by 3, from 16 channels to 16. Each thread has `filters` channels of `rows` pixels."""
    element, count = "vec4f" if width == 4 else "f32", filters // width
    copy = f"weights[at] = b[at / {count}u * {16 // width}u + id.z * {count}u + at % {count}u];"
    copy = spread(144 * count, 128, copy)
    weight = f"b[tap * {16 // width}u + id.z * {count}u + f]"
    weight = f"weights[tap * {count}u + f]" if is_shared else weight
    pixel = f"a[(channel * (n + 2u) + id.y * {rows}u + r + y) * (n + 2u) + id.x + x]"
    add = unrolled("r", rows, "sums[r][f] += weight * pixels[r];")
    tap = f"""let tap = channel * 9u + y * 3u + x;
var pixels: array<f32, {rows}>;
{unrolled("r", rows, f"pixels[r] = {pixel};")}
{unrolled("f", count, f"let weight = {weight}; {add}")}"""
    result = "sums[r][f / 4u][f % 4u]" if width == 4 else "sums[r][f]"
    store = f"c[((id.z * {filters}u + f) * n + id.y * {rows}u + r) * n + id.x] = {result};"
    body = f"""{copy * is_shared}
var sums: array<array<{element}, {count}>, {rows}>;
{loop("channel", 16, each("y", 3, each("x", 3, tap)))}
{unrolled("r", rows, unrolled("f", filters, store))}"""
    groups = ["n / 32", f"n / {4 * rows}", str(16 // filters)]
    weights = shared("weights", 144 * count, element) * is_shared
    return Rung(name, "32, 4", groups, body, weights, "b" * (width == 4))


CONVOLUTION = Ladder(
    "convolution",
    512,
    32,
    {"a": "16 * (n + 2) ^ 2", "b": "2304", "c": "16 * n * n"},
    [
        convolve("plain", loop, 1),
        convolve("taps unrolled", unrolled, 1),
        convolve("four filters each", unrolled, 4),
        convolve("shared weights", unrolled, 4, is_shared=True),
        convolve("weights in vectors", unrolled, 4, width=4, is_shared=True),
        convolve("all filters each", unrolled, 16, width=4, is_shared=True),
        convolve("four rows each", unrolled, 16, 4, width=4, is_shared=True),
    ],
)


def rotary(name: str, each: Each, heads: int, pairs: int = 1, width: int = 1) -> Rung:
    """Turns the 64 pairs of a token's 16 heads. Each thread has `pairs` in each of `heads`."""
    half = 64 // width
    across, down = half // pairs, 16 // heads
    turn = f"""let at = (id.x / {across}u * {heads}u + h) * {2 * half}u + k;
let x = a[at]; let y = a[at + {half}u];
c[at] = x * cosine - y * sine; c[at + {half}u] = x * sine + y * cosine;"""
    pair = f"""let k = id.x % {across}u * {pairs}u + i;
let angle = position * b[k];
let cosine = cos(angle); let sine = sin(angle);
{each("h", heads, turn)}"""
    body = f"let position = f32(id.x / {across * down}u) / f32(n);\n{each('i', pairs, pair)}"
    return Rung(name, "128", [f"n * {across * down} / 128"], body, vectors="abc" * (width == 4))


ROTARY_BY_VALUE = """let angle = f32(id.x / 2048u) / f32(n) * b[id.x % 64u];
let other = select(a[id.x ^ 64u], -a[id.x ^ 64u], id.x % 128u < 64u);
c[id.x] = a[id.x] * cos(angle) + other * sin(angle);"""

ROTARY = Ladder(
    "rotary",
    4096,
    32,
    {"a": "2048 * n", "b": "64", "c": "2048 * n"},
    [
        rotary("a thread to a head", loop, 1, 64),
        Rung("a thread to a value", "256", ["8 * n"], ROTARY_BY_VALUE),
        rotary("a thread to a pair", unrolled, 1),
        rotary("an angle for all heads", loop, 16),
        rotary("unrolled", unrolled, 16),
        rotary("vectors", unrolled, 16, width=4),
        rotary("vectors, four heads each", unrolled, 4, width=4),
    ],
)


def transform_by_value(name: str, each: Each, is_tiled: bool, is_split: bool = False) -> Rung:
    """Transforms each block of 8 by 8 with the basis `b`, as JPEG does."""
    load = f"block[lane] = a[id.y * n + id.x]; basis[lane] = b[lane]; {BARRIER}"
    term = "b[own.y * 8u + y] * b[own.x * 8u + x] * a[(group.y * 8u + y) * n + group.x * 8u + x]"
    term = "basis[own.y * 8u + y] * basis[own.x * 8u + x] * block[y * 8u + x]" if is_tiled else term
    passes = f"""{each("x", 8, "sum += basis[own.x * 8u + x] * block[own.y * 8u + x];")}
rows[lane] = sum; sum = 0.0; {BARRIER}
{each("y", 8, "sum += basis[own.y * 8u + y] * rows[y * 8u + own.x];")}"""
    sums = passes if is_split else each("y", 8, each("x", 8, f"sum += {term};"))
    body = f"{load * is_tiled}\nvar sum = 0.0;\n{sums}\nc[id.y * n + id.x] = sum;"
    tiles = (shared("block", 64) + shared("basis", 64)) * is_tiled + shared("rows", 64) * is_split
    return Rung(name, "8, 8", ["n / 8", "n / 8"], body, tiles)


def transform_by_line(name: str, pitch: int, width: int = 1) -> Rung:
    """A workgroup has 64 by 8 pixels. Each thread has a row of a block, and then a column."""

    def product(target: str) -> str:
        terms = " + ".join(f"basis[k * 8u + {j}u] * line[{j}]" for j in range(8))
        return unrolled("k", 8, f"{target} = {terms};")

    first = "(group.y * 8u + lane / 8u) * n + group.x * 64u + lane % 8u * 8u"
    spread = "let four = a[first / 4u + i];" + unrolled("j", 4, "line[4u * i + j] = four[j];")
    load = unrolled("i", 2, spread) if width == 4 else unrolled("j", 8, "line[j] = a[first + j];")
    body = f"""basis[lane] = b[lane];
var line: array<f32, 8>;
let first = {first};
{load} {BARRIER}
{product(f"tile[lane / 8u * {pitch}u + lane % 8u * 8u + k]")} {BARRIER}
{unrolled("j", 8, f"line[j] = tile[j * {pitch}u + lane];")}
{product("c[(group.y * 8u + k) * n + id.x]")}"""
    tiles = shared("tile", 8 * pitch) + shared("basis", 64)
    return Rung(name, "64", ["n / 64", "n / 8"], body, tiles, "a" * (width == 4))


DCT = Ladder(
    "dct",
    3072,
    128,
    {"a": "n * n", "b": "64", "c": "n * n"},
    [
        transform_by_value("plain", loop, False),
        transform_by_value("tiled", loop, True),
        transform_by_value("rows, then columns", loop, True, is_split=True),
        transform_by_value("unrolled", unrolled, True, is_split=True),
        transform_by_line("a thread to a line", 64),
        transform_by_line("padded", 65),
        transform_by_line("vector loads", 65, 4),
    ],
)

TOP_IN_PASSES = """var last = 2.0; var last_at = 0u;
for (var k = 0u; k < 4u; k++) {
    var best = -1.0; var best_at = 0u;
    for (var i = 0u; i < 256u; i++) {
        let value = a[id.x * 256u + i];
        let is_left = value < last || (value == last && i > last_at);
        if is_left && value > best { best = value; best_at = i; }
    }
    c[id.x * 4u + k] = best; last = best; last_at = best_at;
}"""


def top(name: str, each: Each, threads: int, width: int = 1) -> Rung:
    """The four greatest of each row of 256, in order. `threads` share a row."""
    sink = each("k", 4, "let held = best[k]; best[k] = max(held, value); value = min(held, value);")
    four = each("j", 4, f"var value = four[j]; {sink}")
    read = f"a[row * {256 // width}u + i * {threads}u + place]"
    take = f"let four = {read}; {four}" if width == 4 else f"var value = {read}; {sink}"
    mine = "vec4(best[0], best[1], best[2], best[3])"
    merge = f"""lists[lane] = {mine}; {BARRIER}
for (var step = {threads // 2}u; step > 0u; step >>= 1u) {{
    if place < step {{ let four = lists[lane + step]; {four} lists[lane] = {mine}; }}
    {BARRIER}
}}"""
    body = f"""let row = id.x / {threads}u; let place = id.x % {threads}u;
var best = array(-1.0f, -1.0f, -1.0f, -1.0f);
{(loop if threads == 1 else each)("i", 256 // (threads * width), take)}
{merge * (threads > 1)}
if place == 0u {{ {each("k", 4, "c[row * 4u + k] = best[k];")} }}"""
    lists = shared("lists", 128, "vec4f") * (threads > 1)
    return Rung(name, "128", [f"n * {threads} / 128"], body, lists, "a" * (width == 4))


TOP = Ladder(
    "topk",
    1 << 16,
    256,
    {"a": "256 * n", "c": "4 * n"},
    [
        Rung("a pass for each", "128", ["n / 128"], TOP_IN_PASSES),
        top("one pass", loop, 1),
        top("vector loads", loop, 1, 4),
        top("32 threads to a row", loop, 32, 4),
        top("unrolled", unrolled, 32, 4),
        top("eight threads to a row", unrolled, 8, 4),
        top("four threads to a row", unrolled, 4, 4),
    ],
)


def stereo(name: str, each: Each, rows: int = 1, keeps: bool = False, tiled: bool = False) -> Rung:
    """The best match of a window of 5 by 5 among 16 shifts. `rows` results share their lines."""
    lines, area = rows + 4, (4 * rows + 4) * 52
    copy = f"tile[at] = b[(group.y * {4 * rows}u + at / 52u) * pitch + group.x * 32u + at % 52u];"
    copy = spread(area, 128, copy)
    left = "a[first + y * pitch + x]"
    kept = f"var kept: array<f32, {5 * lines}>;"
    kept += unrolled("y", lines, unrolled("x", 5, f"kept[y * 5u + x] = {left};"))
    right = f"tile[(own.y * {rows}u + y) * 52u + own.x + x + shift]"
    right = right if tiled else "b[first + y * pitch + x + shift]"
    line = each("x", 5, f"sum += abs({'kept[y * 5u + x]' if keeps else left} - {right});")
    cost = " + ".join(f"sums[r + {y}u]" for y in range(5))
    match = f"""var sums: array<f32, {lines}>;
{each("y", lines, f"var sum = 0.0; {line} sums[y] = sum;")}
{unrolled("r", rows, f"best[r] = min(best[r], {cost});")}"""
    if rows == 1:
        match = f"var sum = 0.0; {each('y', 5, line)} best[0] = min(best[0], sum);"
    body = f"""let pitch = n + 32u; let first = id.y * {rows}u * pitch + id.x;
{copy * tiled} {kept * keeps}
var best: array<f32, {rows}>; {unrolled("r", rows, "best[r] = 25.0;")}
{loop("shift", 16, match)}
{unrolled("r", rows, f"c[(id.y * {rows}u + r) * n + id.x] = best[r];")}"""
    return Rung(name, "32, 4", ["n / 32", f"n / {4 * rows}"], body, shared("tile", area) * tiled)


STEREO = Ladder(
    "stereo",
    1024,
    64,
    {"a": "(n + 32) * (n + 4)", "b": "(n + 32) * (n + 4)", "c": "n * n"},
    [
        stereo("plain", loop),
        stereo("unrolled", unrolled),
        stereo("left window in registers", unrolled, keeps=True),
        stereo("right image tiled", unrolled, keeps=True, tiled=True),
        stereo("two rows each", unrolled, 2, keeps=True, tiled=True),
        stereo("four rows each", unrolled, 4, keeps=True, tiled=True),
        stereo("eight rows each", unrolled, 8, keeps=True, tiled=True),
    ],
)

PAYOFF = "max((1.0 + a[option]) * exp(0.03 * (f32(node) - 63.5)) - b[option], 0.0)"
ROLL_BACK = "values[node] = 0.503 * values[node] + 0.496 * values[node + 1u];"
BINOMIAL_ALONE = f"""let option = id.x;
{loop("node", 128, f"values[node * 32u + lane] = {PAYOFF};")}
for (var live = 127u; live > 0u; live--) {{
    for (var node = 0u; node < live; node++) {{
        let at = node * 32u + lane; values[at] = 0.503 * values[at] + 0.496 * values[at + 32u];
    }}
}}
c[option] = values[lane];"""


def binomial_in_a_tile(name: str, copies: int) -> Rung:
    """Prices an option on a tree of 128 leaves. Two `copies` of them save a barrier."""
    read = f"let at = time % {copies}u * 128u + lane;"
    step = f"""let is_live = lane < 127u - time;
var value = 0.0;
if is_live {{ {read} value = 0.503 * values[at] + 0.496 * values[at + 1u]; }}
{BARRIER * (copies == 1)}
if is_live {{ values[(time + 1u) % {copies}u * 128u + lane] = value; }}
{BARRIER}"""
    body = f"""let option = group.x; let node = lane;
values[lane] = {PAYOFF}; {BARRIER}
{loop("time", 127, step)}
if lane == 0u {{ c[option] = values[{128 * (copies - 1)}]; }}"""
    return Rung(name, "128", ["n"], body, shared("values", 128 * copies))


def binomial_in_registers(name: str, each: Each, nodes: int, workgroup: int) -> Rung:
    """Each thread keeps a run of `nodes`, and passes just its first one to its neighbour."""
    threads = 128 // nodes
    step = f"""let side = time % 2u * {workgroup}u;
edges[side + lane] = values[0]; {BARRIER}
values[{nodes}] = edges[side + min(lane + 1u, {workgroup - 1}u)];
{each("node", nodes, ROLL_BACK)}"""
    body = f"""let option = id.x / {threads}u; let place = id.x % {threads}u;
var values: array<f32, {nodes + 1}>;
{each("i", nodes, f"let node = place * {nodes}u + i; values[i] = {PAYOFF};")}
{loop("time", 127, step)}
if place == 0u {{ c[option] = values[0]; }}"""
    groups = [f"n * {threads} / {workgroup}"]
    return Rung(name, str(workgroup), groups, body, shared("edges", 2 * workgroup))


BINOMIAL = Ladder(
    "binomial",
    1 << 14,
    64,
    {"a": "n", "b": "n", "c": "n"},
    [
        Rung("a thread to an option", "32", ["n / 32"], BINOMIAL_ALONE, shared("values", 4096)),
        binomial_in_a_tile("a thread to a node", 1),
        binomial_in_a_tile("double buffered", 2),
        binomial_in_registers("four nodes each", loop, 4, 32),
        binomial_in_registers("unrolled", unrolled, 4, 32),
        binomial_in_registers("four options to a workgroup", unrolled, 4, 128),
        binomial_in_registers("sixteen nodes each", unrolled, 16, 128),
    ],
)


def skin(name: str, each: Each, vectors: str = "", pitch: int = 0, vertices: int = 1) -> Rung:
    """Moves a vertex by four of 64 bones. With a `pitch`, the bones are in workgroup memory."""

    def four(buffer: str, at: str) -> str:
        scalars = ", ".join(f"{buffer}[4u * ({at}) + {k}u]" for k in range(4))
        return f"{buffer}[{at}]" if buffer in vectors else f"vec4({scalars})"

    copy = f"if lane < 192u {{ bones[lane / 3u * {pitch}u + lane % 3u] = b[lane]; }} {BARRIER}"
    row = f"bones[bone * {pitch}u + r]" if pitch else four("b", "bone * 3u + r")
    add = each("r", 3, f"moved[r] += weights[j] * dot({row}, point);")
    scalars = each("k", 4, "c[4u * vertex + k] = moved[k];")
    move = f"""let vertex = (group.x * {vertices}u + i) * 256u + lane;
let point = vec4({four("a", "3u * vertex")}.xyz, 1.0);
let weights = {four("a", "3u * vertex + 1u")};
let joints = min(vec4u({four("a", "3u * vertex + 2u")} * 64.0), vec4(63u));
var moved = vec4(0.0, 0.0, 0.0, 1.0);
{each("j", 4, f"let bone = joints[j]; {add}")}
{"c[vertex] = moved;" if "c" in vectors else scalars}"""
    body = (copy if pitch else "") + unrolled("i", vertices, move)
    bones = shared("bones", 64 * pitch, "vec4f") if pitch else ""
    return Rung(name, "256", [f"n / {256 * vertices}"], body, bones, vectors)


SKINNING = Ladder(
    "skinning",
    1 << 20,
    1 << 12,
    {"a": "12 * n", "b": "768", "c": "4 * n"},
    [
        skin("plain", loop),
        skin("unrolled", unrolled),
        skin("vertices in vectors", unrolled, "ac"),
        skin("bones in vectors", unrolled, "abc"),
        skin("shared bones, as matrices of 4 by 4", unrolled, "abc", 4),
        skin("packed against bank conflicts", unrolled, "abc", 3),
        skin("four vertices each", unrolled, "abc", 3, 4),
    ],
)


def project(name: str, steps: int, rows: int = 1, table: bool = True, tiled: bool = False) -> Rung:
    """Smears 128 views of a tomograph back over an image. Each thread has `rows` pixels."""
    ray = "vec2(cos(3.14159265 * b[{0}]), sin(3.14159265 * b[{0}]))"
    fill = f"if lane < 128u {{ rays[lane] = {ray.format('lane')}; }} {BARRIER}"
    start = "u32(dot(middle, rays[view]) + f32(n)) - 31u"
    copy = f"let view = first + i * 4u + lane / 64u; let start = {start};"
    copy += "if lane % 64u == 0u { starts[view - first] = start; }"
    copy += "tile[i * 256u + lane] = a[view * 2u * n + start + lane % 64u];"
    source, base = ("tile", "j * 64u - starts[j]") if tiled else ("a", "view * 2u * n")
    sample = f"""let t = along + f32(8u * r) * ray.y; let at = base + u32(t);
sums[r] += mix({source}[at], {source}[at + 1u], t - floor(t));"""
    view = f"""let view = first + j; let ray = {"rays[view]" if table else ray.format("view")};
let along = dot(point, ray) + f32(n); let base = {base};
{unrolled("r", rows, sample)}"""
    body = f"""{fill * table}
let corner = group.xy * vec2(32u, {8 * rows}u); let pixel = corner + own.xy;
let point = vec2f(pixel) - f32(n / 2u);
{f"let middle = vec2f(corner + vec2(16u, {4 * rows}u)) - f32(n / 2u);" * tiled}
var sums: array<f32, {rows}>;
for (var first = 0u; first < 128u; first += {steps}u) {{
    {(unrolled("i", steps // 4, copy) + BARRIER) * tiled}
    {unrolled("j", steps, view)} {BARRIER * tiled}
}}
{unrolled("r", rows, "c[(pixel.y + 8u * r) * n + pixel.x] = sums[r];")}"""
    tiles = (shared("tile", 64 * steps) + shared("starts", steps, "u32")) * tiled
    tiles += shared("rays", 128, "vec2f") * table
    return Rung(name, "32, 8", ["n / 32", f"n / {8 * rows}"], body, tiles)


BACKPROJECTION = Ladder(
    "backprojection",
    1024,
    64,
    {"a": "256 * n", "b": "128", "c": "n * n"},
    [
        project("plain", 1, table=False),
        project("a table of directions", 1),
        project("unrolled", 4),
        project("two pixels each", 4, 2),
        project("four pixels each", 4, 4),
        project("views tiled", 4, 4, tiled=True),
        project("sixteen views to a tile", 16, 4, tiled=True),
    ],
)

LADDERS = [CONVOLUTION, ROTARY, DCT, TOP, STEREO, BINOMIAL, SKINNING, BACKPROJECTION]
