"""Ladders of a matmul, a reduction, a transpose, a stencil, a histogram and a matvec."""

from ladders.parts import Each, Ladder, Rung, loop, shared, tree, unrolled


def plain_product(name: str, axes: str) -> Rung:
    body = f"""let at = id.{axes};
var sum = 0.0;
for (var k = 0u; k < n; k++) {{ sum += a[at.y * n + k] * b[k * n + at.x]; }}
c[at.y * n + at.x] = sum;"""
    return Rung(name, "16, 16", ["n / 16", "n / 16"], body)


def tiled_product(name: str, each: Each) -> Rung:
    body = f"""var sum = 0.0;
for (var start = 0u; start < n; start += 16u) {{
    rows[own.y * 16u + own.x] = a[id.y * n + start + own.x];
    columns[own.y * 16u + own.x] = b[(start + own.y) * n + id.x];
    workgroupBarrier();
    {each("k", 16, "sum += rows[own.y * 16u + k] * columns[k * 16u + own.x];")}
    workgroupBarrier();
}}
c[id.y * n + id.x] = sum;"""
    tiles = shared("rows", 256) + shared("columns", 256)
    return Rung(name, "16, 16", ["n / 16", "n / 16"], body, tiles)


def blocked_product(name: str, side: int, each: Each) -> Rung:
    """Each thread has `side` by `side` results, in a local array."""
    span = 16 * side
    load = f"""rows[(own.y + 16u * i) * 16u + own.x] = a[(at.y + 16u * i) * n + start + own.x];
columns[own.y * {span}u + own.x + 16u * i] = b[(start + own.y) * n + at.x + 16u * i];"""
    fetch = f"""left[i] = rows[(own.y + 16u * i) * 16u + k];
right[i] = columns[k * {span}u + own.x + 16u * i];"""
    add = f"sums[i * {side}u + j] += left[i] * right[j];"
    store = f"c[(at.y + 16u * i) * n + at.x + 16u * j] = sums[i * {side}u + j];"
    body = f"""let at = group.xy * {span}u + own.xy;
var sums: array<f32, {side * side}>;
var left: array<f32, {side}>;
var right: array<f32, {side}>;
for (var start = 0u; start < n; start += 16u) {{
    {each("i", side, load)}
    workgroupBarrier();
    for (var k = 0u; k < 16u; k++) {{
        {each("i", side, fetch)}
        {each("i", side, each("j", side, add))}
    }}
    workgroupBarrier();
}}
{each("i", side, each("j", side, store))}"""
    tiles = shared("rows", 16 * span) + shared("columns", 16 * span)
    return Rung(name, "16, 16", [f"n / {span}", f"n / {span}"], body, tiles)


MATMUL = Ladder(
    "matmul",
    2048,
    128,
    {"a": "n * n", "b": "n * n", "c": "n * n"},
    [
        plain_product("by columns", "yx"),
        plain_product("by rows", "xy"),
        tiled_product("tiled", loop),
        tiled_product("tiled, unrolled", unrolled),
        blocked_product("4 by 4 each", 4, loop),
        blocked_product("4 by 4 each, unrolled", 4, unrolled),
        blocked_product("8 by 8 each, unrolled", 8, unrolled),
    ],
)


def block_sum(name: str, threads: int, load: str, reduce: str, vectors: str = "") -> Rung:
    body = f"{load}\n{reduce}\nif lane == 0u {{ c[group.x] = parts[0]; }}"
    return Rung(name, str(threads), ["n / 1024"], body, shared("parts", threads), vectors)


def doubling(step: str) -> str:
    return f"""workgroupBarrier();
for (var step = 1u; step < 1024u; step *= 2u) {{
    {step}
    workgroupBarrier();
}}"""


ONE_EACH = "parts[lane] = a[id.x];"
BY_SUBGROUPS = """let sum = subgroupAdd(dot(a[id.x], vec4f(1.0)));
if seat == 0u { parts[lane / width] = sum; }
workgroupBarrier();
if lane == 0u { for (var at = 1u; at < 256u / width; at++) { parts[0] += parts[at]; } }"""

