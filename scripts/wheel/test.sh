#!/usr/bin/env bash
# Installs a wheel with pip and with uvx, outside the checkout, and uses it. Needs requirements.txt.
# Usage: scripts/wheel/test.sh FOLDER, which holds the wheel
set -euo pipefail

wheels=$(cd "${1:?usage: scripts/wheel/test.sh FOLDER}" && pwd)
here=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
trap 'cd / && rm -rf "$scratch"' EXIT
cd "$scratch"

# The commands are those of the guide.
python -m venv venv
guide=$(sed -n '/^pip install --no-index/,/^uvx /p' "$here/../../docs/guides/install.md")
(cd "$wheels" && PATH=$scratch/venv/bin:$scratch/venv/Scripts:$PATH UV_CACHE_DIR=$scratch/uv bash -ec "$guide")
bench=$scratch/venv/bin/bench
if [[ -d venv/Scripts ]]; then bench=$scratch/venv/Scripts/bench.exe; fi
"$here/../ports/smoke.sh" "$bench"

# Only a layer that was loaded can tell that a program used Vulkan and dispatched nothing.
if [[ $(uname) == Linux ]]; then
  said=$("$bench" capture --out none --run "$bench" adapters 2>&1 || true)
  if [[ $said != *"without a dispatch"* ]]; then
    echo "FAILED: the wheel's Vulkan layer does not load: $said" >&2
    exit 1
  fi
  echo "ok: the Vulkan layer"
fi

uvx=(uvx --quiet --cache-dir uv --offline --no-index --find-links "$wheels")
version=$("$bench" --version)
status=0
"${uvx[@]}" shader-bench report "no such record" 2>errors || status=$?
if [[ $status != 2 || $(<errors) != *"no such record"* ]] ||
  [[ $("${uvx[@]}" shader-bench --version) != "$version" ]] ||
  [[ $("${uvx[@]}" --from shader-bench bench --version) != "$version" ]]; then
  cat errors >&2
  echo "FAILED: uvx does not start bench, or loses its arguments or exit code" >&2
  exit 1
fi
echo "ok: uvx shader-bench"
