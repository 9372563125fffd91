"""Dawn against wgpu. These need `node`, and npm's `webgpu` on NODE_PATH."""

import verdicts
from harness import Bench, Json, show, spread
from ladders.fitted import MATMUL, STENCIL

# A ladder, and the rungs before and after.
CHANGES = {
    "tile": (MATMUL, 1, 2),
    "block": (MATMUL, 2, 4),
    "unroll": (MATMUL, 4, 5),
    "stencil": (STENCIL, 1, 2),
}


def answer(case: Json | None) -> str:
    if case is None or case["change"] is None:
        return "none"
    return f"{1 + case['change']['estimate']:.2f} {case['verdict']}"


def runtimes(bench: Bench) -> None:
    """Each change's time over that of the kernel before it."""
    for name, (ladder, *rungs) in CHANGES.items():
        bench.write(f"{name}.toml", ladder.workload())
        builds = [f"{name}-{rung}" for rung in rungs]
        for build, rung in zip(builds, rungs):
            ladder.write_rung(rung, bench.folder / build)
        options = [*builds, "--workloads", f"{name}.toml"]
        [own] = bench.compare(*options).cases
        [other] = bench.compare(*options, "--on", "dawn").cases
        answers = (own, own.get("without_checks"), other)
        show(f"{name}: wgpu; without checks; Dawn", "; ".join(map(answer, answers)))


def dawn_quick(bench: Bench) -> None:
    """In turns with the default run on wgpu."""
    pairs = [(bench.compare(), bench.compare("--on", "dawn")) for _ in range(bench.runs or 5)]
    show("on wgpu", spread((run.seconds for run, _ in pairs), " s"))
    verdicts.show_quick([run for _, run in pairs])
