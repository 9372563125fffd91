"""Dawn against wgpu. These need `node`, and npm's `webgpu` on NODE_PATH."""

import verdicts
from harness import Bench, Json, show, spread
from ladder import CHANGES


def answer(case: Json | None) -> str:
    if case is None or case["change"] is None:
        return "none"
    return f"{1 + case['change']['estimate']:.2f} {case['verdict']}"


def runtimes(bench: Bench) -> None:
    """Each change's time over that of the kernel before it."""
    for folder in ("before", "after", "ladder"):
        (bench.folder / folder).mkdir()
    for change in CHANGES:
        bench.write(f"before/{change.name}.wgsl", change.before)
        bench.write(f"after/{change.name}.wgsl", change.after)
        bench.write(f"ladder/{change.name}.toml", change.workload.replace("NAME", change.name))
    options = ["before", "after", "--workloads", "ladder"]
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
