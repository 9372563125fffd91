# shellcheck shell=bash
# Sourced at the top of the repository: puts a Rust with the standard libraries of Windows and macOS
# on PATH. It is conda-forge's, under target/ports, and builds into a folder of its own there.

ports=$PWD/target/ports
version=1.94.0
if [[ ! -x $ports/rust-$version/bin/rustc ]]; then
  micromamba create --quiet --yes --prefix "$ports/rust-$version" --channel conda-forge --no-deps \
    rust{,-std-{x86_64-unknown-linux-gnu,x86_64-pc-windows-msvc,aarch64-apple-darwin}}="$version"
fi
PATH=$ports/rust-$version/bin:$ports/rust-$version/lib/rustlib/x86_64-unknown-linux-gnu/bin:$PATH
export CARGO_TARGET_DIR=$ports/build CARGO_PROFILE_DEV_OPT_LEVEL=0 CARGO_INCREMENTAL=0 TARGET_AR=llvm-ar
