"""Captures pages on five engines from npm, replays them, and compares twelve changes to them.

It needs npm and Chromium. Arguments after `--` go to each comparison.

    python3 scripts/engines target/release/bench
    python3 scripts/engines target/release/bench --only three- --keep captures
    python3 scripts/engines target/release/bench --only three- --kept captures    # needs neither
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from answers import Change, changes
from server import HERE, serving

# Each engine's plain page, and pages with more of what it can do.
PAGES = [
    "three.html",
    "three.html?glass&lamp&bundle&compressed",
    "three.html?bloom&video",
    "babylon.html",
    "babylon.html?glow&cascades",
    "babylon.html?snapshot",
    "pixi.html",
    "pixi.html?blur&overlay",
    "playcanvas.html",
    "playcanvas.html?glass",
    "playcanvas.html?effects",
    "tensorflow.html",
    "tensorflow.html?once",
]

Outcome = tuple[str, list[str]]


@dataclass
class Bench:
    program: Path
    window: str
    arguments: list[str]
    # Gets what each command printed, the records and the replayed captures.
    logs: Path

    def run(self, name: str, *arguments: str | Path) -> int:
        with (self.logs / f"{name}.log").open("a") as log:
            command = [self.program, *arguments]
            return subprocess.run(command, stdout=log, stderr=log, check=False).returncode

    def capture(self, name: str, url: str, folder: Path, *arguments: str) -> int:
        return self.run(name, "capture", url, "--out", folder, "--window", self.window, *arguments)

    def replay(self, name: str, url: str) -> list[str]:
        folder = self.logs / name
        if code := self.capture(name, url, folder):
            return [f"its capture exits with {code}"]
        build: list[str | Path] = [folder / "shaders", "--workloads", folder / "workloads"]
        code = self.run(name, *build, "--out", self.logs / f"{name}.json")
        return [f"its replay exits with {code}"] if code else []

    def compare(self, change: Change, *builds: str | Path) -> list[str]:
        record = self.logs / f"{change.name}.json"
        code = self.run(change.name, *builds, "--out", record, *self.arguments)
        cases = json.loads(record.read_text())["cases"] if record.exists() else []
        return change.faults(code, cases[0]) if cases else [f"it exits with {code}, with no case"]

    def keep(self, change: Change, base: str, folder: Path) -> list[str]:
        """Captures both versions at one frame: the later of those where they settle."""
        firsts = [self.logs / f"{change.name}-{side}" for side in ("old", "new")]
        pages = [base + change.old, base + change.new]
        if any(self.capture(change.name, *pair) for pair in zip(pages, firsts, strict=True)):
            return ["it could not be captured"]
        numbers = [json.loads((own / "capture.json").read_text())["frame"] for own in firsts]
        for side, url, first, number in zip(("old", "new"), pages, firsts, numbers, strict=True):
            (folder / change.name).mkdir(parents=True, exist_ok=True)
            kept = folder / change.name / side
            if number == max(numbers):
                shutil.move(first, kept)
            elif self.capture(change.name, url, kept, "--frame", str(max(numbers))):
                return ["it could not be captured again"]
        return []


def from_pages(bench: Bench, only: re.Pattern[str], keep: Path | None) -> Iterator[Outcome]:
    if not (HERE / "node_modules").exists():
        install = ["npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund"]
        subprocess.run(install, cwd=HERE, check=True)
    with serving() as base:
        for page in PAGES:
            name = "replay-" + re.sub(r"\W+", "-", page.replace(".html", ""))
            if only.search(name):
                yield name, bench.replay(name, base + page)
        for change in changes():
            if only.search(change.name):
                urls = [base + change.old, base + change.new]
                faults = bench.compare(change, *urls, "--window", bench.window)
                yield change.name, faults + (bench.keep(change, base, keep) if keep else [])


def from_captures(bench: Bench, only: re.Pattern[str], kept: Path) -> Iterator[Outcome]:
    for change in changes():
        folder = kept / change.name
        if only.search(change.name) and folder.exists():
            yield change.name, bench.compare(change, folder / "old", folder / "new")


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("bench", type=Path)
    parser.add_argument("arguments", nargs="*", help=argparse.SUPPRESS)
    parser.add_argument("--only", type=re.compile, default="", help="a pattern over the names")
    parser.add_argument("--window", default="256x192", help="the size of the pages")
    folders = parser.add_mutually_exclusive_group()
    folders.add_argument("--keep", type=Path, help="gets NAME/old and NAME/new for each change")
    folders.add_argument("--kept", type=Path, help="compare what --keep left there")
    options = parser.parse_intermixed_args()

    logs = Path(tempfile.mkdtemp(prefix="engines-"))
    print(f"Logs and records go to {logs}", flush=True)
    bench = Bench(options.bench.resolve(), options.window, options.arguments, logs)
    if options.kept:
        outcomes = from_captures(bench, options.only, options.kept)
    else:
        outcomes = from_pages(bench, options.only, options.keep)
    are_right = []
    for name, faults in outcomes:
        print(f"{name:44} {'; '.join(faults) or 'right'}", flush=True)
        are_right.append(not faults)
    print(f"{sum(are_right)} of {len(are_right)} are right")
    return 0 if are_right and all(are_right) else 1


if __name__ == "__main__":
    sys.exit(main())