REDUCTION = Ladder(
    "reduction",
    1 << 24,
    1 << 16,
    {"a": "n", "c": "n / 1024"},
    [
        block_sum(
            "scattered threads",
            1024,
            ONE_EACH,
            doubling("if lane % (2u * step) == 0u { parts[lane] += parts[lane + step]; }"),
        ),
        block_sum(
            "scattered addresses",
            1024,
            ONE_EACH,
            doubling(
                "let at = 2u * step * lane;\nif at < 1024u { parts[at] += parts[at + step]; }"
            ),
        ),
        block_sum("halving", 1024, ONE_EACH, tree(1024)),
        block_sum(
            "four each",
            256,
            f"var sum = 0.0;\n{loop('i', 4, 'sum += a[group.x * 1024u + i * 256u + lane];')}\n"
            "parts[lane] = sum;",
            tree(256),
        ),
        block_sum(
            "sixteen each",
            64,
            f"var sum = 0.0;\n{loop('i', 16, 'sum += a[group.x * 1024u + i * 64u + lane];')}\n"
            "parts[lane] = sum;",
            tree(64),
        ),
        block_sum("vector loads", 256, "parts[lane] = dot(a[id.x], vec4f(1.0));", tree(256), "a"),
        block_sum("subgroups", 256, BY_SUBGROUPS, "", "a"),
    ],
)


def tiled_transpose(name: str, pitch: int, rows: int, each: Each) -> Rung:
    row = f"let row = own.y + {rows}u * i;"
    load = f"tile[row * {pitch}u + own.x] = a[(corner.y + row) * n + corner.x + own.x];"
    store = f"c[(corner.x + row) * n + corner.y + own.x] = tile[own.x * {pitch}u + row];"
    body = f"""let corner = group.xy * 32u;
{each("i", 32 // rows, row + load)}
workgroupBarrier();
{each("i", 32 // rows, row + store)}"""
    return Rung(name, f"32, {rows}", ["n / 32", "n / 32"], body, shared("tile", 32 * pitch))


ONE_VALUE = "c[id.x * n + id.y] = a[id.y * n + id.x];"
IN_REGISTERS = f"""var block: mat4x4f;
{unrolled("i", 4, "block[i] = a[(4u * id.y + i) * (n / 4u) + id.x];")}
let turned = transpose(block);
{unrolled("i", 4, "c[(4u * id.x + i) * (n / 4u) + id.y] = turned[i];")}"""

TRANSPOSE = Ladder(
    "transpose",
    2048,
    256,
    {"a": "n * n", "c": "n * n"},
    [
        Rung("by rows", "256", ["n / 256", "n"], ONE_VALUE),
        Rung("in squares", "8, 8", ["n / 8", "n / 8"], ONE_VALUE),
        tiled_transpose("tiled", 32, 32, unrolled),
        tiled_transpose("padded", 33, 32, unrolled),
        tiled_transpose("four each", 33, 8, loop),
        tiled_transpose("four each, unrolled", 33, 8, unrolled),
        Rung("vectors", "8, 8", ["n / 32", "n / 32"], IN_REGISTERS, vectors="ac"),
    ],
)


def direct_stencil(name: str, each: Each, axes: str = "xy") -> Rung:
    tap = """let place = min(at + vec2u(x, y), vec2u(n - 1u));
sum += b[y * 7u + x] * a[place.y * n + place.x];"""
    body = f"""let at = id.{axes};
var sum = 0.0;
{each("y", 7, each("x", 7, tap))}
c[at.y * n + at.x] = sum;"""
    return Rung(name, "16, 16", ["n / 16", "n / 16"], body)


def tiled_stencil(name: str, each: Each, rows: int) -> Rung:
    """Each thread has `rows` results, one below the other."""
    height = 16 * rows + 6
    add = f"sums[i] += weight * tile[(own.y * {rows}u + i + y) * 22u + own.x + x];"
    tap = f"let weight = b[y * 7u + x];\n{unrolled('i', rows, add)}"
    body = f"""let corner = group.xy * vec2u(16u, {16 * rows}u);
for (var at = lane; at < {22 * height}u; at += 256u) {{
    let place = min(corner + vec2u(at % 22u, at / 22u), vec2u(n - 1u));
    tile[at] = a[place.y * n + place.x];
}}
workgroupBarrier();
var sums: array<f32, {rows}>;
{each("y", 7, each("x", 7, tap))}
{unrolled("i", rows, f"c[(id.y * {rows}u + i) * n + id.x] = sums[i];")}"""
    return Rung(name, "16, 16", ["n / 16", f"n / {16 * rows}"], body, shared("tile", 22 * height))


