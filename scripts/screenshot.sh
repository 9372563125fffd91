#!/usr/bin/env bash
# Remakes docs/report.png from the record of a physical GPU.
# Usage: scripts/screenshot.sh RECORD [BENCH]
set -euo pipefail

bench=(cargo run --quiet --bin bench --)
record=$(realpath "$1")
if [[ $# -gt 1 ]]; then bench=("$(realpath "$2")"); fi
cd "$(dirname "$0")/.."

npm ci --prefix tests/browser --silent
mkdir -p target
"${bench[@]}" report "$record" --format html >target/report.html
node tests/browser/screenshot.js target/report.html docs/report.png
