# Copy to .github/workflows/, and replace OWNER and the ref with those of the shader-bench you use.
name: Shaders

on: pull_request

permissions:
  contents: read

jobs:
  compare:
    # This runner has no GPU. For verdicts that hold for one, name a runner that has it.
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          # The merge base must be in the clone.
          fetch-depth: 0

      - name: Install a software renderer
        run: sudo apt-get update && sudo apt-get install --yes mesa-vulkan-drivers libvulkan1 spirv-tools

      - uses: OWNER/shader-bench@main
        with:
          folder: shaders
          workloads: workloads
          only-changed: true
          fail-if-more-work: 5
