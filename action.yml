name: shader-bench
description: Compare a pull request's shaders or its page with the version before, and fail on wrong output, an unchecked change or a shown slowdown.

inputs:
  folder:
    description: The folder that holds the shaders, or in which build-command runs.
    default: .
  baseline:
    description: To compare applications in place of shaders, the URL of the old version's page, or its capture's folder.
  candidate:
    description: The same for the new version.
  frame:
    description: For URLs, which frame to compare. By default, the first that has settled in both.
  window:
    description: For URLs, the size of the page, such as 1280x720.
  max-flip:
    description: For applications, the mean FLIP error up to which a picture passes. By default, no visible change does.
  workloads:
    description: A workload file or a folder of them.
  build-command:
    description: Run once for each commit; writes the compiled shaders to $BENCH_OUT.
  fail-if-slower:
    description: With a GPU, fail when a case's whole interval lies above this percentage. Empty leaves it to bench.toml.
    default: "2"
  fail-if-more-work:
    description: With no GPU, fail when a case's estimated work rose by more than this percentage. Empty gates on the software renderer's times instead.
    default: "5"
  accept:
    description: Kinds of finding that pass in every case, such as "unchecked interface". [[accept]] in bench.toml accepts single cases, with a reason.
  profile:
    description: quick, standard, extended, or a profile file.
  filter:
    description: Run only the cases whose ids match this regular expression.
  only-changed:
    description: Run only the cases whose shaders or plans differ (true or false).
    default: "false"
  shard:
    description: I/N runs part I of N, for a job matrix.
  merge:
    description: A folder that holds the artifacts of all shards. They are joined, and nothing is run.
  base:
    description: The revision whose merge base with HEAD is the baseline. By default, the pull request's target branch.
  working-directory:
    description: Where bench runs, and where the paths above start.
    default: .
  bench:
    description: The path of a bench binary, or its name on PATH. By default, cargo builds the action's own revision.
  artifact-name:
    description: The artifact that keeps the record and the report. A shard adds -I-of-N; other jobs of a matrix each need their own.
    default: shader-bench

outputs:
  record:
    description: The path of the record.
    value: ${{ steps.compare.outputs.record }}
  report:
    description: The path of the HTML report.
    value: ${{ steps.compare.outputs.report }}
  exit-code:
    description: 0 passed, 1 slower or more work, 2 bad input, 3 wrong output or a failed case, 5 a change that was not checked.
    value: ${{ steps.compare.outputs.exit-code }}

runs:
  using: composite
  steps:
    - if: inputs.bench == ''
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action/install.sh"'

    # Inputs travel in the environment: written into `run`, they would be read as shell code.
    - id: compare
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: '"$GITHUB_ACTION_PATH/scripts/action/compare.sh"'
      env:
        INPUT_BENCH: ${{ inputs.bench }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_FOLDER: ${{ inputs.folder }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_CANDIDATE: ${{ inputs.candidate }}
        INPUT_FRAME: ${{ inputs.frame }}
        INPUT_WINDOW: ${{ inputs.window }}
        INPUT_MAX_FLIP: ${{ inputs.max-flip }}
        INPUT_WORKLOADS: ${{ inputs.workloads }}
        INPUT_BUILD_COMMAND: ${{ inputs.build-command }}
        INPUT_FAIL_IF_SLOWER: ${{ inputs.fail-if-slower }}
        INPUT_FAIL_IF_MORE_WORK: ${{ inputs.fail-if-more-work }}
        INPUT_ACCEPT: ${{ inputs.accept }}
        INPUT_PROFILE: ${{ inputs.profile }}
        INPUT_FILTER: ${{ inputs.filter }}
        INPUT_ONLY_CHANGED: ${{ inputs.only-changed }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_MERGE: ${{ inputs.merge }}

    - if: always() && steps.compare.outputs.record != ''
      uses: actions/upload-artifact@v6
      with:
        name: ${{ inputs.artifact-name }}${{ steps.compare.outputs.artifact-suffix }}
        path: |
          ${{ steps.compare.outputs.record }}
          ${{ steps.compare.outputs.report }}
