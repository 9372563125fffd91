#!/usr/bin/env bash
# Runs the tests that need no adapter and no browser. Arguments go to the tests, as a filter does.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/setup.sh gcc libc6-dev glslang-tools spirv-tools

# Choosing packages would resolve other features, and so build wgpu a second time.
targets=(--lib)
for file in crates/{,backends/}*/tests/{*,*/main}.rs; do
  name=$(basename "${file%/main.rs}" .rs)
  case $name in
    '*' | agreement | bench | skipping | stages | timer) ;;
    *) targets+=(--test "$name") ;;
  esac
done
exec cargo test --workspace --locked "${targets[@]}" -- \
  --skip browser:: --skip nginx:: --skip real_run:: "$@"
