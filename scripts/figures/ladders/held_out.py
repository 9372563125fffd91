"""The ladders that the estimated cost is tested on. Nothing may be fitted to their times."""

from ladders.parts import BARRIER, Each, Ladder, Rung, loop, shared, spread, unrolled


def load(buffer: str, at: str, width: int) -> str:
    """Four floats, in one load or in four."""
    if width == 4:
        return f"{buffer}[{at}]"
    return "vec4(" + ", ".join(f"{buffer}[4u * ({at}) + {k}u]" for k in range(4)) + ")"


def store(at: str, value: str, width: int) -> str:
    """Four floats, in one store or in four."""
    if width == 4:
        return f"c[{at}] = {value};"
    parts = " ".join(f"c[4u * ({at}) + {k}u] = four[{k}];" for k in range(4))
    return f"{{ let four = {value}; {parts} }}"


def cast(
    name: str,
    width: int = 4,
    tiled: bool = True,
    normals: bool = False,
    exits: bool = True,
    steps: int = 1,
    rays: int = 1,
) -> Rung:
    """The nearest of 128 triangles along a ray. All is on a grid, so that hits are exact."""
    fetch = f"""let corner = floor(64.0 * {load("b", "3u * at", width)}.xyz);
let first = floor(48.0 * {load("b", "3u * at + 1u", width)}.xyz) - 24.0;
let second = floor(48.0 * {load("b", "3u * at + 2u", width)}.xyz) - 24.0;"""
    fields = ["corner", "first", "second"] + ["normal"] * normals
    fill = fetch + "let normal = cross(first, second);" * normals
    fill += " ".join(f"{field}s[at] = {field};" for field in fields)
    if tiled:
        fetch = " ".join(f"let {field} = {field}s[at];" for field in fields)
    area = "let p = cross(ways[r], second); let area = dot(first, p);"
    u, v = "let u = dot(gap, p);", "let q = cross(gap, first); let v = dot(ways[r], q);"
    far = "dot(second, q)"
    if normals:
        area, far = "let area = -dot(ways[r], normal);", "dot(gap, normal)"
        u, v = "let q = cross(gap, ways[r]); let u = dot(second, q);", "let v = -dot(first, q);"
    test = f"""{area} {u} {v} let hit = (area > 0.0) & (min(u, v) >= 0.0) & (u + v <= area);
best[r] = select(best[r], min(best[r], {far} / max(area, 1.0)), hit);"""
    if exits:
        test = f"""{area} if area > 0.0 {{ {u} if u >= 0.0 && u <= area {{ {v}
if v >= 0.0 && u + v <= area {{ best[r] = min(best[r], {far} / area); }} }} }}"""
    ray = f"let ray = (group.x * {rays}u + r) * 128u + lane;"
    start = f"""{ray} let got = {load("a", "ray", width)}; best[r] = 100.0;
starts[r] = vec3(floor(64.0 * got.xy), -64.0); ways[r] = vec3(floor(8.0 * got.zw) - 4.0, 32.0);"""
    step = f"""let at = i * {steps}u + j; {fetch}
{unrolled("r", rays, f"let gap = starts[r] - corner; {test}")}"""
    body = f"""{spread(128, 128, fill) * tiled} var best: array<f32, {rays}>;
var starts: array<vec3f, {rays}>; var ways: array<vec3f, {rays}>; {unrolled("r", rays, start)}
{loop("i", 128 // steps, unrolled("j", steps, step))}
{unrolled("r", rays, f"{ray} c[ray] = best[r];")}"""
    tiles = "".join(shared(f"{field}s", 128, "vec3f") for field in fields) * tiled
    return Rung(name, "128", [f"n / {128 * rays}"], body, tiles, "ab" * (width == 4))


RAYCASTING = [
    cast("plain", 1, tiled=False),
    cast("vectors", tiled=False),
    cast("shared triangles"),
    cast("normals made once", normals=True),
    cast("no branches", normals=True, exits=False),
    cast("unrolled by four", normals=True, exits=False, steps=4),
    cast("four rays each", normals=True, exits=False, steps=4, rays=4),
]


def edit_by_cell(name: str, each: Each, cached: bool = True, tiled: bool = False) -> Rung:
    """The edit distance from a query to each word of 32 letters. The row may be `tiled`."""
    cell = "rows[j * 64u + lane]" if tiled else "row[j]"
    wanted = "query[j]" if cached else "u32(4.0 * b[j])"
    step = f"""let above = {cell};
left = min(min(left, above) + 1u, diagonal + u32(letter != {wanted}));
diagonal = above; {cell} = left;"""
    line = f"""let letter = u32(4.0 * a[id.x * 32u + i]); var diagonal = i; left = i + 1u;
{each("j", 32, step)}"""
    body = f"""{spread(32, 64, "query[at] = u32(4.0 * b[at]);") * cached}
{"var row: array<u32, 32>;" * (not tiled)} {each("j", 32, f"{cell} = j + 1u;")}
var left = 0u; {loop("i", 32, line)} c[id.x] = f32(left);"""
    tiles = shared("query", 32, "u32") * cached + shared("rows", 2048, "u32") * tiled
    return Rung(name, "64", ["n / 64"], body, tiles)


