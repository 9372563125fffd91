"""Ladders of kernels from imaging, games and the processing of data."""

from ladders.parts import BARRIER, Each, Ladder, Rung, loop, shared, spread, unrolled


def triangle(outer: str, inner: str, count: int, body: str) -> str:
    """Unrolls a body for each `outer` below `count` and each `inner` up to it."""
    return "\n".join(
        f"{{ const {outer} = {value}u; {unrolled(inner, value + 1, body)} }}"
        for value in range(count)
    )


PIXEL = """fn pixel(at: vec2i) -> f32 {
    let inside = vec2u(clamp(at, vec2(0), vec2(i32(n) - 1)));
    return a[inside.y * n + inside.x];
}
"""


def find_corners(name: str, each: Each, stages: int = 0, rows: int = 1, down: int = 8) -> Rung:
    """Harris's response over 5 by 5. Up to three `stages` are shared: pixels, slopes, row sums."""
    size, high = 32 * down, down * rows

    def near(x: int, y: int) -> str:
        if stages:
            return f"tile[(spot.y + {y}u) * 38u + spot.x + {x}u]"
        return f"pixel(corner + vec2i(spot) + vec2({x - 3}, {y - 3}))"

    sobel = f"""let falling = {near(2, 2)} - {near(0, 0)}; let rising = {near(2, 0)} - {near(0, 2)};
let slope = 0.125 * vec2(falling + rising + 2.0 * ({near(2, 1)} - {near(0, 1)}),
    falling - rising + 2.0 * ({near(1, 2)} - {near(1, 0)}));"""
    fetch = "let slope = slopes[spot.y * 36u + spot.x];" if stages > 1 else sobel
    add = f"let spot = start + vec2(x, 0u); {fetch} line += slope.xxy * slope.xyy;"
    line = f"var line = vec3(0.0); {each('x', 5, add)}"
    copy = "tile[at] = pixel(corner - 3 + vec2i(vec2(at % 38u, at / 38u)));"
    derive = f"let spot = vec2(at % 36u, at / 36u); {sobel} slopes[at] = slope;"
    total = f"let start = vec2(at % 32u, at / 32u); {line} lines[at] = line;"
    fills = [
        spread(38 * (high + 6), size, copy),
        spread(36 * (high + 4), size, derive),
        spread(32 * (high + 4), size, total),
    ]
    tiles = [
        shared("tile", 38 * (high + 6)),
        shared("slopes", 36 * (high + 4), "vec2f"),
        shared("lines", 32 * (high + 4), "vec3f"),
    ]
    row = f"""let start = vec2(own.x, own.y * {rows}u + y);
{"let line = lines[start.y * 32u + start.x];" if stages > 2 else line}"""
    window = each("y", 5, row + "sums[0] += line;")
    if rows > 1:
        window = ""
        for y in range(rows + 4):
            adds = " ".join(f"sums[{r}] += line;" for r in range(rows) if r <= y < r + 5)
            window += f"{{ const y = {y}u; {row} {adds} }}\n"
    store = f"""let m = sums[r]; let trace = m.x + m.z;
c[(id.y * {rows}u + r) * n + id.x] = 4.0 + m.x * m.z - m.y * m.y - 0.04 * trace * trace;"""
    body = f"""let corner = vec2i(group.xy * vec2(32u, {high}u)); {" ".join(fills[:stages])}
var sums = array<vec3f, {rows}>(); {window} {unrolled("r", rows, store)}"""
    groups = ["n / 32", f"n / {high}"]
    return Rung(name, f"32, {down}", groups, body, PIXEL + "".join(tiles[:stages]))


HARRIS = [
    find_corners("plain", loop),
    find_corners("a tile of pixels", loop, 1),
    find_corners("slopes made once", loop, 2),
    find_corners("unrolled", unrolled, 2),
    find_corners("separable sums", unrolled, 3),
    find_corners("four pixels each, row sums in registers", unrolled, 2, 4),
    find_corners("eight each, smaller workgroups", unrolled, 2, 8, 4),
]

LIFTS = "const LIFTS = array(-1.5861343f, -0.05298012, 0.8829111, 0.44350687);\n"


