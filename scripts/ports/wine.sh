#!/usr/bin/env bash
# Links bench.exe on x86-64 Debian, and tests it under Wine, whose Vulkan leads to lavapipe.
set -euo pipefail
cd "$(dirname "$0")/../.."
scripts/setup.sh gcc-mingw-w64-x86-64-win32 wine wine64 xvfb xauth libvulkan1 mesa-vulkan-drivers
source scripts/ports/toolchain.sh

export TARGET_CC=x86_64-w64-mingw32-gcc MINGW_LIBRARIES=$ports/mingw
export CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_LINKER=$PWD/scripts/ports/link.sh
export CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUNNER=wine
export WINEPREFIX=$ports/wine LC_ALL=C.UTF-8 WINEDEBUG=-all WINEPATH=$MINGW_LIBRARIES

if [[ ! -f $MINGW_LIBRARIES/msvc.o ]]; then
  mkdir -p "$MINGW_LIBRARIES"
  for library in /usr/x86_64-w64-mingw32/lib/lib*.a; do
    name=${library##*/lib}
    ln -sf "$library" "$MINGW_LIBRARIES/${name%.a}.lib"
  done
  llvm-ar rc "$MINGW_LIBRARIES/legacy_stdio_definitions.lib"
  "$TARGET_CC" -shared scripts/ports/bcryptprimitives.c -o "$MINGW_LIBRARIES/bcryptprimitives.dll"
  "$TARGET_CC" -c scripts/ports/msvc.c -o "$MINGW_LIBRARIES/msvc.o"
fi

target=x86_64-pc-windows-msvc
cargo build --locked --target "$target" --package shader-bench
cargo test --locked --target "$target" --package shader-bench-os --test system
# A Wine that is still running has no display, and so no Vulkan. Its DirectX 12 poses as a GPU.
wineserver --wait
WGPU_BACKEND=vulkan xvfb-run --auto-servernum scripts/ports/smoke.sh \
  wine "$CARGO_TARGET_DIR/$target/debug/bench.exe"
