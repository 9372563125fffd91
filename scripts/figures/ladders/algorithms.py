"""Ladders of larger algorithms, whose steps change more than the order of accesses."""

from ladders.parts import Each, Ladder, Rung, loop, shared, unrolled


def attention_in_passes(name: str, keeps: bool) -> Rung:
    """Each query of 32 values attends to its window in `b`: 64 keys, and then their values."""
    keep = f"var query: array<f32, 32>; {loop('d', 32, 'query[d] = a[id.x * 32u + d];')}"
    query = "query[d]" if keeps else "a[id.x * 32u + d]"
    score = f"""var score = 0.0;
{loop("d", 32, f"score += {query} * b[first + k * 32u + d];")}
scores[k] = 0.177 * score;
most = max(most, scores[k]);"""
    result = f"""var sum = 0.0;
{loop("k", 64, "sum += scores[k] * b[first + 2048u + k * 32u + d];")}
c[id.x * 32u + d] = sum / total;"""
    body = f"""let first = group.x * 4096u;
{keep * keeps}
var scores: array<f32, 64>;
var most = -1e30;
{loop("k", 64, score)}
var total = 0.0;
{loop("k", 64, "scores[k] = exp(scores[k] - most); total += scores[k];")}
{loop("d", 32, result)}"""
    return Rung(name, "64", ["n / 64"], body)


def attention_online(
    name: str, each: Each, width: int = 1, is_tiled: bool = False, queries: int = 1
) -> Rung:
    """One pass over the keys, which rescales its sums. Each thread has `queries`."""
    length, threads = 32 // width, 64 // queries
    element = "vec4f" if width == 4 else "f32"

    def for_queries(text: str) -> str:
        return "\n".join(text.replace("#", str(query)) for query in range(queries))

    at = f"(group.x * 64u + {threads}u * #u + lane) * {length}u + d"
    window = "tile[" if is_tiled else "b[first + "
    copy = f"let at = {threads}u * i + lane; tile[at] = b[first + at];"
    begin = f"""var query#: array<{element}, {length}>;
var sums#: array<{element}, {length}>;
var most# = -1e30;
var total# = 0.0;
{each("d", length, f"query#[d] = a[{at}];")}"""
    score = for_queries(f"score# += {'dot(query#[d], key)' if width == 4 else 'query#[d] * key'};")
    weigh = """let top# = max(most#, 0.177 * score#);
let fade# = exp(most# - top#);
let weight# = exp(0.177 * score# - top#);
total# = total# * fade# + weight#;
most# = top#;"""
    add = for_queries("sums#[d] = sums#[d] * fade# + weight# * value;")
    visit = f"""{for_queries("var score# = 0.0;")}
{each("d", length, f"let key = {window}k * {length}u + d]; {score}")}
{for_queries(weigh)}
{each("d", length, f"let value = {window}(64u + k) * {length}u + d]; {add}")}"""
    body = f"""let first = group.x * {128 * length}u;
{(loop("i", 128 * length // threads, copy) + "workgroupBarrier();") * is_tiled}
{for_queries(begin)}
{loop("k", 64, visit)}
{for_queries(each("d", length, f"c[{at}] = sums#[d] / total#;"))}"""
    tile = shared("tile", 128 * length, element) * is_tiled
    return Rung(name, str(threads), ["n / 64"], body, tile, "abc" * (width == 4))


ATTENTION = Ladder(
    "attention",
    1 << 16,
    256,
    {"a": "32 * n", "b": "64 * n", "c": "32 * n"},
    [
        attention_in_passes("three passes", keeps=False),
        attention_in_passes("query in registers", keeps=True),
        attention_online("online softmax", loop),
        attention_online("unrolled", unrolled),
        attention_online("vectors", unrolled, 4),
        attention_online("tiled", unrolled, 4, is_tiled=True),
        attention_online("two queries each", unrolled, 4, is_tiled=True, queries=2),
    ],
)

SWAP = "if (x > y) == rises { LOW = y; HIGH = x; }"
ORDER = """let least = min(x, y);
let most = max(x, y);
LOW = select(most, least, rises);
HIGH = select(least, most, rises);"""
STAGES = [(2 << level, 1 << down) for level in range(9) for down in range(level, -1, -1)]


