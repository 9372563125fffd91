#!/usr/bin/env bash
# Links Rust's MSVC target with MinGW's C runtime and import libraries, in place of Microsoft's.
set -euo pipefail

mingw() { x86_64-w64-mingw32-gcc "-print-file-name=$1"; }
exec rust-lld -flavor link -lldmingw "$@" "/libpath:$MINGW_LIBRARIES" /entry:mainCRTStartup /debug:none \
  "$MINGW_LIBRARIES/msvc.o" "$(mingw crt2.o)" "$(mingw libgcc.a)" mingw32.lib mingwex.lib msvcrt.lib \
  ucrtbase.lib /alternatename:__chkstk=___chkstk_ms /alternatename:__image_base__=__ImageBase
