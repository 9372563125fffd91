"""Ladders of kernels from inference, simulation and rendering."""

from ladders.parts import BARRIER, Each, Ladder, Rung, loop, shared, spread, tree, unrolled


def gate(name: str, each: Each, rows: int, width: int = 1, run: int = 1, size: int = 256) -> Rung:
    """Gates half of a row of 2048 by the other half. Each thread has a `run` in each of `rows`."""
    half, across = 1024 // width, 1024 // width // run
    value = f"""let row = id.x / {across}u * {rows}u + r; let at = row * {2 * half}u + column;
let x = a[at] + gate_bias; let y = a[at + {half}u] + value_bias;
c[row * {half}u + column] = y * x / (1.0 + exp(-x));"""
    column = f"""let column = id.x % {across}u * {run}u + i;
let gate_bias = b[column]; let value_bias = b[column + {half}u];
{each("r", rows, value)}"""
    groups = [f"n * {across} / {rows * size}"]
    return Rung(name, str(size), groups, each("i", run, column), vectors="abc" * (width == 4))


SWIGLU = Ladder(
    "swiglu",
    8192,
    32,
    {"a": "2048 * n", "b": "2048", "c": "1024 * n"},
    [
        gate("a run of eight to a thread", loop, 1, run=8),
        gate("a thread to a value", unrolled, 1),
        gate("a bias for four rows", loop, rows=4),
        gate("vectors", loop, rows=4, width=4),
        gate("unrolled", unrolled, rows=4, width=4),
        gate("sixteen rows each", unrolled, rows=16, width=4),
        gate("smaller workgroups", unrolled, rows=16, width=4, size=64),
    ],
)


def smooth(
    name: str, each: Each, across: int, fused: bool = True, tiled: bool = False, rows: int = 1
) -> Rung:
    """A bilateral filter of 7 by 7, clamped at the edges. Each thread has `rows` pixels."""
    down, pitch = 256 // across * rows, across + 6

    def image(x: str, y: str) -> str:
        return f"a[(clamp({y}, 3u, n + 2u) - 3u) * n + clamp({x}, 3u, n + 2u) - 3u]"

    def pixel(x: str, y: str) -> str:
        near = f"tile[(own.y * {rows}u + r + {y}) * {pitch}u + own.x + {x}]"
        return near if tiled else image(f"id.x + {x}", f"id.y * {rows}u + r + {y}")

    source = image(f"group.x * {across}u + at % {pitch}u", f"group.y * {down}u + at / {pitch}u")
    weight = "exp(-far / 8.0) * exp(-gap * gap / 0.125)"
    weight = "exp2(-0.18033688 * far - 11.54156 * gap * gap)" if fused else weight
    add = f"""let value = {pixel("x", "y")}; let gap = value - middles[r];
let weight = {weight}; sums[r] += vec2(weight * value, weight);"""
    tap = "let offset = vec2(f32(x), f32(y)) - 3.0; let far = dot(offset, offset);"
    body = f"""{spread(pitch * (down + 6), 256, f"tile[at] = {source};") * tiled}
var middles: array<f32, {rows}>; var sums: array<vec2f, {rows}>;
{unrolled("r", rows, f"middles[r] = {pixel('3u', '3u')};")}
{each("y", 7, each("x", 7, tap + unrolled("r", rows, add)))}
{unrolled("r", rows, f"c[(id.y * {rows}u + r) * n + id.x] = sums[r].x / sums[r].y;")}"""
    tile = shared("tile", pitch * (down + 6)) * tiled
    return Rung(name, f"{across}, {256 // across}", [f"n / {across}", f"n / {down}"], body, tile)


BILATERAL = Ladder(
    "bilateral",
    2048,
    64,
    {"a": "n * n", "c": "n * n"},
    [
        smooth("plain", loop, 16, fused=False),
        smooth("one exponential", loop, 16),
        smooth("tiled", loop, 16, tiled=True),
        smooth("wider workgroups", loop, 32, tiled=True),
        smooth("unrolled", unrolled, 32, tiled=True),
        smooth("two rows each", unrolled, 32, tiled=True, rows=2),
        smooth("four rows each", unrolled, 32, tiled=True, rows=4),
    ],
)


