"""What a core of the GPU holds and how fast it works, as the estimated cost assumes it."""

from harness import Bench, show
from ladders.parts import BARRIER, Ladder, Rung, loop, shared, unrolled
from steps import UNCHECKED

CORES = 132
CYCLES_IN_A_NANOSECOND = 1.98
"""Both are those of an H100 or an H200."""


def chain(name: str, workgroups: int, loads: int, data_kib: int, tile_kib: int) -> Ladder:
    """Each workgroup is one warp, and each of its loads waits for the one before."""
    words = 256 * data_kib
    step = f"x = a[(at >> 8u) % {words}u]; at = at * 1664525u + bitcast<u32>(x);"
    own = f"tile[at % {256 * tile_kib}u]"
    body = f"""var at = group.x * 2654435761u; var x = 1.0; {loop("i", loads, step)}
if lane == 0u {{ {own} = x; }} {BARRIER} x = {own}; if lane == 0u {{ c[group.x] = x + 1.0; }}"""
    rung = Rung(name, "32", ["n"], body, shared("tile", 256 * tile_kib))
    return Ladder(name, workgroups, 4, {"a": str(words), "c": "n"}, [rung])


TURNS = 16
STEPS = {
    "multiply and add floats": ("f32", "{x} = {y} * 0.25 + {z};"),
    "logic": ("u32", "{x} = ({x} & {y}) ^ {z};"),
    "square root": ("f32", "{x} = sqrt({y} + {x});"),
    "subgroup sum of integers": ("u32", "{x} += subgroupAdd({y});"),
    "subgroup sum of floats": ("f32", "{x} = 0.001 * subgroupAdd({y});"),
    "subgroup scan": ("u32", "{x} += subgroupInclusiveAdd({y});"),
    "workgroup atomic, six places": (
        "u32",
        "{x} += {y}; atomicAdd(&sums[(lane + t + k) % 6u], {x});",
    ),
    "local array, one place": ("u32", "{x} += {y}; cells[(t + k + n) % 24u] += {x};"),
    "local array, any place": ("u32", "{x} = {x} * 3u + {y}; cells[({z} >> 4u) % 24u] += {x};"),
}
"""Each is repeated on four values in turn, by as many warps as the GPU holds."""


def repeated(name: str, number: str, step: str) -> Ladder:
    start = "".join(f"var v{at} = {number}(a[id.x] * {97 + at}.0 + 1.0);" for at in range(4))
    steps = (step.format(x=f"v{at}", y=f"v{(at + 1) % 4}", z=f"v{(at + 2) % 4}") for at in range(4))
    body = f"""var cells: array<u32, 24>; if lane < 6u {{ atomicStore(&sums[lane], 0u); }} {BARRIER} {start}
for (var t = 0u; t < min(n, {TURNS}u); t++) {{ {unrolled("k", 8, "".join(steps))} }} {BARRIER}
let all = bitcast<u32>(v0 + v1 + v2 + v3) + atomicLoad(&sums[0]){" + cells[lane % 24u]" * ("cells" in step)};
c[id.x] = a[id.x] + f32(all == 12345u);"""
    rung = Rung(name, "256", ["n"], body, shared("sums", 6, "atomic<u32>"))
    return Ladder(name, 32 * CORES, 1, {"a": "256 * n", "c": "256 * n"}, [rung])


def times_ns(bench: Bench, name: str, kernels: list[Ladder]) -> dict[str, float]:
    folder = bench.folder / name
    (folder / "workloads").mkdir(parents=True)
    for kernel in kernels:
        (folder / "workloads" / f"{kernel.name}.toml").write_text(kernel.workload())
        kernel.write_rung(0, folder / "build")
    (folder / "build" / "build.toml").write_text(UNCHECKED)
    run = bench.compare(f"{name}/build", "--workloads", f"{name}/workloads")
    return {case["workload"]: case["candidate"]["gpu_ns"]["median"] for case in run.cases}


def rates(bench: Bench) -> None:
    kernels = [repeated(f"s{index}", *step) for index, step in enumerate(STEPS.values())]
    times = times_ns(bench, "steps", kernels)
    for name, kernel in zip(STEPS, kernels, strict=True):
        steps_of_a_core = 32 * 8 * TURNS * 32
        cycles = times[kernel.name] * CYCLES_IN_A_NANOSECOND / steps_of_a_core
        show(f"cycles of a core for one warp's {name}", f"{cycles:.2f}")


def capacities(bench: Bench) -> None:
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


def core(bench: Bench) -> None:
    capacities(bench)
    rates(bench)
