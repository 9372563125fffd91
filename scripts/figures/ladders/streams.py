"""Ladders of kernels that stream their data, with little work on each value."""

from ladders.parts import Each, Ladder, Rung, loop, shared, tree, unrolled


def blend(name: str, each: Each, values: int, width: int = 1, are_adjacent: bool = False) -> Rung:
    """Each thread mixes `values` vectors of `width`."""
    at = f"id.x * {values}u + i" if are_adjacent else f"(group.x * {values}u + i) * 128u + lane"
    body = each("i", values, f"let at = {at}; c[at] = a[at] + b[at] * (1.0 - a[at]);")
    return Rung(name, "128", [f"n / {128 * values * width}"], body, vectors="abc" * (width == 4))


BLEND = Ladder(
    "blend",
    1 << 21,
    1 << 16,
    {"a": "n", "b": "n", "c": "n"},
    [
        blend("a run to a thread", loop, 32, are_adjacent=True),
        blend("strided", loop, 32),
        blend("one each", unrolled, 1),
        blend("four each", loop, 4),
        blend("four each, unrolled", unrolled, 4),
        blend("vectors", unrolled, 1, 4),
        blend("two vectors each", unrolled, 2, 4),
    ],
)


def norm(name: str, each: Each, threads: int, width: int = 1, keeps: bool = False) -> Rung:
    """Divides each row of 512 by its root mean square. `threads` share a row."""
    turns = 512 // (threads * width)
    is_alone = threads == 1
    at = f"{'id.x' if is_alone else 'group.x'} * {512 // width}u + {threads}u * i"
    at += "" if is_alone else " + lane"
    square = "dot(value, value)" if width == 4 else "value * value"
    total = "" if is_alone else f"parts[lane] = sum; {tree(threads)} sum = parts[0];"
    kept = f"var kept: array<{'vec4f' if width == 4 else 'f32'}, {turns}>;"
    body = f"""{kept * keeps}
var sum = 0.0;
{each("i", turns, f"let value = a[{at}]; {'kept[i] = value;' * keeps} sum += {square};")}
{total}
let scale = inverseSqrt(sum / 512.0);
{each("i", turns, f"c[{at}] = scale * {'kept[i]' if keeps else f'a[{at}]'};")}"""
    workgroup, groups = ("64", "n / 64") if is_alone else (str(threads), "n")
    parts = "" if is_alone else shared("parts", threads)
    return Rung(name, workgroup, [groups], body, parts, "ac" * (width == 4))


NORMS = Ladder(
    "norms",
    4096,
    128,
    {"a": "512 * n", "c": "512 * n"},
    [
        norm("a thread to a row", loop, 1),
        norm("a thread to a row, vectors", loop, 1, 4),
        norm("a thread to two values", loop, 256),
        norm("narrow workgroups", loop, 64),
        norm("kept in registers", loop, 64, keeps=True),
        norm("unrolled", unrolled, 64, keeps=True),
        norm("vectors", unrolled, 32, 4, keeps=True),
    ],
)


def planes_directly(name: str, each: Each, threads: int) -> Rung:
    """Splits records of 16 values into 16 planes. `threads` share a record."""
    move = f"let k = id.x % {threads}u + {threads}u * i; c[k * n + record] = a[record * 16u + k];"
    body = f"let record = id.x / {threads}u;\n{each('i', 16 // threads, move)}"
    return Rung(name, "128", [f"n * {threads} / 128"], body)


def planes_through_a_tile(name: str, each: Each, stride: int) -> Rung:
    load = "let at = 128u * i + lane;"
    load += f"tile[at / 16u * {stride}u + at % 16u] = a[group.x * 2048u + at];"
    body = f"""{each("i", 16, load)}
workgroupBarrier();
{each("k", 16, f"c[k * n + id.x] = tile[lane * {stride}u + k];")}"""
    return Rung(name, "128", ["n / 128"], body, shared("tile", 128 * stride))


SPLIT_VECTOR = unrolled("k", 4, "c[(4u * i + k) * n + id.x] = four[k];")
PLANES_FROM_VECTORS = unrolled("i", 4, f"let four = a[id.x * 4u + i]; {SPLIT_VECTOR}")

PLANES = Ladder(
    "planes",
    1 << 17,
    1 << 12,
    {"a": "16 * n", "c": "16 * n"},
    [
        planes_directly("a thread to a value", unrolled, 16),
        planes_directly("a thread to a record", loop, 1),
        planes_directly("unrolled", unrolled, 1),
        Rung("vector loads", "128", ["n / 128"], PLANES_FROM_VECTORS, vectors="a"),
        planes_through_a_tile("tiled", loop, 16),
        planes_through_a_tile("padded", loop, 17),
        planes_through_a_tile("padded, unrolled", unrolled, 17),
    ],
)