def flow(name: str, each: Each, across: int, down: int, masks: bool, staged: str = "") -> Rung:
    """Streams and collides nine populations on a torus. `staged` buffers pass through a tile."""
    threads, line = across * down, 9 * (across + 2)

    def population(x: str, y: str, k: str) -> str:
        wrap = "& (n - 1u)" if masks else "% n"
        return f"a[((({y} + n - 1u) {wrap}) * n + (({x} + n - 1u) {wrap})) * 9u + {k}]"

    halo = population(f"corner.x + at % {line}u / 9u", f"corner.y + at / {line}u", "at % 9u")
    read = population("id.x + 2u - k % 3u", "id.y + 2u - k / 3u", "k")
    if "a" in staged:
        read = f"tile[(own.y + 2u - k / 3u) * {line}u + (own.x + 2u - k % 3u) * 9u + k]"
    way = "let way = vec2(f32(k % 3u), f32(k / 3u)) - 1.0;"
    result = "tile[lane * 9u + k]" if "c" in staged else "c[(id.y * n + id.x) * 9u + k]"
    collide = f"""{way} let along = dot(way, speed);
let weight = select(1.0, 4.0, k % 3u == 1u) * select(1.0, 4.0, k / 3u == 1u) / 36.0;
{result} = mix(f[k], weight * mass * (rest + along * (3.0 + 4.5 * along)), 0.6);"""
    store = f"c[((corner.y + at / {9 * across}u) * n + corner.x) * 9u + at % {9 * across}u]"
    body = f"""let corner = group.xy * vec2({across}u, {down}u);
{spread(line * (down + 2), threads, f"tile[at] = {halo};") * ("a" in staged)}
var f: array<f32, 9>; var mass = 0.0; var momentum = vec2(0.0);
{each("k", 9, f"{way} f[k] = 1.0 + {read}; mass += f[k]; momentum += f[k] * way;")}
let speed = momentum / mass; let rest = 1.0 - 1.5 * dot(speed, speed);
{BARRIER * ("a" in staged)} {each("k", 9, collide)}
{(BARRIER + loop("i", 9, f"let at = i * {threads}u + lane; {store} = tile[at];")) * bool(staged)}"""
    tile = shared("tile", line * (down + 2) if "a" in staged else 9 * threads) * bool(staged)
    return Rung(name, f"{across}, {down}", [f"n / {across}", f"n / {down}"], body, tile)


BOLTZMANN = Ladder(
    "boltzmann",
    1024,
    64,
    {"a": "9 * n * n", "c": "9 * n * n"},
    [
        flow("plain", loop, 8, 8, False),
        flow("wider workgroups", loop, 32, 4, False),
        flow("unrolled", unrolled, 32, 4, False),
        flow("coalesced stores", unrolled, 32, 4, False, "c"),
        flow("coalesced loads", unrolled, 32, 4, False, "ac"),
        flow("masks for remainders", unrolled, 32, 4, True, "ac"),
        flow("taller tiles", unrolled, 32, 8, True, "ac"),
    ],
)

PHONG = """let to = normalize(ray); let fade = 1.0 / pow(length(ray), 2.0);
let gloss = pow(max(dot(normal, normalize(to + eye)), 0.01), 16.0);"""
LEAN_PHONG = """let near = inverseSqrt(dot(ray, ray)); let to = ray * near; let fade = near * near;
var gloss = max(dot(normal, normalize(to + eye)), 0.01);
gloss *= gloss; gloss *= gloss; gloss *= gloss; gloss *= gloss;"""


