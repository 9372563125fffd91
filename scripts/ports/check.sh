#!/usr/bin/env bash
# Type-checks and lints the libraries and programs for Windows and macOS, on x86-64 Linux.
set -euo pipefail
cd "$(dirname "$0")/../.."
source scripts/ports/toolchain.sh

export TARGET_CC=$PWD/scripts/ports/skip-c.sh SDKROOT=$ports
# One at a time, or each target would get the other's features too.
for target in x86_64-pc-windows-msvc aarch64-apple-darwin; do
  cargo clippy --workspace --locked --target "$target" "$@" -- -D warnings
done
