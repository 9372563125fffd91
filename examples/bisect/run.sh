#!/usr/bin/env bash
# Finds the commit that made a kernel slow, and the one that made it wrong. Needs bench and git on
# the path. Arguments go to bench.
set -euo pipefail
# shellcheck source=examples/commits/history.sh
source "$(dirname "$0")/../commits/history.sh"
commit "Skip the last round" "s/round <= rounds/round < rounds/"
commit "Rename the product" "s/product/result/g"

# Prints the first commit after $1 at which bench exits with $2: 1 is slower, and 3 is wrong.
# Any other failure skips the commit, which `git bisect` spells 125.
first() {
  set -e
  local good=$1 bad=$2
  shift 2
  git bisect start HEAD "$good" >&2
  # shellcheck disable=SC2016
  git bisect run sh -c '"$@"; case $? in 0) exit 0 ;; "$0") exit 1 ;; *) exit 125 ;; esac' "$bad" \
    bench --workloads hash.toml --baseline "git:$good" --candidate . "$@" >&2
  git rev-parse refs/bisect/bad
  git bisect reset >&2
}

good=$(git rev-parse HEAD~6)
wrong=$(first "$good" 3 "$@")
# A wrong output has no time, so the search for the slow commit ends before it.
git checkout -q "$wrong~"
slow=$(first "$good" 1 --fail-if-slower 100 "$@")
git log -1 --format='The wrong commit: %s' "$wrong"
git log -1 --format='The slow commit: %s' "$slow"