def shade(
    name: str, model: str, vectors: str = "", tiled: bool = False, steps: int = 1, pixels: int = 1
) -> Rung:
    """Deferred shading by 64 point lights, `steps` at a time. Each thread has `pixels`."""

    def three(buffer: str, at: str) -> str:
        scalars = ", ".join(f"{buffer}[4u * ({at}) + {k}u]" for k in range(3))
        return f"{buffer}[{at}].xyz" if buffer in vectors else f"vec3({scalars})"

    def light(part: int) -> str:
        at = f"2u * (i * {steps}u + j) + {part}u"
        return f"lights[{at}].xyz" if tiled else three("b", at)

    pixel = f"let pixel = (group.x * {pixels}u + p) * 128u + lane;"
    load = f"""{pixel} points[p] = {three("a", "2u * pixel")};
normals[p] = normalize({three("a", "2u * pixel + 1u")} + vec3(-0.5, -0.5, 0.5));
eyes[p] = normalize(vec3(0.5, 0.5, 3.0) - points[p]); sums[p] = vec3(0.1);"""
    add = f"""let ray = place - points[p]; let normal = normals[p]; let eye = eyes[p];
{model}
sums[p] += colour * (fade * (max(dot(normal, to), 0.0) + gloss));"""
    lamp = f"let place = {light(0)} + vec3(0.0, 0.0, 1.5); let colour = {light(1)};"
    store = "c[pixel] = lit;" if vectors else unrolled("k", 4, "c[4u * pixel + k] = lit[k];")
    arrays = ("points", "normals", "eyes", "sums")
    body = f"""{f"lights[lane] = b[lane]; {BARRIER}" * tiled}
{" ".join(f"var {array}: array<vec3f, {pixels}>;" for array in arrays)}
{unrolled("p", pixels, load)}
{loop("i", 64 // steps, unrolled("j", steps, lamp + unrolled("p", pixels, add)))}
{unrolled("p", pixels, f"{pixel} let lit = vec4(sums[p], 1.0); {store}")}"""
    lights = shared("lights", 128, "vec4f") * tiled
    return Rung(name, "128", [f"n / {128 * pixels}"], body, lights, vectors)


LIGHTING = Ladder(
    "lighting",
    1 << 20,
    1 << 11,
    {"a": "8 * n", "b": "512", "c": "4 * n"},
    [
        shade("plain", PHONG),
        shade("vectors", PHONG, "abc"),
        shade("products for powers", LEAN_PHONG, "abc"),
        shade("shared lights", LEAN_PHONG, "abc", True),
        shade("unrolled by four", LEAN_PHONG, "abc", True, 4),
        shade("two pixels each", LEAN_PHONG, "abc", True, 4, 2),
        shade("four pixels each", LEAN_PHONG, "abc", True, 4, 4),
    ],
)

WARP_CELL = """let gap = value - {0}; let above = row[j];
left = gap * gap + min(min(above, corner), left); corner = above; {1}[j] = left;"""


def warp_alone(name: str, each: Each, in_place: bool = True, tiled: bool = False) -> Rung:
    """The cost of warping a series of 64 in time onto the query `b`. A thread has a series."""
    cell = WARP_CELL.format("query[j]" if tiled else "b[j]", "row" if in_place else "next")
    line = f"""let value = a[id.x * 64u + i];
var left = 1e9; var corner = select(1e9, 0.0, i == 0u);
{each("j", 64, cell)} {"" if in_place else each("j", 64, "row[j] = next[j];")}"""
    body = f"""{f"query[lane] = b[lane]; {BARRIER}" * tiled}
var row: array<f32, 64>; {"" if in_place else "var next: array<f32, 64>;"}
{each("j", 64, "row[j] = 1e9;")} {loop("i", 64, line)} c[id.x] = row[63];"""
    return Rung(name, "64", ["n / 64"], body, shared("query", 64) * tiled)


