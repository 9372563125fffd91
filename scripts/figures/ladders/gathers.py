"""Ladders of kernels in which each result is made from a few neighbouring or chosen values."""

from ladders.parts import Each, Ladder, Rung, loop, shared, unrolled


def direct_pool(name: str, each: Each, axes: str = "xy", side: int = 16) -> Rung:
    """The greatest value of each square of 4 by 4."""
    tap = "most = max(most, a[(4u * at.y + y) * n + 4u * at.x + x]);"
    body = f"""let at = id.{axes};
var most = 0.0;
{each("y", 4, each("x", 4, tap))}
c[at.y * (n / 4u) + at.x] = most;"""
    return Rung(name, f"{side}, {side}", [f"n / {4 * side}"] * 2, body)


def pool_in_vectors(name: str, each: Each) -> Rung:
    body = f"""var most = vec4f(0.0);
{each("y", 4, "most = max(most, a[(4u * id.y + y) * (n / 4u) + id.x]);")}
c[id.y * (n / 4u) + id.x] = max(max(most.x, most.y), max(most.z, most.w));"""
    return Rung(name, "16, 16", ["n / 64", "n / 64"], body, vectors="a")


POOL_BY_COLUMNS = f"""var most = 0.0;
{unrolled("y", 4, "most = max(most, a[(4u * id.y + y) * n + id.x]);")}
tops[lane] = most;
workgroupBarrier();
if lane < 64u {{
    most = 0.0;
    {unrolled("x", 4, "most = max(most, tops[4u * lane + x]);")}
    c[id.y * (n / 4u) + group.x * 64u + lane] = most;
}}"""

POOL = Ladder(
    "pool",
    4096,
    256,
    {"a": "n * n", "c": "n * n / 16"},
    [
        direct_pool("by columns", loop, "yx"),
        direct_pool("small workgroups", loop, side=4),
        direct_pool("by rows", loop),
        direct_pool("unrolled", unrolled),
        Rung("through a tile", "256", ["n / 256", "n / 4"], POOL_BY_COLUMNS, shared("tops", 256)),
        pool_in_vectors("vector loads", loop),
        pool_in_vectors("vector loads, unrolled", unrolled),
    ],
)


def polynomial(name: str, each: Each, values: int = 1, terms: str = "b", width: int = 1) -> Rung:
    """Of degree 63, by Horner's rule. Each thread has `values` vectors of `width`."""
    element = "vec4f" if width == 4 else "f32"
    at = f"group.x * {256 * values}u + 256u * i + lane"
    turn = unrolled("i", values, "sums[i] = sums[i] * xs[i] + term;")
    is_shared = terms != "b"
    body = f"""{"if lane < 64u { terms[lane] = b[lane]; } workgroupBarrier();" * is_shared}
var xs: array<{element}, {values}>;
var sums: array<{element}, {values}>;
{unrolled("i", values, f"xs[i] = a[{at}];")}
{each("k", 64, f"let term = {terms}[k]; {turn}")}
{unrolled("i", values, f"c[{at}] = sums[i];")}"""
    groups = [f"n / {256 * values * width}"]
    return Rung(name, "256", groups, body, shared("terms", 64) * is_shared, "ac" * (width == 4))


POLYNOMIAL = Ladder(
    "polynomial",
    1 << 22,
    1 << 16,
    {"a": "n", "b": "64", "c": "n"},
    [
        polynomial("in a loop", loop),
        polynomial("shared terms", loop, terms="terms"),
        polynomial("unrolled", unrolled),
        polynomial("two each", loop, 2),
        polynomial("vectors", loop, width=4),
        polynomial("four vectors each", loop, 4, width=4),
        polynomial("vectors, shared, unrolled", unrolled, terms="terms", width=4),
    ],
)


def small_products(name: str, each: Each, rows: int, columns: int, is_tiled: bool = False) -> Rung:
    """Of many matrices of 8 by 8. Each thread has `rows` by `columns` results."""
    threads = 64 // (rows * columns)
    left, right = ("lefts", "rights") if is_tiled else ("a", "b")
    copy = "lefts[lane] = a[id.x]; rights[lane] = b[id.x]; workgroupBarrier();"
    add = f"sum += {left}[start + row * 8u + k] * {right}[start + k * 8u + column];"
    result = f"""let row = part / {8 // columns}u * {rows}u + i;
let column = part % {8 // columns}u * {columns}u + j;
var sum = 0.0;
{each("k", 8, add)}
c[first + row * 8u + column] = sum;"""
    body = f"""let first = id.x / {threads}u * 64u;
let start = {"lane / 64u * 64u" if is_tiled else "first"};
let part = id.x % {threads}u;
{copy * is_tiled}
{each("i", rows, each("j", columns, result))}"""
    tiles = (shared("lefts", 128) + shared("rights", 128)) * is_tiled
    return Rung(name, "128", [f"n * {threads} / 128"], body, tiles)


ROW_TIMES_MATRIX = "sum += a[id.x / 2u * 2u + k / 4u][k % 4u] * b[first + 2u * k + id.x % 2u];"
PRODUCTS_IN_VECTORS = f"""let first = id.x / 16u * 16u;
var sum = vec4f(0.0);
{unrolled("k", 8, ROW_TIMES_MATRIX)}
c[id.x] = sum;"""

