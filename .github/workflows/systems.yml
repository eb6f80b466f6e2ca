# Builds and tests on real Windows, macOS and Linux.
#
# This workflow has not been run yet. actionlint has checked it, and nothing else has.
name: systems

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95"
  PROPTEST_RNG_SEED: "1"

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - name: Allow user namespaces, for bubblewrap
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: scripts/test

  other:
    strategy:
      fail-fast: false
      matrix:
        include:
          - system: windows-2025
            tools: --target target/windows/tools slangtorch==1.3.22 slangpy==0.43.1 cmake==4.5.2 ninja==1.13.2
          - system: macos-26
            tools: --target target/tools/unpacked slangpy==0.43.1
    runs-on: ${{ matrix.system }}
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: "python -m pip install --no-deps --only-binary=:all: ${{ matrix.tools }}"
      - name: Build the program that stands in for dxc.exe
        if: runner.os == 'Windows'
        run: gcc -municode -O2 -o target/windows/dxc.exe tests/wine/dxc.c
      - run: cargo test --release --locked --workspace --exclude shaderd-viewer --no-fail-fast
