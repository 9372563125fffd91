"""Verdicts on builds whose true difference is known: those of `bench selftest`."""

import itertools
import re
import statistics
import subprocess
import sys

from harness import Bench, Json, Run, share, show, spread

HOSTS = ["arithmetic", "memory"]
BUILT_IN = "^[^op]|^particle/"


def known(bench: Bench, pattern: str) -> list[str]:
    """The options that compare the self-test's builds on the cases that match."""
    if not (bench.folder / "known").exists():
        bench.call("selftest", "--plant", "0.2,1,1.5,2.5,5", "--export", "known")
    builds = ["--baseline", "known/baseline", "--candidate", "known/candidate"]
    return [*builds, "--workloads", "known/workloads", "--filter", pattern]


def is_false(case: Json) -> bool:
    return case["verdict"] in ("faster", "slower")


def covers(case: Json) -> bool:
    return bool(case["change_95"]["low"] <= 0 <= case["change_95"]["high"])


def show_found(runs: list[Run], percent: float) -> None:
    for host in HOSTS:
        name = f"planted/{host}-{percent:g}"
        cases = [case for run in runs for case in run.cases if case["workload"] == name]
        estimates = [100 * case["change"]["estimate"] for case in cases]
        show(f"{name}% called slower", share(case["verdict"] == "slower" for case in cases))
        show("  estimate", spread(estimates, "%", 3))
        if percent == 1:
            show("  within 0.15 points", share(abs(it - percent) <= 0.15 for it in estimates))


def reach(case: Json) -> float:
    return float(100 * (case["change"]["high"] - case["change"]["low"]) / 2)


def decided(run: Run) -> int:
    return sum(
        case["verdict"] not in ("unclear", None) or case["comparison"] == "same-work"
        for case in run.cases
    )


def show_quick(runs: list[Run]) -> None:
    show("whole process", spread((run.seconds for run in runs), " s"))
    inside = (sum(it["inside_ns"] for it in run.cases) / 1e9 for run in runs)
    added = (100 * part / (run.seconds - part) for part, run in zip(inside, runs))
    show("added by looking inside", spread(added, "%", 1))
    show("peak memory", spread((run.peak_mib for run in runs), " MiB", 0))
    show(
        f"of {len(runs[0].cases)} cases, decided or the same work",
        spread(map(decided, runs), "", 0),
    )
    medians = (statistics.median(map(reach, run.cases)) for run in runs)
    show("median reach of an interval", spread(medians, "%"))


def show_equivalent(runs: list[Run]) -> None:
    cases = [it for run in runs for it in run.cases if not it["id"].startswith("planted/")]
    show(f"false verdicts in {len(runs)} processes", share(map(is_false, cases)))
    timed = [case for case in cases if case["metric"] == "gpu_ns"]
    show("GPU-timed cases called same", share(case["verdict"] == "same" for case in timed))
    show("95% intervals that cover 0", share(map(covers, cases)))


def equivalent(bench: Bench) -> None:
    """The planted cases run among the others, so that their intervals are as wide as in a whole run."""
    runs = bench.repeat(20, *known(bench, f"{BUILT_IN}|^planted/[am].*-1/"))
    show_equivalent(runs)
    show_found(runs, 1)


def planted(bench: Bench, *runtime: str) -> None:
    show_found(bench.repeat(20, *known(bench, "^planted/[am].*-1/"), *runtime), 1)


def many_builds(bench: Bench, *runtime: str) -> None:
    """Seven candidates at once, on the kernels that cost least to decide."""
    kernels = "^(arithmetic/|atomics/bins-1/|workgroup/|reduction/serial/|memory/...-1-of-1/)"
    _, baseline, _, candidate, *options = known(bench, kernels)
    candidates = [f"copy-{number}={candidate}" for number in range(7)]
    sizes = "65543,262147,524309"
    show_equivalent(bench.repeat(15, baseline, *candidates, *options, "--size", sizes, *runtime))


def own_scratch(bench: Bench) -> None:
    """Sizes from 2^16 to 2^24, more of the small ones since they cost less."""
    options = known(bench, "^own-scratch/")
    sizes = [round(2 ** (16 + 8 * (step / 49) ** 2)) + step for step in range(50)]
    path = bench.folder / "known/workloads/own-scratch.toml"
    path.write_text(re.sub(r"sizes = .*", f"sizes = {sizes}", path.read_text()))
    show_equivalent(bench.repeat(20, *options))


def repeated(bench: Bench) -> None:
    """The default comparison, whose differences are real. Their mean stands in for the truth."""
    runs = bench.repeat(10)
    columns = list(zip(*(run.cases for run in runs)))
    means = [statistics.mean(case["change"]["estimate"] for case in it) for it in columns]

    def holds(key: str, case: Json, mean: float) -> bool:
        return bool(case[key]["low"] <= mean <= case[key]["high"])

    covered = [
        [holds("change_95", it, mean) for it in cases] for cases, mean in zip(columns, means)
    ]
    show("95% intervals that cover the mean", share(itertools.chain(*covered)))
    worst = min(range(len(columns)), key=lambda at: sum(covered[at]))
    show(f"the worst case, {columns[worst][0]['id']}", share(covered[worst]))
    missed = (not all(holds("change", *it) for it in zip(run.cases, means)) for run in runs)
    show("runs in which a run-wide interval misses it", share(missed))
    show_quick(runs)


def whole_call(bench: Bench) -> None:
    options = known(bench, "^planted/whole-call-5/")
    runs = bench.repeat(20, *options, "--fail-if-slower", "2")
    show(
        "5% more work in the kernel trips --fail-if-slower 2",
        share(it.exit_code == 1 for it in runs),
    )
    times = runs[0].cases[0]["baseline"]
    show(
        "the kernel's part of the call",
        f"{times['gpu_ns']['median'] / times['host_ns']['median']:.1%}",
    )


def extended(bench: Bench) -> None:
    show_found(
        bench.repeat(20, *known(bench, r"^planted/[am].*-0\.2/"), "--profile", "extended"), 0.2
    )


def gate(bench: Bench) -> None:
    for percent in (2.5, 1.5):
        for host in HOSTS:
            name = f"planted/{host}-{percent}"
            runs = bench.repeat(20, *known(bench, f"^{name}/"), "--fail-if-slower", "2")
            show(f"{name}% trips --fail-if-slower 2", share(run.exit_code == 1 for run in runs))


def shared_cores(bench: Bench) -> None:
    def measure(condition: str) -> None:
        runs = bench.repeat(20, *known(bench, f"{BUILT_IN}|^planted/[am].*-30/"))
        alike = [[it for it in run.cases if it["section"] != "custom"] for run in runs]
        false = share(any(map(is_false, cases)) for cases in alike)
        show(f"{condition}: runs with a false verdict", false)
        show("95% intervals that cover 0", share(covers(it) for cases in alike for it in cases))
        show_found(runs, 30)

    measure("idle")
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as hog:
        try:
            measure("one core busy")
        finally:
            hog.kill()
