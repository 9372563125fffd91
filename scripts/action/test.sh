#!/usr/bin/env bash
# Runs the action's script on a real repository, with real shaders.
# Usage: scripts/action/test.sh BENCH [PART_OF_A_NAME]
set -euo pipefail

INPUT_BENCH=$(realpath "${1:?usage: scripts/action/test.sh BENCH}")
here=$(realpath "$(dirname "$0")")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

unset "${!GIT_@}" GITHUB_WORKSPACE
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

two_pages_are_compared_with_no_git_and_the_report_has_their_pictures() {
  cp "$here/../../crates/cli/tests/pages/more-draws.html" "$scratch/page.html"
  local -x INPUT_BASELINE=file://$scratch/page.html INPUT_WORKLOADS='' GITHUB_BASE_REF=''
  expect_exit 2
  expect_summary 'set both of the inputs'
  INPUT_CANDIDATE="$INPUT_BASELINE?new" INPUT_MAX_FLIP=0.001 expect_exit 3
  expect_summary "1 → 8 draws"
  expect_summary "allows 0.001"
  grep --quiet 'data:image/png' "$(output report)" || fail "the report has no picture"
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

# Runs a shard, and keeps its record where actions/download-artifact would put it.
shard() {
  INPUT_SHARD=$1 expect_exit "$2"
  mkdir -p "$scratch/shards/shader-bench$(output artifact-suffix)"
  cp "$(output record)" "$scratch/shards/shader-bench$(output artifact-suffix)"
}

a_corpus_is_spread_over_shards_and_their_merge_fails_as_the_whole_would() {
  local -x INPUT_FOLDER=corpus INPUT_WORKLOADS='' INPUT_PROFILE=quick INPUT_FAIL_IF_MORE_WORK=5
  git switch --quiet --force-create proposal "$fork"
  sed -i 's/\* 2u/* 3u/' corpus/a.wgsl
  sed -i 's/src\[id.x\] \* 2u/2u * src[id.x]/' corpus/b.wgsl
  commit "Break one shader, and reword the other"
  shard 1/2 3
  INPUT_MERGE=$scratch/shards expect_exit 2
  expect_summary "shard 2 of 2 is missing"
  shard 2/2 0
  [[ $(output artifact-suffix) == -2-of-2 ]] || fail "the shard's artifact has no name of its own"
  (cd "$scratch" && GITHUB_BASE_REF='' INPUT_MERGE=shards expect_exit 3)
  expect_summary "wrong-output"
  expect_summary "2 cases"
  expect_artifacts
}

a_bad_shard_and_a_merge_of_nothing_are_refused() {
  INPUT_SHARD=$'1/2\nrecord=x' expect_exit 2
  [[ -z $(output record) ]] || fail "an input became an output"
  INPUT_MERGE=absent expect_exit 2
  expect_summary "absent holds no shard's record.json"
}

# A copy of the repository that belongs to another user, as a container job's does.
foreign_copy() {
  propose 's/kept/result/g'
  mkdir -p "$scratch/workspace"
  cp -R . "$scratch/workspace/$1"
  chown -R 12345 "$scratch/workspace"
}

a_container_job_reads_a_checkout_that_another_user_owns() {
  foreign_copy checkout
  printf '[test]\nsetting = kept\n' >"$scratch/gitconfig"
  local -x GITHUB_WORKSPACE=$scratch/workspace GIT_CONFIG_GLOBAL=$scratch/gitconfig
  # shellcheck disable=SC2016 # The build's shell expands it.
  local -x INPUT_BUILD_COMMAND='git config test.setting && cp mix.wgsl "$BENCH_OUT"'
  (cd "$scratch/workspace/checkout" && expect_exit 0)
  expect_summary "commit ${fork:0:12}"
  ! git -C "$scratch/workspace/checkout" status 2>/dev/null || fail "the trust outlived the step"
}

another_users_repository_outside_the_workspace_is_reported_as_that() {
  foreign_copy other
  (cd "$scratch/workspace/other" && LC_ALL=C GITHUB_WORKSPACE=$scratch/workspace/checkout expect_exit 2)
  expect_summary "dubious ownership"
  ! grep --quiet "merge base" "$GITHUB_STEP_SUMMARY" || fail "it blames the merge base"
}

# The action is a small crate here, inside the user's checkout as a local action is.
the_users_toolchain_does_not_build_bench() {
  local -x GITHUB_ACTION_PATH=$scratch/pinned/action RUSTFLAGS=--for-the-users-code
  local crate=$GITHUB_ACTION_PATH/crates/cli
  mkdir -p "$crate/src"
  printf '[package]\nname = "bench"\nversion = "0.0.0"\nedition = "2024"\n' >"$crate/Cargo.toml"
  echo 'fn main() { println!("built"); }' >"$crate/src/main.rs"
  cargo generate-lockfile --quiet --offline --manifest-path "$crate/Cargo.toml"
  printf '[toolchain]\npath = "%s"\n' "$scratch/absent" >"$scratch/pinned/rust-toolchain.toml"
  (cd "$scratch/pinned" && "$here/install.sh" >"$log" 2>&1) || fail "it was not built"
  [[ $("$RUNNER_TEMP/shader-bench/bin/bench") == built ]] || fail "it is not where the action looks"
}

git init --quiet --initial-branch main "$scratch/repository"
cd "$scratch/repository"
mkdir "my shaders"
cp "$here/fixture/mix.wgsl" "$shader"
cp "$here/fixture/mix.toml" .
mkdir corpus
cp "$here/fixture/double.wgsl" corpus/a.wgsl
sed 's/(64)/(128)/' corpus/a.wgsl >corpus/b.wgsl
commit "Add the shaders"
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
  two_pages_are_compared_with_no_git_and_the_report_has_their_pictures \
  a_shallow_clone_is_told_what_to_fetch \
  inputs_stay_text \
  a_compilers_output_is_logged_while_workflow_commands_are_off \
  a_corpus_is_spread_over_shards_and_their_merge_fails_as_the_whole_would \
  a_bad_shard_and_a_merge_of_nothing_are_refused \
  a_container_job_reads_a_checkout_that_another_user_owns \
  another_users_repository_outside_the_workspace_is_reported_as_that \
  the_users_toolchain_does_not_build_bench; do
  [[ $test == *${2:-}* ]] || continue
  if [[ $test == *another_user* && $EUID != 0 ]]; then
    echo "skipped, since only root can give files away: ${test//_/ }"
    continue
  fi
  "$test"
  echo "ok: ${test//_/ }"
done