STENCIL = Ladder(
    "stencil",
    2048,
    128,
    {"a": "n * n", "b": "49", "c": "n * n"},
    [
        direct_stencil("by columns", loop, "yx"),
        direct_stencil("by rows", loop),
        direct_stencil("unrolled", unrolled),
        tiled_stencil("tiled", loop, 1),
        tiled_stencil("tiled, unrolled", unrolled, 1),
        tiled_stencil("four each", loop, 4),
        tiled_stencil("four each, unrolled", unrolled, 4),
    ],
)


def local_histogram(name: str, values: int, count: str, copies: int = 1, vectors: str = "") -> Rung:
    """Each thread counts `values`, in one of its workgroup's `copies` of the bins."""
    body = f"""{unrolled("i", copies, "atomicStore(&bins[i * 256u + lane], 0u);")}
workgroupBarrier();
let first = group.x * {256 * values // (4 if vectors else 1)}u + lane;
let copy = lane / 32u % {copies}u * 256u;
{count}
workgroupBarrier();
var sum = 0u;
{unrolled("i", copies, "sum += atomicLoad(&bins[i * 256u + lane]);")}
atomicAdd(&c[lane], sum);"""
    bins = shared("bins", 256 * copies, "atomic<u32>")
    return Rung(name, "256", [f"n / {256 * values}"], body, bins, vectors, "atomic<u32>")


COUNT = "atomicAdd(&bins[copy + u32(a[first + i * 256u] * 255.0)], 1u);"
COUNT_FOUR = "let four = vec4u(a[first + i * 256u] * 255.0);\n" + unrolled(
    "j", 4, "atomicAdd(&bins[copy + four[j]], 1u);"
)
COUNT_DIRECTLY = "atomicAdd(&c[u32(a[id.x] * 255.0)], 1u);"

HISTOGRAM = Ladder(
    "histogram",
    1 << 23,
    1 << 17,
    {"a": "n", "c": "256"},
    [
        Rung("in the buffer", "256", ["n / 256"], COUNT_DIRECTLY, output="atomic<u32>"),
        local_histogram("in the workgroup", 1, unrolled("i", 1, COUNT)),
        local_histogram("four each", 4, loop("i", 4, COUNT)),
        local_histogram("32 each", 32, loop("i", 32, COUNT)),
        local_histogram("32 each, unrolled", 32, unrolled("i", 32, COUNT)),
        local_histogram("vector loads", 32, loop("i", 8, COUNT_FOUR), vectors="a"),
        local_histogram("eight copies", 32, loop("i", 8, COUNT_FOUR), 8, "a"),
    ],
)


def row_product(name: str, threads: int, rows: int, steps: int = 1, vectors: str = "") -> Rung:
    """A workgroup has `rows` rows, and its loop is unrolled `steps` times."""
    product = "dot(a[row * length + at], value)" if vectors else "a[row * length + at] * value"
    add = unrolled("i", rows, f"let row = group.x * {rows}u + i;\nsums[i] += {product};")
    finish = f"parts[lane] = sums[i];\n{tree(threads)}\n"
    finish += f"if lane == 0u {{ c[group.x * {rows}u + i] = parts[0]; }}"
    body = f"""let length = n / {4 if vectors else 1}u;
var sums: array<f32, {rows}>;
for (var start = lane; start < length; start += {threads * steps}u) {{
    {unrolled("j", steps, f"let at = start + j * {threads}u; let value = b[at]; {add}")}
}}
{unrolled("i", rows, finish)}"""
    return Rung(name, str(threads), [f"n / {rows}"], body, shared("parts", threads), vectors)


WHOLE_ROW = """var sum = 0.0;
for (var at = 0u; at < n; at++) { sum += a[id.x * n + at] * b[at]; }
c[id.x] = sum;"""

MATVEC = Ladder(
    "matvec",
    4096,
    512,
    {"a": "n * n", "b": "n", "c": "n"},
    [
        Rung("a thread to a row", "64", ["n / 64"], WHOLE_ROW),
        row_product("32 threads to a row", 32, 1),
        row_product("unrolled", 32, 1, steps=4),
        row_product("512 threads to a row", 512, 1),
        row_product("128 threads to a row", 128, 1),
        row_product("vector loads", 128, 1, vectors="ab"),
        row_product("four rows", 128, 4, vectors="ab"),
    ],
)

LADDERS = [MATMUL, REDUCTION, TRANSPOSE, STENCIL, HISTOGRAM, MATVEC]
