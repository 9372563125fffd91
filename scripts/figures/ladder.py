"""Steps of kernel optimisation whose worth depends on the runtime, as WGSL."""

from dataclasses import dataclass

MATRICES = """@group(0) @binding(0) var<uniform> side: u32;
@group(0) @binding(1) var<storage, read> a: array<f32>;
@group(0) @binding(2) var<storage, read> b: array<f32>;
@group(0) @binding(3) var<storage, read_write> c: array<f32>;
"""
ENTRY = """@compute @workgroup_size(16, 16)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) own: vec3u)"""

PRODUCT = """sizes = [1024]
small_size = 128
buffers.side = { value = "n" }
buffers.a = { length = "n * n", fill = { random = [-1.0, 1.0] } }
buffers.b = { length = "n * n", fill = { random = [-1.0, 1.0] } }
buffers.c = { length = "n * n", output = true }
passes = [{ shader = "NAME", groups = ["n / SPAN", "n / SPAN"] }]
"""
FILTER = PRODUCT.replace("[1024]", "[2048]")


@dataclass
class Change:
    name: str
    workload: str
    before: str
    after: str


def repeated(index: str, count: int, body: str, unrolled: bool) -> str:
    """`body` once for each value of `index`: in a loop, or written out."""
    if not unrolled:
        return f"for (var {index} = 0u; {index} < {count}u; {index}++) {{\n{body}\n}}"
    return "\n".join(f"{{ const {index} = {value}u;\n{body} }}" for value in range(count))


def plain_product() -> str:
    return f"""{MATRICES}const SPAN = 16u;
{ENTRY} {{
let at = group.xy * SPAN + own.xy;
var sum = 0.0;
for (var k = 0u; k < side; k++) {{ sum += a[at.y * side + k] * b[k * side + at.x]; }}
c[at.y * side + at.x] = sum;
}}"""


def tiled_product() -> str:
    return f"""{MATRICES}const SPAN = 16u;
var<workgroup> rows: array<f32, 256>;
var<workgroup> columns: array<f32, 256>;
{ENTRY} {{
let at = group.xy * SPAN + own.xy;
var sum = 0.0;
for (var start = 0u; start < side; start += 16u) {{
    rows[own.y * 16u + own.x] = a[at.y * side + start + own.x];
    columns[own.y * 16u + own.x] = b[(start + own.y) * side + at.x];
    workgroupBarrier();
    for (var k = 0u; k < 16u; k++) {{ sum += rows[own.y * 16u + k] * columns[k * 16u + own.x]; }}
    workgroupBarrier();
}}
c[at.y * side + at.x] = sum;
}}"""


def blocked_product(unrolled: bool) -> str:
    """Each thread has 4 by 4 results, in a local array."""

    def each(index: str, body: str) -> str:
        return repeated(index, 4, body, unrolled)

    load = """rows[(own.y + 16u * i) * 16u + own.x] = a[(at.y + 16u * i) * side + start + own.x];
columns[own.y * 64u + own.x + 16u * i] = b[(start + own.y) * side + at.x + 16u * i];"""
    fetch = """left[i] = rows[(own.y + 16u * i) * 16u + k];
right[i] = columns[k * 64u + own.x + 16u * i];"""
    return f"""{MATRICES}const SPAN = 64u;
var<workgroup> rows: array<f32, 1024>;
var<workgroup> columns: array<f32, 1024>;
{ENTRY} {{
let at = group.xy * SPAN + own.xy;
var sums: array<f32, 16>;
var left: array<f32, 4>;
var right: array<f32, 4>;
for (var start = 0u; start < side; start += 16u) {{
    {each("i", load)}
    workgroupBarrier();
    for (var k = 0u; k < 16u; k++) {{
        {each("i", fetch)}
        {each("i", each("j", "sums[i * 4u + j] += left[i] * right[j];"))}
    }}
    workgroupBarrier();
}}
{each("i", each("j", "c[(at.y + 16u * i) * side + at.x + 16u * j] = sums[i * 4u + j];"))}
}}"""


def stencil(unrolled: bool) -> str:
    """7 by 7 taps of `a`, with the first values of `b` as their weights."""
    tap = """let place = min(at + vec2u(x, y), vec2u(side - 1u));
sum += b[y * 7u + x] * a[place.y * side + place.x];"""
    return f"""{MATRICES}const SPAN = 16u;
{ENTRY} {{
let at = group.xy * SPAN + own.xy;
var sum = 0.0;
{repeated("y", 7, repeated("x", 7, tap, unrolled), unrolled)}
c[at.y * side + at.x] = sum;
}}"""


CHANGES = [
    Change("tile", PRODUCT, plain_product(), tiled_product()),
    Change("block", PRODUCT, tiled_product(), blocked_product(unrolled=False)),
    Change("unroll", PRODUCT, blocked_product(unrolled=False), blocked_product(unrolled=True)),
    Change("stencil", FILTER, stencil(unrolled=False), stencil(unrolled=True)),
]