def edit_by_column(name: str, width: int, staged: bool = False) -> Rung:
    """Myers's way: the differences down a column are the bits of two words."""
    mark = loop("j", 32, "mask |= u32(u32(4.0 * b[j]) == lane) << j;")
    copy = """let four = vec4u(4.0 * a[group.x * 512u + at]);
words[at / 8u * 9u + at % 8u] = four.x | (four.y << 8u) | (four.z << 16u) | (four.w << 24u);"""
    read, letter = f"a[id.x * {32 // width}u + i]", f"u32(4.0 * got{'[e]' * (width == 4)})"
    if staged:
        read, letter = "words[lane * 9u + i]", "(got >> (8u * e)) & 3u"
    step = f"""let same = masks[({letter}) & 3u] | falls;
let level = (((same & rises) + rises) ^ rises) | same;
let gains = falls | ~(level | rises); let losses = rises & level;
score = score + (gains >> 31u) - (losses >> 31u); let carried = (gains << 1u) | 1u;
falls = carried & level; rises = (losses << 1u) | ~(carried | level);"""
    body = f"""if lane < 4u {{ var mask = 0u; {mark} masks[lane] = mask; }}
{spread(512, 64, copy) if staged else BARRIER}
var rises = 0xffffffffu; var falls = 0u; var score = 32u;
{loop("i", 32 // width, f"let got = {read}; {unrolled('e', width, step)}")} c[id.x] = f32(score);"""
    tiles = shared("masks", 4, "u32") + shared("words", 576, "u32") * staged
    return Rung(name, "64", ["n / 64"], body, tiles, "a" * (width == 4))


LEVENSHTEIN = [
    edit_by_cell("plain", loop, cached=False),
    edit_by_cell("a shared query", loop),
    edit_by_cell("rows in workgroup memory", loop, tiled=True),
    edit_by_cell("unrolled, rows in registers", unrolled),
    edit_by_column("a bit to a cell", 1),
    edit_by_column("vectors", 4),
    edit_by_column("loads through a tile", 4, True),
]


def encode(name: str, each: Each, width: int = 4, way: str = "point", apart: bool = False) -> Rung:
    """Four features from each of eight hashed grids. They may be blended `apart`."""
    corner = """let side = vec3(k & 1u, (k >> 1u) & 1u, k >> 2u); let node = cell + side;
let hash = node.x ^ (node.y * 2654435761u) ^ (node.z * 805459861u);
let at = level * 16384u + (hash & 16383u);
let shares = select(1.0 - rest, rest, side == vec3(1u));
let weight = shares.x * shares.y * shares.z;"""
    out = "point * 8u + level"
    blend = "var sum = vec4(0.0);"
    blend += each("k", 8, f"{corner} sum += weight * {load('b', 'at', width)};")
    blend += "tile[lane % 32u * 9u + level] = sum;" if way == "tile" else store(out, "sum", width)
    if apart:
        feature = each("k", 8, f"{corner} sum += weight * b[4u * at + f];")
        blend = loop("f", 4, f"var sum = 0.0; {feature} c[4u * ({out}) + f] = sum;")
    level = f"""let scaled = place * f32(16u << level);
let cell = vec3u(scaled); let rest = fract(scaled); {blend}"""
    split, groups = {
        "point": ("let point = id.x;", ["n / 256"]),
        "grid": ("let point = id.x; let level = group.y;", ["n / 256", "8"]),
        "pair": ("let point = id.x / 8u; let level = id.x % 8u;", ["n / 32"]),
        "tile": ("let point = group.x * 32u + lane % 32u; let level = lane / 32u;", ["n / 32"]),
    }[way]
    body = f"""{split} let place = {load("a", "point", width)}.xyz;
{loop("level", 8, level) if way == "point" else level}"""
    if way == "tile":
        body += f"{BARRIER} c[id.x] = tile[lane / 8u * 9u + lane % 8u];"
    tile = shared("tile", 288, "vec4f") * (way == "tile")
    return Rung(name, "256", groups, body, tile, "abc" * (width == 4))


