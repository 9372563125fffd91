"""Starts `bench` under the package's own name, which is the command that `uvx` and `pipx` run."""

import os
import signal
import subprocess
import sys
from importlib.metadata import files


def main() -> None:
    installed = files("shader-bench") or []
    bench = next(str(file.locate()) for file in installed if file.name in ("bench", "bench.exe"))
    if sys.platform == "win32":
        # There is no exec. Ctrl-C reaches bench too, which takes a moment to keep its results.
        signal.signal(signal.SIGINT, lambda *_: None)
        sys.exit(subprocess.call([bench, *sys.argv[1:]]))
    os.execv(bench, ["bench", *sys.argv[1:]])
