"""Ladders of kernels that walk along rows: sums, scans, filters and searches."""

from ladders.parts import Each, Ladder, Rung, loop, shared, tree, unrolled

SOFTMAX_ALONE = """let row = id.x * 1024u;
var most = -1e30;
for (var at = 0u; at < 1024u; at++) { most = max(most, a[row + at]); }
var sum = 0.0;
for (var at = 0u; at < 1024u; at++) { sum += exp(a[row + at] - most); }
for (var at = 0u; at < 1024u; at++) { c[row + at] = exp(a[row + at] - most) / sum; }"""

SOFTMAX_IN_VECTORS = f"""let four = a[id.x];
tops[lane] = max(max(four.x, four.y), max(four.z, four.w));
{tree(256, "max({0}, {1})", "tops")}
let powers = exp(four - tops[0]);
parts[lane] = dot(powers, vec4f(1.0));
{tree(256)}
c[id.x] = powers / parts[0];"""

SOFTMAX_BY_SUBGROUPS = """let four = a[id.x];
let top = subgroupMax(max(max(four.x, four.y), max(four.z, four.w)));
if seat == 0u { tops[lane / width] = top; }
workgroupBarrier();
var most = -1e30;
for (var at = 0u; at < 256u / width; at++) { most = max(most, tops[at]); }
let powers = exp(four - most);
let part = subgroupAdd(dot(powers, vec4f(1.0)));
if seat == 0u { parts[lane / width] = part; }
workgroupBarrier();
var sum = 0.0;
for (var at = 0u; at < 256u / width; at++) { sum += parts[at]; }
c[id.x] = powers / sum;"""


