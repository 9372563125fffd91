"""The estimated cost of `--fail-if-more-work`, held against the times of a physical GPU."""

import json
import tomllib
from pathlib import Path

from harness import Bench, Json, show

HERE = Path(__file__).parent
GATE, SLOWER = 0.05, 0.20
# A change of time below this is no slowdown that a user would want to hear of.
NOT_SLOWER = 0.02
# A software renderer gets this many times fewer elements.
SHRINK = 64

SHADER = """struct Args {{ zero: u32, one: u32, rounds: u32, nothing: f32, unit: f32 }}
@group(0) @binding(0) var<uniform> args: Args;
@group(0) @binding(1) var<storage, read> src: array<{type}>;
@group(0) @binding(2) var<storage, read_write> dst: array<{output}>;
{declarations}
@compute @workgroup_size({workgroup})
fn main(
    @builtin(global_invocation_id) id: vec3u,
    @builtin(local_invocation_index) lane: u32,
    @builtin(workgroup_id) groups: vec3u,
) {{
    let i = id.x;
    let group = groups.x;
    let n = arrayLength(&src);
    {body}
}}
"""
WORKLOAD = """sizes = [{size}]
{args}
[buffers.src]
{plain}
length = "n / {width}"
fill = {fill}
[buffers.dst]
{plain}
length = "{outputs} / {width}"
output = true
{more}
"""
ARGS = "[buffers.args]\nfill = { zero = 0, one = 1, rounds = 128, nothing = 0.0, unit = 1.0 }"
PASSES = '[[passes]]\nshader = "{name}"\nthreads = ["{threads}"]\n'


def write_pair(bench: Bench, name: str, pair: Json, shrink: int) -> None:
    element = pair.get("type", "u32")
    bodies = [pair["body"].replace("@@", pair.get(side, "")) for side in ("old", "new")]
    passes = [PASSES.format(name=name, threads=it) for it in pair.get("threads", ["n", "n"])]
    for index, side in enumerate(("old", "new")):
        declared = pair.get("elements", [element, element])[index]
        shader = SHADER.format(
            type=declared,
            output="atomic<u32>" if pair.get("is_atomic") else declared,
            declarations=pair.get("declarations", ""),
            workgroup=pair.get("workgroups", [256, 256])[index],
            body=bodies[index],
        )
        bench.write(f"{side}/{name}.wgsl", shader)
    if passes[0] != passes[1]:
        bench.write(f"new/{name}.plan.toml", passes[1])
    tolerance = "tolerance = {{ abs = {0}, rel = {0} }}".format(pair.get("tolerance", 1e-5))
    is_float = "f" in element
    workload = WORKLOAD.format(
        size=2 ** pair.get("size", 21) // shrink,
        args=ARGS if "args." in "".join(bodies) else "",
        plain=f'type = "{element}"' * ("elements" in pair),
        width=element[3] if element.startswith("vec") else 1,
        fill="{ random = [-0.9, 0.9] }" if is_float else '"bits"',
        outputs=pair.get("outputs", "n"),
        more="fill = 0" if pair.get("is_atomic") else tolerance * is_float,
    )
    bench.write(f"pairs/{name}.toml", workload + passes[0])


def tell(label: str, trips: dict[str, bool], times: dict[str, float]) -> None:
    slower = [name for name in trips if times[name] >= SLOWER]
    others = [name for name in trips if times[name] < NOT_SLOWER]
    missed = [name for name in slower if not trips[name]]
    false = [name for name in others if trips[name]]
    show(f"{label}: finds", f"{len(slower) - len(missed)} of {len(slower)} {' '.join(missed)}")
    show(f"{label}: trips wrongly on", f"{len(false)} of {len(others)} {' '.join(false)}")


def work(bench: Bench) -> None:
    """On a GPU, against its own times. Otherwise against the times in `pairs-h100.json`."""
    is_software = bench.is_software()
    pairs = tomllib.loads((HERE / "pairs.toml").read_text())
    for folder in ("old", "new", "pairs"):
        (bench.folder / folder).mkdir(exist_ok=True)
    for name, pair in pairs.items():
        write_pair(bench, name, pair, SHRINK if is_software else 1)
    bench.write_profile("pairs.toml", blocks=12, seconds=10)
    builds = ["--baseline", "old", "--candidate", "new"]
    run = bench.compare(*builds, "--workloads", "pairs", "--profile", "pairs.toml")
    cases = {case["workload"]: case for case in run.cases}
    times = {name: round(cases[name]["change"]["estimate"], 4) for name in pairs}
    if is_software:
        times = json.loads((HERE / "pairs-h100.json").read_text())
    else:
        bench.write("times.json", json.dumps(times, indent=0) + "\n")

    show("pairs, and the seconds that they took", f"{len(pairs)}, {run.seconds:.1f}")
    for label, is_fitted in (("fitted half", True), ("other half", False)):
        half = [name for name, it in pairs.items() if it.get("is_fitted", False) == is_fitted]
        trips = {name: cases[name]["work_range"][0] > GATE for name in half}
        tell(f"work, {label}", trips, times)
        doubts = [name for name in half if not trips[name] and cases[name]["work_range"][1] > GATE]
        show(f"work, {label}: cannot tell", f"{len(doubts)} of {len(half)} {' '.join(doubts)}")
        if is_software:
            slower = {name: cases[name]["change"]["low"] > GATE for name in half}
            tell(f"this renderer's times, {label}", slower, times)
