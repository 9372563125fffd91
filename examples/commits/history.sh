# shellcheck shell=bash
# Sourced by the examples: makes a repository of five commits, and enters it.

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp "$(dirname "${BASH_SOURCE[0]}")"/hash.{wgsl,toml} "$work"
cd "$work" || exit

commit() {
  sed "$2" hash.wgsl >edited && mv edited hash.wgsl
  git add hash.* && git -c user.name=example -c user.email=example@example.invalid commit -qm "$1"
}

git init -q
commit "Add the hash" ""
commit "Rename the seeds' base" "s/base/odd/g"
commit "Compute the powers anew" "s/term \* odd/power(odd, round)/"
commit "Spell out the exclusive or" "s/hash ^= term/hash = hash ^ term/"
commit "Rename the term" "s/term/addend/g"