def lift(cell: str) -> str:
    """Lifting step `s` on pair `p` of a mirrored line. `cell` names a sample of the line."""
    before, after = cell.format("u32(abs(i32(i) - 1))"), cell.format("31u - u32(abs(30 - i32(i)))")
    return f"""let i = 2u * p + 1u - s % 2u;
{cell.format("i")} += LIFTS[s] * ({before} + {after});"""


def lift_by_pair(name: str, tiled: bool) -> Rung:
    """The 9/7 wavelet of JPEG 2000 on a tile of 32 by 32. Threads meet after each lifting step."""
    cell, meet = ("tile[{}]", BARRIER) if tiled else ("c[first + {}]", "storageBarrier();")
    down = "let line = lane % 32u; let p = q * 8u + lane / 32u;"
    down += lift(cell.format("({}) * 32u + line"))
    along = "let line = q * 16u + lane / 16u; let p = lane % 16u;"
    along += lift(cell.format("line * 32u + ({})"))
    place, mine = "let at = q * 256u + lane;", cell.format("at")
    body = f"""let first = group.x * 1024u; {loop("q", 4, f"{place} {mine} = a[first + at];")}
{meet} {loop("s", 4, loop("q", 2, down) + meet)} {loop("s", 4, loop("q", 2, along) + meet)}
{loop("q", 4, f"{place} c[first + at] = 8.0 + {mine};")}"""
    return Rung(name, "256", ["n"], body, LIFTS + shared("tile", 1024) * tiled)


def lift_by_line(name: str, pitch: int, held: bool = False, width: int = 1, tiles: int = 1) -> Rung:
    """A thread lifts a column and then a row, which may be `held` in registers."""
    column, row = f"tile[base + ({{}}) * {pitch}u + me]", f"tile[base + me * {pitch}u + ({{}})]"
    load, mine = "a[first + k * 32u + me]", column.format("k")
    if held:
        steps = unrolled("s", 4, unrolled("p", 16, lift("line[{}]")))
        work = f"""var line: array<f32, 32>; {unrolled("k", 32, f"line[k] = {load};")} {steps}
{unrolled("k", 32, f"{mine} = line[k];")} {BARRIER}
{unrolled("k", 32, f"line[k] = {row.format('k')};")} {steps}"""
        if width == 1:
            work += unrolled("k", 32, f"{row.format('k')} = line[k];")
    else:
        work = f"""{loop("k", 32, f"{mine} = {load};")} {loop("s", 4, loop("p", 16, lift(column)))}
{BARRIER} {loop("s", 4, loop("p", 16, lift(row)))}"""
    store = BARRIER + loop("k", 32, f"c[first + k * 32u + me] = 8.0 + {mine};")
    if width == 4:
        four = ", ".join(f"line[4u * k + {e}u]" for e in range(4))
        store = unrolled("k", 8, f"c[id.x * 8u + k] = 8.0 + vec4({four});")
    body = f"""let first = id.x / 32u * 1024u; let base = lane / 32u * {32 * pitch}u;
let me = lane % 32u; {work} {store}"""
    tile = LIFTS + shared("tile", 32 * pitch * tiles)
    return Rung(name, str(32 * tiles), [f"n / {tiles}"], body, tile, "c" * (width == 4))


WAVELET = [
    lift_by_pair("in place", False),
    lift_by_pair("in workgroup memory", True),
    lift_by_line("a thread to a line, two barriers", 32),
    lift_by_line("padded", 33),
    lift_by_line("lines in registers", 33, True),
    lift_by_line("two tiles to a workgroup", 33, True, tiles=2),
    lift_by_line("rows stored straight, as vectors", 33, True, 4, 2),
]

# Whole numbers throughout, so every rung makes the same choices.
ENDS = """fn ends(low: f32, high: f32, trial: u32) -> vec2f {
    let start = low + 3.0 * f32(trial % 4u);
    return vec2(start, max(high - 3.0 * f32(trial / 4u) - start, 1.0));
}
"""


