"""Ladders of kernels in which a workgroup mostly has one block of the data to itself."""

from ladders.parts import BARRIER, Each, Ladder, Rung, loop, shared, spread, tree, unrolled


def optimise(
    name: str, way: str, runs: bool = False, held: bool = False, width: int = 1, size: int = 128
) -> Rung:
    """A step of the LAMB optimiser, scaled by two norms over each block of 1024 weights."""
    count, kind = 1024 // width // size, "vec4f" if width == 4 else "f32"
    index = f"lane * {count}u + i" if runs else f"i * {size}u + lane"
    place = f"let at = group.x * {1024 // width}u + {index};"
    update = """let weight = a[at]; let slope = a[plane + at];
let mean = 0.9 * a[2u * plane + at] + 0.1 * slope;
let square = 0.99 * a[3u * plane + at] + 0.01 * slope * slope;
let change = mean / (sqrt(square) + 0.001) + 0.01 * weight;"""
    norm = "dot({0}, {0})" if width == 4 else "{0} * {0}"
    first = f"""{place} {update} c[plane + at] = mean; c[2u * plane + at] = square;
sums += vec2({norm.format("weight")}, {norm.format("change")});
{"weights[i] = weight; changes[i] = change;" * held}"""
    total = {
        "serial": f"""parts[lane] = sums; {BARRIER}
if lane == 0u {{ {loop("k", size - 1, "sums += parts[k + 1u];")} parts[0] = sums; }} {BARRIER}
sums = parts[0];""",
        "tree": f"parts[lane] = sums; {tree(size)} sums = parts[0];",
        "subgroups": f"""sums = subgroupAdd(sums); if seat == 0u {{ parts[lane / width] = sums; }}
{BARRIER} sums = vec2(0.0); for (var k = 0u; k < {size}u / width; k++) {{ sums += parts[k]; }}""",
    }[way]
    again = "let weight = weights[i]; let change = changes[i];" if held else update
    each = unrolled if held else loop
    body = f"""let plane = n / {width}u; var sums = vec2(0.0);
{f"var weights: array<{kind}, {count}>; var changes: array<{kind}, {count}>;" * held}
{each("i", count, first)} {total} let rate = 0.002 * sqrt(sums.x / sums.y);
{each("i", count, f"{place} {again} c[at] = weight - rate * change;")}"""
    parts = shared("parts", size // 4 if way == "subgroups" else size, "vec2f")
    return Rung(name, str(size), ["n / 1024"], body, parts, "ac" * (width == 4))


LAMB = [
    optimise("a run of weights to a thread", "serial", runs=True),
    optimise("coalesced", "serial"),
    optimise("a tree", "tree"),
    optimise("changes kept in registers", "tree", held=True),
    optimise("vectors", "tree", held=True, width=4),
    optimise("subgroups", "subgroups", held=True, width=4),
    optimise("larger workgroups", "subgroups", held=True, width=4, size=256),
]

SIDE = "let keep = value > 0.5; let slot = select(1023u + kept - at, kept, keep);"


def compact_alone(name: str) -> Rung:
    """Packs the large ones of 1024 values at the front, and the rest at the back."""
    step = f"let value = a[first + at]; {SIDE} c[first + slot] = value; kept += u32(keep);"
    body = f"let first = id.x * 1024u; var kept = 0u; {loop('at', 1024, step)}"
    return Rung(name, "32", ["n / 32"], body)


def compact(
    name: str, run: int, width: int = 1, lanes: bool = False, staged: bool = False, size: int = 256
) -> Rung:
    """A workgroup counts what comes before each thread's `run`. Stores may be `staged`."""
    rounds = 1024 // size // run
    double = f"""var more = 0u; if lane >= (1u << k) {{ more = counts[lane - (1u << k)]; }}
{BARRIER} sum += more; counts[lane] = sum; {BARRIER}"""
    scan = f"var sum = count; counts[lane] = sum; {BARRIER}"
    scan += loop("k", size.bit_length() - 1, double)
    if lanes:
        scan = f"""var sum = subgroupInclusiveAdd(count);
if seat == width - 1u {{ counts[lane / width] = sum; }} {BARRIER}
for (var k = 0u; k < {size}u / width; k++) {{ sum += select(0u, counts[k], k < lane / width); }}"""
    take = unrolled("e", width, f"values[q * {width}u + e] = got{'[e]' * (width == 4)};")
    put = f"""let at = start + e; let value = values[e]; {SIDE}
{"tile[slot]" if staged else "c[first + slot]"} = value; kept += u32(keep);"""
    step = f"""let start = {f"(i * {size}u + lane)" if rounds > 1 else "lane"} * {run}u;
var values: array<f32, {run}>; var count = 0u;
{unrolled("q", run // width, f"let got = a[(first + start) / {width}u + q]; {take}")}
{unrolled("e", run, "count += u32(values[e] > 0.5);")} {scan}
var kept = sum - count{" + before" * (rounds > 1)}; {unrolled("e", run, put)}"""
    if rounds > 1:
        carry = f"before += counts[{size - 1}]; {BARRIER}"
        step = f"var before = 0u; {loop('i', rounds, step + carry)}"
    store = unrolled("k", run, f"let at = k * {size}u + lane; c[first + at] = tile[at];")
    body = f"let first = group.x * 1024u; {step} {(BARRIER + store) * staged}"
    tiles = shared("counts", size // 4 if lanes else size, "u32") + shared("tile", 1024) * staged
    return Rung(name, str(size), ["n"], body, tiles, "a" * (width == 4))


COMPACTION = [
    compact_alone("a thread to a segment"),
    compact("a workgroup to a segment", 1),
    compact("four values each", 4),
    compact("vectors", 4, 4),
    compact("subgroups", 4, 4, True),
    compact("stores through a tile", 4, 4, True, True),
    compact("sixteen values each", 16, 4, True, True, 64),
]


def checksum(name: str, each: Each, bits: int = 0, slices: int = 1, width: int = 1) -> Rung:
    """The CRC-32 of a message of 64 words. It looks `bits` up in each of `slices` tables."""
    shift = "crc = (crc >> 1u) ^ (0xedb88320u * (crc & 1u));"
    size, entries = 256 if slices > 1 else 64, 1 << bits
    fill, word = "", each("k", 32, shift)
    if bits:
        advance = f"{each('k', bits, shift)} table[s * {entries}u + at] = crc;"
        fill = spread(entries, size, f"var crc = at; {each('s', slices, advance)}")
        looks = [
            f"table[{(slices - 1 - s) * entries}u + ((crc >> {s * bits}u) & {entries - 1}u)]"
            for s in range(slices)
        ]
        looks += [f"(crc >> {bits * slices}u)"] * (bits * slices < 32)
        word = each("k", 32 // bits // slices, f"crc = {' ^ '.join(looks)};")
    mix = unrolled("e", width, f"crc ^= bitcast<u32>(got{'[e]' * (width == 4)}); {word}")
    body = f"""{fill} var crc = 0xffffffffu;
{loop("i", 64 // width, f"let got = a[id.x * {64 // width}u + i]; {mix}")}
c[id.x] = vec4f((vec4(~crc) >> vec4(0u, 8u, 16u, 24u)) & vec4(255u));"""
    table = shared("table", entries * slices, "u32") * bool(bits)
    return Rung(name, str(size), [f"n / {size}"], body, table, "c" + "a" * (width == 4))


CHECKSUM = [
    checksum("bit by bit", loop),
    checksum("unrolled", unrolled),
    checksum("vectors", unrolled, width=4),
    checksum("a table of bytes", unrolled, 8, width=4),
    checksum("four tables, larger workgroups", unrolled, 8, 4, 4),
    checksum("tables of nibbles, free of conflicts", unrolled, 4, 8, 4),
    checksum("fewer tables", unrolled, 4, 2, 4),
]


def live_by_cell(name: str, each: Each, sides: int, sliding: bool = False) -> Rung:
    """Eight generations of Life on a torus of 32 by 32. A thread has four cells of a column."""
    cell = "board[side + (own.y * 4u + {} + 31u) % 32u * 32u + (own.x + x + 31u) % 32u]"
    count, rows = each("y", 3, each("x", 3, f"sum += {cell.format('i + y')};")), ""
    if sliding:
        rows = "var rows = array<u32, 6>();"
        rows += each("y", 6, each("x", 3, f"rows[y] += {cell.format('y')};"))
        count = "sum = rows[i] + rows[i + 1u] + rows[i + 2u];"
    rule = f"var sum = 0u; {count} cells[i] = u32(((sum - cells[i]) | cells[i]) == 3u);"
    mine = "(own.y * 4u + i) * 32u + own.x"
    step = f"""let side = {"t % 2u * 1024u" if sides == 2 else "0u"};
{each("i", 4, f"board[side + {mine}] = cells[i];")} {BARRIER}
{rows} {each("i", 4, rule)} {BARRIER * (sides == 1)}"""
    body = f"""var cells: array<u32, 4>;
{each("i", 4, f"cells[i] = u32(a[group.x * 1024u + {mine}] < 0.375);")} {loop("t", 8, step)}
{each("i", 4, f"c[group.x * 1024u + {mine}] = f32(cells[i]);")}"""
    return Rung(name, "32, 8", ["n"], body, shared("board", 1024 * sides, "u32"))


def live_by_row(name: str, width: int, boards: int = 1) -> Rung:
    """A thread has a row in the bits of a word, and counts neighbours with full adders."""
    place = f"let at = id.x * {32 // width}u + q;"
    bit = f"(q * {width}u + e)"
    pack = unrolled("e", width, f"row |= u32(got{'[e]' * (width == 4)} < 0.375) << {bit};")
    unpacked = "f32((row >> q) & 1u)"
    if width == 4:
        unpacked = "vec4f((vec4(row >> (4u * q)) >> vec4(0u, 1u, 2u, 3u)) & vec4(1u))"
    step = f"""let left = (row << 1u) | (row >> 31u); let right = (row >> 1u) | (row << 31u);
let side = t % 2u * {32 * boards}u + lane / 32u * 32u;
sums[side + lane % 32u] = add(left, row, right); {BARRIER}
let up = sums[side + (lane + 31u) % 32u]; let down = sums[side + (lane + 1u) % 32u];
let ones = add(up.x, left ^ right, down.x); let twos = add(up.y, left & right, down.y);
row = (ones.x | row) & (ones.y ^ twos.x) & ~twos.y;"""
    body = f"""var row = 0u; {loop("q", 32 // width, f"{place} let got = a[at]; {pack}")}
{loop("t", 8, step)} {loop("q", 32 // width, f"{place} c[at] = {unpacked};")}"""
    adder = """fn add(x: u32, y: u32, z: u32) -> vec2u {
    return vec2(x ^ y ^ z, (x & y) | (z & (x ^ y)));
}
""" + shared("sums", 64 * boards, "vec2u")
    return Rung(name, str(32 * boards), [f"n / {boards}"], body, adder, "ac" * (width == 4))


LIFE = [
    live_by_cell("plain", loop, 1),
    live_by_cell("one barrier a generation", loop, 2),
    live_by_cell("unrolled", unrolled, 2),
    live_by_cell("sums of rows used thrice", unrolled, 2, True),
    live_by_row("a bit to a cell", 1),
    live_by_row("vectors", 4),
    live_by_row("four boards to a workgroup", 4, 4),
]


def relax_in_place(name: str, pitch: int, size: int = 32) -> Rung:
    """Floyd and Warshall's shortest paths among 32 nodes. With a `pitch`, in a tile."""
    cell = f"tile[{{}} * {pitch}u + {{}}]" if pitch else "c[first + {} * 32u + {}]"
    meet, mine = BARRIER if pitch else "storageBarrier();", cell.format("at / 32u", "at % 32u")
    # The pivot's own row and column never get shorter, so no thread writes what another reads.
    relax = f"""let j = lane / 32u * {1024 // size}u + q; let via = near + {cell.format("k", "j")};
if via < {cell.format("i", "j")} {{ {cell.format("i", "j")} = via; }}"""
    step = f"let near = {cell.format('i', 'k')}; {loop('q', 1024 // size, relax)} {meet}"
    place = f"let at = q * {size}u + lane;"
    body = f"""let first = group.x * 1024u; let i = lane % 32u;
{loop("q", 1024 // size, f"{place} {mine} = a[first + at];")} {meet} {loop("k", 32, step)}
{loop("q", 1024 // size, f"{place} c[first + at] = {mine};") * bool(pitch)}"""
    return Rung(name, str(size), ["n"], body, shared("tile", 32 * pitch) * bool(pitch))


def relax_in_blocks(name: str, side: int, width: int = 1) -> Rung:
    """A thread holds a square of distances, and only the pivot's row and column are shared."""

    def square(body: str) -> str:
        return unrolled("y", side, unrolled("x", side // width, body))

    across, kind = side // width, "vec4f" if width == 4 else "f32"
    at = f"(group.x * 32u + own.y * {side}u + y) * {32 // width}u + own.x * {across}u + x"
    row = f"row[e % 2u * {32 // width}u + own.x * {across}u + x]"
    column = f"column[e % 2u * 32u + own.y * {side}u + y]"
    held = "d[y][0][e]" if width == 4 else "d[y][e]"
    step = f"""if own.y == k {{ {unrolled("x", across, f"{row} = d[e][x];")} }}
if own.x == k {{ {unrolled("y", side, f"{column} = {held};")} }} {BARRIER}
{square(f"d[y][x] = min(d[y][x], {column} + {row});")}"""
    body = f"""var d: array<array<{kind}, {across}>, {side}>; {square(f"d[y][x] = a[{at}];")}
{loop("k", 32 // side, unrolled("e", side, step))} {square(f"c[{at}] = d[y][x];")}"""
    tiles = shared("row", 64 // width, kind) + shared("column", 64)
    return Rung(name, f"{32 // side}, {32 // side}", ["n"], body, tiles, "ac" * (width == 4))


FLOYD = [
    relax_in_place("a thread to a row", 0),
    relax_in_place("in workgroup memory", 32),
    relax_in_place("padded", 33),
    relax_in_place("four threads to a row", 33, 128),
    relax_in_blocks("two by two in registers", 2),
    relax_in_blocks("four by four", 4),
    relax_in_blocks("vectors", 4, 4),
]


def noise(
    name: str, corners: Each, octaves: Each, tables: int = 0, pixels: int = 1, down: int = 8
) -> Rung:
    """Six octaves of gradient noise. Up to two `tables` are shared, as are a cell's corners."""

    def hashed(at: str) -> str:
        return f"order[({at}) & 255u]" if tables else f"u32(a[({at}) & 255u] * 256.0)"

    turn = "let angle = 6.2831853 * b[at]; {} = vec2(cos(angle), sin(angle));"
    fill = "order[at] = u32(a[at] * 256.0);" + turn.format("slopes[at]") * (tables == 2)
    corner = f"""let line = {hashed("cell.x + k % 2u + 37u * o")};
let at = {hashed("line + cell.y + k / 2u")};
{"near[k] = slopes[at];" if tables == 2 else turn.format("near[k]")}"""
    pixel = f"""let f = (vec2f((spot + vec2(p, 0u)) & vec2((128u >> o) - 1u)) + 0.5) * scale;
let ease = f * f * f * (f * (f * 6.0 - 15.0) + 10.0); var dots: vec4f;
{corners("k", 4, "dots[k] = dot(near[k], f - vec2f(vec2(k % 2u, k / 2u)));")}
let pair = mix(dots.xy, dots.zw, ease.y); sums[p] += height * mix(pair.x, pair.y, ease.x);"""
    octave = f"""let cell = spot >> vec2(7u - o); let scale = f32(1u << o) / 128.0;
var near: array<vec2f, 4>; {corners("k", 4, corner)} {unrolled("p", pixels, pixel)}
height *= 0.5;"""
    body = f"""{spread(256, 32 * down, fill) * bool(tables)}
let spot = vec2(id.x * {pixels}u, id.y); var height = 1.0; var sums = array<f32, {pixels}>();
{octaves("o", 6, octave)} {unrolled("p", pixels, "c[spot.y * n + spot.x + p] = 2.0 + sums[p];")}"""
    tiles = [shared("order", 256, "u32"), shared("slopes", 256, "vec2f")][:tables]
    return Rung(name, f"32, {down}", [f"n / {32 * pixels}", f"n / {down}"], body, "".join(tiles))


NOISE = [
    noise("plain", loop, loop),
    noise("unrolled corners", unrolled, loop),
    noise("shared hashes", unrolled, loop, 1),
    noise("gradients made once", unrolled, loop, 2),
    noise("unrolled octaves", unrolled, unrolled, 2),
    noise("four pixels each", unrolled, unrolled, 2, 4),
    noise("smaller workgroups", unrolled, unrolled, 2, 4, 2),
]

CUBICS = """fn weights(step: u32) -> vec4f {
    let t = f32(step) / 15.0; let s = 1.0 - t;
    return vec4(s * s * s, 3.0 * s * s * t, 3.0 * s * t * t, t * t * t);
}
fn slopes(step: u32) -> vec4f {
    let t = f32(step) / 15.0; let s = 1.0 - t;
    return 3.0 * vec4(-s * s, s * (s - 2.0 * t), t * (2.0 * s - t), t * t);
}
"""


def tessellate(name: str, each: Each, width: int = 4, way: str = "direct", rows: int = 1) -> Rung:
    """The places and normals of 16 by 16 vertices on a Bezier patch. A thread has `rows`."""
    scalars = ", ".join(f"a[group.x * 64u + at * 4u + {k}u]" for k in range(3))
    read = "a[group.x * 16u + at].xyz" if width == 4 else f"vec3({scalars})"
    control = f"vec3f(vec3(at % 4u, at / 4u, 0u)) + 0.25 * {read}"
    add = f"""let at = j * 4u + i; let point = {control if way == "direct" else "net[at]"};
curve += wu[i] * point; tangent += du[i] * point;"""
    curve = f"var curve = vec3(0.0); var tangent = vec3(0.0); {each('i', 4, add)}"
    basis = "let wu = weights(own.x); let du = slopes(own.x);"
    start = f"if lane < 16u {{ let at = lane; net[at] = {control}; }} {BARRIER}" * (way != "direct")
    tiles = shared("net", 16, "vec3f") * (way != "direct")
    if way == "curves":
        start += f"""if lane < 64u {{ let j = own.y; {basis} {curve}
curves[lane] = curve; tangents[lane] = tangent; }} {BARRIER}"""
        basis, curve = "", "let at = j * 16u + own.x; let curve = curves[at];"
        curve += "let tangent = tangents[at];"
        tiles += shared("curves", 64, "vec3f") + shared("tangents", 64, "vec3f")
    store = each("k", 4, "c[8u * out + k] = vertex[k]; c[8u * out + 4u + k] = normal[k];")
    gather = "place += wv[j] * points[j]; along += wv[j] * ways[j]; across += dv[j] * points[j];"
    vertex = f"""let y = r * {16 // rows}u + own.y; let wv = weights(y); let dv = slopes(y);
var place = vec3(1.0); var along = vec3(0.0); var across = vec3(0.0); {each("j", 4, gather)}
let vertex = vec4(place, 1.0); let normal = vec4(1.0 + 0.5 * normalize(cross(along, across)), 0.0);
let out = group.x * 256u + y * 16u + own.x;
{"c[2u * out] = vertex; c[2u * out + 1u] = normal;" if width == 4 else store}"""
    body = f"""{start} {basis} var points: array<vec3f, 4>; var ways: array<vec3f, 4>;
{each("j", 4, curve + "points[j] = curve; ways[j] = tangent;")} {unrolled("r", rows, vertex)}"""
    return Rung(name, f"16, {16 // rows}", ["n"], body, CUBICS + tiles, "ac" * (width == 4))


TESSELLATION = [
    tessellate("plain", loop, 1),
    tessellate("unrolled", unrolled, 1),
    tessellate("vectors", unrolled),
    tessellate("shared control points", unrolled, way="net"),
    tessellate("curves made once", unrolled, way="curves"),
    tessellate("four vertices each", unrolled, way="curves", rows=4),
    tessellate("eight each, curves in registers", unrolled, way="net", rows=8),
]

DEPTH = """const WAYS = array(vec2(1i, 0), vec2(1, 1), vec2(0, 1), vec2(-1, 1),
    vec2(-1, 0), vec2(-1, -1), vec2(0, -1), vec2(1, -1));
fn depth(at: vec2i) -> f32 {
    let inside = vec2u(clamp(at, vec2(0), vec2(i32(n) - 1)));
    return 1.0 / (1.0 - 0.5 * a[inside.y * n + inside.x]);
}
"""


def occlude(
    name: str, each: Each, across: int, lean: bool = True, tiled: bool = True, rows: int = 1
) -> Rung:
    """Ambient occlusion from the horizon in eight directions. If `lean`, it compares tangents."""
    down = 256 // across
    pitch, length = across + 24, (across + 24) * (down * rows + 24)
    copy = f"tile[at] = depth(corner - 12 + vec2i(vec2(at % {pitch}u, at / {pitch}u)));"
    near = f"tile[(({{0}}).y + 12) * {pitch} + ({{0}}).x + 12]" if tiled else "depth(corner + {})"
    sine = "rise * inverseSqrt(rise * rise + f32(far * far) * pace * pace)"
    step = f"""let far = 2 * i32(s) + 2; let rise = centre - {near.format("spot + way * far")};
top = max(top, {"rise * (1.0 / f32(far))" if lean else sine});"""
    direction = f"""let way = WAYS[d]; let pace = 0.05 * centre * length(vec2f(way)); var top = 0.0;
{each("s", 6, step)} shade += top{" * inverseSqrt(top * top + pace * pace)" * lean};"""
    pixel = f"""let spot = vec2i(vec2(own.x, r * {down}u + own.y)); var shade = 0.0;
let centre = {near.format("spot")}; {each("d", 8, direction)}
let out = vec2u(corner + spot); c[out.y * n + out.x] = 1.0 - 0.1 * shade;"""
    body = f"""let corner = vec2i(group.xy * vec2({across}u, {down * rows}u));
{spread(length, 256, copy) * tiled} {(loop if rows > 1 else unrolled)("r", rows, pixel)}"""
    groups = [f"n / {across}", f"n / {down * rows}"]
    return Rung(name, f"{across}, {down}", groups, body, DEPTH + shared("tile", length) * tiled)


OCCLUSION = [
    occlude("plain", loop, 128, False, False),
    occlude("square workgroups", loop, 16, False, False),
    occlude("a tile of linear depths", loop, 16, False),
    occlude("one sine a direction", loop, 16),
    occlude("unrolled", unrolled, 16),
    occlude("wider workgroups", unrolled, 32),
    occlude("four pixels each", unrolled, 32, rows=4),
]


def correlate_directly(name: str) -> Rung:
    """The autocorrelation of a windowed frame of 512 samples at 32 lags. A thread has a lag."""
    add = """let j = i + lane;
if j < 512u { sum += a[first + i] * b[i] * (a[first + j] * b[j]); }"""
    body = f"let first = group.x * 512u; var sum = 0.0; {loop('i', 512, add)} c[id.x] = sum;"
    return Rung(name, "32", ["n"], body)


def correlate(name: str, parts: int, steps: int = 1, lags: int = 1, pad: int = 0) -> Rung:
    """The frame is shared, and cut into `parts`. A thread has `lags` of one part."""

    def sample(at: str) -> str:
        return f"frame[{at} + ({at}) / 32u]" if pad else f"frame[{at}]"

    threads, size = 32 // lags, 32 // lags * parts
    copy = "var value = 0.0; if at < 512u { value = a[group.x * 512u + at] * b[at]; }"
    products = unrolled("l", lags, "sums[l] += early * late[j + l];")
    step = f"""let at = part * {512 // parts}u + i * {steps}u;
var late: array<f32, {steps + lags - 1}>;
{unrolled("j", steps + lags - 1, f"late[j] = {sample('at + lag + j')};")}
{unrolled("j", steps, f"let early = {sample('at + j')}; {products}")}"""
    store = "c[id.x] = sums[0];"
    if parts > 1:
        store = f"""{unrolled("l", lags, f"partial[part * {32 + pad}u + lag + l] = sums[l];")}
{BARRIER} if lane < 32u {{ var sum = 0.0;
{loop("k", parts, f"sum += partial[k * {32 + pad}u + lane];")} c[group.x * 32u + lane] = sum; }}"""
    body = f"""{spread(544, size, f"{copy} {sample('at')} = value;")}
let part = lane / {threads}u; let lag = lane % {threads}u * {lags}u;
var sums = array<f32, {lags}>(); {loop("i", 512 // parts // steps, step)} {store}"""
    tiles = shared("frame", 544 + 17 * pad) + shared("partial", (32 + pad) * parts) * (parts > 1)
    return Rung(name, str(size), ["n"], body, tiles)


AUTOCORRELATION = [
    correlate_directly("plain"),
    correlate("windowed once, and shared", 1),
    correlate("four threads to a lag", 4),
    correlate("unrolled by eight", 4, 8),
    correlate("four lags each", 16, 8, 4),
    correlate("padded", 16, 8, 4, 1),
    correlate("eight lags each", 16, 8, 8, 1),
]

TAP = """struct Tap { at: u32, share: f32 }
fn tap(origin: f32, extent: f32, step: u32) -> Tap {
    let start = floor(32.0 * origin); let span = 8.0 + floor(16.0 * extent);
    let place = start + (f32(step) + 0.5) * span / 16.0;
    return Tap(u32(place), fract(place));
}
"""


def align(
    name: str, each: Each, width: int = 1, tabled: bool = False, count: int = 1, bins: bool = False
) -> Rung:
    """Resamples a region of a map with 64 channels to 8 by 8 bins. A thread has `count` loads."""
    depth, kind = 64 // width, "vec4f" if width == 4 else "f32"
    threads = depth // count
    split = f"let bin = id.x / {threads}u % 64u; let channel = id.x % {threads}u;"
    if bins:
        split = "let bin = id.x % 64u; let channel = id.x / 64u % 64u;"
    make = "tap(b[4u * region + {0}], b[4u * region + 2u + {0}], {1})"
    tap = "taps[{} * 16u + {}]" if tabled else make
    fill = f"if lane < 32u {{ taps[lane] = {make.format('lane / 16u', 'lane % 16u')}; }} {BARRIER}"
    blend = f"""let at = corner + q * {threads}u; sums[q] += mix(
    mix(a[at], a[at + {depth}u], x.share),
    mix(a[at + {64 * depth}u], a[at + {65 * depth}u], x.share), y.share);"""
    sample = f"""let x = {tap.format("0u", "bin % 8u * 2u + s % 2u")};
let y = {tap.format("1u", "bin / 8u * 2u + s / 2u")};
let corner = ((region % 8u * 64u + y.at) * 64u + x.at) * {depth}u + channel;
{unrolled("q", count, blend)}"""
    store = f"c[(region * 64u + bin) * {depth}u + q * {threads}u + channel] = 0.25 * sums[q];"
    body = f"""let region = id.x / {64 * threads}u; {split} {fill * tabled}
var sums = array<{kind}, {count}>(); {each("s", 4, sample)} {unrolled("q", count, store)}"""
    taps = TAP + shared("taps", 32, "Tap") * tabled
    return Rung(name, "256", [f"n * {threads // 4}"], body, taps, "ac" * (width == 4))


ROIALIGN = [
    align("neighbours have bins", loop, bins=True),
    align("neighbours have channels", loop),
    align("unrolled", unrolled),
    align("shared taps", unrolled, tabled=True),
    align("vectors", unrolled, 4, True),
    align("two vectors each", unrolled, 4, True, 2),
    align("four vectors each", unrolled, 4, True, 4),
]

SQUARES = {"a": "1024 * n", "c": "1024 * n"}
FRAMES = {"a": "512 * n", "b": "512", "c": "32 * n"}
LADDERS = [
    Ladder("lamb", 7 << 19, 1 << 13, {"a": "4 * n", "c": "3 * n"}, LAMB),
    Ladder("compaction", 12288, 32, SQUARES, COMPACTION),
    Ladder("checksum", 1 << 18, 512, {"a": "64 * n", "c": "4 * n"}, CHECKSUM),
    Ladder("life", 8192, 8, SQUARES, LIFE),
    Ladder("floyd", 4096, 8, SQUARES, FLOYD),
    Ladder("noise", 3072, 128, {"a": "256", "b": "256", "c": "n * n"}, NOISE),
    Ladder("tessellation", 10240, 16, {"a": "64 * n", "c": "2048 * n"}, TESSELLATION),
    Ladder("occlusion", 2048, 128, {"a": "n * n", "c": "n * n"}, OCCLUSION),
    Ladder("autocorrelation", 1 << 15, 16, FRAMES, AUTOCORRELATION),
    Ladder("roialign", 3072, 8, {"a": "8 * 64 ^ 3", "b": "4 * n", "c": "4096 * n"}, ROIALIGN),
]
