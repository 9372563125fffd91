# Spreads a folder of many shaders over four jobs, and joins their results into one report.
# Copy to .github/workflows/, and replace OWNER and the ref with those of the shader-bench you use.
name: Shader corpus

on: pull_request

permissions:
  contents: read

jobs:
  shard:
    strategy:
      # A shard that finds a fault must not stop the others.
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    runs-on: ubuntu-latest
    # Any image with bash, git and Rust will do, and so will none.
    container: rust:1-trixie
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0

      - name: Install a software renderer
        run: apt-get update && apt-get install --yes mesa-vulkan-drivers libvulkan1 spirv-tools

      - uses: OWNER/shader-bench@main
        with:
          folder: shaders
          shard: ${{ matrix.shard }}/${{ strategy.job-total }}

  merge:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/download-artifact@v7
        with:
          pattern: shader-bench-*-of-*
          path: shards

      - uses: OWNER/shader-bench@main
        with:
          merge: shards