BATCHED = Ladder(
    "batched",
    1 << 15,
    1 << 10,
    {"a": "64 * n", "b": "64 * n", "c": "64 * n"},
    [
        small_products("a thread to a matrix", loop, 8, 8),
        small_products("a thread to a row", loop, 1, 8),
        small_products("a thread to a row, unrolled", unrolled, 1, 8),
        small_products("a thread to a value", loop, 1, 1),
        small_products("tiled", loop, 1, 1, is_tiled=True),
        small_products("tiled, unrolled", unrolled, 1, 1, is_tiled=True),
        Rung("vectors", "128", ["n / 8"], PRODUCTS_IN_VECTORS, vectors="abc"),
    ],
)


def bags(name: str, each: Each, threads: int, width: int = 1, is_shared: bool = False) -> Rung:
    """Sums 16 random rows of 64 values. `threads` share a bag."""
    row = "u32(b[{}] * f32(n - 1u))"
    copy = f"if lane < {16 * 128 // threads}u {{ rows[lane] = "
    copy += row.format(f"group.x * {16 * 128 // threads}u + lane") + "; } workgroupBarrier();"
    chosen = f"rows[lane / {threads}u * 16u + k]" if is_shared else row.format("bag * 16u + k")
    length = 64 // width
    result = f"""let column = id.x % {threads}u + {threads}u * i;
var sum = {"vec4f" if width == 4 else "f32"}(0.0);
{each("k", 16, f"sum += a[{chosen} * {length}u + column];")}
c[bag * {length}u + column] = sum;"""
    body = f"""let bag = id.x / {threads}u;
{copy * is_shared}
{loop("i", length // threads, result)}"""
    declarations = shared("rows", 128, "u32") * is_shared
    return Rung(name, "128", [f"n * {threads} / 128"], body, declarations, "ac" * (width == 4))


BAGS = Ladder(
    "bags",
    1 << 15,
    1 << 10,
    {"a": "64 * n", "b": "16 * n", "c": "64 * n"},
    [
        bags("a thread to a bag", loop, 1),
        bags("eight threads to a bag", loop, 8),
        bags("a thread to a value", loop, 64),
        bags("shared indexes", loop, 64, is_shared=True),
        bags("unrolled", unrolled, 64),
        bags("vectors", loop, 16, 4),
        bags("vectors, shared, unrolled", unrolled, 16, 4, is_shared=True),
    ],
)


def ranks(name: str, steps: int, values: int = 1, others: str = "tile[at]") -> Rung:
    """How many of its block of 256 are less than each value. The loop is unrolled `steps` times."""
    threads = 256 // values
    is_tiled = "tile" in others
    keep = f"owns[i] = a[first + {threads}u * i + lane];"
    keep += f"tile[{threads}u * i + lane] = owns[i];" * is_tiled
    count = unrolled("i", values, "counts[i] += u32(other < owns[i]);")
    body = f"""let first = group.x * 256u;
var owns: array<f32, {values}>;
var counts: array<u32, {values}>;
{unrolled("i", values, keep)}
{"workgroupBarrier();" * is_tiled}
for (var next = 0u; next < 256u; next += {steps}u) {{
    {unrolled("j", steps, f"let at = next + j; let other = {others}; {count}")}
}}
{unrolled("i", values, f"c[first + {threads}u * i + lane] = f32(counts[i]);")}"""
    return Rung(name, str(threads), ["n / 256"], body, shared("tile", 256) * is_tiled)


RANKS = Ladder(
    "ranks",
    1 << 20,
    1 << 14,
    {"a": "n", "c": "n"},
    [
        ranks("from the buffer", 1, others="a[first + at]"),
        ranks("unrolled", 8, others="a[first + at]"),
        ranks("tiled", 1),
        ranks("tiled, unrolled", 8),
        ranks("two each", 8, 2),
        ranks("eight each, in a loop", 1, 8),
        ranks("eight each", 8, 8),
    ],
)


def window(name: str, each: Each, rows: int, across: int = 256, width: int = 1) -> Rung:
    """Sums 16 rows down each column. Each thread has `rows` results, and slides the sum on."""
    at = f"(first + {{}}) * (n / {width}u) + id.x"
    slide = (
        f"c[{at.format('i')}] = sum; sum += a[{at.format('i + 16u')}] - a[{at.format('i')}];"
        if rows > 1
        else f"c[{at.format('i')}] = sum;"
    )
    body = f"""let first = id.y * {rows}u;
var sum = {"vec4f" if width == 4 else "f32"}(0.0);
{each("k", 16, f"sum += a[{at.format('k')}];")}
{each("i", rows, slide)}"""
    groups = [f"n / {across * width}", f"n / {rows * 256 // across}"]
    return Rung(name, f"{across}, {256 // across}", groups, body, vectors="ac" * (width == 4))


WINDOW = Ladder(
    "window",
    2048,
    256,
    {"a": "n * (n + 16)", "c": "n * n"},
    [
        window("by rows", loop, 1),
        window("in squares", loop, 1, 16),
        window("unrolled", unrolled, 1, 16),
        window("sliding over 8", loop, 8),
        window("sliding over 128", loop, 128),
        window("sliding over 8, unrolled", unrolled, 8),
        window("vectors", unrolled, 8, 32, 4),
    ],
)

LADDERS = [POOL, POLYNOMIAL, BATCHED, BAGS, RANKS, WINDOW]