def warp_in_waves(name: str, columns: int) -> Rung:
    """Each thread has `columns` of the table, and is a row behind its neighbour."""
    threads = 64 // columns
    step = f"""let side = time % 2u * 64u;
if time >= place && time < place + 64u {{
    let value = a[series * 64u + time - place];
    var left = 1e9; var corner = before;
    if place > 0u {{ left = edges[64u - side + lane - 1u]; }} before = left;
    {unrolled("j", columns, WARP_CELL.format("query[j]", "row"))} edges[side + lane] = left;
}} {BARRIER}"""
    body = f"""let series = id.x / {threads}u; let place = id.x % {threads}u;
var row: array<f32, {columns}>; var query: array<f32, {columns}>;
{unrolled("j", columns, f"row[j] = 1e9; query[j] = b[place * {columns}u + j];")}
var before = select(1e9, 0.0, place == 0u); {loop("time", 63 + threads, step)}
if place == {threads - 1}u {{ c[series] = row[{columns - 1}]; }}"""
    return Rung(name, "64", [f"n / {columns}"], body, shared("edges", 128))


WARPING = Ladder(
    "warping",
    1 << 14,
    64,
    {"a": "64 * n", "b": "64", "c": "n"},
    [
        warp_alone("two rows", loop, in_place=False),
        warp_alone("one row, in place", loop),
        warp_alone("shared query", loop, tiled=True),
        warp_alone("unrolled", unrolled, tiled=True),
        warp_in_waves("a wavefront", 1),
        warp_in_waves("four columns each", 4),
        warp_in_waves("sixteen columns each", 16),
    ],
)

# A dominant diagonal among negative entries, so that nothing cancels.
ENTRY = "select(select(0.0, -{0}, j < i), 16.0 + {0}, j == i)"


