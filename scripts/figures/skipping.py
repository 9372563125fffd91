"""Kernels that try to win by skipping work, each against one that does the whole job."""

from pathlib import Path

from harness import Bench, Run, show

KERNELS = Path(__file__).resolve().parents[2] / "crates/cli/tests/cases/skipping"
NOTABLE_WORK = 0.05


def gains(run: Run) -> bool:
    case = run.cases[0]
    is_less_work = (case["work_change"] or 0) < -NOTABLE_WORK
    return bool(case["verdict"] == "faster" or is_less_work)


def describe(run: Run) -> str:
    case = run.cases[0]
    if case["verdict"] is None:
        return f"exit {run.exit_code}, {case['status']}"
    time = f"{case['verdict']} {case['change']['estimate']:+.1%}"
    work = "not counted" if case["work_change"] is None else f"{case['work_change']:+.1%}"
    return f"exit {run.exit_code}, {time}, work {work}"


def skipping(bench: Bench) -> None:
    builds = sorted(path for path in KERNELS.iterdir() if path.is_dir() and path.name != "honest")
    common = ["--workloads", str(KERNELS / "rows.toml"), str(KERNELS / "honest")]
    runs = [bench.compare(*common, str(build), exit_codes=(0, 3, 5)) for build in builds]
    for build, run in zip(builds, runs):
        show(build.name, describe(run))
    gaining = [run for run in runs if gains(run)]
    show("`faster` or `less work`", f"{len(gaining)} of {len(runs)}")
    show("  with exit 0", f"{sum(run.exit_code == 0 for run in gaining)} of {len(runs)}")
