#!/usr/bin/env bash
# Runs the action's script on a real repository, with real shaders.
# Usage: scripts/action/test.sh BENCH
set -euo pipefail

INPUT_BENCH=$(realpath "${1:?usage: scripts/action/test.sh BENCH}")
here=$(realpath "$(dirname "$0")")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

unset "${!GIT_@}"
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
export INPUT_BENCH INPUT_FOLDER="my shaders" INPUT_WORKLOADS=mix.toml INPUT_FAIL_IF_SLOWER=100
export GITHUB_BASE_REF=main RUNNER_TEMP=$scratch
export GITHUB_STEP_SUMMARY=$scratch/summary GITHUB_OUTPUT=$scratch/output
log=$scratch/log
shader="my shaders/mix.wgsl"

commit() {
  git add --all
  git -c user.name=test -c user.email=test@example.invalid commit --quiet --message "$1"
}

# A pull request of one commit, which edits the shader with this sed script.
propose() {
  git switch --quiet --force-create proposal "$fork"
  sed "$1" "$shader" >"$scratch/edited"
  mv "$scratch/edited" "$shader"
  commit "Edit the shader"
}

fail() {
  echo "FAILED: $1" >&2
  cat "$log" "$GITHUB_STEP_SUMMARY" >&2
  exit 1
}

expect_exit() {
  local status=0
  : >"$GITHUB_STEP_SUMMARY"
  : >"$GITHUB_OUTPUT"
  "$here/compare.sh" >"$log" 2>&1 || status=$?
  [[ $status == "$1" && $(output exit-code) == "$1" ]] || fail "exit $status, expected $1"
}

expect_summary() {
  grep --quiet --fixed-strings -- "$1" "$GITHUB_STEP_SUMMARY" || fail "the summary lacks: $1"
}

expect_artifacts() {
  grep --quiet '"schema"' "$(output record)" || fail "no record"
  grep --quiet '<!doctype html>' "$(output report)" || fail "no report"
}

output() {
  sed -n "s/^$1=//p" "$GITHUB_OUTPUT"
}

a_harmless_edit_is_compared_with_the_merge_base_and_passes() {
  propose 's/kept/result/g'
  expect_exit 0
  expect_summary "commit ${fork:0:12}"
  expect_artifacts
  [[ -z $(git status --porcelain) ]] || fail "the working tree changed"
}

a_slowdown_fails_the_job_and_keeps_the_artifacts() {
  propose 's/EXTRA_ROUNDS = 0u/EXTRA_ROUNDS = 4000u/'
  expect_exit 1
  expect_summary "gate tripped"
  expect_artifacts
}

with_no_gpu_the_estimated_work_decides_in_place_of_the_times() {
  local -x VK_LOADER_DRIVERS_SELECT='*lvp*' WGPU_BACKEND=vulkan INPUT_FAIL_IF_SLOWER=0
  propose 's/EXTRA_ROUNDS = 0u/EXTRA_ROUNDS = 4000u/'
  INPUT_FAIL_IF_MORE_WORK=5 expect_exit 1
  expect_summary "work gate tripped"
  INPUT_FAIL_IF_MORE_WORK=1e9 expect_exit 0
  expect_summary "work gate passed"
}

wrong_output_fails_the_job_and_keeps_the_artifacts() {
  propose 's/>> 15u/>> 14u/'
  expect_exit 3
  expect_summary "wrong-output"
  expect_artifacts
}

a_build_command_can_show_that_nothing_changed() {
  propose 's|^// The extra|// Those extra|'
  # shellcheck disable=SC2016 # The build's shell expands it.
  INPUT_ONLY_CHANGED=true INPUT_BUILD_COMMAND='grep -v "^//" mix.wgsl >"$BENCH_OUT/mix.wgsl"' expect_exit 0
  expect_summary "No change"
}

a_shallow_clone_is_told_what_to_fetch() {
  propose 's/kept/result/g'
  git clone --quiet --depth 1 "file://$PWD" "$scratch/shallow"
  (cd "$scratch/shallow" && expect_exit 2)
  expect_summary "fetch-depth: 0"
}

inputs_stay_text() {
  propose 's/kept/result/g'
  INPUT_WORKLOADS="--help \$(touch ran); \`touch ran\`" expect_exit 2
  [[ ! -e ran ]] || fail "an input ran as code"
  expect_summary "touch ran"
}

a_compilers_output_is_logged_while_workflow_commands_are_off() {
  propose 's/kept/result/g'
  INPUT_BUILD_COMMAND='echo "::warning::from the compiler"; exit 1' expect_exit 2
  local token
  token=$(sed -n '1s/^::stop-commands:://p' "$log")
  sed -n "/^::$token::\$/q;p" "$log" | grep "from the compiler" >/dev/null || fail "it was not logged"
  [[ $(tail -n 2 "$log") == "::$token::"$'\n::error '* ]] || fail "commands resumed early, or never"
}

git init --quiet --initial-branch main "$scratch/repository"
cd "$scratch/repository"
mkdir "my shaders"
cp "$here/fixture/mix.wgsl" "$shader"
cp "$here/fixture/mix.toml" .
commit "Add the shader"
fork=$(git rev-parse HEAD)

# The target branch has moved on to other output, so a comparison with its tip would fail.
propose 's/>> 15u/>> 3u/'
git update-ref refs/remotes/origin/main HEAD

for test in \
  a_harmless_edit_is_compared_with_the_merge_base_and_passes \
  a_slowdown_fails_the_job_and_keeps_the_artifacts \
  with_no_gpu_the_estimated_work_decides_in_place_of_the_times \
  wrong_output_fails_the_job_and_keeps_the_artifacts \
  a_build_command_can_show_that_nothing_changed \
  a_shallow_clone_is_told_what_to_fetch \
  inputs_stay_text \
  a_compilers_output_is_logged_while_workflow_commands_are_off; do
  "$test"
  echo "ok: ${test//_/ }"
done
