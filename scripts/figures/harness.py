"""Runs `bench` as a user would, and reads what it leaves."""

import json
import os
import statistics
import subprocess
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]


@dataclass
class Run:
    record: Json
    record_bytes: int
    exit_code: int
    seconds: float
    peak_mib: float
    """The larger of the two processes."""

    @property
    def cases(self) -> list[Json]:
        cases: list[Json] = self.record["cases"]
        return cases


class Bench:
    def __init__(self, binary: Path, folder: Path, runs: int | None) -> None:
        self.binary, self.folder, self.runs, self.count = binary, folder, runs, 0
        self.other: Bench | None = None
        """Another version, to hold this one's speed against."""
        self.material: Path | None = None
        """Shaders and captures of other projects."""
        folder.mkdir(parents=True, exist_ok=True)

    def call(self, *arguments: str) -> str:
        return subprocess.check_output([self.binary, *arguments], cwd=self.folder, text=True)

    def is_software(self) -> bool:
        return "software renderer" in self.call("adapters").splitlines()[1]

    def write(self, name: str, text: str) -> None:
        (self.folder / name).write_text(text)

    def write_profile(self, name: str, blocks: int, seconds: int, timeout: int = 60) -> None:
        """It has a fixed count of blocks, so that noise does not decide how much work there is."""
        limits = (
            f"{{ sizes = [1], host_sizes = [1], batch_ms = 0.1, blocks = [{blocks}], "
            f"sampling_s = {seconds}, host_sampling_s = {seconds} }}"
        )
        head = f"threshold_percent = 0.5\nhost_threshold_percent = 2.0\ntimeout_s = {timeout}\n"
        self.write(name, f"{head}gpu = {limits}\nsoftware = {limits}\n")

    def start(
        self, *arguments: str, env: dict[str, str] | None = None
    ) -> tuple[subprocess.Popen[bytes], Path]:
        self.count += 1
        out = self.folder / f"{self.count:04}.json"
        command = [str(self.binary), *arguments, "--out", str(out)]
        env = {**os.environ, **(env or {})}
        return subprocess.Popen(command, cwd=self.folder, env=env, stdout=subprocess.DEVNULL), out

    def compare(
        self,
        *arguments: str,
        env: dict[str, str] | None = None,
        exit_codes: tuple[int, ...] = (0, 1),
    ) -> Run:
        began = time.perf_counter()
        process, out = self.start(*arguments, env=env)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        process.returncode = code = os.waitstatus_to_exitcode(status)
        if code not in exit_codes:
            raise SystemExit(f"{process.args!r} exited with {code}")
        text = out.read_text()
        return Run(json.loads(text), len(text), code, seconds, usage.ru_maxrss / 1024)

    def repeat(self, times: int, *arguments: str) -> list[Run]:
        return [self.compare(*arguments) for _ in range(self.runs or times)]


def show(label: str, value: str) -> None:
    print(f"  {label:<58} {value}", flush=True)


def share(outcomes: Iterable[bool]) -> str:
    listed = list(outcomes)
    return f"{sum(listed)} of {len(listed)} ({100 * statistics.mean(listed):.1f}%)"


def spread(values: Iterable[float], unit: str, digits: int = 2) -> str:
    listed = list(values)
    low, median, high = min(listed), statistics.median(listed), max(listed)
    return f"{median:.{digits}f}{unit} ({low:.{digits}f} to {high:.{digits}f})"
