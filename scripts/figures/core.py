"""What a core of the GPU holds, as the estimated cost assumes it."""

from harness import Bench, show
from ladders.parts import BARRIER, Ladder, Rung, loop, shared
from steps import UNCHECKED

CORES = 132
"""Those of an H100 or an H200."""


def chain(name: str, workgroups: int, loads: int, data_kib: int, tile_kib: int) -> Ladder:
    """Each workgroup is one warp, and each of its loads waits for the one before."""
    words = 256 * data_kib
    step = f"x = a[(at >> 8u) % {words}u]; at = at * 1664525u + bitcast<u32>(x);"
    own = f"tile[at % {256 * tile_kib}u]"
    body = f"""var at = group.x * 2654435761u; var x = 1.0; {loop("i", loads, step)}
if lane == 0u {{ {own} = x; }} {BARRIER} x = {own}; if lane == 0u {{ c[group.x] = x + 1.0; }}"""
    rung = Rung(name, "32", ["n"], body, shared("tile", 256 * tile_kib))
    return Ladder(name, workgroups, 4, {"a": str(words), "c": "n"}, [rung])


def times_ns(bench: Bench, name: str, kernels: list[Ladder]) -> dict[str, float]:
    folder = bench.folder / name
    (folder / "workloads").mkdir(parents=True)
    for kernel in kernels:
        (folder / "workloads" / f"{kernel.name}.toml").write_text(kernel.workload())
        kernel.write_rung(0, folder / "build")
    (folder / "build" / "build.toml").write_text(UNCHECKED)
    run = bench.compare(f"{name}/build", "--workloads", f"{name}/workloads")
    return {case["workload"]: case["candidate"]["gpu_ns"]["median"] for case in run.cases}


def core(bench: Bench) -> None:
    """Such workgroups take as much longer as fewer of them are on a core at once."""
    tiles = [4, 8, 16, 24, 32, 48]
    times = times_ns(
        bench, "tiles", [chain(f"t{kib}", 96 * CORES, 100, 8192, kib) for kib in tiles]
    )
    for kib in tiles:
        ratio = times["t48"] / times[f"t{kib}"]
        show(f"workgroups of {kib} KiB at once, for each of 48 KiB", f"{ratio:.1f}")
    sizes = [32, 128, 160, 192, 224, 256, 512]
    times = times_ns(bench, "data", [chain(f"d{kib}", 8 * CORES, 8000, kib, 1) for kib in sizes])
    for kib in sizes:
        show(f"a load from {kib} KiB", f"{times[f'd{kib}'] / 8000:.0f} ns")
