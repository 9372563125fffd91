"""Whether the verdict on the creation of pipelines can be believed."""

from harness import Bench, Json, share, show, spread

KERNEL = """// {comment}
@group(0) @binding(0) var<storage, read> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> y: array<f32>;
@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3u) {{
    var {v} = x[id.x];
{lines}
    y[id.x] = {v};
}}
"""
WORKLOAD = """
sizes = [65536]
buffers.x = {{ length = "n", fill = {{ random = [0.1, 0.9] }} }}
buffers.y = {{ length = "n", output = true }}
passes = [{{ shader = "{name}", threads = ["n"] }}]
"""
LINES = {"tiny": 1, "small": 10, "medium": 40, "large": 160}
SLOW_LINES = 600


def kernel(lines: int, variable: str, comment: str, unused: int = 0) -> str:
    """The unused lines are in a branch that no input takes, so only a compiler pays for them."""

    def step(turn: int) -> str:
        return f"    {variable} = 0.5 * sin({variable} + {turn}.5) + 0.1 * x[id.x ^ {turn % 251}u];"

    body = [step(turn) for turn in range(lines)]
    if unused:
        body += ["    if x[id.x] > 2.0 {", *map(step, range(unused)), "    }"]
    return KERNEL.format(comment=comment, v=variable, lines="\n".join(body))


def milliseconds(case: Json, side: str) -> float:
    return float(case[side]["pipeline_ns"]["median"]) / 1e6


def compile_time(bench: Bench) -> None:
    for folder in ("timed", "plain", "renamed", "slow"):
        (bench.folder / folder).mkdir(exist_ok=True)
    for name, lines in LINES.items():
        bench.write(f"timed/{name}.toml", WORKLOAD.format(name=name))
        bench.write(f"plain/{name}.wgsl", kernel(lines, "value", "first"))
        bench.write(f"renamed/{name}.wgsl", kernel(lines, "other", "second"))
    bench.write("slow/small.wgsl", kernel(LINES["small"], "value", "first", SLOW_LINES))

    for profile in ("standard", "extended"):
        runs = bench.repeat(10, "plain", "renamed", "--workloads", "timed", "--profile", profile)
        cases = [case for run in runs for case in run.cases]
        verdicts = [case["compile_verdict"] for case in cases]
        if None in verdicts:
            raise SystemExit(f"a case has no verdict on its pipelines: {runs[0].record['notes']}")
        changes = [case["compile_change"] for case in cases]
        show(
            f"{profile}, equal builds: false verdicts",
            share(v in ("slower", "faster") for v in verdicts),
        )
        show("  called `same`", share(verdict == "same" for verdict in verdicts))
        show(
            "  the interval's reach each way",
            spread((50 * (c["high"] - c["low"]) for c in changes), "%", 1),
        )
        show(
            "  a pipeline's creation",
            spread((milliseconds(c, "baseline") for c in cases), " ms", 1),
        )
        rest = (run.seconds - sum(case["elapsed_ns"] for case in run.cases) / 1e9 for run in runs)
        show("  the run, less its cases", spread(rest, " s"))

    # From the second run on, the driver's cache on the disk holds both builds.
    for profile in ("quick", "standard"):
        runs = bench.repeat(
            10, "plain", "slow", "--workloads", "timed/small.toml", "--profile", profile
        )
        cases = [run.cases[0] for run in runs]
        show(
            f"{profile}, a candidate that is slow to build: found",
            share(c["compile_verdict"] == "slower" for c in cases),
        )
        if changes := [case["compile_change"] for case in cases if case["compile_change"]]:
            show(
                "  its time over the baseline's",
                spread((1 + c["estimate"] for c in changes), " times", 1),
            )
        show("  the whole run", spread((run.seconds for run in runs), " s"))
