"""Plants bugs in kernels, and counts how many `bench` catches with written and guessed workloads."""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from corpus import HERE, Compiler, Variant, kernels, table, variants

TARGETS = {"written": 0.98, "guessed": 0.95}


@dataclass(frozen=True)
class Result:
    status: str
    message: str
    is_unchecked: bool = False


def workload(bench: Path, original: Variant, mode: str, folder: Path) -> str:
    if mode == "written":
        return (HERE / "kernels" / f"{original.kernel}.toml").read_text()
    shader = shutil.copy(original.shader, folder / (original.kernel + original.shader.suffix))
    subprocess.run([bench, "init", shader], check=True, stdout=subprocess.DEVNULL)
    return Path(shader).with_suffix(".toml").read_text()


def run(
    bench: Path, chosen: list[Variant], mode: str, folder: Path, seed: int
) -> dict[str, Result]:
    """One run of `bench`, with a case for each variant against its kernel's original."""
    shutil.rmtree(folder, ignore_errors=True)
    for part in ("workloads", "baseline", "candidate"):
        (folder / part).mkdir(parents=True)
    for original in (it for it in chosen if it.kind == "original"):
        text = workload(bench, original, mode, folder)
        for variant in (it for it in chosen if it.kernel == original.kernel):
            own = text
            for key in ("shader", "fragment", "vertex"):
                own = own.replace(f'{key} = "{variant.kernel}"', f'{key} = "{variant.name}"')
            (folder / "workloads" / f"{variant.name}.toml").write_text(own)
            file = variant.name + variant.shader.suffix
            shutil.copy(original.shader, folder / "baseline" / file)
            shutil.copy(variant.shader, folder / "candidate" / file)
    command = [str(bench), "--profile", str(HERE / "profile.toml"), "--seed", str(seed)]
    command += ["--workloads", "workloads", "--baseline", "baseline", "--candidate", "candidate"]
    command += ["--out", "record.json"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 3, 5):
        raise SystemExit(f"bench exited with {done.returncode}:\n{done.stderr}")
    record = json.loads((folder / "record.json").read_text())
    cases = record["cases"]
    subjects = {finding["subject"] for finding in record["findings"]}
    unchecked = {case["workload"] for case in cases if case["id"] in subjects}
    # Of a workload's sizes, one that is not `ok` counts.
    cases.sort(key=lambda it: it["status"] != "ok")
    return {
        case["workload"]: Result(
            case["status"], case["message"] or "", case["workload"] in unchecked
        )
        for case in cases
    }


def report(chosen: list[Variant], mode: str, results: dict[str, Result]) -> bool:
    """Prints the figures and each miss, and says whether the targets are met."""
    listed = table("equivalent.toml")
    right = [it for it in chosen if not it.is_mutant]
    refused = [it for it in right if results[it.name].status != "ok"]
    unrunnable = {it.kernel for it in refused if it.kind == "original"}
    mutants = [it for it in chosen if it.is_mutant]
    equivalent = [it for it in mutants if it.label in listed.get(it.kernel, {})]
    bugs = [it for it in mutants if it not in equivalent]

    def is_caught(mutant: Variant) -> bool:
        return results[mutant.name].status == "wrong-output" and mutant.kernel not in unrunnable

    caught = sum(map(is_caught, bugs))
    rewrites = [it for it in right if it.kind == "rewrite"]
    print(f"{mode} workloads, {len({it.kernel for it in chosen})} kernels")
    print(f"  {len(mutants)} mutants, of which no valid input can expose {len(equivalent)}")
    print(f"  {caught} of {len(bugs)} caught ({caught / max(len(bugs), 1):.1%})")
    print(f"  {sum(it not in refused for it in rewrites)} of {len(rewrites)} rewrites pass")
    for variant in rewrites + bugs:
        if results[variant.name].is_unchecked and not is_caught(variant):
            print(f"  unchecked {variant.kernel}, {variant.kind}, {variant.label}")
    for it in bugs:
        if not is_caught(it):
            print(f"  survives ({results[it.name].status}) {it.kernel}, {it.kind}, {it.label}")
    for it in filter(is_caught, equivalent):
        print(f"  caught though listed as equivalent: {it.kernel}, {it.label}")
    for it in refused:
        print(f"  refused {it.kernel}, {it.label or it.kind}: {results[it.name].message}")
    return not refused and caught >= TARGETS[mode] * len(bugs)


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/mutation", description=__doc__)
    parser.add_argument("kernels", nargs="*", help="names of kernels; by default all")
    parser.add_argument("--bench", type=Path, default=HERE / "../../target/release/bench")
    parser.add_argument("--workloads", choices=list(TARGETS), help="only these; by default both")
    parser.add_argument("--seed", type=int, default=1, help="picks the mutants and the inputs")
    parser.add_argument(
        "--keep",
        type=Path,
        help="a folder for the shaders and records; with its shaders, a run needs no glslang",
    )
    parser.add_argument(
        "--survivors", action="store_true", help="keep what the last run in that folder caught"
    )
    options = parser.parse_args()
    names = {path.stem for path in kernels()}
    if unknown := set(options.kernels) - names:
        parser.error(f"no kernel {min(unknown)}; there are: {', '.join(sorted(names))}")
    bench, is_met = options.bench.resolve(), True
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        compiler = Compiler(bench, folder / "shaders")
        wanted = [path for path in kernels() if path.stem in (options.kernels or names)]
        chosen = [it for path in wanted for it in variants(path, compiler, options.seed)]
        for mode in [options.workloads] if options.workloads else TARGETS:
            memory = folder / f"{mode}-caught.json"
            known = json.loads(memory.read_text()) if options.survivors and memory.exists() else []
            results = dict.fromkeys(known, Result("wrong-output", ""))
            pending = [it for it in chosen if not it.is_mutant or it.name not in results]
            results |= run(bench, pending, mode, folder / mode, options.seed)
            caught = [name for name, it in results.items() if it.status == "wrong-output"]
            memory.write_text(json.dumps(caught))
            is_met &= report(chosen, mode, results)
    sys.exit(0 if is_met else 1)


main()