def distances(name: str, each: Each, rows: int, is_tiled: bool = False, width: int = 1) -> Rung:
    """Between all points of `a` and of `b`, in 32 dimensions. Each thread has `rows` results."""
    length = 32 // width
    copy = "let at = 256u * i + lane; points[at / 32u * 33u + at % 32u] = b[group.x * 1024u + at];"
    other = "points[own.x * 33u + k]" if is_tiled else f"b[id.x * {length}u + k]"
    size = "dot(abs(step), vec4f(1.0))" if width == 4 else "abs(step)"
    add = f"let step = a[(id.y * {rows}u + j) * {length}u + k] - other; sums[j] += {size};"
    body = f"""{(unrolled("i", 4, copy) + "workgroupBarrier();") * is_tiled}
var sums: array<f32, {rows}>;
{each("k", length, f"let other = {other}; {unrolled('j', rows, add)}")}
{unrolled("j", rows, f"c[(id.y * {rows}u + j) * n + id.x] = sums[j];")}"""
    tile = shared("points", 32 * 33) * is_tiled
    return Rung(name, "32, 8", ["n / 32", f"n / {8 * rows}"], body, tile, "ab" * (width == 4))


DISTANCES = Ladder(
    "distances",
    1024,
    128,
    {"a": "32 * n", "b": "32 * n", "c": "n * n"},
    [
        distances("plain", loop, 1),
        distances("four rows each", loop, 4),
        distances("vectors", loop, 4, width=4),
        distances("tiled", loop, 1, is_tiled=True),
        distances("tiled, unrolled", unrolled, 1, is_tiled=True),
        distances("tiled, four rows each", loop, 4, is_tiled=True),
        distances("tiled, eight rows each, unrolled", unrolled, 8, is_tiled=True),
    ],
)


def enlarge(name: str, each: Each, across: int, down: int, workgroup: tuple[int, int]) -> Rung:
    """Four times each way, with a bilinear filter. Each thread has `across` by `down` results."""
    pixel = """let to = first + vec2(x, y);
let share = vec2f(to % 4u) / 4.0;
c[to.y * n + to.x] = mix(mix(near.x, near.y, share.x), mix(near.z, near.w, share.x), share.y);"""
    body = f"""let first = id.xy * vec2({across}u, {down}u);
let row = n / 4u + 1u;
let at = first.y / 4u * row + first.x / 4u;
let near = vec4(a[at], a[at + 1u], a[at + row], a[at + row + 1u]);
{each("y", down, each("x", across, pixel))}"""
    groups = [f"n / {across * workgroup[0]}", f"n / {down * workgroup[1]}"]
    return Rung(name, "{}, {}".format(*workgroup), groups, body)


ENLARGE = Ladder(
    "enlarge",
    2048,
    256,
    {"a": "(n / 4 + 1) ^ 2", "c": "n * n"},
    [
        enlarge("tall workgroups", unrolled, 1, 1, (2, 32)),
        enlarge("square workgroups", unrolled, 1, 1, (8, 8)),
        enlarge("wide workgroups", unrolled, 1, 1, (64, 4)),
        enlarge("a square each", loop, 4, 4, (32, 4)),
        enlarge("a square each, unrolled", unrolled, 4, 4, (32, 4)),
        enlarge("a column each", loop, 1, 4, (64, 4)),
        enlarge("a column each, unrolled", unrolled, 1, 4, (64, 4)),
    ],
)


def decay(name: str, steps: int, threads: int, width: int = 1, is_ahead: bool = False) -> Rung:
    """A running average over 128 steps for each channel. The loop is unrolled `steps` times."""
    element = "vec4f" if width == 4 else "f32"
    at = f"(time + j) * (n / {width}u) + id.x"
    ahead = f"var next: array<{element}, {steps}>; {unrolled('j', steps, f'next[j] = a[{at}];')}"
    value = "next[j]" if is_ahead else f"a[{at}]"
    body = f"""var state = {element}(0.0);
for (var time = 0u; time < 128u; time += {steps}u) {{
    {ahead * is_ahead}
    {unrolled("j", steps, f"state = 0.75 * state + {value}; c[{at}] = state;")}
}}"""
    return Rung(name, str(threads), [f"n / {threads * width}"], body, vectors="ac" * (width == 4))


DECAY = Ladder(
    "decay",
    1 << 15,
    1 << 10,
    {"a": "128 * n", "c": "128 * n"},
    [
        decay("narrow workgroups", 1, 8),
        decay("plain", 1, 128),
        decay("unrolled", 4, 128),
        decay("four loads ahead", 4, 128, is_ahead=True),
        decay("sixteen loads ahead", 16, 128, is_ahead=True),
        decay("vectors", 1, 64, 4),
        decay("vectors, eight loads ahead", 8, 64, 4, is_ahead=True),
    ],
)

LADDERS = [BLEND, NORMS, PLANES, DISTANCES, ENLARGE, DECAY]
