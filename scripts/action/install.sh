#!/usr/bin/env bash
# Builds the action's own revision of bench into $RUNNER_TEMP/shader-bench.
set -euo pipefail

if ! command -v cargo >/dev/null; then
  echo '::error title=shader-bench::There is no cargo here. Install Rust, or set the input "bench".'
  exit 2
fi

# rustup takes its compiler from a rust-toolchain.toml or an override in any folder above this one.
# That, like these variables, is meant for the user's own code.
cd "$RUNNER_TEMP"
unset RUSTUP_TOOLCHAIN RUSTFLAGS CARGO_ENCODED_RUSTFLAGS CARGO_BUILD_TARGET
cargo install --locked --path "$GITHUB_ACTION_PATH/crates/cli" \
  --root shader-bench --target-dir shader-bench/build