HASHGRID = [
    encode("a feature at a time", loop, 1, apart=True),
    encode("one hash for four features", loop, 1),
    encode("unrolled corners", unrolled, 1),
    encode("vectors", unrolled),
    encode("a workgroup to a level", unrolled, way="grid"),
    encode("neighbours have levels", unrolled, way="pair"),
    encode("a level to 32 threads, stores through a tile", unrolled, way="tile"),
]


def select_states(
    name: str,
    each: Each,
    hoisted: bool = True,
    tiled: bool = False,
    width: int = 1,
    threads: int = 1,
    ahead: int = 1,
) -> Rung:
    """Mamba's 64 steps of 16 states a channel. Each 512 channels are one sequence's."""
    count, kind = 16 // width // threads, "vec4f" if width == 4 else "f32"
    rate = f"-exp(b[channel % 512u * {16 // width}u + part + s])"
    gate = "gates[{}]" if tiled else "b[first + {}]"
    update = f"""let at = t * {32 // width}u + part + s;
states[s] = exp(pace * {"rates[s]" if hoisted else rate}) * states[s]
    + pace * x * {gate.format("at")};
sums += states[s] * {gate.format(f"at + {16 // width}u")};"""
    fetch = f"let at = (i * {ahead}u + j) * n + channel; inputs[j] = vec2(a[at], a[64u * n + at]);"
    meet = "sum += subgroupShuffleXor(sum, 1u); sum += subgroupShuffleXor(sum, 2u); if part == 0u"
    step = f"""let t = i * {ahead}u + j; let x = inputs[j].x;
let pace = log(1.0 + exp(inputs[j].y - 2.0)); var sums = {kind}(0.0); {each("s", count, update)}
var sum = {"dot(sums, vec4(1.0))" if width == 4 else "sums"};
{meet * (threads == 4)} {{ c[t * n + channel] = sum + x; }}"""
    steps = f"""var inputs: array<vec2f, {ahead}>;
{unrolled("j", ahead, fetch)} {unrolled("j", ahead, step)}"""
    body = f"""let channel = id.x / {threads}u; let part = {"lane % 4u" if threads == 4 else "0u"};
let first = (4u + group.x / {4 * threads}u) * {2048 // width}u;
{spread(2048 // width, 128, "gates[at] = b[first + at];") * tiled}
{f"var rates: array<{kind}, {count}>; {each('s', count, f'rates[s] = {rate};')}" * hoisted}
var states = array<{kind}, {count}>(); {loop("i", 64 // ahead, steps)}"""
    gates = shared("gates", 2048 // width, kind) * tiled
    return Rung(name, "128", [f"n / {128 // threads}"], body, gates, "b" * (width == 4))


MAMBA = [
    select_states("plain", loop, hoisted=False),
    select_states("rates made once", loop),
    select_states("unrolled", unrolled),
    select_states("shared gates", unrolled, tiled=True),
    select_states("vectors", unrolled, tiled=True, width=4),
    select_states("four threads to a channel", unrolled, tiled=True, width=4, threads=4),
    select_states("loads four steps ahead", unrolled, tiled=True, width=4, threads=4, ahead=4),
]

PIXEL = """fn pixel(at: vec2i) -> f32 {
    let inside = vec2u(clamp(at, vec2(0), vec2(i32(n) - 1)));
    return a[inside.y * n + inside.x];
}
"""


def denoise(
    name: str,
    each: Each,
    held: bool = True,
    tiled: bool = True,
    across: int = 16,
    rows: int = 1,
    search: Each = loop,
) -> Rung:
    """Non-local means, with patches of 3 by 3 in a window of 7 by 7. A thread has `rows`."""
    down, pitch = 256 // across, across + 8
    length = pitch * (down * rows + 8)

    def read(x: str, y: str) -> str:
        if tiled:
            return f"tile[(own.y * {rows}u + {y}) * {pitch}u + own.x + {x}]"
        return f"pixel(corner + vec2i(vec2(own.x + {x}, own.y + {y})))"

    copy = f"tile[at] = pixel(corner + vec2i(vec2(at % {pitch}u, at / {pitch}u)));"
    mine = read("x + 3u", "y + 3u")
    hold = f"var mine: array<f32, {3 * rows + 6}>;"
    hold += each("y", rows + 2, each("x", 3, f"mine[y * 3u + x] = {mine};"))
    differ = f"""let gap = {"mine[y * 3u + x]" if held else mine} - {read("u + x", "v + y")};
lines[y] += gap * gap;"""
    weigh = f"""let weight = exp(-2.0 * (lines[r] + lines[r + 1u] + lines[r + 2u]));
sums[r] += weight * vec2({read("u + 1u", "v + r + 1u")}, 1.0);"""
    compare = f"""var lines = array<f32, {rows + 2}>();
{each("y", rows + 2, each("x", 3, differ))} {unrolled("r", rows, weigh)}"""
    body = f"""let corner = vec2i(group.xy * vec2({across}u, {down * rows}u)) - 4;
{spread(length, 256, copy) * tiled} {hold * held} var sums = array<vec2f, {rows}>();
{loop("v", 7, search("u", 7, compare))}
{unrolled("r", rows, f"c[(id.y * {rows}u + r) * n + id.x] = sums[r].x / sums[r].y;")}"""
    groups = [f"n / {across}", f"n / {down * rows}"]
    return Rung(name, f"{across}, {down}", groups, body, PIXEL + shared("tile", length) * tiled)


DENOISING = [
    denoise("plain", loop, False, False),
    denoise("unrolled patches", unrolled, False, False),
    denoise("its own patch in registers", unrolled, tiled=False),
    denoise("a tile", unrolled),
    denoise("wider workgroups", unrolled, across=32),
    denoise("four pixels share rows of patches", unrolled, across=32, rows=4),
    denoise("unrolled across the window", unrolled, across=32, rows=4, search=unrolled),
]

LINES = """fn normal(angle: u32) -> vec2i {
    let turn = f32(angle) * 0.09817477;
    return vec2i(round(64.0 * vec2(cos(turn), sin(turn))));
}
fn bin(point: vec2i, way: vec2i) -> u32 {
    return u32(dot(point, way) + 16384) >> 9u;
}
"""
POINT = "vec2i(256.0 * vec2(a[first + 2u * at], a[first + 2u * at + 1u])) - 128"


def vote_by_point(name: str, tabled: bool = False, private: bool = False) -> Rung:
    """Hough's votes of 1024 points for lines at 32 angles and 64 distances."""
    cell = "votes[{}]" if private else "c[group.x * 2048u + {}]"
    way = "normals[angle]" if tabled else "normal(angle)"
    vote = f"atomicAdd(&{cell.format(f'angle * 64u + bin(point, {way})')}, 1u);"
    clear = spread(2048, 128, "atomicStore(&votes[at], 0u);")
    flush = """let at = i * 128u + lane; let count = atomicLoad(&votes[at]);
if count > 0u { atomicAdd(&c[group.x * 2048u + at], count); }"""
    body = f"""let first = group.x * 2048u;
{"if lane < 32u { normals[lane] = normal(lane); }" * tabled}
{clear if private else BARRIER * tabled}
{loop("i", 8, f"let at = i * 128u + lane; let point = {POINT}; {loop('angle', 32, vote)}")}
{(BARRIER + loop("i", 16, flush)) * private}"""
    tiles = shared("normals", 32, "vec2i") * tabled + shared("votes", 2048, "atomic<u32>") * private
    return Rung(name, "128", ["n"], body, LINES + tiles, output="atomic<u32>")


def vote_by_angle(name: str, pitch: int = 64, width: int = 1, size: int = 128) -> Rung:
    """A thread keeps one angle. The votes for an angle are a row of `pitch` counters."""
    cell, length = f"votes[{{}} * {pitch}u + {{}}]", 32 * pitch
    vote = f"atomicAdd(&{cell.format('angle', 'bin(point, way)')}, 1u);"
    step = f"let at = i * {size // 32}u + lane / 32u; let point = {POINT}; {vote}"
    if width == 4:
        step = f"""let at = group.x * 512u + (i * {size // 32}u + lane / 32u) * 2u + j;
let two = vec4i(256.0 * a[at]) - 128;
{{ let point = two.xy; {vote} }} {{ let point = two.zw; {vote} }}"""
        step = unrolled("j", 2, step)
    flush = f"""let at = i * {size}u + lane;
let count = atomicLoad(&{cell.format("at / 64u", "at % 64u")});
if count > 0u {{ atomicAdd(&c[first + at], count); }}"""
    body = f"""let first = group.x * 2048u; let angle = lane % 32u; let way = normal(angle);
{spread(length, size, "atomicStore(&votes[at], 0u);")}
{loop("i", 32768 // size // width, step)} {BARRIER} {loop("i", 2048 // size, flush)}"""
    votes = shared("votes", length, "atomic<u32>")
    return Rung(name, str(size), ["n"], body, LINES + votes, "a" * (width == 4), "atomic<u32>")


HOUGH = [
    vote_by_point("plain"),
    vote_by_point("a table of angles", True),
    vote_by_point("votes in workgroup memory", True, True),
    vote_by_angle("a thread to an angle"),
    vote_by_angle("padded", 65),
    vote_by_angle("vectors, four points a turn", 65, 4),
    vote_by_angle("larger workgroups", 65, 4, 256),
]

BRICK = """fn corner(k: u32) -> vec3f {
    return vec3f(vec3(k & 1u, (k >> 1u) & 1u, k >> 2u));
}
fn shape(k: u32, q: u32) -> vec4f {
    let side = 2.0 * corner(k) - 1.0;
    let f = 0.5 + 0.28867513 * side * (2.0 * corner(q) - 1.0);
    return vec4(side * f.yzx * f.zxy, f.x * f.y * f.z);
}
fn slope(cofactors: mat3x3f, scale: vec2f, k: u32, q: u32) -> vec4f {
    let local = shape(k, q);
    return vec4(scale.x * (cofactors * local.xyz), scale.y * local.w);
}
"""


def jacobian(each: Each, node: str) -> str:
    """Leaves the `cofactors` and `scale` at the point `q` of a brick."""
    add = f"let p = {node}; let s = shape(k, q); dx += s.x * p; dy += s.y * p; dz += s.z * p;"
    return f"""var dx = vec3(0.0); var dy = vec3(0.0); var dz = vec3(0.0); {each("k", 8, add)}
let cofactors = mat3x3(cross(dy, dz), cross(dz, dx), cross(dx, dy));
let volume = dot(dx, cofactors[0]);
let scale = inverseSqrt(8.0 * volume) * vec2(1.0, 12.0 * volume);"""


def integrate_rows(name: str, each: Each, columns: int = 8, width: int = 1, pitch: int = 0) -> Rung:
    """The 8 by 8 matrix of a brick in a step of heat flow. With a `pitch`, slopes are shared."""
    threads = 64 // columns
    geometry = jacobian(each, f"corner(k) + 0.2 * {load('a', 'brick * 8u + k', width)}.xyz")
    slope, start = "slope(cofactors, scale, {}, q)", ""
    if pitch:
        cell = f"slopes[(lane / 8u * 8u + q) * {pitch}u + {{}}]"
        fill = each("k", 8, f"{cell.format('k')} = {slope.format('k')};")
        start, geometry, slope = f"{{ let q = row; {geometry} {fill} }} {BARRIER}", "", cell
    column = "j" if columns == 8 else "id.x % 8u"
    point = f"""{geometry} let mine = {slope.format("row")};
{each("j", columns, f"sums[j] += dot(mine, {slope.format(column)});")}"""
    write = each("j", columns, f"c[id.x * {columns}u + j] = sums[j];")
    if width == 4:
        four = ", ".join(f"sums[4u * j + {e}u]" for e in range(4))
        write = unrolled("j", 2, f"c[id.x * 2u + j] = vec4({four});")
    body = f"""let brick = id.x / {threads}u; let row = id.x / {threads // 8}u % 8u; {start}
var sums = array<f32, {columns}>(); {loop("q", 8, point)} {write}"""
    slopes = shared("slopes", 64 * pitch, "vec4f") * bool(pitch)
    groups = ["n / 8" if columns == 8 else "n"]
    return Rung(name, "64", groups, body, BRICK + slopes, "ac" * (width == 4))


def integrate_bricks(name: str) -> Rung:
    """A thread has a whole brick, and sums only the lower half of its matrix."""
    pairs = [(i, j) for i in range(8) for j in range(i + 1)]
    add = "\n".join(f"sum{i}{j} += dot(slopes[{i}], slopes[{j}]);" for i, j in pairs)
    point = f"""{jacobian(unrolled, "nodes[k]")} var slopes: array<vec4f, 8>;
{unrolled("k", 8, "slopes[k] = slope(cofactors, scale, k, q);")} {add}"""
    sums = [f"sum{max(i, j)}{min(i, j)}" for i in range(8) for j in range(8)]
    fours = [", ".join(sums[at : at + 4]) for at in range(0, 64, 4)]
    body = f"""var nodes: array<vec3f, 8>;
{unrolled("k", 8, "nodes[k] = corner(k) + 0.2 * a[id.x * 8u + k].xyz;")}
{" ".join(f"var sum{i}{j} = 0.0;" for i, j in pairs)} {loop("q", 8, point)}
{" ".join(f"c[id.x * 16u + {at}u] = vec4({four});" for at, four in enumerate(fours))}"""
    return Rung(name, "64", ["n / 64"], body, BRICK, "ac")


STIFFNESS = [
    integrate_rows("a thread to an entry", loop, 1),
    integrate_rows("a thread to a row", loop),
    integrate_rows("unrolled", unrolled),
    integrate_rows("vectors", unrolled, width=4),
    integrate_rows("slopes made once", unrolled, width=4, pitch=8),
    integrate_rows("padded", unrolled, width=4, pitch=9),
    integrate_bricks("a thread to a brick, by symmetry"),
]

FLUX = """fn limited(back: vec4f, front: vec4f) -> vec4f {
    return max(min(back, front), vec4(0.0)) + min(max(back, front), vec4(0.0));
}
fn flux(p: vec4f, q: vec4f, r: vec4f, s: vec4f, way: vec2f) -> vec4f {
    let left = q + 0.5 * limited(q - p, r - q); let right = r - 0.5 * limited(r - q, s - r);
    let depths = vec2(left.x, right.x);
    let speeds = vec2(dot(left.yz, way), dot(right.yz, way)) / depths;
    let waves = abs(speeds) + sqrt(9.81 * depths);
    let push = vec4(0.0, 4.905 * dot(depths, depths) * way, 0.0);
    let carried = speeds.x * left + speeds.y * right;
    return 0.5 * (carried + push - max(waves.x, waves.y) * (right - left));
}
"""


def water(width: int) -> str:
    """The flux through a face, and a cell's depth, momentum and dye."""
    return f"""{FLUX}fn cell(at: vec2i) -> vec4f {{
    let inside = vec2u(clamp(at, vec2(0), vec2(i32(n) - 1)));
    return 1.0 + {load("a", "inside.y * n + inside.x", width)};
}}
"""


def face(read: str, axis: int, ahead: int) -> str:
    """The flux into the cell that is `ahead` of `spot` along an axis."""
    steps = [(0, k) if axis else (k, 0) for k in range(ahead - 2, ahead + 2)]
    cells = ", ".join(f"{read}(spot + vec2({x}, {y}))" for x, y in steps)
    return f"flux({cells}, vec2f({1 - axis}, {axis}))"


def flow(name: str, width: int, across: int, tiled: bool = False, once: bool = False) -> Rung:
    """A finite-volume step of shallow water. Each face's flux may be found only `once`."""
    down, pitch, read = 256 // across, across + 4, "near" if tiled else "cell"
    length = pitch * (down + 4)
    copy = f"tile[at] = cell(corner - 2 + vec2i(vec2(at % {pitch}u, at / {pitch}u)));"
    near = f"fn near(at: vec2i) -> vec4f {{ return tile[(at.y + 2) * {pitch} + at.x + 2]; }}\n"
    tiles = (shared("tile", length, "vec4f") + near) * tiled
    west, south = face(read, 0, 0), face(read, 1, 0)
    net = f"let net = {west} - {face(read, 0, 1)} + {south} - {face(read, 1, 1)};"
    if once:
        tiles += shared("wests", 256 + down, "vec4f") + shared("souths", 256 + across, "vec4f")
        net = f"""let west = {west}; let south = {south};
wests[lane + own.y] = west; souths[lane] = south;
if own.y == 0u {{ let spot = vec2(i32(own.x), {down}); souths[256u + own.x] = {south}; }}
if own.y == 1u && own.x < {down}u {{
    let spot = vec2({across}, i32(own.x)); wests[own.x * {across + 1}u + {across}u] = {west};
}}
{BARRIER} let net = west - wests[lane + own.y + 1u] + south - souths[lane + {across}u];"""
    body = f"""let corner = vec2i(id.xy - own.xy); {spread(length, 256, copy) * tiled}
let spot = vec2i({"own" if tiled else "id"}.xy); {net}
{store("id.y * n + id.x", f"{read}(spot) + 0.01 * net", width)}"""
    groups = [f"n / {across}", f"n / {down}"]
    return Rung(name, f"{across}, {down}", groups, body, water(width) + tiles, "ac" * (width == 4))


def march(name: str, each: Each) -> Rung:
    """A thread walks along eight cells of a column, and keeps them and the last flux."""
    step = """let spot = start + vec2(0, i32(i)); let s = cell(spot + vec2(0, 2));
let west = cell(spot - vec2(1, 0)); let east = cell(spot + vec2(1, 0));
let north = flux(p, q, r, s, vec2(0.0, 1.0));
let net = flux(cell(spot - vec2(2, 0)), west, q, east, vec2(1.0, 0.0))
    - flux(west, q, east, cell(spot + vec2(2, 0)), vec2(1.0, 0.0)) + south - north;
c[u32(spot.y) * n + id.x] = q + 0.01 * net; south = north; p = q; q = r; r = s;"""
    body = f"""let start = vec2i(vec2(id.x, id.y * 8u));
var p = cell(start - vec2(0, 1)); var q = cell(start); var r = cell(start + vec2(0, 1));
var south = flux(cell(start - vec2(0, 2)), p, q, r, vec2(0.0, 1.0)); {each("i", 8, step)}"""
    return Rung(name, "128", ["n / 128", "n / 8"], body, water(4), "ac")


SHALLOWS = [
    flow("plain", 1, 128),
    flow("vectors", 4, 128),
    flow("squarer workgroups", 4, 32),
    flow("a tile", 4, 32, True),
    flow("each flux once", 4, 32, True, True),
    march("a column in registers", loop),
    march("unrolled", unrolled),
]

JOINTS = """const PARENTS = array(32u, 0, 1, 2, 3, 4, 5, 5, 3, 8, 9, 10, 10, 10, 3, 14,
    15, 16, 16, 16, 0, 20, 21, 22, 0, 24, 25, 26, 0, 28, 29, 30);
struct Pose { turn: vec4f, place: vec4f }
fn decoded(turn: vec4f, place: vec4f) -> Pose {
    let unit = normalize(vec4(0.02 + 0.02 * turn.xyz, 1.0 + turn.w));
    return Pose(unit, vec4(1.0 + place.xyz, 0.9 + 0.2 * place.w));
}
fn joined(outer: Pose, inner: Pose) -> Pose {
    let p = outer.turn; let q = inner.turn; let v = inner.place.xyz;
    let axis = p.w * q.xyz + q.w * p.xyz + cross(p.xyz, q.xyz);
    let moved = v + 2.0 * cross(p.xyz, cross(p.xyz, v) + p.w * v);
    let place = vec4(outer.place.xyz, 0.0) + outer.place.w * vec4(moved, inner.place.w);
    return Pose(vec4(axis, p.w * q.w - dot(p.xyz, q.xyz)), place);
}
"""


def read_pose(maker: str, buffer: str, joint: str, width: int) -> str:
    halves = [load(buffer, f"2u * (first + {joint}) + {half}u", width) for half in range(2)]
    return f"{maker}({', '.join(halves)})"


def write_pose(width: int) -> str:
    turn = store("2u * (first + joint)", "pose.turn", width)
    return turn + store("2u * (first + joint) + 1u", "pose.place", width)


def pose_alone(name: str, width: int) -> Rung:
    """Takes 32 joints from their parents' space to the model's. A thread has a skeleton."""
    step = f"""var pose = {read_pose("decoded", "a", "joint", width)}; let up = PARENTS[joint];
if up < 32u {{ pose = joined({read_pose("Pose", "c", "up", width)}, pose); }} {write_pose(width)}"""
    body = f"let first = id.x * 32u; {loop('joint', 32, step)}"
    return Rung(name, "64", ["n / 64"], body, JOINTS, "ac" * (width == 4))


def pose_together(name: str, way: str, size: int = 32, split: bool = False) -> Rung:
    """A thread has a joint, with at most seven above it. Shared poses may be `split` in two."""
    put, get = "poses[lane] = pose;", "poses[base + up]"
    tiles = shared("poses", size, "Pose")
    if split:
        put = "turns[lane] = pose.turn; places[lane] = pose.place;"
        get = "Pose(turns[base + up], places[base + up])"
        tiles = shared("turns", size, "vec4f") + shared("places", size, "vec4f")
    if way == "direct":
        get, tiles = read_pose("decoded", "a", "up", 4), ""
    climb = loop("k", 7, f"if up < 32u {{ pose = joined({get}, pose); up = PARENTS[up]; }}")
    if way == "shared":
        climb = put + BARRIER + climb
    if way == "jumps":
        jump = f"""{put} ups[lane] = up; {BARRIER}
if up < 32u {{ pose = joined({get}, pose); up = ups[base + up]; }} {BARRIER}"""
        climb, tiles = loop("k", 3, jump), tiles + shared("ups", size, "u32")
    body = f"""let joint = lane % 32u; let base = lane - joint; let first = id.x - joint;
var pose = {read_pose("decoded", "a", "joint", 4)}; var up = PARENTS[joint];
{climb} {write_pose(4)}"""
    return Rung(name, str(size), [f"n / {size // 32}"], body, JOINTS + tiles, "ac")


SKELETONS = [
    pose_alone("a thread to a skeleton", 1),
    pose_alone("vectors", 4),
    pose_together("a thread to a joint", "direct"),
    pose_together("shared poses", "shared"),
    pose_together("four skeletons to a workgroup", "shared", 128),
    pose_together("pointer jumping", "jumps", 128),
    pose_together("an array to a field", "jumps", 128, True),
]

FIELD = """fn times(x: u32, y: u32) -> u32 {
    var product = 0u; var power = x;
    for (var k = 0u; k < 8u; k++) {
        product ^= power * ((y >> k) & 1u); power = (power << 1u) ^ (0x11du * (power >> 7u));
    }
    return product;
}
"""
FACTOR = "(1u + u32(254.0 * b[p * 8u + s]))"
HALVES = "c[2u * p * plane + at] = {0}(sums[r] & {1}(65535u));"
HALVES += "c[(2u * p + 1u) * plane + at] = {0}(sums[r] >> {1}(16u));"


def protect_bytes(name: str, tabled: bool = False, parities: int = 1, words: int = 1) -> Rung:
    """Reed and Solomon's four parities of eight shards. A word is stored as two halves."""
    square = """if ((lane >> k) & 1u) == 1u { power = times(power, base); }
base = times(base, base);"""
    fill = f"""var power = 1u; var base = 2u; {loop("k", 8, square)}
powers[lane] = power; powers[lane + 256u] = times(power, 2u);
logs[select(power, 0u, lane == 255u)] = lane; {BARRIER}"""
    parity = "let p = r;" if parities == 4 else "let p = group.y;"
    factor = f"logs[{FACTOR}]" if tabled else FACTOR
    product = "select(powers[logs[byte] + factor], 0u, byte == 0u)"
    add = f"""let byte = (word >> (8u * e)) & 255u;
sums[r] ^= {product if tabled else "times(byte, factor)"} << (8u * e);"""
    shard = f"""let word = bitcast<u32>(a[s * plane + at]);
{unrolled("r", parities, f"{parity} let factor = {factor}; {loop('e', 4, add)}")}"""
    word = f"""let at = (group.x * {words}u + i) * 256u + lane;
var sums = array<u32, {parities}>(); {loop("s", 8, shard)}
{unrolled("r", parities, parity + HALVES.format("f32", "u32"))}"""
    body = f"let plane = n; {fill * tabled} {(loop if words > 1 else unrolled)('i', words, word)}"
    tables = (shared("powers", 512, "u32") + shared("logs", 256, "u32")) * tabled
    return Rung(name, "256", [f"n / {256 * words}", str(4 // parities)], body, FIELD + tables)


def protect_words(name: str, each: Each, width: int = 1) -> Rung:
    """Doubles the four bytes of a word at once, and all parities use each double."""
    kind, real = ("vec4u", "vec4f") if width == 4 else ("u32", "f32")
    double = f"""{unrolled("p", 4, "sums[p] ^= word * ((factors[p] >> k) & 1u);")}
let high = (word >> {kind}(7u)) & {kind}(0x01010101u);
word = ((word & {kind}(0x7f7f7f7fu)) << {kind}(1u)) ^ (high * 0x1du);"""
    shard = f"""var word = bitcast<{kind}>(a[s * plane + at]); var factors: vec4u;
{unrolled("p", 4, f"factors[p] = {FACTOR};")} {each("k", 8, double)}"""
    body = f"""let plane = n / {width}u; let at = id.x; var sums = array<{kind}, 4>();
{loop("s", 8, shard)} {unrolled("r", 4, "let p = r;" + HALVES.format(real, kind))}"""
    return Rung(name, "256", [f"n / {256 * width}"], body, vectors="ac" * (width == 4))


ERASURE = [
    protect_bytes("bit by bit"),
    protect_bytes("tables of logarithms", True),
    protect_bytes("four parities each", True, 4),
    protect_bytes("four words each", True, 4, 4),
    protect_words("four bytes at once", loop),
    protect_words("unrolled", unrolled),
    protect_words("vectors", unrolled, 4),
]

GRIDS = {"a": "4 * n", "b": "32 * 16384", "c": "32 * n"}
CHANNELS = {"a": "128 * n", "b": "8192 + 4 * n", "c": "64 * n"}
LADDERS = [
    Ladder("raycasting", 1 << 20, 2048, {"a": "4 * n", "b": "1536", "c": "n"}, RAYCASTING),
    Ladder("levenshtein", 3 << 17, 512, {"a": "32 * n", "b": "32", "c": "n"}, LEVENSHTEIN),
    Ladder("hashgrid", 1 << 18, 1024, GRIDS, HASHGRID),
    Ladder("mamba", 3 << 15, 512, CHANNELS, MAMBA),
    Ladder("denoising", 2048, 64, {"a": "n * n", "c": "n * n"}, DENOISING),
    Ladder("hough", 3072, 8, {"a": "2048 * n", "c": "2048 * n"}, HOUGH),
    Ladder("stiffness", 61440, 128, {"a": "32 * n", "c": "64 * n"}, STIFFNESS),
    Ladder("shallows", 1920, 128, {"a": "4 * n * n", "c": "4 * n * n"}, SHALLOWS),
    Ladder("skeletons", 49152, 256, {"a": "256 * n", "c": "256 * n"}, SKELETONS),
    Ladder("erasure", 1 << 20, 2048, {"a": "8 * n", "b": "32", "c": "8 * n"}, ERASURE),
]
