#!/usr/bin/env bash
# Compares HEAD with its merge base, compares two applications, or joins shards. Then it writes the
# job summary, and exits as bench did.
# action.yml describes the INPUT_ variables.
set -euo pipefail

# Git's bash on Windows would take a pattern that begins with a slash for a path.
export MSYS2_ARG_CONV_EXCL='--filter=;--baseline=;--candidate=;--build-command='

bench=${INPUT_BENCH:-$RUNNER_TEMP/shader-bench/bin/bench}
summary=${GITHUB_STEP_SUMMARY:-/dev/stdout}
outputs=${GITHUB_OUTPUT:-/dev/null}
results=$(mktemp -d "${RUNNER_TEMP:-${TMPDIR:-/tmp}}/shader-bench.XXXXXX")
record=$results/record.json
errors=$results/errors.txt

# The runner obeys any line of the log that looks like a workflow command, and the log quotes
# users' files and their compilers.
resume_token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
echo "::stop-commands::$resume_token"

# shellcheck disable=SC2317,SC2329 # The trap calls it.
finish() {
  local status=$1
  echo "::$resume_token::"
  echo "exit-code=$status" >>"$outputs"
  case $status in
    0) ;;
    1) echo "::error title=shader-bench::A case is slower, or does more work, than the limit allows. See the job summary." ;;
    3) echo "::error title=shader-bench::A case gave wrong output or could not run. See the job summary." ;;
    5) echo "::error title=shader-bench::Part of the change was not checked. The job summary says what would check it." ;;
    *) echo "::error title=shader-bench::The comparison did not finish. See the job summary." ;;
  esac
  exit "$status"
}
trap 'finish $?' EXIT

# Indented lines are a code block that nothing in them can close.
summarise_errors() {
  printf '## shader-bench could not compare\n\n'
  tail -n 50 "$errors" | tr -d '\r' | cut -b 1-1000 | sed 's/^/    /'
} >>"$summary"

refuse() {
  printf 'error: %s\n' "$1" | tee "$errors" >&2
  summarise_errors
  exit 2
}

# GPUs are listed first, and an adapter's kind is on its second line.
has_no_gpu() {
  [[ $("$bench" adapters 2>/dev/null | sed -n 2p) == *", software renderer,"* ]]
}

# In a container, the job's checkouts belong to the runner's user and this step runs as another, so
# git refuses them. They are vouched for in this step alone, and in a file because some versions of
# git take this setting from nowhere else.
trust_the_workspace() {
  local config=$results/gitconfig file
  [[ -n ${GITHUB_WORKSPACE:-} && ! -O $GITHUB_WORKSPACE ]] || return 0
  local inherited=("${XDG_CONFIG_HOME:-${HOME:-}/.config}/git/config" "${HOME:-}/.gitconfig")
  if [[ -n ${GIT_CONFIG_GLOBAL:-} ]]; then inherited=("$GIT_CONFIG_GLOBAL"); fi
  for file in "${inherited[@]}"; do
    git -C / config --file "$config" --add include.path "$file"
  done
  while IFS= read -r -d '' file; do
    git -C / config --file "$config" --add safe.directory "${file%/.git}"
  done < <(find "$(realpath "$GITHUB_WORKSPACE")" -name .git -prune -print0)
  export GIT_CONFIG_GLOBAL=$config
}

add() {
  if [[ -n $2 ]]; then options+=("--$1=$2"); fi
}

choose_applications() {
  [[ -n ${INPUT_BASELINE:-} && -n ${INPUT_CANDIDATE:-} ]] ||
    refuse 'set both of the inputs "baseline" and "candidate", or neither'
  options=("--baseline=$INPUT_BASELINE" "--candidate=$INPUT_CANDIDATE")
}

choose_commits() {
  local base=${INPUT_BASE:-${GITHUB_BASE_REF:+origin/$GITHUB_BASE_REF}} folder=${INPUT_FOLDER:-.}
  local said merge_base
  [[ -n $base ]] || refuse 'this is not a pull request, so set the input "base"'
  command -v git >/dev/null || refuse "there is no git here
  install it before actions/checkout, which otherwise fetches no history"
  trust_the_workspace
  said=$(git rev-parse --git-dir 2>&1) || refuse "git cannot read a repository here
$said"
  merge_base=$(git merge-base -- "$base" HEAD) ||
    refuse "HEAD has no merge base with $base here
  give actions/checkout the input \"fetch-depth: 0\""

  options=("--baseline=git:$(git rev-parse --short=12 "$merge_base"):$folder" "--candidate=git:HEAD:$folder")
}

choose_comparison() {
  if [[ -n ${INPUT_BASELINE:-}${INPUT_CANDIDATE:-} ]]; then choose_applications; else choose_commits; fi
  add frame "${INPUT_FRAME:-}"
  add window "${INPUT_WINDOW:-}"
  add max-flip "${INPUT_MAX_FLIP:-}"
  add workloads "${INPUT_WORKLOADS:-}"
  add build-command "${INPUT_BUILD_COMMAND:-}"
  # A software renderer's times say nothing of a GPU, so there the estimated work decides.
  if [[ -n ${INPUT_FAIL_IF_MORE_WORK:-} ]] && has_no_gpu; then
    add fail-if-more-work "$INPUT_FAIL_IF_MORE_WORK"
  else
    add fail-if-slower "${INPUT_FAIL_IF_SLOWER:-}"
  fi
  local accepted=${INPUT_ACCEPT:-} kinds kind
  read -ra kinds <<<"${accepted//[,$'\n']/ }"
  for kind in ${kinds[@]+"${kinds[@]}"}; do add accept "$kind"; done
  add profile "${INPUT_PROFILE:-}"
  add filter "${INPUT_FILTER:-}"
  case ${INPUT_ONLY_CHANGED:-false} in
    true) options+=(--only-changed) ;;
    false) ;;
    *) refuse 'the input "only-changed" must be true or false' ;;
  esac
  if [[ -n ${INPUT_SHARD:-} ]]; then
    [[ $INPUT_SHARD =~ ^[0-9]+/[0-9]+$ ]] || refuse 'the input "shard" must be I/N, such as 2/4'
    add shard "$INPUT_SHARD"
    echo "artifact-suffix=-${INPUT_SHARD/\//-of-}" >>"$outputs"
  fi
}

choose_merge() {
  local file
  [[ -z ${INPUT_SHARD:-} ]] || refuse 'set the input "shard" or "merge", and not both'
  options=(merge)
  while IFS= read -r -d '' file; do
    options+=("$INPUT_MERGE/$file")
  done < <(cd -- "$INPUT_MERGE" && find . -name record.json -print0)
  [[ ${#options[@]} -gt 1 ]] || refuse "$INPUT_MERGE holds no shard's record.json
  fetch the shards' artifacts into it with actions/download-artifact"
}

if [[ -n ${INPUT_MERGE:-} ]]; then choose_merge; else choose_comparison; fi
add out "$record"

status=0
{ "$bench" "${options[@]}" 2>&1 >&3 | tee "$errors"; } 3>&1 || status=$?

if [[ -f $record ]]; then
  echo "record=$record" >>"$outputs"
  "$bench" report "$record" --format markdown >>"$summary"
  "$bench" report "$record" --format html --out "$results/report.html"
  echo "report=$results/report.html" >>"$outputs"
else
  summarise_errors
fi
exit "$status"