def compress(
    name: str,
    each: Each,
    held: bool = True,
    direct: bool = False,
    width: int = 1,
    team: int = 1,
    size: int = 64,
) -> Rung:
    """Encodes a BC4 block with the best of 16 pairs of ends, which a `team` may share out."""
    read = "floor(255.0 * a[first + t / 4u * n + t % 4u])"
    texel = "texels[t]" if held else read
    load = each("t", 16, f"texels[t] = {read};")
    if width == 4:
        take = unrolled("e", 4, "texels[4u * y + e] = got[e];")
        load = each("y", 4, f"let got = floor(255.0 * a[(first + y * n) / 4u]); {take}")
    closer = """let gap = abs(rise - f32(k) * pair.y);
if gap <= miss { miss = gap; level = f32(k); }"""
    pick = f"var miss = 4096.0; var level = 0.0; {each('k', 8, closer)}"
    if direct:
        pick = """let level = clamp(floor((rise + 0.25) * inverse + 0.5), 0.0, 7.0);
let miss = rise - level * pair.y;"""
    pick = f"let rise = 7.0 * ({texel} - pair.x); {pick}"
    pair = "let pair = ends(low, high, trial);" + "let inverse = 1.0 / pair.y;" * direct
    attempt = f"""let trial = i * {team}u + lane % {team}u; {pair} var error = 0.0;
{each("t", 16, pick + "error += miss * miss;")} best = min(best, u32(error) * 16u + trial);"""
    agree = unrolled(
        "k", team.bit_length() - 1, "best = min(best, subgroupShuffleXor(best, 1u << k));"
    )
    body = f"""let block = id.x / {team}u; let first = id.y * 4u * n + block * 4u;
{f"var texels: array<f32, 16>; {load}" * held} var low = 255.0; var high = 0.0;
{each("t", 16, f"let value = {texel}; low = min(low, value); high = max(high, value);")}
var best = 0xffffffffu; {loop("i", 16 // team, attempt)} {agree}
if lane % {team}u == 0u {{ let trial = best % 16u; {pair} var bits = vec2(0u);
{each("t", 16, pick + "bits[t / 8u] |= u32(level) << (t % 8u * 3u);")}
let out = (id.y * (n / 4u) + block) * 2u; let shifts = vec3(0u, 8u, 16u);
c[out] = vec4(pair.x, vec3f((vec3(bits.x) >> shifts) & vec3(255u)));
c[out + 1u] = vec4(pair.x + pair.y, vec3f((vec3(bits.y) >> shifts) & vec3(255u))); }}"""
    groups = [f"n / {4 * size // team}", "n / 4"]
    return Rung(name, str(size), groups, body, ENDS, "c" + "a" * (width == 4))


COMPRESSION = [
    compress("plain", loop, False),
    compress("texels read once", loop),
    compress("levels by projection", loop, direct=True),
    compress("unrolled", unrolled, direct=True),
    compress("vectors", unrolled, direct=True, width=4),
    compress("four threads to a block", unrolled, direct=True, width=4, team=4),
    compress("larger workgroups", unrolled, direct=True, width=4, team=4, size=256),
]


