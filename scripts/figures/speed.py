"""How long real work takes. With `--against`, another `bench` does the same work in turns."""

import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import verdicts
from harness import Bench, Json, Run, share, show, spread
from ladders.matrices import MATMUL

ANY_ANSWER = (0, 1, 3, 5)


def versions(bench: Bench) -> dict[str, Bench]:
    return {"this": bench} | ({"the other": bench.other} if bench.other else {})


def in_turns(bench: Bench, times: int, measure: Callable[[Bench], Run]) -> dict[str, list[Run]]:
    binaries = versions(bench)
    runs: dict[str, list[Run]] = {name: [] for name in binaries}
    for _ in range(bench.runs or times):
        for name, binary in binaries.items():
            runs[name].append(measure(binary))
    return runs


def show_times(runs: dict[str, list[Run]]) -> None:
    for name, own in runs.items():
        show(name, spread((run.seconds for run in own), " s"))
        show("  peak memory", spread((run.peak_mib for run in own), " MiB", 0))
        decided = spread(map(verdicts.decided, own), "", 0)
        show(f"  of {len(own[0].cases)} cases, decided or the same work", decided)


def profile(name: str, times: int) -> Callable[[Bench], None]:
    return lambda bench: show_times(
        in_turns(bench, times, lambda binary: binary.compare("--profile", name))
    )


def readme(bench: Bench) -> None:
    """The README's comparison, with its search."""
    folder = Path(__file__).resolve().parents[2] / "examples" / "smooth"
    files = [str(folder / name) for name in ("old.wgsl", "new.wgsl")]
    show_times(in_turns(bench, 5, lambda binary: binary.compare(*files)))


def products(bench: Bench, rungs: list[int], side: int) -> None:
    def measure(binary: Bench) -> Run:
        binary.write("matmul.toml", replace(MATMUL, size=side).workload())
        for rung in rungs:
            MATMUL.write_rung(rung, binary.folder / f"rung-{rung}")
        builds = [f"rung-{rung}" for rung in rungs]
        return binary.compare(*builds, "--workloads", "matmul.toml", exit_codes=ANY_ANSWER)

    show_times(in_turns(bench, 3, measure))


def seven_builds(bench: Bench) -> None:
    products(bench, list(range(7)), MATMUL.size)


def large_matmul(bench: Bench) -> None:
    products(bench, [5, 6], 8192)


def material(bench: Bench, name: str) -> Path:
    if bench.material is None or not (bench.material / name).is_dir():
        raise SystemExit(f"this figure needs --material FOLDER, with a folder `{name}` in it")
    return bench.material / name


def real_shaders(bench: Bench) -> None:
    """`shaders/old` and `shaders/new` are two versions of a corpus. No driver has them cached."""
    folder = material(bench, "shaders")

    def measure(binary: Bench) -> Run:
        builds = [str(folder / "old"), str(folder / "new")]
        with tempfile.TemporaryDirectory() as cache:
            env = {"__GL_SHADER_DISK_CACHE_PATH": cache, "MESA_SHADER_CACHE_DIR": cache}
            return binary.compare(*builds, env=env, exit_codes=ANY_ANSWER)

    show_times(in_turns(bench, 1, measure))


def is_mostly_launch(case: Json) -> bool:
    """Such a case is never called `same`."""
    return bool((case.get("launch_ns") or 0) > 0.6 * case["baseline"]["gpu_ns"]["median"])


def frames(bench: Bench) -> None:
    """Each folder under `frames` is a capture, which is compared with itself."""
    captures = sorted(material(bench, "frames").iterdir())
    for name, binary in versions(bench).items():
        runs = []
        for capture in captures:
            shaders, workloads = str(capture / "shaders"), str(capture / "workloads")
            options = [shaders, shaders, "--workloads", workloads]
            runs.append(binary.compare(*options, exit_codes=ANY_ANSWER))
        timed = [case for run in runs for case in run.cases if case["verdict"]]
        show(f"{name}: passes that stay unclear", share(c["verdict"] == "unclear" for c in timed))
        large = [case for case in timed if not is_mostly_launch(case)]
        show("  of those that are not too small", share(c["verdict"] == "unclear" for c in large))
        show("  false verdicts", share(map(verdicts.is_false, timed)))
        show("  time", f"{sum(run.seconds for run in runs):.1f} s")
