"""A corpus of changed shaders: how long it takes, in how much memory, and what it finds."""

import json
import os
import random
import time
from collections import Counter
from collections.abc import Callable

from harness import Bench, show

ENTRY = """@compute @workgroup_size({group})
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {{
{body}
}}
"""
ARRAYS = """@group(0) @binding(0) var<storage, read> src: array<{0}>;
@group(0) @binding(1) var<storage, read_write> dst: array<{0}>;
"""
GUARD = "if id.x >= arrayLength(&dst) { return; }\n"
PICTURE = "@group(0) @binding(0) var picture: texture_2d<f32>;\n"

# The type that each kind passes through `step_`, and its code for a workgroup size.
KINDS: dict[str, tuple[str, Callable[[int], str]]] = {
    "map": (
        "f32",
        lambda group: (
            ARRAYS.format("f32")
            + ENTRY.format(group=group, body=GUARD + "dst[id.x] = step_(src[id.x]);")
        ),
    ),
    "hash": (
        "u32",
        lambda group: (
            ARRAYS.format("u32")
            + ENTRY.format(
                group=group,
                body=GUARD + "var x = src[id.x];\n"
                "for (var turn = 0u; turn < 8u; turn++) { x = step_(x + turn); }\ndst[id.x] = x;",
            )
        ),
    ),
    "stencil": (
        "f32",
        lambda group: (
            ARRAYS.format("f32")
            + ENTRY.format(
                group=group,
                body=GUARD + "let last = arrayLength(&dst) - 1u;\n"
                "let sides = src[max(id.x, 1u) - 1u] + src[min(id.x + 1u, last)];\n"
                "dst[id.x] = step_(0.25 * sides + 0.5 * src[id.x]);",
            )
        ),
    ),
    "tile": (
        "u32",
        lambda group: (
            ARRAYS.format("u32")
            + f"var<workgroup> tile: array<u32, {group}>;\n"
            + ENTRY.format(
                group=group,
                body="tile[lane] = step_(src[id.x]);\nworkgroupBarrier();\n"
                f"dst[id.x] = tile[lane] + tile[{group - 1}u - lane] * 3u;",
            )
        ),
    ),
    "image": (
        "f32",
        lambda _: (
            PICTURE
            + "@group(0) @binding(1) var out: texture_storage_2d<rgba16float, write>;\n"
            + ENTRY.format(
                group="8, 8",
                body="if any(id.xy >= textureDimensions(out)) { return; }\n"
                "let texel = textureLoad(picture, id.xy, 0);\n"
                "textureStore(out, id.xy, vec4f(step_(texel.r), texel.gba));",
            )
        ),
    ),
    "fragment": (
        "f32",
        lambda _: (
            "@fragment fn main(@location(0) uv: vec2f) -> @location(0) vec4f {\n"
            "return vec4f(step_(uv.x), step_(uv.y), uv);\n}\n"
        ),
    ),
}
CHANGES = {"equivalent": 70, "slower": 12, "faster": 12, "wrong": 3, "silent": 3}


def function(number: str, rng: random.Random) -> tuple[str, str]:
    """Statements over `x`, and further ones that cost time and all but never change it."""
    if number == "u32":
        forms = ["x = x * {0}u + 7u;", "x ^= x >> {1}u;", "x += (x << {1}u) ^ {0}u;"]
        constant: Callable[[], object] = lambda: rng.randrange(1 << 20) * 2 + 1
    else:
        forms = ["x = x * {0} + 0.125;", "x = x + {0} * x * x / (1.0 + x * x);", "x -= {0};"]
        constant = lambda: f"{rng.uniform(0.3, 0.9):.6f}"
    lines = [rng.choice(forms).format(constant(), rng.randrange(3, 17)) for _ in range(40)]
    lines[0] = forms[0].format(constant())
    extra = (
        "var y = bitcast<u32>(x);\n"
        "for (var turn = 0u; turn < 24u; turn++) { y = (y ^ (y >> 15u)) * 1664525u + turn; }\n"
        f"if y == 12345u && bitcast<u32>(x) == 54321u {{ x += {number}(1); }}"
    )
    return "\n".join(lines[: rng.randrange(2, 8 if number == "f32" else 40)]), extra


def pair(kind: str, change: str, rng: random.Random) -> tuple[str, str]:
    number, write = KINDS[kind]
    (lines, extra), rest = function(number, rng), write(rng.choice([32, 64, 128, 256]))
    if change == "silent":
        rest = ENTRY.format(group=64, body=f"_ = step_({number}(id.x));")
    old, new = {
        "slower": (lines, f"{lines}\n{extra}"),
        "faster": (f"{lines}\n{extra}", lines),
        "wrong": (lines, f"{lines}\nx += {number}(1);"),
    }.get(change, (lines, f"{lines}\nlet copy = x;\nx = copy;"))
    whole = "fn step_(start: {0}) -> {0} {{\nvar x = start;\n{1}\nreturn x;\n}}\n{2}"
    return whole.format(number, old, rest), whole.format(number, new, rest)


def measure(bench: Bench, count: int, *arguments: str) -> None:
    """The constants are drawn anew each time, so that no driver has the shaders in its cache."""
    rng, folder = random.Random(), f"corpus-{bench.count + 1}"
    for index in range(count):
        kind = list(KINDS)[index % len(KINDS)]
        [change] = rng.choices(list(CHANGES), list(CHANGES.values()))
        for build, text in zip(["old", "new"], pair(kind, change, rng), strict=True):
            (bench.folder / folder / build / change).mkdir(parents=True, exist_ok=True)
            bench.write(f"{folder}/{build}/{change}/{kind}-{index}.wgsl", text)

    began = time.perf_counter()
    process, out = bench.start(f"{folder}/old", f"{folder}/new", *arguments)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - began
    process.returncode = code = os.waitstatus_to_exitcode(status)
    if code not in (0, 3, 5):
        raise SystemExit(f"{process.args!r} exited with {code}")
    cases = json.loads(out.read_text())["cases"]
    figures = f"{seconds:.1f} s, peak {usage.ru_maxrss / 1024:.0f} MiB"
    label = " ".join([f"{count} changed shaders", *arguments])
    show(label, f"{figures}, record {out.stat().st_size / 2**20:.1f} MiB")
    whole, sampling = (
        sum(case[key] or 0 for case in cases) / count / 1e6 for key in ["elapsed_ns", "sampling_ns"]
    )
    show(
        "  for each: sampling; the rest, side by side", f"{sampling:.0f}; {whole - sampling:.0f} ms"
    )
    for change in CHANGES:
        own = (case for case in cases if case["id"].startswith(change))
        tally = Counter(case["verdict"] or case["status"] for case in own)
        show(f"  made {change}", ", ".join(f"{n} {word}" for word, n in tally.most_common()))


def corpus(bench: Bench) -> None:
    """With --runs N, the corpora have 10 N and N shaders."""
    few = bench.runs or 100
    measure(bench, few, "--jobs", "1")
    measure(bench, few)
    measure(bench, 10 * few)
