"""Measures the figures in docs/figures.md on the adapter that `bench` picks."""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

import compile_time
import core
import corpus
import growth
import matmul
import peers
import runtimes
import skipping
import speed
import steps
import timestamps
import verdicts
import work
from harness import Bench

FIGURES: dict[str, Callable[[Bench], None]] = {
    "readme": speed.readme,
    "quick": speed.profile("quick", 10),
    "standard": speed.profile("standard", 1),
    "extended": speed.profile("extended", 1),
    "seven-builds": speed.seven_builds,
    "large-matmul": speed.large_matmul,
    "real-shaders": speed.real_shaders,
    "frames": speed.frames,
    "equivalent": verdicts.equivalent,
    "many-builds": verdicts.many_builds,
    "planted": verdicts.planted,
    "own-scratch": verdicts.own_scratch,
    "skipping": skipping.skipping,
    "repeated": verdicts.repeated,
    "whole-call": verdicts.whole_call,
    "tuning": matmul.tuning,
    "long": matmul.long_kernels,
    "extended-planted": verdicts.extended,
    "gate": verdicts.gate,
    "copy": peers.copy,
    "do-bench": peers.do_bench,
    "shared-cores": verdicts.shared_cores,
    "compile-time": compile_time.compile_time,
    "growth": growth.growth,
    "corpus": corpus.corpus,
    "interrupt": growth.interrupt,
    "work": work.work,
    "core": core.core,
    "fitted-ladders": steps.fitted,
    "held-out-ladders": steps.held_out,
    "timestamps": timestamps.timestamps,
    "runtimes": runtimes.runtimes,
    "dawn-many-builds": lambda bench: verdicts.many_builds(bench, "--on", "dawn"),
    "dawn-planted": lambda bench: verdicts.planted(bench, "--on", "dawn"),
    "dawn-quick": runtimes.dawn_quick,
}
LEFT_OUT = ("shared-cores", "interrupt", "timestamps", "real-shaders", "frames")
ON_A_GPU = [name for name in FIGURES if name not in LEFT_OUT]
ON_A_SOFTWARE_RENDERER = [
    "quick",
    "skipping",
    "shared-cores",
    "growth",
    "interrupt",
    "timestamps",
    "work",
    "fitted-ladders",
    "held-out-ladders",
]


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/figures", description=__doc__)
    parser.add_argument("--bench", type=Path, default=Path("target/release/bench"))
    parser.add_argument("--against", type=Path, help="another bench, for the figures of speed")
    parser.add_argument("--material", type=Path, help="a folder with shaders/ and frames/")
    parser.add_argument("--runs", type=int, help="fewer runs of each figure, for a first look")
    parser.add_argument("--keep", type=Path, help="a new folder to keep the records in")
    parser.add_argument("figure", nargs="*", help=f"of: {', '.join(FIGURES)}")
    args = parser.parse_args()
    if unknown := set(args.figure) - set(FIGURES):
        parser.error(f"no such figure: {', '.join(sorted(unknown))}")

    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(args.bench.resolve(), (args.keep or Path(scratch)).resolve(), args.runs)
        bench.material = args.material and args.material.resolve()
        if args.against:
            bench.other = Bench(args.against.resolve(), bench.folder / "other", args.runs)
        adapter = bench.call("adapters").splitlines()[:3]
        print(";".join(adapter).replace("  ", " "), flush=True)
        for name in args.figure or (ON_A_SOFTWARE_RENDERER if bench.is_software() else ON_A_GPU):
            print(f"\n{name}", flush=True)
            FIGURES[name](bench)


main()
