"""How time and memory grow with the work, and how soon a run stops."""

import signal
import time

from harness import Bench, show, spread

WORKLOAD = """
sizes = {sizes}
reference = {{ builtin = "affine" }}
buffers.src = {{ length = "n", fill = "bits" }}
buffers.dst = {{ length = "n", output = true }}
passes = [{{ shader = "affine_256", threads = ["n"], fold = true }}]
"""


def growth(bench: Bench) -> None:
    bench.write_profile("fixed.toml", blocks=8, seconds=1, timeout=300)
    for cases, elements in [(30, 4096), (300, 4096), (1, 1 << 20), (1, 10 << 20)]:
        bench.write("grow.toml", WORKLOAD.format(sizes=list(range(elements, elements + cases))))
        run = bench.compare("--workloads", "grow.toml", "--profile", "fixed.toml")
        record_mib = run.record_bytes / 2**20
        figures = f"{run.seconds:.2f} s, peak {run.peak_mib:.0f} MiB, record {record_mib:.2f} MiB"
        show(f"{cases} cases of {elements} elements", figures)


def interrupt(bench: Bench) -> None:
    delays = []
    for index in range(bench.runs or 10):
        process, _ = bench.start("--profile", "extended")
        time.sleep(0.5 + 0.7 * index)
        sent = time.perf_counter()
        process.send_signal(signal.SIGINT)
        if process.wait() != 130:
            raise SystemExit(f"an interrupted run exited with {process.returncode}")
        delays.append(time.perf_counter() - sent)
    show("from SIGINT to exit", spread(delays, " s"))
