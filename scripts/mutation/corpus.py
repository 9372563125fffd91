"""The kernels, and the mutants and legitimate rewrites of each."""

import hashlib
import itertools
import random
import subprocess
import tempfile
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from operators import sites

HERE = Path(__file__).resolve().parent
MUTANTS_OF_A_KERNEL = 16


@dataclass(frozen=True)
class Variant:
    kernel: str
    kind: str
    """`original`, `rewrite`, or the operator that made a mutant."""
    label: str
    shader: Path

    @property
    def is_mutant(self) -> bool:
        return self.kind not in ("original", "rewrite")

    @property
    def name(self) -> str:
        return f"{self.kernel}-{self.shader.stem}"


class Compiler:
    """Keeps each shader under the hash of its source, so that no source is compiled twice."""

    def __init__(self, bench: Path, folder: Path) -> None:
        self.bench, self.folder = bench, folder
        folder.mkdir(parents=True, exist_ok=True)

    def compile(self, source: str, suffix: str) -> Path | None:
        stem = self.folder / hashlib.sha256(source.encode()).hexdigest()[:12]
        shader = stem.with_suffix(".wgsl" if suffix == ".wgsl" else ".spv")
        refused = stem.with_suffix(".refused")
        if not shader.exists() and not refused.exists():
            with tempfile.TemporaryDirectory() as scratch:
                file = Path(scratch) / f"k{suffix}"
                file.write_text(source)
                command: list[str | Path] = [self.bench, "init", file]
                if suffix != ".wgsl":
                    command = ["glslangValidator", "-V", file, "-o", shader]
                done = subprocess.run(command, capture_output=True, check=False)
            if done.returncode != 0:
                refused.write_bytes(done.stdout + done.stderr)
            elif suffix == ".wgsl":
                shader.write_text(source)
        return shader if shader.exists() else None

    def require(self, source: str, suffix: str, label: str) -> Path:
        shader = self.compile(source, suffix)
        if shader is None:
            raise SystemExit(f"{label} does not compile; see {self.folder}/*.refused")
        return shader


def kernels() -> list[Path]:
    return sorted(path for path in (HERE / "kernels").iterdir() if path.suffix != ".toml")


def mutants(kernel: Path, compiler: Compiler, seed: int) -> Iterator[Variant]:
    """Those that compile, in a seeded order in which the operators take turns."""
    source = kernel.read_text()
    lines, found = source.splitlines(), sorted(set(sites(source, kernel.suffix != ".wgsl")))
    random.Random(f"{seed} {kernel.stem}").shuffle(found)

    def of_kind(kind: str) -> Iterator[Variant]:
        for _, number, line in (site for site in found if site[0] == kind):
            text = "\n".join([*lines[: number - 1], line, *lines[number:], ""])
            if shader := compiler.compile(text, kernel.suffix):
                change = line.strip() or f"without {lines[number - 1].strip()}"
                yield Variant(kernel.stem, kind, f"{number}: {change}", shader)

    turns = itertools.zip_longest(*map(of_kind, dict.fromkeys(site[0] for site in found)))
    return (variant for turn in turns for variant in turn if variant)


def variants(kernel: Path, compiler: Compiler, seed: int) -> Iterator[Variant]:
    source = kernel.read_text()
    yield Variant(kernel.stem, "original", "", compiler.require(source, kernel.suffix, kernel.name))
    for label, edits in table("rewrites.toml").get(kernel.stem, {}).items():
        text = source
        for old, new in edits:
            if old not in text:
                raise SystemExit(f"rewrites.toml: {kernel.name} has no `{old}`")
            text = text.replace(old, new)
        shader = compiler.require(text, kernel.suffix, f"{kernel.name}, {label},")
        yield Variant(kernel.stem, "rewrite", label, shader)
    yield from itertools.islice(mutants(kernel, compiler, seed), MUTANTS_OF_A_KERNEL)


def table(file: str) -> dict[str, Any]:
    return tomllib.loads((HERE / file).read_text())
