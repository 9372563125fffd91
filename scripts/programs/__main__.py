"""Captures two releases of llama.cpp, and ncnn, on lavapipe, and does each job on the captures.

It prints the share of each program's dispatches that replay with the program's own results, and
fails if one is under 90%. It needs micromamba and SPIRV-Tools, and takes some minutes.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
RELEASES = ("8224", "9222")
LEAST_SHARE = 0.9
EDITED = "mul_mat_vec_q8_0_f32_f32"
ENVIRONMENT = {
    # llama.cpp takes a software renderer, and names its pipelines, only if it is asked to.
    "GGML_VK_VISIBLE_DEVICES": "0",
    "GGML_VK_DEBUG_MARKERS": "1",
    "VK_ICD_FILENAMES": ":".join(map(str, Path("/usr/share/vulkan/icd.d").glob("lvp_icd*.json"))),
}


def run(*command: str | Path, exits: tuple[int, ...] = (0,)) -> None:
    print("$", *command, flush=True)
    code = subprocess.run(command, env=os.environ | ENVIRONMENT, check=False).returncode
    if code not in exits:
        sys.exit(f"error: it exited with {code}, and not with one of {exits}")


def install(tools: Path) -> None:
    for release in RELEASES:
        if not (tools / release).exists():
            package = f"llama.cpp={release}=cpu*"
            run("micromamba", "create", "-qy", "-p", tools / release, "-c", "conda-forge", package)
    if not (tools / "python").exists():
        run(sys.executable, "-m", "venv", tools / "python")
        run(tools / "python/bin/pip", "install", "-q", "-r", HERE / "requirements.txt")


def replayed_share(bench: Path, capture: Path) -> float:
    """Runs each workload by itself, against the results that the program had."""
    record = capture.with_suffix(".json")
    shaders, workloads = capture / "shaders", capture / "workloads"
    run(bench, shaders, "--workloads", workloads, "--out", record, exits=(0, 3, 5))
    manifest = json.loads((capture / "capture.json").read_text())
    counts = {timed["workload"]: timed["count"] for timed in manifest["timed"]}
    replayed = sum(
        counts[case["workload"]]
        for case in json.loads(record.read_text())["cases"]
        if case["status"] == "ok" and case["candidate"]["check"]["reference"] == "file"
    )
    left_out = sum(entry["count"] for entry in manifest["left_out"])
    return float(replayed / (sum(counts.values()) + left_out))


def edit(capture: Path, folder: Path, flags: list[str], old: str = "", new: str = "") -> Path:
    """Writes a captured shader under another name, after spirv-opt and a change to its text."""
    folder.mkdir()
    module, text = folder / "edited.spv", folder.with_suffix(".spvasm")
    run("spirv-opt", *flags, capture / "shaders" / f"{EDITED}.spv", "-o", module)
    run("spirv-dis", "--raw-id", module, "-o", text)
    text.write_text(text.read_text().replace(old, new))
    run("spirv-as", "--preserve-numeric-ids", "--target-env", "vulkan1.2", text, "-o", module)
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bench", type=Path)
    parser.add_argument("--folder", type=Path, default=Path("target/programs"))
    args = parser.parse_args()
    bench, tools, work = args.bench.resolve(), args.folder / "tools", args.folder / "work"
    install(tools)
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir(parents=True)

    python, model = tools / "python/bin/python", work / "tiny.gguf"
    run(python, HERE / "model.py", model)
    old, new = (work / f"llama-{release}" for release in RELEASES)
    for release, capture in zip(RELEASES, (old, new), strict=True):
        program = [tools / release / "bin/llama-bench", "-m", model]
        flags = ["-ngl", "99", "-p", "16", "-n", "2", "-r", "1"]
        run(bench, "capture", "--out", capture, "--run", *program, *flags)
    run(bench, "capture", "--out", work / "ncnn", "--run", python, HERE / "network.py")
    shares = {capture.name: replayed_share(bench, capture) for capture in (old, new, work / "ncnn")}

    run(bench, new, "--out", work / "time.json")
    right = edit(new, work / "right", ["--loop-unroll", "--simplify-instructions"])
    run(bench, new, right, "--out", work / "right.json", exits=(0, 5))
    wrong = edit(new, work / "wrong", [], "OpFAdd", "OpFSub")
    run(bench, new, wrong, "--out", work / "wrong.json", exits=(3,))
    run(bench, old, new, "--out", work / "releases.json", exits=(0, 5))

    for name, share in shares.items():
        print(f"{name}: {share:.1%} of the dispatches replay with the program's own results")
    sys.exit(min(shares.values()) < LEAST_SHARE)


if __name__ == "__main__":
    main()
