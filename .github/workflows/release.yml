# Builds and tests bench on each system. For a tag, it also publishes the wheels and the archives.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, name: linux-x86_64 }
          - { runner: ubuntu-24.04-arm, name: linux-aarch64 }
          - { runner: macos-15, name: macos-arm64 }
          - { runner: windows-2025, name: windows-x86_64, suffix: .exe }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    env:
      BINARY: bench${{ matrix.suffix }}
      ARCHIVE: shader-bench-${{ matrix.name }}.tar.gz
      # So that it needs no Visual C++ runtime.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false

      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"

      - name: Install a software renderer
        if: runner.os == 'Linux'
        run: scripts/setup.sh libvulkan1 mesa-vulkan-drivers

      - name: Build
        if: runner.os != 'Linux'
        run: cargo build --release --locked --package shader-bench

      # A program asks for the glibc that it was built with. This image has 2.28, as RHEL 8 does.
      - name: Build for old Linux systems
        if: runner.os == 'Linux'
        run: |
          docker run --rm --user "$(id -u):$(id -g)" --env HOME --workdir "$PWD" --volume "$PWD:$PWD" \
            --volume "$HOME/.cargo:$HOME/.cargo" --volume "$HOME/.rustup:$HOME/.rustup" \
            "quay.io/pypa/manylinux_2_28_$(uname -m)" \
            "$HOME/.cargo/bin/cargo" build --release --locked --package shader-bench

      - name: Hold the tag against the version
        if: github.ref_type == 'tag'
        run: test "$("target/release/$BINARY" --version)" = "bench ${GITHUB_REF_NAME#v}"

      - name: Pack
        run: |
          python -m pip install --requirement scripts/wheel/requirements.txt
          python scripts/wheel/build.py "target/release/$BINARY" --out dist
          tar -czf "dist/$ARCHIVE" LICENSE -C target/release "$BINARY"

      - name: Test
        run: |
          cargo test --locked --package shader-bench-os
          scripts/wheel/test.sh dist

      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.name }}
          path: dist
          if-no-files-found: error

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    environment: pypi
    permissions:
      contents: write
      id-token: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          path: dist
          merge-multiple: true

      - name: Make the GitHub release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes dist/*
          rm dist/*.tar.gz

      - uses: pypa/gh-action-pypi-publish@release/v1