def cull(name: str, mask: str, bounds: str, width: int = 4, size: int = 256) -> Rung:
    """Marks which of 1024 lights touch the box around the depths of a tile of 16 by 16."""
    sample = f"""let at = q * {size}u + lane; let spot = group.xy * 16u + vec2(at % 16u, at / 16u);
let depth = u32(64.0 * a[spot.y * n + spot.x]) + spot.y / 16u;
least = min(least, depth); most = max(most, depth);"""
    merge = "atomicMin(&nearest, least); atomicMax(&farthest, most);"
    if bounds == "subgroups":
        merge = f"least = subgroupMin(least); most = subgroupMax(most); if seat == 0u {{ {merge} }}"
    scalars = ", ".join(f"b[4u * light + {k}u]" for k in range(4))
    test = f"""let ball = floor({"b[light]" if width == 4 else f"vec4({scalars})"} * scale);
let gap = ball.xyz - clamp(ball.xyz, low, high); let hit = dot(gap, gap) <= ball.w * ball.w;"""
    word = "c[first + light / 32u]" if mask == "global" else "words[light / 32u]"
    mark = f"if hit {{ atomicOr(&{word}, 1u << (light % 32u)); }}"
    if mask == "ballot":
        mark = f"""let bits = subgroupBallot(hit)[seat / 32u];
if seat % 32u == 0u {{ atomicOr(&{word}, bits << (light % 32u)); }}"""
    lights = loop("i", 1024 // size, f"let light = i * {size}u + lane; {test} {mark}")
    staged = mask in ("shared", "ballot")
    if staged:
        lights += BARRIER
        lights += "if lane < 32u { atomicStore(&c[first + lane], atomicLoad(&words[lane])); }"
    if mask == "private":
        step = f"let light = lane * 32u + i; {test} bits |= u32(hit) << i;"
        lights = f"var bits = 0u; {unrolled('i', 32, step)} atomicStore(&c[first + lane], bits);"
    body = f"""if lane == 0u {{ atomicStore(&nearest, 0xffffu); atomicStore(&farthest, 0u); }}
{"if lane < 32u { atomicStore(&words[lane], 0u); }" * staged} {BARRIER}
var least = 0xffffu; var most = 0u; {unrolled("q", 256 // size, sample)} {merge} {BARRIER}
let low = vec3f(vec3(group.xy * 16u, atomicLoad(&nearest)));
let high = vec3f(vec3(group.xy * 16u + 16u, atomicLoad(&farthest)));
let scale = vec4f(vec4(n, n, 256u, n / 4u)); let first = (group.y * (n / 16u) + group.x) * 32u;
{lights}"""
    cells = "var<workgroup> nearest: atomic<u32>;\nvar<workgroup> farthest: atomic<u32>;\n"
    cells += shared("words", 32, "atomic<u32>") * staged
    return Rung(name, str(size), ["n / 16"] * 2, body, cells, "b" * (width == 4), "atomic<u32>")


CULLING = [
    cull("plain", "global", "atomics", 1),
    cull("a shared mask", "shared", "atomics", 1),
    cull("vectors", "shared", "atomics"),
    cull("depths reduced in subgroups", "shared", "subgroups"),
    cull("ballots", "ballot", "subgroups"),
    cull("four pixels each", "ballot", "subgroups", size=64),
    cull("a thread to a word of the mask", "private", "atomics", size=32),
]


def balance(name: str, each: Each, pitch: int = 0, held: bool = False, team: int = 1) -> Rung:
    """Eight rounds of Sinkhorn's scaling on 32 by 32 costs. A `team` has a row and a column."""
    size, count = 32 * team, 32 // team
    gibbs = "exp(-4.0 * a[first + {}])"
    entry = f"tile[{{}} * {pitch}u + {{}}]" if pitch else gibbs.format("{} * 32u + {}")
    copied = entry.format("at / 32u", "at % 32u")
    row, column = entry.format("me", "(start + k)"), entry.format("(start + k)", "me")
    hold = f"var row: array<f32, {count}>; var column: array<f32, {count}>;"
    hold += unrolled("k", count, f"row[k] = {row}; column[k] = {column};")

    def half(weight: str, known: str, wanted: str) -> str:
        add = each("k", count, f"sum += {weight} * {known}[start + k];")
        add += unrolled("k", team.bit_length() - 1, "sum += subgroupShuffleXor(sum, 1u << k);")
        store = f"if start == 0u {{ {wanted}[me] = 1.0 / sum; }}"
        return f"{{ var sum = 0.0; {add} {store} }} {BARRIER}"

    rounds = half("row[k]" if held else row, "v", "u")
    rounds += half("column[k]" if held else column, "u", "v")
    store = f"let at = q * {size}u + lane; c[first + at] = u[at / 32u] * {copied} * v[at % 32u];"
    body = f"""let first = group.x * 1024u; let me = lane / {team}u;
let start = lane % {team}u * {count}u; if lane < 32u {{ v[lane] = 1.0; }}
{spread(1024, size, f"{copied} = {gibbs.format('at')};") if pitch else BARRIER}
{hold * held} {loop("t", 8, rounds)} {loop("q", count, store)}"""
    tiles = shared("u", 32) + shared("v", 32) + shared("tile", 32 * pitch) * bool(pitch)
    return Rung(name, str(size), ["n"], body, tiles)


SINKHORN = [
    balance("plain", loop),
    balance("exponentials made once, and shared", loop, 32),
    balance("padded", loop, 33),
    balance("unrolled", unrolled, 33),
    balance("lines in registers", unrolled, 33, True),
    balance("two threads to a line", unrolled, 33, True, 2),
    balance("four threads to a line", unrolled, 33, True, 4),
]

# The unit is a power of two, so every rung rounds alike.
UNITS = """fn units(top: f32) -> vec2f {
    let exponent = max(bitcast<u32>(top) >> 23u, 32u) - 6u;
    return bitcast<vec2f>(vec2(254u - exponent, exponent) << vec2(23u));
}
"""
SNAP = "min(round({0} * unit.x), {1}(127.0)) * unit.y"


def quantise_by_value(name: str, tiled: bool) -> Rung:
    """Rounds blocks of 32 values to bytes with a shared exponent. A thread has a value."""
    top = f"var top = 0.0; {loop('k', 32, 'top = max(top, abs(a[id.x / 32u * 32u + k]));')}"
    if tiled:
        halve = f"""let step = 16u >> k;
if lane % 32u < step {{ tops[lane] = max(tops[lane], tops[lane + step]); }} {BARRIER}"""
        top = f"""tops[lane] = abs(value); {BARRIER} {loop("k", 5, halve)}
let top = tops[lane / 32u * 32u];"""
    body = f"""let value = a[id.x]; {top}
let unit = units(top); c[id.x] = {SNAP.format("value", "f32")};"""
    return Rung(name, "256", ["n / 8"], body, UNITS + shared("tops", 256) * tiled)


def quantise(name: str, width: int = 1, held: bool = False, team: int = 1, size: int = 64) -> Rung:
    """A `team` of threads has a block, which may be `held` between the two passes."""
    count, kind = 32 // width // team, "vec4f" if width == 4 else "f32"
    each, at = unrolled if held else loop, f"first + k * {team}u"
    largest = "max(max(tops.x, tops.y), max(tops.z, tops.w))" if width == 4 else "tops"
    read = f"let value = a[{at}]; tops = max(tops, abs(value)); {'values[k] = value;' * held}"
    snapped = SNAP.format("values[k]" if held else f"a[{at}]", kind)
    body = f"""let first = id.x / {team}u * {32 // width}u + id.x % {team}u;
{f"var values: array<{kind}, {count}>;" * held} var tops = {kind}(0.0);
{each("k", count, read)} var top = {largest};
{unrolled("k", team.bit_length() - 1, "top = max(top, subgroupShuffleXor(top, 1u << k));")}
let unit = units(top); {each("k", count, f"c[{at}] = {snapped};")}"""
    return Rung(name, str(size), [f"n / {size // team}"], body, UNITS, "ac" * (width == 4))


QUANTISATION = [
    quantise_by_value("every thread scans its block", False),
    quantise_by_value("a tree", True),
    quantise("a thread to a block, no barriers"),
    quantise("vectors", 4),
    quantise("values kept in registers", 4, True),
    quantise("four threads to a block", 4, True, 4),
    quantise("larger workgroups", 4, True, 4, 256),
]

BOXES = """fn decode(raw: vec4f) -> vec4f {
    let reach = 0.05 * exp(1.5 * raw.zw);
    return vec4(raw.xy - reach, raw.xy + reach);
}
fn area(box: vec4f) -> f32 { return max(box.z - box.x, 0.0) * max(box.w - box.y, 0.0); }
fn overlap(one: vec4f, other: vec4f) -> f32 {
    return area(vec4(max(one.xy, other.xy), min(one.zw, other.zw)));
}
"""


def suppress(
    name: str,
    whole: bool = False,
    width: int = 4,
    tiled: bool = False,
    crossed: bool = False,
    count: int = 1,
) -> Rung:
    """Lowers the scores of 256 ranked boxes by their worst overlap with a better one."""
    size = 256 // count
    scalars = ", ".join(f"a[(first + at) * 4u + {k}u]" for k in range(4))
    decoded = "decode(a[first + at])" if width == 4 else f"decode(vec4({scalars}))"
    fill = f"let box = {decoded}; boxes[at] = box; areas[at] = area(box);"
    fetch = f"let box = {decoded}; let extent = area(box);"
    if tiled:
        fetch = "let box = boxes[at]; let extent = areas[at];"
    ratio = "select(0.0, both / either, at < lane)" if whole else "both / either"
    keep = f"worst[r].x = max(worst[r].x, {ratio});"
    if crossed:
        keep = "if both * worst[r].y > worst[r].x * either { worst[r] = vec2(both, either); }"
    meet = f"let both = overlap(mine[r], box); let either = extents[r] + extent - both; {keep}"
    start = f"""let at = lane * {count}u + r; {fetch}
mine[r] = box; extents[r] = extent; worst[r] = vec2(0.0, 1.0);"""
    step = unrolled("e", count, f"let at = j * {count}u + e; {fetch} {unrolled('r', count, meet)}")
    among = f"const r = i + 1u; let box = mine[e]; let extent = extents[e]; {meet}"
    store = f"""let at = id.x * {count}u + r; let most = worst[r].x{" / worst[r].y" * crossed};
c[at] = b[at] * exp(-2.0 * most * most);"""
    body = f"""let first = group.x * 256u; {spread(256, size, fill) * tiled}
var mine: array<vec4f, {count}>; var extents: array<f32, {count}>; var worst: array<vec2f, {count}>;
{unrolled("r", count, start)} for (var j = 0u; j < {"256u" if whole else "lane"}; j++) {{ {step} }}
{triangle("i", "e", count - 1, among)} {unrolled("r", count, store)}"""
    tiles = (shared("boxes", 256, "vec4f") + shared("areas", 256)) * tiled
    return Rung(name, str(size), ["n"], body, BOXES + tiles, "a" * (width == 4))


SUPPRESSION = [
    suppress("all pairs, masked", True, 1),
    suppress("only the better boxes", width=1),
    suppress("vectors"),
    suppress("decoded once, and shared", tiled=True),
    suppress("no division in the loop", tiled=True, crossed=True),
    suppress("two boxes each", tiled=True, crossed=True, count=2),
    suppress("four boxes each", tiled=True, crossed=True, count=4),
]

SPRINGS = """const LINKS = array(vec2(1i, 0), vec2(0, 1), vec2(1, 1), vec2(-1, 1),
    vec2(-1, 0), vec2(0, -1), vec2(-1, -1), vec2(1, -1));
fn inside(spot: vec2i) -> bool { return all(vec2u(spot) < vec2(16u)); }
"""


def drape(
    name: str, each: Each, way: str, lean: bool = True, sides: int = 1, count: int = 1
) -> Rung:
    """Eight steps of a cloth of 16 by 16 masses with eight springs each. A thread has `count`."""
    size, meet = 256 // count, "storageBarrier();" if way == "storage" else BARRIER
    read, write = {
        "storage": ("c[first + {0}].xyz", "c[first + {0}] = vec4({1}, 1.0);"),
        "planes": (
            "vec3(xs[side + {0}], ys[side + {0}], zs[side + {0}])",
            "xs[side + {0}] = {1}.x; ys[side + {0}] = {1}.y; zs[side + {0}] = {1}.z;",
        ),
    }.get(way, ("points[side + {0}]", "points[side + {0}] = {1};"))

    def masses(body: str) -> str:
        place = f"let at = m * {size}u + lane; let spot = vec2i(vec2(at % 16u, at / 16u));"
        return unrolled("m", count, place + body)

    pull = "gap / length(gap) * (length(gap) - rest)"
    if lean:
        pull = "gap * (1.0 - rest * inverseSqrt(dot(gap, gap)))"
    spring = f"""let other = spot + LINKS[k];
if inside(other) {{ let there = u32(other.y * 16 + other.x); let rest = length(vec2f(LINKS[k]));
let gap = {read.format("there")} - places[m]; forces[m] += {pull}; }}"""
    springs = masses(each("k", 8, spring))
    move = "speeds[m] = 0.95 * speeds[m] + 0.2 * forces[m]; places[m] += 0.2 * speeds[m];"
    step = f"""let side = {"t % 2u * 256u" if sides == 2 else "0u"};
{masses(write.format("at", "places[m]") + "forces[m] = vec3(0.0, 0.0, -0.1);")} {meet}
{springs} {masses(move)} {meet * (sides == 1)}"""
    start = "places[m] = vec3f(vec3(spot, 0)) + 2.0 + 0.25 * a[first + at].xyz;"
    state = "".join(f"var {v} = array<vec3f, {count}>();" for v in ("places", "speeds", "forces"))
    body = f"""let first = group.x * 256u; {state} {masses(start)} {loop("t", 8, step)}
{masses("c[first + at] = vec4(places[m], 1.0);")}"""
    tiles = shared("points", 256 * sides, "vec3f") * (way != "storage")
    if way == "planes":
        tiles = "".join(shared(plane, 256 * sides) for plane in ("xs", "ys", "zs"))
    return Rung(name, str(size), ["n"], body, SPRINGS + tiles, "ac")


CLOTH = [
    drape("plain", loop, "storage", False),
    drape("in workgroup memory", loop, "points", False),
    drape("reciprocal roots", loop, "points"),
    drape("unrolled", unrolled, "points"),
    drape("one barrier a step", unrolled, "points", sides=2),
    drape("a plane to a coordinate", unrolled, "planes", sides=2),
    drape("four masses each", unrolled, "planes", sides=2, count=4),
]


def track(
    name: str, each: Each, held: bool = True, half: bool = False, width: int = 1, pitch: int = 0
) -> Rung:
    """A Kalman filter with four states, two of them measured, over a track of 16 steps."""

    def square(body: str) -> str:
        return each("i", 4, each("j", 4, body))

    def symmetric(body: str) -> str:
        if half:
            return triangle("i", "j", 4, f"{body} p[j * 4u + i] = p[i * 4u + j];")
        return square(body)

    def total(term: str, start: str = "0.0") -> str:
        return f"var sum = {start}; {each('k', 4, f'sum += {term};')}"

    made = "(select(0.0, 0.8, {0} == {1}) + 0.05 * b[{0} * 4u + {1}])"
    model = "f[{0} * 4u + {1}]" if held else made
    ahead = total(model.format("i", "k") + " * x[k]")
    left = total(model.format("i", "k") + " * p[k * 4u + j]")
    right = total("fp[i * 4u + k] * " + model.format("j", "k"), "select(0.0, 0.02, i == j)")
    correct = f"""let share = 1.0 / (p[m * 5u] + noise); let surprise = seen[m] - x[m];
{each("i", 4, "line[i] = p[m * 4u + i]; x[i] += line[i] * share * surprise;")}
{symmetric("p[i * 4u + j] -= line[i] * share * line[j];")}"""
    advance = f"""{each("i", 4, ahead + "line[i] = sum;")} {each("i", 4, "x[i] = line[i];")}
{square(left + "fp[i * 4u + j] = sum;")} {symmetric(right + "p[i * 4u + j] = sum;")}
{each("m", 2, correct)}"""
    source, target = ("tile", "tile") if pitch else ("a", "c")
    step = f"""let at = {f"lane * {pitch}u" if pitch else "id.x * 32u"} + 2u * t;
let seen = vec2({source}[at], {source}[at + 1u]); {advance}
{target}[at] = 2.0 + x[0]; {target}[at + 1u] = 2.0 + x[1];"""
    steps = loop("t", 16, step)
    if width == 4:
        steps = f"""let got = a[id.x * 8u + t]; var out: vec4f;
{{ let seen = got.xy; {advance} out.x = x[0]; out.y = x[1]; }}
{{ let seen = got.zw; {advance} out.z = x[0]; out.w = x[1]; }} c[id.x * 8u + t] = 2.0 + out;"""
        steps = loop("t", 8, steps)
    if pitch:
        cell, place = f"tile[at / 32u * {pitch}u + at % 32u]", "group.x * 2048u + at"
        steps = f"""{spread(2048, 64, f"{cell} = a[{place}];")} {steps} {BARRIER}
{loop("q", 32, f"let at = q * 64u + lane; c[{place}] = {cell};")}"""
    hold = "var f: array<f32, 16>;" + square(f"f[i * 4u + j] = {made.format('i', 'j')};")
    body = f"""{hold * held} let noise = 0.25 + b[16u + id.x]; var x = array<f32, 4>();
var line: array<f32, 4>; var p: array<f32, 16>; var fp: array<f32, 16>;
{square("p[i * 4u + j] = f32(i == j);")} {steps}"""
    tile = shared("tile", 64 * pitch) * bool(pitch)
    return Rung(name, "64", ["n / 64"], body, tile, "ac" * (width == 4))


KALMAN = [
    track("plain", loop, False),
    track("the model read once", loop),
    track("unrolled", unrolled),
    track("half of the covariance", unrolled, half=True),
    track("vectors", unrolled, half=True, width=4),
    track("coalesced through a tile", unrolled, half=True, pitch=32),
    track("padded", unrolled, half=True, pitch=33),
]


def order(width: int) -> str:
    """Reads row `at` of a table: its `key`, whether it is `wanted`, and its four `measures`."""
    scalars = ", ".join(f"a[(group.x * 2048u + at) * 4u + {k}u]" for k in range(4))
    return f"""let raw = {"a[group.x * 2048u + at]" if width == 4 else f"vec4({scalars})"};
let row = vec4u(raw * vec4(6.0, 50.0, 1000.0, 100.0));
let key = min(row.x, 5u); let wanted = row.w < 90u;
let measures = vec4(1u, row.y, row.z, row.z * (100u - row.w));"""


def aggregate_by_key(name: str) -> Rung:
    """Filters 2048 rows, and sums four measures for each of six keys. A thread has one sum."""
    add = f"{order(1)} if wanted && key == lane / 4u {{ sum += measures[lane % 4u]; }}"
    return Rung(name, "24", ["n"], f"var sum = 0u; {loop('at', 2048, add)} c[id.x] = f32(sum);")


def aggregate(name: str, way: str, width: int = 4, copies: int = 1) -> Rung:
    """The threads share the rows. They add to `copies` of the totals, or first to their own."""
    post = f"atomicAdd(&totals[lane % {copies}u * 25u + key * 4u + e], measures[e]);"
    post = unrolled("e", 4, post)
    add = {
        "atomics": f"if wanted {{ {post} }}",
        "indexed": "if wanted { sums[key] += measures; }",
    }.get(way, unrolled("k", 6, "sums[k] += select(vec4(0u), measures, wanted && key == k);"))
    flush = f"let measures = sums[key]; {post}"
    if way == "subgroups":
        flush = f"let measures = subgroupAdd(sums[key]); if seat == 0u {{ {post} }}"
    private = way != "atomics"
    body = f"""{spread(25 * copies, 128, "atomicStore(&totals[at], 0u);")}
{"var sums = array<vec4u, 6>();" * private}
{loop("i", 16, f"let at = i * 128u + lane; {order(width)} {add}")}
{unrolled("key", 6, flush) * private} {BARRIER} if lane < 24u {{ var sum = 0u;
{loop("k", copies, "sum += atomicLoad(&totals[k * 25u + lane]);")}
c[group.x * 24u + lane] = f32(sum); }}"""
    totals = shared("totals", 25 * copies, "atomic<u32>")
    return Rung(name, "128", ["n"], body, totals, "a" * (width == 4))


AGGREGATION = [
    aggregate_by_key("a thread to a sum"),
    aggregate("rows shared out, with atomics", "atomics", 1),
    aggregate("vectors", "atomics"),
    aggregate("sixteen copies of the totals", "atomics", copies=16),
    aggregate("private totals", "indexed", copies=16),
    aggregate("selects in place of an index", "selects", copies=16),
    aggregate("subgroups", "subgroups"),
]

SQUARES = {"a": "1024 * n", "c": "1024 * n"}
RANKED = {"a": "1024 * n", "b": "256 * n", "c": "256 * n"}
LADDERS = [
    Ladder("harris", 2560, 64, {"a": "n * n", "c": "n * n"}, HARRIS),
    Ladder("wavelet", 12288, 16, SQUARES, WAVELET),
    Ladder("compression", 2048, 256, {"a": "n * n", "c": "n * n / 2"}, COMPRESSION),
    Ladder("culling", 3584, 96, {"a": "n * n", "b": "4096", "c": "n * n / 8"}, CULLING),
    Ladder("sinkhorn", 8192, 8, SQUARES, SINKHORN),
    Ladder("quantisation", 7 << 16, 512, {"a": "32 * n", "c": "32 * n"}, QUANTISATION),
    Ladder("suppression", 4096, 4, RANKED, SUPPRESSION),
    Ladder("cloth", 8192, 8, SQUARES, CLOTH),
    Ladder("kalman", 1 << 18, 256, {"a": "32 * n", "b": "16 + n", "c": "32 * n"}, KALMAN),
    Ladder("aggregation", 1792, 8, {"a": "8192 * n", "c": "24 * n"}, AGGREGATION),
]
