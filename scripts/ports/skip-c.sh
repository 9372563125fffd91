#!/bin/sh
# A C compiler that writes empty objects. A type check links nothing, and the C in our dependencies
# would need Microsoft's and Apple's headers.
while [ $# -gt 0 ]; do
  case $1 in
    -o) : >"$2" ;;
    -Fo*) : >"${1#-Fo}" ;;
  esac
  shift
done
