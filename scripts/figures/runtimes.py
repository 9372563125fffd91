"""Dawn against wgpu. These need `node`, and npm's `webgpu` on NODE_PATH."""

from dataclasses import replace

import verdicts
from harness import Bench, Json, show, spread
from ladders.matrices import MATMUL, STENCIL

# Each by its ladder, and the rungs before and after it.
CHANGES = [(MATMUL, 1, 2), (MATMUL, 2, 4), (MATMUL, 4, 5), (STENCIL, 1, 2)]


def answer(case: Json | None) -> str:
    if case is None or case["change"] is None:
        return "none"
    return f"{1 + case['change']['estimate']:.2f} {case['verdict']}"


def runtimes(bench: Bench) -> None:
    """Each change's time over that of the kernel before it."""
    (bench.folder / "changes").mkdir()
    for ladder, before, after in CHANGES:
        step = replace(ladder, name=f"{ladder.name}-{before}-to-{after}")
        step.write_rung(before, bench.folder / "before")
        step.write_rung(after, bench.folder / "after")
        bench.write(f"changes/{step.name}.toml", step.workload())
    options = ["before", "after", "--workloads", "changes"]
    on_wgpu = bench.compare(*options).cases
    on_dawn = bench.compare(*options, "--on", "dawn").cases
    for own, other in zip(on_wgpu, on_dawn):
        answers = (own, own.get("without_checks"), other)
        show(f"{own['id']}: wgpu; without checks; Dawn", "; ".join(map(answer, answers)))


def dawn_quick(bench: Bench) -> None:
    """In turns with the default run on wgpu."""
    pairs = [(bench.compare(), bench.compare("--on", "dawn")) for _ in range(bench.runs or 5)]
    show("on wgpu", spread((run.seconds for run, _ in pairs), " s"))
    verdicts.show_quick([run for _, run in pairs])
