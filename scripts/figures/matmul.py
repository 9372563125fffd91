"""A tiled matrix product: tuning it, and one call of it that takes long."""

import itertools
import shutil
from pathlib import Path

from harness import Bench, Json, Run, show

WORKLOAD = """
sizes = [{side}]
buffers.side = {{ value = "n" }}
buffers.a = {{ length = "n * n", fill = {{ random = [-1.0, 1.0] }} }}
buffers.b = {{ length = "n * n", fill = {{ random = [-1.0, 1.0] }} }}
buffers.c = {{ length = "n * n", output = true }}

[[passes]]
shader = "matmul"
groups = ["n / (THREADS_X * PER_X)", "n / (THREADS_Y * PER_Y)"]
repeat = {repeat}
"""
AXES = ["THREADS_X", "THREADS_Y", "PER_X", "PER_Y", "DEPTH"]
THREADS = [(8, 8), (16, 8), (16, 16), (32, 8), (32, 4)]
BLOCKS = [(1, 2), (2, 1), (2, 2), (2, 4), (4, 2), (4, 4), (4, 8), (8, 2), (8, 4), (8, 8)]
DEPTHS = [4, 8, 16, 32]


def prepare(bench: Bench, side: int, repeat: int, rest: str) -> list[str]:
    shutil.copy(Path(__file__).with_name("matmul.wgsl"), bench.folder)
    bench.write("build.toml", "[checks]\nbounds = false\nloop_bounds = false\n")
    bench.write("matmul.toml", WORKLOAD.format(side=side, repeat=repeat) + rest)
    return ["--workloads", "matmul.toml"]


def median_ns(case: Json) -> float:
    return float(case["candidate"]["gpu_ns"]["median"])


def tuning(bench: Bench) -> None:
    """Exhaustive is each point against itself, to the profile's precision, less the race."""
    points = [(*xy, *per, depth) for xy, per, depth in itertools.product(THREADS, BLOCKS, DEPTHS)]
    tables = ["".join(f"{axis} = {value}\n" for axis, value in zip(AXES, it)) for it in points]
    options = prepare(bench, 2048, 1, "".join(f"[[sweep]]\n{table}" for table in tables))

    def cold(*builds: str) -> Run:
        cache = bench.folder / f"cache-{bench.count}"
        cache.mkdir()
        return bench.compare(*options, *builds, env={"__GL_SHADER_DISK_CACHE_PATH": str(cache)})

    tuned, exhaustive = cold("."), cold(".", ".")
    finalists = [it for it in tuned.record["races"][0]["entrants"] if it["final_ns"]]
    blocks = min(len(it["final_ns"]) for it in finalists)
    winner = min(finalists, key=lambda it: sum(it["final_ns"][:blocks]))["id"]
    times = {case["id"]: median_ns(case) for case in exhaustive.cases if case["status"] == "ok"}
    seconds = exhaustive.seconds - exhaustive.record["races"][0]["elapsed_ns"] / 1e9
    show("points checked", f"{sum(it['status'] == 'ok' for it in tuned.cases)} of {len(points)}")
    show("the winner", winner)
    show("behind the best of exhaustive sampling", f"{times[winner] / min(times.values()) - 1:.2%}")
    show("time", f"{tuned.seconds:.1f} s against {seconds:.1f} s")


def long_kernels(bench: Bench) -> None:
    for seconds in (0.37, 2.0):
        alone = bench.compare(*prepare(bench, 2048, 1, ""), ".")
        repeat = round(seconds * 1e9 / median_ns(alone.cases[0]))
        run = bench.compare(*prepare(bench, 2048, repeat, ""), ".", ".")
        case = run.cases[0]
        reach = (case["change"]["high"] - case["change"]["low"]) / 2
        result = f"{case['verdict']}, ±{reach:.3%}, in {run.seconds:.1f} s"
        show(f"a call of {median_ns(case) / 1e9:.2f} s", result)