def softmax(name: str, threads: int, each: Each, value: str = "a[at]") -> Rung:
    """A workgroup has a row. With `kept[i]` for `value`, it reads the row once."""

    def over_row(statement: str) -> str:
        at = f"let at = group.x * 1024u + i * {threads}u + lane;\n"
        return each("i", 1024 // threads, at + statement)

    keep = f"var kept: array<f32, {1024 // threads}>;\n{over_row('kept[i] = a[at];')}"
    body = f"""{keep if "kept" in value else ""}
var most = -1e30;
{over_row(f"most = max(most, {value});")}
tops[lane] = most;
{tree(threads, "max({0}, {1})", "tops")}
most = tops[0];
var sum = 0.0;
{over_row(f"sum += exp({value} - most);")}
parts[lane] = sum;
{tree(threads)}
sum = parts[0];
{over_row(f"c[at] = exp({value} - most) / sum;")}"""
    return Rung(name, str(threads), ["n"], body, shared("tops", threads) + shared("parts", threads))


TWO_ARRAYS = shared("tops", 256) + shared("parts", 256)

SOFTMAX = Ladder(
    "softmax",
    8192,
    64,
    {"a": "n * 1024", "c": "n * 1024"},
    [
        Rung("a thread to a row", "64", ["n / 64"], SOFTMAX_ALONE),
        softmax("1024 threads to a row", 1024, unrolled),
        softmax("128 threads to a row", 128, loop),
        softmax("kept in an array", 128, loop, "kept[i]"),
        softmax("kept, unrolled", 128, unrolled, "kept[i]"),
        Rung("vector loads", "256", ["n"], SOFTMAX_IN_VECTORS, TWO_ARRAYS, "ac"),
        Rung("subgroups", "256", ["n"], SOFTMAX_BY_SUBGROUPS, TWO_ARRAYS, "ac"),
    ],
)


def doubling_scan(threads: int) -> str:
    """Makes `parts` its own running sum."""
    return f"""workgroupBarrier();
for (var step = 1u; step < {threads}u; step *= 2u) {{
    var earlier = 0.0;
    if lane >= step {{ earlier = parts[lane - step]; }}
    workgroupBarrier();
    parts[lane] += earlier;
    workgroupBarrier();
}}"""


def sweeping_scan(name: str, padding: str) -> Rung:
    """Up a tree and down again."""
    body = f"""let first = group.x * 1024u;
{unrolled("i", 2, "parts[padded(lane + 512u * i)] = a[first + lane + 512u * i];")}
for (var step = 1u; step < 1024u; step *= 2u) {{
    workgroupBarrier();
    let at = (lane + 1u) * 2u * step - 1u;
    if at < 1024u {{ parts[padded(at)] += parts[padded(at - step)]; }}
}}
for (var step = 256u; step > 0u; step >>= 1u) {{
    workgroupBarrier();
    let at = (lane + 1u) * 2u * step - 1u;
    if at + step < 1024u {{ parts[padded(at + step)] += parts[padded(at)]; }}
}}
workgroupBarrier();
{unrolled("i", 2, "c[first + lane + 512u * i] = parts[padded(lane + 512u * i)];")}"""
    declarations = shared("parts", 1056) + f"fn padded(at: u32) -> u32 {{ return at{padding}; }}"
    return Rung(name, "512", ["n / 1024"], body, declarations)


def raking_scan(name: str, values: int, each: Each) -> Rung:
    """Each thread sums a run of `values` by itself."""
    threads = 1024 // values
    body = f"""var sums: array<f32, {values}>;
var sum = 0.0;
{each("i", values, f"sum += a[id.x * {values}u + i]; sums[i] = sum;")}
parts[lane] = sum;
{doubling_scan(threads)}
var before = 0.0;
if lane > 0u {{ before = parts[lane - 1u]; }}
{each("i", values, f"c[id.x * {values}u + i] = before + sums[i];")}"""
    return Rung(name, str(threads), ["n / 1024"], body, shared("parts", threads))


FOUR_SUMS = "var sums = a[id.x];\nsums.y += sums.x; sums.z += sums.y; sums.w += sums.z;"
SCAN_IN_VECTORS = f"""{FOUR_SUMS}
parts[lane] = sums.w;
{doubling_scan(256)}
if lane > 0u {{ sums += parts[lane - 1u]; }}
c[id.x] = sums;"""
SCAN_BY_SUBGROUPS = f"""{FOUR_SUMS}
sums += subgroupExclusiveAdd(sums.w);
if seat == width - 1u {{ parts[lane / width] = sums.w; }}
workgroupBarrier();
var before = 0.0;
for (var at = 0u; at < lane / width; at++) {{ before += parts[at]; }}
c[id.x] = sums + before;"""
SCAN_ONE_EACH = f"parts[lane] = a[id.x];\n{doubling_scan(1024)}\nc[id.x] = parts[lane];"

SCAN = Ladder(
    "scan",
    1 << 22,
    1 << 16,
    {"a": "n", "c": "n"},
    [
        Rung("doubling", "1024", ["n / 1024"], SCAN_ONE_EACH, shared("parts", 1024)),
        sweeping_scan("two sweeps", ""),
        sweeping_scan("padded", " + at / 32u"),
        raking_scan("eight each", 8, loop),
        raking_scan("eight each, unrolled", 8, unrolled),
        Rung("vector loads", "256", ["n / 1024"], SCAN_IN_VECTORS, shared("parts", 256), "ac"),
        Rung("subgroups", "256", ["n / 1024"], SCAN_BY_SUBGROUPS, shared("parts", 256), "ac"),
    ],
)

PULL = """fn pull(own: vec4f, other: vec4f) -> f32 {
    let apart = other.xyz - own.xyz;
    return other.w * inverseSqrt(dot(apart, apart) + 0.01);
}
"""
BODIES_BY_SCALARS = """let body = vec4f(a[4u * id.x], a[4u * id.x + 1u], a[4u * id.x + 2u], 0.0);
var sum = 0.0;
for (var at = 0u; at < 4u * n; at += 4u) {
    sum += pull(body, vec4f(a[at], a[at + 1u], a[at + 2u], a[at + 3u]));
}
c[id.x] = sum;"""


def bodies(name: str, steps: int, count: int = 1, others: str = "tile[at]") -> Rung:
    """Each thread has `count` bodies, and the inner loop is unrolled `steps` times."""
    is_tiled = "tile" in others
    add = unrolled("i", count, "sums[i] += pull(owns[i], other);")
    body = f"""let first = group.x * {128 * count}u + lane;
var owns: array<vec4f, {count}>;
var sums: array<f32, {count}>;
{unrolled("i", count, "owns[i] = a[first + 128u * i];")}
for (var start = 0u; start < n; start += 128u) {{
    {"tile[lane] = a[start + lane]; workgroupBarrier();" * is_tiled}
    for (var next = 0u; next < 128u; next += {steps}u) {{
        {unrolled("j", steps, f"let at = next + j; let other = {others}; {add}")}
    }}
    {"workgroupBarrier();" * is_tiled}
}}
{unrolled("i", count, "c[first + 128u * i] = sums[i];")}"""
    declarations = PULL + shared("tile", 128, "vec4f") * is_tiled
    return Rung(name, "128", [f"n / {128 * count}"], body, declarations, "a")


NBODY = Ladder(
    "nbody",
    1 << 15,
    1 << 10,
    {"a": "4 * n", "c": "n"},
    [
        Rung("scalar loads", "128", ["n / 128"], BODIES_BY_SCALARS, PULL),
        bodies("vector loads", 1, others="a[start + at]"),
        bodies("unrolled", 8, others="a[start + at]"),
        bodies("tiled", 1),
        bodies("tiled, unrolled", 8),
        bodies("two each", 8, 2),
        bodies("eight each", 8, 8),
    ],
)


def direct_filter(name: str, each: Each) -> Rung:
    body = f"var sum = 0.0;\n{each('k', 32, 'sum += b[k] * a[id.x + k];')}\nc[id.x] = sum;"
    return Rung(name, "256", ["n / 256"], body)


def tiled_filter(name: str, values: int, each: Each, padding: str = "") -> Rung:
    """Each thread has a run of `values` results."""
    span = 256 * values
    add = unrolled("i", values, f"sums[i] += weight * tile[padded(lane * {values}u + i + k)];")
    body = f"""for (var at = lane; at < {span + 32}u; at += 256u) {{
    tile[padded(at)] = a[group.x * {span}u + at];
}}
workgroupBarrier();
var sums: array<f32, {values}>;
{each("k", 32, f"let weight = b[k]; {add}")}
{unrolled("i", values, f"c[id.x * {values}u + i] = sums[i];")}"""
    declarations = (
        shared("tile", span + 96) + f"fn padded(at: u32) -> u32 {{ return at{padding}; }}"
    )
    return Rung(name, "256", [f"n / {span}"], body, declarations)


FOUR_TAPS = """let weights = b[k];
let next = a[id.x + k + 1u];
sums += weights.x * last + weights.y * vec4f(last.yzw, next.x);
sums += weights.z * vec4f(last.zw, next.xy) + weights.w * vec4f(last.w, next.xyz);
last = next;"""
FILTER_IN_VECTORS = f"""var sums = vec4f(0.0);
var last = a[id.x];
{unrolled("k", 8, FOUR_TAPS)}
c[id.x] = sums;"""

FILTER = Ladder(
    "filter",
    1 << 22,
    1 << 15,
    {"a": "n + 32", "b": "32", "c": "n"},
    [
        direct_filter("in a loop", loop),
        direct_filter("unrolled", unrolled),
        tiled_filter("tiled", 1, loop),
        tiled_filter("four each", 4, loop),
        tiled_filter("padded", 4, loop, " + at / 32u"),
        tiled_filter("four each, unrolled", 4, unrolled),
        Rung("vector loads", "256", ["n / 1024"], FILTER_IN_VECTORS, vectors="abc"),
    ],
)


def nearest(name: str, each: Each, point: str, centre: str, vectors: str = "") -> Rung:
    """The squared distance from a point of 16 dimensions to the nearest of 64 centres."""
    count, element = (4, "vec4f") if vectors else (16, "f32")
    keep = each("d", count, f"point[d] = a[id.x * {count}u + d];")
    copy = f"for (var at = lane; at < {64 * count}u; at += 128u) {{ centres[at] = b[at]; }}"
    square = "dot(apart, apart)" if vectors else "apart * apart"
    add = f"let apart = {point} - {centre}[k * {count}u + d]; sum += {square};"
    is_shared = centre == "centres"
    body = f"""{f"var point: array<{element}, {count}>; {keep}" if "point" in point else ""}
{f"{copy} workgroupBarrier();" * is_shared}
var least = 1e30;
{loop("k", 64, f"var sum = 0.0; {each('d', count, add)} least = min(least, sum);")}
c[id.x] = least;"""
    declarations = shared("centres", 64 * count, element) * is_shared
    return Rung(name, "128", ["n / 128"], body, declarations, vectors)


NEAREST = Ladder(
    "nearest",
    1 << 18,
    1 << 12,
    {"a": "16 * n", "b": "1024", "c": "n"},
    [
        nearest("from the buffers", loop, "a[id.x * 16u + d]", "b"),
        nearest("point in an array", loop, "point[d]", "b"),
        nearest("unrolled", unrolled, "point[d]", "b"),
        nearest("shared centres", loop, "point[d]", "centres"),
        nearest("shared, unrolled", unrolled, "point[d]", "centres"),
        nearest("vector loads", unrolled, "point[d]", "b", "ab"),
        nearest("shared vectors", unrolled, "point[d]", "centres", "ab"),
    ],
)


def column_sums(name: str, across: int, down: int, steps: int = 1, vectors: str = "") -> Rung:
    """`down` threads share a column, and their loop is unrolled `steps` times."""
    width, element = (4, "vec4f") if vectors else (1, "f32")
    add = f"sum += a[(row + j * {down}u) * (n / {width}u) + id.x];"
    together = f"""parts[lane] = sum;
workgroupBarrier();
for (var step = {down // 2}u; step > 0u; step >>= 1u) {{
    if own.y < step {{ parts[lane] += parts[lane + step * {across}u]; }}
    workgroupBarrier();
}}
if own.y == 0u {{ c[id.x] = parts[lane]; }}"""
    body = f"""var sum = {element}(0.0);
for (var row = own.y; row < n; row += {down * steps}u) {{
    {unrolled("j", steps, add)}
}}
{together if down > 1 else "c[id.x] = sum;"}"""
    declarations = shared("parts", across * down, element) * (down > 1)
    return Rung(name, f"{across}, {down}", [f"n / {across * width}"], body, declarations, vectors)


COLUMNS = Ladder(
    "columns",
    4096,
    512,
    {"a": "n * n", "c": "n"},
    [
        column_sums("a thread to a column", 64, 1),
        column_sums("unrolled", 64, 1, steps=8),
        column_sums("a workgroup to a column", 1, 256),
        column_sums("eight threads to a column", 32, 8),
        column_sums("32 threads to a column", 32, 32),
        column_sums("32 threads, unrolled", 32, 32, steps=4),
        column_sums("vector loads", 8, 128, steps=4, vectors="ac"),
    ],
)

LADDERS = [SOFTMAX, SCAN, NBODY, FILTER, NEAREST, COLUMNS]
