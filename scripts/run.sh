#!/usr/bin/env bash
# Installs what is missing, builds bench, and runs it here with these arguments.
set -euo pipefail
root=$(dirname "$0")/..

"$root/scripts/setup.sh" gcc libc6-dev libvulkan1 mesa-vulkan-drivers spirv-tools
exec cargo run --release --locked --manifest-path "$root/Cargo.toml" --bin bench -- "$@"
