"""Packs a `bench` that was built on this system into a wheel."""

import argparse
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent


def platform_tag(binary: Path) -> str:
    """The oldest system that can run the binary."""
    machine = platform.machine().lower()
    match platform.system():
        case "Windows":
            return f"win_{machine}"
        case "Darwin":
            return f"macosx_11_0_{machine}"
        case _:
            minors = re.findall(rb"\0GLIBC_2\.(\d+)", binary.read_bytes())
            if not minors:
                sys.exit(f"error: {binary} is no program that is linked with glibc")
            return f"manylinux_2_{max(map(int, minors))}_{machine}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--out", type=Path, default=Path("dist"), help="the wheel's folder")
    args = parser.parse_args()
    if not args.binary.is_file():
        parser.error(f"{args.binary} is no file")

    tag = platform_tag(args.binary)
    workspace = tomllib.loads((ROOT / "Cargo.toml").read_text("utf-8"))["workspace"]["package"]
    package = tomllib.loads((ROOT / "crates/cli/Cargo.toml").read_text("utf-8"))["package"]
    name = f"shader_bench-{workspace['version']}"
    metadata = f"""\
Metadata-Version: 2.4
Name: shader-bench
Version: {workspace["version"]}
Summary: {package["description"]}
License-Expression: {workspace["license"]}
License-File: LICENSE
Requires-Python: >=3.8
Description-Content-Type: text/markdown

{(ROOT / "README.md").read_text("utf-8")}"""
    texts = {
        "METADATA": metadata,
        "WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: py3-none-{tag}\n",
        "entry_points.txt": "[console_scripts]\nshader-bench = shader_bench:main\n",
        "licenses/LICENSE": (ROOT / "LICENSE").read_text("utf-8"),
    }

    with tempfile.TemporaryDirectory() as folder:
        info, scripts = Path(folder, f"{name}.dist-info"), Path(folder, f"{name}.data/scripts")
        (info / "licenses").mkdir(parents=True)
        for file, text in texts.items():
            (info / file).write_bytes(text.encode())
        scripts.mkdir(parents=True)
        program = scripts / ("bench.exe" if tag.startswith("win") else "bench")
        shutil.copyfile(args.binary, program)
        program.chmod(0o755)
        shutil.copy(HERE / "shader_bench.py", folder)
        args.out.mkdir(parents=True, exist_ok=True)
        pack = [sys.executable, "-m", "wheel", "pack", folder, "--dest-dir", args.out]
        subprocess.run(pack, check=True)


if __name__ == "__main__":
    main()
