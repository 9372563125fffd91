#!/usr/bin/env bash
# Does the main jobs with an installed bench, in an empty folder, on any system that has an adapter.
# Usage: scripts/ports/smoke.sh [wine] BENCH, where a name that ends in .exe means Windows.
set -euo pipefail

bench=("$@")
fixture=$(cd "$(dirname "$0")/../action/fixture" && pwd)
scratch=$(mktemp -d)
trap 'cd / && rm -rf "$scratch"' EXIT
mkdir "$scratch/my shaders"
cd "$scratch/my shaders"

# shellcheck disable=SC2016 # The build's shell expands it.
if [[ $* == *.exe ]]; then
  separator=\\ nowhere=NUL copy='copy mix.wgsl "%BENCH_OUT%"'
else
  separator=/ nowhere=/dev/null copy='cp mix.wgsl "$BENCH_OUT"'
fi

# The exit code, a text that the output holds, and the arguments.
expect() {
  local status=0
  "${bench[@]}" "${@:3}" >../log 2>&1 || status=$?
  if [[ $status != "$1" ]] || ! grep --quiet --fixed-strings -- "$2" ../log; then
    cat ../log >&2
    echo "FAILED: bench ${*:3}: exit $status, expected $1 and: $2" >&2
    exit 1
  fi
  echo "ok: bench ${*:3}"
}

mkdir -p old new wrong workloads/inner
cp "$fixture/mix.toml" workloads/inner
cp "$fixture/mix.wgsl" old
sed 's/kept/result/g; s/EXTRA_ROUNDS = 0u/EXTRA_ROUNDS = 200u/' old/mix.wgsl >new/mix.wgsl
sed 's/>> 15u/>> 14u/' old/mix.wgsl >wrong/mix.wgsl
options=(--profile quick --workloads workloads)

"${bench[@]}" adapters
expect 0 "Record: r.json" "${options[@]}" old new --out r.json --html r.html
expect 1 "work gate tripped" "${options[@]}" old new --fail-if-more-work 5 --out r.json
expect 0 "inner/mix/16384" report r.json
expect 3 "wrong-output" "${options[@]}" old wrong --out "$nowhere"
expect 0 '"new/mix.wgsl"' "${options[@]}" old/mix.wgsl "new${separator}mix.wgsl" --out -
expect 0 "Record: " "${options[@]}" old new --build-command "$copy"
expect 2 "failed" "${options[@]}" old new --build-command "exit 1"
expect 2 "would be lost" "${options[@]}" old new --out r.html
expect 0 "mix.toml" init old/mix.wgsl

expect 0 "…/new" "${options[@]}" old "..${separator}my shaders${separator}new" --out r.json
if grep --fixed-strings "my shaders" r.json || compgen -G '.bench-*'; then
  echo "FAILED: a path is in the record, or a file was left" >&2
  exit 1
fi

if [[ $1 == wine ]]; then
  echo "skipped, since Wine has no git for Windows: bench git:HEAD"
  exit
fi
git init --quiet
git add old
git -c user.name=test -c user.email=test@example.invalid commit --quiet --message "Add the shader"
cp wrong/mix.wgsl old
expect 3 "wrong-output" "${options[@]}" git:HEAD:old old
