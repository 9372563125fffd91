"""The estimated cost of each step up a ladder of optimisations, held against a GPU's times."""

import json
from dataclasses import replace
from pathlib import Path

from harness import Bench, Json, share, show
from ladders import FITTED, HELD_OUT
from ladders.parts import Ladder

THRESHOLD = 1.05
STORED_CHANGES = Path(__file__).parent / "ladders" / "percents-h200.json"
UNCHECKED = """[checks]
bounds = false
loop_bounds = false
integer_division = false
zero_workgroup_memory = false
"""


def sign(change: float) -> int:
    return int(1 + change > THRESHOLD) - int(1 + change < 1 / THRESHOLD)


def is_slower(case: Json) -> bool:
    return sign(case["change"]["estimate"]) > 0


def timed_steps(bench: Bench, ladders: list[Ladder], name: str, checks: str) -> list[Json]:
    folder = bench.folder / name
    (folder / "workloads").mkdir(parents=True)
    for ladder in ladders:
        for step in range(1, len(ladder.rungs)):
            own = replace(ladder, name=f"{ladder.name}-{step}")
            (folder / "workloads" / f"{own.name}.toml").write_text(own.workload())
            own.write_rung(step - 1, folder / "old")
            own.write_rung(step, folder / "new")
    for side in ("old", "new"):
        (folder / side / "build.toml").write_text(checks)
    bench.write_profile("steps.toml", blocks=4, seconds=5)
    options = ["--workloads", f"{name}/workloads", "--profile", "steps.toml"]
    return bench.compare(f"{name}/old", f"{name}/new", *options).cases


def with_stored_times(cases: list[Json], mode: str) -> list[Json]:
    """Gives each case the change that an H200 showed at the full size."""
    stored = json.loads(STORED_CHANGES.read_text())

    def timed(case: Json) -> Json:
        ladder, step = case["workload"].rsplit("-", 1)
        return case | {"change": {"estimate": stored[f"{ladder}, {mode}"][int(step) - 1] / 100}}

    return [timed(case) for case in cases]


def tell(bench: Bench, ladders: list[Ladder], name: str) -> None:
    cases = []
    for mode, checks in (("checked", ""), ("unchecked", UNCHECKED)):
        own = timed_steps(bench, ladders, f"{name}-{mode}", checks)
        cases += with_stored_times(own, mode) if bench.is_software() else own
    counted = [case for case in cases if case["work_range"]]
    told = [case for case in counted if len(set(map(sign, case["work_range"]))) == 1]
    signs = [(sign(case["work_change"]), sign(case["change"]["estimate"])) for case in told]
    show("steps that were counted", share(case in counted for case in cases))
    show("  the estimate cannot tell", share(case not in told for case in counted))
    show("  of the others, it disagrees with the GPU", share(a != b for a, b in signs))
    show("  it has the opposite sign", share(a * b < 0 for a, b in signs))
    trips = [case for case in counted if sign(case["work_range"][0]) > 0]
    passes = [case for case in counted if sign(case["work_range"][1]) <= 0]
    show("  a gate leaves unchecked", share(case not in trips + passes for case in counted))
    show("    of those that it trips on, are not slower", share(not is_slower(c) for c in trips))
    show("    of those that it passes, are slower", share(map(is_slower, passes)))
    plain = [(sign(case["work_change"]), sign(case["change"]["estimate"])) for case in counted]
    show("  without its range, it would disagree", share(a != b for a, b in plain))
    show("  and have the opposite sign", share(a * b < 0 for a, b in plain))


def fitted(bench: Bench) -> None:
    tell(bench, FITTED, "fitted")


def held_out(bench: Bench) -> None:
    tell(bench, HELD_OUT, "held-out")