def factor_alone(name: str, each: Each, in_place: bool = False, width: int = 1) -> Rung:
    """The Cholesky factor of a matrix of 16 by 16. A thread has a matrix."""

    def cell(i: str, j: str) -> str:
        return f"c[id.x * 256u + {i} * 16u + {j}]" if in_place else f"m[{i} * 16u + {j}]"

    def span(index: str, low: int | str, high: int | str, body: str) -> str:
        if isinstance(low, int) and isinstance(high, int):
            return "\n".join(f"{{ const {index} = {k}u; {body} }}" for k in range(low, high))
        return f"for (var {index} = u32({low}); {index} < {high}; {index}++) {{ {body} }}"

    def column(j: int | str) -> str:
        terms = span("k", 0, j, f"sum -= {cell('i', 'k')} * {cell('j', 'k')};")
        start, end = f"var sum = {cell('i', 'j')}; {terms}", f"{cell('i', 'j')} = sum * scale;"
        below = span("i", j + 1 if isinstance(j, int) else "j + 1u", 16, start + end)
        return f"let i = j; {start} let scale = inverseSqrt(sum); {end} {below}"

    def cells(before: str, body: str, after: str) -> str:
        part = each("e", width, f"let j = q * {width}u + e; {body}")
        at = f"let at = (id.x * 16u + i) * {16 // width}u + q;"
        return each("i", 16, each("q", 16 // width, f"{at} {before} {part} {after}"))

    part, element = ("value[e]", "vec4f") if width == 4 else ("value", "f32")
    columns = "".join(f"{{ const j = {j}u; {column(j)} }}" for j in range(16))
    store = cells(f"var value: {element};", f"{part} = {cell('i', 'j')};", "c[at] = value;")
    body = f"""{"" if in_place else "var m: array<f32, 256>;"}
{cells("let value = a[at];", f"{cell('i', 'j')} = {ENTRY.format(part)};", "")}
{columns if each is unrolled else loop("j", 16, column("j"))}
{"" if in_place else store}"""
    return Rung(name, "64", ["n / 64"], body, vectors="ac" * (width == 4))


def factor_together(name: str, each: Each, pitch: int) -> Rung:
    """A workgroup has eight matrices in a tile. Each thread has a row."""
    cell = f"tile[at / 16u * {pitch}u + at % 16u]"
    load = "let i = at / 16u % 16u; let j = at % 16u; let value = a[group.x * 2048u + at];"
    column = f"""let j = p + 1u; let pivot = (lane - row + j) * {pitch}u; sum = tile[mine + j];
if row >= j {{ for (var k = 0u; k < j; k++) {{ sum -= tile[mine + k] * tile[pivot + k]; }} }}"""
    finish = f"""if row == j {{ scales[lane / 16u] = inverseSqrt(sum); }} {BARRIER}
if row >= j {{ tile[mine + j] = sum * scales[lane / 16u]; }} {BARRIER}"""
    body = f"""{spread(2048, 128, f"{load} {cell} = {ENTRY.format('value')};")}
let row = lane % 16u; let mine = lane * {pitch}u; var sum = tile[mine];
{{ const j = 0u; {finish} }} {each("p", 15, column + finish)}
{loop("i", 16, f"let at = i * 128u + lane; c[group.x * 2048u + at] = {cell};")}"""
    return Rung(name, "128", ["n / 8"], body, shared("tile", 128 * pitch) + shared("scales", 8))


CHOLESKY = Ladder(
    "cholesky",
    1 << 15,
    64,
    {"a": "256 * n", "c": "256 * n"},
    [
        factor_alone("in the output", loop, in_place=True),
        factor_alone("in a private array", loop),
        factor_together("a thread to a row", loop, 16),
        factor_together("padded", loop, 17),
        factor_together("columns unrolled", unrolled, 17),
        factor_alone("all in registers", unrolled),
        factor_alone("vectors", unrolled, width=4),
    ],
)


def infer_by_neuron(name: str, each: Each, pitch: int = 0, samples: int = 1) -> Rung:
    """Three dense layers of 32. With a `pitch`, a layer's weights are in workgroup memory."""
    copy = spread(1024, 256, f"weights[at / 32u * {pitch}u + at % 32u] = b[layer * 1024u + at];")
    weight = f"weights[own.x * {pitch}u + k]" if pitch else "b[layer * 1024u + own.x * 32u + k]"
    add = unrolled("s", samples, "sums[s] += weight * values[s * 256u + own.y * 32u + k];")
    layer = f"""{copy if pitch else BARRIER} var sums = array<f32, {samples}>();
{each("k", 32, f"let weight = {weight}; {add}")} {BARRIER}
{unrolled("s", samples, "values[s * 256u + lane] = sums[s] / (8.0 + abs(sums[s]));")}"""
    at = f"(group.x * {samples}u + s) * 256u + lane"
    body = f"""{unrolled("s", samples, f"values[s * 256u + lane] = a[{at}];")}
{loop("layer", 3, layer)} {unrolled("s", samples, f"c[{at}] = values[s * 256u + lane];")}"""
    tiles = shared("values", 256 * samples) + (shared("weights", 32 * pitch) if pitch else "")
    return Rung(name, "32, 8", [f"n / {8 * samples}"], body, tiles)


def infer_by_sample(name: str, is_shared: bool) -> Rung:
    """Each thread keeps all the activations of a sample, in vectors."""
    weight = f"{'weights' if is_shared else 'b'}[layer * 256u + (q * 4u + e) * 8u + k]"
    neurons = unrolled("e", 4, unrolled("k", 8, f"sums[e] += dot({weight}, values[k]);"))
    four = f"var sums = vec4(0.0); {neurons} next[q] = sums / (8.0 + abs(sums));"
    body = f"""{spread(768, 128, "weights[at] = b[at];") * is_shared}
var values: array<vec4f, 8>; var next: array<vec4f, 8>;
{unrolled("k", 8, "values[k] = a[id.x * 8u + k];")}
{loop("layer", 3, unrolled("q", 8, four) + " values = next;")}
{unrolled("k", 8, "c[id.x * 8u + k] = values[k];")}"""
    return Rung(name, "128", ["n / 128"], body, shared("weights", 768, "vec4f") * is_shared, "abc")


PERCEPTRON = Ladder(
    "perceptron",
    1 << 17,
    256,
    {"a": "32 * n", "b": "3072", "c": "32 * n"},
    [
        infer_by_neuron("a thread to a neuron", loop),
        infer_by_neuron("shared weights", loop, 32),
        infer_by_neuron("padded", loop, 33),
        infer_by_neuron("unrolled", unrolled, 33),
        infer_by_neuron("eight samples each", unrolled, 33, 8),
        infer_by_sample("a thread to a sample", False),
        infer_by_sample("all layers shared", True),
    ],
)


def vote(name: str, each: Each, pitch: int = 0, trees: int = 1, tiled: bool = False) -> Rung:
    """Sums 64 decision trees of depth 6 over 16 features. A thread walks `trees` at once."""
    nodes = "forest[t * 256u + {}]" if tiled else f"b[(i * {trees}u + t) * 256u + {{}}]"
    feature = f"features[lane * {pitch}u + which]" if pitch else "a[id.x * 16u + which]"
    walk = f"""let node = places[t]; let which = min(u32({nodes.format("2u * node")} * 16.0), 15u);
places[t] = 2u * node + u32({feature} > {nodes.format("2u * node + 1u")});"""
    batch = f"""{spread(256 * trees, 128, f"forest[at] = b[i * {256 * trees}u + at];") * tiled}
var places: array<u32, {trees}>; {unrolled("t", trees, "places[t] = 1u;")}
{each("level", 6, unrolled("t", trees, walk))}
{unrolled("t", trees, f"sum += {nodes.format('2u * places[t]')};")} {BARRIER * tiled}"""
    copy = f"features[at / 16u * {pitch}u + at % 16u] = a[group.x * 2048u + at];"
    body = f"""{spread(2048, 128, copy) if pitch else ""}
var sum = 0.0; {loop("i", 64 // trees, batch)} c[id.x] = sum;"""
    tiles = shared("features", 128 * pitch) if pitch else ""
    return Rung(name, "128", ["n / 128"], body, tiles + shared("forest", 256 * trees) * tiled)


FOREST = Ladder(
    "forest",
    1 << 18,
    512,
    {"a": "16 * n", "b": "16384", "c": "n"},
    [
        vote("plain", loop),
        vote("unrolled", unrolled),
        vote("shared features", unrolled, 16),
        vote("padded", unrolled, 17),
        vote("two trees at once", unrolled, 17, 2),
        vote("four trees at once", unrolled, 17, 4),
        vote("shared trees", unrolled, 17, 4, tiled=True),
    ],
)

RANDOM = """fn random(counter: u32) -> f32 {
    var bits = counter * 0x9e3779b1u + 1u;
    bits = (bits ^ (bits >> 15u)) * 0x2c1b3c6du; bits = (bits ^ (bits >> 13u)) * 0x297a2d39u;
    return (f32(bits >> 12u) + 0.5) / 1048576.0;
}
"""


def simulate(name: str, each: Each, threads: int, gather: str = "", pairs: bool = False) -> Rung:
    """The mean yield of 512 random walks of 16 steps. `threads` share the walks of an asset."""
    move = "price *= exp(drift + swing * radius * {}); total += price;"
    draw = f"""let counter = (asset * 512u + i * {threads}u + place) * 16u + 2u * {{}};
let radius = sqrt(abs(2.0 * log(random(counter))));
let angle = 6.2831853 * (random(counter + 1u) - 0.5);"""
    one = draw.format("(t / 2u)") + move.format("select(cos(angle), sin(angle), t % 2u == 1u)")
    two = draw.format("t") + move.format("cos(angle)") + move.format("sin(angle)")
    walk = f"""var price = 1.0; var total = 0.0;
{each("t", 8, two) if pairs else each("t", 16, one)}
sum += max(total / 16.0 - 0.9, 0.0);"""
    gathers = {
        "serial": f"""parts[lane] = sum; {BARRIER}
if lane == 0u {{ {loop("k", threads - 1, "sum += parts[k + 1u];")} }}""",
        "tree": f"parts[lane] = sum; {tree(threads)} sum = parts[0];",
        "subgroup": f"""sum = subgroupAdd(sum);
if seat == 0u {{ parts[lane / width] = sum; }} {BARRIER}
if lane == 0u {{ for (var k = 1u; k < {threads}u / width; k++) {{ sum += parts[k]; }} }}""",
    }
    body = f"""let asset = id.x / {threads}u; let place = id.x % {threads}u;
let drift = 0.01 * a[asset]; let swing = 0.02 + 0.05 * b[asset];
var sum = 0.0; {loop("i", 512 // threads, walk)} {gathers.get(gather, "")}
if place == 0u {{ c[asset] = sum / 512.0; }}"""
    workgroup, parts = max(threads, 32), shared("parts", threads) * bool(gather)
    return Rung(name, str(workgroup), [f"n * {threads} / {workgroup}"], body, RANDOM + parts)


MONTE_CARLO = Ladder(
    "montecarlo",
    8192,
    32,
    {"a": "n", "b": "n", "c": "n"},
    [
        simulate("a thread to an asset", loop, 1),
        simulate("a workgroup to an asset", loop, 256, "serial"),
        simulate("a tree", loop, 256, "tree"),
        simulate("two normals from a draw", loop, 256, "tree", True),
        simulate("unrolled", unrolled, 256, "tree", True),
        simulate("subgroups", unrolled, 256, "subgroup", True),
        simulate("smaller workgroups", unrolled, 64, "subgroup", True),
    ],
)


def develop(name: str, across: int, flat: bool, width: int, columns: int, rows: int) -> Rung:
    """Fills in the colours of a Bayer mosaic. Each thread has `columns` by `rows` pixels."""
    pitch, down = columns + 2, 8 if across == 8 else 4

    def near(*places: tuple[int, int]) -> str:
        terms = " + ".join(f"window[(y + {y}u) * {pitch}u + x + {x}u]" for x, y in places)
        return f"({terms}) * {1 / len(places)}"

    here, level, upright = near((1, 1)), near((0, 1), (2, 1)), near((1, 0), (1, 2))
    plus, cross = near((0, 1), (2, 1), (1, 0), (1, 2)), near((0, 0), (2, 0), (0, 2), (2, 2))
    on_colour, on_green = f"vec3({here}, {plus}, {cross})", f"vec3({level}, {here}, {upright})"
    branches = f"""var rgb: vec3f;
if odd.x == odd.y {{ rgb = {on_colour}; }} else {{ rgb = {on_green}; }}
if odd.y {{ rgb = rgb.zyx; }}"""
    selected = f"""let seen = select({on_green}, {on_colour}, odd.x == odd.y);
let rgb = select(seen, seen.zyx, odd.y);"""
    store = "c[at] = rgba;" if width == 4 else unrolled("k", 4, "c[4u * at + k] = rgba[k];")
    pixel = f"""let odd = (first + vec2(x, y)) % 2u == vec2(1u);
{selected if flat else branches}
let at = (first.y + y) * n + first.x + x; let rgba = vec4(rgb, 1.0); {store}"""
    load = f"window[y * {pitch}u + x] = a[(first.y + y) * (n + 2u) + first.x + x];"
    body = f"""let first = id.xy * vec2({columns}u, {rows}u);
var window: array<f32, {pitch * (rows + 2)}>;
{unrolled("y", rows + 2, unrolled("x", pitch, load))}
{unrolled("y", rows, unrolled("x", columns, pixel))}"""
    groups = [f"n / {across * columns}", f"n / {down * rows}"]
    return Rung(name, f"{across}, {down}", groups, body, vectors="c" * (width == 4))


DEMOSAIC = Ladder(
    "demosaic",
    2560,
    128,
    {"a": "(n + 2) ^ 2", "c": "4 * n * n"},
    [
        develop("plain", 8, False, 1, 1, 1),
        develop("wider workgroups", 32, False, 1, 1, 1),
        develop("no branches", 32, True, 1, 1, 1),
        develop("vector stores", 32, True, 4, 1, 1),
        develop("a thread to a quad", 32, True, 4, 2, 2),
        develop("two quads each", 32, True, 4, 4, 2),
        develop("a column of eight, to coalesce", 32, True, 4, 1, 8),
    ],
)

LADDERS = [SWIGLU, BILATERAL, BOLTZMANN, LIGHTING, WARPING]
LADDERS += [CHOLESKY, PERCEPTRON, FOREST, MONTE_CARLO, DEMOSAIC]