def bitonic(name: str, threads: int, exchange: str, each: Each, is_shared: bool = True) -> Rung:
    """Sorts each block of 512. With 512 `threads`, the upper one of each pair is idle."""
    place = "tile[{}]" if is_shared else "c[first + {}]"
    barrier = "workgroupBarrier();" if is_shared else "storageBarrier();"
    compare = f"let rises = (low & size) == 0u; let x = LOW; let y = HIGH;\n{exchange}"
    compare = compare.replace("LOW", place.format("low"))
    compare = compare.replace("HIGH", place.format("low + gap"))
    if threads == 512:
        stage = f"if (lane & gap) == 0u {{ let low = lane; {compare} }}"
    else:
        pair = f"let pair = {threads}u * i + lane; let low = 2u * pair - (pair & (gap - 1u));"
        stage = unrolled("i", 256 // threads, pair + compare)
    stages = f"""for (var size = 2u; size <= 512u; size <<= 1u) {{
    for (var gap = size / 2u; gap > 0u; gap >>= 1u) {{ {stage} {barrier} }}
}}"""
    if each is unrolled:
        stages = "\n".join(
            f"{{ const size = {size}u; const gap = {gap}u; {stage} {barrier} }}"
            for size, gap in STAGES
        )
    at = f"let at = {threads}u * i + lane;"
    body = f"""let first = group.x * 512u;
{unrolled("i", 512 // threads, f"{at} {place.format('at')} = a[first + at];")}
{barrier}
{stages}
{unrolled("i", 512 // threads, f"{at} c[first + at] = tile[at];") * is_shared}"""
    return Rung(name, str(threads), ["n / 512"], body, shared("tile", 512) * is_shared)


def bitonic_in_registers(name: str) -> Rung:
    """Each thread keeps four neighbours, so only the wider gaps need the tile."""

    def stage(size: int, gap: int) -> str:
        fetch = f"""tile[lane] = four;
workgroupBarrier();
let other = tile[lane ^ {gap // 4}u];
workgroupBarrier();"""
        if gap < 4:
            fetch = f"let other = four.{'yxwz' if gap == 1 else 'zwxy'};"
        return f"""{{ {fetch}
let is_low = ((at & vec4({gap}u)) == vec4(0u)) == ((at & vec4({size}u)) == vec4(0u));
four = select(max(four, other), min(four, other), is_low); }}"""

    stages = "\n".join(stage(size, gap) for size, gap in STAGES)
    body = f"""let at = 4u * lane + vec4(0u, 1u, 2u, 3u);
var four = a[id.x];
{stages}
c[id.x] = four;"""
    return Rung(name, "128", ["n / 512"], body, shared("tile", 128, "vec4f"), "ac")


SORT = Ladder(
    "sort",
    1 << 22,
    1 << 12,
    {"a": "n", "c": "n"},
    [
        bitonic("in the output", 512, SWAP, loop, is_shared=False),
        bitonic("in workgroup memory", 512, SWAP, loop),
        bitonic("a thread to a pair", 256, SWAP, loop),
        bitonic("without branches", 256, ORDER, loop),
        bitonic("unrolled", 256, ORDER, unrolled),
        bitonic("two pairs each", 128, ORDER, unrolled),
        bitonic_in_registers("short gaps in registers"),
    ],
)

COMPLEX = """fn times(x: vec2f, y: vec2f) -> vec2f {
    return vec2(x.x * y.x - x.y * y.y, x.x * y.y + x.y * y.x);
}
fn root(turn: u32) -> vec2f {
    let angle = -0.02454369261 * f32(turn);
    return vec2(cos(angle), sin(angle));
}
"""
BUTTERFLIES = {
    2: "let y = array(x[0] + x[1], x[0] - x[1]);",
    4: """let even = x[0] + x[2];
let odd = x[1] + x[3];
let near = x[0] - x[2];
let far = (x[1] - x[3]).yx * vec2(1.0, -1.0);
let y = array(even + odd, near + far, even - odd, near - far);""",
}


def signal(at: str) -> str:
    return f"vec2(a[first + 2u * ({at})], a[first + 2u * ({at}) + 1u])"


def spectrum(at: str, value: str) -> str:
    return f"""let scaled = {value} / 256.0;
c[first + 2u * ({at})] = scaled.x;
c[first + 2u * ({at}) + 1u] = scaled.y;"""


def fourier_in_place(name: str) -> Rung:
    """Of 256 complex values, after Cooley and Tukey."""
    at = "let at = 128u * i + lane;"
    stage = """let span = 1u << stage;
let k = lane & (span - 1u);
let low = 2u * lane - k;
let x = tile[low];
let y = times(tile[low + span], root(k * (128u >> stage)));
tile[low] = x + y;
tile[low + span] = x - y;
workgroupBarrier();"""
    body = f"""let first = group.x * 512u;
{unrolled("i", 2, f"{at} tile[reverseBits(at) >> 24u] = {signal('at')};")}
workgroupBarrier();
{loop("stage", 8, stage)}
{unrolled("i", 2, at + spectrum("at", "tile[at]"))}"""
    return Rung(name, "128", ["n"], body, COMPLEX + shared("tile", 256, "vec2f"))


def stockham(
    name: str, each: Each, radix: int, has_table: bool, is_direct: bool = False, pad: str = ""
) -> Rung:
    """Between two halves of a tile. With `is_direct`, the end stages use the buffers."""
    threads, bits = 256 // radix, radix // 2
    count = 8 // bits
    at = f"let at = {threads}u * i + lane;"

    def stage(is_first: bool = False, is_last: bool = False) -> str:
        turn = f"(i + 1u) * k * ({threads}u >> shift)"
        root = f"roots[{turn}]" if has_table else f"root({turn})"
        load = "x[i] = tile[place(stage % 2u * 256u + at)];"
        rotate = unrolled("i", radix - 1, f"x[i + 1u] = times(x[i + 1u], {root});")
        store = "tile[place((stage + 1u) % 2u * 256u + to)] = y[i];"
        to = f"let to = (lane - k) * {radix}u + k + (i << shift);"
        return f"""let shift = {bits}u * stage;
let k = lane & ((1u << shift) - 1u);
var x: array<vec2f, {radix}>;
{unrolled("i", radix, at + (f"x[i] = {signal('at')};" if is_first else load))}
{"" if is_first else rotate}
{BUTTERFLIES[radix]}
{unrolled("i", radix, to + (spectrum("to", "y[i]") if is_last else store))}
{"" if is_last else "workgroupBarrier();"}"""

    stages = f"""{unrolled("i", radix, f"{at} tile[place(at)] = {signal('at')};")}
workgroupBarrier();
{each("stage", count, stage())}
{unrolled("i", radix, at + spectrum("at", "tile[place(at)]"))}"""
    if is_direct:
        stages = "\n".join(
            f"{{ const stage = {index}u; {stage(index == 0, index == count - 1)} }}"
            for index in range(count)
        )
    body = f"""let first = group.x * 512u;
{unrolled("i", radix - 1, f"{at} roots[at] = root(at);") * has_table}
{stages}"""
    declarations = f"{COMPLEX}fn place(at: u32) -> u32 {{ return at{pad}; }}\n"
    declarations += shared("tile", 544 if pad else 512, "vec2f")
    declarations += shared("roots", 256 - threads, "vec2f") * has_table
    return Rung(name, str(threads), ["n"], body, declarations)


FOURIER = Ladder(
    "fourier",
    1 << 14,
    32,
    {"a": "512 * n", "c": "512 * n"},
    [
        fourier_in_place("bits reversed"),
        stockham("self-sorting", loop, 2, has_table=False),
        stockham("a table of roots", loop, 2, has_table=True),
        stockham("radix four", loop, 4, has_table=True),
        stockham("unrolled", unrolled, 4, has_table=True),
        stockham("no staging", unrolled, 4, has_table=True, is_direct=True),
        stockham("padded", unrolled, 4, has_table=True, is_direct=True, pad=" + at / 16u"),
    ],
)

THREES = """fn middle(x: Value, y: Value, z: Value) -> Value {
    return max(min(x, y), min(max(x, y), z));
}
struct Three { low: Value, mid: Value, high: Value }
fn sorted(x: Value, y: Value, z: Value) -> Three {
    return Three(min(min(x, y), z), middle(x, y, z), max(max(x, y), z));
}
fn median(x: Three, y: Three, z: Three) -> Value {
    let low = max(max(x.low, y.low), z.low);
    let high = min(min(x.high, y.high), z.high);
    return middle(low, middle(x.mid, y.mid, z.mid), high);
}
"""


def median_by_bubbles(name: str, each: Each, passes: int) -> Rung:
    """Of each square of 3 by 3. Five `passes` are enough to settle the middle value."""
    load = "near[3u * y + x] = a[(id.y + y) * (n + 4u) + id.x + x];"
    order = "let x = near[j]; let y = near[j + 1u]; near[j] = min(x, y); near[j + 1u] = max(x, y);"
    sort = loop("i", passes, f"for (var j = 0u; j < 8u - i; j++) {{ {order} }}")
    if each is unrolled:
        sort = "\n".join(unrolled("j", 8 - done, order) for done in range(passes))
    body = f"""var near: array<f32, 9>;
{each("y", 3, each("x", 3, load))}
{sort}
c[id.y * n + id.x] = near[4];"""
    return Rung(name, "32, 8", ["n / 32", "n / 8"], body)


def median_by_threes(name: str, rows: int, is_tiled: bool = False, width: int = 1) -> Rung:
    """Each thread has `rows` results, one below the other, which share their sorted rows."""
    area = 34 * (8 * rows + 2)
    copy = f"""for (var at = lane; at < {area}u; at += 256u) {{
    tile[at] = a[(group.y * {8 * rows}u + at / 34u) * (n + 4u) + group.x * 32u + at % 34u];
}}
workgroupBarrier();"""
    at = f"let at = (id.y * {rows}u + i) * (n / {width}u + {4 // width}u) + id.x;"
    three = "threes[i] = sorted(a[at], a[at + 1u], a[at + 2u]);"
    if is_tiled:
        at = f"let at = (own.y * {rows}u + i) * 34u + own.x;"
        three = three.replace("a[", "tile[")
    elif width == 4:
        three = """let left = a[at];
let right = a[at + 1u];
threes[i] = sorted(left, vec4(left.yzw, right.x), vec4(left.zw, right.xy));"""
    result = f"c[(id.y * {rows}u + i) * (n / {width}u) + id.x]"
    body = f"""{copy * is_tiled}
var threes: array<Three, {rows + 2}>;
{unrolled("i", rows + 2, at + three)}
{unrolled("i", rows, f"{result} = median(threes[i], threes[i + 1u], threes[i + 2u]);")}"""
    declarations = f"alias Value = {'vec4f' if width == 4 else 'f32'};\n{THREES}"
    declarations += shared("tile", area) * is_tiled
    groups = [f"n / {32 * width}", f"n / {8 * rows}"]
    return Rung(name, "32, 8", groups, body, declarations, "ac" * (width == 4))


MEDIAN = Ladder(
    "median",
    4096,
    128,
    {"a": "(n + 4) * (n + 2)", "c": "n * n"},
    [
        median_by_bubbles("a whole sort", loop, 8),
        median_by_bubbles("half a sort", loop, 5),
        median_by_bubbles("unrolled", unrolled, 5),
        median_by_threes("sorted rows", 1),
        median_by_threes("tiled", 1, is_tiled=True),
        median_by_threes("tiled, four rows each", 4, is_tiled=True),
        median_by_threes("vectors, four rows each", 4, width=4),
    ],
)


def entry(width: int) -> str:
    """`a` has 32 values for each row, and after all those their places in a band of 1024."""
    if width == 1:
        return "let term = a[at] * b[row + u32(a[32u * n + at] * 1023.0)];"
    return """let to = row + vec4u(a[8u * n + at] * 1023.0);
let term = dot(a[at], vec4(b[to.x], b[to.y], b[to.z], b[to.w]));"""


def sparse(name: str, threads: int, width: int = 1) -> Rung:
    """A sparse matrix times the vector `b`. `threads` share a row."""
    length = 32 // width
    add = f"let at = row * {length}u + {threads}u * i + part; {entry(width)} sum += term;"
    together = f"""parts[lane] = sum;
workgroupBarrier();
for (var step = {threads // 2}u; step > 0u; step >>= 1u) {{
    if part < step {{ parts[lane] += parts[lane + step]; }}
    workgroupBarrier();
}}
if part == 0u {{ c[row] = parts[lane]; }}"""
    each = loop if threads == 1 else unrolled
    body = f"""let row = id.x / {threads}u;
let part = id.x % {threads}u;
var sum = 0.0;
{each("i", length // threads, add)}
{together if threads > 1 else "c[row] = sum;"}"""
    parts = shared("parts", 256) * (threads > 1)
    return Rung(name, "256", [f"n / {256 // threads}"], body, parts, "a" * (width == 4))


def sparse_streamed(name: str, stride: int) -> Rung:
    """All threads put the terms of 64 rows in a tile, and then one sums each row."""
    stream = f"""let at = group.x * 2048u + 256u * i + lane;
let row = at / 32u;
{entry(1)}
tile[row % 64u * {stride}u + at % 32u] = term;"""
    body = f"""{unrolled("i", 8, stream)}
workgroupBarrier();
if lane < 64u {{
    var sum = 0.0;
    {loop("k", 32, f"sum += tile[lane * {stride}u + k];")}
    c[group.x * 64u + lane] = sum;
}}"""
    return Rung(name, "256", ["n / 64"], body, shared("tile", 64 * stride))


SPARSE = Ladder(
    "sparse",
    1 << 18,
    1 << 10,
    {"a": "64 * n", "b": "n + 1024", "c": "n"},
    [
        sparse("a thread to a row", 1),
        sparse("a thread to a row, vectors", 1, 4),
        sparse("a thread to an entry", 32),
        sparse("eight threads to a row", 8),
        sparse("eight threads to a row, vectors", 8, 4),
        sparse_streamed("streamed through a tile", 32),
        sparse_streamed("streamed, padded", 33),
    ],
)


def eliminate(right: str, diagonal: str, kept: str) -> str:
    """One step down a system with `2.5 + b` on its diagonal, -1 beside it and `a` on the right."""
    return f"""ratio = 1.0 / (2.5 + {diagonal} - ratio);
value = ({right} + value) * ratio;
ratios[k] = ratio;
{kept} = value;"""


def sweeps(down: str, up: str) -> str:
    return f"""var ratios: array<f32, 32>;
var ratio = 0.0;
var value = 0.0;
{down}
value = 0.0;
{up}"""


def thomas(name: str, each: Each, keeps: bool = True, stride: int = 0) -> Rung:
    """A thread solves a system of 32. With a `stride`, the systems pass through tiles."""
    at = f"lane * {stride}u + k" if stride else "id.x * 32u + k"
    right, diagonal, result = ("rights", "diagonals", "rights") if stride else ("a", "b", "c")
    kept = "values[k]" if keeps else f"{result}[{at}]"
    down = eliminate(f"{right}[{at}]", f"{diagonal}[{at}]", kept)
    up = f"let k = 31u - i; value = {kept} + ratios[k] * value; {result}[{at}] = value;"
    body = "var values: array<f32, 32>;\n" * keeps + sweeps(each("k", 32, down), each("i", 32, up))
    if not stride:
        return Rung(name, "64", ["n / 64"], body)
    places = f"let at = group.x * 1024u + 32u * i + lane; let to = i * {stride}u + lane;"
    body = f"""{each("i", 32, f"{places} rights[to] = a[at]; diagonals[to] = b[at];")}
workgroupBarrier();
{body}
workgroupBarrier();
{each("i", 32, f"{places} c[at] = rights[to];")}"""
    tiles = shared("rights", 32 * stride) + shared("diagonals", 32 * stride)
    return Rung(name, "32", ["n / 32"], body, tiles)


def thomas_in_vectors(name: str) -> Rung:
    step = "const k = 4u * i + j;" + eliminate("right[j]", "diagonal[j]", "values[k]")
    down = f"""let right = a[id.x * 8u + i];
let diagonal = b[id.x * 8u + i];
{unrolled("j", 4, step)}"""
    back = "const k = 31u - 4u * i - j; value = values[k] + ratios[k] * value;"
    up = f"""var four: vec4f;
{unrolled("j", 4, f"{back} four[3u - j] = value;")}
c[id.x * 8u + 7u - i] = four;"""
    body = f"var values: array<f32, 32>;\n{sweeps(unrolled('i', 8, down), unrolled('i', 8, up))}"
    return Rung(name, "64", ["n / 64"], body, vectors="abc")


# A row is the weights of two other unknowns and its right side, all divided by its diagonal.
REDUCE_ROW = """rows[lane] = row;
workgroupBarrier();
let gap = 1u << stage;
let before = rows[lane - min(gap, k)];
let after = rows[lane + min(gap, 31u - k)];
workgroupBarrier();
let right = row.z + row.x * before.z + row.y * after.z;
let diagonal = 1.0 - row.x * before.y - row.y * after.x;
row = vec3(row.x * before.x, row.y * after.y, right) / diagonal;"""
CYCLIC_REDUCTION = f"""let k = lane % 32u;
var row = vec3(f32(k > 0u), f32(k < 31u), a[id.x]) / (2.5 + b[id.x]);
{unrolled("stage", 5, REDUCE_ROW)}
c[id.x] = row.z;"""

TRIDIAGONAL = Ladder(
    "tridiagonal",
    1 << 18,
    1 << 9,
    {"a": "32 * n", "b": "32 * n", "c": "32 * n"},
    [
        thomas("by way of the output", loop, keeps=False),
        thomas("in a local array", loop),
        thomas("unrolled", unrolled),
        thomas_in_vectors("vectors"),
        thomas("tiled", unrolled, stride=32),
        thomas("padded", unrolled, stride=33),
        Rung("cyclic reduction", "256", ["n / 8"], CYCLIC_REDUCTION, shared("rows", 256, "vec3f")),
    ],
)

LADDERS = [ATTENTION, SORT, FOURIER, MEDIAN, SPARSE, TRIDIAGONAL]
